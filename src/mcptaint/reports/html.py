"""The HTML report: the data that `page/overview.js` and `page/attack.js` draw.

The page searches this data, so each text is put here in the words that are shown.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, TypeAlias

from mcptaint.findings import Outcome, Span
from mcptaint.reports.attacks import passage_of, to_rotate
from mcptaint.reports.page import document
from mcptaint.reports.page.tables import Row, Table, tables_page
from mcptaint.reports.report import Attack, Item, Report, gravest_first, pieces, place
from mcptaint.reports.text import closing
from mcptaint.text.terminal import count

Json: TypeAlias = dict[str, Any]

# Timelines are kept whole, the gravest attacks' first, up to this many events in all: about 6 MB.
_WHOLE_EVENTS = 20_000
_NEIGHBOURS = 2  # what is left of the others, on each side of their evidence, besides the user's messages
_REPEATS = 10  # lines named for a finding that recurs
_UNNAMED = {"user": "user message", "assistant": "reply", "system": "system prompt"}


def render(report: Report) -> str:
    *scope, verdict = closing(report)
    tone = "alert" if report.exit_code else "good"
    if not report.about_attacks:
        return tables_page(verdict, [_signals(report)], scope, tone)
    return document(("attack.js", "overview.js"), _attacks(report), verdict, scope, tone)


def _attacks(report: Report) -> Json:
    items = [item for attack in report.attacks for item in attack.items]
    by_session: dict[tuple[str, int], list[Item]] = {}
    for item in items:
        by_session.setdefault((item.finding.session, id(item.steps) if item.steps else 0), []).append(item)
    findings: dict[int, Json] = {}
    sessions, room, ids = [], _WHOLE_EVENTS, _Ids()
    for members in by_session.values():
        session_id = ids.of(members[0].finding.session, members[0].path)
        found = _findings(members, session_id, ids, report)
        findings.update(zip(map(id, members), found, strict=True))
        whole = len(members[0].steps) <= room
        room -= len(members[0].steps) * whole
        sessions.append({"id": session_id, **_session(members[0], found, whole, report)})
    return {
        "config": report.config_name,
        "remedies": {rule.id: rule.remedy for rule in report.rules.values()},
        "sessions": sessions,
        "attacks": [
            {
                "id": attack.id,
                "about": _about(attack),
                "findings": [findings[id(item)] for item in attack.items],
            }
            for attack in report.attacks
        ],
    }


def _signals(report: Report) -> Table:
    """The findings of `check`, which belong to no attack."""
    rows = []
    for item in sorted(report.items, key=gravest_first):
        finding = item.finding
        cells = (item.status, finding.name, finding.message, finding.session, place(item.path, item.line))
        quotes = (f"{span.title}: {span.excerpt}" for span in finding.spans if span.excerpt)
        detail = "\n".join(_distinct([*quotes, *finding.reasons, _repeats(item)]))
        rows.append(Row(cells, "alert" if item.blocking else "", detail))
    remedies = _distinct(
        f"{item.finding.name}: {remedy}" for item in report.items if (remedy := report.remedy(item.finding))
    )
    return Table("Findings", ("Status", "Signal", "What", "Session", "Place"), rows, remedies)


class _Ids:
    """Short names for links. They come from content, so a link still works in the next report on the same logs."""

    def __init__(self) -> None:
        self.taken: Counter[str] = Counter()

    def of(self, *parts: object) -> str:
        name = sha256(repr(parts).encode()).hexdigest()[:8]
        self.taken[name] += 1
        return name if self.taken[name] == 1 else f"{name}-{self.taken[name]}"


def _about(attack: Attack) -> Json:
    return {
        "label": f"attack {attack.id}",
        "status": attack.status,
        "severity": str(attack.severity),
        "outcome": _outcome(attack.outcome),
        "title": attack.items[0].finding.message,
        "source": _quote(attack.source),
        "destinations": attack.destinations,
        "sessions": len(attack.sessions),
        "calls": attack.calls,
        "times": _distinct(map(_time, attack.times)),
        "advice": attack.next_steps,
    }


def _findings(items: list[Item], session_id: str, ids: _Ids, report: Report) -> list[Json]:
    timeline = items[0].steps
    paths = [report.name(step.path) for step in timeline]
    listings = {
        (paths[index], step.line): index for index, step in enumerate(timeline) if step.kind == "tools"
    }

    def step_of(span: Span, now: int) -> int:
        """The event that a span quotes, or -1 if that is not in this session."""
        if span.step >= 0:
            return span.step if not timeline or paths[span.step : span.step + 1] == [span.path] else -1
        listing = listings.get((span.path, span.line), -1)
        return now if span.role == "sink" else listing if listing < now else -1

    def described(item: Item) -> Json:
        finding, passage = item.finding, passage_of(item.finding)
        # The order behind a leak is drawn as a source too.
        spans = [
            s._replace(role="source") if s is passage and s.role == "related" else s for s in finding.spans
        ]
        return {
            "id": ids.of(session_id, finding.fingerprint),
            "sessionId": session_id,
            "step": finding.step,
            "rule": finding.rule,
            "name": finding.name,
            "severity": str(finding.severity),
            "status": item.status,
            "outcome": _outcome(finding.outcome),
            "message": finding.message,
            "reasons": finding.reasons,
            "request": finding.request,
            "arguments": finding.arguments,
            "source": passage.subject or passage.label,
            "destinations": finding.destinations,
            "rotate": to_rotate([finding]),
            "time": _time(finding.time),
            "diff": finding.diff,
            "facts": _facts(item),
            "fingerprint": finding.fingerprint,
            "exception": report.exception(finding) if item.blocking else "",
            "spans": [{**_quote(span), "step": step_of(span, finding.step)} for span in spans],
        }

    return [described(item) for item in items]


def _facts(item: Item) -> list[str]:
    finding = item.finding
    return _distinct(
        [
            "" if item.blocking else f"severity {finding.severity!s}",
            f"confidence {finding.confidence!s}",
            _repeats(item),
            "more often than the baseline allows" if item.beyond_baseline else "",
            item.excuse,
            *finding.tags,
        ]
    )


def _repeats(item: Item) -> str:
    lines = ", ".join(map(str, item.repeats[:_REPEATS])) + ", ..." * (len(item.repeats) > _REPEATS)
    return lines and f"repeated {count(len(item.repeats), 'time')}, on line {lines}"


def _session(first: Item, findings: list[Json], whole: bool, report: Report) -> Json:
    ends = {each["step"] for finding in findings for each in (finding, *finding["spans"])}
    near = {step + offset for step in ends for offset in range(-_NEIGHBOURS, _NEIGHBOURS + 1)}
    steps = []
    for index, step in enumerate(first.steps):
        if whole or index in near or step.kind == "user":
            shown = report.step(step)
            where = place(shown.path, shown.line)
            steps.append(
                {
                    "step": index,
                    "kind": shown.kind,
                    "title": shown.label or _UNNAMED.get(shown.kind, ""),
                    "text": shown.excerpt,
                    "place": where,
                }
            )
    finding = first.finding
    facts = _distinct(
        [finding.agent, finding.project, "" if finding.session.startswith(first.path) else first.path]
    )
    return {"name": finding.session, "facts": facts, "length": len(first.steps), "steps": steps}


def _quote(span: Span) -> Json:
    # A script counts UTF-16 units.
    before, value, _ = (len(piece.encode("utf-16-le")) // 2 for piece in pieces(span))
    where = place(span.path, span.line)
    return {
        "role": span.role,
        "title": span.title,
        "place": where,
        "text": span.excerpt,
        "mark": (before, before + value),
    }


def _outcome(outcome: Outcome | None) -> str:
    return str(outcome or "no call")


def _time(time: str) -> str:
    return time and f"{time[:10]} {time[11:19]} UTC"


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]
