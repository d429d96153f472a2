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
    from mcptaint.findings import Finding

_GAP = "an earlier result could not be recorded, and the transcript does not have it yet"


class Stop(NamedTuple):
    """A call that must not simply run. Where it `asks`, the person decides."""

    reason: str
    asks: bool = False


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
        call = events[0] if events and type(events[0]) is ToolCall else None
        if call:
            folders = payload.get("workspace_roots") or [""]
            call.time, call.agent = round(time.time(), 3), dialect.title
            call.project = name_of(payload.get("cwd") or folders[0])
        stop = None
        if call and stage == CALL and not monitor:
            session.record(news)
            stop = _vet(call, session, settings, can_ask)
            if stop and not stop.asks:
                session.record([ToolResult(call.id, call.tool, "", True, denied=True)])
        else:
            repeats_call = call and stage == RESULT and mark_of(call) in session.memory.marks
            session.record(news + (events[1:] if repeats_call else events))
        session.save()
    return stop


def _vet(call: ToolCall, session: Session, settings: str, can_ask: bool) -> Stop | None:
    """Records the call too."""
    watch = session.watch()
    held_for_gap = session.has_gap and watch.has_stake(call)
    may_block = watch.may_block(call)
    session.record([call])
    protection = Protection(session.journal.places, settings, session.policy_files, call.project)
    if harm := protection.harm(classify(call)):  # without the policy's roles, which could lift it
        return Stop(
            f"mcptaint blocked this call, because it {harm}, which an agent may not do. Tell the user, and do "
            "not look for another way. If they want it, they can do it in their own terminal."
        )
    if not may_block and not held_for_gap:
        return None
    analyzer, findings = session.judge()
    if not findings and not held_for_gap:
        return None
    return _unless_approved(call, findings, session.journal, analyzer, can_ask)


def approval_key(journal: Journal, call: ToolCall) -> str:
    """It covers all but a command's caption, which a model words anew when it tries again."""
    captioned = "command" in call.arguments and not call.server
    arguments = {**call.arguments, "description": ""} if captioned else call.arguments
    return digest(journal.key.decode(), journal.path, call.project, call.server, call.tool, arguments)


def _unless_approved(
    call: ToolCall, findings: list[Finding], journal: Journal, analyzer: Analyzer, can_ask: bool
) -> Stop | None:
    """Without findings, the objection is that of a gap."""
    import shlex
    from pathlib import Path

    from mcptaint.findings import Confidence
    from mcptaint.hook.places import usual_state
    from mcptaint.live.approvals import Approvals, short_id
    from mcptaint.live.refusals import Objection, for_model, for_person, grounds

    approvals, key = Approvals(Path(journal.places.approvals)), approval_key(journal, call)
    if approvals.spend(key):
        return None
    objection = Objection(tuple(findings), "" if findings else _GAP)
    tool, state = analyzer.mask(call.tool), journal.places.state
    approvals.offer(key, tool, for_person(tool, call.arguments, objection, analyzer.mask))
    command = f"mcptaint hook allow-once {short_id(key)}"
    if state != usual_state():
        command += f" --state {shlex.quote(state)}"
    cause = "" if findings else f" The cause: {_GAP}."
    if not can_ask or any(found.confidence is Confidence.HIGH for found in findings):
        return Stop(for_model(tool, objection, command) + cause)
    # With nobody to ask, the agent refuses the call and gives this text to the model.
    return Stop(
        f"mcptaint needs the user's approval for this call to {tool}. {grounds(objection)}{cause} "
        f"Where no prompt is shown, `{command}` in their own terminal gives the details.",
        asks=True,
    )
