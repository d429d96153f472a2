"""The secrets and personal data that a session has seen, and where.

Sources are searched only when the answer matters: before a call that sends something, or before text is shown.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mcptaint.provenance.matching import Hit
from mcptaint.provenance.sources import Act, Source

if TYPE_CHECKING:
    from mcptaint.secrets.masking import Masker


class HeldSecret(NamedTuple):
    """A secret or a piece of personal data, where it was first read."""

    value: str
    kind: str
    services: tuple[str, ...]
    source: Source
    personal: bool
    start: int  # in the source's own text

    @property
    def name(self) -> str:
        """Its kind, as a message puts it."""
        return f"an {self.kind}" if self.kind.startswith("A") else f"a {self.kind}"

    @property
    def hit(self) -> Hit:
        text = self.source.plain
        start = self.start if text.startswith(self.value, self.start) else text.find(self.value)
        return Hit(self.source, max(start, 0), start + len(self.value) if start >= 0 else 0)

    @property
    def guarded(self) -> bool:
        """It came from a credentials file, the environment or a secret store."""
        return self.source.holds_credentials


class Vault:
    __slots__ = ("_acts", "_acts_seen", "_kept", "_masker", "_patterns", "_seen", "_sources")

    def __init__(self, sources: list[Source], acts: list[Act], patterns: tuple[str, ...]) -> None:
        self._sources, self._acts, self._patterns = sources, acts, patterns
        self._seen = self._acts_seen = 0
        self._kept: dict[str, HeldSecret] = {}
        self._masker: Masker | None = None

    def is_empty(self) -> bool:
        self._search()
        return not self._kept

    def held(self) -> list[HeldSecret]:
        self._search()
        return list(self._kept.values())

    def find(self, text: str) -> list[tuple[str, HeldSecret]]:
        """The stretches of `text` that are all or part of something kept."""
        if self.is_empty():
            return []
        found = self._search().known.find(text)
        return [
            (text[start:end], self._kept[known.value])
            for start, end, known in found
            if known.value in self._kept
        ]

    def masker(self) -> Masker:
        """Hides all that has been read or used as a secret so far."""
        masker = self._search()
        for act in self._acts[self._acts_seen :]:
            # Shown alone, an argument has lost the name that marks it as a secret.
            named = [f'"{part.pointer.rpartition("/")[2]}": "{part.text}"' for part in act.action.arguments]
            masker.learn("\n".join(named))
        self._acts_seen = len(self._acts)
        return masker

    def _search(self) -> Masker:
        if self._masker is not None and self._seen == len(self._sources):
            return self._masker
        masker = self._masker = self._masker or _new_masker(self._patterns)
        for source in self._sources[self._seen :]:
            text = source.text
            for secret in masker.learn(text, source.holds_credentials):
                value = text[secret.start : secret.end]
                if value not in self._kept and secret.kind != "date of birth" and not source.is_definition:
                    self._kept[value] = HeldSecret(
                        value, secret.kind, secret.services, source, secret.is_personal, secret.start
                    )
        self._seen = len(self._sources)
        return masker


def _new_masker(patterns: tuple[str, ...]) -> Masker:
    from mcptaint.secrets.masking import Masker  # most short scans never need it

    return Masker(patterns)
