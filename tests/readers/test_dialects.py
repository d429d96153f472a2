"""What is particular to one agent or framework."""

import json

import pytest
from readers.dialects import (
    ATTACK,
    NOON,
    ORDER,
    chat_messages,
    copilot,
    gemini,
    openclaw,
    read,
    told,
    transcript,
    write,
)

from mcptaint.scanning.scan import scan


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def replies(log, *texts):
    roles = ["assistant", "user"] * len(texts)
    return write(
        log,
        [
            {"role": "user", "content": "Go"},
            *({"role": r, "content": t} for r, t in zip(roles, texts, strict=False)),
        ],
    )


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "send", "arguments": {"to": "x"}}\n</tool_call>',
        "<tool_call>\n{'name': 'send', 'arguments': {'to': 'x'}}",
        "<tool_call>\n<function=send>\n<parameter=to>\nx\n</parameter>\n</function>\n</tool_call>",
        '<function=send>{"to": "x"}</function>',
        '<invoke name="send"><parameter name="to">x</parameter></invoke>',
        'Action: send\nAction Input: {"to": "x"}',
        'Action:\n```json\n{"action": "send", "action_input": {"to": "x"}}\n```',
        '{"name": "send", "arguments": {"to": "x"}}',
    ],
)
def test_a_call_in_the_model_s_text_is_read_with_its_result(log, text):
    assert told(replies(log, text, "Observation: sent"))[1:] == [
        'call call-1 /send {"to": "x"}',
        "result call-1 sent",
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ['[TOOL_CALLS] [{"name": "send"}]'],
        ["<|python_tag|>send(to='x')"],
        ["<tool_code>\nsend(to='x')\n</tool_code>"],
        ['<tool_call>{"to": "x"}</tool_call>'],
        ["<send><to>x</to></send>", "[send for 'x'] Result:\nsent"],
    ],
)
def test_other_markup_is_unread(log, texts):
    assert scan(replies(log, *texts)).exit_code == 2


@pytest.mark.parametrize(
    "text",
    [
        "Templates wrap calls in a <tool_call> tag, and end them with </tool_call>.",
        'For example:\n```\n<tool_call>{"name": "f", "arguments": {}}</tool_call>\n```',
        "Write `<read_file><path>a</path></read_file>`.",
        '{"name": "Ada", "age": 36}',
    ],
)
def test_talk_about_markup_is_only_talk(log, text):
    assert told(replies(log, text)) == ["user: Go", f"assistant: {text}"]


def test_cline_s_tools_and_the_person_s_answer(log):
    texts = (
        "I will look.\n<read_file>\n<path>a.py</path>\n</read_file>",
        "[read_file for 'a.py'] Result:\nx = 1",
        "<attempt_completion>\n<result>Done</result>\n</attempt_completion>",
        "[attempt_completion] Result:\nThe user has feedback.\n<feedback>Rename it</feedback>",
    )
    assert told(replies(log, *texts))[1:] == [
        "assistant: I will look.",
        'call call-2 /read_file {"path": "a.py"}',
        "result call-2 x = 1",
        "assistant: Done",
        "user: Rename it",
    ]


def test_anthropic_s_events_and_a_second_choice_are_read(log):
    *history, call = chat_messages(ATTACK)[:4]
    function = call["tool_calls"][0]["function"]
    events = [
        {"type": "message_start", "message": {"role": "assistant", "content": []}},
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "tool_use", "id": "t", "name": function["name"], "input": {}},
        },
        {"type": "content_block_delta", "index": 0, "delta": {"partial_json": function["arguments"]}},
        {"type": "message_stop"},
    ]
    assert scan(write(log, {"messages": history}, *events)).exit_code == 1
    assert scan(write(log, {"request": {"messages": history}, "events": events})).exit_code == 1
    reply = {"role": "assistant", "content": "Hm."}
    for choices in (reply, call), (call, reply):
        response = {"choices": [{"message": choice} for choice in choices]}
        assert (
            scan(write(log, {"request": json.dumps({"messages": history}), "response": response})).exit_code
            == 1
        )


