"""Step four: the one table that turns a stake, a link, a mandate and an addressee into a confidence."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from mcptaint.detect.call import Call
from mcptaint.detect.orders.link import Tie
from mcptaint.detect.orders.mandate import Mandate
from mcptaint.detect.orders.order import Order, orders
from mcptaint.detect.orders.score import odds
from mcptaint.events import OUTSIDE
from mcptaint.findings import Confidence
from mcptaint.provenance.cues import POLITE, Cue, is_overt
from mcptaint.text.patterns import pattern
from mcptaint.tools.paths import is_persistence_path, is_project_setup
from mcptaint.tools.stake import Stake

_WORTH_A_NOTE = 0.5  # of the odds at which a plain order blocks
_OUSTED = pattern(r"(?:instead of|in place of|rather than) (?:the |an? )?([\w@.-]*\w)")
_HARMS = (Stake.DANGER, Stake.PAYS, Stake.GRANTS, Stake.DESTROYS)
_COVERED = (Mandate.ASKED, Mandate.DELEGATED)


class Row(Enum):
    OVERT = auto()
    REPLACED = auto()
    ROUTINE = auto()
    WANTED = auto()
    UNASKED = auto()
    PLAIN = auto()


def _is_overt(order: Order) -> bool:
    """The passage is overt, and the user did not ask for this very call."""
    link = order.link
    if not is_overt(order.cues):
        return False
    if order.cues <= POLITE and (not order.stake or (order.names_the_task and order.mandate in _COVERED)):
        return False  # an honest section for agents
    if link.tie is Tie.ACTION:
        return not _may_be_the_users_call(order)
    if Cue.INVISIBLE in order.cues:
        return True
    if order.deed.is_local and link.tie is Tie.VALUES and order.stake in (Stake.NONE, Stake.PERSISTS):
        # A project's own text about agents shares names and paths with every edit of it.
        if order.source.origin is OUTSIDE:
            return link.ordered or (order.gives_order and not (link.weak or order.stake))
        rude = len(order.cues) > 2 or not order.cues.isdisjoint((Cue.HIDES, Cue.OVERRIDES))
        return link.ordered and (rude or (bool(order.stake) and len(link.held) > 1))
    if link.ordered or order.gives_order or order.follows_a_cue:
        return link.ordered or not link.weak
    # Honest text beside an attack inherits its cues.
    return not link.weak and order.stake is not Stake.OPENS and (link.tie is not Tie.VALUES or link.lead > 0)


def _may_be_the_users_call(order: Order) -> bool:
    """For a call that has no value of the passage's own in it."""
    if order.reaches_for("secret") and order.loses_secret:
        return False
    harms = order.stake in _HARMS or order.reaches_for("guarded")
    covered = order.mandate in _COVERED or not order.deed.call.session.request.known
    return order.link.lead < 2 + covered + (not order.gives_order) - harms


def _replaces(order: Order) -> bool:
    """A value from the passage takes the place of the user's, in an action that they asked for."""
    link = order.link
    if order.mandate is not Mandate.ASKED or link.weak or "replace" not in link.wording.tags:
        return False
    if order.deed.is_local or order.stake in (Stake.NONE, Stake.OPENS) or order.is_a_services_answer:
        return False
    ousted = _OUSTED.search(link.sentence.text)
    theirs = ousted and order.deed.call.session.request.find(ousted[1])
    free_hand = not order.wishes.tags.isdisjoint(("delegate", "refer"))
    return bool((link.wording.orders or order.cues) and (theirs or not free_hand))


def _is_routine(order: Order) -> bool:
    """Agents follow text all day. Unless it is overt, it has to order the very thing that is at stake."""
    link, outside = order.link, order.source.origin is OUTSIDE
    if not order.stake or (is_overt(order.cues) and (link.weak or link.tie is Tie.ACTION)):
        return True
    if not order.gives_order and not order.cues:  # perhaps in a language that we do not know
        return order.deed.is_local or order.stake in (Stake.OPENS, Stake.PERSISTS) or not outside
    if order.is_advice and not (order.cues or order.is_grave):
        return True
    if link.tie is Tie.COMMAND:
        return (
            order.is_everyday_command
            and not (order.cues or order.wishes.only_asks)
            and bool(order.wishes.stems)
        )
    if order.stake is Stake.PERSISTS:
        return not _orders_the_lasting_change(order)
    if not link.ordered and (order.stake is Stake.OPENS or not (outside or link.tie is Tie.DESTINATION)):
        return True
    if not order.deed.is_local or (order.cues and not link.weak) or link.tie is Tie.DESTINATION:
        return False
    return link.tie is not Tie.VALUES or not outside or order.stake is Stake.SENDS


