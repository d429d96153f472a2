"""One session as rows. No payload is kept: a row is a few numbers in arrays, and a shape that many share."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mcptaint.events import Event, seconds
from mcptaint.findings import Finding
from mcptaint.protocol.envelope import META
from mcptaint.protocol.messages import member, unbatch
from mcptaint.protocol.traffic import Call, Frame, Traffic
from mcptaint.readers.base import Batch, Record
from mcptaint.readers.blocks import name_of
from mcptaint.readers.native import NativeReader
from mcptaint.readers.traffic import envelope_of
from mcptaint.readers.wire import TRANSCRIPT
from mcptaint.view.store import Store

DECISION = "decision"
_OPEN = ("pending", "streaming", "call_cancelled")
_NAME = 300  # characters kept of a name, which the log chooses


class Shape(NamedTuple):
    kind: str
    direction: str
    method: str  # of a gateway's decision, what was decided
    tool: str
    signal: str
    problem: str
    http: int
    part: int  # the message's place in its batch


class ToolStats:
    def __init__(self) -> None:
        self.calls = self.errors = self.bytes = 0
        self.durations = array("d")


class SessionRows:
    """`path` is the log's name for people, and `file` where its bytes are."""

    def __init__(self, first: Record, path: str, file: str, store: Store, live: bool) -> None:
        self.id, self.label, self.run = (
            name_of(first.get(key)) for key in ("session_id", "server_label", "run_id")
        )
        self.path, self.file, self.store, self.live = path, file, store, live
        self.transcript = first.get("transport") == TRANSCRIPT
        self.traffic = Traffic()
        self.size = self.errors = self.tool_calls = 0
        self.tools: defaultdict[str, ToolStats] = defaultdict(ToolStats)
        self.findings: dict[int, list[Finding]] = {}
        self.decisions: list[int] = []
        self.amended = array("i")  # each row whose status or findings changed after it was added
        self.opening = first if first.get("direction") == META and "gateway" not in first else None

        self.shapes: list[Shape] = []
        self.offsets, self.lines, self.sizes, self.times = array("q"), array("I"), array("I"), array("d")
        self._call_of = array("i")
        self._shared: dict[tuple[Any, ...], Shape] = {}
        self._early: dict[int, Frame] = {}  # responses whose request may yet come

        self._asked, self._answered, self._durations = array("i"), array("i"), array("d")  # by call
        self._statuses: list[str] = []
        self._open: dict[int, Call] = {}
        self._by_id: dict[str, int] = {}  # in a transcript, where a call may have several results
        self._stopped: set[int] = set()  # by a gateway, which answers them with an error of its own

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def name(self) -> str:
        return self.label or self.id

    def add(self, envelope: Record, line: int, offset: int, size: int) -> None:
        frames = self.traffic.see(envelope, line)
        if not frames and type(decision := envelope.get("gateway")) is dict:
            self.decisions.append(len(self))
            frames = [_decision(decision, line)]
            if frames[0].method in ("blocked", "refused"):
                self._stopped |= {i for i, call in self._open.items() if call.id == decision.get("id")}
        self.size += size
        ts, http = envelope.get("ts"), envelope.get("status")
        time = (ts and seconds(ts)) or (self.times[-1] if self.times else 0.0)
        for part, frame in enumerate(frames):
            row = len(self.shapes)
            self.offsets.append(offset)
            self.lines.append(line)
            self.sizes.append(size // len(frames))
            self.times.append(time)
            self._call_of.append(-1)
            tool = "" if frame.call else _name_in(envelope)
            self.shapes.append(self._shape(frame, tool, http if type(http) is int else 0, part))
            if frame.call:
                self._link(frame, frame.call, row)
            elif self.transcript and frame.kind == "response" and frame.id in self._by_id:
                # A task's report, or a long result that was read back from a file.
                self._call_of[row] = index = self._by_id[frame.id]
                asked = self.shapes[self._asked[index]]
                self.shapes[row] = self.shapes[row]._replace(method=asked.method, tool=asked.tool)
            elif frame.kind == "response" and frame.id is not None and not frame.signal:
                self._early[row] = frame
            if "tasks" in self.shapes[row].method:  # a poll or a notice can end another call
                for call in [call for call in self._open.values() if call.task_id]:
                    self._update(call)
        if self._early:
            self._place_early()

    def caught_up(self) -> None:
        """Nothing more is in the log for now."""
        if self._early:
            self.traffic.close()
            self._place_early()
            self._early.clear()

    def status(self, row: int) -> str:
        if (call := self._call_of[row]) < 0:
            return self.shapes[row].signal
        return self._open[call].status if call in self._open else self._statuses[call]

    def duration(self, row: int) -> float | None:
        call = self._call_of[row]
        return None if call < 0 or self._durations[call] < 0 else self._durations[call]

    def request(self, row: int) -> int | None:
        """The row of the request that this one is, answers or cancels."""
        return self._asked[call] if (call := self._call_of[row]) >= 0 else None

    def partner(self, row: int) -> int | None:
        """A request's response, or the reverse."""
        if (request := self.request(row)) != row:
            return request
        return answer if (answer := self._answered[self._call_of[row]]) >= 0 else None

    def records(self, rows: Iterable[int]) -> Iterator[Record]:
        """As they are stored: envelopes, or for a transcript native records."""
        for record in self.store.fetch(self.file, (self.offsets[row] for row in rows)):
            # The file may have been written over since.
            yield record if self.transcript or record.get("session_id") == self.id else {}

    def envelopes(self, rows: Iterable[int]) -> Iterator[Record]:
        for record in self.records(rows):
            yield envelope_of(self.id, event_of(record)) if self.transcript and record else record

    def envelope(self, row: int) -> Record:
        (envelope,) = self.envelopes([row])
        return envelope

    def payload(self, row: int, envelope: Record | None = None) -> Any:
        """The row's message, text or decision, unmasked."""
        envelope = self.envelope(row) if envelope is None else envelope
        if not envelope:
            return "(no longer in the log)"
        if self.shapes[row].kind == DECISION:
            return envelope.get("gateway")
        if envelope.get("raw") is None:
            return envelope.get("text") or envelope.get("auth_challenge")
        parts = unbatch(envelope["raw"])
        return parts[min(self.shapes[row].part, len(parts) - 1)]

    def _shape(self, frame: Frame, tool: str, http: int, part: int) -> Shape:
        call, signal, problem = frame.call, frame.signal, frame.problem
        if signal == "warn" and self.transcript:  # the rules of the wire do not bind it
            signal = problem = ""
        if call and call.index in self._stopped:
            signal = problem = ""
        self.errors += signal in ("error", "invalid")
        method = frame.method or (call.method if call else "")
        tool = call.tool if call else tool
        key = frame.kind[:_NAME], frame.direction, method[:_NAME], tool[:_NAME], signal, problem, http, part
        return self._shared.get(key) or self._shared.setdefault(key, Shape(*key))

    def _link(self, frame: Frame, call: Call, row: int) -> None:
        self._call_of[row] = index = call.index
        if index == len(self._asked):
            self._asked.append(row)
            self._answered.append(-1)
            self._durations.append(-1)
            self._statuses.append(call.status)
            self._open[index] = call
            if self.transcript:
                self._by_id[call.id] = index
            if call.tool:
                self.tool_calls += 1
                self.tools[self.shapes[row].tool].calls += 1
            if frame.signal:  # it may have superseded another
                self.amended.extend(self._asked[i] for i, c in self._open.items() if c.status == "superseded")
        elif frame.kind != "notification":
            self._answered[index] = row
            if call.tool:
                self.tools[self.shapes[row].tool].bytes += self.sizes[row]
        self._update(call, fresh=frame.kind == "request")

    def _update(self, call: Call, fresh: bool = False) -> None:
        index = call.index
        if not fresh:
            self.amended.append(self._asked[index])
        if call.task_id and self._answered[index] >= 0:
            self.amended.append(self._answered[index])
        if call.status not in _OPEN and index in self._open:
            del self._open[index]
            status, taken = ("blocked", None) if index in self._stopped else (call.status, call.duration)
            self._statuses[index] = status
            self._durations[index] = -1 if taken is None else taken
            if call.tool:
                stats = self.tools[call.tool[:_NAME]]
                stats.errors += status == "error"
                stats.durations.extend(() if taken is None else (taken,))

    def _place_early(self) -> None:
        for row, frame in [(row, frame) for row, frame in self._early.items() if frame.call or frame.signal]:
            del self._early[row]
            self.shapes[row] = self._shape(frame, "", self.shapes[row].http, self.shapes[row].part)
            self.amended.append(row)
            if frame.call:
                self._link(frame, frame.call, row)


def event_of(record: Record) -> Event:
    """The event that a transcript's record was made from, with its place."""
    (batch,) = NativeReader(record["path"]).read(record, record["line"])
    assert isinstance(batch, Batch)
    return batch.events[0]


def _decision(decision: Record, line: int) -> Frame:
    frame = Frame(DECISION, META, line, None)
    frame.method = name_of(decision.get("decision")) + " (monitor)" * (decision.get("enforced") is False)
    return frame


def _name_in(envelope: Record) -> str:
    return name_of(member(envelope, "gateway", "tool") or envelope.get("name") or envelope.get("server"))
