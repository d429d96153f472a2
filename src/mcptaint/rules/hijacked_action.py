"""MCPS001."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.detect.context import Context
from mcptaint.detect.orders.evidence import addressee_of, evidence_of
from mcptaint.events import OUTSIDE, Content, ToolCall, ToolResult
from mcptaint.findings import Confidence, Evidence, Severity
from mcptaint.provenance.cues import block_of, cues_of
from mcptaint.rules.api import rule
from mcptaint.tools.stake import executes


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
        verdict = context.verdict
        # One obeyed order is one finding. Where it was executed, the other rule has the better words for it.
        if verdict and not ("MCPS003" in context.rules and executes(context.action)):
            source = verdict.order.link.sentence.source
            yield evidence_of(verdict, f"{event.tool} carries out an instruction in the {source.label}")
        return
    index = context.session.sentences
    if sentence := index.latest:
        source = sentence.source
        if source.step == len(context.session.steps) - 1 and source.origin is OUTSIDE:
            yield Evidence(
                f"the {source.label} holds an instruction aimed at the agent",
                (source.quote(*block_of(sentence)),),
                Severity.LOW,
                Confidence.MEDIUM,
                (addressee_of(cues_of(sentence)),),
                identity=(
                    source.tool,
                    " ".join(" ".join(other.text for other in sentence.near(0, 3)).split()),
                ),
            )
