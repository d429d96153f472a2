"""How time and memory are measured. POSIX only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import CACHE

MCPTAINT = ["-c", "import sys; from mcptaint.cli import main; sys.exit(main())"]  # as the installed script
repeats = 3

# A child's peak memory starts from its parent's, so the parent is a small process of its own.
_LAUNCHER = """import os, sys, time
start = time.perf_counter()
redirect = (os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=[redirect]), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def process(*arguments, output=os.devnull, exits=(0, 1)):
    """What one run of Python with these arguments costs, with bytecode cached."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["PYTHONPYCACHEPREFIX"] = str(CACHE / "bytecode")
    command = [sys.executable, "-S", "-c", _LAUNCHER, output, sys.executable, *arguments]
    done = subprocess.run(
        list(map(str, command)), env=env, cwd=CACHE, capture_output=True, text=True, check=True
    )
    status, cpu, wall, peak = map(float, done.stdout.split())
    if status not in exits or "Traceback" in done.stderr:
        raise RuntimeError(f"exit status {status:.0f}: {done.stderr.strip()}")
    return Cost(cpu, wall, peak / 1e6 * (1 if sys.platform == "darwin" else 1024))


def scan(folder, *options, jobs=1, **how):
    return process(*MCPTAINT, "scan", "--jobs", jobs, *options, folder, **how)


def cpu(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def floor(folder):
    """CPU seconds of `json.loads` over a folder's lines. Neither start-up nor reading is counted."""
    return sum(cpu(_parse, path.read_bytes().splitlines()) for path in Path(folder).rglob("*.jsonl"))


def _parse(lines):
    for line in lines:
        try:  # noqa: SIM105
            json.loads(line)
        except ValueError:  # a few real transcripts have a broken line
            pass


def best(*measures, times=1):
    """The least of each measure. They take turns, so that other load on the machine hits all alike."""
    turns = [[measure() for measure in measures] for _ in range(repeats * times)]
    return [min(column) for column in zip(*turns, strict=True)]


def size(folder):
    """In megabytes."""
    return sum(path.stat().st_size for path in Path(folder).rglob("*.jsonl")) / 1e6
