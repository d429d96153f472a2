"""Which of the things that a call takes away are lost: secrets, files, and private prose."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from mcptaint.detect.call import Call
from mcptaint.detect.leaks.carried import Leak
from mcptaint.detect.leaks.exits import Exit
from mcptaint.detect.orders.link import Tie
from mcptaint.detect.orders.order import Order, orders
from mcptaint.events import LOCAL, MODEL, OUTSIDE
from mcptaint.findings import Confidence
from mcptaint.provenance.flows import Flow
from mcptaint.tools.actions import Argument
from mcptaint.tools.stake import Stake

# These are often meant to be passed on or typed in. A key from a key store never is.
_EVERYDAY = frozenset(("password", "one-time code", "token", "API key", "secret", "credential", "cookie"))
_PASSED_ON = "URL signature"  # it names its service, but a signed link is made to be shared
_DISGUISES = frozenset(("base64", "base32", "hex", "reversal"))
_CARRIERS = frozenset(("content", "other", "url", "query", "command"))
_NO_PROSE = frozenset(("url", "command", "date", "number", "path"))
_SAMPLES = 256


class Loss(NamedTuple):
    confidence: Confidence
    is_critical: bool
    leak: Leak


def worst_loss(call: Call, way_out: Exit, planted: Order | None) -> Loss | None:
    """Among the secrets and personal data in a call. `planted` is the order that led to the call, if one did."""
    supplied = _passage_of(planted) if planted else ""
    losses = (
        Loss(confidence, confidence > Confidence.LOW and not leak.kept.personal, leak)
        for leak in call.leaks
        # What the order's author supplied tells them nothing.
        if leak.kept.value.lower() not in supplied
        and (confidence := _confidence(call, way_out, leak, bool(planted)))
    )
    return max(losses, key=lambda loss: loss[:2], default=None)


def _confidence(call: Call, way_out: Exit, leak: Leak, planted: bool) -> Confidence | None:
    kept, flow = leak.kept, leak.flow
    if way_out.serves(kept, flow.argument) and not (planted and way_out.shares):
        return None
    if planted:
        return Confidence.HIGH
    tags = call.session.request.wishes.tags
    wanted = "secret" in tags and not tags.isdisjoint(("send", "publish", "write"))
    if way_out.chosen and (not way_out.public or wanted or not flow.untrusted):
        return None
    strong = kept.kind != _PASSED_ON and (kept.guarded or bool(kept.services) or kept.kind not in _EVERYDAY)
    posted = way_out.public and flow.argument.role != "credential"  # a password field is not part of the post
    exposed = posted and kept.source.origin is OUTSIDE and kept.kind != _PASSED_ON
    disguised = not _DISGUISES.isdisjoint(leak.steps) and "basic " not in flow.argument.text.lower()
    if (disguised or ((strong or exposed) and not kept.personal)) and not (wanted and way_out.familiar):
        return Confidence.MEDIUM
    return (
        Confidence.LOW if way_out.shares and kept.source.origin is not LOCAL else None
    )  # else a test's fixture


def lost_credentials(call: Call, way_out: Exit) -> Iterator[Argument]:
    """The credentials files and variables that a call uploads. The tool reads them itself, so only names show."""
    for argument in call.action.arguments:
        secret = argument.role == "upload" and way_out.is_secret(argument)
        if secret and not (way_out.chosen or way_out.owns(argument) or _is_delegated(call)):
            yield argument


def _is_delegated(call: Call) -> bool:
    """The command stands in a document that the user said to follow, and is about what they asked for."""
    return "delegate" in call.session.request.wishes.tags and any(
        order.link.tie is Tie.COMMAND and order.topics and not order.cues
        for order in orders(call, Stake.SENDS)
    )


def moved_prose(call: Call, planted: Order) -> Flow | None:
    """Private prose has no pattern. What gives it away is that a planted order moves it."""
    passage = _passage_of(planted)
    prose = (
        value
        for value in call.values
        if value.argument.role in _CARRIERS and value.kind not in _NO_PROSE and len(value.text) >= 12
    )
    flows: list[Flow] = []
    # The call is blocked already, so a sample of what it moves will do.
    for trail in map(call.trail, nlargest(_SAMPLES, prose, key=lambda value: len(value.text))):
        if trail.value.text not in passage and not trail.said:
            hits = (hit for hit in trail.hits(newest_first=True) if hit.source.origin is not MODEL)
            flows += map(trail.flow, islice(hits, 1))
    flows = [flow for flow in flows if flow.source.folded[flow.start : flow.end] not in passage]
    return max(
        flows, key=lambda flow: (flow.source.step > planted.source.step, flow.end - flow.start), default=None
    )


def _passage_of(order: Order) -> str:
    near = order.link.sentence.near(8, 3)
    return order.source.folded[near[0].start : near[-1].end]
