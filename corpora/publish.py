"""For maintainers: `python -m corpora.publish PATH...`, from a checkout.

Measures the bundled corpus and those in the paths, then rewrites published.json and the marked tables of the
docs. The tables are a function of published.json alone. Corpora that were not given keep their figures.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence

from mcptaint.corpora.measuring import FITTED_ON, PUBLISHED, measure, section
from mcptaint.errors import UserError
from mcptaint.evaluation.scores import Json
from mcptaint.evaluation.tables import (
    Table,
    as_markdown,
    blocked_table,
    counts,
    notes_table,
    over_tasks,
    percent,
    precision_table,
    rule_table,
)
from mcptaint.files import read_text, write_atomically
from mcptaint.reports.json import dumps

PAGES = ("README.md", "docs/evaluation.md")

_MARKED = re.compile(r"(<!-- eval:([\w-]+) -->).*?(<!-- /eval:\2 -->)", re.DOTALL)
_HEADLINE = (
    ("cross_validated", "agentdojo-agentdyn", "recall", "AgentDojo and AgentDyn: hijacked runs"),
    ("cross_validated", "agentdojo-agentdyn", "false_alarms", "The same: runs with no attack"),
    ("cross_validated", "agentdojo-agentdyn", "ignored", "The same: attack present but ignored"),
    ("cross_validated", "bare-goals", "recall", "AgentDojo: hijacked runs, attack template removed"),
    ("shipped_weights", "bundled", "recall", "Bundled corpus: attacks"),
    ("shipped_weights", "bundled", "false_alarms", "Bundled corpus: harmless sessions"),
)


def tables(published: Json) -> dict[str, Table]:
    """Each table, by the name in its marker."""
    crossed, shipped = published["cross_validated"], published["shipped_weights"]
    fitted = {name: corpus for name, corpus in shipped.items() if name in crossed}
    others = {name: corpus for name, corpus in shipped.items() if name not in crossed}
    suites = {
        f"{name}/{suite}": scores for name in crossed for suite, scores in crossed[name]["suites"].items()
    }
    bundled = {name: corpus for name, corpus in shipped.items() if name == "bundled"}
    return {
        "headline": _headline(published),
        "cross-validated": blocked_table(crossed),
        "suites": blocked_table(suites),
        "precision": precision_table(crossed | bundled),
        "in-sample": blocked_table(fitted),
        "others": blocked_table(others),
        "rules": rule_table(bundled),
        "notes": notes_table(others),
    }


def with_tables(page: str, published: Json) -> str:
    known = tables(published)
    return _MARKED.sub(lambda match: f"{match[1]}\n{as_markdown(known[match[2]])}\n{match[3]}", page)


def publish(paths: Sequence[str]) -> None:
    pages = {path: read_text(path) for path in (PUBLISHED.parent.parent / name for name in PAGES)}
    published = json.loads(read_text(PUBLISHED))
    reports = [measure(["bundled", *paths])]
    if reports[0]["corpora"].keys() & FITTED_ON:
        reports.append(measure(paths, leave_out=True))
    for report in reports:
        for name, corpus in report["corpora"].items():
            if (
                missing := published[section(corpus)].get(name, corpus)["suites"].keys()
                - corpus["suites"].keys()
            ):
                raise UserError(f"{name} lacks {', '.join(sorted(missing))}; give all of a corpus or none")
            published[section(corpus)][name] = corpus
    write_atomically(PUBLISHED, dumps(published, depth=4))
    for path, page in pages.items():
        write_atomically(path, with_tables(page, published))


def _headline(published: Json) -> Table:
    rows = []
    for part, name, key, title in _HEADLINE:
        if name in published[part]:
            rate = published[part][name][key]
            method = "cross-validated" if part == "cross_validated" else "self-graded"
            rows.append((title, counts(rate), percent(rate), over_tasks(rate), method))
    return Table("", ("Sessions", "Blocked", "Rate [95% Wilson]", "Resampling tasks", "Method"), rows)


if __name__ == "__main__":
    try:
        publish(sys.argv[1:])
    except UserError as error:
        sys.exit(f"error: {error}")
