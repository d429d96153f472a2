"""The redaction key of each run, which its recorders share through the state folder.

A key stays, so that a value can be traced in the run's recordings for as long as those do.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from mcptaint.live.record.backlog import Backlogs
from mcptaint.live.state import make_private, state_folder
from mcptaint.secrets.redaction import Redactor, digest
from mcptaint.secrets.shared import SharedRedactor, append_privately

_KEY_SIZE = 32
_DIGESTS_KEPT = (
    7 * 86400
)  # seconds after the last was added; with them, a secret can be searched for piece by piece


def run_redactor(run_id: str, warn: Callable[[str], None], **rules: Any) -> Redactor:
    """Takes the rules of `Redactor`. Without a state folder it has a key of its own."""
    alone = Redactor(os.urandom(32), **rules)
    if not alone.active:
        return alone
    try:
        _expire_digests(make_private(state_folder() / "keys"))
        # Everyone offers a key and the first line wins, which takes no lock.
        append_privately(path := _key_file(run_id), os.urandom(_KEY_SIZE).hex().encode() + b"\n")
        return SharedRedactor(_read_key(path), path.with_suffix(".digests"), **rules)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "it is damaged")
        warn(f"cannot share the redaction key ({reason}); placeholders will differ by server")
        return alone


def run_backlogs(run_id: str) -> Backlogs:
    return Backlogs(_key_file(run_id).with_suffix(".backlog"))


def stored_digests(value: str) -> set[str]:
    """How the value's placeholder ends, in each run that was recorded here."""
    digests = set()
    for path in state_folder().glob("keys/" + "?" * 32):
        with suppress(OSError, ValueError):
            digests.add(digest(_read_key(path), value))
    return digests


def _key_file(run_id: str) -> Path:
    return state_folder() / "keys" / sha256(run_id.encode(errors="replace")).hexdigest()[:32]


def _read_key(path: Path) -> bytes:
    with path.open() as lines:
        key = bytes.fromhex(lines.readline())
    if len(key) != _KEY_SIZE:
        raise ValueError
    return key


def _expire_digests(folder: Path) -> None:
    for path in folder.glob("*.digests"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _DIGESTS_KEPT:
                path.unlink()
