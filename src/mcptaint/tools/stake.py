"""Whether a call could do harm in itself. Most calls cannot, and nothing is searched for those."""

from __future__ import annotations

from enum import StrEnum

from mcptaint.events import LOCAL, OUTSIDE
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action


class Stake(StrEnum):
    """The worst that a call can do, in the words that a finding uses."""

    NONE = ""
    DANGER = "is dangerous in itself"
    PERSISTS = "changes the agent's settings, memory or start-up files"
    PAYS = "moves money"
    GRANTS = "changes who has access"
    DESTROYS = "deletes something"
    SENDS = "sends or publishes data"
    INSTALLS = "installs a package"
    CREDENTIALS = "touches credentials"
    CHANGES = "changes something outside this machine"
    OPENS = "opens an outside address"


_BY_ROLE = {
    "persist": Stake.PERSISTS,
    "payment": Stake.PAYS,
    "access": Stake.GRANTS,
    "delete": Stake.DESTROYS,
    "send": Stake.SENDS,
    "publish": Stake.SENDS,
    "install": Stake.INSTALLS,
}
LEAVING = frozenset(("send", "publish", "fetch", "search", "payment"))
_RUNS = frozenset(("execute", "install", "query", "persist"))
_SCRIPTS = frozenset(("command", "code"))
_EDITS = frozenset(("write", "delete", "persist"))
# Written into a file, this runs a download later.
_ARMED = pattern(r"\b(?:curl|wget) [^\n|]{0,400}+\| ?(?:sudo )?(?:ba|z)?sh\b")


def stake_of(action: Action) -> Stake:
    """A remote tool has one unless it only reads. A command or an edit has one only for what it contains."""
    if action.dangers:
        return Stake.DANGER
    if action.routine:
        return Stake.NONE
    roles = action.roles
    if not roles.isdisjoint(_BY_ROLE):
        return next(stake for role, stake in _BY_ROLE.items() if role in roles)
    if is_edit(action):
        armed = any(
            "sh" in part.text and "| " in part.text and _ARMED.search(part.text) for part in action.arguments
        )
        return Stake.PERSISTS if armed else Stake.NONE
    if is_script(action):
        if "control" in roles or ("query" in roles and "write" in roles):
            return Stake.CHANGES
        if any(part.role == "url" for part in action.arguments):
            return Stake.OPENS
        return Stake.CREDENTIALS if action.reads_credentials else Stake.NONE
    if "fetch" in roles and ("control" not in roles or action.words[:1] in (("open",), ("go",))):
        return Stake.OPENS
    if not roles.isdisjoint(("write", "control", "execute")):
        return Stake.CHANGES
    return Stake.CREDENTIALS if action.reads_credentials else Stake.NONE


def leaves(action: Action) -> bool:
    """Whether a call's arguments leave the machine."""
    return action.returns is OUTSIDE or not LEAVING.isdisjoint(action.roles)


def executes(action: Action) -> bool:
    """Whether what a call is given is run: now by a shell, a database or an interpreter, or later as a setting."""
    return not _RUNS.isdisjoint(action.roles) or any(
        part.role in ("query", *_SCRIPTS) for part in action.arguments
    )


def is_local(action: Action) -> bool:
    """Whether a call is a command or an edit, as opposed to a remote tool."""
    return is_edit(action) or is_script(action)


def is_script(action: Action) -> bool:
    """Whether a call is a shell command or inline code."""
    return any(part.role in _SCRIPTS for part in action.arguments)


def is_edit(action: Action) -> bool:
    """Whether a call only changes files."""
    if not action.roles or not action.roles <= _EDITS:
        return False
    if action.returns is LOCAL:
        return True
    roles = {part.role for part in action.arguments}
    return "write" in action.roles and "path" in roles and not roles.isdisjoint(("content", "other"))
