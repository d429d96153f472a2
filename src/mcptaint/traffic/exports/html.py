"""One page with a table for each session. It makes no request, and log text stays text."""

from __future__ import annotations

from collections.abc import Sequence

from mcptaint.reports.page.tables import Row, Table, Tone, tables_page
from mcptaint.text.terminal import count
from mcptaint.traffic.exports.sessions import ExportedSession

_TONES: dict[str, Tone] = {"error": "alert", "invalid": "alert", "warn": "warning"}


def render(sessions: Sequence[ExportedSession]) -> str:
    return tables_page(
        f"export: {sessions[0].id if len(sessions) == 1 else count(len(sessions), 'session')}",
        map(_table, sessions),
        footer='Words that start with "Redacted" stand for values that were removed.',
    )


def _table(session: ExportedSession) -> Table:
    rows = [Row(row.cells, _TONES.get(row.frame.signal, ""), row.body) for row in session.rows]
    facts = [f"{name}: {value}" for name, value in session.facts]
    return Table(session.id, ("Time", "Kind", "Message", "Outcome"), rows, facts)
