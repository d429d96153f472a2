"""The stdio recorder: a server behind our own standard streams, which neither side can tell from the server.

Bytes are forwarded as they come, each chunk only after the writer has it, so an answer never precedes its request.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from mcptaint.live.client.transport import background
from mcptaint.live.process import Child
from mcptaint.live.record.stdio_log import LogWriter, open_writer
from mcptaint.live.record.wire_log import WireLog

_STDIN, _STDOUT, _STDERR = range(3)
_CHUNK = 1 << 16
_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK")


def reserve_standard_streams() -> None:
    """If one is closed, the log would get its number, and with it the server's output."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= _STDERR:
        pass
    os.close(spare)


def record(command: Sequence[str], log: WireLog) -> int:
    """Run a server to its end and return its `returncode`. Raises `OSError` if it cannot start."""
    with closing(open_writer(log)) as writer:
        return _relay(command, writer)


def exit_like(returncode: int) -> int:
    """The client sees the server's exit code, or the same signal that ended it."""
    if returncode >= 0:
        return returncode
    with suppress(OSError):
        signal.signal(-returncode, signal.SIG_DFL)
    os.kill(os.getpid(), -returncode)
    return 128 - returncode


def _relay(command: Sequence[str], writer: LogWriter) -> int:
    if sys.platform == "win32":
        import msvcrt

        for fd in range(3):
            msvcrt.setmode(fd, os.O_BINARY)
    parent = os.getppid()
    child = Child(command, stderr=subprocess.PIPE)
    assert child.stderr
    with child.stdin:  # `Child.stop` could close it under the pump, and its number be used again
        requests = _Pump(_STDIN, os.dup(child.stdin.fileno()), writer)
    answers = _Pump(_STDOUT, child.stdout.fileno(), writer)
    remarks = _Pump(_STDERR, child.stderr.fileno(), writer)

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
    """Copies between one of our standard streams and the server's end of it."""

    def __init__(self, stream: int, server: int, writer: LogWriter) -> None:
        self._stream, self._server, self._writer = stream, server, writer
        self.steps = 0  # odd while a chunk is in hand

    def run(self) -> bool:
        """Copy to the end of the source, and return True; or until the sink breaks. Then close both."""
        stream, take = self._stream, self._writer.take
        source, sink = (self._server, stream) if stream else (stream, self._server)
        delivered = True
        while delivered and (chunk := _read(source)):
            self.steps += 1
            take(stream, chunk)
            delivered = _write(sink, chunk) or stream == _STDERR
            self.steps += 1
        take(stream, b"")
        if stream != _STDERR:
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
    while True:
        try:
            if (written := os.write(fd, data)) == len(data):
                return True
            data = data[written:]
        except BlockingIOError:
            select.select([], [fd], [])
        except OSError:
            return False


def _hang_up(fd: int) -> None:
    """Close what a descriptor leads to, and keep its number taken."""
    with suppress(OSError), open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), fd)


def _await_departure(parent: int) -> bool:
    """Block until no one reads our output any more. False where that cannot be known."""
    if sys.platform == "win32":
        return False
    watch = select.poll()
    watch.register(_STDOUT, 0)  # errors and hang-ups are always reported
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
