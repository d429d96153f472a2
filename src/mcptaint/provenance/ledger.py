"""Everything that a session has read, searchable by value. No text and no hit is ever dropped.

New text is searched directly. Once searching it has cost as much as indexing would, it moves into an index.
The index only proposes places, and `matching` confirms each.
"""

from __future__ import annotations

from array import array
from binascii import crc32
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain

from mcptaint.provenance.matching import Hit, Needle
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import index_terms

_CHUNK = 4096  # characters
_OVERLAP = 512  # more than the longest needle, so that a chunk holds all of one whose anchor is in it
_HASH = (1 << 17) - 1  # terms are hashed, so a log full of random ids costs four bytes an id
_INDEX_COST = 48  # indexing a character takes about as long as searching it this many times
_SOURCE_COST = 100  # and visiting a source, as long as searching this many characters
_WORTH_AN_INDEX = 1 << 15


class Ledger:
    __slots__ = ("_buckets", "_fresh", "_fresh_size", "_offsets", "_searched", "_sources")

    def __init__(self) -> None:
        self._fresh: list[Source] = []
        self._fresh_size = self._searched = 0
        self._sources: list[Source] = []  # of each chunk in the index
        self._offsets = array("I")
        self._buckets: list[array[int] | int | None] = []  # many terms are in one chunk only

    def __bool__(self) -> bool:
        return bool(self._fresh or self._sources)

    def add(self, source: Source) -> None:
        self._fresh.append(source)
        self._fresh_size += len(source.text) + _SOURCE_COST

    def find(self, text: str, since: int = -1, newest_first: bool = False) -> Iterator[Hit]:
        """Where folded text stands in the sources after step `since`. The search goes only as far as it is read."""
        self._searched += self._fresh_size
        if self._searched > _INDEX_COST * max(self._fresh_size, _WORTH_AN_INDEX):
            self._index()
        needle = Needle(text)
        fresh = [source for source in self._fresh if source.step > since and needle.anchor in source.folded]
        direct = chain.from_iterable(map(needle.hits, fresh[::-1] if newest_first else fresh))
        if not self._sources:
            return direct
        indexed = self._indexed(needle, since, newest_first)
        return chain(direct, indexed) if newest_first else chain(indexed, direct)

    def _indexed(self, needle: Needle, since: int, newest_first: bool) -> Iterator[Hit]:
        lists: list[Sequence[int]] = []
        for term in index_terms(needle.text):
            if (numbers := self._buckets[crc32(term) & _HASH]) is None:
                return
            lists.append((numbers,) if isinstance(numbers, int) else numbers)
        if not lists:
            return
        rarest, *others = sorted(lists, key=len)
        first = bisect_right(rarest, since, key=lambda number: self._sources[number].step)
        places = range(first, len(rarest))
        for number in map(rarest.__getitem__, reversed(places) if newest_first else places):
            if all(numbers[bisect_right(numbers, number) - 1] == number for numbers in others):
                offset = self._offsets[number]
                yield from needle.hits(self._sources[number], offset, offset + _CHUNK)

    def _index(self) -> None:
        buckets = self._buckets = self._buckets or [None] * (_HASH + 1)
        for source in self._fresh:
            text = source.folded
            for start in range(0, len(text), _CHUNK):
                number = len(self._sources)
                self._sources.append(source)
                self._offsets.append(start)
                for code in map(
                    crc32, index_terms(text[max(0, start - _OVERLAP) : start + _CHUNK + _OVERLAP])
                ):
                    bucket = buckets[code & _HASH]
                    if bucket is None:
                        buckets[code & _HASH] = number
                    elif isinstance(bucket, int):
                        if bucket != number:
                            buckets[code & _HASH] = array("I", (bucket, number))
                    elif bucket[-1] != number:
                        bucket.append(number)
            if len(text) <= _CHUNK:
                source.release()
        self._fresh = []
        self._fresh_size = self._searched = 0
