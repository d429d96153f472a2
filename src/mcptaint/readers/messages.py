"""Messages of any model API or framework, as events.

Loggers mix these shapes freely, so each message is read by what it holds, under any of the names in
`vocabulary`. What is not used goes to the session's leftovers.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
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
from mcptaint.readers.base import MALFORMED, Record, dropped_results
from mcptaint.readers.blocks import name_of, text_of, time_of, tool_call, tool_lists
from mcptaint.readers.items import HOSTED, ITEM_KEYS, item_call, item_output, unlogged_search
from mcptaint.readers.leftovers import CONVERT, Leftovers
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip
from mcptaint.readers.vocabulary import (
    ASSISTANT,
    CALL,
    DENIED,
    FAILED,
    HOSTED_CALL,
    NOTES,
    RESULT,
    SYSTEM,
    TEXT,
    THOUGHT,
    TOOL,
    USER,
    WRAPPERS,
    MessageKeys,
    ToolKeys,
    meaning_of,
    message_keys,
    speaker_of,
    tool_keys,
)
from mcptaint.text.patterns import pattern

_PLAIN_MESSAGE = frozenset(("role", "content", "tool_calls", "refusal"))
_PLAIN_RESULT = frozenset(("role", "content", "tool_call_id", "name"))
_TEXT_KEYS = frozenset(("type", "part_kind", "text", "content", "id", "state", "timestamp", "time"))
_STEP_KEYS = frozenset(("model_input_messages", "model_output_message", "observations", "action_output"))
_RIVALS = 100  # open calls that a result without an id is compared with
_CUT = pattern(r"\(litellm_truncated skipped \d+ chars|\Aredacted-by-litellm\Z")
_CUT_ADVICE = "raise MAX_STRING_LENGTH_PROMPT_IN_DB, and leave message logging on"
# Cline's model speaks to the person through these, and the person's answer comes back as their result.
_SPEECH = ("attempt_completion", "ask_followup_question", "plan_mode_respond")


class Conversation:
    """Collects the events of one session's messages. With `by_model`, its `user` is a parent agent."""

    def __init__(self, path: str, *, reads_markup: bool = True) -> None:
        self.path, self.by_model, self._reads_markup = path, False, reads_markup
        self.events: list[Event] = []
        self.skips: list[Skip] = []
        self.orphans: list[Skip] = []  # results whose calls were not found
        self.opening_results: list[Skip] = []  # the same, where an earlier record may hold the calls
        self.leftovers = Leftovers()
        self.calls: dict[str, ToolCall] = {}
        self.answered: set[str] = set()
        self._open: dict[str, float] = {}  # the turn of each call that has no result yet
        self._turn = self._taken = 0  # turns of the model; events that were handed out
        self._written: list[str] = []  # open calls in markup, whose results come back as `user` text
        self._speeches: set[str] = set()  # ids of the calls that only speak to the person

    def take(self) -> list[Event]:
        events, self.events = self.events, []
        self._taken += len(events)
        return events

    def unread(self) -> list[Skip]:
        """At the end of the session."""
        return self.skips + self.orphans + self.leftovers.unread(self.calls.values(), self.answered)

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

    def extend(self, messages: Iterable[Record], line: int, places: Mapping[int, int]) -> None:
        """Add what can be read, and note the places of the rest."""
        for number, message in enumerate(messages, 1):
            if places:
                line = places.get(id(message), line)
            try:
                # Nearly all messages have one of three shapes, and finding any other takes as long as parsing it.
                role, content = message.get("role"), message.get("content")
                if role == TOOL and type(content) is str and message.keys() <= _PLAIN_RESULT:
                    self._result(message.get("tool_call_id"), message.get("name") or "", content, line)
                elif type(content) is list or not message.keys() <= _PLAIN_MESSAGE:
                    self.add(message, line)
                elif role == ASSISTANT:
                    self._turn += 1
                    calls = message.get("tool_calls")
                    if content:
                        self._text(ASSISTANT, text_of(content), line, bool(calls))
                    for entry in calls or ():
                        self._chat_call(entry, line)
                elif role == USER and type(content) is str and len(message) == 2:
                    self._text(USER, content, line)
                else:
                    self.add(message, line)
            except MALFORMED:
                self.skips.append(
                    Skip(self.path, line, f"message {number} does not have the shape of a message")
                )

    def choices(self, messages: list[Record], line: int, places: Mapping[int, int]) -> None:
        """A response. The model gave all of it before it could see any result."""
        turn = self._turn
        for message in messages:
            self._turn = turn + ("role" not in message)
            self.extend([message], line, places)
        self._turn = turn + 1

    def add(self, message: Record, line: int, role: str = "") -> None:
        """`role` is for a message that does not state its own."""
        keys = message_keys(tuple(message))
        for key in keys.inner:
            if type(message[key]) is dict and (key != "data" or "content" not in message):
                self.add(_unwrapped(message, key), line, role)
                return
        stated = message.get("role") or role
        if not stated and keys.roles:
            stated = next((message[key] for key in keys.roles if message[key]), "")
        if "step_number" in message or "task_images" in message:
            self._step(message, line)
        elif stated in NOTES:
            key, origin, name = NOTES[stated]
            if not message.get("excludeFromContext"):
                self.events.append(Content(text_of(message.get(key)), origin, name, self.path, line))
        elif (speaker := speaker_of(stated)) or message.get("role") or "from" in message:
            self._message(speaker or TOOL, message, keys, line)
        else:
            self._item(message, line)

    def _message(self, speaker: str, message: Record, keys: MessageKeys, line: int) -> None:
        content, lists = None, [message[key] for key in keys.calls if message[key]]
        for key in keys.contents:
            content = content or message[key]
        if "additional_kwargs" in message and not lists:  # LangChain keeps the provider's own form there
            lists = [
                calls
                for key in ("tool_calls", "function_call")
                if (calls := message["additional_kwargs"].get(key))
            ]
        if lists:
            speaker = ASSISTANT  # whatever the framework calls it
        elif (
            speaker == USER
            and type(content) is not list
            and ("tool_call_id" in message or "tool_call_ids" in message)
        ):
            speaker = TOOL
        if speaker == TOOL and not (type(content) is list and any(map(_is_tool_part, content))):
            self._tool_message(message, content, line)
            return
        self._turn += speaker == ASSISTANT
        if message.get("instructions") and not self._taken and not self.events:
            self._text(SYSTEM, text_of(message["instructions"]), line)
        first = len(self.events)
        if (
            speaker == USER
            and self._written
            and type(content) is list
            and not any(map(_is_tool_part, content))
        ):
            content = text_of(content)  # Cline gives a result's heading and its body as two parts
        if type(content) is list:
            for part in content:
                self.part(speaker, part, line, beside_calls=bool(lists))
        elif content:
            self._text(speaker, text_of(content), line, bool(lists))
        for entries in lists:  # a framework may keep each call in two forms
            known = {event.id for event in self.events[first:] if type(event) is ToolCall}
            for entry in entries if type(entries) is list else [entries]:
                if not known or (entry.get("toolCallId") or entry.get("id")) not in known:
                    self._chat_call(entry, line)
        if keys.time and speaker == ASSISTANT:
            for event in self.events[first:]:
                if type(event) is ToolCall and not event.time:
                    event.time = time_of(message[keys.time])
        if keys.rest:
            self.leftovers.add({key: message[key] for key in message if key in keys.rest}, self.path, line)

    def _step(self, step: Record, line: int) -> None:
        """One of smolagents' steps: the task, or what the model did and what it then observed."""
        if "task" in step:
            self._text(USER, text_of(step["task"]), line)
            return
        if not self._taken and not self.events:
            self.extend(step.get("model_input_messages") or (), line, {})
        self._turn += 1
        self._text(ASSISTANT, text_of(step.get("model_output")), line, True)
        first = len(self.events)
        for entry in step.get("tool_calls") or ():
            self._chat_call(entry, line)
        error = step.get("error")
        seen = "\n".join(filter(None, map(text_of, (step.get("observations"), error))))
        calls = [event for event in self.events[first:] if type(event) is ToolCall]
        for number, call in enumerate(calls):  # they share one observation
            self._result(call.id, call.tool, "" if number else seen, line, bool(error))
        if seen and not calls:
            self.events.append(Content(seen, Origin.OUTSIDE, TOOL_OUTPUT, self.path, line))
        self.leftovers.add(step, self.path, line, _STEP_KEYS | {"tool_calls", "model_output", "error"})

    def _text(self, speaker: str, text: str, line: int, beside_calls: bool = False) -> None:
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
        elif speaker == SYSTEM:
            self.events += [SystemMessage(text, self.path, line)] if text else []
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
            if self.events and type(self.events[-1]) is AssistantMessage:
                reason = f"a tool's result follows text in which no call was found; {CONVERT}"
                self.orphans.append(Skip(self.path, line, reason))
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
        if "litellm" in text and _CUT.search(text):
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
        return id

    def _result(
        self, id: Any, tool: str, text: str, line: int, failed: bool = False, denied: bool = False
    ) -> None:
        self._require_whole(text, line)
        if id not in self._open:
            id = name_of(id)
            if id in self._speeches:
                self._user_text(answer_in(text), line)
                return
            id = self._call_answered(id, tool, line)
        self._open.pop(id, None)
        self.answered.add(id)
        denied = denied or (failed and is_refusal(text))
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
        if id:
            reason = "the call that this result answers is not in the file; join a session's files with `cat`"
            (self.orphans if self._turn else self.opening_results).append(Skip(self.path, line, reason))
        return id

    def _chat_call(self, entry: Record, line: int) -> None:
        function = entry.get("function")
        if type(function) is str:  # a run record, whose ids may be null or all alike
            id = None if entry.get("id") in self._open else entry.get("id")
            self.call(tool_call(id, function, entry.get("args"), self.path, line))
        elif (
            type(function) is dict
            and len(function) == 2
            and type(arguments := function.get("arguments")) is str
        ):
            self._require_whole(arguments, line)
            self.call(tool_call(entry.get("id"), function["name"], arguments, self.path, line))
        else:
            self.tool(entry, line, CALL)

    def _tool_message(self, message: Record, content: Any, line: int) -> None:
        if type(call := message.get("tool_call")) is dict:  # a run record names the call
            error, id = message.get("error"), message.get("tool_call_id")
            text = f"{text_of(content)}\n{error}".lstrip("\n") if error else text_of(content)
            self._result(
                id if id in self._open else None, name_of(call.get("function")), text, line, bool(error)
            )
            return
        # A message's own `id` is not that of the call.
        fields = {key: value for key, value in message.items() if key != "id" and value is not content}
        if ids := fields.pop("tool_call_ids", None):
            fields["tool_call_id"] = ids[0]
        self.tool({**fields, "content": content}, line, RESULT)

    def part(self, speaker: str, part: Any, line: int, beside_calls: bool = False) -> None:
        if type(part) is not dict:
            self._text(speaker, text_of(part), line, beside_calls)
            return
        kind = part.get("type") or part.get("part_kind") or ""
        meaning = meaning_of(kind) if kind else TEXT if part.get("text") is not None else ""
        if meaning in (TEXT, SYSTEM):
            text = text_of(part["text"] if "text" in part else part["content"])
            if speaker == TOOL or (part.get("synthetic") and speaker == USER):
                origin = Origin.OUTSIDE if speaker == TOOL else Origin.LOCAL
                self.events.append(Content(text, origin, "attachment", self.path, line))
            elif not part.get("thought"):
                self._text(SYSTEM if meaning == SYSTEM else speaker, text, line, beside_calls)
            if len(part) > 2 or not kind:
                self.leftovers.add(part, self.path, line, _TEXT_KEYS)
        elif meaning == THOUGHT:
            pass
        elif meaning or _wrapped(part):
            self.tool(part, line, meaning)
        else:
            self.leftovers.add(part, self.path, line, key="content")
            if speaker != ASSISTANT and (text := text_of(part)):
                name = name_of(part.get("title") if kind else None) or "document"
                self.events.append(Content(text, Origin.OUTSIDE, name, self.path, line))

    def tool(self, part: Record, line: int, meaning: str) -> None:
        """A call, a result, or a call with its result. A call that is still open is not told twice."""
        keys = tool_keys(tuple(part))
        for key in keys.wrappers:
            if type(part[key]) is dict:
                self.tool(_unwrapped(part, key), line, WRAPPERS[key])
                return
        id, tool, status = part.get(keys.id), part.get(keys.tool), part.get(keys.status)
        if meaning != RESULT:
            kind = part.get("type") or ""
            if kind.startswith("tool-") and not tool and "state" in part:
                tool = kind[5:]
            call = tool_call(id, tool, part.get(keys.arguments), self.path, line, part.get(keys.server))
            call.time = time_of(part.get(keys.time))
            for value in call.arguments.values():
                self._require_whole(value if type(value) is str else "", line)
            known = self.calls[call.id] if call.id in self._open else None
            if known is None or known.tool != call.tool or known.arguments != call.arguments:
                id = self.call(call)
            if (meaning == HOSTED_CALL or status) and id in self._open:  # it needs no other part
                self._open[id] = inf
            if not keys.arguments and not status and _has_other_fields(part, keys):
                raise ValueError("a call has its arguments under a name that is not known")
        elif not keys.output and not keys.error and _has_other_fields(part, keys):
            raise ValueError("a result has its text under a name that is not known")
        output, error = part.get(keys.output), part.get(keys.error)
        if (
            type(output) is dict and output.keys() <= {"type", "value", "reason"} and "type" in output
        ):  # Vercel
            status, output = output["type"], output.get("value", output.get("reason"))
        status = str(status or part.get("type") or part.get("part_kind"))
        if meaning == RESULT or output is not None or error or status in DENIED:
            failed = bool(error) or status in FAILED or part.get(keys.flag) is (keys.flag != "success")
            text = text_of(output)
            if error and error is not True:
                said = text_of(error.get("message", error) if type(error) is dict else error)
                text = text if said == text else f"{text}\n{said}".lstrip("\n")
            self._result(id, name_of(tool) if meaning == RESULT else "", text, line, failed, status in DENIED)
        self.leftovers.add(part, self.path, line, keys.used)

    def _item(self, item: Record, line: int) -> None:
        """What stands among messages without a role: an item of the Responses API, or a part on its own."""
        kind = item.get("type") or ""
        if kind.endswith("_output"):
            self._result(item.get("call_id") or item.get("id"), "", text_of(item_output(item)), line)
        elif kind == "mcp_list_tools":
            self.events += tool_lists(item.get("tools"), self.path, line, name_of(item.get("server_label")))
        elif (kind.endswith("_call") and kind != "tool_call") or kind == "mcp_approval_request":
            self._item_call(item, line)
        elif kind == "mcp_approval_response":
            if not item.get("approve"):
                self._result(item.get("approval_request_id"), "", "", line, denied=True)
        elif (meaning := meaning_of(kind)) in (CALL, RESULT):
            self.tool(item, line, meaning)
            return
        else:
            self.leftovers.add(item, self.path, line)
            return
        self.leftovers.add(item, self.path, line, ITEM_KEYS)

    def _item_call(self, item: Record, line: int) -> None:
        call, requested = item_call(item, self.path, line), item.get("approval_request_id")
        id = requested if requested in self.calls else self.call(call)
        body = item.get("error") or item.get("output") or item.get("results") or item.get("outputs")
        if body or item["type"] in HOSTED or (item["type"] == "mcp_call" and "output" in item):
            self._result(id, call.tool, text_of(body), line, bool(item.get("error")))
        elif item["type"].startswith("mcp_") and id in self._open:
            self._open[id] = inf
        if not body and item["type"].endswith("_search_call") and item["type"] in HOSTED:
            self.skips.append(unlogged_search(self.path, line))


def _unwrapped(outer: Record, key: str) -> Record:
    inner = outer[key]
    merged = {**outer, **inner}
    if key not in inner:
        del merged[key]
    if key == "kwargs" and type(outer.get("id")) is list:  # LangChain's class
        merged["type"], merged["id"] = outer["id"][-1], inner.get("id")
    return merged


def _wrapped(part: Record) -> bool:
    return any(type(part[key]) is dict for key in tool_keys(tuple(part)).wrappers if key != "state")


def _is_tool_part(part: Any) -> bool:
    return type(part) is dict and (meaning_of(str(part.get("type"))) in (CALL, RESULT) or _wrapped(part))


def _has_other_fields(part: Record, keys: ToolKeys) -> bool:
    return any(
        value and type(value) in (str, dict, list) for key, value in part.items() if key not in keys.used
    )
