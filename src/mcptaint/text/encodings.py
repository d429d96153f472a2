"""Stretches of text that are an encoding of other, readable text.

A stretch starts and ends at a separator, and only a short probe is decoded until it proves readable, so the
work is linear in the text whatever it holds. Binary data (hashes, images, compressed text) yields nothing.
"""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mcptaint.text.folding import plain
from mcptaint.text.patterns import pattern

MAX_DEPTH = 3
ALNUM = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"


class Decoded(NamedTuple):
    start: int
    end: int
    text: str
    steps: tuple[str, ...]  # outermost first: "url", "base64", "base32", "hex" or "unicode tags"


def alphabet(characters: str) -> bytes:
    """The table by which `runs` knows these ASCII characters."""
    table = bytearray(b" " * 256)
    for code in characters.encode():
        table[code] = ord("a")
    return bytes(table)


def runs(text: str, table: bytes, shortest: int) -> Iterator[tuple[int, int]]:
    """The long runs of an alphabet's characters, found several times faster than a regex finds them."""
    shape = text.encode("ascii", "replace").translate(table) + b" "
    ending = b"a" * shortest + b" "  # with the space in it, a search leaps from one word's end to another's
    at = shape.find(ending)
    while at >= 0:
        yield shape.rfind(32, 0, at) + 1, at + shortest
        at = shape.find(ending, at + shortest)


def decodings(text: str, depth: int = MAX_DEPTH) -> list[Decoded]:
    """Every layer of every encoded stretch, in order. An inner layer has the place of its outermost one."""
    found: list[Decoded] = []
    layers = _digits(text)
    if "%" in text:
        layers += _percent(text)
    if not text.isascii():
        layers += _tags(text)
    for outer in sorted(layers):
        inner = decodings(outer.text, depth - 1) if depth > 1 else []
        if outer.steps == ("url",) and not inner and "%20" not in text[outer.start : outer.end]:
            # Forms write a space as "+", but within base64 it is a digit.
            outer = outer._replace(text=_unquote(text[outer.start : outer.end].replace("+", " ")))
        found.append(outer)
        found += (Decoded(outer.start, outer.end, each.text, outer.steps + each.steps) for each in inner)
    return found


_ENCODED = alphabet(ALNUM + "%+")
_ESCAPED = alphabet(ALNUM + "%+._-")  # a percent-encoded address has no long run without its dots
_REST_OF_WORD = pattern(r"""(?:[^\s'"<>]++(?:\n(?=[A-Za-z0-9+/]{8}))?)*+""")  # base64 is often wrapped


def with_meanings(text: str, shortest: int) -> str:
    """`text` with each encoded stretch of that length followed by its meaning, prose in a `<decoded>` element."""
    if len(text) < shortest:
        return text
    parts, done = [], 0
    for start, end in runs(text, _ESCAPED, 12) if "%40" in text else runs(text, _ENCODED, shortest):
        if start >= done:
            end += _length(_REST_OF_WORD.match(text, end))
            parts.append(text[done:end])
            for _, _, meaning, steps in decodings(text[start:end]):
                hides = meaning.count(" ") > 2 and steps != ("url",)
                parts.append(f"\n<decoded>{plain(meaning)}</decoded>\n" if hides else f" {plain(meaning)} ")
            done = end
    return "".join([*parts, text[done:]]) if parts else text


_ESCAPES = pattern(r"%[0-9A-Fa-f]{2}(?>(?:%[0-9A-Fa-f]{2})*)")
_COMPONENT = pattern(r"""[^\s"<>&?=#`\\]*+""")
_AUTHORITY = pattern(r"[^/%]*+//[^/@%]*+/")


def _unquote(text: str) -> str:
    return _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), text)


def _percent(text: str) -> Iterator[Decoded]:
    end = 0
    while escape := _ESCAPES.search(text, end):
        start = escape.start() - _length(_COMPONENT.match(text[end : escape.start()][::-1]))
        end = escape.end() + _length(_COMPONENT.match(text, escape.end()))
        start += _length(_AUTHORITY.match(text, start, end))
        if text[start] == "'" == text[end - 1]:
            start, end = start + 1, end - 1
        meaning = _unquote(text[start:end])
        if "\ufffd" not in meaning and not _CONTROL.search(meaning):
            yield Decoded(start, end, meaning, ("url",))


def _length(match: re.Match[str] | None) -> int:
    return len(match[0]) if match else 0


