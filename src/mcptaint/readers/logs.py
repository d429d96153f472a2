"""One file, from its bytes to batches of events: recognition, and what counts as unread.

A file that is read gives one `FileRead`. Any other gives a skip that says why.
"""

from __future__ import annotations

import os
from binascii import crc32
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from mcptaint.readers.base import MALFORMED, Batch, Reader, Record
from mcptaint.readers.files import MAX_RATIO, MAX_UNPACKED, STDIN, Log, open_log, reason_for
from mcptaint.readers.formats import Format, format_after_another, format_of
from mcptaint.readers.records import HALF_LINE, BrokenCall, Found, HalfLine, Records
from mcptaint.readers.skips import Caveat, Skip
from mcptaint.readers.strangers import refusal, unrecognised

if TYPE_CHECKING:
    from mcptaint.readers.archives import Budget

MAX_FAULTS = 10_000
_PATIENCE = 1000  # records and broken lines before the first that some format claims
_ZIP, _SQLITE = b"PK\x03\x04", b"SQLite format 3\0"


class FileRead(NamedTuple):
    path: str
    format: str


class Share(NamedTuple):
    """One worker's part of the sessions in a file."""

    number: int = 0
    of: int = 1

    def has(self, session: str) -> bool:
        name = session.partition("#")[0].encode(errors="replace")
        # The multiplication mixes the bits: those of a CRC follow patterns in numbered names.
        return (crc32(name) * 0x9E3779B1 >> 24) % self.of == self.number


WHOLE = Share()


class NotDivisible(Exception):
    """A line did not belong where its first bytes said, so the file must be read in one piece."""


