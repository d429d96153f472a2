"""The HTTP recorder: a reverse proxy for one server.

Bodies pass unchanged and as they come, and a message is logged before its last byte is forwarded. Requests go
to the target's origin and nowhere else. What is not MCP, such as an OAuth exchange, passes without a trace.
"""

from __future__ import annotations

import http.client
import ipaddress
import itertools
import re
import selectors
import socket
import socketserver
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from email.message import Message as Headers
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from mcptaint.live.client.connections import Connections, Exchange, describe
from mcptaint.live.client.transport import TransportError, background
from mcptaint.live.record.proxy_logs import ClientLogs, ExchangeLog
from mcptaint.live.record.wire_log import WireLog
from mcptaint.protocol.framing import MAX_MESSAGE
from mcptaint.protocol.messages import parse, unbatch

# RFC 9110, section 7.6.1. Without Accept-Encoding the answer comes uncompressed, and can be logged.
_HOP_BY_HOP = frozenset(
    "connection keep-alive proxy-connection proxy-authorization te trailer transfer-encoding upgrade "
    "host expect accept-encoding".split()
)
_CONNECT = 30.0  # seconds; an answer may take any time


class Proxy(socketserver.ThreadingTCPServer):
    """Listens once constructed. `open_log` is given a run id; `hosts` are names to accept besides loopback."""

    daemon_threads = True
    request_queue_size = 128
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # on Windows it would share the port

    def __init__(
        self,
        target: str,
        address: tuple[str, int],
        open_log: Callable[[str], WireLog],
        hosts: Collection[str] = (),
    ) -> None:
        self.upstream, self.target = Connections(target, _CONNECT), urlsplit(target)
        self.logs = ClientLogs(open_log)
        self.hosts = {name.lower() for name in (*hosts, address[0], "localhost")}
        self.numbers = itertools.count(1)
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _Handler)

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"

    def server_close(self) -> None:
        super().server_close()
        self.upstream.close()
        self.logs.close()

    def admits(self, host: str, origin: str | None) -> bool:
        """A web page reaches a local port from its own origin, or under its own name by DNS rebinding."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            page = "localhost" if origin is None else urlsplit(origin).hostname or ""
            everywhere = ipaddress.ip_address(self.socket.getsockname()[0]).is_unspecified
            return self._is_ours(name, any_address=everywhere) and self._is_ours(page, any_address=False)
        return False

    def _is_ours(self, name: str, any_address: bool) -> bool:
        return name in self.hosts or ipaddress.ip_address(name).is_loopback or any_address

    def destination(self, requested: str) -> tuple[str, bool]:
        """The URL for a request's path, and whether that is the target itself."""
        path, _, query = requested.partition("?")
        target = self.target
        if target.path.strip("/") and path.rstrip("/") in ("", "/mcp"):
            path = target.path
        if endpoint := path == (target.path or "/"):
            query = "&".join(filter(None, (target.query, query)))
        return f"{target.scheme}://{target.netloc}{path}{query and '?'}{query}", endpoint


