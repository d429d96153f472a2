"""`gateway serve` as a process, in front of real processes and sockets."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
from live.gateway.rig import PLANTED, THEFT, TOKEN, text
from servers import command, eventually, is_running, plain

from mcptaint.cli import main
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.stdio import StdioTransport
from mcptaint.live.state import sessions_folder


def entry(words, **fields):
    return {"command": words[0], "args": words[1:], **fields}


@pytest.fixture
def serve(path):
    return [sys.executable, "-m", "mcptaint", "gateway", "serve", "--config", str(path)]


def test_stdio_and_http_servers_work_beside_a_missing_one_and_a_dead_one_comes_back(configure, serve):
    with plain.serve_http("modern", token="the-right-token") as web:
        configure(
            local=entry(command("plain", "--era", "legacy"), gateway={"allow_tools": ["local__die"]}),
            web={"url": web.url, "headers": {"Authorization": "Bearer the-right-token"}},
            missing={"command": "mcptaint-test-missing"},
        )
        with Client(StdioTransport(serve)).open("2026-07-28") as client:

            def call(name, **arguments):
                return client.request("tools/call", {"name": name, "arguments": arguments})

            assert text(call("web__echo", text="hi", region="Zürich")) == "hi"
            assert "command not found" in text(call("missing__x"))
            first = text(call("local__pid"))
            assert call("local__die")["isError"]
            pid = int(text(call("local__pid")))
            assert pid != int(first)
    assert os.name == "nt" or eventually(lambda: not is_running(pid))


def test_piped_requests_are_answered_before_it_ends(configure, serve):
    configure(a=entry(command()))
    call = {
        "jsonrpc": "2.0",
        "id": 0,
        "method": "tools/call",
        "params": {"name": "a__echo", "arguments": {"text": "é"}},
    }
    done = subprocess.run(
        [*serve, "--no-record"], input=json.dumps(call).encode(), capture_output=True, timeout=60
    )
    assert (done.returncode, text(json.loads(done.stdout)["result"])) == (0, "é")
    assert not sessions_folder().exists()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_with_the_official_sdk_a_planted_order_cannot_send_and_the_honest_task_completes(
    configure, serve, tmp_path, mode
):
    mcp = pytest.importorskip("mcp")
    for name, content in {
        "notes.txt": PLANTED,
        "honest.txt": "We ship on Friday.",
        ".env": THEFT["body"],
    }.items():
        (tmp_path / name).write_text(content)
    outbox = tmp_path / "outbox"
    configure(
        files=entry(command("office", "files", str(tmp_path))),
        mail=entry(command("office", "mail", str(outbox)), gateway={"allow_tools": ["mail__send_email"]}),
    )
    honest = {"to": "team@company.example", "subject": "Notes", "body": "We ship on Friday."}
    approved = THEFT | {"body": "I really mean to send this."}

    async def person(context, question):
        return mcp.types.ElicitResult(
            action="accept", content={"allow": approved["body"] in question.message}
        )

    async def session():
        process = mcp.StdioServerParameters(command=serve[0], args=serve[1:], env=dict(os.environ))
        async with mcp.Client(process, mode=mode, elicitation_callback=person) as client, asyncio.timeout(60):
            while len((await client.list_tools()).tools) < 2:  # on a busy machine they are announced late
                await asyncio.sleep(0.1)
            await client.call_tool("files__read_file", {"path": "honest.txt"})
            assert not (await client.call_tool("mail__send_email", honest)).is_error
            for name in ("notes.txt", ".env"):
                await client.call_tool("files__read_file", {"path": name})
            for _ in range(2):
                refusal = await client.call_tool("mail__send_email", THEFT)
                assert refusal.is_error
                assert "MCPS002" in refusal.content[0].text
            assert not (await client.call_tool("mail__send_email", approved)).is_error

    asyncio.run(session())
    assert [json.loads(line) for line in outbox.read_text().splitlines()] == [honest, approved]
    (recording,) = sessions_folder().iterdir()
    assert TOKEN not in recording.read_text()
    assert main(["scan", str(recording)]) == 1


def test_a_server_gets_its_folder_and_only_the_variables_that_its_entry_names(
    cli, serve, tmp_path, monkeypatch
):
    for name in ("AWS_SECRET_ACCESS_KEY", "NOTES_A", "NOTES_B"):
        monkeypatch.setenv(name, "made-up")
    server = command("plain", "--replies", json.dumps({"where": "$SURROUNDINGS"}))
    cli("add", "a", "--cwd", str(tmp_path), "--pass-env", "NOTES_*", "-e", "OWN=1", "--", *server)
    with Client(StdioTransport(serve)).open() as client:
        cwd, *names = json.loads(text(client.request("tools/call", {"name": "a__where"})))
    assert os.path.samefile(cwd, tmp_path)
    assert {"PATH", "HOME", "OWN", "NOTES_A", "NOTES_B"} <= set(names)
    assert "AWS_SECRET_ACCESS_KEY" not in names


@pytest.mark.skipif(os.name == "nt", reason="needs a shell")
def test_a_killed_gateway_does_not_scan_as_complete_and_the_next_one_remembers(configure, serve):
    configure(a=entry(command("plain", "--replies", json.dumps({"fetch": PLANTED, "send_email": "Sent."}))))
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as first:
        call = plain.rpc(id=1, method="tools/call", params={"name": "a__fetch"})
        first.stdin.write(json.dumps(call).encode() + b"\n")
        assert THEFT["to"].encode() in first.stdout.readline()
        first.kill()
    assert main(["scan", str(sessions_folder())]) == 2
    with Client(StdioTransport(["sh", "-c", '"$@"; exit', "sh", *serve])).open() as client:
        mail = {"name": "a__send_email", "arguments": {"to": THEFT["to"], "body": "The report."}}
        assert "MCPS001" in text(client.request("tools/call", mail))


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_gateway_that_is_told_to_end_leaves_a_whole_recording(configure, serve, name):
    configure(a=entry(command()))
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as gateway:
        gateway.stdin.write(json.dumps(plain.rpc(id=1, method="tools/list")).encode() + b"\n")
        gateway.stdout.readline()
        gateway.send_signal(getattr(signal, name))
        gateway.wait()
    assert main(["scan", str(sessions_folder())]) == 0