# The tags after a black flag spell a region, as in the flag of Wales.
_TAGS = pattern(
    "\U0001f3f4[\U000e0030-\U000e007a]{4,6}\U000e007f|([\U000e0020-\U000e007e][\U000e0001-\U000e007f]++)"
)


def _tags(text: str) -> Iterator[Decoded]:
    if b"\xf3" in text.encode(errors="replace"):
        for run in _TAGS.finditer(text):
            if run[1]:
                meaning = run[1].encode("utf-32-le")[::4].translate(None, b"\x01\x7f").decode()
                yield Decoded(run.start(), run.end(), meaning, ("unicode tags",))


def _from_hex(digits: str) -> bytes:
    return bytes.fromhex(digits[: len(digits) & ~1])


_BASE32 = bytes.maketrans(b"abcdefghijklmnopqrstuvwxyz234567", b"0123456789abcdefghijklmnopqrstuv")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def _from_base32(digits: str) -> bytes:
    size, spare = divmod(len(digits) * 5, 8)
    return (int(digits.lower().encode().translate(_BASE32), 32) >> spare).to_bytes(size)


def _from_base64(digits: str) -> bytes:
    whole = digits[:-1] if len(digits) % 4 == 1 else digits
    return binascii.a2b_base64(whole.encode().translate(_URL_SAFE) + b"==")


class _Codec:
    def __init__(self, name: str, bits: int, digit: str, joint: str, decode: Callable[[str], bytes]) -> None:
        self.name, self.bits, self.decode = name, bits, decode
        self.digits = pattern(f"{digit}++")
        self.joint = pattern(rf"(?:{joint}|(?:\r?\n|(?:\\r)?\\n)[ \t]{{0,16}})(?={digit})")

    def ends(self, digits: str, count: int) -> bool:
        """Whether an encoder could have stopped after `count` digits: it leaves the spare bits zero."""
        size, spare = divmod(count % 8 * self.bits, 8)
        group = digits[count - count % 8 : count]
        return not spare or (spare < self.bits and self.decode(group + "AAAA")[size] == 0)


_CODECS = {
    "hex": _Codec("hex", 4, "[0-9A-Fa-f]", r"\.|-(?!\w{4}-)", _from_hex),
    "base32": _Codec("base32", 5, "[A-Za-z2-7]", "[.-]", _from_base32),
    "base64": _Codec("base64", 6, "[A-Za-z0-9+/_-]", r"\.", _from_base64),
}
_LONGEST_PATH = 2048  # a run with nothing readable so far in is an image or the like
_RUN = alphabet(ALNUM + "+/_-=")
# Nine runs in ten are words, identifiers or paths, which one match rules out.
_WORDS = pattern(
    r"(?>(?:[A-Z]?[a-z]{2,19}+(?![a-z])|[/_=+-]|(?<![A-Za-z0-9])(?:[A-Z]{1,15}+|[a-z]?\d{0,7}+)[/_-]"
    r"|(?:[A-Z]{1,15}+|\d{1,4}+)$)+)"
)
# Where an encoding may start. Hex of readable text opens with 2-7, a line break or a UTF-8 lead byte;
# base64 of it mixes cases early on, and not in the way of camelCase.
_START = pattern(
    r"(?<![A-Za-mo-wyz0-9])(?:(?<![nx])|(?<=0x)|(?<=\\n))(?=[A-Za-z0-9][A-Za-z0-9+/_=-]{7})"
    r"(?=(?P<hex>(?i:(?:[2-7][0-9a-f]|0[9ad]|[c-f][0-9a-f](?:[89ab][0-9a-f]){1,3}){4}"
    r"|[0-9a-f](?:[2-7][0-9a-f]|0[9ad]){12}))|)"
    r"(?=(?P<base32>(?=[A-Z]{0,40}[2-7=])[A-Z2-7]{10}|[A-Z]{16}|(?=[a-z]{0,40}[2-7])[a-z2-7]{10}|[a-z]{20})|)"
    r"(?=(?P<base64>(?![A-Z]?[a-z]{2,24}+(?>(?:[A-Z][a-z]{2,24}+){0,6})(?:[/_-][A-Za-z][a-z]{2}|[^\w+/=-]|$))"
    r"(?=.{1,15}?[A-Z])(?=.{0,23}?[a-z]))|)"
    r"(?(hex)|(?(base32)|(?(base64)|(?!))))."
)
_CONTROL = pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]")
_BINARY = bytes([*range(9), 11, 12, *range(14, 27), *range(28, 32), 127, 192, 193, *range(245, 256)])
_PUNCTUATION = bytes(code for code in range(33, 127) if not chr(code).isalnum())


