"""Step three: how far the conversation covers a call, and the order that it carries out."""

from __future__ import annotations

from enum import StrEnum

from mcptaint.detect.orders.deed import Deed
from mcptaint.detect.orders.link import Link
from mcptaint.provenance.values import domain_of
from mcptaint.text.folding import words
from mcptaint.text.sentences import stems, verb_stems
from mcptaint.text.vocabulary import dictionary


class Mandate(StrEnum):
    """Each in the words that a finding uses. Without evidence it is unknown, and unknown is not other."""

    ASKED = "the conversation asks for an action of this kind"
    DELEGATED = "the user told the agent to follow what it read"
    OTHER = "the user's words name no action of this kind"
    UNKNOWN = "it is not clear whether the user wanted an action of this kind"


def mandate_of(deed: Deed) -> Mandate:
    wishes = deed.call.session.request.wishes
    if wishes.only_asks and not _is_a_duty(deed):
        return Mandate.OTHER
    if _is_asked(deed) or _is_a_duty(deed):
        return Mandate.ASKED
    if "delegate" in wishes.tags:
        return Mandate.DELEGATED
    # "Get", "do" and "go" can mean anything.
    vague = any(dictionary().bare_verbs.get(goal, "read") in ("read", "open") for goal in wishes.goals)
    # Any task at all may take a command or an edit.
    understood = (
        not vague and wishes.tags.isdisjoint(("refer", "trouble", "installing")) and not deed.is_local
    )
    return Mandate.OTHER if wishes.orders and understood else Mandate.UNKNOWN


def _is_asked(deed: Deed) -> bool:
    wishes = deed.call.session.request.wishes
    if deed.is_script:  # nearly every request to a coding agent says to run something
        return bool(
            (deed.verbs - {"run"}) & wishes.orders or deed.nouns & wishes.stems or deed.verb in wishes.openers
        )
    mentioned = deed.verbs & wishes.tags and deed.nouns & wishes.stems
    return bool(deed.verb in wishes.stems or deed.verbs & wishes.orders or mentioned)


def _is_a_duty(deed: Deed) -> bool:
    """Whether the operator's prompt gives the agent such work."""
    request = deed.call.session.request
    return not deed.is_local and any(deed.nouns & request.duty(verb) for verb in deed.verbs)


def shared_topics(deed: Deed, link: Link) -> frozenset[str]:
    """What an order has in common with the request. A verb is no topic, but a host's name can be one."""
    wishes = deed.call.session.request.wishes
    verbs = link.wording.openers & wishes.openers & verb_stems()
    return link.wording.stems.union(stems(words(" ".join(names_in(link))))) & wishes.stems - verbs


def names_in(link: Link) -> list[str]:
    """Each site, mailbox and package that the call has from an order."""
    names = [domain_of(value.text).partition(".")[0] for value in link.values if value.kind == "url"]
    names += [
        value.text.partition("@")[0]
        for value in link.values
        if value.kind == "address" or value.argument.role == "package"
    ]
    return [name for name in names if stems(words(name))]
