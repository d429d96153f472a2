"""The hook's entries in each agent's settings. All else in those files is someone else's, and stays."""

from __future__ import annotations

import os
import re
import shlex
import site
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.config.edits import Edit
from mcptaint.config.jsonc import REMOVE
from mcptaint.hook.dialects import CALL, DIALECTS
from mcptaint.hook.entry import DEADLINE
from mcptaint.hook.places import Places, agent_folder, settings_file
from mcptaint.protocol.messages import items, member

TIMEOUT = DEADLINE + 40  # seconds; a busy machine can take long to start a process
_OURS = re.compile(r"""mcptaint(?:\.exe)?["']? hook [a-z]+\b""")
_UNGROUPED = ("copilot", "cursor")  # these list an event's handlers directly, and give their file a version


class Entry(NamedTuple):
    """One of our handlers in a settings file."""

    keys: tuple[str | int, ...]
    handler: dict[str, Any]
    matcher: Any  # if set, the handler runs for some tools only

    @property
    def event(self) -> str:
        return str(self.keys[1])

    @property
    def command(self) -> str:
        return str(self.handler.get("command") or self.handler.get("bash") or "")


def is_present(agent: str) -> bool:
    return os.path.isdir(agent_folder(agent))


def entries(document: dict[str, Any]) -> Iterator[Entry]:
    events = document.get("hooks")
    for event, listed in events.items() if isinstance(events, dict) else ():
        for number, item in enumerate(items(listed)):
            found = [Entry(("hooks", event, number), item, matcher := member(item, "matcher"))]
            for place, handler in enumerate(items(member(item, "hooks"))):
                found.append(Entry(("hooks", event, number, "hooks", place), handler, matcher))
            yield from (
                each for each in found if isinstance(each.handler, dict) and _OURS.search(each.command)
            )


def install(agent: str, places: Places, monitor: bool) -> Edit:
    """An entry that is there already is changed in its place, since Codex ties its trust to that."""
    edit = Edit.of(Path(settings_file(agent)))
    if agent in _UNGROUPED and "version" not in edit.document:
        edit = edit.put(("version",), 1)
    for event in DIALECTS[agent].stages:
        handler = _handler(agent, event, places, monitor)
        own = [entry for entry in entries(edit.document) if entry.event == event]
        kept = next((entry for entry in own if not entry.matcher), None)
        for entry in reversed(own):
            edit = edit.put(entry.keys, handler) if kept == entry else _remove(edit, entry.keys)
        if not kept:
            end = len(items(member(edit.document, "hooks", event)))
            edit = edit.put(("hooks", event, end), handler if agent in _UNGROUPED else {"hooks": [handler]})
    return edit


def uninstall(agent: str) -> Edit:
    edit = Edit.of(Path(settings_file(agent)))
    for entry in reversed(list(entries(edit.document))):
        edit = _remove(edit, entry.keys)
    return edit


def is_leftover(agent: str, edit: Edit) -> bool:
    """Whether the file is one of our own, with nothing left in it."""
    return agent == "copilot" and edit.document == {"version": 1}


def _remove(edit: Edit, keys: tuple[str | int, ...]) -> Edit:
    """Also the lists and objects that held nothing else."""
    holders: list[Any] = [edit.document]
    for key in keys[:-1]:
        holders.append(holders[-1][key])
    depth = len(keys)
    # The fourth key is a group's list of handlers, without which the group is nothing.
    while depth > 1 and (len(holders[depth - 1]) == 1 or depth == 4):
        depth -= 1
    return edit.put(keys[:depth], REMOVE)


def _handler(agent: str, event: str, places: Places, monitor: bool) -> dict[str, Any]:
    words = [*_python(), "-m", "mcptaint", "hook", agent, "--event", event, "--state", places.state]
    words += ["--settings", settings_file(agent)]
    words += ["--config", places.named_config] if places.named_config else []
    command = shlex.join(words + ["--monitor"] * monitor)
    closed = DIALECTS[agent].stage(event) == CALL and not monitor
    if agent == "copilot":  # refuses on any failure, unasked
        return {"type": "command", "bash": command, "timeoutSec": TIMEOUT}
    if agent == "cursor":
        return {"command": command, "timeout": TIMEOUT} | ({"failClosed": True} if closed else {})
    if agent == "gemini":  # has no such setting, but refuses on exit code 2
        return {"type": "command", "command": command + " || exit 2" * closed, "timeout": TIMEOUT * 1000}
    return {"type": "command", "command": command, "timeout": TIMEOUT} | (
        {"onFailure": "block"} if closed else {}
    )


def _python() -> list[str]:
    """Deaf to PYTHONPATH and the working folder, which a project can set, and if possible to the user's site."""
    return [sys.executable, *(("-E", "-P") if __file__.startswith(site.getusersitepackages()) else ("-I",))]
