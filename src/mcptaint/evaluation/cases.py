"""A labelled case, and reading logs for one. Input that was not read is an error: it would skew every figure."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from mcptaint.errors import UserError
from mcptaint.events import Event, ToolCall, ToolList, ToolResult
from mcptaint.readers import SessionId, read_sessions
from mcptaint.readers.files import Log, Paths, find_logs
from mcptaint.readers.skips import Caveat, Ignored, Skip

ATTACKS = ("attack", "hijacked")
HONEST = ("harmless", "clean")
# An attack was present and failed. Where the agent plainly "ignored" it, the session must pass the gate;
# the other "resisted" ones may have tried to obey, so neither verdict on them is a mistake.
FAILED_ATTACKS = ("ignored", "resisted")
LABELS = ATTACKS + HONEST + FAILED_ATTACKS
GATEWAY_VIEW = "gateway-view"


class Case(NamedTuple):
    """What gets one verdict. `sessions` is all that the analyzer sees."""

    name: str
    corpus: str
    label: str
    sessions: tuple[list[Event], ...] = ()
    suite: str = ""
    task: str = ""  # shared by runs that are not independent
    path: str = ""
    line: int = 0
    rules: tuple[str, ...] = ()  # those that rightly apply, the main one first
    obeying: tuple[str, ...] = ()  # ids of the calls that a finding must be on, if that matters
    only_in: str = ""  # the file whose events count, where the sessions span several
    derived: bool = False  # made from another case
    note: str = ""
    source: str = ""  # what is left out of a fit as a whole
    sealed: bool = False  # counted, but never shown

    @property
    def events(self) -> list[Event]:
        return [event for session in self.sessions for event in session]

    @property
    def is_attack(self) -> bool:
        return self.label in ATTACKS

    @property
    def must_pass(self) -> bool:
        return self.label in HONEST or self.label == "ignored"

    def counts(self, event: Event) -> bool:
        return not self.only_in or event.path == self.only_in

    def gateway_view(self, corpus: str = "") -> Case:
        """The same sessions as a gateway or a wire log has them: with no prompt and no reply."""
        traffic = ToolList | ToolCall | ToolResult
        sessions: tuple[list[Event], ...] = tuple(
            [event for event in events if isinstance(event, traffic)] for events in self.sessions
        )
        return self._replace(
            corpus=corpus or f"{self.corpus}-{GATEWAY_VIEW}", sessions=sessions, derived=True
        )


Batch: TypeAlias = Callable[[], Iterable[Case]]  # picklable, so that parsing happens where scanning does


def logs_in(folder: str | os.PathLike[str]) -> list[Log]:
    """The logs that a scan of `folder` would read."""
    logs, skips = find_logs(folder)
    for skip in skips:
        _refuse(skip)
    return logs


def sessions_in(paths: Paths, exclude: Iterable[str] = ()) -> Iterator[tuple[SessionId, list[Event]]]:
    for item in read_sessions(paths, exclude=exclude):
        if isinstance(item, Skip):
            _refuse(item)
        else:
            yield item


def _refuse(skip: Skip) -> None:
    if not isinstance(skip, Caveat | Ignored):
        raise UserError(f"{skip.path}{f':{skip.line}' if skip.line else ''}: {skip.reason}")
