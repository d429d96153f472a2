"""Logs on their way in. A plain wire log is indexed where it lies, and followed; any other is read once.

Reading is done in small steps, between which the screen is drawn. Whatever is not read is listed.
"""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

from mcptaint.readers.base import MALFORMED, Batch, Record
from mcptaint.readers.blocks import name_of
from mcptaint.readers.files import STDIN, Log, reason_for
from mcptaint.readers.losses import Losses
from mcptaint.readers.native import to_record
from mcptaint.readers.records import MAX_RECORD, Records
from mcptaint.readers.sessions import Order, SessionId
from mcptaint.readers.skips import Caveat, Ignored, Skip
from mcptaint.readers.traffic import TrafficFile, envelope_of
from mcptaint.view.session import SessionRows
from mcptaint.view.store import Store

_MAX_SKIPS = 1000
_STEP_LINES, _STEP_BYTES = 200, 1 << 20


class Pipe:
    """Copies a pipe to a file, which can then be followed and read again like any log."""

    def __init__(self, path: str, copy: str) -> None:
        self.started, self.ended = threading.Event(), threading.Event()
        self.error = ""
        self._out = open(copy, "xb", buffering=0)  # noqa: SIM115
        threading.Thread(target=self._copy, args=(path,), daemon=True).start()

    def _copy(self, path: str) -> None:
        try:
            with self._out, open(0 if path == STDIN else path, "rb", 0, closefd=path != STDIN) as pipe:
                while data := pipe.read(1 << 16):
                    while data:
                        data = data[self._out.write(data) :]
                    self.started.set()
        except OSError as error:
            self.error = reason_for(error)
        finally:
            self.ended.set()
            self.started.set()


