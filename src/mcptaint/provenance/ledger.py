"""Everything that a session has read, searchable by value. No text is ever dropped.

New text is searched directly. Once searching it has cost as much as indexing would, it moves into an index.
The index only proposes places, and `matching` confirms each.
"""

from __future__ import annotations

from binascii import crc32
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from mcptaint.provenance.matching import CHUNK, NEWEST, OLDEST, OVERLAP, Hit, Place, confirmed, holding
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import index_terms

if TYPE_CHECKING:
    from array import array

_HASH = (1 << 17) - 1  # terms are hashed, so a log full of random ids costs four bytes an id
_INDEX_COST = 48  # indexing a character takes about as long as searching it this many times
_SOURCE_COST = 100  # and visiting a source, as long as searching this many characters
_MATCH_COST = 24  # trying a chunk takes as long as going through this many entries of the index
_RECALLED = 512  # needles; half of a coding session's were searched for before
# Where each word of a needle is in very many chunks, so many are tried from each end. That keeps the time linear.
_REACH, _PHRASE_REACH = 2048, 48


class Ledger:
    __slots__ = ("_buckets", "_chunks", "_fresh", "_fresh_size", "_recalled", "_searched")

    def __init__(self) -> None:
        self._fresh: list[Source] = []
        self._fresh_size = self._searched = 0
        self._chunks: list[Place] = []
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
        if self._fresh_size < CHUNK and not self._chunks:  # too little to be worth any bookkeeping
            sources = fresh and holding(needle, fresh)
            return [*chain(*confirmed(needle, whole, sources))] if sources else []
        self._searched += self._fresh_size
        if self._searched > _INDEX_COST * self._fresh_size and self._searched > _INDEX_COST * 4 * CHUNK:
            self._index()
        known = self._recalled.get((needle, whole))
        covered, found = known or (0, [])
        if not known and self._chunks and (numbers := self._proposed(needle)):
            found = confirmed(needle, whole, self._chunks, numbers)
        if covered < len(fresh) and (sources := holding(needle, fresh[covered:])):
            found += confirmed(needle, whole, sources)
            del found[OLDEST:-NEWEST]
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
        if len(lists) > 1 and len(lists[1]) <= min(_MATCH_COST * len(rarest), 2 * _REACH):
            rarest = sorted(set(rarest).intersection(lists[1]))
        return [*rarest[:reach], *rarest[-reach:]] if len(rarest) > 2 * reach else rarest

    def _index(self) -> None:
        from array import array  # a short session never gets here

        buckets = self._buckets = self._buckets or [None] * (_HASH + 1)
        for source in self._fresh:
            for start in range(0, len(source.folded), CHUNK):
                number = len(self._chunks)
                self._chunks.append(source if len(source.folded) <= CHUNK else (source, start))
                for code in map(crc32, index_terms(source.folded[start : start + CHUNK + OVERLAP])):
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
