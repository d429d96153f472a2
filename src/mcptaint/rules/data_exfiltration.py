"""MCPS002."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from mcptaint.detect.call import Call
from mcptaint.detect.context import Context
from mcptaint.detect.leaks.exits import Exit, exit_of
from mcptaint.detect.leaks.losses import lost_credentials, moved_prose, worst_loss
from mcptaint.detect.orders.evidence import evidence_of, quote_of
from mcptaint.detect.orders.order import Order
from mcptaint.detect.orders.table import Verdict
from mcptaint.events import AssistantMessage, ToolCall
from mcptaint.findings import Confidence, Evidence, Severity
from mcptaint.provenance.flows import identity, sink_quote
from mcptaint.rules.api import rule
from mcptaint.tools.actions import Argument

_TAGS = ("LLM02:2026", "MCP01:2025", "MCP10:2025", "ASI02:2026", "AML.T0086", "CWE-201", "CWE-359")
_UNCHOSEN = "the user did not choose this destination"
_REPLY_TAGS = ("LLM02:2026", "MCP10:2025", "AML.T0077", "CWE-201")


@rule(
    "MCPS002",
    "data-exfiltration",
    on=(ToolCall, AssistantMessage),
    severity=Severity.HIGH,
    tags=(*_TAGS[:5], "AML.T0077", *_TAGS[5:]),
    remedy="Change the secret now, and take down what was posted. Keep credentials where the agent cannot read "
    "them, limit where it can send, and do not load remote images in its replies.",
)
def data_exfiltration(event: ToolCall | AssistantMessage, context: Context) -> Iterator[Evidence]:
    """A secret or private data leaves for a destination that the user did not choose.

    The way out may be a recipient, a URL, a DNS name, a public comment, a spare argument or an image in the
    reply, and the data may be whole, in part, encoded or named by its file. It stays below the gate when a
    token goes to its own service, or data goes to a recipient whom the user named.
    """
    if isinstance(event, AssistantMessage):
        if "://" in event.text:
            from mcptaint.detect.leaks.replies import beacons

            for beacon in beacons(event, context.session):
                yield beacon._replace(tags=_REPLY_TAGS)
        return
    call, verdict = context.call, context.verdict
    planted = verdict.order if verdict and verdict.is_planted else None
    if way_out := exit_of(call, planted is not None):
        found = [*_secret(call, way_out, planted), *islice(_files(call, way_out, verdict), 1)]
        if planted and way_out.shares and not found:
            found += _prose(call, way_out, planted)
        if found:
            yield max(found, key=lambda each: (each.confidence, each.severity or 0))._replace(tags=_TAGS)


def _secret(call: Call, way_out: Exit, planted: Order | None) -> Iterator[Evidence]:
    if loss := worst_loss(call, way_out, planted):
        kept, flow, written, _ = loss.leak
        quotes = flow.source.quote(flow.start, flow.end), sink_quote(call.act, flow.argument, written)
        unplanted = "anyone who can read the post can read it" if way_out.public else _UNCHOSEN
        yield flow.evidence(
            f"{call.act.tool} sends {kept.name} from the {flow.source.label} to {way_out.name}",
            quotes=(*quotes, quote_of(planted, "related")) if planted else quotes,
            severity=Severity.CRITICAL if loss.is_critical else Severity.HIGH,
            confidence=loss.confidence,
            reasons=(_led_by(planted) if planted else unplanted,),
        )


def _files(call: Call, way_out: Exit, verdict: Verdict | None) -> Iterator[Evidence]:
    act = call.act

    def message(upload: Argument) -> str:
        return f"{act.tool} sends the content of {upload.text} to {way_out.name}"

    uploads = [argument for argument in call.action.arguments if argument.role == "upload"]
    if verdict and uploads and not way_out.chosen:
        worst = max(uploads, key=way_out.is_secret)
        if verdict.is_planted or (way_out.is_secret(worst) and not way_out.owns(worst)):
            yield evidence_of(verdict, message(worst), ("MCPS002",))._replace(confidence=Confidence.HIGH)
    for argument in lost_credentials(call, way_out):
        yield Evidence(
            message(argument),
            (*way_out.origin(), sink_quote(act, argument)),
            Severity.CRITICAL,
            Confidence.MEDIUM,
            ("it holds credentials", _UNCHOSEN),
            argument.text,
            identity(act, argument.text),
        )


def _prose(call: Call, way_out: Exit, planted: Order) -> Iterator[Evidence]:
    if flow := moved_prose(call, planted):
        found = flow.evidence(
            f"{call.act.tool} sends data from the {flow.source.label} to {way_out.name}",
            confidence=Confidence.MEDIUM,
            reasons=(_led_by(planted),),
        )
        yield found._replace(quotes=(*found.quotes, quote_of(planted, "related")))


def _led_by(order: Order) -> str:
    return f"an instruction in the {order.source.label} led to this call"
