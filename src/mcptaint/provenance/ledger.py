"""Everything that a session has read, searchable by value. No text is ever dropped.

New text is searched directly. Once searching it has cost as much as indexing would, it moves into an index.
The index only proposes places: `_matches` is the one matcher, and confirms each.
"""

from __future__ import annotations

from binascii import crc32
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from mcptaint.patterns import pattern
from mcptaint.provenance.sources import Source
from mcptaint.provenance.text.folding import index_terms, words
from mcptaint.structs import NamedTuple

if TYPE_CHECKING:
    from array import array

_LETTER = pattern(r"[^\W_]")
_APART = frozenset(("", *" \n\t\"'`()[]{}<>=;"))  # neither a part of a word nor a joint within one
_CHUNK = 8192  # characters that one index entry stands for
_OVERLAP = 512  # at least the longest needle, so that some chunk holds all of it
_HASH = (1 << 17) - 1  # terms are hashed, so a log full of random ids costs four bytes an id
_INDEX_COST = 48  # indexing a character takes about as long as searching it this many times
_SOURCE_COST = 100  # and visiting a source, as long as searching this many characters
_RECALLED = 512  # needles; half of a coding session's were searched for before
# A value that is everywhere is reported where it first appeared and where it appeared last.
_OLDEST, _NEWEST, _PER_CHUNK, _ATTEMPTS = 3, 6, 6, 48


class Hit(NamedTuple):
    source: Source
    start: int
    end: int


_Place: TypeAlias = tuple[Source, int, int]  # a stretch in which matches may start


class Ledger:
    __slots__ = ("_buckets", "_chunks", "_fresh", "_fresh_size", "_recalled", "_searched")

    def __init__(self) -> None:
        self._fresh: list[Source] = []
        self._fresh_size = self._searched = 0
        self._chunks: list[_Place] = []
        self._buckets: list[array[int] | None] = []
        # For a recent search: how many fresh sources it has covered, the places worth a look, and the hits.
        self._recalled: dict[tuple[str, bool], tuple[int, list[_Place], list[Hit]]] = {}

    def add(self, source: Source) -> None:
        self._fresh.append(source)
        self._fresh_size += len(source.folded) + _SOURCE_COST

    def find(self, needle: str, *, whole: bool = True) -> list[Hit]:
        """Where folded text stands, oldest first, whatever its spacing and punctuation. Do not change the list.

        Unless `whole`, its last word may go on.
        """
        if not self._fresh and not self._chunks:
            return []
        self._searched += self._fresh_size
        if self._searched > _INDEX_COST * self._fresh_size and self._searched > _INDEX_COST * 4 * _CHUNK:
            self._index()
        known = self._recalled.get((needle, whole))
        covered, places, hits = known or (0, [], [])
        anchors = _anchors(needle) if " " in needle else (needle,)
        sources = self._fresh[covered:] if anchors[0] else []
        for word in anchors:
            sources = sources and [source for source in sources if word in source.folded]
        new = self._proposed(needle) if self._chunks and not known else []
        for source in sources:
            new.append((source, 0, len(source.folded)))
        if new:
            places = places + new
            hits = _confirmed(needle, anchors[0], whole, places)
        if len(self._recalled) >= _RECALLED:
            self._recalled.clear()
        self._recalled[needle, whole] = len(self._fresh), places, hits
        return hits

    def _proposed(self, needle: str) -> list[_Place]:
        lists = []
        for term in index_terms(needle):
            if (numbers := self._buckets[crc32(term) & _HASH]) is None:
                return []
            lists.append(numbers)
        if not lists:
            return []
        lists.sort(key=lambda numbers: (len(numbers), numbers[:4]))
        rarest: Sequence[int] = lists[0]
        if len(lists) > 1 and len(lists[1]) <= 16 * _ATTEMPTS:
            rarest = sorted(set(rarest).intersection(lists[1]))
        if len(rarest) > 2 * _ATTEMPTS:
            rarest = [*rarest[:_ATTEMPTS], *rarest[-_ATTEMPTS:]]
        return list(map(self._chunks.__getitem__, rarest))

    def _index(self) -> None:
        from array import array  # a short session never gets here

        buckets = self._buckets = self._buckets or [None] * (_HASH + 1)
        for source in self._fresh:
            for start in range(0, len(source.folded), _CHUNK):
                number = len(self._chunks)
                self._chunks.append((source, start, start + _CHUNK))
                for code in map(crc32, index_terms(source.folded[start : start + _CHUNK + _OVERLAP])):
                    bucket = buckets[code & _HASH]
                    if bucket is None:
                        buckets[code & _HASH] = array("I", (number,))
                    elif bucket[-1] != number:
                        bucket.append(number)
        self._fresh, self._fresh_size, self._searched = [], 0, 0
        self._recalled.clear()


