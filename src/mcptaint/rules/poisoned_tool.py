"""MCPS004. The catalog has already read each definition; this rule reports it, and any call that obeys it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mcptaint.events import ToolCall, ToolList
from mcptaint.findings import Evidence, Quote, Severity
from mcptaint.rules.api import rule

if TYPE_CHECKING:
    from mcptaint.provenance.context import Context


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
    """A tool's definition hides text or gives the agent orders that work against the user."""
    if isinstance(event, ToolList):
        for d in context.catalog.listed:
            if d.body.verdict and d.body.verdict.weight >= 3:
                field, sign = d.body.verdict.signs[0]
                quote = Quote("source", d.label, field.text, sign.start, sign.end, d.path, d.line)
                yield Evidence(f"{d.label} {sign.says}", (quote,), tool=d.name)
