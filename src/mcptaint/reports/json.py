"""The JSON report. Its fields are spelled out here, because scripts depend on them: add, never change."""

from __future__ import annotations

import json
from math import isfinite
from typing import Any

from mcptaint import __version__
from mcptaint.findings import Span, in_utc
from mcptaint.reports.report import Attack, Item, Report
from mcptaint.text.terminal import defuse

VERSION = 1


def render(report: Report) -> str:
    result, policy = report.result, report.policy
    attacks = report.attacks if report.about_attacks else []
    attack_ids = {id(item): attack.id for attack in attacks for item in attack.items}
    document = {
        "version": VERSION,
        "mcptaint": __version__,
        "summary": {
            "files": result.files,
            "sessions": result.sessions,
            "calls": result.calls,
            "attacks": len(report.blocking_attacks) if report.about_attacks else 0,
            "blocking": len(report.blocking),
            "notes": len(report.notes),
            "excused": len(report.excused),
            "exit_code": report.exit_code,
            "formats": dict(sorted(result.formats.items())),
            "sessions_without_tools": result.sessions_without_tools,
            "sessions_without_prompt": result.sessions_without_prompt,
            "old_files": result.old_files,
        },
        "settings": {
            **{key: value or None for key, value in report.settings.items()},
            "fail_on": str(policy.fail_on or "never"),
            "min_confidence": str(policy.min_confidence),
            "allow_partial": policy.allow_partial,
            "rules": list(report.rules),
            **{name: in_utc(end) if isfinite(end) else None for name, end in result.period._asdict().items()},
        },
        "attacks": list(map(attack_object, attacks)),
        "findings": [
            {**finding_object(item, report), "attack": attack_ids.get(id(item))}
            for item in report.blocking + report.notes + report.excused
        ],
        "skipped": [skip._asdict() for skip in report.skipped],
        "warnings": [skip._asdict() for skip in report.warnings],
        "ignored": [skip._asdict() for skip in report.ignored],
        "notices": report.notices,
        "unused_baseline": report.unused_baseline,
    }
    return dumps(document, depth=2)


def attack_object(attack: Attack) -> dict[str, Any]:
    first, last = attack.times
    return {
        "id": attack.id,
        "status": attack.status,
        "severity": str(attack.severity),
        "outcome": attack.outcome and str(attack.outcome),
        "source": span_object(attack.source),
        "sessions": attack.sessions,
        "calls": attack.calls,
        "first": first or None,
        "last": last or None,
        "destinations": attack.destinations,
        "rotate": attack.to_rotate,
        "next_steps": attack.next_steps,
    }


def finding_object(item: Item, report: Report) -> dict[str, Any]:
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
        "outcome": finding.outcome and str(finding.outcome),
        "time": finding.time or None,
        "agent": finding.agent,
        "project": finding.project,
        "request": finding.request,
        "arguments": [{"name": name, "text": text} for name, text in finding.arguments],
        "destinations": finding.destinations,
        "secrets": [secret._asdict() for secret in finding.secrets],
        "chain": finding.chain and finding.chain._asdict(),
        "exception": report.exception(finding) if item.blocking else None,
    }


def span_object(span: Span) -> dict[str, Any]:
    return {
        "role": span.role,
        "path": span.path,
        "line": span.line,
        "label": span.label,
        "excerpt": span.excerpt,
        "mark": span.mark,
        "subject": span.subject,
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
