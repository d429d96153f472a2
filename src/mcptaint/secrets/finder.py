"""The one search for secrets: recognised where they stand, remembered, and found again bare or encoded.

Its result is written in two ways: `Masker` hides it from people, and `Redactor` replaces it in logs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mcptaint.secrets.formats import PLAIN_VALUE, Secret
from mcptaint.secrets.known import Hit, Known, KnownSecrets
from mcptaint.secrets.labels import name_before
from mcptaint.secrets.plausibility import is_destination
from mcptaint.secrets.search import find_personal, find_secrets
from mcptaint.text.encodings import Decoded, decodings
from mcptaint.text.patterns import pattern

# Nobody receives a secret by naming it as a registered domain, unlike a subdomain or a mailbox.
_BEFORE_DOMAIN = pattern(r"(?:@|://)[\w.-]*$")
_DOMAIN = pattern(r"[a-z\d-]++\.[a-z]{2,24}+(?![\w@:-]*+@|\.?\w)")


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

    def adopt(self, secrets: Iterable[Known]) -> None:
        """Know what another finder has learned."""
        for known in secrets:
            self.known.add(*known)

    def find(self, text: str) -> list[Hit]:
        """Each secret of a text, recognised or known; an encoded one has the place of its whole stretch.

        They may overlap.
        """
        hits = self._in_clear(text)
        for decoded, inner in self._encoded(text):
            hits += (Hit(decoded.start, decoded.end, hit.known) for hit in inner)
        return hits

    def _recognise(self, text: str, credentials_file: bool = False) -> list[Secret]:
        secrets = find_secrets(text, credentials_file=credentials_file, patterns=self._patterns)
        return secrets + find_personal(text)

    def _remember(self, text: str, found: Iterable[Secret]) -> list[Hit]:
        hits = []
        for start, end, kind, services in found:
            known = Known(text[start:end], kind, services, name_before(text, start))
            # Elsewhere a birthday is just a date.
            hits.append(Hit(start, end, known if kind == "date of birth" else self.known.add(*known)))
        return hits

    def _recurring(self, text: str) -> list[Hit]:
        return [hit for hit in self.known.find(text) if not _is_evidence(text, hit)]

    def _in_clear(self, text: str) -> list[Hit]:
        """The secrets that stand in a text as they are. They may overlap."""
        return self._remember(text, self._recognise(text)) + self._recurring(text)

    def _encoded(self, text: str) -> Iterator[tuple[Decoded, list[Hit]]]:
        """Each encoded stretch that holds secrets, with their places in its decoded text."""
        for decoded in decodings(text):
            if hits := self._in_clear(decoded.text):
                yield decoded, hits


def _is_evidence(text: str, hit: Hit) -> bool:
    """Where data went is never hidden, even if a text has called it, or its domain's name, a password."""
    start, end, known = hit
    if known.kind == PLAIN_VALUE:  # the user's own choice
        return False
    if "." in text[start:end] and text[start:end] != known.value and is_destination(text[start:end]):
        return True
    domain = _DOMAIN.match(text, start, start + 200)
    return bool(domain and domain.end() >= end and _BEFORE_DOMAIN.search(text, max(0, start - 200), start))
