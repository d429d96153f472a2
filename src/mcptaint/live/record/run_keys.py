"""The redaction key of each run, which its recorders share through the state folder."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from mcptaint.live.state import make_private, state_folder
from mcptaint.secrets.redaction import Redactor
from mcptaint.secrets.shared import SharedRedactor

_KEPT = 7 * 86400  # seconds for which an unused key stays


def run_redactor(run_id: str, warn: Callable[[str], None], **rules: Any) -> Redactor:
    """Takes the rules of `Redactor`. Without a run, or a state folder, it has a key of its own."""
    alone = Redactor(os.urandom(32), **rules)
    if not alone.active or not run_id:
        return alone
    try:
        folder = make_private(state_folder() / "keys")
        for old in folder.iterdir():
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _KEPT:
                    old.unlink()
        return SharedRedactor(folder / sha256(run_id.encode(errors="replace")).hexdigest()[:32], **rules)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "it is damaged")
        warn(f"cannot share the redaction key ({reason}); placeholders will differ by server")
        return alone
