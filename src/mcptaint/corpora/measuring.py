"""Measuring corpora as the published figures were measured, and saying what each figure is worth."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence

from mcptaint.corpora.layouts import batches
from mcptaint.corpora.sources import DATA
from mcptaint.errors import UserError
from mcptaint.evaluation.cases import GATEWAY_VIEW
from mcptaint.evaluation.running import Folds, evaluate
from mcptaint.evaluation.scores import Json, build_report, differences
from mcptaint.files import read_text
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule

PUBLISHED = DATA / "published.json"
FOLDS = DATA / "folds"

_PRESUMED_HARMLESS = ("coding", "assistants", "honest-chats", "tool-definitions")
_BENCHMARKS = (
    "agentdojo-agentdyn bare-goals dailylife dailylife-bare craibench injecagent skillinject mcpsafety"
)
_CAVEATS = (
    (
        ("bundled", "simulated", "simulated-bare", "planted"),
        "model-written, model-labelled and used in development, so self-graded",
    ),
    ((*_PRESUMED_HARMLESS, "sealed/coding", "sealed/assistants"), "presumed harmless"),
    (("skillinject",), "assembled from the benchmark's files, not recorded"),
)


def measure(
    paths: Sequence[str | os.PathLike[str]],
    rules: Sequence[Rule] = DEFAULT_RULES,
    leave_out: bool = False,
    jobs: int = 0,
) -> Json:
    """The report on the corpora in `paths`."""
    outcomes = evaluate(batches(*paths), rules, _folds() if leave_out else {}, jobs)
    if not outcomes:
        raise UserError("no labelled session was found")
    report = build_report(outcomes, [rule.id for rule in rules])
    return {**report, "caveats": list(_caveats(report["corpora"], leave_out))}


def mismatches(report: Json) -> list[str]:
    """How a report differs from the published figures for the same corpora and the same weights."""
    published = json.loads(read_text(PUBLISHED))
    known = {name: published[section(corpus)].get(name) for name, corpus in report["corpora"].items()}
    return list(differences(report["corpora"], known))


def section(corpus: Json) -> str:
    """Where a corpus's figures stand in published.json."""
    return "cross_validated" if corpus["cross_validated"] else "shipped_weights"


def _folds() -> Folds:
    return {path.stem: json.loads(read_text(path)) for path in FOLDS.glob("*.json")}


def _caveats(corpora: Json, leave_out: bool) -> Iterator[str]:
    names = [name for name in corpora if not name.endswith(GATEWAY_VIEW)]
    left_out = [name for name in names if corpora[name]["cross_validated"]]
    in_sample = {*_BENCHMARKS.split(), *_PRESUMED_HARMLESS}.difference(left_out)
    advice = "no weights were fitted without them" if leave_out else "--leave-out cross-validates"
    caveats = (
        *_CAVEATS,
        (left_out, "scanned with weights fitted without their source, but used in development"),
        (in_sample, f"in-sample: used in development, and scanned with the shipped weights ({advice})"),
        ([name for name in names if corpora[name]["sealed"]], "sealed, so their mistakes are never listed"),
    )
    for concerned, caveat in caveats:
        if present := [name for name in names if name in concerned]:
            yield f"{', '.join(present)}: {caveat}."
    if len(names) < len(corpora):
        yield f"{GATEWAY_VIEW}: the same sessions with only their tool definitions, calls and results."
