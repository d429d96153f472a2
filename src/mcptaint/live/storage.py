"""The files that a gateway or a hook keeps: private, with a version, and shared by several processes."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from mcptaint.config import jsonc
from mcptaint.errors import UserError
from mcptaint.files import file_lock, read_text, write_atomically
from mcptaint.live.state import state_folder

VERSION = 1


def place(*names: str) -> Path:
    return state_folder().joinpath("gateway", *names)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    """Changes whenever the file does. A file that is missing or empty has none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size, status.st_ino) if status.st_size else None


def read(path: Path) -> dict[str, Any]:
    """What `write` stored; empty if there is no such file."""
    if not path.exists():
        return {}
    document = jsonc.loads(read_text(path), path)
    if document.pop("version", None) != VERSION:
        raise UserError(f"{path} is damaged, or needs a newer mcptaint")
    return document


def write(path: Path, document: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps({"version": VERSION, **document}) + "\n", mode=0o600)


def locked(path: Path) -> AbstractContextManager[None]:
    """Keep other threads and processes from updating `path`."""
    return file_lock(place("locks", digest(os.path.realpath(path))))


def is_running(pid: int) -> bool:
    """On Windows, where a signal would end the process, every process counts as running."""
    try:
        if sys.platform != "win32":
            os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True
