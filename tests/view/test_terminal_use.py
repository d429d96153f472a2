"""The real program, on a real pseudo-terminal."""

import base64
import json
import os
import shlex
import signal
import subprocess
import sys

import pytest
from servers import command
from view.drivers import PLANTED, THIEF, Terminal

from mcptaint.cli import main

posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


@pytest.fixture
def terminal():
    made = []
    yield lambda *arguments, **options: made.append(Terminal(*arguments, **options)) or made[-1]
    for each in made:
        each.close()


def test_without_a_terminal_it_says_what_to_use(wire, capsys):
    assert main(["view", str(wire.path)]) == 2
    out, err = capsys.readouterr()
    assert not out and "needs a terminal" in err and "export -T text" in err


@posix
def test_a_visit(terminal, hijacked):
    hijacked.call("漢字", "\x1b[2J\x1b]0;title\a\x9b31m\u202eabc")
    screen = terminal(hijacked.path).wait_for("!!").wait_for(r"\x1b[2J\x1b]0;title")
    screen.type("N\r").wait_for("hijacked-action").type("o").wait_for("/to came from here")
    screen.type("y").until(lambda: screen.clipboard)
    assert json.loads(base64.b64decode(screen.clipboard))["result"]["content"][0]["text"] == PLANTED
    screen.type("\r").wait_for("4/8").type("\x1b[B").wait_for("5/8")

    screen.resize(60, 8)
    screen.until(lambda: len(screen.rows[7]) == 60 and screen.rows[7].endswith("5/8"))
    screen.type("\x1a").until(lambda: screen.is_restored)  # Ctrl-Z
    os.kill(screen.pid, signal.SIGCONT)
    screen.wait_for("5/8")
    assert screen.mode != screen.before
    screen.type("\x1b").wait_for("FINDINGS")
    assert screen.type("q").exit_code() == 0 and screen.is_restored


@posix
@pytest.mark.parametrize(
    ("name", "code"), [("SIGINT", 0), ("SIGTERM", 143), ("SIGHUP", 129), ("SIGQUIT", 131)]
)
def test_a_log_on_stdin_is_followed_and_a_signal_leaves_nothing_behind(terminal, wire, tmp_path, name, code):
    (scratch := tmp_path / "scratch").mkdir()
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", 0) as pipe:
        screen = terminal("-", stdin=stdin, env={"TMPDIR": str(scratch)})
        pipe.write(wire.call("read_note", PLANTED).path.read_bytes())
        screen.wait_for("read_note")
        pipe.write(wire.line("c2s", raw=wire.request("send_email", to=THIEF)).encode())
        screen.wait_for("!!").type("\r").wait_for("hijacked-action")
        os.kill(screen.pid, getattr(signal, name))
        assert screen.exit_code() == code and screen.is_restored and not list(scratch.iterdir())


@posix
def test_a_crash_restores_the_terminal_before_it_is_reported(terminal, hijacked):
    broken = (
        "from mcptaint.view import app; app.App.press = None; from mcptaint.cli import main; exit(main())"
    )
    screen = terminal(hijacked.path, start=("-c", broken)).wait_for("send_email").type("j")
    assert screen.exit_code() == 2 and screen.is_restored
    assert b"unexpected TypeError" in screen.shell.stderr.read()


@posix
def test_a_file_that_is_no_log_is_reported_in_the_shell(terminal, tmp_path):
    (path := tmp_path / "notes.jsonl").write_text('{"a": 1}\n')
    screen = terminal(path, tmp_path / "missing")
    assert screen.exit_code() == 2 and screen.raw == ""
    said = screen.shell.stderr.read()
    assert b"not a log in any format" in said and b"no such file" in said


@posix
def test_a_recording_that_starts_later_appears(terminal):
    screen = terminal().wait_for("No recordings yet")
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "echo", "arguments": {"text": "hi"}},
    }
    record = [sys.executable, "-m", "mcptaint", "record", "--label", "demo", "--", *command()]
    with subprocess.Popen(record, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as recorder:
        screen.wait_for("demo").type("\r").wait_for("DETAIL")
        recorder.stdin.write(json.dumps(call).encode() + b"\n")
        screen.wait_for("<- echo")
    assert screen.type("\x03").exit_code() == 0 and screen.is_restored


@pytest.mark.parametrize(
    "option", [("--replay-target", "ftp://x.test"), ("--replay-command", "'open"), ("--history-limit", "-1")]
)
def test_a_bad_option_is_named(option, capsys):
    assert main(["view", *option]) == 2 and option[0] in capsys.readouterr().err


@posix
def test_replay_to_a_command_of_the_user_s_own(terminal, wire):
    screen = terminal(wire.ask("echo", text="again").path, "--replay-command", shlex.join(command()))
    screen.wait_for("echo").type("r").wait_for("y yes")
    assert "server.js" not in "".join(screen.rows)
    screen.type("y").wait_for("status    ok")
    assert screen.type(":q\r").exit_code() == 0 and screen.is_restored
