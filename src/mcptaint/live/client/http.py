"""MCP over streamable HTTP, in both eras, falling back to the HTTP+SSE transport of 2024-11-05.

Each message in flight has a thread. A request either has its answer delivered or ends in an error.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.parse import unquote, urlsplit

from mcptaint import __version__
from mcptaint.live.client.connections import Connections, Exchange, basic_authorization, describe
from mcptaint.live.client.transport import (
    Abort,
    Closed,
    Done,
    HttpError,
    Transport,
    TransportError,
    background,
    pauses,
)
from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.framing import SseEvent, SseParser, Truncated
from mcptaint.protocol.messages import kind, member, unbatch
from mcptaint.protocol.revisions import is_modern_error, request_revision

_STREAM = "text/event-stream"
_BROKEN = (OSError, HTTPException, ValueError)
_NO_SESSION = "HTTP 404: the server does not know this session"
_RESUMES = 3  # in a row, without a new event
_LINGER = 1.0  # seconds to wait for the end of an answered stream, so that its connection can be used again


class HttpTransport(Transport):
    """Raises `ValueError` for a bad URL.

    `timeout` limits connecting, and each exchange that awaits no answer; the client times requests.
    `authorize` gets the status and `WWW-Authenticate` of a 401 or 403, and returns a new `Authorization`
    value, or None; the request is then sent once more. For `trace`, see `Connections`.
    """

    is_http = True

    def __init__(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        session_id: str | None = None,
        timeout: float = 30.0,
        authorize: Callable[[int, str], str | None] | None = None,
        trace: Callable[[str], None] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.session_id = session_id
        self.keep_session = session_id is not None  # `close` ends only a session that we opened
        self._connections = Connections(url, timeout, trace)
        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        self._url = parts._replace(netloc=host).geturl()
        self._headers = {name.title(): value for name, value in (headers or {}).items()}
        if login:
            user, _, password = login.partition(":")
            self._headers.setdefault("Authorization", basic_authorization(unquote(user), unquote(password)))
        self._authorize, self._authorizing = authorize, threading.Lock()
        self._endpoint: str | None = None  # where HTTP+SSE takes messages
        self._active: set[Exchange] = set()
        self._numbers = itertools.count(1)

    def send(self, data: bytes, message: Any, headers: Mapping[str, str], done: Done) -> Abort:
        exchange = self._exchange()
        background(self._send, exchange, data, message, headers, done)
        return exchange.abort

    def listen(self, resumed: Callable[[], None]) -> None:
        if not self._endpoint:
            background(self._listen, self._exchange(), resumed)

    def close(self) -> None:
        for exchange in self._active.copy():
            exchange.abort()
        if self.session_id and not self.keep_session:
            with suppress(TransportError), self._using(self._exchange()) as exchange:
                exchange.request("DELETE", self._url, self._all_headers({}), None, 2.0)
            self.session_id = None
        self._connections.close()

    def _exchange(self) -> Exchange:
        self._active.add(exchange := Exchange(self._connections))
        return exchange

    @contextmanager
    def _using(self, exchange: Exchange) -> Iterator[Exchange]:
        try:
            yield exchange
        except _BROKEN as error:
            raise TransportError(f"the connection failed: {describe(error)}") from None
        finally:
            exchange.release()
            self._active.discard(exchange)

    def _send(
        self, exchange: Exchange, data: bytes, message: Any, extra: Mapping[str, str], done: Done
    ) -> None:
        try:
            try:
                with self._using(exchange):
                    self._post(exchange, data, message, extra)
            except HttpError as error:
                # 2025-03-26, "Backwards Compatibility": these statuses may mean the older transport.
                older = error.status in (400, 404, 405) and not is_modern_error(error.error)
                if not (older and member(message, "method") == "initialize" and self._fall_back()):
                    raise
                with self._using(exchange):
                    self._post(exchange, data, message, extra)
        except TransportError as error:
            done(error)
            if isinstance(error, Closed):
                self._peer.lost(error)
        else:
            done(None)

    def _post(self, exchange: Exchange, data: bytes, message: Any, extra: Mapping[str, str]) -> None:
        number, modern = next(self._numbers), request_revision(message)
        awaited = [item["id"] for item in unbatch(message) if kind(item) == "request"]
        headers = {"Content-Type": "application/json", "Accept": f"application/json, {_STREAM}", **extra}
        if modern:
            headers["Mcp-Protocol-Version"] = modern
        if self.tap:
            self.tap(C2S, data, message, exchange=number, **_logged(self._all_headers(headers)))
        silence = None if awaited else self._connections.timeout
        response = self._request(exchange, "POST", self._endpoint or self._url, headers, data, silence)
        fields = {"exchange": number, "status": response.status}
        if not 200 <= response.status < 300:
            return self._refused(exchange, response, awaited if modern else [], fields)
        if member(message, "method") == "initialize":
            self.session_id = response.getheader("Mcp-Session-Id")
        if _is_stream(response):
            self._stream(exchange, awaited, fields, resume=not modern)
        elif (body := self._body(exchange)).strip() and response.status != 202:
            value, reason = self._read(body, **fields)
            if value is None and (awaited or message is None):
                raise TransportError(f"the answer is {reason}")
            if value is not None:
                self._peer.received(value)
                _cross_off(awaited, value)
        elif self.tap:
            self.tap(S2C, **fields)
        if awaited and not self._endpoint:
            raise TransportError(f"the server's response (HTTP {response.status}) ended without an answer")
        return None

    def _refused(self, exchange: Exchange, response: HTTPResponse, awaited: list[Any], fields: Any) -> None:
        status, challenge = response.status, response.getheader("WWW-Authenticate", "")
        body = self._body(exchange)
        value, _ = self._read(body, auth_challenge=challenge, **fields)
        error = member(value, "error") if member(value, "jsonrpc") else None
        # Modern servers give ordinary errors, such as an unknown method, an HTTP status as well.
        if error and value.get("id") in awaited and status not in (401, 403):
            return self._peer.received(value)
        if status == 404 and self.session_id:
            self.session_id = None
            raise Closed(_NO_SESSION)
        detail = member(error, "message") or " ".join(body[:300].decode(errors="replace").split())
        text = f"HTTP {status} {response.reason}".strip() + (f": {detail}" if detail else "")
        raise HttpError(text, status, challenge, error)

    def _stream(self, exchange: Exchange, awaited: list[Any], fields: Any, resume: bool) -> None:
        last_id, retry, attempts = "", 1.0, 0
        while True:
            parser = SseParser(self.limit)
            with suppress(*_BROKEN):
                for event in _events(exchange, parser):
                    if event.name == "message" and event.data.strip():
                        _cross_off(awaited, self._deliver(event.data, **fields))
                    if isinstance(event.data, Truncated):
                        raise TransportError(f"the answer is larger than {self.limit:,} bytes")
                    if not awaited:
                        exchange.allow_silence(_LINGER)
            attempts = 0 if parser.last_id not in ("", last_id) else attempts + 1
            last_id, retry = parser.last_id or last_id, retry if parser.retry is None else parser.retry
            # 2025-11-25, "Resumability": a stream that ends early is picked up again with GET.
            if not (awaited and resume and last_id) or attempts >= _RESUMES or exchange.aborted.wait(retry):
                return
            if self._get(exchange, last_id) != 200:
                return

    def _listen(self, exchange: Exchange, resumed: Callable[[], None]) -> None:
        last_id, waits, worked, failed = "", pauses(), False, False
        while True:
            status = 0
            with suppress(TransportError, *_BROKEN):
                status = self._get(exchange, last_id)
            if status == 200:
                if failed:
                    resumed()
                parser = SseParser(self.limit)
                self._relay(_events(exchange, parser))
                last_id, waits, worked, failed = parser.last_id or last_id, pauses(), True, False
                pause = max(parser.retry or 1.0, 0.1)
            elif status == 404 and worked and self.session_id:
                self._peer.lost(Closed(_NO_SESSION))
                break
            elif status == 405 or (status in (400, 404, 406) and not worked):  # it has no such stream
                break
            else:  # a server may have forgotten the last event
                last_id, pause, failed = "" if 400 <= status < 500 else last_id, next(waits), True
            exchange.release()
            if exchange.aborted.wait(pause):
                break
        exchange.release()
        self._active.discard(exchange)

    def _fall_back(self) -> bool:
        """Open the HTTP+SSE stream, and say whether it named an endpoint."""
        ready, exchange = threading.Event(), self._exchange()

        def follow() -> None:
            with suppress(TransportError), self._using(exchange):
                events = _events(exchange, SseParser(self.limit))
                if self._get(exchange) == 200 and (first := next(events, None)) and first.name == "endpoint":
                    self._endpoint = self._connections.resolve(self._url, first.data.decode().strip())
                    ready.set()
                    self._relay(events)
            ready.set()
            if self._endpoint and not exchange.aborted.is_set():
                self._peer.lost(Closed("the server closed its event stream"))

        background(follow)
        if not ready.wait(min(self._connections.timeout, 5.0)):
            exchange.abort()
        return self._endpoint is not None

    def _relay(self, events: Iterator[SseEvent]) -> None:
        with suppress(*_BROKEN):
            for event in events:
                if event.name == "message" and event.data.strip():
                    self._deliver(event.data)

    def _get(self, exchange: Exchange, last_id: str = "") -> int:
        """Open a stream, and return the status. A success that is no stream counts as 405."""
        headers = {"Accept": _STREAM} | ({"Last-Event-Id": last_id} if last_id else {})
        response = self._request(exchange, "GET", self._url, headers, None, None)
        return 405 if response.status < 300 and not _is_stream(response) else response.status

    def _request(
        self,
        exchange: Exchange,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        silence: float | None,
    ) -> HTTPResponse:
        sent = self._all_headers(headers)
        response = exchange.request(method, url, sent, body, silence)
        if response.status not in (401, 403) or not self._authorize:
            return response
        # A refresh token may work only once, so concurrent requests share one refresh.
        with self._authorizing:
            if self._headers.get("Authorization") == sent.get("Authorization"):
                if not (
                    fresh := self._authorize(response.status, response.getheader("WWW-Authenticate", ""))
                ):
                    return response
                self._headers = self._headers | {"Authorization": fresh}
        return exchange.request(method, url, self._all_headers(headers), body, silence)

    def _all_headers(self, extra: Mapping[str, str]) -> dict[str, str]:
        headers = {"User-Agent": f"mcptaint/{__version__}"}
        if self.session_id:
            headers["Mcp-Session-Id"] = self.session_id
        if self.revision:
            headers["Mcp-Protocol-Version"] = self.revision
        return headers | {name.title(): value for name, value in extra.items()} | self._headers

    def _body(self, exchange: Exchange) -> bytes:
        body = bytearray()
        for chunk in exchange.chunks():
            body += chunk
            if len(body) > self.limit:
                return Truncated(body[: self.limit])
        return bytes(body)


def _events(exchange: Exchange, parser: SseParser) -> Iterator[SseEvent]:
    for chunk in exchange.chunks():
        yield from parser.feed(chunk)


def _is_stream(response: HTTPResponse) -> bool:
    return response.getheader("Content-Type", "").lower().startswith(_STREAM)


def _cross_off(awaited: list[Any], value: Any) -> None:
    for message in unbatch(value):
        if kind(message) == "response" and message.get("id") in awaited:
            awaited.remove(message["id"])


def _logged(headers: Mapping[str, str]) -> dict[str, Any]:
    """The envelope's fields for a request's routing headers."""
    parameters = [{"name": name, "value": headers[name]} for name in headers if name.startswith("Mcp-Param-")]
    return {
        "mcp_method": headers.get("Mcp-Method"),
        "mcp_name": headers.get("Mcp-Name"),
        "mcp_protocol_version": headers.get("Mcp-Protocol-Version"),
        "mcp_param_headers": parameters,
    }
