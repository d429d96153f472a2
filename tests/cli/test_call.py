import json
import re
import socket
from pathlib import Path

import pytest
from servers import command
from servers.plain import TOOLS, serve_http

from mcptaint.cli import main
from mcptaint.cli.durations import duration
from mcptaint.live.state import sessions_folder

LIST = '{"method": "tools/list"}'
TOKEN = "made-up-" + "credential-4711"


def tool(name, **arguments):
    return json.dumps({"method": "tools/call", "params": {"name": name, "arguments": arguments}})


@pytest.fixture
def call(capsys):
    return lambda *argv: (main(["call", *argv]), *capsys.readouterr())


@pytest.fixture
def server():
    with serve_http("both") as server:
        yield server


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize("style", ["sse", "json"])
def test_prints_the_bare_result_of_all_pages_once(call, era, style):
    with serve_http(era, style=style) as server:
        code, out, err = call(server.url, "-d", LIST)
        assert (code, err, server.sessions) == (0, "", set())
        assert [entry["name"] for entry in json.loads(out)["tools"]] == list(TOOLS)
        assert out.startswith('{\n  "') and "nextCursor" not in out
        code, out, _ = call("-c", "-d", '{"method": "no/such"}', server.url)
        assert (code, out) == (1, '{"code":-32601,"message":"Method not found"}\n')


def test_a_stdio_server_and_a_tool_error(call):
    code, out, _ = call("-d", tool("fail"), "--", *command("plain", "--era", "legacy", "-c"))
    assert (code, json.loads(out)["isError"]) == (0, True)


def test_marked_arguments_reach_their_headers(call, server):
    assert call(server.url, "-d", tool("echo", region="eu"))[0] == 0
    assert server.requests[-1][2]["Mcp-Param-Region"] == "eu"


def test_a_method_of_the_legacy_era_is_sent_in_that_era(call, server):
    assert call(server.url, "-d", '{"method": "ping"}')[:2] == (0, "{}\n")


def test_a_session_stays_open_for_later_calls(call, server):
    session = json.loads(call(server.url, "--init-only")[1])["sessionId"]
    server.seen.clear()
    assert call(server.url, "--session", session, "-d", tool("echo"))[0] == 0
    assert ([message["method"] for message in server.seen], server.sessions) == (["tools/call"], {session})
    assert call(server.url, "--session", "other", "-d", LIST)[0] == 1


def test_raw_sends_only_what_it_is_given(call, server):
    message = {
        "jsonrpc": "2.0",
        "id": "x",
        "method": "initialize",
        "params": {"protocolVersion": "2025-03-26"},
    }
    code, out, _ = call(server.url, "--raw", "-d", json.dumps(message))
    assert (code, json.loads(out)["protocolVersion"], server.seen) == (0, "2025-03-26", [message])
    assert call(server.url, "--raw", "-d", "{oops") == (1, "", "error: HTTP 400 Bad Request: Parse error\n")
    code, out, _ = call("--raw", "-d", "{oops", "--", *command())
    assert (code, json.loads(out)["code"]) == (1, -32700)


def test_notifications_go_to_stderr_unless_declined(call, server):
    _, out, err = call(server.url, "-d", tool("progress"))
    assert [json.loads(line)["params"]["progress"] for line in err.splitlines()] == [1, 2]
    assert call(server.url, "--no-stream", "-d", tool("progress")) == (0, out, "")


def test_server_text_stays_inert_and_intact(call, server):
    text = "\x1b[2J\x9b\x7f\u202e\U000e0041\ud800 ##[error] ::error::x é"
    _, out, err = call(server.url, "-v", "-d", tool("echo", text=text))
    assert json.loads(out)["content"][0]["text"] == text
    for printed in (out, err):
        assert printed.replace("\n", "").isprintable() and "##[" not in printed and "::error" not in printed


def test_credentials_reach_the_server_and_nothing_else(call, server):
    server.token = "another"
    headers = ["-H", f"Authorization: Bearer {TOKEN}", "-H", "X-Team: hush", "-H", f"oops {TOKEN}"]
    code, out, err = call(f"{server.url}?k=whisper", *headers, "-v", "--record", "-d", LIST)
    assert server.requests[0][2]["X-Team"] == "hush"
    assert (code, out) == (1, "")
    assert all(
        part in err for part in ("> Authorization: ***", "< 401", "warning: header 3", "error: HTTP 401")
    )
    [log] = sessions_folder().iterdir()
    assert not any(secret in err + log.read_text() for secret in (TOKEN, "hush", "whisper"))


def test_a_key_in_the_url_stays_hidden_when_an_error_quotes_it(call, server):
    server.token, key = "another", "k3y" * 8
    _, _, err = call(f"{server.url}/{key}", "--record", "-d", LIST)
    [log] = sessions_folder().iterdir()
    assert "bad credentials for /mcp/***" in err
    assert key not in log.read_text()


def test_calls_of_one_run_share_their_placeholders(call, server, monkeypatch):
    monkeypatch.setenv("MCPTAINT_RUN_ID", "one")
    for text in (f"PASSWORD={TOKEN}", f"here: {TOKEN}"):
        call(server.url, "--record", "--redact-secrets", "-d", tool("echo", text=text))
    first, second = (set(re.findall(r"Redacted\w+", log.read_text())) for log in sessions_folder().iterdir())
    assert first == second and len(first) == 1


def test_a_recording_obeys_the_configured_redaction(cli, server):
    Path("mcptaint.toml").write_text('[redact]\nkeys = ["text"]\n')
    run = cli("call", server.url, "--trace-file", "log.jsonl", "-d", tool("echo", text="private words"))
    assert "private words" in run.out
    assert "private words" not in Path("log.jsonl").read_text()


def test_a_recording_can_be_scanned(call, capsys, tmp_path, server):
    log = str(tmp_path / "calls.jsonl")
    assert call(server.url, "--trace-file", log, "-d", tool("echo", text="a"))[0] == 0
    assert call("--trace-file", log, "-d", tool("echo", text="b"), "--", *command())[0] == 0
    assert main(["scan", log, "--format", "json"]) == 0
    summary = json.loads(capsys.readouterr().out)["summary"]
    assert (summary["sessions"], summary["calls"]) == (2, 2)


def test_failures_are_one_line_on_stderr(call, server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for argv in (
            [],
            [server.url],
            [server.url, "-d", "{oops"],
            [server.url, "-d", "{}"],
            [server.url, "--timeout", "200ms", "-d", tool("sleep", seconds=5)],
            [f"http://127.0.0.1:{deaf.getsockname()[1]}", "--timeout", "1s", "-d", LIST],
            ["http://[bad", "-d", LIST],
            ["localhost:1/mcp", "-d", LIST],
            ["-d", LIST, "--", "no-such-server-command"],
            ["-d", tool("die"), "--", *command()],
        ):
            code, out, err = call(*argv)
            assert (code, out, err.splitlines()[-1][:7]) == (1, "", "error: "), argv
    assert call(server.url, "--nope")[0] == 2


def test_durations():
    assert [duration(text) for text in ("1m30s", "500ms", "2", "1.5h")] == [90, 0.5, 2, 5400]
