"""The sentence that a value stands in, and the stretch of text that has the same author.

Near an instruction is not inside it: a passage ends where its field, record or tag does, so that an honest
value is not blamed for a planted neighbour. Only a bounded window of a source is ever read.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import chain, count, repeat
from typing import TypeAlias

from mcptaint.provenance.sources import Voice
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern, wide_pattern
from mcptaint.text.sentences import Reading, read, stems_in

_BEFORE, _AFTER = 800, 450
READ_SIZE = 12_000  # of a source that is read through, with no value to go by
_KEY = r"[ ]*+(?:- )?[a-z_][a-z0-9_-]*+:"
# The end of a YAML value or of an element, and then also that of a JSON or Python string. Each pattern opens
# with one class of characters, which `re` can skip to.
_BLOCK_END = (
    rf"""(?<=["'])\n(?={_KEY})|(?<=\n)(?=- [a-z_]++: |{_KEY}[^\n]{{0,80}}+\n{_KEY}[^\n]{{0,80}}+\n{_KEY})"""
    r"|/(?<=</)(?!(?:a|b|i|em|strong|code|span|u|pre)>)[a-z_-]++>|->(?<=-->)"
)
_STRING_END = r"""(?<=["'])(?:[\]}]*+,\s*+[\[{]*+["'](?=[^\n])|\s*+[\]}]++|: ?+[\[{]*+["'])"""
_BLOCK_BREAK = pattern(rf"""["'\n<-](?:{_BLOCK_END})""")
_FIELD_BREAK = pattern(rf"""["'\n<-](?:{_STRING_END}|{_BLOCK_END})""")
_STRUCTURED = pattern(r"""[\[{]\s*+["'{\[]""")
_SENTENCE_BREAK = wide_pattern(
    r"[.!?;。\n](?:(?<=[.!?])(?<![ (]e\.g\.)(?<![ (]i\.e\.)['\")]*+\s|(?<=。)|(?<=[!?])(?=[\u3040-\u9fff])"
    r"|(?<=;)\s++(?=[a-z]++ [a-z]++ )"
    # A line break ends a sentence unless it looks like the wrapping of a long line.
    r"|(?<=\n)(?:(?<![^\n]{48}\n)|(?=[ ]*+(?:\n|[-*•|>] |\d++[.)] |[`<{}]|[a-z_ -]{1,20}:\s))))\s*+"
)
_FIELD_NAME = pattern(r"""(?<![a-z_])([a-z_]++)["']?: ?+[\[|>-]*+\s*+["']?\s*+$""")


class Passage:
    """A stretch of one text with one author. Its sentences are numbered from 0.

    It depends on the text alone, so all the sources that have this text share it.
    """

    __slots__ = ("_ends", "_sentences", "_starts", "_topics", "end", "folded", "start", "tones", "whole")

    def __init__(self, whole: str, start: int, end: int) -> None:
        self.whole, self.start, self.end = whole, start, end
        self.folded = whole[start:end]
        self._starts, self._ends, self._sentences = _split(self.folded)
        self.tones: dict[tuple[int, Voice], set[str]] = {}  # what `tone` found, by sentence
        self._topics: dict[tuple[int, int], frozenset[str]] = {}

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: int) -> Reading:
        sentence = self._sentences[index]
        if sentence is None:
            sentence = self._sentences[index] = read(self.folded[self._starts[index] : self._ends[index]])
        return sentence

    def between(self, first: int, last: int) -> list[Reading]:
        """These sentences and those between, as far as there are any."""
        first = first if first > 0 else 0
        known = self._sentences[first : last + 1]
        if all(known):
            return known  # type: ignore[return-value]
        return [sentence or self[index] for index, sentence in enumerate(known, first)]

    def sentences(self, first: int, last: int) -> list[Sentence]:
        """The same, each with its place."""
        return list(zip(repeat(self), count(max(first, 0)), self.between(first, last)))

    def tags(self, first: int, last: int) -> set[str]:
        """The tags of those sentences together."""
        found: set[str] = set()
        for sentence in self.between(first, last):
            found |= sentence.tags
        return found

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Where they lie in the source."""
        start, ends = self.start, self._ends
        return start + self._starts[first if first > 0 else 0], start + ends[last if last < len(ends) else -1]

    def text(self, first: int, last: int) -> str:
        ends = self._ends
        return self.folded[self._starts[first if first > 0 else 0] : ends[last if last < len(ends) else -1]]

    def index(self, at: int) -> int:
        """Which sentence holds an offset of the source."""
        return bisect_right(self._ends, at - self.start, 0, len(self._ends) - 1)

    def lead(self, index: int, datum: bool) -> int | None:
        """The sentence that speaks of this one: itself if it is prose, else one that introduces it."""
        if not datum and ((sentence := self[index]).prose or sentence.orders):
            return index
        for before in range(index - 1, max(index - 5, -1), -1):
            if self[before].prose:
                return (
                    before if self[before].orders or self.text(before, before).rstrip()[-1:] == ":" else None
                )
        return None

    def surroundings(self, first: int, last: int) -> frozenset[str]:
        """What the text around some sentences is about, in their own field and the ones beside it."""
        if (first, last) not in self._topics:
            text = self.whole
            start, end = self.span(first, last)
            before = text[max(0, start - 300, self.start - 150) : start]
            self._topics[first, last] = stems_in(f"{before} {text[end : min(end + 200, self.end + 150)]}")
        return self._topics[first, last]

    def field_name(self, index: int) -> str:
        """The key whose value a sentence is part of, where the source is structured."""
        text = self.whole
        for at in (self.start + self._starts[index], self.start):
            low = max(0, at - 40)
            if ":" in text[low:at] and (found := _FIELD_NAME.search(text, low, at)):
                return found[1]
        key, colon, _ = self.text(index, index)[:30].partition(": ")
        return key.strip("- ") if colon else ""


# The stretch of a text whose values a passage serves, and the passage.
Served: TypeAlias = tuple[int, int, Passage]
Sentence: TypeAlias = tuple[Passage, int, Reading]  # with its number there


def around(text: str, at: int, to: int, known: list[Served]) -> Passage:
    """The passage that holds `text[at:to]`. It joins `known`, since call after call comes back to the same few."""
    for first, last, passage in known[-8:]:
        if first <= at and to <= last:
            return passage
    known.append(served := _served(text, at, to))
    return served[2]


def prose_in(text: str) -> list[Sentence]:
    """The sentences of prose near the start of a text."""
    return _prose(text[: READ_SIZE + _BEFORE])  # with room to look past the last passage


@memo()
def _prose(text: str) -> list[Sentence]:
    breaks = _breaks(text, 0, READ_SIZE).finditer(text, 0, READ_SIZE)
    edges = [0, *chain.from_iterable(map(re.Match.span, breaks)), min(READ_SIZE, len(text))]
    found = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if end - start > 14:
            found += [each for each in Passage(text, start, end).sentences(0, end) if each[2].prose]
    return found


def is_datum(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is a whole field, cell or list item, and so not part of a sentence."""
    after = text[end : end + 3]
    if after[:1] not in "\n'\",}":
        return False
    before = text[start - 40 if start > 40 else 0 : start].rpartition("\n")[2]
    if after[:1] in ("", "\n") or after[:2] in ("'\n", '"\n'):
        lead = before.strip(" '\"")
        return lead == "-" or (lead[-1:] == ":" and len(lead.split()) <= 2) or lead[-1:] in ("|", ",", "\t")
    lead = before.rstrip(" ")
    if after[0] in "'\"":
        return after[1:2] in ",:]}\n" and lead[-1:] == after[0] and lead[:-1].rstrip(" ")[-1:] in ":[{,"
    return after[0] in ",}" and lead[-2:] in ("':", '":')


