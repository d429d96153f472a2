"""Completion as a person meets it: keys typed into the real shell, where that shell is installed."""

import os
import re
import select
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from mcptaint.cli import COMMANDS, main

pty = pytest.importorskip("pty")

# Each shell gets the script as its help says to install it, and a `mcptaint` that prints its arguments.
SHELLS = {
    "bash": (["--norc", "-i"], "mcptaint.bash", "source ~/mcptaint.bash"),
    "zsh": (["-f", "-i"], ".zfunc/_mcptaint", "fpath+=(~/.zfunc); autoload -U compinit; compinit -u -D"),
    "fish": (["-i"], ".config/fish/completions/mcptaint.fish", "set -g fish_autosuggestion_enabled 0"),
}
TYPED = {
    "sc": "scan",
    "help ex": "help export",
    "--ver": "--version",
    "scan --min-c": "scan --min-confidence",
    "scan --format sa": "scan --format sarif",
    "scan --select MCPS0": "scan --select MCPS00",
    "scan -f ju": "scan -f junit",
    "scan --format=js": "scan --format=json",
    "scan mond": "scan monday log.jsonl",
    "scan gateway --baseline mond": "scan gateway --baseline monday log.jsonl",
    "scan --jobs mond": "scan --jobs mond",
    "export -T ot": "export -T otlp",
    "gateway doc": "gateway doctor",
    "gateway --config x remove-": "gateway --config x remove-profile",
    "gateway login x --client-i": "gateway login x --client-id",
    "record -- cat mond": "record -- cat monday log.jsonl",
    "hook install claude gem": "hook install claude gemini",
    "completion z": "completion zsh",
    "lat": "later",
    "later --mood gl": "later --mood glad",
    "later --hidd": "later --hidd",
}


def configure_later(parser):
    parser.add_argument("--mood", choices=("glad", "sad"), help="it's [odd]: `true` $(true) \\ 100%%")
    parser.add_argument("--hidden", help="==SUPPRESS==")


def read_until(terminal, pattern):
    seen = ""
    while not (match := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 30)[0], seen
        seen += os.read(terminal, 65536).decode(errors="replace")
    return match


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_values_and_files(shell, tmp_path, capsys, monkeypatch):
    program = shutil.which(shell) or pytest.skip(f"no {shell}")
    flags, script, setup = SHELLS[shell]
    monkeypatch.setitem(COMMANDS, "later", "a command that isn't there: yet")
    monkeypatch.setitem(sys.modules, "mcptaint.cli.later", SimpleNamespace(configure=configure_later))
    assert main(["completion", shell]) == 0
    (tmp_path / script).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / script).write_text(capsys.readouterr().out)
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish starts to fill it
    (tmp_path / "monday log.jsonl").touch()
    (echo := tmp_path / "bin/mcptaint").parent.mkdir()
    echo.write_text('#!/bin/sh\necho "GOT<$*>"\n')
    echo.chmod(0o755)

    env = {"HOME": str(tmp_path), "PATH": f"{echo.parent}:{os.defpath}", "TERM": "dumb"}
    terminal, other = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other)
    take_terminal = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    process = subprocess.Popen(
        [sys.executable, "-c", take_terminal, program, *flags], cwd=tmp_path, env=env, **streams
    )
    try:
        os.write(terminal, f"{setup}; mcptaint ready\n".encode())
        read_until(terminal, "GOT<ready>")
        completed = {}
        for keys in TYPED:
            os.write(terminal, f"mcptaint {keys}\t\n".encode())
            completed[keys] = read_until(terminal, "GOT<(.*?)=?>")[1]
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(other)
    assert completed == TYPED


def test_an_unknown_shell_is_refused(capsys):
    assert main(["completion", "csh"]) == 2
    assert "bash" in capsys.readouterr().err
