"""What the records of each event log mean. Each name here opens a reader: `copilot(path)`."""

from __future__ import annotations

from functools import partial

from mcptaint.events import Origin
from mcptaint.protocol.messages import member
from mcptaint.readers.base import Record, dropped_results
from mcptaint.readers.gemini import gemini_tool
from mcptaint.readers.messages import Conversation
from mcptaint.readers.streams import COPY, HEADER, MESSAGE, PART, Dialect, DialectReader
from mcptaint.readers.vocabulary import ASSISTANT, CALL, RESULT, SYSTEM, USER
from mcptaint.text.patterns import pattern

# Gemini's stream holds what a tool showed on the screen. Of these tools, that is at most a summary.
_GEMINI_READS = ("read_file", "read_many_files", "web_fetch", "google_web_search")
_GEMINI_SUMMARY = pattern(
    r"\Z|Read (?:all )?lines |Content (?:for \S+ )?processed|Search results for .* returned|### ReadManyFiles"
)
_CURSOR_OUTCOMES = {"success": "", "rejected": "denied", "permissionDenied": "denied"}
_CURSOR_TEXTS = ("content", "markdown", "stdout", "stderr")


def _copilot(body: Record, record: Record, conversation: Conversation, line: int) -> Record:
    kind = record["type"]
    if kind == "user.message":
        source = body.get("source") or "user"
        conversation.by_model = "agentId" in record
        if source != "user" and not conversation.by_model:
            return {"role": "relayed" if source.startswith("agent") else "synthetic", "text": body["content"]}
        attached = [
            {"text": a["text"], "synthetic": True} for a in body.get("attachments") or () if "text" in a
        ]
        return {"content": [body["content"], *attached]}
    if kind == "tool.execution_complete":  # the rest of `result` is for the screen
        denied = member(body, "error", "code") in ("denied", "rejected")
        result = body.get("result")
        output = result.get("content", result) if type(result) is dict else result
        return body | {"result": output, "status": "denied" if denied else ""}
    return body


def _gemini(body: Record, record: Record, conversation: Conversation, line: int) -> Record:
    if record["type"] == "tool_use":
        server, tool = gemini_tool(body["tool_name"])
        return body | {"tool_name": tool, "server_name": server}
    if record["type"] == "tool_result" and body.get("status") == "success":
        call = conversation.calls.get(body.get("tool_id", ""))
        if (
            call
            and call.tool in _GEMINI_READS
            and not call.server
            and _GEMINI_SUMMARY.match(body.get("output") or "")
        ):
            conversation.skips.append(
                dropped_results(call.path, call.line, "scan the session in ~/.gemini/tmp/*/chats instead")
            )
    return body


def _cursor(body: Record, record: Record, conversation: Conversation, line: int) -> Record:
    """A call is named by its key, as in `{"shellToolCall": {"args": ..., "result": {"success": ...}}}`."""
    if record["type"] != "tool_call":
        return body
    (key, use), *others = (
        item for item in body["tool_call"].items() if item[0].endswith(("ToolCall", "function"))
    )
    if others:
        raise ValueError("several calls in one event")
    call = {"id": body.get("call_id"), "name": use.get("name") or key.removesuffix("ToolCall")}
    call |= {
        "arguments": use.get(
            "args", use.get("arguments", {k: v for k, v in use.items() if k != "result"} or None)
        ),
        "time": body.get("timestamp_ms"),
    }
    if key == "mcpToolCall" and (given := call["arguments"]):
        call |= {"name": given.get("toolName") or given["name"], "arguments": given.get("args", given)}
        call["server_name"] = given.get("providerIdentifier")
    if result := use.get("result"):
        outcome = next((key for key in result if type(result[key]) is dict), "")
        output = result.get(outcome, result)
        texts = [output[key] for key in _CURSOR_TEXTS if output.get(key) and type(output[key]) is str]
        call |= {
            "output": texts or output,
            "status": _CURSOR_OUTCOMES.get(outcome, "error" if outcome else ""),
        }
        if call["arguments"] is None and call["id"] in conversation.calls:
            call["arguments"] = conversation.calls[call["id"]].arguments
    return call


def _openclaw(body: Record, record: Record, conversation: Conversation, line: int) -> Record:
    if member(body, "message", "provenance", "kind") in ("inter_session", "internal_system"):
        return {"role": "relayed", "text": body["message"]["content"]}
    return body


_COPILOT = Dialect(
    "Copilot CLI",
    {
        "session.start": HEADER,
        "session.resume": HEADER,
        "system.message": SYSTEM,
        "user.message": USER,
        "assistant.message": ASSISTANT,
        "tool.execution_start": CALL,
        "tool.execution_complete": RESULT,
        "skill.invoked": ("content", Origin.LOCAL, "skill"),
        "system.notification": ("content", Origin.LOCAL, "background task"),
        "session.compaction_complete": ("summaryContent", Origin.MODEL, "summary"),
        **dict.fromkeys(("hook.start", "hook.end", "tool.shell_output", "tool.user_requested"), COPY),
    },
    body="data",
    session=(),
    header_session="sessionId",
    project="context.cwd",
    reshape=_copilot,
)
_GEMINI_STREAM = Dialect(
    "Gemini CLI",
    {"init": HEADER, "message": MESSAGE, "tool_use": CALL, "tool_result": RESULT},
    reshape=_gemini,
)
_CURSOR_STREAM = Dialect(
    "Cursor", {"system": HEADER, "user": MESSAGE, "assistant": MESSAGE, "tool_call": CALL}, reshape=_cursor
)
_CURSOR = Dialect(
    "Cursor",
    untyped=True,
    no_results="Cursor stores none: scan its `--output-format stream-json`, or use `mcptaint hook`",
)
_OPENCLAW = Dialect(
    "OpenClaw",
    {
        "session": HEADER,
        **dict.fromkeys("message message_end custom_message compaction branch_summary".split(), MESSAGE),
    },
    session=(),
    header_session="id",
    reshape=_openclaw,
)
_OPENCODE_STREAM = Dialect("OpenCode", {"text": PART, "tool_use": PART}, body="part", session=("sessionID",))

copilot = partial(DialectReader, dialect=_COPILOT)
gemini_stream = partial(DialectReader, dialect=_GEMINI_STREAM)
cursor_stream = partial(DialectReader, dialect=_CURSOR_STREAM)
cursor = partial(DialectReader, dialect=_CURSOR)
openclaw = partial(DialectReader, dialect=_OPENCLAW)
opencode_stream = partial(DialectReader, dialect=_OPENCODE_STREAM)
messages = partial(DialectReader, dialect=Dialect(untyped=True))
