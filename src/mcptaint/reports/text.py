"""The report for a terminal: enough to decide on each finding without opening the log."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from mcptaint.findings import Finding, Severity, Span
from mcptaint.readers.skips import Skip
from mcptaint.reports.report import Item, Report, by_event, gravest_first, pieces, place
from mcptaint.text.terminal import count, defuse, paint

Style = Callable[[str, str], str]

# Without --verbose, how many lines each list beside the blocking findings may take.
_NOTES, _SKIPS, _WARNINGS, _IGNORED = 5, 20, 5, 3
_DIFF = {"+": "green", "-": "red", "@": "cyan"}


def plain(text: str, style: str) -> str:
    return text


def render(report: Report) -> str:
    style: Style = paint if report.colour else plain
    full: list[list[Item]] = []
    brief: list[Item] = []
    for group in by_event(item for item in report.items if report.verbose or not item.excuse):
        if report.verbose or group[0].blocking:
            full.append(group)
        else:
            brief += group
    blocks = [
        *(list(_event(group, report.verbose, style)) for group in full),
        list(_notes(brief, style)),
        list(_remedies(report, style)),
        list(closing(report, style)),
    ]
    return defuse("\n\n".join("\n".join(block) for block in blocks if block)) + "\n"


def headline(item: Item, style: Style = plain) -> str:
    finding = item.finding
    colour = (
        "bold cyan" if not item.blocking else "bold red" if finding.severity >= Severity.HIGH else "yellow"
    )
    level = style(f"{finding.severity if item.blocking else item.status!s}[{finding.rule}]", colour)
    return f"{level} {style(finding.name, 'bold')}: {finding.message}"


def details(item: Item, style: Style = plain, above: Finding | None = None) -> Iterator[str]:
    """The lines under a headline, leaving out what the finding `above` it has just shown."""
    finding = item.finding
    for span in finding.spans:
        if not above or span not in above.spans:
            yield from span_lines(span, style)
    if finding.value and not (above and above.value == finding.value):
        yield _row("value", finding.value, style)
    reasons = (
        ["as above"] if above and above.reasons and above.reasons == finding.reasons else finding.reasons
    )
    for number, reason in enumerate(reasons):
        yield _row("" if number else "why", f"- {reason}", style)
    for number, line in enumerate(finding.diff.split("\n") if finding.diff else ()):
        yield _row(
            "" if number else "diff", style(line, _DIFF[line[0]]) if line[:1] in _DIFF else line, style
        )
    if item.repeats:
        lines = [str(line) for line in dict.fromkeys(item.repeats) if line != item.line]
        where = f", at line {', '.join(lines[:5])}{', ...' if lines[5:] else ''}" if lines else ""
        yield _row("again", count(len(item.repeats), "time") + where, style)
    if item.excuse:
        yield _row("excused", item.excuse, style)
    yield style(_facts(finding, item.blocking), "dim")


def span_lines(span: Span, style: Style = plain) -> Iterator[str]:
    yield _row(span.role, f"{style(place(span.path, span.line), 'cyan')}  {span.label}".lstrip(), style)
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


def _facts(finding: Finding, blocking: bool) -> str:
    severity = "" if blocking else f"severity {finding.severity!s}, "
    return (
        f"  {severity}confidence {finding.confidence!s}, session {finding.session}, "
        f"fingerprint {finding.fingerprint}"
    )


def _event(group: list[Item], verbose: bool, style: Style) -> Iterator[str]:
    above = None
    for number, item in enumerate(group):
        yield f"{'also ' if number else ''}{headline(item, style)}"
        if item.blocking or verbose:
            yield from details(item, style, above)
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
