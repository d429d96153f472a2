"""The text in what a server sends. Nothing that a model could read is dropped, and nothing is given twice.

A shape that is not known is given as JSON. Only pictures, sound and other binary data are left out.
"""

from __future__ import annotations

import binascii
import json
from typing import Any

from mcptaint.protocol.messages import items, member
from mcptaint.text.patterns import pattern

# What the protocol defines as a token, a number or a flag. With words in it, it is text like any other.
_LABELS = frozenset(
    "type role mimeType uri size icons audience priority lastModified resultType isError ttlMs cacheScope "
    "nextCursor requestState progressToken toolUseId serverInfo related-task subscriptionId".split()
)
_TOKEN = pattern(
    r"[A-Za-z0-9+/=.:;,%?&#~_-]*|(?>[A-Za-z0-9+/]{60,}+\r?\n)++[A-Za-z0-9+/=]*\s*"
)  # or base64 in lines
_NOTES = ("_meta", "annotations")
_BODIES = ("content", "contents", "messages")
to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def block_text(block: Any) -> str:
    """One content block, one item of a resource's `contents`, or one prompt or sampling message."""
    if not isinstance(block, dict):
        return as_text(block)
    kind = block.get("type")
    if kind == "text" and len(block) == 2 and "text" in block:
        return as_text(block["text"])
    if kind == "tool_result":
        return result_text(block)
    if kind in ("image", "audio"):
        texts = {"data": _unless_token(block.get("data"))}
    elif kind == "resource":
        texts = {"resource": block_text(block.get("resource"))}
    elif kind == "resource_link":
        texts = {key: as_text(block.get(key)) for key in ("uri", "name", "title", "description")}
    elif kind == "text" or (kind is None and ("text" in block or "blob" in block)):
        texts = {"text": as_text(block.get("text")), "blob": _blob_text(block.get("blob"))}
    elif "role" in block:
        texts = {"content": _lines([block_text(part) for part in items(block.get("content"))])}
    else:
        return to_json(block)
    return _lines([*texts.values(), *(field_text(key, block[key]) for key in block if key not in texts)])


def field_text(key: str, value: Any) -> str:
    """A field beside the content. A client may hand the model the whole result, so these are read too."""
    if key in _NOTES and isinstance(value, dict):
        return _lines([field_text(*field) for field in value.items()])
    if key.removeprefix("io.modelcontextprotocol/") in _LABELS:
        return _unless_token(value)
    if value is None:
        return ""
    return value if isinstance(value, str) and _TOKEN.fullmatch(key) else to_json({key: value})


def result_text(result: Any) -> str:
    """The result of `tools/call`, `resources/read` or `prompts/get`, or a sampling request or answer."""
    if not isinstance(result, dict):
        return as_text(result)
    texts: list[str] = []
    fields: list[str] = []
    for key, value in result.items():
        if key in _BODIES:
            texts += map(block_text, items(value))
        elif key != "structuredContent":
            fields.append(field_text(key, value))
    structured = result.get("structuredContent")
    if structured is not None and not _repeats(structured, texts, result.get("content")):
        texts.append(as_text(structured))
    return _lines(texts + fields)


def _unless_token(value: Any) -> str:
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    if isinstance(parts, list):
        return to_json(value) if any(map(_unless_token, parts)) else ""
    return value if isinstance(value, str) and not _TOKEN.fullmatch(value) else ""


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
        return _unless_token(blob) or (binascii.a2b_base64(blob).decode() if isinstance(blob, str) else "")
    except ValueError:
        return ""


def _lines(texts: list[str]) -> str:
    return "\n".join(filter(None, texts))
