"""Paths in, events out: what the commands and the library call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from mcptaint.errors import UserError
from mcptaint.events import Event
from mcptaint.readers.base import MALFORMED, Record
from mcptaint.readers.files import Paths, find_logs
from mcptaint.readers.formats import format_of
from mcptaint.readers.logs import FileRead
from mcptaint.readers.sessions import Order, Part, Postponed, SessionId, SessionReader, runs_of, split_pipes
from mcptaint.readers.skips import Caveat, Ignored, Skip


class SessionEvents(list[Event]):
    """The events of one session, in order. `name` is its id in the log at `path`."""

    name = path = ""


class UnreadInput(UserError):
    """Some input could not be read. Each of `skipped` has a `path`, a `line` and a `reason`."""

    def __init__(self, skipped: Sequence[Skip]) -> None:
        super().__init__(skipped)
        self.skipped = skipped

    def __str__(self) -> str:
        (path, line, reason), *others = self.skipped
        return f"{path}{f':{line}' * bool(line)}: {reason}" + f" (and {len(others)} more)" * bool(others)


def read(paths: Paths, *, merge: bool = False, exclude: Iterable[str] = ()) -> Iterator[SessionEvents]:
    """Each session in files, folders or `-`, as `scan` would read it.

    If any input was not read, `UnreadInput` is raised after the last session that was.
    """
    skipped: list[Skip] = []
    for item in read_sessions(paths, merge=merge, exclude=exclude):
        if not isinstance(item, Skip):
            session = SessionEvents(item[1])
            session.name, session.path = item[0].name, item[0].path
            yield session
        elif not isinstance(item, Caveat | Ignored):
            skipped.append(item)
    if skipped:
        raise UnreadInput(skipped)


def _parts(paths: Paths, merge: bool, exclude: Iterable[str]) -> Iterator[Part | Skip]:
    logs, skips = find_logs(paths, exclude)
    yield from skips
    logs, postponed = split_pipes(logs, merge)

    def readers() -> Iterator[SessionReader]:
        yield from (SessionReader([log], merge) for log in logs)
        yield from (SessionReader(run, merge, joined=True) for run in runs_of(postponed))

    for reader in readers():
        for item in reader:
            if isinstance(item, Postponed):
                postponed.append(item)
            elif not isinstance(item, FileRead):
                yield item


def read_events(
    paths: Paths, *, merge: bool = False, exclude: Iterable[str] = ()
) -> Iterator[tuple[SessionId, Event] | Skip]:
    """Each event with its session, and a `Skip`, `Caveat` or `Ignored` for whatever was not read."""
    for item in _parts(paths, merge, exclude):
        if isinstance(item, Skip):
            yield item
        else:
            for event in item[1]:
                yield item[0], event


def read_sessions(
    paths: Paths, *, merge: bool = False, exclude: Iterable[str] = ()
) -> Iterator[tuple[SessionId, list[Event]] | Skip]:
    """Like `read_events`, but each session whole, as soon as it ends."""
    unfinished: dict[SessionId, list[Event]] = {}
    for item in _parts(paths, merge, exclude):
        if isinstance(item, Skip):
            yield item
            continue
        session, events, last = item
        unfinished.setdefault(session, []).extend(events)
        if last:
            yield session, unfinished.pop(session)


def events_of(record: Record, path: str = "", line: int = 0) -> list[Event]:
    """The events in one parsed record, such as a chat log's line. Raises `ValueError` if any are unreadable."""
    format = format_of(record)
    if format is None:
        raise ValueError("not a record of any format that mcptaint reads")
    reader = format.open(path)
    try:
        items = [*reader.read(record, line), *reader.close()]
    except MALFORMED as error:
        raise ValueError(f"does not have the shape of a {format.name} record") from error
    events: list[Event] = []
    for item in items:
        if type(item) is Skip:
            raise ValueError(item.reason)
        if not isinstance(item, Skip):
            events += item.events
    return Order(SessionId("", path, 0)).order(events, last=True)
