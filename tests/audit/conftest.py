import json
from itertools import count
from pathlib import Path

import pytest

from mcptaint.cli import main


class Log:
    """A native log of one session, written as it is told. Each call is a minute after the one before."""

    def __init__(self, name, day, agent="", project="/work/shop"):
        self.name, self.path = name, Path("logs", f"{name}.jsonl")
        self._facts, self._day, self._minutes = {"agent": agent, "project": project}, day, count()
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("")

    def add(self, type, **fields):
        with self.path.open("a") as file:
            file.write(json.dumps({"session": self.name, "type": type, **fields}) + "\n")
        return self

    def user(self, text):
        return self.add("user", text=text)

    def call(self, tool, result="ok", /, denied=False, **arguments):
        server, _, tool = tool.rpartition("/")
        minute = next(self._minutes)
        time = {"time": f"2030-01-{self._day:02}T10:{minute:02}:00Z"} if self._day else {}
        self.add("call", id=str(minute), server=server, tool=tool, arguments=arguments, **time, **self._facts)
        return self.add("result", id=str(minute), text=result, error=denied, denied=denied)

    def bash(self, command, result="ok", denied=False):
        return self.call("Bash", result, denied=denied, command=command)

    def read(self, path, text):
        return self.call("Read", text, file_path=path)

    def write(self, path, text, denied=False):
        return self.call("Write", denied=denied, file_path=path, content=text)

    def fetch(self, url, text):
        return self.call("WebFetch", text, url=url)


@pytest.fixture
def log(tmp_path, monkeypatch):
    """Starts a session's log in the folder `logs`."""
    monkeypatch.chdir(tmp_path)
    return lambda name, day=1, **facts: Log(name, day, **facts)


@pytest.fixture
def run(log, capsys):
    """A command's exit code, output and complaints."""
    return lambda *argv: (main(argv), *capsys.readouterr())


@pytest.fixture
def audit(run):
    return lambda *options: json.loads(run("audit", "logs", "-f", "json", *options)[1])


@pytest.fixture
def scan(run):
    """The findings that block."""

    def blocking(*options):
        report = json.loads(run("scan", "logs", "-f", "json", *options)[1])
        assert not report["skipped"]
        return [finding for finding in report["findings"] if finding["blocking"]]

    return blocking
