"""Cutting a byte stream into messages: lines for stdio, server-sent events for HTTP.

Where the chunks happen to be cut never changes the outcome. Each byte is searched once, and no more than
the limit is held.
"""

from __future__ import annotations

from typing import NamedTuple

MAX_MESSAGE = 128 << 20  # MCP sets no limit; the largest real results are a few tens of megabytes


class Truncated(bytes):
    """The start of a message that ran past the limit. The rest was dropped."""


class LineSplitter:
    """Lines without their final LF. A CR before it stays, being white space to JSON."""

    def __init__(self, limit: int = MAX_MESSAGE) -> None:
        self._limit = limit
        self._parts: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[bytes]:
        # `in` is memchr, many times faster than `split` on the inside of a large message.
        *lines, rest = chunk.split(b"\n") if b"\n" in chunk else (chunk,)
        if lines and self._size:
            self._hold(lines[0])
            lines[0] = self.close()
        if len(chunk) > self._limit:
            lines = [Truncated(line[: self._limit]) if len(line) > self._limit else line for line in lines]
        if rest:
            self._hold(rest)
        return lines

    def close(self) -> bytes:
        """What came after the last line end; often nothing."""
        line, size = b"".join(self._parts), self._size
        self._parts, self._size = [], 0
        return Truncated(line) if size > self._limit else line

    def _hold(self, part: bytes) -> None:
        if self._size < self._limit:
            self._parts.append(part[: self._limit - self._size])
        self._size += len(part)


class SseEvent(NamedTuple):
    name: str
    data: bytes  # `Truncated` past the limit


class SseParser:
    """The event stream format of the HTML standard, section 9.2.6. Events without data are not returned."""

    def __init__(self, limit: int = MAX_MESSAGE) -> None:
        self.last_id = ""  # for `Last-Event-ID`, read as Latin-1 so that a header sends the same bytes
        self.retry: float | None = None  # seconds to wait before resuming, if the server said
        self._limit = limit
        self._lines = LineSplitter(limit + len(b"\xef\xbb\xbfdata: ") + 1)
        self._data = bytearray()
        self._name = self._id = ""
        self._first, self._after_cr = True, False

    def feed(self, chunk: bytes) -> list[SseEvent]:
        if not chunk:
            return []
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        events = []
        for line in self._lines.feed(chunk):
            if self._first:
                line, self._first = line.removeprefix(b"\xef\xbb\xbf"), False
            if line:
                name, _, value = line.partition(b":")
                self._field(name, value.removeprefix(b" "))
                continue
            if data := bytes(self._data[:-1]):
                data = Truncated(data[: self._limit]) if len(data) > self._limit else data
                events.append(SseEvent(self._name or "message", data))
            # An id counts only once its event is complete, or resuming would skip that event.
            self._data, self._name, self.last_id = bytearray(), "", self._id
        return events

    def _field(self, name: bytes, value: bytes) -> None:
        if name == b"data" and len(self._data) <= self._limit + 1:
            self._data += value
            self._data += b"\n"
        elif name == b"event":
            self._name = value.decode(errors="replace")
        elif name == b"id" and b"\0" not in value:
            self._id = value.decode("latin-1")
        elif name == b"retry" and value.isdigit() and len(value) < 10:
            self.retry = int(value) / 1000
