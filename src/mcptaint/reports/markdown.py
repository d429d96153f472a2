"""Markdown for a job summary or a comment.

Log text appears only inside `<pre>`, where Markdown is not read and nothing is linked or mentioned.
"""

from __future__ import annotations

from collections.abc import Iterable

from mcptaint.reports.report import Item, Report, by_event, gravest_first
from mcptaint.reports.text import closing, details, headline
from mcptaint.text.terminal import count, defuse

# A comment on GitHub holds 65,536 characters, and a job summary 1 MiB.
_BUDGET = 60_000
# The last three are harmless in `<pre>`, unless a later step cuts the report short or strips its tags.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", "`": "&#96;"})


def render(report: Report) -> str:
    *scope, verdict = closing(report)
    blocks = [f"## mcptaint {verdict}", _pre(scope)]
    if report.items:
        blocks.append(_table(report))
    room = _BUDGET - sum(map(len, blocks))
    groups = sorted(by_event(report.blocking + report.notes), key=lambda group: gravest_first(group[0]))
    for number, group in enumerate(groups):
        block = _event(group)
        room -= len(block) + 2
        if room < 0:
            left = count(sum(map(len, groups[number:])), "more finding")
            blocks.append(f"{left} did not fit here. The JSON and HTML reports have them all.")
            break
        blocks.append(block)
    return defuse("\n\n".join(blocks), "&#58;", "&#35;") + "\n"


def _table(report: Report) -> str:
    rows = ["| Rule | Blocking | Notes | Excused | What to do |", "| --- | ---: | ---: | ---: | --- |"]
    for rule, finding in sorted({item.finding.rule: item.finding for item in report.items}.items()):
        counts = (
            str(sum(item.finding.rule == rule for item in items))
            for items in (report.blocking, report.notes, report.excused)
        )
        remedy = " ".join(report.remedy(finding).replace("|", r"\|").split())
        rows.append(f"| {rule} {finding.name} | {' | '.join(counts)} | {remedy} |")
    return "\n".join(rows)


def _event(group: list[Item]) -> str:
    title = ", ".join(dict.fromkeys(f"{item.finding.rule} {item.finding.name}" for item in group))
    evidence = _pre(line for item in group for line in (headline(item), *details(item)))
    if group[0].blocking:
        return f"### {title} ({group[0].finding.severity!s})\n\n{evidence}"
    return f"<details><summary>Note: {title.translate(_ENTITIES)}</summary>\n\n{evidence}\n\n</details>"


def _pre(lines: Iterable[str]) -> str:
    return "<pre>\n" + "\n".join(lines).translate(_ENTITIES) + "\n</pre>"
