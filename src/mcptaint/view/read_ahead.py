"""Payloads as they may be shown. A row is shown only once the search for secrets has passed it.

The search reads a run from its start, since a password may stand bare long after the text that gave it away.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from typing import Any

from mcptaint.config.settings import Config
from mcptaint.protocol.content import as_text
from mcptaint.protocol.messages import items
from mcptaint.readers.base import Record
from mcptaint.secrets.redaction import Redactor
from mcptaint.text.patterns import pattern
from mcptaint.traffic.read_ahead import learn, loose_events
from mcptaint.view.session import SessionRows

CUT = "[cut]"
_STEP_ROWS, _STEP_BYTES = 100, 1 << 18
_DEPTH = 60
_LAST_WORD = pattern(r"(?<!\S)\S{1,200}\Z")


class SharedSecrets:
    """What all open runs have given away. One run may quote, bare, what another shows to be a secret."""

    def __init__(self, config: Config) -> None:
        rules = {**config.redact, "secrets": True, "patterns": config.policy.secret_patterns}
        self.redactor, self.policy = Redactor(os.urandom(32), **rules), config.policy
        self.version = 0  # what was masked under an earlier one may be out of date
        self.passes = 0  # how often the search of a run has come to its end


class ReadAhead:
    """The search through the sessions of one run."""

    def __init__(self, sessions: Sequence[SessionRows], shared: SharedSecrets) -> None:
        self._sessions, self.shared = sessions, shared
        self._searched: dict[SessionRows, int] = {}  # rows
        self.redactor = shared.redactor.sibling()

    @property
    def progress(self) -> float:
        total = sum(map(len, self._sessions))
        return sum(self._searched.get(session, 0) for session in self._sessions) / total if total else 1.0

    def is_ready(self, session: SessionRows, row: int) -> bool:
        """Whether this row, and all that came before it on any server of the run, has been searched."""
        return row < self._searched.get(session, 0) and all(
            self._next_time(other) > session.times[row] for other in self._sessions if other is not session
        )

    def step(self, deadline: float) -> bool:
        worked = False
        while time.monotonic() < deadline or not worked:
            behind = [each for each in self._sessions if self._searched.get(each, 0) < len(each)]
            if not behind:
                break
            self._search(min(behind, key=self._next_time))
            worked = True
        self.shared.version += worked
        self.shared.passes += worked and self.progress == 1
        return worked

    def learn(self, envelopes: Iterable[Record]) -> None:
        learn(self.redactor, loose_events(envelopes), self.shared.policy)

    def text(self, text: str) -> str:
        return self.redactor.text(text)

    def json(self, value: Any, limit: int) -> Any:
        """A masked copy of about `limit` characters at most."""
        return self.redactor.json(_Cutter(limit).cut(value, _DEPTH))

    def command(self, session: SessionRows) -> list[str]:
        return self.redactor.argv([as_text(word) for word in items(session.traffic.about.get("command"))])

    def _next_time(self, session: SessionRows) -> float:
        row = self._searched.get(session, 0)
        return session.times[row] if row < len(session) else float("inf")

    def _search(self, session: SessionRows) -> None:
        start = end = self._searched.get(session, 0)
        if not start:
            self.command(session)
        size = 0
        while end < min(len(session), start + _STEP_ROWS) and size < _STEP_BYTES:
            size += session.sizes[end]
            end += 1
        rows: dict[int, None] = {}
        for row in range(start, end):
            # Whether a result is a credentials file is told by its request, which may lie in another step.
            for each in (session.request(row), row):
                if each is not None:
                    rows[each - session.shapes[each].part] = None
        self.learn(session.envelopes(rows))
        self._searched[session] = end


class _Cutter:
    def __init__(self, limit: int) -> None:
        self._left = limit

    def cut(self, value: Any, depth: int) -> Any:
        self._left -= 4
        if isinstance(value, str):
            room = max(self._left, 0)
            self._left -= len(value)
            # Half a secret is not recognised as one, so the word at the cut goes too.
            return value if len(value) <= room else _LAST_WORD.sub("", value[:room]) + CUT
        if not isinstance(value, dict | list) or not value:
            return value
        if not depth:
            return CUT
        pairs = []
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if self._left <= 0:
                pairs.append((CUT, CUT))
                break
            pairs.append((self.cut(key, 0), self.cut(item, depth - 1)))
        return dict(pairs) if isinstance(value, dict) else [item for _, item in pairs]
