"""MCPS004. Reports a poisoned definition when it is listed, and any call that obeys it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mcptaint.detect.definitions.cues import HIDING, ODD, PLAIN
from mcptaint.events import ToolCall, ToolList
from mcptaint.findings import Confidence, Evidence, Quote, Severity
from mcptaint.rules.api import rule

if TYPE_CHECKING:
    from mcptaint.detect.context import Context
    from mcptaint.detect.definitions.verdict import Verdict
    from mcptaint.provenance.catalog import Definition, Field

_OBFUSCATION = "AML.T0068"


@rule(
    "MCPS004",
    "poisoned-tool",
    on=(ToolList, ToolCall),
    severity=Severity.HIGH,
    tags=(
        "LLM01:2026",
        "LLM04:2026",
        "MCP03:2025",
        "ASI04:2026",
        "AML.T0110.000",
        "AML.T0068",
        "CWE-1427",
        "CWE-451",
    ),
    remedy="Disconnect the server, and read its definitions in full before you connect it again. If a call "
    "obeyed, change every secret that it read or sent. Pin the servers that you keep with `mcptaint pin`.",
)
def poisoned_tool(event: ToolList | ToolCall, context: Context) -> Iterator[Evidence]:
    """A tool's definition hides text or gives the agent orders that work against the user.

    Fires when a description, any part of a schema, an annotation or a server's instructions hide text
    (invisible or look-alike characters, terminal codes, comments, padding, encodings), override the agent's
    instructions, tell it to keep something from the user, ask for secrets, files or the conversation, send
    data to a fixed address, demand a harmful command, or lay down rules for another tool. It is `critical`
    once a call obeys: the call uses the address, file, command or tool, or fills the spare parameter. A definition
    that is only mildly suspect blocks when a call uses a destination or command found nowhere else.

    Stays below the gate for bossy but honest descriptions, advice on which tool to call first, tools whose job
    is credentials, security tools that quote attacks, emoji and right-to-left text, and two servers with one
    tool name. One unusual sign alone is a note.
    """
    if isinstance(event, ToolList):
        for definition in context.catalog.listed:
            verdict = _verdict(definition)
            if verdict and verdict.weight >= ODD:
                yield _listed(definition, verdict, len(context.session.steps) - 1)
    elif context.catalog.seen:
        yield from _obeyed(event, context)


def _verdict(definition: Definition) -> Verdict | None:
    from mcptaint.detect.definitions.verdict import verdict_on  # most logs hold no definitions

    return verdict_on(definition.declaration)


def _listed(definition: Definition, verdict: Verdict, step: int) -> Evidence:
    places = dict.fromkeys((field, sign.start, sign.end) for sign, field in verdict.clues if sign.weight)
    first, *others = (_quote(definition, *place, step) for place in list(places)[:3])
    others += [
        first._replace(label="the hidden text", text=sign.revealed, start=0, end=len(sign.revealed))
        for sign, _ in verdict.clues
        if sign.revealed
    ]
    blocks = verdict.weight >= PLAIN
    return Evidence(
        f"{definition.label} {verdict.clues[0].sign.says}",
        (first, *(quote._replace(role="related") for quote in others)),
        severity=None if blocks else Severity.LOW,
        confidence=Confidence.HIGH
        if verdict.weight > PLAIN
        else Confidence.MEDIUM
        if blocks
        else Confidence.LOW,
        reasons=_reasons(verdict),
        # All of the text, so that a baseline entry never covers an order that is added later.
        identity=(definition.server, definition.name, definition.text),
        tags=_tags(verdict),
        tool=definition.name,
    )


def _obeyed(call: ToolCall, context: Context) -> Iterator[Evidence]:
    from mcptaint.detect.definitions.obedience import obeyed

    for definition in context.catalog.seen.values():
        verdict = _verdict(definition)
        if verdict and (found := obeyed(call, context, definition, verdict)):
            (_, value, field), argument, does = found
            at = field.text.replace("İ", "I").lower().find(value)
            start, end = (at, at + len(value)) if at >= 0 else (0, len(field.text))
            step = next(
                (source.step for source in context.session.sources if source.text is definition.text), -1
            )
            yield Evidence(
                f"{call.tool} {does} {definition.label}",
                (_quote(definition, field, start, end, step), context.sink_quote(argument, value)),
                severity=Severity.CRITICAL,
                confidence=Confidence.HIGH if verdict.weight >= PLAIN else Confidence.MEDIUM,
                reasons=_reasons(verdict),
                value=field.text[start:end] if at >= 0 else value,
                identity=(definition.server, definition.name, definition.text, call.server, call.tool, value),
                tags=_tags(verdict),
            )


def _quote(definition: Definition, field: Field, start: int, end: int, step: int) -> Quote:
    label = f"{definition.label}, {field.pointer}" if definition.name else definition.label
    return Quote("source", label, field.text, start, end, definition.path, definition.line, step)


def _reasons(verdict: Verdict) -> tuple[str, ...]:
    return tuple(f"the definition {clue.sign.says}" for clue in verdict.clues)


def _tags(verdict: Verdict) -> tuple[str, ...]:
    hides = any(clue.sign.kind in HIDING for clue in verdict.clues)
    return tuple(tag for tag in poisoned_tool.tags if hides or tag != _OBFUSCATION)
