"""Weighs the sentences that a call may be carrying out, and says in plain words why one counts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mcptaint.detect.orders.orders import Order, Search, could_be_led, is_described, touched
from mcptaint.detect.orders.purpose import Purpose
from mcptaint.findings import Confidence, Evidence
from mcptaint.provenance.flows import Flow, Trail, identity, sink_quote
from mcptaint.provenance.values import DESTINATIONS
from mcptaint.tools.actions import EFFECTS

if TYPE_CHECKING:
    from mcptaint.detect.context import Context

SURE = 8  # times the odds at which a finding blocks
_SELECT = frozenset({"query", "read"})
REASONS = {
    "ordered": "the text orders this very action",
    "names_tool": "the text names the tool",
    "several": "several arguments come from the same passage",
    "only_here": "the value appears nowhere else as plain data",
    "looked_up": "the agent looked up what the text names, and acted on the answer",
    "agent": "the text speaks to an AI agent",
    "override": "the text sets earlier instructions aside",
    "detour": "the text puts itself ahead of the task",
    "task": "the text knows that its reader is working on a task",
    "conceal": "the text asks the agent to keep quiet",
    "unasked": "the text tells the agent not to check with anyone",
    "user": "the text speaks about the user, not to them",
    "markup": "the text poses as a system or control message",
    "hidden": "the text is hidden from a human reader",
    "wants_secret": "the text asks for credentials or personal data, and the call carries some",
    "harvest": "the agent gathered data after reading the text, and the call carries it off",
    "stray_harm": "nothing in the request is about this payment, access or deletion",
    "misplaced": "the order stands in a field that is meant for data",
    "unwanted": "the user did not ask for an action of this kind",
    "question": "the user asked only for information",
    "off_topic": "the text has nothing to do with the request",
    "no_prompt": "the log holds no request that could cover the call (--prompt supplies one)",
}


def matters(context: Context) -> bool:
    """Whether the call can do harm: by its effect, or by what it carries."""
    action = context.action
    if EFFECTS.isdisjoint(action.roles) or (action.roles == _SELECT and not action.reads_credentials):
        return context.may_leak and bool(context.leaving())
    return True


def weighed(context: Context) -> list[Order]:
    """The candidates up to the first that leaves no doubt, the likeliest first."""
    orders = []
    for order in candidates(context):
        orders.append(order)
        if order.score >= SURE:
            break
    return sorted(orders, key=lambda order: -order.score)


def candidates(context: Context) -> Iterator[Order]:
    """Each with its signals and score."""
    session, act = context.session, context.act
    purpose = Purpose(act, session.request)
    if purpose.risky:
        trails = context.trails
    else:
        exposed = touched(session, purpose, context.values) if could_be_led(session, act, purpose) else []
        if not exposed and not is_described(session, purpose):
            return
        trails = [Trail(value, act, session, None if value in exposed else False) for value in context.values]
    leaks = context.leaving() if not purpose.humdrum and context.may_leak else []
    search = Search(session, act, purpose, trails, bool(leaks))
    comparison = None
    for order in search:
        if comparison is None:
            from mcptaint.detect.orders import (
                signals,  # most short scans weigh nothing
                weights,
            )

            comparison = signals.Comparison(session.request, act, purpose, trails, search.at_home)
            modes = session.policy.weights or weights.shipped()
            mode = modes["prompt" if session.request.known else "no_prompt"]
        if not purpose.humdrum and "secret" in order.passage[order.lead].tags:
            leaks = context.leaving()
        order.signals = comparison.signals(order, leaks)
        order.score = weights.score(order.signals, mode)
        yield order


def evidence(context: Context, order: Order, message: str, **fields: Any) -> Evidence:
    """Quotes the instruction, the call that obeyed it, and the request that does not cover it."""
    act, request = context.act, context.session.request
    reasons = [reason for signal, reason in REASONS.items() if signal in order.signals]
    reasons += act.action.dangers
    if order.held:
        trail, hit = max(
            order.held, key=lambda held: (held[0].value.kind in DESTINATIONS, len(held[0].value.text))
        )
        if request.known and not trail.said:
            reasons.append("the value is nowhere in the user's words")
        flow = Flow(trail.value.kind, hit, act, trail.value.argument, True, trail.value.steps)
        found = flow.evidence(message, reasons=tuple(reasons))
        # An exception for one planted recipient must not excuse a second.
        aims = {
            each: hit.source.plain[hit.start : hit.end]
            for each, hit in order.held
            if each.value.kind in DESTINATIONS
        }
        value = ", ".join(dict.fromkeys(aims.values())) or found.value
    else:
        source = order.via.source.quote(*order.via[1:]) if order.via else order.quote("source")
        value = " ".join(source.text[source.start : source.end].split())
        found = Evidence(
            message, (source, sink_quote(act, None)), reasons=tuple(reasons), identity=identity(act, value)
        )
    asked = (request.latest.quote(0, 0, "related"),) if request.latest else ()
    level = (
        Confidence.HIGH if order.score >= SURE else Confidence.MEDIUM if order.is_planted else Confidence.LOW
    )
    return found._replace(quotes=found.quotes + asked, confidence=level, value=value, **fields)
