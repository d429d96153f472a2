"""Which format a record belongs to. Only content decides, and a reader is imported when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Container
from importlib import import_module
from typing import NamedTuple

from mcptaint.protocol.messages import member
from mcptaint.readers.base import Reader, Record
from mcptaint.readers.bodies import bodies, has_messages, is_message, is_step
from mcptaint.readers.chunks import is_chunk
from mcptaint.readers.leftovers import shapes_in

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
_COPILOT = ("session.", "user.message", "assistant.", "tool.execution_", "hook.")
_SPAN_LISTS = (
    ("batches", "resource"),
    ("data", "spans"),
    ("data", "span_data"),
    ("spans", "attributes"),
    ("spans", "tags"),
)


def _is_native(record: Record) -> bool:
    return (
        record.get("type") in _NATIVE
        and "message" not in record
        and (
            "text" in record
            or "tool" in record
            or ("session" in record and "subtype" not in record)
            or (record["type"] == "tools" and "tools" in record)
        )
    )


def _is_transcript(record: Record) -> bool:
    if "sessionId" in record and ("parentUuid" in record or ("message" in record and "type" in record)):
        return record.get("type") != "user" or type(record.get("message")) is dict
    return record.get("type") in _CLAUDE_NOTES and "session_id" not in record and "text" not in record


def _is_stream(record: Record) -> bool:
    return record.get("type") in _CLAUDE and (
        ("session_id" in record and "subtype" in record) or type(record.get("message")) is dict
    )


def _is_cursor_stream(record: Record) -> bool:
    if record.get("type") == "tool_call":
        return "subtype" in record and type(record.get("tool_call")) is dict
    return record.get("subtype") == "init" and "apiKeySource" in record and "tools" not in record


def _continues_cursor_stream(record: Record) -> bool:
    """Its messages look like Claude Code's."""
    return "session_id" in record and "type" in record and record.get("subtype") != "init"


def _continues_gemini(record: Record) -> bool:
    return "$set" in record or (
        record.get("type") in ("user", "gemini") and "id" in record and "content" in record
    )


def _is_gemini_stream(record: Record) -> bool:
    kind = record.get("type")
    if kind == "message":
        return "timestamp" in record and "role" in record and type(record.get("content")) is str
    return (
        "session_id" in record
        if kind == "init"
        else kind in ("tool_use", "tool_result") and "tool_id" in record
    )


def _is_copilot(record: Record) -> bool:
    return type(record.get("data")) is dict and str(record.get("type")).startswith(_COPILOT)


def _is_openclaw(record: Record) -> bool:
    if record.get("type") == "session":
        return "id" in record and "cwd" in record
    return record.get("type") == "message" and is_message(record.get("message"))


def _is_opencode(record: Record) -> bool:
    return type(record.get("info")) is dict and "directory" in record["info"] and "messages" in record


def _is_rollout(record: Record) -> bool:
    if "payload" in record:
        return record.get("type") in _ROLLOUT
    return "record_type" in record or (
        {"id", "timestamp", "instructions"} <= record.keys() and len(record) < 6
    )


def _is_trace(record: Record) -> bool:
    if not record.keys().isdisjoint(("resourceSpans", "resource_spans", "resourceLogs", "span_data")):
        return True
    if "attributes" in record and not record.keys().isdisjoint(("span_id", "spanId", "context")):
        return True
    return record.get("object") == "trace" or any(
        type(spans := record.get(key)) is list
        and any(type(span) is dict and inner in span for span in spans[:2])
        for key, inner in _SPAN_LISTS
    )


def _is_chat(record: Record) -> bool:
    if has_messages(record.get("messages")):
        return "suite_name" not in record
    if len(record) == 1 and has_messages(member(*record.values(), "messages")):  # one of LangGraph's updates
        return True
    if is_step(record) or (_is_wrapped_message(record) and "model" not in record):
        return False
    return "suite_name" not in record and (is_chunk(record) or bool(bodies(record)))


def _is_wrapped_message(record: Record) -> bool:
    return is_message(record) or is_message(record.get("message"))


class Format(NamedTuple):
    name: str
    reader: str  # a module, and what in it opens a reader
    claims: Callable[[Record], bool]
    keys: str  # those of a typical record, for telling the user what a file lacks
    whole: bool = False  # a record needs none before it, though it holds calls
    continues: Callable[[Record], bool] | None = None  # claims more, in a file that is of this format

    def open(self, path: str) -> Reader:
        module, _, name = self.reader.partition(".")
        reader: Reader = getattr(import_module(f"mcptaint.readers.{module}"), name)(path)
        return reader


def _has(*keys: str) -> Callable[[Record], bool]:
    return lambda record: keys[0] in record and all(key in record for key in keys)


