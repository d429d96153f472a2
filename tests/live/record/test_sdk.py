"""The official Python SDK at both ends of `record`."""

import asyncio
import os
import sys

import pytest
from servers import command, sdk_http

mcp = pytest.importorskip("mcp")
ERAS = pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])


@pytest.fixture(scope="module")
def url():
    with sdk_http() as url:
        yield url


async def exercise(server, mode, revision):
    heard = []

    async def on_progress(*report):
        heard.append(report)

    async with mcp.Client(server, mode=mode) as client:
        assert client.protocol_version == revision
        assert len((await client.list_tools()).tools) == 3
        assert (await client.call_tool("locate", {"region": "Köln"})).structured_content == {"region": "Köln"}
        await client.call_tool("progress", progress_callback=on_progress)
        assert (await client.read_resource("note://1")).contents[0].text == "A note."
    assert heard == [(1, 2, "halfway")]


def assert_recorded(report, envelopes):
    assert report("check", "--fail-on", "error,invalid,warn,pending")["summary"]["exit_code"] == 0
    assert report("scan")["summary"]["exit_code"] == 0
    assert sum(each.get("raw", {}).get("method") == "tools/call" for each in envelopes()) == 2


@ERAS
def test_stdio(mode, revision, report, envelopes):
    arguments = ["-m", "mcptaint", "record", "--", *command("sdk")]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    asyncio.run(exercise(server, mode, revision))
    assert_recorded(report, envelopes)


@ERAS
def test_http(mode, revision, url, proxy, report, envelopes):
    asyncio.run(exercise(proxy(url).url, mode, revision))
    assert_recorded(report, envelopes)
