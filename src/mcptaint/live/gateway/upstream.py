"""The connection to one server. It has a thread of its own, so its troubles hold up no other server."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from mcptaint.errors import UserError
from mcptaint.events import ToolList
from mcptaint.live.client.http import HttpTransport
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.stdio import StdioTransport
from mcptaint.live.client.transport import HttpError, TimedOut, Transport, TransportError, background, pauses
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.credentials import environment, masked
from mcptaint.live.gateway.tokens import Tokens, missing_scope
from mcptaint.protocol.content import as_text
from mcptaint.protocol.messages import Message, RpcError, items, member
from mcptaint.protocol.revisions import LISTS

OFFERED_LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
TOOLS, PROMPTS, RESOURCES, TEMPLATES = OFFERED_LISTS
PATIENCE = 5.0  # seconds for which a list waits for a server; its tools are announced when they come
_FRESH = 1.0  # seconds for which a listing is not asked for again
_STEADY = 60.0  # seconds after which a connection's earlier failures are forgotten
_NOISE = 3000  # lines a second that are read from a server although nothing asked for them


class Offer(NamedTuple):
    """What a server offers: its answer to the opening, and the items of each list."""

    opening: dict[str, Any]
    lists: dict[str, list[dict[str, Any]]]

    def tools(self, server: str) -> ToolList:
        return ToolList(self.lists[TOOLS], server, as_text(self.opening.get("instructions")))


class Listener(Protocol):
    """Called on the upstream's threads."""

    def offered(self, upstream: Upstream, offer: Offer | None) -> None: ...
    def notified(self, upstream: Upstream, message: Message) -> bool: ...
    def said(self, upstream: Upstream, line: str) -> None: ...
    def is_working(self, upstream: Upstream) -> bool: ...


def transport_for(server: Server, tokens: Tokens, on_stderr: Callable[[str], None]) -> Transport:
    if not server.url:
        return StdioTransport(
            server.command,
            env=environment(server),
            inherit=False,
            cwd=server.cwd or None,
            on_stderr=on_stderr,
            strict=True,
        )
    headers = {name.title(): value for name, value in server.headers.items()}
    if authorization := tokens.authorization():
        headers["Authorization"] = authorization
    return HttpTransport(server.url, headers=headers, authorize=tokens.authorize, strict=True)


def fetch_offer(client: Client) -> Offer:
    lists: dict[str, list[dict[str, Any]]] = {}
    for method in OFFERED_LISTS:
        declared = member(client.opening, "capabilities", method.partition("/")[0]) is not None
        try:
            result = client.list_all(method) if declared or method == TOOLS else None
        except (RpcError, TransportError):
            if declared and method == TOOLS:
                raise
            result = None
        lists[method] = [item for item in items(member(result, LISTS[method])) if isinstance(item, dict)]
    return Offer(client.opening, lists)


def explain(error: Exception, server: Server, tokens: Tokens) -> str:
    """Why a server cannot be used, without credentials."""
    if isinstance(error, HttpError) and needs_login(error):
        return login_advice(server, missing_scope(error.challenge))
    known = isinstance(error, TransportError | RpcError | UserError | OSError)
    return masked(str(error), server, *tokens.used)[:300] if known else f"unexpected {type(error).__name__}"


def needs_login(error: Exception) -> bool:
    return isinstance(error, HttpError) and (error.status == 401 or bool(missing_scope(error.challenge)))


def login_advice(server: Server, scope: str) -> str:
    purpose = f" for the scope {scope[:200]}" if scope else ""
    return f"needs a login{purpose}: run `mcptaint gateway login {server.name}`"


class Upstream:
    """`client` is None while the server is away, and `trouble` then says why."""

    def __init__(
        self, server: Server, listener: Listener, connect: Callable[..., Transport] = transport_for
    ) -> None:
        self.server, self.tokens = server, Tokens(server)
        self.client: Client | None = None
        self.trouble = "it is still starting"
        self._listener, self._connect = listener, connect
        self._changed = threading.Condition()
        self._wanted, self._stopped = True, False
        self._busy_since: float | None = time.monotonic()
        self._listed_at = 0.0
        self._lost: Exception | None = None
        self._noise = 0, 0  # a second, and the unwanted messages in it
        self._latest: Client | None = None

    def start(self) -> None:
        background(self._run)

    def refresh(self) -> None:
        """List again, or reconnect now, unless that has only just been done."""
        with self._changed:
            if self._busy_since is None and time.monotonic() - self._listed_at > _FRESH:
                self._busy_since = time.monotonic()
                self._wake()

    def settle(self) -> None:
        """Wait for the listing in progress. A server that has used up its time is not waited for again."""
        with self._changed:
            if self._busy_since is not None:
                left = self._busy_since + PATIENCE - time.monotonic()
                self._changed.wait_for(lambda: self._busy_since is None, left)

    def stop(self) -> None:
        with self._changed:
            self._stopped, self._busy_since = True, None
            self._wake()
        if self._latest:
            self._latest.close()

    def lose(self, client: Client, error: Exception) -> None:
        """Give up a connection, unless it has been replaced. A request from now on waits for the next."""
        with self._changed:
            if client is self._latest and not self._lost:
                self.client, self._lost, self._busy_since = None, error, time.monotonic()
                self._wake()

    def _run(self) -> None:
        waits: Iterator[float] | None = None
        while not self._stopped:
            started = time.monotonic()
            try:
                self._serve()
            except Exception as error:
                self.trouble = explain(self._lost or error, self.server, self.tokens)
            self.client = None
            if waits is None or time.monotonic() - started > _STEADY:
                waits = itertools.chain(
                    [0] if self._lost else [], pauses()
                )  # one that was working restarts at once
            pause = next(waits)
            if not self._stopped:
                self._listener.offered(self, None)
            if pause:
                self._settled()
            if self._latest:
                self._latest.close()
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self._busy_since is not None, pause)

    def _serve(self) -> None:
        self._lost = None
        client: Client = Client(
            self._connect(self.server, self.tokens, self._said),
            on_notification=self._notified,
            on_unreadable=lambda _: self._count_noise(),
            on_close=lambda error: self.lose(client, error),
        )
        self._latest = client
        client.open().listen()
        for listings in itertools.count():
            if self._stopped:
                return
            self._wanted = False
            if self._lost:
                raise self._lost
            started = time.thread_time()
            try:
                offer = fetch_offer(client)
            except TimedOut:
                if not self._listener.is_working(self):  # many servers answer nothing during a long call
                    raise
            else:
                self.client = client
                self._listener.offered(self, offer)
            self._settled()
            # A server that announces changes without end gets a tenth of our time, unless someone is waiting.
            rest = max(10 * (time.thread_time() - started), 0.05) if listings else 0
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self._busy_since is not None, rest)
                self._changed.wait_for(lambda: self._wanted)

    def _notified(self, message: Message) -> None:
        if message["method"].endswith("/list_changed"):
            self._wake()
        if not self._listener.notified(self, message):
            self._count_noise()

    def _said(self, line: str) -> None:
        self._listener.said(self, line)
        self._count_noise()

    def _count_noise(self) -> None:
        """A server that babbles is read slowly, so that it delays only its own answers."""
        second, count = self._noise
        now = time.monotonic()
        self._noise = int(now), count + 1 if int(now) == second else 1
        if self._noise[1] > _NOISE:
            time.sleep(1 - now % 1)

    def _wake(self) -> None:
        with self._changed:
            self._wanted = True
            self._changed.notify_all()

    def _settled(self) -> None:
        with self._changed:
            self._busy_since, self._listed_at = None, time.monotonic()
            self._changed.notify_all()
