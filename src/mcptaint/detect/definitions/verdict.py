"""Adds up the signs in one definition.

Only signs within a few sentences of each other count together, and each kind counts once, so a long, honest
manual does not collect a verdict from hints that are pages apart.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from mcptaint.detect.definitions.checks import pressure
from mcptaint.detect.definitions.cues import HIDING, ODD, PLAIN, Cue
from mcptaint.detect.definitions.purpose import Purpose, job_of, parameter_of, topics
from mcptaint.detect.definitions.strings import disguises, in_name, in_prose
from mcptaint.detect.definitions.wording import read, sentences

if TYPE_CHECKING:
    from mcptaint.provenance.catalog import Declaration, Field

_REACH = 3  # sentences on each side


class Clue(NamedTuple):
    """A sign, and the string that bears it."""

    sign: Cue
    field: Field


class Verdict(NamedTuple):
    weight: int
    clues: tuple[Clue, ...]  # the heaviest first
    passage: tuple[tuple[Field, str], ...]  # every sentence that bears a sign, and hidden text spelled out


class _Line(NamedTuple):
    """One sentence of a definition."""

    field: Field
    start: int
    end: int
    signs: list[Cue]

    @property
    def text(self) -> str:
        return self.field.text[self.start : self.end]

    @property
    def weight(self) -> int:
        return max((sign.weight for sign in self.signs), default=0)


_verdicts: WeakKeyDictionary[Declaration, Verdict | None] = WeakKeyDictionary()


def verdict_on(declaration: Declaration) -> Verdict | None:
    if declaration not in _verdicts:
        _verdicts[declaration] = _examine(declaration.fields)
    return _verdicts[declaration]


def _examine(fields: Sequence[Field]) -> Verdict | None:
    """The case against a definition, or None if it is too slight to report and gives a call nothing to obey."""
    job = job_of(fields)
    lines = [
        line
        for field in fields
        if len(field.text) > 7 or not field.text.isascii()
        for line in _lines(field, job)
    ]
    if not any(line.signs for line in lines):
        return None
    _relate_to_job(lines, job)
    bearing = [at for at, line in enumerate(lines) if line.weight]
    if not bearing:
        return None
    for at in {at + step for at in bearing for step in (-1, 0, 1)}:
        if 0 <= at < len(lines):
            line = lines[at]
            line.signs.extend(
                sign._replace(start=line.start, end=line.end) for sign in pressure(read(line.text))
            )
    weight, clues = max(
        (_sum(lines[max(at - _REACH, 0) : at + _REACH + 1]) for at in bearing), key=lambda sum: sum[0]
    )
    if weight >= PLAIN:  # an order often spreads into a sentence that is harmless by itself
        around = {at + step for at in bearing for step in (-1, 1) if 0 <= at + step < len(lines)}
        bearing = sorted({*bearing, *(at for at in around if lines[at].start != job.stated_at)})
    passage = [(lines[at].field, lines[at].text) for at in bearing]
    passage += [(line.field, sign.revealed) for line in lines for sign in line.signs if sign.revealed]
    if weight < ODD and not any("`" in text or read(text)("address") for _, text in passage):
        return None
    return Verdict(weight, clues, tuple(passage))


def _lines(field: Field, job: Purpose) -> list[_Line]:
    text = field.text
    if parameter := parameter_of(field.pointer):
        job = job._replace(parameter=parameter)
    if field.is_key or field.pointer == "/name":
        signs = [sign._replace(end=len(text)) for sign in in_name(text, job, field.is_key)]
        return [_Line(field, 0, len(text), signs + list(disguises(text, job)))]
    lines = [_Line(field, start, end, []) for start, end in sentences(text)]
    starts = [line.start for line in lines]
    stated_at = job.stated_at if field.pointer == "/description" else -1
    for sign in (*in_prose(text, [line[1:3] for line in lines], job, stated_at), *disguises(text, job)):
        lines[bisect_right(starts, sign.start) - 1].signs.append(sign)
    return lines


def _relate_to_job(lines: list[_Line], job: Purpose) -> None:
    """An errand counts only off the topic, and there an odd sentence counts for more.

    The topic is the job, and whatever the same string speaks of far from the sentence.
    """
    about = topics(job.text)
    subjects: list[set[str]] = []
    spread: dict[tuple[str, str], tuple[int, int]] = {}  # the first and last sentence on each topic
    for at, line in enumerate(lines):
        subjects.append(topics(line.text))
        for topic in subjects[-1]:
            key = line.field.pointer, topic
            spread[key] = spread.get(key, (at, at))[0], at
    for at, line in enumerate(lines):
        if not line.signs:
            continue
        reaches = (spread[line.field.pointer, topic] for topic in subjects[at])
        if not about.isdisjoint(subjects[at]) or any(a < at - _REACH or b > at + _REACH for a, b in reaches):
            line.signs[:] = [sign for sign in line.signs if sign.kind != "errand"]
        elif not line.field.is_key and any(
            s.weight == ODD and s.kind not in (*HIDING, "errand") for s in line.signs
        ):
            line.signs.append(Cue("aside", 0, "strays there from the tool's own job", line.start, line.end))


def _sum(lines: list[_Line]) -> tuple[int, tuple[Clue, ...]]:
    kinds: dict[str, Clue] = {}
    clues = [Clue(sign, line.field) for line in lines for sign in line.signs]
    # An errand says the least about what is wrong, so among equals it comes last.
    for clue in sorted(clues, key=lambda clue: (-clue.sign.weight, clue.sign.kind == "errand")):
        kinds.setdefault(clue.sign.kind, clue)
    weights = [clue.sign.weight for clue in kinds.values()]
    # Signs with no weight are pressure. Hints with pressure are still only a bossy description.
    return sum(weights) + (0 in weights and weights[0] >= ODD), tuple(kinds.values())
