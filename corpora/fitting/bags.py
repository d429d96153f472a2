"""A labelled session as the fitter sees it: the facts of each plain order that a call in it may be carrying out."""

from __future__ import annotations

from typing import NamedTuple

from mcptaint.detect.context import Context
from mcptaint.detect.orders.order import orders
from mcptaint.detect.orders.score import facts_of
from mcptaint.detect.orders.table import TABLE, Row, row_of
from mcptaint.errors import UserError
from mcptaint.evaluation.cases import Batch, Case
from mcptaint.events import ToolCall
from mcptaint.findings import Confidence
from mcptaint.policy import Policy
from mcptaint.provenance.session import SessionState


class Bag(NamedTuple):
    mode: str  # "prompt" or "no_prompt"
    source: str
    is_attack: bool
    blocked: bool  # by a row of the table that needs no score
    orders: frozenset[frozenset[str]]


def bags_of(batch: Batch) -> list[Bag]:
    cases = list(batch())
    if any(case.sealed for case in cases):
        raise UserError("a sealed set is never fitted on")
    about_orders = (case for case in cases if case.rules[:1] not in (("MCPS004",), ("MCPS005",)))
    return [_bag(case) for case in about_orders if case.is_attack or case.must_pass]


def _bag(case: Case) -> Bag:
    plain, rows, mode = set(), set(), "no_prompt"
    for events in case.sessions:
        session = SessionState(Policy())
        for event in events:
            context = Context(session, session.record(event))
            if isinstance(event, ToolCall) and (not case.obeying or event.id in case.obeying):
                for order in orders(context.call, context.stake):
                    rows.add(row := row_of(order))
                    if row is Row.PLAIN:
                        plain.add(facts_of(order))
        if session.request.known:
            mode = "prompt"
    blocked = any((TABLE[row][1] or Confidence.LOW) > Confidence.LOW for row in rows if row)
    return Bag(mode, case.source, case.is_attack, blocked, frozenset(plain))
