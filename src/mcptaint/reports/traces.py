"""The reports of `trace`. Neither repeats the value: it may be a secret."""

from __future__ import annotations

from mcptaint.reports.json import VERSION, dumps, span_object
from mcptaint.reports.report import Report, printable
from mcptaint.reports.text import plain, span_lines
from mcptaint.scanning.tracing import Trace
from mcptaint.text.terminal import count, defuse, paint


def render_json(report: Report) -> str:
    sessions = [{"session": name, "spans": list(map(span_object, spans))} for name, spans in _traces(report)]
    skipped = [skip._asdict() for skip in report.skipped]
    return dumps({"version": VERSION, "sessions": sessions, "skipped": skipped}, depth=4)


def render_text(report: Report) -> str:
    style, traces = paint if report.colour else plain, _traces(report)
    lines = []
    for name, spans in traces:
        lines += [
            style(f"session {name}", "bold"),
            *(line for span in spans for line in span_lines(span, style)),
            "",
        ]
    calls = sum(len({span.step for span in spans if span.role == "sink"}) for _, spans in traces)
    sessions = count(report.result.sessions, "session")
    found = f"Found in {len(traces):,} of {sessions}; it reached {count(calls, 'call')}."
    return defuse("\n".join([*lines, found if traces else f"Not found in {sessions}."])) + "\n"


def _traces(report: Report) -> list[Trace]:
    return [
        Trace(report.name(name), [printable(span, report.name) for span in spans])
        for name, spans in report.result.observations
    ]
