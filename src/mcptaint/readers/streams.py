"""Logs in which each record is a message or an event. One reader serves them all, given a `Dialect`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from mcptaint.events import AssistantMessage, Content, Origin
from mcptaint.protocol.messages import member
from mcptaint.readers.base import Batch, Item, Reader, Record, dropped_results
from mcptaint.readers.blocks import name_of, stamp, text_of
from mcptaint.readers.bodies import is_message
from mcptaint.readers.messages import Conversation
from mcptaint.readers.vocabulary import ASSISTANT, CALL, RESULT, SESSION_KEYS

# What a record is, besides a message of some role, a `CALL` or a `RESULT`.
MESSAGE = "message"  # it states its own role
PART = "part"  # of the model's message
HEADER = "header"
COPY = "copy"  # it only ever repeats other records

Note = tuple[str, Origin, str]  # text that reached the model: its key, whose it is, and what

_ENVELOPE = frozenset("type id parentId timestamp data part agentId sessionID ephemeral".split())
_PIECE = frozenset("type timestamp role content delta".split())


@dataclass(frozen=True)
class Dialect:
    agent: str = ""
    types: Mapping[str, str | Note] = field(default_factory=dict)  # records of other types are left over
    untyped: bool = False  # any record with the shape of a message is one
    body: str = ""  # the key that holds the record's content, if it is not the record itself
    session: tuple[str, ...] = SESSION_KEYS  # where any record names its session
    header_session: str = ""  # where a `HEADER` does. In this and the next, a dot goes one level down
    project: str = "cwd"
    # Returns the content in the words of `vocabulary`. It may tell the conversation what cannot be said so.
    reshape: Callable[[Record, Record, Conversation, int], Record] | None = None
    no_results: str = ""  # what to do, if this log never holds results


class DialectReader(Reader):
    def __init__(self, path: str, dialect: Dialect) -> None:
        super().__init__(path)
        self._dialect = dialect
        self._conversations: dict[str, Conversation] = {}
        self._name, self._project = path, ""
        self._pieces: list[Record] = []  # of a reply that is being streamed
        self._pieces_line = 0
        self._adopted: list[tuple[str, int, Record]] = []

    def adopt(self, path: str, line: int, record: Record) -> None:
        """Take in a message from a file that carries this one on."""
        self._adopted.append((path, line, record))

    def read(self, record: Record, line: int) -> Iterator[Item]:
        dialect = self._dialect
        meaning = dialect.types.get(record.get("type", ""))
        if meaning == MESSAGE and record.get("delta") is True and record.get("role") == ASSISTANT:
            self._pieces_line = self._pieces_line if self._pieces else line
            self._pieces.append(record)
            (self._conversations.get(self._name) or self._begin()).leftovers.add(
                record, self.path, line, _PIECE
            )
            return
        if self._pieces:
            yield self._streamed_reply()
        body: Any = record.get(dialect.body, record)
        if meaning == HEADER:
            self._name = name_of(member(body, *dialect.header_session.split("."))) or self._name
            self._project = member(body, *dialect.project.split(".")) or self._project
        for key in dialect.session:
            if key in record:
                self._name = name_of(record[key]) or self._name
                break
        conversation = self._conversations.get(self._name) or self._begin()
        if meaning is None and dialect.untyped and (is_message(record) or is_message(record.get("message"))):
            meaning = MESSAGE
        if meaning is None or meaning == HEADER:
            conversation.leftovers.add(record, self.path, line)
        elif meaning != COPY:
            if body is not record:
                conversation.leftovers.add(record, self.path, line, _ENVELOPE)
            if dialect.reshape:
                body = dialect.reshape(body, record, conversation, line)
            self._tell(conversation, meaning, body, line)
        if conversation.events:
            yield Batch(
                self._name, stamp(conversation.take(), record.get("timestamp"), dialect.agent, self._project)
            )

    def _begin(self) -> Conversation:
        # An agent with a name calls tools through an API, so markup in its replies is only talk.
        conversation = Conversation(self.path, reads_markup=not self._dialect.agent)
        return self._conversations.setdefault(self._name, conversation)

    def _tell(self, conversation: Conversation, meaning: str | Note, body: Record, line: int) -> None:
        if not isinstance(meaning, str):
            if text := text_of(body.get(meaning[0])):
                conversation.events.append(Content(text, meaning[1], meaning[2], self.path, line))
        elif meaning in (CALL, RESULT):
            conversation.tool(body, line, meaning)
        elif meaning == PART:
            conversation.part(ASSISTANT, body, line)
        else:
            conversation.add(body, line, "" if meaning == MESSAGE else meaning)

    def _streamed_reply(self) -> Batch:
        pieces, self._pieces = self._pieces, []
        text = "".join(text_of(piece.get("content")) for piece in pieces)
        return Batch(self._name, [AssistantMessage(text, self.path, self._pieces_line)])

    def close(self) -> Iterator[Item]:
        if self._pieces:
            yield self._streamed_reply()
        adopted, self._adopted = self._adopted, []
        for self.path, line, record in adopted:
            (self._conversations.get(self._name) or self._begin()).path = self.path
            yield from self.read(record, line)
        for conversation in self._conversations.values():
            yield from conversation.unread()
            if self._dialect.no_results and conversation.calls and not conversation.answered:
                yield dropped_results(
                    self.path, next(iter(conversation.calls.values())).line, self._dialect.no_results
                )
            elif not self._dialect.agent:
                yield from conversation.dropped()
                yield from conversation.opening_results
