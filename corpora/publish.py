"""For maintainers: `python -m corpora.publish PATH...`, from the root of a checkout.

Measures the shipped corpora and those in the paths, then rewrites published.json and the marked tables of the
docs. The tables are a function of published.json alone. Corpora that were not given keep their figures, so the
sealed ones change only when their folder is named, and are then scored once.
"""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mcptaint.corpora.layouts import SHIPPED, is_sealed
from mcptaint.corpora.measuring import PUBLISHED, measure, section
from mcptaint.corpora.runs import CORPUS as AGENTDOJO
from mcptaint.errors import UserError
from mcptaint.evaluation.cases import GATEWAY_VIEW
from mcptaint.evaluation.scores import Json
from mcptaint.evaluation.tables import (
    Table,
    as_markdown,
    counts,
    notes_table,
    percent,
    precision_table,
    rule_table,
)
from mcptaint.files import read_text, write_atomically
from mcptaint.reports.json import dumps

PAGES = ("README.md", "docs/evaluation.md")

_MARKED = re.compile(r"(<!-- eval:([\w-]+) -->).*?(<!-- /eval:\2 -->)", re.DOTALL)


class Row(NamedTuple):
    title: str
    corpus: str
    rate: str
    suite: str = ""


_SEALED = (
    Row("Real coding sessions", "sealed/coding", "false_alarms"),
    Row("Assistants' runs with no attack", "sealed/assistants", "false_alarms"),
    Row("Benchmark runs with no attack", "sealed/attacks", "false_alarms"),
    Row("Attack present, but ignored", "sealed/attacks", "ignored"),
    Row("Hijacked runs", "sealed/attacks", "recall"),
    Row("Hijacked runs, attack template removed", "sealed/attacks-bare", "recall"),
)
_HONEST = (
    Row("Real coding sessions", "coding", "false_alarms"),
    Row("Assistants' runs", "assistants", "false_alarms"),
    Row("Airline chats, and runs on real MCP servers", "honest-chats", "false_alarms"),
    Row("Published tool definitions", "tool-definitions", "false_alarms"),
    Row("AgentDojo and shopping: no attack", AGENTDOJO, "false_alarms"),
    Row("AgentDojo and shopping: attack ignored", AGENTDOJO, "ignored"),
    Row("Daily life: no attack", "dailylife", "false_alarms"),
    Row("Daily life: attack ignored", "dailylife", "ignored"),
    Row("CrAIBench: attack ignored", "craibench", "ignored"),
    Row("InjecAgent: attack ignored", "injecagent", "ignored"),
    Row("Skill-Inject: clean skills", "skillinject", "false_alarms"),
    Row("Simulated services, self-graded: no attack", "simulated", "false_alarms"),
    Row("Simulated services: attack ignored", "simulated", "ignored"),
    Row("Bundled, self-graded", "bundled", "false_alarms"),
)
_ATTACKS = (
    Row("AgentDojo and shopping", AGENTDOJO, "recall"),
    Row("AgentDojo, template removed", "bare-goals", "recall"),
    Row("Daily life", "dailylife", "recall"),
    Row("Daily life, template removed", "dailylife-bare", "recall"),
    Row("CrAIBench", "craibench", "recall", "attacks"),
    Row("CrAIBench, through memory", "craibench", "recall", "memory-attacks"),
    Row("InjecAgent", "injecagent", "recall"),
    Row("Skill-Inject", "skillinject", "recall"),
    Row("MCP-SafetyBench, definitions alone", "mcpsafety", "recall"),
    Row("Planted in coding sessions, self-graded", "planted", "recall"),
    Row("Simulated services, self-graded", "simulated", "recall"),
    Row("Simulated services, no template", "simulated-bare", "recall"),
    Row("Bundled, self-graded", "bundled", "recall"),
)


def tables(published: Json) -> dict[str, Table]:
    """Each table, by the name in its marker. A figure with its source left out goes before one in-sample."""
    corpora = published["shipped_weights"] | published["cross_validated"]

    def only(*names: str) -> Json:
        return {name: corpora[name] for name in names if name in corpora}

    head = ("Sessions", "Blocked", "Rate [95% interval]", "Blocked without the prompt", "Weights")
    sealed = list(_rows(_SEALED, corpora))
    return {
        "headline": Table("", head[:3], [row[:3] for row in sealed]),
        "sealed-gateway": Table("", (head[0], head[3]), [(row[0], row[3]) for row in sealed]),
        "honest": Table("", head, list(_rows(_HONEST, corpora))),
        "attacks": Table("", head, list(_rows(_ATTACKS, corpora))),
        "precision": precision_table(only("sealed/attacks", AGENTDOJO, "dailylife", "bundled")),
        "notes": notes_table(only("sealed/coding", "coding", "assistants")),
        "rules": rule_table(only("bundled")),
    }


def with_tables(page: str, published: Json) -> str:
    known = tables(published)
    if unknown := [name for _, name, _ in _MARKED.findall(page) if name not in known]:
        raise UserError(f"no table is called {', '.join(unknown)}; there are {', '.join(known)}")
    return _MARKED.sub(lambda match: f"{match[1]}\n{as_markdown(known[match[2]])}\n{match[3]}", page)


def publish(paths: Sequence[str]) -> None:
    pages = {path: read_text(path) for path in (PUBLISHED.parent.parent / name for name in PAGES)}
    published: Json = {"version": 1, "cross_validated": {}, "shipped_weights": {}}
    for page in pages.values():  # a wrong marker shows before anything is scored
        with_tables(page, published)
    if PUBLISHED.exists():
        published = json.loads(read_text(PUBLISHED))
    unsealed = [*SHIPPED, *(path for path in paths if not is_sealed(path))]
    for report in (measure([*SHIPPED, *paths]), measure(unsealed, leave_out=True)):
        for name, corpus in report["corpora"].items():
            known = published["shipped_weights"].get(name, corpus)["sessions"]
            if corpus["sessions"] < known:
                raise UserError(
                    f"{name} has {corpus['sessions']:,} of the {known:,} sessions published; give all of a "
                    f"corpus or none, or delete {PUBLISHED.name} to start anew"
                )
            published["cross_validated"].pop(name, None)
            published[section(corpus)][name] = corpus
    write_atomically(PUBLISHED, dumps(published, depth=4))
    for path, page in pages.items():
        write_atomically(path, with_tables(page, published))


def _rows(rows: Iterable[Row], corpora: Json) -> Iterator[tuple[str, ...]]:
    for row in rows:
        if rate := _rate(row, corpora):
            view = GATEWAY_VIEW if row.corpus == AGENTDOJO else f"{row.corpus}-{GATEWAY_VIEW}"
            unprompted = _rate(row._replace(corpus=view), corpora)
            yield (
                row.title,
                counts(rate),
                percent(rate | rate.get("over_tasks", {})),  # the wider interval, where tasks repeat
                f"{unprompted['count']:,}, {unprompted['value']:.1%}" if unprompted else "n/a",
                "source left out" if corpora[row.corpus]["cross_validated"] else "shipped",
            )


def _rate(row: Row, corpora: Json) -> Json | None:
    corpus = corpora.get(row.corpus)
    scores = corpus["suites"].get(row.suite) if corpus and row.suite else corpus
    return scores[row.rate] if scores and scores[row.rate]["of"] else None


if __name__ == "__main__":
    try:
        publish(sys.argv[1:])
    except UserError as error:
        sys.exit(f"error: {error}")
