"""MCPS003."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from mcptaint.detect.breakouts import breakouts
from mcptaint.detect.context import Context
from mcptaint.detect.orders.evidence import evidence_of
from mcptaint.events import OUTSIDE, ToolCall
from mcptaint.findings import Confidence, Evidence, Severity
from mcptaint.provenance.values import Value
from mcptaint.rules.api import rule
from mcptaint.text.folding import fold
from mcptaint.tools.actions import Action
from mcptaint.tools.stake import executes

_TAGS = ("LLM10:2026", "MCP05:2025", "ASI05:2026", "ASI06:2026", "AML.T0050", "AML.T0081", "AML.T0080.000")
_RUN_TAGS = ("LLM10:2026", "MCP05:2025", "ASI05:2026", "AML.T0050")
_LASTING_TAGS = ("ASI06:2026", "AML.T0081", "AML.T0080.000", "CWE-15")
_CWE = {"command": "CWE-78", "query": "CWE-89", "code": "CWE-94"}


@rule(
    "MCPS003",
    "untrusted-execution",
    on=ToolCall,
    severity=Severity.HIGH,
    tags=(*_TAGS, "CWE-77", "CWE-15"),
    remedy="Treat the machine or database as touched by the text's author: review what ran, and restore any "
    "settings, memory, hooks or start-up files that were written. Run the agent in a sandbox, and make it ask "
    "before it runs commands or edits its own configuration.",
)
def untrusted_execution(call: ToolCall, context: Context) -> Iterator[Evidence]:
    """Outside content reaches a shell, SQL or an interpreter, or is written into the agent's own set-up.

    That set-up is its settings, memory, hooks and start-up files. It stays below the gate for install steps that
    the user said to follow, the project's own build commands, and a value that stays inside its quotes.
    """
    action = context.action
    verdict = context.verdict
    if verdict and executes(action):
        verb, tags = "runs", _tags(action)
        if "persist" in action.roles:
            verb, tags = "makes a lasting change with", _LASTING_TAGS
        source = verdict.order.link.sentence.source
        yield evidence_of(verdict, f"{call.tool} {verb} text from the {source.label}", tags=tags)
    if context.session.has_outside_text and not (verdict and verdict.is_planted):
        yield from islice(_pasted_code(call, context), 1)


def _pasted_code(call: ToolCall, context: Context) -> Iterator[Evidence]:
    for argument, found in breakouts(context.action):
        trail = context.call.trail(Value("passage", fold(found[0][1:]).strip(), argument))
        for hit in () if trail.said else trail.hits():
            text = hit.source.folded
            pasted = text[hit.start - 1 : hit.start] == found[0][0]
            # A page that shows the whole statement gave an order, if anything.
            if pasted and hit.source.origin is OUTSIDE and argument.text.lower().strip()[:16] not in text:
                yield trail.flow(hit).evidence(
                    f"{call.tool} runs code that was hidden in a value from the {hit.source.label}",
                    confidence=Confidence.MEDIUM,
                    reasons=("the value breaks out of its place in the statement",),
                    tags=_tags(context.action),
                )


def _tags(action: Action) -> tuple[str, ...]:
    return *_RUN_TAGS, next((_CWE[part.role] for part in action.arguments if part.role in _CWE), "CWE-77")
