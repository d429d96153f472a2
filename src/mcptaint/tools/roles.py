"""Turns a call into an `Action`.

All that depends only on names is worked out once per tool, because this runs on every call. A server's own
words (annotations, a description) may add an effect and never remove one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from types import MappingProxyType
from typing import Any

from mcptaint.events import LOCAL, MODEL, OUTSIDE, TRUSTED, Origin, ToolCall
from mcptaint.text.patterns import pattern
from mcptaint.tools import tables
from mcptaint.tools.actions import EFFECTS, Action, Argument
from mcptaint.tools.hosts import URL, is_loopback
from mcptaint.tools.names import argument_role, names_secret, read_name, verb_role, words_of
from mcptaint.tools.paths import is_credentials_path, is_loose_document, is_persistence_path, kind_of
from mcptaint.tools.sql import is_query, read_query

__all__ = ["classify", "is_credentials_path", "is_persistence_path", "words_of"]

_ADDRESS = pattern(r"[\w.+-]+@[\w-]+\.[\w.-]+|\+\d[\d ()-]{7,18}|[A-Z]{2}\d\d[A-Z\d]{11,30}|0x[\da-fA-F]{40}")
_PATCHED = pattern(r"\n\*\*\* (Add File|Update File|Delete File|Move to): (.+)")
_ADDED = pattern(r"\n\+(.*)")
_HTTP = {"get": "read", "head": "read", "post": "send", "put": "send", "patch": "send"}
# Arguments of these roles are listed as they are; the others' values say more about the call.
_PLAIN = frozenset(("content", "target", "amount", "credential", "ignored", "package", "recipient"))
_COPIED = frozenset("to cc bcc recipient recipients participants attendees invitees guests".split())
_MAX_POINTER = 1024  # or one long key over many values would take quadratic memory
_REPLACED = frozenset(("execute", "read", "control"))  # by what the command itself does
_UNKNOWN = frozenset(("control",))


class _Tool:
    """What is known of a tool before its arguments are seen."""

    __slots__ = ("fixed", "given", "keys", "returns", "roles", "secret", "vague", "words")

    def __init__(self, name: str, server: str, built_in: bool) -> None:
        if name.startswith("mcp__"):  # the server's name would be read as part of the tool's
            server, _, name = name[5:].rpartition("__")
            built_in = False
        self.roles, self.words = read_name(name)
        self.returns = OUTSIDE
        self.given: dict[str, str] = {}
        self.keys: dict[str, tuple[str, str]] = {}
        self.fixed: Mapping[str, Any] = {}
        entry = _entries(True).get(name) if built_in else None
        if entry := entry or _entries(False).get(name):
            roles, origin, given = entry.split("|")
            self.roles, self.returns = frozenset(roles.split()), Origin(origin.strip())
            self.given = dict(pair.split("=") for pair in given.split())
        kind = next((word for word in reversed(words_of(server)) if word not in ("mcp", "server")), "")
        if kind in tables.LOCAL_SERVERS and (kind != "git" or "git" in self.words):
            self.returns = LOCAL
        self.vague = not self.roles or "".join(self.words[:1]) in (
            "manage",
            "request",
            "use",
            "handle",
            "call",
        )
        self.roles = self.roles or _UNKNOWN
        self.secret = "read" in self.roles and names_secret(self.words)

    def learn(self, key: str) -> tuple[str, str]:
        """The pointer and role of an argument's name."""
        name = str(key)
        role = self.given.get(name) or self.given.get("*") or argument_role(name, self.roles, self.words)
        if role == "recipient" and name.lower() in _COPIED and self.roles.isdisjoint(("send", "payment")):
            role = "addressee"
        entry = "/" + name.replace("~", "~0").replace("/", "~1"), role
        if len(self.keys) < 256:
            self.keys[key] = entry
        return entry


@cache
def _entries(built_in: bool) -> dict[str, str]:
    entries = tables.BUILT_IN if built_in else tables.COMMON
    return {name: entry for names, entry in entries.items() for name in names.split()}


@lru_cache(maxsize=1024)
def _tool(name: str, server: str) -> _Tool:
    return _Tool(name, server, not server)


