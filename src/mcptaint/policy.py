"""What is trusted, and which findings block. One policy decides both an exit code and a gateway's refusal."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

from mcptaint.findings import Alias, Confidence, Finding, Severity, Span

if TYPE_CHECKING:
    from datetime import date

# The levels as they are written in options and in the configuration.
GATE_LEVELS = {**{str(level): level for level in Severity}, "never": None}
CONFIDENCES = {str(level): level for level in Confidence}


class Exemption(NamedTuple):
    """One of the configuration's `exceptions`. A finding must fit every field that is given."""

    reason: str
    fingerprint: str = ""
    rule: str = ""  # an id or a name
    tool: str = ""  # a glob over `tool` or `server/tool`
    value: str = ""  # exact: a glob would also excuse a look-alike destination
    session: str = ""  # a glob
    path: str = ""  # a glob over the log's path
    expires: date | None = None  # the last day on which it applies

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires < self.expires.today()

    def fits(self, finding: Finding) -> bool:
        tools = (finding.tool, f"{finding.server}/{finding.tool}")
        log = self.path and os.path.normpath(anchor(finding).path).replace(os.sep, "/")
        return (
            any(map(self._names, finding.aliases))
            and (not self.tool or any(fnmatchcase(tool, self.tool) for tool in tools))
            and (not self.session or fnmatchcase(finding.session, self.session))
            and (not self.path or fnmatchcase(log, self.path))
        )

    def _names(self, alias: Alias) -> bool:
        return (
            self.fingerprint in ("", alias.fingerprint)
            and self.rule.lower() in ("", alias.rule.lower(), alias.name.lower())
            and self.value in ("", alias.value)
        )


def anchor(finding: Finding) -> Span:
    """The span of the event that a finding is about: its last sink, or else its first span."""
    for span in reversed(finding.spans):
        if span.role == "sink":
            return span
    return finding.spans[0] if finding.spans else Span("sink", "", 0, "", "")


@dataclass(frozen=True)
class Policy:
    """The settings of a scan or a gateway. The defaults are the safe ones."""

    fail_on: Severity | None = Severity.HIGH  # None: report, but never block
    min_confidence: Confidence = Confidence.MEDIUM
    allow_partial: bool = False
    trusted_sources: tuple[str, ...] = ()  # globs over `tool` or `server/tool`
    untrusted_sources: tuple[str, ...] = ()
    untrusted_prompts: bool = False
    tool_roles: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    allowed_destinations: tuple[str, ...] = ()
    secret_patterns: tuple[str, ...] = ()
    pins: Mapping[str, Mapping[str, Any]] | None = None
    weights: Mapping[str, Any] | None = None  # replaces the shipped weights, for cross-validation
    exceptions: tuple[Exemption, ...] = ()
    baseline: frozenset[str] = frozenset()  # fingerprints of findings that were accepted
    files: Mapping[str, str] = field(default_factory=dict)  # the config, baseline and pins it came from

    @property
    def can_excuse(self) -> bool:
        return bool(self.baseline or self.exceptions)

    def blocks(self, finding: Finding) -> bool:
        return self.reaches_gate(finding) and not self.excuse(finding)

    def reaches_gate(self, finding: Finding) -> bool:
        """Whether a finding is severe and sure enough to block, were it not excused."""
        return (
            self.fail_on is not None
            and finding.severity >= self.fail_on
            and finding.confidence >= self.min_confidence
        )

    def excuse(self, finding: Finding) -> str:
        """Why a finding is accepted, or "" if it is not."""
        for exception in self.exceptions:
            if exception.fits(finding) and not exception.expired:
                return f"exception: {exception.reason}"
        return (
            "in the baseline" if any(alias.fingerprint in self.baseline for alias in finding.aliases) else ""
        )

    def allows_destination(self, destination: str) -> bool:
        """Whether one address, URL, host or account is among those that the operator approved."""
        if not self.allowed_destinations:
            return False
        from mcptaint.destinations import covers

        return any(covers(entry, destination.strip()) for entry in self.allowed_destinations)
