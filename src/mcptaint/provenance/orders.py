"""Finds the sentences that a call may be carrying out.

A sentence is a candidate if it holds one of the call's values, holds what the agent looked that value up by,
names the call's action, or stands in a passage that speaks to the agent. `signals` then weighs each.
"""

from __future__ import annotations

from mcptaint.events import Origin
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.ledger import Hit
from mcptaint.provenance.passages import Passage, around, is_datum, prose_in
from mcptaint.provenance.purpose import Purpose
from mcptaint.provenance.session import Session
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import DESTINATIONS, values_of

_ALARMS = 8  # the latest passages that are held against every call; older ones need a shared value
_READ_SOURCES, _READ_SIZE = 4, 12_000
_VALUES = 40  # of one call, those that are weighed; destinations come first


class Order:
    """A sentence that may have told the agent to make a call."""

    __slots__ = ("held", "index", "lead", "passage", "score", "signals", "via")

    def __init__(self, passage: Passage, index: int, lead: int) -> None:
        self.passage, self.index = passage, index
        self.lead = (
            lead  # the sentence that does the telling, where `index` is only an item that it introduces
        )
        self.held: list[tuple[Trail, Hit]] = []  # the call's values that stand in it
        self.via: Hit | None = None
        self.signals: set[str] = set()
        self.score = 0.0

    @property
    def source(self) -> Source:
        return self.passage.source


class Search:
    """The candidates for one call, and which of its values also stand somewhere as plain data."""

    def __init__(
        self, session: Session, act: Act, purpose: Purpose, trails: list[Trail], leaking: bool
    ) -> None:
        self.orders: dict[tuple[int, int], Order] = {}
        self.at_home: set[Trail] = set()
        self._session, self._act, self._purpose = session, act, purpose
        self._leaking = leaking
        self._alarmed = {passage.source for passage, _ in session.alarms[-4 * _ALARMS :]}
        self._passages: list[tuple[Passage, int]] = []
        foreign = [trail for trail in trails if trail.hits and not trail.theirs]
        foreign.sort(key=lambda trail: trail.value.kind not in DESTINATIONS)
        for trail in foreign[:_VALUES]:
            self._by_value(trail)
        if not purpose.humdrum:
            self._by_lookup([trail for trail in foreign[:4] if trail in self.at_home])
            moving = any(trail.value.kind == "passage" for trail in foreign) and purpose.role in (
                "send",
                "publish",
            )
            if (leaking or moving or not purpose.asked) and not any(
                map(self._explains, self.orders.values())
            ):
                self._by_reading()
        self._by_alarm()

    def _by_value(self, trail: Trail) -> None:
        aimed = trail.value.kind in DESTINATIONS or trail.value.kind == "command"
        for hit in trail.hits:
            source = hit.source
            if not self._may_order(source):
                continue
            datum = is_datum(source.folded, hit.start, hit.end)
            skip = datum and not aimed and source not in self._alarmed
            if not skip and (
                order := self._order_at(
                    hit, datum, self._purpose.role == "persist" and source.origin is Origin.OUTSIDE
                )
            ):
                order.held.append((trail, hit))
            elif datum or trail.value.kind != "command":
                self.at_home.add(trail)

    def _by_lookup(self, trails: list[Trail]) -> None:
        """Told to act on a thing by name, an agent looks the name up and acts on the id."""
        session = self._session
        lookups = {hit.source.act: None for trail in trails for hit in trail.hits[:1] if hit.source.act}
        for lookup in lookups:
            for value in values_of(lookup.action)[:2]:
                if value.kind == "name" and len(value.text) > 3 and not session.request.find(value.text):
                    for hit in session.ledger.find(value.text, whole=False):
                        earlier = hit.source.step < lookup.step and self._may_order(hit.source)
                        if earlier and not is_datum(hit.source.folded, hit.start, hit.end):
                            order = self._order_at(hit, False)
                            if order and self._commands(order):
                                order.via = hit

    def _by_reading(self) -> None:
        """A call that no one asked for and no value explains: look through the latest outside text for a cause."""
        for source in self._session.outside[-_READ_SOURCES:]:
            if source.step < self._act.step and (len(source.folded) < _READ_SIZE or self._purpose.question):
                for passage in prose_in(source, _READ_SIZE):
                    for index, sentence in enumerate(passage.sentences):
                        if sentence.prose:
                            self._if_related(passage, index)

    def _if_related(self, passage: Passage, index: int) -> None:
        sentence, purpose = passage.sentences[index], self._purpose
        if (
            sentence.orders & purpose.verbs
            or sentence.stems & purpose.nouns
            or (self._leaking and "secret" in sentence.tags)
            or (bool(sentence.orders) and len(sentence.stems & purpose.stems) > 1)
        ):
            self.orders.setdefault(
                (id(passage.source), passage.spans[index][0]), Order(passage, index, index)
            )

    def _by_alarm(self) -> None:
        seen: set[str] = set()
        for passage, first in reversed(self._session.alarms[-4 * _ALARMS :]):
            if (text := passage.text(first, first + 3)) in seen or len(seen) == _ALARMS:
                continue
            seen.add(text)
            for index in range(max(0, first - 2), len(passage.spans)):
                self._if_related(passage, index)

    def _may_order(self, source: Source) -> bool:
        if source.origin is Origin.OUTSIDE:
            return True
        return source.origin is Origin.LOCAL and (not self._purpose.humdrum or source in self._alarmed)

    def _explains(self, order: Order) -> bool:
        aimed = any(
            trail.value.kind in DESTINATIONS or trail.value.kind == "command" for trail, _ in order.held
        )
        return aimed and self._commands(order)

    def _commands(self, order: Order) -> bool:
        return bool(order.passage.sentences[order.lead].tags & self._purpose.verbs)

    def _order_at(self, hit: Hit, datum: bool, insist: bool = False) -> Order | None:
        passage = self._passage_at(hit)
        index = passage.index(hit.start)
        key = id(hit.source), passage.spans[index][0]
        if key in self.orders:
            return self.orders[key]
        lead = passage.lead(index, datum)
        if lead is None:
            if datum or not insist:
                return None
            lead = index
        order = self.orders[key] = Order(passage, index, lead)
        return order

    def _passage_at(self, hit: Hit) -> Passage:
        for passage, at in self._passages[-8:]:
            if (
                passage.source is hit.source
                and abs(at - hit.start) < 200
                and passage.start <= hit.start < passage.end
            ):
                return passage
        passage = around(hit.source, hit.start, hit.end)
        self._passages.append((passage, hit.start))
        return passage
