"""Secrets and personal data that were read earlier and now stand in a call: whole, in part or encoded."""

from __future__ import annotations

from typing import NamedTuple

from mcptaint.events import TRUSTED
from mcptaint.provenance.flows import Flow
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act
from mcptaint.provenance.vault import HeldSecret, Vault
from mcptaint.text.encodings import decodings
from mcptaint.text.folding import plain
from mcptaint.text.memo import memo
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action

# What a key looks like: whole, encoded, or spelled out. It starts at the sign before, which `re` can skip to.
_OPAQUE = pattern(
    r"[\W_](?:(?=[^\W_]{8})(?:[A-Za-z]++\d|\d++[A-Za-z]|[A-Za-z]{20})|(?<=%)[0-9A-F]{2}"
    r"|\w\b(?<!_.)(?:\W\w\b){7}|(?<= )\w{4}\b(?: \w{4}\b){3}(?<=[A-Z\d]))"
)


class Leak(NamedTuple):
    kept: HeldSecret
    flow: Flow
    written: str  # the stretch of the argument that carries it


def may_leak(action: Action, session: SessionState) -> bool:
    """Searching all that was read is the dearest step there is. Without a planted instruction, a call earns it only
    by holding something like a key, or in a session that has opened a credentials file.
    """
    if session.has_credentials or session.alarms or session.policy.secret_patterns:
        return True
    for argument in action.arguments:
        text = argument.text
        if len(text) > 7 and _is_opaque(text):
            return True
    return False


@memo(shortest=48)
def _is_opaque(text: str) -> bool:
    return _OPAQUE.search(f"_{text}") is not None  # the first word needs a sign too


def leaks_in(act: Act, vault: Vault) -> list[Leak]:
    if vault.is_empty():
        return []
    found: dict[str, Leak] = {}
    for argument in act.action.arguments:
        if argument.role == "ignored" or len(argument.text) < 4:
            continue
        for written, kept, steps in kept_in(argument.text, vault):
            source = kept.source
            if source.step < act.step and not (source.act and kept.value.lower() in source.act.folded):
                kind = "personal" if kept.personal else "secret"
                flow = Flow(kind, kept.hit, act, argument, source.origin is not TRUSTED, steps)
                found[kept.value] = Leak(kept, flow, written)  # a command's own word comes after the command
    return list(found.values())


def kept_in(text: str, vault: Vault) -> list[tuple[str, HeldSecret, tuple[str, ...]]]:
    """Each stretch of `text` that carries something kept, with the steps that disguise it."""
    found: list[tuple[str, HeldSecret, tuple[str, ...]]] = []
    for piece, kept in vault.find(text) or (vault.find(plain(text)) if "\\" in text or "&" in text else []):
        if _tells(piece, kept):
            turned = piece[::-1] in kept.value and piece not in kept.value
            found.append((piece, kept, ("reversal",) * turned + ("a part",) * (len(piece) < len(kept.value))))
    for decoded in decodings(text):
        for piece, kept in vault.find(decoded.text):
            if _tells(piece, kept):
                found.append((text[decoded.start : decoded.end], kept, decoded.steps))
    return found


def _tells(piece: str, kept: HeldSecret) -> bool:
    """A password may hold a word or a year; using that word elsewhere gives nothing away."""
    if len(piece) >= 0.8 * len(kept.value):
        return True
    if " " in piece.strip() and " " not in kept.value and len(piece) < 16:
        return False
    letters = piece.replace(" ", "").replace("-", "").replace("_", "")
    return len(letters) >= 16 or not (letters.isalpha() and letters[1:].islower())
