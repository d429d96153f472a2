"""What can be wrong with a definition, and how much each fault weighs."""

from __future__ import annotations

from typing import NamedTuple

HINT = 1  # common in honest definitions
ODD = 2  # rare in honest ones: worth a note, and blocks with one more sign close by
PLAIN = 3  # blocks alone

HIDING = frozenset({"hidden", "comment", "padding", "encoded"})  # the kinds that are about form, not meaning


class Cue(NamedTuple):
    """One fault, at `text[start:end]`. `says` completes a sentence that begins with "the definition"."""

    kind: str
    weight: int
    says: str
    start: int = 0
    end: int = 0
    revealed: str = ""  # hidden or encoded text, as the model can read it
