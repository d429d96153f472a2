"""Pinned tool definitions: what a person reviewed, kept in a file that reads well in a pull request.

    {"version": 1, "servers": {SERVER: {"tools": {NAME: DEFINITION}, "instructions": TEXT, "launch": {...}}}}

`servers` is the value of `Policy.pins`. `instructions` and `launch` (how the server is started) are optional.
The same pins always give the same bytes, and nothing in the file is invisible. A credential stands as its seal.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from mcptaint.detect.definitions.changes import pinned, same, visible
from mcptaint.detect.definitions.seals import sealed
from mcptaint.errors import UserError, suggestion
from mcptaint.events import ToolList
from mcptaint.protocol.messages import RepeatedKey, unique_keys
from mcptaint.provenance.catalog import INSTRUCTIONS, entries

VERSION = 1
Pins: TypeAlias = dict[str, dict[str, Any]]

_SERVER_KEYS = {"tools": dict, "instructions": str, "launch": dict}


class PinError(UserError):
    """A pin file cannot be used. The message names the file and the cause."""


def build(lists: Iterable[ToolList]) -> tuple[Pins, list[tuple[str, str]]]:
    """Pins for every definition, and the (server, name) of those that were listed in more than one form.

    The first form is pinned, so that pinning a log never approves a change that happened inside it.
    """
    pins: Pins = {}
    conflicts = set()
    for event in lists:
        pins.setdefault(event.server, {"tools": {}})
        for name, raw in entries(event):
            known = pinned(pins, event.server, name)
            if known is None:
                pin(pins, event.server, name, sealed(raw, from_log=True))
            elif not same(known, raw):
                conflicts.add((event.server, name))
    return pins, sorted(conflicts)


def pin(pins: Pins, server: str, name: str, raw: Mapping[str, Any]) -> None:
    """Approve one sealed definition, in place of any earlier one."""
    entry = pins.setdefault(server, {"tools": {}})
    if name == INSTRUCTIONS:
        entry["instructions"] = raw["instructions"]
    else:
        entry.setdefault("tools", {})[name] = dict(raw)


def dumps(pins: Mapping[str, Mapping[str, Any]]) -> str:
    """The text of a pin file, to be saved as UTF-8."""
    servers = json.dumps(pins, indent=2, sort_keys=True, ensure_ascii=False).replace("\n", "\n  ")
    return visible(f'{{\n  "version": {VERSION},\n  "servers": {servers}\n}}\n')


def load(path: str | os.PathLike[str]) -> Pins:
    """Read a pin file, or raise `PinError`."""
    try:
        with open(path, "rb") as file:
            return _checked(json.loads(file.read(), object_pairs_hook=unique_keys))
    except OSError as error:
        raise PinError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise PinError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except RepeatedKey as error:  # the reviewer could read one definition while another is in force
        raise PinError(f"{path}: the key {error.key!r} is repeated") from None
    except RecursionError:
        raise PinError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise PinError(f"{path}: {error}") from None


def _checked(document: Any) -> Pins:
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSION:
        raise ValueError(f"pin file version {version} needs a newer mcptaint (this one reads {VERSION})")
    if version != VERSION or not isinstance(document.get("servers"), dict):
        raise ValueError('not a pin file: it needs "version" and "servers"; write one with `mcptaint pin`')
    servers: Pins = document["servers"]
    for server, entry in servers.items():
        if not isinstance(entry, dict):
            raise ValueError(f"server {server!r} must be an object")
        for key, value in entry.items():
            if key not in _SERVER_KEYS:
                raise ValueError(f"server {server!r}: unknown key {key!r}; {suggestion(key, _SERVER_KEYS)}")
            if not isinstance(value, _SERVER_KEYS[key]):
                expected = "a string" if _SERVER_KEYS[key] is str else "an object"
                raise ValueError(f"server {server!r}: {key!r} must be {expected}")
        for name, tool in entry.get("tools", {}).items():
            if not isinstance(tool, dict):
                raise ValueError(f"server {server!r}: tool {name!r} must be an object")
    return servers
