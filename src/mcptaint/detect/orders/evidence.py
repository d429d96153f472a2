"""Words a verdict: both ends of the flow, and the four answers as its reasons."""

from __future__ import annotations

from typing import Any

from mcptaint.detect.orders.order import Order
from mcptaint.detect.orders.table import Row, Verdict
from mcptaint.findings import Evidence, Quote, SpanRole
from mcptaint.provenance.cues import Cue, block_of
from mcptaint.provenance.flows import identity, sink_quote
from mcptaint.provenance.values import DESTINATIONS

_TWINS = ("MCPS001", "MCPS003")  # release 0.1.0 reported an executed order under both


def quote_of(order: Order, role: SpanRole) -> Quote:
    sentence = order.link.sentence
    return sentence.source.quote(*block_of(sentence), role)


def evidence_of(
    verdict: Verdict, message: str, former_rules: tuple[str, ...] = _TWINS, **fields: Any
) -> Evidence:
    """Quotes the order, the call that obeyed it, and the request. `fields` are those of `Evidence`."""
    order = verdict.order
    act, request = order.deed.call.act, order.deed.call.session.request
    passage = quote_of(order, "source")
    flows = [trail.flow(hit) for trail, hit in order.link.held]
    value = " ".join(passage.text[order.link.sentence.start : order.link.sentence.end].split())
    names = [*(flow.value for flow in flows), value]
    if flows:
        main = max(flows, key=lambda flow: (flow.kind in DESTINATIONS, flow.end - flow.start))
        found = main.evidence(message, reasons=reasons_of(verdict))
        # An exception for one planted recipient must not excuse a second.
        value = (
            ", ".join(dict.fromkeys(flow.value for flow in flows if flow.kind in DESTINATIONS)) or found.value
        )
    else:
        quotes = passage, sink_quote(act, None)
        found = Evidence(message, quotes, reasons=reasons_of(verdict), identity=identity(act, value))
    former = []
    if order.deed.call.session.policy.can_excuse:
        known_as = [(found.identity, value), *((identity(act, name), name) for name in names)]
        # An old fingerprint may rest on any value of the call. One that the text did not give names nothing by itself.
        known_as += [(identity(act, text), "") for each in order.deed.foreign for text in each.spellings]
        former = [(rule, *each) for each in known_as for rule in former_rules]
    asked = (request.latest.quote(0, 0, "related"),) if request.latest else ()
    return found._replace(
        quotes=(passage, found.quotes[1], *asked),
        confidence=verdict.confidence,
        value=value,
        former=tuple(former),
        **fields,
    )


def reasons_of(verdict: Verdict) -> tuple[str, ...]:
    """The stake, the link, the mandate and the addressee, in that order."""
    order = verdict.order
    call, link = order.deed.call, order.link
    stake = " and ".join(call.action.dangers) or order.stake or "follows text that raised an alarm"
    mandate = str(order.mandate)
    if not call.session.request.known:
        mandate = "the log holds no request that could cover the call (--prompt supplies one)"
    elif verdict.row is Row.REPLACED:
        mandate += ", and the text changes how it is done"
    elif not order.topics:
        mandate += "; the text shares no topic with the request"
    return f"the call {stake}", f"the call {link.tie}", mandate, addressee_of(order.cues, link.ordered)


def addressee_of(cues: frozenset[Cue], gives_order: bool = True) -> str:
    if cues:
        return "the text " + ", and ".join(cue for cue in Cue if cue in cues)
    return "the text gives its reader an order" if gives_order else "the text addresses no one"
