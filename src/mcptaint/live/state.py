"""Where recordings and other state are kept. All that is created here is private to the user."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from mcptaint.errors import UserError
from mcptaint.files import make_folder


def state_folder() -> Path:
    """`MCPTAINT_HOME`, else the platform's usual place. It may not exist yet."""
    if home := os.environ.get("MCPTAINT_HOME"):
        return Path(home).expanduser()
    if os.path.isabs(base := os.environ.get("XDG_STATE_HOME", "")):
        return Path(base, "mcptaint")
    platform = sys.platform
    if platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local", "mcptaint")
    usual = "Library/Application Support" if platform == "darwin" else ".local/state"
    return Path.home() / usual / "mcptaint"


def sessions_folder() -> Path:
    return state_folder() / "sessions"


def make_private(folder: Path) -> Path:
    make_folder(folder)
    return folder


def find_log(name: str | None) -> str:
    """A path as it is, the recording with this session id, or without a name the newest recording."""
    folder = sessions_folder()
    if name is not None:
        recording = os.path.join(folder, f"{name}.jsonl")
        return recording if not os.path.exists(name) and os.path.isfile(recording) else name
    for path in sorted(folder.glob("*.jsonl"), key=os.path.getmtime, reverse=True):
        if path.stat().st_size:
            return str(path)
    raise UserError(f"no recording in {folder}; name a log, or make one with `mcptaint record`")
