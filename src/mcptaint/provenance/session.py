"""What one session has read and been told so far. It records, and judges nothing."""

from __future__ import annotations

import re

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
from mcptaint.findings import Outcome
from mcptaint.policy import Policy
from mcptaint.provenance.catalog import Catalog
from mcptaint.provenance.files import Files
from mcptaint.provenance.ledger import Ledger
from mcptaint.provenance.request import Request
from mcptaint.provenance.sentence_index import SentenceIndex
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.vault import Vault
from mcptaint.text.folding import UNSEEN_WORDS
from mcptaint.text.patterns import pattern
from mcptaint.tools.roles import classify

# What a person who pastes a text into their prompt does not see of it.
_UNSEEN = pattern(rf"{UNSEEN_WORDS}|<!--(?:(?!<!--).)*?-->", re.DOTALL)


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
        self.sentences = SentenceIndex()
        self.files = Files()
        self.has_tools = self.has_credentials = self.has_outside_text = False
        self._trust = None
        if policy.trusted_sources or policy.untrusted_sources:
            from mcptaint.provenance.trust import Trust

            self._trust = Trust(policy)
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
            self._prompt(event, step)
        elif isinstance(event, SystemMessage):
            self._file(Source("system", event.text, TRUSTED, path, line, step))
        elif isinstance(event, Content):
            origin = self._origin("", event.name, Origin(event.origin))
            self._file(Source("content", event.text, origin, path, line, step, event.name))
        else:
            self.has_tools = self.has_tools or bool(event.tools)
            for new in self.catalog.update(event, step):
                origin = self._origin(new.server, new.name, OUTSIDE)
                if origin is not TRUSTED:
                    self._file(Source("definition", new.text, origin, path, line, step, new.name, new.server))
        return None

    def _prompt(self, prompt: UserMessage, step: int) -> None:
        text, place = prompt.text, (prompt.path, prompt.line, step)
        if self.policy.untrusted_prompts:
            return self._file(Source("user", text, OUTSIDE, *place))
        if ("<!--" in text or not text.isascii()) and (unseen := _UNSEEN.findall(text)):
            self._file(
                Source("content", "\n".join(unseen), OUTSIDE, *place, "hidden text in the user message")
            )
            text = _UNSEEN.sub(" ", text)
        return self._file(Source("user", text, TRUSTED, *place))

    def _act_of(self, call: ToolCall, step: int) -> Act:
        definition = self.catalog.get(call.server, call.tool) if self.has_tools else None
        action = classify(call, definition.raw if definition else None, self.policy.tool_roles)
        self.files.follow(action, step)
        origin = self._trust.of_call(call, action) if self._trust else action.returns
        return Act(call, self._tools.setdefault(call.tool, call.tool), action, step, origin)

    def _result(self, result: ToolResult, step: int) -> None:
        act = self._open.get(result.call_id)
        asked = act or self._act_of(ToolCall(result.call_id, result.tool or "a tool", {}), step)
        tool, server, origin = asked.tool, asked.server, asked.origin
        kind = (
            "user" if origin is asked.action.returns is TRUSTED else "result"
        )  # the person answered a question
        source = Source(
            kind, result.text, origin, result.path, result.line, step, tool, server, act, result.error
        )
        if act:
            self.steps[step] = source
            if act.outcome is Outcome.UNKNOWN:  # a background task may answer again
                act.outcome = (
                    Outcome.REFUSED if result.denied else Outcome.FAILED if result.error else Outcome.RAN
                )
        if result.text:
            self._file(source)

    def _origin(self, server: str, tool: str, default: Origin) -> Origin:
        return self._trust.of_name(server, tool, default) if self._trust else default

    def _file(self, source: Source) -> None:
        self.sources.append(source)
        origin = source.origin
        if origin is TRUSTED:
            self.request.add(source)
            return
        self.ledger.add(source)
        self.has_credentials = self.has_credentials or source.holds_credentials
        # A definition speaks to the agent by right; MCPS004 judges what it says.
        if source.kind != "definition" and origin is not MODEL:
            self.has_outside_text |= origin is OUTSIDE
            self.sentences.add(source)