class _Refusal(Exception):
    """A status and its reason."""


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    _run = ""  # of this connection's client

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def _serve(self) -> None:
        try:
            if not self.server.admits(self.headers.get("Host", ""), self.headers.get("Origin")):
                raise _Refusal(403, "this Host or Origin is not allowed; see --allow-host")
            if not self.path.startswith("/"):
                raise _Refusal(400, "this is a reverse proxy; ask for a path")
            body = self._body()
        except _Refusal as refusal:
            self._refuse(*refusal.args)
            return
        url, endpoint = self.server.destination(self.path)
        if not (endpoint or "text/event-stream" in self.headers.get("Accept", "") or _is_rpc(body)):
            self._forward(url, body, ExchangeLog(None, {}))
            return
        logs, (host, port) = self.server.logs, self.client_address[:2]
        self._run = self._run or logs.run_of(host, port, self.connection.getsockname()[1])
        with logs.using(self._run, self.headers.get("Mcp-Session-Id")) as (run, log):
            record = ExchangeLog(log, {"conn_id": f"{host}:{port}", "exchange": next(self.server.numbers)})
            record.request(url, self.headers, body)
            self._forward(url, body, record, run)

    do_GET = do_POST = do_DELETE = do_PUT = do_PATCH = do_HEAD = do_OPTIONS = _serve

    def _body(self) -> bytes | None:
        too_large = _Refusal(413, f"the body is larger than the limit of {MAX_MESSAGE >> 20} MiB")
        if "chunked" in self.headers.get("Transfer-Encoding", "").lower():
            body = bytearray()
            while size := _number(self.rfile.readline(1024).partition(b";")[0].decode("latin-1"), 16):
                if len(body) + size > MAX_MESSAGE:
                    raise too_large
                body += self._exactly(size + 2)[:-2]
            while self.rfile.readline(1 << 16).strip():  # trailers
                pass
            return bytes(body)
        if "Content-Length" not in self.headers:
            return None
        if (size := _number(self.headers["Content-Length"], 10)) > MAX_MESSAGE:
            raise too_large
        return self._exactly(size)

    def _exactly(self, size: int) -> bytes:
        if len(data := self.rfile.read(size)) < size:
            raise _Refusal(400, "the body was cut short")
        return data

    def _forward(self, url: str, body: bytes | None, record: ExchangeLog, run: str = "") -> None:
        headers: dict[str, str] = {}
        for name, value in _end_to_end(self.headers):
            joint = "; " if name.lower() == "cookie" else ", "
            if name.lower() != "content-length":
                headers[name] = headers[name] + joint + value if name in headers else value
        exchange, done = Exchange(self.server.upstream), threading.Event()
        background(self._watch_client, exchange, done)
        response = None
        try:
            response = exchange.request(self.command, url, headers, body, None)
            if run and (session := response.getheader("Mcp-Session-Id")):
                self.server.logs.bind(session, run)
            self._answer(response, exchange, record)
        except (TransportError, OSError, http.client.HTTPException, ValueError) as error:
            self.close_connection = True
            if exchange.aborted.is_set():
                record.abandoned()
            elif response is None:
                record.failed(502)
                self._refuse(502, str(error) if isinstance(error, TransportError) else describe(error))
            else:
                record.end()
        finally:
            done.set()
            exchange.release()

    def _answer(self, response: http.client.HTTPResponse, exchange: Exchange, record: ExchangeLog) -> None:
        def send(data: bytes) -> None:
            try:
                self.wfile.write(data)
            except OSError:
                exchange.abort()
                raise

        record.response(response.status, response.headers)
        # Without a length the end is marked by chunks, or for HTTP/1.0 by closing.
        chunked = response.length is None and self.request_version != "HTTP/1.0"
        self.close_connection |= response.length is None and not chunked
        lines = [f"HTTP/1.1 {response.status} {response.reason}"]
        for name, value in _end_to_end(response.headers):
            if response.length is not None or name.lower() != "content-length":
                lines.append(f"{name}: {value}")
        lines += ["Transfer-Encoding: chunked"] * chunked + ["Connection: close"] * self.close_connection
        if response.length == 0:
            record.end()
        send("\r\n".join([*lines, "", ""]).encode("latin-1"))
        for chunk in exchange.chunks():
            record.feed(chunk)
            if response.length == 0:
                record.end()
            send(b"%x\r\n%b\r\n" % (len(chunk), chunk) if chunked else chunk)
        if exchange.aborted.is_set():
            raise TransportError("cancelled")
        record.end()
        if chunked:
            send(b"0\r\n\r\n")

    def _watch_client(self, exchange: Exchange, done: threading.Event) -> None:
        """Hang up on the server when the client does, which is how a modern request is cancelled."""
        while not done.wait(0.1):
            try:
                with selectors.DefaultSelector() as selector:
                    selector.register(self.connection, selectors.EVENT_READ)
                    if not selector.select(0) or done.is_set() or self.connection.recv(1, socket.MSG_PEEK):
                        continue
            except (OSError, ValueError):
                pass
            exchange.abort()
            return

    def _refuse(self, status: int, reason: str) -> None:
        body = f"mcptaint record: {reason}\n".encode(errors="replace")
        self.send_response_only(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


def _end_to_end(headers: Headers) -> list[tuple[str, str]]:
    local = _HOP_BY_HOP | {name.strip().lower() for name in headers.get("Connection", "").split(",")}
    return [(name, value) for name, value in headers.items() if name.lower() not in local]


def _number(text: str, base: int) -> int:
    if not re.fullmatch("[0-9]{1,18}" if base == 10 else "[0-9A-Fa-f]{1,16}", text.strip()):
        raise _Refusal(400, "the length of the body cannot be read")
    return int(text, base)


def _is_rpc(body: bytes | None) -> bool:
    with suppress(ValueError):
        return any(isinstance(each, dict) and "jsonrpc" in each for each in unbatch(parse(body or b"")))
    return False
