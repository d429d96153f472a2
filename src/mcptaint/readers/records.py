"""Bytes to JSON objects, each with its line: JSON Lines, indented documents, arrays, or any mix of them.

Lines end at the byte `\\n` and nowhere else. Whatever is not parsed is reported, except the plain text in a
console's output. Memory is bounded by the limit on one record.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from io import BufferedIOBase, BytesIO
from itertools import chain
from typing import Any, TypeAlias

from mcptaint.protocol.messages import RepeatedKey, unique_keys
from mcptaint.readers.base import REPEATED_KEY, Record
from mcptaint.readers.bodies import has_messages
from mcptaint.readers.documents import DECODER, fault_in, is_unfinished, parse, parse_placed, whole_elements
from mcptaint.readers.formats import format_of
from mcptaint.readers.shapes import holds_call
from mcptaint.readers.skips import Caveat, Skip
from mcptaint.text.patterns import pattern

Found: TypeAlias = tuple[int, Record] | Skip

MAX_RECORD = 128 << 20  # bytes in one line or one indented document
MAX_LINES = 5_000_000  # in one indented document, or in a row of a console's output
MAX_BARREN = 100_000  # lines in a row that hold no record
HALF_LINE = "the file ends in the middle of this line"

_CHUNK = 1 << 17
_AT_ONCE = 32 << 20  # bytes of an indented file that are parsed without being cut into lines
_NOT_UTF8 = "not UTF-8; save the file as UTF-8"
_STRICT = json.JSONDecoder(object_pairs_hook=unique_keys)
_ESCAPES = pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-B]|[=>78])")
# A time, as CI systems put it before each line, or the field name of a server-sent event.
_PREFIX = pattern(
    r"\ufeff?(?:\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,\d]*(?:Z|[+-]\d\d:?\d\d)?\]? ?|data: ?(?=\{))"
)
_JSON_START = pattern(r'[\s\ufeff\x1e]*(?:\{|\[\s*(?:[\[{"\]]|\Z)|\Z)')
_MAX_PREFIX = 300


class HalfLine(Skip):
    """The file ends in the middle of a record."""

    __slots__ = ()


class BrokenCall(Skip):
    """Text that could not be parsed, and has the shape of a call or a result."""

    __slots__ = ()


def _lines_of(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Lines, a chunk at a time. `readline` takes as long over a very long line as parsing it does."""
    start: list[bytes] = []  # of a line that has not ended yet
    size = 0
    for chunk in chunks:
        if b"\n" not in chunk:
            start.append(chunk)
            if (size := size + len(chunk)) > MAX_RECORD:
                break
            continue
        lines = BytesIO(chunk).readlines()
        lines[0] = b"".join([*start, lines[0]])
        start = [] if chunk.endswith(b"\n") else [lines.pop()]
        size = sum(map(len, start))
        yield lines
    if any(start):
        yield [b"".join(start)]


def _undressed(text: str) -> str:
    """A line without what a terminal or a CI system added. JSON cannot hold a bare escape character."""
    text = _ESCAPES.sub("", text) if "\x1b" in text else text
    return text[prefix.end() :] if (prefix := _PREFIX.match(text)) else text


def _is_wire(record: Record) -> bool:
    return "jsonrpc" in record or "direction" in record or {"events", "calls"} <= record.keys()


