import json
import re
import threading

import pytest
from live.gateway.rig import META, calls_to, text
from servers import eventually
from servers.plain import Refusal, Server, rpc

from mcptaint.live.client.transport import Closed
from mcptaint.live.gateway import upstream
from mcptaint.live.gateway.config import Server as Listed

eras = pytest.mark.parametrize(
    ("modern", "era"), [(m, e) for m in (False, True) for e in ("legacy", "modern")]
)


@eras
def test_tools_prompts_resources_and_progress_pass_between_any_two_eras(rig, modern, era):
    gateway = rig({"a": Server(era)}, modern=modern)
    assert "a__write" in gateway.tools()  # from the server's last page
    result = gateway.call("a__echo", text="hi")
    assert (text(result), "resultType" in result) == ("hi", modern)
    assert gateway.ask("prompts/list")["result"]["prompts"] == [{"name": "a__greet"}]
    assert gateway.ask("prompts/get", name="a__greet")["result"]["messages"]
    read = gateway.ask("resources/read", uri="note://1")["result"]
    assert (read["contents"][0]["text"], "ttlMs" in read) == ("A note.", modern)
    gateway.ask("tools/call", name="a__progress", _meta={"progressToken": "mine"})
    reports = [m["params"] for m in gateway.find(method="notifications/progress")]
    assert reports == [{"progressToken": "mine", "progress": step} for step in (1, 2)]


