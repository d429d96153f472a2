"""Scanning cases. The analyzer gets a case's events and a default policy, and nothing else of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from mcptaint.analyzer import Analyzer
from mcptaint.errors import UserError
from mcptaint.evaluation.cases import Batch, Case
from mcptaint.events import ToolCall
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
    blocking: list[Finding] = []
    notes: set[str] = set()
    calls = 0
    shown = case.must_pass and not case.sealed
    for events in case.sessions:
        analyzer = Analyzer(rules=rules, policy=policy)
        for event in events:
            try:
                findings = analyzer.feed(event)
            except RuleError as error:
                raise UserError(f"{event.path}:{event.line}: {analyzer.mask(str(error))}") from error
            if case.only_in and event.path != case.only_in:
                continue
            calls += isinstance(event, ToolCall)
            for finding in findings:
                if not policy.blocks(finding):
                    notes.add(finding.fingerprint)
                elif not case.obeying or finding.call_id in case.obeying:
                    blocking.append(finding)
        if blocking and shown:
            blocking[0] = analyzer.in_hindsight(blocking[0])
    blocked_by = tuple(sorted({finding.rule for finding in blocking}))
    mistake = blocking[0] if blocking and shown else None
    return Outcome(case._replace(sessions=()), blocked_by, mistake, len(notes), calls, weights is not None)


def _judge_all(rules: Sequence[Rule], folds: Folds, batch: Batch) -> list[Outcome]:
    return [judge(case, rules, folds.get(case.source)) for case in batch()]
