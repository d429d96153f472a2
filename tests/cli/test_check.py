import io
import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.protocol.traffic import Traffic
from mcptaint.reports import FORMATS
from mcptaint.traffic import health


def ask(id=1, method="tools/call", direction="c2s", **params):
    raw = {"jsonrpc": "2.0", "id": id, "method": method, "params": {"name": "pay", **params}}
    return {"direction": direction, "raw": raw}


def answer(id=1, direction="s2c", **body):
    return {"direction": direction, "raw": {"jsonrpc": "2.0", "id": id, **(body or {"result": {}})}}


def fail(id=1, code=-32601, message="No."):
    return answer(id, error={"code": code, "message": message})


def tell(method, direction="c2s", **params):
    return {"direction": direction, "raw": {"jsonrpc": "2.0", "method": method, "params": params}}


def http(envelope, status=None, exchange=1):
    return {"transport": "http", "exchange": exchange, "status": status, "direction": "s2c"} | envelope


PROBE, LATER = ask(method="server/discover"), {"ts": "2026-01-01T01:00:02+01:00"}
TASK = answer(result={"resultType": "task", "taskId": "t", "status": "working"})


@pytest.fixture
def log(save):
    def write(*envelopes, path="a.jsonl"):
        shared = {"session_id": "s", "transport": "stdio", "ts": "2026-01-01T00:00:00.123456789Z"}
        return save(path, *({**shared, "seq": seq, **each} for seq, each in enumerate(envelopes, 1)))

    return write


STORIES = {
    "an answered call": ([ask(), answer()], ""),
    "an answer logged first": ([answer(), ask()], ""),
    "one id from each side": ([ask(), ask(1, "ping", "s2c"), answer(1, "c2s"), answer()], ""),
    "a refused probe": ([PROBE, fail()], ""),
    "a refused probe, logged first": ([fail(), PROBE], ""),
    "a probe refused without an id": ([http(PROBE), http(fail(None, -32000), 400)], ""),
    "a probe refused without a body": ([http(PROBE), http({"text": "Not found"}, 404)], ""),
    "an ignored probe": ([PROBE, ask(2, "initialize"), answer(2)], ""),
    "a probe that reached no server": ([http(PROBE), http({}, 502)], "error"),
    "an unsupported version": ([PROBE, fail(code=-32022)], "error"),
    "no stream on GET": ([http(ask()), http(answer(), 200), http({}, 405, 2)], ""),
    "an error": ([ask(), fail()], "error"),
    "a tool error": ([ask(), answer(result={"isError": True})], "error"),
    "a page instead of an answer": ([http(ask()), http({"text": "<html>"}, 500)], "error"),
    "logging on stdout": ([ask(), {"direction": "s2c", "text": "ready"}, answer()], "invalid"),
    "logging on stderr": ([ask(), {"direction": "stderr", "text": "Error!"}, answer()], ""),
    "other JSON": ([{"direction": "s2c", "raw": {"level": "info"}}], "invalid"),
    "a second answer": ([ask(), answer(), answer()], "warn"),
    "an id of another type": ([ask(1), answer("1")], "pending warn"),
    "a whole number with a point": ([ask(1.0), answer(1)], ""),
    "an id in use": ([ask(), ask(), answer()], "warn"),
    "an id used again": ([ask(), answer(), ask(), answer()], ""),
    "no version": ([ask(), {"direction": "s2c", "raw": {"id": 1, "result": {}}}], "warn"),
    "a call without an id": ([tell("tools/call")], "warn"),
    "a header that disagrees": ([http(ask() | {"mcp_name": "read"}), http(answer())], "warn"),
    "a batch": ([{"direction": "c2s", "raw": [ask()["raw"], ask(2)["raw"]]}, answer()], "pending"),
    "a slow call": ([ask(), answer() | LATER], "slow"),
    "a cancelled call": ([ask(), tell("notifications/cancelled", requestId=1)], ""),
    "a subscription": ([ask(method="subscriptions/listen")], ""),
    "an unfinished task": ([ask(), TASK], "pending"),
    "a failed task": (
        [ask(), TASK, tell("notifications/tasks", "s2c", taskId="t", status="failed")],
        "error",
    ),
    "a task's result": (
        [
            ask(),
            answer(result={"task": {"taskId": "t"}}),
            ask(2, "tasks/result", taskId="t"),
            answer(2) | LATER,
        ],
        "",
    ),
}


@pytest.mark.parametrize("story", STORIES)
def test_signals(cli, log, story):
    envelopes, expected = STORIES[story]
    run = cli("check", log(*envelopes), "-f", "json")
    assert sorted(finding["name"] for finding in run.json["findings"]) == expected.split()
    assert run.code == any(name in expected for name in health.DEFAULT_SIGNALS)


