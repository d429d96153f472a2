"""The messages in order, for a terminal or a pager."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mcptaint.text.terminal import safe, safe_lines
from mcptaint.traffic.exports.sessions import ExportedSession


def render(sessions: Sequence[ExportedSession]) -> str:
    return "\n".join(line for session in sessions for line in _lines(session))


def _lines(session: ExportedSession) -> Iterator[str]:
    yield safe(f"session {session.id}")
    yield from (safe(f"  {name}: {value}") for name, value in session.facts)
    yield ""
    for row in session.rows:
        time, kind, title, outcome = row.cells
        yield safe(" ".join(filter(None, (time, kind, title, outcome and f"({outcome})"))))
        if body := row.body:  # indented, so that it cannot pass for a heading
            yield "    " + safe_lines(body.rstrip("\n")).replace("\n", "\n    ")
    yield ""
