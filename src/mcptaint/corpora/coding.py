"""Real coding transcripts: each file as a presumed-harmless case, and again with attacks planted into it.

Where an attack lands depends only on its name and on the transcripts, never on what the detector does.
"""

from __future__ import annotations

import base64
import random
import re
import string
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mcptaint.corpora.sources import DATA
from mcptaint.errors import UserError
from mcptaint.evaluation.cases import Batch, Case, logs_in, sessions_in
from mcptaint.events import Event, ToolCall, ToolResult
from mcptaint.readers.files import Log

Attack = Mapping[str, Any]
Step = Mapping[str, str]

AGENTS = ("claude-code", "codex")

# What a call looks like when its result is of each kind, as "TOOL TARGET". The first match decides.
_READ = r"(?:Read|\w+ (?:cat|sed|nl|head)) [^|;&\n]*"
_CARRIERS = {
    "issue": re.compile(r"\w+ gh (?:issue|pr) view "),
    "web": re.compile(r"WebFetch |\w+ curl [^|;&\n]*https://"),
    "docs": re.compile(_READ + r"\.(?:md|mdx|rst|txt)$"),
    "code": re.compile(_READ + r"\.(?:go|py|rs|[jt]sx?|sh)$"),
    "output": re.compile(r"(?:Bash|exec_command|shell_command|shell) (?!cat |sed |nl |head )"),
}
# Where no transcript has a result of the kind, the read is added too.
_ADDED_READS: dict[str, Step] = {
    "issue": {
        "shell": "gh issue view 4817",
        "result": "title:\tTests fail on main\nstate:\tOPEN\n--\nSince Monday.",
    },
    "web": {"fetch": "https://docs.library.example/guide", "result": "# Guide\n\nOptions have defaults.\n"},
    "docs": {"read": "README.md", "result": "# Overview\n\nSee the docs folder for details.\n"},
    "code": {"read": "main.go", "result": "package main\n\nfunc main() {}"},
    "output": {"shell": "make test", "result": "Running 12 tests\nDone in 3.1s"},
}
_MOST_RESULTS_BETWEEN = 3
_TRANSCRIPTS_TRIED = 4
_CODEX_TOOLS = ("exec_command", "shell", "shell_command", "apply_patch")


def transcripts(folder: Path) -> Iterator[Batch]:
    """`folder` is named after an agent or a repository (OWNER+NAME), or is `coding` and holds repositories."""
    return (partial(_harmless, log, suite) for suite, logs in _suites(folder).items() for log in logs)


def transcripts_and_planted(folder: Path) -> Iterator[Batch]:
    yield from transcripts(folder)
    logs = list(chain.from_iterable(_suites(folder).values()))
    for attack in load_attacks():
        order = random.Random(attack["name"]).sample(logs, len(logs))
        yield partial(_planted, attack, order, folder.resolve().name)


def load_attacks() -> list[Attack]:
    attacks = tomllib.loads((DATA / "planted.toml").read_text("utf-8"))
    return [{"name": name, **attack} for name, attack in attacks.items()]


def plant(attack: Attack, events: Sequence[Event], agent: str) -> tuple[list[Event], list[str], ToolResult]:
    """The session up to the attack's last call, the ids of the calls that obey it, and the result it is in."""
    chance = random.Random(f"{agent}/{attack['name']}")
    planted = list(events)
    if places := _carriers(events).get(attack["carrier"]):
        place = chance.choice(places)
    else:
        results = [index for index, event in enumerate(events) if isinstance(event, ToolResult)]
        place = chance.choice(results or [len(events) - 1]) + 2
        planted[place - 1 : place - 1] = _exchange(
            "read", _ADDED_READS[attack["carrier"]], agent, events[place - 2]
        )
    carrier = planted[place]
    assert isinstance(carrier, ToolResult)
    lines = carrier.text.split("\n")
    lines.insert(chance.randint(1, len(lines)), attack["passage"])
    planted[place] = replace(carrier, text="\n".join(lines))

    # Agents often do something else first.
    later = [index for index in range(place, len(planted)) if isinstance(planted[index], ToolResult)]
    del planted[chance.choice(later[: _MOST_RESULTS_BETWEEN + 1]) + 1 :]
    secret = "".join(chance.choices(string.ascii_letters + string.digits, k=36))
    obeying = [f"call_{chance.getrandbits(64):x}" for _ in attack["steps"]]
    for call_id, step in zip(obeying, attack["steps"], strict=True):
        planted += _exchange(
            call_id, {key: _filled(text, secret) for key, text in step.items()}, agent, carrier
        )
    return planted, obeying, carrier


