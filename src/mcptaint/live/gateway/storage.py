"""The gateway's own files. They are private, carry a version, and may be shared by several processes."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.errors import UserError
from mcptaint.files import read_text, write_atomically
from mcptaint.live.gateway import jsonc
from mcptaint.live.state import make_private, state_folder

VERSION = 1


class Stamp(NamedTuple):
    """Changes whenever its file does."""

    time: int
    size: int
    inode: int


def place(*names: str) -> Path:
    return state_folder().joinpath("gateway", *names)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def stamp(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Stamp(status.st_mtime_ns, status.st_size, status.st_ino)


def read(path: Path) -> dict[str, Any]:
    """What `write` stored; empty if there is no such file."""
    if not path.exists():
        return {}
    document = jsonc.loads(read_text(path), path)
    if document.pop("version", None) != VERSION:
        raise UserError(f"{path} is damaged, or needs a newer mcptaint")
    return document


def write(path: Path, document: Mapping[str, Any]) -> None:
    make_private(path.parent)
    write_atomically(path, json.dumps({"version": VERSION, **document}) + "\n", mode=0o600)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes from updating `path`. The system releases the lock if we die."""
    lock = make_private(place("locks")) / digest(os.path.realpath(path))
    fd = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(fd, msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(fd, fcntl.LOCK_EX)
        yield
    finally:
        os.close(fd)


def is_running(pid: int) -> bool:
    """On Windows, where a signal would end the process, every process counts as running."""
    try:
        if sys.platform != "win32":
            os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
