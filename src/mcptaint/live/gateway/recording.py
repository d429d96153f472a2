"""One gateway's recording: a single wire log with a session for each server, and secrets replaced.

Each line is in the file before its message is passed on. The gateways that one client process starts are one
run: they share a redaction key, and each begins by reading what the earlier ones recorded.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mcptaint.config.settings import Config
from mcptaint.events import Event
from mcptaint.live import storage
from mcptaint.live.gateway import pruning
from mcptaint.live.gateway.client_process import client_identity
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.credentials import credentials, shown_command
from mcptaint.live.record.run_keys import run_redactor
from mcptaint.live.record.wire_log import WireLog
from mcptaint.protocol.envelope import META, STDERR
from mcptaint.protocol.messages import encode
from mcptaint.readers import read_events
from mcptaint.readers.skips import Skip
from mcptaint.text.terminal import count

_PARTS = 4  # a file is closed at this fraction of the cap, so that pruning never has to take everything


def current_run(config: Path) -> str:
    return storage.digest(os.path.realpath(config), client_identity())[:12]


class Recording:
    """The configuration's `[redact]` can add to what is replaced, but secrets always are."""

    def __init__(
        self,
        run: str,
        config: Config,
        warn: Callable[[str], None],
        max_size: int = pruning.MAX_SIZE,
        max_age: float = pruning.MAX_AGE,
    ) -> None:
        self._run, self._warn, self._max_size, self._max_age = run, warn, max_size, max_age
        self._run_id = f"gateway-{run}"
        self._policy = config.policy
        rules = {**config.redact, "secrets": True, "patterns": config.policy.secret_patterns}
        self.redactor = run_redactor(self._run_id, warn, **rules)
        self.kept_last = True  # whether the latest line reached the file
        self._logs: dict[str, WireLog] = {}
        self._withheld: set[str] = set()
        self._lock, self._closed = threading.RLock(), False
        self._time = self._part = self._size = 0
        self._begin()

    def earlier_events(self) -> Iterator[Event]:
        """What this client's earlier gateways saw, redacted. Call it before the first `add`."""
        paths = [str(file.path) for file in pruning.recordings() if file.run == self._run and file.size]
        for item in read_events(paths, merge=True) if paths else ():
            if not isinstance(item, Skip):
                yield item[1]

    def add(self, server: Server, direction: str, content: Any) -> None:
        """Write a message, a decision (`META`) or a line of text (`STDERR`)."""
        with self._lock:
            self.kept_last = False
            if self._closed:
                return
            if self._size > self._max_size // _PARTS:
                self._begin()
            log = self._logs.get(server.name) or self._open(server)
            # A scan joins the servers by time, to the microsecond, and must find this order again.
            self._time = max(time.time_ns(), self._time + 2000)
            size = log.size
            try:
                self.kept_last = self._write(log, direction, content)
            except Exception:
                log.mark_gap()
            self._size += log.size - size

    def withhold(self, *values: str) -> None:
        with self._lock:
            self._withheld.update(values)
            for log in self._logs.values():
                for value in values:
                    log.withhold(value)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for log in self._logs.values():
                log.close()

    def _write(self, log: WireLog, direction: str, content: Any) -> bool:
        if direction == META:
            return log.write(META, at=self._time, gateway=content)
        if direction == STDERR:
            return log.write(STDERR, content.encode(), at=self._time)
        return log.write(direction, encode(content), content, at=self._time)

    def _begin(self) -> None:
        for log in self._logs.values():
            log.close()
        self._logs, self._size = {}, 0
        self._part += 1
        self.path = pruning.new_path(self._run, self._part)
        _, kept = pruning.prune(self._max_age, self._max_size - self._max_size // _PARTS)
        if kept and self._part == 1:
            self._warn(
                f"keeping {count(len(kept), 'old recording')} with blocked calls; see `gateway prune --blocked`"
            )

    def _open(self, server: Server) -> WireLog:
        log = WireLog(
            server.name,
            command=shown_command(server.command),
            target=server.url,
            path=self.path,
            run_id=self._run_id,
            redactor=self.redactor,
            policy=self._policy,
            on_trouble=self._warn,
        )
        if log.size:  # otherwise the next line tries again
            self._logs[server.name] = log
        else:
            log.close()
        self.withhold(*self._withheld, *credentials(server))
        if self._part > 1:  # the calls in this file were judged by what an earlier file holds
            log.mark_gap()
        return log
