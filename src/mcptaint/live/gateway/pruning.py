"""The gateway's recordings on disk, and which of them go. Evidence of an attack goes only when asked."""

from __future__ import annotations

import itertools
import os
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mcptaint.live import storage
from mcptaint.live.state import sessions_folder
from mcptaint.protocol.messages import items, member, parse

MAX_SIZE = 500 * 10**6
MAX_AGE = 30 * 86400.0
_NAME = re.compile(r"gateway-\d{8}-\d{6}-(?P<pid>\d+)-\d+(?:-(?P<run>[0-9a-f]+))?\.jsonl")
_STOPPED = ("blocked", "withheld", "allowed-once")


class Stored(NamedTuple):
    written: float
    path: Path
    size: int
    pid: int
    run: str


def new_path(run: str, part: int) -> Path:
    start = f"gateway-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}"
    paths = (sessions_folder() / f"{start}-{number}-{run}.jsonl" for number in itertools.count(part))
    return next(path for path in paths if not path.exists())


def recordings() -> list[Stored]:
    """Oldest first."""
    files = []
    for path in sessions_folder().glob("gateway-*.jsonl"):
        if name := _NAME.fullmatch(path.name):
            with suppress(OSError):
                status = path.stat()
                files.append(
                    Stored(status.st_mtime, path, status.st_size, int(name["pid"]), name["run"] or path.stem)
                )
    return sorted(files)


def prune(
    max_age: float, max_size: int, *, blocked: bool = False, dry_run: bool = False
) -> tuple[list[Stored], list[Stored]]:
    """Delete recordings, oldest first, until both limits hold. Returns those deleted, and those kept as evidence.

    Evidence goes only with `blocked`, and otherwise takes no room from the rest.
    """
    files, deleted, kept = recordings(), [], []
    newest = {file.pid: file for file in files}
    total, evidence = sum(file.size for file in files), cache(_evidence)
    for file in files:
        # Windows refuses by itself to delete a file that is being written.
        in_use = os.name != "nt" and newest[file.pid] is file and file.pid != os.getpid()
        due = total > max_size or file.written < time.time() - max_age
        if not due or (in_use and storage.is_running(file.pid)):
            continue
        with suppress(OSError):
            run = (each.path for each in files if each.run == file.run)
            if not blocked and any(file.path.name in evidence(path) for path in run):
                kept.append(file)
            else:
                if not dry_run:
                    file.path.unlink()
                deleted.append(file)
            total -= file.size
    return deleted, kept


def _evidence(path: Path) -> set[str]:
    """The file's own name if it records a blocked call, and the files with the sources of such calls."""
    names = set()
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                decision = member(parse(line), "gateway") if b'"decision"' in line else None
                if member(decision, "decision") in _STOPPED:
                    names |= {path.name, *items(member(decision, "sources"))}
    return names
