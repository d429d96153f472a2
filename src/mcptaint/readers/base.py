"""What a reader is: parsed records go in, batches of events come out.

A reader translates and never judges. What it cannot understand becomes a `Skip`, whose reason never quotes
the log. An exception from `read` is turned into a skip of that record, so a reader need not check the shape
of fields that its format guarantees; but whatever it puts in an event has the declared type.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from mcptaint.events import Event
from mcptaint.result import Skip

Record: TypeAlias = dict[str, Any]


class Batch(NamedTuple):
    """The next events of one session."""

    session: str
    events: Sequence[Event]
    last: bool = False  # the session is over; the end of the file says the same
    time: str = ""  # RFC 3339, parsed only when wire logs are joined
    run: str = ""  # wire sessions that share this are one timeline


Item: TypeAlias = Batch | Skip


class Reader:
    """Reads the records of one format in one file."""

    wire: ClassVar[bool] = False  # each session is one server's share of a run
    whole_sessions: ClassVar[bool] = False  # a record is a session, so half a record is a session lost
    forks: ClassVar[bool] = False  # a file is one session, whose history other files may repeat

    def __init__(self, path: str) -> None:
        self.path = path
        self.places: Mapping[int, int] = {}  # in an indented document, the line of each object, by `id`

    def read(self, record: Record, line: int) -> Iterable[Item]:
        raise NotImplementedError

    def close(self) -> Iterable[Item]:
        """Whatever was held back until the end of the file."""
        return ()

    def place(self, node: object, line: int) -> int:
        """The line on which an object inside the current record starts."""
        return self.places.get(id(node), line)
