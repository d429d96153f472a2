"""A pin holds a seal in place of each credential: its length and a digest, so that a change still shows.

Comparing needs no idea of what a credential looks like, so a pin means the same in every release.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from hashlib import sha256
from typing import Any

from mcptaint.secrets.formats import Secret, disjoint, placeholders
from mcptaint.secrets.search import find_secrets, secret_name

# Pin files store this form. The second stands for a log's placeholder, whose secret was never seen.
_SEAL = re.compile(r"\[sealed: (?:(\d{1,9}) characters, sha256 [0-9a-f]{2,32}|redacted)\]")
_REDACTED = "[sealed: redacted]"
_GUESSABLE = 20  # a shorter value could be found from its digest, and gets a single byte of it
_EXAMPLES = ("default", "const", "examples", "enum")


def seal(value: str) -> str:
    digest = sha256(value.encode(errors="surrogatepass")).hexdigest()
    return f"[sealed: {len(value)} characters, sha256 {digest[: 2 if len(value) < _GUESSABLE else 32]}]"


def sealed(
    definition: Mapping[str, Any], credentials: Collection[str] = (), *, from_log: bool = False
) -> dict[str, Any]:
    """A copy without the secrets that can be recognised, and without `credentials`. A log may be redacted."""

    def hide(text: str, name: str) -> str:
        redacted = {secret[:2] for secret in placeholders(text) if from_log}
        # A server that writes a seal itself could later swap it for the text that it stands for.
        places = [found.span() for found in _SEAL.finditer(text)] + list(redacted)
        places += [found.span() for value in credentials for found in re.finditer(re.escape(value), text)]
        parts, at = list[str](), 0
        for start, end, _, _ in disjoint([Secret(*place, "") for place in places + _secrets(text, name)]):
            parts += text[at:start], _REDACTED if (start, end) in redacted else seal(text[start:end])
            at = end
        return "".join(parts) + text[at:]

    return dict(_mapped(definition, hide))


def sealed_like(definition: Mapping[str, Any], pin: Mapping[str, Any]) -> Mapping[str, Any]:
    """`definition`, with the pin's own text for each string that differs from it only by being unsealed."""
    if not (forms := [text for text in _strings(pin) if _SEAL.search(text)]):
        return definition
    return dict(
        _mapped(definition, lambda text, name: next((f for f in forms if _fits(text, name, f)), text))
    )


def _fits(text: str, name: str, form: str) -> bool:
    at = done = 0
    for found in _SEAL.finditer(form):
        if not text.startswith(plain := form[done : found.start()], at):
            return False
        at, done = at + len(plain), found.end()
        if found[1] and seal(text[at : at + int(found[1])]) == found[0]:
            at += int(found[1])
            continue
        # Where either side comes from a redacted log, all that can be said is that both have a secret here.
        ends = {secret.start: secret.end for secret in placeholders(text)}
        ends |= {} if found[1] else dict(_secrets(text, name))
        if at not in ends:
            return False
        at = ends[at]
    return text[at:] == form[done:]


def _secrets(text: str, name: str) -> list[tuple[int, int]]:
    lead = (
        f'"{name}": "' if secret_name(name) else ""
    )  # with its name in front, a password is told from a word
    found = find_secrets(f'{lead}{text}"' if lead else text)
    return [
        (start - len(lead), min(end - len(lead), len(text)))
        for start, end, _, _ in found
        if start >= len(lead)
    ]


def _mapped(value: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """`change` gets each string, with the name of the field or the argument that it is a value of."""
    if isinstance(value, Mapping):
        names = {key: name if key in _EXAMPLES else key for key in value}
        return {change(key, ""): _mapped(item, change, names[key]) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change, name) for item in value]
    return change(value, name) if isinstance(value, str) else value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _strings(item)
