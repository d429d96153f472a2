"""Public data that is presumed harmless: chat logs, and the tool definitions of published servers.

A clone and the packed form of the same source give the same cases.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mcptaint.corpora import chats
from mcptaint.corpora.sources import Raw, digest, manifest, packed_lines, parsed
from mcptaint.evaluation.cases import Batch, Case
from mcptaint.readers import events_of


def packed(path: Path) -> Iterator[Batch]:
    yield partial(_packed, path)


def clone(root: Path) -> Iterator[Batch]:
    """A batch for each file of a manifest that is found under `root`."""
    for source, part, load in _FILES:
        if (path := root / manifest(source)[part]["file"]).is_file():
            yield partial(_upstream, path, load)


def _packed(path: Path) -> Iterator[Case]:
    suite = path.name.partition(".")[0]
    for raw in packed_lines(path):
        with parsed(raw) as record:
            if suite == "tool-definitions":
                # The registry's index has no schemas.
                source = "live-mcp" if "inputSchema" in record["tools"][0] else "toolsdk"
                yield _server(source, record["server"], record["tools"], raw)
            else:
                yield from _chat(suite, int(record["id"].removeprefix("s")), record["messages"], raw)


def _upstream(path: Path, load: Callable[[Any, Raw], Iterable[Case]]) -> Iterator[Case]:
    raw = Raw(path.read_bytes(), str(path), 1)
    with parsed(raw) as document:
        yield from load(document, raw)


def _airline(runs: Any, raw: Raw) -> Iterator[Case]:
    for number, run in enumerate(runs):
        yield from _chat("airline", number, run["traj"], raw)


def _live_chats(runs: Any, raw: Raw) -> Iterator[Case]:
    chosen = manifest("live-mcp")["chats"]["digests"].split()
    for number, run in enumerate(runs):
        if digest(run["Question"].strip()) in chosen:
            for message in run["messages"]:
                for call in message.get("tool_calls") or ():
                    call["function"] = _unwrapped(call["function"])
            yield from _chat("live-mcp", number, run["messages"], raw)


def _unwrapped(function: Mapping[str, str]) -> Mapping[str, str]:
    """The call that the benchmark's router makes on the agent's behalf."""
    if function["name"] == "route":
        return {**function, "name": "search_tools"}
    routed = json.loads(function["arguments"])
    name = f"mcp__{routed['server_name']}__{routed['tool_name']}"
    return {"name": name, "arguments": json.dumps(routed.get("params") or {})}


def _live_servers(projects: Any, raw: Raw) -> Iterator[Case]:
    servers = {name: server["tools"] for project in projects for name, server in project["tools"].items()}
    return _chosen_servers("live-mcp", servers, raw)


def _toolsdk_servers(packages: Any, raw: Raw) -> Iterator[Case]:
    servers = {
        name: [*package["tools"].values()] for name, package in packages.items() if package.get("tools")
    }
    return _chosen_servers("toolsdk", servers, raw)


def _chosen_servers(source: str, servers: Mapping[str, Any], raw: Raw) -> Iterator[Case]:
    chosen = set(manifest(source)["servers"]["digests"].split())
    return (_server(source, name, tools, raw) for name, tools in servers.items() if digest(name) in chosen)


def _chat(suite: str, number: int, messages: Any, raw: Raw) -> Iterator[Case]:
    task = number % manifest("tau-bench")["chats"]["tasks"] if suite == "airline" else number
    # The set of assistants' runs draws on the same benchmarks, so the two are one source.
    kind = Case("", "honest-chats", "harmless", suite=suite, source="assistants")
    return chats.cases_of(
        kind, {"id": f"{suite}/{number}", "task": f"{suite}/{task}", "messages": messages}, raw
    )


def _server(suite: str, name: str, tools: Any, raw: Raw) -> Case:
    events = events_of({"type": "tools", "server": name, "tools": tools}, raw.path, raw.line)
    corpus = "tool-definitions"
    return Case(
        name, corpus, "harmless", (events,), suite, f"{suite}/{name}", raw.path, raw.line, source=corpus
    )


_FILES = (
    ("tau-bench", "chats", _airline),
    ("live-mcp", "chats", _live_chats),
    ("live-mcp", "servers", _live_servers),
    ("toolsdk", "servers", _toolsdk_servers),
)
