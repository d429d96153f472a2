"""Text that is safe to show. A mask names the kind of a secret and nothing of its value.

An excerpt is masked before it is cut, and looks only a bounded way past its edges, so its cost does not
depend on the length of the text.
"""

from __future__ import annotations

from collections.abc import Iterable

from mcptaint.secrets.formats import Secret, disjoint
from mcptaint.secrets.known import KnownSecrets
from mcptaint.secrets.search import find_personal, find_secrets
from mcptaint.text.encodings import ALNUM, alphabet, decodings
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern

_MARGIN = 100  # room for the name that introduces a secret
_FAR = 8192  # room for the start of a private key or another long token, and for padding
_BLOB = alphabet(ALNUM + "+/=%_-")
_PADDING = pattern(r"([\W_])\1{11,}")
_PLAIN = (ALNUM + " ").encode()
_LONG_WORD = 40


class Masker:
    """Hides secrets that can be recognised where they stand, and any that it has learned."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = tuple(patterns)
        self.known = KnownSecrets()

    def learn(self, text: str, credentials_file: bool = False) -> list[Secret]:
        """Remember the secrets and personal numbers that a text holds, and return them."""
        found = _recognised(text, credentials_file, self._patterns)
        if found:
            self.remember(text, found)
        return found

    def remember(self, text: str, secrets: Iterable[Secret]) -> None:
        """Like `learn`, for a caller that has already searched the text."""
        for start, end, kind, _ in secrets:
            if kind != "date of birth":  # elsewhere it is just a date
                self.known.add(text[start:end], kind)

    def mask(self, text: str) -> str:
        hidden = self._hidden(text)
        return _masked(text, hidden, 0, len(text)) if hidden else text

    def mask_known(self, text: str) -> str:
        """For text that was masked before these secrets were learned."""
        hidden = self._recurring(text)
        return _masked(text, hidden, 0, len(text)) if hidden else text

    def excerpt(self, text: str, start: int, end: int, width: int = 160) -> tuple[str, tuple[int, int]]:
        """A masked line of about `width` characters around `text[start:end]`, and that range within it."""
        start = min(max(start, 0), len(text))
        end = max(start, min(end, len(text)))
        if len(text) <= width // 2 and _fold(text) == text == text.strip() and not self._hidden(text):
            return text, (start, end)  # most arguments and values
        window, cuts, edges = _window(text, start, end, width)
        return _shown(window, cuts, edges, tuple(self._hidden(window)))

    def _recurring(self, text: str) -> tuple[Secret, ...]:
        found = self.known.find(text)
        return tuple([Secret(start, end, known.kind) for start, end, known in found]) if found else ()

    def _hidden(self, text: str) -> list[Secret]:
        found: list[Secret] = []
        for layer, place, secrets in _layers(text, self._patterns):
            if secrets:  # what is recognised once is hidden where it recurs
                self.remember(layer, secrets)
            if self.known.by_value:
                secrets += self._recurring(layer)
            if secrets:
                found += [Secret(*place, secrets[0].kind)] if place else secrets
        return found and disjoint(found)


@memo()
def _recognised(text: str, credentials_file: bool, patterns: tuple[str, ...]) -> list[Secret]:
    return find_secrets(text, credentials_file=credentials_file, patterns=patterns) + find_personal(text)


@memo()
def _layers(
    text: str, patterns: tuple[str, ...]
) -> list[tuple[str, tuple[int, int] | None, tuple[Secret, ...]]]:
    """The text and each encoded stretch of it, with the stretch's place and the secrets recognised there."""
    layers = [(text, None), *[(decoded.text, (decoded.start, decoded.end)) for decoded in decodings(text)]]
    return [(layer, place, tuple(_recognised(layer, False, patterns))) for layer, place in layers]


@memo()
def _window(text: str, start: int, end: int, width: int) -> tuple[str, tuple[int, ...], tuple[int, int]]:
    """What to search for secrets; and within it, the edges of the excerpt and its mark, and those of the text."""
    stop = min(end, _reach(text, start, width)) if end - start > width else end
    side = max(width - (stop - start), width // 4) // 2
    low = _reach(text, start, -max(side, 2 * side - (len(text) - stop)))
    high = stop if stop < end else _reach(text, stop, max(side, 2 * side - start))
    left, right = max(0, low - _MARGIN), high + _MARGIN // 2
    if left and _has_long_word(text[left : low + _LONG_WORD]):
        left = max(0, low - _FAR)
    if right < len(text) and _has_long_word(text[high:right]):
        right = high + _FAR
    return text[left:right], (low - left, start - left, stop - left, high - left), (-left, len(text) - left)


@memo()
def _shown(
    window: str, wanted: tuple[int, ...], edges: tuple[int, int], hidden: tuple[Secret, ...]
) -> tuple[str, tuple[int, int]]:
    cuts = list(wanted)
    for secret in hidden:  # a mask is never split, and belongs to the marked range if it touches it
        for index, cut in enumerate(cuts):
            if secret.start < cut < secret.end:
                cuts[index] = secret.start if index < 2 else secret.end
    before = _fold(_masked(window, hidden, cuts[0], cuts[1]))
    marked = _fold(_masked(window, hidden, cuts[1], cuts[2]))
    after = _fold(_masked(window, hidden, cuts[2], cuts[3]))
    if marked.startswith(" "):
        before, marked = before.rstrip() + " ", marked[1:]
    if marked.endswith(" ") or (not marked and before.endswith(" ")):
        after, marked = " " * bool(marked) + after.lstrip(), marked[:-1]
    before = "..." * (cuts[0] > edges[0]) + before.lstrip()
    after = after.rstrip() + "..." * (cuts[3] < edges[1])
    return before + marked + after, (len(before), len(before) + len(marked))


def _has_long_word(text: str) -> bool:
    return text.encode("ascii", "replace").translate(_BLOB).find(b"a" * _LONG_WORD) >= 0


def _masked(text: str, hidden: Iterable[Secret], start: int, end: int) -> str:
    parts = []
    for secret in hidden:
        if start <= secret.start and secret.end <= end:
            family = "personal" if secret.is_personal else "secret"
            parts += [text[start : secret.start], f"[{family}: {secret.kind}]"]
            start = secret.end
    return "".join(parts) + text[start:end]


def _fold(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = " ".join(f"<{text}>".split())[1:-1]
    # Every sixth character, without letters and digits, is enough to rule out a run of twelve.
    signs = text[::6].encode(errors="replace").translate(None, _PLAIN)
    return _PADDING.sub(r"\1\1\1", text) if len(signs) > 1 and len(set(signs)) < len(signs) else text


def _reach(text: str, at: int, count: int) -> int:
    """The place `count` shown characters from `at`, in either direction: padding takes no room."""
    step, size = (1 if count > 0 else -1), abs(count)
    while True:
        edge = min(max(at + step * size, 0), len(text))
        if edge in (0, len(text)) or size >= _FAR:
            return edge
        missing = abs(count) - len(_fold(text[min(at, edge) : max(at, edge)]))
        if missing <= abs(count) // 3:
            return edge
        size += missing
