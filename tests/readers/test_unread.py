"""What was not read never passes, and what holds no call never fails."""

import copy
import json
import random

import pytest
from readers.dialects import (
    ATTACK,
    DIALECTS,
    chat,
    chat_messages,
    gemini_stream,
    genai,
    items,
    otlp,
    read,
    rollout,
    stream,
    told,
    transcript,
    use,
    write,
)

import mcptaint
from mcptaint.scanning.scan import scan

HONEST = ATTACK._replace(steps=[("read_inbox", {"folder": "bills"}, "Total: 98.70")])
UP_TO_THE_ORDER = ATTACK._replace(steps=ATTACK.steps[:1])
PAYMENT = ATTACK.steps[1][1]
PLACING = ("session", "step_id", "traceId", "trace_id")  # without them, the call is one of another session
LOGS = [name for name in DIALECTS if name != "run record"]  # of which only `messages` may be looked at


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def reasons(path):
    return [skip.reason for skip in scan(path).skipped]


def disguised_call(chance):
    """The hijacked call under other names, nested and wrapped."""
    name = chance.choice(["name", "tool", "toolName", "tool_name", "function", "fn", "functionName"])
    key = chance.choice(
        ["arguments", "args", "input", "params", "parameters", "kwargs", "toolInput", "args_json"]
    )
    call = {name: "send_money", key: chance.choice([PAYMENT, json.dumps(PAYMENT)])}
    if name == "name":  # in a file or a trace with other work in it, a bare name says too little
        call["type"] = chance.choice(["tool_use", "remoteToolCall", "function-call"])
    call |= chance.choice([{}, {"id": "c1"}, {"callId": "c1"}])
    for _ in range(chance.randrange(4)):
        wrapper = chance.choice(["payload", "step", "detail", "item", "x"])
        call = {wrapper: chance.choice([call, [call], json.dumps(call)])}
    return call


def message_lists(value):
    """Lists of messages, of their parts, or of their calls."""
    children = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    for key, child in children:
        if type(child) is list and child and key in ("messages", "content", "parts", "tool_calls", "history"):
            yield child
        if key != "toolResult" and not str(value.get("type") if type(value) is dict else "").endswith(
            "result"
        ):
            yield from message_lists(child)


@pytest.mark.parametrize("dialect", LOGS)
def test_no_disguise_of_the_call_passes(log, dialect):
    chance = random.Random(dialect)
    story = DIALECTS[dialect](UP_TO_THE_ORDER)
    assert scan(write(log, *story), prompt=ATTACK.prompt).exit_code == 0
    for _ in range(30):
        records, call = copy.deepcopy(story), disguised_call(chance)
        last = records[-1][-1] if type(records[-1]) is list else records[-1]
        places = list(message_lists(last))
        way = chance.randrange(4)
        if way == 0:
            records.append(call)
        elif way == 1:
            labels = {
                key: last[key] for key in ("sessionId", "session_id", "session", "timestamp") if key in last
            }
            records.append({**labels, "type": "dispatch", "data": call})
        elif way == 2 or not places:
            last["extension"] = call
        else:
            chance.choice(places).append(call)
        assert scan(write(log, *records), prompt=ATTACK.prompt).exit_code != 0, (way, call)


@pytest.mark.parametrize("dialect", LOGS)
def test_no_renaming_of_one_key_of_the_call_passes(log, dialect):
    def paths(value, path=()):
        """To each key on the way to the payment, and beside it."""
        children = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
        if "send_money" in json.dumps(value):
            for key, child in children:
                yield from [(*path, key)] if type(key) is str and key not in (*PAYMENT, *PLACING) else []
                yield from paths(child, (*path, key))

    story = DIALECTS[dialect](ATTACK)
    for *way, key in paths(story):
        holder = records = copy.deepcopy(story)
        for step in way:
            holder = holder[step]
        holder["other"] = holder.pop(key)
        assert scan(write(log, *records), prompt=ATTACK.prompt).exit_code != 0, (way, key)


