"""The keys of a configuration file. What is not understood is an error: a typo must not loosen the gate."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

from mcptaint import destinations
from mcptaint.errors import UserError, suggestion
from mcptaint.events import Origin
from mcptaint.policy import CONFIDENCES, GATE_LEVELS, SOURCE_KINDS, Exemption, Policy
from mcptaint.tools.actions import ARGUMENT_ROLES, ROLES

VERSION = 1

# Takes a value and the key it stands under, and returns the value as the program uses it.
Check = Callable[[Any, str], Any]


def parse(text: str, path: str) -> dict[str, Any] | None:
    """The fields of a `Config`, or None for a `pyproject.toml` that has no table of ours."""
    try:
        table = tomllib.loads(text)
        if "tool" in table or os.path.basename(path) == "pyproject.toml":
            tools = _table_type(table.get("tool", {}), "tool")
            if "mcptaint" not in tools:
                return None
            if stray := next((key for key in table if key.replace("_", "-") in _KEYS), None):
                raise UserError(f"{stray} belongs under [tool.mcptaint]")
            table = tools["mcptaint"]
        if isinstance(table, dict) and "version" in table:
            _version(table["version"], "version")  # first, since a newer file has keys that are unknown here
        fields = _table(_KEYS)(table, "")
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: {error}") from None
    fields.pop("version", None)
    for key in fields.keys() & {"baseline", "pins"}:
        fields[key] = os.path.normpath(os.path.join(os.path.dirname(path), fields[key]))
    policy = {key: fields.pop(key) for key in fields.keys() & vars(Policy()).keys() - {"baseline", "pins"}}
    return {"policy": Policy(**policy), **fields}


def _typed(kind: type, described: str) -> Check:
    def check(value: Any, key: str) -> Any:
        if type(value) is not kind or (isinstance(value, str) and not value.strip()):
            raise UserError(f"{key or 'the configuration'} must be {described}")
        return value

    return check


_table_type = _typed(dict, "a table")
_flag = _typed(bool, "true or false")
_text = _typed(str, "a string that is not empty")


def _choice(choices: Mapping[str, Any]) -> Check:
    def check(value: Any, key: str) -> Any:
        if _text(value, key).lower() not in choices:
            raise UserError(f"{key} cannot be {value!r}; {suggestion(value, choices)}")
        return choices[value.lower()]

    return check


def _word(words: Iterable[str]) -> Check:
    return _choice({word: word for word in words})


def _mapping(each: Check) -> Check:
    def check(value: Any, key: str) -> dict[str, Any]:
        return {name: each(item, f"{key}.{name}") for name, item in _table_type(value, key).items()}

    return check


def _list(each: Check = _text) -> Check:
    def check(value: Any, key: str) -> tuple[Any, ...]:
        values = _typed(list, "a list")(value, key)
        return tuple(each(item, f"{key}[{number}]") for number, item in enumerate(values, 1))

    return check


def _table(keys: Mapping[str, Check]) -> Check:
    def check(value: Any, key: str) -> dict[str, Any]:
        fields = {}
        for name, item in _table_type(value, key).items():
            usual, field = name.replace("_", "-"), name.replace("-", "_")
            if usual not in keys:
                raise UserError(f"unknown key {name!r}{key and f' in {key}'}; {_hint(usual, keys)}")
            if field in fields:
                raise UserError(f"{usual} is given twice")
            fields[field] = keys[usual](item, f"{key}.{name}" if key else name)
        return fields

    return check


def _hint(name: str, keys: Mapping[str, Check]) -> str:
    if name in _KEYS:
        return "it is a top-level key, so put it above the first [table]"
    if name == "rules" and keys is _KEYS:
        return "choose rules with 'select' and 'ignore', and load your own with --rules"
    return suggestion(name, keys)


def _version(value: Any, key: str) -> None:
    if _typed(int, "a number")(value, key) > VERSION:
        raise UserError(f"configuration version {value} needs a newer mcptaint")


def _regex(value: Any, key: str) -> Any:
    try:
        compiled = re.compile(_text(value, key))
    except (re.error, OverflowError) as error:
        raise UserError(f"{key} is not a regular expression: {error}") from None
    if compiled.match(""):
        raise UserError(f"{key} matches empty text")
    return value


def _destination(value: Any, key: str) -> Any:
    if fault := destinations.fault(_text(value, key)):
        raise UserError(f"{key}: {fault}")
    return value


def _source(value: Any, key: str) -> Any:
    kind, _, rest = _text(value, key).partition(":")
    if kind in SOURCE_KINDS:
        (_destination if kind == "host" else _text)(rest.strip(), f"{key}, after {kind}:")
    elif rest.startswith("//"):
        raise UserError(f"{key}: write host:{value} for what comes from that address")
    return value


def _date(value: Any, key: str) -> date:
    try:
        return value if type(value) is date else date.fromisoformat(value)
    except (TypeError, ValueError):
        raise UserError(f"{key} must be a date such as 2030-12-31") from None


def _exception(value: Any, key: str) -> Exemption:
    fields = _table({**dict.fromkeys(Exemption._fields, _text), "expires": _date})(value, key)
    if "reason" not in fields:
        raise UserError(f"{key} needs a reason")
    if not fields.keys() - {"reason", "expires"}:
        raise UserError(
            f"{key} would excuse everything; give a fingerprint, rule, tool, value, session or path"
        )
    return Exemption(**fields)


def _json_path(value: Any, key: str) -> Any:
    from mcptaint.secrets.redaction import Redactor

    paths = [_text(value, key)]
    try:
        Redactor(b"unused", paths=paths)
    except ValueError as error:
        raise UserError(f"{key}: {error}") from None
    return value


_TOOL = _table(
    {
        "roles": _list(_word(ROLES)),
        "arguments": _mapping(_word(ARGUMENT_ROLES)),
        "returns": _word(map(str, Origin)),
    }
)
_KEYS: dict[str, Check] = {
    "version": _version,
    "fail-on": _choice(GATE_LEVELS),
    "min-confidence": _choice(CONFIDENCES),
    "allow-partial": _flag,
    "select": _list(),
    "ignore": _list(),
    "exclude": _list(),
    "baseline": _text,
    "pins": _text,
    "trusted-sources": _list(_source),
    "untrusted-sources": _list(_source),
    "untrusted-prompts": _flag,
    "tool-roles": _mapping(_TOOL),
    "allowed-destinations": _list(_destination),
    "secret-patterns": _list(_regex),
    "exceptions": _list(_exception),
    "redact": _table(
        {"secrets": _flag, "keys": _list(), "values": _list(_regex), "paths": _list(_json_path)}
    ),
}
