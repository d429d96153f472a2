"""MCP wire logs: mcpsnoop's envelopes (which `record` writes too), its JSON export, and bare JSON-RPC.

A log that shows it has lost traffic is never clean: each gap and each truncated message is a skip.
"""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import Any

from mcptaint.protocol.envelope import C2S, META, S2C, STDERR, channel
from mcptaint.protocol.messages import RepeatedKey, kind, member, unbatch, unique_keys
from mcptaint.readers.base import INCOMPLETE_EXPORT, REDACTED, REPEATED_KEY, Item, Reader, Record
from mcptaint.readers.blocks import name_of
from mcptaint.readers.leftovers import shapes_in
from mcptaint.readers.losses import Losses, dropped, marked_losses
from mcptaint.readers.skips import Caveat, Skip
from mcptaint.readers.wire_conversation import Conversation

TRANSCRIPT = "transcript"  # the `transport` of an event that is only dressed as an envelope
_FLAGS = frozenset(("status", "truncated", "redacted", "gap", "log_version"))


class EnvelopeReader(Reader):
    wire = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._sessions: dict[str, Conversation] = {}
        self._losses = Losses(path)
        self._redacted = False

    def read(self, record: Record, line: int) -> Iterable[Item]:
        name, direction, raw = record["session_id"], record["direction"], record.get("raw")
        conversation = self._sessions.get(name) or self._begin(name, record)
        lost = self._losses.see(record, line)
        if type(raw) is dict and direction in (C2S, S2C) and _FLAGS.isdisjoint(record):
            via = channel(record) if record.get("transport") != "stdio" else None
            return conversation.message(direction, raw, line, record.get("ts", ""), via)
        self.is_live = self._losses.is_live
        return chain(lost, self._unusual(conversation, record, line))

    def _begin(self, name: str, record: Record) -> Conversation:
        session, label = name_of(name) or self.path, name_of(record.get("server_label"))
        self._sessions[name] = Conversation(session, label, self.path, name_of(record.get("run_id")))
        return self._sessions[name]

    def close(self) -> Iterator[Item]:
        for conversation in self._sessions.values():
            yield from conversation.close()
            yield from conversation.unread()
        yield from self._losses.at_end()

    def _unusual(self, conversation: Conversation, record: Record, line: int) -> Iterator[Item]:
        direction = record["direction"]
        decision = record.get("gateway") if direction == META else None
        if member(decision, "decision") == "blocked" and member(decision, "enforced"):
            conversation.refuse(member(decision, "id"))
        if direction in (STDERR, META):
            return
        # Our own placeholders keep what a scan needs; mcpsnoop's one mark for everything does not.
        if record.get("redacted") and not self._redacted and "[REDACTED]" in json.dumps(record):
            self._redacted = True
            yield Caveat(self.path, line, REDACTED)
        if direction in (C2S, S2C):
            yield from _traffic(
                conversation, record, line, record.get("ts"), record.get("status"), channel(record)
            )
        elif any(kind(message) != "invalid" for message in unbatch(record.get("raw"))):
            yield Skip(self.path, line, "a message whose direction is neither c2s nor s2c")
        if "raw" not in record:
            yield from shapes_in(record | {"text": None}, self.path, line)


class JsonRpcReader(Reader):
    wire = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._conversation = Conversation(path, "", path, fallback=os.path.basename(path).partition(".")[0])

    def read(self, record: Record, line: int) -> Iterable[Item]:
        if kind(record) == "invalid":
            return [Skip(self.path, line, "not a JSON-RPC message")]
        return self._conversation.undirected(record, line)

    def close(self) -> Iterable[Item]:
        return *self._conversation.close(), *self._conversation.unread()


class ExportReader(Reader):
    """Reads `events`, since `calls` leaves out notifications and turns every id into a string."""

    wire = True

    def read(self, record: Record, line: int) -> Iterator[Item]:
        for document in (record, *record.get("more_sessions", ())):  # ours holds every session of a log
            about, events = document["session"], document["events"] or ()
            if missing := about.get("missing_frames"):
                yield Skip(self.path, self.place(about, line), f"{dropped(int(missing))} (`missing_frames`)")
            if about.get("incomplete"):
                yield Skip(self.path, self.place(about, line), INCOMPLETE_EXPORT)
            if document["calls"] and not any("raw" in event for event in events):
                yield Skip(self.path, line, "exported without its messages")
            for event in events:
                yield from marked_losses(event, self.path, self.place(event, line))
            yield from self._session(about, events, line)

    def _session(self, about: Record, events: Iterable[Record], line: int) -> Iterator[Item]:
        if about.get("transport") == TRANSCRIPT:  # its prompts would be taken for a server's words
            yield Skip(
                self.path, line, "a transcript exported for reading; export it with `-T jsonl` to scan it"
            )
            return
        name, label, run = (name_of(about.get(key)) for key in ("id", "label", "run_id"))
        conversation = Conversation(name or self.path, label, self.path, run)
        if about.get("redacted") or "[REDACTED]" in json.dumps(events):
            yield Caveat(self.path, line, REDACTED)
        for event in events:
            if event.get("kind") != STDERR and event.get("direction") not in (STDERR, META):
                place = self.place(event, line)
                yield from _traffic(
                    conversation, event, place, event.get("timestamp"), event.get("http_status")
                )
        yield from conversation.close()
        yield from conversation.unread()


def _traffic(
    conversation: Conversation, record: Record, line: int, time: Any, status: Any, via: Hashable = None
) -> Iterator[Item]:
    """Whatever one side sent: a message, a batch, text that is not JSON, or only an HTTP status."""
    direction, value, time = record.get("direction"), record.get("raw"), name_of(time)
    if value is None or type(value) is str:
        text = name_of(value or record.get("text"))
        try:  # the peer's parser may have accepted what the recorder's did not, such as NaN
            value = json.loads(text.lstrip("\ufeff"), strict=False, object_pairs_hook=unique_keys)
        except RepeatedKey:
            yield Skip(conversation.path, line, REPEATED_KEY)
            value = text
        except (ValueError, RecursionError):
            value = text
            if direction == C2S and "tools/call" in text and not record.get("truncated"):
                yield Skip(conversation.path, line, "a call that is not valid JSON")
    if direction == S2C and type(status) is int and status >= 400 and not member(value, "error"):
        yield from conversation.message(S2C, {"error": value or f"HTTP {status}"}, line, time, via)
        return
    for message in unbatch(value):
        if direction in (C2S, S2C):
            yield from conversation.message(direction, message, line, time, via)
        else:
            yield from conversation.undirected(message, line, time)
