"""The logs that agents, the hook and the recorder leave on this machine."""

from __future__ import annotations

import os
from glob import escape, glob

from mcptaint.errors import UserError
from mcptaint.hook.places import Places, agent_folder
from mcptaint.live.state import sessions_folder
from mcptaint.text.terminal import count

# Below each agent's own folder. Cursor's transcripts hold no results, so its sessions come from the hook alone.
_TRANSCRIPTS = {
    "claude": ("Claude Code", ["projects"]),
    "codex": ("Codex", ["sessions", "archived_sessions"]),
    "gemini": ("Gemini CLI", ["tmp/*/chats"]),
    "copilot": ("Copilot CLI", ["session-state/*/events.jsonl"]),
}
_ID = 8  # characters of a session's id, which is all that Gemini CLI puts in a file's name


def usual_logs() -> tuple[list[str], list[str]]:
    """The paths to read, and lines that say what was found and what was not."""
    paths, found, missing = [], [], []
    logged: dict[str, str] = {}
    for agent, (title, globs) in _TRANSCRIPTS.items():
        folder = agent_folder(agent)
        here = [
            path for each in globs for path in sorted(glob(os.path.join(escape(folder), *each.split("/"))))
        ]
        files = [file for path in here for file in _files(path)]
        logged[agent] = "\n".join(files)
        if files:
            paths += here
            found.append(f"Found {title}: {count(len(files), 'file')} in {folder}")
        else:
            missing.append(title)

    folder = Places().journals
    journals = _files(folder)
    own = [path for path in journals if not _has_transcript(path, logged) and os.path.getsize(path)]
    if journals:
        copies = len(journals) - len(own)
        repeated = f", and left out {copies:,} that add nothing to the transcripts" if copies else ""
        found.append(f"Found the hook's journals: {count(len(own), 'file')} in {folder}{repeated}")
    else:
        missing.append("the hook")
    if recordings := _files(folder := str(sessions_folder())):
        found.append(f"Found recordings: {count(len(recordings), 'file')} in {folder}")
    else:
        missing.append("the recorder")

    paths += [*own, *[folder] * bool(recordings)]
    if not paths:
        raise UserError(f"found no logs of {', '.join(missing)}; name a log or a folder of logs")
    return paths, found + [f"Found no logs of {', '.join(missing)}."] * bool(missing)


def _files(path: str) -> list[str]:
    if os.path.isfile(path):
        return [path]
    below = sorted(os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    # A folder that cannot be listed is left for the scan to report.
    return [path] if os.path.exists(path) and not os.access(path, os.R_OK | os.X_OK) else below


def _has_transcript(journal: str, logged: dict[str, str]) -> bool:
    agent, _, session = os.path.basename(journal).removesuffix(".jsonl").partition("-")
    return len(session) >= _ID and session[: _ID if agent == "gemini" else None] in logged.get(agent, "")
