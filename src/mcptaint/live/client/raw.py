"""Sending bytes exactly as given, with no opening: for trying a server with what a client would never send."""

from __future__ import annotations

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mcptaint.live.client.transport import Closed, TimedOut, Transport, TransportError
from mcptaint.protocol.messages import Message, kind, member, parse, unbatch
from mcptaint.protocol.revisions import request_revision, routing_headers

_SENT = object()


class _Inbox(queue.SimpleQueue[Any]):
    def received(self, value: Any) -> None:
        for message in unbatch(value):
            self.put(message)

    def unreadable(self, data: bytes, reason: str) -> None:
        pass

    def lost(self, error: Closed) -> None:
        self.put(error)


def send_raw(transport: Transport, data: bytes, timeout: float) -> Iterator[Message]:
    """Start the transport, and yield what the server sends until it has answered."""
    value: Any = None
    with suppress(ValueError):
        value = parse(data)
    kinds = [kind(message) for message in unbatch(value)]
    awaited = kinds.count("request") + kinds.count("invalid")
    headers = (
        routing_headers(value) if request_revision(value) and isinstance(member(value, "method"), str) else {}
    )
    if not transport.is_http:
        data = data.replace(b"\r", b"").replace(b"\n", b"")  # a line end would make two messages of it
    transport.start(inbox := _Inbox())
    transport.send(data, value, headers, lambda error: inbox.put(error or _SENT))
    deadline, sent = time.monotonic() + timeout, False
    while not sent or (awaited > 0 and not transport.is_http):
        try:
            item = inbox.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            raise TimedOut(f"no answer within {timeout:g} s") from None
        if isinstance(item, TransportError):
            raise item
        if item is _SENT:
            sent = True
        elif kind(item) != "invalid":
            awaited -= kind(item) == "response"
            yield item
