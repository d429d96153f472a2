"""What the hook costs: `PYTHONPATH=tests python -m benchmarks.hook FOLDER`, a folder of Claude Code transcripts.

The transcripts, longest first, are played to the hook as one session. At its 10th and 2,000th call, the installed
entry is run on further events, each time from the same state and with new lines in the transcript. Figures are the
least CPU time of the whole process. Use an ordinary install: an editable one slows every start of Python.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from hook.drivers import Claude
from hook.replay import is_codex, lines_of, play

from mcptaint.hook import installing
from mcptaint.hook.places import Places
from mcptaint.readers.native import to_record

START_UP = [sys.executable, "-c", "import argparse, dataclasses, json, pathlib, re"]
ROUNDS = 25
WITH_POLICY = "with a policy"
TEXT = Path(json.__file__).read_text()[:4000]
CASES = (  # a name, the event, the call, and the target: so many start-ups, and so many parses of the session
    ("pass a read", "PreToolUse", ("Read", {"file_path": "src/main.py"}), 1.5, 0),
    (
        "pass an edit",
        "PreToolUse",
        ("Edit", {"file_path": "a.py", "old_string": "a", "new_string": TEXT}),
        1.5,
        0,
    ),
    (
        "pass a command",
        "PreToolUse",
        ("Bash", {"command": "git diff --stat && npm test 2>&1 | tail -20"}),
        1.5,
        0,
    ),
    ("record a result", "PostToolUse", ("Bash", {"command": "cat src/main.py"}), 2, 0),
    ("judge a call", "PreToolUse", ("Bash", {"command": "git push origin fix-parser"}), 2.5, 4),
)


def cpu(command, data=b""):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as process:
        process.stdin.write(data)
        process.stdin.close()
        assert not process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return usage.ru_utime + usage.ru_stime


def parsing(lines):
    start = time.process_time()
    for line in lines:
        json.loads(line)
    return time.process_time() - start


def measure(agent, commands, event, call):
    """The hook's time, and that of the start-up, which take turns."""
    fields = agent.call_fields(*call)
    block = {"type": "tool_use", "id": fields["tool_use_id"], "name": call[0], "input": call[1]}
    content = [{"type": "text", "text": f"Now step {block['id']}."}, block]
    agent.write_transcript({"type": "assistant", "message": {"content": content}})
    if event == "PostToolUse":
        agent.send("PreToolUse", **fields)
        fields |= agent.result_fields(TEXT)
    data, turns = json.dumps(agent.payload(event, **fields)).encode(), []
    shutil.copytree(agent.state, saved := agent.state.with_name("saved"), dirs_exist_ok=True)
    for _ in range(ROUNDS):
        shutil.copytree(saved, agent.state, dirs_exist_ok=True)
        turns.append((cpu(commands[event], data), cpu(START_UP)))
    return map(min, zip(*turns, strict=True))


def main(folder):
    logs = sorted(
        (lines for lines in map(lines_of, folder.rglob("*.jsonl*")) if not is_codex(lines)), key=len
    )
    lines = [line for log in reversed(logs) for line in log]
    for calls in (10, 2000):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["CLAUDE_CONFIG_DIR"] = os.environ["HOME"] = scratch
            agent = Claude(Path(scratch))
            assert len(list(islice(play(agent, lines), calls))) == calls, "the folder has too few calls"
            edit = installing.install("claude", Places(str(agent.state)), monitor=False)
            commands = {
                entry.event: shlex.split(entry.command) for entry in installing.entries(edit.document)
            }
            text = [json.dumps(to_record("", event)) for event in agent.recorded()]
            floor = min(parsing(text) for _ in range(5))
            print(
                f"call {calls:,}: {sum(map(len, text)) / 1e6:.2f} MB of text, json.loads {floor * 1e3:.1f} ms"
            )
            for name, event, call, start_ups, floors in (*CASES, (WITH_POLICY, *CASES[2][1:])):
                if name == WITH_POLICY:
                    (agent.state / "mcptaint.toml").write_text('allowed-destinations = ["git.example"]')
                    agent.prompt("Go on.")
                spent, start_up = measure(agent, commands, event, call)
                target = start_ups * start_up + floors * floor
                print(
                    f"  {name:16}{spent * 1e3:6.1f} ms {spent / start_up:5.2f} start-ups; target {target * 1e3:.1f} ms"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
