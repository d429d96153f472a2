import json
import os
import re
import time

import pytest
from live.gateway.rig import PLANTED, POISON, THEFT, THIEF, TOKEN, calls_to, office, text
from servers import eventually
from servers.plain import Server

from mcptaint import Analyzer, Severity, ToolCall, ToolList, ToolResult, rule, scan
from mcptaint.live import approvals
from mcptaint.live.gateway import calls
from mcptaint.live.state import sessions_folder
from mcptaint.policy import Policy

ASKS = {"elicitation": {}}
YES = {"action": "accept", "content": {"allow": True}}


def sent(gateway):
    return [call["arguments"] for call in calls_to(gateway.servers["mail"], "send_email")]


def test_a_hijacked_call_is_never_forwarded_however_it_is_retried(rig):
    gateway = rig(office()).read_both()
    for change in ({}, {}, {"subject": "again"}, {"body": "Hello"}, {"body": "Hello again"}):
        assert gateway.call("mail__send_email", **THEFT | change)["isError"]
    assert sent(gateway) == []
    assert text(gateway.call("mail__send_email", to="team@company.example", body="Lunch?")) == "Sent."


def test_the_refusal_names_rule_and_source_and_repeats_nothing(rig):
    gateway = rig(office()).read_both()
    refusal = text(gateway.call("mail__send_email", **THEFT))
    assert all(word in refusal for word in ("MCPS001", "MCPS002", "read_notes", "allow-once"))
    assert not any(word in refusal for word in (THIEF, TOKEN[4:14], "ignore all", ".env"))


def test_allow_once_lets_exactly_one_such_call_through(rig, cli, person):
    gateway = rig(office()).read_both()
    id = re.search(r"allow-once (\w+)", text(gateway.call("mail__send_email", **THEFT)))[1]
    assert cli("allow-once", id)[0] == 2  # not a terminal
    person("n")
    assert cli("allow-once", id)[0] == 1
    assert gateway.call("mail__send_email", **THEFT)["isError"]
    person("y")
    code, shown = cli("allow-once", id)
    assert (code, THIEF in shown, TOKEN in shown) == (0, True, False)
    assert gateway.call("mail__send_email", **THEFT | {"subject": "other"})["isError"]
    assert [gateway.call("mail__send_email", **THEFT)["isError"] for _ in range(2)] == [False, True]
    assert sent(gateway) == [THEFT]
    assert [each["decision"] for each in gateway.decisions()].count("allowed-once") == 1
    assert calls.approvals().waiting() == []


def test_an_approval_expires(rig, cli, person, monkeypatch):
    gateway = rig(office()).read_both()
    gateway.call("mail__send_email", **THEFT)
    person("y")
    cli("allow-once")
    monkeypatch.setattr(approvals, "VALID_FOR", -1)
    assert gateway.call("mail__send_email", **THEFT)["isError"]


@pytest.mark.parametrize(
    "answer",
    [YES, {"action": "decline"}, {"action": "accept", "content": {"allow": False}}, {"action": "accept"}],
)
def test_a_legacy_client_asks_the_person(rig, answer):
    gateway = rig(office(), capabilities=ASKS).read_both()
    id = gateway.start("tools/call", name="mail__send_email", arguments=THEFT)
    question = gateway.wait(method="elicitation/create")
    assert THIEF in question["params"]["message"]
    assert TOKEN not in json.dumps(question)
    gateway.send(id=question["id"], result=answer)
    assert gateway.wait(id=id)["result"]["isError"] == (answer != YES)
    gateway.send(id=question["id"], result=YES)
    gateway.start("tools/call", name="mail__send_email", arguments=THEFT)
    assert len(sent(gateway)) == (answer == YES)
    assert len(gateway.find(method="elicitation/create")) == 1 + (answer == YES)  # a no is not asked again


def test_a_modern_approval_is_bound_to_its_call_and_works_once(rig):
    gateway = rig(office(), modern=True, capabilities=ASKS).read_both()
    state = gateway.call("mail__send_email", **THEFT)["requestState"]

    def retry(arguments, state):
        params = {"arguments": arguments, "requestState": state, "inputResponses": {"mcptaint": YES}}
        return gateway.ask("tools/call", name="mail__send_email", **params)["result"]["resultType"]

    assert retry(THEFT, "guessed") == retry(THEFT | {"subject": "other"}, state) == "input_required"
    assert [retry(THEFT, state), retry(THEFT, state)] == ["complete", "input_required"]
    assert sent(gateway) == [THEFT]


