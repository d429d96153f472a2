"""SQLite files: OpenCode's sessions are read, and any other table is searched for calls.

The file is hostile input, and it may be in use. So only real tables are read, under a time limit, and
nothing is written beside it: one with a write-ahead log is read from a copy.
"""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from mcptaint.readers.base import Record
from mcptaint.readers.files import JOURNALS, Log, open_log
from mcptaint.readers.leftovers import shapes_in
from mcptaint.readers.records import MAX_RECORD, BrokenCall
from mcptaint.readers.skips import Skip, Unreadable

MAX_SECONDS = 10.0  # inside SQLite, and as much again for each 100 MB of the file
_SAMPLE = 1000  # rows of an unknown table
_OPENCODE = {
    "session": {"id"},
    "message": {"id", "session_id", "data"},
    "part": {"id", "message_id", "session_id", "data"},
}
_OPENCODE_NEXT = "session_message"  # a later layout, in which a message holds its parts
_UNKNOWN = "a database of sessions that mcptaint does not read; export them as JSON"


class _Database:
    def __init__(self, path: str) -> None:
        # Without a journal there is nothing to recover, and `immutable` then takes no lock and makes no file.
        mode = "mode=rw" if any(os.path.exists(path + suffix) for suffix in JOURNALS) else "immutable=1"
        self._connection = sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", uri=True)
        self._connection.text_factory = lambda data: data.decode(errors="replace")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD)
        self._seconds = MAX_SECONDS * (1 + os.path.getsize(path) / 1e8)
        self._deadline = 0.0
        self._connection.set_progress_handler(lambda: time.monotonic() > self._deadline, 100)

    def close(self) -> None:
        self._connection.close()

    def ask(self, query: str) -> Iterator[Record]:
        """Only the time inside SQLite counts, not what the caller does between rows."""
        cursor = self._timed(self._connection.execute, query)
        names = [column[0] for column in cursor.description or ()]
        while rows := self._timed(cursor.fetchmany, 100):
            yield from (dict(zip(names, row, strict=True)) for row in rows)

    def _timed(self, step: Callable[[Any], Any], argument: Any) -> Any:
        self._deadline = time.monotonic() + self._seconds
        outcome = step(argument)
        self._seconds = self._deadline - time.monotonic()
        return outcome

    def tables(self) -> dict[str, list[str]]:
        """With their stored columns. A view, a virtual table or a computed column would run the file's code."""
        self._timed(self._connection.execute, "PRAGMA trusted_schema = OFF")
        names = [
            row["name"]
            for row in self.ask("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
        ]
        return {
            name: [row["name"] for row in self.ask(f"PRAGMA table_info({_quoted(name)})")] for name in names
        }

    def rows(self, table: str, columns: list[str], rest: str = "") -> Iterator[Record]:
        return self.ask(f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(table)} {rest}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def _on_disk(log: Log, stream: IO[bytes], in_place: bool) -> Iterator[str]:
    real = os.path.realpath(log.path)
    beside = [Log(real + suffix) for suffix in JOURNALS if in_place and os.path.exists(real + suffix)]
    journals = beside or log.subagents
    if in_place and not journals:
        yield log.path
        return
    with TemporaryDirectory() as folder, ExitStack() as stack:
        copy, before = os.path.join(folder, "copy"), os.stat(real).st_mtime_ns if in_place else 0
        sources = {
            "-" + each.path.rpartition("-")[2]: stack.enter_context(open_log(each))[0] for each in journals
        }
        for suffix, source in {"": stream, **sources}.items():
            with open(copy + suffix, "wb") as target:
                shutil.copyfileobj(source, target)
        if in_place and os.stat(real).st_mtime_ns != before:
            raise Unreadable("the database changed while it was read; scan it again")
        yield copy


def records_in(log: Log, path: str, stream: IO[bytes], in_place: bool) -> Iterator[tuple[int, Record] | Skip]:
    """Each session as `opencode export` would print it, with its number for a line."""
    try:
        with _on_disk(log, stream, in_place) as file, closing(_Database(file)) as database:
            tables = database.tables()
            missing = [
                table for table, columns in _OPENCODE.items() if not columns <= set(tables.get(table, ()))
            ]
            if not missing or (
                "session" not in missing and _OPENCODE_NEXT in tables and "message" in missing
            ):
                yield from _sessions(database, tables, path)
            elif missing == ["part"]:
                yield BrokenCall(path, 0, _UNKNOWN)
            else:
                yield from _unknown(database, tables, path)
    except sqlite3.Error as error:
        cause = "takes too long to read" if "interrupted" in str(error) else "is damaged"
        yield BrokenCall(path, 0, f"the database {cause}; export its sessions as JSON")


def _sessions(
    database: _Database, tables: dict[str, list[str]], path: str
) -> Iterator[tuple[int, Record] | Skip]:
    """The parts are nearly all of the file, so only those of one session are held at a time."""
    about = {row["id"]: row for row in database.rows("session", tables["session"])}
    messages, later = (
        _by_session(database, table, tables.get(table, [])) for table in ("message", _OPENCODE_NEXT)
    )
    parts = database.rows("part", tables["part"], "ORDER BY session_id, id") if "part" in tables else iter(())
    with_parts = groupby(parts, lambda row: row["session_id"])
    without = ((id, iter(())) for id in list(messages | later) if id in messages or id in later)
    for number, (id, rows) in enumerate(chain(with_parts, without), 1):
        try:
            said = {row["id"]: {"info": _data(row), "parts": []} for row in messages.pop(id, ())}
            again = [{"type": row.get("type"), **_data(row)} for row in later.pop(id, ())]
            strays: list[Record] = []
            for row in rows:
                (said[row["message_id"]]["parts"] if row["message_id"] in said else strays).append(_data(row))
        except (ValueError, TypeError, LookupError, RecursionError):
            yield BrokenCall(path, number, "a row of this session is not valid JSON")
            continue
        session = about.get(id, {})
        info = {"id": id, "directory": session.get("directory"), "parentID": session.get("parent_id")}
        unused = {"part": strays, _OPENCODE_NEXT: again if said else []}
        yield number, {"info": info, "messages": list(said.values()) or again, **unused}


def _by_session(database: _Database, table: str, columns: list[str]) -> dict[Any, list[Record]]:
    sessions: dict[Any, list[Record]] = {}
    order = ", ".join(column for column in ("seq", "time_created", "id") if column in columns)
    for row in database.rows(table, columns, f"ORDER BY {order}") if "session_id" in columns else ():
        sessions.setdefault(row["session_id"], []).append(row)
    return sessions


def _data(row: Record) -> Any:
    return json.loads(row["data"])


def _unknown(database: _Database, tables: dict[str, list[str]], path: str) -> Iterator[Skip]:
    for table, columns in tables.items():
        for row in database.rows(table, columns, f"LIMIT {_SAMPLE}"):
            cells = {
                key: value.decode("latin-1") if type(value) is bytes else value for key, value in row.items()
            }
            packed = any(
                type(value) is bytes and b"tool_call_id" in value for value in row.values()
            )  # msgpack
            if packed or shapes_in(cells, in_log=False):
                yield BrokenCall(path, 0, _UNKNOWN)
                return
