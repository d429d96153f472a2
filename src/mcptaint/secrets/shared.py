"""Redaction that several processes agree on, through one private file.

A password is recognised by the name beside it in one server's result, and then sent bare to another server.
So the file holds the key and a digest of each value that was replaced, but never a value.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from hashlib import blake2b
from typing import Any
from zlib import crc32

from mcptaint.secrets.formats import Secret, disjoint
from mcptaint.secrets.known import Known
from mcptaint.secrets.redaction import Redactor
from mcptaint.text.patterns import pattern

_KEY_SIZE = 32
_HEAD = 6  # a shorter value is an ordinary word anywhere else
# Where a value may start: anywhere but inside a run of letters and digits.
_STARTS = pattern(rf"(?s)(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))(?=(\S.{{{_HEAD - 1}}}))")


class SharedRedactor(Redactor):
    """Takes the rules of `Redactor`. It creates the file; if that fails, it raises OSError or ValueError."""

    def __init__(self, path: str | os.PathLike[str], **rules: Any) -> None:
        # Everyone offers a key and the first line wins, which takes no lock.
        _append(path, os.urandom(_KEY_SIZE).hex())
        super().__init__(read_key(path), **rules)
        self._path = path
        self._offset = 0
        self._lengths: dict[int, set[int]] = {}  # by a checksum of the value's head
        self._kinds: dict[str, tuple[str, tuple[str, ...]]] = {}  # by the value's digest

    def _recognise(self, text: str, credentials_file: bool = False) -> list[Secret]:
        found = super()._recognise(text, credentials_file)
        if len(text) < _HEAD or not self._catch_up():
            return found
        for head in _STARTS.finditer(text):
            for length in self._lengths.get(_checksum(head[1]), ()):
                start = head.start()
                if kind := self._kinds.get(self._digest(text[start : start + length])):
                    found.append(Secret(start, start + length, *kind))
        return disjoint(found)

    def _placeholder(self, known: Known) -> str:
        value, kind, services, _ = known
        if len(value) >= _HEAD and value in self.known.by_value:
            digest = self._digest(value)
            if digest not in self._kinds:
                self._kinds[digest] = kind, services
                with suppress(OSError):
                    _append(self._path, json.dumps([_checksum(value), len(value), digest, kind, services]))
        return super()._placeholder(known)

    def _catch_up(self) -> bool:
        """Read what the others have added. Returns whether they know of any value."""
        with suppress(OSError):
            if os.stat(self._path).st_size > self._offset:
                with open(self._path, "rb") as file:
                    file.seek(self._offset)
                    added = file.read().rpartition(b"\n")[0]
                self._offset += len(added)
                for line in added.splitlines():
                    with suppress(ValueError, TypeError):
                        checksum, length, digest, kind, services = json.loads(line)
                        if digest not in self._kinds:
                            self._kinds[digest] = kind, tuple(services)
                            self._lengths.setdefault(checksum, set()).add(length)
        return bool(self._lengths)

    def _digest(self, value: str) -> str:
        return blake2b(value.encode(errors="surrogatepass"), key=self._key, digest_size=16).hexdigest()


def read_key(path: str | os.PathLike[str]) -> bytes:
    with open(path) as lines:
        key = bytes.fromhex(lines.readline())
    if len(key) != _KEY_SIZE:
        raise ValueError("the file of the redaction key is damaged")
    return key


def _checksum(text: str) -> int:
    return crc32(text[:_HEAD].encode(errors="surrogatepass")) & 0xFFF


def _append(path: str | os.PathLike[str], line: str) -> None:
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(line.encode() + b"\n")
