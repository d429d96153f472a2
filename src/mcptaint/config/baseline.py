"""The baseline file: findings that were reviewed and accepted, so that only new ones block.

Only fingerprints count; the other fields are for the reviewer. No path, line or time is stored, so the
same findings always give the same file.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

from mcptaint.errors import UserError
from mcptaint.files import read_text
from mcptaint.findings import Finding
from mcptaint.text.terminal import safe

VERSION = 1
_KIND = "mcptaint-baseline"


def read_baseline(path: str | os.PathLike[str]) -> frozenset[str]:
    """The fingerprints in a baseline file."""
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not a baseline: {error}") from None
    match document:
        case {"kind": str(kind), "version": int(version)} if kind == _KIND and version > VERSION:
            raise UserError(f"{path}: baseline version {version} needs a newer mcptaint")
        case {"kind": str(kind), "version": 1, "findings": list(entries)} if kind == _KIND:
            for number, entry in enumerate(entries, 1):
                if not isinstance(entry, dict) or not isinstance(entry.get("fingerprint"), str):
                    raise UserError(f"{path}: finding {number} has no fingerprint")
            return frozenset(entry["fingerprint"] for entry in entries)
    raise UserError(f"{path}: not a baseline; write one with `mcptaint scan --write-baseline FILE`")


def render_baseline(findings: Iterable[Finding]) -> str:
    """The text of a baseline file that accepts `findings`."""
    # Of findings with one fingerprint the same one is kept, in whatever order the logs were read.
    ordered = sorted(findings, key=lambda finding: (finding.rule, finding.fingerprint, finding.message))
    entries = {
        finding.fingerprint: {
            "fingerprint": finding.fingerprint,
            "rule": finding.rule,
            "message": safe(finding.message),
            "value": safe(finding.value),
        }
        for finding in ordered
    }
    return (
        json.dumps({"kind": _KIND, "version": VERSION, "findings": list(entries.values())}, indent=2) + "\n"
    )
