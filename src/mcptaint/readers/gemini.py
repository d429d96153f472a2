"""Gemini CLI's sessions: one document, or a header followed by messages and updates.

A message is written again whenever its calls change, so nothing is final before the session's end.
A rewind is ignored: the calls that it takes back did run.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mcptaint.events import AssistantMessage, Event, ToolResult, UserMessage
from mcptaint.readers.authors import user_text
from mcptaint.readers.base import MALFORMED, Batch, Item, Reader, Record
from mcptaint.readers.blocks import from_json, name_of, stamp, text_of, tool_call
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip


class GeminiReader(Reader):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._session = ""
        self._by_model = False
        self._messages: dict[object, tuple[Record, int]] = {}

    def read(self, record: Record, line: int) -> Iterator[Item]:
        if "projectHash" in record:
            if name_of(record["sessionId"]) != self._session:
                yield from self.close()
            self._session, self._by_model = name_of(record["sessionId"]), record.get("kind") == "subagent"
            self.whole_sessions = "messages" in record
        messages = [record] if "type" in record else record.get("$set", record).get("messages", ())
        for message in messages:
            self._messages[message.get("id") or object()] = message, self.place(message, line)

    def close(self) -> Iterator[Item]:
        messages, self._messages = self._messages, {}
        events: list[Event] = []
        for message, line in messages.values():
            try:
                events += self._events(message, line)
            except MALFORMED:
                yield Skip(self.path, line, "does not have the shape of a Gemini CLI message")
        yield Batch(self._session or self.path, events, True)

    def _events(self, message: Record, line: int) -> Iterator[Event]:
        content = message.get("content")
        parts = content if type(content) is list else [content]
        # Results are also sent back as the user's turn, which repeats those in `toolCalls`.
        text = "\n".join(filter(None, (_spoken(part) for part in parts)))
        if message["type"] == "user":
            yield from user_text(text, self.path, line, by_model=self._by_model)
        elif message["type"] == "gemini" and text:
            yield AssistantMessage(text, self.path, line)
        calls = message.get("toolCalls") or ()
        results: list[Event] = []
        for entry in calls:
            name, server = entry["name"], ""
            if name.startswith("mcp_") and not name.startswith("mcp__") and "_" in name[4:].strip("_"):
                server, _, name = name[4:].partition("_")  # a guess: either name may hold more underscores
            call = tool_call(entry.get("id"), name, entry.get("args"), self.path, line, server)
            yield from stamp([call], entry.get("timestamp") or message.get("timestamp"), "Gemini CLI")
            status, text = entry.get("status"), _result_text(entry.get("result"))
            if name == "ask_user" and not server and status == "success":
                answers = from_json(text)
                answers = answers.get("answers", answers) if type(answers) is dict else answers
                said = "\n".join(map(text_of, answers.values())) if type(answers) is dict else text
                results += (
                    ToolResult(call.id, name, "", False, False, self.path, line),
                    UserMessage(said, self.path, line),
                )
            else:
                failed = status in ("error", "cancelled")
                denied = status == "cancelled" or (failed and is_refusal(text))
                results.append(ToolResult(call.id, call.tool, text, failed, denied, self.path, line))
        yield from results  # the model chose all of a message's calls before it saw any result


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
