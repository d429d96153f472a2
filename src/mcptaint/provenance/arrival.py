"""The one cheap pass over a text as it arrives: does any place in it earn a closer look for cues?"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from mcptaint.events import OUTSIDE
from mcptaint.provenance.cues import CUE_OF_TAG
from mcptaint.provenance.sources import Source
from mcptaint.text.folding import fold, is_disguised, lower, lowered, non_ascii, plain, words
from mcptaint.text.sentences import tags_of
from mcptaint.text.vocabulary import language, other_languages

_SHORTEST = 30  # characters that an order with a cue takes
_ALWAYS = ("<hidden>", "<decoded>", "<|")


def cue_places(source: Source) -> list[int]:
    """In order, as offsets into the folded text."""
    text, outside = source.text, source.origin is OUTSIDE
    if len(text) < _SHORTEST:
        return []
    if not outside:  # most of it is never searched, so it is not worth folding and keeping
        readable = lower(plain(text, marked=True)) if is_disguised(text) else lowered(text)
        if not any(_places(readable, outside)):
            return []
    return sorted(_places(source.folded, outside))


def _places(text: str, outside: bool) -> Iterator[int]:
    foreign = not text.isascii() and any(map(str.isalpha, non_ascii(text)))  # not just arrows and dashes
    for word in _alarm_words(outside, foreign, "<" in text):
        at = text.find(word)
        while at >= 0:
            window = text[max(0, at - 32) : at + (160 if word == "<!--" else 48)]
            window = window if outside else fold(window)
            if word in _ALWAYS or not tags_of(window, words(window)).isdisjoint(CUE_OF_TAG):
                yield at + 1
            at = text.find(word, at + 24)


@cache
def _alarm_words(outside: bool, foreign: bool, markup: bool) -> list[str]:
    entries = [*language("english")["alarm"], *language("english")["outside-alarm"] * outside]
    if markup:
        entries += ("<!--", *_ALWAYS) if outside else ("<!--", "<hidden>")
    if outside or foreign:
        entries += [entry for entry in other_languages()["alarm"] if foreign or entry.isascii()]
    found = [entry.replace("_", " ") for entry in dict.fromkeys(entries)]
    return [word for word in found if not any(other in word for other in found if other != word)]
