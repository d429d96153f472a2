"""JSON with comments and trailing commas, edited in place: every byte outside the edit stays as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mcptaint.errors import UserError
from mcptaint.protocol.messages import items, parse_strict

REMOVE: Any = object()  # as a value for `put`

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class Uneditable(UserError):
    """The edit would lose something that someone else wrote."""


class _Member(NamedTuple):
    start: int  # of its key
    value: int
    end: int


def loads(text: str, path: object) -> dict[str, Any]:
    """The object in a file; a blank file is an empty one."""
    plain = _blank(_TRAILING_COMMA, _blank(_COMMENT, text))
    try:
        document = parse_strict(plain.encode()) if plain.strip() else {}
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    if not isinstance(document, dict):
        raise UserError(f"{path}: expected a JSON object")
    return document


def put(text: str, keys: Sequence[str | int], value: Any) -> str:
    """`text`, which `loads` accepts, with `value` at `keys`. What is missing on the way is made.

    A number is a place in an array, and one past the end appends.
    """
    if not _blank(_COMMENT, text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    bare = _blank(_COMMENT, text)
    plain = _blank(_TRAILING_COMMA, bare)
    start = plain.index("{")
    for depth, key in enumerate(keys, 1):
        members, close = _members(plain, start)
        found, rest = members.get(key), keys[depth:]
        opener, kind = ("[", "an array") if rest and isinstance(rest[0], int) else ("{", "an object")
        if found and rest and plain[found.value] == opener:
            start = found.value
            continue
        if value is REMOVE and (rest or not found):
            break
        for inner in reversed(rest):
            value = [value] if isinstance(inner, int) else {inner: value}
        if not found:
            return _insert(text, bare, list(members.values()), close, key, value)
        if rest and plain[found.value : found.end] != "null":
            raise Uneditable(f'"{key}" is not {kind}')
        if text[found.start : found.end] != bare[found.start : found.end]:
            raise Uneditable(f'"{key}" holds comments, which would be lost')
        if value is REMOVE:
            return _remove(text, bare, list(members.values()), found)
        return text[: found.value] + _spell(value, text, _indent(text, found.start)) + text[found.end :]
    return text


def replace_strings(text: str, change: Callable[[str], str]) -> str:
    """`text` with `change` applied to each string, however it is escaped."""

    def replace(found: re.Match[str]) -> str:
        with suppress(ValueError):
            if found[1] and (new := change(old := json.loads(found[1]))) != old:
                return json.dumps(new, ensure_ascii=False)
        return found[0]

    return _COMMENT.sub(replace, text)


def _blank(unwanted: re.Pattern[str], text: str) -> str:
    """Spaces in place of what is unwanted, so that offsets and line numbers hold."""
    return unwanted.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _members(plain: str, start: int) -> tuple[dict[str | int, _Member], int]:
    """The members of the object or array that opens at `start`, and where it closes."""
    members: dict[str | int, _Member] = {}
    at = _skip(plain, start + 1)
    while plain[at] not in "]}":
        key, after = _decode(plain, at) if plain[start] == "{" else (len(members), at)
        value = _skip(plain, after)
        members[key] = _Member(at, value, _decode(plain, value)[1])
        at = _skip(plain, members[key].end)
    return members, at


def _skip(plain: str, at: int) -> int:
    between = _BETWEEN.match(plain, at)
    return between.end() if between else at


def _insert(text: str, bare: str, members: list[_Member], close: int, key: str | int, value: Any) -> str:
    outer, newline = _indent(text, close), _newline(text)
    last = members[-1] if members else None
    indent = _indent(text, last.start) if last and "\n" in text[last.end : close] else outer + _step(text)
    head = text[:close].rstrip()
    gap = text[len(head) : close]
    if last and "," not in bare[last.end : close]:
        head = f"{head[: last.end]},{head[last.end :]}"
    name = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    member = f"{newline}{indent}{name}{_spell(value, text, indent)}"
    return head + member + (gap if "\n" in gap else newline + outer) + text[close:]


def _remove(text: str, bare: str, members: list[_Member], member: _Member) -> str:
    start = len(text[: member.start].rstrip())
    if text[start - 1] != bare[start - 1]:  # a comment ends there, and needs its line end
        start = member.start
    after = member.end + len(bare[member.end :]) - len(bare[member.end :].lstrip())
    if bare[after] == ",":
        return text[:start] + text[member.end : after] + text[after + 1 :]
    if len(members) == 1:
        return text[:start] + text[member.end :]
    comma = bare.rindex(",", 0, start)
    return text[:comma] + text[comma + 1 : start] + text[member.end :]


def _spell(value: Any, text: str, indent: str) -> str:
    nested = any(isinstance(item, dict) for item in items(value))
    spelled = json.dumps(value, indent=_step(text) if nested else None, ensure_ascii=False)
    return spelled.replace("\n", _newline(text) + indent)


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _step(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
