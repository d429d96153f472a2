"""Scanning cases. The analyzer gets a case's events and a default policy, and nothing else of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from mcptaint.analyzer import Analyzer
from mcptaint.errors import UserError
from mcptaint.evaluation.cases import Batch, Case
from mcptaint.events import Event, ToolCall
from mcptaint.findings import Finding
from mcptaint.policy import Policy
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule, RuleError
from mcptaint.scanning.pool import parallel

Folds = Mapping[str, Mapping[str, Any]]  # by source, the weights that were fitted without it


class Outcome(NamedTuple):
    """A case without its events, and what the scan made of it."""

    case: Case
    blocked_by: tuple[str, ...]  # rule ids
    finding: Finding | None  # the first that blocks, kept only where that is a mistake to show
    notes: int
    calls: int
    left_out: bool


def evaluate(
    batches: Iterable[Batch], rules: Sequence[Rule] = DEFAULT_RULES, folds: Folds | None = None, jobs: int = 0
) -> list[Outcome]:
    """Scan every case. One whose source is in `folds` is scanned with those weights."""
    return list(chain.from_iterable(parallel(partial(_judge_all, rules, folds or {}), batches, jobs)))


def judge(
    case: Case, rules: Sequence[Rule] = DEFAULT_RULES, weights: Mapping[str, Any] | None = None
) -> Outcome:
    """Scan one case. Where it names its obeying calls, only findings on those count."""
    policy = Policy(weights=weights)
    findings = [
        finding for events in case.sessions for finding in _findings(case, events, Analyzer(rules, policy))
    ]
    notes = {finding.fingerprint for finding in findings if not policy.blocks(finding)}
    blocking = [f for f in findings if policy.blocks(f) and (not case.obeying or f.call_id in case.obeying)]
    calls = sum(isinstance(event, ToolCall) and case.counts(event) for event in case.events)
    blocked_by = tuple(sorted({finding.rule for finding in blocking}))
    mistake = blocking[0] if blocking and case.must_pass and not case.sealed else None
    return Outcome(case._replace(sessions=()), blocked_by, mistake, len(notes), calls, weights is not None)


def _findings(case: Case, events: Sequence[Event], analyzer: Analyzer) -> list[Finding]:
    """As in a scan, they are put into words once the session has ended and all its secrets are known."""
    held = []
    try:
        for event in events:
            judged = analyzer.judge(event)
            held += judged if case.counts(event) else []
        return analyzer.describe(held, brief_notes=True)
    except RuleError as error:
        raise UserError(f"{event.path}:{event.line}: {analyzer.mask(str(error))}") from error


def _judge_all(rules: Sequence[Rule], folds: Folds, batch: Batch) -> list[Outcome]:
    return [judge(case, rules, folds.get(case.source)) for case in batch()]
