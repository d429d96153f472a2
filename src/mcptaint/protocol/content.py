"""The text in what a server sends. Nothing that a model could read is dropped, and nothing is given twice.

A shape that is not known is given as JSON. Only pictures, sound and other binary data are left out.
"""

from __future__ import annotations

import binascii
import json
from typing import Any

from mcptaint.protocol.messages import items, member

_BOOKKEEPING = frozenset(
    "_meta resultType isError ttlMs cacheScope nextCursor requestState structuredContent icons".split()
)
_BODIES = ("content", "contents", "messages")
to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def block_text(block: Any) -> str:
    """One content block, one item of a resource's `contents`, or one prompt or sampling message."""
    if not isinstance(block, dict):
        return as_text(block)
    kind = block.get("type")
    if kind == "text":
        return as_text(block.get("text"))
    if kind in ("image", "audio"):
        return ""
    if kind == "resource":
        return block_text(block.get("resource"))
    if kind == "resource_link":
        return _lines([as_text(block.get(key)) for key in ("uri", "name", "title", "description")])
    if kind == "tool_result":
        return result_text(block)
    if kind is None and ("text" in block or "blob" in block):
        return _lines([as_text(block.get("text")), _blob_text(block.get("blob"))])
    if "role" in block:
        return _lines([block_text(part) for part in items(block.get("content"))])
    return to_json(block)


def result_text(result: Any) -> str:
    """The result of `tools/call`, `resources/read` or `prompts/get`, or a sampling request or answer."""
    if not isinstance(result, dict):
        return as_text(result)
    texts: list[str] = []
    for key, value in result.items():
        if key in _BODIES:
            texts += map(block_text, items(value))
        elif key not in _BOOKKEEPING and value is not None:
            texts.append(value if isinstance(value, str) else to_json({key: value}))
    structured = result.get("structuredContent")
    if structured is not None and not _repeats(structured, texts, result.get("content")):
        texts.append(as_text(structured))
    return texts[0] if len(texts) == 1 else _lines(texts)


def error_text(error: Any) -> str:
    if not isinstance(error, dict):
        return as_text(error)
    return _lines([as_text(value) for key, value in error.items() if key != "code"])


def input_request_text(request: Any) -> str:
    """What a server asks of the client's model or user: a request, or an entry of `inputRequests`."""
    params = member(request, "params")
    if member(request, "method") == "sampling/createMessage" and isinstance(params, dict):
        params = {key: value for key, value in params.items() if not isinstance(value, int | float)}
    return result_text(params)


def _repeats(structured: Any, texts: list[str], blocks: Any) -> bool:
    """Whether the blocks already say what `structuredContent` says."""
    inner = structured
    # The SDKs and reference servers wrap what is not an object.
    if isinstance(structured, dict) and len(structured) == 1:
        inner = structured.get("result", structured.get("content", structured))
    if inner in texts or inner in (texts, blocks):
        return True
    parsed = [_parsed(text) for text in texts]
    return structured in parsed or inner in parsed or inner == parsed


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _blob_text(blob: Any) -> str:
    """The stated media type is a claim, so any blob that is UTF-8 counts as text."""
    try:
        return binascii.a2b_base64(blob).decode() if isinstance(blob, str) else ""
    except ValueError:
        return ""


def _lines(texts: list[str]) -> str:
    return "\n".join(filter(None, texts))