def test_the_gate_and_the_closing_lines(cli, log):
    path = log(ask(), fail() | LATER, ask(2))
    assert cli("check", path).out.splitlines()[-2:] == [
        "session s: errors=1 invalid=0 warnings=0 slow=1 pending=1",
        "check failed: error",
    ]
    assert cli("check", "--fail-on", "slow,pending", path).out.endswith("check failed: slow,pending\n")
    assert cli("check", "--fail-on", "slow", "--slow-threshold", "2500ms", path).out.endswith(
        "check passed\n"
    )
    assert "did you mean 'pending'" in cli("check", "--fail-on", "pendin", path).err


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_has_the_exit_code_and_no_secret(cli, log, format):
    password = "plum" + "Otter-41x"
    path = log(ask(arguments={"password": password}), fail(message=f"\x1b[2J{password} is wrong"))
    code, out, _ = cli("check", path, "-f", format)
    assert code == 1 and "is wrong" in out and password not in out and "\x1b" not in out


def test_the_newest_recording_a_session_id_and_stdin(cli, log, monkeypatch, tmp_path):
    monkeypatch.setenv("MCPTAINT_HOME", ".")
    assert "no recording" in cli("check").err
    os.utime(log(ask(), fail(), path="sessions/old.jsonl"), (1, 1))
    log(ask(), answer(), path="sessions/new.jsonl")
    assert (cli("check").code, cli("check", "old").code) == (0, 1)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / "sessions/old.jsonl").read_bytes()))
    )
    assert cli("check", "-").code == 1


def test_bare_messages_and_exports_are_checked_too(cli, log, save):
    assert cli("check", save("bare.jsonl", ask()["raw"], answer()["raw"])).code == 0
    assert cli("check", save("bare.jsonl", ask()["raw"], fail()["raw"])).code == 1
    cli("export", log(http(ask()), http({}, 500)), "-o", "a.json")
    assert "errors=1 invalid=0 warnings=0 slow=0 pending=0" in cli("check", "a.json").out


def test_what_was_not_read_never_passes(cli, log, mail):
    assert cli("check", log(ask(), answer() | {"seq": 5})).code == 2
    assert cli("check", "a.jsonl", "--allow-partial").code == 0
    assert cli("check", log(ask(), {"direction": "s2c", "text": "{", "truncated": True})).code == 2
    assert cli("check", log({"direction": "meta", "raw": {}})).code == 2
    assert cli("check", "missing.jsonl").code == 2
    code, out, _ = cli("check", mail("chat.jsonl"))
    assert code == 2 and "holds no MCP traffic" in out


def test_counts_stay_exact_past_the_findings_that_are_kept(cli, log, monkeypatch):
    monkeypatch.setattr(health, "MAX_LISTED", 2)
    out = cli("check", log(*[ask(), fail()] * 5)).out
    assert "errors=5" in out and "first 2 of 5" in out


def test_real_logs_have_only_their_tool_errors(cli, shared):
    findings = cli("check", str(shared / "samples/mcpsnoop"), "--slow-threshold", "1m", "-f", "json").json[
        "findings"
    ]
    assert [finding["message"].endswith("a tool error") for finding in findings] == [True, True]


KEYS = st.sampled_from("jsonrpc id method params result error taskId task status name requestId code".split())
WORDS = st.sampled_from("tools/call initialize tasks/get notifications/cancelled failed c2s".split())
LEAVES = st.none() | st.integers(0, 1) | WORDS
VALUES = LEAVES | st.lists(LEAVES, max_size=2) | st.dictionaries(KEYS, LEAVES, max_size=3)
ENVELOPES = st.fixed_dictionaries(
    {
        "direction": st.sampled_from(["c2s", "s2c", "meta", None, []]),
        "raw": st.dictionaries(KEYS, VALUES) | VALUES,
    },
    optional=dict.fromkeys(("ts", "status", "text", "exchange", "mcp_name"), VALUES),
)


@given(st.lists(ENVELOPES, max_size=6))
def test_any_envelope_can_be_followed(envelopes):
    traffic, before = Traffic(), json.dumps(envelopes)
    frames = [frame for line, each in enumerate(envelopes) for frame in traffic.see(each, line)]
    traffic.close()
    assert traffic.calls == sum(frame.kind == "request" for frame in frames)
    assert json.dumps(envelopes) == before


def test_an_error_does_not_show_a_secret_that_another_message_gave_away(cli, save):
    key, messages = "Qx7mW2kR9vTz4LpB8nYc", []
    for id, answer in enumerate(
        [{"error": {"code": 1, "message": f"bad {key}"}}, {"result": {"token": key}}]
    ):
        messages += {"jsonrpc": "2.0", "id": id, "method": "login"}, {"jsonrpc": "2.0", "id": id, **answer}
    code, out, _ = cli("check", save("log.jsonl", *messages))
    assert code == 1 and "bad [secret: token]" in out and key not in out
