"""OTLP/JSON with one span for each request, named as in OpenTelemetry's conventions for MCP."""

from __future__ import annotations

import time
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from mcptaint import __version__
from mcptaint.events import seconds
from mcptaint.protocol.content import as_text, error_text, result_text
from mcptaint.protocol.envelope import C2S
from mcptaint.protocol.messages import member
from mcptaint.protocol.traffic import Call
from mcptaint.reports.json import dumps
from mcptaint.traffic.exports.sessions import ExportedSession

_SERVER, _CLIENT = 2, 3  # span kinds
_CODES = {"ok": 1, "error": 2}  # any other status is unset
_TRANSPORTS = {"stdio": "pipe", "http": "tcp"}


def render(sessions: Sequence[ExportedSession]) -> str:
    now = time.time()
    return dumps({"resourceSpans": [_resource(number, each, now) for number, each in enumerate(sessions)]})


def _resource(number: int, session: ExportedSession, now: float) -> dict[str, Any]:
    about = {"telemetry.sdk.name": "mcptaint", "service.name": session.label or "agent"}
    # The servers of one run share a trace. Ids come from the log, so a second export gives the same ones.
    trace = _id(session.run or session.id, 32)
    spans = [
        {"traceId": trace, "spanId": _id(f"{number} {session.id} {call.index}", 16)}
        | _span(session, call, request, answer, now)
        for call, request, answer in session.calls()
    ]
    return {
        "resource": {"attributes": _attributes(about)},
        "scopeSpans": [{"scope": {"name": "mcptaint", "version": __version__}, "spans": spans}],
    }


def _span(session: ExportedSession, call: Call, request: Any, answer: Any, now: float) -> dict[str, Any]:
    # A span must have times. Where the log has none, the calls are put a millisecond apart.
    start = seconds(call.ts) or now + call.index / 1000
    code = member(answer, "error", "code")
    attributes = {
        "mcp.method.name": call.method,
        "jsonrpc.request.id": call.id,
        "mcp.protocol.version": session.traffic.capabilities.get("protocol_version"),
        "network.transport": _TRANSPORTS.get(session.transport),
        "rpc.response.status_code": code,
        "mcptaint.session.id": session.id,
        "mcptaint.call.status": call.status,
        "mcptaint.incomplete": session.incomplete or None,
    }
    if call.status == "error":
        attributes["error.type"] = "tool_error" if call.tool_error else code or "_OTHER"
    if call.tool:
        said = error_text(member(answer, "error")) or result_text(member(answer, "result"))
        attributes |= {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.tool,
            "gen_ai.tool.call.arguments": member(request, "params", "arguments") or {},
            "gen_ai.tool.call.result": said if answer else None,
        }
    return {
        "name": call.title,
        "kind": _CLIENT if call.direction == C2S else _SERVER,
        "startTimeUnixNano": _nanoseconds(start),
        "endTimeUnixNano": _nanoseconds(start + (call.duration or 0)),
        "attributes": _attributes(attributes),
        "status": {"code": _CODES.get(call.status, 0)},
    }


def _attributes(values: dict[str, Any]) -> list[dict[str, Any]]:
    # Protobuf strings are UTF-8, which has no lone surrogates.
    return [
        {"key": key, "value": {"stringValue": as_text(value).encode(errors="replace").decode()}}
        for key, value in values.items()
        if value is not None
    ]


def _nanoseconds(moment: float) -> str:
    return str(max(round(moment * 1e6), 0) * 1000)


def _id(name: str, digits: int) -> str:
    return sha256(name.encode(errors="replace")).hexdigest()[:digits]
