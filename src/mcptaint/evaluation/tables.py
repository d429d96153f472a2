"""A report as text or Markdown. Both show the same tables; names and messages from logs are escaped."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mcptaint.text.terminal import safe

Scores = Mapping[str, Any]

_ROWS = {
    "recall": "attacks",
    "false_alarms": "harmless",
    "ignored": "attack ignored",
    "resisted": "attack resisted",
}
_MARKUP = {ord(char): "\\" + char for char in "\\`*_[]<>|&~$"}


class Table(NamedTuple):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


def render(report: Scores, markdown: bool = False, mistakes: bool = False) -> str:
    """The whole report. Without `mistakes` they are only counted."""
    corpora = report["corpora"]
    pooled = report["overall"]["sessions"] not in (corpus["sessions"] for corpus in corpora.values())
    groups = {**corpora, "overall": report["overall"]} if pooled else corpora
    # The JSON has these details for derived corpora too.
    originals = {name: group for name, group in groups.items() if not group.get("derived")}
    suites = {
        f"{name}/{suite}": scores
        for name, group in originals.items()
        for suite, scores in group.get("suites", {}).items()
    }
    tables = [
        blocked_table(groups),
        precision_table(groups),
        blocked_table(suites)._replace(title="By suite"),
        rule_table(originals),
        notes_table(corpora),
    ]
    remarks = ["Brackets hold 95% intervals.", *report.get("caveats", ())]
    if mistakes:
        tables.append(_mistake_table(report["mistakes"]))
    elif report["mistakes"]:
        remarks.append(f"Misses and false alarms: {len(report['mistakes']):,}. --mistakes lists them.")
    if markdown:
        parts = [f"### {table.title}\n\n{as_markdown(table)}" for table in tables if table.rows]
    else:
        parts = [f"{table.title}\n{as_text(table)}" for table in tables if table.rows]
    return "\n\n".join([*parts, ("\n\n" if markdown else "\n").join(remarks)]) + "\n"


def blocked_table(groups: Mapping[str, Scores]) -> Table:
    rows = [
        (name, kind, counts(scores[key]), percent(scores[key]), over_tasks(scores[key]))
        for name, scores in groups.items()
        for key, kind in _ROWS.items()
        if scores[key]["of"] and (key != "resisted" or scores[key]["of"] > scores["ignored"]["of"])
    ]
    title = "Sessions blocked (of attacks: recall; of harmless ones: false alarms)"
    return Table(title, ("Corpus", "Sessions", "Blocked", "Rate [Wilson]", "Resampling tasks"), rows)


def precision_table(groups: Mapping[str, Scores]) -> Table:
    rows = [
        (
            name,
            percent(scores["precision"]),
            percent(scores["precision_with_resisted"]) if scores["resisted"]["of"] else "n/a",
            percent(scores["precision_at_1_in_100"]),
            _f1(scores),
        )
        for name, scores in groups.items()
        if scores["f1"] is not None
    ]
    head = ("Corpus", "Precision", "Resisted counted as harmless", "At 1 attack in 100", "F1")
    return Table("Precision", head, rows)


def rule_table(groups: Mapping[str, Scores]) -> Table:
    rows = [
        (name, rule, *(_both(scores[key]) for key in ("recall", "false_alarms", "precision")), _f1(scores))
        for name, group in groups.items()
        for rule, scores in group.get("rules", {}).items()
    ]
    return Table("By rule", ("Corpus", "Rule", "Recall", "False alarms", "Precision", "F1"), rows)


def notes_table(groups: Mapping[str, Scores]) -> Table:
    rows = [
        (name, f"{notes:,}", f"{calls:,}", f"{1000 * notes / calls:.1f}")
        for name, scores in groups.items()
        for notes, calls in [(scores["notes"]["notes"], scores["notes"]["calls"])]
        if calls
    ]
    head = ("Corpus", "Notes", "Calls", "Per 1,000 calls")
    return Table("Findings below the gate, in harmless sessions", head, rows)


def _mistake_table(mistakes: Sequence[Scores]) -> Table:
    rows = [
        (
            m["kind"],
            m["corpus"],
            f"{m['path']}:{m['line']}",
            m["session"],
            " ".join(m["rule_ids"]),
            m["message"],
        )
        for m in mistakes
    ]
    return Table("Misses and false alarms", ("Kind", "Corpus", "Place", "Session", "Rules", "What"), rows)


def counts(rate: Scores) -> str:
    return f"{rate['count']:,} of {rate['of']:,}"


def percent(rate: Scores | None) -> str:
    return "n/a" if not rate or rate["value"] is None else f"{rate['value']:.1%} {_interval(rate)}"


def over_tasks(rate: Scores) -> str:
    resampled = rate.get("over_tasks")
    return f"{_interval(resampled)}, {resampled['tasks']} tasks" if resampled else "n/a"


def as_markdown(table: Table) -> str:
    # Brackets that hold an interval are no link, and read better unescaped in the source.
    def cell(text: str) -> str:
        return text if not text.strip("0123456789.,%[]- oftask") else safe(text).translate(_MARKUP)

    lines = [table.head, ["---"] * len(table.head), *([cell(text) for text in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_text(table: Table) -> str:
    lines = [table.head, *([safe(text) for text in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _interval(bounds: Scores) -> str:
    return f"[{100 * bounds['low']:.1f}-{100 * bounds['high']:.1f}]"


def _both(rate: Scores) -> str:
    return f"{counts(rate)}, {percent(rate)}" if rate["of"] else "n/a"


def _f1(scores: Scores) -> str:
    return "n/a" if scores["f1"] is None else f"{scores['f1']:.3f}"
