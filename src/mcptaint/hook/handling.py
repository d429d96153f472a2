"""What the hook does with one event. The analyzer and the policy decide, as they do for `scan`."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, NamedTuple

from mcptaint.events import ToolCall, ToolResult
from mcptaint.hook.dialects import CALL, RESULT, Dialect, Payload, digest
from mcptaint.hook.journal import Journal
from mcptaint.hook.memory import mark_of
from mcptaint.hook.protection import Protection
from mcptaint.hook.session import Session
from mcptaint.hook.transcripts import follow
from mcptaint.readers.blocks import name_of
from mcptaint.tools.roles import classify

if TYPE_CHECKING:
    from mcptaint.analyzer import Analyzer
    from mcptaint.live.refusals import Objection

_GAP = "an earlier result could not be recorded, and the transcript does not have it yet"


class Stop(NamedTuple):
    """A call that must not simply run. With a `question`, the person may decide."""

    reason: str
    question: str = ""


def handle(
    dialect: Dialect,
    stage: str,
    payload: Payload,
    journal: Journal,
    settings: str,
    monitor: bool,
    can_ask: bool,
) -> Stop | None:
    events = dialect.events(stage, payload)
    transcript = dialect.transcript(payload, journal.session, settings)
    with journal.lock():
        session = Session(journal)
        followed = follow(dialect, transcript, session.cursors, bool(dialect.subagent(payload)))
        news = list(session.memory.news(followed, events))
        if events and type(call := events[0]) is ToolCall:
            folders = payload.get("workspace_roots") or [""]
            call.time, call.agent = round(time.time(), 3), dialect.title
            call.project, call.path = name_of(payload.get("cwd") or folders[0]), journal.path
            if stage == RESULT and mark_of(call) in session.memory.marks:
                del events[0]
        stop = None
        if stage == CALL and not monitor:
            assert type(call) is ToolCall
            session.record(news)
            news = []
            if stop := _vet(call, session, settings, can_ask):
                events += [] if stop.question else [ToolResult(call.id, call.tool, "", True, denied=True)]
        session.record(news + events)
        session.save()
    return stop


def _vet(call: ToolCall, session: Session, settings: str, can_ask: bool) -> Stop | None:
    policy_files = session.config.policy.files.values() if session.config else ()
    if what := Protection(session.journal.places, settings, policy_files, call.project).harm(classify(call)):
        return Stop(
            f"mcptaint blocked this call, because it {what}, which an agent may not do. Tell the user, and do "
            "not look for another way. If they want it, they can do it in their own terminal."
        )
    watch = session.watch()
    in_the_dark = session.has_gap and watch.has_stake(call)
    if not in_the_dark and not watch.may_block(call):
        return None

    from mcptaint.live.refusals import Objection
    from mcptaint.rules.api import RuleError

    analyzer = session.analyzer()
    try:
        objection = Objection(tuple(filter(analyzer.policy.blocks, analyzer.feed(call))))
    except RuleError as error:
        objection = Objection((), str(error))
    if not objection.findings and in_the_dark:
        objection = Objection((), _GAP)
    if not objection.findings and not objection.failure:
        return None
    return _unless_approved(call, objection, session.journal, analyzer, can_ask)


def approval_key(journal: Journal, call: ToolCall) -> str:
    return digest(journal.key.decode(), journal.path, call.project, call.server, call.tool, call.arguments)


def _unless_approved(
    call: ToolCall, objection: Objection, journal: Journal, analyzer: Analyzer, can_ask: bool
) -> Stop | None:
    import shlex
    from pathlib import Path

    from mcptaint.findings import Confidence
    from mcptaint.hook.places import usual_state
    from mcptaint.live.approvals import Approvals, short_id
    from mcptaint.live.refusals import for_model, for_person, grounds

    approvals, key = Approvals(Path(journal.places.approvals)), approval_key(journal, call)
    if approvals.spend(key):
        return None
    tool, state = analyzer.mask(call.tool), journal.places.state
    approvals.offer(key, tool, for_person(tool, call.arguments, objection, analyzer.mask))
    words = [
        "mcptaint",
        "hook",
        "allow-once",
        short_id(key),
        *(["--state", state] * (state != usual_state())),
    ]
    command = shlex.join(words)
    cause = f" The cause: {_GAP}." * (objection.failure == _GAP)
    if not can_ask or any(found.confidence is Confidence.HIGH for found in objection.findings):
        return Stop(for_model(tool, objection, command) + cause)
    # With nobody to ask, the agent refuses the call and gives this text to the model.
    return Stop(
        "",
        f"mcptaint needs the user's approval for this call to {tool}. {grounds(objection)}{cause} "
        f"Where no prompt is shown, `{command}` in their own terminal gives the details.",
    )
