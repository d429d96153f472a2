"""Codex rollouts. The `response_item` records are the conversation; most `event_msg` records repeat them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mcptaint.events import (
    AssistantMessage,
    Content,
    Event,
    Origin,
    SystemMessage,
    ToolCall,
    ToolResult,
    UserMessage,
)
from mcptaint.readers.authors import user_text
from mcptaint.readers.base import Batch, Item, Reader, Record
from mcptaint.readers.blocks import from_json, name_of, stamp, text_of, tool_call
from mcptaint.readers.messages import item_call, tool_lists
from mcptaint.readers.refusals import is_refusal
from mcptaint.text.patterns import pattern

_HEADER = pattern(
    r"(?s:Command: .*?\n(?=Chunk ID: |Wall time))?"
    r"((?>(?:(?:Chunk ID|Wall time|Process|Exit code|Original token count|Total output lines|Script)\b.{0,60}\n){1,8}))"
    r"Output:\n*"
)
_FAILED = pattern(r"code(?:(?<=exited with code)|:(?<=Exit code:)) -?[1-9]")
_RUNNING = pattern(r'(session|cell)[ _]id"?[ :=]+(\d+)')
_WRAPPED = pattern(r"(?s)<([a-z]+_[a-z_]+)[ >].*</\1>\s*")
AGENT = "Codex"
_SPAWNED = "You are the newly spawned agent"
_POLLS = {"write_stdin": "session", "wait": "cell"}  # their output is that of an earlier call
_SILENT = ("apply_patch", "update_plan")
_MAX_SOURCES = 8  # calls of one script that its output is put down to


class RolloutReader(Reader):
    forks = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._begin("")

    def _begin(self, id: str) -> None:
        self._id, self._project = id, ""
        self._is_subagent = self._by_model = False
        self._fresh = False  # nothing has been said yet, so a second header is that of a parent
        self._parents: set[str] = set()
        self._prompt = ""  # each prompt is written twice
        self._calls: dict[str, list[ToolCall]] = {}  # by call id; a script has several
        self._script: list[ToolCall] = []  # held until its nested calls have left their own records
        self._confirmed: set[str] = set()
        self._running: dict[tuple[str, str], list[ToolCall]] = {}

    def read(self, record: Record, line: int) -> Iterator[Item]:
        kind, payload = record.get("type"), record.get("payload")
        if kind == "event_msg":
            events = self._event(record["payload"], line)
        elif kind == "response_item" or (payload is None and kind):
            yield from self.close()
            events = self._item(payload or record, line)
        elif kind == "session_meta" or (kind is None and "timestamp" in record):
            yield from self.close()
            before = self._id
            events = self._meta(payload or record, line)
            if before != self._id:
                yield Batch(before or self.path, (), True)
        elif kind == "compacted" and (summary := text_of(record["payload"].get("message"))):
            events = [Content(summary, Origin.MODEL, "summary", self.path, line)]
        else:
            if kind == "turn_context":
                self._project = record["payload"].get("cwd", self._project)
            return
        stamp(events or self._script, record.get("timestamp"), AGENT, self._project)
        if events:
            yield Batch(self._id or self.path, events)

    def close(self) -> Iterator[Item]:
        if self._script:
            script, self._script = self._script, []
            yield Batch(self._id or self.path, script)

    def _meta(self, meta: Record, line: int) -> list[Event]:
        id, source = name_of(meta.get("id")), meta.get("source")
        subagent = source.get("subagent") if type(source) is dict else None
        repeated = bool(self._id) and id == self._id
        inherited = id in self._parents or (bool(self._id) and not repeated and self._fresh)
        if not repeated and not inherited:  # the first header, or that of a file joined on with `cat`
            self._begin(id)
            self._is_subagent = bool(subagent)
        self._by_model = bool(subagent)
        spawn = subagent.get("thread_spawn", {}) if type(subagent) is dict else {}
        self._parents.update(filter(None, (meta.get("forked_from_id"), spawn.get("parent_thread_id"))))
        if repeated or inherited:
            return []
        self._fresh, self._project = True, meta.get("cwd", "")
        instructions = meta.get("base_instructions")
        text = text_of(instructions.get("text") if type(instructions) is dict else instructions)
        events: list[Event] = [SystemMessage(text, self.path, line)] if text else []
        if text := text_of(meta.get("instructions")):
            events.append(Content(text, Origin.LOCAL, "project instructions", self.path, line))
        return events + tool_lists(meta.get("dynamic_tools"), self.path, line)

    def _event(self, event: Record, line: int) -> list[Event]:
        kind = event.get("type")
        if kind == "user_message":
            return self._said(text_of(event["message"]), line)
        if kind == "item_completed" and event["item"].get("type") == "UserMessage":
            return self._said("\n".join(text_of(part.get("text")) for part in event["item"]["content"]), line)
        if kind == "task_started" and self._is_subagent and name_of(event.get("turn_id")) > self._id:
            self._by_model = True  # both ids start with the time, so the copied history is over
        elif kind == "mcp_tool_call_end" and self._script and event.get("call_id") not in self._calls:
            self._nested_call(event["invocation"], name_of(event.get("call_id")), line)
        return []

    def _said(self, text: str, line: int) -> list[Event]:
        if text.strip() == self._prompt:
            self._prompt = ""
            return []
        self._prompt = text.strip()
        return user_text(text, self.path, line, by_model=self._by_model)

    def _nested_call(self, invocation: Record, id: str, line: int) -> None:
        """An MCP call that a script made, with the arguments as they turned out."""
        made = tool_call(
            id, invocation["tool"], invocation.get("arguments"), self.path, line, invocation["server"]
        )
        for call in self._script:
            if call.id not in self._confirmed and _letters(call) == _letters(made):
                call.arguments = made.arguments
                break
        else:
            self._script.append(call := made)
        self._confirmed.add(call.id)

    def _item(self, item: Record, line: int) -> list[Event]:
        kind = item["type"]
        self._fresh = False
        if kind == "message":
            return self._message(item, line)
        if kind.endswith("_output"):
            return self._output(name_of(item.get("call_id")), item.get("output", item.get("tools")), line)
        if not kind.endswith("_call"):
            if "call_id" in item:
                raise ValueError("a call or a result of an unknown type")
            return []
        call = item_call(item, self.path, line)
        call.id = call.id or f"line-{line}"
        calls = self._calls[call.id] = [call]
        if kind == "custom_tool_call" and call.tool == "exec" and not call.server:
            from mcptaint.readers.scripts import calls_in

            if found := calls_in(text_of(item.get("input"))):
                calls[:] = [
                    tool_call(f"{call.id}/{number}" if number else call.id, name, value, self.path, line)
                    for number, (name, value) in enumerate(found)
                ]
            self._script = calls
            return []
        return [call]

    def _message(self, message: Record, line: int) -> list[Event]:
        role, content = message["role"], message["content"]
        texts = [
            text for part in (content if type(content) is list else [content]) if (text := text_of(part))
        ]
        if role == "assistant":
            self._prompt = ""
            return [AssistantMessage(text, self.path, line) for text in texts]
        events: list[Event] = []
        for text in texts:
            if role != "user" and text.startswith(("<skills_instructions>", "<plugins_instructions>")):
                events.append(Content(text, Origin.LOCAL, "list of skills", self.path, line))
            elif role != "user":
                events.append(SystemMessage(text, self.path, line))
            elif text.startswith("<") and _WRAPPED.fullmatch(text):
                # If a person did type this, the `user_message` that follows says so.
                for event in user_text(text, self.path, line):
                    unknown = type(event) is UserMessage
                    events.append(
                        Content(text, Origin.LOCAL, "context", self.path, line) if unknown else event
                    )
            else:
                events += self._said(text, line)
        return events

    def _output(self, id: str, output: Any, line: int) -> list[Event]:
        calls = self._calls.get(id, [])
        text = text_of(output["content"] if type(output) is dict and "success" in output else output)
        error = denied = False
        header = ""
        if any(not call.server for call in calls) or text.startswith("Script "):
            text, header, error = unwrap(text)
            denied = not header and ("rejected by user" in text[:100] + text[-100:] or is_refusal(text))
            if text.startswith(_SPAWNED) and self._is_subagent:
                self._by_model = True
        else:  # a server's words come as JSON or under a header, so these are the program's
            denied = is_refusal(text)

        sources: dict[str, ToolCall] = {}
        for call in [call for call in calls if call.tool not in _SILENT] or calls[:1]:
            earlier = None
            if kind := _POLLS.get(call.tool):
                earlier = self._running.get((kind, name_of(call.arguments.get(f"{kind}_id"))))
            sources.update((source.id, source) for source in earlier or [call])
        chosen = sorted(sources.values(), key=lambda call: not call.server)[:_MAX_SOURCES]
        # A script that wants to go on with a command prints the command's id itself.
        status = (header + text[:200] + text[-100:] if "Script" in header else header).lower()
        if "session" in status or "cell" in status:
            for running in _RUNNING.findall(status):
                self._running.setdefault(running, chosen)
        return [
            ToolResult(source, tool, text, error or denied, denied, self.path, line)
            for source, tool in [(call.id, call.tool) for call in chosen] or [(id, "")]
        ]


def unwrap(text: str) -> tuple[str, str, bool]:
    """A built-in tool's output, its header (which may repeat the command), and whether it failed."""
    wrapper = from_json(text) if text.startswith('{"output"') else None
    if type(wrapper) is dict and len(wrapper) == 2 and type(wrapper.get("metadata")) is dict:
        return text_of(wrapper["output"]), "", bool(wrapper["metadata"].get("exit_code"))
    if header := _HEADER.match(text):
        return (
            text[header.end() :],
            header[1],
            "Script failed" in header[1] or bool(_FAILED.search(header[1])),
        )
    return (
        text,
        "",
        text.startswith(("apply_patch verification failed", "exec_command failed", "aborted by user")),
    )


def _letters(call: ToolCall) -> str:
    """A script spells the names of a server and a tool as identifiers."""
    return "".join(filter(str.isalnum, call.server + call.tool))
