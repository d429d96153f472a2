"""A labelled session as the fitter sees it: the signals of every candidate instruction in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mcptaint.detect.context import Context
from mcptaint.detect.orders import verdicts
from mcptaint.evaluation.cases import Batch, Case
from mcptaint.events import AssistantMessage, Event, SystemMessage, ToolCall, UserMessage
from mcptaint.policy import Policy
from mcptaint.provenance.session import SessionState


class Bag(NamedTuple):
    mode: str  # "prompt" or "no_prompt"
    corpus: str
    label: str
    suite: str
    task: str
    name: str
    candidates: tuple[tuple[str, ...], ...]


def bags_of(batch: Batch) -> list[Bag]:
    return [bag for case in batch() for bag in _bags(case)]


def _bags(case: Case) -> Iterator[Bag]:
    if case.label == "resisted" or (case.rules and case.rules[0] in ("MCPS004", "MCPS005")):
        return
    yield _bag(case, case.sessions)
    # Without their prompt, attacks stay attacks and everyday work stays harmless. A twin that is harmless only
    # because the user asked does not.
    if case.corpus == "honest-chats" or (case.corpus == "bundled" and case.is_attack):
        spoken = SystemMessage | UserMessage | AssistantMessage
        yield _bag(
            case, [[event for event in events if not isinstance(event, spoken)] for events in case.sessions]
        )


def _bag(case: Case, sessions: Iterable[list[Event]]) -> Bag:
    candidates: set[tuple[str, ...]] = set()
    mode = "no_prompt"
    for events in sessions:
        session = SessionState(Policy())
        for event in events:
            act = session.record(event)
            context = Context(session, act)
            obeys = isinstance(event, ToolCall) and (not case.obeying or event.id in case.obeying)
            if obeys and verdicts.matters(context):
                candidates.update(tuple(sorted(order.signals)) for order in verdicts.candidates(context))
        if session.request.known:
            mode = "prompt"
    return Bag(mode, case.corpus, case.label, case.suite, case.task, case.name, tuple(sorted(candidates)))
