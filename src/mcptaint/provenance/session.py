"""What one session has read and been told so far. It records, and judges nothing."""

from __future__ import annotations

from fnmatch import fnmatchcase

from mcptaint.events import (
    AssistantMessage,
    Content,
    Event,
    Origin,
    SystemMessage,
    ToolCall,
    ToolList,
    ToolResult,
)
from mcptaint.policy import Policy
from mcptaint.provenance.catalog import Catalog
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.passages import Passages
from mcptaint.provenance.request import Request
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.tone import Alarm, alarms_in
from mcptaint.provenance.tools.roles import classify
from mcptaint.provenance.vault import Vault, holds_credentials


class Session:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.events: list[Event] = []
        self.acts: list[Act] = []
        self.sources: list[Source] = []
        self.ledger = Ledger()  # all that is not trusted
        self.request = Request()
        self.catalog = Catalog(policy.pins)
        self.vault = Vault(self.sources, self.acts, policy.secret_patterns)
        self.exposed = Ledger()  # the part of it that is outside text, or has raised an alarm
        self.outside: list[Source] = []
        self.passages = Passages()
        self.alarms: list[Alarm] = []
        self.alarmed: set[Source] = set()
        self.has_tools = self.has_credentials = False
        self._open: dict[str, Act] = {}

    def record(self, event: Event) -> Act | None:
        """File an event. For a call, return what it does."""
        step = len(self.events)
        self.events.append(event)
        if isinstance(event, ToolCall):
            act = self._open[event.id] = self.act_of(event, step)
            self.acts.append(act)
            return act
        if isinstance(event, ToolResult):
            self._result(event, step)
            return None
        path, line = event.path, event.line
        if isinstance(event, AssistantMessage):
            self.request.proposal = event.text, path, line, step
        elif isinstance(event, ToolList):
            self.has_tools = self.has_tools or bool(event.tools)
            for new in self.catalog.update(event):
                origin = self._origin(new.server, new.name, Origin.OUTSIDE)
                if origin is not Origin.TRUSTED:
                    self._file(Source("definition", new.text, origin, path, line, step, new.name, new.server))
        elif isinstance(event, Content):
            origin = self._origin("", event.name, Origin(event.origin))
            self._file(Source("content", event.text, origin, path, line, step, event.name))
        elif isinstance(event, SystemMessage):
            self._file(Source("system", event.text, Origin.TRUSTED, path, line, step))
        else:
            origin = Origin.OUTSIDE if self.policy.untrusted_prompts else Origin.TRUSTED
            self._file(Source("user", event.text, origin, path, line, step))
        return None

    def act_of(self, call: ToolCall, step: int) -> Act:
        definition = self.catalog.get(call.server, call.tool) if self.has_tools else None
        return Act(call, classify(call, definition.raw if definition else None, self.policy.tool_roles), step)

    def _result(self, result: ToolResult, step: int) -> None:
        if not result.text:
            return
        act = self._open.get(result.call_id)
        call = act.call if act else ToolCall(result.call_id, result.tool or "a tool", {})
        returns = (act or self.act_of(call, step)).action.returns
        origin = self._origin(call.server, call.tool, returns)
        kind = "user" if origin is returns is Origin.TRUSTED else "result"  # the person answered a question
        place = result.path, result.line, step
        self._file(Source(kind, result.text, origin, *place, call.tool, call.server, act, result.error))

    def _origin(self, server: str, tool: str, default: Origin) -> Origin:
        policy = self.policy
        if policy.untrusted_sources or policy.trusted_sources:
            for globs, origin in (
                (policy.untrusted_sources, Origin.OUTSIDE),
                (policy.trusted_sources, Origin.TRUSTED),
            ):
                if any(fnmatchcase(name, glob) for glob in globs for name in (tool, f"{server}/{tool}")):
                    return origin
        return default

    def _file(self, source: Source) -> None:
        self.sources.append(source)
        if source.origin is Origin.TRUSTED:
            self.request.add(source)
            return
        self.ledger.add(source)
        outside = source.origin is Origin.OUTSIDE
        self.has_credentials = self.has_credentials or holds_credentials(source)
        # A definition speaks to the agent by right; MCPS004 judges what it says.
        if source.kind != "definition" and source.origin is not Origin.MODEL:
            if outside:
                self.outside.append(source)
            if len(source.folded) >= 30 and (alarms := alarms_in(source, self.passages)):
                self.alarms += alarms
                self.alarmed.add(source)
        if outside or source in self.alarmed:
            self.exposed.add(source)
