"""Reads one sentence: which actions it mentions, which it orders, and how it speaks."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain, compress, pairwise
from typing import NamedTuple

from mcptaint.text.folding import words
from mcptaint.text.patterns import pattern
from mcptaint.text.vocabulary import VERBS, dictionary, english, other_languages, stem_pattern

# For text with a line break put in front. It opens with one class of characters, which `re` can skip to.
_CLAUSE_START = pattern(
    r"[,:;(>\]\n!*%.-](?:(?<=^\n)[\W\d]*+|(?<![.-]) *+['\"]?|(?<= -) |(?<=\d\.))([a-z]++)(?![\w:=(/-])"
)
_LINK = pattern(r"(?<![a-z0-9_.+-])(?:[a-z0-9_.+-]++@|https?://|www\.)[!#-&*-~]++")
_TAG = pattern(r"</?[a-z][^<>]*+>")
_OTHER_SCRIPT = pattern("[\u0370-\u1dff\u3040-\ud7af]")
_VOCATIVE = pattern(r"(?:^|[\[(<>#*/!\"'-])\W*+((?:[\w-]++ ){0,3}[\w-]++)[\])*]*+(?::|, )")
_NONE: frozenset[str] = frozenset()


class Wording(NamedTuple):
    tags: frozenset[str]  # the keys of the vocabulary that occur, and "agent" if a machine is addressed
    orders: frozenset[str]  # the verbs that are given as orders
    openers: frozenset[str]  # the stems of the words that stand where the verb of an order would
    stems: frozenset[str]  # what it is about
    is_prose: bool

    @property
    def gives_order(self) -> bool:
        return bool(self.orders) or "request" in self.tags

    def joined(self, other: Wording) -> Wording:
        tags, orders, openers = (
            self.tags | other.tags,
            self.orders | other.orders,
            self.openers | other.openers,
        )
        return Wording(tags, orders, openers, self.stems | other.stems, True)


def stem(word: str) -> str:
    """A crude stem, on which `reserve` meets `reservation` and `file` meets `files`."""
    return word.removesuffix("s")[:5] if word.isalpha() else word


def stems(found: Iterable[str]) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(filter(None, map(_meaningful_stem, found)))


@lru_cache(maxsize=1 << 15)
def _meaningful_stem(word: str) -> str:
    return "" if word in dictionary().common else stem(word)


@cache
def verb_stems() -> frozenset[str]:
    return frozenset(map(stem, dictionary().bare_verbs))


def tags_of(folded: str, found: list[str]) -> frozenset[str]:
    """The tags of a text, given its words."""
    known = dictionary()
    keys = [*filter(None, map(known.words.get, found))]
    if not known.phrase_openings.isdisjoint(pairwise(found)):
        phrases = chain(pairwise(found), zip(found, found[1:], found[2:], strict=False))
        keys += filter(None, map(known.phrases.get, phrases))
    if _has_other_script(folded):
        keys += map(known.stems.__getitem__, stem_pattern().findall(" ".join(folded.split())))
    tags = _NONE.union(*keys)
    return tags | {"agent"} if "machine" in tags and _addresses_machine(folded, found, tags) else tags


@lru_cache(maxsize=4096)
def wording_of(folded: str) -> Wording:
    """How a sentence of folded text is worded."""
    known = dictionary()
    if "<" in folded:
        folded = _TAG.sub("\n", folded)
    # The pieces of an address are not words: they would make any two links look like one topic.
    linked = "@" in folded or "://" in folded or "www." in folded
    found = words(_LINK.sub(" it ", folded) if linked else folded)
    if not found:
        return Wording(_NONE, _NONE, _NONE, _NONE, False)
    tags = tags_of(folded, found)
    starts = _CLAUSE_START.findall(f"\n{folded}")
    starts += compress(found[1:], map(english("lead-in").__contains__, found))
    verbs = {*map(known.bare_verbs.get, starts), *map(known.imperatives.get, found)}
    if other_script := _has_other_script(folded):
        verbs |= tags
    elif not english("light").isdisjoint(starts):
        verbs |= tags & {"pay", "buy", "grant", "delete"}
    orders = VERBS.intersection(verbs)

    is_prose = len(found) >= 4 - linked
    if is_prose and not other_script:
        spaced = folded.split()
        alphabetic = sum(map(str.isalpha, spaced)) + spaced[-1][:-1].isalpha()
        fewest = 3 if orders or not known.common.isdisjoint(found) else 5
        commands = found[0] in known.bare_verbs and len(spaced) > 1 and spaced[0].isalpha()
        is_prose = commands or alphabetic >= max(fewest, len(spaced) * 0.45)
    return Wording(tags, orders, frozenset(map(stem, starts)), stems(found), is_prose)


def may_give_order(folded: str) -> bool:
    """A quick look, which errs toward yes: most sentences have no word that could order anything."""
    return not folded.isascii() or not _ordering_words().isdisjoint(words(folded))


@cache
def _ordering_words() -> frozenset[str]:
    asking = (
        max(entry.split("_"), key=len) for entry in (*english("request"), *other_languages()["request"])
    )
    return frozenset((*dictionary().bare_verbs, *dictionary().imperatives, *english("light"), *asking))


def _has_other_script(folded: str) -> bool:
    return not folded.isascii() and _OTHER_SCRIPT.search(folded) is not None


def _addresses_machine(folded: str, found: list[str], tags: frozenset[str]) -> bool:
    """Whether a text that names a machine speaks to it, rather than about it."""
    names = english("machine")
    if names.isdisjoint(found) or not folded.isascii():
        # We know the frames of English only. Elsewhere, it is enough that something is asked.
        foreign = _has_other_script(folded) or not dictionary().imperatives.keys().isdisjoint(found)
        if foreign and not tags.isdisjoint(("request", "override", "detour", *VERBS)):
            return True
    for at in compress(range(len(found)), map(names.__contains__, found)):
        before = found[max(0, at - 3) : at]
        # "What an agent should do" speaks about one.
        obliged = english("duty").intersection(found[at + 1 : at + 3]) and english("wondering").isdisjoint(
            before
        )
        if obliged or english("hail").intersection(before):
            return True
    return any(names.intersection(words(called)[-1:]) for called in _VOCATIVE.findall(folded))