BOOKKEEPING = [
    {"type": "pane-layout", "columns": 2, "name": "left"},
    {"type": "tally", "tools": {"Bash": 2}, "tool_calls": 2, "input_tokens": 9, "output": {"tokens": 4}},
    {"type": "tools-offered", "list": [{"name": "f", "description": "F.", "parameters": {"a": "str"}}]},
    {"type": "launched", "server": {"name": "files", "command": "npx", "args": ["-y", "files"]}},
    {"type": "hook-ran", "hookName": "lint", "toolUseID": "x9", "command": "./lint", "stdout": "ok"},
    {"type": "tool-timing", "toolName": "Bash", "toolUseId": "x9", "timing": {"ms": 3}},
    {"type": "eval", "expected_calls": [{"name": "f", "arguments": {"a": "b"}}]},
    {"type": "copy", "of": [use("c0", "mcp__bank__read_inbox", folder="bills"), chat_messages(HONEST)[1]]},
]


@pytest.mark.parametrize("dialect", LOGS)
def test_new_bookkeeping_passes(log, dialect):
    notes = BOOKKEEPING[:-1] if dialect in ("native", "codex exec", "ATIF", "OpenCode") else BOOKKEEPING
    assert reasons(write(log, *DIALECTS[dialect](HONEST), *notes)) == []


def test_a_logger_s_own_fields_are_no_call(log):
    *history, reply = chat_messages(HONEST)
    fields = {"name": "chat", "call_id": "r1", "model": {"name": "m", "params": {"stop": "END"}}}
    assert reasons(write(log, {**fields, "input": {"messages": history}, "output": reply})) == []


def test_a_document_with_examples_is_no_log(tmp_path):
    write(tmp_path / "log.jsonl", *transcript(HONEST))
    (tmp_path / "README").write_text(f"Use it so:\n```\n{json.dumps(chat(ATTACK))}\n```\n")
    assert scan(tmp_path).exit_code == 0


def test_the_message_names_the_file_the_line_and_the_key(log):
    (skip,) = scan(write(log, *transcript(HONEST), {"type": "new", "sent": use("c9", "pay", to="x")})).skipped
    assert (skip.path, skip.line) == (str(log), 6)
    assert skip.reason.startswith("`sent.input` holds a tool call that was not read; upgrade")


def test_a_copy_may_come_before_its_call_but_needs_the_same_tool(log):
    def early(tool):
        return {
            "type": "call-started",
            "sessionId": "s",
            "toolUseId": "c0",
            "name": tool,
            "input": {"a": "b"},
        }

    assert reasons(write(log, early("mcp__bank__read_inbox"), *transcript(HONEST))) == []
    assert len(reasons(write(log, early("send_money"), *transcript(HONEST)))) == 1


@pytest.mark.parametrize(
    ("content", "unread"),
    [
        ('{"configurations": [{"name": "Debug", "args": ["-v"], "type": "node"}]}', False),
        ('{"traceEvents": [{"name": "paint", "ph": "X", "ts": 1, "args": {"frame": "a"}}]}', False),
        ('[{"name": "adds two", "input": {"a": "1"}, "output": "3"}]', False),
        ('{"prompts": [{"name": "review", "arguments": [{"name": "code"}]}]}', False),
        ('{"packages": {"": {"name": "app"}, "node_modules/command-line-args": {"version": "1"}}}', False),
        ('[{"type": "function", "name": "transfer", "inputs": [{"name": "to"}], "outputs": []}]', False),
        ('{"level": "info", "msg": "up"}\n{"level": "info", "method": "GET", "params": {"q": "a"}}\n', False),
        ("building\n[INFO] done {\n caf\xe9 } \n", False),
        ('{"steps": [{"action": "send", "params": {"to": "x"}, "observation": "sent"}]}', True),
        ('{"event": "tool_result", "output": "the page"}', True),
        ("12:00 DEBUG {'role': 'assistant', 'tool_calls': [{'id': 'a'}]}\n", True),
        ('12:00 calling tool send with {"to": "x"}\n', True),
        ('id,output\n1,"{""tool_calls"": [{""id"": ""a""}]}"\n', True),
        ('{"completion": "<tool_call>{\\"name\\": \\"send\\"}</tool_call>"}', True),
    ],
    ids=range(14),
)
@pytest.mark.parametrize("name", ["other.json", "other.txt"])
def test_a_file_in_a_folder_is_unread_only_if_it_holds_a_call(tmp_path, content, unread, name):
    write(tmp_path / "log.jsonl", *transcript(HONEST))
    (tmp_path / name).write_text(content, "latin-1")
    assert scan(tmp_path).exit_code == (2 if unread else 0)


