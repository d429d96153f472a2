"""Secrets already seen, found again with no context: whole or in pieces, however cased, spaced or reversed.

Texts are compared by their skeleton, which has one byte for each letter or digit. The cost of a search
depends on the text and not on how many secrets are known. Nothing is indexed until the first search.
"""

from __future__ import annotations

import binascii
import sys
import unicodedata
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from mcptaint.secrets.formats import distinctive
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern

PIECE = 8  # so many characters of a secret are never shown
_FEW = 32  # substring tests, which together cost less than looking up every four bytes


class Known(NamedTuple):
    value: str
    kind: str
    services: tuple[str, ...] = ()


class Hit(NamedTuple):
    start: int
    end: int
    known: Known


_FOLD = bytes(code if code > 127 else ord(chr(code).lower()) * chr(code).isalnum() for code in range(256))
_WIDE = pattern(r"[^\x00-\x7f]")
# Many passwords contain one of these, and hiding the word everywhere would give that away.
_COMMON = (
    b"password passphrase postgresql production development localhost administrator credentials database"
)


@lru_cache(8192)
def _narrow(char: str) -> str:
    plain = unicodedata.normalize("NFKD", char)[0].lower()[0] if char < "\u3000" or char > "\uf8ff" else char
    if not plain.isalnum() or plain in "\u115f\u1160\u3164":  # the Hangul fillers are invisible letters
        return " "
    return plain if plain.isascii() else chr(128 + ord(plain) % 128)


def _folded(text: str) -> bytes:
    """One byte for each character, and zero for those that are not letters or digits."""
    narrow = text if text.isascii() else _WIDE.sub(lambda char: _narrow(char[0]), text)
    return narrow.encode("latin-1").translate(_FOLD)


def _quads(data: bytes, shift: int) -> memoryview:
    """Each four bytes from `shift` on, as a number."""
    return memoryview(data)[shift : len(data) - (len(data) - shift) % 4].cast("I")


