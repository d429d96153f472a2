"""The one search for secrets: recognised where they stand, remembered, and found again bare or encoded.

Its result is written in two ways: `Masker` hides it from people, and `Redactor` replaces it in logs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mcptaint.secrets.formats import PLAIN_VALUE, Secret
from mcptaint.secrets.known import Hit, Known, KnownSecrets, gives_away
from mcptaint.secrets.labels import name_before
from mcptaint.secrets.plausibility import is_destination
from mcptaint.secrets.search import find_personal, find_secrets, secret_name
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern

_WORTH_A_NOTE = 60  # characters
# Nobody receives a secret by naming it as a registered domain, unlike a subdomain or a mailbox.
_BEFORE_DOMAIN = pattern(r"(?:@|://)[\w.-]*$")
_DOMAIN = pattern(r"[a-z\d-]++\.[a-z]{2,24}+(?![\w@:-]*+@|\.?\w)")


class Finder:
    """`patterns` are the user's own regexes for secrets."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = tuple(patterns)
        self.known = KnownSecrets()
        self._without_secrets: set[int] = set()  # hashes of texts that were learned; many are met again

    def learn(self, text: str, credentials_file: bool = False) -> list[Secret]:
        """Remember the secrets and personal numbers that a text holds, and return them."""
        found = self._recognise(text, credentials_file)
        if found:
            self._remember(text, found, credentials_file)
        elif len(text) > _WORTH_A_NOTE:
            self._without_secrets.add(hash(text))
        return found

    def adopt(self, secrets: Iterable[Known]) -> None:
        """Know what another finder has learned."""
        for known in secrets:
            self.known.add(*known)

    def find(self, text: str) -> list[Hit]:
        """Each secret of a text, recognised or known. They may overlap."""
        return through_encodings(text, self._in_clear)

    def _recognise(self, text: str, credentials_file: bool = False) -> list[Secret]:
        if not credentials_file and hash(text) in self._without_secrets:
            return []
        secrets = find_secrets(text, credentials_file=credentials_file, patterns=self._patterns)
        return secrets + find_personal(text)

    def _remember(self, text: str, found: Iterable[Secret], credentials_file: bool = False) -> list[Hit]:
        hits = [
            Hit(start, end, Known(text[start:end], kind, services, name_before(text, start)))
            for start, end, kind, services in found
        ]
        # Of two names for one value, such as `user` and `password`, the telling one counts.
        for hit in sorted(hits, key=lambda hit: not secret_name(hit.known.name)):
            if hit.known.kind != "date of birth":  # elsewhere it is just a date
                self.known.add(*hit.known)
        return [hit._replace(known=self.known.by_value.get(hit.known.value, hit.known)) for hit in hits]

    def _recurring(self, text: str) -> list[Hit]:
        return [
            hit for hit in self.known.find(text) if not _is_evidence(text, hit) and not _is_chance(text, hit)
        ]

    def _in_clear(self, text: str) -> list[Hit]:
        return self._remember(text, self._recognise(text)) + self._recurring(text)


def through_encodings(text: str, search: Callable[[str], list[Hit]]) -> list[Hit]:
    """An encoded secret has the place of its whole stretch."""
    hits = search(text)
    for start, end, plain, _ in decodings(text):
        hits += (Hit(start, end, hit.known) for hit in search(plain))
    return hits


def _is_chance(text: str, hit: Hit) -> bool:
    """Words that share some letters with a password, as "Student Portal" does with "student.pass"."""
    start, end, known = hit
    in_word = text[max(0, start - 1) : start].isalpha() or text[end : end + 1].isalpha()
    return in_word and not gives_away(text[start:end], known.value)


def _is_evidence(text: str, hit: Hit) -> bool:
    """Where data went is never hidden, even if a text has called it, or its domain's name, a password."""
    start, end, known = hit
    if known.kind == PLAIN_VALUE:  # the user's own choice
        return False
    if "." in text[start:end] and text[start:end] != known.value and is_destination(text[start:end]):
        return True
    domain = _DOMAIN.match(text, start, start + 200)
    return bool(domain and domain.end() >= end and _BEFORE_DOMAIN.search(text, max(0, start - 200), start))
