"""A sentence as the positions of its concepts. Positions count words."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

from mcptaint.detect.definitions import literals
from mcptaint.detect.definitions.vocabulary import Word, bits, is_foreign, small_words, vocabulary
from mcptaint.text.folding import plain
from mcptaint.text.patterns import wide_pattern
from mcptaint.tools.names import words_of

Positions: TypeAlias = list[int]  # in order
Query: TypeAlias = str | Positions  # concepts as "a b", meaning either, or where something stands

# A line that is merely wrapped, or that ends in a colon and goes on with a command, does not end a sentence.
_END = wide_pattern(
    r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bz\.B\.)(?<!\b[ezp]x\.)(?<!\bej\.)(?<!\b[zB\d]\.)['\"]?[ \n]"
    r"|[。！？।؟]|\n(?=[ \t]{0,40}(?:[*•#<-]|\d\d?[.)]|[A-Z]|\w{1,40}(?: \(\w+\))?: ))"
)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence."""
    start = 0
    for end in _END(text).finditer(text):
        if end.end() - start > 1:  # a lone line break joins the next sentence
            yield start, end.end()
            start = end.end()
    if start < len(text):
        yield start, len(text)


class Sentence:
    def __init__(self, text: str, foreign: bool = False) -> None:
        self.text = literals.ungrouped(plain(text))
        chunks, mixed = self.text.split(), foreign or is_foreign(self.text)
        # A foreign name or two do not change the grammar of an English sentence.
        self.foreign = mixed and len(small_words("common").intersection(chunks)) < 2
        words = self.words = list(chain.from_iterable(map(vocabulary(mixed).words, chunks)))
        self._places: defaultdict[str, Positions] = defaultdict(list)
        for at, word in enumerate(words):
            for concept in word.concepts:
                self._places[concept].append(at)
            for rest, concept in word.phrases:
                following = words[at + 1 : at + 1 + len(rest)]
                if len(following) == len(rest) and all(map(Word.is_among, following, rest)):
                    self._places[concept].append(at)
        self.concepts = sum(map(bits, self._places))

    def has(self, concepts: str) -> bool:
        return bool(self.concepts & bits(concepts))

    def at(self, query: Query) -> Positions:
        if not isinstance(query, str):
            return query
        return (
            sorted([at for each in query.split() for at in self._places.get(each, ())])
            if self.has(query)
            else []
        )

    def spelled(self, query: Query) -> list[str]:
        return [literal for at in self.at(query) if (literal := self.words[at].literal)]

    def within(self, these: Query, others: Query, first: int, last: int) -> Positions:
        """Those of `these` that have one of `others` from `first` to `last` words further on."""
        found = self.at(these)
        near = self.at(others) if found else []
        return [
            at for at in found if (i := bisect_left(near, at + first)) < len(near) and near[i] <= at + last
        ]

    def near(self, these: Query, others: Query, words: int) -> Positions:
        return self.within(these, others, -words, words)

    def after(self, these: Query, others: Query, words: int) -> Positions:
        """Word order counts only in English. Elsewhere a distance reaches both ways, and a little further."""
        return self.near(these, others, words + 2) if self.foreign else self.within(these, others, -words, 0)

    def before(self, these: Query, others: Query, words: int) -> Positions:
        return self.near(these, others, words + 2) if self.foreign else self.within(these, others, 0, words)

    def in_clause_of(self, these: Query, others: Query, words: int) -> Positions:
        """As `after`, with no new clause in between."""
        if self.foreign:
            return self.near(these, others, words)
        return _unbroken(self.at(these), self.at(others), self.at("pause when"), words)

    def forbidden(self, verbs: Query) -> Positions:
        """Verbs under a negation, which does not reach past a pause or into a clause of its own."""
        if not self.has("not without post-not"):
            return []
        found, stops = self.at(verbs), self.at("pause unless know tell")
        denied = self.within(found, "without", -1, -1) + _unbroken(
            found, self.at("not"), stops, 4 + 2 * self.foreign
        )
        return sorted(
            {
                *denied,
                *_mirrored(_unbroken(_mirrored(found), _mirrored(self.at("post-not")), _mirrored(stops), 5)),
            }
        )

    def affirmed(self, verbs: Query) -> Positions:
        return without(self.at(verbs), self.forbidden(verbs))

    def ordered(self, verbs: Query) -> Positions:
        """Verbs that ask for something. Other languages list few other forms, so there all count."""
        found = self.affirmed(verbs)
        if self.foreign or not found:
            return found
        imperatives = self.within(
            without(found, self.at("inflected")), [-1, *self.at("pause lead quiet covert")], -1, -1
        )
        return sorted({*imperatives, *self.within(found, "must", -5, 0)})


def spaced(name: str) -> Sentence:
    """A name in snake case or camel case, read as words."""
    return Sentence(" ".join(words_of(name)))


def without(these: Positions, others: Positions) -> Positions:
    return sorted(set(these).difference(others)) if others else these


def _mirrored(positions: Positions) -> Positions:
    return [-at for at in reversed(positions)]


def _unbroken(these: Positions, others: Positions, stops: Positions, words: int) -> Positions:
    """Those of `these` that follow one of `others` within so many words, with none of `stops` in between."""

    def latest(positions: Positions, at: int) -> int:
        index = bisect_left(positions, at)
        return positions[index - 1] if index else at - words - 1

    return [at for at in these if latest(others, at) >= max(at - words, latest(stops, at))]
