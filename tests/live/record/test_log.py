import errno
import json
import os

import pytest

from mcptaint.live.record.wire_log import WireLog, guess_label, public_url
from mcptaint.live.state import state_folder
from mcptaint.protocol.framing import Truncated
from mcptaint.scanning.scan import scan
from mcptaint.secrets.redaction import Redactor

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}'


def records(log):
    *lines, last = map(json.loads, log.path.read_bytes().splitlines())
    assert lines[0]["end_mark"] is last["end"] is True
    return lines


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_log_and_its_folders_are_private(tmp_path, monkeypatch):
    monkeypatch.setenv("MCPTAINT_HOME", str(tmp_path / "new" / "home"))
    with WireLog("../../etc", command=["server"]) as log:
        assert log.path.parent == state_folder() / "sessions"
    assert [path.stat().st_mode & 0o777 for path in (log.path, *log.path.parents[:3])] == [0o600] + [
        0o700
    ] * 3


def test_any_bytes_make_one_valid_line():
    with WireLog("a", command=["server"], run_id="r") as log:
        for data in (b'{\r\n"id": 1}', b'1,"direction":"c2s"', b"\xff\n", Truncated(b"{}"), b"null"):
            log.write("s2c", data, authorization="no")
    _, *lines = records(log)
    assert [line.get("raw", line.get("text")) for line in lines] == [
        {"id": 1}, '1,"direction":"c2s"', "\ufffd", "{}", "null",
    ]  # fmt: skip
    assert [(line["seq"], line["direction"], line["run_id"]) for line in lines] == [
        (n, "s2c", "r") for n in range(2, 7)
    ]
    assert lines[3]["truncated"] and not any("authorization" in line for line in lines)


def test_secrets_of_the_command_line_stay_out_even_when_the_server_prints_them():
    with WireLog("a", command=["server", "--password", "correct-horse-7", f"--key={TOKEN}"]) as log:
        log.write("stderr", f"started with correct-horse-7 and {TOKEN}".encode())
    assert TOKEN not in log.path.read_text() and "correct-horse" not in log.path.read_text()


def test_a_redactor_changes_the_copy_and_says_so():
    message = {"jsonrpc": "2.0", "id": 1, "result": {"text": TOKEN}}
    with WireLog("a", command=["server"], redactor=Redactor(b"key", secrets=True)) as log:
        log.write("c2s", CALL)
        log.write("s2c", json.dumps(message).encode(), message, mcp_param_headers=[{"value": TOKEN}])
    assert [line.get("redacted") for line in records(log)] == [None, None, True]
    assert TOKEN not in log.path.read_text() and message["result"]["text"] == TOKEN


def test_a_url_loses_its_credentials():
    url = "https://me:pw@mcp.example/s/0123456789abcdefghijklmn/mcp?key=1#x"
    assert public_url(url) == "https://mcp.example/s/***/mcp"


def test_a_disk_that_stays_full_still_leaves_a_gap_mark(monkeypatch):
    troubles, write = [], os.write
    with WireLog("a", command=["server"], on_trouble=troubles.append) as log:
        log.write("c2s", CALL)
        assert scan([str(log.path)]).exit_code == 0
        size = log.path.stat().st_size

        def full(fd, data):
            if os.lseek(fd, 0, os.SEEK_CUR) >= size:
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(fd, data)

        with monkeypatch.context() as patch:
            patch.setattr(os, "write", full)
            log.write("c2s", CALL)
            log.write("c2s", CALL)
            log.close()
    assert (log.lost, len(troubles), log.path.stat().st_size) == (2, 1, size)
    assert scan([str(log.path)]).exit_code == 2


def test_a_log_that_cannot_be_opened_only_warns(tmp_path):
    troubles = []
    with WireLog("a", command=["server"], path=tmp_path, on_trouble=troubles.append) as log:
        log.write("c2s", CALL)
    assert len(troubles) == 1


def test_appending_after_half_a_line_starts_a_new_one(tmp_path):
    (path := tmp_path / "log.jsonl").write_text('{"half')
    with WireLog("a", target="http://mcp.example/", path=path) as log:
        log.mark_gap()
    assert json.loads(path.read_text().splitlines()[1])["gap"] is True


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("npx -y @scope/server-files@1.2 /tmp", "server-files"),
        ("node /opt/notes/dist/index.js", "notes"),
        ("/usr/bin/python3.12 -m orders", "orders"),
        ("docker run -i --rm -e KEY=1 --token hush mcp/time", "time"),
        ("python server.py hush", "server"),
    ],
)
def test_a_label_names_the_server_and_never_an_options_value(command, label):
    assert guess_label(command.split()) == label


def test_an_id_that_turns_out_to_be_a_secret_still_pairs():
    key = "Qx7mW2kR9vTz4LpB8nYc"
    with WireLog("a", command=["server"], redactor=Redactor(b"key", secrets=True)) as log:
        for _ in range(2):
            log.write("c2s", json.dumps({"jsonrpc": "2.0", "id": key, "method": "ping"}).encode())
            log.write("s2c", json.dumps({"jsonrpc": "2.0", "id": key, "result": {"token": key}}).encode())
    ids = [line["raw"]["id"] for line in records(log)[1:]]
    assert ids[0] == ids[1] and ids[2] == ids[3] != key
