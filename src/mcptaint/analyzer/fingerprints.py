"""A finding's identity. It comes from content alone, so that it survives a new recording.

A secret enters the first 24 digits by its kind and name only, which redaction keeps. The last 8 tell one value
from another as far as that helps nobody to guess it, and are zeros where they cannot.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from hashlib import sha256

from mcptaint.findings import ANY_VALUE, STEM
from mcptaint.secrets.formats import has_placeholders
from mcptaint.secrets.known import Known
from mcptaint.secrets.masking import Masker
from mcptaint.text.folding import fold
from mcptaint.text.patterns import pattern

_GUESSABLE = pattern(r"(?s).{0,9}|[\W\d]*|[a-z]{0,19}")
_GUESSED_KINDS = ("password", "secret", "token")
_LONG = 20  # characters


def fingerprint(rule: str, identity: Iterable[str], carried: Mapping[str, Known], masker: Masker) -> str:
    """`carried` holds the secrets in the call, by the text that stands for each there."""
    original = content = "\n".join((rule, *identity))
    secrets = set(carried.values())
    for written in sorted(carried, key=len, reverse=True):  # an identity is folded, so it no longer decodes
        for form in (written, " ".join(fold(written).split())):
            content = content.replace(form, "\0") if form else content
    for start, end, known in reversed(masker.known.find(content)):
        if end - start >= len(known.value):  # a piece that the call does not carry is a chance likeness
            content = f"{content[:start]}\0{content[end:]}"
            secrets.add(known)
    if not secrets:
        return _digest(content)
    stem = _digest("\n".join([content, *sorted(f"{known.kind}:{known.name}" for known in secrets)]))[:STEM]
    # A token that a call merely uses may be another in each run. Only where a secret is the point is its value.
    checks = sorted(filter(None, (_check(stem, known) for known in secrets))) if content != original else []
    return stem + (_digest("\n".join(checks))[: len(ANY_VALUE)] if checks else ANY_VALUE)


def _check(stem: str, known: Known) -> str:
    """What a value may give away: nothing if it is weak, and one byte if a person may have chosen it."""
    value = known.value
    if has_placeholders(value) or _GUESSABLE.fullmatch(value):
        return ""
    digest = _digest(stem + value)
    return digest[:2] if len(value) < _LONG or known.kind == "password" else digest


def former_fingerprints(rule: str, identity: Iterable[str], value: str, masker: Masker) -> list[str]:
    """Those that release 0.1.0 may have given. They depend on secrets, so they are compared and never shown.

    For a short secret, it hashed the masked text and one byte of the whole hash. It took more values for secrets.
    """
    content = "\n".join((rule, *identity))
    whole, masked = _digest(content), {masker.mask(content)}
    if 0 < len(value) < 2 * _LONG:
        masked.update(content.replace(fold(value), f"[secret: {kind}]") for kind in _GUESSED_KINDS)
    byte = bytes.fromhex(whole[:2])
    return [whole, *(sha256(_bytes(text) + byte).hexdigest()[:32] for text in sorted(masked - {content}))]


def _digest(text: str) -> str:
    return sha256(_bytes(text)).hexdigest()[:32]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