class KnownSecrets:
    def __init__(self) -> None:
        self.by_value: dict[str, Known] = {}
        self._waiting: deque[Known] = deque()
        self._heads: set[int] = set()  # any four bytes in a row of a piece, and the first four of a short one
        self._pieces: dict[bytes, Known] = {}
        # Skeletons too short to be told from chance, with the exact piece needed; "" asks for a whole word.
        self._short: dict[bytes, dict[str, Known]] = {}
        self._odd: dict[str, Known] = {}  # nearly all punctuation

    def add(self, value: str, kind: str, services: tuple[str, ...] = ()) -> Known:
        if value not in self.by_value:
            self.by_value[value] = Known(value, kind, services)
            self._waiting.append(self.by_value[value])
        return self.by_value[value]

    def find(self, text: str) -> list[Hit]:
        """Where pieces of known secrets are, in order and not overlapping."""
        if not self.by_value:
            return []
        folded = _folded(text)
        skeleton = folded.replace(b"\0", b"")
        hits = list(self._hits(text, folded, skeleton)) if self._may_hold(skeleton) else []
        for value, known in self._odd.items():
            at = text.find(value)
            while at >= 0:
                hits.append(Hit(at, at + len(value), known))
                at = text.find(value, at + len(value))
        return self._joined(text, hits) if hits else []

    def rules_out(self, text: str) -> bool:
        """Whether it is certain that `find` has nothing to say of any part of a text."""
        return not self._may_hold(_folded(text).replace(b"\0", b"")) and not self._odd

    def _index(self, known: Known) -> None:
        value = known.value
        forms = [value, value[::-1]]
        if "%" in value:  # a password in a URL, which also shows up decoded
            forms += [decoded.text for decoded in decodings(value, 1)]
        core = distinctive(value)
        if core != value:
            # What all secrets of a kind share (a prefix, a key's armour) tells nothing by itself.
            if value.startswith("eyJ"):
                rest = value.partition(".")[2][3:]
            elif value.startswith("-----"):
                rest = value.replace("\\n", "\n").split("-----")[2]
            elif value.startswith("Redacted"):
                rest = core
            else:
                rest = value[-len(core) - 7 :]
            forms = [rest, rest[::-1]]
        elif len(value) < 16:  # too short for `decodings` to be sure of
            data = value.encode(errors="replace")
            forms += [data.hex(), binascii.b2a_base64(data).decode().rstrip("=\n")]
        for form in forms:
            self._index_form(form, known)

    def _index_form(self, form: str, known: Known) -> None:
        folded = _folded(form)
        skeleton = folded.replace(b"\0", b"")
        if len(skeleton) < 4:
            if len(form) >= 4:
                self._odd[form] = known
        elif len(skeleton) < PIECE:
            self._remember_short(skeleton, "", known)
        if len(skeleton) >= PIECE:
            for shift in range(4):
                self._heads.update(_quads(skeleton, shift))
        for at in range(len(skeleton) - PIECE + 1):
            piece = skeleton[at : at + PIECE]
            if piece not in _COMMON or len(skeleton) == PIECE:
                self._pieces.setdefault(piece, known)
        if len(skeleton) < len(folded):
            for at in range(len(form) - PIECE + 1):
                piece = folded[at : at + PIECE].replace(b"\0", b"")
                if 4 <= len(piece) < PIECE and piece not in _COMMON:
                    self._remember_short(piece, form[at : at + PIECE].lower(), known)

    def _remember_short(self, skeleton: bytes, exact: str, known: Known) -> None:
        self._short.setdefault(skeleton, {}).setdefault(exact, known)
        self._heads.add(int.from_bytes(skeleton[:4], sys.byteorder))

    def _may_hold(self, skeleton: bytes) -> bool:
        """A whole piece covers four bytes that start at a multiple of four, so one pass in four can rule it out."""
        while self._waiting:
            self._index(self._waiting.popleft())
        return (
            len(self._short) > _FEW
            or not self._heads.isdisjoint(_quads(skeleton, 0))
            or any(map(skeleton.__contains__, self._short))
        )

    def _hits(self, text: str, folded: bytes, skeleton: bytes) -> Iterator[Hit]:
        places: list[int] = []
        heads = self._heads
        for shift in range(min(4, len(skeleton) - 3)):
            quads = _quads(skeleton, shift)
            if heads.isdisjoint(quads):
                continue
            for at in compress(range(shift, len(skeleton), 4), map(heads.__contains__, quads)):
                for size in range(4, min(PIECE, len(skeleton) - at) + 1):
                    piece = skeleton[at : at + size]
                    if piece not in (self._pieces if size == PIECE else self._short):
                        continue
                    places = places or list(compress(range(len(folded)), folded))
                    start, end = places[at], places[at + size - 1] + 1
                    if size == PIECE:
                        yield Hit(start, end, self._pieces[piece])
                        continue
                    choices = self._short[piece]
                    if "" in choices and _stands_alone(folded, start, end, piece):
                        yield Hit(start, end, choices[""])
                    for left in range(max(0, end - PIECE), start + 1):
                        if known := choices.get(text[left : left + PIECE].lower()):
                            yield Hit(left, left + PIECE, known)

    def _joined(self, text: str, hits: list[Hit]) -> list[Hit]:
        groups: list[tuple[int, int, dict[Known, None]]] = []
        for start, end, known in sorted(hits):
            if groups and start < groups[-1][1]:
                first, last, owners = groups[-1]
                groups[-1] = first, max(end, last), owners
                owners[known] = None
            else:
                groups.append((start, end, {known: None}))
        joined: list[Hit] = []
        for start, end, owners in groups:
            # Secrets may share pieces. The one that stands here whole wins, with its prefix and punctuation.
            known = self.by_value.get(text[start:end]) or next(reversed(owners))
            for owner in sorted(owners, key=lambda each: -len(each.value))[:8]:
                size = len(owner.value)
                at = text.find(owner.value, max(0, end - size), start + size)
                if at >= 0:
                    start, end, known = at, at + size, owner
                    break
            while joined and joined[-1].start >= start:
                joined.pop()
            if joined and joined[-1].end >= end:
                continue
            joined.append(Hit(max(start, joined[-1].end) if joined else start, end, known))
        return joined


def _stands_alone(folded: bytes, start: int, end: int, piece: bytes) -> bool:
    """A short secret counts unless it is part of a longer number or word."""
    if len(piece) < 6:
        return not folded[start - 1 : start].isalnum() and not folded[end : end + 1].isalnum()
    if not piece.isdigit() and not piece.isalpha():
        return True
    joins = bytes.isdigit if piece.isdigit() else bytes.isalpha
    return not joins(folded[start - 1 : start]) and not joins(folded[end : end + 1])
