"""Secrets already seen, found again with no context: whole or in pieces, however cased, spaced or reversed.

Texts are compared by their skeleton, which has one byte for each letter or digit. The cost of a search
depends on the text and not on how many secrets are known. Nothing is indexed until the first search.
"""

from __future__ import annotations

import binascii
import sys
import unicodedata
from array import array
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

from mcptaint.secrets.formats import distinctive
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern

PIECE = 8  # so many characters of a secret are never shown
_FEW = 32  # substring tests, which together cost less than looking up every four bytes


class Known(NamedTuple):
    value: str
    kind: str
    services: tuple[str, ...] = ()
    name: str = ""  # of the setting, field or option that first held it


class Hit(NamedTuple):
    start: int
    end: int
    known: Known


_FOLD = bytes(code if code > 127 else ord(chr(code).lower()) * chr(code).isalnum() for code in range(256))
_WIDE = pattern(r"[^\x00-\x7f]")
_WORDS = pattern(r"[ ._+,/-]*+(?:[^\W\d_][^\W\dA-Z_]*+(?:[ ._+,/-]++|$))++")
_SPELLED = pattern(r"(?:\b\w{1,2}\W){6}")
_LETTERS = pattern(r"[^\W\d_]+")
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


def _narrowed(text: str) -> bytes:
    """One byte for each character, in lower case."""
    narrow = text if text.isascii() else _WIDE.sub(lambda char: _narrow(char[0]), text)
    return narrow.encode("latin-1").lower()


def folded_bytes(text: str) -> bytes:
    """The same, with zero for those that are not letters or digits."""
    return _narrowed(text).translate(_FOLD)


def skeleton_of(text: str) -> bytes:
    return folded_bytes(text).replace(b"\0", b"")


def _quads(data: bytes, shift: int) -> memoryview:
    """Each four bytes from `shift` on, as a number."""
    return memoryview(data)[shift : len(data) - (len(data) - shift) % 4].cast("I")


def forms_of(value: str) -> list[str]:
    """The spellings in which a secret, or a piece of it, is looked for. The second is the first reversed."""
    forms = [value, value[::-1]]
    if "%" in value:  # a password in a URL, which also shows up decoded
        forms += [decoded.text for decoded in decodings(value, 1)]
    core = distinctive(value)
    if core != value:
        # What all secrets of a kind share (a prefix, a key's armour) tells nothing by itself.
        if value.startswith("eyJ"):
            rest = value.partition(".")[2][3:]
        elif value.startswith("-----"):
            rest = max(value.replace("\\n", "\n").split("-----"), key=len)
        elif value.startswith("Redacted"):
            rest = core
        else:
            rest = value[-len(core) - 7 :]
        forms = [rest, rest[::-1]]
    elif len(value) < 16:  # too short for `decodings` to be sure of
        data = value.encode(errors="replace")
        forms += [data.hex(), binascii.b2a_base64(data).decode().rstrip("=\n")]
    return forms


def gives_away(piece: str, value: str) -> bool:
    """A password may hold a word or two; using those words elsewhere gives nothing away."""
    if _WORDS.fullmatch(piece) and not _SPELLED.search(piece):  # such as a user's name
        runs = _LETTERS.findall(piece)
        return sum(map(len, runs)) >= 0.9 * sum(map(str.isalnum, value)) or max(map(len, runs)) >= 16
    if " " not in value and len(piece) < min(16, 0.8 * len(value)) and " " in piece:
        longest = max(piece.split(" "), key=len)  # letters of the words around it may match by chance
        return len(longest) >= PIECE and gives_away(longest, value)
    return True


class _Pieces:
    """Runs of `PIECE` bytes, each with the secret that it is a part of."""

    def __init__(self) -> None:
        self._owners: dict[bytes, Known] = {}
        self._quads: set[int] = set()  # any four bytes in a row of a piece

    def add(self, data: bytes, starts: list[int], known: Known) -> None:
        for shift in range(4) if starts else ():
            self._quads.update(_quads(data, shift))
        for at in starts:
            self._owners.setdefault(data[at : at + PIECE], known)

    def find(self, data: bytes) -> list[Hit]:
        """A piece covers four bytes that start at a multiple of four, so those go first."""
        quads, owner_of = _quads(data, 0), self._owners.get
        if self._quads.isdisjoint(quads):
            return []
        runs: list[list[Any]] = []
        for quad in compress(range(0, len(data), 4), map(self._quads.__contains__, quads)):
            for at in range(max(0, quad - 3), quad + 1):
                if known := owner_of(data[at : at + PIECE]):
                    if runs and runs[-1][2] is known and at < runs[-1][1]:
                        runs[-1][1] = at + PIECE
                    else:
                        runs.append([at, at + PIECE, known])
        return [*map(Hit._make, runs)]


