"""The baseline file: findings that were reviewed and accepted, so that only new ones block.

A fingerprint, a count and tags for the sessions decide; the other fields are for the reviewer. No path, line or
time is stored, so the same findings always give the same file. Version 1 has no counts.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import replace

from mcptaint.errors import UserError
from mcptaint.files import read_text, write_atomically
from mcptaint.findings import Finding
from mcptaint.policy import BaselineEntry, Policy, session_tag
from mcptaint.text.terminal import safe

VERSION = 2
_KIND = "mcptaint-baseline"


def read_baseline(path: str | os.PathLike[str]) -> tuple[BaselineEntry, ...]:
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not a baseline: {error}") from None
    match document:
        case {"kind": str(kind), "version": int(version)} if kind == _KIND and version > VERSION:
            raise UserError(f"{path}: baseline version {version} needs a newer mcptaint")
        case {"kind": str(kind), "version": 1 | 2, "findings": list(entries)} if kind == _KIND:
            return tuple(_entry(entry, f"{path}: finding {n}") for n, entry in enumerate(entries, 1))
    raise UserError(f"{path}: not a baseline; write one with `mcptaint scan --write-baseline FILE`")


def _entry(written: object, place: str) -> BaselineEntry:
    if not isinstance(written, dict) or not isinstance(written.get("fingerprint"), str):
        raise UserError(f"{place} has no fingerprint")
    count, sessions = written.get("count"), written.get("sessions", [])
    if count is not None and (type(count) is not int or count < 1):
        raise UserError(f"{place}: count must be 1 or more")
    if not isinstance(sessions, list):
        raise UserError(f"{place}: sessions must be a list")
    return BaselineEntry(written["fingerprint"], count, tuple(map(str, sessions)))


def entries_to_replace(path: str) -> tuple[BaselineEntry, ...]:
    """What writing a baseline here would replace. `--write-baseline a.jsonl b.jsonl` must not cost the first log."""
    if path == "-":
        raise UserError("--write-baseline needs a file")
    try:
        return read_baseline(path) if os.path.isfile(path) and os.path.getsize(path) else ()
    except UserError:
        raise UserError(f"refusing to write over {path}: it is not a baseline that can be read") from None


def accept(findings: Iterable[Finding], policy: Policy, path: str) -> tuple[Policy, int]:
    """Write a baseline of what would block without one. Notes stay out: they may block one day.

    Returns the policy with the new baseline, and how many entries of its earlier one were dropped.
    """
    bare = replace(policy, baseline=())
    accepted = [finding for finding in findings if bare.blocks(finding._replace(accepted=False))]
    copies: dict[str, list[Finding]] = {}
    for finding in sorted(accepted, key=lambda each: (each.rule, each.fingerprint, each.message, each.value)):
        copies.setdefault(finding.fingerprint, []).append(finding)
    written = list(map(_written, copies.values()))
    document = {"kind": _KIND, "version": VERSION, "findings": written}
    write_atomically(path, json.dumps(document, indent=2) + "\n")
    kept = {entry for finding in accepted for entry in policy.entries_for(finding)}
    entries = tuple(_entry(entry, path) for entry in written)
    dropped = len(set(policy.baseline) - kept)
    return replace(policy, baseline=entries, files={**policy.files, "baseline": path}), dropped


def _written(copies: list[Finding]) -> dict[str, object]:
    first = copies[0]
    entry: dict[str, object] = {
        "fingerprint": first.fingerprint,
        "rule": first.rule,
        "message": safe(first.message),
        "value": safe(first.value),
    }
    if first.outcome:  # a definition is the same thing however many sessions list it
        entry["count"] = len({finding.incident for finding in copies})
        entry["sessions"] = sorted(set(map(session_tag, copies)))
    return entry
