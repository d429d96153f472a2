"""What is trusted, and which findings block. One policy decides both an exit code and a gateway's refusal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mcptaint.findings import Confidence, Finding, Severity


@dataclass(frozen=True)
class Policy:
    fail_on: Severity = Severity.HIGH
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

    def blocks(self, finding: Finding) -> bool:
        return finding.severity >= self.fail_on and finding.confidence >= self.min_confidence

    def allows_destination(self, destination: str) -> bool:
        """Whether an address, URL, host or account is one that the operator approved."""
        return destination in self.allowed_destinations
