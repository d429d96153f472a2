import json

import pytest
from readers.dialects import ATTACK, atif, native, otlp, told, write

from mcptaint.scanning.scan import scan

TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get"}
CONTENT = {"gen_ai.tool.call.arguments": '{"a": 1}', "gen_ai.tool.call.result": "x"}


def span(id, start, end, attributes, parent=None, trace="t"):
    ids = {"trace_id": trace, "span_id": id, "parent_span_id": parent}
    return {**ids, "start_time": start, "end_time": end, "attributes": attributes}


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        (TOOL, "CAPTURE_MESSAGE_CONTENT"),
        ({"gen_ai.operation.name": "chat"}, "CAPTURE_MESSAGE_CONTENT"),
        (
            {"openinference.span.kind": "TOOL", "input.value": "{}", "output.value": "__REDACTED__"},
            "HIDE_OUTPUTS",
        ),
        ({"gen_ai.input.messages": '[{"role": "us'}, "LENGTH_LIMIT"),
    ],
)
def test_a_trace_without_content_is_unread(tmp_path, attributes, setting):
    write(tmp_path / "other.jsonl", *native(ATTACK))
    write(tmp_path / "trace.json", *otlp(attributes))
    result = scan(tmp_path)
    assert result.exit_code == 2
    assert any(setting in skip.reason for skip in result.skipped)


def test_the_layers_of_one_call_are_one_call(tmp_path):
    mcp = {"mcp.method.name": "tools/call", "gen_ai.tool.name": "get", "server.address": "a.test"}
    spans = [
        span("1", 1, 9, TOOL),
        span("2", 2, 8, mcp, "1"),
        span("h", 3, 7, {}, "2"),
        span("3", 4, 6, mcp | CONTENT, "h"),
    ]
    assert told(write(tmp_path / "log", spans)) == ['call call-0 a.test/get {"a": 1}', "result call-0 x"]


def test_a_result_counts_from_its_end_and_a_conversation_covers_traces(tmp_path):
    attributes = TOOL | CONTENT | {"gen_ai.conversation.id": "c"}
    log = write(tmp_path / "log", span("2", 2, 3, attributes, trace="u"), span("1", 1, 9, attributes))
    assert [line[:13].strip() for line in told(log)] == [
        "call call-0 /",
        "call call-1 /",
        "result call-1",
        "result call-0",
    ]


def test_flattened_messages_are_in_the_order_of_their_numbers(tmp_path):
    attributes = {f"llm.input_messages.{n}.message.content": str(n) for n in (10, 2)}
    assert told(write(tmp_path / "log", *otlp(attributes))) == ["assistant: 2", "assistant: 10"]


def test_older_producers_use_events(tmp_path):
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": "Go"}},
        {"name": "gen_ai.choice", "attributes": {"message": json.dumps({"content": "No"})}},
    ]
    log = write(tmp_path / "log", span("1", 1, 2, {"gen_ai.system": "x"}) | {"events": events})
    assert told(log) == ["user: Go", "assistant: No"]


def test_a_trajectorys_subagent_comes_before_its_report(tmp_path):
    (parent,), (child,) = (
        atif(ATTACK._replace(steps=[("ask", {}, "report")])),
        atif(ATTACK._replace(prompt="Look", steps=[])),
    )
    parent["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "c"}]
    child["steps"].insert(
        0, parent["steps"][1] | {"is_copied_context": True, "step_id": 0, "observation": None}
    )
    parent["subagent_trajectories"] = [child | {"trajectory_id": "c"}]
    assert told(write(tmp_path / "log", parent))[1:5] == [
        "call c0 bank/ask {}",
        "model: Look",
        "assistant: Done.",
        "result c0 report",
    ]
