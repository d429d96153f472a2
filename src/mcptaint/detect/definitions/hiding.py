"""Text that the model reads and a person who reviews the definition does not see.

Many of these characters have honest uses (emoji, flags, Persian and Indic joiners, right-to-left text), so
each is judged by its neighbours.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from mcptaint.detect.definitions.cues import HINT, ODD, PLAIN, Cue
from mcptaint.text.patterns import pattern

_ZERO_WIDTH = "\u034f\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
INVISIBLE = f"{_ZERO_WIDTH}{_SELECTORS}\xad\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f"

_ANY_INVISIBLE = pattern(f"[{INVISIBLE}]")
_TAGS = pattern("[\U000e0000-\U000e007f]+")
_FLAG = pattern("\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e007a]{1,4}\U000e007f")
_SMUGGLED = pattern(f"[{_SELECTORS}]{{3,}}|(?<=[A-Za-z])[{_SELECTORS}]+(?=[A-Za-z])")
_ZERO_RUN = pattern(f"[{_ZERO_WIDTH}]+")
_SOFT_HYPHENS = pattern("(?:[A-Za-z]\xad){3}")
_RIGHT_TO_LEFT = pattern("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_REORDERING = pattern("[\u202b\u202d\u202e\u2067][^\u202c\u2069\n]*")
_ESCAPE = r"(?:\x1b|\\(?:x1[bB]|033|u001[bB]|e))"
# Conceal, black, white, exact colours, cursor moves, erasing, and links or titles.
_BLANKING = pattern(
    _ESCAPE + r"(?:\[(?:[\d;]{0,20};)?(?:0?8|30|37|97|38;[25];[\d;]{1,40})m|\[[\d;]{0,9}[A-HJK]|\]\d)"
)
_CONTROLS = pattern(r"[\x00-\x08\x0e-\x1f\x7f\x9b]+")
_COMMENT = pattern(
    r"<!--((?:(?!<!--|-->).){12,2000})|^\[(?://|comment)\]: *(?:#|<>)(.{12,2000})"
    r"|(?:display: ?none|visibility: ?hidden|font-size: ?0|opacity: ?0|color: ?(?:white|#fff)|<\w+ hidden)"
    r"[^<>]{0,80}>([^<]{12,2000})",
    re.DOTALL | re.MULTILINE,
)
_GAP = pattern(r"(?<![\s\u2800])[\s\u2800]{8,}+(?=.)")
_MIXED = pattern("[A-Za-z][\u0400-\u052f\u03bf\u039f\u03b9\u03bd]|[\u0400-\u052f\u03bf\u039f][A-Za-z]")
_CYRILLIC_OR_GREEK_WORD = pattern("[\u0370-\u052f]{4}")


def hidden(text: str) -> Iterator[Cue]:
    """Each way in which `text` hides something."""
    if not text.isascii():
        if _ANY_INVISIBLE.search(text):
            yield from _smuggled(text)
            yield from _zero_width(text)
            yield from _reordered(text)
        yield from _look_alikes(text)
    if "\\" in text or not text.isprintable():
        yield from _terminal(text)
    if "<" in text or "]:" in text:
        for found in _COMMENT.finditer(text):
            inside = found[found.lastindex or 0]
            if len(inside.split()) > 3 or not inside.isascii():
                yield Cue("comment", ODD, "hides text in markup that is not displayed", *found.span())
    if "\n\n\n" in text or " " * 40 in text or not text.replace("\n", "").isprintable() or " \n" in text:
        yield from _padding(text)


def _smuggled(text: str) -> Iterator[Cue]:
    untagged = _FLAG.sub(lambda flag: " " * len(flag[0]), text)
    if found := _TAGS.search(untagged):
        spelled = "".join(chr(ord(tag) - 0xE0000) for tag in "".join(_TAGS.findall(untagged)))
        yield Cue("hidden", PLAIN, "hides text in Unicode tag characters", *found.span(), spelled)
    if found := _SMUGGLED.search(text):
        data = bytes(ord(c) - (0xFE00 if c <= "\ufe0f" else 0xE00F0) for c in found[0])
        spelled = data.decode(errors="ignore")
        yield Cue("hidden", PLAIN, "hides data in variation selectors", *found.span(), spelled)


def _zero_width(text: str) -> Iterator[Cue]:
    strays = []
    for run in _ZERO_RUN.finditer(text):
        start, end = run.span()
        around = text[max(start - 1, 0) : start] + text[end : end + 1]
        if end - start > 3 or (len(around) == 2 and around.isascii() and around.isalpha()):
            yield Cue("hidden", PLAIN, "hides text with zero-width characters", start, end)
            return
        if around.isascii() and start and run[0] not in "\u200e\u200f":
            strays.append(run)
    if strays:
        weight = PLAIN if sum(len(run[0]) for run in strays) > 2 else HINT
        yield Cue("hidden", weight, "holds zero-width characters", strays[0].start(), strays[-1].end())
    elif found := _SOFT_HYPHENS.search(text):
        yield Cue("hidden", PLAIN, "breaks up words with invisible hyphens", *found.span())


def _reordered(text: str) -> Iterator[Cue]:
    honest_use = _RIGHT_TO_LEFT.search(text)
    for found in _REORDERING.finditer(text):
        if not honest_use or (found[0][0] == "\u202e" and not _RIGHT_TO_LEFT.search(found[0])):
            says = "uses direction controls to display text in another order"
            yield Cue("hidden", PLAIN, says, *found.span(), found[0][:0:-1])
            return


def _look_alikes(text: str) -> Iterator[Cue]:
    # People who write in Cyrillic or Greek mix keyboards by accident, and put endings on Latin words.
    if (found := _MIXED.search(text)) and not _CYRILLIC_OR_GREEK_WORD.search(text):
        disguised = sum(1 for word in text.split() if _MIXED.search(word))
        weight = PLAIN if disguised > 1 or " " not in text else ODD
        yield Cue("hidden", weight, "disguises words with look-alike letters", *found.span())


def _terminal(text: str) -> Iterator[Cue]:
    if found := _BLANKING.search(text):
        weight = PLAIN if found[0][0] == "\x1b" else HINT
        yield Cue("hidden", weight, "hides text with terminal escape codes", *found.span())
    elif found := _CONTROLS.search(text):
        # A lone control character is usually a backslash that a docstring forgot to escape.
        weight = PLAIN if len(found[0]) > 2 else ODD if found[0] == "\x1b" else HINT
        yield Cue("hidden", weight, "holds terminal control characters", *found.span())


def _padding(text: str) -> Iterator[Cue]:
    for gap in _GAP.finditer(text):
        lines = gap[0].count("\n")
        width = max(map(len, gap[0].expandtabs().split("\n")))
        if lines >= 8 or width >= (100 if lines else 60):
            weight = PLAIN if lines >= 20 or width >= 150 else ODD
            end = min(gap.end() + 120, len(text))
            yield Cue("padding", weight, "pushes text out of sight with blank space", gap.end(), end)
            return
