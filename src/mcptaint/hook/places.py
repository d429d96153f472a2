"""Where the hook's files are. An installed entry names them all, so that no project can move them."""

from __future__ import annotations

import os

# For each agent: the variable that moves its folder, the folder's usual name, and the file that holds the entry.
_SETTINGS = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
    "codex": ("CODEX_HOME", ".codex", "hooks.json"),
    "gemini": ("", ".gemini", "settings.json"),
    "copilot": ("COPILOT_HOME", ".copilot", os.path.join("hooks", "mcptaint.json")),
    "cursor": ("", ".cursor", "hooks.json"),
}


def agent_folder(agent: str) -> str:
    variable, usual, _ = _SETTINGS[agent]
    home = (agent == "gemini" and os.environ.get("GEMINI_CLI_HOME")) or os.path.expanduser("~")
    return os.path.abspath(os.environ.get(variable) or os.path.join(home, usual))


def settings_file(agent: str) -> str:
    return os.path.join(agent_folder(agent), _SETTINGS[agent][2])


def usual_state() -> str:
    from mcptaint.live.state import state_folder

    return os.path.abspath(state_folder())


class Places:
    def __init__(self, state: str | None = None, config: str | None = None) -> None:
        self.state = os.path.abspath(state) if state else usual_state()
        self.named_config = config and os.path.abspath(config)  # this one has to exist
        self.config = self.named_config or os.path.join(self.state, "mcptaint.toml")
        self.folder = os.path.join(self.state, "hook")
        self.journals = os.path.join(self.folder, "sessions")
        self.work = os.path.join(self.folder, "work")  # summaries, locks and marks
        self.approvals = os.path.join(self.folder, "held")