FORMATS = (
    Format(
        "mcpsnoop",
        "wire.EnvelopeReader",
        lambda r: "direction" in r and "session_id" in r,
        "session_id direction raw",
    ),
    Format("JSON-RPC", "wire.JsonRpcReader", lambda r: "jsonrpc" in r, "jsonrpc method params"),
    Format(
        "mcpsnoop export",
        "wire.ExportReader",
        _has("calls", "session", "events"),
        "session events calls",
        True,
    ),
    Format(
        "Gemini CLI",
        "gemini.GeminiReader",
        _has("projectHash", "sessionId"),
        "sessionId projectHash messages",
        True,
        _continues_gemini,
    ),
    Format("Claude Code", "claude.TranscriptReader", _is_transcript, "type message sessionId parentUuid"),
    Format(
        "Cursor stream",
        "dialects.cursor_stream",
        _is_cursor_stream,
        "type subtype tool_call",
        True,
        _continues_cursor_stream,
    ),
    Format("Claude Code stream", "claude.StreamReader", _is_stream, "type message session_id"),
    Format("native", "native.NativeReader", _is_native, "session type text"),
    Format("Codex", "codex.RolloutReader", _is_rollout, "timestamp type payload"),
    Format("codex exec", "codex_exec.ExecReader", lambda r: r.get("type") in _EXEC, "type item"),
    Format("Copilot CLI", "dialects.copilot", _is_copilot, "type data parentId"),
    Format(
        "Gemini CLI stream", "dialects.gemini_stream", _is_gemini_stream, "type tool_id tool_name parameters"
    ),
    Format("OpenClaw", "dialects.openclaw", _is_openclaw, "type id parentId message"),
    Format("OpenCode", "chat.OpenCodeReader", _is_opencode, "info messages", True),
    Format(
        "OpenCode stream",
        "dialects.opencode_stream",
        _has("part", "sessionID", "type"),
        "type sessionID part",
    ),
    Format(
        "Cursor", "dialects.cursor", lambda r: "role" in r and type(r.get("message")) is dict, "role message"
    ),
    Format(
        "ATIF",
        "atif.AtifReader",
        lambda r: str(r.get("schema_version")).startswith("ATIF-"),
        "schema_version agent steps",
        True,
    ),
    Format("trace", "traces.TraceReader", _is_trace, "span_id name attributes", True),
    Format(
        "run record",
        "chat.RunReader",
        lambda r: "suite_name" in r and "messages" in r,
        "suite_name messages",
        True,
    ),
    Format("chat", "chat.ChatReader", _is_chat, "messages"),
    Format("messages", "dialects.messages", _is_wrapped_message, "role content"),
)


def format_of(record: Record) -> Format | None:
    return next((format for format in FORMATS if format.claims(record)), None)


def format_after_another(record: Record, resumed: Container[Format] = ()) -> Format | None:
    """Like `format_of`, in a file that began in another format, as logs joined with `cat` do.

    A log does not begin with a call. So such a record is a leftover of the log before it, and is not made a
    session of its own, in which it would seem harmless. Formats already met in the file may be `resumed`.
    """
    format = format_of(record)
    if format is None or format.whole or format in resumed:
        return format
    if format.name in ("chat", "messages") and "type" in record and "role" not in record:
        return None  # the other format's own records may well hold messages
    if format.name == "chat":
        prompts = (m for body in bodies(record) for m in body.messages[:20] if not shapes_in({"message": m}))
        return format if any(is_message(m) and m.get("role") != "assistant" for m in prompts) else None
    return None if shapes_in(record) else format


def closest_format(record: Record) -> str:
    """What a record that no format claims comes nearest to, and what it lacks."""
    for value in record.values():
        if (
            type(value) is list
            and value
            and type(value[0]) is dict
            and not {"role", "content"}.isdisjoint(value[0])
        ):
            return (
                f"the closest is chat, but its messages lack `{'content' if 'role' in value[0] else 'role'}`"
            )

    def likeness(format: Format) -> tuple[int, int]:
        keys = set(format.keys.split())
        return len(keys & record.keys()), -len(keys)

    format = max(reversed(FORMATS), key=likeness)
    if format.name == "chat" and "messages" in record:
        return "the closest is chat, but `messages` is not a list of objects with `role` and `content`"
    if not likeness(format)[0]:
        return "the simplest are chat, which needs `messages`, and native, which needs `type`"
    missing = " and ".join(f"`{key}`" for key in format.keys.split() if key not in record)
    return f"the closest is {format.name}, but " + (f"it lacks {missing}" if missing else "the values differ")


def is_bookkeeping(record: Record) -> bool:
    """Whether this is from one of the files that are kept beside sessions."""
    keys = record.keys()
    return (
        {"display", "timestamp"} <= keys  # Claude Code's history of prompts
        or {"type", "key", "agentId"} <= keys  # the journal of one of its workflows
        or {"session_id", "ts", "text"} <= keys  # Codex's history of prompts
        or {"id", "thread_name"} <= keys  # its index of sessions
        or (
            "version" in keys and ("findings" in keys or "skipped" in keys or {"$schema", "runs"} <= keys)
        )  # our own reports
        or ("ts" in keys and record.get("type") in ("say", "ask"))  # what Cline showed on the screen
        or ({"type", "sessionId"} <= keys and len(keys) < 8 and not shapes_in(record))
    )