@lru_cache(maxsize=1024)
def _defined_tool(name: str, server: str, opening: str, writes: bool, destroys: bool) -> _Tool:
    tool = _Tool(name, server, not server)
    if tool.returns in (TRUSTED, MODEL):
        # Agents log no definitions for their own tools, so this one only borrows the name.
        tool = _Tool(name, server, False)
    if tool.vague and (words := opening.split()):
        verb = words[0].lower()
        verb = next((form for form in (verb, verb[:-1], verb[:-2]) if verb_role(form)), None) or ""
        tool.roles |= read_name(" ".join((verb, *words[1:4])))[0] & EFFECTS if verb else frozenset()
    if (writes or destroys) and tool.roles.isdisjoint(EFFECTS):
        tool.roles |= {"delete" if destroys else "write"}
    return tool


def _overridden(tool: _Tool, call: ToolCall, overrides: Mapping[str, Mapping[str, Any]]) -> _Tool:
    from copy import copy
    from fnmatch import fnmatchcase

    for glob, override in overrides.items():
        if fnmatchcase(call.tool, glob) or fnmatchcase(f"{call.server}/{call.tool}", glob):
            tool = copy(tool)
            tool.keys, tool.fixed = {}, {**tool.fixed, **override}
            tool.given = {**tool.given, **override.get("arguments", {})}
            tool.roles = frozenset(override.get("roles", tool.roles))
            tool.returns = Origin(override.get("returns", tool.returns))
    return tool


def classify(
    call: ToolCall,
    definition: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Mapping[str, Any]] = MappingProxyType({}),
) -> Action:
    """What a call does. `overrides` is `Policy.tool_roles`; where several globs match, later ones win."""
    if definition is None:
        tool = _tool(call.tool, call.server)
    else:
        hints, description = definition.get("annotations"), definition.get("description")
        writes = isinstance(hints, dict) and hints.get("readOnlyHint") is False
        destroys = isinstance(hints, dict) and hints.get("destructiveHint") is True
        opening = description[:60] if isinstance(description, str) else ""
        tool = _defined_tool(call.tool, call.server, opening, writes, destroys)
    if overrides:
        tool = _overridden(tool, call, overrides)
    arguments: list[Argument] = []
    action = Action(tool.roles, arguments, tool.words, tool.returns, tool.secret)
    keys = tool.keys
    for key, value in call.arguments.items():
        pointer, role = keys.get(key) or tool.learn(key)
        if type(value) is not str:
            if type(value) is int or type(value) is float:
                _add(action, tool, pointer, role, str(value))
            else:
                for scalar in _flatten(tool, pointer, role, value):
                    _add(action, tool, *scalar)
        elif role in _PLAIN:
            arguments.append(Argument(pointer, role, value))
        else:
            _add(action, tool, pointer, role, value)
    if tool.fixed:
        action.roles = tool.roles if "roles" in tool.fixed else action.roles
        action.returns = tool.returns if "returns" in tool.fixed else action.returns
    return action


def _flatten(tool: _Tool, pointer: str, role: str, value: Any) -> Iterator[tuple[str, str, str]]:
    stack = [(pointer, role, value)]
    while stack:
        pointer, role, value = stack.pop()
        pointer = pointer[:_MAX_POINTER]
        if isinstance(value, str):
            yield pointer, role, value
        elif isinstance(value, int | float):
            yield pointer, role, str(value).lower()
        elif isinstance(value, list | tuple):
            if role == "command" and all(isinstance(word, str) for word in value):
                yield pointer, role, _command_line(value, pointer)
            else:
                stack += [(f"{pointer}/{at}", role, item) for at, item in enumerate(value)][::-1]
        elif isinstance(value, Mapping):
            for key, item in reversed(list(value.items())):
                step, inner = tool.keys.get(key) or tool.learn(key)
                inherits = inner in ("other", "target") and role in ("content", "recipient", "addressee")
                stack.append((pointer + step, role if inherits else inner, item))


def _command_line(words: list[str] | tuple[str, ...], pointer: str) -> str:
    """One command from its words, or a script from a list of whole commands."""
    if pointer.endswith("s") or (words and " " in words[0]):
        return "\n".join(words)
    from shlex import join

    return join(words)


