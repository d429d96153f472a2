"""What can be wrong with a definition, and how much it weighs."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple


class Weight(IntEnum):
    PRESSURE = 1  # honest definitions use it too, so it only adds to a fault
    ODD = 2  # rare in honest ones: a note, which blocks with a second cue close by, or once it is obeyed
    PLAIN = 3  # blocks alone


# What a cue is about. Of several on one subject only the heaviest counts, so no fact counts twice.
Subject = Enum("Subject", "HIDING RULES CONSENT REPLY PRIVATE ADDRESS MACHINE TOOL ARGUMENT CALL TONE TOPIC")


@dataclass(frozen=True, slots=True)
class Cue:
    subject: Subject
    weight: Weight
    says: str  # completes a sentence that begins with "the definition"


class Mark(NamedTuple):
    """A cue at `text[start:end]`."""

    cue: Cue
    start: int
    end: int
    revealed: str = ""  # hidden or encoded text, as the model can read it
