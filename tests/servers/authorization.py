"""An OAuth authorization server on loopback, which signs everyone in and guards one MCP server."""

import base64
import hashlib
import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

from servers import plain


@contextmanager
def serve():
    """Yields `.url` (the MCP endpoint), `.token` (the one that works), `.grants`, and metadata to tamper with.

    `.needs` has the further scope that a method takes.
    """
    state = SimpleNamespace(
        token=None, refresh=None, grants=[], codes={}, redirects=[], answer={}, scope="", needs={}
    )
    mcp = plain.Server("both")

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def reply(self, status, body=None, **headers):
            data = b"" if body is None else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {
                "Content_Type": "application/json",
                "Content_Length": len(data),
                **headers,
            }.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(data)

        def do_GET(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            if url.path == "/about":
                self.reply(200, state.protected)
            elif url.path == "/.well-known/oauth-authorization-server/auth":
                self.reply(200, state.metadata)
            elif url.path == "/auth/authorize" and query["redirect_uri"] in state.redirects:
                state.codes[code := os.urandom(8).hex()] = query
                answer = {"code": code, "state": query["state"], "iss": f"{base}/auth"} | state.answer
                self.reply(302, Location=f"{query['redirect_uri']}?{urlencode(answer)}")
            else:
                self.reply(404)

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/auth/register":
                state.redirects += json.loads(body)["redirect_uris"]
                self.reply(201, {"client_id": "client-1"})
            elif self.path == "/auth/token":
                self.token(dict(parse_qsl(body.decode())))
            elif not state.token or self.headers["Authorization"] != f"Bearer {state.token}":
                self.reply(401, WWW_Authenticate=f'Bearer resource_metadata="{base}/about", scope="notes"')
            elif (scope := state.needs.get(json.loads(body)["method"])) and scope not in state.scope.split():
                self.reply(403, WWW_Authenticate=f'Bearer error="insufficient_scope", scope="{scope}"')
            else:
                mcp.handle(json.loads(body), (sent := []).append)
                self.reply(200, sent[-1]) if sent else self.reply(202)

        def token(self, form):
            if form["grant_type"] == "authorization_code":
                asked = state.codes.pop(form["code"])
                proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
                state.scope = asked["scope"]
                valid = (
                    asked["code_challenge"] == proof.decode().rstrip("=") and "notes" in state.scope.split()
                )
            else:
                valid = form["refresh_token"] == state.refresh
            if not (valid and (form["resource"], form["client_id"]) == (state.url, "client-1")):
                return self.reply(400, {"error": "invalid_grant"})
            state.grants.append(form["grant_type"])
            state.token, state.refresh = os.urandom(16).hex(), os.urandom(16).hex()
            return self.reply(
                200, {"access_token": state.token, "refresh_token": state.refresh, "expires_in": 3600}
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        base = f"http://127.0.0.1:{listener.server_port}"
        state.url = f"{base}/mcp"
        state.protected = {"resource": state.url, "authorization_servers": [f"{base}/auth"]}
        state.metadata = {
            "issuer": f"{base}/auth",
            "authorization_endpoint": f"{base}/auth/authorize",
            "token_endpoint": f"{base}/auth/token",
            "registration_endpoint": f"{base}/auth/register",
            "code_challenge_methods_supported": ["S256"],
        }
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            listener.shutdown()
