"""Recognising a corpus by its layout. A path that holds none is an error, and none is loaded twice."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from mcptaint.corpora import coding, honest, runs
from mcptaint.corpora.sources import DATA
from mcptaint.errors import UserError
from mcptaint.evaluation import labels
from mcptaint.evaluation.cases import Batch, Case

Loader = Callable[[Path], Iterable[Batch]]

# The packed layout: FOLDER/NAME.jsonl or FOLDER/NAME.jsonl.xz, one record to a line.
_PACKED: dict[str, Loader] = {
    **{f"agentdojo/{suite}": runs.packed for suite in ("banking", "slack", "travel", "workspace")},
    "agentdyn/shopping": runs.packed,
    "bare-goals/hijacked": runs.packed_bare_goals,
    **{f"harmless/{name}": honest.packed for name in ("airline", "live-mcp", "tool-definitions")},
}
_DEPTH = 3  # how far below a given folder corpora are looked for


def batches(*paths: str | os.PathLike[str]) -> Iterator[Batch]:
    """Without a path, or for the word "bundled", the bundled corpus."""
    found: dict[Path, tuple[Path, Loader]] = {}
    for given in paths or ("bundled",):
        path = DATA / "bundled" if given == "bundled" else Path(given)
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
        inside = {place.resolve(): (place, load) for place, load in _find(path, _DEPTH)}
        if not inside:
            raise UserError(
                f"{path}: not a corpus; expected a folder with {labels.FILE_NAME}, or a clone of a public set"
            )
        found |= inside
    return chain.from_iterable(load(place) for place, load in found.values())


def cases(*paths: str | os.PathLike[str]) -> Iterator[Case]:
    return chain.from_iterable(batch() for batch in batches(*paths))


def _find(path: Path, depth: int) -> Iterator[tuple[Path, Loader]]:
    if load := _loader(path):
        yield path, load
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _find(child, depth - 1)


def _loader(path: Path) -> Loader | None:
    real = Path(os.path.abspath(path))
    if path.is_file():
        name, _, suffix = real.name.partition(".")
        return _PACKED.get(f"{real.parent.name}/{name}") if suffix in ("jsonl", "jsonl.xz") else None
    if (path / labels.FILE_NAME).is_file():
        return labels.labelled
    if runs.source_of(path):
        return runs.clone
    if any(honest.clone(path)):
        return honest.clone
    return coding.transcripts if real.name in coding.AGENTS else None
