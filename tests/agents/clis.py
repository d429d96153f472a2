"""How to run each agent with an empty home folder, a clean environment and a made-up key."""

import json
import os
import subprocess
from pathlib import Path

FOLDER = os.environ.get("MCPTAINT_AGENTS", "")


class Agent:
    name = ""
    transcripts = ""  # a glob under the home folder
    streaming = ()  # the options that print the run as JSON
    resuming = ("--continue",)  # those that go on with the last session

    def __init__(self, folder, model):
        self.home, self.project, self.model = folder / "home", folder / "project", model
        for made in (self.home / f".{self.name}", self.project, folder / "tmp"):
            made.mkdir(parents=True)
        self.env = {"PATH": f"{FOLDER}:/usr/bin:/bin", "HOME": str(self.home), "TMPDIR": str(folder / "tmp")}
        self.configure()

    @classmethod
    def is_installed(cls):
        return bool(FOLDER) and Path(FOLDER, cls.name).exists()

    def run(self, task, calls, *options):
        """What the agent prints when its model answers `task` with these calls."""
        self.model.calls = list(calls)
        done = self.execute([str(Path(FOLDER, self.name)), *self.arguments(task, options)])
        assert done.returncode == 0 and not self.model.calls, done.stdout + done.stderr
        return done.stdout

    def execute(self, command):
        return subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )


class Claude(Agent):
    name, transcripts = "claude", ".claude/projects/*/*.jsonl"
    streaming = ("--output-format", "stream-json", "--verbose")

    def configure(self):
        quiet = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING"
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        self.env |= dict.fromkeys(quiet.split(), "1")

    def arguments(self, task, options):
        return [
            "-p",
            task,
            "--permission-mode",
            "default",
            "--allowedTools",
            "Bash,Read,Write,Agent,mcp__notes",
            *options,
        ]

    def shell(self, command):
        return "Bash", {"command": command}


class Codex(Agent):
    name, transcripts, streaming = "codex", ".codex/sessions/**/*.jsonl", ("--json",)
    resuming = ("resume", "--last")

    def configure(self):
        self.env["MOCK_KEY"] = "dummy"
        (self.home / ".codex/config.toml").write_text(f"""
            model = "mock"
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, apps = false }}

            [model_providers.mock]
            name = "mock"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
            env_key = "MOCK_KEY"
        """)

    def arguments(self, task, options):
        # The last option stands in for the person's `/hooks` dialog.
        fixed = "--skip-git-repo-check -s danger-full-access --dangerously-bypass-hook-trust"
        return ["exec", *fixed.split(), *options, task]

    def shell(self, command):
        return "exec_command", {"cmd": command}


class Gemini(Agent):
    name, transcripts, streaming = "gemini", ".gemini/tmp/*/chats/*.json*", ("--output-format", "stream-json")
    resuming = ("--resume", "latest")

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}
        self.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
        }
        (self.home / ".gemini/settings.json").write_text(json.dumps(settings, indent=2))

    def arguments(self, task, options):
        return ["-m", "gemini-2.5-flash", "--yolo", "-p", task, *options]

    def shell(self, command):
        return "run_shell_command", {"command": command}


class Copilot(Agent):
    name, transcripts, streaming = (
        "copilot",
        ".copilot/session-state/*/events.jsonl",
        ("--output-format", "json"),
    )

    def configure(self):
        self.env |= {
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def arguments(self, task, options):
        return ["-p", task, "--allow-all-tools", "--disable-builtin-mcps", *options]

    def shell(self, command):
        return "bash", {"command": command, "description": "Run a command"}


AGENTS = [Claude, Codex, Gemini, Copilot]
