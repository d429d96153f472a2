"""One run's recording: a single wire log with a session for each server, and secrets replaced.

Lines are queued in the order in which they were judged and written by `flush`, after the message has been
forwarded, so redaction adds nothing to a call's latency. Not safe across threads; the router's lock guards it.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.events import ToolCall
from mcptaint.live.gateway import storage
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.credentials import credentials
from mcptaint.live.log import WireLog
from mcptaint.live.state import sessions_folder
from mcptaint.protocol.content import result_text
from mcptaint.protocol.envelope import META, STDERR
from mcptaint.protocol.messages import encode
from mcptaint.provenance.roles import classify
from mcptaint.redaction import Redactor

MAX_SIZE = 500 * 10**6
MAX_AGE = 30 * 86400.0
_PARTS = 4  # a file is closed at this fraction of the cap, so that pruning never has to take everything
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
        self._queue: list[_Line] = []
        self._time = self._part = 0
        self._begin()

    def add(self, server: Server, direction: str, content: Any, answers: ToolCall | None = None) -> None:
        """Queue a message, a decision (`META`) or a line of text (`STDERR`)."""
        # A scan joins the servers by time, to the microsecond, and must find this order again.
        self._time = max(time.time_ns(), self._time + 2000)
        self._queue.append(_Line(server, direction, content, self._time, answers))

    def withhold(self, *values: str) -> None:
        self._withheld.update(values)
        for log in self._logs.values():
            for value in values:
                log.withhold(value)

    def flush(self) -> None:
        lines, self._queue = self._queue, []
        for line in lines:
            if sum(log.size for log in self._logs.values()) > self._max_size // _PARTS:
                self._begin()
            log = self._logs.get(line.server.name) or self._open(line.server)
            try:
                self._write(log, line)
            except Exception:  # trouble with the log never stops traffic
                log.mark_gap()

    def close(self) -> None:
        self.flush()
        for log in self._logs.values():
            log.close()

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
