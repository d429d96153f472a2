"""A small MCP server that shares no code with mcptaint, for stdio (run this file) and HTTP (`serve_http`).

`era` is "legacy", "modern" or "both". `replies` adds tools that answer with a fixed text.
"""

import argparse
import base64
import json
import os
import queue
import sys
import threading
import time
from contextlib import contextmanager, suppress

MODERN = "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
PAGE = 4

TOOLS = {
    "echo": "Return `text`.",
    "sleep": "Answer after `seconds`.",
    "progress": "Report progress twice, then answer.",
    "ask": "Put `method` to the client and return its answer.",
    "big": "Return `size` letters.",
    "fail": "Return a tool error.",
    "change": "Add a tool called `name`.",
    "seen": "Return the test log.",
    "pid": "Return the process id.",
    "write": "Write `text` to stdout as it is, with $ID for the request's id.",
    "die": "Exit in the middle of a message.",
}


class Refusal(Exception):
    pass


def rpc(**fields):
    return {"jsonrpc": "2.0", **fields}


class Server:
    def __init__(self, era="both", replies=None, name="plain"):
        self.era, self.replies, self.name = era, replies or {}, name
        self.descriptions = TOOLS | dict.fromkeys(self.replies, "A fixed reply.")
        self.seen, self.answers = [], queue.Queue()
        self.unasked = lambda message: None

    def handle(self, message, send):
        """Handle one message; `send` takes all that belongs to it, the response last."""
        self.seen.append(message)
        if "method" not in message:
            self.answers.put(message)
        elif "id" in message:
            params = message.get("params") or {}
            modern = VERSION_KEY in params.get("_meta", {})
            try:
                result = self.result(message["method"], params, modern, send, message["id"])
            except Refusal as refusal:
                send(rpc(id=message["id"], error={"code": refusal.args[0], "message": refusal.args[1]}))
            else:
                if result is not None:
                    send(
                        rpc(
                            id=message["id"], result={"resultType": "complete"} | result if modern else result
                        )
                    )

    def result(self, method, params, modern, send, id):
        capabilities = {"tools": {"listChanged": True}, "resources": {}, "prompts": {}}
        if self.era == ("legacy" if modern else "modern"):
            raise Refusal(-32601 if modern else -32022, "Not in this revision")
        match method:
            case "server/discover":
                return {"supportedVersions": [MODERN], "capabilities": capabilities}
            case "initialize":
                info = {"name": self.name, "version": "1"}
                return {
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": capabilities,
                    "serverInfo": info,
                }
            case "ping" if not modern:
                return {}
            case "subscriptions/listen" if modern:
                self.unasked = send
                send(rpc(method="notifications/subscriptions/acknowledged", params=params))
                return None
            case "tools/list":
                start, names = int(params.get("cursor") or 0), list(self.descriptions)
                more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(names) else {}
                return {"tools": [self.definition(name) for name in names[start : start + PAGE]], **more}
            case "resources/list":
                return {"resources": [{"uri": "note://1", "name": "note"}]}
            case "resources/read":
                return {"contents": [{"uri": params["uri"], "text": "A note."}]}
            case "prompts/list":
                return {"prompts": [{"name": "greet"}]}
            case "prompts/get":
                return {"messages": [{"role": "user", "content": {"type": "text", "text": "Say hello."}}]}
            case "tools/call":
                return self.call(params, modern, send, id)
        raise Refusal(-32601, "Method not found")

    def definition(self, name):
        marked = {"region": {"type": "string", "x-mcp-header": "Region"}} if name == "echo" else {}
        return {
            "name": name,
            "description": self.descriptions[name],
            "inputSchema": {"type": "object", "properties": marked},
            "annotations": {"readOnlyHint": name not in ("change", "die")},
        }

    def call(self, params, modern, send, id):
        name, arguments = params["name"], params.get("arguments", {})
        if name not in self.descriptions:
            raise Refusal(-32602, "Unknown tool")
        text = "done"
        match name:
            case _ if name in self.replies:
                text = self.replies[name].replace("$SURROUNDINGS", json.dumps([os.getcwd(), *os.environ]))
            case "echo":
                text = arguments.get("text", "")
            case "sleep":
                time.sleep(arguments["seconds"])
            case "progress":
                token = params.get("_meta", {}).get("progressToken", 0)
                for step in (1, 2):
                    send(
                        rpc(
                            method="notifications/progress", params={"progressToken": token, "progress": step}
                        )
                    )
            case "ask":
                question = {"method": arguments["method"], "params": arguments.get("params", {})}
                if modern and "inputResponses" not in params:
                    return {
                        "resultType": "input_required",
                        "inputRequests": {"q": question},
                        "requestState": "s",
                    }
                if not modern:
                    send(rpc(id=id, **question))
                text = json.dumps(params["inputResponses"]["q"] if modern else self.answers.get(timeout=10))
            case "big":
                text = "x" * arguments["size"]
            case "change":
                self.descriptions[arguments["name"]] = arguments.get("description", "Added later.")
                self.unasked(rpc(method="notifications/tools/list_changed"))
            case "seen":
                text = json.dumps(self.seen)
            case "pid":
                text = str(os.getpid())
            case "write":
                os.write(1, arguments["text"].replace("$ID", json.dumps(id)).encode() + b"\n")
            case "die":
                os.write(1, b'{"jsonrpc":"2.0","id"')
                os._exit(3)
        return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def serve_stdio(server, probe):
    lock = threading.Lock()

    def send(message):
        with lock:
            sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
            sys.stdout.buffer.flush()

    server.unasked = send
    for line in sys.stdin.buffer:
        try:
            message = json.loads(line)
        except ValueError:
            send(rpc(id=None, error={"code": -32700, "message": "Parse error"}))
            continue
        if message.get("method") == "server/discover" and probe != "answer":
            if probe == "exit":
                return
        elif (message.get("params") or {}).get("name") in ("sleep", "ask"):
            threading.Thread(target=server.handle, args=(message, send), daemon=True).start()
        else:
            server.handle(message, send)


