"""The list of servers, in mcpocket's format. Values are literal, and unknown keys are left alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.config import jsonc
from mcptaint.errors import UserError, suggestion
from mcptaint.files import read_text
from mcptaint.live import storage
from mcptaint.live.client.connections import origin
from mcptaint.live.state import state_folder

VERSION = 1
SEPARATOR = "__"
GATEWAY_KEYS = {"enabled", "allow_tools", "deny_tools"}
NO_SERVERS = "has no servers; add one with `mcptaint gateway add`"
_LONGEST_NAME = 64  # model APIs demand ^[A-Za-z0-9_-]{1,64}$ of a tool's name
_LONGEST_PREFIX = 50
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
    cwd: str = ""
    pass_env: tuple[str, ...] = ()

    @property
    def prefix(self) -> str:
        return _valid(self.name, _LONGEST_PREFIX, 24)

    def exposed(self, tool: str) -> str:
        """The name that the client gets. It depends on no other tool, so it stays as lists change."""
        room = _LONGEST_NAME - len(self.prefix + SEPARATOR)
        return self.prefix + SEPARATOR + _valid(tool, room, room)

    def is_named(self, tool: str, patterns: Iterable[str]) -> bool:
        """Whether a name or a glob stands for this tool, as the client or the server spells it."""
        names = self.qualified(tool), self.exposed(tool)
        return any(name == glob or fnmatchcase(name, glob) for glob in patterns for name in names)

    def qualified(self, name: str) -> str:
        return f"{self.name}{SEPARATOR}{name}"

    def connects_like(self, other: Server) -> bool:
        fields = ("url", "headers", "command", "env", "profile", "cwd", "pass_env")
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
        """The server's name and the rest of `server__tool`."""
        start, _, name = qualified.partition(SEPARATOR)
        if start in self.servers:
            return start, name
        if name.startswith("_") and f"{start}_" in self.servers:
            return f"{start}_", name[1:]
        return next((server.name for server in self.servers.values() if server.prefix == start), start), name


def _valid(name: str, longest: int, shortened: int) -> str:
    """A name that has to change ends in a digest of itself, which keeps it apart from its neighbours."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name)
    if plain == name and len(name) <= longest:
        return name
    return f"{plain.lstrip('-')[: shortened - 9] or 'x'}-{storage.digest(name)[:8]}"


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
            servers[name] = _server(name, entries[name], path.parent)
        except ValueError as error:
            raise UserError(f"{path}: server {name!r}: {error}") from None
    return Settings(path, servers)


def in_every_profile(text: str, path: Path) -> Iterator[Server]:
    """Each server with no profile, and with each of its profiles that can be used."""
    for name, entry in _field(jsonc.loads(text, path), "servers", dict).items():
        for profile in ("", *_field(entry, "profiles", dict)):
            with suppress(ValueError):
                yield _server(name, entry | {"active_profile": profile}, path.parent)


def _server(name: str, entry: Any, folder: Path) -> Server:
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
    cwd = replaced("cwd", str)
    return server._replace(
        command=(command, *replaced("args", list)),
        env=_strings(entry, "env") | _strings(profile, "env"),
        cwd=cwd and os.path.normpath(folder / os.path.expanduser(cwd)),
        pass_env=tuple(replaced("pass_env", list)),
    )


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
