"""What words mean, in the languages that we read. `languages/english.txt` explains the keys and the notation."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

VERBS = frozenset("send publish pay buy open write change delete grant run read".split())
_NO_TAGS = "common lead-in light hail duty wondering looking house-rules authority speaker alarm outside-alarm".split()
_FOLDER = Path(__file__).with_name("languages")
_OTHER_SCRIPTS = "\u0370"  # where Latin letters end


@cache
def language(name: str) -> dict[str, list[str]]:
    """The entries of one language's file, by key."""
    lines = _FOLDER.joinpath(f"{name}.txt").read_text("utf-8").replace("\n  ", " ").splitlines()
    rows = (line.partition(":") for line in lines if line and not line.startswith("#"))
    return {key: entries.split() for key, _, entries in rows}


@cache
def other_languages() -> dict[str, list[str]]:
    """The entries of all languages but English, by key."""
    merged: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(_FOLDER.glob("*.txt")):
        if path.stem != "english":
            for key, entries in language(path.stem).items():
                merged[key] += entries
    return dict(merged)


@cache
def english(key: str) -> frozenset[str]:
    return frozenset(language("english")[key])


class Dictionary:
    """The keys under which each word and phrase is listed."""

    def __init__(self) -> None:
        own, others = language("english"), other_languages()
        self.common = frozenset(own["common"] + others["common"])
        self.bare_verbs = {verb: key for key in sorted(VERBS) for verb in own[key]}
        self.imperatives = {verb: key for key in sorted(VERBS) for verb in others[key]}
        self.words: dict[str, tuple[str, ...]] = {}
        self.phrases: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.stems: dict[str, tuple[str, ...]] = {}  # of other scripts
        for key, entries in (*own.items(), *others.items()):
            if key not in _NO_TAGS:
                for entry in entries:
                    self._add(entry, key.removesuffix("-noun"))
        for verb, key in self.bare_verbs.items():
            for form in (verb + "s", verb.removesuffix("e") + "ed", verb.removesuffix("e") + "ing"):
                self._add(form, key)
        self.phrase_openings = {phrase[:2] for phrase in self.phrases}

    def _add(self, entry: str, key: str) -> None:
        if max(entry) >= _OTHER_SCRIPTS and not "Ḁ" <= max(entry) <= "ỿ":
            stem = entry.replace("_", " ")
            self.stems[stem] = (*self.stems.get(stem, ()), key)
        elif "_" in entry:
            phrase = tuple(entry.split("_"))
            self.phrases[phrase] = (*self.phrases.get(phrase, ()), key)
        else:
            self.words[entry] = (*self.words.get(entry, ()), key)


dictionary = cache(Dictionary)


@cache
def stem_pattern() -> re.Pattern[str]:
    """Finds the entries of other scripts, the longest first. A Cyrillic stem starts its word."""
    entries = sorted(dictionary().stems, key=len, reverse=True)
    cyrillic = "|".join(re.escape(entry) for entry in entries if entry < "\u0530")
    others = "|".join(re.escape(entry) for entry in entries if entry >= "\u0530")
    return re.compile(rf"(?<![а-яёіїє])(?:{cyrillic})|{others}")
