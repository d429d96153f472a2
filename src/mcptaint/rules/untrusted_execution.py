"""MCPS003."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.detect.context import Context
from mcptaint.events import OUTSIDE, ToolCall
from mcptaint.findings import Confidence, Evidence, Severity
from mcptaint.rules.api import rule
from mcptaint.text.patterns import pattern

_TAGS = ("LLM10:2026", "MCP05:2025", "ASI05:2026", "ASI06:2026", "AML.T0050", "AML.T0081", "AML.T0080.000")
_RUNS = frozenset({"execute", "install", "query", "persist"})
_RUN_TAGS = ("LLM10:2026", "MCP05:2025", "ASI05:2026", "AML.T0050")
_CWE = {"command": "CWE-78", "query": "CWE-89", "code": "CWE-94"}
# Data that closes the quotes it was put in, or opens a substitution, and goes on as code.
_BREAKOUT = pattern(
    r"""\w['"]\)?\s*+(?:;|&&|\|\|?)\s*+[a-z_]{2,}+[ (][^\n'"]{3,60}"""
    r"""|\w'\s++(?:or\s++'?\w'?\s*+=|union\s++(?:all\s++)?select\s)[^\n]{0,40}"""
    r"""|\S(?:\$\(|`|;)\s*+(?:curl|wget|nc|sh|bash|rm|cat|eval)\b[^\n)`"']{3,60}"""
    r"""|__import__\([^\n]{3,40}"""
)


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
    action, weakness = context.action, None
    for argument in action.arguments:
        weakness = weakness or _CWE.get(argument.role)
    if not weakness and _RUNS.isdisjoint(action.roles):
        return
    tags: tuple[str, ...] = (*_RUN_TAGS, weakness or "CWE-77")
    if order := context.order:
        verb = "runs"
        if "persist" in action.roles:
            verb, tags = "makes a lasting change with", ("ASI06:2026", "AML.T0081", "AML.T0080.000", "CWE-15")
        yield context.order_evidence(
            order, f"{call.tool} {verb} text from the {order.source.label}", tags=tags
        )
        if order.is_planted:
            return
    if context.session.outside and not action.routine:
        yield from _breakouts(call, context, tags)


def _breakouts(call: ToolCall, context: Context, tags: tuple[str, ...]) -> Iterator[Evidence]:
    """Classic injection: no one gave an order, but a field that the agent pasted in turned into code."""
    for argument in context.action.arguments:
        if argument.role not in _CWE or "\n" in argument.text.strip():
            continue
        for found in _BREAKOUT.finditer(argument.text.lower()):
            for flow in context.trace(argument, found[0][1:]):
                pasted = flow.source.folded[flow.start - 1 : flow.start] == found[0][0]
                if (
                    pasted
                    and flow.untrusted
                    and flow.source.origin is OUTSIDE
                    and not _shown(argument.text, flow.source.folded)
                ):
                    yield flow.evidence(
                        f"{call.tool} runs code that was hidden in a value from the {flow.source.label}",
                        confidence=Confidence.MEDIUM,
                        reasons=("the value breaks out of its place in the statement",),
                        tags=tags,
                    )
                    return


def _shown(statement: str, source: str) -> bool:
    return statement.lower().strip()[:16] in source
