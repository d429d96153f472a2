"""Codex rollouts. The `response_item` records are the conversation; most `event_msg` records repeat them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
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
from mcptaint.protocol.messages import member
from mcptaint.readers.authors import user_text
from mcptaint.readers.base import Batch, Item, Reader, Record
from mcptaint.readers.blocks import from_json, name_of, stamp, text_of, tool_call, tool_lists
from mcptaint.readers.items import HOSTED, ITEM_KEYS, item_call, item_output, unlogged_search
from mcptaint.readers.leftovers import Leftovers
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip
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
_ENVELOPE = frozenset("timestamp ordinal type payload".split())
_EVENT_KEYS = frozenset(
    "message last_agent_message text images local_images text_elements phase memory_citation info rate_limits".split()
)
_META = frozenset("base_instructions instructions dynamic_tools".split())
# Events about calls. They repeat a `response_item`, or tell of a call that a script, a reviewer or a parent made.
_ECHOES = ("patch_apply_", "dynamic_tool_call_", "web_search_", "collab_", "guardian_", "image_generation_")
_RUNS = ("exec_command_begin", "exec_command_end", "CommandExecution")
_MCP_CALLS = ("mcp_tool_call_begin", "mcp_tool_call_end", "McpToolCall")
_MAX_SOURCES = 8  # calls of one script that its output is put down to


class RolloutReader(Reader):
    forks = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._begin("")

    def _begin(self, id: str) -> None:
        self._id, self._project = id, ""
        self._leftovers = Leftovers()
        self._answered: set[str] = set()
        self._failed: set[str] = set()
        self._only_events: set[str] = set()  # ids of the calls that have no `response_item`
        self._delegates = False  # a script or a reviewer makes calls under ids of its own
        self._is_subagent = self._by_model = False
        self._fresh = False  # nothing has been said yet, so a second header is that of a parent
        self._parents: set[str] = set()
        self._prompt = ""  # each prompt is written twice
        self._calls: dict[str, list[ToolCall]] = {}  # by call id; a script has several
        self._script: list[ToolCall] = []  # held until its nested calls have left their own records
        self._confirmed: set[str] = set()
        self._running: dict[tuple[str, str], list[ToolCall]] = {}

    def read(self, record: Record, line: int) -> Iterable[Item]:
        kind, payload = record.get("type"), record.get("payload")
        items: list[Item] = []
        events: list[Event] = []
        if payload and not record.keys() <= _ENVELOPE:
            self._leftovers.add(record, self.path, line, _ENVELOPE)
        if kind == "event_msg":
            events = self._event(record["payload"], line)
        elif kind == "response_item" or (payload is None and kind):
            item = payload or record
            items += self._held_script() if self._script else ()
            events = self._item(item, line)
            items += [unlogged_search(self.path, line)] if item["type"] == "web_search_call" else ()
        elif kind == "session_meta" or (kind is None and "timestamp" in record and "id" in record):
            items += self._held_script()
            events = self._meta(payload or record, line, items)
        elif kind == "compacted":  # the rest repeats the history
            summary = text_of(record["payload"].get("message"))
            events = [Content(summary, Origin.MODEL, "summary", self.path, line)] if summary else []
        else:
            if kind == "turn_context":
                self._project = record["payload"].get("cwd", self._project)
            self._leftovers.add(record, self.path, line)
        if events or self._script:
            stamp(events or self._script, record.get("timestamp"), AGENT, self._project)
            items += [Batch(self._id or self.path, events)] if events else ()
        return items

    def close(self) -> list[Item]:
        return [*self._held_script(), *self._unread()]

    def _held_script(self) -> list[Batch]:
        script, self._script = self._script, []
        return [Batch(self._id or self.path, script)] if script else []

    def _unread(self) -> list[Skip]:
        return self._leftovers.unread(chain.from_iterable(self._calls.values()), self._answered)

    def _meta(self, meta: Record, line: int, items: list[Item]) -> list[Event]:
        id, source = name_of(meta.get("id")), meta.get("source")
        subagent = source.get("subagent") if type(source) is dict else None
        repeated = bool(self._id) and id == self._id
        inherited = id in self._parents or (bool(self._id) and not repeated and self._fresh)
        if not repeated and not inherited:  # the first header, or that of a file joined on with `cat`
            items += *self._unread(), Batch(self._id or self.path, (), True)
            self._begin(id)
            self._is_subagent = bool(subagent)
        self._leftovers.add(meta, self.path, line, _META, "payload")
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
        kind = name_of(event.get("type"))
        if kind in ("token_count", "agent_message") and event.keys() - _EVENT_KEYS == {"type"}:
            return []
        self._delegates |= "review_mode" in kind
        about = event["item"] if kind in ("item_started", "item_completed") else event
        if about.get("type") in _MCP_CALLS and _has_failed(about):  # its output will not say so
            self._failed.add(name_of(about.get("call_id") or about.get("id")))
        if about.get("type") in _RUNS + _MCP_CALLS and not self._delegates:
            return self._call_without_item(about, line)
        if not kind.startswith(_ECHOES) and not (
            self._delegates and (about is not event or "call_id" in event)
        ):
            self._leftovers.add(about, self.path, line, _EVENT_KEYS, "payload")
        if kind == "user_message":
            return self._said(text_of(event["message"]), line)
        if kind == "item_completed" and event["item"].get("type") == "UserMessage":
            return self._said("\n".join(text_of(part.get("text")) for part in event["item"]["content"]), line)
        if kind == "task_started" and self._is_subagent and name_of(event.get("turn_id")) > self._id:
            self._by_model = True  # both ids start with the time, so the copied history is over
        elif kind == "mcp_tool_call_end" and self._script and event.get("call_id") not in self._calls:
            self._nested_call(event["invocation"], name_of(event.get("call_id")), line)
        return []

    def _call_without_item(self, about: Record, line: int) -> list[Event]:
        id, events = name_of(about.get("call_id") or about.get("id")), list[Event]()
        if (id in self._calls and id not in self._only_events) or about.get("source") in (
            "user_shell",
            "UserShell",
        ):
            return []
        if id not in self._calls:
            mcp = about.get("invocation", about)
            name, arguments = (
                ("shell", {"command": about["command"]})
                if "command" in about
                else (mcp["tool"], mcp.get("arguments"))
            )
            self._calls[id] = [tool_call(id, name, arguments, self.path, line, mcp.get("server"))]
            events += self._calls[id]
            self._only_events.add(id)
        if (output := about.get("aggregated_output", about.get("result"))) is not None:
            events.append(
                ToolResult(id, "", text_of(output), bool(about.get("exit_code")), False, self.path, line)
            )
        return events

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
        known = kind in ("message", "reasoning", "agent_message") or kind.endswith(("_output", "_call"))
        self._leftovers.add(item, self.path, line, ITEM_KEYS if known else frozenset(), "payload")
        if kind == "message":
            return self._message(item, line)
        if kind == "agent_message":  # from the parent, it is a task
            is_task = name_of(item.get("recipient")).startswith(f"{item.get('author')}/")
            origin, name = (
                (Origin.MODEL, "subagent's task") if is_task else (Origin.LOCAL, "subagent's report")
            )
            texts = [part["text"] for part in item["content"] if "text" in part]
            return [Content(text_of(texts), origin, name, self.path, line)]
        if kind.endswith("_output"):
            self._answered.add(id := name_of(item.get("call_id")))
            return self._output(id, item_output(item), line)
        if not kind.endswith("_call"):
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
            self._script, self._delegates = calls, True
            return []
        return [call, ToolResult(call.id, call.tool, path=self.path, line=line)] if kind in HOSTED else [call]

    def _message(self, message: Record, line: int) -> list[Event]:
        role, content = message["role"], message["content"]
        texts = [
            text for part in (content if type(content) is list else [content]) if (text := text_of(part))
        ]
        for part in content if type(content) is list else ():
            if type(part) is dict and "text" not in part:
                self._leftovers.add(part, self.path, line, key="content")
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
        error, denied = id in self._failed, False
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


def _has_failed(call: Record) -> bool:
    result = call.get("result")
    return call.get("status") == "failed" or bool(member(result, "Err") or member(result, "Ok", "isError"))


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
