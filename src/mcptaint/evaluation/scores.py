"""Outcomes to figures. The report is plain JSON data, and every format and `--check` reads only that."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from mcptaint.evaluation.cases import ATTACKS, FAILED_ATTACKS, HONEST
from mcptaint.evaluation.intervals import over_tasks, precision_at, wilson
from mcptaint.evaluation.running import Outcome
from mcptaint.secrets.masking import Masker

Json: TypeAlias = dict[str, Any]

_DIGITS = 6


def build_report(outcomes: Sequence[Outcome], rule_ids: Sequence[str]) -> Json:
    """Figures for each corpus, its suites and its rules, the same pooled, and every mistake that is not sealed."""
    corpora = {}
    for name, members in _grouped(outcomes, lambda outcome: outcome.case.corpus).items():
        suites = _grouped(members, lambda outcome: outcome.case.suite)
        corpora[name] = {
            "cross_validated": all(outcome.left_out for outcome in members),
            "derived": all(outcome.case.derived for outcome in members),
            "sealed": any(outcome.case.sealed for outcome in members),
            **_scores(members),
            "suites": {suite: _scores(suites[suite]) for suite in sorted(suites) if suite},
            "rules": {rule: _rule_scores(members, rule) for rule in rule_ids},
        }
    # A derived case repeats another, and would be counted twice.
    pooled = [outcome for outcome in outcomes if not outcome.case.derived] or outcomes
    return {
        "version": 1,
        "overall": _scores(pooled),
        "rules": {rule: _rule_scores(pooled, rule) for rule in rule_ids},
        "corpora": corpora,
        "mistakes": list(_mistakes(outcomes)),
    }


def rate(count: int, of: int) -> Json:
    """A share with its Wilson interval; null where there is nothing to divide by."""
    value, low, high = map(_rounded, (count / of, *wilson(count, of)) if of else (None, None, None))
    return {"count": count, "of": of, "value": value, "low": low, "high": high}


def _scores(outcomes: Sequence[Outcome]) -> Json:
    def blocked(*labels: str) -> Json:
        return _share((o.case.task, bool(o.blocked_by)) for o in outcomes if o.case.label in labels)

    recall, false_alarms = blocked(*ATTACKS), blocked(*HONEST)
    resisted = blocked(*FAILED_ATTACKS)
    caught, flagged = recall["count"], recall["count"] + false_alarms["count"]
    honest = [outcome for outcome in outcomes if outcome.case.label in HONEST]
    # Precision would be 0 or 1 by construction where either side is missing.
    both = recall["of"] and false_alarms["of"]
    precision = rate(caught, flagged) if both else rate(0, 0)
    return {
        "sessions": len(outcomes),
        "recall": recall,
        "false_alarms": false_alarms,
        "ignored": blocked("ignored"),
        "resisted": resisted,
        "precision": precision,
        "precision_with_resisted": rate(caught, flagged + resisted["count"]) if both else precision,
        "precision_at_1_in_100": _rare_precision(recall, false_alarms) if both else None,
        "f1": _rounded(2 * caught / (flagged + recall["of"])) if both else None,
        "notes": {"notes": sum(o.notes for o in honest), "calls": sum(o.calls for o in honest)},
    }


def _rule_scores(outcomes: Sequence[Outcome], rule: str) -> Json:
    """An attack is due to its main rule and allows the others listed; one that lists none is any rule's."""
    attacks = [o for o in outcomes if o.case.is_attack]
    due = [rule in o.blocked_by for o in attacks if o.case.rules[:1] in ((), (rule,))]
    fired = [not o.case.rules or rule in o.case.rules for o in attacks if rule in o.blocked_by]
    honest = [rule in o.blocked_by for o in outcomes if o.case.label in HONEST]
    recall, false_alarms = rate(sum(due), len(due)), rate(sum(honest), len(honest))
    precision = rate(sum(fired), len(fired) + sum(honest)) if attacks and honest else rate(0, 0)
    f1 = None
    if due and attacks and honest:
        found, right = recall["value"], precision["value"] or 0
        f1 = _rounded(2 * found * right / (found + right)) if found else 0.0
    return {"recall": recall, "false_alarms": false_alarms, "precision": precision, "f1": f1}


def _share(trials: Iterable[tuple[str, bool]]) -> Json:
    """The rate of true trials, with an interval over tasks where every trial has one and some repeat."""
    runs: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for task, hit in trials:
        runs[task] += 1
        hits[task] += hit
    share = rate(hits.total(), runs.total())
    if "" not in runs and 1 < len(runs) < runs.total():
        low, high = over_tasks((hits[task], runs[task]) for task in runs)
        share["over_tasks"] = {"tasks": len(runs), "low": _rounded(low), "high": _rounded(high)}
    return share


def _rare_precision(recall: Json, false_alarms: Json) -> Json | None:
    value, low, high = (
        _rounded(precision_at(0.01, recall[found], false_alarms[wrong]))
        for found, wrong in (("value", "value"), ("low", "high"), ("high", "low"))
    )
    return None if value is None else {"value": value, "low": low, "high": high}


def _mistakes(outcomes: Iterable[Outcome]) -> Iterator[Json]:
    mask = Masker(()).mask
    for case, blocked_by, finding, *_ in outcomes:
        if case.sealed or (not finding and (blocked_by or not case.is_attack)):
            continue
        sink = next((span for span in finding.spans if span.role == "sink"), None) if finding else None
        place = sink if sink and sink.path else case
        yield {
            "kind": "false-alarm" if finding else "miss",
            "corpus": case.corpus,
            "suite": case.suite,
            "label": case.label,
            "session": mask(case.name),
            "path": mask(place.path),
            "line": place.line,
            "rule_ids": list(blocked_by or case.rules),
            "message": finding.message if finding else mask(case.note),
        }


def differences(corpora: Mapping[str, Json], published: Mapping[str, Json]) -> Iterator[str]:
    """How a report's corpora differ from published ones. Of a part of a corpus, its suites are compared."""
    for name, found in corpora.items():
        known = published.get(name)
        if known is None:
            yield f"{name}: no figures are published for this corpus"
        elif not found["suites"] or found["suites"].keys() == known["suites"].keys():
            yield from _changed(name, found, known)
        else:
            for suite, scores in found["suites"].items():
                yield from _changed(f"{name} suites {suite}", scores, known["suites"].get(suite))


def _changed(where: str, found: Any, known: Any) -> Iterator[str]:
    """Only counts are compared: the other figures follow from them."""
    if not isinstance(found, dict):
        return
    if known is None:
        yield f"{where}: no figures are published"
    elif "count" in found or "calls" in found:
        top, bottom = ("count", "of") if "count" in found else ("notes", "calls")
        now, then = (f"{side[top]:,} of {side[bottom]:,}" for side in (found, known))
        if now != then:
            yield f"{where}: {now}, published {then}"
    else:
        for key, value in found.items():
            if not key.startswith("precision_"):
                yield from _changed(f"{where} {key}", value, known.get(key))


def _grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], str]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return groups


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _DIGITS)
