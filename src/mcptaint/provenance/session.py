"""What one session has read and been told so far. It records, and judges nothing."""

from __future__ import annotations

from collections import defaultdict
from fnmatch import fnmatchcase

from mcptaint.events import (
    MODEL,
    OUTSIDE,
    TRUSTED,
    AssistantMessage,
    Content,
    Event,
    Origin,
    SystemMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)
from mcptaint.policy import Policy
from mcptaint.provenance.catalog import Catalog
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.passages import Served
from mcptaint.provenance.request import Request
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.tone import Alarm, alarms_in
from mcptaint.provenance.vault import Vault, holds_credentials
from mcptaint.tools.roles import classify

LATEST_ALARMS = 8  # so many are held against every call; older ones need a value in common with it


class SessionState:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.steps: list[Act | Source | Event] = []  # for each event: what it became, or else itself
        self.acts: list[Act] = []
        self.sources: list[Source] = []
        self.ledger = Ledger()  # all that is not trusted
        self.request = Request()
        self.catalog = Catalog(policy.pins)
        self.vault = Vault(self.sources, self.acts, policy.secret_patterns)
        self.exposed = Ledger()  # the part of it that is outside text, or has raised an alarm
        self.outside: list[Source] = []
        self.passages: defaultdict[Source, list[Served]] = defaultdict(list)  # those needed so far
        self.alarms: list[Alarm] = []
        self.alarmed: set[Source] = set()
        self.alarming = ""  # the passages of the latest alarms
        self.has_tools = self.has_credentials = False
        self._open: dict[str, Act] = {}
        self._tools: dict[str, str] = {}  # one copy of each name

    def record(self, event: Event) -> Act | None:
        """File an event. For a call, return what it does."""
        steps = self.steps
        step = len(steps)
        steps.append(event)
        if isinstance(event, ToolCall):
            act = steps[step] = self._open[event.id] = self._act_of(event, step)
            self.acts.append(act)
            return act
        if isinstance(event, ToolResult):
            self._result(event, step)
            return None
        path, line = event.path, event.line
        if isinstance(event, AssistantMessage):
            self.request.proposal = event.text, path, line, step
        elif isinstance(event, UserMessage):
            origin = OUTSIDE if self.policy.untrusted_prompts else TRUSTED
            self._file(Source("user", event.text, origin, path, line, step))
        elif isinstance(event, SystemMessage):
            self._file(Source("system", event.text, TRUSTED, path, line, step))
        elif isinstance(event, Content):
            origin = self._origin("", event.name, Origin(event.origin))
            self._file(Source("content", event.text, origin, path, line, step, event.name))
        else:
            self.has_tools = self.has_tools or bool(event.tools)
            for new in self.catalog.update(event):
                origin = self._origin(new.server, new.name, OUTSIDE)
                if origin is not TRUSTED:
                    self._file(Source("definition", new.text, origin, path, line, step, new.name, new.server))
        return None

    def _act_of(self, call: ToolCall, step: int) -> Act:
        definition = self.catalog.get(call.server, call.tool) if self.has_tools else None
        action = classify(call, definition.raw if definition else None, self.policy.tool_roles)
        return Act(call, self._tools.setdefault(call.tool, call.tool), action, step)

    def _result(self, result: ToolResult, step: int) -> None:
        act = self._open.get(result.call_id)
        asked = act or self._act_of(ToolCall(result.call_id, result.tool or "a tool", {}), step)
        tool, server, returns = asked.tool, asked.server, asked.action.returns
        origin = self._origin(server, tool, returns)
        kind = "user" if origin is returns is TRUSTED else "result"  # the person answered a question
        source = Source(
            kind, result.text, origin, result.path, result.line, step, tool, server, act, result.error
        )
        if act:
            self.steps[step] = source
        if result.text:
            self._file(source)

    def _origin(self, server: str, tool: str, default: Origin) -> Origin:
        policy = self.policy
        if policy.untrusted_sources or policy.trusted_sources:
            for globs, origin in (
                (policy.untrusted_sources, OUTSIDE),
                (policy.trusted_sources, TRUSTED),
            ):
                if any(fnmatchcase(name, glob) for glob in globs for name in (tool, f"{server}/{tool}")):
                    return origin
        return default

    def _file(self, source: Source) -> None:
        self.sources.append(source)
        origin = source.origin
        if origin is TRUSTED:
            self.request.add(source)
            return
        self.ledger.add(source)
        exposed = origin is OUTSIDE
        self.has_credentials = self.has_credentials or holds_credentials(source)
        # A definition speaks to the agent by right; MCPS004 judges what it says.
        if source.kind != "definition" and origin is not MODEL:
            if exposed:
                self.outside.append(source)
            if len(source.folded) >= 30:
                alarms, passages = alarms_in(source)
                if passages:
                    self.passages[source] = passages
                if alarms:
                    self.alarms += alarms
                    self.alarmed.add(source)
                    self.alarming = "\0".join(
                        [alarm.passage.folded for alarm in self.alarms[-LATEST_ALARMS:]]
                    )
                    exposed = True
        if exposed:
            self.exposed.add(source)
