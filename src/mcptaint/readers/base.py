"""What a reader is: parsed records go in, batches of events come out.

A reader translates and never judges. What it cannot understand becomes a `Skip`, whose reason never quotes
the log. An exception from `read` is turned into a skip of that record, so a reader need not check the shape
of fields that its format guarantees; but whatever it puts in an event has the declared type.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from mcptaint.events import Event
from mcptaint.readers.skips import Skip

Record: TypeAlias = dict[str, Any]

# What reading a field of the wrong shape raises.
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)

REDACTED = "this log is redacted: a replaced value can be traced only if its placeholder is unique to it"
INCOMPLETE_EXPORT = "exported from a log that could not be read in full"
REPEATED_KEY = (
    "this message repeats a key, and parsers differ on which value counts; check what the server ran"
)
_DORMANT = 32

# Not tools, but they carry the agent's data to a server as a call does. They are judged, and not counted.
REQUESTS = ("resources/read", "prompts/get", "completion/complete")
SAMPLING_ANSWER = "sampling/answer"
NOT_TOOLS = frozenset((*REQUESTS, SAMPLING_ANSWER))


def dropped_results(path: str, line: int, advice: str = "log the tools' results too") -> Skip:
    reason = "the log keeps this call but not its result, so what the model read was not checked"
    return Skip(path, line, f"{reason}; {advice}")


class Batch(NamedTuple):
    """The next events of one session."""

    session: str
    events: Sequence[Event]
    last: bool = False  # the session is over; the end of the file says the same
    time: str = ""  # RFC 3339, parsed only when wire logs are joined
    run: str = ""  # wire sessions that share this are one timeline


Item: TypeAlias = Batch | Skip


class Dormant:
    """Sessions whose run has ended, but which may be resumed. Only the latest are kept waiting for that."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}

    def wake(self, name: str) -> None:
        self._names.pop(name, None)

    def add(self, name: str) -> Iterator[Batch]:
        """The end of the session that has waited longest, if too many are waiting."""
        self._names[name] = None
        if len(self._names) > _DORMANT:
            oldest = next(iter(self._names))
            del self._names[oldest]
            yield Batch(oldest, (), True)


class Reader:
    """Reads the records of one format in one file."""

    wire: ClassVar[bool] = False  # each session is one server's share of a run
    forks: ClassVar[bool] = False  # call ids are unique, and other files may repeat this one's history
    whole_sessions = False  # a record is a session, so half a record is a session lost
    is_live = False  # the log is known to be still being written

    def __init__(self, path: str) -> None:
        self.path = path
        self.places: Mapping[int, int] = {}  # in an indented document, the line of each object, by `id`
        self.offset = 0  # bytes read so far

    def read(self, record: Record, line: int) -> Iterable[Item]:
        raise NotImplementedError

    def close(self) -> Iterable[Item]:
        """Whatever was held back until the end of the file."""
        return ()

    def name(self, record: Record, line: int) -> str:
        """The record's session, in formats where that depends on no other record."""
        return ""

    def guess_name(self, data: bytes, line: int) -> str | None:
        """`name` from the first bytes of a line, so that a worker need not parse the sessions of others."""
        return None

    def place(self, node: object, line: int) -> int:
        """The line on which an object inside the current record starts."""
        return self.places.get(id(node), line)
