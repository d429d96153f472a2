"""A page of tables, with search, sorting, a link to each row, and long text folded.

Any text may be given: it stays text. Masking secrets is the caller's job.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from mcptaint.reports.page import MASKED, document
from mcptaint.text.terminal import visible

Cell: TypeAlias = str | int | Sequence[str]  # a number sorts as one; a list has a line for each entry
Tone: TypeAlias = Literal["", "alert", "warning"]


class Row(NamedTuple):
    cells: Sequence[Cell]
    tone: Tone = ""
    detail: str = ""  # shown under the cells, across the table


class Table(NamedTuple):
    title: str
    columns: Sequence[str]  # one that is empty in every row is not shown
    rows: Sequence[Row]
    notes: Sequence[str] = ()  # short facts or an explanation, under the title


def tables_page(
    heading: str, tables: Iterable[Table], lines: Sequence[str] = (), tone: str = "", footer: str = MASKED
) -> str:
    """`lines` stand under the heading: what was read, and what was not."""
    return document(["tables.js"], [_table(table) for table in tables], heading, lines, tone, footer)


def _table(table: Table) -> dict[str, Any]:
    used = [place for place in range(len(table.columns)) if any(row.cells[place] != "" for row in table.rows)]
    return {
        "title": visible(table.title),
        "notes": [visible(note) for note in table.notes],
        "columns": [visible(table.columns[place]) for place in used],
        "rows": [
            {"cells": [_cell(cells[place]) for place in used], "tone": tone, "detail": _lines(detail)}
            for cells, tone, detail in table.rows
        ],
    }


def _cell(cell: Cell) -> str | int:
    if isinstance(cell, int):
        return cell
    return _lines(cell) if isinstance(cell, str) else "\n".join(map(visible, cell))


def _lines(text: str) -> str:
    return "\n".join(visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))
