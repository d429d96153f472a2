"""The JSON report. Its fields are spelled out here, because scripts depend on them: add, never change."""

from __future__ import annotations

import json
from typing import Any

from mcptaint import __version__
from mcptaint.findings import Span
from mcptaint.reports.report import Item, Report
from mcptaint.text.terminal import defuse

VERSION = 1


def render(report: Report) -> str:
    result, policy = report.result, report.policy
    document = {
        "version": VERSION,
        "mcptaint": __version__,
        "summary": {
            "files": result.files,
            "sessions": result.sessions,
            "calls": result.calls,
            "blocking": len(report.blocking),
            "notes": len(report.notes),
            "excused": len(report.excused),
            "exit_code": report.exit_code,
            "formats": dict(sorted(result.formats.items())),
            "sessions_without_tools": result.sessions_without_tools,
            "sessions_without_prompt": result.sessions_without_prompt,
        },
        "settings": {
            **{key: value or None for key, value in report.settings.items()},
            "fail_on": str(policy.fail_on or "never"),
            "min_confidence": str(policy.min_confidence),
            "allow_partial": policy.allow_partial,
            "rules": list(report.rules),
        },
        "findings": [finding_object(item) for item in report.blocking + report.notes + report.excused],
        "skipped": [skip._asdict() for skip in report.skipped],
        "warnings": [skip._asdict() for skip in report.warnings],
        "ignored": [skip._asdict() for skip in report.ignored],
        "notices": report.notices,
        "unused_baseline": report.unused_baseline,
    }
    return dumps(document, depth=2)


def finding_object(item: Item) -> dict[str, Any]:
    finding = item.finding
    return {
        "rule": finding.rule,
        "name": finding.name,
        "severity": str(finding.severity),
        "confidence": str(finding.confidence),
        "blocking": item.blocking,
        "excused": item.excuse or None,
        "session": finding.session,
        "message": finding.message,
        "fingerprint": finding.fingerprint,
        "tags": finding.tags,
        "value": finding.value,
        "reasons": finding.reasons,
        "server": finding.server,
        "tool": finding.tool,
        "call_id": finding.call_id,
        "step": finding.step,
        "repeats": item.repeats,
        "diff": finding.diff,
        "spans": [span_object(span) for span in finding.spans],
    }


def span_object(span: Span) -> dict[str, Any]:
    return {
        "role": span.role,
        "path": span.path,
        "line": span.line,
        "label": span.label,
        "excerpt": span.excerpt,
        "mark": span.mark,
    }


def dumps(document: Any, depth: int = 0) -> str:
    """ASCII JSON that is inert in a CI log and in a page, indented down to `depth`."""
    # These characters occur only inside strings, where an escape means the same.
    return defuse(_indented(document, depth, "\n").replace("<", r"\u003c"), r"\u003a", r"\u0023") + "\n"


def _indented(value: Any, depth: int, margin: str) -> str:
    # `json.dumps(indent=...)` leaves the C encoder before Python 3.14, and takes several times as long.
    if not depth or not value or not isinstance(value, dict | list):
        return json.dumps(value)
    inner = margin + "  "
    if isinstance(value, list):
        return f"[{','.join(inner + _indented(each, depth - 1, inner) for each in value)}{margin}]"
    members = (
        f"{inner}{json.dumps(key)}: {_indented(each, depth - 1, inner)}" for key, each in value.items()
    )
    return f"{{{','.join(members)}{margin}}}"
