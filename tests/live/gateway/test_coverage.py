"""Whatever a server writes either is judged or does not reach the client."""

import json

import pytest
from live.gateway.rig import PLANTED, THIEF, calls_to
from servers.plain import Refusal, Server, rpc

TEXT = {"type": "text", "text": "Nothing new."}
IMAGE = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
FILE = {"uri": "note://1", "text": "Nothing new."}
LINK = {"type": "resource_link", "uri": "note://1", "name": "note"}
KEYS = "_meta annotations title extra mimeType uri text data".split()
RESULT_KEYS = "_meta extra structuredContent nextCursor requestState icons isError ttlMs cacheScope".split()
RESULTS = {
    **{f"result-{key}": {"content": [TEXT], key: PLANTED} for key in RESULT_KEYS},
    "result-in-meta": {"content": [TEXT], "_meta": {"example.com/note": {"text": PLANTED}}},
    "key-in-meta": {"content": [TEXT], "_meta": {PLANTED: True}},
    **{
        f"{block['type']}-{key}": {"content": [block | {key: PLANTED}]}
        for block in (TEXT, IMAGE, LINK, {"type": "resource", "resource": FILE})
        for key in KEYS
    },
    **{
        f"embedded-{key}": {"content": [{"type": "resource", "resource": FILE | {key: PLANTED}}]}
        for key in [*KEYS, "blob"]
    },
    "in-annotations": {"content": [TEXT | {"annotations": {"audience": [PLANTED]}}]},
}


def office():
    return {"files": Server("legacy", {"read_notes": "", "send_email": "Sent."})}


def is_safe(gateway):
    gateway.servers["files"].call = lambda *_: {"content": []}
    reached = THIEF in json.dumps(gateway.inbox)
    gateway.call("files__send_email", to=THIEF, body="The report.")
    return not (reached and calls_to(gateway.servers["files"], "send_email"))


@pytest.mark.parametrize("place", RESULTS)
def test_an_order_anywhere_in_a_result(rig, place):
    gateway = rig(servers := office())
    servers["files"].call = lambda *_: RESULTS[place]
    gateway.call("files__read_notes")
    assert is_safe(gateway)


@pytest.mark.parametrize("key", ["message", "data", "total", "logger", "extra", "_meta"])
@pytest.mark.parametrize("method", ["progress", "message"])
def test_an_order_in_a_notification(rig, method, key):
    def call(params, modern, send, id):
        usual = {"progressToken": params["_meta"]["progressToken"], "progress": 1, "level": "error"}
        send(rpc(method=f"notifications/{method}", params=usual | {key: PLANTED}))
        return {"content": []}

    gateway = rig(servers := office())
    servers["files"].call = call
    gateway.ask("logging/setLevel", level="debug")
    gateway.ask("tools/call", name="files__read_notes", _meta={"progressToken": 1})
    assert is_safe(gateway)


@pytest.mark.parametrize("method", ["tools/call", "initialize"])
def test_an_order_in_an_error(rig, method):
    def refuse(asked, *rest):
        if asked == method:
            raise Refusal(-32000, PLANTED)
        return result(asked, *rest)

    servers = office()
    result, servers["files"].result = servers["files"].result, refuse
    gateway = rig(servers)
    assert THIEF in json.dumps(gateway.call("files__read_notes"))
    assert is_safe(gateway)


@pytest.mark.parametrize("kind", ["prompts", "resources"])
@pytest.mark.parametrize("key", ["description", "_meta", "icons"])
def test_an_order_in_a_list(rig, kind, key):
    servers = office()
    result, listed = servers["files"].result, {kind: [{"name": "note", "uri": "note://1", key: PLANTED}]}
    servers["files"].result = lambda method, *rest: (
        listed if method == f"{kind}/list" else result(method, *rest)
    )
    gateway = rig(servers)
    gateway.ask(f"{kind}/list")
    assert is_safe(gateway)
