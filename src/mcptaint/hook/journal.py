"""A session's files: its journal, which is an encrypted native log, and a summary that can be rebuilt from it.

The journal is only appended to. A kill can leave half a line at its end, which `repair` takes off.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import Any

from mcptaint.errors import UserError
from mcptaint.events import Event
from mcptaint.files import file_lock, make_folder, read_text, write_atomically
from mcptaint.hook.dialects import digest
from mcptaint.hook.places import Places
from mcptaint.protocol.encryption import KEY_SIZE, decrypt, encrypt, key_file, read_key
from mcptaint.readers.base import MALFORMED, Batch, Record
from mcptaint.readers.native import ENCRYPTED_VERSION, NativeReader, to_record

MAX_AGE = 30 * 86400  # seconds since a session's last event
MAX_SIZE = 1_000_000_000  # bytes of all journals
_IN_USE = 86400  # a session this recent is never pruned
_PARTS = ("summary", "checkpoint", "gap", "missing", "parent", "lock")


class Journal:
    def __init__(self, places: Places, agent: str, session: str) -> None:
        self.places, self.agent, self.session = places, agent, session
        plain = session.isascii() and session.replace("-", "").isalnum() and len(session) <= 100
        self._name = f"{agent}-{session if plain else digest(session)}"
        self.path = os.path.join(places.journals, f"{self._name}.jsonl")
        self._key = b""

    def part(self, kind: str) -> str:
        return os.path.join(self.places.work, f"{self._name}.{kind}")

    def lock(self) -> AbstractContextManager[None]:
        """Held for all that follows here, since the hooks of parallel calls run at the same time."""
        return file_lock(self.part("lock"))

    @property
    def key(self) -> bytes:
        self._key = self._key or _key(key_file(self.path), self.places)
        return self._key

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def append(self, events: Iterable[Event], **note: Any) -> None:
        """`note` goes into the last record, where readers ignore it."""
        if not (records := [to_record(self.session, event) for event in events]):
            return
        records[-1].update(note)
        head = {"session": self.session, "type": "encrypted", "version": ENCRYPTED_VERSION}
        lines = [json.dumps(head | {"data": encrypt(self.key, record)}) + "\n" for record in records]
        if not os.path.exists(self.path):
            make_folder(self.places.journals)
            prune(self.places)
        with open(self.path, "ab", opener=_private) as stream:
            stream.write("".join(lines).encode())

    def read(self, offset: int = 0, lines_before: int = 0) -> Iterator[tuple[Record, Event]]:
        if not self.size:
            return
        reader, key = NativeReader(self.path), self.key
        with open(self.path, "rb") as lines:
            lines.seek(offset)
            for number, line in enumerate(lines, lines_before + 1):
                try:
                    outer = json.loads(line.decode())
                    if outer["version"] != ENCRYPTED_VERSION:
                        raise UserError(f"{self.path}:{number} was written by a newer mcptaint")
                    record = decrypt(key, outer["data"])
                    [batch] = reader.read(record, number)
                    assert type(batch) is Batch
                except UserError:
                    raise
                except (*MALFORMED, AssertionError):
                    raise UserError(
                        f"{self.path}:{number} is damaged, or its key is lost; if that file is deleted, "
                        "the hook starts it again from the agent's transcript"
                    ) from None
                yield record, batch.events[0]

    def repair(self) -> None:
        """Take off a half-written last line. What it was to hold is a gap."""
        if self.size:
            with open(self.path, "r+b") as stream:
                data = stream.read()
                if not data.endswith(b"\n"):
                    self.mark_gap()
                    stream.truncate(data.rfind(b"\n") + 1)

    def mark_gap(self) -> None:
        """Say that an event was lost. This needs no lock, and no space on the disk beyond a name."""
        _mark(self.part("gap"))

    def load_summary(self) -> Record | None:
        """None unless it was saved whole, and for the journal as it is now."""
        with suppress(OSError, *MALFORMED), open(self.part("summary"), "rb") as stream:
            size, summary = decrypt(self.key, stream.read())
            if size == self.size:
                return dict(summary)
        return None

    def save_summary(self, summary: Record) -> None:
        with open(self.part("summary"), "w", opener=_private) as stream:
            stream.write(encrypt(self.key, [self.size, summary]))

    def delete(self) -> None:
        for path in (self.path, *map(self.part, _PARTS)):
            with suppress(FileNotFoundError):
                os.unlink(path)


def journal_of(places: Places, agent: str, session: str, subagent: str) -> Journal:
    """A subagent's events may name only its parent, which can be a subagent too. All share the first one's."""
    journal = Journal(places, agent, session)
    if subagent:
        journal = Journal(places, agent, read_text(journal.part("parent"), missing_ok=True) or session)
        if not os.path.exists(link := Journal(places, agent, subagent).part("parent")):
            write_atomically(link, journal.session, mode=0o600)
    return journal


def mark_recent_sessions(places: Places, agent: str) -> None:
    """For a lost event that does not say whose it is. The mark clears where no result turns out to be missing."""
    for entry in _entries(places.journals):
        if entry.name.startswith(f"{agent}-") and time.time() - entry.stat().st_mtime < 3600:
            _mark(os.path.join(places.work, f"{entry.name.removesuffix('.jsonl')}.gap"))


def prune(places: Places) -> None:
    """Delete what is too old, and the oldest journals beyond the limit of size."""
    now, total, kept = time.time(), 0, set()
    with suppress(FileNotFoundError):  # another session is pruning too
        for entry in sorted(_entries(places.journals), key=lambda entry: -entry.stat().st_mtime):
            age, total = now - entry.stat().st_mtime, total + entry.stat().st_size
            if age < _IN_USE or (age < MAX_AGE and total <= MAX_SIZE):
                kept.add(entry.name.partition(".")[0])
            else:
                os.unlink(entry)
        for entry in _entries(places.work) + _entries(places.approvals):
            if entry.name.partition(".")[0] not in kept and now - entry.stat().st_mtime > _IN_USE:
                os.unlink(entry)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    return list(os.scandir(folder)) if os.path.isdir(folder) else []


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _mark(path: str) -> None:
    make_folder(os.path.dirname(path))
    open(path, "ab", opener=_private).close()


def _key(path: str, places: Places) -> bytes:
    if not os.path.exists(path):
        with file_lock(os.path.join(places.work, "key.lock")):
            if not os.path.exists(path):
                write_atomically(path, os.urandom(KEY_SIZE).hex(), mode=0o600)
    return read_key(path)
