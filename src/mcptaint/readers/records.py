"""Bytes to JSON objects, each with its line: JSON Lines, indented documents, arrays, or any mix of them.

Lines end at the byte `\\n` and nowhere else. Whatever is not parsed is reported, and memory is bounded by the
limit on one record.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from io import BufferedIOBase, BytesIO
from itertools import chain
from typing import Any

from mcptaint.readers.base import Record
from mcptaint.readers.formats import format_after_another, has_messages
from mcptaint.readers.skips import Caveat, Skip
from mcptaint.text.patterns import pattern

MAX_RECORD = 128 << 20  # bytes in one line or one indented document
MAX_LINES = 5_000_000  # in one indented document
MAX_BARREN = 100_000  # lines in a row that hold no record

_CHUNK = 1 << 17
_BOM = "\ufeff"
_LINE_KEY = "\0line"
# A string cannot span lines, so a brace that ends or starts a line is never inside one.
_OPENING = pattern(r'[{\n](?:(?<=\{)(?=[ \t\r]*\n\s*")|(?<=\n)[ \t]*+\{(?=[ \t]*"))')
_GAP = pattern(r"[\s\ufeff\x1e]*")
_DECODER = json.JSONDecoder()


class HalfLine(Skip):
    """The file ends in the middle of a record."""

    __slots__ = ()


def _lines_of(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """Lines, a chunk at a time. `readline` takes as long over a very long line as parsing it does."""
    start: list[bytes] = []  # of a line that has not ended yet
    size = 0
    while size <= MAX_RECORD and (chunk := stream.read1(_CHUNK)):
        if b"\n" not in chunk:
            start.append(chunk)
            size += len(chunk)
            continue
        lines = BytesIO(chunk).readlines()
        lines[0] = b"".join([*start, lines[0]])
        start = [] if chunk.endswith(b"\n") else [lines.pop()]
        size = sum(map(len, start))
        yield lines
    if start:
        yield [b"".join(start)]


class Records:
    """Iterates over `(line, record)` and skips. The attributes describe the latest record."""

    def __init__(self, stream: BufferedIOBase, path: str, limit: int) -> None:
        self.path = path
        self.offset = 0
        self.places: dict[int, int] = {}
        self.wanted: Callable[[bytes, int], bool] | None = None  # lines that it refuses are not parsed
        self._lines = enumerate(chain.from_iterable(_lines_of(stream)), 1)
        self._limit = limit
        self._stopped = False

    def __iter__(self) -> Iterator[tuple[int, Record] | Skip]:
        return self._read(self._lines, documents=True)

    def _stop(self, line: int, reason: str) -> Skip:
        self._stopped = True
        return Skip(self.path, line, f"{reason}; the rest of the file was not read")

    def _read(
        self, lines: Iterable[tuple[int, bytes]], documents: bool
    ) -> Iterator[tuple[int, Record] | Skip]:
        scan = _DECODER.scan_once  # type: ignore[attr-defined]
        fruitful = 0
        for line, data in lines:
            size = len(data)
            self.offset += size
            if size > MAX_RECORD:
                yield self._stop(line, f"this line is longer than the limit of {MAX_RECORD >> 20} MiB")
                return
            if self.offset > self._limit:
                yield self._stop(line, f"unpacks to more than the limit of {self._limit >> 20} MiB")
                return
            if self.wanted is not None and not self.wanted(data, line):
                fruitful = line
                continue
            try:
                text = data.decode()
                record, end = scan(text, 0)
                if type(record) is dict and (
                    (end + 1 >= len(text) and text[-1] in "}\n") or text[end:].isspace()
                ):
                    fruitful = line
                    yield line, record
                    continue
            except (ValueError, StopIteration, RecursionError):
                pass
            if data.isspace():
                items: Iterable[tuple[int, Record] | Skip] = ()
            else:
                items = self._irregular(data, line, documents)
            for item in items:
                fruitful = fruitful if isinstance(item, Skip) else max(line, item[0])
                yield item
            if self.places:
                self.places.clear()
            if documents and line - fruitful > MAX_BARREN:
                yield self._stop(line, f"{MAX_BARREN:,} lines in a row hold no record")
            if self._stopped:
                return

    def _irregular(self, data: bytes, line: int, documents: bool) -> Iterator[tuple[int, Record] | Skip]:
        """A line that is anything but one object."""
        cut_short = not data.endswith(b"\n")
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            if cut_short and error.end == len(data):
                yield HalfLine(self.path, line, "the file ends in the middle of this line")
            else:
                yield Skip(self.path, line, "not UTF-8; save the file as UTF-8")
            return
        if text.lstrip(_BOM).lstrip().startswith(("//", "# ")):
            yield Caveat(self.path, line, "a comment, not a record")
            return
        values, rest, problem = _parse(text, _DECODER)
        for _, value in values:
            yield from self._unpack(value, line)
        if problem is None:
            return
        opens = text[rest] in "{["
        if opens and cut_short and isinstance(problem, json.JSONDecodeError):
            yield HalfLine(self.path, line, "the file ends in the middle of this line")
        elif opens and documents and _is_unfinished(problem):
            yield from self._document(text[rest:].encode(), line)
        else:
            yield self._broken(problem, line)

    def _document(self, start: bytes, first: int) -> Iterator[tuple[int, Record] | Skip]:
        """Gather lines until they make whole values. Each try takes twice the text, to stay linear."""
        gathered, tried = bytearray(start), 0
        for line, data in self._lines:
            gathered += data
            self.offset += len(data)
            if len(gathered) > MAX_RECORD or line - first > MAX_LINES:
                limit = (
                    f"the limit of {MAX_RECORD >> 20} MiB or {MAX_LINES:,} lines (write one record a line)"
                )
                yield self._stop(first, f"this document is larger than {limit}")
                return
            if data[:1] in b"{}]" and len(gathered) > 2 * tried:
                unfinished = yield from self._gathered(gathered, first, final=False)
                if unfinished is None:
                    return
                gathered, tried = unfinished, len(unfinished)
                first = line + 1 - gathered.count(b"\n") - (not data.endswith(b"\n"))
        yield from self._gathered(gathered, first, final=True)

    def _gathered(
        self, data: bytearray, first: int, final: bool
    ) -> Generator[tuple[int, Record] | Skip, None, bytearray | None]:
        """Yield what the lines hold, and return the start of a value that is not finished yet."""
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            yield Skip(
                self.path, first + data.count(b"\n", 0, error.start), "not UTF-8; save the file as UTF-8"
            )
            return None
        values, rest, problem = _parse(text, _DECODER)
        if values:
            yield from self._placed(text[:rest], first)
            first += text.count("\n", 0, rest)
        if problem is None:
            return None
        if _is_unfinished(problem) and not final:
            return bytearray(text[rest:].encode())
        opening, *others = text[rest:].encode().split(b"\n")
        if opening.strip() not in (b"{", b"[") and any(other.startswith(b'{"') for other in others[:3]):
            # Not a document after all, but a line of JSON Lines that was cut off.
            yield Skip(self.path, first, "not valid JSON: the line is cut off")
            lines = [other + b"\n" for other in others[:-1]] + others[-1:]
            self.offset -= sum(map(len, lines))
            yield from self._read(enumerate(filter(None, lines), first + 1), documents=False)
            return None
        if text[rest] == "[" and (whole := _whole_elements(text, rest)):
            yield from self._placed(text[rest:whole] + "]", first)
        end = min(getattr(problem, "pos", rest), len(text.rstrip()))
        yield self._broken(problem, first + text.count("\n", rest, end))
        return None

    def _placed(self, text: str, first: int) -> Iterator[tuple[int, Record] | Skip]:
        """Parse again, with each object's line written into it as a first key, which is then taken out."""
        text = "\n" + text  # so that the first line starts as the others do
        line, position = first - 1, 0

        def mark(brace: re.Match[str]) -> str:
            nonlocal line, position
            line += text.count("\n", position, brace.end())
            position = brace.end()
            return f'{brace[0]}"\\u0000line":{line},'

        def unmark(record: Record) -> Record:
            if type(place := record.pop(_LINE_KEY, None)) is int:
                self.places[id(record)] = place
            return record

        self.places.clear()
        marked, counted = _OPENING.sub(mark, text), 1
        values, _, problem = _parse(marked, json.JSONDecoder(object_hook=unmark))
        for start, value in values:
            first, counted = first + marked.count("\n", counted, start), start
            yield from self._unpack(value, first)
        if problem:
            yield self._broken(problem, first)

    def _unpack(self, value: Any, line: int) -> Iterator[tuple[int, Record] | Skip]:
        """A list of messages is one session; any other list is a list of records."""
        stack, reported = [value], False
        while stack:
            value = stack.pop()
            if type(value) is dict:
                yield self.places.get(id(value), line), value
            elif has_messages(value) and not (type(value[0]) is dict and format_after_another(value[0])):
                yield self.places.get(id(value[0]), line), {"messages": value}
            elif type(value) is list:
                stack += reversed(value)
            elif not reported:
                reported = True
                yield Skip(self.path, line, "not a JSON object")

    def _broken(self, problem: Exception, line: int) -> Skip:
        if isinstance(problem, RecursionError):
            return Skip(self.path, line, "nested more deeply than Python's JSON parser allows")
        if not isinstance(problem, json.JSONDecodeError):
            return Skip(self.path, line, "holds a number with too many digits")
        if _is_unfinished(problem):
            return Skip(self.path, line, "not valid JSON: it is cut off")
        cause = problem.msg.removesuffix(" at").removesuffix(" starting")
        return Skip(
            self.path, line, f"not valid JSON: {cause[0].lower()}{cause[1:]} (column {problem.colno})"
        )


def _gap(text: str, position: int) -> int:
    found = _GAP.match(text, position)
    return found.end() if found else position


def _parse(text: str, decoder: json.JSONDecoder) -> tuple[list[tuple[int, Any]], int, Exception | None]:
    """The values in a text with their starts, where they end, and what stopped the parser there."""
    values = []
    position = _gap(text, 0)
    try:
        while position < len(text):
            value, end = decoder.raw_decode(text, position)
            values.append((position, value))
            position = _gap(text, end)
    except (ValueError, RecursionError) as problem:
        return values, position, problem.with_traceback(None)
    return values, position, None


def _is_unfinished(problem: Exception) -> bool:
    return isinstance(problem, json.JSONDecodeError) and problem.pos >= len(problem.doc.rstrip())


def _whole_elements(text: str, start: int) -> int:
    """Where the last whole element of a broken array ends."""
    end = 0
    try:
        while text[start] in "[,":
            _, end = _DECODER.raw_decode(text, _gap(text, start + 1))
            start = _gap(text, end)
    except (ValueError, IndexError, RecursionError):
        pass
    return end
