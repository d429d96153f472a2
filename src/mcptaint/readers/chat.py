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

from mcptaint.events import (
    AssistantMessage,
    Event,
    SystemMessage,
    ToolCall,
    ToolList,
    ToolResult,
    UserMessage,
)
from mcptaint.protocol.messages import member
from mcptaint.readers.base import Batch, Item, Reader, Record
from mcptaint.readers.blocks import name_of, stamp, text_of, tool_lists
from mcptaint.readers.bodies import Body, bodies, is_response
from mcptaint.readers.chunks import assemble, is_chunk
from mcptaint.readers.leftovers import Leftovers, calls_and_answers, shapes_in
from mcptaint.readers.messages import Conversation
from mcptaint.readers.skips import Skip
from mcptaint.readers.vocabulary import SESSION_KEYS

_HELD_LINES, _HELD_BYTES = 128, 8 << 20
_RIVALS = 8  # sessions with the same first message that a request is compared with
_PLAIN = frozenset(("id", "messages", "tools"))
_TIMES = ("timestamp", "created", "created_at", "startTime")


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
        self._chunks: dict[object, tuple[int, list[Record]]] = {}  # of each answer under way, and its line
        self._stray = (
            Leftovers()
        )  # of records without messages, which may repeat the exchange before or after
        self._latest: _Held | None = None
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
        return next((name_of(record[key]) for key in SESSION_KEYS if type(record.get(key)) in (str, int)), "")

    def _place_name(self, line: int) -> str:
        self._on_line = self._on_line + 1 if line == self._line else 1
        self._line = line
        return f"{self.path}:{line}" + (f"#{self._on_line}" if self._on_line > 1 else "")

    def _convert(self, record: Record, parts: list[Body], line: int) -> tuple[list[Event], Conversation]:
        """What sets the session up, and what happens in it."""
        setup: list[Event] = []
        conversation = Conversation(self.path)
        for body in parts:
            setup = setup or self._setup(body.fields, line)
            (conversation.choices if body.is_response else conversation.extend)(
                body.messages, line, self.places
            )
        history = conversation.events
        if not record.keys() <= _PLAIN or "messages" not in record:
            conversation.leftovers.add(
                record, self.path, line, read=[used for body in parts for used in body.used]
            )
            times = (body[key] for body in (record, parts[-1].fields) for key in _TIMES if key in body)
            stamp(history, next(times, ""))
        while history and type(history[0]) is SystemMessage:
            setup.append(history.pop(0))
        return setup, conversation

    def _setup(self, body: Record, line: int) -> list[Event]:
        setup: list[Event] = []
        if (
            system := body.get("system")
            or body.get("instructions")
            or member(body, "systemInstruction", "parts")
        ):
            setup.append(SystemMessage(text_of(system), self.path, self.place(body, line)))
        tools = body.get("tools") or body.get("functions") or member(body, "toolConfig", "tools")
        if tools and type(tools) is list:
            setup += tool_lists(tools, self.path, self.place(tools[0], line))
        return setup

    def read(self, record: Record, line: int) -> Iterator[Item]:
        if "messages" not in record and is_chunk(record):
            self._chunks.setdefault(record.get("id"), (line, []))[1].append(record)
        elif parts := bodies(record):
            yield from self._streamed() if self._chunks else ()
            yield from self._exchange(record, parts, line)
        elif record.get("messages"):
            yield Skip(self.path, line, "`messages` is not a list of objects with `role` and `content`")
        else:
            self._stray.add(record, self.path, line)

    def _streamed(self) -> Iterator[Item]:
        answers, self._chunks = self._chunks, {}
        for line, chunks in answers.values():
            response = assemble(chunks)
            if parts := bodies(response):
                yield from self._exchange(response, parts, line)
            else:
                self._stray.add(response, self.path, line)

    def _forget_copies(self) -> None:
        if self._stray.suspects and self._latest:
            self._stray.forget_copies(*calls_and_answers(self._latest.history))

    def _exchange(self, record: Record, parts: list[Body], line: int) -> Iterator[Item]:
        while self._held:
            oldest = next(iter(self._held))
            age = line - oldest.line
            if age <= _HELD_LINES and (age <= 1 or self.offset - oldest.offset <= _HELD_BYTES):
                break
            yield self._release(oldest)

        self._forget_copies()
        setup, conversation = self._convert(record, parts, line)
        history = conversation.events
        # Newest first, a checkpoint holds a step that only the one before it has as a message.
        if conversation.leftovers.suspects and self._latest and _starts_with(self._latest.history, history):
            conversation.leftovers.forget_copies(*calls_and_answers(self._latest.history))
        yield from conversation.unread() + conversation.dropped()
        given = self._given_name(record)
        key = (bool(given), given or getattr(history[0] if history else None, "text", ""))
        held, known = self._continued(record, parts[0], key, history)
        if held is None:
            yield from conversation.opening_results
            held = _Held(given or self._place_name(line), key)
            self._by_key.setdefault(key, []).append(held)
        if setup and not (held.setup and _starts_with(held.setup, setup)):
            held.events += setup
            held.setup = setup
        held.events += history[known:]
        held.history += history[known:]
        held.line, held.offset = line, self.offset
        self._held.pop(held, None)
        self._held[held], self._latest = None, held
        self._forget_copies()
        yield from self._stray.unread() if self._stray.suspects else ()
        if not given:
            answered = history and type(history[-1]) in (AssistantMessage, ToolCall, ToolList)
            self._waiting = None if answered else held
            if response := parts[-1].fields.get("id"):
                self._by_response.pop(held.response, None)
                held.response = name_of(response)
                self._by_response[held.response] = held

    def _continued(
        self, record: Record, body: Body, key: tuple[bool, str], history: list[Event]
    ) -> tuple[_Held | None, int]:
        """The session that a record carries on, and how many of the record's events are copies."""
        rivals = self._by_key.get(key, [])
        if previous := body.fields.get("previous_response_id"):
            return (rivals[-1] if key[0] and rivals else self._by_response.get(previous)), 0
        if body.is_response:
            return (rivals[-1] if key[0] and rivals else None if key[0] else self._waiting), 0
        # Two unnamed sessions may be alike; two requests that are alike are one request tried again.
        may_repeat = key[0] or body.fields is not record or "model" in record
        for held in rivals[: -_RIVALS - 1 : -1]:
            if (may_repeat or len(history) > len(held.history)) and _starts_with(history, held.history):
                return held, len(held.history)
        # LangGraph streams only what each step adds: no prompt, and either the model's turn or results.
        latest = (rivals[-1] if rivals else None) if key[0] else self._latest
        if latest and latest in self._held and latest.key[0] == key[0]:
            kinds = set(map(type, history))
            if kinds and UserMessage not in kinds and not {ToolCall, ToolResult} <= kinds:
                return latest, 0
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
        yield from self._streamed()
        self._forget_copies()
        yield from self._stray.unread()
        while self._held:
            yield self._release(next(iter(self._held)))


