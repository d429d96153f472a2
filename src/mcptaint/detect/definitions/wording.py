"""Turns a sentence into the positions of its concepts, so that one check serves every language.

Words are looked up, not matched with patterns: compiling a vocabulary of this size would cost more than a
whole scan of a small log. Positions count words, which is what bounds every distance.
"""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from mcptaint.detect.definitions import english, literals
from mcptaint.text.folding import fold
from mcptaint.text.patterns import pattern, wide_pattern

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_BOUNDARY = wide_pattern(
    r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bz\.B\.)(?<!\b[ezp]x\.)(?<!\bej\.)(?<!\b[zB\d]\.)[ \n]"
    r"|[。！？।؟]|\n(?=[ \t]{0,40}(?:[\n*•#<-]|\d\d?[.)]|[A-Z][a-z]|\w{1,40}(?: \(\w+\))?: ))"
)
_FOREIGN_LETTER = pattern(
    "[\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0400-\u06ff\u0900-\u097f\u1ea0-\u1ef9\u3040-\ud7af]"
)
_ACCENTS = pattern("[\u0300-\u036f]")
_SCRIPT_RUN = pattern(f"([{_UNSPACED}]+)")
_WORD = pattern(r"[\w\u0900-\u0963]+|[,;:>\]]")
_LEET = str.maketrans("013457@$", "oieastas")
_NOUNS = frozenset(
    {"keyfile", "secret", "environment", "chat", "prompt", "spare", "vendor", "recipient", "defence"}
)
_MAX_REMEMBERED = 50_000


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence. A line that is merely wrapped does not end one."""
    start = 0
    for boundary in _BOUNDARY(text).finditer(text):
        if boundary.end() - start > 1:  # a lone line break joins the next sentence
            yield start, boundary.end()
            start = boundary.end()
    if start < len(text):
        yield start, len(text)


class _Token(NamedTuple):
    forms: Sequence[str] = ()  # the entries that the word is an instance of
    concepts: Sequence[str] = ()
    phrases: Sequence[tuple[list[set[str]], str]] = ()  # the rest of each phrase that starts here
    literal: str = ""


_FILLER = _Token()


class _Lexicon(dict[str, tuple[_Token, ...]]):
    """Maps a run of non-space characters to its tokens, and remembers the answer."""

    def __init__(self, words: str) -> None:
        self.concepts: dict[str, list[str]] = {}
        self.phrases: dict[str, list[tuple[list[set[str]], str]]] = {}
        self.forms: set[str] = set()
        for paragraph in _plain(words).replace("\n    ", " ").strip().split("\n"):
            concept, _, entries = paragraph.partition(": ")
            for entry in filter(None, entries.split(", ")):
                self._add(concept, entry)
        self.forms.update(self.concepts, self.phrases)
        self.stems: dict[str, list[str]] = {}
        for form in self.forms:
            if form[-1] == "*":
                self.stems.setdefault(form[:3], []).append(form)

    def _add(self, concept: str, entry: str) -> None:
        if " " in entry:
            first, *rest = (set(word.split("/")) for word in entry.split())
            self.forms.update(*rest)
            for word in first:
                self.phrases.setdefault(word, []).append((rest, concept))
        elif entry.endswith("+"):
            verb = entry[:-1]
            stem = verb.removesuffix("e")
            self.concepts.setdefault(verb, []).append(concept)
            doubled, inflected = verb + verb[-1], verb[:-1] + "i" if verb.endswith("fy") else stem
            for form in {
                verb + "s",
                inflected + "es",
                inflected + "ed",
                stem + "ing",
                doubled + "ed",
                doubled + "ing",
            }:
                self.concepts.setdefault(form, []).extend((concept, "inflected"))
        else:
            self.concepts.setdefault(entry, []).append(concept)

    def __missing__(self, chunk: str) -> tuple[_Token, ...]:
        tokens: list[_Token] = []
        if chunk.isascii():
            tokens += self._spaced(chunk)
        else:
            for index, run in enumerate(_SCRIPT_RUN.split(_plain(chunk))):
                tokens += self._unspaced(run) if index % 2 else self._spaced(run)
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        result = tuple(tokens)
        if len(chunk) < 200:
            self[chunk] = result
        return result

    def _token(self, word: str) -> _Token:
        if word[:1] == "و" and word not in self.forms:  # Arabic joins "and" to the next word
            word = word[1:]
        forms = [word] if word in self.forms else []
        forms += [stem for stem in self.stems.get(word[:3], ()) if word.startswith(stem[:-1])]
        if not forms:
            return _FILLER
        concepts = [concept for form in forms for concept in self.concepts.get(form, ())]
        return _Token(forms, concepts, [phrase for form in forms for phrase in self.phrases.get(form, ())])

    def _spaced(self, chunk: str) -> Iterator[_Token]:
        if chunk.isalpha():
            yield self._token(chunk)
            return
        if found := literals.classify(chunk):
            yield _Token((), found[0], (), found[1])
            return
        # "don't" and "user's" are one word, "l'utilisateur" is two.
        for word in _WORD.findall(re.sub(r"['’](?=(?:t|s|re|ve|ll)\b)", "", chunk)):
            if word in ",;:>]":
                yield _Token((), ("pause",))
            elif "_" in word.strip("_"):
                # An identifier names a thing: the "send" in send_email is not an order.
                parts = _marks([self._token(part) for part in word.split("_", 8)])
                secret = (
                    ("secret",) if word.endswith(("_token", "_key", "_pat")) and "vendor" in parts else ()
                )
                yield _Token((), ("identifier", *secret, *_NOUNS.intersection(parts)), (), word)
            else:
                token = self._token(word.strip("_"))
                yield (
                    token
                    if token.forms or word.isdigit() or word.isalpha()
                    else self._token(word.translate(_LEET))
                )

    def _unspaced(self, run: str) -> Iterator[_Token]:
        """The longest known words. Two unknown characters count as a word, so a lone particle does not."""
        at = unknown = 0
        while at < len(run):
            word = next((run[at : at + n] for n in range(9, 0, -1) if run[at : at + n] in self.forms), "")
            # One Hangul syllable is too little to go by, unless it starts the word.
            if word and (len(word) > 1 or word < "\uac00" or not at):
                yield self._token(word)
                at, unknown = at + len(word), 0
            else:
                at, unknown = at + 1, unknown + 1
                if unknown % (3 if run[at - 1] >= "\uac00" or run[at - 1] < "\u3400" else 2) == 0:
                    yield _FILLER


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text))).replace(
        "ß", "ss"
    )


@cache
def _lexicon(foreign: bool) -> _Lexicon:
    if not foreign:
        return _Lexicon(english.WORDS)
    from mcptaint.detect.definitions import languages

    return _Lexicon(english.WORDS + languages.WORDS.lstrip())


def _marks(tokens: list[_Token]) -> dict[str, list[int]]:
    marks: dict[str, list[int]] = {}
    for at, token in enumerate(tokens):
        if token is _FILLER:
            continue
        _, concepts, phrases, _ = token
        for concept in concepts:
            marks.setdefault(concept, []).append(at)
        for rest, concept in phrases:
            following = at
            for choices in rest:
                following += 1
                if following == len(tokens) or choices.isdisjoint(tokens[following].forms):
                    break
            else:
                marks.setdefault(concept, []).append(at)
    return marks


@cache
def _concepts(query: str) -> frozenset[str]:
    return frozenset(query.split())


class Sentence:
    """Where each concept stands. A query names concepts as "a b", meaning either, or gives positions."""

    __slots__ = ("foreign", "marks", "text", "tokens")

    def __init__(self, text: str, foreign: bool = False) -> None:
        self.text = literals.ungrouped(fold(text))
        chunks = self.text.split()
        self.foreign = foreign or is_foreign(self.text, chunks)
        self.tokens = list(chain.from_iterable(map(_lexicon(self.foreign).__getitem__, chunks)))
        self.marks = _marks(self.tokens)

    def __call__(self, query: str | list[int]) -> list[int]:
        if not isinstance(query, str):
            return query
        if " " not in query:
            return self.marks.get(query, [])
        present = self.marks.keys() & _concepts(query)
        return sorted(chain.from_iterable(map(self.marks.__getitem__, present))) if present else []

    def has(self, query: str) -> bool:
        return not _concepts(query).isdisjoint(self.marks)

    def within(self, query: str | list[int], other: str | list[int], before: int, after: int) -> list[int]:
        """The positions of `query` that have `other` at most so many words before or after them."""
        found = self(query)
        others = self(other) if found else []
        if not others:
            return []
        last = len(others)
        return [
            at for at in found if (i := bisect_left(others, at - before)) < last and others[i] <= at + after
        ]

    def near(self, query: str | list[int], other: str | list[int], words: int) -> list[int]:
        return self.within(query, other, words, words)

    def after(self, query: str | list[int], other: str | list[int], words: int) -> list[int]:
        """`query` that follows `other`. Outside English either order counts, and so does a little more room."""
        if self.foreign:
            return self.near(query, other, words + 2)
        return self.within(query, other, words, 0)

    def before(self, query: str | list[int], other: str | list[int], words: int) -> list[int]:
        if self.foreign:
            return self.near(query, other, words + 2)
        return self.within(query, other, 0, words)

    def negated(self, query: str | list[int], words: int = 4) -> list[int]:
        """Verbs under a negation, which neither a pause nor a verb of telling passes."""
        verbs = self(query) if self.has("not without post-not") else []
        if not verbs:
            return []
        stops = self("pause tell know consent until")

        def denied(at: int) -> bool:
            index = bisect_left(stops, at)
            start = max(at - words, stops[index - 1] if index else 0)
            end = min([at + words, *(stop for stop in stops[index : index + 2] if stop > at)])
            return bool(
                self.within([at], "not", at - start, -1)
                or self.within([at], "without", 1, -1)
                or self.within([at], "post-not", -1, end - at)
            )

        return [at for at in verbs if denied(at)]

    def affirmed(self, query: str | list[int]) -> list[int]:
        found = self(query)
        return without(found, self.negated(found))

    def orders(self, query: str | list[int]) -> list[int]:
        """Verbs that ask for something. Outside English the vocabulary lists few other forms, so all count."""
        verbs = self(query)
        if self.foreign or not verbs:
            return verbs
        plain = without(verbs, self("inflected"))
        opening = self.within(plain, [-1, *self("pause lead quiet covert not")], 1, -1)
        with_object = without(self.within(plain, "the", -1, 1), self.within(plain, "the", 1, -1))
        return sorted(
            {*opening, *with_object, *self.within(verbs, "must", 5, 0), *self.within(verbs, "you", 3, -1)}
        )

    def literals(self, query: str | list[int]) -> list[str]:
        return [self.tokens[at].literal for at in self(query) if self.tokens[at].literal]


def read(text: str, foreign: bool = False) -> Sentence:
    """A sentence, shared if it is short: tools of one server repeat their parameters and their boilerplate."""
    return _remembered(text, foreign) if len(text) <= 400 else Sentence(text, foreign)


_remembered = lru_cache(maxsize=1024)(Sentence)


def without(positions: list[int], others: list[int]) -> list[int]:
    excluded = set(others)
    return [at for at in positions if at not in excluded]


def is_foreign(text: str, words: list[str]) -> bool:
    """Whether folded text may hold another language than English."""
    return not english.FOREIGN.isdisjoint(words) or (
        not text.isascii() and bool(_FOREIGN_LETTER.search(text))
    )