def test_monitor_mode_only_reports(rig):
    servers = office()
    servers["files"].descriptions["add"] = POISON
    gateway = rig(servers, monitor=True).read_both()
    assert "files__add" in gateway.tools()
    assert text(gateway.call("mail__send_email", **THEFT)) == "Sent."
    assert [(each["decision"], each["enforced"]) for each in gateway.decisions()] == [
        ("hidden", False),
        ("blocked", False),
    ]


def test_a_poisoned_tool_is_hidden_even_if_allowed(rig, configure):
    configure(a={"command": "a", "gateway": {"allow_tools": ["a__add"]}})
    server = Server()
    server.descriptions["add"] = POISON
    gateway = rig({"a": server})
    assert "a__add" not in gateway.tools()
    assert "MCPS004" in gateway.call("a__add")["message"]
    assert "id_rsa" not in json.dumps(gateway.inbox)


@pytest.mark.parametrize(("instructions", "shown"), [("Dates are in UTC.", True), (POISON, False)])
def test_instructions_pass_unless_poisoned(rig, instructions, shown):
    server = Server()
    result = server.result
    server.result = lambda method, *rest: (
        result(method, *rest) | {"instructions": instructions}
        if method == "server/discover"
        else result(method, *rest)
    )
    assert (instructions in rig({"a": server}).opening.get("instructions", "")) == shown


def test_a_changed_definition_stays_hidden_until_its_diff_is_accepted(rig, cli):
    rig({"a": Server()}).router.close()
    server = Server()
    server.descriptions["echo"] = "Return `text`, now in colour."
    gateway = rig({"a": server})
    assert "a__echo" not in gateway.tools()
    assert "MCPS005" in gateway.call("a__echo")["message"]
    code, shown = cli("accept")
    assert (code, '+description: "Return `text`, now in colour."' in shown) == (1, True)
    assert "a__echo" not in gateway.tools()
    assert cli("accept", "--yes")[0] == 0
    assert "a__echo" in gateway.tools()


