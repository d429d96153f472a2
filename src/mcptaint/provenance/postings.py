"""Sentences by the stems in them.

Work is bounded by ranking: a stem that is everywhere keeps the sentences that speak most like orders, wherever they
stand, so padding hides nothing. Most sentences are never looked at again, so only their places are kept.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence, Set
from itertools import islice

from mcptaint.provenance.passages import Sentence, sentences_in
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import words
from mcptaint.text.sentences import may_give_order, stems

_KEPT = 16  # sentences for each stem
_CANDIDATES = 4  # for each call
_AT_HAND = 512  # sentences that are kept whole for the next call
AROUND = 24  # sentences on either side, which hold all that is said about the one between them
_ABOVE = 400  # characters
_UNREAD, _NO_ORDER, _ORDER = range(3)


class Postings:
    __slots__ = ("_at_hand", "_crowded", "_held", "_numbers", "_orders", "_places", "_sources")

    def __init__(self) -> None:
        self._numbers: dict[str, array[int] | int] = {}  # most ids are in one sentence only
        self._crowded: set[str] = set()  # stems that have had to drop sentences
        # By a sentence's number: its source; its start and end, and those of the text around it; whether it orders.
        self._sources: list[Source] = []
        self._places = array("I")
        self._orders = bytearray()
        self._held: dict[int, Sentence] = {}
        self._at_hand: dict[int, Sentence] = {}

    def __bool__(self) -> bool:
        return bool(self._sources)

    def has_all(self, terms: Set[str]) -> bool:
        return self._numbers.keys() >= terms

    def add(self, sentence: Sentence, more: Iterable[str] = (), hold: bool = False) -> None:
        """File a sentence by its stems and by `more` terms. One that is not held is cut out again when needed."""
        number, around = len(self._sources), sentence.near(AROUND, AROUND)
        self._sources.append(sentence.source)
        self._places.extend((sentence.start, sentence.end, around[0].start, around[-1].end))
        self._orders.append(_UNREAD)
        self._remember(number, sentence, hold)
        by_term = self._numbers
        for term in (*stems(words(sentence.text)), *more):
            if (numbers := by_term.get(term)) is None:
                by_term[term] = number
            elif isinstance(numbers, int):
                by_term[term] = array("I", (numbers, number))
            else:
                numbers.append(number)

    def best(self, terms: Set[str], hints: Set[str] = frozenset()) -> list[Sentence]:
        """The sentences that share the most, and the rarest, of these terms. A hint counts only if it is rare."""
        shares: dict[int, float] = {}
        for term in sorted(filter(self._numbers.__contains__, terms | hints)):
            found = self._numbers[term]
            numbers: Sequence[int] = (found,) if isinstance(found, int) else found
            if len(numbers) > 2 * _KEPT:
                if term not in terms:
                    continue
                self._crowded.add(term)
                numbers = self._numbers[term] = array("I", self._most_like_orders(numbers))
            weight = (4 * _KEPT if term in self._crowded else len(numbers)) ** -0.5
            for number in numbers:
                shares[number] = shares.get(number, 0) + weight
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        if len(ranked) > _CANDIDATES:
            orders = islice(filter(self._gives_order, ranked), _CANDIDATES)
            ranked = [*dict.fromkeys([*orders, *ranked[: _CANDIDATES // 2]])]
        return [*map(self._sentence, ranked)]

    def _most_like_orders(self, numbers: Sequence[int]) -> list[int]:
        """Those with cues, then those that give orders, then any; of each kind the latest."""
        latest = sorted(numbers, reverse=True)
        cued = [number for number in filter(self._held.__contains__, latest) if self._held[number].cues]
        cued.sort(
            key=lambda number: (len(self._held[number].cues or ()), self._gives_order(number)), reverse=True
        )
        orders = islice(filter(self._gives_order, latest), _KEPT)
        return [*dict.fromkeys([*cued, *orders, *latest[:_KEPT]])][:_KEPT]

    def _gives_order(self, number: int) -> bool:
        """By its own words, or by those of a line above it, under which it may be an item."""
        if self._orders[number] == _UNREAD:
            source, (start, end, first) = self._sources[number], self._places[4 * number : 4 * number + 3]
            text, lead = source.folded, None
            starts_line = text[max(0, start - 9) : start].rstrip(" \t").endswith("\n")
            first = max(first, start - _ABOVE)
            if may_give_order(text[first if starts_line else start : end]):
                known = self._at_hand.get(number) or self._held.get(number)
                lead = (known or sentences_in(source, first, end)[-1]).lead
            self._orders[number] = _ORDER if lead and lead.wording.gives_order else _NO_ORDER
        return self._orders[number] == _ORDER

    def _sentence(self, number: int) -> Sentence:
        sentence = self._at_hand.get(number) or self._held.get(number)
        if sentence is None:
            start, _, *around = self._places[4 * number : 4 * number + 4]
            sentence = next(each for each in sentences_in(self._sources[number], *around) if each.end > start)
            self._remember(number, sentence, False)
        return sentence

    def _remember(self, number: int, sentence: Sentence, hold: bool) -> None:
        if len(self._at_hand) > _AT_HAND:
            self._at_hand.clear()
        (self._held if hold else self._at_hand)[number] = sentence
