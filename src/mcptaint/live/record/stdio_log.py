"""Turning the chunks of a stdio session into log lines, in the order in which they were handed over.

Parsing and encoding a message in the path of the traffic doubles a fast server's round trip. So where it can,
a second process does it. That one also outlives a killed recorder for long enough to finish the log.
"""

from __future__ import annotations

import io
import os
import signal
import struct
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from mcptaint.live.record.wire_log import WireLog
from mcptaint.protocol.envelope import C2S, S2C, STDERR
from mcptaint.protocol.framing import LineSplitter

DIRECTIONS = (C2S, S2C, STDERR)  # by the number of the standard stream

_HEADER = struct.Struct("<BQI")  # stream, time, length
_ROOM = 1 << 20  # in the pipe, where the system allows it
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


def open_writer(log: WireLog, in_step: bool) -> LogWriter:
    """With `in_step`, a message is in the log before it is forwarded. Call this before starting any thread."""
    if sys.platform != "win32" and not in_step:
        with suppress(OSError):
            return _WriterProcess(log)
    return LogWriter(log)


if sys.platform != "win32":
    import fcntl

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
            inlet, self._pipe = os.pipe()
            with suppress(AttributeError, OSError):
                fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, _ROOM)
            self._pid = os.fork()
            if not self._pid:
                try:
                    self._work(inlet)
                    os._exit(0)
                finally:
                    os._exit(1)
            os.close(inlet)

        def take(self, stream: int, chunk: bytes, at: int = 0) -> None:
            data = _HEADER.pack(stream, time.time_ns(), len(chunk)) + chunk
            with self._lock:
                try:
                    while (written := os.write(self._pipe, data)) < len(data):
                        data = data[written:]
                except OSError:
                    if chunk:
                        self._log.mark_gap()

        def close(self) -> None:
            with self._lock:
                os.close(self._pipe)
                self._pipe = -1
            with suppress(ChildProcessError):  # where SIGCHLD is ignored
                if os.waitpid(self._pid, 0)[1]:
                    self._log.mark_gap()

        def _work(self, inlet: int) -> None:
            # It ends when the pipe does, and must not keep the client's streams open until then.
            os.setsid()
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
            for fd in (0, 1, self._pipe):
                os.close(fd)
            if sys.platform == "linux":  # so that waking up takes the processor from neither peer
                with suppress(OSError):
                    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            # Once it has freed a block this large, glibc keeps smaller ones, and each megabyte of a message
            # no longer costs 700 page faults.
            bytes(16 << 20)
            with io.BufferedReader(_PatientPipe(inlet), _ROOM) as pipe:
                while len(header := pipe.read(_HEADER.size)) == _HEADER.size:
                    stream, at, length = _HEADER.unpack(header)
                    LogWriter.take(self, stream, pipe.read(length), at)
            LogWriter.close(self)
            self._log.close()
