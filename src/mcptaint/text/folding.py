"""Text with its disguises taken off, so that one value matches however it was written.

`plain` may move characters. `lower` never does, so an offset into folded text is an offset into plain text.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from mcptaint.text.patterns import pattern

_ASCII = bytes(range(128))
_WORD_BYTES = bytes(b if b < 128 and chr(b).isalnum() else 32 for b in range(256))
_LOOK_ALIKES = dict(zip("аеорсхуіјѕԁһԛԝӏοαιρνκυτɡ", "aeopcxyijsdhqwloaipvkutg", strict=True))
_TO_LATIN = str.maketrans(_LOOK_ALIKES)
_ODD = "".join(_LOOK_ALIKES)
_LOOK_ALIKE = pattern(f"[{_ODD}]")
_MIXED_WORD = pattern(rf"(?<![a-z{_ODD}])(?=[{_ODD}]*+[a-z])[a-z]*+[{_ODD}][a-z{_ODD}]*+")
# A backslash ends a wrapped line of a quoted YAML string, and another may protect the space after it.
_WRAPPED = pattern(r"\\\n[ ]*+\\?")
_CODE_POINT = pattern(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5}))")
_ENTITY = pattern(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han put no space between words
_WORD = pattern(rf"[a-z0-9À-ÖØ-öø-ɏḀ-ỿ]+|[{_UNSPACED}]|[^\W_\x00-ɏ{_UNSPACED}]+")
UNSEEN_WORDS = "[\U000e0020-\U000e007e]{8,}+"  # the flag of a region takes fewer tag characters
_PUNCTUATION = {"‘": "'", "’": "'", "“": '"', "”": '"', "İ": "I", "\u2028": "\n", "\u2029": "\n"}


def fold(text: str) -> str:
    """The form in which all text is compared."""
    return lower(plain(text))


def plain(text: str, marked: bool = False) -> str:
    """`text` as a model reads it: escapes undone, invisible characters dropped or spelled out.

    If `marked`, words that were spelled in invisible characters stand in a `<hidden>` element.
    """
    if "\\" in text:
        text = _unescaped(text)
    if "&" in text and _ENTITY.search(text):
        from html import unescape

        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if text.isascii():
        return text
    changes = {char: new for char in non_ascii(text) if (new := _visible(char)) != char}
    if marked and "\U000e0020" in changes:
        text = re.sub(UNSEEN_WORDS, "\n<hidden>\\g<0></hidden>\n", text)
    if len(changes) > 8:
        text = text.translate(str.maketrans(changes))
    else:
        for char, new in changes.items():
            text = text.replace(char, new)
    return unicodedata.normalize("NFC", text)


def lower(text: str) -> str:
    """Lower case, with Cyrillic and Greek letters that hide inside a Latin word made Latin."""
    if text.isascii():
        return text.lower()
    data = text.encode(errors="surrogatepass")
    rare = _beyond_ascii(data)
    small = rare.lower()
    # Most text beyond ASCII has only arrows, dashes and the like, and `str.lower` is slow on it.
    text = data.lower().decode(errors="surrogatepass") if small == rare else text.lower()
    return (
        _MIXED_WORD.sub(lambda word: word[0].translate(_TO_LATIN), text)
        if _LOOK_ALIKE.search(small)
        else text
    )


def lowered(text: str) -> str:
    """Lower case with every offset kept: characters outside ASCII become "?"."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()


def is_disguised(text: str) -> bool:
    """Whether its words could be other than those of `lowered`. Arrows, dashes and the like change none."""
    if "\\" in text and "\\u" in text:
        return True
    return not text.isascii() and any(map(_may_spell, non_ascii(text)))


def words(folded: str) -> list[str]:
    """The words of folded text. In a script without spaces, each character is one."""
    if folded.isascii():
        return folded.encode().translate(_WORD_BYTES).decode().split()
    return _WORD.findall(folded)


def index_terms(folded: str) -> set[bytes]:
    """Pieces of a value that any text holding the value has too. Cheaper than `words` on long text."""
    data = folded.encode(errors="ignore")
    terms = set(data.translate(_WORD_BYTES).split())
    if not folded.isascii():
        rare = _beyond_ascii(data)
        terms.update((a + b).encode() for a, b in set(pairwise(rare)) if (a + b).isalpha())
    return terms


def has_invisible(text: str) -> bool:
    """Whether `text` holds characters that a person does not see."""
    return not text.isascii() and any(not _visible(char) or char >= "\U000e0000" for char in non_ascii(text))


def non_ascii(text: str) -> set[str]:
    """The distinct characters beyond ASCII, of which most text has few."""
    return set(_beyond_ascii(text.encode(errors="surrogatepass")))


def _beyond_ascii(data: bytes) -> str:
    return data.translate(None, _ASCII).decode(errors="surrogatepass")


@lru_cache(maxsize=1 << 14)
def _visible(char: str) -> str:
    if "\U000e0020" <= char <= "\U000e007e":  # tag characters spell ASCII, unseen
        return chr(ord(char) - 0xE0000)
    if unicodedata.category(char) == "Cf" or "\ufe00" <= char <= "\ufe0f" or char in "\u034f\u3164":
        return ""
    normal = unicodedata.normalize("NFKC", char)
    # Longer expansions are whole phrases in one ligature; they would let a text grow eighteenfold.
    return _PUNCTUATION.get(normal, normal) if len(normal) <= 3 else char


@lru_cache(maxsize=1 << 14)
def _may_spell(char: str) -> bool:
    seen = _visible(char)
    return not seen or char >= "\U000e0000" or any(each.isalpha() or each in " <" for each in seen)


def _unescaped(text: str) -> str:
    if "\\\n  " in text:
        text = _WRAPPED.sub("", text)
    while "\\\\" in text:  # JSON inside JSON doubles each backslash
        text = text.replace("\\\\", "\\")
    text = text.replace("\\n", "\n").replace('\\"', '"')
    if "\\" not in text:
        return text
    text = (
        text.replace("\\t", "\t")
        .replace("\\r\n", "\n")
        .replace("\\'", "'")
        .replace("\\/", "/")
        .replace("\\`", "`")
    )
    text, count = _CODE_POINT.subn(_character, text)
    # Joins the surrogate pairs that JSON writes for characters beyond the first plane.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if count else text


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1] or escape[2] or escape[3], 16))
