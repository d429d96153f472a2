"""What the HTTP recorder writes, and where. A proxy outlives its clients, so each run has a log of its own."""

from __future__ import annotations

import ipaddress
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.message import Message as Headers
from typing import Any

from mcptaint.live.record.client_run import chosen_run, lone_run, tcp_client
from mcptaint.live.record.wire_log import WireLog, url_credentials
from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.framing import MAX_MESSAGE, SseParser, Truncated
from mcptaint.protocol.messages import encode, parse

_OPEN_LOGS = 32  # beyond these, the longest idle is closed; its run goes on in a new file
_SESSIONS = 10_000
_CREDENTIAL = re.compile(r"(?i)(?!mcp-).*(?:auth|token|key|secret|passw|credential|signature)")
_ROUTING = {
    "mcp_method": "Mcp-Method",
    "mcp_name": "Mcp-Name",
    "mcp_protocol_version": "MCP-Protocol-Version",
}


class ClientLogs:
    """The logs of a proxy, by run. Safe to use from any thread."""

    def __init__(self, open_log: Callable[[str], WireLog]) -> None:
        self._open_log = open_log
        self._lock = threading.Lock()
        self._logs: dict[str, WireLog] = {}  # the one used last comes last
        self._users: Counter[str] = Counter()
        self._strangers: dict[str, str] = {}  # runs by address, where the process cannot be seen
        self._sessions: dict[str, str] = {}  # runs by `Mcp-Session-Id`

    def run_of(self, host: str, port: int, own_port: int) -> str:
        """The run of the client that is connected from this address."""
        if chosen := chosen_run():
            return chosen
        client = tcp_client(port, own_port) if ipaddress.ip_address(host).is_loopback else None
        return client.run if client else self._strangers.setdefault(host, lone_run())

    def bind(self, session: str, run: str) -> None:
        """An MCP session stays in one run, whichever process continues it."""
        with self._lock:
            self._sessions.setdefault(session, run)
            if len(self._sessions) > _SESSIONS:
                del self._sessions[next(iter(self._sessions))]

    @contextmanager
    def using(self, run: str, session: str | None) -> Iterator[tuple[str, WireLog]]:
        with self._lock:
            run = self._sessions.get(session or "", run)
            log = self._logs[run] = self._logs.pop(run) if run in self._logs else self._open_log(run)
            self._users[run] += 1
            if len(self._logs) > _OPEN_LOGS:
                for idle in [each for each in self._logs if each not in self._users][:1]:
                    self._logs.pop(idle).close()
        try:
            yield run, log
        finally:
            with self._lock:
                self._users -= Counter([run])

    def close(self) -> None:
        with self._lock:
            for log in self._logs.values():
                log.close()


class ExchangeLog:
    """Logs one request and its response. `fields` go into every envelope; without a log, nothing happens."""

    def __init__(self, log: WireLog | None, fields: dict[str, Any]) -> None:
        self._log, self._fields = log, fields
        self._events: SseParser | None = None
        self._body: bytearray | None = None
        self._answer: dict[str, Any] = {}
        self._asked = False

    def request(self, url: str, headers: Headers, body: bytes | None) -> None:
        self._inspect(headers, url_credentials(url))
        if body:
            self._asked = True
            marked = [
                {"name": name, "value": value}
                for name, value in headers.items()
                if name.lower().startswith("mcp-param-")
            ]
            routing = {field: headers.get(name) for field, name in _ROUTING.items()}
            self._write(C2S, body, **routing, mcp_param_headers=marked)

    def response(self, status: int, headers: Headers) -> None:
        self._inspect(headers, [])
        self._answer = {"status": status, "auth_challenge": headers.get("WWW-Authenticate")}
        if self._log and headers.get_content_type() == "text/event-stream":
            self._events = SseParser()
        elif self._log:
            self._body = bytearray()

    def feed(self, chunk: bytes) -> None:
        if self._body is not None and len(self._body) <= MAX_MESSAGE:
            self._body += chunk
        for name, data in self._events.feed(chunk) if self._events else ():
            if name == "endpoint":
                # 2024-11-05: the URL for the client's messages. A whole one leads past the proxy.
                if self._log and re.match(rb"\s*(?:\w+:)?//", data):
                    self._log.mark_gap()
            elif name == "message" or data.lstrip().startswith(b'{"jsonrpc"'):
                self._write(S2C, data, **self._answer)

    def end(self) -> None:
        """The response is over, whole or not. May be called again."""
        body, self._body = self._body, None
        if body is not None:
            data = Truncated(body[:MAX_MESSAGE]) if len(body) > MAX_MESSAGE else bytes(body)
            self._write(S2C, data, **self._answer)

    def failed(self, status: int) -> None:
        self._write(S2C, b"", status=status, undelivered=True)

    def abandoned(self) -> None:
        if self._asked:
            self._write(C2S, b"", abandoned=True)

    def _inspect(self, headers: Headers, credentials: list[str]) -> None:
        if not self._log:
            return
        for name, value in headers.items():
            if name.lower() == "cookie":
                credentials += [cookie.partition("=")[2] for cookie in value.split(";")]
            elif name.lower() == "set-cookie":
                credentials.append(value.partition(";")[0].partition("=")[2])
            elif _CREDENTIAL.match(name) and name.lower() != "www-authenticate":
                credentials.append(value)
        for credential in credentials:
            self._log.withhold(credential)
        if headers.get("Content-Encoding", "identity").lower() != "identity":
            self._log.mark_gap()

    def _write(self, direction: str, data: bytes, **fields: Any) -> None:
        if not self._log:
            return
        parts = [data]
        if data[:1] == b"[":
            with suppress(ValueError):
                parts = [encode(message) for message in parse(data)] or parts
        for part in parts:
            self._log.write(direction, part, **self._fields, **fields, batch=part is not data)
