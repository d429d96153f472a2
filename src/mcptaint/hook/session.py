"""One session, for as long as one hook holds its lock.

Most events need only its summary, whose size is bounded. The journal is read to judge a call that may block, and to
rebuild a summary that is missing, behind, or from another release or policy.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from mcptaint import __version__
from mcptaint.detect.watch import Watch
from mcptaint.events import Event
from mcptaint.files import read_text, write_atomically
from mcptaint.hook.dialects import digest
from mcptaint.hook.journal import Journal
from mcptaint.hook.memory import Memory
from mcptaint.hook.places import Places

if TYPE_CHECKING:
    from mcptaint.analyzer import Analyzer
    from mcptaint.config.settings import Config
    from mcptaint.findings import Finding


def user_config(places: Places) -> Config | None:
    """Never the working folder's, which is anyone's project. None stands for the defaults."""
    if not (places.named_config or os.path.exists(places.config)):
        return None
    from mcptaint.config.settings import load_config

    return load_config(places.config)


class Session:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.memory = Memory()
        self.cursors: dict[str, list[int]] = {}  # how far each transcript has been followed
        summary = journal.load_summary()
        self._summary = summary if summary and summary["release"] == __version__ else {}
        if self._summary:
            self.memory, self.cursors = Memory(*self._summary["memory"]), self._summary["cursors"]
        else:
            journal.repair()
            for record, event in journal.read():
                self.memory.note(event)
                self.cursors = record.get("followed", self.cursors)
        self._watch: Watch | None = None
        self._unwatched: list[Event] = []
        # A mark of loss does not say what was lost. It can be any result that was awaited at the time.
        self._missing = read_text(journal.part("missing"), missing_ok=True).split()
        if os.path.exists(journal.part("gap")):
            self._set_missing(self._missing + self.memory.waiting)
            os.unlink(journal.part("gap"))

    @cached_property
    def config(self) -> Config | None:
        """Read only once the event is safely recorded, since it may be broken."""
        return user_config(self.journal.places)

    @cached_property
    def _policy_id(self) -> str:
        return digest([read_text(path) for path in self.policy_files])

    @property
    def policy_files(self) -> list[str]:
        return list(self.config.policy.files.values()) if self.config else []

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
        self._unwatched += filed
        self._set_missing([mark for mark in self._missing if mark not in self.memory.marks])

    def watch(self) -> Watch:
        """One that has seen all that is recorded."""
        events: Iterable[Event] = self._unwatched
        if self._watch is None:
            saved = self._summary["watch"] if self._summary.get("policy") == self._policy_id else None
            self._watch = Watch(self.config.policy if self.config else None, saved)
            if saved is None:
                events = (event for _, event in self.journal.read())
        for event in events:
            self._watch.see(event)
        self._unwatched = []
        return self._watch

    def judge(self) -> tuple[Analyzer, list[Finding]]:
        """The findings that block the last event recorded, and the analyzer that has them."""
        from mcptaint.analyzer import Analyzer
        from mcptaint.hook import checkpoint
        from mcptaint.rules import DEFAULT_RULES

        rules, config = list(DEFAULT_RULES), self.config
        if config:
            from mcptaint.config.rule_files import select_rules

            rules = select_rules(rules, config.select, config.ignore)
        if not self.watch().may_obey:  # finding that out again would take longer than all else
            rules = [rule for rule in rules if rule.name != "poisoned-tool"]
        fresh = Analyzer(rules, config.policy if config else None, self.journal.session)
        start = checkpoint.load(self.journal, self._policy_id, fresh)
        analyzer = start.analyzer
        *past, last = (event for _, event in self.journal.read(start.size, start.lines))
        for event in past:
            analyzer.file(event)
        findings = list(filter(analyzer.policy.blocks, analyzer.feed(last)))
        if checkpoint.is_due(start, self.journal):  # after judging, which builds what later calls need too
            checkpoint.save(self.journal, self._policy_id, analyzer, last.line)
        return analyzer, findings

    def save(self) -> None:
        own = {"release": __version__, "memory": self.memory.saved(), "cursors": self.cursors}
        self.journal.save_summary(own | {"policy": self._policy_id, "watch": self.watch().saved()})

    def _set_missing(self, marks: list[str]) -> None:
        if marks != self._missing:
            write_atomically(self.journal.part("missing"), " ".join(marks), mode=0o600)
            self._missing = marks
