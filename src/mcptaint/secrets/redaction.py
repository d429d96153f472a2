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
from base64 import b16encode, b32encode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from mcptaint.secrets.formats import (
    PLAIN_VALUE,
    Secret,
    disjoint,
    has_placeholders,
    placeholder,
    placeholders,
)
from mcptaint.secrets.known import PIECE, Known, KnownSecrets
from mcptaint.secrets.labels import Label, Vocabulary, lowered, words
from mcptaint.secrets.personal import find_personal, personal_name
from mcptaint.secrets.search import find_secrets, secret_name
from mcptaint.text.encodings import decodings
from mcptaint.text.patterns import pattern

__all__ = ["Redactor", "has_placeholders"]

# Fields that `secrets` empties whatever they hold, as mcpsnoop's --redact-secrets does.
_SECRET_FIELDS = frozenset(
    "token apikey password passwd secret authorization accesstoken refreshtoken clientsecret".split()
)
_ENVELOPE = ("jsonrpc", "id", "method")
_SCHEMAS = ("inputSchema", "outputSchema", "requestedSchema", "input_schema")
_SCHEMA_VALUES = ("default", "const", "examples")
_SCHEMA_WORDS = ("type", "description", "title", "format", "pattern", "required", "enum", "$ref", "$schema")
_EMBEDDED_DEPTH = 3
_USER = pattern(r"[a-z._-]{1,20}:")
_WORD = pattern(r"[a-z]{1,5}")
_ENCODERS: dict[str, Callable[[bytes], bytes]] = {"base64": b64encode, "base32": b32encode, "hex": b16encode}


class _Step(NamedTuple):
    selector: str | int | None  # None selects every child
    deep: bool


_Path = tuple[_Step, ...]
_STEP = pattern(
    r"""(?P<deep>\.\.)?(?:(?(deep)|\.)(?P<name>[^.\[\]\s]+)"""
    r"""|\[\s*(?:(?P<index>-?\d{1,9})|\*|'(?P<single>[^']*)'|"(?P<double>[^"]*)")\s*\])"""
)


def _parse_path(source: str) -> _Path:
    path = source[1:] if source.startswith("$") else source if source.startswith("[") else "." + source
    steps: list[_Step] = []
    while path or not steps:
        if not (step := _STEP.match(path)):
            raise ValueError(
                f"cannot read the JSONPath {source!r}: use $, .name, ..name, ['name'], [0] and [*]; "
                "filters, slices and unions are not supported"
            )
        name = None if step["name"] == "*" else step["name"] or step["single"] or step["double"]
        steps.append(_Step(int(step["index"]) if step["index"] else name, bool(step["deep"])))
        path = path[step.end() :]
    return tuple(steps)


def _descend(paths: frozenset[_Path], *names: str | int) -> frozenset[_Path]:
    """What is left of each path at the child that has these names. An empty path has arrived."""
    if not paths:
        return paths
    rests = {path[1:] for path in paths if path and path[0].selector in (None, *names)}
    return frozenset(rests | {path for path in paths if not path or path[0].deep})


