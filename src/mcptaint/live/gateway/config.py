"""The list of servers, in mcpocket's format. Values are literal, and unknown keys are left alone."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.config import jsonc
from mcptaint.errors import UserError, suggestion
from mcptaint.files import read_text
from mcptaint.live.client.connections import origin
from mcptaint.live.state import state_folder

VERSION = 1
SEPARATOR = "__"
GATEWAY_KEYS = {"enabled", "allow_tools", "deny_tools"}
NO_SERVERS = "has no servers; add one with `mcptaint gateway add`"
_KINDS = {bool: "true or false", str: "a string", list: "a list of strings", dict: "an object"}


class Server(NamedTuple):
    """A server with its active profile applied. It has a `url` or a `command`, never both."""

    name: str
    enabled: bool = True
    url: str = ""
    headers: Mapping[str, str] = {}
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    allow_tools: frozenset[str] = frozenset()
    deny_tools: frozenset[str] = frozenset()
    profiles: tuple[str, ...] = ()
    profile: str = ""

    def qualified(self, name: str) -> str:
        return f"{self.name}{SEPARATOR}{name}"

    def connects_like(self, other: Server) -> bool:
        fields = ("url", "headers", "command", "env", "profile")
        return all(getattr(self, field) == getattr(other, field) for field in fields)


class Settings(NamedTuple):
    path: Path
    servers: Mapping[str, Server]

    def server(self, name: str) -> Server:
        if name not in self.servers:
            hint = suggestion(name, self.servers) if self.servers else f"{self.path} has none"
            raise UserError(f"no server is called {name!r}; {hint}")
        return self.servers[name]

    def split(self, qualified: str) -> tuple[str, str]:
        """The server's name and the bare name in `server__tool`."""
        server, _, name = qualified.partition(SEPARATOR)
        if name.startswith("_") and server not in self.servers:
            return f"{server}_", name[1:]
        return server, name


def default_path() -> Path:
    """Our own file, unless only mcpocket's exists."""
    own, theirs = state_folder() / "gateway.json", Path.home() / ".mcpocket" / "config.json"
    return theirs if theirs.exists() and not own.exists() else own


def load(path: str | os.PathLike[str] | None = None) -> Settings:
    """A missing file means no servers. Raises `UserError`, whose text never holds a value from the file."""
    path = Path(os.path.abspath(os.path.expanduser(path or default_path())))
    return parse(read_text(path, missing_ok=True), path)


def parse(text: str, path: Path) -> Settings:
    document = jsonc.loads(text, path)
    try:
        version = document.get("version", VERSION)
        if version != VERSION:
            newer = type(version) is int and version > VERSION
            raise ValueError(f"version {version} needs a newer mcptaint" if newer else '"version" must be 1')
        if "mcpServers" in document and "servers" not in document:
            raise ValueError('the servers belong under "servers", not "mcpServers"')
        entries = _field(document, "servers", dict)
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    servers = {}
    for name in sorted(entries):
        try:
            servers[name] = _server(name, entries[name])
        except ValueError as error:
            raise UserError(f"{path}: server {name!r}: {error}") from None
    return Settings(path, servers)


def _server(name: str, entry: Any) -> Server:
    if not name or SEPARATOR in name:
        raise ValueError(f"a name cannot be empty or hold {SEPARATOR}")
    if not isinstance(entry, dict):
        raise ValueError("must be an object")
    profiles, active = _field(entry, "profiles", dict), _field(entry, "active_profile", str)
    if active and active not in profiles:
        raise ValueError(f'"active_profile" is {active!r}, which is not among its "profiles"')
    profile, gateway = _field(profiles, active, dict), _field(entry, "gateway", dict)

    def replaced(key: str, kind: type) -> Any:
        return _field(entry if profile.get(key) is None else profile, key, kind)

    server = Server(
        name,
        all(_field(holder, "enabled", bool, True) for holder in (entry, gateway)),
        allow_tools=frozenset(_field(gateway, "allow_tools", list)),
        deny_tools=frozenset(_field(gateway, "deny_tools", list)),
        profiles=tuple(profiles),
        profile=active,
    )
    url, command = replaced("url", str), replaced("command", str)
    transport = _field(entry, "transport", str) or ("http" if url else "stdio")
    if transport in ("http", "sse"):
        try:
            origin(url)
        except ValueError:
            raise ValueError('"url" must be a URL that starts with http:// or https://') from None
        return server._replace(url=url, headers=_strings(entry, "headers") | _strings(profile, "headers"))
    if transport != "stdio":
        raise ValueError('"transport" must be "stdio" or "http"')
    if not command:
        raise ValueError('needs a "command" or a "url"')
    env = _strings(entry, "env") | _strings(profile, "env")
    return server._replace(command=(command, *replaced("args", list)), env=env)


def _field(holder: Mapping[str, Any], key: str, kind: type, default: Any = None) -> Any:
    value = holder.get(key)
    if value is None:
        return kind() if default is None else default
    if type(value) is not kind or (type(value) is list and not all(type(item) is str for item in value)):
        raise ValueError(f'"{key}" must be {_KINDS[kind]}')
    return value


def _strings(holder: Mapping[str, Any], key: str) -> dict[str, str]:
    values: dict[str, str] = _field(holder, key, dict)
    for name, value in values.items():
        if type(value) is not str:
            raise ValueError(f'"{name}" in "{key}" must be a string')
        if key == "headers" and not (name + value).isprintable():
            raise ValueError(f"the header {name!r} holds a line end or a control character")
    return values
