"""Redaction that the recorders of one run agree on.

A password is recognised by the name beside it in one server's result, and then sent bare to another server.
So a run shares its key and a digest of each value that it replaced: never the value, and neither in a log.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from hashlib import blake2b, sha256
from pathlib import Path
from typing import Any
from zlib import crc32

from mcptaint.live.state import make_private, state_folder
from mcptaint.secrets.formats import Secret, disjoint
from mcptaint.secrets.known import Known
from mcptaint.secrets.redaction import Redactor
from mcptaint.text.patterns import pattern

_KEPT = 7 * 86400  # seconds for which an unused key stays
_HEAD = 6  # a shorter value is an ordinary word anywhere else
# Where a value may start: anywhere but inside a run of letters and digits.
_STARTS = pattern(rf"(?s)(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))(?=(\S.{{{_HEAD - 1}}}))")


class RunRedactor(Redactor):
    """Takes the rules of `Redactor`. Without a run it has a key of its own; with one, `trouble` says if so."""

    def __init__(self, run_id: str, **rules: Any) -> None:
        super().__init__(os.urandom(32), **rules)
        self.trouble = ""
        self._path: Path | None = None
        self._offset = 0
        self._lengths: dict[int, set[int]] = {}  # by a checksum of the value's head
        self._kinds: dict[str, tuple[str, tuple[str, ...]]] = {}  # by the value's digest
        if self.active and run_id:
            try:
                self._join(run_id)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", "it is damaged")
                self.trouble = (
                    f"cannot share the redaction key ({reason}); placeholders will differ by server"
                )

    def _join(self, run_id: str) -> None:
        folder = make_private(state_folder() / "keys")
        for old in folder.iterdir():
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _KEPT:
                    old.unlink()
        path = folder / sha256(run_id.encode(errors="replace")).hexdigest()[:32]
        # Everyone offers a key and the first line wins, which takes no lock.
        _append(path, self._key.hex())
        with path.open() as lines:
            key = bytes.fromhex(lines.readline())
        if len(key) != len(self._key):
            raise ValueError
        self._key, self._path = key, path

    def _find(self, text: str, credentials_file: bool = False) -> list[Secret]:
        found = super()._find(text, credentials_file)
        if len(text) < _HEAD or not self._catch_up():
            return found
        for head in _STARTS.finditer(text):
            for length in self._lengths.get(_checksum(head[1]), ()):
                start = head.start()
                if kind := self._kinds.get(self._digest(text[start : start + length])):
                    found.append(Secret(start, start + length, *kind))
        return disjoint(found)

    def _placeholder(self, known: Known) -> str:
        value, kind, services = known
        if self._path and len(value) >= _HEAD and value in self._known.by_value:
            digest = self._digest(value)
            if digest not in self._kinds:
                self._kinds[digest] = kind, services
                with suppress(OSError):
                    _append(self._path, json.dumps([_checksum(value), len(value), digest, kind, services]))
        return super()._placeholder(known)

    def _catch_up(self) -> bool:
        """Read what the others have added. Returns whether they know of any value."""
        with suppress(OSError):
            if self._path and self._path.stat().st_size > self._offset:
                with self._path.open("rb") as file:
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


def _checksum(text: str) -> int:
    return crc32(text[:_HEAD].encode(errors="surrogatepass")) & 0xFFF


def _append(path: Path, line: str) -> None:
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(line.encode() + b"\n")
