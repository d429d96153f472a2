"""Joins the program to its terminal."""

from __future__ import annotations

import time

from mcptaint.view.app import App
from mcptaint.view.console import Console

# Seconds: to wait for a key, between drawings, and at most without one.
_IDLE, _FRAME, _CLOCK = 0.1, 0.08, 1.0


def run(app: App, console: Console) -> None:
    drawn, changed = 0.0, True
    while app.running:
        worked = app.work()
        changed |= worked
        since = time.monotonic() - drawn
        if console.stale or since > _CLOCK or (changed and (since > _FRAME or not worked)):
            size = console.size
            console.draw(app.draw(*size), size)
            drawn, changed = time.monotonic(), False
        # A job may be waiting for a thread, which a loop without rest would starve.
        for key in console.keys(0.005 if app.waiting else 0 if worked else _IDLE):
            if key == "ctrl-l":
                console.forget()
            app.press(key)
            drawn = 0.0
        if app.clipboard is not None:
            console.copy(app.clipboard)
            app.clipboard = None
