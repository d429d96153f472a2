"""Requests that await an answer. Each leaves the table exactly once: answered, failed, cancelled or late."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from mcptaint.live.client.transport import Abort, TransportError, background
from mcptaint.protocol.messages import Message

Callback: TypeAlias = Callable[[Message | TransportError], None]


@dataclass(slots=True)
class Request:
    id: int
    method: str
    callback: Callback
    timeout: float
    deadline: float = 0.0
    abort: Abort | None = None


class Requests:
    """One thread serves all deadlines, and is woken only by one earlier than it already waits for."""

    def __init__(self, on_late: Callable[[Request], None]) -> None:
        self._on_late = on_late
        self._open: dict[int, Request] = {}
        self._changed = threading.Condition()
        self._wake_at = math.inf
        self._timing = False

    def add(self, request: Request) -> None:
        request.deadline = time.monotonic() + request.timeout
        with self._changed:
            self._open[request.id] = request
            if request.deadline < self._wake_at:
                self._wake_at = request.deadline
                self._changed.notify()
                if not self._timing:
                    self._timing = True
                    background(self._time)

    def get(self, id: int) -> Request | None:
        return self._open.get(id)

    def take(self, id: Any) -> Request | None:
        with self._changed:
            return self._open.pop(id, None) if type(id) in (int, float) else None

    def take_all(self) -> list[Request]:
        with self._changed:
            requests, self._open = list(self._open.values()), {}
            self._changed.notify()
        return requests

    def _time(self) -> None:
        while True:
            with self._changed:
                now = time.monotonic()
                late = [self._open.pop(id) for id, item in list(self._open.items()) if item.deadline <= now]
                self._wake_at = min((item.deadline for item in self._open.values()), default=math.inf)
                if not late:
                    if self._wake_at == math.inf:
                        self._timing = False
                        return
                    self._changed.wait(min(self._wake_at - now, 3600))
            for request in late:
                self._on_late(request)
