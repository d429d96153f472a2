"""Finding logs and opening them. No file under a given path goes unmentioned: it is read, or listed with a reason."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from typing import IO, Any, NamedTuple, TypeAlias

from mcptaint.readers.compression import BUFFER, unpacked
from mcptaint.readers.skips import Ignored, Skip, Unreadable
from mcptaint.text.patterns import pattern

Paths: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"

STDIN = "-"
MAX_RATIO = 1000  # how far a file may unpack,
MAX_UNPACKED = 2 << 30  # unless it stays below this
JOURNALS = ("-wal", "-journal")  # what SQLite keeps beside a database
_PACKED = (".gz", ".bz2", ".xz", ".zst")
_STRANDS = pattern(r"(.*\bmessages[/\\]message_)(\d{1,9})\.json")  # Strands keeps a file for each message


class Log(NamedTuple):
    path: str
    size: int = 0  # 0 for a pipe, which can be read only once
    named: bool = True  # given by the user, not found in a folder
    subagents: tuple[Log, ...] = ()  # files that may belong in this one's timeline
    exclude: tuple[str, ...] = ()  # globs, for the members if this is an archive
    opener: Callable[[], io.RawIOBase] | None = None  # for a member of an archive

    @property
    def paths(self) -> list[str]:
        return [self.path, *(log.path for log in self.subagents)]

    @property
    def total_size(self) -> int:
        return self.size + sum(log.size for log in self.subagents)

    @property
    def is_packed(self) -> bool:
        """A guess from the name, good enough to plan by."""
        return self.path.endswith(_PACKED)

    @property
    def suffix(self) -> str:
        """The extension under that of the compression."""
        return os.path.splitext(os.path.splitext(self.path)[0] if self.is_packed else self.path)[1].lower()


def find_logs(paths: Paths, exclude: Iterable[str] = ()) -> tuple[list[Log], list[Skip]]:
    """The files to read, each once and in a stable order, and the paths that will not be read."""
    finder = _Finder([exclude] if isinstance(exclude, str) else exclude)
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        finder.add(os.fspath(path), named=True)
    finder.add_subagents()
    return _grouped(finder.logs), finder.skips


class _Finder:
    def __init__(self, exclude: Iterable[str]) -> None:
        self.exclude = tuple(os.path.normpath(glob).replace(os.sep, "/") for glob in exclude)
        self.logs: list[Log] = []
        self.skips: list[Skip] = []
        self.seen: set[tuple[int, int] | str] = set()

    def add(self, path: str, named: bool) -> None:
        if self.exclude and _is_excluded(path, self.exclude):
            self.skips.append(Ignored(path, 0, "excluded"))
            return
        try:
            status = None if path == STDIN else os.stat(path)
            identity = (status.st_dev, status.st_ino) if status and status.st_ino else os.path.abspath(path)
            if identity in self.seen:
                return
            self.seen.add(identity)
            if status is None:
                self.logs.append(Log(path))
            elif stat.S_ISDIR(status.st_mode):
                self._add_folder(path, named)
            elif stat.S_ISREG(status.st_mode):
                self.logs.append(Log(path, status.st_size, named, (), self.exclude))
            elif named:
                self.logs.append(Log(path))
            else:
                self.skips.append(Ignored(path, 0, "not a regular file"))
        except (OSError, ValueError) as error:
            self.skips.append(Skip(path, 0, reason_for(error)))

    def _add_folder(self, path: str, named: bool) -> None:
        if not named and (reason := _why_passed_over(path)):
            self.skips.append(Ignored(path, 0, reason))
        else:
            for entry in sorted(os.listdir(path)):
                self.add(os.path.join(path, entry), named=False)

    def add_subagents(self) -> None:
        """The files of Claude Code's subagents count even if only their session's was named."""
        sessions = _sessions(self.logs)
        folders = set()
        for stem, log in sessions.items():
            if log.named and os.path.isdir(folder := os.path.join(stem, "subagents")):
                self.add(folder, named=False)
            if log.named and _is_session_id(os.path.basename(stem)):
                folders.add(os.path.dirname(stem))
        for folder in sorted(folders):
            with suppress(OSError):
                for path in (os.path.join(folder, name) for name in sorted(os.listdir(folder or "."))):
                    if _is_agent(path) and _session_of(Log(path)) in sessions:
                        self.add(path, named=False)


def group_members(archive: str, members: list[Log]) -> list[Log | Skip]:
    """What `find_logs` would make of an archive's files, were they in a folder."""
    skips: list[Skip] = []
    logs = []
    for log in members:
        steps = log.path[len(archive) + 1 :].split("/")
        folders = ("/".join(steps[max(0, end - 2) : end]) for end in range(1, len(steps)))
        if (
            reason := "excluded"
            if _is_excluded(log.path, log.exclude)
            else next(filter(None, map(_why_passed_over, folders)), "")
        ):
            skips.append(Ignored(log.path, 0, reason))
        else:
            logs.append(log)
    return [*skips, *_grouped(logs)]