class KnownSecrets:
    def __init__(self) -> None:
        self.by_value: dict[str, Known] = {}
        self._waiting: deque[Known] = deque()
        self._by_skeleton: dict[bytes, Known] = {}
        self._pieces = _Pieces()  # of skeletons
        self._exact_pieces = (
            _Pieces()
        )  # with their punctuation, where a skeleton could not be told from chance
        self._short: dict[bytes, Known] = {}  # skeletons that count only as a whole word
        self._short_heads: set[int] = set()  # their first four bytes
        self._odd: dict[str, dict[str, Known]] = {}  # nearly all punctuation; by the first four characters

    def add(self, value: str, kind: str, services: tuple[str, ...] = (), name: str = "") -> Known:
        if value not in self.by_value:
            self.by_value[value] = Known(value, kind, services, name)
            self._waiting.append(self.by_value[value])
        return self.by_value[value]

    def find(self, text: str) -> list[Hit]:
        """Where pieces of known secrets are, in order and not overlapping."""
        if not self.by_value or len(text) < 4:
            return []
        while self._waiting:
            known = self._waiting.popleft()
            self._by_skeleton.setdefault(skeleton_of(known.value), known)
            for form in forms_of(known.value):
                self._index(form, known)
        hits = [*self._hits(text)]
        return hits and self._joined(text, hits)

    def _index(self, form: str, known: Known) -> None:
        folded = folded_bytes(form)
        skeleton = folded.replace(b"\0", b"")
        if len(skeleton) < 4:
            if len(form) >= 4:
                self._odd.setdefault(form[:4], {})[form] = known
        elif len(skeleton) < PIECE:
            self._short.setdefault(skeleton, known)
            self._short_heads.add(int.from_bytes(skeleton[:4], sys.byteorder))
        starts = range(len(skeleton) - PIECE + 1)
        telling = [at for at in starts if skeleton[at : at + PIECE] not in _COMMON or len(skeleton) == PIECE]
        self._pieces.add(skeleton, telling, known)
        if len(skeleton) < len(folded):
            pieces = (folded[at : at + PIECE].replace(b"\0", b"") for at in range(len(form) - PIECE + 1))
            telling = [
                at for at, piece in enumerate(pieces) if 4 <= len(piece) < PIECE and piece not in _COMMON
            ]
            self._exact_pieces.add(_narrowed(form), telling, known)

    def _short_pieces(self, skeleton: bytes) -> list[tuple[int, bytes]]:
        if len(self._short) <= _FEW:
            present = filter(skeleton.__contains__, self._short)
            return [(at, piece) for piece in present for at in _places_of(piece, skeleton)]
        heads = self._short_heads.__contains__
        return [
            (at, piece)
            for shift in range(min(4, len(skeleton) - 3))
            for at in compress(range(shift, len(skeleton), 4), map(heads, _quads(skeleton, shift)))
            for piece in {skeleton[at : at + size] for size in range(4, PIECE)} & self._short.keys()
        ]

    def _hits(self, text: str) -> Iterator[Hit]:
        narrowed = _narrowed(text)
        folded = narrowed.translate(_FOLD)
        skeleton = folded.replace(b"\0", b"")
        long, short = self._pieces.find(skeleton), self._short_pieces(skeleton)
        places = array("I", compress(range(len(folded)), folded) if long or short else ())
        for start, end, owner in long:
            yield Hit(places[start], places[end - 1] + 1, owner)
        for at, piece in short:
            start, end = places[at], places[at + len(piece) - 1] + 1
            if stands_alone(folded, start, end, piece):
                yield Hit(start, end, self._short[piece])
        yield from self._exact_pieces.find(narrowed)
        for at in range(len(text) - 3) if self._odd else ():
            for value, known in self._odd.get(text[at : at + 4], {}).items():
                if text.startswith(value, at):
                    yield Hit(at, at + len(value), known)

    def _joined(self, text: str, hits: list[Hit]) -> list[Hit]:
        groups: list[dict[Known, Hit]] = []  # of pieces that overlap, joined by their secret
        reach = 0
        for start, end, known in sorted(hits, key=itemgetter(0)):
            if start >= reach:
                groups.append({})
            earlier = groups[-1].get(known) or Hit(start, end, known)
            groups[-1][known] = Hit(earlier.start, max(earlier.end, end), known)
            reach = max(reach, end)
        joined: list[Hit] = []
        for group in groups:
            for start, end, known in self._owners(text, list(group.values())):
                while joined and joined[-1].start >= start and joined[-1].end <= end:
                    joined.pop()
                if not joined or joined[-1].end < end:
                    joined.append(Hit(max(start, joined[-1].end) if joined else start, end, known))
        return joined

    def _owners(self, text: str, hits: list[Hit]) -> list[Hit]:
        """Secrets may share pieces. The one that stands here whole wins, with its prefix and punctuation."""
        start, end = hits[0].start, max(hit.end for hit in hits)
        stretch = text[start:end]
        if whole := self.by_value.get(stretch) or self._by_skeleton.get(skeleton_of(stretch)):
            hits = [*hits, Hit(start, end, whole)]
        for known in sorted((hit.known for hit in hits), key=lambda known: -len(known.value)):
            size = len(known.value)
            if (at := text.find(known.value, max(0, end - size), start + size)) >= 0:
                return [Hit(at, at + size, known)]
        return hits[-1:] if whole else hits


def _places_of(piece: bytes, skeleton: bytes) -> Iterator[int]:
    at = -1
    while (at := skeleton.find(piece, at + 1)) >= 0:
        yield at


def stands_alone(folded: bytes, start: int, end: int, piece: bytes) -> bool:
    """A short secret counts unless it is part of a longer number or word."""
    if len(piece) < 6:
        return not folded[start - 1 : start].isalnum() and not folded[end : end + 1].isalnum()
    if not piece.isdigit() and not piece.isalpha():
        return True
    joins = bytes.isdigit if piece.isdigit() else bytes.isalpha
    return not joins(folded[start - 1 : start]) and not joins(folded[end : end + 1])
