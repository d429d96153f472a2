"""Where payloads wait until they are looked at: in their own log, or else in a private temporary file."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from typing import IO

from mcptaint.readers.base import Record

_encode = json.JSONEncoder(separators=(",", ":")).encode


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
        data, offset = _encode(record).encode() + b"\n", self._size
        if self._copies.tell() != offset:
            self._copies.seek(offset)
        self._copies.write(data)
        self._size += len(data)
        return ~offset, len(data)

    def fetch(self, path: str, offsets: Iterable[int]) -> Iterator[Record]:
        """Empty for one that the log no longer holds. No log stays open, so others can delete or rotate it."""
        with ExitStack() as stack:
            log = cache(lambda: stack.enter_context(open(path, "rb")))
            for offset in offsets:
                record = None
                with suppress(OSError, ValueError, RecursionError):
                    file = self._copies if offset < 0 else log()
                    file.seek(~offset if offset < 0 else offset)
                    record = json.loads(file.readline())
                yield record if type(record) is dict else {}

    def close(self) -> None:
        with suppress(OSError):
            self._undo.close()
