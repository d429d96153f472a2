"""JSON-RPC 2.0 messages, kept as the plain dictionaries that `json` gives. A peer may send any JSON."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

Message: TypeAlias = dict[str, Any]
Kind: TypeAlias = Literal["request", "notification", "response", "invalid"]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


class RpcError(Exception):
    """An error response. `error` is the peer's object, as it was sent."""

    def __init__(self, error: Any) -> None:
        super().__init__(error)
        self.error = error
        self.code = member(error, "code")

    def __str__(self) -> str:
        return f"{member(self.error, 'message')} (error {self.code})"


def kind(message: object) -> Kind:
    if not isinstance(message, dict):
        return "invalid"
    if isinstance(message.get("method"), str):
        return "notification" if message.get("id") is None else "request"
    return "response" if "result" in message or "error" in message else "invalid"


def unbatch(value: Any) -> list[Any]:
    """The messages in one line or body. An empty array stays whole, as one invalid message."""
    return value if isinstance(value, list) and value else [value]


def member(value: Any, *keys: str) -> Any:
    """`value[a][b]...`, or None where a key is missing or something is not an object."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def items(value: Any) -> list[Any]:
    """The elements of what should be an array. A lone value is not lost."""
    return value if isinstance(value, list) else [] if value is None else [value]


def request(id: int | str, method: str, params: Mapping[str, Any] | None = None) -> Message:
    return {"jsonrpc": "2.0", "id": id} | notification(method, params)


def notification(method: str, params: Mapping[str, Any] | None = None) -> Message:
    return {"jsonrpc": "2.0", "method": method} | ({} if params is None else {"params": params})


def response(id: Any, result: Any) -> Message:
    return {"jsonrpc": "2.0", "id": id, "result": result}


def error_response(id: Any, code: int, message: str, data: Any = None) -> Message:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return {"jsonrpc": "2.0", "id": id, "error": error}


def result_of(answer: Message) -> Any:
    """The result in a response; raises `RpcError` for an error."""
    if answer.get("error") is not None:
        raise RpcError(answer["error"])
    return answer.get("result")


# ASCII output survives lone surrogates, and holds nothing that any peer takes for a line end.
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def encode(value: Any) -> bytes:
    """One line of JSON, without the line end."""
    return _encode(value).encode()


def parse(data: bytes) -> Any:
    """JSON as most peers read it. Every failure is a `ValueError`."""
    try:
        return json.loads(data.decode())
    except RecursionError:
        raise ValueError("nested too deeply") from None


def parse_strict(data: bytes) -> Any:
    """Like `parse`, but refuses what two parsers could read differently: repeated keys, NaN, infinities."""
    try:
        return _strict(data.decode())
    except RecursionError:
        raise ValueError("nested too deeply") from None


class RepeatedKey(ValueError):
    """The message does not quote `key`, which a peer may have written."""

    def __init__(self, key: str) -> None:
        super().__init__("an object repeats a key")
        self.key = key


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`. Parsers differ on which of two values counts, so neither does."""
    members = dict(pairs)
    if len(members) != len(pairs):
        raise RepeatedKey(next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1))
    return members


def _finite(text: str) -> float:
    number = float(text)
    if number - number != 0:
        raise ValueError("a number is not finite")
    return number


_strict = json.JSONDecoder(object_pairs_hook=unique_keys, parse_constant=_finite, parse_float=_finite).decode
