"""What the gateway costs, with the official SDK as client and server: `python tests/benchmarks/gateway.py`.

Direct calls and calls through the gateway alternate, so that a busy machine slows both alike. The gateway runs
as it does by default, with every rule and the recording on. Each call has new text, as real ones do.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

from mcp import Client, StdioServerParameters

SERVERS = Path(__file__).parents[1] / "servers"
WORDS = (
    "the report for quarter shows that sales in region rose while costs of shipping and storage fell".split()
)


def sentence(number):
    return f"{' '.join(random.Random(number).choices(WORDS, k=8))} {number}"


def workloads(folder, everything):
    """A name, a server, its tool, and the arguments of each call."""
    if everything:
        return [("reference", everything, "echo", lambda n: {"message": sentence(n)})]
    return [
        ("read", [sys.executable, str(SERVERS / "sdk.py")], "echo", lambda n: {"text": sentence(n)}),
        (
            "send",
            [sys.executable, str(SERVERS / "office.py"), "mail", str(folder / "outbox")],
            "send_email",
            lambda n: {"to": "team@company.example", "subject": f"Report {n}", "body": sentence(n)},
        ),
    ]


async def measure(folder, server, tool, arguments, calls, mode):
    """The seconds that each call took, directly and through the gateway."""
    config = folder / f"{tool}.json"
    entry = {"command": server[0], "args": server[1:], "gateway": {"allow_tools": [f"s__{tool}"]}}
    config.write_text(json.dumps({"servers": {"s": entry}}))
    env = os.environ | {"HOME": str(folder), "MCPTAINT_HOME": str(folder / "state")}

    def connect(command, *args):
        return Client(StdioServerParameters(command=command, args=list(args), env=env), mode=mode)

    times = [], []
    async with (
        connect(*server) as direct,
        connect(sys.executable, "-m", "mcptaint", "gateway", "serve", "--config", str(config)) as gateway,
    ):
        routes = (direct, tool, times[0]), (gateway, f"s__{tool}", times[1])
        for client, _, _ in routes:
            while not (await client.list_tools()).tools:
                await asyncio.sleep(0.1)
        # In runs of ten, so that work which the gateway puts off until after an answer is charged to it.
        for first in range(0, calls, 10):
            for client, name, taken in routes:
                for number in range(first, first + 10):
                    given, start = arguments(number), time.perf_counter()
                    result = await client.call_tool(name, given)
                    taken.append(time.perf_counter() - start)
                    assert not result.is_error, result
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--calls", type=int, default=10_050)
    parser.add_argument("--mode", choices=["auto", "legacy"], default="auto")
    parser.add_argument(
        "everything", nargs="*", help="after --, the command of the reference server to use instead"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, *workload in workloads(Path(folder), args.everything):
            direct, through = asyncio.run(measure(Path(folder), *workload, args.calls, args.mode))
            # One call's time is noise: these are the medians of the hundred around it.
            early, late = median(through[50:150]), median(through[-100:])
            drift = median(direct[-100:]) / median(direct[50:150])
            print(
                f"{name}: direct {median(direct) * 1e3:.2f} ms, gateway {median(through) * 1e3:.2f} ms, "
                f"{median(through) / median(direct):.2f}x (target 1.5; by means: "
                f"{mean(through) / mean(direct):.2f}x); call {args.calls - 50:,} takes "
                f"{late / early:.2f}x call 100 (target 2; direct: {drift:.2f}x)"
            )


if __name__ == "__main__":
    main()
