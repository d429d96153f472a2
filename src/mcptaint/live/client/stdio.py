"""MCP over a child process's standard streams.

A message is written on the sender's thread when the pipe has room, which is nearly always. Otherwise a
thread takes over, so a server that stops reading holds up no one.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any

from mcptaint.live.client.transport import Closed, Done, Peer, Transport, TransportError, background
from mcptaint.live.process import Child
from mcptaint.protocol.envelope import C2S, STDERR
from mcptaint.protocol.framing import LineSplitter

_CAN_POLL = sys.platform != "win32"  # pipes there always block before Python 3.12


def _set_blocking(fd: int, blocking: bool) -> None:
    if sys.platform != "win32":
        os.set_blocking(fd, blocking)


def read_lines(fd: int, limit: int) -> Iterator[bytes]:
    """The lines that are not blank, until the end of input. Safe on a daemon thread, unlike `sys.stdin`."""
    splitter = LineSplitter(limit)
    while chunk := os.read(fd, 1 << 16):
        for line in splitter.feed(chunk):
            if line and not line.isspace():
                yield line
    if (rest := splitter.close()).strip():
        yield rest


class StdioTransport(Transport):
    """`env`, `inherit` and `cwd` are as for `Child`. Each line of stderr goes to the tap and to `on_stderr`."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        inherit: bool = True,
        cwd: str | None = None,
        on_stderr: Callable[[str], None] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._command, self._on_stderr = command, on_stderr
        self._launch = partial(Child, command, env=env, inherit=inherit, cwd=cwd, stderr=subprocess.PIPE)
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._threads: list[threading.Thread] = []

    def start(self, peer: Peer) -> None:
        super().start(peer)
        try:
            child = self._launch()
        except OSError as error:
            raise TransportError(f"cannot start {self._command[0]}: {error.strerror}") from None
        self._child, self._backlog, self._held = child, deque[bytes](), 0
        _set_blocking(child.stdin.fileno(), False)
        self._threads = [background(self._read_stderr, child.stderr), background(self._read_stdout, child)]

    def send(self, data: bytes, message: Any, headers: Mapping[str, str], done: Done) -> None:
        error: TransportError | None = None
        with self._lock:
            if self._child is None:
                error = Closed("the connection is closed")
            elif self._held > self.limit:
                error = TransportError("the server has stopped reading its input")
            else:
                if self.tap:
                    self.tap(C2S, data, message)
                self._write(self._child, data + b"\n")
        done(error)

    def close(self) -> None:
        with self._lock:
            child, self._child = self._child, None
        if child:
            child.stop()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(1)

    def _write(self, child: Child, line: bytes) -> None:
        if _CAN_POLL and not self._backlog:
            try:
                line = line[os.write(child.stdin.fileno(), line) :]
            except BlockingIOError:
                pass
            except OSError:  # the reading thread reports the server's end, with its exit code
                return
        if line:
            self._backlog.append(line)
            self._held += len(line)
            if len(self._backlog) == 1:
                # A descriptor of its own cannot be closed, and its number reused, under the thread.
                background(self._drain, os.dup(child.stdin.fileno()), self._backlog)

    def _drain(self, fd: int, backlog: deque[bytes]) -> None:
        with suppress(OSError), open(fd, "wb") as pipe:
            _set_blocking(fd, True)
            while True:
                pipe.write(backlog[0])
                pipe.flush()
                with self._lock:
                    self._held -= len(backlog.popleft())
                    if not backlog:
                        _set_blocking(fd, False)
                        return

    def _read_stdout(self, child: Child) -> None:
        try:
            with child.stdout:
                for line in read_lines(child.stdout.fileno(), self.limit):
                    self._deliver(line)
        finally:
            with self._lock:
                if unexpected := self._child is child:
                    self._child = None
            if unexpected:
                self._peer.lost(Closed(f"the server ended with status {child.stop()}"))

    def _read_stderr(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in read_lines(pipe.fileno(), self.limit):
                if self.tap:
                    self.tap(STDERR, line)
                if self._on_stderr:
                    self._on_stderr(line.decode(errors="replace").rstrip())
