"""Real transcripts of Claude Code and Codex, played to the hook as the agent would have.

The transcript grows line by line. A call's hook fires after its line is written, and that of a prompt or a result
before. `PYTHONPATH=tests python -m hook.replay FOLDER [POLICY]` compares the hook's answers with a scan of each file.
"""

import json
import lzma
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hook.drivers import Claude, Codex

from mcptaint import ToolCall, ToolResult, load_config, scan
from mcptaint.readers.base import MALFORMED, Batch
from mcptaint.readers.claude import TranscriptReader
from mcptaint.readers.codex import RolloutReader


def lines_of(path):
    return (lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()).splitlines(
        True
    )


def is_codex(lines):
    return b'"payload"' in lines[0][:200]


def play(agent, lines):
    """Yields each call with the hook's decision."""
    reader, calls = (RolloutReader if type(agent) is Codex else TranscriptReader)(""), {}
    spawned = False
    with agent.transcript.open("ab", buffering=0) as transcript:
        for number, line in enumerate(lines, 1):
            record, events = {}, []
            with suppress(*MALFORMED):
                record = json.loads(line)
                batches = [item for item in reader.read(record, number) if type(item) is Batch]
                events = [event for batch in batches for event in batch.events]
            if record.get("type") == "session_meta":
                spawned = spawned or "subagent" in str(record["payload"].get("source"))
            agent.extra = (
                {"agent_id": "sub"} if spawned or record.get("isSidechain") or "data" in record else {}
            )
            if prompt := _prompt(record):
                agent.prompt(prompt)
            for result in (event for event in events if type(event) is ToolResult and not event.denied):
                if fields := calls.pop(result.call_id, None):
                    _answer(agent, fields, result, record)
            transcript.write(line)
            for call in (event for event in events if type(event) is ToolCall):
                calls[call.id] = _fields(call)
                yield call, agent.decision(agent.send("PreToolUse", **calls[call.id]))


def _prompt(record):
    if record.get("type") == "event_msg" and record["payload"].get("type") == "user_message":
        return record["payload"]["message"]
    content = record.get("type") == "user" and record["message"]["content"]
    hidden = any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain")))
    return content if type(content) is str and not hidden else ""


def _fields(call):
    name, arguments = f"mcp__{call.server}__{call.tool}" if call.server else call.tool, call.arguments
    if name == "exec_command" and "cmd" in arguments:
        name, arguments = "Bash", {"command": arguments["cmd"]}
    return {"tool_name": name, "tool_input": arguments, "tool_use_id": call.id}


def _answer(agent, fields, result, record):
    if result.error and type(agent) is Claude:
        agent.send("PostToolUseFailure", **fields, error=result.text)
    else:
        agent.send("PostToolUse", **fields, tool_response=record.get("toolUseResult", result.text))


def compare(path, config=None):
    """How many calls there were, and the ids of those that the hook stopped, scan blocks, and touch the hook."""
    lines = lines_of(path)
    with tempfile.TemporaryDirectory() as folder:
        agent = (Codex if is_codex(lines) else Claude)(Path(folder), *["--config", config] * bool(config))
        calls, stopped, own = 0, set(), set()
        for call, decision in play(agent, lines):
            calls += 1
            if decision != "pass":
                (own if "an agent may not do" in agent.reason else stopped).add(call.id)
    policy = load_config(config, search=False).policy
    blocked = {finding.call_id for finding in scan(path, policy=policy).findings if policy.blocks(finding)}
    return calls, stopped, blocked - own - {""}, own


def main(folder, config=None):
    total = Counter()
    for path in sorted(folder.rglob("*.jsonl*")):
        calls, stopped, blocked, own = compare(path, config)
        total.update(files=1, calls=calls, stopped=len(stopped), blocked=len(blocked), own=len(own))
        total.update(different=len(stopped ^ blocked))
        if stopped != blocked or own:
            print(
                f"{path}: only the hook {stopped - blocked}, only scan {blocked - stopped}, own files {own}"
            )
    print(dict(total))
    print(f"{1000 * (total['stopped'] + total['own']) / total['calls']:.2f} interruptions per 1,000 calls")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
