"""What a rule may know about the event in hand. Each answer is worked out once, and only if a rule asks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mcptaint.findings import Confidence, Evidence, Quote
from mcptaint.policy import Policy
from mcptaint.provenance import weights
from mcptaint.provenance.actions import EFFECTS, Action, Argument
from mcptaint.provenance.catalog import Catalog
from mcptaint.provenance.exits import leaves
from mcptaint.provenance.flows import Flow, Trail, identity, sink_quote
from mcptaint.provenance.folding import fold
from mcptaint.provenance.ledger import Hit
from mcptaint.provenance.orders import Order, Search
from mcptaint.provenance.purpose import Purpose
from mcptaint.provenance.session import Session
from mcptaint.provenance.signals import REASONS, Scene
from mcptaint.provenance.sources import Act
from mcptaint.provenance.values import DESTINATIONS, MAX_NEEDLE, Value, values_of

if TYPE_CHECKING:
    from mcptaint.provenance.leaks import Leak

_SURE = 8  # times the odds at which a finding blocks
_WORTH_A_NOTE = 0.4


class Context:
    __slots__ = ("_act", "_flows", "_leaks", "_orders", "_trails", "session")

    def __init__(self, session: Session, act: Act | None) -> None:
        self.session, self._act = session, act
        self._trails: list[Trail] | None = None
        self._flows: list[Flow] | None = None
        self._orders: list[Order] | None = None
        self._leaks: list[Leak] | None = None

    @property
    def policy(self) -> Policy:
        return self.session.policy

    @property
    def catalog(self) -> Catalog:
        """The tool definitions seen so far."""
        return self.session.catalog

    @property
    def act(self) -> Act:
        if self._act is None:
            raise ValueError("only a ToolCall has an action")
        return self._act

    @property
    def action(self) -> Action:
        """What the call does."""
        return self.act.action

    @property
    def flows(self) -> list[Flow]:
        """The values of the call that were seen before, each with each of its sources. Empty for other events."""
        if self._flows is None:
            self._flows = [flow for trail in self.trails for flow in trail.flows(self.act)]
            self._flows += [leak.flow for leak in self.leaks]
        return self._flows

    def trace(self, argument: Argument, text: str) -> list[Flow]:
        """The flows of any stretch of an argument, for a rule that knows better than `flows` what to follow."""
        value = Value("passage", fold(text).strip()[:MAX_NEEDLE], argument)
        return Trail(value, self.act, self.session).flows(self.act)

    def user_said(self, text: str) -> bool:
        """Whether the person or the operator wrote a value, or agreed to it."""
        return self.session.request.said(text)

    def sink_quote(self, argument: Argument | None = None, value: str = "") -> Quote:
        """A quote of the call: of `value` in one argument, or of all arguments."""
        return sink_quote(self.act, argument, value)

    @property
    def trails(self) -> list[Trail]:
        if self._trails is None:
            session, act = self.session, self._act
            self._trails = [Trail(value, act, session) for value in values_of(act.action)] if act else []
        return self._trails

    @property
    def leaks(self) -> list[Leak]:
        """The secrets and personal data that the call carries."""
        if self._leaks is None:
            self._leaks = []
            if self._act and not self.session.vault.is_empty():
                from mcptaint.provenance.leaks import leaks_in

                self._leaks = leaks_in(self._act, self.session.vault)
        return self._leaks

    @property
    def orders(self) -> list[Order]:
        """The sentences that the call may be carrying out, the likeliest first."""
        if self._orders is None:
            action = self.act.action
            matters = not EFFECTS.isdisjoint(action.roles) or self._leaving()
            self._orders = self._weighed() if matters else []
        return self._orders

    @property
    def order(self) -> Order | None:
        """The planted instruction that the call carries out, if that is likely enough to mention."""
        orders = self.orders
        return orders[0] if orders and orders[0].score >= _WORTH_A_NOTE else None

    def order_evidence(self, order: Order, message: str, **fields: Any) -> Evidence:
        """Evidence that quotes an instruction and the call that obeyed it."""
        act, request = self.act, self.session.request
        reasons = [reason for signal, reason in REASONS.items() if signal in order.signals]
        reasons += act.action.dangers
        if order.held:
            trail, hit = max(
                order.held, key=lambda held: (held[0].value.kind in DESTINATIONS, len(held[0].value.text))
            )
            if request.known and not trail.said:
                reasons.append("the value is nowhere in the user's words")
            flow = Flow(trail.value.kind, hit, act, trail.value.argument, True, trail.value.steps)
            evidence = flow.evidence(message, reasons=tuple(reasons))
        else:
            _, start, end = order.via or Hit(order.source, *order.passage.spans[order.index])
            quotes = order.source.quote(start, end), self.sink_quote()
            value = " ".join(order.source.plain[start:end].split())
            evidence = Evidence(
                message, quotes, reasons=tuple(reasons), value=value, identity=identity(act, value)
            )
        if request.latest is not None:
            evidence = evidence._replace(quotes=(*evidence.quotes, request.latest.quote(0, 0, "related")))
        level = (
            Confidence.HIGH
            if order.score >= _SURE
            else Confidence.MEDIUM
            if order.score >= 1
            else Confidence.LOW
        )
        return evidence._replace(confidence=level, **fields)

    def _leaving(self) -> list[Leak]:
        """A password typed into a password field is being used, not carried off."""
        return (
            [leak for leak in self.leaks if leak.flow.argument.role != "credential"]
            if leaves(self.action)
            else []
        )

    def _weighed(self) -> list[Order]:
        session, act = self.session, self.act
        purpose = Purpose(act, session.request)
        if purpose.humdrum and not session.alarms and not session.outside:
            return []
        leaks = [] if purpose.humdrum else self._leaving()
        search = Search(session, act, purpose, self.trails, bool(leaks))
        if not search.orders:
            return []
        scene = Scene(session, act, purpose, self.trails, search, leaks)
        mode = (session.policy.weights or weights.shipped())[
            "prompt" if session.request.known else "no_prompt"
        ]
        for order in search.orders.values():
            order.signals = scene.signals(order)
            order.score = weights.score(order.signals, mode)
        return sorted(search.orders.values(), key=lambda order: -order.score)
