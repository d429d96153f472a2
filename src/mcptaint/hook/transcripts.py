"""Following the agent's own transcript, for what the model saw and no hook was told.

That is the time before the hook was installed, attached files, skills, summaries, the model's replies, and results
that fire no event. Only new lines are read, each time by a new reader. What cannot be read is passed over, since
hooks remain the first source, and a format that changes must not stop the agent.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from mcptaint.events import MODEL, Content, Event, ToolCall, ToolResult, UserMessage
from mcptaint.hook.dialects import Dialect, content_id
from mcptaint.readers.base import MALFORMED, Batch, Item

_PATIENCE = 32  # events after which a call is no longer expected to get its result


def follow(dialect: Dialect, path: str, cursors: dict[str, list[int]], of_subagent: bool) -> list[Event]:
    """The events since the last time, and perhaps some again. `cursors` has where to start, and the size read.

    A call comes only once it has a result, since until then it may be the very one that is being judged.
    """
    if not dialect.reader or not os.path.isfile(path):
        return []
    start, seen = cursors.get(path, (0, 0))
    if (size := os.path.getsize(path)) == seen:
        return []
    if size < seen:
        start = 0
    events, end = _read(dialect, path, start)
    answered = {event.call_id for event in events if type(event) is ToolResult}
    pending = [event for event in events[-_PATIENCE:] if type(event) is ToolCall and event.id not in answered]
    cursors[path] = [min([end, *(call.line for call in pending if call.path == path)]), size]

    events = [event for event in events if type(event) is not ToolCall or event.id in answered]
    if of_subagent and dialect.subagents_have_transcripts:
        events = [Content(e.text, MODEL, "subagent's task") if type(e) is UserMessage else e for e in events]
    return events if dialect.has_call_ids else list(_with_content_ids(events))


def _read(dialect: Dialect, path: str, start: int) -> tuple[list[Event], int]:
    """The events, with offsets for their lines, and the end of the last whole line."""
    module, _, name = dialect.reader.partition(".")
    reader = getattr(import_module(f"mcptaint.readers.{module}"), name)(path)
    if not start and hasattr(reader, "adopt"):
        for folder, _, names in os.walk(os.path.join(path.removesuffix(".jsonl"), "subagents")):
            for file in sorted(os.path.join(folder, name) for name in names if name.endswith(".jsonl")):
                for offset, line in _lines(file, 0):
                    with suppress(*MALFORMED):
                        reader.adopt(file, offset, _parse(line))
    items: list[Item] = []
    end = start
    for offset, line in _lines(path, start):
        end = offset + len(line)
        with suppress(*MALFORMED):
            items += reader.read(_parse(line), offset)
    items += reader.close()
    return [event for item in items if type(item) is Batch for event in item.events], end


def _lines(path: str, offset: int) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as stream:
        stream.seek(offset)
        for line in stream:
            if line.endswith(b"\n"):
                yield offset, line
            offset += len(line)


def _parse(line: bytes) -> Any:
    return json.loads(line.decode("utf-8-sig", "replace"), strict=False)


def _with_content_ids(events: list[Event]) -> Iterator[Event]:
    """The ids under which hooks, which were given none, have recorded the same calls."""
    ids: dict[str, str] = {}
    for event in events:
        if type(event) is ToolCall:
            ids[event.id] = content_id(event)
            event.id = ids[event.id]
        elif type(event) is ToolResult:
            if event.call_id not in ids:
                continue
            event.call_id = ids[event.call_id]
        yield event
