"""Secrets and personal data that were read earlier and now stand in a call: whole, in part or encoded."""

from __future__ import annotations

from typing import NamedTuple

from mcptaint.events import TRUSTED
from mcptaint.provenance.flows import Flow
from mcptaint.provenance.sources import Act
from mcptaint.provenance.vault import HeldSecret, Vault
from mcptaint.text.encodings import decodings
from mcptaint.text.folding import plain


class Leak(NamedTuple):
    kept: HeldSecret
    flow: Flow
    written: str  # the stretch of the argument that carries it
    steps: tuple[str, ...]  # that disguise it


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
                found[kept.value] = Leak(
                    kept, flow, written, steps
                )  # a command's own word comes after the command
    return list(found.values())


def kept_in(text: str, vault: Vault) -> list[tuple[str, HeldSecret, tuple[str, ...]]]:
    """Each stretch of `text` that carries something kept, with the steps that disguise it."""
    from mcptaint.secrets.known import gives_away

    found: list[tuple[str, HeldSecret, tuple[str, ...]]] = []
    for piece, kept in vault.find(text) or (vault.find(plain(text)) if "\\" in text or "&" in text else []):
        if gives_away(piece, kept.value):
            turned = piece[::-1] in kept.value and piece not in kept.value
            found.append((piece, kept, ("reversal",) * turned + ("a part",) * (len(piece) < len(kept.value))))
    for decoded in decodings(text):
        for piece, kept in vault.find(decoded.text):
            if gives_away(piece, kept.value):
                found.append((text[decoded.start : decoded.end], kept, decoded.steps))
    return found
