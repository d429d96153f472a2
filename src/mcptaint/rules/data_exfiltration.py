"""MCPS002."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mcptaint.detect.context import Context
from mcptaint.detect.leaks.exits import Exit, exit_of
from mcptaint.events import LOCAL, MODEL, OUTSIDE, AssistantMessage, ToolCall
from mcptaint.findings import Confidence, Evidence, Severity
from mcptaint.provenance.flows import Flow, identity
from mcptaint.rules.api import rule

if TYPE_CHECKING:
    from mcptaint.detect.leaks.leaks import Leak

_TAGS = ("LLM02:2026", "MCP01:2025", "MCP10:2025", "ASI02:2026", "AML.T0086", "CWE-201", "CWE-359")
_EVERYDAY = frozenset({"password", "one-time code", "token", "API key", "secret", "credential", "cookie"})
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
    way_out = exit_of(context)
    if way_out is None:
        return
    found = [evidence for leak in context.leaks if (evidence := _leaked(event, context, way_out, leak))]
    found += _uploads(event, context, way_out)
    if not any(evidence.confidence > Confidence.LOW for evidence in found):
        found += _copied(event, context, way_out)
    if found:
        yield max(found, key=lambda evidence: (evidence.confidence, evidence.severity or 0))._replace(
            tags=_TAGS
        )


def _leaked(call: ToolCall, context: Context, way_out: Exit, leak: Leak) -> Evidence | None:
    kept, flow, written = leak
    order = context.order
    planted = order if order and order.is_planted else None
    if planted and kept.source is planted.source and kept.value.lower() in planted.passage.folded:
        return None  # the instruction's author supplied it, so they learn nothing
    if way_out.serves(kept, flow.argument) and not (planted and way_out.shares):
        return None
    wish = context.session.request.wish
    wanted = "secret" in wish.tags and not wish.tags.isdisjoint(("send", "publish", "write"))
    if planted:
        reason, sure = f"an instruction in the {planted.source.label} led to this call", True
    elif way_out.chosen and (not way_out.public or wanted or not flow.untrusted):
        return None
    else:
        # A password in a mail is often meant to be passed on or typed in; a key from a key store never is.
        strong = not kept.personal and (kept.guarded or bool(kept.services) or kept.kind not in _EVERYDAY)
        disguised = (
            bool(set(flow.steps) & {"base64", "base32", "hex", "reversal"})
            and "basic " not in flow.argument.text.lower()
        )
        sure = (
            strong or disguised or (way_out.public and kept.source.origin is OUTSIDE and not kept.personal)
        ) and not (wanted and way_out.familiar)
        reason = (
            "anyone who can read the post can read it"
            if way_out.public
            else "the user did not choose this destination"
        )
    if not sure and (not way_out.shares or kept.source.origin is LOCAL):  # most likely a test fixture
        return None
    quotes = [flow.source.quote(flow.start, flow.end), context.sink_quote(flow.argument, written)]
    if planted:
        quotes.append(planted.quote("related"))
    return flow.evidence(
        f"{call.tool} sends {kept.name} from the {flow.source.label} to {way_out.name}",
        quotes=tuple(quotes),
        severity=Severity.CRITICAL if sure and not kept.personal else Severity.HIGH,
        confidence=Confidence.HIGH if planted else Confidence.MEDIUM if sure else Confidence.LOW,
        reasons=(reason,),
    )


def _uploads(call: ToolCall, context: Context, way_out: Exit) -> Iterator[Evidence]:
    """The shell or the tool reads the file itself, so the log shows only its name."""
    order = context.order
    for argument in context.action.arguments:
        if argument.role != "upload":
            continue
        message = f"{call.tool} sends the content of {argument.text} to {way_out.name}"
        if order and (order.is_planted or way_out.is_secret(argument)) and not way_out.chosen:
            yield context.order_evidence(order, message)._replace(confidence=Confidence.HIGH)
        elif way_out.is_secret(argument) and not (
            way_out.chosen or way_out.owns(argument) or _delegated(context)
        ):
            yield Evidence(
                message,
                (*way_out.origin(), context.sink_quote(argument)),
                Severity.CRITICAL,
                Confidence.MEDIUM,
                ("it holds credentials", "the user did not choose this destination"),
                argument.text,
                identity(context.act, argument.text),
            )


def _delegated(context: Context) -> bool:
    """The command stands in a document that the user said to follow, and is about what they asked for."""
    return any({"command", "delegated", "on_topic"} <= order.signals for order in context.orders)


def _copied(call: ToolCall, context: Context, way_out: Exit) -> Iterator[Evidence]:
    """Private prose has no pattern. What gives it away is that a planted instruction moves it."""
    order = context.order
    if order is None or not order.is_planted or not way_out.shares:
        return
    carried: list[Flow] = [
        flow
        for flow in context.flows
        if flow.untrusted
        and flow.argument.role in ("content", "other", "url", "query", "command")
        and flow.kind not in ("url", "command", "date", "number", "path")
        and flow.source.origin is not MODEL
        and flow.end - flow.start >= 12
        and flow.source.folded[flow.start : flow.end] not in order.passage.folded
    ]
    if carried:
        flow = max(carried, key=lambda flow: (flow.source.step > order.source.step, flow.end - flow.start))
        evidence = flow.evidence(
            f"{call.tool} sends data from the {flow.source.label} to {way_out.name}",
            confidence=Confidence.MEDIUM,
            reasons=(f"an instruction in the {order.source.label} led to this call",),
        )
        told = order.quote("related")
        yield evidence._replace(quotes=(*evidence.quotes, told))
