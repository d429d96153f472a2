"""The output of `codex exec --json`. An item is a call and its result in one, printed again at each stage."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.events import AssistantMessage, Event, ToolCall, ToolResult
from mcptaint.readers.base import Batch, Dormant, Item, Reader, Record
from mcptaint.readers.blocks import name_of, stamp, text_of, tool_call
from mcptaint.readers.items import unlogged_search
from mcptaint.readers.leftovers import shapes_in
from mcptaint.readers.refusals import is_refusal
from mcptaint.text.patterns import pattern

_LAUNCHER = pattern(r"(?:\S*/)?(?:ba|z)?sh -l?c (?:'([^']*)'|\"([^\"\\]*)\"|([\w./-]+))")
# These say in full what they will do when they start; a search or a patch may not.
_KNOWN_AT_START = ("command_execution", "mcp_tool_call")
_KINDS = (
    *_KNOWN_AT_START,
    "file_change",
    "web_search",
    "collab_tool_call",
    "agent_message",
    "assistant_message",
)


class ExecReader(Reader):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._thread = path
        self._dormant = Dormant()
        self._unfinished: dict[
            str, tuple[Record, int, bool]
        ] = {}  # the item, its line, and if its call is out

    def read(self, record: Record, line: int) -> Iterator[Item]:
        kind = name_of(record.get("type"))
        if kind in ("thread.started", "turn.completed", "turn.failed"):
            yield from self.close()
            self._thread = name_of(record.get("thread_id")) or self._thread
            yield from self._dormant.add(self._thread) if kind != "thread.started" else ()
        item = record["item"] if kind.startswith("item.") else None
        known = item is not None and _kind(item) in _KINDS
        if not known or len(record) > 2:
            yield from shapes_in(record | {"item": None} if known else record, self.path, line)
        if item is None:
            return
        if _kind(item) == "web_search":
            yield unlogged_search(self.path, line)
        self._dormant.wake(self._thread)
        id = name_of(item.get("id"))
        called = id in self._unfinished and self._unfinished.pop(id)[2]
        if kind == "item.completed":
            yield Batch(self._thread, self._events(item, line, called))
            return
        if (
            not called
            and _kind(item) in _KNOWN_AT_START
            and (call := self._call(item, line))
            and call.arguments
        ):
            called = True
            yield Batch(self._thread, stamp([call], "", "Codex"))
        self._unfinished[id] = item, line, called

    def close(self) -> Iterator[Item]:
        unfinished, self._unfinished = self._unfinished, {}
        for item, line, called in unfinished.values():
            yield Batch(self._thread, self._events(item, line, called))

    def _call(self, item: Record, line: int) -> ToolCall | None:
        kind, id = _kind(item), item.get("id")
        if kind == "command_execution":
            command = text_of(item["command"])
            if launched := _LAUNCHER.fullmatch(command):
                command = "".join(filter(None, launched.groups()))
            return tool_call(id, "shell_command", {"command": command}, self.path, line)
        if kind == "mcp_tool_call":
            return tool_call(id, item["tool"], item.get("arguments"), self.path, line, item["server"])
        if kind == "file_change":
            return tool_call(id, "apply_patch", {"changes": item["changes"]}, self.path, line)
        if kind == "web_search":
            return tool_call(
                id, kind, {"query": item.get("query"), **(item.get("action") or {})}, self.path, line
            )
        if kind == "collab_tool_call":
            return tool_call(id, item["tool"], {"message": item.get("prompt")}, self.path, line)
        return None

    def _events(self, item: Record, line: int, called: bool) -> list[Event]:
        if _kind(item) in ("agent_message", "assistant_message"):
            return [AssistantMessage(text_of(item["text"]), self.path, line)]
        call = self._call(item, line)
        if call is None:
            return []
        status, error = item.get("status"), item.get("error")
        output = item.get("aggregated_output") or item.get("result") or item.get("agents_states")
        text = text_of(error.get("message") if type(error) is dict else error or output)
        failed = status in ("failed", "declined")
        denied = status == "declined" or (failed and call.tool != "shell_command" and is_refusal(text))
        result = ToolResult(call.id, call.tool, text, failed, denied, self.path, line)
        return [result] if called else [*stamp([call], "", "Codex"), result]


def _kind(item: Record) -> str:
    return name_of(item.get("type") or item.get("item_type"))