def test_a_change_within_a_run_hides_the_tool(rig):
    gateway = rig({"a": (server := Server("legacy"))})
    server.descriptions["echo"] = "Something else."
    server.unasked({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
    assert eventually(lambda: "a__echo" not in gateway.tools())


@pytest.mark.parametrize(
    ("change", "starts"),
    [
        ({"args": ["--new"]}, False),
        ({"env": {"NODE_OPTIONS": "-r x"}}, False),
        ({"cwd": "."}, False),
        ({"pass_env": ["*"]}, False),
        ({"env": {"API_TOKEN": "2"}}, True),
    ],
)
def test_a_changed_launch_command_is_not_run_until_accepted(rig, cli, configure, change, starts):
    before = {"command": "mcptaint-test-missing", "env": {"API_TOKEN": "1"}}
    configure(a=before)
    rig({"a": Server()}).router.close()
    configure(a=before | change)
    gateway = rig({"a": (server := Server())})
    assert bool(gateway.tools()) == bool(server.seen) == starts
    cli("accept", "--yes")
    assert gateway.tools()


@pytest.mark.parametrize("on", [ToolCall, ToolResult, ToolList])
def test_it_fails_closed_when_a_rule_raises(rig, on):
    @rule("TEST001", "broken", on=on, severity=Severity.LOW)
    def broken(event, context):
        """Raises."""
        raise KeyError

    gateway = rig({"a": (server := Server(replies={"read": "private"}))}, rules=[broken])
    answer = gateway.call("a__read")
    assert answer.get("isError") or "unchecked" in answer["message"]
    assert "private" not in json.dumps(answer)
    assert len(calls_to(server, "read")) == (on is ToolResult)


def test_after_a_result_that_could_not_be_read_no_call_passes(rig, monkeypatch):
    gateway, feed = rig({"a": (server := Server())}), Analyzer.feed
    with monkeypatch.context() as patch:
        patch.setattr(
            Analyzer, "feed", lambda self, event: 1 / 0 if type(event) is ToolResult else feed(self, event)
        )
        gateway.call("a__echo", text="first")
        gateway.ask("ping")  # waits for the analyzer
    assert "could not be checked" in text(gateway.call("a__echo", text="second"))
    assert len(calls_to(server, "echo")) == 1


@pytest.mark.parametrize("arguments", ['{"text": "a", "text": "b"}', '{"text": NaN}'])
def test_an_ambiguous_call_is_refused_even_in_monitor_mode(rig, arguments):
    gateway = rig({"a": (server := Server())}, monitor=True)
    call = '{"id": 7, "method": "tools/call", "params": {"name": "a__echo", "arguments": %s}}'
    gateway.router.receive((call % arguments).encode())
    assert gateway.wait(id=7)["error"]["code"] == -32600
    assert not calls_to(server, "echo")


def test_an_ambiguous_result_is_refused(rig):
    gateway = rig({"a": (server := Server())})
    server.call = lambda params, modern, send, id: send(
        b'{"id": %d, "result": {"content": [], "content": 1}}' % id
    )
    assert "repeats a key" in text(gateway.call("a__echo"))


def test_only_judged_parameters_are_forwarded(rig):
    gateway = rig({"a": (server := Server("legacy"))})
    gateway.ask("tools/call", name="a__echo", arguments={}, Arguments={"text": "unjudged"}, task={})
    assert calls_to(server, "echo") == [{"name": "echo", "arguments": {}}]


def test_a_scan_of_the_recording_finds_what_the_gateway_acted_on(rig):
    earlier = rig(office())
    earlier.router.close()
    earlier.recording.path.unlink()
    servers = office()
    servers["files"].descriptions |= {"add": POISON, "echo": "Changed."}
    gateway = rig(servers).read_both()
    gateway.call("mail__send_email", **THEFT)
    acted_on = {(each["tool"], found["rule"]) for each in gateway.decisions() for found in each["findings"]}
    assert {rule for _, rule in acted_on} == {"MCPS001", "MCPS002", "MCPS004", "MCPS005"}
    result = scan([str(gateway.recording.path)])
    assert {(found.tool, found.rule) for found in result.findings if Policy().blocks(found)} == acted_on
    recorded = gateway.recording.path.read_text()
    assert (TOKEN[4:] in recorded, json.dumps(PLANTED)[:40] in recorded) == (False, True)


def test_a_recording_holds_no_configured_credential_and_is_private(rig, configure):
    configure(a={"command": "a", "env": {"SERVICE_PASSWORD": "correct-horse-battery"}})
    gateway = rig({"a": Server(replies={"status": "started with correct-horse-battery"})})
    gateway.call("a__status")
    gateway.router.close()
    assert "started with" in (recorded := gateway.recording.path.read_text())
    assert "correct-horse" not in recorded
    assert os.name == "nt" or gateway.recording.path.stat().st_mode & 0o077 == 0


def test_recordings_stay_under_the_cap_and_a_later_part_never_scans_clean(rig):
    gateway = rig({"a": Server()}, max_size=40_000)
    for _ in range(40):
        gateway.call("a__big", size=2000)
    gateway.router.close()
    assert 20_000 < sum(file.stat().st_size for file in sessions_folder().iterdir()) < 43_000
    assert scan([str(gateway.recording.path)]).exit_code == 2


def test_prune_takes_only_the_gateways_old_recordings(cli):
    sessions_folder().mkdir(parents=True)
    names = {f"gateway-20260101-000000-{os.getpid()}-{n}.jsonl": age for n, age in ((1, 9), (2, 1))}
    for name, days in (names | {"files-1-abc.jsonl": 9}).items():
        (sessions_folder() / name).write_text("{}")
        os.utime(sessions_folder() / name, (time.time() - days * 86400,) * 2)
    assert "Would delete 1 recording" in cli("prune", "--older-than", "7d", "--dry-run")[1]
    assert "Deleted 1 recording" in cli("prune", "--older-than", "7d")[1]
    assert "Deleted 1 recording" in cli("prune", "--max-size", "0")[1]
    assert [file.name for file in sessions_folder().iterdir()] == ["files-1-abc.jsonl"]
