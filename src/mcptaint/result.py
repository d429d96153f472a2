"""The outcome of a scan: the one value that every report renders and the exit code comes from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from mcptaint.findings import Finding, Step
from mcptaint.policy import Policy


class Skip(NamedTuple):
    """Something that was not read. `line` is 0 where the whole file is meant."""

    path: str
    line: int
    reason: str


@dataclass(slots=True)
class ScanResult:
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
    timelines: dict[str, list[Step]] = field(default_factory=dict)  # by session, when asked for

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if self.policy.blocks(finding)]

    @property
    def exit_code(self) -> int:
        """2 if nothing or not everything was read, else 1 if a finding blocks, else 0."""
        if not self.sessions or (self.skipped and not self.policy.allow_partial):
            return 2
        return 1 if self.blocking else 0
