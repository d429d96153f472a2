"""Which client run a recorder belongs to.

A run is one client process, named by its id and its start time, so recorders agree without talking to each
other and a reused process id joins nothing. A recorder that cannot tell who its client is gets a run of its own.
"""

from __future__ import annotations

import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

# These make one request and exit, so the client is whatever runs them.
_ONE_SHOT = re.compile(r"curl|wget|https?|xh|mcpsnag|mcptaint")
# Only where there is no /proc to say who holds a pipe. `disclaimer` is Claude Desktop's launcher.
_SHELL = r"-?(?:ba|da|z|k|fi)?sh"
_LAUNCHER = re.compile(rf"{_SHELL}|np[mx]|pnp[mx]|yarn|bunx|uvx?|pipx|poetry|env|mise|disclaimer")


class Process(NamedTuple):
    pid: int
    parent: int
    name: str
    started: str

    @property
    def run(self) -> str:
        return "run-" + sha256(f"{_boot()} {self.pid} {self.started}".encode()).hexdigest()[:16]


def chosen_run() -> str:
    return os.environ.get("MCPTAINT_RUN_ID", "").strip()


def lone_run() -> str:
    return f"run-{os.urandom(8).hex()}"


def stdio_run() -> str:
    """The run of the client at the other end of standard input."""
    if chosen := chosen_run():
        return chosen
    with suppress(OSError):
        if client := _stdio_client():
            return client.run
    return lone_run()


def tcp_client(port: int, own_port: int) -> Process | None:
    """The local process that is connected from `port` to `own_port`, if we may know."""
    with suppress(OSError):
        pid = _socket_holder(port, own_port) if _has_proc() else _lsof(port, own_port)
        if pid and (found := process(pid)):
            return process(found.parent) if _ONE_SHOT.fullmatch(found.name) else found
    return None


def process(pid: int) -> Process | None:
    """None once it has ended."""
    with suppress(OSError, ValueError, IndexError):
        if sys.platform == "win32":
            return _windows_process(pid)
        if _has_proc():
            head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
            fields = tail.split()
            return Process(pid, int(fields[1]), head.partition("(")[2], fields[19])
        line = _output("ps", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", str(pid))
        parent, *started, name = line.split(None, 6)
        return Process(pid, int(parent), os.path.basename(name).split()[0], " ".join(started))
    return None


def _stdio_client() -> Process | None:
    if sys.platform == "win32":
        return _windows_process(_windows_pipe_maker())
    mode = os.fstat(0).st_mode
    if not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        return None
    if not _has_proc():
        found = next((each for each in _ancestors() if not _LAUNCHER.fullmatch(each.name)), None)
        # A pipeline typed at a prompt has nothing but shells between it and the terminal.
        return found if found and not _is_job() else None
    # Wrappers hand down their own input, whatever they are called. The first ancestor with another made ours.
    ours = os.readlink("/proc/self/fd/0")
    for ancestor in _ancestors():
        if _link(f"/proc/{ancestor.pid}/fd/0") != ours:
            # A shell makes the pipe of `a | b` too, but keeps no end of it. The ends of a socket pair differ.
            return ancestor if stat.S_ISSOCK(mode) or _holds(ancestor.pid, ours) else None
    return None


def _ancestors() -> Iterator[Process]:
    pid = os.getppid()
    while pid and (found := process(pid)):
        yield found
        pid = found.parent


def _is_job() -> bool:
    """Whether a shell with job control stands among the launchers above us."""
    for ancestor in _ancestors():
        if sys.platform == "win32" or not _LAUNCHER.fullmatch(ancestor.name):
            break
        if re.fullmatch(_SHELL, ancestor.name) and os.getpgid(ancestor.pid) != os.getpgrp():
            return True
    return False


def _has_proc() -> bool:
    return os.path.exists("/proc/self/fd")


def _boot() -> str:
    """Linux counts start times from the boot, and each container has process ids of its own."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text() + _link("/proc/self/ns/pid")
    return ""


def _link(path: str) -> str:
    with suppress(OSError):
        return os.readlink(path)
    return ""


def _holds(pid: int, name: str) -> bool:
    with suppress(OSError):
        return any(_link(f"/proc/{pid}/fd/{fd}") == name for fd in os.listdir(f"/proc/{pid}/fd"))
    return False


_suspect = 0  # the latest holder, which nearly always holds the next connection too


def _socket_holder(port: int, own_port: int) -> int | None:
    global _suspect
    row = re.compile(rf":{port:04X} \w+:{own_port:04X} 01(?: +\S+){{5}} +(\d+)")
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with open(table) as rows:
            if found := next(filter(None, map(row.search, rows)), None):
                pids = [_suspect, *sorted(map(int, filter(str.isdigit, os.listdir("/proc"))), reverse=True)]
                _suspect = holder = next((pid for pid in pids if _holds(pid, f"socket:[{found[1]}]")), 0)
                return holder
    return None


def _lsof(port: int, own_port: int) -> int | None:
    for block in f"\n{_output('lsof', '-nP', f'-iTCP:{port}', '-Fpn')}".split("\np")[1:]:
        if re.search(rf"(?m):{port}->\S+:{own_port}$", block):
            return int(block.split()[0])
    return None


def _output(*command: str) -> str:
    # Each recorder must read one start time the same way, whatever environment its client gave it.
    env = {"PATH": f"{os.defpath}:/usr/sbin", "LC_ALL": "C", "TZ": "UTC"}
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=env, timeout=5)
        return done.stdout.decode(errors="replace")
    return ""


if sys.platform == "win32":
    import ctypes
    import msvcrt

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.OpenProcess.restype = ctypes.c_void_p

    def _windows_pipe_maker() -> int:
        """Anonymous pipes are named pipes too, and their maker is their server."""
        pid = ctypes.c_ulong()
        _kernel.GetNamedPipeServerProcessId(ctypes.c_void_p(msvcrt.get_osfhandle(0)), ctypes.byref(pid))
        return pid.value

    def _windows_process(pid: int) -> Process | None:
        handle = ctypes.c_void_p(_kernel.OpenProcess(0x1000, False, pid))  # QUERY_LIMITED_INFORMATION
        times = [ctypes.c_uint64() for _ in range(4)]
        known = _kernel.GetProcessTimes(handle, *map(ctypes.byref, times))
        _kernel.CloseHandle(handle)
        return Process(pid, 0, "", str(times[0].value)) if known else None