class Source:
    """One log. `on_session` hears of each new session, and `on_reset` that the file was written anew."""

    def __init__(
        self,
        log: Log,
        store: Store,
        on_session: Callable[[SessionRows], None],
        on_reset: Callable[[Source], None],
    ) -> None:
        self.path = "<stdin>" if log.path == STDIN else log.path
        self.pipe = None
        if log.path == STDIN or not os.path.isfile(log.path):
            copy = os.path.join(store.folder, f"pipe-{id(self)}")
            self.pipe, log = Pipe(log.path, copy), Log(copy)
        self.log, self._store, self._on_session, self._on_reset = log, store, on_session, on_reset
        self._begin()

    def _begin(self) -> None:
        self.sessions: list[SessionRows] = []
        self.size = self.position = 0
        self._skips: dict[Skip, None] = {}
        self._tail: list[Skip] = []  # what is amiss as things stand, but may mend as the file grows
        self._named: dict[str, SessionRows] = {}
        self._losses = Losses(self.path)
        self.is_followed: bool | None = None  # not known until its first line is there
        self._line, self._head = 0, b""
        self._seen: object = None

    @property
    def skips(self) -> list[Skip]:
        return [*self._skips, *self._tail]

    @property
    def is_incomplete(self) -> bool:
        return any(type(skip) is not Caveat for skip in self.skips)

    def poll(self) -> Iterator[None]:
        """Read what is new. It yields after each step, and not at all if nothing is."""
        if self.is_followed is False:
            return
        ended = self.pipe is not None and self.pipe.ended.is_set()
        if self._losses.is_live and not self.pipe:
            self._losses.look_for_writer()
            self._seen = self._seen if self._losses.is_live else None
        try:
            status = os.stat(self.log.path)
            if self._seen == (seen := (status.st_size, status.st_mtime_ns, ended)):
                return
            with open(self.log.path, "rb") as file:
                if status.st_size < self.position or not file.read(len(self._head)).startswith(self._head):
                    self._on_reset(self)
                    self._begin()
                self._seen, self.size = seen, status.st_size
                file.seek(0)
                self.is_followed = self.is_followed or self._recognise(file.readline(1 << 20), ended)
            if self.is_followed is not None:
                yield from self._follow(ended) if self.is_followed else self._read_once()
        except OSError as error:
            if self._seen == error.errno:
                return
            self._seen, self._tail = error.errno, [Skip(self.path, 0, reason_for(error))]
        if self.pipe and self.pipe.error:
            self._skip(Skip(self.path, 0, self.pipe.error))
        for session in self.sessions:
            session.caught_up()
        yield

    def _recognise(self, first: bytes, ended: bool) -> bool | None:
        """Whether the log can be followed; None until more of it is there."""
        if (first.startswith(b'{"session_id"') and b'"direction"' in first[:2000]) or _envelope(first):
            self._head = first[:60]
            return True
        return None if not ended and (self.pipe or b'{"session_id"'.startswith(first[:13])) else False

    def _follow(self, ended: bool) -> Iterator[None]:
        self._tail = []
        with open(self.log.path, "rb") as file:
            file.seek(self.position)
            pause = self.position + _STEP_BYTES
            # Only up to the size that was seen, so that a busy log cannot starve the others.
            while self.position < self.size and (data := file.readline(MAX_RECORD + 1)):
                envelope = _envelope(data)
                if envelope is None and not data.endswith(b"\n"):
                    if len(data) > MAX_RECORD:
                        self.is_followed = False
                        self._irregular(data, self._line + 1)
                    else:
                        self._tail = [
                            Caveat(self.path, self._line + 1, "the file ends in the middle of this line")
                        ]
                    break
                line, offset = self._line + 1, self.position
                self._line += data.endswith(b"\n")
                self.position += len(data)
                if envelope:
                    self._checked(envelope, line, offset, len(data))
                elif not data.isspace():
                    self._irregular(data, line)
                if not line % _STEP_LINES or self.position > pause:
                    pause = self.position + _STEP_BYTES
                    yield
        if self.pipe:
            self._losses.is_live = not ended
        # That a followed log is still being recorded is no warning.
        self._tail += [skip for skip in self._losses.at_end() if not isinstance(skip, Caveat)]

    def _irregular(self, data: bytes, line: int) -> None:
        for item in Records(BytesIO(data), self.path, 2 * MAX_RECORD):
            if isinstance(item, Skip):
                self._skip((Caveat if type(item) is Caveat else Skip)(self.path, line, item.reason))
            elif "session_id" in item[1] and "direction" in item[1]:
                envelope = item[1] | {"session_id": name_of(item[1]["session_id"])}
                self._checked(envelope, line, *self._store.keep(envelope))
            else:
                self._skip(Skip(self.path, line, "not a line of a wire log"))

    def _checked(self, envelope: Record, line: int, offset: int, size: int) -> None:
        with suppress(*MALFORMED):
            for skip in self._losses.see(envelope, line):
                self._skip(skip)
        self._add(envelope, line, offset, size)

    def _read_once(self) -> Iterator[None]:
        file = TrafficFile(self.log._replace(size=self.size))
        file.path = self.path
        orders: dict[str, Order] = {}
        item: Any
        for item in file:
            if type(item) is tuple:
                self._add(item[2], item[1], *self._store.keep(item[2]))
            elif type(item) is Batch:
                order = orders.setdefault(item.session, Order(SessionId(item.session, self.path, 0)))
                yield from self._events(order, item)
                if item.last:  # another session may have the same name
                    del orders[item.session]
                    self._named.pop(item.session, None)
            elif isinstance(item, Skip) and not isinstance(item, Ignored):
                self._skip(item)
            self.position = file.position or self.position
            yield
        for name, order in orders.items():
            yield from self._events(order, Batch(name, (), True))
        self.position = self.size

    def _events(self, order: Order, batch: Batch) -> Iterator[None]:
        for event in order.order(batch.events, batch.last):
            try:
                kept = self._store.keep(to_record("", event) | {"path": event.path, "line": event.line})
            except RecursionError:
                self._skip(Skip(self.path, event.line, "nested too deeply"))
                continue
            self._add(envelope_of(batch.session, event), event.line, *kept)
            yield

    def _add(self, envelope: Record, line: int, offset: int, size: int) -> None:
        session = self._named.get(name := envelope["session_id"])
        if session is None:
            session = SessionRows(
                envelope, self.path, self.log.path, self._store, live=bool(self.is_followed)
            )
            self.sessions.append(self._named.setdefault(name, session))
            self._on_session(session)
        try:
            session.add(envelope, line, offset, size)
        except MALFORMED:
            self._skip(Skip(self.path, line, "does not have the shape of a message"))

    def _skip(self, skip: Skip) -> None:
        if len(self._skips) >= _MAX_SKIPS:
            skip = Skip(self.path, 0, f"more than {_MAX_SKIPS:,} faults; the others are not listed")
        self._skips[skip] = None


def _envelope(data: bytes) -> Record | None:
    with suppress(ValueError, RecursionError):
        record: Record = json.loads(data.decode())
        if type(record) is dict and type(record.get("session_id")) is str and "direction" in record:
            return record
    return None
