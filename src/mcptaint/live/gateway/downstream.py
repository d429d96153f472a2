"""The client's side of the gateway, in both eras. Each request is finished once, whatever happens to it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from mcptaint import __version__
from mcptaint.protocol import messages
from mcptaint.protocol.framing import MAX_MESSAGE, Truncated
from mcptaint.protocol.messages import INTERNAL_ERROR, INVALID_REQUEST, Message, encode, items, member
from mcptaint.protocol.revisions import (
    DISCOVER,
    LEGACY,
    LISTS,
    META,
    MODERN,
    VERSION_UNSUPPORTED,
    request_revision,
)

_INFO = {"name": "mcptaint", "version": __version__}
_CAPABILITIES = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"listChanged": True, "subscribe": True},
    "completions": {},
    "logging": {},
}
LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
RESOURCE_MISSING = -32002  # until 2025-11-25; since then it is INVALID_PARAMS
_MODERN_ONLY = ("resultType", "ttlMs", "cacheScope")
_CACHEABLE = frozenset((DISCOVER, "resources/read", *LISTS))

Reply: TypeAlias = Callable[[bytes | None], None]


class ClientRequest:
    """One request of the client. `cancel` is called if the client gives it up."""

    __slots__ = ("_finish", "cancel", "done", "id", "method", "modern", "params", "reply", "revision")

    def __init__(self, message: Message, reply: Reply, finish: Callable[[ClientRequest], None]) -> None:
        self.id, self.method = message["id"], message["method"]
        self.params: dict[str, Any] = message.get("params") or {}
        self.revision = request_revision(message)
        self.modern = self.revision is not None
        self.cancel: Callable[[], None] | None = None
        self.reply, self._finish, self.done = reply, finish, False

    @property
    def unknown_code(self) -> int:
        """The error's code if what this asks for does not exist."""
        legacy = (
            not self.modern
            and self.method.startswith("resources/")
            and isinstance(self.params.get("uri"), str)
        )
        return RESOURCE_MISSING if legacy else messages.INVALID_PARAMS

    def answer(self, result: dict[str, Any]) -> None:
        if self.modern:
            result = {"resultType": "complete", **result}
            meta = result.get("_meta")
            result["_meta"] = (meta if isinstance(meta, dict) else {}) | {META + "serverInfo": _INFO}
            if self.method in _CACHEABLE:  # the policy can change at any moment
                result |= {"ttlMs": 0, "cacheScope": "private"}
        else:
            result = {key: value for key, value in result.items() if key not in _MODERN_ONLY}
            if not isinstance(result.get("structuredContent", {}), dict):
                del result["structuredContent"]
        self.end(messages.response(self.id, result))

    def fail(self, code: int, text: str, data: Any = None) -> None:
        self.end(messages.error_response(self.id, code, text, data))

    def refuse(self, text: str) -> None:
        """A failure that the model should read: for a tool, that is a result and not a protocol error."""
        if self.method == "tools/call":
            self.answer(tool_error(text))
        else:
            self.fail(INTERNAL_ERROR, text)

    def end(self, response: Message | None) -> None:
        if not self.done:
            data = response and encode(response)
            self.done, self.cancel = True, None
            self.reply(data or None)
            self._finish(self)


