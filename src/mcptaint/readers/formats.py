"""Which format a record belongs to. Only content decides, and a reader is imported when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from mcptaint.readers.base import Reader, Record

Body: TypeAlias = tuple[Record, list[Any]]  # with its messages

_NATIVE = ("call", "result", "user", "assistant", "system", "tools", "content", "end", "encrypted")
_CLAUDE = ("user", "assistant", "system", "result", "stream_event", "rate_limit_event")
_CLAUDE_NOTES = (
    "summary",
    "file-history-snapshot",
    "queue-operation",
    "last-prompt",
    "custom-title",
    "ai-title",
)
_ROLLOUT = ("response_item", "event_msg", "session_meta", "turn_context", "compacted")
_EXEC = ("item.completed", "item.started", "item.updated", "thread.started")
_TYPED_ROLES = ("human", "ai")


def is_message(value: Any) -> bool:
    if type(value) is not dict:
        return False
    if "role" in value:
        return "content" in value or "tool_calls" in value or "parts" in value or "function_call" in value
    kind = value.get("type")
    if kind in _TYPED_ROLES:
        return "content" in value or "data" in value
    return (
        type(kind) is str
        and kind.endswith(("_call", "_call_output", "mcp_list_tools", "mcp_approval_request"))
        and not value.keys().isdisjoint(("call_id", "action", "server_label"))
    )


def has_messages(value: Any) -> bool:
    return type(value) is list and any(map(is_message, value[:20]))


def is_response(body: Record) -> bool:
    return "choices" in body or body.get("object") == "response" or body.get("type") == "message"


def messages_of(body: Record) -> list[Any] | None:
    """The messages of a request or response body, under whichever key they are kept."""
    found: list[Any] | None = None
    if type(messages := body.get("messages")) is list and (not messages or has_messages(messages)):
        found = messages
    elif has_messages(body.get("input")):
        found = body["input"]
    elif type(body.get("input")) is str and ("model" in body or has_messages(body.get("output"))):
        found = [{"role": "user", "content": body["input"]}]
    if type(choices := body.get("choices")) is list:
        replies = [
            choice["message"] for choice in choices[:1] if type(choice) is dict and "message" in choice
        ]
        return (found or []) + replies if replies else found
    if type(output := body.get("output")) is list and (
        body.get("object") == "response" or has_messages(output)
    ):
        return (found or []) + output
    if found is None and body.get("type") == "message" and is_message(body) and "model" in body:
        return [body]
    return found if found is not None else next(filter(has_messages, body.values()), None)


def bodies(record: Record, depth: int = 3) -> list[Body]:
    """The request and response bodies in a record, wherever its logger put them."""
    if (messages := messages_of(record)) is not None:
        response = record.get("response")
        return [
            (record, messages),
            *(bodies(response, depth - 1) if type(response) is dict and depth else ()),
        ]
    nested = (value for value in record.values() if type(value) is dict and depth)
    found = [body for value in nested for body in bodies(value, depth - 1)]
    return sorted(found, key=lambda body: is_response(body[0]))


def _is_native(record: Record) -> bool:
    return (
        record.get("type") in _NATIVE
        and "message" not in record
        and (
            "text" in record
            or "tool" in record
            or ("session" in record and "subtype" not in record)
            or _lists(record)
        )
    )


def _lists(record: Record) -> bool:
    return record["type"] == "tools" and "tools" in record


def _is_transcript(record: Record) -> bool:
    if "sessionId" in record and ("parentUuid" in record or ("message" in record and "type" in record)):
        return record.get("type") != "user" or type(record.get("message")) is dict
    return record.get("type") in _CLAUDE_NOTES and "session_id" not in record and "text" not in record


def _is_stream(record: Record) -> bool:
    return record.get("type") in _CLAUDE and (
        ("session_id" in record and "subtype" in record) or type(record.get("message")) is dict
    )


def _is_rollout(record: Record) -> bool:
    if "payload" in record:
        return record.get("type") in _ROLLOUT
    return "record_type" in record or (
        {"id", "timestamp", "instructions"} <= record.keys() and len(record) < 6
    )


def _is_trace(record: Record) -> bool:
    if "resourceSpans" in record or "resource_spans" in record:
        return True
    if "attributes" in record and not record.keys().isdisjoint(("span_id", "spanId", "context")):
        return True
    for key, inner in (
        ("batches", "resource"),
        ("data", "spans"),
        ("spans", "attributes"),
        ("spans", "tags"),
    ):
        value = record.get(key)
        if type(value) is list and value and type(value[0]) is dict and inner in value[0]:
            return True
    return False


def _is_chat(record: Record) -> bool:
    return "suite_name" not in record and (has_messages(record.get("messages")) or bool(bodies(record)))


class Format(NamedTuple):
    name: str
    reader: str  # module and class
    claims: Callable[[Record], bool]

    def open(self, path: str) -> Reader:
        module, _, name = self.reader.partition(".")
        reader: Reader = getattr(import_module(f"mcptaint.readers.{module}"), name)(path)
        return reader


FORMATS = (
    Format("mcpsnoop", "wire.EnvelopeReader", lambda r: "direction" in r and "session_id" in r),
    Format("JSON-RPC", "wire.JsonRpcReader", lambda r: "jsonrpc" in r),
    Format(
        "mcpsnoop export", "wire.ExportReader", lambda r: "session" in r and "events" in r and "calls" in r
    ),
    Format("Gemini CLI", "gemini.GeminiReader", lambda r: "projectHash" in r and "sessionId" in r),
    Format("Claude Code", "claude.TranscriptReader", _is_transcript),
    Format("Claude Code stream", "claude.StreamReader", _is_stream),
    Format("native", "native.NativeReader", _is_native),
    Format("Codex", "codex.RolloutReader", _is_rollout),
    Format("codex exec", "codex_exec.ExecReader", lambda r: r.get("type") in _EXEC),
    Format("ATIF", "atif.AtifReader", lambda r: str(r.get("schema_version")).startswith("ATIF-")),
    Format("trace", "traces.TraceReader", _is_trace),
    Format("run record", "chat.RunReader", lambda r: "suite_name" in r and "messages" in r),
    Format("chat", "chat.ChatReader", _is_chat),
    Format("messages", "chat.MessageReader", is_message),
)


def format_of(record: Record) -> Format | None:
    return next((format for format in FORMATS if format.claims(record)), None)


def format_after_another(record: Record) -> Format | None:
    """Like `format_of`, in a file that began in another format, whose own records may well hold messages."""
    format = format_of(record)
    if format and format.name in ("chat", "messages") and ("messages" not in record or "type" in record):
        return None
    return format


def is_bookkeeping(record: Record) -> bool:
    """Whether this is from one of the JSON Lines files that agents keep beside their sessions."""
    keys = record.keys()
    return (
        {"display", "timestamp"} <= keys  # Claude Code's history of prompts
        or {"type", "key", "agentId"} <= keys  # the journal of one of its workflows
        or {"session_id", "ts", "text"} <= keys  # Codex's history of prompts
        or {"id", "thread_name"} <= keys  # its index of sessions
        or (
            {"type", "sessionId"} <= keys
            and len(keys) < 8
            and keys.isdisjoint(("message", "content", "text"))
        )
    )
