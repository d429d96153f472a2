"""Text that is safe to show. A mask names the kind of a secret and nothing of its value.

An excerpt is masked before it is cut, and looks only a bounded way past its edges, so its cost does not
depend on the length of the text.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from mcptaint.secrets.finder import Finder, through_encodings
from mcptaint.secrets.formats import Secret, disjoint
from mcptaint.secrets.known import Hit
from mcptaint.secrets.search import find_by_form
from mcptaint.text.folding import lowered
from mcptaint.text.patterns import pattern

_MARGIN = 100  # room for the name that introduces a secret
_FAR = 8192  # room for the start of a private key or another long token, and for padding
_PADDING = pattern(r"([\W_])\1{11,}")
_LONG_WORD = pattern(r"(?a)[\w+/=%-]{40}")


class Masker(Finder):
    """Hides secrets that can be recognised where they stand, and any that it has learned."""

    def mask(self, text: str) -> str:
        return _masked(text, _places(self.find(text)), 0, len(text))

    def mask_known(self, text: str) -> str:
        """For our own sentences and for text that was masked before: no word in it can name a new secret."""
        return _masked(text, _places(through_encodings(text, self._evident)), 0, len(text))

    def excerpt(self, text: str, start: int, end: int, width: int = 160) -> tuple[str, tuple[int, int]]:
        """A masked line of about `width` characters around `text[start:end]`, and that range within it."""
        start = min(max(start, 0), len(text))
        end = max(start, min(end, len(text)))
        stop = min(end, _reach(text, start, width)) if end - start > width else end
        side = max(width - (stop - start), width // 4) // 2
        low = _reach(text, start, -max(side, 2 * side - (len(text) - stop)))
        high = stop if stop < end else _reach(text, stop, max(side, 2 * side - start))
        left, right = _surroundings(text, low, high)
        window, cuts = text[left:right], [low - left, start - left, stop - left, high - left]
        before, marked, after = _masked_parts(window, _places(self.find(window)), cuts)
        before = "..." * (left + cuts[0] > 0) + before.lstrip()
        after = after.rstrip() + "..." * (left + cuts[3] < len(text))
        return before + marked + after, (len(before), len(before) + len(marked))

    def _evident(self, text: str) -> list[Hit]:
        return self._remember(text, find_by_form(text, lowered(text))) + self._recurring(text)


def _places(hits: list[Hit]) -> list[Secret]:
    return disjoint([Secret(start, end, known.kind) for start, end, known in hits])


def _surroundings(text: str, low: int, high: int) -> tuple[int, int]:
    """What must be searched to know the secrets between two places."""
    left, right = max(0, low - _MARGIN), high + _MARGIN // 2
    if _LONG_WORD.search(text, left, low + 40):
        left = max(0, low - _FAR)
    if _LONG_WORD.search(text, high, right):
        right = high + _FAR
    return left, right


def _masked_parts(window: str, hidden: list[Secret], cuts: list[int]) -> tuple[str, str, str]:
    """The text between four cuts, which are moved out of any secret."""
    for secret in hidden:  # a mask is never split, and belongs to the marked range if it touches it
        for index, cut in enumerate(cuts):
            if secret.start < cut < secret.end:
                cuts[index] = secret.start if index < 2 else secret.end
    before, marked, after = (_fold(_masked(window, hidden, *ends)) for ends in pairwise(cuts))
    if marked.startswith(" "):
        before, marked = before.rstrip() + " ", marked[1:]
    if marked.endswith(" ") or (not marked and before.endswith(" ")):
        after, marked = " " * bool(marked) + after.lstrip(), marked[:-1]
    return before, marked, after


def _masked(text: str, hidden: Iterable[Secret], start: int, end: int) -> str:
    parts = []
    for secret in hidden:
        if start <= secret.start and secret.end <= end:
            family = "personal" if secret.is_personal else "secret"
            parts += [text[start : secret.start], f"[{family}: {secret.kind}]"]
            start = secret.end
    return "".join(parts) + text[start:end]


def _fold(text: str) -> str:
    return _PADDING.sub(r"\1\1\1", " ".join(f"<{text}>".split())[1:-1])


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