@contextmanager
def serve_http(era="both", *, style="sse", token=None, **options):
    """A `Server` on loopback, with `.url`, `.requests` (method, path, headers), `.sessions` and `.redirects`.

    `style` is "sse", "json", "polling" (a stream ends early and must be resumed) or "2024" (HTTP+SSE).
    With `.token` set, requests need that bearer token.
    `.failures` has the statuses of the next GETs, which end at once.
    """
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    server = Server(era, **options)
    server.requests, server.sessions, server.redirects, server.token = [], set(), {}, token
    server.connections, server.failures = 0, []
    stopping, held = threading.Event(), []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def log_message(self, *_):
            pass

        def handle(self):
            server.connections += 1
            with suppress(OSError):
                super().handle()

        def reply(self, status, message=None, headers=()):
            body = b"" if message is None else json.dumps(message).encode()
            self.begin(
                status, {"Content-Type": "application/json", "Content-Length": len(body), **dict(headers)}
            )
            self.wfile.write(body)

        def refuse(self, status, code, text, id=None, headers=()):
            self.reply(status, rpc(id=id, error={"code": code, "message": text}), headers)

        def begin(self, status, headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def begin_stream(self, headers=()):
            self.begin(
                200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked", **dict(headers)}
            )

        def chunk(self, text):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(text), text.encode()))

        def event(self, message):
            self.chunk(f"event: message\r\ndata: {json.dumps(message)}\r\n\r\n")

        def admitted(self):
            server.requests.append((self.command, self.path, self.headers))
            given = self.headers.get("Authorization")
            if self.path in server.redirects:
                self.reply(307, headers={"Location": server.redirects[self.path]})
            elif server.token and given != f"Bearer {server.token}":
                error = {"error": f"bad credentials for {self.path}: {given}"}
                self.reply(401, error, {"WWW-Authenticate": 'Bearer realm="t"'})
            else:
                return True
            return False

        def do_DELETE(self):
            if self.admitted():
                server.sessions.discard(self.headers["Mcp-Session-Id"])
                self.reply(200)

        def do_GET(self):
            if not self.admitted():
                return
            if status := server.failures and server.failures.pop(0):
                self.begin_stream() if status == 200 else self.reply(status)
                self.close_connection = True
                return
            if not self.headers["Last-Event-ID"]:  # before the headers, on which a test may act at once
                server.unasked = self.event
            self.begin_stream()
            if self.headers["Last-Event-ID"]:
                while held:
                    self.event(held.pop(0))
            else:
                self.chunk("event: endpoint\ndata: /messages?s=1\n\n" if style == "2024" else ": open\n\n")
                stopping.wait()
            self.chunk("")

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if not self.admitted():
                return None
            try:
                message = json.loads(body)
            except ValueError:
                return self.refuse(400, -32700, "Parse error")
            if style == "2024":
                if not self.path.startswith("/messages"):
                    return self.reply(405)
                threading.Thread(target=server.handle, args=(message, server.unasked), daemon=True).start()
                return self.reply(202)
            params, session, headers = message.get("params") or {}, self.headers["Mcp-Session-Id"], {}
            modern = era != "legacy" and VERSION_KEY in params.get("_meta", {})
            if modern and not self.routed(message, params):
                return self.refuse(400, -32020, "Header mismatch", message.get("id"))
            if message.get("method") == "initialize":
                server.sessions.add(headers.setdefault("Mcp-Session-Id", os.urandom(8).hex()))
            elif not modern and session not in server.sessions:
                return self.refuse(404 if session else 400, -32000, "No such session")
            if "method" not in message or "id" not in message:
                server.handle(message, None)
                return self.reply(202)
            return self.answer(message, headers, modern)

        def routed(self, message, params):
            region = self.headers["Mcp-Param-Region"]
            if region and region.startswith("=?base64?"):
                region = base64.b64decode(region[9:-2]).decode()
            return (
                self.headers["MCP-Protocol-Version"] == MODERN
                and self.headers["Mcp-Method"] == message["method"]
                and self.headers["Mcp-Name"] == params.get("name", params.get("uri"))
                and region == params.get("arguments", {}).get("region")
            )

        def answer(self, message, headers, modern):
            if style == "json":
                server.handle(message, (sent := []).append)
                unknown = modern and sent[-1].get("error", {}).get("code") == -32601
                return self.reply(404 if unknown else 200, sent[-1], headers)
            self.begin_stream(headers)
            if style == "polling" and message["method"] == "tools/call":
                self.chunk("id: 1\nretry: 10\ndata:\n\n")
                server.handle(message, held.append)
            else:
                server.handle(message, self.event)
            if message["method"] == "subscriptions/listen":
                stopping.wait()
            return self.chunk("")

    class Listener(ThreadingHTTPServer):
        request_queue_size = 64

    with Listener(("127.0.0.1", 0), Handler) as listener:
        server.url = f"http://127.0.0.1:{listener.server_port}/mcp"
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            stopping.set()
            listener.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--era", default="both")
    parser.add_argument("--name", default="plain")
    parser.add_argument("--replies", type=json.loads, help='{"tool": "text"}')
    parser.add_argument("--probe", default="answer", choices=["answer", "ignore", "exit"])
    args, _ = parser.parse_known_args()
    serve_stdio(Server(args.era, args.replies, args.name), args.probe)
