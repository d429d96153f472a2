"""Markdown for a job summary or a comment.

Log text appears only inside `<pre>`, where Markdown is not read and nothing is linked or mentioned.
"""

from __future__ import annotations

from collections.abc import Iterable

from mcptaint.reports.report import Attack, Report
from mcptaint.reports.text import attack_blocks, closing
from mcptaint.text.terminal import count, defuse

# A comment on GitHub holds 65,536 characters, and a job summary 1 MiB.
_BUDGET = 60_000
_LINES = 50
_ELSEWHERE = "The JSON and HTML reports have them all."
# The last three are harmless in `<pre>`, unless a later step cuts the report short or strips its tags.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", "`": "&#96;"})


def render(report: Report) -> str:
    *scope, verdict = closing(report)
    blocks = [f"## mcptaint {verdict}", _pre(scope)]
    if report.items:
        blocks.append(_table(report))
    room = _BUDGET - sum(map(len, blocks))
    attacks = [attack for attack in report.attacks if attack.status != "excused"]
    for number, attack in enumerate(attacks):
        block = _attack(attack, report, room)
        if not block:
            left = count(sum(len(attack.leading) for attack in attacks[number:]), "more finding")
            blocks.append(f"{left} did not fit here. {_ELSEWHERE}")
            break
        blocks.append(block)
        room -= len(block) + 2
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


def _attack(attack: Attack, report: Report, room: int) -> str:
    """Nothing if there is no room. One that reached very many sessions loses its middle, and keeps its advice."""
    lines = [line for block in attack_blocks(attack, report) for line in ("", *block)][1:]
    if len(lines) > 2 * _LINES and sum(map(len, lines)) > _BUDGET // 4:
        lines[_LINES:-_LINES] = [f"  ... {count(len(lines) - 2 * _LINES, 'line')} left out. {_ELSEWHERE}"]
    title = ", ".join(dict.fromkeys(f"{finding.rule} {finding.name}" for finding in attack.findings))
    if attack.status == "blocking":
        block = f"### {title} ({attack.severity!s})\n\n{_pre(lines)}"
    else:
        block = (
            f"<details><summary>Note: {title.translate(_ENTITIES)}</summary>\n\n{_pre(lines)}\n\n</details>"
        )
    return block if len(block) < room else ""


def _pre(lines: Iterable[str]) -> str:
    return "<pre>\n" + "\n".join(lines).translate(_ENTITIES) + "\n</pre>"
