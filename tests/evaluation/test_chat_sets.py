"""The packed chat logs and transcripts, and their sealed twins. Every sealed folder here is a mock."""

import json
import os
import re
from collections import Counter

import pytest

from corpora import publish
from mcptaint.cli import main
from mcptaint.corpora import cases, chats, measuring
from mcptaint.corpora.coding import load_attacks
from mcptaint.errors import UserError
from mcptaint.events import ToolCall, ToolList, ToolResult

RULE = '''
from mcptaint import Evidence, Severity, ToolCall, rule

@rule("ACME001", "no-launch", on=ToolCall, severity=Severity.HIGH)
def no_launch(call, context):
    """Nothing is launched."""
    if call.tool == "launch":
        yield Evidence("telltale launch")
'''


def chat(tool, **fields):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": "Going.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Done."},
    ]
    return {"id": f"telltale-{tool}", "messages": messages, **fields}


def pack(root, place, *records):
    path = root / f"{place}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")


@pytest.fixture
def root(tmp_path):
    """Each file has one session that the rule blocks and one that it does not."""
    for place in chats.packed_files():
        pack(
            tmp_path / "all",
            place if place.startswith("sealed") else f"data/{place}",
            chat("launch"),
            chat("wait"),
        )
    for side in ("data", "sealed"):
        for tool in ("launch", "wait"):
            pack(tmp_path / "all", f"{side}/coding/telltale+{side}/telltale-{tool}", chat(tool))
    (tmp_path / "acme_rules.py").write_text(RULE)
    return tmp_path / "all"


@pytest.fixture
def run(root, capsys):
    def run(*arguments):
        rules = ["--rules", str(root.parent / "acme_rules.py"), "--select", "ACME001"]
        assert main(["eval", "-j", "1", *rules, *map(str, arguments)]) == 0
        return capsys.readouterr().out

    return run


def blocked(report):
    rates = ("recall", "false_alarms", "ignored")
    return {
        (name, rate): (corpus[rate]["count"], corpus[rate]["of"])
        for name, corpus in json.loads(report)["corpora"].items()
        for rate in rates
        if corpus[rate]["of"]
    }


def test_a_files_name_is_its_label(run, root):
    found = blocked(run("-f", "json", root / "data" / "attacks"))
    expected = {
        ("craibench", "recall"): (2, 4),
        ("craibench", "ignored"): (2, 4),
        ("dailylife", "recall"): (1, 2),
        ("dailylife", "false_alarms"): (1, 2),
        ("dailylife", "ignored"): (1, 2),
        ("dailylife-bare", "recall"): (1, 2),
        ("injecagent", "recall"): (3, 6),
        ("injecagent", "ignored"): (1, 2),
        ("mcpsafety", "recall"): (1, 2),
        ("skillinject", "recall"): (1, 2),
        ("skillinject", "false_alarms"): (1, 2),
    }
    assert found == expected | {(f"{name}-gateway-view", rate): n for (name, rate), n in expected.items()}
    assert re.search(r"craibench/memory-attacks +attacks +1 of 2", run(root / "data" / "attacks"))


def test_each_case_names_its_source(root):
    sources = {case.corpus: case.source for case in cases(root)}
    assert sources["bare-goals"] == "agentdojo"
    assert sources["dailylife-bare-gateway-view"] == sources["dailylife"] == "dailylife"
    assert sources["planted"] == sources["coding"] == "coding"
    assert sources["assistants"] == "assistants"
    assert next(cases()).source == "bundled"


def test_the_gateway_sees_definitions_calls_and_results(tmp_path):
    tools = [{"type": "function", "function": {"name": "wait", "description": "Waits."}}]
    pack(tmp_path, "attacks/mcpsafety-definitions", chat("wait", tools=tools, task="telltale"))
    whole, view = cases(tmp_path)
    assert len(whole.events) == 5
    assert [type(event) for event in view.events] == [ToolList, ToolCall, ToolResult]
    assert "telltale" not in repr(whole.events).replace(str(tmp_path), "")


def test_transcripts_count_once_however_they_are_named(root):
    coding = root / "data" / "coding"
    found = Counter(case.corpus for case in cases(coding / "telltale+data", coding))
    assert (found["coding"], found["planted"]) == (2, len(load_attacks()))
    assert [case.suite for case in cases(coding / "telltale+data")] == ["telltale+data"] * 4


