import json
import socket
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from servers import eventually, plain

from mcptaint.live.client.http import HttpTransport
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.record.proxy import Proxy
from mcptaint.live.record.wire_log import WireLog

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'
PONG = b'{"jsonrpc":"2.0","id":1,"result":{}}'
STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@contextmanager
def proxied(target, **options):
    def open_log(run):
        return WireLog("t", target=target, run_id=run)

    with Proxy(target, ("127.0.0.1", 0), open_log, **options) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy.url
        proxy.shutdown()


@contextmanager
def by_hand(body=PING, headers=(), path="/mcp"):
    """A client's connection to a proxy, the server's end of the forwarded request, and that request."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        target = f"http://127.0.0.1:{listener.getsockname()[1]}/api/v1?team=a"
        with proxied(target) as url, closing(HTTPConnection(urlsplit(url).netloc, timeout=10)) as client:
            client.request("POST", path, body, dict(headers))
            with listener.accept()[0] as server:
                server.settimeout(10)
                request = b""
                while not request.endswith(body if isinstance(body, bytes) else b"".join(body)):
                    request += server.recv(1 << 16)
                yield client, server, request


def status(url, **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=10)) as client:
        client.request("POST", "/mcp", PING, headers)
        return client.getresponse().status


@pytest.mark.parametrize(
    ("era", "style"), [("modern", "sse"), ("modern", "json"), ("legacy", "sse"), ("legacy", "polling")]
)
def test_a_session_passes_and_is_healthy(era, style, envelopes, report):
    token = "t0ken-" * 4
    with plain.serve_http(era, style=style, token=token) as server, proxied(server.url) as url:
        with Client(HttpTransport(url, headers={"Authorization": f"Bearer {token}"})).open() as client:
            result = client.request("tools/call", {"name": "echo", "arguments": {"text": token}})
        assert result["content"][0]["text"] == token
    assert report("check", "--fail-on", "error,invalid,warn,pending")["summary"]["exit_code"] == 0
    assert report("scan")["summary"]["calls"] == 1
    assert token not in json.dumps(envelopes())


def test_a_20_mb_message(envelopes):
    text = "0123456789" * 2_000_000
    with (
        plain.serve_http() as server,
        proxied(server.url) as url,
        Client(HttpTransport(url)).open() as client,
    ):
        result = client.request("tools/call", {"name": "echo", "arguments": {"text": text}})
    assert result["content"][0]["text"] == text and envelopes()[-1]["raw"]["result"] == result


def test_bodies_and_unknown_headers_pass_unchanged(envelopes):
    headers = {"X-Trace": "1", "Cookie": "sid=c00kie-c00kie-c00kie"}
    with by_hand([b" " + PING[:9], PING[9:]], headers) as (client, server, request):
        assert request.startswith(b"POST /api/v1?team=a ") and request.endswith(b"\r\n\r\n " + PING)
        assert b"X-Trace: 1" in request and b"sid=c00kie" in request
        server.sendall(
            b"HTTP/1.1 401 No\r\nWWW-Authenticate: Bearer\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n"
        )
        server.sendall(b"Content-Length: 22\r\n\r\n\xff c00kie-c00kie-c00kie")
        response = client.getresponse()
        assert (response.status, response.read()) == (401, b"\xff c00kie-c00kie-c00kie")
        assert response.headers.get_all("Set-Cookie") == ["a=1", "b=2"]
    assert envelopes()[-1]["auth_challenge"] == "Bearer" and "c00kie" not in json.dumps(envelopes())


def test_an_event_is_logged_and_then_forwarded_while_the_stream_is_open(envelopes):
    with by_hand() as (client, server, _):
        server.sendall(STREAM + (event := b": hello\r\ndata: " + PONG + b"\r\n\r\n"))
        assert client.getresponse().read(len(event)) == event
        assert envelopes()[-1]["raw"] == json.loads(PONG)


def test_a_client_that_disconnects_is_passed_on(envelopes, report):
    with by_hand() as (client, server, _):
        client.close()
        assert server.recv(1) == b""
        assert eventually(lambda: envelopes()[-1].get("abandoned"))
    assert report("check", "--fail-on", "pending")["findings"] == []


def test_a_server_that_dies_mid_message(report):
    with by_hand() as (client, server, _):
        server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" + PONG[:9])
        server.close()
        with pytest.raises(Exception, match="IncompleteRead"):
            client.getresponse().read()
    assert [finding["name"] for finding in report("check")["findings"]] == ["invalid", "pending"]


def test_a_server_that_does_not_answer_is_a_bad_gateway(report):
    with by_hand() as (client, server, _):
        server.close()
        assert client.getresponse().status == 502
    assert "HTTP status 502" in report("check")["findings"][0]["message"]


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n?",
        STREAM + b"event: endpoint\ndata: http://server.example/messages\n\n",
    ],
)
def test_traffic_that_cannot_be_seen_is_a_gap(answer, report):
    with by_hand() as (client, server, _):
        server.sendall(answer)
        server.close()
        assert answer.endswith(client.getresponse().read())
    assert "could not log all" in report("scan")["skipped"][0]["reason"]


def test_an_oauth_exchange_is_not_logged(sessions):
    with by_hand(b"code=abc", path="/token") as (client, server, request):
        server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
        assert request.startswith(b"POST /token ") and client.getresponse().read() == b"{}"
    assert not sessions.exists()


def test_foreign_hosts_and_origins_are_refused():
    with plain.serve_http() as server, proxied(server.url, hosts=["dev.test"]) as url:
        for origin in ("https://evil.example", "null", "http://localhost.evil.example", "http://[bad"):
            assert status(url, Origin=origin) == 403
        assert status(url, Host="evil.example:7000") == 403
        assert server.requests == []
        for headers in {"Origin": "http://localhost:6274"}, {"Host": "[::1]:1"}, {"Host": "dev.test"}:
            assert status(url, **headers) != 403
        assert len(server.requests) == 3
