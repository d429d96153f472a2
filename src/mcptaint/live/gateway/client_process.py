"""Which process is the client. Its conversation outlasts any one gateway that it starts."""

from __future__ import annotations

import os
import re
import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

# These start a program for someone else, and are started anew with it.
_LAUNCHERS = re.compile(
    r"-?(?:(?:ba|da|z|k|a|fi)?sh|env|uvx?|pipx|poetry|pdm|pixi|mise|sudo|timeout|nice|disclaimer|mcptaint)"
)


class _Process(NamedTuple):
    parent: int
    started: str
    name: str


def client_identity() -> str:
    """The nearest ancestor that is no launcher. Where ancestors cannot be seen, today's working folder."""
    pid = os.getppid()
    while process := _look_up(pid):
        if not (_LAUNCHERS.fullmatch(os.path.basename(process.name)) and process.parent > 1):
            return f"{pid} {process.started}"
        pid = process.parent
    return f"{os.getcwd()} {time.strftime('%F')}"


def _look_up(pid: int) -> _Process | None:
    with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", errors="replace") as status:
        name, _, rest = status.read().partition("(")[2].rpartition(")")
        return _Process(int(rest.split()[1]), rest.split()[19], name)  # fields 4 and 22 in proc(5)
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        command = ["/bin/ps", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", str(pid)]
        line = subprocess.check_output(command, env={"LC_ALL": "C"}, text=True, timeout=5)
        parent, *started, name = line.strip().split(None, 6)
        return _Process(int(parent), " ".join(started), name)
    return None
