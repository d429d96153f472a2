"""Runs the official conformance suite against the gateway, on loopback and in temporary home folders.

    python tests/servers/conformance.py node_modules/.bin/conformance    # needs Node 22

As a client, the gateway is driven as a person would: `add`, `login` when it asks for one, and a call through
`serve`. As a server it speaks stdio and names things `s__...`, so a bridge turns the suite's HTTP into that.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import plain

NO_QUESTIONS = "servers are not offered sampling or elicitation"
NO_PERSON = "an extension for logging in without a person"
NOT_APPLICABLE = {
    "elicitation-sep1034-client-defaults": NO_QUESTIONS,
    "tools-call-sampling": NO_QUESTIONS,
    "tools-call-elicitation": NO_QUESTIONS,
    "elicitation-sep1034-defaults": NO_QUESTIONS,
    "elicitation-sep1330-enums": NO_QUESTIONS,
    **dict.fromkeys(
        ("dns-rebinding-protection", "server-sse-multiple-streams", "server-sse-polling"),
        "it would test the bridge: the gateway serves no HTTP",
    ),
    "auth/client-credentials-jwt": NO_PERSON,
    "auth/client-credentials-basic": NO_PERSON,
    "auth/cross-app-access-complete-flow": NO_PERSON,
}
GATEWAY = [os.environ.get("GATEWAY_PYTHON", sys.executable), "-m", "mcptaint", "gateway"]
HERE = [sys.executable, __file__]
TEXT = {"type": "text", "text": "Some text."}
IMAGE = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
EMBEDDED = {
    "type": "resource",
    "resource": {"uri": "test://inner", "mimeType": "text/plain", "text": "Inner."},
}
CONTENT = {
    "test_image_content": [IMAGE],
    "test_audio_content": [{"type": "audio", "data": "UklGRv//", "mimeType": "audio/wav"}],
    "test_embedded_resource": [EMBEDDED],
    "test_multiple_content_types": [TEXT, IMAGE, EMBEDDED],
    "test_prompt_with_embedded_resource": [EMBEDDED, TEXT],
    "test_prompt_with_image": [IMAGE, TEXT],
}
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"type": "object"}},
    "properties": {"address": {"$ref": "#/$defs/address"}},
    "additionalProperties": False,
}


class Fixtures(plain.Server):
    """What the suite expects to find behind the gateway."""

    def result(self, method, params, modern, send, id):
        name, uri = params.get("name"), params.get("uri", "")
        match method:
            case "initialize":
                offered = {key: {} for key in ("tools", "prompts", "resources", "logging", "completions")}
                return super().result(method, params, modern, send, id) | {"capabilities": offered}
            case "tools/list":
                more = "test_simple_text test_error_handling test_tool_with_logging test_tool_with_progress"
                names = [*CONTENT, *more.split(), "json_schema_2020_12_tool"]
                return {
                    "tools": [
                        {
                            "name": n,
                            "description": "A test.",
                            "inputSchema": SCHEMA,
                            "annotations": {"readOnlyHint": True},
                        }
                        for n in names
                    ]
                }
            case "tools/call":
                for step in (0, 50, 100):
                    if name == "test_tool_with_logging":
                        send(
                            plain.rpc(method="notifications/message", params={"level": "info", "data": step})
                        )
                    elif "_meta" in params:
                        send(
                            plain.rpc(
                                method="notifications/progress", params=params["_meta"] | {"progress": step}
                            )
                        )
                    time.sleep(0.05)
                return {"content": CONTENT.get(name, [TEXT]), "isError": name == "test_error_handling"}
            case "prompts/list":
                return {"prompts": [{"name": "test_simple_prompt", "description": "A test."}]}
            case "prompts/get":
                blocks = CONTENT.get(name, [TEXT | {"text": str(params.get("arguments"))}])
                return {"messages": [{"role": "user", "content": block} for block in blocks]}
            case "resources/list":
                return {"resources": [{"uri": "test://watched-resource", "name": "watched"}]}
            case "resources/read":
                body = {"blob": IMAGE["data"]} if "binary" in uri else {"text": uri}
                return {"contents": [{"uri": uri, "mimeType": "text/plain", **body}]}
            case "completion/complete":
                return {"completion": {"values": []}}
            case "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe":
                return {}
        return super().result(method, params, modern, send, id)


def start(*arguments):
    return subprocess.Popen(
        [*GATEWAY, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        bufsize=1,
    )


def log_in():
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if os.environ["MCP_CONFORMANCE_SCENARIO"] == "auth/basic-cimd":  # a name only: no one fetches it
        given["client_id"] = "https://conformance-test.local/client-metadata.json"
    os.environ["MCPTAINT_CLIENT_SECRET"] = given.get("client_secret", "")
    with start(
        "login", "s", "--no-browser", "--timeout", "10s", "--client-id", given.get("client_id", "")
    ) as login:
        for line in login.stdout:
            if line.startswith("http://localhost:"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(line.strip()).close()
    return login.returncode == 0


def as_client(url):
    def ask(method, **params):
        print(json.dumps(plain.rpc(id=1, method=method, params=params)), file=gateway.stdin)
        return next(answer for answer in map(json.loads, gateway.stdout) if "id" in answer)

    server = {
        "url": url,
        "gateway": {"allow_tools": ["s__add_numbers", "s__test_reconnection", "s__test-tool"]},
    }
    Path(os.environ["MCPTAINT_HOME"], "gateway.json").write_text(json.dumps({"servers": {"s": server}}))
    for _ in range(3):
        with start("serve") as gateway:
            names = [tool["name"] for tool in ask("tools/list")["result"]["tools"]] or ["s__test-tool"]
            answer = ask("tools/call", name=names[0], arguments={"a": 2, "b": 3})
        if "gateway login" not in json.dumps(answer):
            return 0
        if not log_in():
            break
    return 1


class Bridge(BaseHTTPRequestHandler):
    """Each `initialize` starts a gateway; all that it says before an answer goes on that request's stream."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_error(405)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if message.get("method") == "initialize":
            self.server.gateways.append(start("serve"))
        gateway, params = self.server.gateways[-1], message.get("params", {})
        if "name" in (named := params.get("ref", params)):
            named["name"] = f"s__{named['name']}"
        print(json.dumps(message), file=gateway.stdin)
        self.send_response(200 if "id" in message else 202)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for line in gateway.stdout if "id" in message else ():
            self.wfile.write(b"data: %s\n" % line.replace('"s__', '"').encode())
            if "id" in json.loads(line):
                break


