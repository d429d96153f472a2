"""The stdio recorder: a server behind our own standard streams, which neither side can tell from the server.

Bytes are forwarded as they come. The chunk that completes a message is forwarded only after the message is
logged, so an answer never precedes its request, and a kill loses nothing that a peer has received.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from mcptaint.live.log import WireLog
from mcptaint.live.process import Child
from mcptaint.live.transport import background
from mcptaint.protocol.envelope import C2S, S2C, STDERR
from mcptaint.protocol.framing import LineSplitter

_CHUNK = 1 << 16
_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK")


def relay(command: Sequence[str], log: WireLog) -> int:
    """Run a server to its end and return its `returncode`. Raises `OSError` if it cannot start."""
    if sys.platform == "win32":
        import msvcrt

        for fd in range(3):
            msvcrt.setmode(fd, os.O_BINARY)
    parent = os.getppid()
    child = Child(command, stderr=subprocess.PIPE)
    assert child.stderr
    with child.stdin:  # `Child.stop` could close it under the pump, and its number be used again
        requests = _Pump(C2S, 0, os.dup(child.stdin.fileno()), log)
    answers = _Pump(S2C, child.stdout.fileno(), 1, log)
    remarks = _Pump(STDERR, child.stderr.fileno(), 2, log)

    def pass_requests() -> None:
        requests.run()
        # A server may go on answering after the end of its input, but not once no one is listening.
        if _await_departure(parent):
            child.stop()

    def pass_answers() -> None:
        if not answers.run():
            child.stop()

    with _forwarding_signals(child):
        background(pass_requests)
        outputs = [(answers, background(pass_answers)), (remarks, background(remarks.run))]
        child.process.wait()
    code = child.stop()
    for pump, thread in outputs:
        # A slow client is waited for. A daemon that inherited the pipe and keeps it open is not.
        seen = -1
        while thread.is_alive() and (pump.steps != seen or seen % 2):
            seen = pump.steps
            thread.join(0.5)
    return code


class _Pump:
    def __init__(self, direction: str, source: int, sink: int, log: WireLog) -> None:
        self._direction, self._source, self._sink, self._log = direction, source, sink, log
        self.steps = 0  # odd while a chunk is in hand

    def run(self) -> bool:
        """Copy to the end of the source, and return True; or until the sink breaks. Then close both."""
        direction, source, sink, write = self._direction, self._source, self._sink, self._log.write
        splitter, delivered = LineSplitter(), True
        while chunk := _read(source):
            self.steps += 1
            for line in splitter.feed(chunk):
                if line and not line.isspace():
                    write(direction, line)
            if not _write(sink, chunk) and direction != STDERR:
                delivered = False
                break
            self.steps += 1
        if (rest := splitter.close()).strip():
            write(direction, rest)
        if direction != STDERR:
            _hang_up(source)
            _hang_up(sink)
        return delivered


def _read(fd: int) -> bytes:
    while True:
        try:
            return os.read(fd, _CHUNK)
        except BlockingIOError:  # the client chose the mode, and may share it
            select.select([fd], [], [])
        except OSError:
            return b""


def _write(fd: int, data: bytes) -> bool:
    while data:
        try:
            data = data[os.write(fd, data) :]
        except BlockingIOError:
            select.select([], [fd], [])
        except OSError:
            return False
    return True


def _hang_up(fd: int) -> None:
    """Close what a descriptor leads to, and keep its number taken."""
    with suppress(OSError), open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), fd)


def _await_departure(parent: int) -> bool:
    """Block until no one reads our output any more. False where that cannot be known."""
    if sys.platform == "win32":
        return False
    watch = select.poll()
    watch.register(1, 0)  # errors and hang-ups are always reported
    while not watch.poll(500) and os.getppid() == parent:
        pass
    return True


@contextmanager
def _forwarding_signals(child: Child) -> Iterator[None]:
    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # What we were told to ignore, as under nohup, the server has been told too.
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, lambda number, _: child.signal(number)) for number in heeded}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
