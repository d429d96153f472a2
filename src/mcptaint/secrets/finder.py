"""The one search for secrets: recognised where they stand, remembered, and found again bare or encoded.

Its result is written in two ways: `Masker` hides it from people, and `Redactor` replaces it in logs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mcptaint.secrets.formats import Secret
from mcptaint.secrets.known import Hit, Known, KnownSecrets
from mcptaint.secrets.search import find_personal, find_secrets
from mcptaint.text.encodings import Decoded, decodings


class Finder:
    """`patterns` are the user's own regexes for secrets."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = tuple(patterns)
        self.known = KnownSecrets()

    def learn(self, text: str, credentials_file: bool = False) -> list[Secret]:
        """Remember the secrets and personal numbers that a text holds, and return them."""
        found = self._recognise(text, credentials_file)
        self._remember(text, found)
        return found

    def _recognise(self, text: str, credentials_file: bool = False) -> list[Secret]:
        secrets = find_secrets(text, credentials_file=credentials_file, patterns=self._patterns)
        return secrets + find_personal(text)

    def _remember(self, text: str, found: Iterable[Secret]) -> list[Hit]:
        hits = [
            Hit(start, end, Known(text[start:end], kind, services)) for start, end, kind, services in found
        ]
        for hit in hits:
            if hit.known.kind != "date of birth":  # elsewhere it is just a date
                self.known.add(*hit.known)
        return hits

    def _recurring(self, text: str) -> list[Hit]:
        return self.known.find(text)

    def _in_clear(self, text: str) -> list[Hit]:
        """The secrets that stand in a text as they are. They may overlap."""
        return self._remember(text, self._recognise(text)) + self._recurring(text)

    def _encoded(self, text: str) -> Iterator[tuple[Decoded, list[Hit]]]:
        """Each encoded stretch that holds secrets, with their places in its decoded text."""
        for decoded in decodings(text):
            if hits := self._in_clear(decoded.text):
                yield decoded, hits
