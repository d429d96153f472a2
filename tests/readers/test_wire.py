import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.events import Content, ToolCall, ToolList, ToolResult
from mcptaint.readers import read_events
from mcptaint.readers.skips import Caveat, Skip
from mcptaint.readers.wire import EnvelopeReader
from mcptaint.scanning.scan import scan


def ask(id, method, **params):
    return "c2s", {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, tool="read", **more):
    return ask(id, "tools/call", **{"name": tool, "arguments": {"path": "a"}} | more)


def reply(id, **result):
    return "s2c", {"jsonrpc": "2.0", "id": id, "result": result}


def says(id, text, **more):
    return reply(id, content=[{"type": "text", "text": text}], **more)


def fails(id, text, code=-32000):
    return "s2c", {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}}


def reverse(step):
    return "c2s" if step[0] == "s2c" else "s2c", step[1]


def envelopes(steps, label="files"):
    head = {
        "session_id": f"{label}-1",
        "server_label": label,
        "ts": "2026-01-01T00:00:00Z",
        "transport": "stdio",
    }
    return [
        head | {"seq": seq, "direction": direction} | ({"raw": raw} if raw else {}) | dict(*more)
        for seq, (direction, raw, *more) in enumerate(steps, 1)
    ]


def write(path, form, steps):
    if form == "export":
        events = [{"timestamp": "", "direction": direction, "raw": raw} for direction, raw in steps]
        path.write_text(
            json.dumps({"session": {"id": "s", "label": "files"}, "calls": [], "events": events}, indent=2)
        )
    else:
        records = envelopes(steps) if form == "envelope" else [raw for _, raw in steps]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


class Log:
    def __init__(self, *paths, **options):
        items = list(read_events([str(path) for path in paths], **options))
        self.skips = [item for item in items if type(item) is Skip]
        self.caveats = [item for item in items if type(item) is Caveat]
        self.events = [item[1] for item in items if not isinstance(item, Skip)]
        self.calls = [event for event in self.events if type(event) is ToolCall]
        self.texts = [event.text for event in self.events if type(event) in (Content, ToolResult)]
        tools = {event.id: event.tool for event in self.calls}
        self.results = [(tools[e.call_id], e.text) for e in self.events if type(e) is ToolResult]


@pytest.fixture(params=["envelope", "bare", "export"])
def read(request, tmp_path):
    return lambda *steps: Log(write(tmp_path / "files.jsonl", request.param, steps))


@pytest.fixture
def recorded(tmp_path):
    return lambda *steps: Log(write(tmp_path / "log.jsonl", "envelope", steps))


def test_a_session_with_a_refused_probe_instructions_and_pages(read):
    log = read(
        ask(1, "server/discover"),
        fails(None, "not initialized"),
        ask(2, "initialize"),
        reply(2, protocolVersion="2025-11-25", instructions="Be brief."),
        ask(3, "tools/list"),
        reply(3, tools=[{"name": "a"}], nextCursor="2"),
        ask(4, "tools/list", cursor="2"),
        reply(4, tools=[{"name": "read"}]),
        call(0),
        says(0, "hello"),
    )
    assert [type(event) for event in log.events] == [ToolList] * 3 + [ToolCall, ToolResult]
    assert (log.events[0].instructions, log.events[2].tools) == ("Be brief.", [{"name": "read"}])
    assert (log.calls[0].server, log.results, log.skips, log.caveats) == (
        "files",
        [("read", "hello")],
        [],
        [],
    )
    assert log.events[3].line < log.events[4].line


def test_a_number_and_a_string_are_different_ids(read):
    log = read(call(1, "first"), call("1", "second"), says(1, "one"), says("1", "two"))
    assert log.results == [("first", "one"), ("second", "two")]


def test_each_side_numbers_its_own_requests(read):
    question = reverse(
        ask(1, "sampling/createMessage", messages=[{"role": "user", "content": "Why?"}], maxTokens=5)
    )
    answer = reverse(reply(1, role="assistant", content={"type": "text", "text": "Because."}))
    log = read(call(1), reverse(ask(1, "ping")), reverse(reply(1)), question, answer, says(1, "done"))
    assert (log.texts, log.results) == (["Why?", "done"], [("read", "done")])
    assert log.calls[1].arguments == {"text": "Because."}


def test_a_response_logged_early_follows_its_request(read):
    log = read(says(2, "two"), call(1, "first"), call(2, "second"), says(1, "one"))
    assert (log.results, log.caveats) == ([("second", "two"), ("first", "one")], [])


@pytest.mark.parametrize("later", [1, 100])
def test_a_response_without_a_request_keeps_its_place(read, later):
    log = read(says("lost", "planted"), says("lost", "again"), *map(call, range(later)))
    assert [event.text for event in log.events[:2]] == ["planted", "again"]
    assert (len(log.calls), len(log.caveats)) == (later, 1)


def test_batches(read):
    log = read(("c2s", [call(1, "a")[1], call(2, "b")[1]]), ("s2c", [says(2, "two")[1], says(1, "one")[1]]))
    assert log.results == [("b", "two"), ("a", "one")]


