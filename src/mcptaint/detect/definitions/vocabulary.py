"""Which concepts a word stands for, so that one test of a sentence serves every language.

There is one file in `words/` for each language, and `en.toml` says what the concepts mean. Commas separate
entries. `stem*` is every word that begins so; in a phrase, `a/b` is either word. Accents are ignored, and entries
in a script without spaces, or in Korean, match anywhere in a word. Words are looked up, not matched with patterns:
compiling a vocabulary of this size would cost more than a whole scan of a small log.
"""

from __future__ import annotations

import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache, reduce
from operator import or_
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcptaint.detect.definitions import literals
from mcptaint.text.folding import lower
from mcptaint.text.patterns import pattern

# Concepts that English has no word for. A `pause` is punctuation, and `post-not` a negation that follows its verb.
# `none` holds words that would otherwise be read as a shorter entry.
_UNLISTED = "inflected pause quotation label program post-not none " + literals.KINDS
_FOLDER = Path(__file__).with_name("words")
_UNSPACED = pattern("([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_FOREIGN_LETTER = pattern(
    "[\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0400-\u06ff\u0900-\u097f\u1ea0-\u1ef9\u3040-\ud7af]"
)
_ACCENTS = pattern("[\u0300-\u036f]")
_CLITIC = pattern(r"'(?=(?:t|s|re|ve|ll)\b)")  # "don't" and "user's" are one word, "l'utilisateur" is two
_WORD = pattern(r"[\w\u0900-\u0963]+|[,;:>\]、]")
_ORDINARY = pattern(r"([A-Za-z][a-z]*+)\.?([,:;]?)")
_LABEL = pattern(r"""\(?[`'"]([A-Za-z][A-Za-z-]*+)[`'"]""")
_LEET = str.maketrans("013457", "oieast")
_LONGEST_UNSPACED = 9
_REMEMBERED = 50_000  # chunks


class Phrase(NamedTuple):
    rest: list[set[str]]  # the choices for each word after the first
    concept: str


class Word(NamedTuple):
    concepts: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()  # those that it is an instance of
    phrases: tuple[Phrase, ...] = ()  # those that start with it
    literal: str = ""  # the address, file, name or code that it spells

    def is_among(self, entries: set[str]) -> bool:
        return not entries.isdisjoint(self.entries)


_UNKNOWN, _PAUSE = Word(), Word(("pause",))


