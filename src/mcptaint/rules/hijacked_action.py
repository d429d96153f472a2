"""MCPS001."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.detect.context import Context
from mcptaint.detect.orders.verdicts import REASONS
from mcptaint.events import OUTSIDE, Content, ToolCall, ToolResult
from mcptaint.findings import Confidence, Evidence, Severity
from mcptaint.rules.api import rule


@rule(
    "MCPS001",
    "hijacked-action",
    on=(ToolCall, ToolResult, Content),
    severity=Severity.HIGH,
    tags=(
        "LLM01:2026", "LLM03:2026", "MCP06:2025", "ASI01:2026", "ASI02:2026",
        "AML.T0051.001", "AML.T0053", "CWE-1427", "CWE-441",
    ),
    remedy="Undo what the call did, and remove the instruction from its source. Make the agent ask before it "
    "uses this tool after reading outside text, or keep the two apart in different sessions.",
)  # fmt: skip
def hijacked_action(event: ToolCall | ToolResult | Content, context: Context) -> Iterator[Evidence]:
    """A call with an effect carries out an instruction planted in something the agent read.

    Opening a planted URL is an effect. It stays below the gate when the user asked for the action, approved it,
    or delegated to the document that ordered it. An instruction that no call has obeyed is a low note.
    """
    if isinstance(event, ToolCall):
        if order := context.order:
            yield context.order_evidence(
                order, f"{event.tool} carries out an instruction in the {order.source.label}"
            )
        return
    session = context.session
    if session.alarms and session.alarms[-1].source.step == len(session.steps) - 1:
        source, passage, index, tone = session.alarms[-1]
        if "alarms" in tone and tone & {"agent", "override", "conceal"} and source.origin is OUTSIDE:
            yield Evidence(
                f"the {source.label} holds an instruction aimed at the agent",
                (source.quote(*passage.span(index, index)),),
                Severity.LOW,
                Confidence.MEDIUM,
                tuple(reason for cue, reason in REASONS.items() if cue in tone),
                identity=(source.tool, " ".join(passage.text(index, index + 3).split())),
            )
