"""Lines of styled text, measured in terminal cells.

All that is drawn goes through `render`, which makes it inert, so a page cannot emit an escape by mistake.
"""

from __future__ import annotations

import time
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from mcptaint.text.patterns import pattern
from mcptaint.text.terminal import paint, visible

Piece: TypeAlias = tuple[str, str]  # text, and its style for `terminal.paint`
Line: TypeAlias = list[Piece]

# Printable to Python, yet blank: fillers and variation selectors, which also change their neighbour's width.
_BLANK = pattern(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_MARKS = 3  # on one letter; more would spill over the rows around it
_SHAPES = ("bold", "dim", "reverse", "underline")


@lru_cache(maxsize=8192)
def _cells(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me") or "\u1160" <= char <= "\u11ff":
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def inert(text: str) -> str:
    """One line in which every character is seen, and none acts."""
    text = visible(text)
    if text.isascii():
        return text
    chars, marks = [], 0
    for char in _BLANK.sub(lambda found: ascii(found[0])[1:-1], text):
        marks = 0 if _cells(char) else marks + 1
        chars.append(char if marks <= _MARKS else ascii(char)[1:-1])
    return "".join(chars)


def width(text: str) -> int:
    """Of text that is inert."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _reach(text: str, start: int, room: int) -> int:
    """Where the longest stretch from `start` that fits in `room` ends."""
    if text[start : start + room + 1].isascii():
        return min(len(text), start + room)
    for end in range(start, len(text)):
        room -= _cells(text[end])
        if room < 0:
            return end
    return len(text)


def fit(text: str, room: int, right: bool = False) -> str:
    """Exactly `room` cells: padded, or cut with an ellipsis."""
    text = inert(text[: room * (_MARKS + 1) + 1])
    if width(text) > room:
        text = text[: _reach(text, 0, room - 1)] + "…" if room > 0 else ""
    padding = " " * (room - width(text))
    return padding + text if right else text + padding


def wrap(line: Line, room: int) -> Iterator[Line]:
    """A line as rows of at most `room` cells, broken at spaces where it can be. No character is lost.

    The first of several pieces is a margin, which later rows repeat, or if it is a word leave blank.
    """
    line = [(inert(text), style) for text, style in line]
    row: Line = []
    margin: Line = []
    if len(line) > 1:
        (text, style), *line = line
        row = [(text[-max(room // 2, 10) :], style)]
        margin = [(" " * width(row[0][0]), "")] if any(map(str.isalnum, text)) else row[:]
    left = room = max(room - width(plain(row)), 2)
    for text, style in line:
        start = 0
        while (end := _reach(text, start, left)) < len(text):
            space = text.rfind(" ", start, end) + 1
            end = space if space and end - space < room // 3 else end
            yield [*row, (text[start:end], style)]
            row, left, start = list(margin), room, end
        row.append((text[start:], style))
        left -= width(text[start:])
    yield row


def plain(line: Iterable[Piece]) -> str:
    return "".join(text for text, _ in line)


def spread(left: Line, right: Line, room: int) -> Line:
    """Two ends of one row. The right one is kept whole."""
    free = max(room - width(inert(plain(right))), 0)
    line: Line = []
    for text, style in left:
        line.append((fit(text, min(width(inert(text)), free)), style))
        free -= width(line[-1][0])
    return [*line, (" " * free, ""), *right]


def render(line: Line, room: int, colour: bool = True) -> str:
    """What the terminal is sent for one row."""
    out = []
    for text, style in line:
        text = inert(text[: room * (_MARKS + 1) + 1])
        text = text[: _reach(text, 0, room)]
        room -= width(text)
        style = style if colour else " ".join(word for word in style.split() if word in _SHAPES)
        out.append(paint(text, style) if style else text)
    return "".join(out)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.{int(seconds < 0.1)}f} ms"
    return f"{seconds:.1f} s" if seconds < 600 else f"{seconds / 60:,.0f} min"


def clock(seconds: float, date: bool = False) -> str:
    """Local time; nothing where the log has none."""
    if not seconds:
        return ""
    whole, fraction = divmod(round(seconds * 1000), 1000)
    try:
        local = time.localtime(whole)
    except (OSError, OverflowError, ValueError):
        return ""
    return time.strftime("%Y-%m-%d %H:%M:%S" if date else f"%H:%M:%S.{fraction:03}", local)
