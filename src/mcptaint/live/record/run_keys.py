"""The redaction key of each run, which its recorders share through the state folder.

A key stays, so that a value can be traced in the run's recordings for as long as those do.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from mcptaint.live.record.backlog import Backlogs
from mcptaint.live.state import make_private, state_folder
from mcptaint.secrets.redaction import Redactor, digest
from mcptaint.secrets.shared import SharedRedactor, read_key


def run_redactor(run_id: str, warn: Callable[[str], None], **rules: Any) -> Redactor:
    """Takes the rules of `Redactor`. Without a state folder it has a key of its own."""
    alone = Redactor(os.urandom(32), **rules)
    if not alone.active:
        return alone
    try:
        make_private(state_folder() / "keys")
        return SharedRedactor(_key_file(run_id), **rules)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "it is damaged")
        warn(f"cannot share the redaction key ({reason}); placeholders will differ by server")
        return alone


def run_backlogs(run_id: str) -> Backlogs:
    return Backlogs(_key_file(run_id).with_suffix(".backlog"))


def stored_digests(value: str) -> set[str]:
    """How the value's placeholder ends, in each run that was recorded here."""
    digests = set()
    for path in state_folder().glob("keys/*"):
        with suppress(OSError, ValueError):
            digests.add(digest(read_key(path), value))
    return digests


def _key_file(run_id: str) -> Path:
    return state_folder() / "keys" / sha256(run_id.encode(errors="replace")).hexdigest()[:32]
