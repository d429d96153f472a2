"""What is trusted, and which findings block. One policy decides both an exit code and a gateway's refusal."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from mcptaint.findings import ANY_VALUE, STEM, Alias, Confidence, Finding, Severity, Span

if TYPE_CHECKING:
    from datetime import date

# The levels as they are written in options and in the configuration.
GATE_LEVELS = {**{str(level): level for level in Severity}, "never": None}
CONFIDENCES = {str(level): level for level in Confidence}
SOURCE_KINDS = ("host", "path", "command")  # how an entry of `trusted_sources` starts, unless it names tools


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
            (not self.fingerprint or _same_finding(self.fingerprint, alias.fingerprint))
            and self.rule.lower() in ("", alias.rule.lower(), alias.name.lower())
            and self.value in ("", alias.value)
        )


class BaselineEntry(NamedTuple):
    """A finding that was reviewed and accepted."""

    fingerprint: str
    incidents: int | None = None  # how many it excuses; None for any number
    sessions: tuple[str, ...] = ()  # their `session_tag`s, which have the first claim on the count


def session_tag(finding: Finding) -> str:
    return f"{crc32(finding.session.encode(errors='replace')):08x}"


def _same_finding(one: str, other: str) -> bool:
    """A fingerprint from a redacted log knows no secret's value, and so stands for each."""
    return one == other or (one[:STEM] == other[:STEM] and ANY_VALUE in (one[STEM:], other[STEM:]))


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
    trusted_sources: tuple[str, ...] = ()  # globs over `tool` or `server/tool`, or `KIND:...`
    untrusted_sources: tuple[str, ...] = ()
    untrusted_prompts: bool = False
    tool_roles: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    allowed_destinations: tuple[str, ...] = ()
    secret_patterns: tuple[str, ...] = ()
    pins: Mapping[str, Mapping[str, Any]] | None = None
    weights: Mapping[str, Any] | None = None  # replaces the shipped weights, for cross-validation
    exceptions: tuple[Exemption, ...] = ()
    baseline: tuple[BaselineEntry, ...] = ()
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
        uncounted = any(entry.incidents is None for entry in self.entries_for(finding))
        return "in the baseline" if finding.accepted or uncounted else ""

    def entries_for(self, finding: Finding) -> list[BaselineEntry]:
        """The baseline's entries that name a finding. One that has a count is too new for a former name."""
        return [
            entry
            for alias in (finding.aliases if self.baseline else ())
            for entry in self._entries_by_stem.get(alias.fingerprint[:STEM], ())
            if _same_finding(entry.fingerprint, finding.fingerprint if entry.incidents else alias.fingerprint)
        ]

    def apply_baseline(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings of a whole scan, with as many incidents `accepted` as the baseline counts.

        A call that is judged as it happens never comes here: it is one more than those that were accepted.
        """
        claims = []
        for finding in findings:
            tag, blocks = session_tag(finding), self.blocks(finding._replace(accepted=False))
            for entry in self.entries_for(finding):
                rank = not blocks, tag not in entry.sessions, entry.fingerprint != finding.fingerprint
                claims.append((rank, finding.time, finding.incident, finding.fingerprint, entry))
        spent: Counter[str] = Counter()
        accepted = set()
        for *_, incident, fingerprint, entry in sorted(claims, key=lambda claim: claim[:4]):
            if (incident, fingerprint) not in accepted and spent[entry.fingerprint] < (entry.incidents or 0):
                spent[entry.fingerprint] += 1
                accepted.add((incident, fingerprint))
        return [each._replace(accepted=(each.incident, each.fingerprint) in accepted) for each in findings]

    @cached_property
    def _entries_by_stem(self) -> dict[str, list[BaselineEntry]]:
        entries: dict[str, list[BaselineEntry]] = {}
        for entry in self.baseline:
            entries.setdefault(entry.fingerprint[:STEM], []).append(entry)
        return entries

    def allows_destination(self, destination: str) -> bool:
        """Whether one address, URL, host or account is among those that the operator approved."""
        if not self.allowed_destinations:
            return False
        from mcptaint.destinations import covers

        return any(covers(entry, destination.strip()) for entry in self.allowed_destinations)
