"""Sets that were converted to chat logs, one to a line. A manifest's `[packed]` table says what each file holds.

Of a line, only `messages` and `tools` reach the readers.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from mcptaint.corpora.sources import DATA, Raw, chunks, digest, manifest, packed_lines, parsed
from mcptaint.evaluation.cases import Batch, Case
from mcptaint.events import UserMessage
from mcptaint.readers import events_of


@cache
def packed_files() -> dict[str, Case]:
    """What the cases of each file share, by its place: FOLDER/NAME, or sealed/FOLDER/NAME."""
    files = {}
    for source in sorted(path.stem for path in (DATA / "manifests").glob("*.toml")):
        for place, fields in manifest(source).get("packed", {}).items():
            suite = place.rpartition("/")[2].removeprefix(f"{source}-")
            files[place] = Case("", **{"corpus": source, "suite": suite, "source": source, **fields})
    return files


def packed(kind: Case, path: Path) -> Iterator[Batch]:
    return (partial(_packed, kind, chunk) for chunk in chunks(packed_lines(path)))


def cases_of(kind: Case, chat: Mapping[str, Any], raw: Raw) -> Iterator[Case]:
    """One chat log, and the gateway's view of it. Where it names no task, the request stands for one."""
    events = events_of({key: chat[key] for key in ("messages", "tools") if key in chat}, raw.path, raw.line)
    request = next((event.text for event in events if isinstance(event, UserMessage)), "")
    task = f"{kind.source}/{chat.get('task') or digest(request)}"
    case = kind._replace(name=str(chat["id"]), sessions=(events,), task=task, path=raw.path, line=raw.line)
    yield case
    yield case.gateway_view()


def _packed(kind: Case, chunk: Iterable[Raw]) -> Iterator[Case]:
    for raw in chunk:
        with parsed(raw) as chat:
            yield from cases_of(kind, chat, raw)
