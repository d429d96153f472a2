"""The shape of mcpsnoop's export. That holds one session; any others follow under `more_sessions`."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mcptaint import __version__
from mcptaint.protocol.content import as_text
from mcptaint.protocol.envelope import timestamp
from mcptaint.protocol.messages import member
from mcptaint.protocol.traffic import Call
from mcptaint.reports.json import dumps
from mcptaint.secrets.formats import has_placeholders
from mcptaint.traffic.exports.sessions import ExportedSession, Row, percentile

VERSION = 1
_SLOWEST = 5
_STATES = {"pending": "pending", "streaming": "pending", "error": "failed"}
_Object = dict[str, Any]


def render(sessions: Sequence[ExportedSession]) -> str:
    first, *more = map(_document, sessions)
    head = {"generated_at": timestamp(time.time_ns()), "mcptaint": __version__, "version": VERSION}
    return dumps(head | first | ({"more_sessions": more} if more else {}), depth=4 if more else 2)


def _document(session: ExportedSession) -> _Object:
    rows, traffic = session.rows, session.traffic
    calls = [_call(*each) for each in session.calls()]
    events = [_event(number, row) for number, row in enumerate(rows, 1)]
    kinds, statuses = Counter(row.frame.kind for row in rows), Counter(call["status"] for call in calls)
    numbers = {seq for row in rows if type(seq := row.envelope.get("seq")) is int}
    about = {
        "id": session.id,
        "label": session.label,
        "first": rows[0].frame.ts if rows else None,
        "last": rows[-1].frame.ts if rows else None,
        "requests": kinds["request"],
        "responses": kinds["response"],
        "notifications": kinds["notification"],
        "errors": sum(row.frame.signal == "error" for row in rows),
        "pending": statuses["pending"],
        "late_results": statuses["late_result"],
        "missing_frames": max(numbers) - min(numbers) + 1 - len(numbers)
        if session.incomplete and numbers
        else 0,
        **_given(
            run_id=session.run or None,
            transport=session.transport or None,
            incomplete=session.incomplete or None,
            redacted=has_placeholders(as_text(events)) or None,
        ),
    }
    said = traffic.capabilities if any(traffic.capabilities.values()) else None
    return _given(session=about, capabilities=said, summary=_summary(calls), calls=calls, events=events)


def _call(call: Call, request: Any, answer: Any) -> _Object:
    status = "ok" if call.status == "refused" else call.status
    return _given(
        index=call.index,
        id=as_text(call.id),
        method=call.method,
        direction=call.direction,
        state=_STATES.get(status, "completed"),
        status=status,
        is_tool=call.method == "tools/call",
        is_error=status == "error",
        tool_error=call.tool_error,
        tool_name=call.tool or None,
        task_id=call.task_id or None,
        started_at=call.ts,
        ended_at=call.answer_ts,
        duration_ms=None if call.duration is None else round(call.duration * 1000, 3),
        params=request.get("params"),
        result=member(answer, "result"),
        error=member(answer, "error"),
    )


def _event(number: int, row: Row) -> _Object:
    frame, get = row.frame, row.envelope.get
    return _given(
        seq=get("seq", number),
        timestamp=frame.ts,
        direction=frame.direction,
        kind=frame.kind,
        method=frame.method or None,
        id=None if frame.id is None else as_text(frame.id),
        call_index=frame.call and frame.call.index,
        warning=frame.problem if frame.signal == "warn" else None,
        http_status=get("status"),
        **{
            key: get(key) or None
            for key in ("auth_challenge", "truncated", "abandoned", "conn_id", "exchange")
        },
        **{key: get(key) or None for key in ("server", "name", "text")},
        raw=row.message,
    )


def _summary(calls: list[_Object]) -> _Object:
    tools: dict[str, list[_Object]] = {}
    for call in calls:
        if "tool_name" in call:
            tools.setdefault(call["tool_name"], []).append(call)
    timed = [call for same in tools.values() for call in same if "duration_ms" in call]
    slowest = [
        {
            "call_index": call["index"],
            **{key: call[key] for key in ("id", "tool_name", "duration_ms", "is_error")},
        }
        for call in sorted(timed, key=lambda call: -call["duration_ms"])[:_SLOWEST]
    ]
    return {"tools": [_tool(name, tools[name]) for name in sorted(tools)], "slowest_calls": slowest}


def _tool(name: str, calls: list[_Object]) -> _Object:
    times = [call["duration_ms"] for call in calls if "duration_ms" in call] or [0]
    sizes = [len(as_text(call.get("result")).encode(errors="replace")) for call in calls]
    return {
        "name": name,
        "calls": len(calls),
        "errors": sum(call["is_error"] for call in calls),
        "pending": sum(call["status"] == "pending" for call in calls),
        **{f"p{rank}_ms": percentile(times, rank) for rank in (50, 95, 99)},
        "result_bytes": sum(sizes),
        "max_result_bytes": max(sizes),
    }


def _given(**fields: Any) -> _Object:
    return {key: value for key, value in fields.items() if value is not None}
