"""The containers that spans come in: OTLP/JSON, Tempo, Jaeger, and flat lists."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mcptaint.events import seconds
from mcptaint.protocol.messages import member
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import from_json, name_of

_CONTAINERS = frozenset(
    "resourceSpans resource_spans batches scopeSpans scope_spans instrumentationLibrarySpans data spans "
    "resourceLogs scopeLogs logRecords".split()
)
SPAN_KEYS = frozenset(
    "attributes tags events span_events logs span_data body name kind status context resource traceId spanId "
    "parentSpanId startTimeUnixNano endTimeUnixNano id trace_id span_id parent_id parent links start_time end_time "
    "object started_at ended_at error".split()
)
_AGENTS_SDK = {
    "function": {
        "name": "gen_ai.tool.name",
        "input": "gen_ai.tool.call.arguments",
        "output": "gen_ai.tool.call.result",
    },
    "generation": {"input": "gen_ai.input.messages", "output": "gen_ai.output.messages"},
    "response": {"input": "gen_ai.input.messages"},
}


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    name: str
    start: float  # only for ordering, in whatever unit the file uses
    end: float
    failed: bool
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]
    line: int
    is_log: bool = False  # a log record, which adds to the span with its id


def nodes_in(record: Record) -> Iterator[Record]:
    """The objects that are spans."""
    lists = [value for key, value in record.items() if key in _CONTAINERS and type(value) is list]
    if not lists and not record.keys().isdisjoint(
        ("attributes", "tags", "spanId", "spanID", "span_id", "span_data", "body")
    ):
        yield record
    for children in lists:
        for child in children:
            yield from nodes_in(child)


def span_of(node: Record, line: int) -> Span:
    if "span_data" in node:
        return _agents_sdk_span(node, line)
    if "timeUnixNano" in node or "observedTimeUnixNano" in node or "body" in node:
        return _log_record(node, line)
    ids = {**node, **node["context"]} if type(node.get("context")) is dict else node
    parents = node.get("references") or [{}]
    start = _time(first(node, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = _time(first(node, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    attributes = _attributes(first(node, "attributes", "tags"))
    status = node.get("status")
    code = str(first(status, "code", "status_code") if type(status) is dict else status)
    events = []
    for event in first(node, "events", "span_events", "logs") or ():
        fields = _attributes(first(event, "attributes", "fields"))
        events.append((name_of(first(event, "name", "event_name") or fields.get("event")), fields))
    return Span(
        name_of(first(ids, "traceId", "traceID", "trace_id")),
        name_of(first(ids, "spanId", "spanID", "span_id")),
        name_of(
            first(node, "parentSpanId", "parent_span_id", "parent_id")
            or parents[0].get("spanID")
            or member(node, "parent", "span_id")
        ),
        name_of(first(node, "name", "operationName")),
        start or end,
        max(start, end or start + _time(node.get("duration"))),
        code == "2"
        or code.endswith("ERROR")
        or bool(attributes.get("error.type") or attributes.get("error")),
        attributes,
        events,
        line,
    )


def _log_record(node: Record, line: int) -> Span:
    attributes, body = _attributes(node.get("attributes")), node.get("body")
    body = _value(body) if type(body) is dict and str(next(iter(body), "")).endswith("Value") else body
    name = name_of(first(node, "eventName", "event_name") or attributes.get("event.name"))
    fields = body if type(body := from_json(body)) is dict else {"body": body}
    time = _time(first(node, "timeUnixNano", "observedTimeUnixNano", "timestamp"))
    trace, id = name_of(first(node, "traceId", "trace_id")), name_of(first(node, "spanId", "span_id"))
    return Span(trace, id, "", name, time, time, False, attributes, [(name, fields)], line, True)


def _agents_sdk_span(node: Record, line: int) -> Span:
    """OpenAI's Agents SDK has a form of its own, which is put into the GenAI conventions here."""
    data = node["span_data"]
    names = _AGENTS_SDK.get(data.get("type", ""), {})
    attributes = {
        names.get(key, key): value for key, value in data.items() if value is not None and key != "type"
    }
    if data.get("type") == "function":
        attributes["gen_ai.operation.name"] = "execute_tool"
        attributes["gen_ai.tool.server"] = member(data, "mcp_data", "server")
    start, end, error = _time(node.get("started_at")), _time(node.get("ended_at")), node.get("error")
    events = [("exception", {"exception.message": member(error, "message")})] if error else []
    trace, id, parent = (name_of(node.get(key)) for key in ("trace_id", "id", "parent_id"))
    return Span(trace, id, parent, "", start or end, max(start, end), bool(error), attributes, events, line)


def first(fields: Mapping[str, Any], *keys: str) -> Any:
    """The first of these fields that is there."""
    for key in keys:
        if key in fields and fields[key] is not None:
            return fields[key]
    return None


def _time(value: Any) -> float:
    if type(value) is str:
        return int(value) if value.isdecimal() else seconds(value) or 0
    return value if type(value) in (int, float) else 0


def _attributes(attributes: Any) -> dict[str, Any]:
    if type(attributes) is list:
        return {entry["key"]: _value(entry.get("value")) for entry in attributes}
    return dict(attributes or {})


def _value(typed: Any) -> Any:
    if type(typed) is not dict:
        return typed
    for kind, value in typed.items():
        if kind in ("arrayValue", "array_value"):
            return [_value(item) for item in value.get("values", ())]
        if kind in ("kvlistValue", "kvlist_value"):
            return _attributes(value.get("values"))
        return int(value) if kind in ("intValue", "int_value") else value
    return None


def by_namespace(attributes: Mapping[str, Any]) -> Record:
    """`a.b.name` and `a.b.args` belong together, and to nothing else in the span."""
    groups: dict[str, Record] = {}
    for key, value in attributes.items():
        namespace, _, name = key.rpartition(".")
        groups.setdefault(namespace, {})[name] = value
    return groups


def unflattened(attributes: Mapping[str, Any], prefix: str) -> list[Any]:
    """The list that keys such as `prefix.0.a` and `prefix.1.a` spell, in the order of the numbers."""
    root: dict[str, Any] = {}
    start = prefix + "."
    for key, value in attributes.items():
        if key.startswith(start):
            *steps, last = key[len(start) :].split(".")
            node = root
            for step in steps:
                node = node.setdefault(step, {})
            node[last] = value
    found = _with_lists(root) if root else attributes.get(prefix)
    return found if type(found) is list else []


def _with_lists(node: Any) -> Any:
    if type(node) is not dict:
        return node
    if node and all(map(str.isdecimal, node)):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(value) for key, value in node.items()}
