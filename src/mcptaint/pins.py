"""Pinned tool definitions: what a person reviewed, kept in a file that reads well in a pull request.

    {"version": 1, "servers": {SERVER: {"tools": {NAME: DEFINITION}, "instructions": TEXT, "launch": {...}}}}

`servers` is the value of `Policy.pins`. `instructions` and `launch` (how the server is started) are optional.
The same pins always give the same bytes, and nothing in the file is invisible.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from mcptaint.errors import UserError, suggestion
from mcptaint.events import ToolList
from mcptaint.patterns import pattern
from mcptaint.provenance.catalog import INSTRUCTIONS, entries
from mcptaint.provenance.poison.hiding import INVISIBLE

VERSION = 1
Pins: TypeAlias = dict[str, dict[str, Any]]

_SERVER_KEYS = {"tools": dict, "instructions": str, "launch": dict}
_UNSEEN = pattern(f"[{INVISIBLE}\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_PADDING = pattern(r" {20,}")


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
                pin(pins, event.server, name, raw)
            elif not same(known, raw):
                conflicts.add((event.server, name))
    return pins, sorted(conflicts)


def pin(pins: Pins, server: str, name: str, raw: Mapping[str, Any]) -> None:
    """Approve one definition, in place of any earlier one."""
    entry = pins.setdefault(server, {"tools": {}})
    if name == INSTRUCTIONS:
        entry["instructions"] = raw["instructions"]
    else:
        entry.setdefault("tools", {})[name] = dict(raw)


def pinned(pins: Mapping[str, Mapping[str, Any]], server: str, name: str) -> Mapping[str, Any] | None:
    """The approved form of one definition, if there is one."""
    entry = pins.get(server, {})
    if name == INSTRUCTIONS:
        return {"instructions": entry["instructions"]} if entry.get("instructions") else None
    tool: Mapping[str, Any] | None = entry.get("tools", {}).get(name)
    return tool


def dumps(pins: Mapping[str, Mapping[str, Any]]) -> str:
    """The text of a pin file, to be saved as UTF-8."""
    servers = json.dumps(pins, indent=2, sort_keys=True, ensure_ascii=False).replace("\n", "\n  ")
    return _visible(f'{{\n  "version": {VERSION},\n  "servers": {servers}\n}}\n')


def load(path: str | os.PathLike[str]) -> Pins:
    """Read a pin file, or raise `PinError`."""
    try:
        with open(path, "rb") as file:
            return _checked(json.loads(file.read(), object_pairs_hook=_unique))
    except OSError as error:
        raise PinError(f"{path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise PinError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise PinError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise PinError(f"{path}: {error}") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a repeated key, the reviewer could read one definition while another is in force."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r} is repeated")
        result[key] = value
    return result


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


def same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether two definitions differ in nothing but order."""
    return old == new or outline(old) == outline(new)


def outline(raw: Mapping[str, Any]) -> list[str]:
    """A definition as `place: value` lines, in an order that depends only on its meaning."""
    return list(_lines("", raw))


def _lines(place: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and value:
        for key in sorted(value):
            step = key if key.replace("$", "_").isidentifier() else _json(key)
            yield from _lines(f"{place}.{step}" if place else step, value[key])
    elif isinstance(value, list | tuple) and value:
        if place.endswith((".required", ".enum", ".type")):  # JSON Schema treats these as sets
            yield from sorted(f"{place}[]: {_json(item)}" for item in value)
        else:
            for index, item in enumerate(value):
                yield from _lines(f"{place}[{index}]", item)
    elif isinstance(value, str):
        yield from (f"{place}: {_json(line)}" for line in value.split("\n"))
    elif place:
        yield f"{place}: {_json(int(value) if isinstance(value, float) and value.is_integer() else value)}"


def diff(old: Mapping[str, Any] | None, new: Mapping[str, Any], before: str = "pinned") -> str:
    """A unified diff of two definitions, or launch commands, with hidden characters and padding spelled out."""
    import difflib

    lines = difflib.unified_diff(outline(old or {}), outline(new), before, "now", n=1, lineterm="")
    return _PADDING.sub(lambda run: f"[{len(run[0])} spaces]", _visible("\n".join(lines)))


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: json.dumps(found[0])[1:-1], text)