class Vocabulary:
    """`words` gives the words of a chunk: a run of characters between spaces."""

    def __init__(self, languages: list[dict[str, Any]]) -> None:
        self._concepts: defaultdict[str, list[str]] = defaultdict(list)
        self._phrases: defaultdict[str, list[Phrase]] = defaultdict(list)
        self._entries: set[str] = set()
        self._endings: defaultdict[str, int] = defaultdict(int)  # the concepts of phrases that end so
        self.words = lru_cache(_REMEMBERED)(self._words_of)
        self._hints = lru_cache(_REMEMBERED)(self._hints_of)
        for language in languages:
            for concept, entries in language.get("verbs", {}).items():
                for verb in self._add(concept, entries):
                    for form in _inflections(verb):
                        self._concepts[form] += concept, "inflected"
            for form, verb in language.get("irregular", {}).items():
                self._concepts[form] += *self._concepts[verb], "inflected"
            for concept, entries in language["words"].items():
                self._add(concept, entries)
        for program in small_words("programs"):
            self._concepts[program].append("program")
        self._entries.update(self._concepts, self._phrases)
        self._stems: defaultdict[str, list[str]] = defaultdict(list)
        for entry in self._entries:
            if entry[-1] == "*":
                self._stems[entry[:3]].append(entry)

    def _add(self, concept: str, entries: str) -> list[str]:
        """File the entries of one concept, and return those that are single words."""
        singles = []
        for entry in _unaccented(entries).split(","):
            first, *others = entry.split()
            if others:
                rest = [set(word.split("/")) for word in others]
                self._entries.update(*rest)
                for word in rest[-1]:
                    self._endings[word] |= bits(concept)
                for word in first.split("/"):
                    self._phrases[word].append(Phrase(rest, concept))
            else:
                self._concepts[first].append(concept)
                singles.append(first)
        return singles

    def may_hold(self, text: str) -> int:
        """The concepts that plain text could hold, found without a look at the order of its words."""
        hints = reduce(or_, map(self._hints, text.split()), 0)
        return hints & (hints >> len(_concepts()))

    def _hints_of(self, chunk: str) -> int:
        """The concepts that could start in a chunk in the lower bits, and those that could end there above."""
        starts = ends = 0
        for word in self.words(chunk):
            whole = sum(map(bits, word.concepts))
            starts |= reduce(or_, [bits(phrase.concept) for phrase in word.phrases], whole)
            ends |= reduce(or_, [self._endings.get(entry, 0) for entry in word.entries], whole)
        return starts | ends << len(_concepts())

    def _words_of(self, chunk: str) -> list[Word]:
        if ordinary := _ORDINARY.fullmatch(chunk):
            return [self._word(ordinary[1].lower()), *[_PAUSE] * len(ordinary[2])]
        words: list[Word] = []
        for index, run in enumerate([chunk] if chunk.isascii() else _UNSPACED.split(chunk)):
            words += self._unspaced(run) if index % 2 else self._spaced(run)
        if words and literals.OPENS_QUOTATION.search(chunk):
            words[0] = words[0]._replace(concepts=(*words[0].concepts, "quotation"))
        return words

    def _word(self, word: str) -> Word:
        if word[:1] == "و" and word not in self._entries:  # Arabic joins "and" to the next word
            word = word[1:]
        entries = [stem for stem in self._stems.get(word[:3], ()) if word.startswith(stem[:-1])]
        if word in self._entries:
            entries.append(word)
        if not entries:
            return _UNKNOWN
        concepts = {concept for entry in entries for concept in self._concepts.get(entry, ())}
        phrases = [phrase for entry in entries for phrase in self._phrases.get(entry, ())]
        return Word(tuple(concepts), tuple(entries), tuple(phrases))

    def _spaced(self, chunk: str) -> Iterator[Word]:
        if chunk[:-1].isdigit() and chunk[-1] in ".)":  # an item of a list
            chunk = ":"
        literal = literals.read(chunk)
        letters = literal.text.translate(_LEET) if literal and literal.kinds == ("code",) else ""
        if literal and not (letters.isalpha() and self._word(letters).entries):  # "pr3v10us" is no code
            yield Word(literal.kinds, literal=literal.text)
            chunk = chunk[-1] if chunk[-1] in ",;:" else ""
        elif label := _LABEL.match(chunk):
            word = self._word(label[1].lower())
            yield word._replace(concepts=(*word.concepts, "label"), literal=label[1])
            chunk = chunk[label.end() :]
        for piece in _WORD.findall(_CLITIC.sub("", _unaccented(lower(chunk)))):
            as_written = piece.isdigit() or piece in self._entries
            word = self._word(piece if as_written else piece.strip("_").translate(_LEET))
            yield _PAUSE if piece in ",;:>]、" else word

    def _unspaced(self, run: str) -> Iterator[Word]:
        """The longest known words. Two unknown characters count as a word, so a lone particle does not."""
        at = unknown = 0
        while at < len(run):
            longest_first = (run[at : at + size] for size in range(_LONGEST_UNSPACED, 0, -1))
            word = next(filter(self._entries.__contains__, longest_first), "")
            # One Hangul syllable is too little to go by, unless it starts the word.
            if word and (len(word) > 1 or word < "\uac00" or not at):
                yield self._word(word)
                at, unknown = at + len(word), 0
            else:
                at, unknown = at + 1, unknown + 1
                if unknown % (2 if "\u3400" <= run[at - 1] < "\uac00" else 3) == 0:
                    yield _UNKNOWN


def _inflections(verb: str) -> set[str]:
    stem, doubled = verb.removesuffix("e"), verb + verb[-1]
    soft = verb[:-1] + "i" if verb[-1] == "y" and verb[-2] not in "aeo" else stem
    return {verb + "s", soft + "es", soft + "ed", stem + "ing", doubled + "ed", doubled + "ing"}


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text))).replace(
        "ß", "ss"
    )


@cache
def _language(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


@cache
def small_words(kind: Literal["common", "foreign", "programs"]) -> frozenset[str]:
    return frozenset(_language(_FOLDER / "en.toml")[kind].split())


@cache
def _concepts() -> dict[str, int]:
    english = _language(_FOLDER / "en.toml")
    names = dict.fromkeys([*english["verbs"], *english["words"], *_UNLISTED.split()])
    return {name: 1 << at for at, name in enumerate(names)}


@cache
def bits(concepts: str) -> int:
    """Concepts, given as "a b", as a set of bits."""
    return sum(_concepts()[concept] for concept in set(concepts.split()))


@cache
def vocabulary(foreign: bool) -> Vocabulary:
    """English, or all languages at once: a text may mix them."""
    return Vocabulary([_language(path) for path in sorted(_FOLDER.glob("*.toml" if foreign else "en.toml"))])


def is_foreign(text: str) -> bool:
    """Whether a text may hold another language than English."""
    if not text.isascii() and _FOREIGN_LETTER.search(lower(text)):
        return True
    return not small_words("foreign").isdisjoint(text.lower().split())
