"""Compressed files. Several streams may follow one another, and damage to any of them is an error."""

from __future__ import annotations

import io
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

from mcptaint.readers.skips import Unreadable

BUFFER = 1 << 16
# The module, and its decompressor. `gzip` needs none: its own reader does report a damaged later stream.
_CODECS = {
    b"\x1f\x8b": ("gzip", ""),
    b"BZh": ("bz2", "BZ2Decompressor"),
    b"\xfd7zXZ\0": ("lzma", "LZMADecompressor"),
    b"\x28\xb5\x2f\xfd": ("compression.zstd", "ZstdDecompressor"),
}


class _Streams(io.RawIOBase):
    """`bz2.open` and `lzma.open` take a damaged later stream for padding, and drop it without a word."""

    def __init__(self, file: IO[bytes], begin: Callable[[], Any]) -> None:
        self._file, self._begin, self._stream = file, begin, begin()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            packed = b""
            if self._stream.eof:
                packed = self._stream.unused_data.lstrip(b"\0")  # xz allows padding
                while not packed:
                    if not (packed := self._file.read(BUFFER)):
                        return 0
                    packed = packed.lstrip(b"\0")
                self._stream = self._begin()
            elif self._stream.needs_input and not (packed := self._file.read(BUFFER)):
                raise EOFError
            data = self._stream.decompress(packed, len(buffer))
        buffer[: len(data)] = data
        return len(data)


def unpacked(stream: io.BufferedReader) -> Any:
    """The same stream, if it is not compressed."""
    head = stream.peek(6)
    name, decompressor = next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), ("", ""))
    if not name:
        return stream
    try:
        module = import_module(name)
    except ImportError:
        if name != "compression.zstd":
            raise Unreadable(f"this Python was built without the {name} module") from None
        raise Unreadable(
            "reading zstd takes Python 3.14 or later; or run: zstd -dc FILE | mcptaint scan -"
        ) from None
    return (
        io.BufferedReader(_Streams(stream, getattr(module, decompressor)), BUFFER)
        if decompressor
        else module.open(stream)
    )
