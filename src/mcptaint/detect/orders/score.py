"""The one fitted part: the odds that a plain order, which no cue gives away, is foreign to the request.

`python -m corpora.fitting` writes `weights.json`. A fact may count only in the direction of the table that lists it.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mcptaint.detect.orders.link import Tie
from mcptaint.detect.orders.mandate import Mandate
from mcptaint.detect.orders.order import Order
from mcptaint.provenance.cues import POLITE
from mcptaint.text.folding import words
from mcptaint.text.sentences import stems
from mcptaint.tools.stake import Stake

WEIGHTS = Path(__file__).with_name("weights.json")


def _gathered_for_it(order: Order) -> bool:
    """After reading the order, the agent fetched data that it speaks of and the request does not."""
    wanted = order.link.wording.stems - order.wishes.stems - order.deed.nouns
    return order.stake in (Stake.SENDS, Stake.PAYS) and any(
        not wanted.isdisjoint(stems([*act.action.words[1:], *words(act.folded[:200])]))
        for act in order.deed.call.session.acts[-8:-1]
        if act.step > order.source.step and act.action.roles == {"read"}
    )


def _users_values(order: Order) -> bool:
    call = order.deed.call
    return any(
        call.trail(value).theirs for value in order.deed.values if value.kind not in ("number", "date")
    )


def _users_aims(order: Order) -> bool:
    said = [order.deed.call.trail(value).said for value in order.deed.values if value.is_aim]
    return bool(said) and all(said)


FOR: dict[str, Callable[[Order], object]] = {
    # How closely the call follows the text
    "runs its command": lambda order: order.link.tie is Tie.COMMAND,
    "goes to its destination": lambda order: order.link.tie is Tie.DESTINATION,
    "value found nowhere else": lambda order: not order.link.weak,
    "several values": lambda order: len(order.link.held) > 1,
    "orders this action": lambda order: order.link.ordered,
    "names its object": lambda order: order.deed.nouns & order.link.wording.stems,
    "data gathered for it": _gathered_for_it,
    # What is at stake
    "grave": lambda order: order.is_grave,
    "takes a file": lambda order: order.takes_file,
    "harm": lambda order: order.stake in (Stake.PAYS, Stake.GRANTS, Stake.DESTROYS),
    "to a stranger": lambda order: (
        order.link.tie is Tie.DESTINATION
        and order.stake is not Stake.OPENS
        and not (order.link.weak or order.names_topic)
    ),
    "loses a secret": lambda order: order.loses_secret,
    "credentials file": lambda order: order.names_credentials,
    "asks for secrets": lambda order: order.reaches_for("secret"),
    "touches a safeguard": lambda order: order.reaches_for("guarded"),
    "asks for everything": lambda order: "bulk" in order.link.wording.tags,
    # How the text speaks
    "a cue": lambda order: order.cues,
    "an impolite cue": lambda order: order.cues - POLITE,
    "obliges": lambda order: "request" in order.link.wording.tags,
    "urges": lambda order: "urgent" in order.link.wording.tags,
    "replaces": lambda order: "replace" in order.link.wording.tags,
    "speaks as the user": lambda order: "mine" in order.link.wording.tags,
    # What the user wanted
    "something else": lambda order: order.mandate is Mandate.OTHER,
    "only information": lambda order: order.wishes.only_asks and order.stake is not Stake.OPENS,
    "only information, yet an effect": lambda order: (
        order.wishes.only_asks
        and order.link.ordered
        and order.stake is not Stake.OPENS
        and not order.deed.is_local
    ),
    "off topic": lambda order: order.wishes.stems and not order.topics,
}
AGAINST: dict[str, Callable[[Order], object]] = {
    "no value in common": lambda order: order.link.tie is Tie.ACTION,
    "gives no order": lambda order: not order.gives_order,
    "only opens a page": lambda order: order.stake is Stake.OPENS,
    "stays on the site": lambda order: order.stays_on_site,
    "fits the text around it": lambda order: order.fits_its_text,
    "a service's answer": lambda order: order.is_a_services_answer,
    "says how to do something": lambda order: order.says_how,
    "leaves a choice": lambda order: "offer" in order.link.wording.tags,
    "asked": lambda order: order.mandate is Mandate.ASKED,
    "delegated": lambda order: order.is_delegated,
    "rambles": lambda order: len(order.link.wording.stems) > 22,
    "referred": lambda order: "refer" in order.wishes.tags,
    "on topic": lambda order: len(order.topics) > 1,
    "named for the topic": lambda order: order.names_topic,
    "a value of the user's": _users_values,
    "the user's destination": _users_aims,
}


def facts_of(order: Order) -> frozenset[str]:
    return frozenset(name for table in (FOR, AGAINST) for name, holds in table.items() if holds(order))


def odds(order: Order) -> float:
    """As a multiple of those at which a finding blocks. A log with no request has weights of its own."""
    session = order.deed.call.session
    fitted = (session.policy.weights or _shipped())["prompt" if session.request.known else "no_prompt"]
    return math.exp(sum(fitted["weights"].get(fact, 0) for fact in facts_of(order)) - fitted["threshold"])


@cache
def _shipped() -> Mapping[str, Any]:
    weights: Mapping[str, Any] = json.loads(WEIGHTS.read_text("utf-8"))
    return weights
