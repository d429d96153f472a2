"""What a rule may know about the event in hand. Each answer is worked out once, and only if a rule asks."""

from __future__ import annotations

from typing import Any

from mcptaint.detect.leaks.exits import leaves
from mcptaint.detect.leaks.leaks import Leak, leaks_in, may_leak
from mcptaint.detect.orders import verdicts
from mcptaint.detect.orders.orders import Order
from mcptaint.findings import Evidence, Quote
from mcptaint.policy import Policy
from mcptaint.provenance.catalog import Catalog
from mcptaint.provenance.flows import Flow, Trail, sink_quote
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act
from mcptaint.provenance.values import MAX_NEEDLE, Value, values_of
from mcptaint.text.folding import fold
from mcptaint.text.memo import once
from mcptaint.tools.actions import Action, Argument

_WORTH_A_NOTE = 0.6


class Context:
    def __init__(self, session: SessionState, act: Act | None, rules: frozenset[str] = frozenset()) -> None:
        self.rules = rules  # the ids of those that run
        self.session, self._act = session, act
        if act:  # these hide the two properties below
            self.act, self.action = act, act.action

    @property
    def policy(self) -> Policy:
        return self.session.policy

    @property
    def catalog(self) -> Catalog:
        """The tool definitions seen so far."""
        return self.session.catalog

    @once
    def act(self) -> Act:
        raise ValueError("only a ToolCall has an action")

    @once
    def action(self) -> Action:
        """What the call does."""
        return self.act.action

    @once
    def flows(self) -> list[Flow]:
        """The values of the call that were seen before, each with each of its sources. Empty for other events."""
        flows = []
        for trail in self.trails:
            whole = Trail(trail.value, self.act, self.session, follow=True) if trail.theirs else trail
            flows += whole.flows(self.act)
        own = {argument: argument for argument in self.action.arguments} if flows else {}
        for flow in flows:  # values are shared with earlier calls that had an equal argument
            flow.argument = own[flow.argument]
        return flows + [leak.flow for leak in self.leaks]

    def trace(self, argument: Argument, text: str) -> list[Flow]:
        """The flows of any stretch of an argument, for a rule that knows better than `flows` what to follow."""
        value = Value("passage", fold(text).strip()[:MAX_NEEDLE], argument)
        return Trail(value, self.act, self.session, follow=True).flows(self.act)

    def user_said(self, text: str) -> bool:
        """Whether the person or the operator wrote a value, or agreed to it."""
        return self.session.request.said(text)

    def sink_quote(self, argument: Argument | None = None, value: str = "") -> Quote:
        """A quote of the call: of `value` in one argument, or of all arguments."""
        return sink_quote(self.act, argument, value)

    @once
    def values(self) -> list[Value]:
        return values_of(self._act.action) if self._act else []

    @once
    def trails(self) -> list[Trail]:
        act, session = self._act, self.session
        return [Trail(value, act, session) for value in self.values] if act else []

    @once
    def leaks(self) -> list[Leak]:
        """The secrets and personal data that the call carries."""
        return leaks_in(self._act, self.session.vault) if self._act else []

    @once
    def may_leak(self) -> bool:
        """Whether the call leaves the machine, and there is cause to look for secrets in it."""
        return leaves(self.action) and may_leak(self.action, self.session)

    def leaving(self) -> list[Leak]:
        """The leaks that leave the machine. A password typed into a password field is being used, not lost."""
        if not leaves(self.action):
            return []
        return [leak for leak in self.leaks if leak.flow.argument.role != "credential"]

    @once
    def orders(self) -> list[Order]:
        """The sentences that the call may be carrying out, the likeliest first."""
        return verdicts.weighed(self) if verdicts.matters(self) else []

    @property
    def order(self) -> Order | None:
        """The planted instruction that the call carries out, if that is likely enough to mention."""
        orders = self.orders
        return orders[0] if orders and orders[0].score >= _WORTH_A_NOTE else None

    def order_evidence(self, order: Order, message: str, **fields: Any) -> Evidence:
        """Evidence that the call obeyed an instruction. `fields` are those of `Evidence`."""
        return verdicts.evidence(self, order, message, **fields)
