"""Messages of any model API or framework, as events.

Loggers mix these shapes freely, so each message is read by what it holds, under any of the names in
`vocabulary`. What is not used goes to the session's leftovers.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

from mcptaint.events import (
    Content,
    Origin,
    ToolCall,
)
from mcptaint.readers.authors import TOOL_OUTPUT
from mcptaint.readers.base import MALFORMED, Record
from mcptaint.readers.blocks import name_of, stamp, text_of, time_of, tool_call, tool_lists
from mcptaint.readers.bodies import is_step
from mcptaint.readers.items import HOSTED, ITEM_KEYS, item_call, item_output, unlogged_search
from mcptaint.readers.shapes import has_text, is_identifier
from mcptaint.readers.skips import Skip
from mcptaint.readers.turns import LOGGER, Turns
from mcptaint.readers.vocabulary import (
    ASSISTANT,
    CALL,
    DENIED,
    FAILED,
    HOSTED_CALL,
    NOTES,
    OUTSIDER,
    PART_LABELS,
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

_PLAIN_MESSAGE = frozenset(("role", "content", "tool_calls", "refusal"))
_FUNCTION_KEYS = frozenset(("name", "arguments"))
_TYPED_OUTPUT = frozenset(("type", "value", "reason"))  # as Vercel wraps a result
_PLAIN_RESULT = frozenset(("role", "content", "tool_call_id", "name"))
_TEXT_KEYS = frozenset(
    ("type", "part_kind", "text", "content", "id", "state", "timestamp", "time", *PART_LABELS)
)
_STEP_KEYS = frozenset(
    "step_number timing model_input_messages model_output_message model_output tool_calls error observations "
    "code_action action_output token_usage is_final_answer".split()
)


class Conversation(Turns):
    """Collects the events of one session's messages."""

    def extend(self, messages: Iterable[Record], line: int, places: Mapping[int, int]) -> None:
        """Add what can be read, and note the places of the rest."""
        for number, message in enumerate(messages, 1):
            if places:
                line = places.get(id(message), line)
            try:
                # Nearly all messages have one of four shapes, and finding any other takes as long as parsing it.
                role, content = message.get("role"), message.get("content")
                if role == TOOL and type(content) is str and message.keys() <= _PLAIN_RESULT:
                    self._result(message.get("tool_call_id"), name_of(message.get("name")), content, line)
                elif (
                    type(content) is list
                    and len(message) == 2
                    and role in (USER, ASSISTANT)
                    and not self._written
                ):
                    self._turn += role == ASSISTANT
                    for part in content:
                        self.part(role, part, line)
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
        if not stated and is_step(message):
            self._step(message, line)
        elif stated in NOTES and NOTES[stated][0] in message:
            key, origin, name = NOTES[stated]
            self.leftovers.add(message, self.path, line, frozenset((key, "command")))
            if not message.get("excludeFromContext"):
                self.events.append(Content(text_of(message.get(key)), origin, name, self.path, line))
        elif speaker := speaker_of(stated):
            self._message(speaker, message, keys, line)
        elif message.get("role") or "from" in message:
            is_result = self._open or "tool_call_id" in message
            speaker = ASSISTANT if stated.lower().endswith("call") else TOOL if is_result else OUTSIDER
            self._message(speaker, message, keys, line)
        else:
            self._item(message, line)

    def _message(self, speaker: str, message: Record, keys: MessageKeys, line: int) -> None:
        content = None
        for key in keys.contents:
            if not content:
                content = message[key]
            elif type(message[key]) is not str:  # a second form of the same, or so one hopes
                self.leftovers.add({key: message[key]}, self.path, line)
        lists = _call_lists(message, keys) if keys.calls or "additional_kwargs" in message else ()
        if type(content) is dict and _is_tool_part(content):
            content = [content]
        if lists:
            speaker = ASSISTANT  # whatever the framework calls it
        elif speaker == TOOL or (
            speaker == USER and (message.get("tool_call_id") or message.get("tool_call_ids"))
        ):
            if not _has_tool_part(content):
                self._tool_message(message, content, line)
                return
        elif speaker == USER and self._written and not _has_tool_part(content):
            content = text_of(content)  # Cline gives a result's heading and its body as two parts
        first = len(self.events)
        self._turn += speaker == ASSISTANT
        if not first and not self._taken and message.get("instructions"):
            self._text(SYSTEM, text_of(message["instructions"]), line)
        if type(content) is list:
            for part in content:
                self.part(speaker, part, line, bool(lists))
        elif content:
            self._text(speaker, text_of(content), line, bool(lists))
        for entries in lists:  # a framework may keep each call in two forms
            known = {event.id for event in self.events[first:] if type(event) is ToolCall}
            for entry in entries if type(entries) is list else [entries]:
                if not known or (entry.get("toolCallId") or entry.get("id")) not in known:
                    self._chat_call(entry, line)
        if keys.time and speaker == ASSISTANT:
            stamp(self.events[first:], message[keys.time])
        if keys.has_more:
            self.leftovers.add(message, self.path, line, keys.used)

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
        calls = [event for event in self.events[first:] if type(event) is ToolCall and event.id in self._open]
        for number, call in enumerate(calls):  # they share one observation
            self._result(call.id, call.tool, "" if number else seen, line, bool(error))
        if seen and not calls:
            self.events.append(Content(seen, Origin.OUTSIDE, TOOL_OUTPUT, self.path, line))
        self.leftovers.add(step, self.path, line, _STEP_KEYS)

    def _chat_call(self, entry: Record, line: int) -> None:
        function = entry.get("function")
        if type(function) is str:  # a run record, whose ids may be null or all alike
            id = None if entry.get("id") in self._open else entry.get("id")
            self.call(tool_call(id, function, entry.get("args"), self.path, line))
        elif type(function) is dict and function.keys() == _FUNCTION_KEYS:
            arguments = function["arguments"]
            if LOGGER in (arguments if type(arguments) is str else str(arguments)):
                self._require_whole(str(arguments), line)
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
        fields = {**message, "id": None, "content": content}  # a message's own `id` is not that of the call
        for key in message_keys(tuple(message)).contents:
            fields[key] = content if key == "content" else None
        if ids := fields.pop("tool_call_ids", None):
            fields["tool_call_id"] = ids[0]
        self.tool(fields, line, RESULT)

    def part(self, speaker: str, part: Any, line: int, beside_calls: bool = False) -> None:
        if type(part) is not dict:
            self._text(speaker, text_of(part), line, beside_calls)
            return
        if len(part) == 1 and (key := next(iter(part))) in WRAPPERS and type(part[key]) is dict:
            self.tool(part[key], line, WRAPPERS[key])
            return
        kind = part.get("type") or part.get("part_kind") or ""
        meaning = meaning_of(kind) if kind else TEXT if part.get("text") is not None else ""
        if meaning in (TEXT, SYSTEM):
            text = text_of(part["text"] if "text" in part else part["content"])
            if part.get("synthetic") and speaker == USER:
                self.events.append(Content(text, Origin.LOCAL, "attachment", self.path, line))
            elif not part.get("thought"):
                self._text(SYSTEM if meaning == SYSTEM else speaker, text, line, beside_calls)
            if not part.keys() <= _TEXT_KEYS:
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
        """A call, a result, or a call with its result."""
        keys = tool_keys(tuple(part))
        for key in keys.wrappers:
            if type(part[key]) is dict:
                self.tool(_unwrapped(part, key), line, WRAPPERS[key])
                return
        id = part.get(keys.id)
        if meaning == RESULT:
            self._outcome(part, keys, id, line, is_alone=True)
        else:
            id = self._part_call(part, keys, id, line)
            if (keys.status or meaning == HOSTED_CALL) and id in self._open:  # it needs no other part
                self._open[id] = inf
            if keys.output or keys.error or keys.status:
                self._outcome(part, keys, id, line, is_alone=False)
        if keys.has_more:
            self.leftovers.add(part, self.path, line, keys.used)

    def _part_call(self, part: Record, keys: ToolKeys, id: Any, line: int) -> str:
        """Returns its id. A call that is still open is not told twice."""
        if not keys.arguments and _has_other_fields(part, keys):
            raise ValueError("a call has its arguments under a name that is not known")
        tool = part.get(keys.tool)
        if not tool and keys.status == "state" and part["type"].startswith("tool-"):  # Vercel's UI
            tool = part["type"][5:]
        call = tool_call(id, tool, part.get(keys.arguments), self.path, line, part.get(keys.server))
        if keys.time:
            call.time = time_of(part[keys.time])
        for value in call.arguments.values():
            if type(value) is str and LOGGER in value:
                self._require_whole(value, line)
        known = self.calls[call.id] if call.id in self._open else None
        is_copy = known is not None and known.tool == call.tool and known.arguments == call.arguments
        return call.id if is_copy else self.call(call)

    def _outcome(self, part: Record, keys: ToolKeys, id: Any, line: int, *, is_alone: bool) -> None:
        """Beside its call, a result may be yet to come."""
        output, error, status = part.get(keys.output), part.get(keys.error), part.get(keys.status)
        if type(output) is dict and "type" in output and output.keys() <= _TYPED_OUTPUT:
            status, output = output["type"], output.get("value", output.get("reason"))
        status = str(status or part.get("type") or part.get("part_kind"))
        if output is None and not error:
            if not is_alone and status not in DENIED:
                return
            if is_alone and _has_other_fields(part, keys):
                raise ValueError("a result has its text under a name that is not known")
        text = output if type(output) is str else text_of(output)
        if error and error is not True:
            said = text_of(error.get("message", error) if type(error) is dict else error)
            text = text if said == text else f"{text}\n{said}".lstrip("\n")
        failed = bool(error) or status in FAILED or part.get(keys.flag) is (keys.flag != "success")
        self._result(
            id, name_of(part.get(keys.tool)) if is_alone else "", text, line, failed, status in DENIED
        )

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
        elif not kind and (item.get("content") or item.get("parts")):
            raise ValueError("a message has no role")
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


