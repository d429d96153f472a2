"""The outcome of a scan: the one value that every report renders and the exit code comes from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

from mcptaint.findings import Finding, Step
from mcptaint.policy import Policy
from mcptaint.readers.skips import Failure, Skip
from mcptaint.scanning.period import ALWAYS, Period


class Shown(Protocol):
    """Something that a report shows, and from which the secrets of other sessions must still be taken."""

    def texts(self) -> list[str]: ...

    def rewritten(self, rewrite: Callable[[str], str]) -> Self: ...


class Timeline(NamedTuple):
    """A session that has findings. `Finding.step` indexes `steps`."""

    session: str
    steps: list[Step]
    findings: list[Finding]

    def texts(self) -> list[str]:
        parts: list[Shown] = [*self.steps, *self.findings]
        return [text for part in parts for text in part.texts()]

    def rewritten(self, rewrite: Callable[[str], str]) -> Timeline:
        steps = [step.rewritten(rewrite) for step in self.steps]
        return Timeline(rewrite(self.session), steps, [each.rewritten(rewrite) for each in self.findings])


@dataclass(slots=True)
class ScanResult:
    """What was found, what was read, and what was not."""

    policy: Policy
    findings: list[Finding] = field(default_factory=list)
    files: int = 0
    sessions: int = 0
    calls: int = 0
    formats: dict[str, int] = field(default_factory=dict)  # files read, by format
    sessions_without_tools: int = 0  # MCPS004 and MCPS005 did not apply to these
    sessions_without_prompt: int = 0
    skipped: list[Skip] = field(default_factory=list)  # input that could not be read: never a pass
    warnings: list[Skip] = field(default_factory=list)  # read, with a caveat
    ignored: list[Skip] = field(default_factory=list)  # not logs, or excluded
    timelines: list[Timeline] = field(default_factory=list)  # when asked for; sessions may share a name
    observations: list[Any] = field(default_factory=list)  # what `observe` made of the sessions
    period: Period = ALWAYS
    old_files: int = 0  # not read, because they were last written before the period

    @property
    def is_empty(self) -> bool:
        return not self.sessions and not self.old_files

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if self.policy.blocks(finding)]

    def apply_policy(self, policy: Policy) -> None:
        """Put another policy in force, and count the findings against its baseline."""
        self.policy = policy
        counted = dict(zip(map(id, self.findings), policy.apply_baseline(self.findings), strict=True))
        for timeline in self.timelines:
            timeline.findings[:] = [counted[id(finding)] for finding in timeline.findings]
        self.findings = list(counted.values())

    @property
    def exit_code(self) -> int:
        """2 if nothing or not everything was read, else 1 if a finding blocks, else 0."""
        partial = self.policy.allow_partial
        if self.is_empty or any(not partial or isinstance(skip, Failure) for skip in self.skipped):
            return 2
        return 1 if self.blocking else 0
