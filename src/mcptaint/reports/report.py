"""A scan's result, made ready for any format.

Every string in a `Report` is masked and is one printable line (a diff is several). That leaves each format
only its own syntax to escape, and no way to forget the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from mcptaint.findings import Finding, Span, Step
from mcptaint.policy import Policy, anchor
from mcptaint.readers.skips import Skip
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule
from mcptaint.scanning.result import ScanResult
from mcptaint.text.terminal import count, safe, safe_lines, visible

_DEFINITION_RULES = ("MCPS004", "MCPS005")


class Item(NamedTuple):
    """A finding with its verdict. Its copies within the session are folded into `repeats`."""

    finding: Finding
    status: str  # blocking, note or excused
    excuse: str
    path: str
    line: int
    repeats: list[int]  # the lines on which it recurs
    steps: list[Step]  # the whole session, if the scan kept timelines

    @property
    def blocking(self) -> bool:
        return self.status == "blocking"


class Report:
    """What every format shows.

    `rules` are the rules that ran, and `left_out` the ids of those that were turned off.
    `colour` and `verbose` concern the text format only.
    """

    def __init__(
        self,
        result: ScanResult,
        rules: Iterable[Rule] = DEFAULT_RULES,
        *,
        left_out: Iterable[str] = (),
        colour: bool = False,
        verbose: bool = False,
    ) -> None:
        self.result, self.policy, self.colour, self.verbose = result, result.policy, colour, verbose
        self.name = namer(result.policy)
        self.rules = {rule.id: rule for rule in rules}
        self.left_out = list(left_out)
        named = {"config": "", "baseline": "", **self.policy.files}
        self.settings = {key: self.name(value) for key, value in named.items()}
        self.skipped, self.warnings, self.ignored = (
            [Skip(self.name(skip.path), skip.line, self.name(skip.reason)) for skip in skips]
            for skips in (result.skipped, result.warnings, result.ignored)
        )
        self.items = self._fold(result.findings)
        self.blocking, self.notes, self.excused = (
            [item for item in self.items if item.status == status]
            for status in ("blocking", "note", "excused")
        )
        self.exit_code = result.exit_code
        found = {alias.fingerprint for finding in result.findings for alias in finding.aliases}
        self.unused_baseline = sorted(self.policy.baseline - found)
        self.notices = list(self._notices())

    @property
    def verdict(self) -> str:
        """The outcome in one line."""
        counts = [count(len(self.blocking), "blocking finding") if self.blocking else "no blocking findings"]
        counts += [count(len(self.notes), "note")] if self.notes else []
        counts += [f"{len(self.excused):,} excused"] if self.excused else []
        found = ", ".join(counts)
        if not self.result.sessions:
            return "ERROR: no session was read"
        if self.exit_code == 2:
            return f"ERROR: some input was not checked; in the rest, {found}"
        partial = f" (partial scan: {count(len(self.skipped), 'place')} not read)" if self.skipped else ""
        return f"{'FAILED' if self.exit_code else 'PASSED'}: {found}{partial}"

    @property
    def gate(self) -> str:
        """What blocks, in words."""
        if self.policy.fail_on is None:
            return "nothing blocks"
        return f"severity {self.policy.fail_on!s}+ with confidence {self.policy.min_confidence!s}+"

    def scope(self) -> list[str]:
        """What was read, what could not be checked, and under which settings."""
        result = self.result
        formats = f" ({', '.join(sorted(result.formats))})" if result.formats else ""
        lines = [
            f"Read {count(result.files, 'file')}{formats}: "
            f"{count(result.sessions, 'session')}, {count(result.calls, 'call')}."
        ]
        if self.left_out:
            lines.append(f"Rules not run: {', '.join(self.left_out)}.")
        idle = [id for id in _DEFINITION_RULES if id in self.rules]
        if idle and result.sessions_without_tools:
            where = self._share(result.sessions_without_tools)
            lines.append(f"No tool definitions{where}: {' and '.join(idle)} did not apply.")
        if result.sessions_without_prompt and "MCPS001" in self.rules:
            where = self._share(result.sessions_without_prompt)
            lines.append(f"No prompt{where}: what the user asked is unknown (--prompt supplies it).")
        settings = "; ".join(f"{key}: {value or 'none'}" for key, value in self.settings.items())
        return [*lines, f"Gate: {self.gate}; {settings}."]

    def remedy(self, finding: Finding) -> str:
        return self.rules[finding.rule].remedy if finding.rule in self.rules else ""

    def step(self, step: Step) -> Step:
        """One of an item's `steps`, made safe on demand because most are never shown."""
        return step._replace(label=safe(step.label), excerpt=safe(step.excerpt), path=self.name(step.path))

    def _share(self, sessions: int) -> str:
        return "" if sessions == self.result.sessions else f" in {count(sessions, 'session')}"

    def _fold(self, findings: list[Finding]) -> list[Item]:
        copies: dict[tuple[str, ...], list[Finding]] = {}
        for finding in findings:
            key = (finding.session, anchor(finding).path, finding.rule, finding.fingerprint)
            copies.setdefault(key, []).append(finding)
        steps = {found: timeline.steps for timeline in self.result.timelines for found in timeline.findings}
        return [self._item(same, steps) for same in copies.values()]

    def _item(self, copies: list[Finding], steps: Mapping[Finding, list[Step]]) -> Item:
        blocks = self.policy.blocks
        worst = copies[0]
        if len(copies) > 1:
            worst = max(copies, key=lambda finding: (blocks(finding), finding.severity, finding.confidence))
        excuse = safe(self.policy.excuse(worst))
        status = "excused" if excuse else "blocking" if self.policy.reaches_gate(worst) else "note"
        at = anchor(worst)
        repeats = [anchor(finding).line for finding in copies if finding is not worst]
        shown = worst._replace(
            session=self.name(worst.session),
            message=safe(worst.message),
            spans=tuple([printable(span, self.name) for span in worst.spans]),
            reasons=tuple(map(safe, worst.reasons)),
            value=safe(worst.value),
            diff=worst.diff and safe_lines(worst.diff.rstrip("\n")),
            tool=self.name(worst.tool),
            server=self.name(worst.server),
            call_id=self.name(worst.call_id),
        )
        return Item(shown, status, excuse, self.name(at.path), at.line, repeats, steps.get(worst, []))

    def _notices(self) -> Iterable[str]:
        for number, exception in enumerate(self.policy.exceptions, 1):
            title = f"exception {number} ({safe(exception.reason)})"
            if exception.expired:
                yield f"{title} expired on {exception.expires} and no longer applies"
            elif not any(map(exception.fits, self.result.findings)):
                yield f"{title} is unused: it matched no finding"
        if self.unused_baseline:
            yield (
                f"{count(len(self.unused_baseline), 'fingerprint')} in the baseline matched no finding; "
                "--write-baseline drops what is unused"
            )