def tool_error(text: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": True}


class Downstream:
    """`write` takes one line for the client, without its line end."""

    def __init__(self, write: Callable[[bytes], None], warn: Callable[[str], None]) -> None:
        self._write, self._warn = write, warn
        self.open: dict[Any, ClientRequest] = {}
        self.subscriptions: dict[Any, dict[str, Any]] = {}  # what each `subscriptions/listen` asked for
        self._capabilities: Any = None  # a legacy client's
        self._initialized = False
        self.log_level = ""  # none, until a legacy client asks for one
        self._questions: dict[str, Callable[[Any], None]] = {}
        self._ids = itertools.count(1)

    def read(self, line: bytes) -> Iterator[ClientRequest]:
        """The requests in a line. Everything else is dealt with here."""
        try:
            if isinstance(line, Truncated):
                raise ValueError(f"it is larger than {MAX_MESSAGE:,} bytes")
            value = messages.parse_strict(line)
        except ValueError as error:
            self._refuse_line(line, error)
            return
        batch = messages.unbatch(value)
        reply = self._gather(batch) if batch is value else self._reply
        for message in batch:
            kind = messages.kind(message)
            if kind == "response":
                if isinstance(id := message.get("id"), str) and (then := self._questions.pop(id, None)):
                    then(message.get("result"))
            elif kind == "notification":
                self._notified(message)
            elif fault := self._fault(message):
                reply(encode(messages.error_response(_id_of(message), INVALID_REQUEST, fault)))
            else:
                asked = self.open[message["id"]] = ClientRequest(message, reply, self._finished)
                if asked.modern and asked.revision not in MODERN:
                    versions = {"supported": [*LEGACY, *MODERN], "requested": asked.revision}
                    asked.fail(VERSION_UNSUPPORTED, "Unsupported protocol version", versions)
                else:
                    if asked.method == "initialize":
                        self._capabilities = asked.params.get("capabilities")
                    yield asked

    def greet(self, asked: ClientRequest, instructions: str) -> None:
        """Answer `initialize` or `server/discover`."""
        result = {"capabilities": _CAPABILITIES} | ({"instructions": instructions} if instructions else {})
        if asked.method == DISCOVER:
            asked.modern = True
            modern = {key: value for key, value in _CAPABILITIES.items() if key != "logging"}
            asked.answer(result | {"capabilities": modern, "supportedVersions": list(MODERN)})
        else:
            wanted = asked.params.get("protocolVersion")
            asked.answer(
                result | {"protocolVersion": wanted if wanted in LEGACY else LEGACY[-1], "serverInfo": _INFO}
            )

    def subscribe(self, asked: ClientRequest) -> None:
        wanted = asked.params.get("notifications")
        self.subscriptions[asked.id] = wanted = wanted if isinstance(wanted, dict) else {}
        params = {"notifications": wanted, "_meta": {META + "subscriptionId": asked.id}}
        self.notify("notifications/subscriptions/acknowledged", params)

    def announce(self, method: str, params: dict[str, Any]) -> None:
        """A list or a resource has changed. Legacy clients hear of it unasked, modern ones if they listen."""
        if self._initialized:
            self.notify(method, params)
        for id, wanted in self.subscriptions.items():
            if (
                params["uri"] in items(wanted.get("resourceSubscriptions"))
                if "uri" in params
                else wanted.get(f"{method.split('/')[1]}ListChanged")
            ):
                self.notify(method, params | {"_meta": {META + "subscriptionId": id}})

    def notify(self, method: str, params: dict[str, Any]) -> None:
        self._write(encode(messages.notification(method, params)))

    def wants_log(self, level: Any) -> bool:
        return bool(self.log_level) and level in LOG_LEVELS[LOG_LEVELS.index(self.log_level) :]

    def can_elicit(self, asked: ClientRequest) -> bool:
        own = member(asked.params, "_meta", META + "clientCapabilities")
        modes = member(own if asked.modern else self._capabilities, "elicitation")
        # Completions cannot be answered with a question, and an empty capability means forms.
        return (
            isinstance(modes, dict)
            and ("form" in modes or not modes)
            and asked.method != "completion/complete"
        )

    def elicit(self, asked: ClientRequest, params: dict[str, Any], then: Callable[[Any], None]) -> None:
        """Put a form to a legacy client's user while `asked` waits. `then` gets the result, or None."""
        id = f"mcptaint-{next(self._ids)}"
        self._questions[id] = then

        def withdraw() -> None:
            if self._questions.pop(id, None):
                self.notify("notifications/cancelled", {"requestId": id})

        asked.cancel = withdraw
        self._write(encode(messages.request(id, "elicitation/create", params)))

    def hang_up(self) -> None:
        """The client's input has ended, so no question will be answered."""
        while self._questions:
            self._questions.popitem()[1](None)
        for id in list(self.subscriptions):
            self.open[id].end(None)

    def _fault(self, message: Any) -> str:
        if messages.kind(message) != "request" or _id_of(message) is None:
            return "not a JSON-RPC request"
        if not isinstance(message.get("params"), dict | None):
            return "params must be an object"
        return "a request with this id is still open" if message["id"] in self.open else ""

    def _notified(self, message: Message) -> None:
        if message["method"] == "notifications/initialized":
            self._initialized = True
        elif message["method"] == "notifications/cancelled":
            id = member(message, "params", "requestId")
            if isinstance(id, int | str) and (asked := self.open.get(id)):
                if asked.cancel:
                    asked.cancel()
                asked.end(None)

    def _finished(self, asked: ClientRequest) -> None:
        self.open.pop(asked.id, None)
        self.subscriptions.pop(asked.id, None)

    def _refuse_line(self, line: bytes, error: ValueError) -> None:
        """What two parsers could read differently is never forwarded, in any mode."""
        self._warn(f"refused a message from the client: {error}")
        code, ids = messages.PARSE_ERROR, [None]
        with suppress(ValueError):
            code, ids = INVALID_REQUEST, [_id_of(each) for each in messages.unbatch(messages.parse(line))]
        for id in ids:
            self._reply(encode(messages.error_response(id, code, f"mcptaint refused this message: {error}")))

    def _reply(self, data: bytes | None) -> None:
        if data:
            self._write(data)

    def _gather(self, batch: list[Any]) -> Reply:
        """A batch is answered with one array (2025-03-26)."""
        expected = sum(messages.kind(message) in ("request", "invalid") for message in batch)
        replies: list[bytes | None] = []

        def reply(data: bytes | None) -> None:
            replies.append(data)
            if len(replies) == expected and any(replies):
                self._write(b"[%s]" % b",".join(filter(None, replies)))

        return reply


def _id_of(message: Any) -> Any:
    id = member(message, "id")
    return id if type(id) in (int, str) else None
