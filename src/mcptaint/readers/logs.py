"""One file, from its bytes to batches of events: recognition, and what counts as unread.

A file that is read gives one `FileRead`. Any other gives a skip that says why.
"""

from __future__ import annotations

from binascii import crc32
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, NamedTuple

from mcptaint.readers.base import MALFORMED, Batch, Reader, Record
from mcptaint.readers.files import MAX_RATIO, MAX_UNPACKED, STDIN, Log, open_log, reason_for
from mcptaint.readers.formats import Format, format_after_another, format_of, is_bookkeeping
from mcptaint.readers.records import HalfLine, Records
from mcptaint.readers.skips import Caveat, Ignored, Skip

MAX_FAULTS = 10_000
_PATIENCE = 1000  # records and broken lines before the first that some format claims
_LINES = (".jsonl", ".ndjson")
_LOG_KEYS = (b'"messages"', b'"role"', b'"tool_calls"', b'"session_id"', b'"sessionId"', b'"resourceSpans"')
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"{\0", b"[\0", b"\0{", b"\0[")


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

    def __init__(self, log: Log, share: Share = WHOLE) -> None:
        self.log, self.share = log, share
        self.path = "<stdin>" if log.path == STDIN else log.path
        self.reader = Reader(self.path)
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
            with open_log(self.log.path) as (stream, self._file):
                head = stream.peek(1)
                if refusal := self._refusal(head):
                    yield refusal
                else:
                    limit = max(MAX_UNPACKED, MAX_RATIO * self.log.size) if self.log.size else 1 << 62
                    yield from self._within_reason(self._read(Records(stream, self.path, limit), head))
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
            yield from LogFile(log)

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

    def _refusal(self, head: bytes) -> Skip | None:
        """What the first bytes rule out."""
        expected = self.log.named or self.log.suffix in _LINES
        start = head.translate(None, b"\0\xff\xfe\xef\xbb\xbf\x1e").lstrip()[:1]
        if head.startswith(_WIDE_MARKS) and (expected or start in b"{["):
            return Skip(
                self.path, 0, "saved as UTF-16; save it as UTF-8 (in PowerShell: Out-File -Encoding utf8)"
            )
        if not expected and start not in b"{[" and self.log.suffix != ".log":
            return Ignored(self.path, 0, "not a log")
        return None

    def _read(self, records: Records, head: bytes) -> Iterator[Batch | Skip | FileRead]:
        unclaimed: list[tuple[int, Record] | Skip] = []
        items = iter(records)
        for item in items:
            unclaimed.append(item)
            if not isinstance(item, Skip) and (format := format_of(item[1])):
                yield FileRead(self.path, format.name)
                yield from self._switch(format, records)
                break
            if len(unclaimed) > _PATIENCE:
                break
        if self._format is None:
            yield from self._unrecognised(unclaimed, head)
            return

        if self.reader.forks:  # nearly always a single session, which others need not parse
            if self.share.number:
                return
            self.share, records.wanted = WHOLE, None
        claims, reader = self._format.claims, self.reader
        for item in chain(unclaimed, items):
            if isinstance(item, Skip):
                yield self._unparsed(item)
                continue
            line, record = item
            if not claims(record) and (other := format_after_another(record)):
                yield from self._switch(other, records)
                claims, reader = other.claims, self.reader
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
            with open_log(self.log.path) as (stream, _):
                if refusal := self._refusal(stream.peek(1)):
                    yield refusal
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
        if type(skip) is HalfLine:
            return (Skip if self.reader.whole_sessions else Caveat)(*skip)
        return skip

    def _unrecognised(self, items: list[tuple[int, Record] | Skip], head: bytes) -> Iterator[Skip]:
        records = [item for item in items if not isinstance(item, Skip)]
        broken = [Skip(*item) for item in items if isinstance(item, Skip) and type(item) is not Caveat]
        lines = self.log.suffix in _LINES or (len(records) > 1 and head.count(b"\n{") > 0 and not broken)
        if not records and not broken:
            yield (Skip if self.log.named else Ignored)(self.path, 0, "empty")
        elif records and all(is_bookkeeping(record) for _, record in records):
            yield Ignored(self.path, 0, "an agent's bookkeeping")
        elif broken and not records and (self.log.named or lines or any(key in head for key in _LOG_KEYS)):
            yield broken[0]
        elif self.log.named or lines:
            yield Skip(self.path, 0, "not a log in any format that mcptaint reads")
        else:
            yield Ignored(self.path, 0, "not a log")
