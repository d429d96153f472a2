"""What the rules conclude.

A rule yields `Evidence`, which quotes raw log text. The analyzer turns it into a `Finding`, and masks secrets
on the way. So a finding never holds a secret, but its text is still hostile: each report escapes it.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from time import gmtime, strftime
from typing import Any, Literal, NamedTuple, TypeAlias

SpanRole: TypeAlias = Literal["source", "sink", "related"]
# A fingerprint is a stem and an ending, which tells apart the values of the secrets that it covers, if it can.
STEM, ANY_VALUE = 24, "00000000"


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


class Outcome(_Level):
    """What became of a call, from the least worrying. One that failed may have done part of its work."""

    REFUSED = 1  # by the person, a hook or the gateway
    FAILED = 2
    UNKNOWN = 3  # the log holds no result
    RAN = 4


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
    subject: str = ""  # the URL, path or command that a result came from

    @property
    def title(self) -> str:
        return f"{self.label}: {self.subject}" if self.subject else self.label

    def texts(self) -> list[str]:
        return [self.path, self.label, self.excerpt, self.subject]

    def rewritten(self, rewrite: Callable[[str], str]) -> Span:
        """With each text put through `rewrite`, and the mark still on the value if any of that is left."""
        (start, end), excerpt = self.mark, rewrite(self.excerpt)
        if excerpt != self.excerpt:
            before, marked = rewrite(self.excerpt[:start]), rewrite(self.excerpt[start:end])
            start = len(before) if excerpt.startswith(before + marked) else excerpt.find(marked)
            start, end = (start, start + len(marked)) if start >= 0 else (0, 0)
        path, label, subject = map(rewrite, (self.path, self.label, self.subject))
        return Span(self.role, path, self.line, label, excerpt, (start, end), self.step, subject)


class CarriedSecret(NamedTuple):
    """A secret in a call, without its value."""

    kind: str
    name: str  # of the setting that held it, or the path of a file that was sent whole
    source: str  # where the session read it

    def __str__(self) -> str:
        name = "" if self.name.lower() == self.kind else self.name
        return f"the {self.kind} {name}".rstrip() + (f" (from {self.source})" if self.source else "")


class Chain(NamedTuple):
    """How outside text came to a session from an earlier one."""

    session: str  # the one that read the text
    file: str  # and wrote it here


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
    outcome: Outcome | None = None  # None where the event is no call or reply
    only_reads: bool = False  # the call changes nothing and contacts nobody
    time: str = ""  # in UTC, as RFC 3339
    agent: str = ""
    project: str = ""
    request: str = ""  # what the user had last asked for
    arguments: tuple[tuple[str, str], ...] = ()  # by name, those that no sink quotes; the most telling first
    destinations: tuple[str, ...] = ()  # the recipients and hosts that the call names
    secrets: tuple[CarriedSecret, ...] = ()
    chain: Chain | None = None
    incident: int = 0  # tells apart findings with one fingerprint that differ in their session or secret
    accepted: bool = False  # it is among the incidents that a baseline's entry counts
    former: tuple[Alias, ...] = ()  # as release 0.1.0 had it; only for matching, and never shown

    @property
    def aliases(self) -> tuple[Alias, ...]:
        return Alias(self.rule, self.name, self.fingerprint, self.value), *self.former

    def texts(self) -> list[str]:
        """All that it takes from a log."""
        texts = [getattr(self, name) for name in _TEXTS]
        for group in (self.reasons, self.destinations, self.chain or (), *self.arguments, *self.secrets):
            texts += group
        for span in self.spans:
            texts += span.texts()
        return texts

    def rewritten(self, rewrite: Callable[[str], str]) -> Finding:
        """With each of its `texts` put through `rewrite`."""
        plain: dict[str, Any] = {name: rewrite(getattr(self, name)) for name in _TEXTS}
        return self._replace(
            spans=tuple([span.rewritten(rewrite) for span in self.spans]),
            reasons=tuple(map(rewrite, self.reasons)),
            destinations=tuple(map(rewrite, self.destinations)),
            arguments=tuple([(rewrite(name), rewrite(text)) for name, text in self.arguments]),
            secrets=tuple([CarriedSecret(*map(rewrite, secret)) for secret in self.secrets]),
            chain=self.chain and Chain(*map(rewrite, self.chain)),
            **plain,
        )


_TEXTS = ("session", "message", "value", "diff", "tool", "server", "call_id", "agent", "project", "request")


class Step(NamedTuple):
    """One event of a session's timeline, masked and cut short."""

    kind: str  # system, user, assistant, content, tools, call or result
    label: str
    excerpt: str
    path: str
    line: int

    def texts(self) -> list[str]:
        return [self.label, self.excerpt, self.path]

    def rewritten(self, rewrite: Callable[[str], str]) -> Step:
        return Step(self.kind, rewrite(self.label), rewrite(self.excerpt), rewrite(self.path), self.line)


def in_utc(seconds: float) -> str:
    """A time as every report writes it."""
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(seconds))
