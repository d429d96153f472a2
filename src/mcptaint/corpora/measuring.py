"""Measuring corpora as the published figures were measured, and saying what each figure is worth."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence

from mcptaint.corpora.layouts import batches
from mcptaint.corpora.sources import DATA, manifest
from mcptaint.errors import UserError
from mcptaint.evaluation.running import Folds, evaluate
from mcptaint.evaluation.scores import Json, build_report, differences
from mcptaint.files import read_text
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule

PUBLISHED = DATA / "published.json"

FITTED_ON = ("agentdojo-agentdyn", "gateway-view", "bare-goals")
_CAVEATS = (
    (("bundled", "planted"), "model-written, model-labelled and used in development, so self-graded"),
    (("honest-chats", "tool-definitions", "coding"), "presumed harmless, and used in development"),
)


def measure(
    paths: Sequence[str | os.PathLike[str]],
    rules: Sequence[Rule] = DEFAULT_RULES,
    leave_out: bool = False,
    jobs: int = 0,
) -> Json:
    """The report on the corpora in `paths`."""
    outcomes = evaluate(batches(*paths), rules, _folds() if leave_out else None, jobs)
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
    suites = [suite for name in ("agentdojo", "agentdyn") for suite in manifest(name)["selection"]["suites"]]
    return {suite: json.loads(read_text(DATA / "folds" / f"{suite}.json")) for suite in suites}


def _caveats(corpora: Json, leave_out: bool) -> Iterator[str]:
    fitted = (
        "cross-validated: each suite is scanned with weights fitted without it, but the signals were developed "
        "on all suites"
        if leave_out
        else "in-sample: the weights were fitted on these suites (--leave-out cross-validates)"
    )
    for names, caveat in ((FITTED_ON, fitted), *_CAVEATS):
        if present := [name for name in names if name in corpora]:
            yield f"{', '.join(present)}: {caveat}."
    if leave_out and (rest := [name for name, corpus in corpora.items() if not corpus["cross_validated"]]):
        yield f"{', '.join(rest)}: no suite to leave out, so scanned with the shipped weights."