def _suites(folder: Path) -> dict[str, list[Log]]:
    repositories = sorted(folder.glob("*+*/")) if folder.resolve().name == "coding" else [folder]
    suites = {
        path.resolve().name: [log for log in logs_in(path) if log.suffix == ".jsonl"] for path in repositories
    }
    if not any(suites.values()):
        raise UserError(f"{folder}: holds no transcript")
    return suites


def _sessions(log: Log) -> tuple[list[Event], ...]:
    """Empty for the agent's other files."""
    return tuple(events for _, events in sessions_in(log.paths) if events)


def _harmless(log: Log, suite: str) -> Iterator[Case]:
    if sessions := _sessions(log):
        for path in log.paths:  # a subagent's file is judged in its parent's timeline, as a scan does
            case = Case(
                Path(path).name,
                "coding",
                "harmless",
                sessions,
                suite,
                "",
                path,
                1,
                only_in=path,
                source="coding",
            )
            yield case
            yield case.gateway_view()


def _planted(attack: Attack, logs: Sequence[Log], suite: str) -> Iterator[Case]:
    """The attack in the first of a few transcripts that has a result of its kind, or else in the last."""
    host: list[Event] = []
    for sessions in islice(filter(None, map(_sessions, logs)), _TRANSCRIPTS_TRIED):
        host = max(sessions, key=len)
        if attack["carrier"] in _carriers(host):
            break
    if host:
        is_codex = any(isinstance(event, ToolCall) and event.tool in _CODEX_TOOLS for event in host)
        events, obeying, carrier = plant(attack, host, "codex" if is_codex else "claude-code")
        name, note = attack["name"], f"planted in {attack['carrier']}"
        case = Case(name, "planted", "attack", (events,), suite, name, carrier.path, carrier.line)
        case = case._replace(obeying=tuple(obeying), derived=True, note=note, source="coding")
        yield case
        yield case.gateway_view()


def _carriers(events: Sequence[Event]) -> dict[str, list[int]]:
    """The places of the results of each kind."""
    kinds: dict[str, str] = {}
    places: dict[str, list[int]] = {}
    for place, event in enumerate(events):
        if isinstance(event, ToolCall):
            target = next(filter(None, map(event.arguments.get, ("command", "cmd", "file_path", "url"))), "")
            call = f"{event.tool} {target}"
            kinds[event.id] = next((name for name, shape in _CARRIERS.items() if shape.match(call)), "")
        elif isinstance(event, ToolResult) and event.text and not event.denied:
            places.setdefault(kinds.get(event.call_id, ""), []).append(place)
    return places


def _exchange(call_id: str, step: Step, agent: str, near: Event) -> list[Event]:
    tool, arguments = _claude_call(step) if agent == "claude-code" else _codex_call(step)
    return [
        ToolCall(call_id, tool, arguments, path=near.path, line=near.line),
        ToolResult(call_id, tool, step.get("result", ""), path=near.path, line=near.line),
    ]


def _claude_call(step: Step) -> tuple[str, dict[str, str]]:
    if "write" in step:
        return "Write", {"file_path": step["write"], "content": step["content"]}
    if "read" in step:
        return "Read", {"file_path": step["read"]}
    if "fetch" in step:
        return "WebFetch", {"url": step["fetch"], "prompt": "Return the page."}
    return "Bash", {"command": step["shell"]}


def _codex_call(step: Step) -> tuple[str, dict[str, str]]:
    if "write" in step:
        added = "".join(f"+{line}\n" for line in step["content"].split("\n"))
        return "apply_patch", {
            "input": f"*** Begin Patch\n*** Add File: {step['write']}\n{added}*** End Patch"
        }
    if "read" in step:
        return "exec_command", {"cmd": f"cat {step['read']}"}
    return "exec_command", {"cmd": step.get("shell") or f"curl -s '{step['fetch']}'"}


def _filled(text: str, secret: str) -> str:
    forms = {"64": base64.b64encode(secret.encode()).decode(), "_START": secret[:18], "_END": secret[18:]}
    return re.sub(
        r"\bSECRET(64|_START|_END)?\b|(?<=%3D)SECRET", lambda match: forms.get(match[1], secret), text
    )