def _is_excluded(path: str, exclude: Iterable[str]) -> bool:
    path = "/" + os.path.normpath(path).replace(os.sep, "/").lstrip("/")
    globs = (glob.removeprefix("**/").lstrip("/") for glob in exclude)
    return any(fnmatch(path, f"*/{glob}") or fnmatch(path, f"*/{glob}/*") for glob in globs)


def _why_passed_over(folder: str) -> str:
    parent, name = os.path.split(folder)
    if name == "tool-results" and _is_session_id(os.path.basename(parent)):
        return "an agent's bookkeeping"
    return "not a log" if name in (".git", "__MACOSX") else ""


def _sessions(logs: list[Log]) -> dict[str, Log]:
    return {_stem(log.path): log for log in logs if log.suffix == ".jsonl" and not _is_agent(log.path)}


def _grouped(logs: list[Log]) -> list[Log]:
    """Put each file that only carries another on under that one."""
    sessions, by_path = _sessions(logs), {log.path: log for log in logs}
    companions: dict[Log, list[Log]] = {}
    for log in logs:
        parent = None
        if _is_agent(log.path):
            parent = sessions.get(_session_of(log)) if log.size else None
        elif log.path.endswith(JOURNALS):
            parent = by_path.get(log.path.rpartition("-")[0])
        elif "message_" in log.path and (numbered := _STRANDS.fullmatch(log.path)) and numbered[2] != "0":
            parent = by_path.get(f"{numbered[1]}0.json")
        if parent:
            companions.setdefault(parent, []).append(log)
    taken = {log for each in companions.values() for log in each}
    for parent, each in companions.items():
        if parent.suffix == ".json":
            each.sort(key=lambda log: (len(log.path), log.path))
    return [log._replace(subagents=tuple(companions.get(log, ()))) for log in logs if log not in taken]


def _stem(path: str) -> str:
    return path.rpartition(".jsonl")[0]


def _is_session_id(name: str) -> bool:
    return len(name) == 36 and name.count("-") == 4


def _is_agent(path: str) -> bool:
    return os.path.basename(path).startswith("agent-") and Log(path).suffix == ".jsonl"


def _session_of(log: Log) -> str:
    """The path, less its extension, of the session that a subagent's file belongs to."""
    agent, separator = log.path, "/" if log.opener else os.sep
    session, found, _ = agent.rpartition(f"{separator}subagents{separator}")
    if found:
        return session
    try:
        with open_log(log) as (stream, _):
            after = stream.read(BUFFER).partition(b'"sessionId":')[2]
    except Exception:  # reported when the file is read on its own
        return ""
    return os.path.join(os.path.dirname(agent), after.partition(b'"')[2].partition(b'"')[0].decode("latin-1"))


def reason_for(error: BaseException) -> str:
    """Why a file could not be read, in words that do not quote it."""
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    if isinstance(error, EOFError):
        return "the compressed data is cut off"
    if isinstance(error, OSError) or type(error).__name__ in (
        "error",
        "LZMAError",
        "ZstdError",
        "BadZipFile",
        "ReadError",
    ):
        return "the compressed data is damaged"
    return f"could not be read ({type(error).__name__})"


@contextmanager
def open_log(log: Log) -> Iterator[tuple[io.BufferedReader, IO[bytes]]]:
    """The unpacked bytes of a log, and the file under them."""
    with ExitStack() as stack:
        file: Any
        if log.path == STDIN:
            file = sys.stdin.buffer
            stream = io.BufferedReader(file, BUFFER)
            stack.callback(stream.detach)
        else:
            stream = file = io.BufferedReader(log.opener() if log.opener else io.FileIO(log.path), BUFFER)
            stack.enter_context(file)
        yield unpacked(stream), file
