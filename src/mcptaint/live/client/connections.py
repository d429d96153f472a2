"""HTTP requests to one origin, on kept-alive connections that another thread can cut.

Nothing is ever sent to another origin: not the headers, and not the body, whose arguments may be as secret.
A request is never sent twice after a broken connection, since a tool may already have run.
"""

from __future__ import annotations

import base64
import http.client
import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from mcptaint.live.client.transport import TransportError

_IDLE = 3.0  # seconds; Node and uvicorn drop an idle connection after 5
_REDIRECTS = 5


def origin(url: str) -> tuple[str, str, int]:
    """Scheme, host and port. Raises `ValueError` unless the URL is http or https."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "\\" in parts.netloc:
        raise ValueError("expected a URL that starts with http:// or https://")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


class Connections:
    """`trace` is given each request line, status line and header as it passes, credentials included."""

    def __init__(self, url: str, timeout: float, trace: Callable[[str], None] | None = None) -> None:
        self.origin, self.timeout, self.trace = origin(url), timeout, trace
        self._idle: list[tuple[http.client.HTTPConnection, float]] = []
        self._tls: Any = None

    def resolve(self, base: str, reference: str) -> str:
        """A URL that the server named; it must be the server's own."""
        with suppress(ValueError):
            if origin(url := urljoin(base, reference)) == self.origin:
                return url
        where = reference.partition("?")[0][:200]
        raise TransportError(f"the server points to another origin, {where}; use that URL if you trust it")

    def take(self) -> http.client.HTTPConnection:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < _IDLE and not _readable(connection.sock):
                    return connection
                connection.close()
        scheme, host, port = self.origin
        if scheme == "http":
            connection = http.client.HTTPConnection(host, port, self.timeout)
        else:
            import ssl

            self._tls = self._tls or ssl.create_default_context()
            connection = http.client.HTTPSConnection(host, port, timeout=self.timeout, context=self._tls)
        try:
            connection.connect()
        except (OSError, UnicodeError) as error:
            raise TransportError(f"cannot connect to {host}:{port}: {describe(error)}") from None
        return connection

    def give(self, connection: http.client.HTTPConnection) -> None:
        self._idle.append((connection, time.monotonic()))

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection, _ in idle:
            connection.close()


class Exchange:
    """Requests that one thread makes in turn, until any thread calls `abort`."""

    def __init__(self, connections: Connections) -> None:
        self.aborted = threading.Event()
        self._connections = connections
        self._lock = threading.Lock()
        self._connection: http.client.HTTPConnection | None = None
        self._socket: socket.socket | None = None  # the connection forgets it when a response ends by closing
        self._response: http.client.HTTPResponse | None = None
        self._complete = False

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, timeout: float | None
    ) -> http.client.HTTPResponse:
        """The response, after redirects within the origin. `timeout` is the longest silence allowed."""
        trace = self._connections.trace
        for _ in range(_REDIRECTS):
            self.release()
            connection = self._connections.take()
            with self._lock:
                self._connection, self._socket = connection, connection.sock
            if self.aborted.is_set():
                raise TransportError("cancelled")
            self.allow_silence(timeout)
            parts = urlsplit(url)
            target = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), "%/:=&?~+!$,;'@()*[]")
            if trace:
                for line in (f"{method} {url}", *(f"{name}: {value}" for name, value in headers.items())):
                    trace(f"> {line}")
            connection.request(method, target, body, headers)
            response = self._response = connection.getresponse()
            if trace:
                trace(f"< {response.status} {response.reason}")
                for name, value in response.getheaders():
                    trace(f"< {name}: {value}")
            if response.status not in (301, 302, 307, 308) or not (to := response.getheader("Location")):
                return response
            url = self._connections.resolve(url, to)
        raise TransportError("too many redirects")

    def chunks(self) -> Iterator[bytes]:
        """The body of the latest response, as it arrives."""
        assert self._response
        while chunk := self._response.read1(1 << 18):
            yield chunk
        if self._response.length:
            raise http.client.IncompleteRead(b"")
        self._complete = True

    def allow_silence(self, seconds: float | None) -> None:
        with suppress(OSError):
            if self._socket:
                self._socket.settimeout(seconds)

    def abort(self) -> None:
        with self._lock, suppress(OSError):
            self.aborted.set()
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def release(self) -> None:
        with self._lock:
            connection, self._connection, self._socket = self._connection, None, None
        if self._response:
            self._response.close()
        if connection and connection.sock and self._complete and not self.aborted.is_set():
            self._connections.give(connection)
        elif connection:
            connection.close()
        self._response, self._complete = None, False


def basic_authorization(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return "the response was cut short" if isinstance(error, http.client.IncompleteRead) else "invalid HTTP"


def _readable(connection: socket.socket) -> bool:
    """An idle connection with something to read has been closed by the server."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(0))
