"""MCP servers for tests: `plain.py` needs only the standard library, `sdk.py` is built on the official SDK."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def command(name="plain", *options):
    """The command line of a stdio server."""
    return [sys.executable, str(Path(__file__).with_name(f"{name}.py")), *options]


@contextmanager
def sdk_http(*options):
    """The URL of the SDK server, on loopback in a process of its own."""
    with subprocess.Popen(command("sdk", "--http", *options), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def is_running(pid):
    """POSIX only. A zombie that no one has collected counts as gone."""
    try:
        os.kill(pid, 0)
        return not Path("/proc").is_dir() or ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False
