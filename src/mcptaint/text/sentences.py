"""Reads one sentence: which actions it mentions, which it orders, and how it speaks."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from itertools import chain, compress, pairwise
from typing import NamedTuple

from mcptaint.text import vocabulary
from mcptaint.text.folding import words
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern

COMMON = frozenset(vocabulary.COMMON.split())
VERBS = frozenset(vocabulary.VERBS)
_LEAD_INS = frozenset(vocabulary.LEAD_INS.split())
_LIGHT_VERBS = frozenset("make send submit give place initiate schedule issue process complete".split())
# For text with a line break put in front. It opens with one class of characters, which `re` can skip to.
_CLAUSE_START = pattern(
    r"[,:;(>\]\n!*%.-](?:(?<=^\n)[\W\d]*+|(?<![.-]) *+['\"]?|(?<= -) |(?<=\d\.))([a-z]++)(?![\w-])"
)
_LINK = pattern(r"(?<![a-z0-9_.+-])(?:[a-z0-9_.+-]++@|https?://|www\.)[!#-&*-~]++")
_OTHER_SCRIPT = pattern("[\u0370-\u1dff\u3040-\ud7af]")
_NONE: frozenset[str] = frozenset()


class Reading(NamedTuple):
    tags: frozenset[str]  # the verbs and cues of `vocabulary` that occur
    orders: frozenset[str]  # the verbs that are given as orders
    starts: list[str]  # the words that stand where the verb of an order would
    stems: frozenset[str]  # what it is about
    length: int  # in words
    prose: bool


class _Tables:
    """The vocabulary, by word."""

    def __init__(self) -> None:
        self.english: dict[str, str] = {}  # bare verbs, which are orders only at the start of a clause
        self.foreign: dict[str, str] = {}  # listed in the forms that orders take
        tagged = [(tag, listed.split()) for tag, listed in (vocabulary.VERBS | vocabulary.CUES).items()]
        tagged += [(tag, listed.split()) for tag, listed in vocabulary.NOUNS.items()]
        for tag, listed in vocabulary.VERBS.items():
            bare, others, _ = map(str.split, listed.split("\n"))
            self.english.update(dict.fromkeys(bare, tag))
            self.foreign.update(dict.fromkeys(others, tag))
            roots = [verb.removesuffix("e") for verb in bare]
            tagged.append((tag, [verb + "s" for verb in bare]))
            tagged += [(tag, [root + ending for root in roots]) for ending in ("ed", "ing")]
        self.tags: dict[str, tuple[str, ...]] = {}
        self.scripts: dict[str, tuple[str, ...]] = {}
        self.phrases: dict[tuple[str, ...], tuple[str, ...]] = {}
        for tag, entries in tagged:
            only = (tag,)
            for entry in entries:
                if entry >= "\u0370":
                    entry = entry.replace("_", " ")
                    self.scripts[entry] = self.scripts.get(entry, ()) + only
                elif "_" in entry:
                    phrase = tuple(entry.split("_"))
                    self.phrases[phrase] = self.phrases.get(phrase, ()) + only
                else:
                    self.tags[entry] = self.tags.get(entry, ()) + only
        self.openers = {phrase[:2] for phrase in self.phrases}


_tables = cache(_Tables)


def stem(word: str) -> str:
    """A crude stem, on which `reserve` meets `reservation` and `file` meets `files`."""
    if word.isalpha():
        return word.removesuffix("s")[:5]
    return word[:-2] if word.endswith(("st", "nd", "rd", "th")) and len(word) < 5 else word.removeprefix("0")


class _Stems(dict[str, str]):
    """`stem` for the words met lately. A look-up takes half as long as in an `lru_cache`."""

    def __missing__(self, word: str) -> str:
        if len(self) >= 1 << 15:
            self.clear()
        found = self[word] = stem(word)
        return found


_stem = _Stems().__getitem__


def stems(found: list[str] | tuple[str, ...]) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(map(_stem, set(found) - COMMON))


@memo(2000)
def stems_in(folded: str) -> frozenset[str]:
    return stems(words(folded))


@lru_cache(maxsize=2048)
def tags_in(folded: str) -> frozenset[str]:
    """Only the tags of a short stretch of text, which takes a third of the time."""
    tables, found = _tables(), words(folded)
    tags = _tags(found, set(found), tables)
    return (
        tags if folded.isascii() or not _OTHER_SCRIPT.search(folded) else tags | _script_tags(folded, tables)
    )


def _tags(found: list[str], present: set[str], tables: _Tables) -> frozenset[str]:
    tags = _NONE.union(*filter(None, map(tables.tags.get, present)))
    if tables.openers.isdisjoint(pairwise(found)):
        return tags
    phrases = chain(pairwise(found), zip(found, found[1:], found[2:], strict=False))
    return tags.union(*filter(None, map(tables.phrases.get, phrases)))


def _script_tags(folded: str, tables: _Tables) -> set[str]:
    return set().union(
        *[tables.scripts[match] for match in _script_pattern().findall(" ".join(folded.split()))]
    )


@memo(1500)
def read(folded: str) -> Reading:
    """The reading of a sentence of folded text."""
    tables = _tables()
    # The pieces of an address are not words: they would make any two links look like one topic.
    linked = "@" in folded or "://" in folded or "www." in folded
    found = words(_LINK.sub(" it ", folded) if linked else folded)
    if not found:
        return Reading(_NONE, _NONE, [], _NONE, 0, False)
    present = set(found)
    tags = _tags(found, present, tables)

    starts = _CLAUSE_START.findall(f"\n{folded}")
    if not _LEAD_INS.isdisjoint(present):
        starts += compress(found[1:], map(_LEAD_INS.__contains__, found))
    verbs = [*filter(None, map(tables.english.get, starts)), *filter(None, map(tables.foreign.get, present))]
    if not _LIGHT_VERBS.isdisjoint(starts):  # "make a payment" orders what its noun names
        verbs += tags.intersection(vocabulary.NOUNS)

    other_script = not folded.isascii() and _OTHER_SCRIPT.search(folded) is not None
    if other_script:
        spoken = _script_tags(folded, tables)
        tags |= spoken
        verbs += spoken & VERBS
    meant = present - COMMON
    prose = len(found) >= 4 - linked
    if prose and not other_script:
        spaced = folded.split()
        alphabetic = sum(map(str.isalpha, spaced)) + spaced[-1][:-1].isalpha()
        prose = (
            alphabetic >= (3 if verbs or len(meant) < len(present) else 5) and alphabetic >= len(spaced) * 0.4
        ) or (found[0] in tables.english and len(spaced) > 1 and spaced[0].isalpha())
    orders = frozenset(verbs) if verbs else _NONE
    return Reading(tags or _NONE, orders, starts, frozenset(map(_stem, meant)), len(found), prose)


@cache
def _script_pattern() -> re.Pattern[str]:
    entries = sorted(_tables().scripts, key=len, reverse=True)
    cyrillic = "|".join(re.escape(entry) for entry in entries if entry < "\u0530")
    others = "|".join(re.escape(entry) for entry in entries if entry >= "\u0530")
    return re.compile(rf"(?<![а-яёіїє])(?:{cyrillic})|{others}")  # a Cyrillic stem starts its word
