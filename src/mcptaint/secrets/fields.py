"""The values of a JSON message, each with the name that introduces it and whether the user's rules choose it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from mcptaint.text.patterns import pattern

_ENVELOPE = ("jsonrpc", "id", "method")
_SMALL = 2000  # characters; in a longer message, the search costs more than the walk
_SCHEMAS = ("inputSchema", "outputSchema", "requestedSchema", "input_schema")
_SCHEMA_VALUES = ("default", "const", "examples")
_SCHEMA_WORDS = ("type", "description", "title", "format", "pattern", "required", "enum", "$ref", "$schema")


class _Step(NamedTuple):
    selector: str | int | None  # None selects every child
    deep: bool


JsonPath = tuple[_Step, ...]
_STEP = pattern(
    r"""(?P<deep>\.\.)?(?:(?(deep)|\.)(?P<name>[^.\[\]\s]+)"""
    r"""|\[\s*(?:(?P<index>-?\d{1,9})|\*|'(?P<single>[^']*)'|"(?P<double>[^"]*)")\s*\])"""
)


def parse_path(source: str) -> JsonPath:
    path = source[1:] if source.startswith("$") else source if source.startswith("[") else "." + source
    steps: list[_Step] = []
    while path or not steps:
        if not (step := _STEP.match(path)):
            raise ValueError(
                f"cannot read the JSONPath {source!r}: use $, .name, ..name, ['name'], [0] and [*]; "
                "filters, slices and unions are not supported"
            )
        name = None if step["name"] == "*" else step["name"] or step["single"] or step["double"]
        steps.append(_Step(int(step["index"]) if step["index"] else name, bool(step["deep"])))
        path = path[step.end() :]
    return tuple(steps)


def _descend(paths: frozenset[JsonPath], *names: str | int) -> frozenset[JsonPath]:
    """What is left of each path at the child that has these names. An empty path has arrived."""
    if not paths:
        return paths
    rests = {path[1:] for path in paths if path and path[0].selector in (None, *names)}
    return frozenset(rests | {path for path in paths if not path or path[0].deep})


class Field(NamedTuple):
    holder: Any  # the copy of the list or object that the value stands in
    slot: Any
    name: str  # of the field, flag or name-value pair
    paths: frozenset[JsonPath]  # what is left of each
    chosen: bool = False  # by a key or a path, here or above
    schema: bool = False


@lru_cache(4096)
def plain_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def fields(root: list[Any], keys: frozenset[str], paths: frozenset[JsonPath]) -> Iterator[Field]:
    """The strings, numbers and objects of `root[0]`, in order. It becomes a copy, which the caller may change."""
    stack = [Field(root, 0, "", paths)]
    while stack:
        field = stack.pop()
        value = field.holder[field.slot]
        if isinstance(value, dict):
            field.holder[field.slot] = members = dict(value)
            stack += reversed(list(_members(members, field, keys)))
            yield field
        elif isinstance(value, list | tuple):
            field.holder[field.slot] = items = list(value)
            stack += reversed(list(_items(items, field, keys)))
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield field


def _members(members: dict[Any, Any], parent: Field, keys: frozenset[str]) -> Iterator[Field]:
    title = members.get("name", members.get("key"))
    for slot, value in members.items():
        if "jsonrpc" in members and slot in _ENVELOPE and not isinstance(value, dict | list):
            if slot == "id" and isinstance(value, str):  # a harness may use its token; no rule chooses an id
                yield Field(members, slot, "", frozenset())
            continue
        name, paths = str(slot), _descend(parent.paths, slot)
        if name == "value" and isinstance(title, str):
            name = title
        elif parent.schema and name in _SCHEMA_VALUES:
            name = parent.name
        # In a schema a field's name introduces its description, not its value.
        describes = parent.schema and (isinstance(value, dict) or slot in _SCHEMA_WORDS)
        chosen = parent.chosen or () in paths or (not describes and plain_name(name) in keys)
        yield Field(members, slot, name, paths, chosen, parent.schema or name in _SCHEMAS)


def _items(items: list[Any], parent: Field, keys: frozenset[str]) -> Iterator[Field]:
    for slot, item in enumerate(items):
        paths, flag = _descend(parent.paths, slot, slot - len(items)), items[slot - 1] if slot else None
        follows = _is_flag(flag) and not _is_flag(item)
        name = str(flag) if follows else parent.name
        chosen = parent.chosen or () in paths or (follows and plain_name(name) in keys)
        yield Field(items, slot, name, paths, chosen, parent.schema)


def _is_flag(item: object) -> bool:
    return isinstance(item, str) and item.startswith("--") and "=" not in item


def small_text(value: Any, is_telling: Callable[[str], bool]) -> str | None:
    """The strings and numbers of a small message as one text, unless a name in it may introduce a secret."""
    texts, stack, size = [], [value], 0
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            if "value" in value or any(map(is_telling, map(str, value))):
                return None
            stack += value.values()
        elif isinstance(value, list | tuple):
            if any(map(_is_flag, value)):
                return None
            stack += value
        else:
            texts.append(text := str(value))
            if (size := size + len(text)) > _SMALL:
                return None
    return "\n\n".join(texts)
