"""The client and `call` against the official Python SDK as the server."""

import json

import pytest
from servers import command, sdk_http

from mcptaint.cli import main
from mcptaint.live.client.http import HttpTransport
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.stdio import StdioTransport

pytest.importorskip("mcp")
ERAS = pytest.mark.parametrize("revision", [None, "2025-11-25"], ids=["modern", "legacy"])


@pytest.fixture(scope="module")
def url():
    with sdk_http() as url:
        yield url


def exercise(transport, revision):
    heard = []
    with Client(transport, on_notification=heard.append).open(revision) as client:
        assert client.revision == (revision or "2026-07-28")
        assert client.opening["instructions"] == "A server for tests."
        assert len(client.list_all("tools/list")["tools"]) == 3
        located = client.request("tools/call", {"name": "locate", "arguments": {"region": "Köln"}})
        assert located["structuredContent"] == {"region": "Köln"}
        client.request("tools/call", {"name": "progress", "_meta": {"progressToken": "p"}})
        assert [message["params"]["message"] for message in heard] == ["halfway"]
        assert client.request("resources/read", {"uri": "note://1"})["contents"][0]["text"] == "A note."


@ERAS
def test_stdio(revision):
    exercise(StdioTransport(command("sdk")), revision)


@ERAS
def test_http(url, revision):
    exercise(HttpTransport(url), revision)


def test_the_older_http_transport():
    with sdk_http("--sse") as url, Client(HttpTransport(url)).open() as client:
        assert len(client.list_all("tools/list")["tools"]) == 3


@ERAS
def test_call(url, revision, capsys):
    options = ["call", url, *(["--protocol", revision] if revision else []), "-d"]
    request = {"method": "tools/call", "params": {"name": "locate", "arguments": {"region": "eu"}}}
    assert main([*options, json.dumps(request)]) == 0
    assert json.loads(capsys.readouterr().out)["structuredContent"] == {"region": "eu"}
    assert main([*options, '{"method": "no/such"}']) == 1
    assert json.loads(capsys.readouterr().out)["code"] in (-32601, -32602)
