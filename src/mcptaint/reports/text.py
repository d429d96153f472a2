"""The report for a terminal: enough to decide on each finding without opening the log."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from mcptaint.findings import Finding, Outcome, Severity, Span
from mcptaint.readers.skips import Skip
from mcptaint.reports.attacks import next_steps
from mcptaint.reports.report import Attack, Item, Report, by_event, gravest_first, pieces, place
from mcptaint.text.terminal import count, defuse, paint

Style = Callable[[str, str], str]

# Without --verbose, how many lines each list beside the blocking findings may take.
_NOTES, _SKIPS, _WARNINGS, _IGNORED = 5, 20, 5, 3
_OUTCOMES = {
    Outcome.RAN: "ran",
    Outcome.UNKNOWN: "unknown (the log holds no result)",
    Outcome.FAILED: "failed",
    Outcome.REFUSED: "refused by the user or a guard",
}
_DIFF = {"+": "green", "-": "red", "@": "cyan"}


def plain(text: str, style: str) -> str:
    return text


def render(report: Report) -> str:
    style: Style = paint if report.colour else plain
    blocks: list[list[str]] = []
    notes: list[Item] = []
    for attack in report.attacks:
        if report.verbose or attack.status == "blocking":
            blocks += attack_blocks(attack, report, style)
        if not report.verbose:
            notes += (item for item in attack.items if item.status == "note")
    blocks += map(list, (_notes(notes, style), _remedies(report, style), closing(report, style)))
    return defuse("\n\n".join("\n".join(block) for block in blocks if block)) + "\n"


def attack_title(attack: Attack) -> str:
    reach = f"{count(attack.calls, 'call')} in " if attack.calls else ""
    facts = [attack.severity if attack.status == "blocking" else attack.status, attack.outcome]
    return (
        f"attack {attack.id} ({', '.join(str(fact) for fact in facts if fact)}): "
        f"{reach}{count(len(attack.sessions), 'session')}"
    )


def attack_blocks(attack: Attack, report: Report, style: Style = plain) -> list[list[str]]:
    """The passage, each call that it led to, and what to do. A recurrence elsewhere takes a line."""
    shown = by_event(attack.items if report.verbose else attack.leading)
    if not report.about_attacks:
        return [list(_event(group, None, style)) for group in shown]
    opening = [style(attack_title(attack), "bold underline"), *span_lines(attack.source, style)]
    blocks, recurrences, asked = [opening], [], ""
    seen: dict[str, Finding] = {}
    for group in shown:
        if report.verbose or any(item.finding.fingerprint not in seen for item in group):
            blocks.append(list(_event(group, attack.source, style, asked)))
            asked = group[0].finding.request
        else:
            item, finding = group[0], group[0].finding
            facts = ", ".join(
                filter(None, [finding.tool, f"session {finding.session}", _circumstances(finding)])
            )
            recurrences.append(f"{style(place(item.path, item.line), 'cyan')}  {facts}")
        seen |= {item.finding.fingerprint: item.finding for item in group if item.blocking}
    ending = list(_rows("also at", recurrences, style))
    if attack.status == "blocking":
        ending += advice(attack.next_steps, seen.values(), report, style)
    return [block for block in (*blocks, ending) if block]


def advice(
    steps: list[str], findings: Iterable[Finding], report: Report, style: Style = plain
) -> Iterator[str]:
    yield from _rows("next", steps, style)
    yield style(f"  if this was intended, add to {report.config_name}:", "dim")
    for finding in findings:
        yield from (style(f"{' ' * 10}{line}", "dim") for line in report.exception(finding).split("\n"))


def standalone(item: Item, report: Report) -> list[str]:
    """All about one finding, for formats that cannot group them."""
    finding, advised = item.finding, item.blocking and report.about_attacks
    return [*details(item), *(advice(next_steps([finding]), [finding], report) if advised else ())]


def headline(item: Item, style: Style = plain) -> str:
    finding = item.finding
    colour = (
        "bold cyan" if not item.blocking else "bold red" if finding.severity >= Severity.HIGH else "yellow"
    )
    level = style(f"{finding.severity if item.blocking else item.status!s}[{finding.rule}]", colour)
    return f"{level} {style(finding.name, 'bold')}: {finding.message}"


def details(
    item: Item,
    style: Style = plain,
    above: Finding | None = None,
    source: Span | None = None,
    asked: str = "",
) -> Iterator[str]:
    """The lines under a headline, without what was just shown: the finding `above`, a `source`, or what was `asked`."""
    finding = item.finding
    if finding.request not in ("", asked) and not above:
        yield _row("asked", f'"{finding.request}"', style)
    for span in finding.spans:
        is_request = span.label == "user message" and span.role == "related" and finding.request
        if not (is_request or (source and _shows(source, span)) or (above and span in above.spans)):
            yield from span_lines(span, style)
    if not above:
        yield from _rows("with", [f'{name}: "{text}"' for name, text in finding.arguments], style)
    if finding.value and not (above and above.value == finding.value):
        yield _row("value", finding.value, style)
    repeated = above and above.reasons and above.reasons == finding.reasons
    yield from _rows("why", ["- as above"] if repeated else [f"- {each}" for each in finding.reasons], style)
    changes = finding.diff.split("\n") if finding.diff else []
    yield from _rows(
        "diff", [style(line, _DIFF[line[0]]) if line[:1] in _DIFF else line for line in changes], style
    )
    if not above and (circumstances := _circumstances(finding)):
        yield _row("outcome" if finding.outcome else "seen", circumstances, style)
    if item.beyond_baseline:
        yield _row("new", "the baseline accepts this finding, but not as many times", style)
    if item.repeats:
        lines = [str(line) for line in dict.fromkeys(item.repeats) if line != item.line]
        where = f", at line {', '.join(lines[:5])}{', ...' if lines[5:] else ''}" if lines else ""
        yield _row("again", count(len(item.repeats), "time") + where, style)
    if item.excuse:
        yield _row("excused", item.excuse, style)
    yield style(_facts(finding, item.blocking), "dim")


def span_lines(span: Span, style: Style = plain) -> Iterator[str]:
    yield _row(span.role, f"{style(place(span.path, span.line), 'cyan')}  {span.title}".lstrip(), style)
    if span.excerpt:
        before, value, after = pieces(span)
        yield _row("", f'"{before}{style(value, "bold yellow")}{after}"', style)


def closing(report: Report, style: Style = plain) -> Iterator[str]:
    """What was and was not read, then the verdict."""
    for label, colour, skips, limit in (
        ("ignored", "dim", report.ignored, _IGNORED),
        ("warning", "yellow", report.warnings, _WARNINGS),
        ("not read", "bold red", report.skipped, _SKIPS),
    ):
        shown = skips if report.verbose else skips[:limit]
        yield from (f"{style(label + ':', colour)} {skip_line(skip)}" for skip in shown)
        if more := len(skips) - len(shown):
            yield f"{style(label + ':', colour)} {more:,} more (--verbose lists them)"
    yield from (f"{style('warning:', 'yellow')} {notice}" for notice in report.notices)
    yield from report.scope()
    yield style(report.verdict, "bold red" if report.exit_code else "bold green")


def skip_line(skip: Skip) -> str:
    return f"{place(skip.path, skip.line)}: {skip.reason}"


def _row(label: str, text: str, style: Style) -> str:
    return f"  {style(label, 'dim')}{' ' * (8 - len(label))}{text}"


def _shows(source: Span, span: Span) -> bool:
    if span.role == "sink" or (source.path, source.line, source.step) != (span.path, span.line, span.step):
        return source == span
    return (pieces(span)[1] or span.excerpt) in source.excerpt


def _rows(label: str, texts: Iterable[str], style: Style) -> Iterator[str]:
    return (_row("" if number else label, text, style) for number, text in enumerate(texts))


def _circumstances(finding: Finding) -> str:
    outcome = _OUTCOMES[finding.outcome] if finding.outcome else ""
    return ", ".join(filter(None, (outcome, finding.time, finding.agent, finding.project)))


def _facts(finding: Finding, blocking: bool) -> str:
    severity = "" if blocking else f"severity {finding.severity!s}, "
    return (
        f"  {severity}confidence {finding.confidence!s}, session {finding.session}, "
        f"fingerprint {finding.fingerprint}"
    )


def _event(group: list[Item], source: Span | None, style: Style, asked: str = "") -> Iterator[str]:
    above = None
    for item in group:
        yield f"{'also ' if above else ''}{headline(item, style)}"
        yield from details(item, style, above, source, asked)
        above = item.finding


def _notes(notes: list[Item], style: Style) -> Iterator[str]:
    for item in sorted(notes, key=gravest_first)[:_NOTES]:
        yield f"{headline(item, style)} ({place(item.path, item.line)})"
    if notes:
        more = f"{len(notes) - _NOTES:,} more not shown. " if notes[_NOTES:] else ""
        yield style(f"{more}Notes do not block; --verbose shows their evidence.", "dim")


def _remedies(report: Report, style: Style) -> Iterator[str]:
    remedies = {item.finding.rule: report.remedy(item.finding) for item in report.blocking}
    for rule, remedy in sorted(remedies.items()):
        if remedy:
            yield f"{style(f'What to do about {rule}:', 'bold')} {remedy}"
