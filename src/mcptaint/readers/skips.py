"""The ways in which input can go unread."""

from __future__ import annotations

from typing import NamedTuple


class Skip(NamedTuple):
    """Something that was not read. `line` is 0 where the whole file is meant."""

    path: str
    line: int
    reason: str


class Caveat(Skip):
    """Something that was read, but not in full."""

    __slots__ = ()


class Ignored(Skip):
    """A file that is not a log, or that the user excluded."""

    __slots__ = ()


class Failure(Skip):
    """Something that was read but not judged. Accepting a partial scan does not excuse it."""

    __slots__ = ()


class Unreadable(Exception):
    """A file cannot be read any further. The message says why, and what to do about it."""
