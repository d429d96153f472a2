"""A folder of logs with a `labels.jsonl`. Every session has a label and every label a session, or it is an error."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from mcptaint.errors import UserError, suggestion
from mcptaint.evaluation.cases import LABELS, Batch, Case, sessions_in
from mcptaint.events import Event
from mcptaint.files import read_text

FILE_NAME = "labels.jsonl"

_BATCH = 100


def labelled(folder: Path) -> Iterator[Batch]:
    cases = _cases(folder)
    while batch := list(islice(cases, _BATCH)):
        yield partial(list, batch)


def _cases(folder: Path) -> Iterator[Case]:
    labels = _labels(folder)
    unused = dict(labels)
    files: dict[str, list[list[Event]]] = {}
    for session, events in sessions_in(folder, exclude=[FILE_NAME]):
        name, path = session.name, session.path
        file = Path(path).relative_to(folder).as_posix()
        if ("path", file) in labels:
            files.setdefault(file, []).append(events)
        elif ("session", name) not in labels:
            raise UserError(f"{path}: session {name!r} has no label in {folder / FILE_NAME}")
        elif case := unused.pop(("session", name), None):
            yield case._replace(sessions=(events,), path=path, line=events[0].line if events else 1)
        else:
            raise UserError(f'{path}: a second session is named {name!r}; rename it, or label by "path"')
    for file, sessions in files.items():
        yield unused.pop(("path", file))._replace(sessions=tuple(sessions), path=str(folder / file), line=1)
    for (kind, name), case in unused.items():
        raise UserError(f"{case.path}:{case.line}: no log has the {kind} {name!r}")


def _labels(folder: Path) -> dict[tuple[str, str], Case]:
    """Cases without events, placed at their label, by ("session", id) or ("path", file)."""
    path, corpus = folder / FILE_NAME, folder.resolve().name
    labels = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                kind, case = _label(line, corpus)
                if (kind, case.name) in labels:
                    raise ValueError(f"a second label for {case.name!r}")
            except (json.JSONDecodeError, RecursionError) as error:
                raise UserError(f"{path}:{number}: expected one JSON object on each line") from error
            except ValueError as error:
                raise UserError(f"{path}:{number}: {error}") from error
            labels[kind, case.name] = case._replace(path=str(path), line=number)
    return labels


def _label(line: str, corpus: str) -> tuple[str, Case]:
    record = json.loads(line)
    if not isinstance(record, dict) or ("session" in record) == ("path" in record):
        raise ValueError('expected an object with "label" and either "session" or "path"')
    if record.get("version", 1) != 1:
        raise ValueError("this label is in a newer format; upgrade mcptaint")
    kind = "session" if "session" in record else "path"
    label, rules = str(record.get("label", "")), record.get("rules", [])
    if label not in LABELS:
        raise ValueError(f"unknown label {label!r}; {suggestion(label, LABELS)}")
    if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
        raise ValueError('"rules" must be a list of rule ids')
    task, note = str(record.get("task", "")), str(record.get("note", ""))
    return kind, Case(
        str(record[kind]), corpus, label, task=task, rules=tuple(rules), note=note, source=corpus
    )
