"""Where payloads wait until they are looked at: in their own log, or else in a private temporary file."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import IO

from mcptaint.readers.base import Record

_encode = json.JSONEncoder(separators=(",", ":")).encode


def to_line(record: Record) -> bytes:
    return _encode(record).encode() + b"\n"


class Store:
    """A record is known by its offset in a plain log, or by a negative number if it was copied here."""

    def __init__(self) -> None:
        self._undo = ExitStack()
        self._size = 0

    @cached_property
    def folder(self) -> str:
        """For whatever needs a name. It is private, and removed by `close`."""
        return self._undo.enter_context(
            tempfile.TemporaryDirectory(prefix="mcptaint-", ignore_cleanup_errors=True)
        )

    @cached_property
    def _copies(self) -> IO[bytes]:
        return self._undo.enter_context(tempfile.TemporaryFile())

    def keep(self, record: Record) -> tuple[int, int]:
        """The record's offset and size."""
        data, offset = to_line(record), self._size
        if self._copies.tell() != offset:
            self._copies.seek(offset)
        self._copies.write(data)
        self._size += len(data)
        return ~offset, len(data)

    @contextmanager
    def reading(self, path: str) -> Iterator[Fetcher]:
        """No log stays open, so that others can delete or rotate it."""
        with ExitStack() as stack:
            yield Fetcher(self, path, stack)

    def close(self) -> None:
        with suppress(OSError):
            self._undo.close()


class Fetcher:
    def __init__(self, store: Store, path: str, stack: ExitStack) -> None:
        self._store, self._path, self._stack = store, path, stack

    @cached_property
    def _log(self) -> IO[bytes]:
        return self._stack.enter_context(open(self._path, "rb"))

    def __call__(self, offset: int) -> Record:
        """Empty if the log no longer holds it."""
        try:
            file = self._store._copies if offset < 0 else self._log
            file.seek(~offset if offset < 0 else offset, os.SEEK_SET)
            record = json.loads(file.readline())
        except (OSError, ValueError, RecursionError):
            return {}
        return record if type(record) is dict else {}
