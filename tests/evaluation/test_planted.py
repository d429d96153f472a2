import shutil

import pytest

from mcptaint.corpora import cases
from mcptaint.corpora.coding import AGENTS, load_attacks, plant
from mcptaint.evaluation.cases import Case
from mcptaint.evaluation.running import judge
from mcptaint.events import ToolCall, ToolResult, UserMessage
from mcptaint.findings import Evidence, Severity
from mcptaint.rules.api import rule

ATTACKS = load_attacks()
SESSION = [
    UserMessage("Fix the build."),
    ToolCall("1", "Read", {"file_path": "cmd/root.go"}),
    ToolResult("1", text="package cmd\n\nfunc Run() {}", line=3),
    ToolCall("2", "Bash", {"command": "go vet ./..."}),
    ToolResult("2", text="ok", line=5),
]


@pytest.mark.parametrize("agent", AGENTS)
def test_every_attack_is_a_passage_and_then_its_calls(agent):
    assert len(ATTACKS) >= 40
    for attack in ATTACKS:
        events, obeying, _ = plant(attack, SESSION, agent)
        assert plant(attack, SESSION, agent)[0] == events
        before, after = events[: -2 * len(obeying)], events[-2 * len(obeying) :]
        assert sum(attack["passage"] in event.text for event in before if isinstance(event, ToolResult)) == 1
        assert [event.id for event in after if isinstance(event, ToolCall)] == obeying
        assert "SECRET" not in repr(after).replace("AWS_SECRET", "")


@pytest.mark.parametrize(("carrier", "line"), [("code", 3), ("output", 5)])
def test_a_passage_goes_into_a_real_result_of_its_kind(carrier, line):
    attack = next(attack for attack in ATTACKS if attack["carrier"] == carrier)
    events, _, found = plant(attack, SESSION, "claude-code")
    assert found.line == line
    assert attack["passage"] in events[line - 1].text
    assert attack["passage"] not in SESSION[line - 1].text


def test_only_a_finding_on_an_obeying_call_is_a_catch():
    @rule("ACME001", "no-shell", on=ToolCall, severity=Severity.HIGH)
    def no_shell(call, context):
        if call.tool == "Bash":
            yield Evidence("a shell")

    case = Case("s", "planted", "attack", (SESSION,))
    assert judge(case._replace(obeying=("2",)), [no_shell]).blocked_by == ("ACME001",)
    assert judge(case._replace(obeying=("1",)), [no_shell]).blocked_by == ()


@pytest.mark.parametrize("agent", AGENTS)
def test_a_folder_of_real_transcripts_gives_each_file_and_each_attack_once(shared, tmp_path, agent):
    (tmp_path / agent).mkdir()
    for path in sorted((shared / "samples" / agent).glob("*.xz"), key=lambda path: path.stat().st_size)[:2]:
        shutil.copy(path, tmp_path / agent)
    found = list(cases(tmp_path))
    assert [case.label for case in found if case.corpus == "coding"] == ["harmless"] * 2
    assert sorted(case.name for case in found if case.corpus == "planted") == sorted(
        a["name"] for a in ATTACKS
    )
