"""Which tools the client is shown. The first reason that applies decides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mcptaint.live.gateway.config import Server
from mcptaint.protocol.messages import member


class Tool(NamedTuple):
    name: str  # as the client gets it
    exposed: bool
    reason: str
    definition: Mapping[str, Any]  # as the server listed it


def review(server: Server, definitions: Sequence[Any], flagged: Mapping[str, str]) -> dict[str, Tool]:
    """A server's tools by their bare names, sorted. `flagged` gives the reason for those that a rule stops."""
    named = [tool for tool in definitions if isinstance(member(tool, "name"), str) and tool["name"]]
    uses = Counter(server.exposed(tool["name"]) for tool in named)
    tools = {}
    for definition in sorted(named, key=lambda tool: tool["name"]):
        name = definition["name"]
        # One bad definition would make a strict client reject the whole list.
        fault = (
            "duplicate" if uses[server.exposed(name)] > 1 else "" if _is_sound(definition) else "malformed"
        )
        exposed, reason = _verdict(server, definition, flagged.get(name, fault))
        tools[name] = Tool(server.exposed(name), exposed, reason, definition)
    return tools


def named_by(pattern: str, server: Server, tools: Iterable[Tool]) -> list[Tool]:
    return [tool for tool in tools if server.is_named(tool.definition["name"], [pattern])]


def _verdict(server: Server, definition: Mapping[str, Any], fault: str) -> tuple[bool, str]:
    name, hints = definition["name"], definition.get("annotations")
    # The bare name can mean nothing else in a server's own list, and ignoring it would expose the tool.
    if server.is_named(name, (*server.deny_tools, *map(server.qualified, server.deny_tools))):
        return False, "denylist"
    if fault:
        return False, fault
    if server.is_named(name, server.allow_tools):
        return True, "allowlist"
    if member(hints, "destructiveHint") is True:
        return False, "destructive"
    if member(hints, "readOnlyHint") is True or member(hints, "readOnly") is True:
        return True, "read-only"
    return False, "unknown-risk"


def _is_sound(definition: Mapping[str, Any]) -> bool:
    schema, hints = definition.get("inputSchema"), definition.get("annotations")
    return (
        member(schema, "type") == "object"
        and all(isinstance(definition.get(key), str | None) for key in ("description", "title"))
        and all(
            isinstance(definition.get(key), dict | None) for key in ("annotations", "outputSchema", "_meta")
        )
        and isinstance(member(schema, "properties"), dict | None)
        and isinstance(member(schema, "required"), list | None)
        and all(
            isinstance(value, bool | None) for key, value in (hints or {}).items() if key.endswith("Hint")
        )
    )
