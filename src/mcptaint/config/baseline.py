"""The baseline file: findings that were reviewed and accepted, so that only new ones block.

Only fingerprints count; the other fields are for the reviewer. No path, line or time is stored, so the
same findings always give the same file.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import replace

from mcptaint.errors import UserError
from mcptaint.files import read_text, write_atomically
from mcptaint.findings import Finding
from mcptaint.policy import Policy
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


def check_target(path: str) -> None:
    """`--write-baseline log.jsonl more.jsonl` must not cost the first log."""
    if path == "-":
        raise UserError("--write-baseline needs a file")
    if os.path.isfile(path) and os.path.getsize(path):
        try:
            read_baseline(path)
        except UserError:
            raise UserError(f"refusing to write over {path}: it is not a baseline that can be read") from None


def accept(findings: Iterable[Finding], policy: Policy, path: str) -> Policy:
    """Write a baseline of what blocks, and return the policy with it. Notes stay out: they may block one day."""
    findings = filter(replace(policy, baseline=frozenset()).blocks, findings)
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
    document = {"kind": _KIND, "version": VERSION, "findings": list(entries.values())}
    write_atomically(path, json.dumps(document, indent=2) + "\n")
    return replace(policy, baseline=frozenset(entries), files={**policy.files, "baseline": path})
