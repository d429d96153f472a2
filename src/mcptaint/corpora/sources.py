"""What the loaders of public data share: manifests, and records that are parsed only where they are scanned."""

from __future__ import annotations

import hashlib
import json
import lzma
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.errors import UserError

# A wheel carries the checkout's `corpora/` inside this package.
_INSTALLED = Path(__file__).with_name("data")
DATA = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "corpora"

_CHUNK_BYTES = 1 << 20


class Raw(NamedTuple):
    """One JSON document and its place."""

    data: bytes
    path: str
    line: int


@cache
def manifest(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / "manifests" / f"{name}.toml").read_text("utf-8"))


def digest(text: str) -> str:
    """How a manifest names a record without quoting it."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:8]


def packed_lines(path: Path) -> Iterator[Raw]:
    try:
        with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.isspace():
                    yield Raw(line, str(path), number)
    except (lzma.LZMAError, EOFError) as error:
        raise UserError(f"{path}: cannot decompress: {error}") from error


def chunks(records: Iterable[Raw]) -> Iterator[list[Raw]]:
    """Runs of records, each worth sending to another process."""
    chunk, size = [], 0
    for raw in records:
        chunk.append(raw)
        size += len(raw.data)
        if size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@contextmanager
def parsed(raw: Raw) -> Iterator[Any]:
    """The document. If it lacks the shape that the block expects, that is an error with its place."""
    try:
        yield json.loads(raw.data)
    except UserError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        problem = f"no field {error}" if isinstance(error, KeyError) else type(error).__name__
        raise UserError(f"{raw.path}:{raw.line}: not a record of this data set ({problem})") from error
