"""What the rules conclude.

A rule yields `Evidence`, which quotes raw log text. The analyzer turns it into a `Finding`, and masks secrets
on the way. So a finding never holds a secret, but its text is still hostile: each report escapes it.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias

SpanRole: TypeAlias = Literal["source", "sink", "related"]


class _Level(IntEnum):
    def __str__(self) -> str:
        return self.name.lower()


class Severity(_Level):
    """How much harm the event does if the finding is right."""

    LOW = 1
    MEDIUM = 2
    HIGH = 3
    CRITICAL = 4


class Confidence(_Level):
    """How likely the finding is to be right."""

    LOW = 1
    MEDIUM = 2
    HIGH = 3


class Quote(NamedTuple):
    """`text[start:end]` is the part that matters; the analyzer cuts an excerpt around it."""

    role: SpanRole
    label: str
    text: str
    start: int
    end: int
    path: str = ""
    line: int = 0
    step: int = -1


class Evidence(NamedTuple):
    """A rule's case against one event. Severity and tags default to the rule's own."""

    message: str
    quotes: tuple[Quote, ...] = ()
    severity: Severity | None = None
    confidence: Confidence = Confidence.HIGH
    reasons: tuple[str, ...] = ()
    value: str = ""  # what flowed
    identity: tuple[str, ...] = ()  # what the fingerprint covers; the message and value if empty
    tags: tuple[str, ...] = ()
    diff: str = ""  # a unified diff, where the finding is about a change
    tool: str = ""  # the definition in question, where the event is a list of tools
    # Each other rule id, identity and value under which release 0.1.0 would have reported this.
    former: tuple[tuple[str, tuple[str, ...], str], ...] = ()


class Span(NamedTuple):
    """One end of a finding. `excerpt[mark[0]:mark[1]]` is the value."""

    role: SpanRole
    path: str
    line: int
    label: str
    excerpt: str
    mark: tuple[int, int] = (0, 0)
    step: int = -1  # the event's position in its session; in a chat log, all events share one line


class Alias(NamedTuple):
    """What a baseline entry or an exception may call a finding."""

    rule: str
    name: str
    fingerprint: str
    value: str


class Finding(NamedTuple):
    """One rule's verdict on one event. The policy says whether it blocks."""

    rule: str
    name: str
    severity: Severity
    confidence: Confidence
    session: str
    message: str
    fingerprint: str
    tags: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    reasons: tuple[str, ...] = ()
    value: str = ""
    diff: str = ""
    tool: str = ""
    server: str = ""
    call_id: str = ""
    step: int = 0  # the event's position in its session: findings on one call share it
    former: tuple[Alias, ...] = ()  # as release 0.1.0 had it; only for matching, and never shown

    @property
    def aliases(self) -> tuple[Alias, ...]:
        return Alias(self.rule, self.name, self.fingerprint, self.value), *self.former


class Step(NamedTuple):
    """One event of a session's timeline, masked and cut short."""

    kind: str  # system, user, assistant, content, tools, call or result
    label: str
    excerpt: str
    path: str
    line: int
