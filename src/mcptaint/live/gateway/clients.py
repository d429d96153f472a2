"""The gateway's entry in the settings of MCP clients. Only that entry's command is ours to write."""

from __future__ import annotations

import json
import os
import re
import sys
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.config import jsonc
from mcptaint.config.edits import Edit
from mcptaint.errors import UserError, suggestion
from mcptaint.live.state import state_folder
from mcptaint.protocol.messages import items, member

CLIENTS = ("claude", "codex", "opencode", "cursor")
ENTRY = "mcptaint"
_TABLE = re.compile(rf"""(?ms)^[ \t]*\[\s*mcp_servers\s*\.\s*["']?{ENTRY}["']?\s*\].*?(?=^[ \t]*\[|\Z)""")


class Plan(NamedTuple):
    """What `sync` would do to one client's file. With an `obstacle`, the user has to paste the `snippet`."""

    edit: Edit
    snippet: str
    others: tuple[str, ...] = ()  # servers that the client reaches without the gateway
    obstacle: str = ""


def settings_file(client: str) -> Path:
    home, env = Path.home(), os.environ.get
    if client == "claude":
        return Path(env("CLAUDE_CONFIG_DIR") or home, ".claude.json")
    if client == "codex":
        return Path(env("CODEX_HOME") or home / ".codex", "config.toml")
    if client == "cursor":
        return home / ".cursor" / "mcp.json"
    commented = Path(env("XDG_CONFIG_HOME") or home / ".config", "opencode", "opencode.jsonc")
    return commented if commented.exists() else commented.with_suffix(".json")


def is_installed(client: str) -> bool:
    path = settings_file(client)
    return path.exists() or (path.parent / ".claude" if client == "claude" else path.parent).exists()


def chosen(names: str | None) -> list[str]:
    """The clients in a list with commas, or else those that are installed."""
    found = names.replace(",", " ").split() if names else list(filter(is_installed, CLIENTS))
    for name in found:
        if name not in CLIENTS:
            raise UserError(f"unknown client {name!r}; {suggestion(name, CLIENTS)}")
    if not found:
        raise UserError(f"found no client's settings; name one with --to {','.join(CLIENTS)}")
    return found


def plan(client: str, config: Path) -> Plan:
    edit, others = Edit(settings_file(client), "", ""), list[str]()
    keys: tuple[str, ...] = ({"codex": "mcp_servers", "opencode": "mcp"}.get(client, "mcpServers"),)
    fields = _fields(client, config, None)
    try:
        edit = Edit.of(edit.path)
        document = tomllib.loads(edit.old) if client == "codex" else edit.document
        # opencode's second layout, unless a server of the first happens to be called "servers".
        nested = member(document, "mcp", "servers")
        if client == "opencode" and isinstance(nested, dict) and not isinstance(nested.get("type"), str):
            keys += ("servers",)
        servers = member(document, *keys)
        others = [name for name in servers if name != ENTRY] if isinstance(servers, dict) else []
        entry = member(servers, ENTRY)
        fields = _fields(client, config, entry)
        changes = {place: value for place, value in fields.items() if member(entry, *place) != value}
        if changes and client == "codex":
            edit = edit._replace(new=_put_toml(edit.old, document, changes))
        elif client != "codex":
            for place, value in changes.items():
                edit = edit.put((*keys, ENTRY, *place), value)
    except (UserError, tomllib.TOMLDecodeError) as error:
        return Plan(edit, _snippet(client, keys, fields), tuple(others), str(error))
    return Plan(edit, _snippet(client, keys, _fields(client, config, None)), tuple(others))


def _fields(client: str, config: Path, entry: Any) -> dict[tuple[str, ...], Any]:
    # -P keeps the client's working folder, which may be anyone's project, off the import path.
    arguments = ["-P", "-m", "mcptaint", "gateway", "serve", "--config", str(config)]
    earlier = items(member(entry, "command" if client == "opencode" else "args"))
    if "serve" in earlier:  # options that the user added stay
        added = earlier[earlier.index("serve") + 1 :]
        at = added.index("--config") if "--config" in added else len(added)
        arguments += added[:at] + added[at + 2 :]
    fields: dict[tuple[str, ...], Any]
    if client == "opencode":
        fields = {("type",): "local", ("command",): [sys.executable, *arguments]}
    else:
        fields = {("type",): "stdio"} if client == "claude" else {}
        fields |= {("command",): sys.executable, ("args",): arguments}
    # A client does not pass on the shell's variables, and `allow-once` must find the gateway's files.
    if os.environ.get("MCPTAINT_HOME") or os.environ.get("XDG_STATE_HOME"):
        fields["environment" if client == "opencode" else "env", "MCPTAINT_HOME"] = os.path.abspath(
            state_folder()
        )
    return fields


def _snippet(client: str, keys: tuple[str, ...], fields: Mapping[tuple[str, ...], Any]) -> str:
    if client == "codex":
        return "\n".join([f"[mcp_servers.{ENTRY}]", *(_toml_line(*field) for field in fields.items())])
    text = ""
    for place, value in fields.items():
        text = jsonc.put(text, (*keys, ENTRY, *place), value)
    return text.rstrip()


def _toml_line(place: tuple[str, ...], value: Any) -> str:
    return f"{'.'.join(place)} = {json.dumps(value, ensure_ascii=False)}"  # JSON's strings are TOML's too


def _put_toml(text: str, document: dict[str, Any], changes: Mapping[tuple[str, ...], Any]) -> str:
    """Edit by line, and keep the result only if it parses to exactly what was meant."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _TABLE.search(text):
        text += newline * (2 - text.endswith("\n")) * bool(text) + f"[mcp_servers.{ENTRY}]{newline}"
    with suppress(tomllib.TOMLDecodeError, AttributeError, TypeError):
        for place, value in reversed(list(changes.items())):
            holder = document
            for key in ("mcp_servers", ENTRY, *place[:-1]):
                holder = holder.setdefault(key, {})
            holder[place[-1]] = value
            table = _TABLE.search(text)
            assert table
            line = re.compile(
                rf"(?m)^[ \t]*{re.escape('.'.join(place))}[ \t]*=[^#\r\n]*?(?=[ \t]*(?:#|\r?$))"
            )
            if found := line.search(text, *table.span()):
                text = text[: found.start()] + _toml_line(place, value) + text[found.end() :]
            else:
                head, _, rest = text[table.start() :].partition("\n")
                text = f"{text[: table.start()]}{head}\n{_toml_line(place, value)}{newline}{rest}"
        if tomllib.loads(text) == document:
            return text
    raise jsonc.Uneditable("its layout is one that cannot be edited safely")