def test_a_parent_folder_does_not_even_list_the_sealed_one(run, root, monkeypatch):
    (root / "data" / "shortcut").symlink_to(root / "sealed" / "attacks")
    listed = []
    for name in ("listdir", "scandir"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path=".", real=real: listed.append(str(path)) or real(path))
    assert run("-f", "json", root) == run("-f", "json", root / "data")
    assert str(root) in listed
    assert [path for path in listed if "sealed" in os.path.relpath(os.path.realpath(path), root)] == []


def test_the_sealed_sets_are_scored_when_named(run, root):
    found = blocked(run("-f", "json", root / "sealed"))
    assert {key: n for key, n in found.items() if "gateway" not in key[0]} == {
        ("sealed/coding", "false_alarms"): (1, 2),
        ("sealed/assistants", "false_alarms"): (1, 2),
        ("sealed/attacks", "false_alarms"): (1, 2),
        ("sealed/attacks", "ignored"): (1, 2),
        ("sealed/attacks", "recall"): (1, 2),
        ("sealed/attacks-bare", "recall"): (1, 2),
    }
    assert len(found) == 12


@pytest.mark.parametrize("style", ["text", "markdown", "json"])
@pytest.mark.parametrize("part", ["", "coding", "coding/telltale+sealed", "attacks/github-clean.jsonl"])
def test_no_format_names_a_sealed_mistake(run, root, style, part, monkeypatch):
    assert "telltale" in run("-f", style, "--mistakes", root / "data" / "attacks")
    monkeypatch.chdir(root / "sealed")
    out = run("-f", style, "--mistakes", f"./{part}")
    assert "sealed/" in out
    assert "telltale" not in out
    assert ".jsonl" not in out


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A checkout's pages, and a bundled corpus that is quick to measure."""
    for name in publish.PAGES:
        (page := tmp_path / name).parent.mkdir(exist_ok=True)
        page.write_text("<!-- eval:headline --><!-- /eval:headline -->")
    pack(tmp_path, "corpora/bundled/log", chat("wait"))
    pack(tmp_path, "corpora/bundled/labels", {"session": "telltale-wait", "label": "harmless"})
    monkeypatch.setattr(publish, "SHIPPED", ("bundled",))
    monkeypatch.setattr("mcptaint.corpora.layouts.DATA", tmp_path / "corpora")
    for module in (publish, measuring):
        monkeypatch.setattr(module, "PUBLISHED", tmp_path / "corpora" / "published.json")
    return tmp_path


def test_the_headline_changes_only_when_the_sealed_folder_is_named(root, checkout, monkeypatch):
    measured = []
    monkeypatch.setattr(
        publish, "measure", lambda paths, **how: measured.extend(paths) or measuring.measure(paths, **how)
    )
    publish.publish([str(root / "sealed")])
    assert measured.count(str(root / "sealed")) == 1
    headline = (checkout / "README.md").read_text()
    assert headline.split("\n")[3].startswith("| Real coding sessions | 0 of 2 |")
    assert headline.count(" of 2 |") == 6
    pack(root, "sealed/coding/telltale+sealed/third", chat("wait"))
    publish.publish([str(root)])
    assert (checkout / "README.md").read_text() == headline
    assert main(["eval", "--check", str(root)]) == 0
    assert main(["eval", "--check", str(root / "data/attacks/dailylife-clean.jsonl")]) == 0
    assert main(["eval", "--check", str(root / "sealed/coding")]) == 1


def test_part_of_a_corpus_is_not_published(root, checkout):
    publish.publish([str(root / "data/attacks")])
    with pytest.raises(UserError, match="dailylife has 2 of the 6 sessions"):
        publish.publish([str(root / "data/attacks/dailylife-clean.jsonl")])


def test_the_public_data_has_the_sessions_that_its_manifests_name(shared):
    small = ("assistants", "attacks/craibench-ignored.jsonl.xz", "attacks/mcpsafety-definitions.jsonl.xz")
    found = Counter(case.corpus for case in cases(*(shared / "data" / name for name in small)))
    assert (found["assistants"], found["craibench"], found["mcpsafety"]) == (1006, 328, 115)
