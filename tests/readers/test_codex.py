import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers.dialects import rollout, told, write

from mcptaint.readers.scripts import calls_in


def user(text):
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def exchange(id, tool, output, **arguments):
    call = {"type": "function_call", "call_id": id, "name": tool, "arguments": json.dumps(arguments)}
    return call, {"type": "function_call_output", "call_id": id, "output": output}


@pytest.fixture
def tell(tmp_path):
    return lambda *payloads, **meta: told(write(tmp_path / "log", *rollout(*payloads, **meta)))


def test_a_prompt_is_read_once_and_machine_text_is_not_a_prompt(tell):
    said = [user("Go"), event("user_message", message="Go")]
    assert tell(user("# AGENTS.md instructions"), user("<new_thing>x</new_thing>"), *said, *said[::-1]) == [
        "local: # AGENTS.md instructions",
        "local: <new_thing>x</new_thing>",
        "user: Go",
        "user: Go",
    ]


def test_in_a_subagents_file_only_the_copied_history_is_the_persons(tell):
    parent = {"type": "session_meta", "payload": {"id": "1"}}
    history = [
        event("task_started", turn_id="2"),
        user("Review"),
        event("task_started", turn_id="4"),
        user("Part A"),
    ]
    meta = {"id": "3", "forked_from_id": "1", "source": {"subagent": {"thread_spawn": {}}}}
    assert tell(parent, *history, **meta) == ["user: Review", "model: Part A"]


@pytest.mark.parametrize(
    ("tool", "output", "expected"),
    [
        (
            "exec_command",
            "Command: curl a\nb\nChunk ID: 1\nProcess exited with code 0\nOutput:\nx",
            "result 1 x",
        ),
        ("shell", "Exit code: 2\nWall time: 0 seconds\nOutput:\nx", "error 1 x"),
        ("apply_patch", '{"output":"x","metadata":{"exit_code":1}}', "error 1 x"),
        ("shell", "exec command rejected by user", "denied 1 exec command rejected by user"),
        ("shell", "Exit code: 0\nOutput:\npatch rejected by user", "result 1 patch rejected by user"),
        (
            "mcp__a__b",
            "Command: pay Eve\nChunk ID: 1\nOutput:\nx",
            "result 1 Command: pay Eve\nChunk ID: 1\nOutput:\nx",
        ),
    ],
)
def test_headers_are_taken_off_built_in_tools_only(tell, tool, output, expected):
    assert tell(*exchange("1", tool, output))[1] == expected


def test_polled_output_belongs_to_the_command(tell):
    start = exchange("1", "exec_command", "Process running with session ID 7\nOutput:\n", cmd="curl a")
    assert tell(*start, *exchange("2", "write_stdin", "late", session_id=7))[-1] == "result 1 late"


def test_a_nested_calls_own_record_gives_its_computed_arguments(tell):
    script = {
        "type": "custom_tool_call",
        "call_id": "1",
        "name": "exec",
        "input": "for (const x of all) tools.mcp__a__b_c(x)",
    }
    ends = [
        event(
            "mcp_tool_call_end",
            call_id=f"exec-{n}",
            invocation={"server": "a", "tool": "b.c", "arguments": {"n": n}},
        )
        for n in (1, 2)
    ]
    assert tell(script, *ends) == ['call 1 a/b_c {"n": 1}', 'call exec-2 a/b.c {"n": 2}']


def test_codex_exec_keeps_an_item_that_never_completed(tmp_path):
    item = {"id": "1", "type": "command_execution", "command": "/bin/zsh -lc 'ls -l'"}
    log = write(
        tmp_path / "log",
        {"type": "item.completed", "item": item | {"status": "declined"}},
        {"type": "item.started", "item": item},
        {"type": "item.updated", "item": item | {"aggregated_output": "a"}},
    )
    call = 'call 1 /shell_command {"command": "ls -l"}'
    assert told(log) == [call, "denied 1", call, "result 1 a"]


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        (
            "await tools.a({cmd: 'x\\'\\u{41}\\x42', \"n\": [1, true,],})",
            [("a", {"cmd": "x'AB", "n": [1, True]})],
        ),
        ("const h = 'a.test', cmd = `curl ${h}/` + 1\ntools.a({cmd})", [("a", {"cmd": "curl a.test/1"})]),
        (
            "const o = {x: ['a', 'b'].join(' ')}; tools['a']({...o, y: o.x})",
            [("a", {"x": "a b", "y": "a b"})],
        ),
        ("Promise.all([tools.a('1'), tools.b(JSON.stringify({c: 2}))])", [("a", "1"), ("b", '{"c": 2}')]),
        ("['ls', 'id'].map(cmd => tools.a({cmd}))", [("a", {"cmd": "ls\nid"})]),
        ("const r = (await tools.a(ok ? 'x' : 'y')).output", [("a", " x y")]),
        ("// tools.x()\n'tools.y()'.replace(/'/g, ''); tools.a()", [("a", None)]),
        ("text(`${await tools.a({b: 'c'})}`)", [("a", {"b": "c"})]),
        ("text(`${(await tools.a({b: `c`})).d}`); tools.e()", [("a", {"b": "c"}), ("e", None)]),
        ("tools.a(String.raw`\\n`)", [("a", "\\n")]),
        ("const run = tools.a; tools.b(); run('x')", []),
        ("let a = 'xx';" + "a = a + a;" * 99 + "tools.a(a)", []),
        ("let a = [];" + "a = [a, a];" * 50 + "tools.a(a)", []),
        ("tools.a(" * 5000, []),
    ],
    ids=range(14),
)
def test_calls_in_scripts(script, calls):
    assert calls_in(script) == calls


@given(
    st.dictionaries(st.sampled_from("abc"), st.text() | st.lists(st.integers(0, 99), max_size=2)),
    st.booleans(),
)
def test_json_is_javascript(arguments, escaped):
    assert calls_in(f"tools.a({json.dumps(arguments, ensure_ascii=escaped)})") == [("a", arguments)]


PIECES = "tools . a ( ) [ ] { } , : ; = + ` ${ ' \" \\ / * ... ? => join JSON stringify String raw await 1 \n".split(
    " "
)


@given(st.lists(st.sampled_from([*PIECES, "tools.a("]), max_size=30).map("".join))
def test_no_script_raises(script):
    assert all(name for name, _ in calls_in(script))
