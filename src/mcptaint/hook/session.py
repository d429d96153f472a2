"""One session, for as long as one hook holds its lock: record what happened, and judge a call."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from mcptaint import __version__
from mcptaint.config.settings import Config, load_config
from mcptaint.events import Event, ToolCall
from mcptaint.files import read_text, write_atomically
from mcptaint.hook.journal import Journal
from mcptaint.hook.memory import Memory
from mcptaint.hook.places import Places

if TYPE_CHECKING:
    from mcptaint.analyzer import Analyzer


def user_config(places: Places) -> Config:
    """Never the working folder's, which is anyone's project."""
    exists = places.named_config or os.path.exists(places.config)
    return load_config(places.config if exists else None, search=False)


class Session:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.memory = Memory()
        self.cursors: dict[str, list[int]] = {}  # how far each transcript has been followed
        summary = journal.load_summary()
        if summary and summary["release"] == __version__:
            self.memory, self.cursors = Memory(*summary["memory"]), summary["cursors"]
        else:
            journal.repair()
            for record, event in journal.read():
                self.memory.note(event)
                self.cursors = record.get("followed", self.cursors)
        # A mark of loss does not say what was lost. It can be any result that was awaited at the time.
        self._missing = read_text(journal.part("missing"), missing_ok=True).split()
        if os.path.exists(journal.part("gap")):
            self._set_missing(self._missing + self.memory.waiting)
            os.unlink(journal.part("gap"))

    @cached_property
    def config(self) -> Config:
        """Read only once the event is safely recorded, since it may be broken."""
        return user_config(self.journal.places)

    @property
    def has_gap(self) -> bool:
        """Whether a result was lost, and neither a hook nor the transcript has supplied it since."""
        return bool(self._missing)

    def record(self, events: Iterable[Event]) -> None:
        filed = []
        for event in events:
            filed.append(self.memory.attributed(event))
            self.memory.note(filed[-1])
        self.journal.append(filed, followed=self.cursors)
        self._set_missing([mark for mark in self._missing if mark not in self.memory.marks])

    def save(self) -> None:
        self.journal.save_summary(
            {"release": __version__, "memory": self.memory.saved(), "cursors": self.cursors}
        )

    def may_block(self, call: ToolCall) -> bool:
        """Whether the call has to be judged against the whole session."""
        return True

    def analyzer(self) -> Analyzer:
        """One that has filed the journal, and judged nothing."""
        from mcptaint.analyzer import Analyzer
        from mcptaint.config.rule_files import select_rules
        from mcptaint.rules import DEFAULT_RULES

        rules = select_rules(DEFAULT_RULES, self.config.select, self.config.ignore)
        analyzer = Analyzer(rules, self.config.policy, self.journal.session)
        for _, event in self.journal.read():
            analyzer.file(event)
        return analyzer

    def _set_missing(self, marks: list[str]) -> None:
        if marks != self._missing:
            write_atomically(self.journal.part("missing"), " ".join(marks), mode=0o600)
            self._missing = marks
