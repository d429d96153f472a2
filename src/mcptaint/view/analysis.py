"""The rules, run over the rows of one run.

Findings are left on their rows, so the analyzer, which holds all the text, can be let go and made again.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from mcptaint.analyzer import Analyzer
from mcptaint.events import Event, ToolCall
from mcptaint.findings import Finding, Span
from mcptaint.policy import Policy
from mcptaint.readers.skips import Caveat, Failure, Skip
from mcptaint.rules.api import Rule, RuleError
from mcptaint.view.session import SessionRows
from mcptaint.view.timeline import Timeline

_QUIET = 1.0  # seconds without traffic, after which a run that was fed out of order is judged afresh


class Origin(NamedTuple):
    """Where a value of a call was first read."""

    argument: str
    span: Span
    session: SessionRows
    row: int


def revise(sessions: Iterable[SessionRows], change: Callable[[list[Finding]], list[Finding]]) -> None:
    """`change` is given all the findings of the sessions, and returns one for each."""
    places = [(session, row, found) for session in sessions for row, found in session.findings.items()]
    changed = iter(change([finding for _, _, found in places for finding in found]))
    for session, row, found in places:
        if (revised := list(islice(changed, len(found)))) != found:
            session.findings[row] = revised
            session.amended.append(row)


class Analysis:
    def __init__(self, sessions: Sequence[SessionRows], rules: Sequence[Rule], policy: Policy) -> None:
        self._sessions, self._rules, self._policy = sessions, rules, policy
        self.skips: dict[Skip, None] = {}
        self._judged: dict[SessionRows, int] = {}  # rows
        self._pass: _Pass | None = None
        self._fed_at = 0.0

    @property
    def done(self) -> bool:
        judged = self._pass.timeline.read if self._pass else self._judged
        return not self.needs_redoing and all(judged.get(each, 0) == len(each) for each in self._sessions)

    @property
    def needs_redoing(self) -> bool:
        return bool(
            self._pass and self._pass.timeline.disordered and time.monotonic() > self._fed_at + _QUIET
        )

    @property
    def progress(self) -> float:
        judged = self._pass.timeline.read if self._pass else self._judged
        return sum(judged.get(each, 0) for each in self._sessions) / (sum(map(len, self._sessions)) or 1)

    @property
    def is_incomplete(self) -> bool:
        return any(type(skip) is not Caveat for skip in self.skips)

    def has_judged(self, session: SessionRows) -> bool:
        return self._judged.get(session, 0) == len(session)

    def step(self, deadline: float) -> bool:
        if self.done:
            return False
        if self._pass is None or self.needs_redoing:
            self._pass = _Pass(self._sessions, self._rules, self._policy, self.skips)
        while self._pass.advance() and time.monotonic() < deadline:
            pass
        if self.done:
            revise(self._sessions, self._pass.in_hindsight)
        self._judged |= {
            each: max(rows, self._judged.get(each, 0)) for each, rows in self._pass.timeline.read.items()
        }
        self._fed_at = time.monotonic()
        return True

    def release(self) -> None:
        if self._pass and self._pass.timeline.disordered:
            self._judged = {}
        self._pass = None

    def restart(self) -> None:
        self._pass, self._judged = None, {}

    def origins(self, session: SessionRows, row: int) -> list[Origin] | None:
        """None until the analyzer, which is made again if need be, has got that far."""
        if self._pass is None:
            self._pass = _Pass(self._sessions, self._rules, self._policy, self.skips)
        return self._pass.origins(session, row) if row < self._pass.timeline.read.get(session, 0) else None


class _Pass:
    """One analyzer's way through a run."""

    def __init__(
        self, sessions: Sequence[SessionRows], rules: Sequence[Rule], policy: Policy, skips: dict[Skip, None]
    ) -> None:
        self.timeline, self._skips = Timeline(sessions, skips), skips
        self._analyzer = Analyzer(rules, policy, sessions[0].run or sessions[0].id)
        self._places: list[tuple[SessionRows, int]] = []  # by step
        self._calls: dict[tuple[SessionRows, int], int] = {}  # the step of each

    def advance(self) -> bool:
        if (taken := self.timeline.advance()) is None:
            return False
        session, rows, events = taken
        session.amended.extend([row for row in rows if session.findings.pop(row, None)])
        for placed in events:
            self._feed(*placed)
        return True

    def in_hindsight(self, findings: list[Finding]) -> list[Finding]:
        return list(map(self._analyzer.in_hindsight, findings))

    def origins(self, session: SessionRows, row: int) -> list[Origin]:
        step = self._calls.get((session, row), len(self._places))
        spans = self._analyzer.origins(step) if step < len(self._places) else []
        for finding in session.findings.get(row, ()):
            spans += [(finding.rule, span) for span in finding.spans if span.role == "source"]
        found: dict[tuple[str, int], Origin] = {}
        for argument, span in spans:
            is_new = argument.startswith("/") or all(span.step != known for _, known in found)
            if 0 <= span.step < step and is_new and self._places[span.step] != (session, row):
                found.setdefault((argument, span.step), Origin(argument, span, *self._places[span.step]))
        return list(found.values())

    def _feed(self, session: SessionRows, row: int, event: Event) -> None:
        if type(event) is ToolCall:
            self._calls[session, row] = len(self._places)
        self._places.append((session, row))
        try:
            if findings := self._analyzer.feed(event):
                session.findings.setdefault(row, []).extend(findings)
                session.amended.append(row)
        except Exception as error:
            cause = f"this event could not be analysed ({type(error).__name__})"
            self._skips[
                Failure(event.path, event.line, str(error) if type(error) is RuleError else cause)
            ] = None
