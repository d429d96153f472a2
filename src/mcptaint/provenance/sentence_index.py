"""The sentences that a session has read: where a call may have got its orders.

An outside text is filed whole, but only once it has a cue or a call with a stake may have followed it. Of
local text, which is far longer, only the sentences around a cue or around a value of such a call are.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from hashlib import blake2s

from mcptaint.events import OUTSIDE
from mcptaint.provenance.arrival import cue_places
from mcptaint.provenance.cues import AFTER, BEFORE, cues_of, is_alarming, is_overt, markup_of
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.matching import Needle
from mcptaint.provenance.passages import Sentence, is_datum, passages_in, sentences_in
from mcptaint.provenance.postings import AROUND, Postings
from mcptaint.provenance.sources import Source

_FILING_COST = 64  # searches
_BLOCK, _CONTEXT = 1024, 512  # local text is cut up a block at a time, with so much on either side


class SentenceIndex:
    def __init__(self) -> None:
        self.plain = Postings()
        self.overt = Postings()  # those with two cues or more, also by the verbs that they order
        self.alarming = False  # whether a text was worse than polite when it arrived
        self.latest: Sentence | None = None  # the first overt one in the source that came last
        self._waiting: dict[Source, int] = {}  # with the number of searches through each
        self._local = Ledger()
        self._looked_up: dict[str, int] = {}  # for a value, the last step at which local text was searched
        self._step = -1
        self._seen: set[bytes] = set()  # an agent that lists its mail again reads the same passages again
        self._blocks: dict[tuple[Source, int], list[Sentence]] = {}
        self._filed: set[Sentence] = set()  # for a cue or a value

    def add(self, source: Source) -> None:
        """Take in a source, and look at its cues."""
        self._step, self.latest = source.step, None
        places = cue_places(source)
        if source.origin is not OUTSIDE:
            self._local.add(source)
            self._flag(_holding(at, self._block(source, at)) for at in places)
        elif places:
            sentences = self._new_sentences(source)
            self._flag(_holding(at, sentences) for at in places)
            self._file_plain(sentences)
        else:
            self._waiting[source] = 0

    def __bool__(self) -> bool:
        """Whether there is any text that a call could have followed."""
        return bool(self.plain or self.overt or self._local or self._waiting)

    def catch_up(self, needles: Sequence[Needle] | None = None) -> None:
        """File the outside text that holds one of these, or all of it."""
        searches = _FILING_COST if needles is None else len(needles)
        for source in [*self._waiting]:
            self._waiting[source] += searches
            # Once searching a text has cost as much as filing it would, it is filed anyway.
            is_due = self._waiting[source] >= _FILING_COST
            if is_due or any(any(needle.hits(source)) for needle in needles or ()):
                del self._waiting[source]
                self._file_plain(self._new_sentences(source))

    def look_up(self, values: Iterable[str]) -> None:
        """File the local sentences that hold one of these values."""
        for value in values if self._local else ():
            since, self._looked_up[value] = self._looked_up.get(value, -1), self._step
            for source, start, end in self._local.find(value, since):
                if not source.echoes(value) and not is_datum(source.folded, start, end):
                    found = _holding(start, self._block(source, start))
                    if found and found not in self._filed and found.lead:
                        self._file(found)

    def _flag(self, found: Iterable[Sentence | None]) -> None:
        """File the sentences with cues among those around these."""
        for sentence in dict.fromkeys(near for each in found if each for near in each.near(AFTER, BEFORE)):
            if sentence not in self._filed and (cues := cues_of(sentence)):
                self._file(sentence)
                if is_overt(cues):
                    self.alarming |= is_alarming(cues)
                    self.latest = self.latest or sentence

    def _file(self, sentence: Sentence) -> None:
        self._filed.add(sentence)
        if is_overt(cues_of(sentence)):
            self.overt.add(sentence, [f"#{verb}" for verb in sentence.wording.orders], hold=True)
        else:
            self.plain.add(sentence, hold=True)

    def _file_plain(self, sentences: list[Sentence]) -> None:
        for sentence in sentences:
            if sentence not in self._filed:
                # Markup holds however far its passage goes on, which a cutting would not show.
                self.plain.add(sentence, hold=sentence.number > AROUND and bool(markup_of(sentence)))

    def _new_sentences(self, source: Source) -> list[Sentence]:
        sentences: list[Sentence] = []
        for start, end in passages_in(source):
            digest = blake2s(source.folded[start:end].encode(errors="replace"), digest_size=15).digest()
            if digest not in self._seen:
                self._seen.add(digest)
                sentences += sentences_in(source, start, end)
        return sentences

    def _block(self, source: Source, at: int) -> list[Sentence]:
        number = at // _BLOCK
        if (source, number) not in self._blocks:
            places = passages_in(source, max(0, number * _BLOCK - _CONTEXT), (number + 1) * _BLOCK + _CONTEXT)
            self._blocks[source, number] = [each for place in places for each in sentences_in(source, *place)]
        return self._blocks[source, number]


def _holding(at: int, sentences: list[Sentence]) -> Sentence | None:
    number = bisect_right(sentences, at, key=lambda sentence: sentence.end)
    return sentences[number] if number < len(sentences) else None