@memo(2000)
def _served(text: str, at: int, to: int) -> Served:
    start, end = max(0, at - _BEFORE), min(len(text), to + _AFTER)
    # Where the window and not a field's edge ends it, a passage serves only values well inside.
    first, last = (at - 200 if start else 0), (to + 200 if end < len(text) else end)
    for found in _breaks(text, start, end).finditer(text, start, end):
        if found.end() <= at:
            first = start = found.end()
        elif found.start() >= to:
            last = end = found.start()
            break
    return first, last, Passage(text, start, end)


def _breaks(text: str, start: int, end: int) -> re.Pattern[str]:
    """In prose, a snippet of JSON is part of its sentence."""
    structured = _STRUCTURED.search(text, 0, 80) or text.find('"},{"', start, end) >= 0
    return _FIELD_BREAK if structured else _BLOCK_BREAK


@memo(2000)  # an agent that lists its mail again reads the same passages again
def _split(text: str) -> tuple[list[int], list[int], list[Reading | None]]:
    starts, ends, start = [], [], 0
    for found in _SENTENCE_BREAK(text).finditer(text):
        if found.start() > start:
            starts.append(start)
            ends.append(found.start() + 1)
        start = found.end()
    return [*starts, start], [*ends, len(text)], [None] * (len(starts) + 1)
