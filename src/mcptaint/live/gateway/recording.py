"""One run's recording: a single wire log with a session for each server, and secrets replaced.

Lines are queued in the order in which they were judged. Redaction costs more than all the rest of a call, so a
thread writes them a moment later, in batches. A decision is written at once, with all that came before it: a
gateway that is killed can lose only its last moment of traffic in which it found nothing.
"""

from __future__ import annotations

import os
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.events import ToolCall
from mcptaint.live import storage
from mcptaint.live.client.transport import background
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.credentials import credentials
from mcptaint.live.record.wire_log import WireLog
from mcptaint.live.state import sessions_folder
from mcptaint.protocol.content import result_text
from mcptaint.protocol.envelope import META, STDERR
from mcptaint.protocol.messages import encode
from mcptaint.secrets.redaction import Redactor
from mcptaint.tools.roles import classify

MAX_SIZE = 500 * 10**6
MAX_AGE = 30 * 86400.0
_PARTS = 4  # a file is closed at this fraction of the cap, so that pruning never has to take everything
_DELAY = 0.05  # seconds
_BACKLOG = 1000  # lines; past this, traffic waits for the writer
_NAME = re.compile(r"gateway-\d{8}-\d{6}-(\d+)-\d+\.jsonl")


class _Line(NamedTuple):
    server: Server
    direction: str
    content: Any
    at: int
    answers: ToolCall | None


class Recording:
    def __init__(
        self,
        redactor: Redactor,
        warn: Callable[[str], None],
        max_size: int = MAX_SIZE,
        max_age: float = MAX_AGE,
    ) -> None:
        self._redactor, self._warn, self._max_size, self._max_age = redactor, warn, max_size, max_age
        self._logs: dict[str, WireLog] = {}
        self._withheld: set[str] = set()
        self._queue: deque[_Line] = deque()
        self._writing, self._due, self._closed = threading.RLock(), threading.Event(), False
        self._time = self._part = 0
        self._begin()
        background(self._keep_writing)

    def add(self, server: Server, direction: str, content: Any, answers: ToolCall | None = None) -> None:
        """Queue a message, a decision (`META`) or a line of text (`STDERR`), from one thread at a time."""
        # A scan joins the servers by time, to the microsecond, and must find this order again.
        self._time = max(time.time_ns(), self._time + 2000)
        self._queue.append(_Line(server, direction, content, self._time, answers))
        if direction == META or len(self._queue) > _BACKLOG:
            self._flush()
        elif not self._due.is_set():
            self._due.set()

    def withhold(self, *values: str) -> None:
        with self._writing:
            self._withheld.update(values)
            for log in self._logs.values():
                for value in values:
                    log.withhold(value)

    def close(self) -> None:
        with self._writing:
            self._flush()
            self._closed = True
            self._due.set()
            for log in self._logs.values():
                log.close()

    def _keep_writing(self) -> None:
        while self._due.wait() and not self._closed:
            time.sleep(_DELAY)
            self._due.clear()
            self._flush()
            if self._closed:
                return

    def _flush(self) -> None:
        with self._writing:
            while self._queue and not self._closed:
                line = self._queue.popleft()
                if sum(log.size for log in self._logs.values()) > self._max_size // _PARTS:
                    self._begin()
                log = self._logs.get(line.server.name) or self._open(line.server)
                try:
                    self._write(log, line)
                except Exception:  # trouble with the log never stops traffic
                    log.mark_gap()

    def _write(self, log: WireLog, line: _Line) -> None:
        _, direction, content, at, call = line
        if direction == META:
            log.write(META, at=at, gateway=content)
        elif direction == STDERR:
            log.write(STDERR, content.encode(), at=at)
        else:
            if (
                call and classify(call).reads_credentials
            ):  # there, a value needs no known shape to be a secret
                self._redactor.learn(result_text(content.get("result")), credentials_file=True)
            log.write(direction, encode(content), content, at=at)

    def _begin(self) -> None:
        for log in self._logs.values():
            log.close()
        self._logs = {}
        self._part += 1
        name = f"gateway-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.getpid()}-{self._part}"
        self.path = sessions_folder() / f"{name}.jsonl"
        prune(self._max_age, self._max_size - self._max_size // _PARTS)

    def _open(self, server: Server) -> WireLog:
        log = self._logs[server.name] = WireLog(
            server.name,
            command=server.command,
            target=server.url,
            path=self.path,
            run_id=self.path.stem,
            redactor=self._redactor,
            on_trouble=self._warn,
        )
        self.withhold(*self._withheld, *credentials(server))
        if self._part > 1:  # the calls in this file were judged by what an earlier file holds
            log.mark_gap()
        return log


def new_redactor(options: Mapping[str, Any], patterns: tuple[str, ...]) -> Redactor:
    """The configuration's `[redact]` can add to what is replaced, but secrets always are."""
    return Redactor(os.urandom(32), **{**options, "secrets": True, "patterns": patterns})


def prune(max_age: float, max_size: int, dry_run: bool = False) -> list[tuple[Path, int]]:
    """Delete the gateway's recordings, oldest first, until both limits hold. Returns them, with their sizes."""
    files = []
    for path in sessions_folder().glob("gateway-*.jsonl"):
        if name := _NAME.fullmatch(path.name):
            with suppress(OSError):
                files.append((path.stat(), path, int(name[1])))
    files.sort(key=lambda file: (file[0].st_mtime, file[1]))
    newest = {pid: path for _, path, pid in files}
    total, deleted = sum(status.st_size for status, _, _ in files), []
    for status, path, pid in files:
        # Windows refuses by itself to delete a file that is being written.
        in_use = os.name != "nt" and newest[pid] == path and pid != os.getpid() and storage.is_running(pid)
        if not in_use and (total > max_size or status.st_mtime < time.time() - max_age):
            with suppress(OSError):
                if not dry_run:
                    path.unlink()
                total -= status.st_size
                deleted.append((path, status.st_size))
    return deleted
