"""Questions that only a person at a terminal may answer."""

from __future__ import annotations

import sys
import time

from mcptaint.errors import UserError
from mcptaint.live.approvals import VALID_FOR, Approvals, short_id
from mcptaint.text.terminal import safe, safe_lines


def is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str) -> bool:
    try:
        return is_terminal() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def allow_once(approvals: Approvals, id: str | None) -> int:
    """The whole of an `allow-once` command. Without an id it is about the latest blocked call."""
    calls = {short_id(call.key): call for call in approvals.waiting()}
    if not calls or (id and id not in calls):
        raise UserError(f"no blocked call {f'with the id {id} ' if id else ''}is waiting")
    call = calls.pop(id) if id else calls.popitem()[1]
    print(safe_lines(f"{time.strftime('%X', time.localtime(call.time))} {call.description}"))
    for other in calls.values():
        print(safe(f"Also waiting: {short_id(other.key)} {other.tool}"))
    # There is no --yes: the agent that was refused may have a shell, and has just been told the id.
    if not is_terminal():
        raise UserError("allow-once asks a person, so it has to run in a terminal")
    if not confirm("Allow this call once?"):
        return 1
    approvals.allow(call.key)
    print(f"Allowed. Have the agent make the same call within {VALID_FOR // 60} minutes.")
    return 0
