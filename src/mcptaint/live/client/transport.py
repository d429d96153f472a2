"""What the stdio and HTTP transports share. A transport carries messages and never blocks its sender."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol, TypeAlias

from mcptaint.protocol.envelope import S2C
from mcptaint.protocol.framing import MAX_MESSAGE, Truncated
from mcptaint.protocol.messages import parse, parse_strict


class TransportError(Exception):
    """A request got no answer. The text may quote the server, so print it with `terminal.safe`."""


class TimedOut(TransportError):
    pass


class Closed(TransportError):
    """The server or its session is gone. To reconnect, make a new transport and client."""


class HttpError(TransportError):
    def __init__(self, text: str, status: int, challenge: str = "", error: Any = None) -> None:
        super().__init__(text)
        self.status = status
        self.challenge = challenge  # WWW-Authenticate
        self.error = error  # the JSON-RPC error in the body, if any


class Tap(Protocol):
    """Sees each message before it is sent or handled, with its envelope fields. `WireLog.write` is one."""

    def __call__(self, direction: str, data: bytes = b"", value: Any = None, /, **fields: Any) -> None: ...


class Peer(Protocol):
    """Whoever uses a transport. It is called on the transport's threads."""

    def received(self, value: Any) -> None: ...
    def unreadable(self, data: bytes, reason: str) -> None: ...
    def lost(self, error: Closed) -> None: ...


Done: TypeAlias = Callable[[TransportError | None], None]
Abort: TypeAlias = Callable[[], None]


class Transport:
    """`strict` refuses repeated keys and NaN; `limit` is the size of the largest message, in bytes."""

    is_http = False
    _peer: Peer

    def __init__(self, *, tap: Tap | None = None, strict: bool = False, limit: int = MAX_MESSAGE) -> None:
        self.tap, self.limit = tap, limit
        self.revision: str | None = None  # set by the client once it is agreed
        self._parse = parse_strict if strict else parse

    def start(self, peer: Peer) -> None:
        self._peer = peer

    def send(self, data: bytes, message: Any, headers: Mapping[str, str], done: Done) -> Abort | None:
        """Send `data`, which encodes `message`. `done` is called when the transport has no more to do."""
        raise NotImplementedError

    def listen(self, resumed: Callable[[], None]) -> None:
        """Receive what a legacy server sends unasked, where that takes a stream of its own.

        `resumed` is called when the stream is back after a failure, in which messages may have been lost.
        """

    def close(self) -> None:
        raise NotImplementedError

    def _read(self, data: bytes, **fields: Any) -> tuple[Any, str]:
        """Parse and tap what the server sent. Returns the value, or None and the reason."""
        value, reason = None, "not a JSON-RPC message"
        if isinstance(data, Truncated):
            reason = f"larger than {self.limit:,} bytes"
        else:
            try:
                value = self._parse(data)
            except ValueError as error:
                reason = f"not valid JSON ({error})"
        if self.tap:
            self.tap(S2C, data, value, **fields)
        return value, reason

    def _deliver(self, data: bytes, **fields: Any) -> Any:
        value, reason = self._read(data, **fields)
        if value is None:
            self._peer.unreadable(data, reason)
        else:
            self._peer.received(value)
        return value


def pauses() -> Iterator[float]:
    """The seconds to wait after each failure in a row."""
    yield from (0.5, 1, 2, 4, 8, 15, 30)
    yield from itertools.repeat(60)


def background(work: Callable[..., object], *arguments: Any) -> threading.Thread:
    """Start a thread that does not keep the process alive."""
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
