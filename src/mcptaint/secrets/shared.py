"""Redaction that several processes agree on, through a key and a private file.

A password is recognised by the name beside it in one server's result, and then sent to another server bare or in
parts. So each process appends keyed digests of the pieces of what it has replaced, but never a value.
"""

from __future__ import annotations

import json
import os
from array import array
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2s
from itertools import compress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.secrets.fields import Field
from mcptaint.secrets.formats import PLAIN_VALUE, Secret
from mcptaint.secrets.known import (
    PIECE,
    Hit,
    Known,
    folded_bytes,
    forms_of,
    gives_away,
    skeleton_of,
    stands_alone,
)
from mcptaint.secrets.redaction import Redactor
from mcptaint.text.patterns import pattern

_SHORTEST = 4
_OWNERS = 16  # a piece that more secrets share is their common prefix, and each is known by its rest
_NO_WORD = pattern(r"(?![A-Za-z][a-z]*$|\d*$)\S{8,}")  # it would not be in a log by chance


class _Elsewhere(NamedTuple):
    """A secret that another process has replaced."""

    placeholder: str
    kind: str
    size: int  # its letters and digits
    before: int  # other characters at its start
    after: int  # and at its end


class SharedRedactor(Redactor):
    """Takes the rules of `Redactor`. All who share the file at `path` must have the same key."""

    def __init__(self, key: bytes, path: Path, **rules: Any) -> None:
        super().__init__(key, **rules)
        self._path, self._offset = path, 0
        self._logs: set[str] = set()  # the paths of the run's logs
        self._in_request = False
        self._published: set[str] = set()  # placeholders, ours and theirs
        self._pieces: dict[int, dict[str, list[_Elsewhere]]] = {}  # by a piece's size and digest

    def writes_to(self, log: Path) -> None:
        self._append(str(log.absolute()))

    def json(self, value: Any) -> Any:
        with self._lock:
            self._in_request = isinstance(value, dict) and "method" in value
            return super().json(value)

    def _recognise_field(self, text: str, field: Field) -> list[Secret]:
        found = super()._recognise_field(text, field)
        # "Log in with X", says a page, and X comes back as a `password`. Replacing it only now would keep
        # nothing out of the log, but would cut the link to the order, and keep reports from masking X.
        named_only = found and self._in_request and not field.chosen and not self._recognise(text)
        return [] if named_only and self._is_logged(text) else found

    def _is_logged(self, value: str) -> bool:
        if value in self.known.by_value or not _NO_WORD.fullmatch(value):
            return False
        self._catch_up()
        for path in self._logs:
            with (
                suppress(OSError, ValueError),
                open(path, "rb") as log,
                mmap(log.fileno(), 0, access=ACCESS_READ) as data,
            ):
                if data.find(value.encode()) >= 0:
                    return True
        return False

    def _placeholder(self, known: Known) -> str:
        word = super()._placeholder(known)
        if word not in self._published and known.value in self.known.by_value:
            forward, backward, *others = forms_of(known.value)
            self._publish(known, word[::-1], [backward])
            self._publish(known, word, [forward, *others])
        return word

    def _publish(self, known: Known, word: str, forms: list[str]) -> None:
        self._published.add(word)
        folded = folded_bytes(known.value)
        size = len(folded) - folded.count(0)
        edges = len(folded) - len(folded.lstrip(b"\0")), len(folded) - len(folded.rstrip(b"\0"))
        digests: dict[int, set[str]] = {}
        for form in forms:
            skeleton = skeleton_of(form)
            if (piece := min(len(skeleton), PIECE)) >= _SHORTEST:
                digests.setdefault(piece, set()).update(self._digests(skeleton, piece))
        # Sorted, so that their order does not say which piece follows which.
        self._append([[word, known.kind, size, *edges], [[n, sorted(some)] for n, some in digests.items()]])

    def _append(self, entry: object) -> None:
        with suppress(OSError):
            append_privately(self._path, json.dumps(entry).encode() + b"\n")

    def _recurring(self, text: str) -> list[Hit]:
        self._catch_up()
        return super()._recurring(text) + (list(self._from_elsewhere(text)) if self._pieces else [])

    def _may_recur(self, text: str) -> bool:
        self._catch_up()
        skeleton = skeleton_of(text)
        return super()._may_recur(text) or any(self._runs(skeleton, size) for size in self._pieces)

    def _from_elsewhere(self, text: str) -> Iterator[Hit]:
        """Their values are not known here, so each hit has its placeholder for a value."""
        folded = folded_bytes(text)
        skeleton = folded.replace(b"\0", b"")
        runs = [(size, *run) for size in self._pieces for run in self._runs(skeleton, size)]
        places = array("I", compress(range(len(folded)), folded) if runs else ())
        for size, first, last, secret in runs:
            start, end, whole = places[first], places[last - 1] + 1, last - first == secret.size
            if size < PIECE and not stands_alone(folded, start, end, skeleton[first:last]):
                continue
            if whole:
                start -= secret.before * (not any(folded[max(0, start - secret.before) : start]))
                end += secret.after * (not any(folded[end : end + secret.after]))
            if whole or (secret.kind != PLAIN_VALUE and gives_away(text[start:end], "x" * secret.size)):
                yield Hit(max(start, 0), min(end, len(text)), Known(secret.placeholder, secret.kind))

    def _runs(self, skeleton: bytes, size: int) -> list[tuple[int, int, _Elsewhere]]:
        """The stretches of a skeleton that overlapping pieces of one secret cover."""
        runs: dict[_Elsewhere, list[range]] = {}
        for at, secrets in enumerate(map(self._pieces[size].get, self._digests(skeleton, size))):
            for secret in secrets or ():
                own = runs.setdefault(secret, [])
                own.append(range(own.pop().start if own and at in own[-1] else at, at + size))
        return [(run.start, run.stop, secret) for secret, own in runs.items() for run in own]

    def _digests(self, skeleton: bytes, size: int) -> Iterator[str]:
        key = self._key
        return (
            blake2s(key + skeleton[at : at + size]).hexdigest()[:16] for at in range(len(skeleton) - size + 1)
        )

    def _catch_up(self) -> None:
        """Read what the others have added."""
        with suppress(OSError):
            if (size := os.stat(self._path).st_size) == self._offset:
                return
            with self._path.open("rb") as file:
                file.seek(self._offset if size > self._offset else 0)  # it may have expired and begun again
                *lines, unfinished = file.read().split(b"\n")
                self._offset = file.tell() - len(unfinished)
            for line in lines:
                with suppress(ValueError, TypeError):
                    self._adopt(json.loads(line))

    def _adopt(self, entry: Any) -> None:
        if isinstance(entry, str):
            self._logs.add(entry)
        elif (secret := _Elsewhere(*entry[0])).placeholder not in self._published:
            self._published.add(secret.placeholder)
            for size, digests in entry[1]:
                for digest in digests:
                    if len(owners := self._pieces.setdefault(size, {}).setdefault(digest, [])) < _OWNERS:
                        owners.append(secret)


def append_privately(path: Path, data: bytes) -> int:
    """In one write, so that others can append too. Returns where the data ends."""
    with open(path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        return file.tell()
