"""A scan's result, made ready for any format.

Every string in a `Report` is masked and is one printable line (a diff is several). That leaves each format
only its own syntax to escape, and no way to forget the rest.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from mcptaint.findings import Finding, Outcome, Severity, Span, Step
from mcptaint.policy import Policy, anchor
from mcptaint.readers.skips import Skip
from mcptaint.reports import attacks
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule
from mcptaint.scanning.period import ALWAYS
from mcptaint.scanning.result import ScanResult
from mcptaint.text.terminal import count, safe, safe_lines, visible

_STATUSES = ("blocking", "note", "excused")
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
    beyond_baseline: bool = False  # the baseline has it, but for fewer incidents

    @property
    def blocking(self) -> bool:
        return self.status == "blocking"


class Attack(NamedTuple):
    """One source passage, with the findings that it led to. Its facts are those of its `leading` items."""

    id: str
    source: Span
    items: list[Item]  # the gravest first

    @property
    def status(self) -> str:
        return self.items[0].status

    @property
    def leading(self) -> list[Item]:
        """The items that block; or if none does, the notes; or else the excused ones."""
        return [item for item in self.items if item.status == self.status]

    @property
    def findings(self) -> list[Finding]:
        return [item.finding for item in self.leading]

    @property
    def severity(self) -> Severity:
        return self.items[0].finding.severity

    @property
    def outcome(self) -> Outcome | None:
        """None if it reached no call."""
        return attacks.outcome_of(self.findings)

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(finding.session for finding in self.findings))

    @property
    def calls(self) -> int:
        groups = by_event(item for item in self.leading if item.finding.outcome)
        return sum(1 + max(len(item.repeats) for item in group) for group in groups)

    @property
    def times(self) -> tuple[str, str]:
        """The first and the last; empty where the logs have none."""
        times = [finding.time for finding in self.findings if finding.time]
        return min(times, default=""), max(times, default="")

    @property
    def destinations(self) -> list[str]:
        return list(dict.fromkeys(place for finding in self.findings for place in finding.destinations))

    @property
    def to_rotate(self) -> list[str]:
        return attacks.to_rotate(self.findings)

    @property
    def next_steps(self) -> list[str]:
        return attacks.next_steps(self.findings)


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
        # The signals of `check` are rules that judge no event, and their findings are no attacks.
        self.about_attacks = not self.rules or any(rule.on for rule in self.rules.values())
        named = {"config": "", "baseline": "", **self.policy.files}
        self.settings = {key: self.name(value) for key, value in named.items()}
        self.skipped, self.warnings, self.ignored = (
            [Skip(self.name(skip.path), skip.line, self.name(skip.reason)) for skip in skips]
            for skips in (result.skipped, result.warnings, result.ignored)
        )
        self.items = self._fold(result.findings)
        self.blocking, self.notes, self.excused = (
            [item for item in self.items if item.status == status] for status in _STATUSES
        )
        self.exit_code = result.exit_code
        entries = self.policy.baseline if result.period == ALWAYS else ()
        used = {entry for finding in result.findings for entry in self.policy.entries_for(finding)}
        self.unused_baseline = sorted(entry.fingerprint for entry in entries if entry not in used)
        self.notices = list(self._notices())

    @cached_property
    def attacks(self) -> list[Attack]:
        """Each item is in one. Those that block come first, and of those the gravest, and those that ran."""
        found: dict[str, Attack] = {}
        items = sorted(self.items, key=gravest_first)
        for item, (id, source) in zip(items, attacks.group([item.finding for item in items]), strict=True):
            found.setdefault(id, Attack(id, source, [])).items.append(item)
        return sorted(
            found.values(),
            key=lambda each: (_STATUSES.index(each.status), -each.severity, -(each.outcome or 0)),
        )

    @cached_property
    def blocking_attacks(self) -> list[Attack]:
        return [attack for attack in self.attacks if attack.status == "blocking"]

    @property
    def tally(self) -> str:
        """How many findings block, in how many attacks, and what became of those."""
        if not self.blocking:
            return "no blocking findings"
        findings = count(len(self.blocking), "blocking finding")
        outcomes = Counter(attack.outcome for attack in self.blocking_attacks)
        told = ", ".join(f"{outcomes[each]:,} {each!s}" for each in reversed(Outcome) if outcomes[each])
        attacks = count(len(self.blocking_attacks), "attack") + (told and f" ({told})")
        return f"{findings} in {attacks}" if self.about_attacks else findings

    @property
    def verdict(self) -> str:
        """The outcome in one line."""
        counts = [self.tally]
        counts += [count(len(self.notes), "note")] if self.notes else []
        counts += [f"{len(self.excused):,} excused"] if self.excused else []
        found = ", ".join(counts)
        if self.result.is_empty:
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
        if result.period != ALWAYS:
            lines.append(f"Judged only calls {result.period}, and those with no time.")
        if result.old_files:
            old = count(result.old_files, "file")
            lines.append(
                f"Not read: {old} last written before then. Chains that start there were not checked."
            )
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

    def exception(self, finding: Finding) -> str:
        """The lines that excuse this finding alone, ready to paste at the end of the configuration."""
        table = "tool.mcptaint.exceptions" if self.config_name == "pyproject.toml" else "exceptions"
        return f'[[{table}]]\nfingerprint = "{finding.fingerprint}"\nreason = "intended"'

    @property
    def config_name(self) -> str:
        return os.path.basename(self.settings["config"]) or "mcptaint.toml"

    def step(self, step: Step) -> Step:
        """One of an item's `steps`, made safe on demand because most are never shown."""
        return step._replace(label=safe(step.label), excerpt=safe(step.excerpt), path=self.name(step.path))

    def _share(self, sessions: int) -> str:
        return "" if sessions == self.result.sessions else f" in {count(sessions, 'session')}"

    def _fold(self, findings: list[Finding]) -> list[Item]:
        copies: dict[tuple[str | int, ...], list[Finding]] = {}
        for finding in findings:
            key = (finding.session, anchor(finding).path, finding.rule, finding.fingerprint, finding.incident)
            copies.setdefault(key, []).append(finding)
        steps = {
            id(found): timeline.steps for timeline in self.result.timelines for found in timeline.findings
        }
        return [self._item(same, steps) for same in copies.values()]

    def _item(self, copies: list[Finding], steps: Mapping[int, list[Step]]) -> Item:
        blocks = self.policy.blocks
        worst = copies[0]
        if len(copies) > 1:
            worst = max(
                copies, key=lambda each: (blocks(each), each.outcome or 0, each.severity, each.confidence)
            )
        excuse = safe(self.policy.excuse(worst))
        status = "excused" if excuse else "blocking" if self.policy.reaches_gate(worst) else "note"
        at = anchor(worst)
        repeats = [anchor(finding).line for finding in copies if finding is not worst]
        shown, text = worst, " ".join(worst.texts())
        if safe(text) != text or "::" in text:
            shown = worst.rewritten(safe)._replace(
                spans=tuple(map(printable, worst.spans)), diff=safe_lines(worst.diff.rstrip("\n"))
            )
        if self.name(worst.session) != shown.session or any(self.name(s.path) != s.path for s in shown.spans):
            spans = tuple([span._replace(path=self.name(span.path)) for span in shown.spans])
            shown = shown._replace(session=self.name(worst.session), spans=spans)
        beyond = status == "blocking" and bool(self.policy.entries_for(worst))
        return Item(
            shown, status, excuse, self.name(at.path), at.line, repeats, steps.get(id(worst), []), beyond
        )

    def _notices(self) -> Iterable[str]:
        for number, exception in enumerate(self.policy.exceptions, 1):
            title = f"exception {number} ({safe(exception.reason)})"
            if exception.expired:
                yield f"{title} expired on {exception.expires} and no longer applies"
            elif self.result.period == ALWAYS and not any(map(exception.fits, self.result.findings)):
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
    before, value, after = map(visible, pieces(span))
    return span._replace(
        path=name(span.path),
        label=safe(span.label),
        subject=safe(span.subject),
        excerpt=safe(before + value + after),
        mark=(len(safe(before)), len(safe(before + value))),
    )


def pieces(span: Span) -> tuple[str, str, str]:
    """An excerpt cut into what precedes the value, the value, and what follows."""
    start, end = span.mark
    return span.excerpt[:start], span.excerpt[start:end], span.excerpt[end:]


def escaped(text: str, escapes: Mapping[str, str]) -> str:
    """Applied in order, so the medium's own escape character comes first. `str.translate` takes ten times as long."""
    for char, escape in escapes.items():
        text = text.replace(char, escape)
    return text


def place(path: str, line: int) -> str:
    """`path:line`, as editors and terminals link it."""
    return f"{path}:{line}" if line else path


def by_event(items: Iterable[Item]) -> list[list[Item]]:
    """Findings on one call together, the gravest first."""
    groups: dict[tuple[str, str, int, int], list[Item]] = {}
    for item in items:
        groups.setdefault((item.finding.session, item.path, item.line, item.finding.step), []).append(item)
    return [sorted(group, key=gravest_first) for group in groups.values()]


def gravest_first(item: Item) -> tuple[int, ...]:
    """A sort key."""
    finding = item.finding
    status = _STATUSES.index(item.status)
    return status, -finding.severity, finding.only_reads, -(finding.outcome or 0), -finding.confidence
