"""Parsing JSON that spans lines, and learning on which line each of its objects starts."""

from __future__ import annotations

import json
from itertools import accumulate, repeat
from typing import Any, NamedTuple

from mcptaint.readers.base import Record
from mcptaint.text.patterns import pattern

DECODER = json.JSONDecoder()
_LINE_KEY = "\0"
# A string cannot span lines, and no letter follows its closing quote. So such a brace is never inside one.
# An object under a key is left out: only records and the elements of lists are ever asked for.
_OPENING = pattern(r'\{(?<!: \{)(?=[ \t\r]*\n\s*"|"[\w$@])')
_GAP = pattern(r"[\s\ufeff\x1e]*")


class Parsed(NamedTuple):
    values: list[tuple[int, Any]]  # each with its start
    end: int
    problem: Exception | None  # what stopped the parser there


def _gap(text: str, position: int) -> int:
    found = _GAP.match(text, position)
    return found.end() if found else position


def parse(text: str, decoder: json.JSONDecoder = DECODER) -> Parsed:
    values = []
    position = _gap(text, 0)
    try:
        while position < len(text):
            value, end = decoder.raw_decode(text, position)
            values.append((position, value))
            position = _gap(text, end)
    except (ValueError, RecursionError) as problem:
        return Parsed(values, position, problem.with_traceback(None))
    return Parsed(values, position, None)


def parse_placed(text: str, first: int, places: dict[int, int]) -> Parsed:
    """Like `parse`, with lines for starts. `places` gets the line of each object, by `id`.

    Each object's line is written into it as a first key, which is then taken out.
    """

    def unmark(record: Record) -> Record:
        if type(line := record.pop(_LINE_KEY, None)) is int:
            places[id(record)] = line
        return record

    start, *objects = _OPENING.split(text)
    lines = accumulate(map(str.count, objects, repeat("\n")), initial=first + start.count("\n"))
    marked = start + "".join(
        [f'{{"\\u0000":{line},{rest}' for line, rest in zip(lines, objects, strict=False)]
    )
    values, end, problem = parse(marked, json.JSONDecoder(object_hook=unmark))
    placed, counted = [], 0
    for position, value in values:
        first, counted = first + marked.count("\n", counted, position), position
        placed.append((first, value))
    return Parsed(placed, end, problem)


def is_unfinished(problem: Exception) -> bool:
    return isinstance(problem, json.JSONDecodeError) and problem.pos >= len(problem.doc.rstrip())


def whole_elements(text: str, start: int) -> int:
    """Where the last whole element of a broken array ends."""
    end = 0
    try:
        while text[start] in "[,":
            _, end = DECODER.raw_decode(text, _gap(text, start + 1))
            start = _gap(text, end)
    except (ValueError, IndexError, RecursionError):
        pass
    return end


def fault_in(problem: Exception) -> str:
    if isinstance(problem, RecursionError):
        return "nested more deeply than Python's JSON parser allows"
    if not isinstance(problem, json.JSONDecodeError):
        return "holds a number with too many digits"
    if is_unfinished(problem):
        return "not valid JSON: it is cut off"
    cause = problem.msg.removesuffix(" at").removesuffix(" starting")
    return f"not valid JSON: {cause[0].lower()}{cause[1:]} (column {problem.colno})"