def namer(policy: Policy) -> Callable[[str], str]:
    """Makes a path, id or reason fit to show. The analyzer masks evidence, but not the names around it."""

    @cache
    def mask() -> Callable[[str], str]:
        from mcptaint.secrets.masking import Masker  # a clean scan has no name to show

        return Masker(policy.secret_patterns).mask

    return cache(lambda text: text and safe(mask()(text)))


def printable(span: Span, name: Callable[[str], str] = safe) -> Span:
    """A span with safe text, its mark still on the value."""
    path, label = name(span.path), safe(span.label)
    if safe(span.excerpt) == span.excerpt:
        return span if (path, label) == (span.path, span.label) else span._replace(path=path, label=label)
    before, value, after = map(visible, pieces(span))
    start, end = len(safe(before)), len(safe(before + value))
    return span._replace(path=path, label=label, excerpt=safe(before + value + after), mark=(start, end))


def pieces(span: Span) -> tuple[str, str, str]:
    """An excerpt cut into what precedes the value, the value, and what follows."""
    start, end = span.mark
    return span.excerpt[:start], span.excerpt[start:end], span.excerpt[end:]


def place(path: str, line: int) -> str:
    """`path:line`, as editors and terminals link it."""
    return f"{path}:{line}" if line else path


def by_event(items: Iterable[Item]) -> list[list[Item]]:
    """Findings on one call together, the gravest first."""
    groups: dict[tuple[str, str, int, int], list[Item]] = {}
    for item in items:
        groups.setdefault((item.finding.session, item.path, item.line, item.finding.step), []).append(item)
    return [sorted(group, key=gravest_first) for group in groups.values()]


def gravest_first(item: Item) -> tuple[bool, int, int]:
    """A sort key."""
    return not item.blocking, -item.finding.severity, -item.finding.confidence
