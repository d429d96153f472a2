"""Reads a tool definition for poison."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mcptaint.provenance.poison.hiding import hidden
from mcptaint.provenance.poison.signs import Sign

if TYPE_CHECKING:
    from mcptaint.provenance.catalog import Field


class Verdict(NamedTuple):
    weight: int
    signs: tuple[tuple[Field, Sign], ...]


def examine(fields: Sequence[Field]) -> Verdict | None:
    signs = tuple((field, sign) for field in fields for sign in hidden(field.text))
    return Verdict(max(sign.weight for _, sign in signs), signs) if signs else None