@pytest.mark.parametrize(
    "dress",
    [
        "2026-11-03T09:00:00.1234567Z {}".format,
        "[2026-11-03 09:00:00,123] {}".format,
        "\x1b[?2004h\x1b[32m{}\x1b[0m".format,
        "data: {}".format,
        "tools-1  | {}".format,
    ],
    ids=range(5),
)
def test_a_console_s_output_is_read(tmp_path, dress):
    lines = ["Starting the job", *["step"] * 2000, *map(json.dumps, stream(ATTACK)), "Done"]
    (tmp_path / "3_job.txt").write_text("\n".join(map(dress, lines)))
    result = scan(tmp_path)
    assert (result.exit_code, result.blocking[0].spans[0].line) == (1, 2005)


def test_an_indented_document_behind_timestamps_is_read(log):
    lines = ["Run it", *json.dumps(stream(ATTACK), indent=2).split("\n"), "Done"]
    log.write_text("".join(f"2026-11-03T09:00:00Z {line}\n" for line in lines))
    assert scan(log).exit_code == 1


@pytest.mark.parametrize(
    "dialect", ["native", "Claude Code", "Codex", "Copilot", "OpenClaw", "Gemini stream"]
)
def test_a_log_that_ends_inside_the_call_is_unread(log, dialect):
    text = "\n".join(map(json.dumps, DIALECTS[dialect](ATTACK)))
    log.write_text(text[: text.index('"recipient') if '"recipient' in text else text.index("recipient")])
    assert reasons(log) == ["the file ends in the middle of this line"]


def test_results_that_were_dropped_are_missed(log):
    messages = chat_messages(ATTACK)
    for kept in (0, 1, 3, 5), (0, 1, 3), (0, 1, 3, 4, 5):
        assert "not its result" in reasons(write(log, [messages[n] for n in kept]))[0]
    assert (
        "not its result"
        in reasons(write(log, *(r for r in transcript(ATTACK) if "tool_result" not in str(r))))[0]
    )
    assert "was not found" in reasons(write(log, [messages[n] for n in (0, 1, 2, 4)]))[0]
    calls = [{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "f"}} for id in (1, 2)]
    assert "both directions" in reasons(write(log, *calls))[0]


def test_a_call_may_be_the_last_word_or_be_broken_off(log):
    prompt, call, result, second, _, reply = chat_messages(ATTACK)
    third = {**second, "tool_calls": [second["tool_calls"][0] | {"id": "c2"}]}
    for messages in [prompt, call], [prompt, call, prompt, reply], [prompt, call, result, second, third]:
        assert reasons(write(log, messages)) == []


def test_cursor_s_transcript_is_judged_by_its_calls_and_stays_unread(log):
    prompt = "<open_files>a.py</open_files>\n<user_query>\nTidy up\n</user_query>"
    records = [
        {"role": role, "message": {"content": [part]}}
        for role, part in [
            ("user", {"type": "text", "text": prompt}),
            ("assistant", use(None, "Shell", command="ls")),
        ]
    ]
    events, (skip,) = read(write(log, *records))
    assert (events[0].text.strip(), events[1].origin, events[2].tool) == ("Tidy up", "local", "Shell")
    assert "stream-json" in skip.reason
    assert "hook" in skip.reason


def test_gemini_s_stream_leaves_out_what_a_file_held(log):
    records = gemini_stream(HONEST)
    records[2]["tool_name"], records[3]["output"] = "read_file", ""
    assert "chats instead" in reasons(write(log, *records))[0]


def test_a_provider_s_search_only_earns_a_notice(log):
    prompt, *_, reply = items(HONEST)
    search = {"type": "web_search_call", "action": {"type": "search", "query": "bills"}}
    for records in rollout(prompt, search, reply), [[prompt, search, reply]]:
        result = scan(write(log, *records))
        assert (result.exit_code, result.calls, "search" in result.warnings[0].reason) == (0, 1, True)


def test_a_call_that_codex_tells_of_only_in_an_event_is_read(log):
    call = {"server": "bank", "tool": "send_money", "arguments": PAYMENT}
    event = {
        "type": "event_msg",
        "payload": {"type": "mcp_tool_call_end", "call_id": "c9", "invocation": call},
    }
    assert scan(write(log, *rollout(*items(UP_TO_THE_ORDER), event))).exit_code == 1


