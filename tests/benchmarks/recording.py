"""What `record` adds to a round trip, and what `check` costs. Run it with the Python that has mcptaint:

    python tests/benchmarks/recording.py record -- npx -y @modelcontextprotocol/server-everything
    python tests/benchmarks/recording.py check

The two sides of each ratio take turns, and medians are compared, so that other load on the machine hits both.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

MCPTAINT = [sys.executable, "-m", "mcptaint"]
FLOOR = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


class Client:
    """The least that a client does: encode, write, read a line, decode."""

    def __init__(self, process):
        self.process, self.id = process, 0
        info = {"name": "benchmark", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info})
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, params):
        self.id += 1
        self.send({"id": self.id, "method": method, "params": params})
        while (answer := json.loads(self.process.stdout.readline())).get("id") != self.id:
            pass
        return answer["result"]

    def echo(self, text):
        start = time.perf_counter()
        result = self.ask("tools/call", {"name": "echo", "arguments": {"message": text}})
        taken = time.perf_counter() - start
        assert result["content"][0]["text"].endswith(text)
        return taken


def record(server, folder):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        os.environ["MCPTAINT_HOME"] = str(folder)
        recorder = [*MCPTAINT, "record", "--trace-file", folder / "log.jsonl", "--"]
        clients = [
            Client(stack.enter_context(subprocess.Popen(way + server, **pipes))) for way in ([], recorder)
        ]
        for name, text, turns, calls in ("small", "hello", 60, 100), ("1 MB", "lorem ipsum " * 83_334, 30, 4):
            times = [], []
            for turn in range(turns):
                for client, taken in zip(clients, times, strict=True):
                    batch = [client.echo(text) for _ in range(calls)]
                    taken += batch if turn >= turns // 5 else []  # the first turns warm the server up
            direct, recorded = map(median, times)
            print(
                f"{name}: direct {direct * 1e3:.3f} ms, recorded {recorded * 1e3:.3f} ms, {recorded / direct:.2f}x"
            )


def write_log(path, result_size, size):
    text = ("A line of a result, with a few words in it.\n" * (result_size // 44 + 1))[:result_size]
    with path.open("w") as log:
        seq = 0
        while log.tell() < size:
            call = {"method": "tools/call", "params": {"name": "read", "arguments": {"path": f"{seq}.txt"}}}
            id = seq
            for direction, body in (
                ("c2s", call),
                ("s2c", {"result": {"content": [{"type": "text", "text": text}]}}),
            ):
                seq += 1
                envelope = {
                    "session_id": "files-1-0123456789ab",
                    "server_label": "files",
                    "seq": seq,
                    "ts": f"2026-01-01T00:00:00.{seq:09}Z",
                    "direction": direction,
                    "transport": "stdio",
                    "raw": {"jsonrpc": "2.0", "id": id, **body},
                }
                log.write(json.dumps(envelope, separators=(",", ":")) + "\n")


def cost(command):
    """CPU seconds and peak megabytes of a whole process. POSIX only."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def check(folder, megabytes):
    path = folder / "log.jsonl"
    for result_size in (20, 2_000, 100_000):
        write_log(path, result_size, megabytes * 10**6)
        turns = [
            (cost([sys.executable, "-c", FLOOR, path]), cost([*MCPTAINT, "check", path])) for _ in range(3)
        ]
        floor, checked = (median(turn[side][0] for turn in turns) for side in (0, 1))
        print(
            f"{megabytes} MB, results of {result_size:,} bytes: json.loads {floor:.2f} s, check {checked:.2f} s, "
            f"{checked / floor:.1f}x, {max(turn[1][1] for turn in turns):.0f} MB of memory"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("record").add_argument(
        "server", nargs="+", help="one with the reference server's `echo`"
    )
    commands.add_parser("check").add_argument("--megabytes", type=int, default=100)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.command == "record":
            record(args.server, Path(folder))
        else:
            check(Path(folder), args.megabytes)
