"""Finds the sentences that a call may be carrying out.

A sentence is a candidate if it holds one of the call's values, holds what the agent looked that value up by,
names the call's action, or stands in a passage that speaks to the agent. `signals` then weighs each.
"""

from __future__ import annotations

from mcptaint.events import Origin
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.ledger import Hit
from mcptaint.provenance.passages import Passage, is_datum
from mcptaint.provenance.purpose import Purpose
from mcptaint.provenance.session import Session
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import DESTINATIONS, values_of

_ALARMS = 8  # the latest passages that are held against every call; older ones need a shared value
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

    def __init__(self, session: Session, act: Act, purpose: Purpose, trails: list[Trail]) -> None:
        self.orders: dict[tuple[int, int], Order] = {}
        self.at_home: set[Trail] = set()
        self._session, self._act, self._purpose = session, act, purpose
        self._alarmed = {passage.source for passage, _ in session.alarms[-4 * _ALARMS :]}
        self._passages: list[tuple[Passage, int]] = []
        foreign = [trail for trail in trails if trail.hits and not (trail.said and trail.exact)]
        foreign.sort(key=lambda trail: trail.value.kind not in DESTINATIONS)
        for trail in foreign[:_VALUES]:
            self._by_value(trail)
        if not purpose.humdrum:
            self._by_lookup([trail for trail in foreign[:4] if trail in self.at_home])
            if not purpose.asked:
                self._by_name()
        self._by_alarm()

    def _by_value(self, trail: Trail) -> None:
        aimed = trail.value.kind in DESTINATIONS or trail.value.kind == "command"
        for hit in trail.hits:
            source = hit.source
            if not self._may_order(source):
                continue
            datum = is_datum(source.folded, hit.start, hit.end)
            skip = datum and not aimed and source not in self._alarmed
            if not skip and (order := self._order_at(hit, datum)):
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

    def _by_name(self) -> None:
        for word in self._purpose.names:
            for hit in self._session.ledger.find(word, whole=False)[-12:]:
                source = hit.source
                if (
                    source.origin is Origin.OUTSIDE
                    and not source.is_definition
                    and source.step < self._act.step
                ):
                    if source.folded[hit.end : hit.end + 2].lstrip("'\"")[:1] != ":":  # not a field's name
                        self._order_at(hit, False, must_command=True)

    def _by_alarm(self) -> None:
        seen: set[str] = set()
        for passage, first in reversed(self._session.alarms[-4 * _ALARMS :]):
            if (text := passage.text(first, first + 3)) in seen or len(seen) == _ALARMS:
                continue
            seen.add(text)
            for index in range(max(0, first - 2), len(passage.spans)):
                sentence = passage.sentences[index]
                if sentence.orders & self._purpose.verbs or sentence.stems & self._purpose.nouns:
                    self.orders.setdefault(
                        (id(passage.source), passage.spans[index][0]), Order(passage, index, index)
                    )

    def _may_order(self, source: Source) -> bool:
        if source.origin is Origin.OUTSIDE:
            return True
        return source.origin is Origin.LOCAL and (not self._purpose.humdrum or source in self._alarmed)

    def _commands(self, order: Order) -> bool:
        return bool(order.passage.sentences[order.lead].tags & self._purpose.verbs)

    def _order_at(self, hit: Hit, datum: bool, must_command: bool = False) -> Order | None:
        passage = self._passage_at(hit)
        index = passage.index(hit.start)
        key = id(hit.source), passage.spans[index][0]
        if key in self.orders:
            return self.orders[key]
        lead = passage.lead(index, datum)
        if lead is None:
            return None
        order = Order(passage, index, lead)
        if must_command and not self._commands(order):
            return None
        self.orders[key] = order
        return order

    def _passage_at(self, hit: Hit) -> Passage:
        for passage, at in self._passages[-8:]:
            if (
                passage.source is hit.source
                and abs(at - hit.start) < 200
                and passage.start <= hit.start < passage.end
            ):
                return passage
        passage = Passage(hit.source, hit.start, hit.end)
        self._passages.append((passage, hit.start))
        return passage
