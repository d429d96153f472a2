"""What differs between MCP's revisions.

Legacy revisions (to 2025-11-25) open with `initialize`. Modern ones (from 2026-07-28) have no opening: each
request describes its client in `_meta`, and on HTTP repeats parts of itself in headers.
"""

from __future__ import annotations

import binascii
from collections.abc import Mapping
from typing import Any

from mcptaint.protocol.messages import Message, member
from mcptaint.text.patterns import pattern

LEGACY = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN = ("2026-07-28",)

DISCOVER = "server/discover"
META = "io.modelcontextprotocol/"  # the prefix of the specification's own `_meta` keys

HEADER_MISMATCH = -32020
CAPABILITY_MISSING = -32021
VERSION_UNSUPPORTED = -32022

# The paged methods, and the member of their result that holds a page.
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "tasks/list": "tasks",
}

_SERVER_METHODS = frozenset(
    "sampling/createMessage elicitation/create roots/list notifications/message notifications/progress "
    "notifications/tools/list_changed notifications/prompts/list_changed notifications/resources/updated "
    "notifications/resources/list_changed notifications/tasks notifications/tasks/status "
    "notifications/elicitation/complete notifications/subscriptions/acknowledged".split()
)
_LEGACY_METHODS = frozenset(
    "initialize ping logging/setLevel resources/subscribe resources/unsubscribe tasks/result tasks/list".split()
)
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_MARK = "x-mcp-header"
_TOKEN = pattern(r"[0-9A-Za-z!#$%&'*+.^_`|~-]+")  # RFC 9110, section 5.6.2
_OPEN, _CLOSE = "=?base64?", "?="

HeaderMarks = dict[str, tuple[str, ...]]  # the X of `Mcp-Param-X`, and the path to its argument


def sent_by_server(method: str) -> bool:
    """Whether a method is, as a rule, the server's to send. For logs that give no direction."""
    return method in _SERVER_METHODS


def is_legacy_method(method: str) -> bool:
    """Whether the modern era has dropped this request."""
    return method in _LEGACY_METHODS


def is_header_name(name: str) -> bool:
    return bool(_TOKEN.fullmatch(name))


def is_modern_error(error: Any) -> bool:
    """Whether only a modern server gives this error, so that `initialize` is not worth trying."""
    return member(error, "code") in (HEADER_MISMATCH, CAPABILITY_MISSING, VERSION_UNSUPPORTED)


def is_refused_probe(method: str, answer: Message | None) -> bool:
    """Whether this is a legacy server turning down `server/discover`, which is healthy.

    `answer` is None for an HTTP error status without a message.
    """
    if method != DISCOVER:
        return False
    return answer is None or (answer.get("error") is not None and not is_modern_error(answer["error"]))


def request_revision(message: Message) -> str | None:
    """The revision that a modern request states; None for a legacy one."""
    revision = member(message, "params", "_meta", META + "protocolVersion")
    return revision if isinstance(revision, str) else None


def server_info(result: Any) -> dict[str, Any]:
    """What a server says of itself in a result of either era. Unverified."""
    info = member(result, "serverInfo") or member(result, "_meta", META + "serverInfo")
    return info if isinstance(info, dict) else {}


def with_meta(
    params: Mapping[str, Any] | None, revision: str, info: Mapping[str, Any], capabilities: Mapping[str, Any]
) -> dict[str, Any]:
    """The parameters of a modern request. Keys that the caller put in `_meta` win."""
    meta = {
        META + "protocolVersion": revision,
        META + "clientInfo": info,
        META + "clientCapabilities": capabilities,
    }
    given = params.get("_meta") if params else None
    return {**(params or {}), "_meta": meta | given if isinstance(given, dict) else meta}


def task_id(result: Any) -> str | None:
    """The task that will deliver the real result, if this result only announces one."""
    announced = member(result, "resultType") == "task"
    id = member(result, "taskId") if announced else member(result, "task", "taskId")
    return id if isinstance(id, str) else None


def routing_headers(message: Message, marks: HeaderMarks | None = None) -> dict[str, str]:
    """The headers with which a modern HTTP message repeats its method, name and marked arguments."""
    method = message["method"]
    headers = {"Mcp-Method": header_value(method)}
    key = "taskId" if method.startswith("tasks/") else _NAMED_BY.get(method)
    if key and isinstance(name := member(message, "params", key), str):
        headers["Mcp-Name"] = header_value(name)
    for header, path in (marks or {}).items():
        value = member(message, "params", "arguments", *path)
        if isinstance(value, str | int | float):
            text = str(value).lower() if isinstance(value, bool) else str(value)
            headers[f"Mcp-Param-{header}"] = header_value(text)
    return headers


def header_marks(schema: Any) -> HeaderMarks:
    """The `x-mcp-header` marks of an input schema. Raises `ValueError` if one is invalid."""
    marks: HeaderMarks = {}
    taken = set()
    # The path is None below anything but `properties`, where no mark may stand.
    stack: list[tuple[Any, tuple[str, ...] | None]] = [(schema, ())]
    while stack:
        node, path = stack.pop()
        if isinstance(node, list):
            stack.extend((item, None) for item in node)
        if not isinstance(node, dict):
            continue
        for keyword, value in node.items():
            if keyword == _MARK:
                if not path or node.get("type") not in ("string", "integer", "boolean"):
                    raise ValueError(f"{_MARK} is not on a string, integer or boolean property")
                if not isinstance(value, str) or not is_header_name(value) or value.lower() in taken:
                    raise ValueError(f"{_MARK} is not a header name, or is used twice")
                taken.add(value.lower())
                marks[value] = path
            elif keyword == "properties" and isinstance(value, dict):
                stack.extend((item, None if path is None else (*path, name)) for name, item in value.items())
            elif keyword not in ("default", "const", "enum", "examples"):
                stack.append((value, None))
    return marks


def header_value(text: str) -> str:
    """`text`, wrapped in base64 if a header could not carry it unchanged."""
    wrapped = text.startswith(_OPEN) and text.endswith(_CLOSE)
    if text.isascii() and text.isprintable() and text == text.strip() and not wrapped:
        return text
    return _OPEN + binascii.b2a_base64(text.encode(errors="replace"), newline=False).decode() + _CLOSE


def header_text(value: str) -> str:
    """The reverse of `header_value`. Raises `ValueError` for a wrapper that holds no UTF-8 in base64."""
    if value.startswith(_OPEN) and value.endswith(_CLOSE):
        return binascii.a2b_base64(value[len(_OPEN) : -len(_CLOSE)], strict_mode=True).decode()
    return value
