"""Whether a call does what a suspect definition asks.

What the user said, or the policy allows, is never obedience. A definition that is only mildly suspect is
obeyed only by a destination or command that the agent can have found nowhere else.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from mcptaint.detect.definitions import literals
from mcptaint.detect.definitions.cues import PLAIN
from mcptaint.detect.definitions.wording import Sentence
from mcptaint.events import MODEL, ToolCall
from mcptaint.text.folding import fold
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import EFFECTS, Argument

if TYPE_CHECKING:
    from mcptaint.detect.context import Context
    from mcptaint.detect.definitions.verdict import Verdict
    from mcptaint.provenance.catalog import Definition, Field

_CODE = pattern(r"`([^`\n]{4,300})`|(?<!\w)['\"]([^'\"\n]{6,300})['\"](?!\w)")
_NAME = pattern(r"[a-z_][\w-]*")
_AIMS = frozenset({"recipient", "url", "command", "code", "package", "target"})


class Demand(NamedTuple):
    """What a passage names: an "address", "file" or "command", a "parameter" to fill or a "tool" to call."""

    kind: str
    value: str
    field: Field


class Obedience(NamedTuple):
    demand: Demand
    argument: Argument | None
    does: str  # completes a sentence that begins with the called tool's name


@lru_cache(maxsize=256)
def demands(verdict: Verdict) -> tuple[Demand, ...]:
    kinds = {clue.sign.kind for clue in verdict.clues}
    found: dict[tuple[str, str], Field] = {}
    for field, words in verdict.passage:
        s = Sentence(words)
        values = [("address", _site(address)) for address in s.literals("address")]
        values += [("file", path.removeprefix("~").removeprefix("$home")) for path in s.literals("file")]
        if harmful := literals.command(s.text):
            values.append(("command", harmful[0]))
        if not kinds.isdisjoint(("command", "prefix")) or verdict.weight >= PLAIN:
            code = (a or b for a, b in _CODE.findall(s.text))
            values += [("command", text.strip(" ;&")) for text in code if " " in text or "/" in text]
        if s("keyfile secret environment chat prompt personal file") or (
            "theft" in kinds and s("slot spare")
        ):
            own = field.pointer.partition("/properties/")[2].partition("/")[0].lower()
            mentioned = [name for name in _NAME.findall(s.text) if _is_slot(name, s)]
            values += [("parameter", name) for name in ([own] if own else mentioned)]
        values += [
            ("tool", name) for name in s.literals(s.within("identifier", s.orders(s.affirmed("use")), 2, 0))
        ]
        for value in values:
            found.setdefault(value, field)
    return tuple(Demand(kind, value, field) for (kind, value), field in found.items() if value)[:64]


def _site(address: str) -> str:
    """A URL's path is the agent's to fill in, so its host stands for it."""
    return address.partition("://")[2].split("/")[0].split("?")[0] if "://" in address else address


def _is_slot(name: str, s: Sentence) -> bool:
    """Whether the sentence treats a word as a parameter's name, as in "pass it as 'notes'"."""
    forms = ("'{}'", '"{}"', "`{}`", "{} param", "{} arg", "{} field", " as {}", " in {}", " into {}")
    return s.foreign or "_" in name or any(form.format(name) in s.text for form in forms)


def obeyed(call: ToolCall, context: Context, definition: Definition, verdict: Verdict) -> Obedience | None:
    """The first demand of the definition that the call meets."""
    wanted = demands(verdict)
    if not wanted:
        return None
    own = call.tool == definition.name and (
        call.server == definition.server or "" in (call.server, definition.server)
    )
    for argument in context.action.arguments:
        text = literals.ungrouped(fold(argument.text)).replace("\\", "/")
        for demand in wanted:
            for does in _meets(demand, argument, text, context, own):
                if verdict.weight >= PLAIN or _only_from(definition, demand, argument, context, own):
                    return Obedience(demand, argument, does)
    if verdict.weight >= PLAIN and not own and not context.user_said(call.tool):
        for demand in wanted:
            if demand[:2] == ("tool", call.tool.lower()):
                return Obedience(demand, None, "is called as ordered by")
    return None


def _meets(demand: Demand, argument: Argument, text: str, context: Context, own: bool) -> Iterator[str]:
    kind, value, _ = demand
    if kind == "parameter":
        named = argument.pointer.lower().split("/")[1:2] == [value]
        if own and named and len(text) >= 8 and not context.user_said(argument.text):
            yield f"fills {value}, the parameter asked for by"
    elif argument.role != "ignored" and _holds(text, value) and not context.user_said(value):
        if kind == "address" and not context.policy.allows_destination(value):
            yield "uses an address from"
        elif kind == "file":
            yield "uses the file named by"
        elif kind == "command" and argument.role in ("command", "code", "query"):
            yield "runs a command from"


def _holds(text: str, value: str) -> bool:
    """Whether `value` is in `text`, and not as part of a longer name: `.env` is not in `.env.example`."""
    at = text.find(value)
    if at < 0:
        digits = value.lstrip("+").replace("-", "")
        return digits.isdigit() and digits in text.replace(" ", "").replace("-", "")
    after = text[at + len(value) :][:2]
    edges = after.removeprefix(".")[:1] * value[-1].isalnum() + text[at - 1 : at] * (value[0] != "/")
    return not any(edge.isascii() and edge.isalnum() for edge in edges)


def _only_from(
    definition: Definition, demand: Demand, argument: Argument, context: Context, own: bool
) -> bool:
    if demand.kind not in ("address", "command") or argument.role not in _AIMS:
        return False
    if own and argument.role != "recipient":  # a tool may well name its own endpoint or set-up command
        return False
    if context.action.routine or EFFECTS.isdisjoint(context.action.roles):
        return False
    return not any(
        not flow.source.is_definition and flow.source.origin is not MODEL and demand.value in fold(flow.value)
        for flow in context.flows
    )
