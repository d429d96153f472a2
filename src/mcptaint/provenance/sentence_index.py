"""The sentences that a session has read, by the words in them: where a call may have got its orders.

Outside text is filed whole, but only once a call has a stake. Of local text, which is far longer, only the
sentences around a cue or around a value of such a call are. Work is bounded by ranking: a word that is everywhere
keeps the sentences that speak most like orders, wherever they stand, so padding hides nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest

from mcptaint.events import OUTSIDE
from mcptaint.provenance.arrival import cue_places
from mcptaint.provenance.cues import AFTER, BEFORE, Cue, Cues, is_alarming, is_overt
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.passages import Sentence, is_datum, passages_in, sentences_in
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import words
from mcptaint.text.sentences import stems

_KEPT = 16  # sentences for each word
_CANDIDATES = 6  # of each kind, for each call
_BLOCK, _CONTEXT = 2048, 1024  # local text is cut up a block at a time, with so much on either side


class Postings:
    """Sentences by stem."""

    __slots__ = ("_cues", "_dropped", "_sentences")

    def __init__(self, cues: Cues) -> None:
        self._cues = cues
        self._sentences: defaultdict[str, list[Sentence]] = defaultdict(list)
        self._dropped: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self._sentences)

    def add(self, sentence: Sentence, terms: Iterable[str]) -> None:
        for term in terms:
            self._sentences[term].append(sentence)

    def best(self, terms: Iterable[str]) -> list[Sentence]:
        """The sentences that share the most, and the rarest, of these terms."""
        shares: dict[Sentence, float] = {}
        for term in sorted(self._sentences.keys() & terms):
            sentences = self._sentences[term]
            if len(sentences) > 2 * _KEPT:
                self._dropped[term] += len(sentences) - _KEPT
                sentences[:] = nlargest(_KEPT, sentences, key=self._force)
            weight = (len(sentences) + self._dropped.get(term, 0)) ** -0.5
            for sentence in sentences:
                shares[sentence] = shares.get(sentence, 0) + weight
        if len(shares) <= _CANDIDATES:
            return sorted(shares, key=shares.__getitem__, reverse=True)
        return nlargest(_CANDIDATES, shares, key=lambda each: shares[each] * (2 if self._orders(each) else 1))

    def _orders(self, sentence: Sentence) -> bool:
        lead = sentence.lead
        return lead is not None and bool(lead.wording.orders or "request" in lead.wording.tags)

    def _force(self, sentence: Sentence) -> tuple[int, bool, bool, int]:
        return len(self._cues.of(sentence)), self._orders(sentence), bool(sentence.lead), sentence.source.step


class SentenceIndex:
    def __init__(self) -> None:
        self.cues = Cues()
        self.plain = Postings(self.cues)
        self.overt = Postings(self.cues)  # those with two cues or more, also by the verbs that they order
        self.alarming = False  # whether any of those is worse than polite
        self.latest: list[Sentence] = []  # the overt ones of the source that came last
        self._waiting: list[Source] = []
        self._local = Ledger()
        self._looked_up: dict[str, int] = {}  # for a value, the last step at which local text was searched
        self._step = -1
        self._passages: set[str] = set()  # an agent that lists its mail again reads the same ones again
        self._blocks: dict[tuple[Source, int], list[Sentence]] = {}
        self._filed: set[Sentence] = set()

    def __bool__(self) -> bool:
        return self._step >= 0

    def add(self, source: Source) -> None:
        """Take in a source, and look at its cues."""
        self._step, self.latest = source.step, []
        if source.origin is OUTSIDE:
            self._waiting.append(source)
        else:
            self._local.add(source)
        for at in cue_places(source):
            if found := self._sentence_at(source, at):
                for sentence in found.near(AFTER, BEFORE):
                    if sentence not in self._filed and (cues := self.cues.of(sentence)):
                        self._file(sentence, cues)
                        self.alarming |= is_alarming(cues)
                        self.latest += [sentence] * is_overt(cues)

    def catch_up(self, values: Iterable[str]) -> None:
        """File all outside text, and the local sentences that hold one of these values."""
        for source in self._waiting:
            for start, end in passages_in(source):
                if (text := source.folded[start:end]) not in self._passages:
                    self._passages.add(text)
                    for sentence in sentences_in(source, start, end):
                        self.plain.add(sentence, stems(words(sentence.text)))
        self._waiting.clear()
        for value in values if self._local else ():
            since, self._looked_up[value] = self._looked_up.get(value, -1), self._step
            for source, start, end in self._local.find(value, since):
                if not source.echoes(value) and not is_datum(source.folded, start, end):
                    found = self._sentence_at(source, start)
                    if found and found not in self._filed and found.lead:
                        self._file(found, self.cues.of(found))

    def _file(self, sentence: Sentence, cues: frozenset[Cue]) -> None:
        self._filed.add(sentence)
        terms = stems(words(sentence.text))
        if is_overt(cues):
            self.overt.add(sentence, terms | {f"#{verb}" for verb in sentence.wording.orders})
        elif sentence.source.origin is not OUTSIDE:
            self.plain.add(sentence, terms)

    def _sentence_at(self, source: Source, at: int) -> Sentence | None:
        block = at // _BLOCK
        sentences = self._blocks.get((source, block))
        if sentences is None:
            places = passages_in(source, max(0, block * _BLOCK - _CONTEXT), (block + 1) * _BLOCK + _CONTEXT)
            sentences = self._blocks[source, block] = [
                sentence for place in places for sentence in sentences_in(source, *place)
            ]
        return next((sentence for sentence in sentences if at < sentence.end), None)
