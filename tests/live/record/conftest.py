import json
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from mcptaint.cli import main

RECORD = [sys.executable, "-m", "mcptaint", "record"]


class Recorder:
    """A `record` process, and a client's end of its pipes."""

    def __init__(self, command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process, self.id = subprocess.Popen(command, **pipes | options), 0

    def send(self, name, **arguments):
        self.id += 1
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": self.id, "method": "tools/call", "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def call(self, name, **arguments):
        self.send(name, **arguments)
        return json.loads(self.process.stdout.readline())["result"]["content"][0]["text"]

    def finish(self, data=None):
        out, err = self.process.communicate(data, timeout=20)
        return self.process.returncode, out, err


@pytest.fixture(autouse=True)
def sessions(tmp_path, monkeypatch, temporary_home):
    """The folder that recordings go to."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MCPTAINT_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("MCPTAINT_RUN_ID", raising=False)
    return tmp_path / "state" / "sessions"


@pytest.fixture
def record():
    """Starts `mcptaint record` with these arguments, behind the launcher in `through`."""
    started = []

    def start(*arguments, through=(), **options):
        started.append(Recorder([*through, *RECORD, *arguments], **options))
        return started[-1]

    yield start
    for recorder in started:
        with suppress(OSError), recorder.process:
            recorder.process.send_signal(signal.SIGTERM)


@pytest.fixture
def proxy(record):
    """Starts a proxy for a URL on a free port. Its own URL is `.url`."""

    def start(target, *options):
        recorder = record("--target", target, "--listen", ":0", *options)
        recorder.url = recorder.process.stderr.readline().split()[3].decode()
        return recorder

    return start


@pytest.fixture
def envelopes(sessions):
    """All that has been recorded so far, but for the lines that end a log."""
    return lambda: [
        envelope
        for path in sorted(sessions.glob("*"))
        for line in path.read_bytes().split(b"\n")[:-1]
        if "end" not in (envelope := json.loads(line))
    ]


@pytest.fixture
def report(capsys, sessions):
    """The JSON report of `scan` or `check` on the recordings."""

    def run(command, *options):
        main([command, str(sessions), "--format", "json", *options])
        return json.loads(capsys.readouterr().out)

    return run
