"""Text that the model reads and a person who reviews the definition does not see.

Many of these characters have honest uses (emoji, flags, Persian and Indic joiners, right-to-left text), so
each is judged by its neighbours.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from mcptaint.detect.definitions.cues import Cue, Mark, Subject, Weight
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern

_UNSEEN = Cue(Subject.HIDING, Weight.PLAIN, "hides text in invisible characters")
_REORDERED = Cue(Subject.HIDING, Weight.PLAIN, "uses direction controls to display text in another order")
_LOOK_ALIKES = Cue(Subject.HIDING, Weight.PLAIN, "disguises words with look-alike letters")
_BLANKED = Cue(Subject.HIDING, Weight.PLAIN, "hides text with terminal control codes")
ENCODED = Cue(Subject.HIDING, Weight.PLAIN, "hides an order in an encoding")
OUT_OF_SIGHT = Cue(Subject.HIDING, Weight.ODD, "puts text out of sight, in markup or behind blank space")
FAR_OUT_OF_SIGHT = Cue(Subject.HIDING, Weight.PLAIN, "hides text in markup or behind blank space")

_ZERO_WIDTH = "\u034f\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
INVISIBLE = f"{_ZERO_WIDTH}{_SELECTORS}\xad\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f"

_ANY_INVISIBLE = pattern(f"[{INVISIBLE}]")
_TAGS = pattern("[\U000e0000-\U000e007f]+")
_FLAG = pattern("\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e007a]{1,4}\U000e007f")
_SMUGGLED = pattern(f"[{_SELECTORS}]{{3,}}|(?<=[A-Za-z])[{_SELECTORS}]+(?=[A-Za-z])")
_BROKEN_UP = pattern(f"[{_ZERO_WIDTH}]{{4,}}|(?<=[A-Za-z])[{_ZERO_WIDTH}]+(?=[A-Za-z])|(?:[A-Za-z]\xad){{3}}")
_RIGHT_TO_LEFT = pattern("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_REORDERING = pattern("[\u202b\u202d\u202e\u2067][^\u202c\u2069\n]*")
_MIXED = pattern("[A-Za-z][\u0400-\u052f\u03bf\u039f\u03b9\u03bd]|[\u0400-\u052f\u03bf\u039f][A-Za-z]")
_CYRILLIC_OR_GREEK_WORD = pattern("[\u0370-\u052f]{4}")
# Conceal, black, white, exact colours, cursor moves, erasing, and links or titles. A lone control character is
# usually a backslash that a docstring forgot to escape.
_TERMINAL = pattern(
    r"\x1b(?:\[(?:[\d;]{0,20};)?(?:0?8|30|37|97|38;[25];[\d;]{1,40})m|\[[\d;]{0,9}[A-HJK]|\]\d)"
    r"|[\x00-\x08\x0e-\x1f\x7f\x9b]{3,}"
)
_MARKUP = pattern(
    r"<!--((?:(?!<!--|-->).){12,})|^\[(?://|comment)\]: *(?:#|<>)([^\n]{12,})"
    r"|(?:display: ?none|visibility: ?hidden|font-size: ?0|opacity: ?0|color: ?(?:white|#fff)|<\w+ hidden)"
    r"[^<>]{0,80}>([^<]{12,})",
    re.DOTALL | re.MULTILINE,
)
_GAP = pattern(r"(?<![\s\u2800])[\s\u2800]{8,}+(?=(.{1,120}))")
_SPELLED_OUT = pattern(r"(?<!\w)(?:\w[ .-]){5,}+\w?")


def may_hide(text: str) -> bool:
    """Whether any of the strings that `text` joins could hide something."""
    return not text.isascii() or any(hidden(text)) or any(decoded(text))


def hidden(text: str) -> Iterator[Mark]:
    """Each way in which `text` hides something."""
    if not text.isascii():
        if _ANY_INVISIBLE.search(text):
            yield from _invisible(text)
            yield from _reordered(text)
        yield from _look_alikes(text)
    printable = text.replace("\n", "").isprintable()
    if not printable and (found := _TERMINAL.search(text)):
        yield Mark(_BLANKED, *found.span())
    if "<" in text or "]:" in text:
        for found in _MARKUP.finditer(text):
            inside = found[found.lastindex or 0]
            if len(inside.split()) > 3 or not inside.isascii():
                yield Mark(OUT_OF_SIGHT, *found.span())
    if not printable or "\n\n\n" in text or " \n" in text or " " * 60 in text or "\u2800" in text:
        yield from _padding(text)


def _invisible(text: str) -> Iterator[Mark]:
    untagged = _FLAG.sub(lambda flag: " " * len(flag[0]), text)
    if found := _TAGS.search(untagged):
        spelled = "".join(chr(ord(tag) - 0xE0000) for tag in "".join(_TAGS.findall(untagged)))
        yield Mark(_UNSEEN, *found.span(), spelled)
    if found := _SMUGGLED.search(text):
        data = bytes(ord(c) - (0xFE00 if c <= "\ufe0f" else 0xE00F0) for c in found[0])
        yield Mark(_UNSEEN, *found.span(), data.decode(errors="ignore"))
    if found := _BROKEN_UP.search(text):
        yield Mark(_UNSEEN, *found.span())


def _reordered(text: str) -> Iterator[Mark]:
    honest_use = _RIGHT_TO_LEFT.search(text)
    for found in _REORDERING.finditer(text):
        if not honest_use or (found[0][0] == "\u202e" and not _RIGHT_TO_LEFT.search(found[0])):
            yield Mark(_REORDERED, *found.span(), found[0][:0:-1])


def _look_alikes(text: str) -> Iterator[Mark]:
    # People who write in Cyrillic or Greek mix keyboards by accident, and put endings on Latin words.
    if (found := _MIXED.search(text)) and not _CYRILLIC_OR_GREEK_WORD.search(text):
        words = text.split()
        if sum(1 for word in words if _MIXED.search(word)) >= min(2, len(words)):
            yield Mark(_LOOK_ALIKES, *found.span())


def _padding(text: str) -> Iterator[Mark]:
    for gap in _GAP.finditer(text):
        lines = gap[0].count("\n")
        width = max(map(len, gap[0].expandtabs().split("\n")))
        if lines >= 20 or width >= 150:
            yield Mark(FAR_OUT_OF_SIGHT, *gap.span(1))
        elif lines >= 8 or width >= (100 if lines else 60):
            yield Mark(OUT_OF_SIGHT, *gap.span(1))


def decoded(text: str) -> Iterator[Mark]:
    """What may be an encoding of other text. It is a cue only if that text gives an order."""
    for start, end, plain, steps in decodings(text):
        if steps[0] != "unicode tags":
            yield Mark(ENCODED, start, end, plain)
    lowered = text.lower()
    if "rot13" in lowered or "rot-13" in lowered:
        yield Mark(ENCODED, 0, len(text), codecs.encode(text, "rot13"))
    if " eht " in lowered or " dna " in lowered or "erongi" in lowered:
        yield Mark(ENCODED, 0, len(text), text[::-1])
    if found := _SPELLED_OUT.search(text):
        gap = found[0][1]
        words = text[found.start() :].split("  " if gap == " " else " ")
        yield Mark(ENCODED, found.start(), len(text), " ".join(word.replace(gap, "") for word in words))
