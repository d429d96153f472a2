"""A rule's evidence with its circumstances, before any work has gone into showing it."""

from __future__ import annotations

from typing import NamedTuple

from mcptaint.events import Event, ToolCall
from mcptaint.findings import Evidence
from mcptaint.rules.api import Rule


class Case(NamedTuple):
    rule: Rule
    evidence: Evidence
    event: Event
    step: int
    request: str  # what the user last asked for
    latest_call: ToolCall | None  # it tells the time, the agent and the project
