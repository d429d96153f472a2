"""Masked text of a length that suits a report. What recurs is worked out once."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from mcptaint.secrets.masking import Masker
from mcptaint.text.encodings import decodings

Excerpt = tuple[str, tuple[int, int]]  # with the place of the part that matters

_NAME, _STRETCH = 400, 4000  # the longest of each that is remembered between sessions


class Excerpts:
    """It masks with what is known now, and so serves one moment of a session only."""

    def __init__(self, masker: Masker, patterns: tuple[str, ...]) -> None:
        self._masker, self._patterns = masker, patterns
        self._masked = {"": ""}

    def whole(self, text: str) -> str:
        if text not in self._masked:
            self._masked[text] = self._hidden(text, self._masker.mask)
        return self._masked[text]

    def sentence(self, text: str) -> str:
        """One of our own. Read as log text, "sends a password to X" would make a password of X."""
        return self._hidden(text, self._masker.mask_known)

    def start(self, text: str, width: int) -> str:
        """On one line."""
        return (
            " ".join(self.whole(text).split())
            if len(text) <= width
            else self.around(text, 0, len(text), width)[0]
        )

    def around(self, text: str, start: int, end: int, width: int) -> Excerpt:
        left = max(start - width, 0)
        stretch = text[left : min(end, start + _STRETCH) + width]
        plain = None
        if len(stretch) <= _STRETCH and not self._masker.known.find(stretch):
            plain = _plain_excerpt(stretch, start - left, end - left, width, self._patterns)
        return plain or self._masker.excerpt(text, start, end, width)

    def _hidden(self, text: str, mask: Callable[[str], str]) -> str:
        plain = len(text) <= _NAME and _is_plain(text, self._patterns) and not self._masker.known.find(text)
        return text if plain else mask(text)


@lru_cache(maxsize=4096)
def _is_plain(text: str, patterns: tuple[str, ...]) -> bool:
    """Whether a text can hold only secrets that are known from elsewhere. Names and reasons recur in any logs."""
    return not decodings(text) and not Masker(patterns).learn(text)


@lru_cache(maxsize=1024)
def _plain_excerpt(text: str, start: int, end: int, width: int, patterns: tuple[str, ...]) -> Excerpt | None:
    """None if the text may show a secret by itself. One passage is quoted in every session that it reached."""
    masker = Masker(patterns)
    excerpt = masker.excerpt(text, start, end, width)
    return None if masker.known.by_value or decodings(text) else excerpt
