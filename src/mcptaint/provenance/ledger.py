"""Everything that a session has read, searchable by value. No text is ever dropped.

New text is searched directly. Once searching it has cost as much as indexing would, it moves into an index.
The index only proposes places: `_matches` is the one matcher, and confirms each.
"""

from __future__ import annotations

from binascii import crc32
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from mcptaint.patterns import pattern
from mcptaint.provenance.sources import Source
from mcptaint.provenance.text.folding import index_terms, words
from mcptaint.structs import NamedTuple, make

if TYPE_CHECKING:
    from array import array

_LETTER = pattern(r"[^\W_]")
_APART = frozenset(" \n\t\"'`()[]{}<>=;")  # neither a part of a word nor a joint within one
_CHUNK = 8192  # characters that one index entry stands for
_OVERLAP = 512  # at least the longest needle, so that some chunk holds all of it
_HASH = (1 << 17) - 1  # terms are hashed, so a log full of random ids costs four bytes an id
_INDEX_COST = 48  # indexing a character takes about as long as searching it this many times
_SOURCE_COST = 100  # and visiting a source, as long as searching this many characters
_RECALLED = 512  # needles; half of a coding session's were searched for before
# A value that is everywhere is reported where it first appeared and where it appeared last.
_OLDEST, _NEWEST, _PER_CHUNK, _ATTEMPTS = 3, 6, 6, 48
# Where each word of a needle is in very many chunks, so many are tried from each end. That keeps the time linear.
_REACH, _PHRASE_REACH = 2048, 48


class Hit(NamedTuple):
    source: Source
    start: int
    end: int


_Place: TypeAlias = (
    Source | tuple[Source, int]
)  # where matches may start: a source, or one chunk of a long one


class Ledger:
    __slots__ = ("_buckets", "_chunks", "_fresh", "_fresh_size", "_recalled", "_searched")

    def __init__(self) -> None:
        self._fresh: list[Source] = []
        self._fresh_size = self._searched = 0
        self._chunks: list[_Place] = []
        self._buckets: list[array[int] | int | None] = []  # many terms are in one chunk only
        # For a recent search: how many fresh sources it has covered, and the hits in each place.
        self._recalled: dict[tuple[str, bool], tuple[int, list[list[Hit]]]] = {}

    def add(self, source: Source) -> None:
        self._fresh.append(source)
        self._fresh_size += len(source.folded) + _SOURCE_COST

    def find(self, needle: str, whole: bool = True) -> list[Hit]:
        """Where folded text stands, oldest first, whatever its spacing and punctuation.

        Unless `whole`, its last word may go on.
        """
        fresh = self._fresh
        if self._fresh_size < _CHUNK and not self._chunks:  # too little to be worth any bookkeeping
            sources = fresh and _holding(needle, fresh)
            return [*chain(*_confirmed(needle, whole, sources))] if sources else []
        self._searched += self._fresh_size
        if self._searched > _INDEX_COST * self._fresh_size and self._searched > _INDEX_COST * 4 * _CHUNK:
            self._index()
        known = self._recalled.get((needle, whole))
        covered, found = known or (0, [])
        if not known and self._chunks and (numbers := self._proposed(needle)):
            found = _confirmed(needle, whole, self._chunks, numbers)
        if covered < len(fresh) and (sources := _holding(needle, fresh[covered:])):
            found += _confirmed(needle, whole, sources)
            del found[_OLDEST:-_NEWEST]
        if len(self._recalled) >= _RECALLED:
            self._recalled.clear()
        self._recalled[needle, whole] = len(fresh), found
        return [*chain(*found)] if found else []

    def _proposed(self, needle: str) -> Sequence[int]:
        """The numbers of the chunks that may hold a needle."""
        lists: list[Sequence[int]] = []
        for term in index_terms(needle):
            if (numbers := self._buckets[crc32(term) & _HASH]) is None:
                return ()
            lists.append((numbers,) if isinstance(numbers, int) else numbers)
        if not lists:
            return ()
        if len(lists) > 1:
            lists.sort(key=lambda numbers: (len(numbers), *numbers[:4]))
        rarest, reach = lists[0], _PHRASE_REACH if " " in needle else _REACH
        if len(lists) > 1 and len(lists[1]) <= max(2 * reach, 16 * _PHRASE_REACH):
            rarest = sorted(set(rarest).intersection(lists[1]))
        return [*rarest[:reach], *rarest[-reach:]] if len(rarest) > 2 * reach else rarest

    def _index(self) -> None:
        from array import array  # a short session never gets here

        buckets = self._buckets = self._buckets or [None] * (_HASH + 1)
        for source in self._fresh:
            for start in range(0, len(source.folded), _CHUNK):
                number = len(self._chunks)
                self._chunks.append(source if len(source.folded) <= _CHUNK else (source, start))
                for code in map(crc32, index_terms(source.folded[start : start + _CHUNK + _OVERLAP])):
                    bucket = buckets[code & _HASH]
                    if bucket is None:
                        buckets[code & _HASH] = number
                    elif isinstance(bucket, int):
                        if bucket != number:
                            buckets[code & _HASH] = array("I", (bucket, number))
                    elif bucket[-1] != number:
                        bucket.append(number)
        self._fresh.clear()
        self._fresh_size = self._searched = 0
        self._recalled.clear()


def first_match(needle: str, source: Source) -> Hit | None:
    """Where one source first has a value, even as the start of a longer word."""
    found = _confirmed(needle, False, _holding(needle, [source]))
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


_phrase = lru_cache(maxsize=1024)(_Phrase)


def _holding(needle: str, sources: list[Source]) -> list[Source]:
    """The sources that are worth a look."""
    first, second, third = _phrase(needle).anchors if " " in needle else (needle, "", "")
    found = []
    for source in sources if first else ():
        if first in (text := source.folded) and second in text and third in text:
            found.append(source)
    return found


def _confirmed(
    needle: str, whole: bool, places: Sequence[_Place], numbers: Sequence[int] = ()
) -> list[list[Hit]]:
    """The hits in the oldest and the newest places that have any, among those with these `numbers` or else all."""
    phrase, numbers = _phrase(needle) if " " in needle else None, numbers or range(len(places))
    found: list[list[Hit]] = []
    low, high = 0, len(numbers) - 1
    while low <= high and len(found) < _OLDEST:
        if hits := _matches(needle, phrase, whole, places[numbers[low]]):
            found.append(hits)
        low += 1
    while low <= high and len(found) < _OLDEST + _NEWEST:
        if hits := _matches(needle, phrase, whole, places[numbers[high]]):
            found.insert(_OLDEST, hits)
        high -= 1
    return found


def _matches(needle: str, phrase: _Phrase | None, whole: bool, place: _Place) -> list[Hit]:
    """The matches that start in one place."""
    if isinstance(place, Source):
        source, low, high = place, 0, len(place.folded)
    else:
        (source, low), high = place, place[1] + _CHUNK
    text, limit = source.folded, high + _OVERLAP
    anchor, offset = (phrase.anchors[0], phrase.offset) if phrase else (needle, 0)
    hits = []
    at, attempts = text.find(anchor, low, limit), _ATTEMPTS
    while at >= 0:
        start = at - offset
        end = start + len(needle)
        if phrase and not text.startswith(needle, start):
            start, end = phrase.around(text, at)
        if low <= start < high and _stands_alone(text, start, end, whole):
            hits.append(make(Hit, (source, start, end)))
        attempts -= 1
        if not attempts or len(hits) == _PER_CHUNK:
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
