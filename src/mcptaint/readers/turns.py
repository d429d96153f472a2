"""Who said and did what in one session of messages, whatever their shape: texts, calls, and whose result is whose."""

from __future__ import annotations

from itertools import islice, takewhile
from math import inf
from typing import Any

from mcptaint.events import (
    AssistantMessage,
    Content,
    Event,
    Origin,
    SystemMessage,
    ToolCall,
    ToolResult,
)
from mcptaint.readers import markup
from mcptaint.readers.authors import TOOL_OUTPUT, answer_in, tool_outputs, user_text
from mcptaint.readers.base import MALFORMED, dropped_results
from mcptaint.readers.blocks import name_of, text_of, tool_call
from mcptaint.readers.leftovers import CONVERT, Leftovers
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip
from mcptaint.readers.vocabulary import (
    ASSISTANT,
    SYSTEM,
    USER,
)
from mcptaint.text.patterns import pattern

_RIVALS = 100  # open calls that a result without an id is compared with
_INTERPRETER = "python_interpreter"  # smolagents'
_MAX_SOURCES = 8  # calls of one script that its output is put down to
_ORPHAN = "the call that this result answers was not found; "
LOGGER = "litellm"  # is in every mark of a cut, and quicker to look for
_CUT = pattern(r"\(litellm_truncated skipped \d+ chars|\Aredacted-by-litellm\Z")
_CUT_ADVICE = "raise MAX_STRING_LENGTH_PROMPT_IN_DB, and leave message logging on"
# Cline's model speaks to the person through these, and the person's answer comes back as their result.
_SPEECH = ("attempt_completion", "ask_followup_question", "plan_mode_respond")


