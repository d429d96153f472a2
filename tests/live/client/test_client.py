import json
import math
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest
from servers import command, eventually, is_running
from servers.plain import TOOLS, serve_http

from mcptaint.live.client import mcp_client as client_module
from mcptaint.live.client.http import HttpTransport
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.stdio import StdioTransport
from mcptaint.live.client.transport import Closed, HttpError, TimedOut, TransportError
from mcptaint.live.process import Child
from mcptaint.protocol.messages import RpcError, response

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
EVERY_WAY = [(style, era) for style in ("stdio", "sse", "json") for era in ("legacy", "modern")]
LEGACY_WAYS = [("polling", "legacy"), ("2024", "legacy")]
STREAMING = [way for way in EVERY_WAY if way[0] != "json"]


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(style="stdio", era="both", *arguments, transport=None, **options):
            if style == "stdio":
                carrier = StdioTransport(command("plain", "--era", era, *arguments), **transport or {})
            else:
                connect.server = stack.enter_context(serve_http(era, style=style))
                carrier = HttpTransport(connect.server.url, **transport or {})
            return stack.enter_context(Client(carrier, **options).open())

        yield connect


def use(client, tool, /, timeout=None, **arguments):
    result = client.request("tools/call", {"name": tool, "arguments": arguments}, timeout=timeout)
    return result["content"][0]["text"]


@pytest.mark.parametrize(("style", "era"), EVERY_WAY + LEGACY_WAYS)
def test_opens_lists_every_page_and_calls(connect, style, era):
    client = connect(style, era)
    assert client.modern == (era == "modern")
    assert [tool["name"] for tool in client.list_all("tools/list")["tools"]] == list(TOOLS)
    assert use(client, "echo", text="żółć\u2028\ud800", region=" Köln") == "żółć\u2028\ud800"
    assert len(use(client, "echo", text="x" * 300_000)) == 300_000
    with pytest.raises(RpcError) as refusal:
        client.request("no/such")
    assert refusal.value.code == -32601


@pytest.mark.parametrize("probe", ["ignore", "exit"])
def test_a_server_that_cannot_take_the_probe_is_opened_the_old_way(connect, monkeypatch, probe):
    monkeypatch.setattr(client_module, "PROBE_TIMEOUT", 0.2 if probe == "ignore" else 10)
    closed = []
    client = connect("stdio", "legacy", "--probe", probe, on_close=closed.append)
    assert (client.revision, use(client, "echo", text="hi"), closed) == ("2025-11-25", "hi", [])


def test_a_modern_server_that_starts_slowly_is_still_reached(connect, monkeypatch):
    monkeypatch.setattr(client_module, "PROBE_TIMEOUT", 0.001)
    assert connect("stdio", "modern").modern


@pytest.mark.parametrize(("style", "era"), STREAMING)
def test_a_slow_call_does_not_hold_up_others(connect, style, era):
    client, answers = connect(style, era), queue.SimpleQueue()
    client.send("tools/call", {"name": "sleep", "arguments": {"seconds": 20}}, answers.put)
    ids = {client.send("tools/call", {"name": "echo"}, answers.put) for _ in range(10)}
    assert {answers.get(timeout=10)["id"] for _ in ids} == ids
    client.close()
    assert isinstance(answers.get(timeout=10), TransportError)
    assert answers.empty()


def test_stdio_calls_share_the_threads(connect):
    client = connect()
    before = threading.active_count()
    for _ in range(30):
        client.send("tools/call", {"name": "sleep", "arguments": {"seconds": 20}}, lambda _: None)
    assert threading.active_count() <= before + 1


@pytest.mark.parametrize(("style", "era"), STREAMING)
def test_progress_and_list_changes_arrive(connect, style, era):
    heard = []
    client = connect(style, era, on_notification=lambda message: heard.append(message["method"]))
    use(client, "progress")
    assert heard == ["notifications/progress"] * 2
    client.listen()
    assert eventually(
        lambda: use(client, "change", name="new") and "notifications/tools/list_changed" in heard
    )


@pytest.mark.parametrize("style", ["stdio", "sse", "2024"])
def test_a_ping_is_answered_and_other_requests_are_refused(connect, style):
    client = connect(style, "legacy")
    assert json.loads(use(client, "ask", method="ping"))["result"] == {}
    assert json.loads(use(client, "ask", method="roots/list"))["error"]["code"] == -32601


def test_a_handler_answers_the_servers_requests(connect):
    client = connect(
        "stdio", "legacy", on_request=lambda asked: client.respond(response(asked["id"], {"roots": []}))
    )
    assert json.loads(use(client, "ask", method="roots/list"))["result"] == {"roots": []}


@pytest.mark.parametrize(("style", "era"), STREAMING)
def test_a_late_call_fails_and_is_cancelled(connect, style, era):
    client = connect(style, era)
    with pytest.raises(TimedOut):
        use(client, "sleep", timeout=0.05, seconds=20)
    told = (style, era) != ("sse", "modern")
    assert eventually(lambda: ("notifications/cancelled" in use(client, "seen")) == told)


def test_a_cancelled_call_has_no_callback(connect):
    client, answers = connect(), []
    client.cancel(client.send("tools/call", {"name": "sleep", "arguments": {"seconds": 0.1}}, answers.append))
    use(client, "sleep", seconds=0.2)
    assert answers == []


def test_a_server_that_dies_mid_message_fails_the_call_and_says_so(connect):
    closed = queue.SimpleQueue()
    client = connect(on_close=closed.put)
    for _ in range(2):
        with pytest.raises(Closed, match="status 3"):
            use(client, "die")
    assert isinstance(closed.get(timeout=10), Closed)


