"""One self-contained page that draws each flagged session as a timeline.

Log text travels as JSON and `page.js` only ever makes text nodes of it. The content security policy admits
that one script and one style sheet, by hash, and no request at all.
"""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from mcptaint import __version__
from mcptaint.findings import Span
from mcptaint.reports.json import dumps
from mcptaint.reports.report import Item, Report, gravest_first, pieces, place
from mcptaint.reports.text import closing
from mcptaint.text.terminal import defuse

# A session of up to this many events is kept whole. A longer one keeps the neighbours of its evidence.
_WHOLE, _NEIGHBOURS = 12, 2

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcptaint {verdict}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1><span class="brand">mcptaint</span> <span class="{outcome}">{verdict}</span></h1>
{scope}
</header>
<nav aria-label="Filters" hidden>
<label>Rule <select id="rule"><option value="">all</option></select></label>
<label>Severity <select id="severity"><option value="">all</option></select></label>
<label>Status <select id="status"><option value="">all</option></select></label>
<input id="search" type="search" placeholder="Search the evidence" aria-label="Search the evidence">
<output id="count"></output>
</nav>
<main></main>
<noscript>The timelines need JavaScript. The text and Markdown reports hold the same findings.</noscript>
<footer>mcptaint {version}. Secrets that were recognised are masked.</footer>
<script id="data" type="application/json">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def render(report: Report) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    sessions: dict[tuple[str, int], list[Item]] = {}
    for item in sorted(report.items, key=gravest_first):
        sessions.setdefault((item.finding.session, id(item.steps) if item.steps else 0), []).append(item)
    data = {
        "remedies": {rule.id: rule.remedy for rule in report.rules.values()},
        "sessions": [_session(items, report) for items in sessions.values()],
    }
    *scope, verdict = (defuse(escape(line), "&#58;", "&#35;") for line in closing(report))
    return _PAGE.format(
        policy=f"default-src 'none'; script-src {csp_hash(script)}; style-src {csp_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        outcome="failed" if report.exit_code else "passed",
        verdict=verdict,
        scope="\n".join(f"<p>{line}</p>" for line in scope),
        version=__version__,
        data=dumps(data),
        style=style,
        script=script,
    )


def csp_hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _session(items: list[Item], report: Report) -> dict[str, Any]:
    timeline = items[0].steps
    listings = {
        place(report.name(step.path), step.line): index
        for index, step in enumerate(timeline)
        if step.kind == "tools"
    }
    findings = [_finding(item, listings) for item in items]
    ends = {span["step"] for finding in findings for span in finding["spans"]}
    wanted = {step + offset for step in ends for offset in range(-_NEIGHBOURS, _NEIGHBOURS + 1)}
    steps = {}
    for index, step in enumerate(timeline):
        if index in wanted or step.kind == "user" or len(timeline) <= _WHOLE:
            kind, label, excerpt, path, line = report.step(step)
            steps[index] = {"kind": kind, "label": label, "text": excerpt, "place": place(path, line)}
    first = items[0]
    return {
        "name": first.finding.session,
        "path": first.path,
        "length": len(timeline),
        "steps": steps,
        "findings": findings,
    }


def _step(span: Span, now: int, listings: dict[str, int]) -> int:
    """The event that a span quotes, or -1. A span that does not say is of the call, or of a list of tools."""
    if span.step >= 0:
        return span.step
    listing = listings.get(place(span.path, span.line), -1)
    return now if span.role == "sink" else listing if listing < now else -1


def _finding(item: Item, listings: dict[str, int]) -> dict[str, Any]:
    finding = item.finding
    return {
        "rule": finding.rule,
        "name": finding.name,
        "severity": str(finding.severity),
        "confidence": str(finding.confidence),
        "status": item.status,
        "excuse": item.excuse,
        "message": finding.message,
        "reasons": finding.reasons,
        "diff": finding.diff,
        "fingerprint": finding.fingerprint,
        "repeats": len(item.repeats),
        "step": finding.step,
        "spans": [
            {
                "role": span.role,
                "step": _step(span, finding.step, listings),
                "minor": span.role == "related" or not item.blocking,
                "label": span.label,
                "place": place(span.path, span.line),
                "pieces": pieces(span),
            }
            for span in finding.spans
        ],
    }