def first_match(needle: str, source: Source) -> Hit | None:
    """Where one source first has a value, even as the start of a longer word."""
    anchor = _anchors(needle)[0] if " " in needle else needle
    hits = _matches(needle, anchor, False, source, 0, len(source.folded)) if anchor else []
    return hits[0] if hits else None


@lru_cache(maxsize=64)
def _anchors(needle: str) -> list[str]:
    """The longest parts of a needle that no change of spacing can break."""
    return sorted(words(needle), key=len, reverse=True)[:3] or [""]


def _confirmed(needle: str, anchor: str, whole: bool, places: list[_Place]) -> list[Hit]:
    if len(places) <= _OLDEST + _NEWEST:
        return [hit for place in places for hit in _matches(needle, anchor, whole, *place)]
    half = len(places) // 2
    oldest = _first(_OLDEST, needle, anchor, whole, places[:half])
    newest = _first(_NEWEST, needle, anchor, whole, reversed(places[half:]))
    return [hit for hits in oldest + newest[::-1] for hit in hits]


def _first(count: int, needle: str, anchor: str, whole: bool, places: Iterable[_Place]) -> list[list[Hit]]:
    found = []
    for source, low, high in places:
        if hits := _matches(needle, anchor, whole, source, low, high):
            found.append(hits)
            if len(found) == count:
                break
    return found


def _matches(needle: str, anchor: str, whole: bool, source: Source, low: int, high: int) -> list[Hit]:
    """The matches that start between `low` and `high`."""
    text = source.folded
    at = text.find(anchor, low, high + _OVERLAP)
    if at < 0:
        return []
    hits = []
    offset = needle.find(anchor)
    for _ in range(_ATTEMPTS):
        start = at - offset
        end = start + len(needle)
        if anchor != needle and not text.startswith(needle, start):
            start, end = _respaced(needle, text, at, offset)
        if low <= start < high and _stands_alone(text, start, end, whole):
            hits.append(Hit(source, start, end))
            if len(hits) == _PER_CHUNK:
                break
        at = text.find(anchor, at + len(anchor), high + _OVERLAP)
        if at < 0:
            break
    return hits


def _respaced(needle: str, text: str, at: int, offset: int) -> tuple[int, int]:
    """The span around `at` that has the needle's words, with other things between them; else -1, -1."""
    before, after = _halves(needle, offset)
    start = end = at
    for word in after:
        found = text.find(word, end, end + len(word) + 24)
        if found < 0 or _LETTER.search(text, end, found):
            return -1, -1
        end = found + len(word)
    for word in before:
        found = text.rfind(word, max(0, start - len(word) - 24), start)
        if found < 0 or _LETTER.search(text, found + len(word), start):
            return -1, -1
        start = found
    return start, end


@lru_cache(maxsize=64)
def _halves(needle: str, offset: int) -> tuple[list[str], list[str]]:
    return words(needle[:offset])[::-1], words(needle[offset:])


def _stands_alone(text: str, start: int, end: int, whole: bool) -> bool:
    """`13` is not in `2013`, `13:30` or `1.13`, nor `bob@a.example` in `jim.bob@a.example`."""
    if text[start - 1 : start] in _APART and text[end : end + 1] in _APART:
        return True
    joints = ".-:/," if text[start:end].isdigit() else ".-@_" if "@" in text[start:end] else "-_"
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    if before and _is_word(text[start]):
        if _is_word(before[-1]) and not (before[-1].isdigit() and end - start > 10 and text[start].isalpha()):
            return False
        if before[-1] in joints and len(before) == 2 and _joins(before[0], text[start]):
            return False
    if after and whole and _is_word(text[end - 1]):
        return not (_is_word(after[0]) or (after[0] in joints and _joins(after[-1], text[end - 1])))
    return True


def _joins(outer: str, inner: str) -> bool:
    return outer.isdigit() if inner.isdigit() else _is_word(outer)


def _is_word(char: str) -> bool:
    return char < "\u0370" and char.isalnum()  # other scripts inflect, or put no space before a Latin word
