"""The one analyzer of a run, and its recording.

Whatever passes between the model and a server comes through `see`, which records the message and gives it to
the reader that `scan` uses. That is why a scan of the recording finds what the gateway found.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from mcptaint.analyzer import Analyzer
from mcptaint.errors import UserError
from mcptaint.events import ToolCall, ToolList, ToolResult
from mcptaint.findings import Finding, Severity
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.live.gateway.recording import Recording
from mcptaint.live.refusals import UNCHECKED, Objection
from mcptaint.policy import Policy
from mcptaint.protocol.envelope import C2S, META, S2C
from mcptaint.protocol.messages import Message, request, response
from mcptaint.provenance.catalog import INSTRUCTIONS, entries
from mcptaint.readers.base import Batch
from mcptaint.readers.wire_conversation import Conversation
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule, RuleError

_PINNED = "gateway/pinned"  # not a method of MCP: the approved form of what is about to be listed differently


class Guard:
    """With `monitor`, objections are reported and nothing is hidden."""

    def __init__(
        self,
        rules: Iterable[Rule],
        policy: Policy,
        store: PinStore,
        *,
        recording: Recording | None = None,
        monitor: bool = False,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.store, self.recording, self.monitor, self.warn = store, recording, monitor, warn
        self._analyzer = Analyzer(rules, replace(policy, pins=store.pins), "gateway")
        # The built-in rules stop calls and definitions, and only note what a result holds. Unless a result
        # could be withheld, it is read after it has been passed on, while the client is busy with it.
        own = any(rule not in DEFAULT_RULES for rule in self._analyzer.rules)
        self.vets_answers = own or policy.fail_on is Severity.LOW
        self._failure = ""  # once a result has passed unread, no later call can be judged
        self._conversations: dict[str, Conversation] = {}
        self._calls: dict[tuple[str, str], ToolCall] = {}
        self.ids = itertools.count(1)  # for requests, across all servers

    def see(self, server: Server, direction: str, message: Message, denied: bool = False) -> Objection | None:
        """`denied` marks the gateway's own answer to a call that did not run."""
        findings: list[Finding] = []
        failure, answers = self._failure if direction == C2S else "", None
        conversation = self._conversations.get(server.name)
        if conversation is None:
            conversation = self._conversations[server.name] = Conversation(server.name, server.name, "")
        try:
            for batch in conversation.message(direction, message, 0, "", None):
                for event in batch.events if isinstance(batch, Batch) else ():
                    if type(event) is ToolCall:
                        self._calls[server.name, event.id] = event
                    elif type(event) is ToolResult:
                        answers, event.denied = self._calls.pop((server.name, event.call_id), None), denied
                    findings += filter(self._analyzer.policy.blocks, self._analyzer.feed(event))
        except Exception as error:  # what was not judged does not pass; any other text could hold a secret
            failure = (
                str(error) if isinstance(error, RuleError) else f"the analyzer raised {type(error).__name__}"
            )
        if self.recording:
            self.recording.add(server, direction, message, answers)
        return Objection(tuple(findings), failure) if findings or failure else None

    def see_passed(self, server: Server, answer: Message) -> None:
        """An answer that the client already has."""
        if (objection := self.see(server, S2C, answer)) and objection.failure:
            self._failure = f"on an earlier result, {objection.failure}"

    def see_answer(self, server: Server, method: str, result: Any) -> Objection | None:
        """A result that the gateway asked for by itself."""
        id = next(self.ids)
        self.see(server, C2S, request(id, method))
        return self.see(server, S2C, response(id, result))

    def see_tools(self, server: Server, listing: ToolList, pin: bool = True) -> dict[str, str]:
        """Judge a server's definitions. Returns those to hide, by name, with the reason."""
        names = [name for name, _ in entries(listing)]
        try:
            if pin:
                self.store.pin_listing(listing)
        except (UserError, OSError) as error:
            self.warn(f"cannot pin the tools of {server.name}: {error}")
            return {} if self.monitor else dict.fromkeys(names, UNCHECKED)
        if approved := {change.name: change.old for change in self.store.changes(listing)}:
            earlier = approved.pop(INSTRUCTIONS, {})
            self.see_answer(server, _PINNED, {"tools": list(approved.values()), **earlier})
        instructions = {"instructions": listing.instructions} if listing.instructions else {}
        objection = self.see_answer(server, "tools/list", {"tools": listing.tools, **instructions})
        if objection is None:
            return {}
        flagged = {}
        for name in names:
            findings = tuple(found for found in objection.findings if found.tool == name)
            if findings or objection.failure:
                own = objection._replace(findings=findings)
                self.decide(server, "hidden", name, own)
                flagged[name] = own.rules
        return {} if self.monitor else flagged

    def may_start(self, server: Server) -> bool:
        """Whether the launch command is the one that was pinned."""
        self.store.pin_launch(server)
        if self.store.launch_change(server) is None:
            return True
        self.decide(server, "not-started", "", Objection((), "its launch command changed"))
        return self.monitor

    def decide(self, server: Server, decision: str, tool: str, objection: Objection, **fields: Any) -> None:
        """Record and report a decision."""
        tool = self.mask(tool)
        reason = objection.failure or "; ".join(
            f"{found.rule} {found.message}" for found in objection.findings
        )
        subject = server.qualified(tool) if tool else server.name
        enforced = fields.setdefault("enforced", not self.monitor)
        self.warn(f"{decision if enforced else f'would be {decision}'}: {subject}: {reason}")
        if self.recording:
            fields |= {"decision": decision, "tool": tool}
            fields["findings"] = [
                {"rule": found.rule, "name": found.name, "fingerprint": found.fingerprint}
                for found in objection.findings
            ]
            self.recording.add(server, META, fields | {"reason": objection.failure or objection.rules})

    def mask(self, text: str) -> str:
        try:
            return self._analyzer.mask(text)
        except Exception:
            return "[not shown]"
