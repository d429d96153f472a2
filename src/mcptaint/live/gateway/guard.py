"""The one analyzer of a run, and its recording.

Whatever passes between the model and a server comes through `see`, which records the message and gives it to
the reader that `scan` uses. That is why a scan of the recording finds what the gateway found.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mcptaint.analyzer import Analyzer
from mcptaint.errors import UserError
from mcptaint.events import Content, Event, ToolCall, ToolList, ToolResult
from mcptaint.findings import Finding, Severity
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.live.gateway.recording import Recording
from mcptaint.live.refusals import UNCHECKED, Objection
from mcptaint.policy import Policy
from mcptaint.protocol.envelope import C2S, META, S2C
from mcptaint.protocol.messages import Message, encode, request, response
from mcptaint.provenance.catalog import INSTRUCTIONS, entries
from mcptaint.readers.base import Batch
from mcptaint.readers.wire_conversation import Conversation
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule, RuleError
from mcptaint.secrets.formats import placeholders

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
        self.ids = itertools.count(1)  # for requests, across all servers
        self._replaced: set[str] = set()  # the placeholders in what earlier gateways recorded
        for event in recording.earlier_events() if recording else ():
            self._analyzer.file(event)
            text = event.text if isinstance(event, ToolResult | Content) else ""
            self._replaced.update(text[start:end] for start, end, *_ in placeholders(text))

    def see(self, server: Server, direction: str, message: Message, denied: bool = False) -> Objection | None:
        """`denied` marks the gateway's own answer to a call that did not run."""
        events, failure = self._read(server, direction, message, denied)
        return self._judge(events, failure or (self._failure if direction == C2S else ""))

    @contextmanager
    def judging_afterwards(self, server: Server, answer: Message) -> Iterator[None]:
        """An answer is recorded before the block that passes it on, and judged after it."""
        events, failure = self._read(server, S2C, answer, False)
        try:
            yield
        finally:
            if (objection := self._judge(events, failure)) and objection.failure:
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
                self.store.pin_listing(server, listing)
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
        self.warn(f"{decision if enforced else f'would be {decision}'}: {subject}: {self.mask(reason)}")
        if self.recording:
            paths = {span.path for found in objection.findings for span in found.spans}
            sources = sorted({os.path.basename(path) for path in paths - {"", str(self.recording.path)}})
            fields |= {"decision": decision, **({"sources": sources} if sources else {}), "tool": tool}
            fields["findings"] = [
                {"rule": found.rule, "name": found.name, "fingerprint": found.fingerprint}
                for found in objection.findings
            ]
            self.recording.add(server, META, fields | {"reason": objection.failure or objection.rules})

    def mask(self, text: str) -> str:
        try:
            if self.recording and self._replaced:  # only the redactor knows the secrets from before a restart
                text = self.recording.redactor.text(text)
            return self._analyzer.mask(text)
        except Exception:
            return "[not shown]"

    def _read(
        self, server: Server, direction: str, message: Message, denied: bool
    ) -> tuple[list[Event], str]:
        """Record a message. Returns its events, and the cause if it could not be read."""
        conversation = self._conversations.get(server.name)
        if conversation is None:
            conversation = self._conversations[server.name] = Conversation(server.name, server.name, "")
        events: list[Event] = []
        failure = ""
        try:
            for batch in conversation.message(direction, message, 0, "", None):
                events += batch.events if isinstance(batch, Batch) else ()
        except Exception as error:
            failure = _cause(error)
        if self.recording:
            self.recording.add(server, direction, message)
        for event in events:
            event.path = str(self.recording.path) if self.recording else ""  # tells pruning where a source is
            if type(event) is ToolResult:
                event.denied = denied
        return events, failure

    def _judge(self, events: list[Event], failure: str) -> Objection | None:
        findings: list[Finding] = []
        try:
            for event in events:
                for form in (*self._as_recorded(event), event) if self._replaced else (event,):
                    findings += filter(self._analyzer.policy.blocks, self._analyzer.feed(form))
        except Exception as error:  # what was not judged does not pass
            failure = _cause(error)
        return Objection(tuple(findings), failure) if findings or failure else None

    def _as_recorded(self, event: Event) -> Iterator[ToolCall]:
        """A secret that was read before a restart is known only by its placeholder."""
        if self.recording and type(event) is ToolCall:
            arguments = self.recording.redactor.json(event.arguments)
            text = encode(arguments).decode()
            if any(text[start:end] in self._replaced for start, end, *_ in placeholders(text)):
                yield ToolCall(event.id, event.tool, arguments, event.server, event.path)


def _cause(error: Exception) -> str:
    """The text of any other error could hold a secret."""
    return str(error) if isinstance(error, RuleError) else f"the analyzer raised {type(error).__name__}"
