"""Where a record keeps its messages: the request and response bodies, wherever a logger put them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from mcptaint.readers.base import Record
from mcptaint.readers.blocks import from_json
from mcptaint.readers.chunks import PIECES, assemble, is_chunk

_SAID = ("content", "tool_calls", "parts", "function_call", "message")
_DEPTH = 3
_REPLY_KEYS = frozenset(("choices", "candidates", "output", "message", "role"))
_BODY_NAMES = ("request", "response", "body")  # where a logger may keep one as a string


class Body(NamedTuple):
    fields: Record
    messages: list[Any]
    used: tuple[object, ...]  # the objects and lists in the record that `messages` stands for
    is_response: bool


def is_message(value: Any) -> bool:
    if type(value) is not dict:
        return False
    if "role" in value:
        return not value.keys().isdisjoint(_SAID)
    kind = value.get("type")
    if kind in ("human", "ai", "tool"):
        return "content" in value or "data" in value
    if kind == "constructor":
        return "kwargs" in value and type(value.get("id")) is list and "messages" in value["id"]
    if type(kind) is str and kind.endswith(
        ("_call", "_call_output", "mcp_list_tools", "mcp_approval_request")
    ):
        return not value.keys().isdisjoint(("call_id", "callId", "action", "server_label"))
    if "parts" in value:
        return value.get("kind") in ("request", "response") or (
            type(value.get("info")) is dict and "role" in value["info"]
        )
    return (
        (value.get("from") in ("human", "gpt") and "value" in value)
        or is_step(value)
        or ("message_id" in value and is_message(value.get("message")))
    )


def is_step(record: Record) -> bool:
    """One of smolagents' steps."""
    return "task_images" in record or ("step_number" in record and "observations" in record)


def has_messages(value: Any) -> bool:
    return type(value) is list and any(map(is_message, value[:20]))


def is_response(body: Record) -> bool:
    return "choices" in body or body.get("object") == "response" or body.get("type") == "message"


def _reply(body: Record) -> tuple[list[Any], object] | None:
    """What a response body says, and where."""
    if type(choices := body.get("choices") or body.get("candidates")) is list:
        key = "message" if "choices" in body else "content"
        replies = [choice[key] for choice in choices if type(choice) is dict and is_message(choice.get(key))]
        return (replies, replies) if replies else None
    output = body.get("output")
    if type(output) is list and (body.get("object") == "response" or has_messages(output)):
        return output, output
    for holder in (output, body):  # Bedrock, Ollama
        reply = holder.get("message") if type(holder) is dict else None
        if type(reply) is dict and reply.get("role") == "assistant" and is_message(reply):
            return [reply], reply
    if body.get("role") == "assistant" and is_message(body):
        return [body], body
    return None


def _request(body: Record) -> tuple[list[Any], object] | None:
    if type(messages := body.get("messages")) is list and (not messages or has_messages(messages)):
        return messages, messages
    given = body.get("input")
    if type(given) is list and has_messages(given):
        return given, given
    if type(given) is str and ("model" in body or has_messages(body.get("output"))):
        return [{"role": "user", "content": given}], None
    for key, value in body.items():
        if type(value) is list and key != "output" and has_messages(value):
            return value, value
    return None


def bodies(record: Record, depth: int = _DEPTH) -> list[Body]:
    """Requests first. Once there is one, only responses are looked for beside it."""
    request = _request(record)
    found = [Body(record, request[0], request[1:], False)] if request else []
    if not _REPLY_KEYS.isdisjoint(record) and (reply := _reply(record)):
        return [*found, Body(record, reply[0], (*reply[0], reply[1]), True)]
    for key, value in record.items() if depth else ():
        if request and (value is request[1] or not _names_answer(key)):
            continue
        parsed = from_json(value) if type(value) is str and key.lower().endswith(_BODY_NAMES) else value
        if type(parsed) is dict:
            inner = bodies(parsed, depth - 1)
            found += inner if parsed is value else [body._replace(used=(value,)) for body in inner]
        elif type(parsed) is list and parsed and is_chunk(parsed[0]):
            whole = assemble(parsed)
            replies = [choice["message"] for choice in whole["choices"]]
            pieces = tuple(chunk.get(key) for chunk in parsed for key in PIECES)
            found.append(Body(whole, replies, pieces if parsed is value else (value,), True))
    return sorted(found, key=lambda body: body.is_response) if len(found) > 1 else found


@lru_cache(256)
def _names_answer(key: str) -> bool:
    return any(word in key.lower() for word in ("respon", "output", "chunks", "complet", "events"))
