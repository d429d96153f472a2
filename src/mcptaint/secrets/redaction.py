"""Copies of logs with secrets replaced by keyed placeholders.

One value always becomes one placeholder, as does a piece or an encoded copy of it, so a redacted log can
still be traced. A placeholder keeps its secret's kind and service; without the key, it cannot test a guess.
"""

from __future__ import annotations

import copy
import hmac
import json
import re
import threading
from base64 import b32encode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mcptaint.secrets.fields import Field, JsonPath, fields, parse_path, plain_name, small_text
from mcptaint.secrets.finder import Finder
from mcptaint.secrets.formats import (
    PLAIN_VALUE,
    Secret,
    disjoint,
    has_placeholders,
    placeholder,
    placeholder_kind,
    placeholders,
)
from mcptaint.secrets.known import PIECE, Hit, Known, KnownSecrets, gives_away
from mcptaint.secrets.labels import Label, Vocabulary, words
from mcptaint.secrets.personal import find_personal, personal_name
from mcptaint.secrets.plausibility import is_destination, is_encoded_prose
from mcptaint.secrets.search import ODD_WORD, find_secrets, secret_name
from mcptaint.text.encodings import MAX_DEPTH, decodings
from mcptaint.text.folding import lowered
from mcptaint.text.patterns import pattern

# Fields that `secrets` empties whatever they hold, as mcpsnoop's --redact-secrets does. A `token` may be a coin.
_SECRET_FIELDS = frozenset(
    "apikey password passwd secret authorization accesstoken refreshtoken clientsecret".split()
)
_LONGEST_PHRASE = 5  # spaces in a password
_NO_CHANCE = 12  # characters
_EMBEDDED_DEPTH = 3
_LOGIN = pattern(r"[a-z._-]{1,20}:Redacted\w+")
_PLAIN_KEY = pattern(r"[A-Za-z_-]+")
_WORD = pattern(r"[a-z]{1,5}")
_ENCODERS: dict[str, Callable[[str], str]] = {
    "base64": lambda text: b64encode(text.encode()).decode().rstrip("="),
    "base32": lambda text: b32encode(text.encode()).decode().rstrip("="),
    "hex": lambda text: text.encode().hex().upper(),
    "url": lambda text: quote(text, errors="replace"),
    "unicode tags": lambda text: "".join(chr(0xE0000 + ord(char)) for char in text),
}


def digest(key: bytes, value: str) -> str:
    """The digits that end a value's placeholder."""
    return hmac.digest(key, value.encode(errors="surrogatepass"), "sha256")[:8].hex()


