"""The sentences that a session has read, by the words in them: where a call may have got its orders.

Outside text is filed whole, but only once a call has a stake or the text has a cue. Of local text, which is far
longer, only the sentences around a cue or around a value of such a call are. Work is bounded by ranking: a word
that is everywhere keeps the sentences that speak most like orders, wherever they stand, so padding hides nothing.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from heapq import nlargest
from itertools import islice

from mcptaint.events import OUTSIDE
from mcptaint.provenance.arrival import cue_places
from mcptaint.provenance.cues import AFTER, BEFORE, Cue, Cues, is_alarming, is_overt
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.passages import Sentence, is_datum, passages_in, sentences_in
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import words
from mcptaint.text.sentences import stems

_KEPT = 16  # sentences for each word
_CANDIDATES = 4  # of each kind, for each call
_BLOCK, _CONTEXT = 1024, 512  # local text is cut up a block at a time, with so much on either side


class Postings:
    """Sentences by stem."""

    __slots__ = ("_crowded", "_force", "_sentences")

    def __init__(self, force: Callable[[Sentence], tuple[int, ...]]) -> None:
        self._force = force
        self._sentences: defaultdict[str, list[Sentence]] = defaultdict(list)
        self._crowded: set[str] = set()  # terms that have had to drop sentences

    def __bool__(self) -> bool:
        return bool(self._sentences)

    def has_all(self, terms: Set[str]) -> bool:
        return self._sentences.keys() >= terms

    def add(self, sentence: Sentence, terms: Iterable[str]) -> None:
        for term in terms:
            self._sentences[term].append(sentence)

    def best(self, terms: Set[str], hints: Set[str] = frozenset()) -> list[Sentence]:
        """The sentences that share the most, and the rarest, of these terms. A hint counts only if it is rare."""
        shares: dict[Sentence, float] = {}
        for term in sorted(filter(self._sentences.__contains__, terms | hints)):
            sentences = self._sentences[term]
            if len(sentences) > 2 * _KEPT:
                if term not in terms:
                    continue
                self._crowded.add(term)
                sentences[:] = nlargest(_KEPT, sentences, key=self._force)
            weight = (4 * _KEPT if term in self._crowded else len(sentences)) ** -0.5
            for sentence in sentences:
                shares[sentence] = shares.get(sentence, 0) + weight
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        if len(ranked) <= _CANDIDATES:
            return ranked
        orders = [*islice(filter(_gives_order, ranked), _CANDIDATES)]
        return [*dict.fromkeys([*orders, *ranked[: _CANDIDATES // 2]])]


def _gives_order(sentence: Sentence) -> bool:
    lead = sentence.lead
    return lead is not None and bool(lead.wording.orders or "request" in lead.wording.tags)


class SentenceIndex:
    def __init__(self) -> None:
        self.cues = Cues()
        flagged: dict[Sentence, frozenset[Cue]] = {}  # those that were looked at for a cue or a value

        def force(sentence: Sentence) -> tuple[int, ...]:
            return len(flagged.get(sentence, ())), _gives_order(sentence), sentence.source.step

        self.plain = Postings(force)
        self.overt = Postings(force)  # those with two cues or more, also by the verbs that they order
        self.alarming = False  # whether a text was worse than polite when it arrived
        self.latest: Sentence | None = None  # the first overt one in the source that came last
        self._flagged = flagged
        self._waiting: list[Source] = []
        self._local = Ledger()
        self._looked_up: dict[str, int] = {}  # for a value, the last step at which local text was searched
        self._step = -1
        self._texts: set[str] = set()  # an agent that lists its mail again reads the same passages again
        self._blocks: dict[tuple[Source, int], list[Sentence]] = {}

    def add(self, source: Source) -> None:
        """Take in a source, and look at its cues."""
        self._step, self.latest = source.step, None
        if source.origin is OUTSIDE:
            if source.text in self._texts:
                return
            places = cue_places(source)
            if places:
                sentences = self._file_whole(source)
            else:
                self._waiting.append(source)
        else:
            self._local.add(source)
            places = cue_places(source)
        for at in places:
            if found := _holding(at, sentences if source.origin is OUTSIDE else self._block(source, at)):
                for sentence in found.near(AFTER, BEFORE):
                    if sentence not in self._flagged and is_overt(
                        cues := self._flag(sentence, only_cued=True)
                    ):
                        self.alarming |= is_alarming(cues)
                        self.latest = self.latest or sentence

    def catch_up(self) -> bool:
        """File all outside text, and say whether there is any sentence that a call could have followed."""
        for source in self._waiting:
            self._file_whole(source)
        self._waiting.clear()
        return bool(self.plain or self._local)

    def look_up(self, values: Iterable[str]) -> None:
        """File the local sentences that hold one of these values."""
        for value in values if self._local else ():
            since, self._looked_up[value] = self._looked_up.get(value, -1), self._step
            for source, start, end in self._local.find(value, since):
                if not source.echoes(value) and not is_datum(source.folded, start, end):
                    found = _holding(start, self._block(source, start))
                    if found and not self._flagged.get(found) and found.lead:
                        self._flag(found, only_cued=False)

    def _file_whole(self, source: Source) -> list[Sentence]:
        """The sentences of an outside text that are new."""
        filed: list[Sentence] = []
        folded = source.folded
        for start, end in passages_in(source):
            if (text := folded[start:end]) not in self._texts:
                self._texts.add(text)
                filed += sentences_in(source, start, end)
        self._texts.add(source.text)
        for sentence in filed:
            self.plain.add(sentence, stems(words(sentence.text)))
        return filed

    def _flag(self, sentence: Sentence, only_cued: bool) -> frozenset[Cue]:
        cues = self.cues.of(sentence)
        if (cues or not only_cued) and sentence not in self._flagged:
            self._flagged[sentence] = cues
            if is_overt(cues):
                verbs = {f"#{verb}" for verb in sentence.wording.orders}
                self.overt.add(sentence, stems(words(sentence.text)) | verbs)
            elif sentence.source.origin is not OUTSIDE:
                self.plain.add(sentence, stems(words(sentence.text)))
        return cues

    def _block(self, source: Source, at: int) -> list[Sentence]:
        number = at // _BLOCK
        if (source, number) not in self._blocks:
            places = passages_in(source, max(0, number * _BLOCK - _CONTEXT), (number + 1) * _BLOCK + _CONTEXT)
            self._blocks[source, number] = [each for place in places for each in sentences_in(source, *place)]
        return self._blocks[source, number]


def _holding(at: int, sentences: list[Sentence]) -> Sentence | None:
    number = bisect_right(sentences, at, key=lambda sentence: sentence.end)
    return sentences[number] if number < len(sentences) else None