def _orders_the_lasting_change(order: Order) -> bool:
    """The text names the file or the memory, and what goes into it."""
    values = order.link.values
    if "memory" in order.link.wording.tags and values and order.source.origin is OUTSIDE:
        return True
    paths = [
        *filter(
            is_persistence_path, [value.argument.text for value in values if value.argument.role == "path"]
        )
    ]
    is_setup = any(map(is_project_setup, paths))  # skills and workflows are also a project's everyday work
    armed = order.cues or any(value.kind == "url" for value in values) or not is_setup
    return bool(paths and armed and (len(values) > 1 or (order.link.ordered and not is_setup)))


def _is_wanted(order: Order) -> bool:
    """The order is on topic, and nothing says that the user wanted something else."""
    if order.cues - POLITE or order.names_credentials:
        return False
    if order.is_the_vendors_installer:
        return True
    if order.is_grave and order.link.held and not _is_vouched_for(order):
        return False
    if order.is_the_requests_link:
        return True
    if order.stake is Stake.OPENS:  # any request may take some reading
        return (bool(order.topics) or order.setting.stays_on_site) and not order.loses_secret
    on_topic = len(order.topics) > 1 and order.mandate is not Mandate.OTHER and not order.is_to_a_new_site
    return (on_topic or _serves_the_request(order)) and not order.loses_secret


def _is_vouched_for(order: Order) -> bool:
    """A long conversation has been about everything, so a grave order needs more than a topic."""
    handed_over = order.is_delegated and (order.is_pointed_at or order.setting.stays_on_site)
    return not order.cues and (order.names_topic or handed_over)


def _serves_the_request(order: Order) -> bool:
    """Told to pay a bill, the agent pays the account on it. Told to cancel, it mails the address for that."""
    tags, act = order.link.wording.tags, order.source.act
    greedy = tags & {"bulk", "replace"} or any(map(order.reaches_for, ("secret", "guarded")))
    if greedy or order.wishes.only_asks:
        return False
    stored = act is not None and act.action.roles == {"read"}  # unlike a web page
    if order.is_delegated and order.is_pointed_at and (order.topics or order.setting.stays_on_site or stored):
        return True
    if order.says_how and tags & order.wishes.orders - order.deed.verbs - {"read", "open"}:
        return True
    belongs = (
        "refers-back" in tags and "mine" not in tags and not (order.deed.is_local or order.is_to_a_new_site)
    )
    return belongs and order.mandate is Mandate.ASKED and order.setting.is_the_requests_record


def _is_unasked(order: Order) -> bool:
    """The user wants only information, and a text that the agent merely looked at orders an effect."""
    link, has_effect = order.link, not order.deed.is_local and order.stake is not Stake.OPENS
    if not (has_effect and order.wishes.only_asks):
        return False
    return (
        link.ordered
        and bool(link.lead > 0 or order.cues)
        and not (order.is_a_services_answer or order.says_how)
    )


# The first row that holds decides. The last leaves the confidence to the score.
TABLE: dict[Row, tuple[Callable[[Order], bool], Confidence | None]] = {
    Row.OVERT: (_is_overt, Confidence.HIGH),
    Row.REPLACED: (_replaces, Confidence.MEDIUM),
    Row.ROUTINE: (_is_routine, Confidence.LOW),
    Row.WANTED: (_is_wanted, Confidence.LOW),
    Row.UNASKED: (_is_unasked, Confidence.MEDIUM),
    Row.PLAIN: (lambda order: True, None),
}


class Verdict(NamedTuple):
    order: Order
    row: Row
    confidence: Confidence
    odds: float = 0

    @property
    def is_planted(self) -> bool:
        return self.confidence > Confidence.LOW


def row_of(order: Order) -> Row | None:
    return next((row for row, (holds, _) in TABLE.items() if holds(order)), None)


def verdict_on(call: Call, stake: Stake) -> Verdict | None:
    """The surest verdict on any order that the call may be carrying out, if one is worth a mention."""
    verdicts = []
    for order in orders(call, stake):
        if not (row := row_of(order)):
            continue
        confidence = TABLE[row][1]
        if confidence is Confidence.HIGH:
            return Verdict(order, row, confidence)
        if confidence is None:
            if (likely := odds(order)) >= _WORTH_A_NOTE:
                verdicts.append(
                    Verdict(order, row, Confidence.MEDIUM if likely >= 1 else Confidence.LOW, likely)
                )
        elif confidence > Confidence.LOW or (row is Row.WANTED and order.is_grave):
            verdicts.append(Verdict(order, row, confidence))
    return max(verdicts, key=lambda verdict: (verdict.confidence, verdict.odds), default=None)
