"""Whether and how a definition differs from the one that was approved."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from mcptaint.detect.definitions.hiding import INVISIBLE
from mcptaint.detect.definitions.seals import sealed_like
from mcptaint.provenance.catalog import INSTRUCTIONS
from mcptaint.text.patterns import pattern

_UNSEEN = pattern(f"[{INVISIBLE}\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_PADDING = pattern(r" {20,}")


def pinned(pins: Mapping[str, Mapping[str, Any]], server: str, name: str) -> Mapping[str, Any] | None:
    """The approved form of one definition, if there is one."""
    entry = pins.get(server, {})
    if name == INSTRUCTIONS:
        return {"instructions": entry["instructions"]} if entry.get("instructions") else None
    tool: Mapping[str, Any] | None = entry.get("tools", {}).get(name)
    return tool


def same(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether two definitions differ in nothing but order."""
    return old == new or outline(old) == outline(sealed_like(new, old))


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

    old = old or {}
    lines = difflib.unified_diff(
        outline(old), outline(sealed_like(new, old)), before, "now", n=1, lineterm=""
    )
    return _PADDING.sub(lambda run: f"[{len(run[0])} spaces]", visible("\n".join(lines)))


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def visible(text: str) -> str:
    """JSON text with its invisible characters escaped."""
    return _UNSEEN.sub(lambda found: json.dumps(found[0])[1:-1], text)
