"""How far a long scan has come, on standard error."""

from __future__ import annotations

import sys
import time
from typing import Self

from mcptaint.cli import complain


class Progress:
    """Silent for short scans. Then one changing line on a terminal, and a line now and then in a CI log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (1 if self._terminal else 15)
        self._width = 0

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + (0.2 if self._terminal else 15)
        line = f"scanned {done / 1e6:,.0f} MB" + (
            f" of {total / 1e6:,.0f} ({done / total:.0%})" if total else ""
        )
        if self._terminal:
            self._width = max(self._width, len(line))
            print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
        else:
            complain(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
