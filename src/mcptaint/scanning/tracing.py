"""Following one value through many sessions."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from mcptaint.analyzer import Analyzer
from mcptaint.findings import Span


class Trace(NamedTuple):
    """Where one session read a value, and the calls that it reached."""

    session: str
    spans: list[Span]

    def texts(self) -> list[str]:
        return [self.session, *(text for span in self.spans for text in span.texts())]

    def rewritten(self, rewrite: Callable[[str], str]) -> Trace:
        return Trace(rewrite(self.session), [span.rewritten(rewrite) for span in self.spans])


def trace_of(value: str, digests: Collection[str], analyzer: Analyzer) -> Trace | None:
    """For a scan to `observe`. `digests` are those with which the value's placeholders end."""
    spans = analyzer.trace(value, digests)
    return Trace(analyzer.mask(analyzer.session), spans) if spans else None
