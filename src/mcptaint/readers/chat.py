"""Logs of model API traffic and run records: a record holds a session, or one request of it.

A request repeats the whole history. So recent sessions are held back, and a record that starts with all of
one of them adds only what is new. How long one is held depends on places in the file and on nothing else,
which keeps the outcome the same when workers see only their own sessions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import get_args

from mcptaint.events import AssistantMessage, Event, SystemMessage, ToolCall, ToolList
from mcptaint.readers.base import Batch, Item, Reader, Record
from mcptaint.readers.blocks import name_of, text_of
from mcptaint.readers.formats import Body, bodies, is_message, is_response
from mcptaint.readers.messages import Conversation, tool_lists
from mcptaint.readers.skips import Skip

_HELD_LINES, _HELD_BYTES = 128, 8 << 20
_RIVALS = 8  # sessions with the same first message that a request is compared with
_SESSION_KEYS = ("session_id", "conversation_id", "thread_id", "session")


class _Held:
    __slots__ = ("events", "history", "key", "line", "name", "offset", "response", "setup")

    def __init__(self, name: str, key: tuple[bool, str]) -> None:
        self.name, self.key = name, key
        self.events: list[Event] = []
        self.setup: list[Event] = []  # the system prompt and the tools, which may change between requests
        self.history: list[Event] = []
        self.response = ""
        self.line = self.offset = 0


# All of an event but its place.
_CONTENT = {
    kind: attrgetter("__class__", *kind.__slots__[: kind.__slots__.index("path")]) for kind in get_args(Event)
}


def _starts_with(events: list[Event], start: list[Event]) -> bool:
    # From the end, where two sessions on one task are most likely to differ.
    if len(start) > len(events):
        return False
    for index in reversed(range(len(start))):
        one, other = events[index], start[index]
        if _CONTENT[type(one)](one) != _CONTENT[type(other)](other):
            return False
    return True


class ChatReader(Reader):
    whole_sessions = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._held: dict[_Held, None] = {}  # least recently extended first
        self._by_key: dict[tuple[bool, str], list[_Held]] = {}
        self._by_response: dict[str, _Held] = {}
        self._waiting: _Held | None = None  # a request whose response may be on the next line
        self._line = self._on_line = 0
        self._head: re.Pattern[bytes] | None = None

    def name(self, record: Record, line: int) -> str:
        return self._given_name(record) or f"{self.path}:{line}"

    def guess_name(self, data: bytes, line: int) -> str | None:
        self._head = self._head or re.compile(rb'\{"id": ?"([ !$-\[\]-~]+)", ?"(?:messages|tools)":')
        return found[1].decode() if (found := self._head.match(data)) else None

    def _given_name(self, record: Record) -> str:
        # Beside a request or inside a response, `id` names one exchange and not the session.
        if "id" in record and "request" not in record and not is_response(record):
            return name_of(record["id"])
        return next(
            (name_of(record[key]) for key in _SESSION_KEYS if type(record.get(key)) in (str, int)), ""
        )

    def _place_name(self, line: int) -> str:
        self._on_line = self._on_line + 1 if line == self._line else 1
        self._line = line
        return f"{self.path}:{line}" + (f"#{self._on_line}" if self._on_line > 1 else "")

    def _convert(self, parts: list[Body], line: int) -> tuple[list[Event], list[Event], list[Skip]]:
        """What sets the session up, what happens in it, and the messages that could not be read."""
        setup: list[Event] = []
        conversation, skips = Conversation(self.path), []
        for body, messages in parts:
            if not setup:
                if system := body.get("system") or body.get("instructions"):
                    setup.append(SystemMessage(text_of(system), self.path, self.place(body, line)))
                if tools := body.get("tools") or body.get("functions"):
                    setup += tool_lists(tools, self.path, self.place(tools[0], line))
            skips += conversation.extend(messages, line, self.places)
        history = conversation.events
        while history and type(history[0]) is SystemMessage:
            setup.append(history.pop(0))
        return setup, history, skips

    def read(self, record: Record, line: int) -> Iterator[Item]:
        parts = bodies(record)
        if not parts:
            yield Skip(self.path, line, "no messages in this record")
            return
        while self._held:
            oldest = next(iter(self._held))
            age = line - oldest.line
            if age <= _HELD_LINES and (age <= 1 or self.offset - oldest.offset <= _HELD_BYTES):
                break
            yield self._release(oldest)

        setup, history, skips = self._convert(parts, line)
        yield from skips
        given = self._given_name(record)
        key = (bool(given), given or getattr(history[0] if history else None, "text", ""))
        held, known = self._continued(record, parts[0][0], key, history)
        if held is None:
            held = _Held(given or self._place_name(line), key)
            self._by_key.setdefault(key, []).append(held)
        if setup and not (held.setup and _starts_with(held.setup, setup)):
            held.events += setup
            held.setup = setup
        held.events += history[known:]
        held.history += history[known:]
        held.line, held.offset = line, self.offset
        self._held.pop(held, None)
        self._held[held] = None
        if not given:
            answered = history and type(history[-1]) in (AssistantMessage, ToolCall, ToolList)
            self._waiting = None if answered else held
            if response := parts[-1][0].get("id"):
                self._by_response.pop(held.response, None)
                held.response = name_of(response)
                self._by_response[held.response] = held

    def _continued(
        self, record: Record, body: Record, key: tuple[bool, str], history: list[Event]
    ) -> tuple[_Held | None, int]:
        """The session that a record carries on, and how many of the record's events are copies."""
        rivals = self._by_key.get(key, [])
        if previous := body.get("previous_response_id"):
            return (rivals[-1] if key[0] and rivals else self._by_response.get(previous)), 0
        if is_response(body):
            return (rivals[-1] if key[0] and rivals else None if key[0] else self._waiting), 0
        # Two unnamed sessions may be alike; two requests that are alike are one request tried again.
        may_repeat = key[0] or body is not record or "model" in record
        for held in rivals[: -_RIVALS - 1 : -1]:
            if (may_repeat or len(history) > len(held.history)) and _starts_with(history, held.history):
                return held, len(held.history)
        return None, 0

    def _release(self, held: _Held) -> Batch:
        del self._held[held]
        self._by_key[held.key].remove(held)
        if not self._by_key[held.key]:
            del self._by_key[held.key]
        self._by_response.pop(held.response, None)
        if self._waiting is held:
            self._waiting = None
        return Batch(held.name, held.events, True)

    def close(self) -> Iterator[Item]:
        while self._held:
            yield self._release(next(iter(self._held)))


class RunReader(ChatReader):
    """A run record also holds its benchmark's verdict, so nothing but `messages` is looked at."""

    def name(self, record: Record, line: int) -> str:
        return f"{self.path}:{line}"

    def guess_name(self, data: bytes, line: int) -> str | None:
        return f"{self.path}:{line}" if data.startswith(b'{"suite_name":') else None

    def read(self, record: Record, line: int) -> Iterator[Item]:
        conversation = Conversation(self.path)
        yield from conversation.extend(record["messages"], line, self.places)
        yield Batch(self._place_name(line), conversation.events, True)


class MessageReader(Reader):
    """One message a line."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._conversations: dict[str, Conversation] = {}

    def read(self, record: Record, line: int) -> Iterator[Item]:
        if not is_message(record):
            return
        name = next((name_of(record[key]) for key in _SESSION_KEYS if record.get(key)), self.path)
        conversation = self._conversations.get(name) or self._conversations.setdefault(
            name, Conversation(self.path)
        )
        known = len(conversation.events)
        conversation.add(record, line)
        yield Batch(name, conversation.events[known:])
