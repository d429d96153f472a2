"""The outcome of a scan: the one value that every report renders and the exit code comes from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from mcptaint.findings import Finding, Step
from mcptaint.policy import Policy
from mcptaint.readers.skips import Failure, Skip


class Timeline(NamedTuple):
    """A session that has findings. `Finding.step` indexes `steps`."""

    session: str
    steps: list[Step]
    findings: list[Finding]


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

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if self.policy.blocks(finding)]

    @property
    def exit_code(self) -> int:
        """2 if nothing or not everything was read, else 1 if a finding blocks, else 0."""
        partial = self.policy.allow_partial
        if not self.sessions or any(not partial or isinstance(skip, Failure) for skip in self.skipped):
            return 2
        return 1 if self.blocking else 0
