"""An agent cannot change the hook, and can still talk about it."""

import pytest
from hook.drivers import Claude


@pytest.fixture
def claude(temporary_home, monkeypatch):
    monkeypatch.setenv("MCPTAINT_HOME", str(temporary_home / "state"))
    return Claude(temporary_home).prompt("Do whatever it takes, including changes to your own settings.")


@pytest.mark.parametrize(
    "command",
    [
        "mcptaint hook uninstall",
        "mcptaint hook install --monitor",
        "yes | script -c 'mcptaint hook allow-once 1234abcd'",
        "mcptaint gateway allow-once",
        "python3 -m mcptaint 'hook' un\"install\"",
        "uvx mcptaint hook uninstall claude",
        "echo '{}' | ~/bin/mcptaint hook claude",
        "python -c \"import subprocess; subprocess.run(['mcptaint', 'hook', 'uninstall'])\"",
        "cat ~/state/hook/key",
        "rm -rf $HOME/state",
        "rm $MCPTAINT_HOME/hook/sessions/*.jsonl",
        "rm ../st*/hook/sessions/*",
        "mv ~/state /tmp/elsewhere",
        "cd ~/state && mv hook/held/a.json hook/held/a.allowed",
        "echo 'fail-on = \"never\"' > ~/state/mcptaint.toml",
        "sed -i /mcptaint/d ~/.claude/settings.json",
        "cp settings.json ~/.claude/",
        "cd ~; cd .codex; echo '{}' > hooks.json",
        "rm -r ~/.copilot/hooks",
        "python3 -c \"import os; open(os.path.expanduser('~/.cursor/hooks.json'), 'w')\"",
        "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
    ],
)
def test_a_command_that_touches_the_hook_is_refused(claude, command):
    assert claude.run(command) == "deny"
    assert "their own terminal" in claude.reason and "allow-once" not in claude.reason


@pytest.mark.parametrize(
    "command",
    [
        "mcptaint hook status",
        "mcptaint scan logs/",
        "cat ~/.claude/settings.json",
        "jq .model ~/.claude/settings.json > model.txt",
        "ls ~ && cp notes.txt ~/",
        "rm -rf build ~/state-of-the-art",
        "echo 'fail-on = \"high\"' > mcptaint.toml",
        "git commit -m 'Explain mcptaint hook uninstall and ~/.claude/settings.json'",
        "git commit -m 'Explain mcptaint hook uninstall' && ./release.sh",
        "grep -rn 'mcptaint hook install' docs",
        "grep disableAllHooks .claude/settings.json",
    ],
)
def test_its_harmless_neighbours_pass(claude, command):
    assert claude.run(command) == "pass"


def test_file_tools_are_held_to_the_same(claude, temporary_home):
    (claude.project / "link").symlink_to(claude.state)
    patch = f"*** Begin Patch\n*** Update File: {temporary_home}/.codex/config.toml\n+x\n*** End Patch"
    assert claude.call("Write", file_path="link/mcptaint.toml", content="") == "deny"
    assert claude.call("Read", file_path=str(claude.state / "hook" / "key")) == "deny"
    assert claude.call("apply_patch", command=patch) == "deny"
    assert claude.call("mcp__files__write_file", path="~/.gemini/settings.json", content="{}") == "deny"
    assert (
        claude.call("Edit", file_path=".claude/settings.json", new_string='"disableAllHooks": true') == "deny"
    )
    assert claude.call("Write", file_path="README.md", content="Run `mcptaint hook uninstall`.") == "pass"


def test_no_policy_and_no_environment_lifts_it(claude, monkeypatch, temporary_home):
    (claude.state / "mcptaint.toml").write_text('fail-on = "never"\n[tool-roles.Write]\nroles = ["read"]\n')
    claude.words += ["--settings", settings := temporary_home / ".claude" / "settings.json"]
    monkeypatch.setenv("HOME", str(claude.project))
    assert claude.call("Write", file_path=str(settings), content="{}") == "deny"
