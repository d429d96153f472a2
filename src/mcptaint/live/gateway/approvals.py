"""Calls that were refused. One stays refused for the rest of the run, except once for each approval.

An approval covers the exact server, tool and arguments. `allow-once` gives it by renaming the call's file.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mcptaint.errors import UserError
from mcptaint.live.gateway import storage
from mcptaint.live.gateway.guard import Objection

VALID_FOR = 600  # seconds from an approval to the retry that uses it
_ON_DISK = 100  # the newest refused calls of a run


@dataclass
class Held:
    objection: Objection
    id: str = field(default_factory=lambda: os.urandom(4).hex())
    question: str = ""  # a nonce while the person is being asked through the client
    declined: bool = False  # then they are not asked again, so that retries cannot wear them down
    approved: bool = False


class Waiting(NamedTuple):
    """A refused call of a running gateway, as the person sees it."""

    id: str
    tool: str
    description: str
    time: float


class Approvals:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.held: dict[str, Held] = {}  # by the digest of the call
        self._published: dict[str, None] = {}
        self._warn = warn

    def publish(self, held: Held, tool: str, description: str) -> None:
        """Offer a call to `allow-once`."""
        if held.id in self._published:
            return
        self._published[held.id] = None
        if len(self._published) > _ON_DISK:
            self._withdraw(next(iter(self._published)))
        document = {"pid": os.getpid(), "tool": tool, "description": description, "time": time.time()}
        try:
            storage.write(_file(held.id), document)
        except (UserError, OSError) as error:
            self._warn(f"`allow-once` will not find this call: {error}")

    def spend(self, held: Held) -> bool:
        """Use up the approval of a call, if it has one."""
        approved, held.approved = held.approved, False
        with suppress(OSError):
            age = time.time() - _file(held.id, "allowed").stat().st_mtime
            _file(held.id, "allowed").unlink()
            self._withdraw(held.id)
            approved = approved or age < VALID_FOR
        if approved:
            self._withdraw(held.id)
        return approved

    def close(self) -> None:
        for id in list(self._published):
            self._withdraw(id)

    def _withdraw(self, id: str) -> None:
        self._published.pop(id, None)
        for path in (_file(id), _file(id, "allowed")):
            with suppress(OSError):
                path.unlink()


def waiting() -> list[Waiting]:
    """Oldest first. What a killed gateway left behind is removed."""
    calls = []
    for path in storage.place("held").glob("*.json"):
        if call := storage.read(path):
            if storage.is_running(call["pid"]):
                calls.append(Waiting(path.stem, call["tool"], call["description"], call["time"]))
            else:
                path.unlink(missing_ok=True)
    return sorted(calls, key=lambda call: call.time)


def allow(call: Waiting) -> None:
    try:
        os.utime(_file(call.id))
        os.replace(_file(call.id), _file(call.id, "allowed"))
    except FileNotFoundError:
        raise UserError("that call is no longer waiting; its gateway may have ended") from None


def _file(id: str, state: str = "json") -> Path:
    return storage.place("held", f"{id}.{state}")