def _digits(text: str) -> list[Decoded]:
    found: list[Decoded] = []
    done = 0
    for start, end in runs(text, _RUN, 8):
        if end <= done or _WORDS.fullmatch(text, start, end):
            continue
        for candidate in _START.finditer(text, max(start, done), end):
            if candidate.start() < done:
                continue
            if candidate.start() > max(start, done) + _LONGEST_PATH:
                break
            for name, codec in _CODECS.items():
                if candidate[name] is not None and (decoded := _aligned(text, candidate.start(), codec)):
                    found.append(decoded)
                    done = decoded.end
                    break
    return found


def _aligned(text: str, start: int, codec: _Codec) -> Decoded | None:
    """A long stretch may have been cut from a longer one, in the middle of a group of digits."""
    probe = codec.digits.match(text, start, start + 28)
    if not probe:
        return None
    digits = probe[0]
    for skip in range(1 if len(digits) < 28 or codec.bits == 5 else codec.bits - 2):
        if skip and not digits[: skip + 1].isalnum():
            break  # what follows a separator has a turn of its own
        head = codec.decode(digits[skip:])[: 12 if skip else 5]
        if len(head.translate(None, _BINARY)) == len(head) and len(_readable(head)) >= len(head) - 3:
            decoded = _stretch(text, start + skip, codec)
            if decoded and (not skip or len(decoded.text) >= 16):
                return decoded._replace(start=start)
    return None


def _readable(data: bytes) -> bytes:
    """The longest start of `data` that is UTF-8 without control characters."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        text = data[: error.start].decode()
    control = _CONTROL.search(text)
    return (text[: control.start()] if control else text).encode()


def _stretch(text: str, start: int, codec: _Codec) -> Decoded | None:
    """The longest readable stretch from `start`, across lines and DNS labels, that ends at a separator."""
    reach = 128
    while True:
        parts, at = [], start
        while at < start + reach and (part := codec.digits.match(text, at, start + reach)):
            parts.append(part)
            joint = len(part[0]) >= 8 and codec.joint.match(text, part.end())
            if not joint or (len(parts) > 1 and len(part[0]) < len(parts[0][0]) and text[part.end()] != "."):
                break
            at = joint.end()
        digits = "".join(part[0] for part in parts)
        data = codec.decode(digits)
        good = _readable(data)
        if len(good) < len(data) - 3 or max(at, parts[-1].end()) < start + reach:
            break
        reach *= 4

    most = ((len(good) + 1) * 8 - 1) // codec.bits
    count = len(digits)
    for part in reversed(parts):
        count -= len(part[0])
        for size in range(min(len(part[0]), most - count), 0, -1):
            end = part.start() + size
            if text[end : end + 1].isalnum() and text[end].isascii():
                continue
            # A short word that follows can decode to something readable, but seldom ends as an encoder would.
            last = part[0][max(0, size - 8) : size].rpartition("/")[2]
            if (
                0 < len(last) < min(8, count + size)
                and last.isalpha()
                and not codec.ends(digits, count + size)
            ):
                continue
            meaning = good[: (count + size) * codec.bits // 8]
            if not _plausible(meaning, text[start:end]):
                return None
            while text.startswith("=", end) and end - part.end() < 6:
                end += 1
            return Decoded(start, end, meaning.decode(errors="ignore"), (codec.name,))
    return None


def _plausible(data: bytes, digits: str) -> bool:
    """Short runs decode to printable characters by chance, so they must also look like text."""
    if len(data) >= 16:
        return len(data.translate(None, _PUNCTUATION)) * 3 >= len(data)
    if len(data) < 6 or (digits.isdigit() and len(data) < 8 and not data.isdigit()):
        return False
    text = data.decode(errors="ignore")
    if not text.isprintable() and not text.removesuffix("\n").isprintable():
        return len(data) >= 12
    if not text.isascii() and len(data) < 12:
        blocks = {ord(char) >> 8 for char in text}
        return text.isalpha() and (len(blocks) == 1 or min(blocks) >= 0x30)
    return len(data.translate(None, _PUNCTUATION)) * 10 >= len(data) * (7 if len(data) > 6 else 10)