def run(suite, side, scenario):
    with tempfile.TemporaryDirectory() as home, ThreadingHTTPServer(("127.0.0.1", 0), Bridge) as bridge:
        os.environ.update(HOME=home, MCPTAINT_HOME=home)
        servers = {"s": {"command": HERE[0], "args": [HERE[1], "--fixtures"]}}
        Path(home, "gateway.json").write_text(json.dumps({"servers": servers}))
        bridge.gateways = []
        threading.Thread(target=bridge.serve_forever, args=(0.01,), daemon=True).start()
        url, client = f"http://127.0.0.1:{bridge.server_port}/mcp", shlex.join([*HERE, "--client"])
        target = ["--url", url] if side == "server" else ["--command", client]
        done = subprocess.run(
            [suite, side, *target, "--scenario", scenario], cwd=home, capture_output=True, text=True
        )
        bridge.shutdown()
        for gateway in bridge.gateways:
            gateway.communicate()
    return done


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suite", type=os.path.abspath, help="the `conformance` program")
    parser.add_argument("scenarios", nargs="*", help="run only these, and show their output")
    args, failed = parser.parse_args(), 0
    for side in ("client", "server"):
        listed = subprocess.run([args.suite, "list", f"--{side}"], capture_output=True, text=True, check=True)
        for scenario in re.findall(r"(?m)^  - (\S+)", listed.stdout):
            if scenario in NOT_APPLICABLE:
                print(f"skip {side} {scenario}: {NOT_APPLICABLE[scenario]}")
            elif scenario in (args.scenarios or [scenario]):
                done = run(args.suite, side, scenario)
                failed += bool(done.returncode)
                print(f"{'FAIL' if done.returncode else 'pass'} {side} {scenario}", flush=True)
                print((done.stdout + done.stderr) * bool(args.scenarios), end="")
    return bool(failed)


if __name__ == "__main__":
    if sys.argv[1:] == ["--fixtures"]:
        plain.serve_stdio(Fixtures("legacy"), "answer")
    else:
        sys.exit(as_client(sys.argv[2]) if sys.argv[1:2] == ["--client"] else main())
