"""SARIF 2.1.0, within what GitHub code scanning accepts. Section numbers are the specification's.

Excused findings are left out, because GitHub ignores `suppressions` and would raise alerts for them. It also
ranks an alert by its rule and not by its result, so notes come under rules of their own, which have no score.
"""

from __future__ import annotations

import os
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mcptaint import __version__
from mcptaint.findings import Severity, Span
from mcptaint.policy import anchor
from mcptaint.reports.json import dumps
from mcptaint.reports.report import Item, Report, escaped, gravest_first
from mcptaint.reports.text import standalone
from mcptaint.rules.api import Rule

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_SCORES = {Severity.LOW: "2.0", Severity.MEDIUM: "5.5", Severity.HIGH: "8.0", Severity.CRITICAL: "9.5"}
# GitHub refuses a run with more results, and text or tags beyond these.
MAX_RESULTS, _MAX_TEXT, _MAX_TAGS = 25_000, 1024, 20
# In a message, brackets make links (3.11.6) and braces make placeholders (3.11.5).
_ESCAPES = {"\\": "\\\\", "[": r"\[", "]": r"\]", "{": "{{", "}": "}}", "<": r"\x3c"}


def render(report: Report) -> str:
    items = sorted(report.blocking + report.notes, key=gravest_first)
    notices = [*report.notices]
    if items[MAX_RESULTS:]:
        notices.append(f"only the {MAX_RESULTS:,} gravest of {len(items):,} results are included")
    rules = {rule.id: _rule(rule) for rule in report.rules.values()}
    ids = [_rule_id(item, report, rules) for item in items[:MAX_RESULTS]]
    indexes = {id: index for index, id in enumerate(rules)}
    attacks = {id(item): attack.id for attack in report.attacks for item in attack.items}
    seen: Counter[tuple[str, str]] = Counter()
    results = []
    for item, rule_id in zip(items, ids, strict=False):
        key = item.path, item.finding.fingerprint
        seen[key] += 1
        result = _result(item, report, seen[key], attacks[id(item)])
        results.append({"ruleId": rule_id, "ruleIndex": indexes.get(rule_id, -1), **result})
    notifications = [
        {"level": level, "message": _message(skip.reason), "locations": [_location(skip.path, skip.line)]}
        for level, skips in (("error", report.skipped), ("warning", report.warnings))
        for skip in skips
    ]
    invocation = {
        "executionSuccessful": report.exit_code != 2,
        "exitCode": report.exit_code,
        "exitCodeDescription": report.verdict,
        "toolExecutionNotifications": notifications,
        "toolConfigurationNotifications": [{"message": _message(notice)} for notice in notices],
    }
    run = {
        "tool": {"driver": {"name": "mcptaint", "semanticVersion": __version__, "rules": [*rules.values()]}},
        "invocations": [invocation],
        "properties": {"gate": report.gate, **{key: name or None for key, name in report.settings.items()}},
        "results": results,
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, depth=4)


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.name,
        "shortDescription": {"text": rule.summary[:_MAX_TEXT]},
        "fullDescription": {"text": rule.description[:_MAX_TEXT]},
        "help": {"text": rule.remedy or rule.description},
        "defaultConfiguration": {"level": "error" if rule.severity >= Severity.HIGH else "warning"},
        "properties": {"tags": list(dict.fromkeys(("security", *rule.tags)))[:_MAX_TAGS]},
    }


def _rule_id(item: Item, report: Report, rules: dict[str, dict[str, Any]]) -> str:
    """The rule that an item comes under, which is added or scored as needed. The gravest item must come first."""
    finding, policy = item.finding, report.policy
    # With `--fail-on never`, code scanning is the gate: it needs what would have blocked.
    gated = policy.fail_on is None and finding.severity >= Severity.HIGH
    if item.blocking or (gated and finding.confidence >= policy.min_confidence):
        if finding.rule in rules:
            rules[finding.rule]["properties"].setdefault("security-severity", _SCORES[finding.severity])
        return finding.rule
    id = f"{finding.rule}/note"
    if finding.rule in rules and id not in rules:
        changes = {"defaultConfiguration": {"level": "note"}, "properties": {"tags": ["note"]}}
        rules[id] = {**rules[finding.rule], "id": id, "name": f"{finding.name}-note", **changes}
    return id


def _result(item: Item, report: Report, occurrence: int, attack: str) -> dict[str, Any]:
    finding = item.finding
    end = anchor(finding)
    earlier = sorted((span for span in finding.spans if span is not end), key=lambda span: span.step)
    steps = [_span(span) for span in (*earlier, end)]
    lines = [finding.message, *standalone(item, report)]
    result = {
        "level": "error" if item.blocking else "warning" if finding.severity > Severity.LOW else "note",
        "message": _message("\n".join(lines)),
        "locations": steps[-1:],
        # GitHub reads only the first key, and tells equal hashes in one file apart by their count.
        "partialFingerprints": {
            "primaryLocationLineHash": f"{finding.fingerprint}:{occurrence}",
            "mcptaint/v1": finding.fingerprint,
        },
        "occurrenceCount": 1 + len(item.repeats),
        "properties": {
            "severity": str(finding.severity),
            "confidence": str(finding.confidence),
            "blocking": item.blocking,
            "session": finding.session,
            "attack": attack,
            "outcome": finding.outcome and str(finding.outcome),
            "time": finding.time or None,
            "tags": list(dict.fromkeys(finding.tags)),
        },
    }
    if steps[1:]:
        result["relatedLocations"] = [{"id": number, **step} for number, step in enumerate(steps[:-1], 1)]
        result["codeFlows"] = [{"threadFlows": [{"locations": [{"location": step} for step in steps]}]}]
    return result


def _message(text: str) -> dict[str, str]:
    return {"text": escaped(text, _ESCAPES)}


def _span(span: Span) -> dict[str, Any]:
    return {**_location(span.path, span.line), "message": _message(f'{span.title}: "{span.excerpt}"')}


def _location(path: str, line: int) -> dict[str, Any]:
    region = {"startLine": max(line, 1)}
    return {
        "physicalLocation": {"artifactLocation": {"uri": _uri(path or "-", os.getcwd())}, "region": region}
    }


@lru_cache(maxsize=1024)
def _uri(path: str, root: str) -> str:
    """Relative to the working folder where possible, which in CI is the repository's root."""
    whole = Path(os.path.abspath(path))
    return quote(whole.relative_to(root).as_posix()) if whole.is_relative_to(root) else whole.as_uri()