def _compile(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except re.error as error:
        raise ValueError(f"cannot read the regular expression {source!r}: {error}") from None


@lru_cache(4096)
def _is_telling(key: str) -> bool:
    """Whether a key may introduce a secret, or be one."""
    return bool(secret_name(key) or personal_name(key) or not _PLAIN_KEY.fullmatch(key))


def _is_copy(piece: str, known: Known) -> bool:
    if known.kind != PLAIN_VALUE:
        return gives_away(piece, known.value)
    # What a user's rule chose may be an address or a name, whose pieces are other people's too.
    return piece.lower() == known.value.lower() or (known.value.isalnum() and not known.value.isalpha())


class Redactor(Finder):
    """Replaces what its rules choose, and later copies of it. One instance serves a run, from any thread.

    `secrets` chooses recognised secrets and personal numbers, and `patterns` adds to those. `keys` are field
    names, `values` regexes and `paths` JSONPaths; what only these choose is not a secret to a later scan.
    A rule that cannot be read raises ValueError.
    """

    def __init__(
        self,
        key: bytes,
        *,
        secrets: bool = False,
        keys: Iterable[str] = (),
        values: Iterable[str] = (),
        paths: Iterable[str] = (),
        patterns: Iterable[str] = (),
    ) -> None:
        super().__init__(_compile(source).pattern for source in patterns)
        names = [name.strip() for listed in keys for name in listed.split(",") if name.strip()]
        self._key, self._secrets = key, secrets
        self._keys = frozenset(map(plain_name, names))
        self._values = [_compile(source) for source in values]
        self._paths = frozenset(map(parse_path, paths))
        stems = sorted({max(words(name), key=len) for name in names if name.isascii() and words(name)})
        foreign = " ".join(name for name in names if not name.isascii())
        self._named = Vocabulary(stems, self._chosen_name, {PLAIN_VALUE: foreign})
        self._family: KnownSecrets | None = None
        self._lock = threading.RLock()

    @property
    def active(self) -> bool:
        """Whether there is any rule to apply."""
        return bool(self._secrets or self._keys or self._values or self._paths)

    def sibling(self) -> Redactor:
        """One with the same key and rules, for another session.

        Siblings hide whole copies of each other's secrets, but as plain values: a scan of one session alone
        would not know them for secrets.
        """
        self._family = self._family or KnownSecrets()
        other = copy.copy(self)
        other.known = KnownSecrets()
        return other

    def learn(self, text: str, credentials_file: bool = False) -> list[Secret]:
        """Read ahead, so that a secret is also replaced before the text that gives it away."""
        with self._lock:
            return super().learn(text, credentials_file)

    def text(self, text: str) -> str:
        if not self.active:
            return text
        with self._lock:
            return self._text(text)

    def argv(self, arguments: Sequence[str]) -> list[str]:
        """A command line. Its secrets are replaced whether or not `secrets` is set."""
        if not self._secrets:
            arguments = Redactor(self._key, secrets=True, patterns=self._patterns).argv(arguments)
        with self._lock:
            self.learn(" ".join(arguments))
            return list(self._json(list(arguments), frozenset()))

    def json(self, value: Any) -> Any:
        """A redacted copy of the same shape, or else `value` itself. A number that is replaced becomes a string."""
        if not self.active:
            return value
        with self._lock:
            return value if self._is_harmless(value) else self._json(value, self._paths)

    def writes_to(self, log: Path) -> None:
        """Hear of a log that redacted messages are appended to."""

    def learn_json(self, value: Any) -> None:
        with self._lock:
            if not self._is_harmless(value):
                self._search_fields([value], self._paths, 0)

    def _is_harmless(self, value: Any) -> bool:
        """Most messages are small and hold nothing, which one search of all their text shows in half the time."""
        has_rules = self._keys or self._paths or self._values or self._patterns
        text = None if has_rules else small_text(value, _is_telling)
        return text is not None and not (self._recognise(text) or decodings(text) or self._may_recur(text))

    def _may_recur(self, text: str) -> bool:
        return bool(self.known.find(text) or (self._family and self._family.find(text)))

    def _search_fields(
        self, root: list[Any], paths: frozenset[JsonPath], embedded: int
    ) -> tuple[list[tuple[Field, str, list[Hit]]], list[dict[Any, Any]]]:
        """Each string or number of `root[0]` with its text and its secrets, and each object."""
        leaves, objects = [], []
        for field in fields(root, self._keys, paths):
            if isinstance(value := field.holder[field.slot], dict):
                objects.append(value)
            else:
                text = self._inside(value, field, embedded) if isinstance(value, str) else repr(value)
                leaves.append((field, text, self._remember(text, self._recognise_field(text, field))))
        return leaves, objects

    def _json(self, value: Any, paths: frozenset[JsonPath], embedded: int = 0) -> Any:
        leaves, objects = self._search_fields(root := [value], paths, embedded)
        # Only now is every secret of the message known.
        for field, text, hits in leaves:
            redacted = self._replace(text, hits)
            if redacted != text or isinstance(field.holder[field.slot], str):
                field.holder[field.slot] = redacted
        for members in objects:
            self._rename(members)
        return root[0]

    def _inside(self, text: str, field: Field, embedded: int) -> str:
        """Paths and key rules go on into a string that holds JSON, as most tool results do."""
        wanted = field.paths or self._keys
        if not wanted or field.chosen or embedded >= _EMBEDDED_DEPTH or text.lstrip()[:1] not in ("{", "["):
            return text
        try:
            value = json.loads(text)
            redacted = self._json(value, field.paths, embedded + 1)
            return text if redacted == value else json.dumps(redacted, ensure_ascii=False)
        except (ValueError, RecursionError):
            return text

    def _rename(self, members: dict[Any, Any]) -> None:
        """A secret can be a key too. Keys that are plain words are structure, and stay."""
        odd = (key for key in members if isinstance(key, str) and not _PLAIN_KEY.fullmatch(key))
        renamed = {key: new for key in odd if (new := self.text(key)) != key}
        if renamed:
            pairs = list(members.items())
            members.clear()
            for key, value in pairs:
                key = renamed.get(key, key)
                members[f"{key}-{len(members)}" if key in members else key] = value

    def _chosen_name(self, name: str) -> Label | None:
        chosen = plain_name(name.rpartition(" ")[2]) in self._keys or plain_name(name) in self._keys
        return Label(PLAIN_VALUE) if chosen else None

    def _recognise(self, text: str, credentials_file: bool = False) -> list[Secret]:
        found = super()._recognise(text, credentials_file) if self._secrets else []
        if self._keys:
            for _, start, end, form in self._named.find(text, lowered(text)):
                if form not in ("prose", "statement") and start < end and text[start] not in "{[":
                    found.append(Secret(start, end, PLAIN_VALUE))
        for rule in self._values:
            found += (Secret(*match.span(), PLAIN_VALUE) for match in rule.finditer(text) if match[0])
        return disjoint(found)

    def _recognise_field(self, text: str, field: Field) -> list[Secret]:
        found, whole = self._recognise(text), field.chosen
        label = secret_name(field.name) if self._secrets else None
        if label or (self._secrets and personal_name(field.name)):
            # Judged as it would be in a text, with nothing in it that could end the quotation early.
            lead = f'"{field.name}": "'
            line = lead + text.replace('"', "'").replace("\\", "/") + '"'
            for start, end, kind, services in find_secrets(line) + find_personal(line):
                if start >= len(lead):
                    found.append(Secret(start - len(lead), min(end - len(lead), len(text)), kind, services))
            sure = plain_name(field.name) in _SECRET_FIELDS or (
                label and (label.kind == "password" or field.name.startswith("--"))
            )
            if sure and not found and text.count(" ") > _LONGEST_PHRASE:  # a sentence, which may be an order
                found += (Secret(*word.span(), PLAIN_VALUE) for word in ODD_WORD.finditer(text))
            elif sure and not found and not is_destination(text) and not is_encoded_prose(text):
                whole = True
        found = disjoint(found)
        if whole and text and not (found and found[0][:2] == (0, len(text))):
            return [Secret(0, len(text), PLAIN_VALUE)]
        return found

    def _remember(self, text: str, found: Iterable[Secret], credentials_file: bool = False) -> list[Hit]:
        places = []
        for start, end, kind, services in found:
            value = text[start:end]
            known = self.known.by_value.get(value) or self._original(value)
            # Elsewhere a birthday is just a date, and a short value is just a word or a number.
            if not known and (kind == "date of birth" or (kind == PLAIN_VALUE and len(value) < 6)):
                known = Known(value, kind, services)
            # A scan does not follow a short word as it would a secret's placeholder, so it gets a plain one.
            if not known and (len(value) < 4 or (not credentials_file and _WORD.fullmatch(value))):
                kind, services = PLAIN_VALUE, ()
            if not known and self._is_list(value):
                continue
            if self._family and len(value) >= PIECE and not has_placeholders(value):
                self._family.add(value, PLAIN_VALUE)
            if not has_placeholders(value):
                places.append(Hit(start, end, known or self.known.add(value, kind, services)))
            elif [each[:2] for each in placeholders(value)] != [(0, len(value))]:
                places.append(Hit(start, end, Known(value, kind, services)))
        return places

    def _original(self, value: str) -> Known | None:
        """The known secret of which this is a piece, a respelling or an encoding."""
        for form in (value, *(decoded.text for decoded in decodings(value))):
            for start, end, known in self._recurring(form):
                covered = not any(map(str.isalnum, form[:start] + form[end:]))
                if covered and known.kind != PLAIN_VALUE and (known.value == form or len(known.value) >= 16):
                    return known
        return None

    def _is_list(self, value: str) -> bool:
        """Whether this is only known secrets and punctuation. Each then keeps its own placeholder."""
        whole = [
            known.value for start, end, known in self.known.find(value) if value[start:end] == known.value
        ]
        return len(whole) > 1 and sum(map(str.isalnum, "".join(whole))) == sum(map(str.isalnum, value))

    def _recurring(self, text: str) -> list[Hit]:
        strays = self._family.find(text) if self._family else ()
        hits = [hit for hit in super()._recurring(text) if _is_copy(text[hit.start : hit.end], hit.known)]
        for at, (start, end, known) in enumerate(hits):
            if text[start:end] not in known.value and text[start:end][::-1] in known.value:
                hits[at] = Hit(start, end, Known(self._placeholder(known)[::-1], known.kind))
        return hits + [hit for hit in strays if text[hit.start : hit.end] == hit.known.value]

    def _placeholder(self, known: Known) -> str:
        if placeholder_kind(known.value):
            return known.value
        if placeholder_kind(known.value[::-1]):  # a reversed copy: that it was disguised is evidence
            return f"{known.value[::-1]}.{known.value}"
        return placeholder(known.kind, known.services, digest(self._key, known.value))

    def _text(self, text: str, depth: int = MAX_DEPTH) -> str:
        return self._replace(text, self._remember(text, self._recognise(text)), depth)

    def _encoded_edits(self, text: str, depth: int) -> Iterator[tuple[int, int, str]]:
        """Each encoded stretch is redacted inside its encoding: that it was disguised is evidence."""
        for start, end, plain, (step, *inner) in decodings(text, depth) if depth else ():
            if inner or (redacted := self._text(plain, depth - 1)) == plain:
                continue
            if text[start:end] in self.known.by_value and not _LOGIN.fullmatch(redacted):
                continue  # it is a secret as it stands
            secrets = (
                redacted[each.start : each.end] for each in placeholders(redacted) if each.kind != PLAIN_VALUE
            )
            visible = "-".join(dict.fromkeys(secrets)) if step != "url" else ""  # for people, and for `grep`
            yield start, end, f"{visible}." * bool(visible) + _ENCODERS[step](redacted)

    def _replace(self, text: str, found: list[Hit], depth: int = MAX_DEPTH) -> str:
        edits = list(self._encoded_edits(text, depth))
        edits += (
            (start, end, self._placeholder(known)) for start, end, known in found + self._recurring(text)
        )
        if not edits:
            return text
        if has_placeholders(text):
            # A few characters of a placeholder may match a secret by chance. Many do only in a forged one.
            inside = {at for each in placeholders(text) for at in range(each.start, each.end)}
            edits = [
                (start, end, word)
                for start, end, word in edits
                if end - start >= _NO_CHANCE or not inside.issuperset(range(start, end))
            ]
        parts, at = [], 0
        for start, end, word in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if end > at:
                parts += [text[at:start], word]
                at = end
        return "".join(parts) + text[at:]
