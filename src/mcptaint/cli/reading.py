"""Reading events for the commands that do not scan, with the same standard: unread input is never a pass."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator

from mcptaint.cli import complain
from mcptaint.config.settings import Config
from mcptaint.events import Event
from mcptaint.readers import SessionId, read_sessions
from mcptaint.readers.skips import Caveat, Ignored, Skip
from mcptaint.reports.report import namer, place


class Reading:
    """Iterate for each session and its events; what cannot be read is said on standard error."""

    def __init__(self, args: argparse.Namespace, config: Config) -> None:
        self._args, self._config = args, config
        self.name = namer(config.policy)
        self.sessions = 0
        self.skipped: list[Skip] = []

    def __iter__(self) -> Iterator[tuple[SessionId, list[Event]]]:
        for item in read_sessions(self._args.paths, merge=self._args.merge, exclude=self._config.exclude):
            if not isinstance(item, Skip):
                self.sessions += 1
                yield item
            elif unread := tell(item, self.name):
                self.skipped.append(unread)
        if not self.sessions:
            complain("no session was read")

    @property
    def failed(self) -> bool:
        return not self.sessions or (bool(self.skipped) and not self._config.policy.allow_partial)


def tell(item: Skip, name: Callable[[str], str]) -> Skip | None:
    """Say on standard error what was not read, or not in full. Returns it, fit to show, if it was not read."""
    if isinstance(item, Ignored):
        return None
    skip = Skip(name(item.path), item.line, name(item.reason))
    label = "warning" if isinstance(item, Caveat) else "not read"
    complain(f"{label}: {place(skip.path, skip.line)}: {skip.reason}")
    return None if isinstance(item, Caveat) else skip
