"""Matching responses to requests in recorded traffic.

Each side numbers its own requests, so a key is the asking side and the id; 1 and "1" differ. A log may show
a response before its request, and several HTTP clients may use one id at the same time.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.messages import Message, member
from mcptaint.protocol.revisions import DISCOVER, sent_by_server

Note = TypeVar("Note")
_Key = tuple[str, Hashable]


class Pairing(Generic[Note]):
    """The open requests of one session. A note is whatever the caller wants back with the other half.

    `direction` is always that of the message at hand. `channel` is `envelope.channel`: None on stdio.
    """

    def __init__(self) -> None:
        self._open: dict[_Key, dict[Hashable, Note]] = {}
        self._early: dict[_Key, Note] = {}
        self._latest: dict[Hashable, _Key] = {}  # each channel's open request; on stdio, the probe
        self.superseded: list[Note] = []  # requests whose id was used again before they were answered

    def request(self, direction: str, message: Message, note: Note, channel: Hashable = None) -> Note | None:
        """Open a request, unless its response was logged first: then return that response's note."""
        key = direction, _hashable(message["id"])
        if self._early and key in self._early:
            return self._early.pop(key)
        waiting = self._open.get(key)
        if waiting is None:
            self._open[key] = {channel: note}
        else:
            if channel in waiting:
                self.superseded.append(waiting.pop(channel))
            waiting[channel] = note
        if direction == C2S and (channel is not None or message["method"] == DISCOVER):
            self._latest[channel] = key
        return None

    def response(self, direction: str, message: Message, note: Note, channel: Hashable = None) -> Note | None:
        """Close a request and return its note. A response with an unknown id is kept for `request`."""
        id = message.get("id")
        if id is None:
            return self.refused(channel) if direction == S2C else None
        key = C2S if direction == S2C else S2C, _hashable(id)
        if key in self._open:
            return self._close(key, channel)
        self._early[key] = note
        return None

    def refused(self, channel: Hashable) -> Note | None:
        """Close the request that an error without an id, or a bare HTTP error status, must be about."""
        key = self._latest.pop(channel, None)
        return self._close(key, channel) if key and channel in self._open.get(key, ()) else None

    def awaits(self, direction: str, id: Any) -> Note | None:
        """The note of an open request that was sent in this direction."""
        waiting = self._open.get((direction, _hashable(id)))
        return next(reversed(waiting.values())) if waiting else None

    def sender_of(self, message: Any) -> str:
        """The likely direction of a message in a log that gives none."""
        method, id, result = member(message, "method"), member(message, "id"), member(message, "result")
        if type(method) is str:
            return S2C if sent_by_server(method) else C2S
        if type(result) is dict:
            answers = not result.keys().isdisjoint(("role", "action", "roots"))
            return C2S if answers and (self.awaits(S2C, id) or not self.awaits(C2S, id)) else S2C
        return C2S if self.awaits(S2C, id) else S2C

    def unanswered(self) -> list[Note]:
        return [note for waiting in self._open.values() for note in waiting.values()]

    def take_unasked(self) -> list[Note]:
        """Stop waiting for the requests of the responses that came without one."""
        notes, self._early = list(self._early.values()), {}
        return notes

    def _close(self, key: _Key, channel: Hashable) -> Note:
        waiting = self._open[key]
        if channel not in waiting:  # a resumed stream, or the answer to a server's request
            channel = next(reversed(waiting))
        note = waiting.pop(channel)
        if not waiting:
            del self._open[key]
        if self._latest and self._latest.get(channel) == key:
            del self._latest[channel]
        return note


def _hashable(id: Any) -> Hashable:
    # True equals 1 in Python, and an array cannot be a key. JavaScript answers 1.0 with 1.
    return id if type(id) in (int, str, float) else (repr(id),)
