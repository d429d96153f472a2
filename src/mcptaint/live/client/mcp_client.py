"""An MCP client for one server, in either era, over any transport. Safe to use from any thread.

Callbacks run on the transport's threads and must not raise. They may `send`, but a blocking `request` there
would wait for the very thread that it holds up.
"""

from __future__ import annotations

import itertools
import math
import queue
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self

from mcptaint import __version__
from mcptaint.live.client.pending_requests import Callback, Request, Requests
from mcptaint.live.client.transport import (
    Abort,
    Closed,
    Done,
    HttpError,
    TimedOut,
    Transport,
    TransportError,
    background,
    pauses,
)
from mcptaint.protocol import messages, revisions
from mcptaint.protocol.framing import Truncated
from mcptaint.protocol.messages import Message, RpcError, encode, items, member
from mcptaint.protocol.revisions import DISCOVER, LEGACY, LISTS, MODERN

PROBE_TIMEOUT = 3.0  # seconds; some legacy stdio servers never answer a method they do not know
MAX_PAGES = 10_000
_NOT_UNDERSTOOD = (messages.METHOD_NOT_FOUND, messages.INVALID_PARAMS)

Params = Mapping[str, Any] | None


class Client:
    """`on_request` must in time `respond`; without it, a server's requests other than `ping` are refused.

    `on_close` hears when an opened server goes away by itself, `on_unreadable` of what is not a message.
    """

    def __init__(
        self,
        transport: Transport,
        *,
        timeout: float = 30.0,
        capabilities: Params = None,
        on_notification: Callable[[Message], None] | None = None,
        on_request: Callable[[Message], None] | None = None,
        on_unreadable: Callable[[str], None] | None = None,
        on_close: Callable[[Closed], None] | None = None,
    ) -> None:
        self.transport, self.timeout = transport, timeout
        self.opening: dict[str, Any] = {}  # the answer to `initialize` or `server/discover`
        self.modern = False
        self._capabilities = dict(capabilities or {})
        self._info = {"name": "mcptaint", "version": __version__}
        self._on_notification, self._on_request = on_notification, on_request
        self._on_unreadable, self._on_close = on_unreadable, on_close
        self._ids = itertools.count(1)
        self._requests = Requests(self._late)
        self._marks: dict[str, revisions.HeaderMarks] = {}
        self._closed: Closed | None = None
        self._probe: int | None = None

    @property
    def revision(self) -> str | None:
        return self.transport.revision

    def open(self, revision: str | None = None, *, prefer_legacy: bool = False) -> Self:
        """Start the transport and agree on a revision: the one given, else the newest that both speak."""
        self.transport.start(self)
        try:
            if revision in LEGACY:
                self._initialize(revision)
            elif revision:
                self._discover(revision, self.timeout)
            elif prefer_legacy or not self._speaks_modern():
                self._initialize_or_discover()
        except BaseException:
            self.close()
            raise
        return self

    def resume(self, revision: str | None = None) -> Self:
        """Start the transport with no opening, as for an HTTP session that exists."""
        self.transport.start(self)
        self._agree(revision)
        return self

    def send(self, method: str, params: Params, callback: Callback, *, timeout: float | None = None) -> int:
        """Send a request and return its id at once. `timeout` may be `math.inf`.

        `callback` gets the whole response or a `TransportError`, exactly once unless you `cancel`.
        """
        if self.modern:
            params = revisions.with_meta(params, self.revision or "", self._info, self._capabilities)
        request = Request(next(self._ids), method, callback, timeout or self.timeout)
        message = messages.request(request.id, method, params)
        data = encode(message)
        if method == DISCOVER:
            self._probe = request.id
        self._requests.add(request)

        def done(error: TransportError | None) -> None:
            if error and self._requests.take(request.id):
                callback(error)

        if self._closed:
            done(self._closed)
        else:
            request.abort = self.transport.send(data, message, self._headers(message), done)
        return request.id

    def request(self, method: str, params: Params = None, *, timeout: float | None = None) -> Any:
        """Wait for a result. Raises `RpcError` or `TransportError`."""
        box: queue.SimpleQueue[Message | TransportError] = queue.SimpleQueue()
        id = self.send(method, params, box.put, timeout=timeout)
        try:
            answer = wait(box)
        except KeyboardInterrupt:
            self.cancel(id)
            raise
        if isinstance(answer, TransportError):
            raise answer
        return messages.result_of(answer)

    def pages(self, method: str, params: Params = None, *, timeout: float | None = None) -> Iterator[Any]:
        """Each result of a paged method."""
        seen: set[str] = set()
        while True:
            yield (page := self.request(method, params, timeout=timeout))
            cursor = member(page, "nextCursor")
            # Only the modern era says that an empty string is a cursor; older servers end a list with it.
            if not isinstance(cursor, str) or not (cursor or self.modern):
                return
            if cursor in seen or len(seen) >= MAX_PAGES:
                raise TransportError(f"the server's pages of {method} never end")
            seen.add(cursor)
            params = {**(params or {}), "cursor": cursor}

    def list_all(self, method: str, params: Params = None, *, timeout: float | None = None) -> Any:
        """The result of a method in `revisions.LISTS`, as if it were one page."""
        first, *rest = self.pages(method, params, timeout=timeout)
        if not rest:
            return first
        joined = [item for page in (first, *rest) for item in items(member(page, LISTS[method]))]
        return {key: value for key, value in first.items() if key != "nextCursor"} | {LISTS[method]: joined}

    def notify(self, method: str, params: Params = None, *, confirm: bool = False) -> None:
        """With `confirm`, wait until it is delivered: on HTTP, a later request could overtake it."""
        box: queue.SimpleQueue[TransportError | None] = queue.SimpleQueue()
        self._post(messages.notification(method, params), box.put)
        if confirm and (error := wait(box)):
            raise error

    def respond(self, answer: Message) -> None:
        """Send the response to one of the server's requests."""
        self._post(answer, _ignore)

    def cancel(self, id: int, reason: str = "") -> None:
        """Give up a request. Its callback is not called."""
        if request := self._requests.take(id):
            self._withdraw(request, reason)

    def listen(self, resources: tuple[str, ...] = ()) -> Abort:
        """Have changes of lists reach `on_notification`. A modern server also reports on `resources`.

        A stream that ends is opened again. Returns what ends a modern subscription.
        """
        if not self.modern:
            self.transport.listen(self._may_have_changed)
            return lambda: None
        wanted: dict[str, Any] = {f"{name}ListChanged": True for name in ("tools", "prompts", "resources")}
        if resources:
            wanted["resourceSubscriptions"] = resources
        ends: queue.SimpleQueue[Message | TransportError | None] = queue.SimpleQueue()
        subscribe = partial(
            self.send, "subscriptions/listen", {"notifications": wanted}, ends.put, timeout=math.inf
        )

        def follow(id: int) -> None:
            for pause in pauses():
                end = ends.get()
                if end is None or self._closed or member(end, "error", "code") in _NOT_UNDERSTOOD:
                    break
                with suppress(queue.Empty):
                    ends.get(timeout=pause)
                    break
                id = subscribe()
                self._may_have_changed()
            self.cancel(id)

        background(follow, subscribe())
        return partial(ends.put, None)

    def close(self) -> None:
        self._fail_all(Closed("the connection is closed"))
        self.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def received(self, value: Any) -> None:
        for message in messages.unbatch(value):
            kind = messages.kind(message)
            if kind == "response":
                # An error without an id can be placed only while the probe is all that was asked.
                id = self._probe if message.get("id") is None else message["id"]
                if request := self._requests.take(id):
                    if request.method == "tools/list" and self.modern and self.transport.is_http:
                        self._learn_marks(message.get("result"))
                    request.callback(message)
            elif kind == "request":
                self._answer(message)
            elif kind == "notification" and self._on_notification:
                self._on_notification(message)
            elif kind == "invalid" and self._on_unreadable:
                self._on_unreadable("not a JSON-RPC message")

    def unreadable(self, data: bytes, reason: str) -> None:
        if self._on_unreadable:
            self._on_unreadable(reason)
        # The request that this answers should fail now rather than time out.
        failed: list[Request | None] = []
        if isinstance(data, Truncated):
            failed += [] if self.transport.is_http else self._requests.take_all()
        else:
            with suppress(ValueError):
                answers = messages.unbatch(messages.parse(data))
                failed += [
                    self._requests.take(m.get("id")) for m in answers if messages.kind(m) == "response"
                ]
        for request in filter(None, failed):
            request.callback(TransportError(f"the server sent a message that is {reason}"))

    def lost(self, error: Closed) -> None:
        expected = self._closed or not self.opening
        self._fail_all(error)
        if self._on_close and not expected:
            self._on_close(error)

    def _may_have_changed(self) -> None:
        self.received(messages.notification("notifications/tools/list_changed"))

    def _agree(self, revision: str | None) -> None:
        self.transport.revision, self.modern = revision, bool(revision and revision >= MODERN[0])

    def _speaks_modern(self) -> bool:
        try:
            self._discover(
                MODERN[-1], min(self.timeout, math.inf if self.transport.is_http else PROBE_TIMEOUT)
            )
        except (RpcError, HttpError) as refusal:
            if isinstance(refusal, HttpError) and refusal.status == 401:
                raise
            supported = items(member(refusal.error, "data", "supported"))
            if revisions.is_modern_error(refusal.error) and not any(name in LEGACY for name in supported):
                raise
        except Closed:  # some legacy servers exit unless `initialize` comes first
            self.transport.close()
            self._closed = None
            self.transport.start(self)
        except TransportError as error:
            if self.transport.is_http and isinstance(error, TimedOut):
                raise
        return bool(self.opening)

    def _discover(self, revision: str, timeout: float) -> None:
        self._agree(revision)
        result = self.request(DISCOVER, timeout=timeout)
        if revision not in items(member(result, "supportedVersions")):
            raise TransportError(f"the server does not speak revision {revision}")
        self.opening = result

    def _initialize_or_discover(self) -> None:
        try:
            self._initialize(LEGACY[-1])
        except (RpcError, HttpError) as refusal:
            # A modern server, if it started too slowly for the probe or was not probed.
            unknown = member(refusal.error, "code") in _NOT_UNDERSTOOD
            if not unknown and not revisions.is_modern_error(refusal.error):
                raise
            try:
                self._discover(MODERN[-1], self.timeout)
            except (RpcError, TransportError):
                raise refusal from None

    def _initialize(self, revision: str) -> None:
        self._agree(None)
        params = {"protocolVersion": revision, "capabilities": self._capabilities, "clientInfo": self._info}
        result = self.request("initialize", params)
        if (agreed := member(result, "protocolVersion")) not in LEGACY:
            raise TransportError(f"the server speaks an unknown revision of MCP: {str(agreed)[:40]}")
        self._agree(agreed)
        self.opening = result
        self.notify("notifications/initialized", confirm=True)

    def _post(self, message: Message, done: Done) -> None:
        if self._closed:
            done(self._closed)
        else:
            self.transport.send(encode(message), message, self._headers(message), done)

    def _headers(self, message: Message) -> dict[str, str]:
        if not (self.modern and self.transport.is_http and "method" in message):
            return {}
        tool = member(message, "params", "name") if message["method"] == "tools/call" else None
        return revisions.routing_headers(message, self._marks.get(tool) if isinstance(tool, str) else None)

    def _learn_marks(self, result: Any) -> None:
        """Note which arguments go into headers, and drop a tool with an invalid mark (2026-07-28)."""
        if isinstance(tools := member(result, "tools"), list):
            result["tools"] = []
            for tool in tools:
                with suppress(ValueError):
                    self._marks[str(member(tool, "name"))] = revisions.header_marks(
                        member(tool, "inputSchema")
                    )
                    result["tools"].append(tool)

    def _answer(self, request: Message) -> None:
        if request["method"] == "ping":
            self.respond(messages.response(request["id"], {}))
        elif self._on_request:
            self._on_request(request)
        else:
            self.respond(
                messages.error_response(request["id"], messages.METHOD_NOT_FOUND, "Method not found")
            )

    def _late(self, request: Request) -> None:
        self._withdraw(request, "timed out")
        request.callback(TimedOut(f"no answer to {request.method} within {request.timeout:g} s"))

    def _withdraw(self, request: Request, reason: str) -> None:
        # On modern HTTP, closing the stream is the cancellation. An opening is never cancelled.
        if not (self.modern and self.transport.is_http) and request.method not in ("initialize", DISCOVER):
            params = {"requestId": request.id} | ({"reason": reason} if reason else {})
            self.notify("notifications/cancelled", params)
        if request.abort:
            request.abort()

    def _fail_all(self, error: Closed) -> None:
        self._closed = self._closed or error
        for request in self._requests.take_all():
            request.callback(error)


def wait(box: queue.SimpleQueue[Any]) -> Any:
    """`box.get()`, in slices: on Windows, Ctrl-C cannot interrupt a wait."""
    while True:
        with suppress(queue.Empty):
            return box.get(timeout=0.5)


def _ignore(_: object) -> None:
    pass