def test_both_kinds_of_failure(read):
    log = read(call(1), fails(1, "no such file"), call(2), says(2, "denied", isError=True))
    assert [(e.text, e.error) for e in log.events[1::2]] == [("no such file", True), ("denied", True)]


def needs_input(id, state):
    question = {"method": "elicitation/create", "params": {"message": f"Sure? ({state})"}}
    return reply(id, resultType="input_required", requestState=state, inputRequests={"q": question})


def test_round_trips_are_one_call(read):
    answers = {"q": {"action": "accept"}}
    log = read(
        call(1),
        needs_input(1, "a"),
        call(2, requestState="a", inputResponses=answers),
        needs_input(2, "b"),
        call(3, requestState="b", inputResponses=answers),
        says(3, "done"),
    )
    assert (len(log.calls), log.texts) == (1, ["Sure? (a)", "Sure? (b)", "done"])
    assert log.results == [("read", "done")]


def test_a_retry_with_other_arguments_is_a_new_call(read):
    log = read(call(1), needs_input(1, "a"), call(2, requestState="a", arguments={"path": "b"}))
    assert [event.arguments["path"] for event in log.calls] == ["a", "b"]


def test_the_result_of_a_legacy_task_belongs_to_its_call(read):
    log = read(
        call(1, task={}),
        reply(1, task={"taskId": "t", "status": "working"}),
        ask(2, "tasks/get", taskId="t"),
        reply(2, taskId="t", status="completed", statusMessage="Ready"),
        ask(3, "tasks/result", taskId="t"),
        says(3, "done"),
    )
    assert (log.texts, log.results) == (["Ready", "done"], [("read", "done")])


def test_the_result_of_a_modern_task_is_told_once(read):
    state = {"taskId": "t", "status": "completed", "result": says(0, "done")[1]["result"]}
    log = read(
        call(1),
        reply(1, resultType="task", taskId="t", status="working"),
        ("s2c", {"jsonrpc": "2.0", "method": "notifications/tasks", "params": state}),
        ask(2, "tasks/get", taskId="t"),
        reply(2, **state),
    )
    assert (log.texts, log.results) == (["done"], [("read", "done")])


def notice(method, **params):
    return "s2c", {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}


MARK = "planted words"


@pytest.mark.parametrize(
    "steps",
    [
        [call(1), says(1, "other", structuredContent={"note": MARK})],
        [call(1), says(1, json.dumps({"note": MARK}, indent=1), structuredContent={"note": MARK})],
        [call(1), reply(1, content=[{"type": "resource_link", "uri": "a://b", "description": MARK}])],
        [call(1), reply(1, content=[{"type": "resource", "resource": {"uri": "a://b", "text": MARK}}])],
        [call(1), reply(1, content=[{"type": "future", "words": MARK}])],
        [call(1), says(1, MARK, task={"taskId": "t"})],
        [call(1), says(1, "first"), says(1, MARK)],
        [ask(1, "resources/read"), reply(1, contents=[{"blob": base64.b64encode(MARK.encode()).decode()}])],
        [
            ask(1, "prompts/get"),
            reply(1, messages=[{"role": "user", "content": {"type": "text", "text": MARK}}]),
        ],
        [ask(1, "prompts/list"), reply(1, prompts=[{"name": "a", "description": MARK}])],
        [ask(1, "resources/list"), reply(1, resources=[{"uri": "a://b", "description": MARK}])],
        [ask(1, "tools/list"), fails(1, MARK)],
        [reverse(ask(1, "sampling/createMessage", systemPrompt=MARK))],
        [reverse(ask(1, "elicitation/create", requestedSchema={"description": MARK}))],
        [notice("message", data={"note": MARK})],
        [notice("progress", message=MARK)],
    ],
)
def test_what_a_server_writes_is_read_once(read, steps):
    assert " ".join(read(*steps).texts).count(MARK) == 1


def test_a_resources_address_is_an_argument(read):
    assert read(ask(1, "resources/read", uri="a://b", _meta={})).calls[0].arguments == {"uri": "a://b"}


def test_two_clients_of_one_proxy_may_use_one_id(recorded):
    def on(port, step):
        return *step, {"transport": "http", "conn_id": f"127.0.0.1:{port}"}

    log = recorded(on(1, call(1, "a")), on(2, call(1, "b")), on(1, says(1, "one")), on(2, says(1, "two")))
    assert log.results == [("a", "one"), ("b", "two")]


def test_an_http_error_answers_its_request(recorded):
    via = {"transport": "http", "exchange": 7}
    log = recorded((*call(1), via), ("s2c", None, via | {"status": 502, "text": "Bad gateway"}))
    assert log.results == [("read", "Bad gateway")]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ((*says(1, "a"), {"seq": 5}), "dropped 3 messages"),
        (("s2c", None, {"truncated": True, "text": '{"id":1,"res'}), "only the start"),
        (("meta", None, {"gap": True}), "could not log"),
        (("meta", None, {"log_version": 99}), "newer"),
        (("c2s", None, {"text": '{"method":"tools/call",}'}), "not valid JSON"),
        (("sideways", call(2)[1]), "direction"),
    ],
)
def test_lost_traffic_is_unread_input(recorded, step, reason):
    log = recorded(call(1), step)
    assert [(skip.line, reason in skip.reason) for skip in log.skips] == [(2, True)]
    assert len(log.calls) == 1