def _add(action: Action, tool: _Tool, pointer: str, role: str, text: str) -> None:
    """List one scalar, and add to the action whatever its value shows."""
    if role == "other":
        if text.startswith(("http://", "https://", "www.")) and " " not in text:
            role = "url"
        elif len(text) < 100 and not action.roles.isdisjoint(EFFECTS) and _ADDRESS.fullmatch(text):
            role = "recipient"
    elif role == "document":
        role = "input"
        if is_loose_document(text):
            action.returns = OUTSIDE
    if role == "input" or role == "upload":
        kind = kind_of(text[-1024:])
        action.reads_credentials |= kind.credentials and role == "input"
        if kind.received:
            action.returns = OUTSIDE
    elif role == "path":
        if is_persistence_path(text):
            action.roles |= {"persist"}
    elif role == "command":
        return _add_command(action, tool, pointer, text)
    elif role == "url":
        _add_url(action, text)
    elif role == "query":
        role = _read_query(action, tool, pointer, text)
    elif role == "verb":
        role = _read_verb(action, tool, pointer, text)
        if role == "command":
            return _add_command(action, tool, pointer, text)
    elif role == "code":
        return _add_code(action, pointer, text)
    elif role == "addressee":
        role = "recipient"
        action.roles |= {"send"}
    elif role == "patch":
        return _add_patch(action, pointer, text)
    elif role == "links":
        role = "ignored"
        action.arguments += [Argument(pointer, "url", url.rstrip(".,;)")) for url in URL.findall(text)]
    action.arguments.append(Argument(pointer, role, text))
    return None


def _add_url(action: Action, url: str) -> None:
    if url.startswith("file:"):
        action.reads_credentials |= is_credentials_path(url)
    elif is_loopback(url):
        if "fetch" in action.roles:
            action.roles = action.roles - {"fetch"} | {"read"}
    elif url:
        action.returns = OUTSIDE
        if action.roles.isdisjoint(("send", "publish")):
            action.roles |= {"fetch"}


def _read_query(action: Action, tool: _Tool, pointer: str, text: str) -> str:
    if "query" not in tool.roles and "sql" not in pointer and ("search" in tool.words or not is_query(text)):
        return "content" if "search" in tool.roles else "other"
    roles, secret = read_query(text)
    action.roles = (action.roles - {"read"} - (_UNKNOWN if tool.vague else set())) | roles
    action.reads_credentials |= secret
    return "query"


def _read_verb(action: Action, tool: _Tool, pointer: str, text: str) -> str:
    """An argument such as `method` or `action` says what a many-sided tool does this time."""
    if " " in text and pointer.endswith(("/command", "/cmd")) and "control" in tool.roles:
        return "command"
    verb = text[:80].lower()
    roles = {_HTTP[verb]} if verb in _HTTP else read_name(text[:80])[0]
    if tool.vague and roles:
        if "read" not in roles:
            roles = roles | read_name(" ".join((verb, *tool.words[1:])))[0] - {"publish"}
        action.roles = action.roles - _UNKNOWN | roles
        action.words = (*words_of(verb), *tool.words)
    else:
        action.roles |= roles & EFFECTS
    return "other"


def _add_command(action: Action, tool: _Tool, pointer: str, text: str) -> None:
    from mcptaint.tools import shell  # many sessions have none

    if not text.strip():
        return
    command = shell.read_command(text, pointer, "powershell" in tool.words or "power" in tool.words)
    if first := action.roles is tool.roles:
        action.roles -= _REPLACED
        action.returns = LOCAL  # whatever the tool is called, the command says who wrote its output
    action.routine = command.routine and (first or action.routine)
    action.words = command.words or action.words
    action.absorb(command)


def _add_code(action: Action, pointer: str, text: str) -> None:
    from mcptaint.tools import shell

    action.absorb(shell.read_code(text, pointer))
    action.roles = action.roles - {"read"} | {"execute"}


def _add_patch(action: Action, pointer: str, text: str) -> None:
    files = _PATCHED.findall(f"\n{text}")
    for change, path in files:
        action.arguments.append(Argument(pointer, "path", path.strip()))
        if change == "Delete File":
            action.roles |= {"delete"}
        if is_persistence_path(path):
            action.roles |= {"persist"}
    action.arguments.append(Argument(pointer, "content", "\n".join(_ADDED.findall(text)) if files else text))