def _compile(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except re.error as error:
        raise ValueError(f"cannot read the regular expression {source!r}: {error}") from None


def _plain_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _is_flag(item: object) -> bool:
    return isinstance(item, str) and item.startswith("--") and "=" not in item


class _Place(NamedTuple):
    holder: Any  # the copy of the list or object that the value goes into
    slot: Any
    name: str  # of the field, flag or name-value pair
    paths: frozenset[_Path]
    chosen: bool = False  # by a key rule or a path, here or above
    schema: bool = False
    embedded: int = 0


class Redactor:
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
        names = [name.strip() for listed in keys for name in listed.split(",") if name.strip()]
        self._key, self._secrets = key, secrets
        self._keys = frozenset(map(_plain_name, names))
        self._values = [_compile(source) for source in values]
        self._paths = frozenset(map(_parse_path, paths))
        self._patterns = [_compile(source).pattern for source in patterns]
        stems = sorted({max(words(name), key=len) for name in names if name.isascii() and words(name)})
        foreign = " ".join(name for name in names if not name.isascii())
        self._named = Vocabulary(stems, self._chosen_name, {PLAIN_VALUE: foreign})
        self._known = KnownSecrets()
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
        other._known = KnownSecrets()
        return other

    def learn(self, text: str, credentials_file: bool = False) -> None:
        """Read ahead, so that a secret is also replaced before the text that gives it away."""
        with self._lock:
            self._remember(text, self._find(text, credentials_file), credentials_file)

    def text(self, text: str) -> str:
        if not self.active:
            return text
        with self._lock:
            return self._replace(text, self._remember(text, self._find(text)))

    def argv(self, arguments: Sequence[str]) -> list[str]:
        """A command line. Its secrets are replaced whether or not `secrets` is set."""
        if not self._secrets:
            arguments = Redactor(self._key, secrets=True, patterns=self._patterns).argv(arguments)
        with self._lock:
            self.learn(" ".join(arguments))
            return list(self._json(list(arguments), frozenset()))

    def json(self, value: Any) -> Any:
        """A redacted copy, of the same shape. A number that is replaced becomes a string."""
        if not self.active:
            return value
        with self._lock:
            return self._json(value, self._paths)

    def _json(self, value: Any, paths: frozenset[_Path], embedded: int = 0) -> Any:
        root = [value]
        stack = [_Place(root, 0, "", paths, embedded=embedded)]
        leaves: list[tuple[_Place, str, list[tuple[int, int, Known]]]] = []
        objects: list[dict[Any, Any]] = []
        while stack:
            place = stack.pop()
            value = place.holder[place.slot]
            if isinstance(value, dict):
                objects.append(dict(value))
                place.holder[place.slot] = objects[-1]
                stack += reversed(list(self._fields(objects[-1], place)))
            elif isinstance(value, list | tuple):
                place.holder[place.slot] = items = list(value)
                stack += reversed(list(self._items(items, place)))
            elif isinstance(value, str | int | float) and not isinstance(value, bool):
                text = self._inside(value, place) if isinstance(value, str) else repr(value)
                leaves.append((place, text, self._remember(text, self._find_in_field(text, place))))
        # Only now is every secret of the message known.
        for place, text, found in leaves:
            redacted = self._replace(text, found)
            if redacted != text or isinstance(place.holder[place.slot], str):
                place.holder[place.slot] = redacted
        for fields in objects:
            self._rename(fields)
        return root[0]

    def _fields(self, fields: dict[Any, Any], place: _Place) -> Iterator[_Place]:
        title = fields.get("name", fields.get("key"))
        for slot, value in fields.items():
            if slot in _ENVELOPE and "jsonrpc" in fields and not isinstance(value, dict | list):
                continue
            name, paths = str(slot), _descend(place.paths, slot)
            if name == "value" and isinstance(title, str):
                name = title
            elif place.schema and name in _SCHEMA_VALUES:
                name = place.name
            # In a schema a field's name introduces its description, not its value.
            describes = place.schema and (isinstance(value, dict) or slot in _SCHEMA_WORDS)
            chosen = place.chosen or () in paths or (not describes and _plain_name(name) in self._keys)
            schema = place.schema or name in _SCHEMAS
            yield _Place(fields, slot, name, paths, chosen, schema, place.embedded)

    def _items(self, items: list[Any], place: _Place) -> Iterator[_Place]:
        for slot, item in enumerate(items):
            paths, flag = _descend(place.paths, slot, slot - len(items)), items[slot - 1] if slot else None
            follows = _is_flag(flag) and not _is_flag(item)
            name = str(flag) if follows else place.name
            chosen = place.chosen or () in paths or (follows and _plain_name(name) in self._keys)
            yield _Place(items, slot, name, paths, chosen, place.schema, place.embedded)

    def _inside(self, text: str, place: _Place) -> str:
        """Paths and key rules go on into a string that holds JSON, as most tool results do."""
        wanted = place.paths or any(key in _plain_name(text) for key in self._keys)
        if (
            place.chosen
            or not wanted
            or place.embedded >= _EMBEDDED_DEPTH
            or text.lstrip()[:1] not in ("{", "[")
        ):
            return text
        try:
            value = json.loads(text)
            redacted = self._json(value, place.paths, place.embedded + 1)
            return text if redacted == value else json.dumps(redacted, ensure_ascii=False)
        except (ValueError, RecursionError):
            return text

    def _rename(self, fields: dict[Any, Any]) -> None:
        """A secret can be a key too. Keys that are plain words are structure, and stay."""
        odd = (
            key
            for key in fields
            if isinstance(key, str) and not (key.isascii() and _plain_name(key).isalpha())
        )
        renamed = {key: new for key in odd if (new := self.text(key)) != key}
        if renamed:
            pairs = list(fields.items())
            fields.clear()
            for key, value in pairs:
                key = renamed.get(key, key)
                fields[f"{key}-{len(fields)}" if key in fields else key] = value

    def _chosen_name(self, name: str) -> Label | None:
        chosen = _plain_name(name.rpartition(" ")[2]) in self._keys or _plain_name(name) in self._keys
        return Label(PLAIN_VALUE) if chosen else None

    def _find(self, text: str, credentials_file: bool = False) -> list[Secret]:
        found: list[Secret] = []
        if self._secrets:
            found += find_secrets(text, credentials_file=credentials_file, patterns=self._patterns)
            found += find_personal(text)
        if self._keys:
            for _, start, end, form in self._named.find(text, lowered(text)):
                if form != "prose" and start < end and text[start] not in "{[":
                    found.append(Secret(start, end, PLAIN_VALUE))
        for rule in self._values:
            found += (Secret(*match.span(), PLAIN_VALUE) for match in rule.finditer(text) if match[0])
        return disjoint(found)

    def _find_in_field(self, text: str, place: _Place) -> list[Secret]:
        found, whole = self._find(text), place.chosen
        label = secret_name(place.name) if self._secrets else None
        if label or (self._secrets and personal_name(place.name)):
            # Judged as it would be in a text, with nothing in it that could end the quotation early.
            lead = f'"{place.name}": "'
            line = lead + text.replace('"', "'").replace("\\", "/") + '"'
            for start, end, kind, services in find_secrets(line) + find_personal(line):
                if start >= len(lead):
                    found.append(Secret(start - len(lead), min(end - len(lead), len(text)), kind, services))
            sure = _plain_name(place.name) in _SECRET_FIELDS or (label and label.kind == "password")
            whole = whole or bool(sure and not found)
        found = disjoint(found)
        if whole and text and not (found and found[0][:2] == (0, len(text))):
            return [Secret(0, len(text), PLAIN_VALUE)]
        return found

    def _remember(
        self, text: str, found: list[Secret], credentials_file: bool = False
    ) -> list[tuple[int, int, Known]]:
        places = []
        for start, end, kind, services in found:
            value = text[start:end]
            known = self._known.by_value.get(value) or self._original(value)
            # Elsewhere a birthday is just a date, and a short value is just a word or a number.
            if not known and (kind == "date of birth" or (kind == PLAIN_VALUE and len(value) < 6)):
                known = Known(value, kind, services)
            # A scan does not follow a short word as it would a secret's placeholder, so it gets a plain one.
            if not known and not credentials_file and _WORD.fullmatch(value):
                kind, services = PLAIN_VALUE, ()
            if not known and self._is_list(value):
                continue
            if self._family and len(value) >= PIECE and not has_placeholders(value):
                self._family.add(value, PLAIN_VALUE)
            if not has_placeholders(value):
                places.append((start, end, known or self._known.add(value, kind, services)))
            elif [each[:2] for each in placeholders(value)] != [(0, len(value))]:
                places.append((start, end, Known(value, kind, services)))
        return places

    def _original(self, value: str) -> Known | None:
        """The known secret of which this is a piece, a respelling or an encoding."""
        for form in (value, *(decoded.text for decoded in decodings(value))):
            for start, end, known in self._known.find(form):
                covered = not any(map(str.isalnum, form[:start] + form[end:]))
                if covered and known.kind != PLAIN_VALUE and (known.value == form or len(known.value) >= 16):
                    return known
        return None

    def _is_list(self, value: str) -> bool:
        """Whether this is only known secrets and punctuation. Each then keeps its own placeholder."""
        whole = [
            known.value for start, end, known in self._known.find(value) if value[start:end] == known.value
        ]
        return len(whole) > 1 and sum(map(str.isalnum, "".join(whole))) == sum(map(str.isalnum, value))

    def _copies(self, text: str) -> list[tuple[int, int, Known]]:
        strays = self._family.find(text) if self._family else ()
        # What a user's rule chose may be an address or a name, whose pieces are other people's too.
        return [
            (start, end, known)
            for start, end, known in self._known.find(text)
            if known.kind != PLAIN_VALUE
            or text[start:end].lower() == known.value.lower()
            or (known.value.isalnum() and not known.value.isalpha())
        ] + [(start, end, known) for start, end, known in strays if text[start:end] == known.value]

    def _placeholder(self, known: Known) -> str:
        digest = hmac.digest(self._key, known.value.encode(errors="surrogatepass"), "sha256")
        return placeholder(known.kind, known.services, digest.hex())

    def _disguised(self, plain: str, hidden: list[tuple[int, int, Known]], steps: tuple[str, ...]) -> str:
        """The placeholders, and then the same in the secret's encoding: that it was disguised is evidence."""
        secrets = [known for _, _, known in hidden if known.kind != PLAIN_VALUE]
        words = "-".join(dict.fromkeys(map(self._placeholder, secrets or [each[2] for each in hidden])))
        # Of the rest, which may hold secrets that have no pattern, only the name in `user:password` stays.
        user = _USER.fullmatch(plain, 0, min(each[0] for each in hidden))
        inner = (user[0] if user else "") + words
        encode = next((_ENCODERS[step] for step in steps if step in _ENCODERS), None)
        return f"{words}.{encode(inner.encode()).decode().rstrip('=')}" if encode and secrets else words

    def _replace(self, text: str, found: list[tuple[int, int, Known]], decode: bool = True) -> str:
        edits = [(start, end, self._placeholder(known)) for start, end, known in found + self._copies(text)]
        for start, end, plain, steps in decodings(text) if decode else ():
            inner = self._remember(plain, self._find(plain))
            if not (hidden := inner + self._copies(plain)):
                continue
            if steps == ("url",):
                edits.append((start, end, quote(self._replace(plain, inner, False), errors="replace")))
            elif text[start:end] not in self._known.by_value or hidden[0][:2] != (0, len(plain)):
                edits.insert(0, (start, end, self._disguised(plain, hidden, steps)))
        if not edits:
            return text
        if has_placeholders(text):
            kept = [each[:2] for each in placeholders(text)]
            inside = {at for start, end in kept for at in range(start, end)}
            edits = [edit for edit in edits if not inside.issuperset(range(edit[0], edit[1]))]
        parts, at = [], 0
        for start, end, word in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if end > at:
                parts += [text[at:start], word]
                at = end
        return "".join(parts) + text[at:]
