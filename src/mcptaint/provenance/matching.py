"""The one matcher: where a value stands in a source as a value of its own, whatever its spacing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from mcptaint.provenance.sources import Source
from mcptaint.text.folding import words
from mcptaint.text.patterns import pattern

_LETTER = pattern(r"[^\W_]")
_APART = frozenset(" \n\t\"'`()[]{}<>=;")  # neither a part of a word nor a joint within one
_GAP = 24  # characters of spacing and punctuation between two words of a phrase


class Hit(NamedTuple):
    source: Source
    start: int
    end: int


class Needle:
    """Folded text to search for. Several words may be spaced and punctuated in other ways."""

    __slots__ = ("_after", "_before", "_offset", "anchor", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        parts = words(text) if " " in text else [text]
        self.anchor = max(parts, key=len, default="")  # the longest part that no change of spacing can break
        self._offset = text.find(self.anchor)
        at = parts.index(self.anchor) if parts else 0
        self._before, self._after = parts[:at][::-1], parts[at + 1 :]

    def hits(
        self, source: Source, low: int = 0, high: int | None = None, whole: bool = True
    ) -> Iterator[Hit]:
        """The matches whose anchor starts between two offsets. Unless `whole`, the last word may go on."""
        text, anchor = source.folded, self.anchor
        limit = len(text) if high is None else high + len(anchor) - 1
        at = text.find(anchor, low, limit) if anchor else -1
        while at >= 0:
            start = at - self._offset
            end = start + len(self.text)
            if start < 0 or not text.startswith(self.text, start):
                start, end = self._respaced(text, at)
            if start >= 0 and _stands_alone(text, start, end, whole):
                yield Hit(source, start, end)
            at = text.find(anchor, at + len(anchor), limit)

    def _respaced(self, text: str, start: int) -> tuple[int, int]:
        """The span that has these words with other things between them, given where the anchor is; else -1, -1."""
        end = start + len(self.anchor)
        for word in self._after:
            found = text.find(word, end, end + len(word) + _GAP)
            if found < 0 or _LETTER.search(text, end, found):
                return -1, -1
            end = found + len(word)
        for word in self._before:
            found = text.rfind(word, max(0, start - len(word) - _GAP), start)
            if found < 0 or _LETTER.search(text, found + len(word), start):
                return -1, -1
            start = found
        return start, end


def first_match(needle: str, source: Source) -> Hit | None:
    """Where one source first has a value, even as the start of a longer word."""
    return next(Needle(needle).hits(source, whole=False), None)


def _stands_alone(text: str, start: int, end: int, whole: bool) -> bool:
    """`13` is not in `2013`, `13:30` or `1.13`, nor `bob@a.example` in `jim.bob@a.example`."""
    follows = start and text[start - 1] not in _APART
    precedes = whole and end < len(text) and text[end] not in _APART
    if not follows and not precedes:
        return True
    value = text[start:end]
    joints = ".-:/," if value.isdigit() else ".-@_" if "@" in value else "-_"
    if follows and _is_word(first := value[0]):
        before = text[start - 1]
        if _is_word(before) and not (before.isdigit() and len(value) > 10 and first.isalpha()):
            return False
        if before in joints and start > 1 and _joins(text[start - 2], first):
            return False
    if precedes and _is_word(last := value[-1]):
        after = text[end : end + 2]
        return not (_is_word(after[0]) or (after[0] in joints and _joins(after[-1], last)))
    return True


def _joins(outer: str, inner: str) -> bool:
    return outer.isdigit() if inner.isdigit() else _is_word(outer)


def _is_word(char: str) -> bool:
    return char < "\u0370" and char.isalnum()  # other scripts inflect, or put no space before a Latin word