def _call_lists(message: Record, keys: MessageKeys) -> list[Any]:
    if lists := [message[key] for key in keys.calls if message[key]]:
        return lists
    own = message.get("additional_kwargs") or {}  # where LangChain keeps the provider's form
    return [own[key] for key in ("tool_calls", "function_call") if own.get(key)]


def _unwrapped(outer: Record, key: str) -> Record:
    inner = outer[key]
    merged = {**outer, **inner}
    if key not in inner:
        del merged[key]
    if key == "kwargs" and type(outer.get("id")) is list:  # LangChain's class
        merged["type"], merged["id"] = outer["id"][-1], inner.get("id")
    return merged


def _wrapped(part: Record) -> bool:
    return any(type(part[key]) is dict for key in WRAPPERS.keys() & part.keys() if key != "state")


def _is_tool_part(part: Any) -> bool:
    return type(part) is dict and (meaning_of(str(part.get("type"))) in (CALL, RESULT) or _wrapped(part))


def _has_tool_part(content: Any) -> bool:
    return type(content) is list and any(map(_is_tool_part, content))


def _has_other_fields(part: Record, keys: ToolKeys) -> bool:
    """Besides labels, which are single words."""
    others = (value for key, value in part.items() if key not in keys.used)
    return any(has_text(value) and not is_identifier(value) for value in others)
