"""The one matcher: where a value stands in a source as a value of its own, whatever its spacing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from mcptaint.provenance.sources import Source
from mcptaint.text.folding import words
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern

CHUNK = 8192  # characters
OVERLAP = 512  # at least the longest needle, so that some chunk holds all of it
# A value that is everywhere is reported where it first appeared and where it appeared last.
OLDEST, NEWEST, _PER_PLACE, _ATTEMPTS = 3, 6, 6, 48
_LONG = 8 * CHUNK  # to rule out so long a text costs more than to match it
_LETTER = pattern(r"[^\W_]")
_APART = frozenset(" \n\t\"'`()[]{}<>=;")  # neither a part of a word nor a joint within one

# Where matches may start: in a source, or in the chunk of it that begins at an offset.
Place: TypeAlias = Source | tuple[Source, int]


class Hit(NamedTuple):
    source: Source
    start: int
    end: int


def first_match(needle: str, source: Source) -> Hit | None:
    """Where one source first has a value, even as the start of a longer word."""
    found = confirmed(needle, False, holding(needle, [source]))
    return found[0][0] if found else None


class _Phrase:
    """A needle of several words, which may be spaced and punctuated in other ways."""

    __slots__ = ("after", "anchors", "before", "offset")

    def __init__(self, needle: str) -> None:
        parts = words(needle)
        # The longest parts that no change of spacing can break. The search goes by the first.
        self.anchors = [*sorted(parts, key=len, reverse=True), "", "", ""][:3]
        self.offset = needle.find(self.anchors[0])
        at = parts.index(self.anchors[0]) if parts else 0
        self.before, self.after = parts[:at][::-1], parts[at + 1 :]

    def around(self, text: str, start: int) -> tuple[int, int]:
        """The span that has these words, with other things between them, given where the anchor is; else -1, -1."""
        end = start + len(self.anchors[0])
        for word in self.after:
            found = text.find(word, end, end + len(word) + 24)
            if found < 0 or _LETTER.search(text, end, found):
                return -1, -1
            end = found + len(word)
        for word in self.before:
            found = text.rfind(word, max(0, start - len(word) - 24), start)
            if found < 0 or _LETTER.search(text, found + len(word), start):
                return -1, -1
            start = found
        return start, end


_phrase = memo(1000)(_Phrase)


def holding(needle: str, sources: list[Source]) -> list[Source]:
    """The sources that are worth a look."""
    first, second, third = _phrase(needle).anchors if " " in needle else (needle, "", "")
    found = []
    for source in sources if first else ():
        text = source.folded
        if len(text) > _LONG or (first in text and second in text and third in text):
            found.append(source)
    return found


def confirmed(
    needle: str, whole: bool, places: Sequence[Place], numbers: Sequence[int] = ()
) -> list[list[Hit]]:
    """The hits in the oldest and the newest places that have any, among those with these `numbers` or else all."""
    phrase, numbers = _phrase(needle) if " " in needle else None, numbers or range(len(places))
    found: list[list[Hit]] = []
    low, high = 0, len(numbers) - 1
    while low <= high and len(found) < OLDEST:
        if hits := _matches(needle, phrase, whole, places[numbers[low]]):
            found.append(hits)
        low += 1
    while low <= high and len(found) < OLDEST + NEWEST:
        if hits := _matches(needle, phrase, whole, places[numbers[high]]):
            found.insert(OLDEST, hits)
        high -= 1
    return found


def _matches(needle: str, phrase: _Phrase | None, whole: bool, place: Place) -> list[Hit]:
    """The matches that start in one place."""
    if isinstance(place, Source):
        source, low, high = place, 0, len(place.folded)
    else:
        (source, low), high = place, place[1] + CHUNK
    text, limit = source.folded, high + OVERLAP
    anchor, offset = (phrase.anchors[0], phrase.offset) if phrase else (needle, 0)
    hits = []
    at, attempts = text.find(anchor, low, limit), _ATTEMPTS
    while at >= 0:
        start = at - offset
        end = start + len(needle)
        if phrase and not text.startswith(needle, start):
            start, end = phrase.around(text, at)
        if low <= start < high and _stands_alone(text, start, end, whole):
            hits.append(Hit(source, start, end))
        attempts -= 1
        if not attempts or len(hits) == _PER_PLACE:
            break
        at = text.find(anchor, at + len(anchor), limit)
    return hits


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