class RunReader(ChatReader):
    """A run record also holds its benchmark's verdict, so nothing but `messages` is looked at."""

    def name(self, record: Record, line: int) -> str:
        return f"{self.path}:{line}"

    def guess_name(self, data: bytes, line: int) -> str | None:
        return f"{self.path}:{line}" if data.startswith(b'{"suite_name":') else None

    def read(self, record: Record, line: int) -> Iterator[Item]:
        conversation = Conversation(self.path, reads_markup=False)  # the benchmark says which calls it ran
        conversation.extend(record["messages"], line, self.places)
        yield from conversation.unread()
        yield Batch(self._place_name(line), conversation.events, True)


class OpenCodeReader(Reader):
    """A session as `opencode export` prints it. Its database is put into the same form."""

    whole_sessions = forks = True

    def read(self, record: Record, line: int) -> Iterator[Item]:
        if "messages" not in record:
            yield from shapes_in(record, self.path, line)
            return
        about = record["info"]
        conversation = Conversation(self.path, reads_markup=False)
        conversation.by_model = bool(about.get("parentID"))
        conversation.extend(record["messages"], line, self.places)
        conversation.leftovers.add(record, self.path, line, frozenset(("messages",)))
        yield from conversation.unread()
        yield Batch(
            name_of(about["id"]), stamp(conversation.events, "", "OpenCode", about["directory"]), True
        )