class LogFile:
    """Iterates over a file's batches and skips. `reader` is where the latest batch came from.

    Given a `share`, it leaves out what it can tell belongs to others; the rest is for the caller to filter.
    """

    def __init__(self, log: Log, share: Share = WHOLE, budget: Budget | None = None) -> None:
        self.log, self.share, self._budget = log, share, budget
        self.path = "<stdin>" if log.path == STDIN else log.path
        self.reader = Reader(self.path)
        self.is_divided = share.of > 1  # the latest batch may be another worker's
        self._readers: dict[Format, Reader] = {}
        self._format: Format | None = None
        self._guess: str | None = None
        self._guessed_line = 0
        self._file: IO[bytes] | None = None
        self._subagents = log.subagents

    @property
    def position(self) -> int:
        """How much of the file on disk has been read."""
        return self._file.tell() if self._file and self.log.size and not self._file.closed else 0

    def __iter__(self) -> Iterator[Batch | Skip | FileRead]:
        try:
            with open_log(self.log) as (stream, self._file):
                yield from self._contents(stream)
        except NotDivisible:
            raise
        except Exception as error:  # each decompressor has errors of its own
            yield Skip(self.path, 0, reason_for(error))
        for reader in self._readers.values():
            self.reader = reader
            try:
                yield from reader.close()
            except MALFORMED:
                yield Skip(self.path, 0, "a record does not have the shape that its format requires")
        for log in self._subagents:  # the file was no transcript after all
            yield from self._other_file(log)

    def _contents(self, stream: Any) -> Iterator[Batch | Skip | FileRead]:
        head = stream.peek(1)
        limit = max(MAX_UNPACKED, MAX_RATIO * self.log.size) if self.log.size else 1 << 62
        if head.startswith(_ZIP) or head[257:262] == b"ustar":
            yield from self._archive(stream, limit)
        elif head.startswith(_SQLITE):
            from mcptaint.readers.databases import records_in

            self._subagents = ()  # its journals
            rows = records_in(self.log, self.path, stream, self._is_on_disk(stream))
            yield from self._read(Records(stream, self.path, limit), rows, head)
        elif refused := refusal(self.log, self.path, head):
            yield refused
        else:
            records = Records(stream, self.path, limit)
            yield from self._within_reason(self._read(records, iter(records), head))

    def _is_on_disk(self, stream: IO[bytes]) -> bool:
        """As it is: not compressed, in a pipe or in an archive."""
        return stream is self._file and not self.log.opener and os.path.isfile(self.log.path)

    def _archive(self, stream: IO[bytes], limit: int) -> Iterator[Batch | Skip | FileRead]:
        from mcptaint.readers.archives import Budget, members_of

        self._budget = self._budget or Budget(limit if self.log.size else MAX_UNPACKED)
        with members_of(self.log, self.path, stream, self._is_on_disk(stream), self._budget) as members:
            for member in members:
                yield from [member] if isinstance(member, Skip) else self._other_file(member)
                if self._budget.is_spent:
                    self._budget.spend()

    def _other_file(self, log: Log) -> Iterator[Batch | Skip | FileRead]:
        """Its sessions end with it, since those of the next may have the same names."""
        file = type(self)(log, self.share, self._budget)
        sessions: dict[str, None] = {}
        for item in file:
            if type(item) is Batch:
                self.reader, self.is_divided = file.reader, file.is_divided
                sessions[item.session] = None
            yield item
        yield from (Batch(name, (), True) for name in sessions)

    def _within_reason(self, items: Iterator[Batch | Skip | FileRead]) -> Iterator[Batch | Skip | FileRead]:
        """Give each caveat once, and give up on a file that is nothing but faults."""
        caveats: set[str] = set()
        faults = 0
        for item in items:
            if type(item) is Caveat:
                if item.reason in caveats:
                    continue
                caveats.add(item.reason)
            elif type(item) is Skip and (faults := faults + 1) > MAX_FAULTS:
                if self.share.of > 1:
                    raise NotDivisible
                yield item._replace(
                    reason=f"more than {MAX_FAULTS:,} faults; the rest of the file was not read"
                )
                return
            yield item

    def _read(
        self, records: Records, items: Iterator[Found], head: bytes
    ) -> Iterator[Batch | Skip | FileRead]:
        unclaimed: list[Found] = []
        for item in items:
            unclaimed.append(item)
            if not isinstance(item, Skip) and (format := format_of(item[1])):
                yield FileRead(self.path, format.name)
                yield from self._switch(format, records)
                break
            if len(unclaimed) > _PATIENCE:
                break
        if self._format is None:
            yield from unrecognised(self.log, self.path, head, chain(unclaimed, items), records)
            return

        if self.reader.forks:  # nearly always a single session, which others need not parse
            if not (self.share.has(self.path) if self.log.opener else self.share.number == 0):
                return
            self.share, self.is_divided, records.wanted = WHOLE, False, None
        claims, reader = self._format.continues or self._format.claims, self.reader
        for item in chain(unclaimed, items):
            if isinstance(item, Skip):
                yield self._unparsed(item)
                continue
            line, record = item
            if not claims(record) and (other := format_after_another(record, self._readers)):
                yield from self._switch(other, records)
                claims, reader = other.continues or other.claims, self.reader
            if line == self._guessed_line and reader.name(record, line) != self._guess:
                raise NotDivisible
            reader.offset = records.offset
            try:
                yield from reader.read(record, line)
            except MALFORMED:
                yield Skip(self.path, line, f"does not have the shape of a {self._format.name} record")

    def _switch(self, format: Format, records: Records) -> Iterator[Skip | FileRead]:
        """Logs that were joined with `cat` change their format on the way."""
        if self._format is not None and records.wanted is not None:
            raise NotDivisible
        self._format = format
        if format not in self._readers:
            self._readers[format] = format.open(self.path)
        self.reader = self._readers[format]
        self.reader.places = records.places
        if self.share.of > 1:
            records.wanted = self._is_wanted
        if self._subagents and hasattr(self.reader, "adopt"):
            logs, self._subagents = self._subagents, ()
            for log in logs:
                yield from LogFile(log)._hand_over(self.reader.adopt, format)

    def _hand_over(
        self, adopt: Callable[[str, int, Record], None], format: Format
    ) -> Iterator[Skip | FileRead]:
        """Give a subagent's records to the reader of its session."""
        yield FileRead(self.path, format.name)
        try:
            with open_log(self.log) as (stream, _):
                if refused := refusal(self.log, self.path, stream.peek(1)):
                    yield refused
                    return
                for item in Records(stream, self.path, MAX_UNPACKED):
                    if isinstance(item, Skip):
                        yield self._unparsed(item)
                        continue
                    try:
                        if not format.claims(item[1]) and format_after_another(item[1]):
                            raise ValueError
                        adopt(self.path, *item)
                    except MALFORMED:
                        yield Skip(self.path, item[0], f"does not have the shape of a {format.name} record")
        except Exception as error:
            yield Skip(self.path, 0, reason_for(error))

    def _is_wanted(self, data: bytes, line: int) -> bool:
        self._guess = self.reader.guess_name(data, line)
        if self._guess is None:
            return True
        self._guessed_line = line
        return self.share.has(self._guess)

    def _unparsed(self, skip: Skip) -> Skip:
        """A log that is being written may end in half a line, which then is yet to come."""
        if type(skip) is HalfLine and not self.reader.whole_sessions:
            return Caveat(*skip)
        if type(skip) is BrokenCall and self.reader.is_live and skip.reason == HALF_LINE:
            return Caveat(*skip)
        return skip if type(skip) is Caveat else Skip(*skip)
