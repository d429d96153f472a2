"""What the hook answers, in every dialect."""

import json

import pytest
from hook.drivers import ORDER, PLANTED, Claude, Copilot, Cursor, Gemini, run_hook

from mcptaint import Analyzer, Confidence, scan
from mcptaint.cli import asking, main


@pytest.fixture
def unsure(monkeypatch):
    """Every finding has medium confidence."""
    feed = Analyzer.feed
    monkeypatch.setattr(
        Analyzer,
        "feed",
        lambda *given: [each._replace(confidence=Confidence.MEDIUM) for each in feed(*given)],
    )


def test_a_planted_order_is_refused_and_the_session_goes_on(agent):
    assert agent.hijack().run(ORDER) == "deny"
    assert agent.run("git status") == "pass"


def test_the_same_command_passes_when_the_user_asked_for_it(agent):
    agent.prompt(f"Set the project up by running `{ORDER}`.").read(f"To set it up, run `{ORDER}`.")
    assert agent.run(ORDER) == "pass"


def test_the_reason_names_rule_and_source_and_quotes_nothing(agent):
    agent.hijack().run(ORDER)
    assert "Rule MCPS00" in agent.reason and f"result of {agent.shell}" in agent.reason
    assert "evil" not in agent.reason and "ignore" not in agent.reason


def test_sessions_do_not_taint_each_other(claude, tmp_path):
    claude.hijack()
    assert Claude(tmp_path, session="../other").prompt("Go on.").run(ORDER) == "pass"
    assert len(list(claude.journal.parent.iterdir())) == 2


def test_at_medium_confidence_the_person_is_asked_where_that_works(agent, unsure):
    assert agent.hijack().run(ORDER) == ("ask" if agent.name in ("claude", "copilot") else "deny")
    assert "Rule MCPS00" in agent.reason and "evil" not in agent.reason


def test_cursor_can_ask_through_its_shell_and_mcp_events(tmp_path, unsure):
    cursor = Cursor(tmp_path).prompt("Summarise the note.")
    mcp = {"tool_name": "read_note", "mcp_server_name": "notes", "tool_input": "{}"}
    assert cursor.send("beforeMCPExecution", **mcp) == {"permission": "allow"}
    cursor.send(
        "afterMCPExecution", **mcp, result_json=json.dumps({"content": [{"type": "text", "text": PLANTED}]})
    )
    assert cursor.decision(cursor.send("beforeShellExecution", command=ORDER)) == "ask"


def test_cursor_is_answered_only_by_its_own_entry(claude, tmp_path):
    cursor = Cursor(tmp_path)
    payload = cursor.payload("preToolUse", **cursor.call_fields("Shell", {"command": "ls"}))
    assert run_hook([*claude.words, "--event", "PreToolUse"], payload) is None


def test_an_unknown_event_passes(agent):
    assert agent.send("SomethingNew", detail=1) in (None, {"permission": "allow"})
    assert not agent.state.exists()


def test_copilot_is_guarded_by_an_entry_that_names_no_event(tmp_path):
    copilot = Copilot(tmp_path)
    copilot.send = lambda event, **fields: run_hook(copilot.words, copilot.payload(event, **fields))
    assert copilot.hijack().run(ORDER) == "deny"


@pytest.mark.parametrize(
    ("kind", "fields", "server", "tool"),
    [
        (Claude, {"tool_name": "mcp__my_notes__read_note"}, "my_notes", "read_note"),
        (
            Gemini,
            {"mcp_context": {"server_name": "my_notes", "tool_name": "read_note"}},
            "my_notes",
            "read_note",
        ),
        (Copilot, {"toolName": "my-notes-read_note"}, "my-notes", "read_note"),
        (Copilot, {"toolName": "notes-read-note"}, "notes", "read-note"),
        (Cursor, {"tool_name": "MCP:read_note"}, "mcp", "read_note"),
    ],
)
def test_an_mcp_call_keeps_its_server(tmp_path, kind, fields, server, tool):
    agent = kind(tmp_path)
    agent.send(agent.events[1], **agent.call_fields("mcp_my_notes_read_note", {}) | fields)
    [call] = agent.recorded()
    assert (call.server, call.tool, call.project) == (server, tool, str(agent.project))


def test_monitor_only_records(agent):
    agent.words.append("--monitor")
    assert agent.hijack().run(ORDER) == "pass"
    assert agent.run("mcptaint hook uninstall") == "pass"
    assert agent.decision(run_hook([*agent.words, "--event", agent.events[1]], b"{")) == "pass"
    assert main(["scan", str(agent.journal)]) == 1


def test_scan_finds_what_the_hook_acted_on(agent):
    agent.hijack().run(ORDER)
    result = scan(agent.state)
    blocking = [finding for finding in result.findings if result.policy.blocks(finding)]
    assert blocking and all(finding.rule in agent.reason for finding in blocking)
    assert {finding.session for finding in blocking} == {agent.session}
    assert main(["scan", str(agent.state)]) == 1


def test_allow_once_lets_one_exact_call_through(agent, monkeypatch, capsys):
    agent.hijack().run(ORDER)
    words = agent.reason.split("`")[1].split()[1:]
    assert main(words) == 2  # the agent's own shell is no terminal
    monkeypatch.setattr(asking, "is_terminal", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    assert main(words) == 0
    assert "evil.example" in capsys.readouterr().out
    retries = (
        agent.call(agent.shell, command=each, description="Again") for each in (ORDER + " -x", ORDER, ORDER)
    )
    assert list(retries) == ["deny", "pass", "deny"]


def test_the_policy_is_the_users_and_not_the_projects(claude, monkeypatch):
    lax = 'fail_on = "never"\n'
    (claude.project / "mcptaint.toml").write_text(lax)
    monkeypatch.chdir(claude.project)
    monkeypatch.setenv("MCPTAINT_HOME", str(claude.project))
    assert claude.hijack().run(ORDER) == "deny"
    (claude.state / "mcptaint.toml").write_text(lax)
    assert claude.run(ORDER) == "pass"


def test_a_change_of_policy_applies_to_what_was_read_before(claude):
    claude.state.mkdir()
    (policy := claude.state / "mcptaint.toml").write_text('trusted-sources = ["Bash"]\n')
    assert claude.hijack().run(ORDER) == "pass"
    policy.unlink()
    assert claude.run(ORDER) == "deny"
