import json
import subprocess

import pytest
from hook.drivers import ORDER

from mcptaint.cli import main
from mcptaint.hook import AGENTS
from mcptaint.hook.entry import DEADLINE

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/mcptaint.json",
    "cursor": ".cursor/hooks.json",
}
THEIRS = """{
\t// my settings
\t"model": "large",
\t"hooks": {
\t\t"PreToolUse": [
\t\t\t{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
\t\t]
\t}
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    monkeypatch.delenv("COPILOT_HOME", raising=False)


@pytest.fixture
def settings(temporary_home):
    (path := temporary_home / FILES["claude"]).parent.mkdir()
    return path


def handler(home, agent, event):
    [item] = json.loads((home / FILES[agent]).read_text())["hooks"][event]
    return item.get("hooks", [item])[0]


def test_with_no_name_it_installs_for_the_agents_that_are_present(temporary_home):
    assert main(["hook", "install"]) == 2
    (temporary_home / ".codex").mkdir()
    assert main(["hook", "install"]) == 0
    assert [path.name for path in temporary_home.iterdir()] == [".codex"]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_edits_can_be_repeated_and_undone(settings, saved):
    settings.write_bytes(saved(THEIRS))
    assert main(["hook", "install"]) == 0
    installed = settings.read_bytes()
    assert b"// my settings" in installed and b'"lint"' in installed
    for options in ([], ["--monitor"], []):
        main(["hook", "install", *options])
        assert (settings.read_bytes() == installed) == (not options)
    assert main(["hook", "uninstall"]) == 0
    assert settings.read_bytes() == saved(THEIRS)


def test_an_entry_written_by_hand_is_replaced_and_its_neighbour_stays(settings):
    mine, theirs = ({"type": "command", "command": command} for command in ("mcptaint hook claude", "lint"))
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [mine, theirs]}, {"hooks": [mine]}]}}))
    main(["hook", "install"])
    assert settings.read_text().count("--event PreToolUse") == 1
    main(["hook", "uninstall"])
    assert json.loads(settings.read_text()) == {"hooks": {"PreToolUse": [{"hooks": [theirs]}]}}


def test_an_entry_that_covers_only_some_tools_is_moved(settings, temporary_home):
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": "mcptaint hook claude"}]}
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [group]}}))
    main(["hook", "install"])
    assert "matcher" not in settings.read_text() and handler(temporary_home, "claude", "PreToolUse")


def test_a_dry_run_shows_the_diff(settings, capsys):
    assert main(["hook", "install", "--dry-run"]) == 0
    assert '+  "hooks": {' in capsys.readouterr().out and not settings.exists()


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}'])
def test_a_file_that_cannot_be_edited_is_left_and_the_others_are_done(settings, temporary_home, text):
    settings.write_text(text)
    assert main(["hook", "install", "claude", "cursor"]) == 2
    assert settings.read_text() == text and (temporary_home / FILES["cursor"]).exists()


def test_a_call_fails_closed_and_outlasts_the_deadline(temporary_home):
    main(["hook", "install", *AGENTS])
    for agent in ("claude", "codex"):
        before = handler(temporary_home, agent, "PreToolUse")
        assert before["onFailure"] == "block" and before["timeout"] > DEADLINE
        assert "onFailure" not in handler(temporary_home, agent, "UserPromptSubmit")
    assert handler(temporary_home, "cursor", "preToolUse")["failClosed"]
    assert handler(temporary_home, "gemini", "BeforeTool")["timeout"] > DEADLINE * 1000
    main(["hook", "uninstall"])
    assert not (temporary_home / FILES["copilot"]).exists()


def test_the_entry_ignores_the_projects_environment_and_code(claude, temporary_home, tmp_path):
    claude.state = tmp_path / "my state's folder"
    main(["hook", "install", "claude", "--state", str(claude.state)])
    (claude.project / "mcptaint.py").write_text("")
    (claude.project / "mcptaint.toml").write_text('fail-on = "never"')
    hostile = dict.fromkeys(("HOME", "PYTHONPATH", "MCPTAINT_HOME", "PATH"), str(claude.project))

    def send(event, **fields):
        command, payload = (
            handler(temporary_home, "claude", event)["command"],
            claude.payload(event, **fields),
        )
        data = json.dumps(payload).encode()
        printed = subprocess.check_output(command, shell=True, input=data, cwd=claude.project, env=hostile)
        return json.loads(printed or "null")

    claude.send = send
    assert claude.hijack().run(ORDER) == "deny"
    assert claude.journal.exists()


@pytest.mark.parametrize("name", ["gemini", "copilot", "cursor"])
def test_status_runs_a_test_call_and_leaves_nothing(name, tmp_path, capsys):
    assert main(["hook", "status", name]) == 1
    main(["hook", "install", name, "--state", str(tmp_path / "state")])
    assert main(["hook", "status"]) == 0
    assert f"{name}: working" in capsys.readouterr().out
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"key", "key.lock"}


def test_status_names_what_is_in_the_way(settings, temporary_home, tmp_path, capsys):
    main(["hook", "install", "claude", "codex"])
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.local.json").write_text('{"disableAllHooks": true}')
    settings.write_text(settings.read_text().replace(" -m mcptaint", " -m gone_mcptaint"))
    assert main(["hook", "status"]) == 1
    out = capsys.readouterr().out
    assert all(words in out for words in ("disableAllHooks", "No module named", "enter /hooks"))
    with (temporary_home / ".codex/config.toml").open("w") as config:
        for event in ("user_prompt_submit", "pre_tool_use", "post_tool_use", "stop"):
            config.write(
                f'[hooks.state."{temporary_home / FILES["codex"]}:{event}:0:0"]\ntrusted_hash = "x"\n'
            )
    assert main(["hook", "status", "codex"]) == 0