def test_lines_out_of_order_stderr_and_babble_are_no_loss(recorded):
    log = recorded(
        (*call(1), {"seq": 2}),
        ("stderr", None, {"seq": 1, "text": "starting", "truncated": True}),
        ("s2c", None, {"text": "Listening"}),
        ("future", None),
    )
    assert (log.skips, log.caveats, log.texts) == ([], [], ["Listening"])


def test_a_call_that_only_the_recorder_could_not_parse_is_read(recorded):
    text = json.dumps(call(1, arguments={"amount": float("nan")})[1])
    assert len(recorded(("c2s", None, {"text": text})).calls) == 1


def test_a_redacted_log_says_so_once(recorded):
    log = recorded((*call(1), {"redacted": True}), (*says(1, "[REDACTED]"), {"redacted": True}))
    assert ["redacted" in caveat.reason for caveat in log.caveats] == [True]


def test_an_export_with_missing_frames_is_unread_input(tmp_path):
    path = tmp_path / "export.json"
    path.write_text(json.dumps({"session": {"missing_frames": 2}, "calls": [], "events": []}))
    assert "dropped 2 messages" in Log(path).skips[0].reason


def test_the_logs_of_a_run_are_joined_by_time(tmp_path):
    for label, time in (("a", "2026-01-01T00:30:00Z"), ("b", "2026-01-01T01:00:00.123456789+01:00")):
        records = envelopes([(*call(1), {"ts": time, "run_id": "r"})], label)
        (tmp_path / f"{label}.jsonl").write_text(json.dumps(records[0]) + "\n")
    assert [event.server for event in Log(tmp_path).calls] == ["b", "a"]


KEYS = "name arguments content contents tools task taskId tasks result error inputRequests inputResponses "
KEYS += "requestState resultType structuredContent type text role instructions serverInfo"
WORDS = st.sampled_from(["text", "resource", "task", "input_required", "t"])
VALUES = st.recursive(
    st.none() | st.integers(0, 1) | WORDS,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)
METHODS = st.sampled_from(["tools/call", "tools/list", "tasks/get", "tasks/result", "sampling/createMessage"])
IDS = st.sampled_from([1, "1", None, [1]])
MESSAGES = st.fixed_dictionaries({"id": IDS, "method": METHODS, "params": VALUES}) | st.fixed_dictionaries(
    {"id": IDS}, optional={"result": VALUES, "error": VALUES}
)


@given(st.lists(st.tuples(st.sampled_from(["c2s", "s2c"]), MESSAGES), max_size=8))
def test_any_messages_give_well_typed_events(steps):
    reader = EnvelopeReader("log")
    items = [item for record in envelopes(steps) for item in reader.read(record, 1)] + list(reader.close())
    for event in (event for item in items for event in getattr(item, "events", ())):
        assert all(type(getattr(event, name, "")) is str for name in ("id", "tool", "text", "server"))
        assert type(getattr(event, "arguments", {})) is dict


def test_the_recorded_samples(shared):
    for path in sorted((shared / "samples" / "mcpsnoop").glob("*.jsonl")):
        messages = [json.loads(line).get("raw", {}) for line in path.read_bytes().splitlines()]
        asked = [m for m in messages if m.get("method") == "tools/call" and "requestState" not in m["params"]]
        log = Log(path)
        assert [c.tool for c in log.calls if "/" not in c.tool] == [m["params"]["name"] for m in asked]
        assert (log.skips, log.caveats) == ([], [])


def test_a_scan_counts_only_calls_of_tools(tmp_path):
    steps = [ask(1, "resources/read", uri="a://b"), ask(2, "prompts/get", name="p"), call(3), says(3, "ok")]
    assert scan(write(tmp_path / "log.jsonl", "envelope", steps)).calls == 1


@pytest.mark.parametrize(
    ("promised", "ended", "locked", "expected"),
    [
        (True, True, False, []),
        (False, False, False, []),
        (True, False, False, [Skip]),
        (True, False, True, [Caveat]),
    ],
)
def test_a_promised_end_is_missed_unless_the_log_is_being_written(
    tmp_path, promised, ended, locked, expected
):
    fcntl = pytest.importorskip("fcntl")
    lines = [{"end_mark": True} if promised else {}, *[{"end": True}] * ended]
    path = tmp_path / "a.jsonl"
    with path.open("w") as file:
        file.writelines(json.dumps({"session_id": "s", "direction": "meta", **line}) + "\n" for line in lines)
        file.flush()
        if locked:
            fcntl.flock(file, fcntl.LOCK_SH)
        assert [type(item) for item in read_events(path)] == expected
