"""The rows of one run as events, in the order in which `scan` would feed them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from mcptaint.events import Event, ToolCall, ToolResult
from mcptaint.protocol.messages import member
from mcptaint.readers.base import MALFORMED, Item, Reader, Record
from mcptaint.readers.runs import prefix_ids
from mcptaint.readers.skips import Skip
from mcptaint.readers.wire import EnvelopeReader, JsonRpcReader
from mcptaint.view.session import SessionRows, event_of

Placed: TypeAlias = tuple[SessionRows, int, Event]  # with the row that it came from

_STEP_ROWS, _STEP_BYTES = 20, 1 << 16


class Timeline:
    """It can go on where it stopped, as the sessions grow."""

    def __init__(self, sessions: Sequence[SessionRows], skips: dict[Skip, None]) -> None:
        self._sessions, self._skips = sessions, skips
        self._readers: dict[SessionRows, Reader] = {}
        self._time = 0.0
        self._last: SessionRows | None = None
        self.read: dict[SessionRows, int] = {}  # rows
        self.disordered = False  # recorders write on their own, so a message can turn up after a later one

    def advance(self) -> tuple[SessionRows, range, list[Placed]] | None:
        """The next few rows of whichever session comes next, and their events; None if there are no more."""
        behind = [
            (each.times[row], row, each)
            for each in self._sessions
            if (row := self.read.get(each, 0)) < len(each)
        ]
        if not behind:
            return None
        (time, start, session), *others = sorted(behind, key=lambda it: it[0])
        until = others[0][0] if others else float("inf")
        self.disordered |= session is not self._last and time < self._time
        end, size = start + 1, session.sizes[start]
        while (
            end < min(len(session), start + _STEP_ROWS) and session.times[end] < until and size < _STEP_BYTES
        ):
            size += session.sizes[end]
            end += 1
        rows, events = range(start, end), list[Placed]()
        for row, record in zip(rows, session.records(rows), strict=True):
            try:
                events += () if session.shapes[row].part else self._events(session, row, record)
            except MALFORMED:
                self._skips[
                    Skip(session.path, session.lines[row], "does not have the shape of a message")
                ] = None
        self.read[session], self._last, self._time = end, session, session.times[end - 1]
        if end == len(session) and session in self._readers:
            # Gaps in `seq` are the source's to report: not every line has a row.
            held = [item for item in self._readers[session].close() if type(item) is not Skip]
            events += self._placed(session, end - 1, held)
        return session, rows, events

    def _events(self, session: SessionRows, row: int, record: Record) -> Iterable[Placed]:
        if not record:
            self._skips[Skip(session.path, 0, "was changed or deleted before it was analysed")] = None
            return ()
        if session.transcript:
            return [(session, row, event_of(record))]
        bare = "direction" not in record
        if session not in self._readers:
            self._readers[session] = (JsonRpcReader if bare else EnvelopeReader)(session.path)
        items = self._readers[session].read(record["raw"] if bare else record, session.lines[row])
        return self._placed(session, row, items)

    def _placed(self, session: SessionRows, row: int, items: Iterable[Item]) -> Iterator[Placed]:
        for item in items:
            if isinstance(item, Skip):
                self._skips[item] = None
                continue
            places = [_row_of(event, session, row) for event in item.events]
            events = prefix_ids(item.events, self._sessions.index(session) + 1)
            yield from ((session, *placed) for placed in zip(places, events, strict=True))


def _row_of(event: Event, session: SessionRows, row: int) -> int:
    """A reader holds events back while a response awaits its request, and a batch has several rows."""
    while row and session.lines[row] > event.line:
        row -= 1
    row = end = row - session.shapes[row].part
    while end + 1 < len(session) and session.shapes[end + 1].part:
        end += 1
    if end > row and isinstance(event, ToolCall | ToolResult):
        id = (event.id if isinstance(event, ToolCall) else event.call_id).partition("~")[0]
        envelope = session.envelope(row)
        ids = [str(member(session.payload(each, envelope), "id")) for each in range(row, end + 1)]
        return row + (ids.index(id) if id in ids else 0)
    return row
