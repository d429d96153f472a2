"""Batches to sessions: each session has an identity and an end, and each result follows its call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from mcptaint.events import AssistantMessage, Content, Event, ToolCall, ToolResult
from mcptaint.readers.authors import TOOL_OUTPUT
from mcptaint.readers.base import Batch, dropped_results
from mcptaint.readers.files import Log
from mcptaint.readers.logs import WHOLE, FileRead, LogFile, Share
from mcptaint.readers.skips import Skip


class SessionId(NamedTuple):
    name: str
    path: str
    number: int  # tells apart the sessions of one name in a file
    forks: bool = False  # other sessions may repeat its history


class Postponed(NamedTuple):
    """A wire log that is to be read together with the others of its run."""

    log: Log
    run: str


# The next events of a session, and whether they are its last. A plain tuple, since there is one for each line.
Part: TypeAlias = tuple[SessionId, Sequence[Event], bool]
Reading: TypeAlias = Part | Skip | FileRead | Postponed


class Order:
    """Makes the ids of a session's open calls distinct, and holds back a result that comes before its call."""

    __slots__ = ("calls", "dropped", "early", "has_results", "session", "waiting")

    def __init__(self, session: SessionId) -> None:
        self.session = session
        self.calls: dict[str, int] = {}  # for each id, how many calls have no result yet
        self.early: dict[str, ToolResult] = {}
        self.has_results = False
        self.waiting: ToolCall | None = None  # until the first result: a call that only calls have followed
        self.dropped: ToolCall | None = None  # and one after which the model spoke

    def unread(self) -> list[Skip]:
        """At the end: a session in which the model went on, and no call has a result, was logged without them."""
        return (
            [dropped_results(self.dropped.path, self.dropped.line)]
            if self.dropped and not self.has_results
            else []
        )

    def _watch(self, events: Sequence[Event]) -> None:
        for event in events:
            if type(event) is ToolResult or (type(event) is Content and event.name == TOOL_OUTPUT):
                self.has_results = True
                return
            if type(event) is AssistantMessage:
                self.dropped = self.dropped or self.waiting
            self.waiting = (self.waiting or event) if type(event) is ToolCall else None

    def order(self, events: Sequence[Event], last: bool) -> list[Event]:
        if not self.has_results:
            self._watch(events)
        ordered: list[Event] = []
        calls, early = self.calls, self.early
        for event in events:
            if type(event) is ToolResult:
                id = event.call_id
                if waiting := calls.get(id):
                    calls[id] = waiting - 1
                    if waiting > 1:
                        event.call_id = f"{id}#{waiting}"
                elif waiting is None and id and id not in early:
                    early[id] = event
                    continue
            elif type(event) is ToolCall:
                id = event.id
                if id in early:
                    calls[id] = 0
                    ordered += event, early.pop(id)
                    continue
                calls[id] = waiting = calls.get(id, 0) + 1
                if waiting > 1:
                    event.id = f"{id}#{waiting}"
            if early and (type(event) is not ToolResult or event.call_id in early):
                # Their calls are not in the log, and whatever comes next may depend on them.
                ordered += early.values()
                early.clear()
            ordered.append(event)
        if last:
            ordered += early.values()
        return ordered


class SessionReader:
    """Reads a log, or with `joined` the wire logs of one run. Every session's last part says so."""

    def __init__(self, logs: Sequence[Log], merge: bool, joined: bool = False, share: Share = WHOLE) -> None:
        self.logs, self.merge, self.joined, self.share = logs, merge, joined, share
        self.file: LogFile | None = None

    def __iter__(self) -> Iterator[Reading]:
        wires: dict[str, dict[tuple[str, str], list[Batch]]] = {}
        for log in self.logs:
            file = self.file = LogFile(log, self.share)
            sessions: dict[str, Order] = {}
            count = 0
            opening: list[Skip | FileRead] | None = []  # held until it is clear that the file is read now
            for item in file:
                if not isinstance(item, Batch):
                    if opening is None:
                        yield item
                    else:
                        opening.append(item)
                    continue
                name, events, last, _, run = item
                joins = bool(run) or (self.merge and file.reader.wire)
                if opening is not None:
                    if joins and not self.joined and log.size:
                        yield Postponed(log, "" if self.merge else run)
                        return
                    yield from opening
                    opening = None
                if file.is_divided and not self.share.has(("" if self.merge else run) if joins else name):
                    continue
                if joins:
                    wires.setdefault("" if self.merge else run, {}).setdefault(
                        (file.reader.path, name), []
                    ).append(item)
                    continue
                state = sessions.get(name)
                if state is None:
                    if not events:
                        continue
                    count += 1
                    state = sessions[name] = Order(
                        SessionId(name, file.reader.path, count, file.reader.forks)
                    )
                yield state.session, state.order(events, last), last
                if last:
                    yield from sessions.pop(name).unread()
            yield from opening or ()
            for state in sessions.values():
                yield state.session, state.order((), True), True
                yield from state.unread()
        if wires:
            from mcptaint.readers.runs import join

            for number, (run, streams) in enumerate(wires.items(), 1):
                name, events, caveats = join(run, streams)
                yield from caveats
                if events:
                    state = Order(SessionId(name, next(iter(streams))[0], -number))
                    yield state.session, state.order(events, True), True


def runs_of(postponed: Iterable[Postponed]) -> list[list[Log]]:
    runs: dict[str, dict[Log, None]] = {}
    for log, run in postponed:
        runs.setdefault(run, {})[log] = None
    return [list(logs) for logs in runs.values()]


def split_pipes(logs: Sequence[Log], merge: bool) -> tuple[list[Log], list[Postponed]]:
    """A pipe cannot be read twice, so when logs are merged it is read with the wire logs, whatever it holds."""
    pipes = [Postponed(log, "") for log in logs if merge and not log.size]
    return [log for log in logs if not merge or log.size], pipes
