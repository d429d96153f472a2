"""Joins the wire logs of one run by time. The order within one server's log is never changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from operator import itemgetter

from mcptaint.events import Event, ToolCall, ToolResult, seconds
from mcptaint.readers.base import Batch
from mcptaint.readers.skips import Caveat


def prefix_ids(events: Sequence[Event], server: int) -> Sequence[Event]:
    """Each server counts its ids from one, so in a run they start with the server's number."""
    for event in events:
        if type(event) is ToolCall:
            event.id = f"{server}:{event.id}"
        elif type(event) is ToolResult:
            event.call_id = f"{server}:{event.call_id}"
    return events


def _timed(batches: Sequence[Batch], server: int) -> Iterator[tuple[float, Sequence[Event]]]:
    now = 0.0
    for batch in batches:
        now = seconds(batch.time) or now
        yield now, prefix_ids(batch.events, server)


def join(
    run: str, streams: Mapping[tuple[str, str], Sequence[Batch]]
) -> tuple[str, list[Event], list[Caveat]]:
    """The name and the events of a run, from the batches of each path and session."""
    (_, first), *others = streams
    if not others:
        return run or first, [event for batch in next(iter(streams.values())) for event in batch.events], []
    untimed = [path for (path, _), batches in streams.items() if not any(seconds(b.time) for b in batches)]
    caveats = [
        Caveat(path, 0, "has no times, so it is merged in front of the logs that do") for path in untimed
    ]
    timed = [_timed(batches, number) for number, batches in enumerate(streams.values(), 1)]
    events = [event for _, events in merge(*timed, key=itemgetter(0)) for event in events]
    return run or f"{first} and {len(others)} more", events, caveats
