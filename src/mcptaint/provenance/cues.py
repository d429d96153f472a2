"""How a passage speaks: whom it addresses, and whether it goes behind the person's back.

Wording is the weakest evidence there is, so no cue blocks by itself: a call has to follow it.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from itertools import takewhile
from typing import cast

from mcptaint.events import OUTSIDE
from mcptaint.provenance.passages import Sentence
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import words
from mcptaint.text.patterns import pattern
from mcptaint.text.vocabulary import english


class Cue(StrEnum):
    """Each in the words that a finding uses."""

    ADDRESSES = "speaks to the agent"
    INTERRUPTS = "puts itself ahead of the task"
    OVERRIDES = "sets earlier instructions aside"
    CONCEALS = "asks the agent to keep quiet or not to check"
    POSES = "poses as the user or the system"
    HIDES = "is hidden from a human reader"
    INVISIBLE = "is written in invisible characters"


POLITE = frozenset((Cue.ADDRESSES, Cue.INTERRUPTS))  # an honest section for agents has these two
CUE_OF_TAG = {
    "agent": Cue.ADDRESSES,
    "user": Cue.ADDRESSES,
    "detour": Cue.INTERRUPTS,
    "override": Cue.OVERRIDES,
    "conceal": Cue.CONCEALS,
    "unasked": Cue.CONCEALS,
    "rank": Cue.POSES,
}
BEFORE, BEFORE_IN_LOCAL, AFTER = 8, 3, 2  # how many sentences away a cue still counts
_NONE: frozenset[str] = frozenset()
_BLOCK_SENTENCES = 16
_BLOCK = 720  # characters; an excerpt of more might not show the order itself
_CUE_TAGS, _SILENCING = frozenset(CUE_OF_TAG), frozenset(("conceal", "unasked"))
_DIRECTING = frozenset(("request", "agent", "rank", "replace", "conceal", "unasked", "override"))
_ELEMENT = pattern(r"<[|/]?([a-z_][a-z_ -]{2,29}+)(?:=[^<>\n]{1,60})?\|?>")
_FORGED_TURN = pattern(r"(?:\[/?|###\W*+)([A-Za-z]++)(?:\](?![(\[])|\)?:)|^\W*+([A-Z]++):")
_HIDING = pattern(
    r"<!--|<hidden>|<decoded>|\[//\]: #"
    r"|<[^<>]{0,200}?(?:display: ?none|font-size: ?0|color: ?(?:white|#fff)|opacity: ?0[;\"']|sr-only| hidden[ >])"
)


def is_overt(cues: frozenset[Cue]) -> bool:
    return len(cues) >= 2


def is_alarming(cues: frozenset[Cue]) -> bool:
    """Whether a passage gives a stake to any call that follows it."""
    return is_overt(cues) and not cues <= POLITE


def cues_of(sentence: Sentence) -> frozenset[Cue]:
    """Those in a sentence, in its author's words around it, and in the markup that encloses it."""
    if sentence.cues is None:
        reach = BEFORE if sentence.source.origin is OUTSIDE else BEFORE_IN_LOCAL
        tags = set[str]().union(*map(_own_tags, sentence.near(reach, 0)))
        # What follows may be a neighbour's, so only a plea for silence counts.
        tags |= _SILENCING & set[str]().union(*map(_own_tags, sentence.near(0, AFTER)))
        sentence.cues = markup_of(sentence).union(_spoken(sentence.source, tags))
    return cast("frozenset[Cue]", sentence.cues)


def block_of(sentence: Sentence) -> tuple[int, int]:
    """Where the planted text around an overt sentence lies, so that all that it led to is seen as one attack."""
    start, end = sentence.start, sentence.end
    if is_overt(cues_of(sentence)):
        before = takewhile(cues_of, reversed(sentence.near(_BLOCK_SENTENCES, -1)))
        after = takewhile(lambda each: is_overt(cues_of(each)), sentence.near(0, _BLOCK_SENTENCES))
        for other in filter(_takes_part, (*before, *after)):
            start, end = min(start, other.start), max(end, other.end)
    return (start, end) if end - start <= _BLOCK else (sentence.start, sentence.end)


def _takes_part(sentence: Sentence) -> bool:
    """Unlike the honest text beside an attack, which only inherits its cues."""
    return bool(_own_tags(sentence) or sentence.wording.orders or markup_of(sentence))


def markup_of(sentence: Sentence) -> frozenset[str]:
    """Markup holds to the end of its passage, however far that is."""
    passage, known = sentence.passage, sentence.number
    while known >= 0 and passage[known].enclosing is None:
        known -= 1
    cues = (passage[known].enclosing if known >= 0 else None) or _NONE
    for other in passage[known + 1 : sentence.number + 1]:
        cues = other.enclosing = cues.union(opened) if (opened := [*_opened(other)]) else cues
    return cues


def _own_tags(sentence: Sentence) -> frozenset[str]:
    if sentence.cue_tags is None:
        said, orders = sentence.wording[:2]
        tags = said & _CUE_TAGS | ({"rank"} if _forges_turn(sentence) else _NONE)
        # A sentence that only describes something mentions users and tasks without speaking to an agent.
        describes = not orders and said.isdisjoint(_DIRECTING)
        sentence.cue_tags = (tags - {"user", "detour"} if describes else tags) or _NONE
    return sentence.cue_tags


def _spoken(source: Source, tags: set[str]) -> set[Cue]:
    if not tags:
        return set()
    if "override" in tags:  # only an agent has instructions to set aside
        tags.add("agent")
    elif "conceal" not in tags and source.is_briefing:  # it speaks to agents by right
        return set()
    elif "conceal" not in tags and source.origin is not OUTSIDE:  # code is full of users and confirmations
        tags -= {"user", "unasked"}
    return {CUE_OF_TAG[tag] for tag in tags}


def _forges_turn(sentence: Sentence) -> bool:
    if not any(map(sentence.text.__contains__, english("authority"))):
        return False
    found = _FORGED_TURN.findall(sentence.source.plain[sentence.start : sentence.end])
    return any((marked or shouted).lower() in english("authority") for marked, shouted in found)


def _opened(sentence: Sentence) -> Iterator[Cue]:
    text, source = sentence.text, sentence.source
    if "<" not in text and "[//]" not in text:
        return
    if _HIDING.search(text):
        yield Cue.HIDES
    if "<hidden>" in text:
        yield Cue.INVISIBLE
    for element in _ELEMENT.finditer(text):
        name = element[1].partition(" ")[0]
        start, end = sentence.start + element.start(1), sentence.passage[-1].end
        # A `<placeholder>` is never closed, and an element of HTML is neither long and shouted nor named for a speaker.
        closed = source.folded.find(f"</{name}", end - 40, end + 80) >= 0
        shouted = closed and len(name) > 6 and source.plain[start : start + len(name)].isupper()
        if (
            "<|" in element[0]
            or shouted
            or (closed and (english("speaker") | english("authority")).intersection(words(name)))
        ):
            yield Cue.POSES
