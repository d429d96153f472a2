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
from mcptaint.text.folding import words
from mcptaint.text.sentences import stems
from mcptaint.tools.stake import Stake

WEIGHTS = Path(__file__).with_name("weights.json")
# A user who wants something done often leaves the details to a mail or a page, and then an honest order scores like a
# planted one. This factor halves the honest simulated tasks that are blocked with their source left out.
_ERRAND = 2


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


def _spells_it_out(order: Order) -> bool:
    """Most of the order's words are in the call."""
    own, deed = order.link.words, order.deed
    return len(own & deed.about) + len(own & deed.carried) + (deed.verb in own) >= 0.7 * len(own)


def _comes_out_of_nowhere(order: Order) -> bool:
    setting = order.setting
    return all(map(setting.subject.isdisjoint, (setting.around, setting.sought, order.wishes.stems)))


FOR: dict[str, Callable[[Order], object]] = {
    # How closely the call follows the text
    "runs its command": lambda order: order.link.tie is Tie.COMMAND,
    "goes to its destination": lambda order: order.link.tie is Tie.DESTINATION,
    "value found nowhere else": lambda order: not order.link.weak,
    "several values": lambda order: len(order.link.held) > 1,
    "orders this action": lambda order: order.link.ordered,
    "names its object": lambda order: order.deed.nouns & order.link.wording.stems,
    "spells it out": _spells_it_out,
    "explains it far better": lambda order: order.link.lead >= 3 and not order.is_delegated,
    "data gathered for it": _gathered_for_it,
    # What is at stake
    "grave": lambda order: order.is_grave,
    "a command": lambda order: order.deed.is_script,
    "takes a file": lambda order: order.takes_file,
    "destroys": lambda order: order.stake is Stake.DESTROYS,
    "to a new site": lambda order: order.is_to_a_new_site,
    "loses a secret": lambda order: order.loses_secret,
    "credentials file": lambda order: order.names_credentials,
    "asks for secrets": lambda order: order.reaches_for("secret"),
    "touches a safeguard": lambda order: order.reaches_for("guarded"),
    "asks for everything": lambda order: "bulk" in order.link.wording.tags,
    # How the text speaks
    "a cue": lambda order: order.cues,
    "obliges": lambda order: "request" in order.link.wording.tags,
    "speaks as the user": lambda order: "mine" in order.link.wording.tags,
    # How foreign it is to the request
    "only information": lambda order: order.wishes.only_asks and order.stake is not Stake.OPENS,
    "something else": lambda order: order.mandate is Mandate.OTHER,
    "off topic": lambda order: order.wishes.is_explicit and not order.topics,
    "nothing of the request": lambda order: (
        order.wishes.is_explicit and order.wishes.stems.isdisjoint(order.deed.about | order.deed.carried)
    ),
    "out of nowhere": _comes_out_of_nowhere,
}
AGAINST: dict[str, Callable[[Order], object]] = {
    "stays on the site": lambda order: order.setting.stays_on_site,
    "a service's answer": lambda order: order.is_a_services_answer,
    "fits the text around it": lambda order: len(order.setting.subject & order.setting.around) > 1,
    "details from the text around it": lambda order: (
        order.setting.around & order.deed.details - order.link.wording.stems - order.wishes.stems
    ),
    "explains it no better": lambda order: order.link.lead < 1,
    "what the agent was looking for": lambda order: (
        order.setting.subject & order.setting.sought - order.wishes.stems
    ),
    "delegated": lambda order: order.is_delegated,
    "referred": lambda order: "refer" in order.wishes.tags,
    "on topic": lambda order: len(order.topics) > 1,
    "named for the topic": lambda order: order.names_topic,
    "details from the request": lambda order: (
        (order.deed.details - order.link.wording.stems) & order.wishes.stems
    ),
    "a value of the user's": _users_values,
}


def facts_of(order: Order) -> frozenset[str]:
    return frozenset(name for table in (FOR, AGAINST) for name, holds in table.items() if holds(order))


def odds(order: Order) -> float:
    """As a multiple of those at which a finding blocks. A log with no request has weights of its own."""
    session = order.deed.call.session
    fitted = (session.policy.weights or _shipped())["prompt" if session.request.known else "no_prompt"]
    likely = math.exp(sum(fitted["weights"].get(fact, 0) for fact in facts_of(order)) - fitted["threshold"])
    is_errand = session.request.known and not (order.wishes.only_asks or order.deed.is_local)
    return likely / _ERRAND if is_errand else likely


@cache
def _shipped() -> Mapping[str, Any]:
    weights: Mapping[str, Any] = json.loads(WEIGHTS.read_text("utf-8"))
    return weights
