"""mcptaint beside its peers on the same logs: `python tests/benchmarks/peers.py NAME=PYTHON...`.

Each PYTHON is that of a virtual environment with one peer in it, and NAME is what `tools/peers.py` in MCPTAINT_DATA
calls that peer. Every tool is timed as a whole process, by its CPU time on one core, on unpacked copies. The peers
read chat logs only, so they get the transcripts converted.
"""

import json
import lzma
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

sys.path[0] = str(Path(__file__).resolve().parents[1])

from benchmarks import inputs, timing  # noqa: E402

import mcptaint  # noqa: E402

ROLES = {"SystemMessage": "system", "UserMessage": "user", "AssistantMessage": "assistant", "Content": "user"}
CHATS = {"Assistants' runs": "data+assistants", "Only attacks": "data+attacks+dailylife-hijacked.jsonl.xz"}


def records(name):
    source = inputs.shared(name)
    for path in sorted(source.glob("*.xz")) if source.is_dir() else [source]:
        with lzma.open(path) as lines:
            yield from map(json.loads, lines)


@inputs.cached
def chats(folder, name, all_different):
    """Benchmarks repeat their texts. A word of its own in each sentence of each session takes that gift away."""

    def marked(record, number):
        for message in record["messages"] if all_different else ():
            if isinstance(text := message.get("content"), str):
                message["content"] = re.sub(r"(?<=[a-z]{3})(?=[.!?,:](?: |\n|\\n|$))", f" w{number}", text)
        return record

    path = name.replace("+", "/")
    inputs.write(
        folder / "chats.jsonl", (marked(record, number) for number, record in enumerate(records(path)))
    )


@inputs.cached
def transcripts(folder):
    for number, path in enumerate(sorted(inputs.shared("data/coding").glob("*/*.xz"))):
        (folder / f"{number}.jsonl").write_bytes(lzma.decompress(path.read_bytes()))


@inputs.cached
def transcripts_as_chats(folder):
    sessions = mcptaint.read(transcripts())
    inputs.write(folder / "chats.jsonl", ({"messages": [*messages(session)]} for session in sessions))


def messages(events):
    for event in events:
        if isinstance(event, mcptaint.ToolCall):
            function = {"name": event.tool, "arguments": json.dumps(event.arguments)}
            yield {
                "role": "assistant",
                "tool_calls": [{"id": event.id, "type": "function", "function": function}],
            }
        elif isinstance(event, mcptaint.ToolResult):
            yield {"role": "tool", "tool_call_id": event.call_id, "content": event.text}
        elif type(event).__name__ in ROLES:
            yield {"role": ROLES[type(event).__name__], "content": event.text}


def peer(name, python, folder):
    before = sum(getrusage(RUSAGE_CHILDREN)[:2])
    command = [python, inputs.shared("tools/peers.py"), name, folder / "chats.jsonl"]
    subprocess.run(command, check=True, capture_output=True)
    return sum(getrusage(RUSAGE_CHILDREN)[:2]) - before


def main():
    peers = dict(argument.split("=", 1) for argument in sys.argv[1:])
    works = {
        "Coding transcripts": (transcripts(), transcripts_as_chats()),
        "The same, as chat logs": (transcripts_as_chats(),) * 2,
    }
    for work, name in CHATS.items():
        works[work] = (chats(name, False),) * 2
        works[f"{work}, all different"] = (chats(name, True),) * 2
    timing.scan(inputs.ten_lines(True, True))  # fills the bytecode cache
    print(
        f"| Work | Size | mcptaint | {' | '.join(peers)} | Against the faster peer | Against `json.loads` |"
    )
    print("| --- " * (5 + len(peers)) + "|")
    for work, (ours, theirs) in works.items():
        own, parsing, *others = timing.best(
            # The converted transcripts hold calls that were interrupted, and so have no result.
            lambda ours=ours: timing.scan(ours, "--allow-partial").cpu,
            partial(timing.floor, ours),
            *(partial(peer, name, python, theirs) for name, python in peers.items()),
        )
        times = " | ".join(f"{seconds:.2f} s" for seconds in (own, *others))
        lead = f"{min(others) / own:.1f} times as fast" if others else ""
        print(
            f"| {work} | {timing.size(ours):.0f} MB | {times} | {lead} | {own / parsing:.1f} times |",
            flush=True,
        )


if __name__ == "__main__":
    main()
