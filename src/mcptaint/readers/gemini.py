"""Gemini CLI's sessions: one document, or a header followed by messages and updates.

A message is written again whenever its calls change, so nothing is final before the session's end.
A rewind is ignored: the calls that it takes back did run.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mcptaint.events import AssistantMessage, Event, ToolCall, ToolResult, UserMessage, seconds
from mcptaint.readers.authors import user_text
from mcptaint.readers.base import MALFORMED, Batch, Item, Reader, Record
from mcptaint.readers.blocks import from_json, name_of, stamp, text_of, tool_call
from mcptaint.readers.leftovers import Leftovers, calls_and_answers
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip

_MESSAGE_KEYS = frozenset("id timestamp content displayContent toolCalls thoughts tokens model".split())
_CALL_KEYS = frozenset("id name args result status timestamp resultDisplay displayName description".split())
_UNFINISHED = (None, "validating", "scheduled", "awaiting_approval", "executing")
_ONE_TURN = (
    0.005  # seconds. The calls of one turn are stamped in one loop; a request to the model takes longer
)


def gemini_tool(name: str) -> tuple[str, str]:
    """The server and the tool in `mcp_SERVER_TOOL`. A guess: either name may hold more underscores."""
    if name.startswith("mcp_") and not name.startswith("mcp__") and "_" in name[4:].strip("_"):
        server, _, tool = name[4:].partition("_")
        return server, tool
    return "", name


class GeminiReader(Reader):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._session = ""
        self._by_model = False
        self._messages: dict[object, tuple[Record, int]] = {}
        self._leftovers = Leftovers()

    def read(self, record: Record, line: int) -> Iterator[Item]:
        if "projectHash" in record:
            if name_of(record["sessionId"]) != self._session:
                yield from self.close()
            self._session, self._by_model = name_of(record["sessionId"]), record.get("kind") == "subagent"
            self.whole_sessions = "messages" in record
        messages = [record] if "type" in record else record.get("$set", record).get("messages", ())
        if "type" not in record:
            self._leftovers.add(record, self.path, line, read=[messages])
        for message in messages:
            id = message.get("id") or object()
            if id in self._messages and "toolCalls" not in message and "toolCalls" in self._messages[id][0]:
                continue  # a rewritten history does not undo what ran
            self._messages[id] = message, self.place(message, line)

    def close(self) -> Iterator[Item]:
        messages, self._messages = self._messages, {}
        events: list[Event] = []
        for message, line in messages.values():
            try:
                events += self._events(message, line)
            except MALFORMED:
                yield Skip(self.path, line, "does not have the shape of a Gemini CLI message")
        yield from self._leftovers.unread(*calls_and_answers(events))
        yield Batch(self._session or self.path, events, True)

    def _events(self, message: Record, line: int) -> Iterator[Event]:
        content, spoken = message.get("content"), message["type"] in ("user", "gemini")
        parts = content if type(content) is list else [content]
        self._leftovers.add(message, self.path, line, _MESSAGE_KEYS if spoken else frozenset(("toolCalls",)))
        # Results are also sent back as the user's turn, which repeats those in `toolCalls`.
        for part in parts:
            if type(part) is dict and "text" not in part:
                self._leftovers.add(part, self.path, line, key="content")
        text = "\n".join(filter(None, (_spoken(part) for part in parts)))
        if message["type"] == "user":
            yield from user_text(text, self.path, line, by_model=self._by_model)
        elif message["type"] == "gemini" and text:
            yield AssistantMessage(text, self.path, line)
        results: list[Event] = []
        before = None
        for entry in message.get("toolCalls") or ():
            # A model that neither speaks nor thinks between turns has its next calls added to the same message.
            now = seconds(entry.get("timestamp")) if len(message["toolCalls"]) > 1 else None
            if now is None or before is None or now - before > _ONE_TURN:
                yield from results
                results = []
            before = now
            server, name = gemini_tool(entry["name"])
            call = tool_call(entry.get("id"), name, entry["args"], self.path, line, server)
            yield from stamp([call], entry.get("timestamp") or message.get("timestamp"), "Gemini CLI")
            self._leftovers.add(entry, self.path, line, _CALL_KEYS, "toolCalls")
            results += _outcome(call, entry)
        yield from results


def _outcome(call: ToolCall, entry: Record) -> list[Event]:
    status, text = entry.get("status"), _result_text(entry.get("result"))
    if status in _UNFINISHED and not text:
        return []
    if call.tool == "ask_user" and not call.server and status == "success":
        answers = from_json(text)
        answers = answers.get("answers", answers) if type(answers) is dict else answers
        said = "\n".join(map(text_of, answers.values())) if type(answers) is dict else text
        return [
            ToolResult(call.id, call.tool, path=call.path, line=call.line),
            UserMessage(said, call.path, call.line),
        ]
    failed = status in ("error", "cancelled")
    denied = status == "cancelled" or (failed and is_refusal(text))
    return [ToolResult(call.id, call.tool, text, failed, denied, call.path, call.line)]


def _spoken(part: Any) -> str:
    if type(part) is dict:
        return "" if part.get("thought") else text_of(part.get("text"))
    return text_of(part)


def _result_text(result: Any) -> str:
    texts: list[str] = []
    for part in result if type(result) is list else [result]:
        if type(part) is dict and "functionResponse" in part:
            part = part["functionResponse"].get("response")
            if type(part) is dict and part.keys() <= {"output", "error", "content"}:
                texts += map(text_of, part.values())
                continue
        texts.append(text_of(part))
    return "\n".join(filter(None, texts))
