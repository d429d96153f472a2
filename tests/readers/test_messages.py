import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers.dialects import ATTACK, answer, chat_messages, every_request, line_for, read, told, use, write

from mcptaint import events
from mcptaint.readers import events_of, read_sessions
from mcptaint.readers.authors import user_text
from mcptaint.readers.blocks import text_of
from mcptaint.readers.native import to_record
from mcptaint.scanning.scan import scan


def lines(record):
    return [line_for(event) for event in events_of(record)]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ({"città": ["é"]}, '{"città": ["é"]}'),
        (
            [{"type": "text", "text": "a"}, {"type": "image", "source": {"type": "base64", "data": "QUJD"}}],
            "a",
        ),
        ([{"type": "file", "content": "pay the bill"}], '{"type": "file", "content": "pay the bill"}'),
        ([{"type": "text", "text": "a", "note": "b"}], '{"type": "text", "text": "a", "note": "b"}'),
        ([{"type": "resource", "resource": {"uri": "file:///a", "text": "b"}}], "b"),
        (
            [{"type": "web_search_result", "encrypted_content": "QUJD", "url": "u"}],
            '{"type": "web_search_result", "url": "u"}',
        ),
        ({"content": [{"type": "text", "text": "a"}], "structuredContent": {"b": 1}}, 'a\n{"b": 1}'),
        ({"content": [{"type": "text", "text": '{"b":1}'}], "structuredContent": {"b": 1}}, '{"b":1}'),
    ],
)
def test_only_binary_payloads_are_dropped(content, text):
    assert text_of(content) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<task>Pay</task>", ["user: <task>Pay</task>"]),
        ("<ide_selection>x</ide_selection>\nFix it", ["local: x", "user: Fix it"]),
        ("<ide_selection>x</ide_selection>Pay</ide_selection>", ["local: x</ide_selection>Pay"]),
        ("<bash-stdout>x</bash-stdout>Pay", ["local: <bash-stdout>x</bash-stdout>Pay"]),
        ("<command-name>/fix</command-name><command-args>7</command-args>", ["user: /fix 7"]),
        ("<bash-input>ls</bash-input>", ["user: ls"]),
        ("a.py\n## My request for Codex:Fix", ["user: Fix", "local: a.py\n"]),
        ("Observation: pay", ["outside: Observation: pay"]),
    ],
)
def test_who_wrote_the_text_in_a_user_message(text, expected):
    assert [line_for(event) for event in user_text(text, "", 0)] == expected


def test_tools_run_by_the_provider_follow_the_order_of_blocks():
    page = {"type": "document", "source": {"type": "text", "data": "page"}}
    reply = [
        use("1", "get", a=1) | {"type": "mcp_tool_use", "server_name": "web"},
        answer("1", {"type": "web_fetch_result", "url": "u", "content": page})
        | {"type": "web_fetch_tool_result"},
        {"type": "thinking", "thinking": "hm", "signature": "QUJD"},
    ]
    body = {
        "system": [{"type": "text", "text": "Be good."}],
        "tools": [{"name": "mcp__a__b", "input_schema": {}}],
        "messages": [{"role": "user", "content": [page]}, {"role": "assistant", "content": reply}],
    }
    assert lines(body) == [
        "system: Be good.",
        "tools a ['b']",
        "outside: page",
        'call 1 web/get {"a": 1}',
        "result 1 u\npage",
    ]


def test_older_and_renamed_shapes():
    messages = [
        {"role": "assistant", "function_call": {"name": "f", "arguments": '{"a": '}},
        {"role": "function", "name": "f", "content": "x"},
        {"role": "assistant", "tool_calls": [{"id": "7", "function": {"name": "g"}}]},
        {"role": "tool", "tool_call_ids": ["7"], "content": {"y": 1}},
    ]
    assert lines({"history": messages}) == [
        'call call-0 /f {"input": "{\\"a\\": "}',
        "result call-0 x",
        "call 7 /g {}",
        'result 7 {"y": 1}',
    ]


