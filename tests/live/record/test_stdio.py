import json
import os
import signal
import sys

import pytest
from servers import command, eventually, is_running

pytestmark = pytest.mark.skipif(os.name == "nt", reason="signals and shells")
STUBBORN = ["sh", "-c", "echo $$; exec sleep 60"]  # it never reads its input


def test_any_bytes_pass_with_stderr_and_the_exit_code(record, envelopes, sessions):
    data = b'{"jsonrpc":"2.0", "method":"notifications/x"}\r\n\n\xff\x00 text\n{"a":1},"seq":0\nno line end'
    code, out, err = record("--label", "cat", "--", "sh", "-c", "cat; printf 'oops\\377' >&2; exit 7").finish(
        data
    )
    assert (code, out, err) == (7, data, b"oops\xff")
    logged = envelopes()
    assert [each["seq"] for each in logged] == list(range(1, 11))
    for direction in ("c2s", "s2c"):
        assert [each.get("raw") or each["text"] for each in logged if each["direction"] == direction] == [
            {"jsonrpc": "2.0", "method": "notifications/x"},
            "\ufffd\x00 text",
            '{"a":1},"seq":0',
            "no line end",
        ]
    assert {each["server_label"] for each in logged} == {"cat"}
    assert [path.stat().st_mode & 0o777 for path in (sessions, *sessions.iterdir())] == [0o700, 0o600]


def test_a_flood_loses_nothing_and_no_answer_precedes_its_request(record, envelopes):
    data = b"".join(b'{"jsonrpc":"2.0","id":%d,"method":"ping"}\n' % id for id in range(10_000))
    assert record("--", "cat").finish(data)[1] == data
    asked = {}
    for each in envelopes()[1:]:
        if each["direction"] == "c2s":
            asked[each["raw"]["id"]] = each["ts"]
        else:
            assert asked.pop(each["raw"]["id"]) <= each["ts"]
    assert not asked and each["seq"] == 20_001


def test_a_20_mb_message(record, envelopes, report):
    recorder, text = record("--", *command()), "0123456789" * 2_000_000
    assert recorder.call("echo", text=text) == text
    assert recorder.finish()[0] == 0
    assert envelopes()[-1]["raw"]["result"]["content"][0]["text"] == text
    assert report("check")["summary"]["exit_code"] == 0


def test_a_server_that_dies_mid_message(record, report):
    recorder = record("--", *command())
    recorder.send("die")
    assert recorder.process.wait(10) == 3  # although its input is still open
    assert recorder.process.stdout.read() == b'{"jsonrpc":"2.0","id"'
    checked = report("check")
    assert [finding["name"] for finding in checked["findings"]] == ["invalid", "pending"]
    assert checked["skipped"] == report("scan")["skipped"] == []


def test_a_client_that_disconnects_leaves_no_server(record, envelopes):
    process = record("--", *STUBBORN).process
    pid = int(process.stdout.readline())
    process.stdin.close()
    process.stdout.close()
    process.wait(10)
    assert not is_running(pid)
    assert envelopes()[-1]["raw"] == pid


def test_a_server_may_answer_after_the_end_of_its_input(record):
    assert record("--", "sh", "-c", "cat; sleep 0.3; echo late").finish(b"")[:2] == (0, b"late\n")


def test_a_killed_recorder_leaves_its_messages_no_server_and_a_log_that_says_so(record, envelopes, report):
    recorder = record("--", *command())
    pid = int(recorder.call("pid"))
    assert eventually(lambda: len(envelopes()) == 3) and report("scan")["summary"]["exit_code"] == 0
    recorder.call("pid")
    recorder.process.kill()
    assert eventually(lambda: not is_running(pid) and report("scan")["summary"]["exit_code"] == 2)
    assert len(envelopes()) == 5 and "killed" in report("check")["skipped"][0]["reason"]


def test_a_client_may_close_the_input_and_then_kill(record, sessions, report):
    recorder = record("--", "sh", "-c", "cat; echo bye >&2; exec sleep 60")
    recorder.process.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}\n')
    recorder.process.stdin.close()
    recorder.process.stderr.readline()
    recorder.process.kill()
    assert eventually(lambda: b'"end":true' in next(sessions.iterdir()).read_bytes())
    assert report("scan")["skipped"] == []


def test_a_full_disk_stops_no_traffic_and_is_never_clean(record, report):
    recorder = record("--", *command(), through=["sh", "-c", 'ulimit -f 4; exec "$@"', "sh"])
    for _ in range(3):
        assert recorder.call("echo", text="x" * 900) == "x" * 900
    code, _, err = recorder.finish()
    assert code == 0 and err.count(b"the recording is incomplete") == 1
    for checked in report("scan"), report("check"):
        assert checked["summary"]["exit_code"] == 2 and checked["summary"]["calls"]
        assert "could not log all" in checked["skipped"][0]["reason"]


@pytest.mark.parametrize("path", ["file/log.jsonl", "fifo"])
def test_a_log_that_cannot_be_opened_stops_no_traffic(record, tmp_path, path):
    (tmp_path / "file").touch()
    os.mkfifo("fifo")
    code, out, err = record("--trace-file", path, "--", "cat").finish(b"hello\n")
    assert (code, out) == (0, b"hello\n") and b"warning" in err


def test_a_log_reader_that_stalls_stops_no_traffic(record):
    os.mkfifo("fifo")
    with open("fifo", "rb+", 0):
        data = b"x" * 200_000 + b"\n"
        code, out, err = record("--trace-file", "fifo", "--", "cat").finish(data)
    assert (code, out) == (0, data) and b"incomplete" in err


def test_with_stderr_closed_the_log_is_not_taken_for_it(record, envelopes):
    record("--", "sh", "-c", "echo oops >&2", through=["sh", "-c", 'exec "$@" 2>&-', "sh"]).finish()
    assert [each.get("text") for each in envelopes()] == [None, "oops"]


def test_signals_reach_the_server_and_come_back(record):
    script = "import os, signal as s, time; s.signal(s.SIGINT, lambda *_: os.write(1, b'int\\n'))\n"
    script += "os.write(1, b'ready\\n')\nfor _ in range(6000): time.sleep(0.01)"
    process = record("--", sys.executable, "-c", script).process
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == b"int\n"
    process.terminate()
    assert process.wait(10) == -signal.SIGTERM


def test_the_command_line_and_environment_keep_their_secrets(record, envelopes, monkeypatch):
    secret = "tr0ub4dor" + "-and-3"
    monkeypatch.setenv("SETTING", "only-in-the-environment")
    code, _, err = record("--", "sh", "-c", 'echo "$2" >&2', "sh", "--password", secret).finish()
    assert code == 0 and secret.encode() in err
    assert secret not in json.dumps(envelopes()) and "only-in" not in json.dumps(envelopes())


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--", "no-such-server"], 127, "cannot start no-such-server"),
        ([], 2, "give either a command"),
        (["--redact-value", "(", "--", "cat"], 2, "regular expression"),
        (["--target", "localhost:1"], 2, "http://"),
        (["--target", "http://127.0.0.1:1", "--listen", "nowhere"], 2, "not an address"),
    ],
)
def test_bad_usage(record, arguments, code, said):
    status, out, err = record(*arguments).finish()
    assert (status, out) == (code, b"") and said in err.decode()
