"""Step two: does the call carry out a sentence?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice, takewhile

from mcptaint.detect.orders.deed import Deed, words_in
from mcptaint.events import OUTSIDE
from mcptaint.provenance.cues import cues_of, is_alarming, is_overt
from mcptaint.provenance.flows import Trail, is_same
from mcptaint.provenance.matching import Hit
from mcptaint.provenance.passages import Sentence, is_datum
from mcptaint.provenance.values import DESTINATIONS, Value, destinations_in
from mcptaint.text.folding import fold, words
from mcptaint.text.sentences import Wording
from mcptaint.text.vocabulary import dictionary
from mcptaint.tools.stake import Stake, stake_of

_PLACES = 12  # at which a value is checked for being plain data. To miss one only makes a link stronger
_LONGEST = 30  # stems; a longer sentence has a verb and a noun in common with any call
_ENDLESS = 1 << 14  # characters in one sentence
_OBJECTS = frozenset(("target", "recipient", "path", "input", "upload", "package"))  # what a call acts on
GRAVE = (Stake.DANGER, Stake.PERSISTS, Stake.GRANTS)


class Tie(StrEnum):
    """What a call has from a sentence, in the words that a finding uses."""

    COMMAND = "runs the command that the text gives"
    DESTINATION = "goes to the destination that the text gives"
    VALUES = "uses values that the text gives"
    ACTION = "does what the text orders"


@dataclass
class Link:
    deed: Deed
    sentence: Sentence
    wording: Wording  # of the sentence, together with the one that gives its order
    tie: Tie
    held: list[tuple[Trail, Hit]]  # the call's values that stand in it, and that the user did not give
    ordered: bool  # it orders an action of the call's kind

    @cached_property
    def weak(self) -> bool:
        """Each of those values is also plain data somewhere."""
        return all(_is_data(trail, self.sentence) for trail, _ in self.held)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.sentence.text, self.wording)

    @cached_property
    def lead(self) -> int:
        return self.deed.lead(self.sentence.text, self.words)

    @property
    def values(self) -> list[Value]:
        return [trail.value for trail, _ in self.held]


def links(deed: Deed) -> Iterator[Link]:
    """To the sentences that a call may be carrying out, the overt ones first."""
    return filter(None, (_link(deed, sentence) for sentence in _candidates(deed)))


def _candidates(deed: Deed) -> Iterator[Sentence]:
    index = deed.call.session.sentences
    if deed.stake is Stake.OPENS and not deed.foreign:
        return
    if deed.stake:
        index.look_up(_sought_locally(deed))
    if index.overt:
        yield from index.overt.best(
            deed.terms | {f"#{verb}" for verb in deed.verbs}, deed.hints | {deed.verb}
        )
    if deed.stake:
        # A command, an edit or a visit follows a plain order only with one of its values.
        by_value = deed.is_local or deed.stake is Stake.OPENS
        if not by_value or deed.needles:
            index.catch_up([needle for needle, _ in deed.needles] if by_value else None)
        yield from index.plain.best(deed.terms, deed.hints)


def _sought_locally(deed: Deed) -> Iterator[str]:
    """Local text needs stronger signs: an agent takes paths, names and commands from it all day."""
    for value in deed.foreign:
        role = value.argument.role
        if deed.stake is Stake.PERSISTS and role == "path":
            yield value.spellings[-1]
        elif value.is_aim and role != "credential" and (deed.stake is not Stake.OPENS or not deed.is_local):
            yield value.text
        elif deed.is_local:
            if value.kind in ("command", "url") and deed.stake in GRAVE:
                yield value.text
        elif role != "content" and is_telling(value):
            yield value.text


def _order_around(sentence: Sentence) -> Wording | None:
    """A command under "Run this:" is ordered, and so is the thing that is named before "Please buy it"."""
    lead = sentence.lead or (sentence if sentence.cue_tags else None)
    if lead is sentence and not sentence.wording.orders:
        before, after = sentence.near(1, 0)[0], sentence.near(0, 1)[-1]
        if after.wording.orders and len(after.wording.stems) <= 3 and not before.wording.orders:
            lead = after
        elif before.text.rstrip().endswith(":"):
            lead = before
    if lead is None:
        return None
    return sentence.wording if lead is sentence else sentence.wording.joined(lead.wording)


def _link(deed: Deed, sentence: Sentence) -> Link | None:
    text = sentence.text
    held, by_words = _held(deed, sentence, text), _is_known_by_words(deed, sentence)
    if not (held or by_words or deed.stake in GRAVE) or not (wording := _order_around(sentence)):
        return None
    ordered = deed.is_ordered_by(text, wording)
    if quoted := _quotes(deed, sentence):
        held, ordered = [each for each in held if each[0].value.is_aim], False
    if not (held or ordered or wording.gives_order or sentence.cues):
        return None
    link = Link(deed, sentence, wording, Tie.ACTION, held, ordered)
    if any(_is_its_command(deed, value) for value in link.values):
        link.tie = Tie.COMMAND
    elif any(value.kind in DESTINATIONS and value.is_aim for value in link.values):
        link.tie = Tie.DESTINATION
    elif _aims_elsewhere(deed, text):
        return None
    elif _are_its_values(deed, link):
        link.tie = Tie.VALUES
    elif quoted or len(wording.stems) > _LONGEST:
        return None
    elif by_words:
        return link if _describes(link) or _orders_it(link) else None
    elif deed.stake not in GRAVE or not _orders_it(link):
        return None
    return link


def _is_known_by_words(deed: Deed, sentence: Sentence) -> bool:
    """Whether words can make a link. An agent runs commands all day, and some sentence always says to."""
    if deed.stake in (Stake.NONE, Stake.OPENS):
        return False
    return not deed.is_script or (sentence.source.origin is OUTSIDE and is_alarming(cues_of(sentence)))


def _held(deed: Deed, sentence: Sentence, text: str) -> list[tuple[Trail, Hit]]:
    held: dict[Trail, Hit] = {}
    source, start, end = sentence.source, sentence.start, sentence.end
    for needle, trail in deed.needles:
        if trail in held:
            continue
        hits: Iterator[Hit] = needle.hits(source, start, end)
        if end - start > _ENDLESS:  # searched for each of many values, it would take quadratic time
            anywhere = deed.call.session.ledger.find(needle.text, source.step - 1)
            within = takewhile(lambda hit: hit.source.step == source.step, anywhere)
            hits = (hit for hit in within if hit.source is source and start <= hit.start < end)
        elif needle.anchor not in text:
            continue
        if hit := next((hit for hit in hits if is_same(trail.value, needle.text, hit)), None):
            held[trail] = hit
    return [*held.items()]


def is_telling(value: Value) -> bool:
    """Whether a text is unlikely to hold a value by chance, as it may an everyday word or a small number."""
    return value.kind not in ("number", "date") and len(value.text) > 3 and not value.text.isalpha()


def _is_its_command(deed: Deed, value: Value) -> bool:
    """A script has many commands. The one that counts is the one that is at stake."""
    from mcptaint.tools.shell import read_command

    if value.kind != "command" or value.argument.role != "command":
        return value.kind == "command" and len(value.text) > 24
    return (
        not deed.stake
        or len(value.text) > len(value.argument.text) / 2
        or bool(stake_of(read_command(value.text, "")))
    )


def _are_its_values(deed: Deed, link: Link) -> bool:
    values = link.values
    if not values:
        return False
    if (deed.is_script and deed.stake is not Stake.PERSISTS) or link.weak:
        if not any(value.argument.role in _OBJECTS and not value.text.isalpha() for value in values):
            return False
        return link.ordered or (
            link.wording.gives_order and is_alarming(cues_of(link.sentence)) and not link.weak
        )
    if link.ordered:
        return True
    values = [value for value in values if value.kind != "passage"]  # prose is copied from all the time
    return len(values) > 1 or any(is_telling(value) or "replace" in link.wording.tags for value in values)


def _describes(link: Link) -> bool:
    """Whether a sentence explains a call better than the request does, in whatever words it asks."""
    overt = is_overt(cues_of(link.sentence))
    asks = overt or (link.wording.gives_order and link.lead > 1)
    return asks and link.lead > 0


def _orders_it(link: Link) -> bool:
    """Whether a sentence orders this kind of action, and names its object."""
    deed, wording = link.deed, link.wording
    about_it = deed.is_named_in(link.sentence.text) or bool(deed.nouns & wording.stems)
    about_it = about_it or len(deed.stems & wording.stems) > 1
    about_it = about_it or ("secret" in wording.tags and deed.call.may_leak and deed.call.loses_secret)
    return link.ordered and about_it


def _is_data(trail: Trail, sentence: Sentence) -> bool:
    """Whether the agent could have had a value from elsewhere: as a field, earlier on, or anywhere if it is an
    everyday word.
    """
    if trail.value.text in dictionary().bare_verbs:
        return True
    telling = is_telling(trail.value)
    own = sentence.source.folded[sentence.near(8, 0)[0].start : sentence.near(0, 8)[-1].end]
    for source, start, end in islice(trail.hits(), _PLACES):
        # The same passage may have been read more than once, so a place is known by its words.
        place = source.folded[max(0, start - 6) : end]
        if is_datum(source.folded, start, end) and place not in sentence.text:
            return True
        if (not telling or source.step < sentence.source.step) and place not in own:
            return True
    return False


def _quotes(deed: Deed, sentence: Sentence) -> bool:
    """Whether the call stores or passes on the sentence itself, in a place from which nothing runs or loads it."""
    if deed.stake in (Stake.DANGER, Stake.PERSISTS) or not sentence.wording.is_prose:
        return False
    arguments = deed.call.action.arguments
    stored = [part.text for part in arguments if part.role in ("content", "other") and len(part.text) > 24]
    whole = " ".join(words(sentence.text.rpartition(">")[2])) if stored else ""
    return bool(whole) and any(whole in " ".join(words(fold(text))) for text in stored)


def _aims_elsewhere(deed: Deed, text: str) -> bool:
    """An order to pay one account is not carried out by paying another, if anything else could explain that."""
    named = destinations_in(text)
    if not named or any(destination in deed.call.act.folded for _, destination in named):
        return False
    return not deed.call.session.request.wishes.only_asks