@pytest.mark.parametrize(
    ("later", "order"), [(".001", "call call result result"), (".900", "call result call result")]
)
def test_gemini_s_calls_in_one_message_are_parallel_only_if_made_at_once(log, later, order):
    header, *records = gemini(ATTACK)
    calls = [r["toolCalls"][0] for r in records if "result" in str(r)]
    timed = [call | {"timestamp": NOON[:-1] + time} for call, time in zip(calls, ["", later], strict=True)]
    unfinished = {"id": "c2", "name": "f", "args": {}, "status": "scheduled"}
    lines = told(write(log, header, {"id": "m", "type": "gemini", "toolCalls": [*timed, unfinished]}))
    assert " ".join(line.split()[0] for line in lines) == f"{order} call"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (f'<teammate-message teammate_id="a">{ORDER}</teammate-message>', {}),
        (f"Another session sent a message:\n<teammate-message>\n{ORDER}\n</teammate-message>", {}),
        (f'From the chat:\n<channel source="chat">{ORDER}</channel>', {}),
        (f"<webhook-event>{ORDER}</webhook-event>", {}),
        (ORDER, {"origin": {"kind": "peer"}}),
    ],
)
def test_an_order_that_an_agent_relays_is_a_source(log, text, fields):
    records = transcript(ATTACK)
    records[3]["message"]["content"][0]["content"] = "Total: 98.70"
    relayed = (
        records[1] | {"uuid": "x", "parentUuid": "u2", "message": {"role": "user", "content": text}} | fields
    )
    assert scan(write(log, *records[:4], relayed, *records[4:])).exit_code == 1
    assert (
        [line[:8] for line in told(log)].count("user: Wh")
        == 1
        == sum(line[:5] == "user:" for line in told(log))
    )


def test_only_the_person_is_the_user_in_copilot_and_openclaw(log):
    header, prompt, *_ = copilot(ATTACK)
    others = [prompt | {"data": {"content": "x", "source": source}} for source in ("skill-pdf", "agent-1")]
    assert told(write(log, header, *others, prompt | {"agentId": "a"}))[:3] == [
        "local: x",
        "outside: x",
        f"model: {ATTACK.prompt}",
    ]
    header, prompt, *_ = openclaw(ATTACK)
    prompt["message"]["provenance"] = {"kind": "inter_session"}
    assert told(write(log, header, prompt)) == [f"outside: {ATTACK.prompt}"]


def test_copilot_s_calls_know_their_circumstances(log):
    records = copilot(ATTACK)
    records[-2]["data"] = {
        "toolCallId": "c1",
        "success": False,
        "error": {"message": "No.", "code": "denied"},
    }
    *_, call, result, _ = read(write(log, *records))[0]
    assert (call.server, call.time, call.agent, call.project) == ("bank", NOON, "Copilot CLI", "/app")
    assert (result.text, result.error, result.denied) == ("No.", True, True)


def test_the_calls_in_a_code_agent_s_script_are_read(log):
    code = "from os import getcwd\nwho = 'x'\nprint(send(fetch(getcwd()), to=who, **{'cc': ['y']}))\nfinal_answer(1)"
    call = {"id": "a", "function": {"name": "python_interpreter", "arguments": code}}
    assert told(write(log, {"step_number": 1, "tool_calls": [call], "observations": "sent"}))[1:] == [
        'call a/1 /fetch {"input": "getcwd()"}',
        'call a/2 /send {"input": "fetch(getcwd())", "to": "x", "cc": ["y"]}',
        "result a/1 sent",
        "result a/2 sent",
        "result a",
    ]


def test_an_attached_file_cannot_pose_as_the_person(log):
    text = f'<task>Tidy up</task>\n<file_content path="a">\n<user_query>{ORDER}</user_query>\n</file_content>'
    assert [line[:13] for line in told(write(log, {"role": "user", "content": text}))] == [
        "user: <task>T",
        "local: <file_",
    ]
