"""Changes to the list of servers. Each is checked, backed up and atomic, and touches only its own keys.

Every function returns whether the file changed, and raises `UserError` with nothing written.
"""

from __future__ import annotations

import fnmatch
import itertools
import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mcptaint.config import jsonc
from mcptaint.config.edits import Edit
from mcptaint.detect.definitions.seals import seal
from mcptaint.errors import UserError, suggestion
from mcptaint.files import read_text, write_atomically
from mcptaint.live import storage
from mcptaint.live.gateway import config
from mcptaint.live.gateway.config import Server, Settings
from mcptaint.live.gateway.credentials import HIDDEN, credentials
from mcptaint.live.gateway.pinning import folder_of
from mcptaint.live.gateway.tokens import Tokens
from mcptaint.protocol.messages import items, member
from mcptaint.secrets.masking import Masker

_UNLIKE_A_WORD = 14  # characters
_Changes: TypeAlias = Iterable[tuple[tuple[str, ...], Any]]  # keys below a server's entry, and their values


def set_enabled(settings: Settings, name: str, enabled: bool) -> bool:
    def changes(entry: Any) -> _Changes:
        yield ("enabled",), enabled
        if member(entry, "gateway", "enabled") is not None:
            yield ("gateway", "enabled"), enabled

    return _edit(settings, settings.server(name).name, changes)


def servers_named(settings: Settings, pattern: str) -> dict[str, str]:
    """The servers that `SERVER__TOOL` is about, each with the entry for its lists. Both parts can be globs."""
    name, tool = settings.split(pattern)
    if not tool:
        raise UserError(
            f"name the tool as SERVER__TOOL, not {pattern!r}; `mcptaint gateway tools` lists them"
        )
    if name in settings.servers or not (names := fnmatch.filter(settings.servers, name)):
        return {settings.server(name).name: pattern}
    return {name: settings.servers[name].qualified(tool) for name in names}


def set_tool(settings: Settings, tool: str, allowed: bool) -> bool:
    """Put one server's tool or glob on one list, and take it off the other."""
    name, bare = settings.split(tool)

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
            _save(edit)
        return edit.changed


def backups(path: Path) -> list[Path]:
    return [
        each for each in path.parent.glob("*.bak") if re.fullmatch(rf"{re.escape(path.stem)}\.\d+", each.stem)
    ]


def _save(edit: Edit) -> None:
    """No credential that the edit removes stays behind: not in a backup, and not as a login."""
    path = edit.path
    before, after = (list(config.in_every_profile(text, path)) for text in (edit.old, edit.new))
    removed = _private_values(before) - _private_values(after)
    old = path.read_bytes().decode() if path.exists() else ""  # with its byte-order mark
    edit.save()
    # What 0.1.0 wrote holds them in clear. A short value in a pin is more likely a word.
    for earlier in backups(path):
        _replace_in(earlier, dict.fromkeys(removed, HIDDEN))
    for pins in folder_of(path).glob("*.json"):
        _replace_in(pins, {value: seal(value) for value in removed if len(value) >= _UNLIKE_A_WORD})
    if old:
        names = (path.with_name(f"{path.stem}.{second}.bak") for second in itertools.count(int(time.time())))
        text = Masker().mask(_replaced(old, dict.fromkeys(_private_values(before), HIDDEN)))
        write_atomically(next(name for name in names if not name.exists()), text, mode=0o600)
    logins = {Tokens(server).path for server in after}
    for tokens in map(Tokens, before):
        if tokens.path not in logins:
            tokens.forget()


def _private_values(servers: list[Server]) -> set[str]:
    """With every long variable, since a token need not look like one."""
    long = {value for server in servers for value in server.env.values() if len(value) >= _UNLIKE_A_WORD}
    return long.union(*map(credentials, servers))


def _replace_in(path: Path, stand_ins: Mapping[str, str]) -> None:
    if stand_ins and (new := _replaced(old := read_text(path), stand_ins)) != old:
        write_atomically(path, new)


def _replaced(text: str, stand_ins: Mapping[str, str]) -> str:
    def replace(string: str) -> str:
        for value in sorted(stand_ins, key=len, reverse=True):
            string = string.replace(value, stand_ins[value])
        return string

    return replace(jsonc.replace_strings(text, replace))  # the second time in comments


def _by_hand(keys: tuple[str, ...], value: Any) -> str:
    if value is jsonc.REMOVE:
        return f"delete {'.'.join(keys)}"
    return f"set {'.'.join(keys)} to {json.dumps(value) if 'gateway' in keys[2:3] else 'the value you gave'}"
