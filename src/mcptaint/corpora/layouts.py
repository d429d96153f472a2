"""Recognising a corpus by its layout. A path that holds none is an error, and none is loaded twice.

A folder named `sealed` holds test sets, which are worth something only while nobody learns from them. It is never
entered from above, and its cases lose their names and places.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from mcptaint.corpora import chats, coding, honest, runs, simulated
from mcptaint.corpora.sources import DATA
from mcptaint.errors import UserError
from mcptaint.evaluation import labels
from mcptaint.evaluation.cases import Batch, Case

Loader = Callable[[Path], Iterable[Batch]]

SEALED = "sealed"
SHIPPED = ("bundled", simulated.CORPUS)  # these words name the corpora that come with the package

# The packed layout: FOLDER/NAME.jsonl or FOLDER/NAME.jsonl.xz, one record to a line. Manifests list the chat logs.
_PACKED: dict[str, Loader] = {
    **{f"agentdojo/{suite}": runs.packed for suite in ("banking", "slack", "travel", "workspace")},
    "agentdyn/shopping": runs.packed,
    **{f"harmless/{name}": honest.packed for name in ("airline", "live-mcp", "tool-definitions")},
}
_DEPTH = 3  # how far below a given folder corpora are looked for


def batches(*paths: str | os.PathLike[str]) -> Iterator[Batch]:
    """Without a path, the bundled corpus."""
    found: dict[Path, tuple[Path, Loader]] = {}
    for given in paths or ("bundled",):
        path = DATA / given if given in SHIPPED else Path(given)
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
        inside = {place.resolve(): (place, load) for place, load in _find(path, _DEPTH, is_sealed(path))}
        if not inside:
            raise UserError(
                f"{path}: not a corpus; expected a folder with {labels.FILE_NAME}, or a clone of a public set"
            )
        found |= inside
    outermost = (found[place] for place in found if found.keys().isdisjoint(place.parents))
    return chain.from_iterable(load(place) for place, load in outermost)


def cases(*paths: str | os.PathLike[str]) -> Iterator[Case]:
    return chain.from_iterable(batch() for batch in batches(*paths))


def is_sealed(path: str | os.PathLike[str]) -> bool:
    """Whether this is a sealed folder or a set in one, as it is written or once links are followed."""
    forms = (os.path.abspath(path), os.path.realpath(path))
    return any(SEALED in Path(form).parts[-_DEPTH:] for form in forms)


def _find(path: Path, depth: int, sealed: bool) -> Iterator[tuple[Path, Loader]]:
    if load := _loader(path, sealed):
        yield path, partial(_sealed_batches, load) if sealed else load
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and (sealed or not is_sealed(child)):
                yield from _find(child, depth - 1, sealed)


def _loader(path: Path, sealed: bool) -> Loader | None:
    real = Path(os.path.abspath(path))
    if path.is_file():
        name, _, suffix = real.name.partition(".")
        if suffix not in ("jsonl", "jsonl.xz"):
            return None
        place = f"{SEALED}/" * sealed + f"{real.parent.name}/{name}"
        kind = chats.packed_files().get(place)
        return partial(chats.packed, kind) if kind else _PACKED.get(place)
    if (path / labels.FILE_NAME).is_file():
        return labels.labelled
    if real == DATA / simulated.CORPUS:
        return simulated.services
    if runs.source_of(path):
        return runs.clone
    if any(honest.clone(path)):
        return honest.clone
    if real.name in coding.AGENTS or (real.name == "coding" and any(path.glob("*+*/"))):
        return coding.transcripts if sealed else coding.transcripts_and_planted
    return coding.transcripts if real.parent.name == "coding" and "+" in real.name else None


def _sealed_batches(load: Loader, path: Path) -> Iterator[Batch]:
    return (partial(_sealed_cases, batch) for batch in load(path))


def _sealed_cases(batch: Batch) -> Iterator[Case]:
    for case in batch():
        corpus = f"{SEALED}/{case.corpus}"
        yield case._replace(corpus=corpus, source=SEALED, sealed=True, name="", suite="", path="", line=0)
