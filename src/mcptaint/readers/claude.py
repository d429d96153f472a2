"""Claude Code's transcripts and its stream of events.

Subagents are part of their session's timeline, whichever of the four layouts holds them. Those in files of
their own are read first, and let in by time or when the parent hears from them, whichever is earlier.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import pairwise

from mcptaint.events import Event
from mcptaint.readers.authors import between
from mcptaint.readers.base import Batch, Dormant, Item, Reader, Record
from mcptaint.readers.blocks import name_of, stamp
from mcptaint.readers.claude_records import AGENT, LABELS, Dialogue
from mcptaint.readers.skips import Skip

_NEVER = "~"  # sorts after any time
# Of the commonest records that are no part of the conversation, the keys that need no search for leftovers.
# Some repeat what the person typed, which may well be a pasted call.
_NOTE_KEYS = {
    "queue-operation": LABELS | {"type", "operation", "content"},
    "last-prompt": LABELS | {"type", "lastPrompt", "leafUuid"},
    "file-history-snapshot": LABELS | {"type", "snapshot", "messageId", "isSnapshotUpdate"},
}
_PROGRESS_KEYS = LABELS | {"type", "data", "toolUseID", "parentToolUseID"}
_PROGRESS_DATA = frozenset(
    "type hookEvent hookName command output fullOutput elapsedTimeSeconds totalLines totalBytes taskId "
    "timeoutMs".split()
)
_ANSWER = frozenset(
    ("result", "structured_output", "permission_denials")
)  # a stream's closing record sums up
_SPOKEN = ("assistant", "user", "attachment", "system")


class TranscriptReader(Reader):
    forks = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._sessions: dict[str, tuple[str, Dialogue]] = {}
        self._first = Dialogue()  # the session that the subagents' files belong to
        self._current: tuple[str, Dialogue] | None = None
        self._agents: dict[str, deque[tuple[str, bool, list[Event]]]] = {}  # time, starts a task, events
        self._due: list[tuple[str, str]] = []  # a heap of each agent's next time
        self._started: set[str] = set()

    def adopt(self, path: str, line: int, record: Record) -> None:
        """Take in a record from a subagent's file, before the session's own are read."""
        if record.get("type") not in _SPOKEN:
            _leave(self._first, record, path, line)
            return
        if not (events := self._first.read(record, path, line, True)):
            return
        agent = name_of(record.get("agentId")) or os.path.basename(path).partition(".")[0].removeprefix(
            "agent-"
        )
        time = name_of(record.get("timestamp")) or _NEVER
        if agent not in self._agents:
            self._agents[agent] = deque()
            heappush(self._due, (time, agent))
        is_task = getattr(events[0], "name", "") == "subagent's task"
        self._agents[agent].append((time, is_task, events))

    def read(self, record: Record, line: int) -> Iterable[Item]:
        kind = record.get("type")
        if kind in _SPOKEN:
            message, by_model = record, bool(record.get("isSidechain"))
        elif (
            kind == "progress" and record["data"].keys() <= _PROGRESS_DATA and record.keys() <= _PROGRESS_KEYS
        ):
            return ()
        elif kind == "progress" and record["data"].get("type") == "agent_progress":
            message, by_model = record["data"]["message"], True
            if record["data"].get("agentId") in self._agents:
                return ()
        else:
            known = self._sessions.get(name_of(record.get("sessionId"))) or self._current
            _leave(known[1] if known else self._first, record, self.path, line)
            return ()
        name, dialogue = self._session(record)
        events = dialogue.read(message, self.path, line, by_model)
        if message is not record:
            stamp(events, record.get("timestamp"), AGENT, record.get("cwd"))
        if self._due and dialogue is self._first:
            events[:0] = self._subagents(name_of(record.get("timestamp")), _heard_from(record))
        return (Batch(name, events),) if events else ()

    def _session(self, record: Record) -> tuple[str, Dialogue]:
        """A resumed session goes on under a new id, so only a record with no parent starts another."""
        id = name_of(record.get("sessionId"))
        if id not in self._sessions:
            if self._current is None:
                self._current = id or self.path, self._first
            elif id and not record.get("parentUuid") and not record.get("logicalParentUuid"):
                self._current = id, Dialogue()
            self._sessions[id] = self._current
        self._current = self._sessions[id]
        return self._current

    def _subagents(self, now: str, heard_from: str) -> list[Event]:
        """What the subagents did before this moment. All times are UTC and of one width."""
        events: list[Event] = []
        while self._due and self._due[0][0] < now:
            _, agent = heappop(self._due)
            if queue := self._agents[agent]:
                if queue[0][0] < now:
                    self._started.add(agent)
                    events += queue.popleft()[2]
                if queue:
                    heappush(self._due, (queue[0][0], agent))
        queue = self._agents.get(heard_from, deque())
        while queue and not (queue[0][1] and heard_from in self._started):
            self._started.add(heard_from)
            events += queue.popleft()[2]
        return events

    def close(self) -> Iterator[Item]:
        if events := self._subagents(_NEVER * 2, ""):
            yield Batch(next(iter(self._sessions.values()), (self.path,))[0], events)
        # A copy may be written before the first record of its session, and so be filed under the one before.
        dialogues = dict.fromkeys([self._first, *(dialogue for _, dialogue in self._sessions.values())])
        for dialogue, following in pairwise(dialogues):
            following.forget_copies(dialogue.leftovers)
        for dialogue in dialogues:
            yield from dialogue.unread()


def _leave(dialogue: Dialogue, record: Record, path: str, line: int) -> None:
    """A record that is no part of the conversation. New kinds appear all the time."""
    dialogue.leftovers.add(record, path, line, _NOTE_KEYS.get(record.get("type", ""), frozenset()))


def _heard_from(record: Record) -> str:
    """The subagent whose report this record is."""
    result = record.get("toolUseResult")
    if type(result) is dict and "agentId" in result and record["type"] == "user":
        return "" if result.get("isAsync") else name_of(result["agentId"])
    text = record.get("attachment", {}).get("prompt") or record.get("message", {}).get("content")
    if type(text) is str and text.startswith("<task-notification>"):
        return between(text[:200], "task-id")
    return ""


class StreamReader(Reader):
    """A session is not over at its `result`: streamed input and `--resume` go on under the same id."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._dialogues: dict[str, Dialogue] = {}
        self._name = self._project = ""
        self._begun: set[str] = set()
        self._dormant = Dormant()

    def read(self, record: Record, line: int) -> Iterator[Item]:
        self._name = name_of(record.get("session_id")) or self._name or self.path
        kind = record.get("type")
        self._project = record.get("cwd", self._project)
        dialogue = self._dialogues.get(self._name) or self._dialogues.setdefault(self._name, Dialogue())
        if kind in ("assistant", "user") or record.get("subtype") == "task_notification":
            self._dormant.wake(self._name)
            self._begun.add(self._name)
            events = dialogue.read(record, self.path, line, bool(record.get("parent_tool_use_id")))
            yield Batch(self._name, stamp(events, "", AGENT, self._project))
            return
        dialogue.leftovers.add(record, self.path, line, _ANSWER if kind == "result" else frozenset())
        if kind == "result" and self._name not in self._begun:
            if not record.get("is_error"):
                advice = "record it with --output-format stream-json --verbose"
                yield Skip(self.path, line, f"holds only the run's closing result; {advice}")
        elif kind == "result":
            for end in self._dormant.add(self._name):
                self._begun.discard(end.session)
                yield from self._dialogues.pop(end.session).unread()
                yield end

    def close(self) -> Iterator[Item]:
        for dialogue in self._dialogues.values():
            yield from dialogue.unread()
