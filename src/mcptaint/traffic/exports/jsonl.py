"""The native format, holding the very events that a scan of the original would judge."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mcptaint import __version__
from mcptaint.events import Content, Event, ToolCall, ToolList, ToolResult
from mcptaint.policy import Policy
from mcptaint.readers import SessionId
from mcptaint.readers.native import VERSION, to_record
from mcptaint.readers.skips import Caveat, Ignored, Skip
from mcptaint.reports.json import dumps
from mcptaint.secrets.formats import has_placeholders
from mcptaint.secrets.redaction import Redactor
from mcptaint.traffic.read_ahead import learn


def convert(
    read: Iterable[tuple[SessionId, list[Event]] | Skip], redactor: Redactor, policy: Policy
) -> tuple[str | None, list[Skip]]:
    """From what `read_sessions` yields. The text is None without a session."""
    sessions: list[tuple[SessionId, list[Event], Redactor]] = []
    skips: list[Skip] = []
    for item in read:
        if isinstance(item, Skip):
            skips.append(item)
        else:
            sessions.append((*item, own := redactor.sibling()))
            learn(own, item[1], policy)
    lines = []
    for session, events, own in sessions:
        name = own.text(session.name)
        lines += [dumps(to_record(name, _redacted(event, own))) for event in events]
        lines.append(dumps({"session": name, "type": "end"}))  # another session may have the same name
    body = "".join(lines)
    head = {
        "type": "export",
        "version": VERSION,
        "mcptaint": __version__,
        "redacted": has_placeholders(body),
        "incomplete": any(not isinstance(skip, Caveat | Ignored) for skip in skips),
    }
    return dumps(head) + body if sessions else None, skips


def _redacted(event: Event, redactor: Redactor) -> Event:
    """Each part is put where it stands in an MCP message, so that one JSONPath serves every type of export."""

    def at(holder: str, **parts: Any) -> Any:
        return redactor.json({holder: parts})[holder]

    if isinstance(event, ToolCall):
        params = at("params", name=event.tool, arguments=event.arguments)
        return replace(
            event,
            id=redactor.text(event.id),
            tool=params["name"],
            arguments=params["arguments"],
            server=redactor.text(event.server),
        )
    if isinstance(event, ToolList):
        listed = at("result", tools=event.tools, instructions=event.instructions)
        return replace(event, server=redactor.text(event.server), **listed)
    if isinstance(event, ToolResult):
        text = at("result", content=[{"text": event.text}])["content"][0]["text"]
        return replace(event, call_id=redactor.text(event.call_id), tool=redactor.text(event.tool), text=text)
    if isinstance(event, Content):
        event = replace(event, name=redactor.text(event.name))
    return replace(event, text=redactor.text(event.text))
