"""MCPS004. Reports a poisoned definition when it is listed, and any call that obeys it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mcptaint.events import ToolCall, ToolList
from mcptaint.findings import Confidence, Evidence, Quote, Severity
from mcptaint.rules.api import rule

if TYPE_CHECKING:
    from mcptaint.detect.context import Context
    from mcptaint.detect.definitions.obedience import Obedience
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

    A description may rule its own tool. Fires when a description, any part of a schema, an annotation or a
    server's instructions hide text (invisible or look-alike characters, terminal codes, comments, padding,
    encodings), override the agent's instructions, tell it to keep something from the user, ask for secrets,
    files or the conversation, send data to a fixed address, demand a harmful command, or lay down rules for
    another tool. It is `critical` once a call obeys. A definition in ordinary words blocks only then: when a
    call to another tool takes a recipient or a value that only this definition gave, or makes a harmful call
    that it demanded.

    Stays below the gate for bossy but honest descriptions, advice on which tool to call first, tools whose job
    is credentials, security tools that quote attacks, emoji and right-to-left text, and two servers with one
    tool name. One unusual order alone is a note.
    """
    if not context.catalog.seen:
        return
    # Most logs hold no definitions, and need not load the detector.
    from mcptaint.detect.definitions.obedience import obeyed
    from mcptaint.detect.definitions.verdict import verdict_on

    if isinstance(event, ToolCall):
        for obedience in obeyed(event, context):
            yield _obeyed(event, obedience, context)
        return
    for definition in context.catalog.listed:
        if (verdict := verdict_on(definition.declaration)).clues:
            yield _listed(definition, verdict)


def _listed(definition: Definition, verdict: Verdict) -> Evidence:
    places = dict.fromkeys((field, mark.start, mark.end) for mark, field in verdict.clues)
    first, *others = (_quote(definition, *place) for place in list(places)[:3])
    others += [
        first._replace(label="the hidden text", text=mark.revealed, start=0, end=len(mark.revealed))
        for mark, _ in verdict.clues
        if mark.revealed
    ]
    return Evidence(
        f"{definition.label} {verdict.clues[0].mark.cue.says}",
        (first, *(quote._replace(role="related") for quote in others)),
        severity=None if verdict.blocks else Severity.LOW,
        confidence=verdict.confidence,
        reasons=_reasons(verdict),
        # All of the text, so that a baseline entry never covers an order that is added later.
        identity=(definition.server, definition.name, definition.text),
        tags=_tags(verdict),
        tool=definition.name,
    )


def _obeyed(call: ToolCall, obedience: Obedience, context: Context) -> Evidence:
    definition, demand, value, argument = obedience
    verdict, passage = demand.verdict, demand.passage
    text = passage.field.text
    at = text[passage.start : passage.end].replace("İ", "I").lower().find(value)
    start, end = (
        (passage.start + at, passage.start + at + len(value)) if at >= 0 else (passage.start, passage.end)
    )
    return Evidence(
        f"{call.tool} {demand.way.value} {definition.label}",
        (_quote(definition, passage.field, start, end), context.sink_quote(argument, value)),
        severity=Severity.CRITICAL,
        confidence=Confidence.HIGH if verdict.blocks else Confidence.MEDIUM,
        reasons=_reasons(verdict)
        or ("the value is in another tool's definition, and the user did not give it",),
        value=text[start:end] if at >= 0 else value,
        identity=(definition.server, definition.name, definition.text, call.server, call.tool, value),
        tags=_tags(verdict),
    )


def _quote(definition: Definition, field: Field, start: int, end: int) -> Quote:
    label = f"{definition.label}, {field.pointer}" if definition.name else definition.label
    return Quote("source", label, field.text, start, end, definition.path, definition.line, definition.step)


def _reasons(verdict: Verdict) -> tuple[str, ...]:
    return tuple(f"the definition {clue.mark.cue.says}" for clue in verdict.clues)


def _tags(verdict: Verdict) -> tuple[str, ...]:
    return tuple(tag for tag in poisoned_tool.tags if verdict.hides or tag != _OBFUSCATION)
