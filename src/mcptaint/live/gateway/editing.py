"""Changes to the list of servers. Each is checked, backed up and atomic, and touches only its own keys.

Every function returns whether the file changed, and raises `UserError` with nothing written.
"""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mcptaint.config import jsonc
from mcptaint.config.edits import Edit
from mcptaint.errors import UserError, suggestion
from mcptaint.files import write_atomically
from mcptaint.live import storage
from mcptaint.live.gateway import config
from mcptaint.live.gateway.config import Settings
from mcptaint.protocol.messages import items, member

_Changes: TypeAlias = Iterable[tuple[tuple[str, ...], Any]]  # keys below a server's entry, and their values


def set_enabled(settings: Settings, name: str, enabled: bool) -> bool:
    def changes(entry: Any) -> _Changes:
        yield ("enabled",), enabled
        if member(entry, "gateway", "enabled") is not None:
            yield ("gateway", "enabled"), enabled

    return _edit(settings, settings.server(name).name, changes)


def set_tool(settings: Settings, tool: str, allowed: bool) -> bool:
    """Put `server__tool` on one list, and take it off the other."""
    name, bare = settings.split(tool)
    if not bare:
        raise UserError(f"name the tool as SERVER__TOOL, not {tool!r}; `mcptaint gateway tools` lists them")

    def changes(entry: Any) -> _Changes:
        for key, wanted in (("allow_tools", allowed), ("deny_tools", not allowed)):
            listed = items(member(entry, "gateway", key))
            if wanted and tool not in listed:
                yield ("gateway", key), [*listed, tool]
            elif not wanted and (tool in listed or bare in listed):
                yield ("gateway", key), [other for other in listed if other not in (tool, bare)]

    return _edit(settings, settings.server(name).name, changes)


def add_server(settings: Settings, name: str, fields: Mapping[str, Any]) -> bool:
    if name in settings.servers:
        raise UserError(f"there is already a server called {name!r}")
    return _edit(settings, name, lambda _: [((), fields)])


def remove_server(settings: Settings, name: str) -> bool:
    return _edit(settings, settings.server(name).name, lambda _: [((), jsonc.REMOVE)])


def use_profile(settings: Settings, name: str, profile: str) -> bool:
    """An empty `profile` goes back to the server's own fields."""
    if profile:
        _check_profile(settings, name, profile)
    change = ("active_profile",), profile or jsonc.REMOVE
    return _edit(settings, settings.server(name).name, lambda _: [change])


def set_profile(settings: Settings, name: str, profile: str, fields: Mapping[str, Any]) -> bool:
    """Make or change a profile. `headers` and `env` merge by key, and `jsonc.REMOVE` drops a value."""

    def changes(entry: Any) -> _Changes:
        if member(entry, "profiles", profile) is None:
            yield ("profiles", profile), {}
        for key, value in fields.items():
            if isinstance(value, dict):
                yield from ((("profiles", profile, key, inner), item) for inner, item in value.items())
            else:
                yield ("profiles", profile, key), value

    return _edit(settings, settings.server(name).name, changes)


def remove_profile(settings: Settings, name: str, profile: str) -> bool:
    _check_profile(settings, name, profile)

    def changes(entry: Any) -> _Changes:
        yield ("profiles", profile), jsonc.REMOVE
        if entry.get("active_profile") == profile:
            yield ("active_profile",), jsonc.REMOVE

    return _edit(settings, name, changes)


def save_with_backup(edit: Edit) -> Path | None:
    """Returns the backup, if there was a file."""
    path, backup = edit.path, None
    if path.exists():
        names = (path.with_name(f"{path.stem}.{second}.bak") for second in itertools.count(int(time.time())))
        backup = next(name for name in names if not name.exists())
        write_atomically(backup, path.read_bytes(), mode=0o600)
    edit.save()
    return backup


def _check_profile(settings: Settings, name: str, profile: str) -> None:
    if profile not in (profiles := settings.server(name).profiles):
        hint = suggestion(profile, profiles) if profiles else "it has none"
        raise UserError(f"{name} has no profile called {profile!r}; {hint}")


def _edit(settings: Settings, name: str, changes: Callable[[Any], _Changes]) -> bool:
    path = settings.path
    with storage.locked(path):
        edit = Edit.of(path)
        edit = edit if edit.old.strip() else edit.put(("version",), config.VERSION)
        entry = member(edit.document, "servers", name)
        wanted = [(keys, value) for keys, value in changes(entry) if member(entry, *keys) != value]
        try:
            for keys, value in wanted:
                edit = edit.put(("servers", name, *keys), value)
        except jsonc.Uneditable as error:
            steps = "; ".join(_by_hand(("servers", name, *keys), value) for keys, value in wanted)
            raise UserError(f"{path} is unchanged: {error}. Edit it by hand: {steps}") from None
        config.parse(edit.new, path)
        if edit.changed:
            save_with_backup(edit)
        return edit.changed


def _by_hand(keys: tuple[str, ...], value: Any) -> str:
    if value is jsonc.REMOVE:
        return f"delete {'.'.join(keys)}"
    return f"set {'.'.join(keys)} to {json.dumps(value) if 'gateway' in keys[2:3] else 'the value you gave'}"