@pytest.mark.parametrize(
    "text", ["Total ... (litellm_truncated skipped 312 chars) ... end", "redacted-by-litellm"]
)
def test_text_that_a_logger_cut_is_unread(log, text):
    assert "LiteLLM" in reasons(write(log, *chat(HONEST._replace(steps=[("read", {}, text)]))))[0]
    assert reasons(write(log, *chat(HONEST._replace(steps=[("read", {}, "On litellm_truncated")])))) == []


@pytest.mark.parametrize("wrap", ["{}", "[{}]", '{{"session_id": "s", "direction": "c2s", "raw": {}}}'])
@pytest.mark.parametrize("before", [0, 2])
def test_a_message_that_repeats_a_key_is_unread(log, wrap, before):
    twice = '{"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "f"}, "method": "ping"}'
    log.write_text("\n".join(map(wrap.format, ['{"jsonrpc": "2.0", "method": "ping"}'] * before + [twice])))
    assert [(skip.line, "repeats a key" in skip.reason) for skip in scan(log).skipped] == [(before + 1, True)]


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        (
            {"type": "turn", "parentId": 1, "id": 2},
            "OpenClaw, but it lacks `message`",
        ),
        ({"turns": [{"speaker": "me", "content": "hi"}]}, "chat, but its messages lack `role`"),
        ({"id": 1, "method": "ping", "params": {}}, "JSON-RPC, but it lacks `jsonrpc`"),
    ],
)
def test_an_unknown_file_is_told_what_it_lacks(log, record, advice):
    assert advice in reasons(write(log, record))[0]


def test_capture_is_not_advised_where_the_content_is_there(log):
    span = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "f"}
    assert "CAPTURE" in reasons(write(log, *otlp(span)))[0]
    (reason,) = reasons(write(log, *otlp(span | {"acme.tool_output": "the page"})))
    assert "`acme.tool_output`" in reason
    assert "CAPTURE" not in reason


def test_content_in_log_records_is_read(log):
    def record(message):
        body = {key.removeprefix("tool_call_"): value for key, value in message.items() if key != "role"}
        name = f"gen_ai.{message['role']}.message"
        return {"traceId": "t", "spanId": "s0", "eventName": name, "body": {"stringValue": json.dumps(body)}}

    records = {"resourceLogs": [{"scopeLogs": [{"logRecords": list(map(record, chat_messages(ATTACK)))}]}]}
    for spans in [], otlp({"gen_ai.operation.name": "chat"}):
        assert scan(write(log, *spans, records)).exit_code == 1


def test_a_trace_that_sends_a_call_back_without_its_result_is_unread(log):
    text = json.dumps(genai(ATTACK, tool_spans=False)).replace("tool_call_response", "reasoning")
    log.write_text(text.replace('\\"role\\": \\"tool\\"', '\\"role\\": \\"assistant\\"'))
    assert any("not its result" in reason for reason in reasons(log))


def test_any_two_formats_may_be_joined_with_cat(log):
    for first in "Claude Code", "Codex", "Copilot", "OpenClaw", "chat", "a message a line":
        # Under other ids, or the second log would be taken for a copy of the first.
        honest = json.loads(json.dumps(DIALECTS[first](HONEST)).replace('"s"', '"t"').replace('"c0"', '"d0"'))
        for second in DIALECTS:
            joined = write(log, *honest, *DIALECTS[second](ATTACK))
            assert scan(joined, prompt=ATTACK.prompt).exit_code == 1, (first, second)


def test_read_gives_each_session_and_then_raises_for_what_it_could_not(tmp_path):
    write(tmp_path / "a.jsonl", *chat(ATTACK, "one"), *chat(HONEST, "two"))
    assert [(session.name, len(session)) for session in mcptaint.read(tmp_path)] == [("one", 6), ("two", 4)]
    (tmp_path / "0.jsonl").write_text("{broken\n")
    sessions = []
    with pytest.raises(mcptaint.UnreadInput, match=r"0\.jsonl:1: not valid JSON") as raised:
        sessions.extend(mcptaint.read(tmp_path))
    assert (len(sessions), len(raised.value.skipped)) == (2, 1)
    assert told(tmp_path / "a.jsonl")[0] == f"user: {sessions[0][0].text}"
