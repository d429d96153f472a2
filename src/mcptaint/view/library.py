"""All that is open: the logs, their sessions, and the order in which work on them is done.

Reading comes first, then what the session on the screen needs, then the analysis of the others, one at a time.
Analyzers hold text, so only as many are kept as fit in `ANALYSIS_LIMIT`.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from mcptaint.config.settings import Config
from mcptaint.readers.files import Log, find_logs
from mcptaint.readers.skips import Ignored, Skip
from mcptaint.reports.report import namer
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule
from mcptaint.view.analysis import Analysis, revise
from mcptaint.view.read_ahead import ReadAhead, SharedSecrets
from mcptaint.view.session import SessionRows
from mcptaint.view.sources import Source
from mcptaint.view.store import Store

ANALYSIS_LIMIT = 16 << 20  # bytes of one run, past which its analysis waits to be asked for
_SEARCHED_FIRST = 4 << 20  # bytes, which take under a second
POLL = 0.2  # seconds


class Run:
    """The sessions that a scan would join into one timeline. They share their secrets and their analysis."""

    def __init__(self, rules: Sequence[Rule], secrets: SharedSecrets) -> None:
        self.sessions: list[SessionRows] = []
        self.secrets = ReadAhead(self.sessions, secrets)
        self.analysis = Analysis(self.sessions, rules, secrets.policy)
        self.forced = False

    @property
    def size(self) -> int:
        return sum(session.size for session in self.sessions)

    @property
    def too_large(self) -> bool:
        return not self.forced and self.size > ANALYSIS_LIMIT


class Library:
    """Without `paths`, the newest `history` logs in `folder` and all that are written there from now on."""

    def __init__(
        self,
        paths: Sequence[str] = (),
        *,
        folder: str = "",
        history: int = 100,
        config: Config | None = None,
        rules: Sequence[Rule] = DEFAULT_RULES,
        merge: bool = False,
    ) -> None:
        self.config, self.rules, self.folder = config or Config(), rules, folder
        self.secrets, self._namer = SharedSecrets(self.config), namer(self.config.policy)
        self.store = Store()
        self.sources: dict[str, Source] = {}
        self.runs: dict[SessionRows, Run] = {}  # every session, in the order in which they were found
        self.paused, self.loaded = False, False
        self._merge, self._history = merge, history
        self._joined: dict[str, Run] = {}
        self._behind: dict[Run, None] = {}  # runs that may have rows to analyse
        self._unsearched: dict[Run, None] = {}  # runs that may have rows to search for secrets
        self._searched_once = False
        self._held: dict[Run, None] = {}  # runs that have an analyzer, the least recently used first
        self._passed: dict[str, int] | None = None  # the sizes of the logs beyond `history`
        self._folders = [path for path in paths if os.path.isdir(path)]
        self._reading: Iterator[None] | None = None
        self._polled = -POLL
        logs, skips = find_logs(paths, self.config.exclude)
        self._skips = [skip for skip in skips if not isinstance(skip, Ignored)]
        self._open(logs)

    def name(self, text: str) -> str:
        """A name or a path as it may be shown."""
        return self._namer(self.secrets.redactor.text(text))

    @property
    def is_searched(self) -> bool:
        return self.loaded and not self._unsearched

    @property
    def may_be_shown(self) -> bool:
        """Logs of ordinary size are searched whole before anything of them is shown, their names included."""
        return self._searched_once or self._size > _SEARCHED_FIRST

    @property
    def _size(self) -> int:
        return sum(source.size or source.log.size for source in self.sources.values())

    @property
    def skips(self) -> list[Skip]:
        found = [*self._skips, *(skip for source in self.sources.values() for skip in source.skips)]
        found += [skip for run in dict.fromkeys(self.runs.values()) for skip in run.analysis.skips]
        return list(dict.fromkeys(found))

    @property
    def progress(self) -> float | None:
        """The share that is read, while the first reading goes on."""
        return (
            None if self.loaded else sum(each.position for each in self.sources.values()) / (self._size or 1)
        )

    def await_session(self, say: Callable[[str], None]) -> bool:
        """Whether there will be one. Ask before taking the screen, on which ssh may yet ask for a password."""
        told, started = False, time.monotonic()
        while not self.runs:
            pipes = [source.pipe for source in self.sources.values() if source.pipe]
            ended = all(pipe.ended.is_set() for pipe in pipes)
            self.poll_now()
            self.read(time.monotonic() + 0.05)
            if self._reading is not None:
                continue
            if ended and not self.runs:
                return self._awaits_logs
            if not told and any(pipe.started.is_set() for pipe in pipes) and time.monotonic() > started + 2:
                say("waiting for the input to end: only a wire log is shown as it comes")
                told = True
            time.sleep(0.02 * (not self.runs))
        return True

    @property
    def _awaits_logs(self) -> bool:
        """Whether an empty folder or an empty file was named, which a recorder may be about to fill."""
        empty = [source.is_followed is None and not source.skips for source in self.sources.values()]
        return not self._skips and all(empty) and bool(empty or self._folders)

    def read(self, deadline: float) -> bool:
        """Whether anything was done, here and below."""
        if self.paused or (self._reading is None and time.monotonic() < self._polled + POLL):
            return False
        self._reading = self._reading or self._poll()
        worked = not self.loaded
        for _ in self._reading:
            worked = True
            if time.monotonic() > deadline:
                return True
        self._reading, self._polled, self.loaded = None, time.monotonic(), True
        return worked

    def poll_now(self) -> None:
        self._polled = -POLL

    def search(self, deadline: float, focus: SessionRows | None) -> bool:
        """For secrets: in the run on the screen first, then in the others."""
        worked = focus is not None and self.runs[focus].secrets.step(deadline)
        while self._unsearched and self.loaded and time.monotonic() < deadline:
            run, worked = next(iter(self._unsearched)), True
            run.secrets.step(deadline)
            if run.secrets.progress == 1:
                del self._unsearched[run]
        self._searched_once |= self.is_searched
        return worked

    def analyse(self, deadline: float, focus: SessionRows | None) -> bool:
        first = self.runs.get(focus) if focus is not None else None
        if first:
            self._behind[first] = None
        if self._reading is not None and not self.paused:  # a run is judged in order, so it must be whole
            return False
        worked = False
        while self._behind and time.monotonic() < deadline:
            run = first if first and first in self._behind else next(iter(self._behind))
            if not run.too_large and run.analysis.step(deadline):
                worked = True
                self._held.pop(run, None)
                self._held[run] = None
            if run.too_large or run.analysis.done:
                del self._behind[run]
                self._release(first)
        if worked and self.config.policy.baseline:  # its entries count incidents over all sessions
            revise(self.runs, self.config.policy.apply_baseline)
        return worked

    def force(self, run: Run) -> None:
        run.forced = True
        self._behind[run] = None

    def remove(self, source: Source) -> None:
        self._forget(source)
        del self.sources[source.path]

    def close(self) -> None:
        self._reading = None
        self.store.close()

    def _release(self, focus: Run | None) -> None:
        room = ANALYSIS_LIMIT
        for run in reversed(list(self._held)):
            live = any(session.live for session in run.sessions)
            if run.too_large or (
                run is not focus and run not in self._behind and (not live or run.size > room)
            ):
                run.analysis.release()
                del self._held[run]
            elif run is not focus:
                room -= run.size

    def _poll(self) -> Iterator[None]:
        self._discover()
        for source in list(self.sources.values()):
            grown = False
            for _ in source.poll():
                grown = True
                yield
                if source.path not in self.sources:
                    break
            if grown:
                runs = {self.runs[each]: None for each in source.sessions if each in self.runs}
                self._behind |= runs
                self._unsearched |= runs
        self._behind |= {run: None for run in self._held if run.analysis.needs_redoing}

    def _discover(self) -> None:
        if self._folders and self.loaded:
            # Walking a large tree is slow, so only its top is watched.
            tops = [
                path for folder in self._folders for path, _ in _files(folder) if path not in self.sources
            ]
            logs = find_logs(tops, self.config.exclude)[0]
            self._open([log._replace(named=False) for log in logs if not self._is_subagent(log.path)])
        if self.folder:
            files = sorted(_files(self.folder), key=lambda file: file[1].st_mtime, reverse=True)
            if self._passed is None:
                self._passed = {path: status.st_size for path, status in files[self._history :]}
            self._open([Log(path, it.st_size) for path, it in files if self._passed.get(path) != it.st_size])

    def _is_subagent(self, path: str) -> bool:
        return any(path in source.log.paths for source in self.sources.values())

    def _open(self, logs: Sequence[Log]) -> None:
        for log in logs:
            if log.path not in self.sources:
                source = Source(log, self.store, self._add, self._forget)
                self.sources[source.path] = source

    def _add(self, session: SessionRows) -> None:
        key = "\0" if self._merge and not session.transcript else session.run
        run = self._joined.get(key) or Run(self.rules, self.secrets)
        if key:
            self._joined[key] = run
        run.sessions.append(session)
        self.runs[session] = run

    def _forget(self, source: Source) -> None:
        for session in source.sessions:
            if run := self.runs.pop(session, None):
                run.sessions.remove(session)
                run.analysis.restart()
                self._behind[run] = None


def _files(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.endswith(".jsonl") and entry.is_file():
                    yield entry.path, os.stat(entry.path)  # on Windows the entry's own size lags behind
