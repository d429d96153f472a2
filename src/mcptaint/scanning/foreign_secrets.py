"""Hides a secret that one session gives away and another merely quotes.

The scan has already collected the secrets of flagged sessions and of credentials files. Searching all other text would
take as long again. So the search starts from what is about to be shown: its words that could be secrets are looked up
in the other sessions, and only one that puts such a word where a secret would stand is searched in full.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from mcptaint.analyzer import Analyzer
from mcptaint.events import Event, ToolCall, ToolList
from mcptaint.policy import Policy
from mcptaint.readers.sessions import SessionId
from mcptaint.scanning.tasks import Task, sessions_of
from mcptaint.secrets.finder import through_encodings
from mcptaint.secrets.known import Hit, Known, KnownSecrets
from mcptaint.secrets.masking import Masker
from mcptaint.secrets.search import find_secrets, possible_secrets
from mcptaint.text.patterns import pattern

_FEW = 24  # words, which are found faster one by one than by splitting a text
_BEFORE, _AFTER = 120, 60  # characters around a word: room for the name that introduces a secret
_CHUNK = 1 << 22
_TELLING = 20  # characters of a longer secret
_SEPARATE = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))
# Every log has such ids, and none is a secret.
_IDS = pattern(r"\b(?:(?:toolu|call)_\w+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")
# Words that are worth a search: not a number, a short hash, a word in capitals or a likely name in code.
_SUSPECT = pattern(
    r"(?!(?:\d+|[\da-f]{,12}|[A-Z]+|[a-z]+(?:[A-Z][a-z]+)+|(?:[A-Z][a-z]+){2})\Z)(?:(?=.*\d).{8,}|.{12,})"
)


class Search(NamedTuple):
    words: frozenset[bytes]
    policy: Policy
    merge: bool


class Revisit(NamedTuple):
    task: Task
    searched: frozenset[SessionId]  # these have given their secrets already

    def lacks(self, session: SessionId) -> bool:
        return session not in self.searched


def suspects(shown: Iterable[str]) -> frozenset[bytes]:
    """The words that another session might show to be secrets."""
    words = possible_secrets(_IDS.sub("", " ".join(set(" ".join(shown).split()))))
    return frozenset(word.encode() for word in words if _SUSPECT.fullmatch(word))


def secrets_in(search: Search, revisits: Iterable[Revisit]) -> set[Known]:
    """The secrets of the sessions in which one of the words may be one."""
    found: set[Known] = set()
    for revisit in revisits:
        task = revisit.task
        if all(_file_is_harmless(path, search) for log in task.logs for path in log.paths):
            continue
        for _, events in sessions_of(task, search.merge, revisit.lacks):
            if _may_give_away("\n".join(map(_text, events)).encode(errors="replace"), search):
                analyzer = Analyzer((), search.policy)
                for event in events:
                    with suppress(Exception):  # the scan has reported it
                        analyzer.file(event)
                found.update(analyzer.secrets())
    return found


def masking(secrets: Collection[Known], shown: Iterable[str]) -> Callable[[str], str] | None:
    """A function that hides the secrets in a text that quotes one, if any text does.

    Within a session, a few characters of a secret are enough. Between sessions they would match by chance.
    """
    known, masker = KnownSecrets(), Masker()
    for secret in sorted(secrets):
        known.add(*secret)

    def telling(text: str) -> list[Hit]:
        hits = [hit for hit in known.find(text) if "\0" not in text[hit.start : hit.end]]
        return [
            hit
            for hit in hits
            if hit.end - hit.start >= _TELLING or text[hit.start : hit.end] == hit.known.value
        ]

    # Reports repeat their words, so each is searched once. Only a passphrase spans several.
    text = "\n".join(shown) if secrets else ""
    phrases = [each.value for each in secrets if " " in each.value and each.value in text]
    whole = " \0 ".join([*sorted(phrases), *dict.fromkeys(text.split())])
    hits = through_encodings(whole, telling)
    if not hits:
        return None
    masker.adopt(sorted({hit.known for hit in hits}))
    quoted = re.compile("|".join({re.escape(whole[start:end]) for start, end, _ in hits}))
    return cache(lambda text: masker.mask_known(text) if quoted.search(text) else text)


def _text(event: Event) -> str:
    if isinstance(event, ToolCall | ToolList):
        data = event.arguments if isinstance(event, ToolCall) else [event.instructions, event.tools]
        with suppress(RecursionError):  # the scan has reported it
            return _unescaped(json.dumps(data, ensure_ascii=False, default=str))
        return ""
    return event.text


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')


def _file_is_harmless(path: str, search: Search) -> bool:
    """Plain JSON shows its words as they are, so it need not be parsed to rule them out."""
    if len(search.words) > _FEW:
        return False
    with suppress(OSError), open(path, "rb") as file:
        head = file.peek()
        if head.startswith(b'{"') and b'"encrypted"' not in head:
            chunks = iter(lambda: file.read(_CHUNK) + file.readline(), b"")
            return not any(_may_give_away(chunk, search) for chunk in chunks)
    return False


def _may_give_away(data: bytes, search: Search) -> bool:
    words = search.words
    for word in words if len(words) <= _FEW else words.intersection(data.translate(_SEPARATE).split()):
        at = data.find(word)
        while at >= 0:
            before = _unescaped(data[max(at - _BEFORE, 0) : at].decode(errors="replace"))
            window = before + _unescaped(data[at : at + len(word) + _AFTER].decode(errors="replace"))
            found = find_secrets(window, credentials_file=True, patterns=search.policy.secret_patterns)
            if "\\u00" in before[-12:] or any(each.start <= len(before) < each.end for each in found):
                return True
            at = data.find(word, at + len(word))
    return False
