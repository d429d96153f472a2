"""What a rule may know about the event in hand. Each answer is worked out once, and only if a rule asks."""

from __future__ import annotations

from functools import cached_property

from mcptaint.detect.call import Call
from mcptaint.detect.orders.table import Verdict, verdict_on
from mcptaint.findings import Quote
from mcptaint.policy import Policy
from mcptaint.provenance.catalog import Catalog
from mcptaint.provenance.flows import Flow, sink_quote
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act
from mcptaint.tools.actions import Action, Argument
from mcptaint.tools.stake import Stake, stake_of


class Context:
    def __init__(self, session: SessionState, act: Act | None, rules: frozenset[str] = frozenset()) -> None:
        self.session, self._call = session, Call(act, session) if act else None
        self.rules = rules  # the ids of those that run

    @property
    def policy(self) -> Policy:
        return self.session.policy

    @property
    def catalog(self) -> Catalog:
        """The tool definitions seen so far."""
        return self.session.catalog

    @property
    def call(self) -> Call:
        if self._call is None:
            raise ValueError("only a ToolCall has an action")
        return self._call

    @property
    def act(self) -> Act:
        return self.call.act

    @property
    def action(self) -> Action:
        """What the call does."""
        return self.call.action

    @cached_property
    def flows(self) -> list[Flow]:
        """The values of the call that were seen before, each with each of its sources. Empty for other events."""
        if not (call := self._call):
            return []
        flows = [flow for value in call.values for flow in call.trail(value).flows()]
        return flows + [leak.flow for leak in call.leaks]

    def user_said(self, text: str) -> bool:
        """Whether the person or the operator wrote a value, or agreed to it."""
        return self.session.request.said(text)

    def sink_quote(self, argument: Argument | None = None, value: str = "") -> Quote:
        """A quote of the call: of `value` in one argument, or of all arguments."""
        return sink_quote(self.act, argument, value)

    @property
    def stake(self) -> Stake:
        """Even a search has one if it hands a secret to someone."""
        call = self.call
        return stake_of(call.action) or (Stake.SENDS if call.may_leak and call.loses_secret else Stake.NONE)

    @cached_property
    def verdict(self) -> Verdict | None:
        """The planted order that the call carries out, if that is likely enough to mention."""
        return verdict_on(self.call, self.stake)
