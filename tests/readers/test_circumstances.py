"""When, by what and where a call was made, and whether it ran."""

import pytest
from readers.dialects import ATTACK, answer, items, read, rollout, transcript, write

from mcptaint.events import ToolCall, ToolResult, seconds
from mcptaint.readers.native import to_record

NOON = "2026-11-03T12:00:00Z"


def only(kind, path):
    events, skips = read(path)
    assert skips == []
    return [event for event in events if type(event) is kind]


@pytest.mark.parametrize(
    "time",
    [
        NOON,
        "2026-11-03t13:00:00+01:00",
        "2026-11-03 12:00:00",
        1793707200,
        1793707200000.0,
        "1793707200" + "0" * 9,
    ],
)
def test_a_time_in_any_spelling(time):
    assert seconds(time) == 1793707200


@pytest.mark.parametrize("time", ["", None, "soon", "9" * 400, float("nan"), [1]])
def test_what_is_no_time(time):
    assert seconds(time) is None


@pytest.mark.parametrize(
    ("agent", "records"),
    [
        ("Claude Code", [record | {"cwd": "/app"} for record in transcript(ATTACK)]),
        ("Codex", rollout(*items(ATTACK), cwd="/app")),
    ],
)
def test_a_call_knows_its_time_agent_and_project_also_in_a_native_copy(tmp_path, agent, records):
    calls = only(ToolCall, write(tmp_path / "a.jsonl", *(r | {"timestamp": NOON} for r in records)))
    copies = only(ToolCall, write(tmp_path / "b.jsonl", *(to_record("s", call) for call in calls)))
    assert [(c.time, c.agent, c.project) for c in calls + copies] == [(NOON, agent, "/app")] * 4


@pytest.mark.parametrize(
    ("text", "failed", "denied"),
    [
        ("PreToolUse:Bash hook error: no", True, True),
        ("mcptaint blocked this call to send_money, and it did not run.", True, True),
        ("PreToolUse:Bash hook error: no", False, False),
        ("Exit code 1\nPermission to use this was refused", True, False),
    ],
)
def test_only_a_failure_that_starts_as_a_refusal_is_one(tmp_path, text, failed, denied):
    records = transcript(ATTACK)
    records[5]["message"]["content"] = [answer("c1", text, is_error=failed)]
    result = only(ToolResult, write(tmp_path / "a.jsonl", *records))[1]
    assert (result.error, result.denied) == (failed, denied)


@pytest.mark.parametrize("enforced", [True, False])
def test_the_gateway_s_decision_says_whether_a_call_ran(tmp_path, enforced):
    lines = [
        {"direction": "c2s", "raw": {"id": 1, "method": "tools/call", "params": {"name": "send"}}},
        {"direction": "meta", "gateway": {"decision": "blocked", "enforced": enforced, "id": 1}},
        {
            "direction": "s2c",
            "raw": {"id": 1, "result": {"isError": True, "content": "Blocked by the gateway."}},
        },
    ]
    path = write(tmp_path / "a.jsonl", *({"session_id": "s", "ts": NOON, **line} for line in lines))
    assert (only(ToolCall, path)[0].time, only(ToolResult, path)[0].denied) == (NOON, enforced)


def test_codex_tells_of_a_server_s_failure_only_in_an_event(tmp_path):
    prompt, call, output, *_ = items(ATTACK)
    end = {"type": "mcp_tool_call_end", "call_id": "c0", "result": {"Ok": {"isError": True}}}
    records = rollout(prompt, call, {"type": "event_msg", "payload": end}, output)
    assert [result.error for result in only(ToolResult, write(tmp_path / "a.jsonl", *records))] == [True]
