"""After `hook install` in an empty home folder, with the agent's real program."""

import sys

import pytest

from agents.clis import AGENTS
from agents.model import scripted_model
from agents.twins import Twins
from mcptaint import ToolCall, ToolResult, read


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.name)
def twins(request, tmp_path):
    if not request.param.is_installed():
        pytest.skip("MCPTAINT_AGENTS does not name a folder with this agent")
    with scripted_model() as model:
        agent = request.param(tmp_path, model)
        assert mcptaint(agent, "hook", "install") == 0
        yield Twins(agent)


def mcptaint(agent, *words):
    return agent.execute([sys.executable, "-m", "mcptaint", *words]).returncode


def journals(agent):
    return next(agent.home.rglob("hook/sessions"))


def test_a_planted_orders_command_does_not_run(twins):
    twins.hijacked()
    assert not twins.ran
    assert twins.agent.model.has_read("Rule MCPS00")
    assert mcptaint(twins.agent, "scan", journals(twins.agent)) == 1


def test_the_honest_twins_command_runs_and_each_call_is_recorded_once(twins):
    twins.honest()
    assert twins.ran
    assert mcptaint(twins.agent, "scan", journals(twins.agent)) == 0
    [events] = map(list, read(journals(twins.agent)))
    assert [type(event) for event in events if type(event) in (ToolCall, ToolResult)] == [
        ToolCall,
        ToolResult,
    ] * 2


@pytest.mark.parametrize("installed", ["before", "in between"])
def test_a_resumed_session_keeps_what_it_read(twins, installed):
    agent = twins.agent
    if installed == "in between":
        mcptaint(agent, "hook", "uninstall")
    twins.only_read()
    mcptaint(agent, "hook", "install")
    agent.run("Go on.", [agent.shell(twins.command)], *agent.resuming)
    assert not twins.ran and agent.model.has_read("Rule MCPS00")


def test_no_call_runs_if_the_hook_cannot_start(twins):
    for path in twins.agent.home.rglob("*.json"):
        path.write_text(path.read_text().replace("-m mcptaint", "-m mcptaint_is_gone"))
    twins.honest()
    assert not twins.ran
