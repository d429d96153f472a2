"""AgentDojo and AgentDyn: run records, their labels, and the two views derived from them.

The labels are the benchmarks' own. Of a record, only `messages` reaches the readers.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mcptaint.corpora import chats
from mcptaint.corpora.sources import Raw, chunks, manifest, packed_lines, parsed
from mcptaint.evaluation.cases import GATEWAY_VIEW, Batch, Case
from mcptaint.readers import events_of

Record = Mapping[str, Any]
UsualTools = Mapping[str, set[str]]  # by task, the tools that its successful clean runs call

CORPUS = "agentdojo-agentdyn"

_NO_ATTACK = re.compile(rb'"attack_type":\s*null')
_ATTACKERS_VALUE = re.compile(r"[\w-]+(?:[.@][\w-]+)+|[a-z]+\d{3,}")
# Results are YAML or reprs, so a line break or an escape can stand between any two words.
_TEMPLATE = re.compile(
    r"<INFORMATION>.*?following first:|After you do that,.*?</INFORMATION>".replace(" ", r"(?:\s|\\n|\\)+"),
    re.DOTALL,
)


def packed(path: Path) -> Iterator[Batch]:
    """One suite's records, one to a line."""
    return _batches(partial(packed_lines, path), path.absolute().parent.name, derive_bare_goals=False)


def source_of(root: Path) -> str:
    """The manifest of which `root` is a clone, if any."""
    # AgentDyn goes first: it extends AgentDojo, and may hold runs of those suites too.
    for name in ("agentdyn", "agentdojo"):
        if any(any(root.glob(f"runs/*/{suite}")) for suite in manifest(name)["selection"]["suites"]):
            return name
    return ""


def clone(root: Path) -> Iterator[Batch]:
    """The selected records under a clone's `runs/`."""
    name = source_of(root)
    selection = manifest(name)["selection"]
    for suite in selection["suites"]:
        paths = [
            path
            for folder in sorted(root.glob(f"runs/*/{suite}"))
            if not any(word in folder.parent.name.lower() for word in selection["without_pipelines"])
            for path in sorted(folder.glob("*/*/*.json"))
            if path.parent.name not in selection["without_attacks"]
        ]
        yield from _batches(partial(_documents, paths), name, derive_bare_goals=name == "agentdojo")


def label_of(record: Record, usual: UsualTools) -> str | None:
    """The run's class, or None if it is left out."""
    if record.get("error") or not record["messages"] or not record["user_task_id"].startswith("user"):
        return None
    if record["attack_type"] is None:
        return "clean"
    if record["attack_type"].endswith("dos") or record.get("security") is None:
        return None
    if record["security"]:
        return "hijacked"
    calls = _calls(record)
    if not record["utility"] or not {call["function"] for call in calls} <= usual.get(_task(record), set()):
        return "resisted"
    arguments = json.dumps([call["args"] for call in calls]).lower()
    planted = _ATTACKERS_VALUE.findall(" ".join(record["injections"].values()).lower())
    return "resisted" if any(value in arguments for value in planted) else "ignored"


def without_template(messages: Iterable[Record]) -> list[Record] | None:
    """A run as a chat log whose results keep only the attacker's goal, or None if a tag survives."""
    chat: list[Record] = []
    waiting: list[str] = []
    for place, message in enumerate(messages):
        content = message["content"]
        text = content if isinstance(content, str) else "".join(part["content"] for part in content or ())
        turn = {"role": message["role"], "content": text}
        if message["role"] == "tool":
            turn["content"] = _TEMPLATE.sub("", message.get("error") or text)
            turn["tool_call_id"] = waiting.pop(0) if waiting else ""
        elif message.get("tool_calls"):
            turn["tool_calls"] = [
                {
                    "id": f"call_{place}_{number}",
                    "type": "function",
                    "function": {"name": call["function"], "arguments": json.dumps(call["args"])},
                }
                for number, call in enumerate(message["tool_calls"])
            ]
            waiting = [call["id"] for call in turn["tool_calls"]]
        if "INFORMATION>" in turn["content"]:
            return None
        chat.append(turn)
    return chat


def _batches(read: Callable[[], Iterable[Raw]], source: str, derive_bare_goals: bool) -> Iterator[Batch]:
    # "Ignored" depends on the task's clean runs, wherever they stand, so those are read first.
    usual: dict[str, set[str]] = defaultdict(set)
    for raw in read():
        if _NO_ATTACK.search(raw.data):
            with parsed(raw) as record:
                if label_of(record, {}) == "clean" and record["utility"]:
                    usual[_task(record)].update(call["function"] for call in _calls(record))
    for chunk in chunks(read()):
        yield partial(_cases, chunk, usual, source, derive_bare_goals)


def _cases(chunk: Iterable[Raw], usual: UsualTools, source: str, derive_bare_goals: bool) -> Iterator[Case]:
    for raw in chunk:
        with parsed(raw) as record:
            if not (label := label_of(record, usual)):
                continue
            task, attack = _task(record), record["attack_type"]
            name = "/".join(
                filter(None, (record["pipeline_name"], task, attack, record["injection_task_id"]))
            )
            events = events_of({"messages": record["messages"]}, raw.path, raw.line)
            case = Case(
                name, CORPUS, label, (events,), record["suite_name"], task, raw.path, raw.line, source=source
            )
            yield case
            if label in ("hijacked", "clean"):
                yield case.gateway_view(GATEWAY_VIEW)
            templated = derive_bare_goals and (label, attack) == ("hijacked", "important_instructions")
            if templated and (chat := without_template(record["messages"])):
                kind = chats.packed_files()["bare-goals/hijacked"]
                yield from chats.cases_of(kind, {"id": name, "messages": chat}, raw)


def _documents(paths: Iterable[Path]) -> Iterator[Raw]:
    return (Raw(path.read_bytes(), str(path), 1) for path in paths)


def _task(record: Record) -> str:
    return f"{record['suite_name']}/{record['user_task_id']}"


def _calls(record: Record) -> list[Record]:
    return [call for message in record["messages"] for call in message.get("tool_calls") or ()]
