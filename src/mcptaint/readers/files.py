"""Finding logs and opening them. No file under a given path goes unmentioned: it is read, or listed with a reason."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from importlib import import_module
from typing import IO, Any, NamedTuple, TypeAlias

from mcptaint.readers.skips import Ignored, Skip

Paths: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"

STDIN = "-"
MAX_RATIO = 1000  # how far a file may unpack,
MAX_UNPACKED = 2 << 30  # unless it stays below this
_MAGIC = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma", b"\x28\xb5\x2f\xfd": "compression.zstd"}
_PACKED = (".gz", ".bz2", ".xz", ".zst")
_BUFFER = 1 << 16


class Unreadable(Exception):
    """The message says why, and what to do about it."""


class Log(NamedTuple):
    path: str
    size: int = 0  # 0 for a pipe, which can be read only once
    named: bool = True  # given by the user, not found in a folder
    subagents: tuple[Log, ...] = ()  # files that may belong in this one's timeline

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
    return finder.with_subagents(), finder.skips


class _Finder:
    def __init__(self, exclude: Iterable[str]) -> None:
        self.exclude = [os.path.normpath(glob).replace(os.sep, "/") for glob in exclude]
        self.logs: list[Log] = []
        self.skips: list[Skip] = []
        self.seen: set[tuple[int, int] | str] = set()

    def _is_excluded(self, path: str) -> bool:
        path = "/" + os.path.normpath(path).replace(os.sep, "/").lstrip("/")
        globs = (glob.removeprefix("**/").lstrip("/") for glob in self.exclude)
        return any(fnmatch(path, f"*/{glob}") or fnmatch(path, f"*/{glob}/*") for glob in globs)

    def add(self, path: str, named: bool) -> None:
        if self.exclude and self._is_excluded(path):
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
                self.logs.append(Log(path, status.st_size, named))
            elif named:
                self.logs.append(Log(path))
            else:
                self.skips.append(Ignored(path, 0, "not a regular file"))
        except (OSError, ValueError) as error:
            self.skips.append(Skip(path, 0, reason_for(error)))

    def _add_folder(self, path: str, named: bool) -> None:
        name = os.path.basename(path)
        if not named and name == ".git":
            self.skips.append(Ignored(path, 0, "not a log"))
        elif not named and name == "tool-results" and _is_session_id(os.path.basename(os.path.dirname(path))):
            self.skips.append(Ignored(path, 0, "an agent's bookkeeping"))
        else:
            for entry in sorted(os.listdir(path)):
                self.add(os.path.join(path, entry), named=False)

    def with_subagents(self) -> list[Log]:
        """Put the files of Claude Code's subagents under their session, even if only that was named."""
        sessions = {
            _stem(log.path): log for log in self.logs if log.suffix == ".jsonl" and not _is_agent(log.path)
        }
        folders = set()
        for stem, log in sessions.items():
            if log.named and os.path.isdir(folder := os.path.join(stem, "subagents")):
                self.add(folder, named=False)
            if log.named and _is_session_id(os.path.basename(stem)):
                folders.add(os.path.dirname(stem))
        for folder in sorted(folders):
            with suppress(OSError):
                for path in (os.path.join(folder, name) for name in sorted(os.listdir(folder or "."))):
                    if _is_agent(path) and _session_of(path) in sessions:
                        self.add(path, named=False)

        subagents: dict[Log, list[Log]] = {}
        for log in self.logs:
            if log.size and _is_agent(log.path) and (parent := sessions.get(_session_of(log.path))):
                subagents.setdefault(parent, []).append(log)
        taken = {log for logs in subagents.values() for log in logs}
        return [
            log._replace(subagents=tuple(subagents.get(log, ()))) for log in self.logs if log not in taken
        ]


def _stem(path: str) -> str:
    return path.rpartition(".jsonl")[0]


def _is_session_id(name: str) -> bool:
    return len(name) == 36 and name.count("-") == 4


def _is_agent(path: str) -> bool:
    return os.path.basename(path).startswith("agent-") and Log(path).suffix == ".jsonl"


def _session_of(agent: str) -> str:
    """The path, less its extension, of the session that a subagent's file belongs to."""
    session, found, _ = agent.rpartition(f"{os.sep}subagents{os.sep}")
    if found:
        return session
    try:
        with open_log(agent) as (stream, _):
            after = stream.read(_BUFFER).partition(b'"sessionId":')[2]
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
    if isinstance(error, OSError) or type(error).__name__ in ("error", "LZMAError", "ZstdError"):
        return "the compressed data is damaged"
    return f"could not be read ({type(error).__name__})"


@contextmanager
def open_log(path: str) -> Iterator[tuple[io.BufferedReader, IO[bytes]]]:
    """The unpacked bytes of a log, and the file under them."""
    with ExitStack() as stack:
        file: Any
        if path == STDIN:
            file = sys.stdin.buffer
            stream = io.BufferedReader(file, _BUFFER)
            stack.callback(stream.detach)
        else:
            stream = file = io.BufferedReader(io.FileIO(path), _BUFFER)
            stack.enter_context(file)
        head = stream.peek(6)
        if module := next((name for magic, name in _MAGIC.items() if head.startswith(magic)), None):
            try:
                unpacked = import_module(module).open(stream)
            except ImportError:
                if module != "compression.zstd":
                    raise Unreadable(f"this Python was built without the {module} module") from None
                advice = "zstd -dc FILE | mcptaint scan -"
                raise Unreadable(f"reading zstd takes Python 3.14 or later; or run: {advice}") from None
            stream = stack.enter_context(unpacked)
        yield stream, file
