"""Files in no known format. One that was named is unread; one in a folder is, if it holds a call or a result."""

from __future__ import annotations

import os
from collections.abc import Iterable

from mcptaint.readers.base import Record
from mcptaint.readers.files import Log
from mcptaint.readers.formats import closest_format, is_bookkeeping
from mcptaint.readers.leftovers import shapes_in
from mcptaint.readers.records import BrokenCall, Found, Records
from mcptaint.readers.shapes import holds_call
from mcptaint.readers.skips import Caveat, Ignored, Skip

_LINES = (".jsonl", ".ndjson")
# Source code and documents. A call in them is an example.
_WRITTEN = frozenset(
    ".md .mdx .mdc .markdown .rst .adoc .tex .html .htm .xml .svg .css .scss .yaml .yml .toml .ini .cfg .conf .lock "
    ".py .pyi .ipynb .js .mjs .cjs .jsx .ts .mts .cts .tsx .map .vue .svelte .go .rs .java .kt .scala .rb .php .c .h "
    ".cc .cpp .hpp .cs .swift .dart .ex .exs .lua .r .sql .sh .bash .zsh .ps1 .tf .proto .jinja .j2 .tmpl .snap .http "
    ".diff .patch".split()
)
_LOG_KEYS = (b'"messages"', b'"role"', b'"tool_calls"', b'"session_id"', b'"sessionId"', b'"resourceSpans"')
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"{\0", b"[\0", b"\0{", b"\0[")
_CLOSED_ARCHIVES = (b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07", b"\x04\x22\x4d\x18")  # the last is LZ4
_NO_FORMAT = "not a log in any format that mcptaint reads"


def refusal(log: Log, path: str, head: bytes) -> Skip | None:
    """What the name and the first bytes rule out."""
    if head.startswith((b'{"', b'[{"')):
        return None
    expected = log.named or log.suffix in _LINES
    if head.startswith(_CLOSED_ARCHIVES):
        return Skip(path, 0, "an archive that mcptaint cannot open; unpack it, and scan the folder")
    if not log.named and (
        _is_written(log, head) or os.path.basename(path).startswith("._")
    ):  # macOS's notes on a file
        return Ignored(path, 0, "not a log")
    if head.startswith(_WIDE_MARKS):
        narrow = head.replace(b"\0", b"")
        if expected or _has_log_keys(narrow) or holds_call(narrow.decode("latin-1")):
            return Skip(path, 0, "saved as UTF-16; save it as UTF-8 (in PowerShell: Out-File -Encoding utf8)")
    if not expected and b"\0" in head[:1000] and not head.startswith(b"{"):
        return Ignored(path, 0, "not a log")
    return None


def _is_written(log: Log, head: bytes) -> bool:
    """Whether this is source code or a document, by its name or its markup."""
    if log.suffix in (*_LINES, ".json", ".log", ".out"):
        return head[:5].lower() == b"<!doc"
    before, fence, _ = head.partition(b"\n```")
    return (
        log.suffix in _WRITTEN
        or head[:5].lower() in (b"<!doc", b"<?xml")
        or bool(fence and b'{"' not in before)
    )


def _has_log_keys(head: bytes) -> bool:
    return any(key in head for key in _LOG_KEYS)


def unrecognised(log: Log, path: str, head: bytes, items: Iterable[Found], records: Records) -> list[Skip]:
    first: Record | None = None
    broken: Skip | None = None
    bookkeeping = True
    for item in items:
        if type(item) is BrokenCall:
            return [Skip(*item)]
        if isinstance(item, Skip):
            broken = broken or (None if type(item) is Caveat else Skip(*item))
            continue
        line, record = item
        first = record if first is None else first
        if is_bookkeeping(record):
            continue
        bookkeeping = False
        try:
            found = shapes_in(record, path, line, in_log=log.named)
        except RecursionError:
            found = [Skip(path, line, "nested too deeply to be searched for calls")]
        if found:
            return [found[0]._replace(reason=f"{_NO_FORMAT} ({closest_format(record)}): {found[0].reason}")]
    if first is not None and bookkeeping:
        return [Ignored(path, 0, "an agent's bookkeeping, or a report")]
    if broken and first is None and (log.named or log.suffix in _LINES or _has_log_keys(head)):
        return [broken]
    reason = (
        f"{_NO_FORMAT}; {closest_format(first)}"
        if first is not None
        else _NO_FORMAT
        if head.strip()
        else "empty"
    )
    if log.named:
        return [Skip(path, 0, reason)]
    if records.stopped:
        return [Caveat(path, 0, "in no known format, and too large to be searched for calls")]
    if first is not None and log.suffix in _LINES:
        return [Caveat(path, 0, f"holds no tool call, and is {reason}")]
    return [Ignored(path, 0, "not a log" if head.strip() else "empty")]