class Records:
    """Iterates over `(line, record)` and skips. The attributes describe the latest record."""

    def __init__(self, stream: BufferedIOBase, path: str, limit: int) -> None:
        self.path = path
        self.offset = 0
        self.places: dict[int, int] = {}
        self.wanted: Callable[[bytes, int], bool] | None = None  # lines that it refuses are not parsed
        self.stopped = False  # at a limit
        self._chunks: Iterator[bytes] = iter(partial(stream.read1, _CHUNK), b"")
        self._limit = limit
        self._begun = False  # there has been a record
        self._is_console = False  # the file holds lines of text too

    def __iter__(self) -> Iterator[Found]:
        start = [next(self._chunks, b"")]
        if start[0].removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")[0].strip() in (b"{", b"["):
            return self._indented(start)
        return self._by_line(start)

    def _by_line(self, start: Iterable[bytes]) -> Iterator[Found]:
        self._lines = enumerate(chain.from_iterable(_lines_of(chain(start, self._chunks))), 1)
        return self._read(self._lines, documents=True)

    def _indented(self, start: list[bytes]) -> Iterator[Found]:
        """Nearly always one whole document, which takes longer to cut into lines than to parse."""
        size = len(start[0])
        try:
            while size <= _AT_ONCE and (chunk := next(self._chunks, b"")):
                start.append(chunk)
                size += len(chunk)
        except Exception:  # of the decompressor; what came before still counts
            self._chunks = iter(())
            yield from self._by_line(start)
            raise
        if size <= min(_AT_ONCE, MAX_RECORD, self._limit):
            try:
                text = b"".join(start).decode()
            except UnicodeDecodeError:
                text = "{"
            values, _, problem = parse_placed(text, 1, self.places)
            if problem is None:
                self.offset = size
                yield from self._values(values, text)
                return
            self.places.clear()
        yield from self._by_line(start)

    def _stop(self, line: int, reason: str) -> Skip:
        self.stopped = True
        return Skip(self.path, line, f"{reason}; the rest of the file was not read")

    def _read(self, lines: Iterable[tuple[int, bytes]], documents: bool) -> Iterator[Found]:
        scan, strict = DECODER.scan_once, False  # type: ignore[attr-defined]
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
                text = _undressed(data.decode()) if self._is_console else data.decode()
                record, end = scan(text, 0)
                is_whole = (end + 1 >= len(text) and text[-1] in "}]\n") or text[end:].isspace()
            except (ValueError, StopIteration, RecursionError):
                is_whole = False
            if is_whole and type(record) is dict:
                if strict or (
                    "jsonrpc" not in record and "direction" not in record and "calls" not in record
                ):
                    fruitful, self._begun = line, True
                    yield line, record
                    continue
                scan, strict = _STRICT.scan_once, True  # type: ignore[attr-defined]
            if is_whole and type(record) is list and record and type(record[0]) is dict:
                items: Iterable[Found] = self._values([(line, record)], text)
            else:
                items = () if data.isspace() else self._irregular(data, line, documents)
            for item in items:
                fruitful = fruitful if isinstance(item, Skip) else max(line, item[0])
                yield item
            if self.places:
                self.places.clear()
            if documents and line - fruitful > (barren := MAX_LINES if self._is_console else MAX_BARREN):
                yield self._stop(line, f"{barren:,} lines in a row hold no record")
            if self.stopped:
                return

    def _skip(self, line: int, reason: str, text: str, kind: type[Skip] = Skip) -> Skip:
        return (BrokenCall if holds_call(text) else kind)(self.path, line, reason)

    def _irregular(self, data: bytes, line: int, documents: bool) -> Iterator[Found]:
        """A line that is anything but one object."""
        cut_short = not data.endswith(b"\n")
        try:
            dressed = data.decode()
        except UnicodeDecodeError as error:
            if cut_short and error.end == len(data):
                yield self._skip(line, HALF_LINE, data.decode("latin-1"), HalfLine)
            elif b"{" in data or not self._is_console:
                yield self._skip(line, _NOT_UTF8, data.decode("latin-1"))
            return
        text = _undressed(dressed)
        self._is_console |= text != dressed
        if not _JSON_START.match(text):
            yield from self._text(text, line)
            return
        values, rest, problem = parse(text)
        yield from self._values(((line, value) for _, value in values), text[:rest])
        if problem is None:
            return
        opens = text[rest] in "{["
        if opens and cut_short and isinstance(problem, json.JSONDecodeError):
            yield self._skip(line, HALF_LINE, text[rest:], HalfLine)
        elif opens and documents and is_unfinished(problem):
            yield from self._document(text[rest:].encode(), line)
        else:
            yield self._skip(line, fault_in(problem), text[rest:])

    def _text(self, text: str, line: int) -> Iterator[Found]:
        """A banner, a comment, a record behind a logger's prefix, or what is left of one that lost its start."""
        if text.lstrip("\ufeff").lstrip().startswith(("//", "# ")):
            yield self._skip(line, "a comment, not a record", text, Caveat)
            return
        start = text.find('{"', 0, _MAX_PREFIX)
        if start > 0 and '"' not in text[:start]:
            values, _, problem = parse(text[start:])
            if problem is None and (format_of(values[0][1]) or not holds_call(text)):
                self._is_console = True
                yield from self._values(((line, value) for _, value in values), text[start:])
                return
        is_torn = '":' in text and text.rstrip().endswith("}")
        values, _, problem = parse(text) if is_torn or not self._is_console else ([], 0, None)
        if is_torn or (self._begun and not self._is_console) or (values and not problem):
            yield self._skip(line, fault_in(problem) if problem else "not a JSON object", text)
        elif ('"' in text or "'" in text) and holds_call(text):
            yield BrokenCall(
                self.path, line, "this text holds a tool call, but is not JSON; log one JSON object a line"
            )
        else:
            self._is_console = True

    def _document(self, start: bytes, first: int) -> Iterator[Found]:
        """Gather lines until they make whole values. Each try takes twice the text, to stay linear."""
        gathered, tried = bytearray(start), 0
        for line, data in self._lines:
            self.offset += len(data)
            if self._is_console:
                data = _undressed(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            gathered += data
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

    def _gathered(self, data: bytearray, first: int, final: bool) -> Generator[Found, None, bytearray | None]:
        """Yield what the lines hold, and return the start of a value that is not finished yet."""
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            yield self._skip(first + data.count(b"\n", 0, error.start), _NOT_UTF8, data.decode("latin-1"))
            return None
        values, rest, problem = parse(text)
        if values:
            yield from self._placed(text[:rest], first)
            first += text.count("\n", 0, rest)
        if problem is None:
            return None
        if is_unfinished(problem) and not final:
            return bytearray(text[rest:].encode())
        opening, *others = text[rest:].encode().split(b"\n")
        if opening.strip() not in (b"{", b"[") and any(other.startswith(b'{"') for other in others[:3]):
            # Not a document after all, but a line of JSON Lines that was cut off.
            yield self._skip(first, "not valid JSON: the line is cut off", opening.decode())
            lines = [other + b"\n" for other in others[:-1]] + others[-1:]
            self.offset -= sum(map(len, lines))
            yield from self._read(enumerate(filter(None, lines), first + 1), documents=False)
            return None
        if text[rest] == "[" and (whole := whole_elements(text, rest)):
            yield from self._placed(text[rest:whole] + "]", first)
        end = min(getattr(problem, "pos", rest), len(text.rstrip()))
        yield self._skip(first + text.count("\n", rest, end), fault_in(problem), text[rest:])
        return None

    def _placed(self, text: str, first: int) -> Iterator[Found]:
        self.places.clear()
        values, _, problem = parse_placed(text, first, self.places)
        yield from self._values(values, text)
        if problem:
            yield self._skip(first, fault_in(problem), text)

    def _values(self, values: Iterable[tuple[int, Any]], text: str) -> Iterator[Found]:
        """The records in what `text` spells."""
        checked = False
        for line, value in values:
            for item in self._unpack(value, line):
                if not isinstance(item, Skip):
                    self._begun = True
                    if not checked and _is_wire(item[1]):
                        checked = True
                        if isinstance(parse(text, _STRICT).problem, RepeatedKey):
                            yield Skip(self.path, item[0], REPEATED_KEY)
                yield item

    def _unpack(self, value: Any, line: int) -> Iterator[Found]:
        """A list of messages is one session; any other list is a list of records."""
        stack, reported = [value], False
        while stack:
            value = stack.pop()
            if type(value) is dict:
                yield self.places.get(id(value), line), value
            elif has_messages(value) and not _is_list_of_records(value):
                yield self.places.get(id(value[0]), line), {"messages": value}
            elif type(value) is list:
                stack += reversed(value)
            elif not reported:
                reported = True
                yield Skip(self.path, line, "not a JSON object")


def _is_list_of_records(values: list[Any]) -> bool:
    format = format_of(values[0]) if type(values[0]) is dict else None
    return (
        format is not None
        and format.name != "messages"
        and (format.name != "chat" or "messages" in values[0])
    )