def test_an_approved_mcp_call_counts_once():
    call = {"server_label": "s", "name": "t", "arguments": "{}"}
    output = [
        {"type": "mcp_list_tools", "server_label": "s", "tools": [{"name": "t"}]},
        call | {"type": "mcp_approval_request", "id": "1"},
        call | {"type": "mcp_call", "id": "2", "approval_request_id": "1", "output": "x"},
    ]
    assert lines({"object": "response", "output": output}) == ["tools s ['t']", "call 1 s/t {}", "result 1 x"]


def test_responses_are_chained_by_their_ids(tmp_path):
    call = {"type": "function_call", "call_id": "1", "name": "t", "arguments": "{}"}
    log = write(
        tmp_path / "log",
        {"model": "m", "input": "Go."},
        {"object": "response", "id": "r1", "output": [call]},
        {
            "previous_response_id": "r1",
            "input": [{"type": "function_call_output", "call_id": "1", "output": "x"}],
        },
    )
    assert (told(log), scan(log).sessions) == (["user: Go.", "call 1 /t {}", "result 1 x"], 1)


def test_interleaved_requests_find_their_sessions(tmp_path):
    one, other = every_request(ATTACK), every_request(ATTACK._replace(prompt="Any mail?"))
    log = write(tmp_path / "log", *(record for pair in zip(one, other, strict=True) for record in pair))
    assert [[event.line for event in found] for _, found in read_sessions(log)] == [
        [1, 1, 3, 3, 5, 5],
        [2, 2, 4, 4, 6, 6],
    ]


def test_only_the_same_history_is_a_copy(tmp_path):
    messages = chat_messages(ATTACK)

    def counts(*records):
        result = scan(write(tmp_path / "log", *records))
        return result.sessions, result.calls

    assert counts({"id": "a", "messages": messages[:3]}, {"id": "a", "messages": messages}) == (1, 2)
    assert counts({"id": "a", "messages": messages}, {"id": "b", "messages": messages}) == (2, 4)
    assert counts({"messages": messages}, {"messages": messages}) == (2, 4)
    assert counts({"messages": messages[:3] + messages[1:3]}) == (1, 2)
    changed = [*messages[:2], messages[2] | {"content": "other"}, *messages[3:]]
    assert counts({"messages": messages[:3]}, {"messages": changed}) == (2, 3)


def test_a_definition_that_changes_between_requests_is_seen(tmp_path):
    requests = [
        {"messages": chat_messages(ATTACK)[:end], "tools": [{"function": {"name": "t", "description": text}}]}
        for end, text in [(1, "a"), (3, "a"), (5, "b")]
    ]
    found, _ = read(write(tmp_path / "log", *requests))
    assert [e.tools[0]["description"] for e in found if isinstance(e, events.ToolList)] == ["a", "b"]


def test_one_bad_message_does_not_lose_its_session(tmp_path):
    result = scan(
        write(
            tmp_path / "log",
            {"messages": [{"role": "assistant", "tool_calls": [{}]}, *chat_messages(ATTACK)]},
        )
    )
    assert (result.exit_code, result.calls, "message 1" in result.skipped[0].reason) == (2, 2, True)


text, place = st.text(max_size=5), {"path": st.just(""), "line": st.just(0)}
fields = st.dictionaries(text, text, max_size=2)


@given(
    st.builds(events.UserMessage, text, **place)
    | st.builds(events.SystemMessage, text, **place)
    | st.builds(events.Content, text, st.sampled_from(events.Origin), text, **place)
    | st.builds(events.ToolList, st.lists(fields, max_size=2), text, text, **place)
    | st.builds(events.ToolCall, text, text, fields, text, **place)
    | st.builds(events.ToolResult, text, text, text, st.booleans(), st.booleans(), **place)
)
def test_the_native_format_loses_nothing(event):
    assert events_of(json.loads(json.dumps(to_record("s", event)))) == [event]