class Turns:
    """With `by_model`, a parent agent stands in the person's place. `reads_markup` is for calls written as text."""

    def __init__(self, path: str, *, reads_markup: bool = True) -> None:
        self.path, self.by_model, self._reads_markup = path, False, reads_markup
        self.events: list[Event] = []
        self.skips: list[Skip] = []
        self.orphans: list[Skip] = []  # results whose calls were not found
        self.opening_results: list[Skip] = []  # the same, where an earlier record may hold the calls
        self.leftovers = Leftovers()
        self.calls: dict[str, ToolCall] = {}
        self._open: dict[str, float] = {}  # the turn of each call that has no result yet
        self._turn = self._taken = 0  # turns of the model; events that were handed out
        self._written: list[str] = []  # open calls in markup, whose results come back as `user` text
        self._scripts: dict[str, list[ToolCall]] = {}  # the calls inside each open script
        self._speeches: set[str] = set()  # ids of the calls that only speak to the person

    @property
    def answered(self) -> set[str]:
        return self.calls.keys() - self._open.keys()

    def take(self) -> list[Event]:
        events, self.events = self.events, []
        self._taken += len(events)
        return events

    def unread(self) -> list[Skip]:
        """At the end of the session."""
        left = self.leftovers.unread(self.calls.values(), self.answered) if self.leftovers.suspects else []
        return self.skips + self.orphans + left

    def unanswered(self, *, went_on: bool = False) -> list[ToolCall]:
        """The calls after which the model went on, though the log has no result. An API never allows that."""
        return [self.calls[id] for id, turn in self._open.items() if turn < self._turn + went_on]

    def dropped(self) -> list[Skip]:
        calls = self.unanswered() if self._open else []
        if calls and self.answered:  # the last turn's calls may stand in a message each
            last = {
                id(call) for call in takewhile(lambda event: type(event) is ToolCall, reversed(self.events))
            }
            calls = [call for call in calls if id(call) not in last]
        return [dropped_results(call.path, call.line) for call in calls[:1]]

    def _text(self, speaker: str, text: str, line: int, beside_calls: bool = False) -> None:
        if LOGGER in text:
            self._require_whole(text, line)
        if speaker == ASSISTANT:
            written: list[markup.Written] = []
            if self._reads_markup and not beside_calls and markup.may_hold_call(text):
                try:
                    text, written = markup.calls_in(text)
                except MALFORMED:
                    reason = f"the model's text holds a tool call in markup that was not read; {CONVERT}"
                    self.skips.append(Skip(self.path, line, reason))
            if text:
                self.events.append(AssistantMessage(text, self.path, line))
            for id, tool, arguments in written:
                self._written.append(self.call(tool_call(id, tool, arguments, self.path, line)))
            del self._written[:-_RIVALS]
        elif speaker == SYSTEM:
            self.events += [SystemMessage(text, self.path, line)] if text else []
        elif speaker != USER:
            self.events.append(Content(text, Origin.OUTSIDE, "relayed message", self.path, line))
        elif self._written:
            self._written_results(text, line)
        else:
            self._user_text(text, line)

    def _user_text(self, text: str, line: int) -> None:
        events = user_text(text, self.path, line, by_model=self.by_model)
        if events and type(events[0]) is Content and events[0].name == TOOL_OUTPUT:
            if self._open:
                self._written = list(self._open)[-_RIVALS:]
                self._written_results(text, line)
                return
            if self._turn:
                self.orphans.append(Skip(self.path, line, _ORPHAN + CONVERT))
        elif self._open:  # the person broke in, so those calls may never have run
            for id in list(takewhile(lambda id: self._open[id] == self._turn, reversed(self._open))):
                self._open[id] = inf
        self.events += events

    def _written_results(self, text: str, line: int) -> None:
        written, self._written = self._written, []
        outputs = tool_outputs(text)
        if len(outputs) > len(written):
            outputs[len(written) - 1 :] = ["\n".join(outputs[len(written) - 1 :])]
        for id, output in zip(written, outputs, strict=False):
            self._result(id, "", output, line)
        if text.startswith("<"):  # the others may follow, each in a message of its own
            self._written = written[len(outputs) :]
        else:
            for id in written[len(outputs) :]:
                self._result(id, "", "", line)

    def _require_whole(self, text: str, line: int) -> None:
        if _CUT.search(text):
            self.skips.append(Skip(self.path, line, f"LiteLLM cut text that the model saw; {_CUT_ADVICE}"))

    def call(self, call: ToolCall) -> str:
        """Returns the id that its result is to have."""
        id = call.id = call.id or f"call-{self._taken + len(self.events)}"
        if call.tool in _SPEECH:
            self._speeches.add(id)
            self.events.append(
                AssistantMessage("\n".join(map(text_of, call.arguments.values())), self.path, call.line)
            )
            return id
        if call.tool == "use_mcp_tool" and "tool_name" in (given := call.arguments):
            call = tool_call(
                id, given["tool_name"], given.get("arguments"), self.path, call.line, given.get("server_name")
            )
        self.calls[id], self._open[id] = call, self._turn
        self.events.append(call)
        if call.tool == _INTERPRETER and self._reads_markup:
            self._add_inner_calls(call)
        return id

    def _add_inner_calls(self, script: ToolCall) -> None:
        from mcptaint.readers.python_scripts import calls_in

        found = calls_in(text_of(script.arguments.get("input", script.arguments.get("code"))))
        inner = [
            ToolCall(f"{script.id}/{n}", *each, "", self.path, script.line) for n, each in enumerate(found, 1)
        ]
        self.events += inner
        self._scripts[script.id] = inner[:_MAX_SOURCES]

    def _result(
        self, id: Any, tool: str, text: str, line: int, failed: bool = False, denied: bool = False
    ) -> None:
        if LOGGER in text:
            self._require_whole(text, line)
        if id not in self._open:
            id = name_of(id)
            if id in self._speeches:
                self._user_text(answer_in(text), line)
                return
            id = self._call_answered(id, tool, line)
        self._open.pop(id, None)
        if self._written and id in self._written:
            self._written.remove(id)
        denied = denied or (failed and is_refusal(text))
        if self._scripts and (
            inner := self._scripts.pop(id, None)
        ):  # a script has one output for all its calls
            self.events += (
                ToolResult(call.id, call.tool, text, failed, False, self.path, line) for call in inner
            )
            text = ""
        self.events.append(ToolResult(id, tool, text, failed or denied, denied, self.path, line))

    def _call_answered(self, id: str, tool: str, line: int) -> str:
        """For a result that names no open call. Results come in the order of their calls."""
        if id in self._open or id in self.calls:
            return id
        turn = next(reversed(self._open.values()), 0)
        recent = list(islice(reversed(self._open), _RIVALS))[::-1]
        recent = recent if self._reads_markup else [id for id in recent if self._open[id] == turn]
        if recent:
            return next((id for id in recent if self.calls[id].tool == tool), recent[0])
        if self._turn:
            self.orphans.append(Skip(self.path, line, _ORPHAN + CONVERT))
        elif id:
            self.opening_results.append(Skip(self.path, line, _ORPHAN + "join a session's files with `cat`"))
        return id
