"""The terminal itself. However the program ends or stops, short of SIGKILL, it is left as it was found.

Keys come from the controlling terminal, so standard input is free to carry a log.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from base64 import b64encode
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self

from mcptaint.errors import UserError
from mcptaint.view.keys import Keys
from mcptaint.view.text import Line, render

# The other screen, no cursor, no wrapping (so a misjudged width cannot scroll), and pastes marked as such.
ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
LEAVE = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
_SEQUENCE_WAIT = 0.03  # seconds after which a lone ESC is the key itself
_ADVICE = "`mcptaint export -T text LOG` prints the messages instead"


class Ended(BaseException):
    """A signal that ends the program, raised so that all is cleaned up on the way out."""

    def __init__(self, number: int) -> None:
        self.number = number


if sys.platform == "win32":
    import ctypes
    import msvcrt

    _SCAN_CODES = {"H": "A", "P": "B", "M": "C", "K": "D", "G": "H", "O": "F", "I": "5~", "Q": "6~"}
    _ESCAPES = 0x5  # ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING

    class _Device:
        encoding = "utf-8"

        def __init__(self) -> None:
            self._kernel = ctypes.WinDLL("kernel32")
            self._handle = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdout.fileno()))
            self._mode = ctypes.c_ulong()
            if not self._kernel.GetConsoleMode(self._handle, ctypes.byref(self._mode)):
                raise OSError

        def take(self) -> None:
            if not self._kernel.SetConsoleMode(self._handle, self._mode.value | _ESCAPES):
                raise UserError(f"this console cannot draw a full screen; {_ADVICE}")

        def give_back(self) -> None:
            self._kernel.SetConsoleMode(self._handle, self._mode)

        def read(self, timeout: float) -> bytes:
            deadline, text = time.monotonic() + timeout, ""
            while not msvcrt.kbhit() and time.monotonic() < deadline:
                time.sleep(0.01)
            while msvcrt.kbhit():
                char = msvcrt.getwch()
                if char == "\0" or (char == "\xe0" and msvcrt.kbhit()):  # alone, the latter is a letter
                    char = f"\x1b[{_SCAN_CODES.get(msvcrt.getwch(), '~')}"
                text += char
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").encode()

        def close(self) -> None:
            pass

else:
    import select
    import termios

    class _Device:
        def __init__(self) -> None:
            self.encoding = sys.stdout.encoding
            self._fd = os.dup(0) if os.isatty(0) else os.open("/dev/tty", os.O_RDWR)
            self._saved: list[Any] | None = None

        def take(self) -> None:
            with suppress(termios.error):
                mode = termios.tcgetattr(self._fd)
                self._saved = self._saved or [*mode[:6], list(mode[6])]
                mode[0] &= ~termios.IXON
                # ISIG stays, so Ctrl-C and Ctrl-Z work even in the middle of a long step.
                mode[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
                mode[6][termios.VMIN], mode[6][termios.VTIME] = 1, 0
                termios.tcsetattr(self._fd, termios.TCSANOW, mode)

        def give_back(self) -> None:
            if self._saved:
                with suppress(termios.error):  # the terminal is gone
                    termios.tcsetattr(self._fd, termios.TCSAFLUSH, self._saved)

        def read(self, timeout: float) -> bytes:
            if not select.select([self._fd], [], [], timeout)[0]:  # macOS cannot `poll` a terminal
                return b""
            with suppress(OSError):
                if data := os.read(self._fd, 4096):
                    return data
            raise Ended(signal.SIGHUP)

        def close(self) -> None:
            os.close(self._fd)


def require_terminal() -> None:
    if not sys.stdout.isatty():
        raise UserError(
            f"view needs a terminal, and standard output is not one (over ssh, use -t); {_ADVICE}"
        )
    if os.environ.get("TERM") == "dumb":
        raise UserError(f"view needs a terminal that can move its cursor, and TERM is dumb; {_ADVICE}")


class Console:
    """A context manager, which turns the signals that end a program into `Ended` for as long as it is open."""

    def __init__(self) -> None:
        try:
            self._device = _Device()
        except OSError:
            raise UserError(f"view needs a terminal to read keys from; {_ADVICE}") from None
        self._keys = Keys(self._device.encoding)
        self._colour = not os.environ.get("NO_COLOR")
        self._rows: list[str] = []
        self._size = (0, 0)
        self._taken = self._ending = False
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        self._undo.callback(self._device.close)
        handlers: dict[str, Any] = dict.fromkeys(
            ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"), self._end
        )
        handlers |= {"SIGTSTP": self._suspend, "SIGCONT": self._resume}
        for name, handler in handlers.items():
            if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
                self._undo.callback(signal.signal, number, signal.signal(number, handler))
        self._undo.callback(self._give_back)
        return self

    def __exit__(self, *_: object) -> None:
        self._ending = True
        self._undo.close()

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows. A serial line may not know them."""
        with suppress(OSError):
            columns, rows = os.get_terminal_size(sys.stdout.fileno())
            return columns or 80, rows or 24
        return 80, 24

    @property
    def stale(self) -> bool:
        return not self._rows or self.size != self._size

    def forget(self) -> None:
        """Draw every row again."""
        self._rows = []

    def draw(self, lines: Sequence[Line], size: tuple[int, int]) -> None:
        """The first drawing takes over the terminal."""
        if not self._taken:
            self._taken, self._rows = True, []
            self._device.take()
            self._write(ENTER)
        before = self._rows if size == self._size else []
        self._size, self._rows = size, [render(line, size[0], self._colour) for line in lines]
        changed = [pair for pair in enumerate(self._rows) if before[pair[0] : pair[0] + 1] != [pair[1]]]
        self._write("".join(f"\x1b[{number + 1}H\x1b[2K{row}" for number, row in changed))

    def keys(self, timeout: float) -> list[str]:
        keys = self._keys.feed(self._device.read(timeout))
        while self._keys.held:
            keys += self._keys.feed(self._device.read(_SEQUENCE_WAIT))
        return keys

    def copy(self, text: str) -> None:
        """OSC 52, which also works over ssh."""
        self._write(f"\x1b]52;c;{b64encode(text.encode(errors='backslashreplace')).decode()}\a")

    def _write(self, text: str) -> None:
        if sys.platform == "win32":  # only the text layer speaks Unicode to a console
            print(text, end="", flush=True)
            return
        # Unbuffered, as a signal handler may not enter a buffered stream that it interrupted.
        data = text.encode(sys.stdout.encoding, "replace")
        while data and self._taken:
            data = data[os.write(sys.stdout.fileno(), data) :]

    def _give_back(self) -> None:
        if self._taken:
            with suppress(OSError):
                self._write(LEAVE)
            self._device.give_back()
            self._taken, self._rows = False, []

    def _end(self, number: int, _: object) -> None:
        if not self._ending:  # a second signal must not cut the clean-up short
            self._ending = True
            raise Ended(number)

    def _suspend(self, number: int, _: object) -> None:
        self._give_back()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
        signal.signal(number, self._suspend)

    def _resume(self, *_: object) -> None:
        """After SIGSTOP, which gives no warning, the shell has put the terminal in its own mode."""
        if self._taken:
            self._device.take()
            self._write(ENTER.partition("h")[2])
            self.forget()
