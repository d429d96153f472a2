"""How far each writer of a run lags behind its traffic.

A secret that one server returns may go bare to another at once. So before a message is redacted, all that any
recorder of the run took earlier must have been. Each keeps two times in a shared file, which costs no system call.
"""

from __future__ import annotations

import mmap
import struct
import time
from contextlib import suppress
from pathlib import Path

from mcptaint.secrets.shared import append_privately

_SLOT = struct.Struct("qq")
_TAKEN, _REACHED = range(2)  # the time of the newest chunk; the time before which all are logged
# Nanoseconds after its newest chunk, when a writer that is still behind is taken for dead.
_PATIENCE = 30 * 10**9


class Backlog:
    """One writer's, in memory that a forked process shares."""

    def __init__(self, memory: mmap.mmap | None = None) -> None:
        self._times = memoryview(memory or mmap.mmap(-1, _SLOT.size))[-_SLOT.size :].cast("q")

    def take(self) -> int:
        """Note a chunk, and return its time: each is later than the last."""
        self._times[_TAKEN] = at = max(time.time_ns(), self._times[_TAKEN] + 1)
        return at

    def reach(self, at: int) -> None:
        self._times[_REACHED] = at

    @property
    def is_clear(self) -> bool:
        return self._times[_REACHED] > self._times[_TAKEN]


class Backlogs:
    """Those of one run. Where the file cannot be used, nobody waits."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def join(self) -> Backlog:
        with suppress(OSError, ValueError):
            end = append_privately(self._path, bytes(_SLOT.size))
            with self._path.open("r+b") as file:
                return Backlog(mmap.mmap(file.fileno(), end))
        return Backlog()

    def wait(self, at: int) -> None:
        """Return once every chunk from before `at` is logged."""
        with suppress(OSError, struct.error):
            while any(
                reached <= taken and reached < at and abs(time.time_ns() - taken) < _PATIENCE
                for taken, reached in _SLOT.iter_unpack(self._path.read_bytes())
            ):
                time.sleep(0.001)
