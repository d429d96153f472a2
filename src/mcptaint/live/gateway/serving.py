"""The gateway on this process's standard streams. Nothing but messages reaches standard output."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from contextlib import suppress

from mcptaint.live.client.stdio import read_lines
from mcptaint.live.client.transport import background
from mcptaint.live.gateway.config import Settings
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.router import Router
from mcptaint.protocol.framing import MAX_MESSAGE

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, name)]
_POLL = 0.5  # seconds between looks for edits, so that an idle client hears of them too
_LINGER = 10.0  # seconds for open requests after the end of input, as when a file is piped in


def serve(settings: Settings, guard: Guard, timeout: float) -> None:
    """Run until the client goes away or we are told to end."""
    ended, gone = threading.Event(), threading.Event()
    sys.stdout.flush()
    output = os.dup(1)
    os.dup2(2, 1)  # a user's rule may print

    def write(line: bytes) -> None:
        rest = memoryview(line + b"\n")
        try:
            while rest:
                rest = rest[os.write(output, rest) :]
        except OSError:
            gone.set()

    def read() -> None:
        try:
            with suppress(OSError):
                for line in read_lines(0, MAX_MESSAGE):
                    router.receive(line)
        finally:
            ended.set()

    for number in _ENDING:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    router = Router(settings, guard, write, timeout=timeout)
    try:
        background(read)
        while not (ended.wait(_POLL) or gone.is_set()):
            router.reload()
        deadline = time.monotonic() + _LINGER
        while not (router.hang_up() or gone.wait(0.01)) and time.monotonic() < deadline:
            pass
    finally:
        for number in _ENDING:  # clients send several, and the recording still needs its end mark
            signal.signal(number, signal.SIG_IGN)
        router.close()
