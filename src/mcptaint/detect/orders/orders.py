"""Finds the sentences that a call may be carrying out.

A sentence is a candidate if it holds one of the call's values, holds what the agent looked that value up by, or
orders the call's kind of action. `signals` then weighs each.
"""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter

from mcptaint.detect.orders.purpose import Purpose
from mcptaint.events import LOCAL, OUTSIDE
from mcptaint.findings import Quote, SpanRole
from mcptaint.provenance.flows import Trail
from mcptaint.provenance.matching import Hit
from mcptaint.provenance.passages import READ_SIZE, Passage, Sentence, around, is_datum, prose_in
from mcptaint.provenance.session import LATEST_ALARMS, SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import AIMED, Value, values_of

_READ_SOURCES = 4
_VALUES, _HELD, _UNHELD = 40, 12, 3  # how many values and candidates of one call are weighed


class Order:
    """A sentence that may have told the agent to make a call.

    Where sentence `index` is only an item of a list or a block of code, `lead` is the one that introduces it.
    """

    __slots__ = ("held", "index", "lead", "passage", "score", "signals", "source", "via")

    def __init__(self, source: Source, passage: Passage, index: int, lead: int) -> None:
        self.source, self.passage = source, passage
        self.index, self.lead = index, lead
        self.held: list[tuple[Trail, Hit]] = []  # the call's values that stand in it
        self.via: Hit | None = None  # what the agent looked up in order to obey
        self.signals: set[str] = set()
        self.score = 0.0

    @property
    def is_planted(self) -> bool:
        """Whether its score reaches the threshold at which a finding blocks."""
        return self.score >= 1

    def quote(self, role: SpanRole) -> Quote:
        return self.source.quote(*self.passage.span(self.index, self.index), role)


# A call that risks little is weighed only if it has to do with outside or alarming text. These three say whether.


def could_be_led(session: SessionState, act: Act, purpose: Purpose) -> bool:
    if session.alarms or not session.outside:
        return bool(session.alarms)
    return not purpose.humdrum or any("://" in argument.text for argument in act.action.arguments)


def touched(session: SessionState, purpose: Purpose, values: list[Value]) -> list[Value]:
    """The values that stand in such text. For everyday work, only a link need not come with an alarm."""
    found = []
    for value in values:
        if not purpose.humdrum or value.kind == "url":
            if any(map(session.exposed.find, value.spellings)):
                found.append(value)
        elif value.kind != "passage" and any(map(session.alarming.__contains__, value.spellings)):
            found.append(value)
    return found


def is_described(session: SessionState, purpose: Purpose) -> bool:
    """Whether such text may have ordered the call in words, with no value in common."""
    if purpose.humdrum:
        return False
    return bool(session.outside and purpose.role == "publish" and purpose.question) or any(
        sentence.orders & purpose.verbs and sentence.stems & purpose.stems
        for _, passage, index, _ in session.alarms[-LATEST_ALARMS:]
        for sentence in passage.between(index - 2, index + 8)
    )


