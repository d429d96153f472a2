"""Messages of the model APIs, as events: OpenAI Chat and Responses, Anthropic Messages, and run records.

Loggers and frameworks mix these shapes freely, so each message is read by what it holds.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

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
from mcptaint.readers.authors import user_text
from mcptaint.readers.base import MALFORMED, Record
from mcptaint.readers.blocks import definitions_of, name_of, text_of, tool_call
from mcptaint.readers.skips import Skip

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "agent"), "assistant"),
}
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_TEXTS = ("text", "input_text", "output_text")
_PLAIN_RESULT = frozenset(("role", "content", "tool_call_id"))
_ITEM_LABELS = frozenset("type id call_id status results result output outputs".split())


def tool_lists(tools: Any, path: str, line: int, server: str = "") -> list[Event]:
    return [ToolList(found, server or name, "", path, line) for name, found in definitions_of(tools).items()]


def item_call(item: Record, path: str, line: int) -> ToolCall:
    """The call in a Responses item."""
    id = item.get("call_id") or item.get("id")
    if name := item.get("name"):
        space = name_of(item.get("namespace"))
        if space.startswith("mcp__"):
            name = f"{space.removesuffix('__')}__{name.lstrip('_')}"
        arguments = item.get("arguments", item.get("input"))
        return tool_call(id, name, arguments, path, line, item.get("server_label"))
    name = item["type"].removesuffix("_call")
    arguments = item.get("action") or item.get("operation") or item.get("arguments")
    if arguments is None:
        arguments = {key: value for key, value in item.items() if key not in _ITEM_LABELS}
    elif name == "shell" and "commands" in arguments:
        arguments = {"command": "\n".join(arguments["commands"])}
    return tool_call(id, name, arguments, path, line)


class Conversation:
    """Collects the events of one session's messages."""

    __slots__ = ("_ids", "_unanswered", "events", "path")

    def __init__(self, path: str) -> None:
        self.path = path
        self.events: list[Event] = []
        self._ids: set[str] = set()  # of a run record's open calls
        self._unanswered: list[ToolCall] = []  # calls whose results will not name an id

    def extend(self, messages: Iterable[Record], line: int, places: Mapping[int, int]) -> list[Skip]:
        """Add what can be read, and return the places of the rest."""
        skips = []
        path, append = self.path, self.events.append
        for number, message in enumerate(messages, 1):
            if places:
                line = places.get(id(message), line)
            try:
                # Nearly all messages have one of two shapes, and a function call costs as much as parsing one.
                role, content = message.get("role"), message.get("content")
                if role == "assistant" and (calls := message.get("tool_calls")) and type(content) is not list:
                    if content:
                        append(
                            AssistantMessage(
                                content if type(content) is str else text_of(content), path, line
                            )
                        )
                    for entry in calls:
                        self._chat_call(entry, line)
                elif (
                    role == "tool"
                    and type(content) is str
                    and message.keys() <= _PLAIN_RESULT
                    and (type(call_id := message.get("tool_call_id")) is str and call_id)
                ):
                    append(ToolResult(call_id, "", content, False, False, path, line))
                else:
                    self.add(message, line)
            except MALFORMED:
                skips.append(Skip(path, line, f"message {number} does not have the shape of a message"))
        return skips

    def add(self, message: Record, line: int) -> None:
        role = message.get("role")
        if role is None:
            self._item(message, line)
            return
        content = message["content"] if "content" in message else message.get("parts")
        speaker = _ROLES.get(role.lower())
        if message.get("tool_calls") or message.get("function_call"):
            speaker = "assistant"  # whatever the framework calls it
        if speaker is None:
            self._tool_message(message, content, line)
            return
        if type(content) is list:
            for block in content:
                self._block(speaker, block, line)
        elif speaker == "user" and ("tool_call_id" in message or "tool_call_ids" in message):
            self._tool_message(message, content, line)
        elif content:
            self._text(speaker, content if type(content) is str else text_of(content), line)
        if speaker == "assistant":
            for entry in message.get("tool_calls") or ():
                self._chat_call(entry, line)
            if entry := message.get("function_call"):
                self._chat_call(entry, line)

    def _text(self, speaker: str, text: str, line: int) -> None:
        if speaker == "user":
            self.events += user_text(text, self.path, line)
        elif text:
            self.events.append(
                (SystemMessage if speaker == "system" else AssistantMessage)(text, self.path, line)
            )

    def _call(self, call: ToolCall) -> None:
        if not call.id:
            call.id = f"call-{len(self.events)}"
            self._unanswered.append(call)
        self.events.append(call)

    def _result(self, id: Any, tool: str, content: Any, error: Any, line: int) -> None:
        if not id and id != 0 and self._unanswered:
            # Results come in the order of their calls, but a call may have been left without one.
            del self._unanswered[:-100]
            tools = [call.tool for call in self._unanswered]
            id = self._unanswered.pop(tools.index(tool) if tool in tools else 0).id
        self.events.append(
            ToolResult(name_of(id), tool, text_of(content), bool(error), False, self.path, line)
        )

    def _chat_call(self, entry: Record, line: int) -> None:
        function = entry.get("function") or entry.get("custom") or entry
        if type(function) is not str:
            arguments = function.get("arguments") or function.get("args") or function.get("input")
            call = tool_call(entry.get("id"), function.get("name"), arguments, self.path, line)
        else:
            # A run record, whose ids may be null or all alike. Each result names its call's function.
            call = tool_call(entry.get("id"), function, entry.get("args"), self.path, line)
            if call.id in self._ids:
                call.id = ""
            elif call.id:
                self._ids.add(call.id)
            if self._unanswered and type(self.events[-1]) is not ToolCall:
                self._unanswered.clear()
        if call.id:
            self.events.append(call)
        else:
            self._call(call)

    def _tool_message(self, message: Record, content: Any, line: int) -> None:
        if type(content) is list and any(map(_is_tool_block, content)):
            for block in content:
                self._block("tool", block, line)
            return
        id, tool, error = message.get("tool_call_id"), message.get("name"), message.get("error")
        if id is None and (ids := message.get("tool_call_ids")):
            id = ids[0]
        if type(call := message.get("tool_call")) is dict:
            tool = call.get("function")
            if id not in self._ids and self._unanswered:
                id = None
            self._ids.discard(id)
        if type(error) is str and error:
            content = f"{text_of(content)}\n{error}".lstrip("\n")
        self._result(id, name_of(tool), content, error or message.get("is_error"), line)

    def _block(self, speaker: str, block: Any, line: int) -> None:
        kind = block.get("type", "") if type(block) is dict else "text"
        if kind in _TEXTS and speaker != "tool":
            self._text(speaker, text_of([block]), line)
        elif kind.endswith(("tool_use", "tool_call", "tool-call")):
            name, id = block.get("name") or block.get("toolName"), block.get("id") or block.get("toolCallId")
            arguments = block.get("input", block.get("arguments", block.get("args")))
            self._call(tool_call(id, name, arguments, self.path, line, block.get("server_name")))
        elif _is_result(block):
            part = block.get("function_response") or block.get("functionResponse") or block
            id = part.get("tool_use_id") or part.get("id") or part.get("toolCallId")
            body = next(
                (part[key] for key in ("content", "response", "result", "output") if key in part), None
            )
            self._result(id, name_of(part.get("name")), body, part.get("is_error"), line)
        elif not kind and (part := block.get("function_call") or block.get("functionCall")):
            self._chat_call(part, line)
        elif not kind and "text" in block:
            if not block.get("thought"):
                self._text(speaker, text_of(block["text"]), line)
        elif "name" in block and ("input" in block or "arguments" in block):
            raise ValueError("a call of an unknown type")
        elif kind not in _THOUGHTS and speaker != "assistant" and (text := text_of(block)):
            name = name_of(block.get("title") if kind else None) or "document"
            self.events.append(Content(text, Origin.OUTSIDE, name, self.path, line))

    def _item(self, item: Record, line: int) -> None:
        """A Responses item, or a message that gives its role as `type`."""
        kind = item["type"]
        if kind in _ROLES or kind == "tool":
            self.add({**item.get("data", item), "role": kind}, line)
        elif kind.endswith("_output"):
            self._result(item.get("call_id") or item.get("id"), "", _output(item), False, line)
        elif kind == "mcp_list_tools":
            self.events += tool_lists(item.get("tools"), self.path, line, name_of(item.get("server_label")))
        elif kind.endswith("_call") or kind == "mcp_approval_request":
            call = item_call(item, self.path, line)
            requested = item.get("approval_request_id")
            if requested and any(
                type(event) is ToolCall and event.id == requested for event in self.events[-100:]
            ):
                call.id = requested
            else:
                self._call(call)
            body = item.get("error") or item.get("output") or item.get("results") or item.get("outputs")
            if body:
                self._result(call.id, call.tool, body, item.get("error"), line)
        elif kind == "mcp_approval_response" and not item.get("approve"):
            id = name_of(item.get("approval_request_id"))
            self.events.append(ToolResult(id, "", "", True, True, self.path, line))
        elif "call_id" in item:
            raise ValueError("a call or a result of an unknown type")


def _is_tool_block(block: Any) -> bool:
    return _is_result(block) or (type(block) is dict and block.get("type") in ("tool_use", "tool_call"))


def _is_result(block: Any) -> bool:
    if type(block) is not dict:
        return False
    if kind := block.get("type"):
        return str(kind).endswith(("tool_result", "tool_call_response", "tool-result"))
    return bool(block.get("function_response") or block.get("functionResponse"))


def _output(item: Record) -> Any:
    output = item.get("output")
    if item["type"] == "shell_call_output" and type(output) is list:
        return [text_of(run.get(stream)) for run in output for stream in ("stdout", "stderr")]
    return output
