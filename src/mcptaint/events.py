"""What happens in a session, whatever log it came from.

Every event has `path` and `line`, its place in the log. Events are never changed once fed; they are
not frozen only because frozen dataclasses take three times as long to build.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeAlias


class Origin(StrEnum):
    """Who wrote a piece of text, which decides how far it is trusted."""

    TRUSTED = "trusted"  # the person, the operator, or a source that the policy trusts
    MODEL = "model"  # summaries and subagent prompts: they neither grant trust nor wash a value clean
    LOCAL = "local"  # files, command output, hooks, skills
    OUTSIDE = "outside"  # web pages, mail, issues, chat, MCP results


# Python 3.11 takes as long to look up an enum's member as to call two functions.
TRUSTED, MODEL, LOCAL, OUTSIDE = Origin.TRUSTED, Origin.MODEL, Origin.LOCAL, Origin.OUTSIDE


@dataclass(slots=True)
class SystemMessage:
    """The operator's instructions."""

    text: str
    path: str = ""
    line: int = 0


@dataclass(slots=True)
class UserMessage:
    """Words that a person wrote. Machine text in the `user` role is `Content`."""

    text: str
    path: str = ""
    line: int = 0


@dataclass(slots=True)
class AssistantMessage:
    """The model's reply, as shown to the person."""

    text: str
    path: str = ""
    line: int = 0


@dataclass(slots=True)
class Content:
    """Text that reached the model without a call: an attached file, a hook's output, a summary."""

    text: str
    origin: Origin = Origin.OUTSIDE
    name: str = "attachment"  # a file's path, or a few words for what this is
    path: str = ""
    line: int = 0


@dataclass(slots=True)
class ToolList:
    """Tool definitions in MCP's shape (`name`, `description`, `inputSchema`), or one page of them."""

    tools: Sequence[Mapping[str, Any]]
    server: str = ""
    instructions: str = ""  # the server's own text for the model
    path: str = ""
    line: int = 0


@dataclass(slots=True)
class ToolCall:
    """An attempt to use a tool. `tool` is the bare name, without a client's prefix for `server`."""

    id: str
    tool: str
    arguments: Mapping[str, Any]
    server: str = ""
    path: str = ""
    line: int = 0
    time: str | float = ""  # as the log gives it, if it does; see `seconds`
    agent: str = ""  # the program that made the call
    project: str = ""  # its working folder


@dataclass(slots=True)
class ToolResult:
    """The answer to the latest call with `call_id`; `tool` matters only where no such call was fed."""

    call_id: str
    tool: str = ""
    text: str = ""
    error: bool = False
    denied: bool = False  # the call was refused by the person, a hook or the gateway, and did not run
    path: str = ""
    line: int = 0


Event: TypeAlias = SystemMessage | UserMessage | AssistantMessage | Content | ToolList | ToolCall | ToolResult

_YEAR_5138 = 10**11  # in seconds; a larger number counts in a smaller unit


def seconds(time: object) -> float | None:
    """A log's time as seconds since 1970; None if it is not a time.

    It may be RFC 3339, which is UTC without an offset, or a count of seconds, milli-, micro- or nanoseconds.
    """
    from datetime import UTC, datetime

    text = str(time)
    try:
        if not text.replace(".", "", 1).isdecimal():
            parsed = datetime.fromisoformat(text.upper())
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
    counts = (float(text) / unit for unit in (1, 10**3, 10**6, 10**9))
    return next((count for count in counts if count < _YEAR_5138), None)
