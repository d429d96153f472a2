"""Refused calls that a person can let through once, from another process: `allow` renames the call's file.

A call's `key` must be a digest of all that the approval covers: its session, its tool and its exact arguments.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcptaint.errors import UserError
from mcptaint.live import storage

VALID_FOR = 600  # seconds from an approval to the retry that uses it
_OFFERED_FOR = 86400  # seconds, for a call that no process waits for


class Waiting(NamedTuple):
    """A refused call, as the person sees it."""

    key: str
    tool: str
    description: str
    time: float


def short_id(key: str) -> str:
    """What the person types."""
    return key[:8]


class Approvals(NamedTuple):
    folder: Path

    def offer(self, key: str, tool: str, description: str, pid: int | None = None) -> None:
        """The texts must be masked. The offer lasts as long as the process `pid`, or else for a day."""
        call = {"pid": pid, "tool": tool, "description": description, "time": time.time()}
        storage.write(self._file(key), call)

    def spend(self, key: str) -> bool:
        """Use up the approval of a call, if it has one. Of two processes that try, one succeeds."""
        with suppress(OSError):
            age = time.time() - self._file(key, "allowed").stat().st_mtime
            self._file(key, "allowed").unlink()
            return age < VALID_FOR
        return False

    def withdraw(self, key: str) -> None:
        for path in (self._file(key), self._file(key, "allowed")):
            with suppress(OSError):
                path.unlink()

    def waiting(self) -> list[Waiting]:
        """Oldest first. Offers that have ended are removed."""
        calls = []
        for path in self.folder.glob("*.json"):
            if not (call := storage.read(path)):
                continue
            if storage.is_running(call["pid"]) if call["pid"] else time.time() - call["time"] < _OFFERED_FOR:
                calls.append(Waiting(path.stem, call["tool"], call["description"], call["time"]))
            else:
                self.withdraw(path.stem)
        return sorted(calls, key=lambda call: call.time)

    def allow(self, key: str) -> None:
        try:
            os.utime(self._file(key))
            os.replace(self._file(key), self._file(key, "allowed"))
        except FileNotFoundError:
            raise UserError("that call is no longer waiting; its gateway may have ended") from None

    def _file(self, key: str, state: str = "json") -> Path:
        return self.folder / f"{key}.{state}"
