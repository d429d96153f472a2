"""The tool definitions that one session has seen.

A tool is known by its server and its name, so two servers never meet here. A list may be one page of many,
so a tool that is missing from a list is not forgotten. A server's instructions are a definition with no name.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mcptaint.events import ToolList

INSTRUCTIONS = ""  # the name under which a server's instructions are filed
_SCHEMA_WORDS = frozenset(
    "name title description inputSchema outputSchema annotations type properties required items default enum "
    "additionalProperties anyOf oneOf allOf format minimum maximum $schema $ref $defs "
    "object string number integer boolean array null".split()
)
_CACHE_CHARACTERS = 4_000_000


class Field(NamedTuple):
    """One string of a definition. For a key, `pointer` ends with that key."""

    pointer: str
    text: str
    is_key: bool = False

    @property
    def is_name(self) -> bool:
        return self.is_key or self.pointer == "/name"

    @property
    def parameter(self) -> str:
        """The innermost parameter that this string belongs to, if any."""
        _, within, rest = self.pointer.rpartition("/properties/")
        return rest.partition("/")[0] if within else ""


class Declaration:
    """What a definition says, whoever listed it. Sessions share it, so each is read once per process."""

    __slots__ = ("__weakref__", "fields", "raw", "text")

    def __init__(self, raw: Mapping[str, Any]) -> None:
        # A private copy with sorted keys: neither key order nor a caller's later edit can alter a result.
        self.raw: dict[str, Any] = json.loads(json.dumps(raw, sort_keys=True, default=dict))
        self.fields = tuple(_fields(self.raw))
        self.text = "\n".join(field.text for field in self.fields)


class Definition(NamedTuple):
    """A tool, or a server's instructions, as listed at one place in a log."""

    server: str
    name: str
    declaration: Declaration
    path: str = ""
    line: int = 0
    step: int = -1  # the list's position in its session

    @property
    def raw(self) -> Mapping[str, Any]:
        return self.declaration.raw

    @property
    def text(self) -> str:
        """Every string that the model sees, one to a line."""
        return self.declaration.text

    @property
    def label(self) -> str:
        if self.name == INSTRUCTIONS:
            return f"the instruction text of {self.server or 'the server'}"
        return (
            f"the definition of {self.server}/{self.name}"
            if self.server
            else f"the definition of {self.name}"
        )


class Catalog:
    """Call `update` with each list before the rules see it."""

    def __init__(self, pins: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.pins = pins
        self.listed: list[Definition] = []  # the latest list, changed or not
        # A replaced definition stays here, because the model has read it.
        self.seen: list[Definition] = []
        self._first: dict[tuple[str, str], list[Definition]] = {}
        self._current: dict[tuple[str, str], Definition] = {}
        self._by_name: dict[str, Definition] = {}

    def update(self, event: ToolList, step: int = -1) -> list[Definition]:
        """File a list, and return those of its definitions that are new or changed."""
        self.listed = definitions(event, step)
        fresh = []
        introduced = set()
        for definition in self.listed:
            server, name, declaration = definition[:3]
            key = server, name
            known = self._current.get(key)
            if known is None:
                introduced.add(key)
                self._first[key] = [definition]
            elif known.declaration is declaration or known.raw == declaration.raw:
                continue
            elif key in introduced:
                self._first[key].append(definition)  # one name twice in one list is no change over time
            self._current[key] = self._by_name[name] = definition
            fresh.append(definition)
        self.seen += fresh
        return fresh

    def get(self, server: str, tool: str) -> Definition | None:
        """The latest definition of a tool. Where the call or the list named no server, the name decides."""
        if tool == INSTRUCTIONS:
            return None
        found = self._current.get((server, tool))
        return found or (self._current.get(("", tool)) if server else self._by_name.get(tool))

    def first(self, server: str, tool: str) -> list[Definition]:
        """How a tool was defined in the first list that had it."""
        return self._first.get((server, tool), [])


def definitions(event: ToolList, step: int) -> list[Definition]:
    """The definitions in a list, the server's instructions first."""
    server, path, line = event.server, event.path, event.line
    return [
        Definition(server, name, _declarations.get(name, raw), path, line, step)
        for name, raw in entries(event)
    ]


def entries(event: ToolList) -> list[tuple[str, Mapping[str, Any]]]:
    """Each definition in a list with its name, unread."""
    named = [(str(tool.get("name") or "(unnamed)"), tool) for tool in event.tools]
    return [(INSTRUCTIONS, {"instructions": event.instructions}), *named] if event.instructions else named


class _Declarations:
    """A bounded cache. Comparing two dicts is several times cheaper than making a key of one."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], list[Declaration]] = {}
        self._size = 0

    def get(self, name: str, raw: Mapping[str, Any]) -> Declaration:
        key = name, str(raw.get("description") or raw.get("instructions"))
        variants = self._known.get(key, [])
        for declaration in variants:
            if declaration.raw == raw:
                return declaration
        declaration = Declaration(raw)
        self._size += len(declaration.text) + 200
        if self._size > _CACHE_CHARACTERS:
            self._known, self._size = {}, 0
        self._known[key] = [declaration, *variants[:3]]
        return declaration


_declarations = _Declarations()


def _fields(raw: Mapping[str, Any]) -> Iterator[Field]:
    """Strings and keys at any depth, the name and description first. Icons never reach the model."""
    order = sorted(raw.keys() - {"icons"}, key=lambda key: (key == "name", key == "description", key))
    stack = [("", key, raw[key]) for key in order]
    while stack:
        parent, key, value = stack.pop()
        pointer = f"{parent}/{key[:80]}"
        if not key.isdigit() and (key not in _SCHEMA_WORDS or parent.endswith("/properties")):
            yield Field(pointer, key, is_key=True)
        if isinstance(value, str):
            if value and (value not in _SCHEMA_WORDS or not parent):
                yield Field(pointer, value)
        elif isinstance(value, dict):
            stack += [(pointer, k, v) for k, v in reversed(value.items())]
        elif isinstance(value, list):
            stack += [(pointer, str(i), value[i]) for i in reversed(range(len(value)))]
