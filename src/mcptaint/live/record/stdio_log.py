"""Turning the chunks of a stdio session into log lines, in the order in which they were handed over.

Parsing and redacting a message in the path of the traffic triples a fast server's round trip. So where it can,
a second process does it. That one also outlives a killed recorder for long enough to log what it was handed.
"""

from __future__ import annotations

import io
import os
import select
import signal
import struct
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

from mcptaint.live.client.transport import background
from mcptaint.live.record.backlog import Backlog
from mcptaint.live.record.wire_log import WireLog
from mcptaint.protocol.envelope import C2S, S2C, STDERR
from mcptaint.protocol.framing import LineSplitter

DIRECTIONS = (C2S, S2C, STDERR)  # by the number of the standard stream

_STDIN = 0
_HEADER = struct.Struct("<BQI")  # stream, time, length
_ROOM = 1 << 20  # in the pipe, where the system allows it
_BACKLOG = 1 << 28  # bytes that may wait outside the pipe; past this, traffic waits for the writer
_TRICKLE, _PAUSE = 1 << 15, 0.004  # bytes, seconds


class LogWriter:
    """Logs in the caller's thread. Each stream has one caller."""

    def __init__(self, log: WireLog) -> None:
        self._log = log
        self._splitters = [LineSplitter() for _ in DIRECTIONS]

    def take(self, stream: int, chunk: bytes, at: int = 0) -> None:
        """Call this before forwarding `chunk`. An empty one ends the stream."""
        splitter = self._splitters[stream]
        for line in splitter.feed(chunk) if chunk else [splitter.close()]:
            if line and not line.isspace():
                self._log.write(DIRECTIONS[stream], line, at=at)

    def close(self) -> None:
        """Return once all that was taken is in the log."""
        for stream in range(len(DIRECTIONS)):
            LogWriter.take(self, stream, b"")


def open_writer(log: WireLog) -> LogWriter:
    """Call this before starting any thread."""
    if sys.platform != "win32":
        with suppress(OSError):
            return _WriterProcess(log)
    return LogWriter(log)


if sys.platform != "win32":
    import fcntl

    class _Outbox:
        """Writes to a pipe without waiting for its reader: a thread delivers what does not fit at once."""

        def __init__(self, pipe: int) -> None:
            os.set_blocking(pipe, False)
            self._pipe = pipe
            self._waiting: deque[memoryview] = deque()
            self._size = 0
            self._changed = threading.Condition()
            self.broken = False

        def put(self, data: bytes) -> None:
            """From one thread at a time."""
            written = 0 if self._waiting else self._write(data)
            if written < len(data):
                with self._changed:
                    self._changed.wait_for(lambda: self._size < _BACKLOG)
                    self._size += len(data) - written
                    self._waiting.append(memoryview(data)[written:])
                    if len(self._waiting) == 1:
                        background(self._deliver)

        def close(self) -> None:
            with self._changed:
                self._changed.wait_for(lambda: not self._waiting)
            self.broken = True
            os.close(self._pipe)

        def _deliver(self) -> None:
            more = True
            while more:
                rest = self._waiting[0]
                while rest := rest[self._write(rest) :]:
                    select.select([], [self._pipe], [])
                with self._changed:
                    self._size -= len(self._waiting.popleft())
                    more = bool(self._waiting)
                    self._changed.notify_all()

        def _write(self, data: bytes | memoryview) -> int:
            try:
                return len(data) if self.broken else os.write(self._pipe, data)
            except BlockingIOError:
                return 0
            except OSError:
                self.broken = True
                return len(data)

    class _PatientPipe(io.FileIO):
        """Lets a trickle gather, so that a burst wakes the writer once and not for each message."""

        _size = _ROOM

        def readinto(self, buffer: Any, /) -> int | None:
            if self._size < _TRICKLE:
                time.sleep(_PAUSE)
            self._size = super().readinto(buffer) or 0
            return self._size

    class _WriterProcess(LogWriter):
        def __init__(self, log: WireLog) -> None:
            super().__init__(log)
            self._lock = threading.Lock()
            self._backlog = log.backlogs.join() if log.backlogs else Backlog()
            inlet, pipe = os.pipe()
            with suppress(AttributeError, OSError):
                fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _ROOM)
            self._pid = os.fork()
            if not self._pid:
                try:
                    os.close(pipe)
                    self._work(inlet)
                    os._exit(0)
                finally:
                    os._exit(1)
            os.close(inlet)
            self._outbox = _Outbox(pipe)

        def take(self, stream: int, chunk: bytes, at: int = 0) -> None:
            with self._lock:
                if not self._outbox.broken:
                    self._outbox.put(_HEADER.pack(stream, self._backlog.take(), len(chunk)) + chunk)
                elif chunk:
                    self._log.mark_gap()

        def close(self) -> None:
            self.take(_STDIN, b"")
            with self._lock:
                self._outbox.close()
            with suppress(ChildProcessError):  # where SIGCHLD is ignored
                if os.waitpid(self._pid, 0)[1]:
                    self._log.mark_gap()
            self._log.close(ended=False)  # the last line is the other process's to write

        def _work(self, inlet: int) -> None:
            # It ends when the pipe does, and must not keep the client's streams open until then.
            os.setsid()
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
            for fd in (0, 1):
                os.close(fd)
            if sys.platform == "linux":  # so that waking up takes the processor from neither peer
                with suppress(OSError):
                    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            # Once it has freed a block this large, glibc keeps smaller ones, and each megabyte of a message
            # no longer costs 700 page faults.
            bytes(16 << 20)
            input_ended = False
            with io.BufferedReader(_PatientPipe(inlet), _ROOM) as pipe:
                while len(header := pipe.read(_HEADER.size)) == _HEADER.size:
                    stream, at, length = _HEADER.unpack(header)
                    if len(chunk := pipe.read(length)) < length:
                        break
                    self._backlog.reach(at)
                    LogWriter.take(self, stream, chunk, at)
                    self._backlog.reach(at + 1)
                    input_ended |= stream == _STDIN and not chunk
            # Many clients close a server's input and then kill it, and such a session has ended too.
            ended = input_ended and self._backlog.is_clear
            self._backlog.reach(sys.maxsize)
            LogWriter.close(self)
            self._log.close(ended=ended)