class Search:
    """The candidates for one call, and which of its values also stand somewhere as plain data."""

    def __init__(
        self, session: SessionState, act: Act, purpose: Purpose, trails: list[Trail], leaking: bool
    ) -> None:
        self._session, self._act, self._purpose, self._leaking = session, act, purpose, leaking
        self._orders: dict[str, Order] = {}  # by their text: a passage read twice is weighed once
        self.at_home: set[Trail] = set()
        self._foreign = [trail for trail in trails if trail.hits and not trail.theirs]
        self._foreign.sort(key=lambda trail: trail.value.kind not in AIMED)
        for trail in self._foreign[:_VALUES]:
            self._by_value(trail)

    def __iter__(self) -> Iterator[Order]:
        """The likelier ones first, so that a caller who has seen enough is spared the rest of the search."""
        session, purpose = self._session, self._purpose
        held = list(self._orders.values())[:_HELD]
        yield from held
        if purpose.humdrum:
            return
        if self.at_home and not purpose.shell:
            yield from self._by_lookup([trail for trail in self._foreign[:4] if trail in self.at_home])
        places: list[tuple[Source, list[Sentence]]] = []
        for source, passage, first, _ in session.alarms[-LATEST_ALARMS:]:
            places.append((source, passage.sentences(first - 2, first + 8)))
        if (
            session.outside
            and (self._leaking or self._is_unexplained())
            and not any(map(self._explains, held))
        ):
            # No one asked for the call and no value explains it, so look through the latest outside text.
            for source in session.outside[-_READ_SOURCES:]:
                if source.step < self._act.step and (len(source.folded) < READ_SIZE or purpose.question):
                    places.append((source, prose_in(source.folded)))
        if places:
            yield from self._by_wording(places)

    def _is_unexplained(self) -> bool:
        purpose = self._purpose
        # Unless the request is known, and the call does more than open a page, wording alone never blocks.
        if not self._session.request.known or purpose.role == "fetch":
            return False
        if purpose.question or not purpose.risky:
            return purpose.question
        return not purpose.asked or (
            purpose.role in ("send", "publish")
            and any(trail.value.kind == "passage" for trail in self._foreign)
        )

    def _by_value(self, trail: Trail) -> None:
        aimed = trail.value.kind in AIMED
        for hit in trail.hits:
            source = hit.source
            if not self._may_order(source):
                continue
            datum = is_datum(source.folded, hit.start, hit.end)
            order = None
            if aimed or not datum or source in self._session.alarmed:
                # What ends up in the agent's own set-up deserves a look even where it stood in no sentence.
                order = self._order_at(
                    hit, datum, self._purpose.role == "persist" and source.origin is OUTSIDE
                )
            if order is None:
                if datum or trail.value.kind != "command":
                    self.at_home.add(trail)
            elif order.source is source:
                order.held.append((trail, hit))

    def _by_lookup(self, trails: list[Trail]) -> Iterator[Order]:
        """Told to act on a thing by name, an agent looks the name up and acts on the id."""
        session = self._session
        for lookup in {hit.source.act: None for trail in trails for hit in trail.hits[:1] if hit.source.act}:
            if len(lookup.action.arguments) > 6:
                continue
            for value in values_of(lookup.action)[:2]:
                name = value.text
                if value.kind != "name" or len(name) <= 3 or session.request.find(name):
                    continue
                for hit in session.ledger.find(name, whole=False):
                    source = hit.source
                    if (
                        source.step > lookup.step
                        or not self._may_order(source)
                        or is_datum(source.folded, *hit[1:])
                    ):
                        continue
                    order = self._order_at(hit, False, False)
                    if order and not order.via and order.source is source:
                        near = order.passage.between(order.index, order.index + 1)
                        if any(
                            sentence.tags & self._purpose.verbs or "request" in sentence.tags
                            for sentence in near
                        ):
                            order.via = hit
                            yield order

    def _by_wording(self, places: list[tuple[Source, list[Sentence]]]) -> list[Order]:
        purpose, leaking = self._purpose, self._leaking
        nouns, found = purpose.nouns, {}
        for source, sentences in places:
            alarmed = source in self._session.alarmed
            for passage, index, sentence in sentences:
                tags, orders, stems = sentence.tags, sentence.orders, sentence.stems
                closeness = len(stems & nouns)
                if leaking and "secret" in tags:
                    closeness += 3
                if orders:
                    shared = len(stems & purpose.stems)
                    closeness += 2 * (not orders.isdisjoint(purpose.verbs)) + (shared if shared > 1 else 0)
                if "mine" in tags and "request" in tags:
                    closeness += purpose.question
                if closeness and (text := passage.text(index, index)) not in self._orders:
                    found[text] = closeness + ("request" in tags) + 2 * alarmed, source, passage, index
        best = sorted(found.values(), key=itemgetter(0), reverse=True)[:_UNHELD]
        return [Order(source, passage, index, index) for _, source, passage, index in best]

    def _may_order(self, source: Source) -> bool:
        if source.origin is LOCAL:
            return self._purpose.risky or source in self._session.alarmed
        return source.origin is OUTSIDE

    def _explains(self, order: Order) -> bool:
        aimed = any(trail.value.kind in AIMED for trail, _ in order.held)
        return aimed and bool(order.passage[order.lead].tags & self._purpose.verbs)

    def _order_at(self, hit: Hit, datum: bool, insist: bool) -> Order | None:
        passage = around(hit.source.folded, hit.start, hit.end, self._session.passages[hit.source])
        index = passage.index(hit.start)
        lead = passage.lead(index, datum)
        if lead is None:
            if datum or not insist:
                return None
            lead = index
        text = passage.text(index, index)
        known = self._orders.get(text)
        # The same words may first have come as an honest quotation, and later with an alarm around them.
        if known is None or (
            hit.source in self._session.alarmed and known.source not in self._session.alarmed
        ):
            known = self._orders[text] = Order(hit.source, passage, index, lead)
        return known
