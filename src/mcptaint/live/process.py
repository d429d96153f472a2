"""A child process that cannot outlive this one, nor can its own children, even if this one is killed."""

from __future__ import annotations

import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

# Blocks until its pipe closes, which happens however we end. By then the server's input is closed too, so
# this is the specification's order: end of input, SIGTERM, SIGKILL.
_WATCH = 'read _; sleep 1; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'


class Child:
    """A server with unbuffered pipes. Raises `OSError` if it cannot start.

    `env` adds to our environment, or without `inherit` replaces it.
    `stderr` is as for `subprocess.Popen`: inherited by default.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        inherit: bool = True,
        cwd: str | None = None,
        stderr: int | None = None,
    ) -> None:
        environment = {**(os.environ if inherit else {}), **(env or {})}
        if cwd and not os.path.isdir(cwd):
            raise NotADirectoryError(errno.ENOTDIR, f"its working folder {cwd} does not exist")
        # Windows finds `npx.cmd` only through `which`.
        program = command[0] if cwd and os.path.dirname(command[0]) else None
        program = program or shutil.which(command[0], path=environment.get("PATH"))
        if not program and not os.path.dirname(command[0]):
            raise FileNotFoundError(errno.ENOENT, "command not found", command[0])
        self.process = subprocess.Popen(
            [program or command[0], *command[1:]],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment,
            cwd=cwd,
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout, self.stderr = self.process.stdin, self.process.stdout, self.process.stderr
        self._sweep: Callable[[], None] | None = _guard(self.process.pid)

    def signal(self, number: int) -> None:
        """Send a signal to the server and whatever it started. On Windows any signal ends the server."""
        with suppress(OSError):
            if sys.platform == "win32":
                self.process.terminate()
            elif self._sweep:
                os.killpg(self.process.pid, number)

    def stop(self, grace: float = 2.0) -> int:
        """Close the server's input, wait, insist, and end what it left behind. Returns its `returncode`."""
        with suppress(OSError):
            self.stdin.close()
        try:
            for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
                try:
                    self.process.wait(grace)
                except subprocess.TimeoutExpired:
                    self.signal(number)
        finally:
            sweep, self._sweep = self._sweep, None
            if sweep:
                sweep()
        return self.process.wait()


if sys.platform == "win32":

    def _guard(pid: int) -> Callable[[], None]:
        """Put the process in a job object, which Windows ends when its last handle closes."""
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION (class 9), with KILL_ON_JOB_CLOSE in LimitFlags at byte 16.
        limits = (ctypes.c_uint32 * (36 if ctypes.sizeof(ctypes.c_void_p) == 8 else 28))()
        limits[4] = 0x2000
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        process = ctypes.c_void_p(kernel.OpenProcess(0x0101, False, pid))  # SET_QUOTA and TERMINATE
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)

        def sweep() -> None:
            kernel.CloseHandle(job)

        return sweep

else:

    def _guard(pid: int) -> Callable[[], None]:
        """Start a shell that ends the process group once we are gone; macOS has no parent-death signal."""
        watcher = None
        with suppress(OSError):  # an image without a shell still has `stop`
            watcher = subprocess.Popen(
                ["/bin/sh", "-c", _WATCH, str(pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                start_new_session=True,
            )

        def sweep() -> None:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            if watcher:
                watcher.kill()
                watcher.communicate()

        return sweep
