"""The native format: one event a line. Every event can be written in it and read back without loss."""

from __future__ import annotations

import re
from collections.abc import Iterable

from mcptaint.events import (
    AssistantMessage,
    Content,
    Event,
    Origin,
    SystemMessage,
    ToolCall,
    ToolList,
    ToolResult,
    UserMessage,
)
from mcptaint.readers.base import INCOMPLETE_EXPORT, REDACTED, Batch, Item, Reader, Record
from mcptaint.readers.blocks import arguments_of, name_of, stamp, text_of
from mcptaint.readers.leftovers import shapes_in
from mcptaint.readers.skips import Caveat, Skip

VERSION = 1
ENCRYPTED_VERSION = 2  # of a line that holds an ordinary record, encrypted, as the hook writes them
_MESSAGES: dict[str, type[SystemMessage | UserMessage | AssistantMessage]] = {
    "system": SystemMessage,
    "user": UserMessage,
    "assistant": AssistantMessage,
}
_TYPES: dict[type, str] = {
    **{kind: name for name, kind in _MESSAGES.items()},
    Content: "content",
    ToolList: "tools",
    ToolCall: "call",
    ToolResult: "result",
}
_FIELDS = {
    name: frozenset((*kind.__slots__, "session", "type", "id", "server", "version"))  # type: ignore[attr-defined]
    for kind, name in _TYPES.items()
}
_REQUIRED = {"call": "tool", "tools": "tools"}
_BARE_RESULT = frozenset("session type id tool server error denied version".split())


def to_record(session: str, event: Event) -> Record:
    """The line of a native log that stands for an event."""
    record: Record = {"session": session, "type": _TYPES[type(event)]}
    always = ("text", "name", "arguments", _REQUIRED.get(record["type"]))
    for field in event.__slots__:
        value = getattr(event, field)
        if field in always or (value and field not in ("path", "line")):
            record["id" if field == "call_id" else field] = value
    return record


class NativeReader(Reader):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._head: re.Pattern[bytes] | None = None
        self._key = b""

    def name(self, record: Record, line: int) -> str:
        return name_of(record.get("session")) or self.path

    def guess_name(self, data: bytes, line: int) -> str | None:
        self._head = self._head or re.compile(rb'\{"session": ?"([ !$-\[\]-~]+)", ?"type":')
        return found[1].decode() if (found := self._head.match(data)) else None

    def read(self, record: Record, line: int) -> Iterable[Item]:
        path, get, kind = self.path, record.get, record.get("type", "")
        session = self.name(record, line)
        event: Event
        if kind == "encrypted" and get("version") == ENCRYPTED_VERSION:
            return self._read_encrypted(record, line)
        if get("version", VERSION) != VERSION and type(record["version"]) is int:
            return [Skip(path, line, "written in a newer version of the native format; upgrade mcptaint")]
        if kind == "end":
            return [Batch(session, (), True)]
        if kind == "export":
            notes = (Skip, "incomplete", INCOMPLETE_EXPORT), (Caveat, "redacted", REDACTED)
            return [note(path, line, reason) for note, field, reason in notes if get(field)]
        if kind not in _TYPES.values():
            if not kind:
                return [Skip(path, line, 'this event has no "type"')]
            # A misspelt "call" or "result" must not pass for a kind of event that is yet to be invented.
            unread = "tool" in record or "arguments" in record or ("id" in record and "text" in record)
            note = (Skip if unread else Caveat)(path, line, "unknown type of event")
            return [note] if unread else shapes_in(record, path, line) or [note]
        required = _REQUIRED.get(kind, "text")
        if required not in record and (kind != "result" or not record.keys() <= _BARE_RESULT):
            return [Skip(path, line, f'this {kind} event has no "{required}"')]

        if kind == "call":
            if "arguments" not in record and any(
                type(value) is dict or key in ("args", "input", "params") for key, value in record.items()
            ):
                return [Skip(path, line, 'this call event has no "arguments"')]
            arguments, server = arguments_of(get("arguments")), name_of(get("server"))
            event = ToolCall(name_of(get("id")), name_of(record["tool"]), arguments, server, path, line)
            stamp([event], get("time"), get("agent"), get("project"))
        elif kind == "result":
            id, tool, text = name_of(get("id")), name_of(get("tool")), text_of(get("text"))
            event = ToolResult(id, tool, text, bool(get("error")), bool(get("denied")), path, line)
        elif kind == "tools":
            tools = record["tools"]
            if type(tools) is not list or not all(type(tool) is dict for tool in tools):
                return [Skip(path, line, '"tools" is not a list of objects')]
            event = ToolList(tools, name_of(get("server")), text_of(get("instructions")), path, line)
        elif kind == "content":
            origin, name = Origin(get("origin", "outside")), name_of(get("name", "attachment"))
            event = Content(text_of(record["text"]), origin, name, path, line)
        else:
            event = _MESSAGES[kind](text_of(record["text"]), path, line)
        if record.keys() <= _FIELDS[kind]:
            return (Batch(session, (event,)),)
        rest = {key: value for key, value in record.items() if key not in _FIELDS[kind]}
        return Batch(session, (event,)), *shapes_in(rest, path, line)

    def _read_encrypted(self, record: Record, line: int) -> Iterable[Item]:
        from mcptaint.protocol.encryption import decrypt, key_file, read_key

        try:
            self._key = self._key or read_key(key_file(self.path))
            inner = decrypt(self._key, record["data"])
        except ValueError:
            reason = "cannot be decrypted; a hook's journal is read where it was written, below its key"
            return [Skip(self.path, line, reason)]
        return self.read(inner, line)
