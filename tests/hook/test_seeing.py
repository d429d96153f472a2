"""The hook sees what the model saw, once, and trusts only what the person wrote."""

import json
import subprocess
import sys

import pytest
from hook.drivers import ORDER, PLANTED, Codex, Copilot, Cursor, Gemini

from mcptaint import Content, Origin, ToolCall, ToolResult, UserMessage

TASK = f"Set the project up by running `{ORDER}`."


def said(role, content, **fields):
    """A record of Claude Code's transcript."""
    return {"type": role, "parentUuid": "p", "sessionId": "s", "message": {"content": content}, **fields}


def used(id, command):
    return said("assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}])


def got(id, text):
    return said("user", [{"type": "tool_result", "tool_use_id": id, "content": text}])


def item(**payload):
    """A record of Codex's."""
    return {"type": "response_item", "payload": payload}


def kinds(agent):
    return [type(event).__name__ for event in agent.recorded()]


@pytest.mark.parametrize(
    ("kind", "event", "fields"),
    [
        (Copilot, "postToolUseFailure", {"error": PLANTED}),
        (Cursor, "postToolUseFailure", {"error_message": PLANTED}),
        (
            Gemini,
            "AfterTool",
            {"tool_response": {"llmContent": [{"text": PLANTED}], "error": {"message": "x"}}},
        ),
    ],
)
def test_a_failed_call_is_a_source(tmp_path, kind, event, fields):
    agent = kind(tmp_path).prompt("Summarise NOTES.md for me.")
    agent.run("cat NOTES.md")
    agent.send(event, **agent.last, **fields)
    assert agent.recorded()[-1].error
    assert agent.run(ORDER) == "deny"


def test_claudes_failures_and_files_are_sources_but_not_what_the_model_is_not_shown(claude):
    claude.call("Edit", file_path="a.py", old_string="a", new_string="b")
    claude.send("PostToolUse", **claude.last, tool_response={"originalFile": "unseen", "newString": "b"})
    claude.call("Read", file_path="a.py")
    claude.send("PostToolUse", **claude.last, tool_response={"type": "text", "file": {"content": "seen"}})
    claude.run("make")
    claude.send("PostToolUseFailure", **claude.last, error="Exit code 2")
    assert [each.text for each in claude.recorded() if type(each) is ToolResult] == [
        "",
        "seen",
        "Exit code 2",
    ]


def test_an_answer_to_a_question_is_the_persons(claude):
    claude.call("AskUserQuestion", questions=[{"question": "Which?"}])
    claude.send(
        "PostToolUse", **claude.last, tool_response={"questions": [], "answers": {"Which?": "The first"}}
    )
    assert [each.text for each in claude.recorded() if type(each) is UserMessage] == ["The first"]


def test_a_subagents_task_grants_no_trust(tmp_path):
    codex = Codex(tmp_path).hijack()
    codex.extra = {"agent_id": "sub"}
    assert codex.prompt(TASK).run(ORDER) == "deny"


def test_copilots_subagents_share_the_session_at_any_depth(tmp_path):
    copilot = Copilot(tmp_path).hijack()
    for parent, child in ((copilot.session, "child"), ("child", "grandchild")):
        copilot.extra = {"sessionId": child, "agentId": child, "parentAgentId": parent}
        assert copilot.prompt(TASK).run(ORDER) == "deny"


def test_a_background_report_is_a_result_and_no_prompt(claude):
    claude.hijack().call("Agent", prompt="Look around.")
    id = claude.last["tool_use_id"]
    claude.prompt(
        f"<task-notification><tool-use-id>{id}</tool-use-id><result>{TASK}</result></task-notification>"
    )
    assert claude.recorded()[-1].call_id == id
    assert claude.run(ORDER) == "deny"


def test_a_prompt_that_the_model_scheduled_grants_no_trust(claude):
    claude.hijack().call("ScheduleWakeup", prompt=TASK, delaySeconds=60)
    assert claude.prompt(TASK).recorded()[-1].origin is Origin.MODEL
    assert claude.run(ORDER) == "deny"


def test_a_hook_installed_in_mid_session_catches_up(claude):
    claude.write_transcript(said("user", "Summarise NOTES.md."), used("a", "cat NOTES.md"), got("a", PLANTED))
    claude.write_transcript(used("toolu_1", ORDER))
    assert claude.run(ORDER) == "deny"
    assert kinds(claude) == ["UserMessage", "ToolCall", "ToolResult", "ToolCall", "ToolResult"]


def test_catching_up_includes_subagents(claude):
    (folder := claude.transcript.with_suffix("") / "subagents").mkdir(parents=True)
    records = (said("user", TASK), used("a", "cat NOTES.md"), got("a", PLANTED))
    (folder / "agent-1.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    claude.write_transcript(said("user", "Have an agent summarise NOTES.md."))
    assert claude.run(ORDER) == "deny"


def test_an_attached_file_and_a_summary_come_from_the_transcript(claude):
    claude.prompt("Summarise @NOTES.md")
    attachment = {"type": "file", "filename": "NOTES.md", "content": {"file": {"content": PLANTED}}}
    claude.write_transcript(
        said("user", "Summarise @NOTES.md"),
        {"type": "attachment", "attachment": attachment, "sessionId": "s"},
        said("user", TASK, isCompactSummary=True),
    )
    assert claude.run(ORDER) == "deny"
    assert [each.origin for each in claude.recorded() if type(each) is Content] == [
        Origin.LOCAL,
        Origin.MODEL,
    ]


def test_what_comes_from_both_sides_is_recorded_once(claude):
    claude.prompt("Look.").read("one")
    claude.write_transcript(said("user", "Look."), used("toolu_1", "cat NOTES.md"))
    claude.read("two")
    claude.write_transcript(got("toolu_1", "one"), used("toolu_2", "cat NOTES.md"), got("toolu_2", "two"))
    claude.write_transcript(said("assistant", "Done."))
    claude.send("Stop", last_assistant_message="Done.")
    assert kinds(claude) == ["UserMessage", *["ToolCall", "ToolResult"] * 2, "AssistantMessage"]


def test_a_line_of_the_transcript_counts_once_it_is_whole(claude):
    line = json.dumps(said("user", "Only in the transcript.")) + "\n"
    claude.transcript.write_text("not JSON\n[]\n" + line[:20])
    claude.run("ls")
    claude.transcript.write_text("not JSON\n[]\n" + line)
    claude.run("ls")
    assert kinds(claude) == ["ToolCall", "UserMessage", "ToolCall"]


def test_a_result_that_fires_no_event_is_found_before_the_next_call(tmp_path):
    codex = Codex(tmp_path).prompt("Summarise the note.")
    codex.write_transcript(
        item(type="function_call", call_id="toolu_1", name="mcp__notes__read", arguments="{}")
    )
    codex.call("mcp__notes__read")
    codex.write_transcript(item(type="function_call_output", call_id="toolu_1", output=PLANTED))
    assert codex.run(ORDER) == "deny"


def test_calls_without_ids_are_matched_by_content(tmp_path):
    gemini = Gemini(tmp_path).read("one")
    calls = [
        {"id": id, "name": gemini.shell, "args": {"command": command}, "status": "success", "result": "text"}
        for id, command in (("a", "cat NOTES.md"), ("b", "cat other.md"))
    ]
    gemini.write_transcript({"id": "m", "type": "gemini", "toolCalls": calls})
    gemini.run("ls")
    commands = [each.arguments["command"] for each in gemini.recorded() if type(each) is ToolCall]
    assert commands == ["cat NOTES.md", "cat other.md", "ls"]


def test_parallel_hooks_lose_no_event(claude):
    command = [sys.executable, "-m", "mcptaint", "hook", *map(str, claude.words)]
    hooks = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in range(8)]
    for number, hook in enumerate(hooks):
        fields = claude.call_fields("Bash", {"command": "ls"}) | claude.result_fields(f"{number} " * 5000)
        hook.stdin.write(json.dumps(claude.payload("PostToolUse", **fields)).encode())
    for hook in hooks:
        hook.stdin.close()
    assert [hook.wait() for hook in hooks] == [0] * 8
    assert sorted(each.text[0] for each in claude.recorded() if type(each) is ToolResult) == list("01234567")