@eras
def test_a_new_tool_is_announced(rig, modern, era):
    server = Server(era, {})
    gateway = rig({"a": server}, modern=modern)
    gateway.tools()
    server.descriptions["later"] = "Added later."
    server.unasked({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
    notice = gateway.wait(method="notifications/tools/list_changed")
    assert (META + "subscriptionId" in notice["params"].get("_meta", {})) == modern
    assert "a__later" in gateway.tools()


def test_calls_run_concurrently_and_can_be_cancelled(rig):
    gateway = rig({"a": (server := Server("legacy"))})
    slow = gateway.start("tools/call", name="a__sleep", arguments={"seconds": 30})
    assert text(gateway.call("a__echo", text="quick")) == "quick"
    gateway.send(method="notifications/cancelled", params={"requestId": slow})
    assert eventually(lambda: server.seen[-1]["method"] == "notifications/cancelled")
    sleeping = next(m for m in server.seen if m.get("params", {}).get("name") == "sleep")
    assert server.seen[-1]["params"]["requestId"] == sleeping["id"]
    assert not gateway.find(id=slow)


def test_the_policy_is_enforced_on_each_call_and_follows_edits(rig, cli):
    gateway = rig({"a": (server := Server())})
    assert "a__change" not in gateway.tools()
    assert "unknown-risk" in gateway.call("a__change", name="x")["message"]
    cli("allow-tool", "a__change")
    cli("deny-tool", "a__echo")
    assert "denylist" in gateway.call("a__echo")["message"]
    assert not calls_to(server, "change") + calls_to(server, "echo")
    assert text(gateway.call("a__change", name="x")) == "done"
    cli("disable", "a")
    assert gateway.tools() == []


def test_a_broken_edit_keeps_the_earlier_settings(rig, path):
    gateway = rig({"a": Server()})
    path.write_text("{")
    assert text(gateway.call("a__echo", text="still")) == "still"
    assert "keeping the earlier settings" in gateway.warnings[-1]


def test_a_uri_that_two_servers_list_is_told_apart_and_never_broadcast(rig):
    servers = {"a": Server(), "b": Server()}
    gateway = rig(servers)
    uris = [item["uri"] for item in gateway.ask("resources/list")["result"]["resources"]]
    assert uris == ["mcptaint://a/note://1", "mcptaint://b/note://1"]
    assert gateway.ask("resources/read", uri=uris[1])["result"]["contents"][0]["uri"] == uris[1]
    assert "error" in gateway.ask("resources/read", uri="note://private")
    reads = {
        name: [m["params"]["uri"] for m in s.seen if m["method"] == "resources/read"]
        for name, s in servers.items()
    }
    assert reads == {"a": [], "b": ["note://1"]}


def test_updates_of_a_subscribed_resource_arrive(rig):
    gateway = rig({"a": (server := Server("legacy"))})
    assert gateway.ask("resources/subscribe", uri="note://1")["result"] == {}
    assert "error" in gateway.ask("resources/subscribe", uri="note://smuggled")
    for uri in ("note://other", "note://1"):
        server.unasked(
            {"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": {"uri": uri}}
        )
    assert [m["params"] for m in gateway.find(method="notifications/resources/updated")] == [
        {"uri": "note://1"}
    ]


def test_a_slow_server_costs_only_its_own_tools_which_come_later(rig, monkeypatch):
    monkeypatch.setattr(upstream, "PATIENCE", 0.3)
    slow, awake = Server(), threading.Event()
    handle = slow.handle
    slow.handle = lambda *message: awake.wait(10) and handle(*message)
    gateway = rig({"quick": Server(), "slow": slow})
    assert eventually(lambda: {name.split("__")[0] for name in gateway.tools()} == {"quick"})
    assert "slow is unavailable" in text(gateway.call("slow__echo"))
    awake.set()
    assert eventually(lambda: "slow__echo" in gateway.tools())
    assert gateway.find(method="notifications/tools/list_changed")


def test_a_server_that_goes_away_is_reconnected(rig):
    gateway = rig({"a": (server := Server())})
    waiting = gateway.start("tools/call", name="a__sleep", arguments={"seconds": 30})
    server.wire._peer.lost(Closed("gone"))
    assert gateway.wait(id=waiting)["result"]["isError"]
    assert text(gateway.call("a__echo", text="back")) == "back"


def test_a_babbling_server_is_read_slowly_and_reaches_no_client(rig, monkeypatch):
    monkeypatch.setattr(upstream, "_NOISE", 10)
    gateway = rig({"a": Server(), "noisy": (noisy := Server())})
    babble = threading.Thread(target=lambda: [noisy.wire.answer(b"chatter") for _ in range(60)], daemon=True)
    babble.start()
    assert text(gateway.call("a__echo", text="calm")) == "calm"
    assert babble.is_alive()
    assert "chatter" not in json.dumps(gateway.inbox)


def test_a_malformed_definition_hides_only_itself(rig):
    server = Server()
    sound = server.definition
    server.definition = lambda name: sound(name) | ({"inputSchema": None} if name == "big" else {})
    tools = rig({"a": server}).tools()
    assert "a__echo" in tools
    assert "a__big" not in tools


def test_a_server_cannot_put_questions_to_the_person(rig):
    gateway = rig({"a": Server("modern")}, modern=True, capabilities={"elicitation": {}})
    assert gateway.call("a__ask", method="elicitation/create")["isError"]


def test_a_batch_gets_one_array(rig):
    gateway = rig({"a": Server()})
    call = {"id": 2, "method": "tools/call", "params": {"name": "a__echo"}}
    gateway.router.receive(json.dumps([{"id": 1, "method": "ping"}, {"method": "x"}, call]).encode())
    assert eventually(lambda: isinstance(gateway.inbox[-1], list))
    assert [answer["id"] for answer in gateway.inbox[-1]] == [1, 2]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{", -32700),
        (b"[]", -32600),
        (b"[" * 100_000, -32700),
        (b'{"id": [], "method": "ping"}', -32600),
        (b'{"id": 1, "method": "tools/call", "params": []}', -32600),
        (b'{"id": 1, "method": "tools/call", "params": {"name": 3}}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "a__echo", "arguments": "x"}}', -32602),
        (b'{"id": 1, "method": "tools/call", "params": {"name": "a__missing"}}', -32602),
        (b'{"id": 1, "method": "tasks/list"}', -32601),
        (
            b'{"id": 1, "method": "ping", "params": {"_meta": {"%sprotocolVersion": "9"}}}' % META.encode(),
            -32022,
        ),
    ],
    ids=range(10),
)
def test_a_bad_request_gets_an_error_and_the_gateway_goes_on(rig, line, code):
    gateway = rig({"a": Server()})
    gateway.router.receive(line)
    assert eventually(lambda: "error" in gateway.inbox[-1])
    assert gateway.inbox[-1]["error"]["code"] == code
    assert gateway.ask("ping")["result"] == {}


def test_a_modern_subscription_that_ends_is_opened_again(rig):
    rig({"a": (server := Server("modern"))})

    def subscriptions():
        return [m["id"] for m in server.seen if m["method"] == "subscriptions/listen"]

    server.unasked({"jsonrpc": "2.0", "id": subscriptions()[0], "result": {}})
    assert eventually(lambda: len(subscriptions()) == 2)


@pytest.mark.parametrize("server", ["platform-team-tracker", "team.tracker", "追跡", "x" * 70])
def test_each_tool_has_a_valid_name_of_its_own_that_reaches_it(rig, cli, server):
    names = ["files.read", "files_read", "files-read", "a" * 64 + "1", "a" * 64 + "2"]
    gateway = rig({server: (upstream := Server("legacy", {name: name for name in names}))})
    upstream.descriptions = dict.fromkeys(names, "A fixed reply.")
    upstream.unasked({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
    assert eventually(lambda: len(gateway.tools()) == len(names))
    exposed = {text(gateway.call(name)): name for name in gateway.tools()}
    assert sorted(exposed) == sorted(names)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in exposed.values())
    cli("deny-tool", exposed.pop("files.read"), f"{server}__{names[-1]}")
    assert set(gateway.tools()) == set(exposed.values()) - {exposed[names[-1]]}


def test_exposed_names_stay_as_they_are():
    assert Listed("a").exposed("read_file") == "a__read_file"
    assert Listed("a").exposed("files.read") == "a__files-read-89b43be6"


def test_globs_allow_and_deny(rig, cli):
    gateway = rig({"a": Server(), "b": Server()})
    assert "was not among" not in cli("allow-tool", "a__ch*")[1] + cli("deny-tool", "*__[ef]*")[1]
    assert {"a__change", "b__change", "a__echo", "b__fail", "b__big"} & set(gateway.tools()) == {
        "a__change",
        "b__big",
    }
    assert "a__echo stays hidden: denylist" in cli("allow-tool", "a__echo")[1]
    assert "was not among" in cli("deny-tool", "a__zz*")[1]
    assert cli("doctor")[1].count("not among its tools") == 1


@pytest.mark.parametrize(("modern", "code"), [(False, -32002), (True, -32602)])
@pytest.mark.parametrize("eras", [[], ["legacy"], ["modern"], ["legacy", "modern"]])
def test_a_missing_resource_has_the_code_of_the_clients_revision(rig, modern, code, eras):
    class Empty(Server):
        def result(self, method, params, modern, *rest):
            if method == "resources/read":
                raise Refusal(-32602 if modern else -32002, "No such resource")
            return super().result(method, params, modern, *rest)

    gateway = rig({era: Empty(era) for era in eras}, modern=modern)
    assert gateway.ask("resources/read", uri="note://missing")["error"]["code"] == code


def test_log_messages_arrive_from_the_level_that_the_client_chose(rig):
    gateway = rig({"a": (server := Server("legacy"))})

    def log(level):
        server.unasked(rpc(method="notifications/message", params={"level": level, "data": level}))

    log("alert")
    assert gateway.ask("logging/setLevel", level="loud")["error"]["code"] == -32602
    assert gateway.ask("logging/setLevel", level="warning")["result"] == {}
    for level in ("info", "error", ["odd"]):
        log(level)
    logged = [m["params"] for m in gateway.find(method="notifications/message")]
    assert logged == [{"level": "error", "logger": "a", "data": "error"}]
