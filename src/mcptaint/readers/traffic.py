"""Any log as envelopes, for the commands that show messages rather than judge events.

Wire logs give their own envelopes. The events of any other log are dressed as envelopes, so that one model
serves both. What is unread here is what a scan would call unread.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from mcptaint.events import Content, Event, ToolCall, ToolList, ToolResult
from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.messages import request, response
from mcptaint.readers.base import Batch, Reader, Record
from mcptaint.readers.blocks import name_of
from mcptaint.readers.files import Paths, find_logs
from mcptaint.readers.formats import Format
from mcptaint.readers.logs import FileRead, LogFile
from mcptaint.readers.losses import Losses
from mcptaint.readers.native import to_record
from mcptaint.readers.records import Records
from mcptaint.readers.skips import Skip
from mcptaint.readers.wire import TRANSCRIPT, ExportReader

# A path, a line and an envelope whose `session_id` is a string. A plain tuple: there is one for each line.
Entry: TypeAlias = tuple[str, int, Record]


def read_traffic(
    paths: Paths, *, exclude: Iterable[str] = (), wire_only: bool = False
) -> Iterator[Entry | Skip | FileRead]:
    """Test `type(item) is tuple` for an entry. An envelope of a bare JSON-RPC log has no direction."""
    logs, skips = find_logs(paths, exclude)
    yield from skips
    for log in logs:
        file = TrafficFile(log)
        item: Any
        for item in file:
            if type(item) is not Batch:
                yield item
            elif wire_only:
                yield Skip(file.path, 0, "holds no MCP traffic; `mcptaint scan` reads this kind of log")
                break
            else:
                yield from ((file.path, each.line, envelope_of(item.session, each)) for each in item.events)


def envelope_of(session: str, event: Event) -> Record:
    """A call and its result become `tools/call`. Any other event has its native type for a direction."""
    fields: Record
    if isinstance(event, ToolCall):
        raw = request(event.id, "tools/call", {"name": event.tool, "arguments": event.arguments})
        fields = {"direction": C2S, "raw": raw, "server": event.server}
    elif isinstance(event, ToolResult):
        result = {"content": [{"type": "text", "text": event.text}], "isError": event.error or event.denied}
        fields = {"direction": S2C, "raw": response(event.call_id, result)}
    elif isinstance(event, ToolList):
        raw = {"tools": event.tools} | ({"instructions": event.instructions} if event.instructions else {})
        fields = {"direction": "tools", "raw": raw, "server": event.server}
    else:
        fields = {"direction": to_record(session, event)["type"], "text": event.text}
        fields |= {"name": event.name} if isinstance(event, Content) else {}
    return {"session_id": session, "transport": TRANSCRIPT, **fields}


class _Envelopes(Reader):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._losses = Losses(path)

    def read(self, record: Record, line: int) -> Iterable[Any]:
        record["session_id"] = name_of(record["session_id"])
        return *self._losses.see(record, line), (self.path, line, record)

    def close(self) -> list[Skip]:
        return self._losses.at_end()


class _Messages(Reader):
    def read(self, record: Record, line: int) -> Iterable[Any]:
        return ((self.path, line, {"session_id": self.path, "raw": record}),)


class _Export(ExportReader):
    def _session(self, about: Record, events: Iterable[Record], line: int) -> Iterator[Any]:
        shared = {"session_id": name_of(about.get("id")) or self.path, "server_label": about.get("label")}
        shared |= {key: about[key] for key in ("run_id", "transport") if key in about}
        for event in events:
            renamed = {"ts": event.get("timestamp"), "status": event.get("http_status")}
            yield self.path, self.place(event, line), event | renamed | shared


_READERS: dict[str, type[Reader]] = {
    "wire.EnvelopeReader": _Envelopes,
    "wire.JsonRpcReader": _Messages,
    "wire.ExportReader": _Export,
}


class TrafficFile(LogFile):
    """Yields an `Entry` for each envelope of a wire log, where `LogFile` would yield batches."""

    def _switch(self, format: Format, records: Records) -> Iterator[Skip | FileRead]:
        if format.reader in _READERS and format not in self._readers:
            self._readers[format] = _READERS[format.reader](self.path)
        return super()._switch(format, records)