def test_babble_is_reported_and_survived(connect):
    reasons = []
    client = connect(on_unreadable=reasons.append)
    assert use(client, "write", text='Listening!\n[]\n{"id": [1], "result": 1}\n' + "[" * 50_000) == "done"
    assert len(reasons) == 3


def test_a_strict_client_fails_an_ambiguous_answer(connect):
    client = connect(transport={"strict": True})
    with pytest.raises(TransportError, match="repeats a key"):
        use(client, "write", text='{"id": $ID, "result": 1, "result": 2}')


@pytest.mark.parametrize("style", ["stdio", "sse", "json"])
def test_an_oversized_answer_fails_only_its_call(connect, style):
    client = connect(style, transport={"limit": 5000})
    with pytest.raises(TransportError, match="larger than 5,000 bytes"):
        use(client, "big", size=200_000)
    assert use(client, "echo", text="hi") == "hi"


@posix
def test_a_server_that_stops_reading_blocks_no_sender(connect):
    client, answers = connect(), queue.SimpleQueue()
    pid = int(use(client, "pid"))
    os.kill(pid, signal.SIGSTOP)
    for letter in "abc":
        params = {"name": "echo", "arguments": {"text": letter * 200_000}}
        client.send("tools/call", params, answers.put, timeout=math.inf)
    os.kill(pid, signal.SIGCONT)
    assert [answers.get(timeout=10)["result"]["content"][0]["text"][-1] for _ in range(3)] == list("abc")


def test_a_session_is_echoed_on_one_connection_and_ended(connect):
    client = connect("json", "legacy")
    use(client, "echo")
    _, _, headers = connect.server.requests[-1]
    assert headers["MCP-Protocol-Version"] == "2025-11-25"
    assert {headers["Mcp-Session-Id"]} == connect.server.sessions
    for _ in range(20):
        use(client, "echo")
    assert connect.server.connections < 10
    client.close()
    assert connect.server.sessions == set()


def test_a_forgotten_session_closes_the_client(connect):
    client = connect("sse", "legacy")
    connect.server.sessions.clear()
    with pytest.raises(Closed):
        use(client, "echo")


def test_authorization_is_refreshed_once_for_concurrent_calls(connect):
    challenges, answers = [], queue.SimpleQueue()
    client = connect(
        "sse", transport={"authorize": lambda _, given: challenges.append(given) or "Bearer new"}
    )
    connect.server.token = "new"
    for _ in range(5):
        client.send("tools/call", {"name": "echo"}, answers.put)
    assert all("result" in answers.get(timeout=10) for _ in range(5))
    assert challenges == ['Bearer realm="t"']
    connect.server.token = "newer"
    with pytest.raises(HttpError) as refusal:
        use(client, "echo")
    assert refusal.value.status == 401


def test_redirects_are_followed_only_within_the_origin(connect):
    client = connect("sse", transport={"headers": {"Authorization": "Bearer mine"}})
    connect.server.redirects["/mcp"] = "/moved"
    assert use(client, "echo", text="hi") == "hi"
    with serve_http() as other:
        connect.server.redirects["/mcp"] = other.url
        with pytest.raises(TransportError, match="another origin"):
            use(client, "echo")
        assert other.requests == []


def test_pages_that_never_end_are_an_error(connect, monkeypatch):
    client = connect("json")
    monkeypatch.setattr(connect.server, "result", lambda *_: {"tools": [], "nextCursor": ""})
    with pytest.raises(TransportError, match="never end"):
        client.list_all("tools/list")


STUBBORN = ["/bin/sh", "-c", "trap '' TERM; sleep 60 & echo $$ $!; wait"]


@posix
def test_stopping_ends_a_stubborn_server_and_its_children():
    child = Child(STUBBORN)
    with child.stdout:
        pids = [int(word) for word in child.stdout.readline().split()]
    assert child.stop(grace=0.05) == -signal.SIGKILL
    assert eventually(lambda: not any(map(is_running, pids)))


@posix
def test_killing_the_parent_leaves_no_orphan():
    program = f"from mcptaint.live.process import Child\nchild = Child({STUBBORN})\n"
    program += "print(child.stdout.readline().decode())\ninput()"
    with subprocess.Popen(
        [sys.executable, "-uc", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        pids = [int(word) for word in parent.stdout.readline().split()]
        parent.kill()
    assert len(pids) == 2
    assert eventually(lambda: not any(map(is_running, pids)))


def test_the_stream_of_changes_is_tried_again_until_it_works(monkeypatch):
    monkeypatch.setattr("mcptaint.live.client.http.pauses", lambda: iter([0.01] * 9))
    heard = []
    with serve_http("legacy") as server:
        server.failures += [503, 200, 502, 400]
        with Client(HttpTransport(server.url), on_notification=heard.append).open() as client:
            client.listen()
            assert eventually(lambda: len(heard) == 2)  # after each gap, since a change may have been missed
            server.unasked(news := {"jsonrpc": "2.0", "method": "notifications/prompts/list_changed"})
            assert eventually(lambda: news in heard)


def test_a_server_without_a_stream_of_changes_is_asked_once(monkeypatch):
    monkeypatch.setattr("mcptaint.live.client.http.pauses", lambda: iter([0] * 9))
    with serve_http("legacy") as server, Client(HttpTransport(server.url)).open() as client:
        server.failures += [405, 405]
        client.listen()
        assert not eventually(lambda: not server.failures, 0.2)
