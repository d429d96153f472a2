"""OAuth 2.1 for one HTTP server: discovery, registration, and the code flow with PKCE on a loopback port.

The server names the URLs that we visit, so each must be HTTPS; loopback is allowed only for a loopback server.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from mcptaint.errors import UserError
from mcptaint.live.client.connections import origin
from mcptaint.live.client.http import HttpTransport
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.transport import HttpError
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.tokens import Tokens, challenge_parameters, fetch, refusal
from mcptaint.live.record.wire_log import public_url
from mcptaint.protocol.messages import RpcError, encode, items, member
from mcptaint.tools.hosts import is_loopback

_RESOURCE = "/.well-known/oauth-protected-resource"
_OAUTH, _OPENID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"


def login(
    server: Server,
    visit: Callable[[str], None],
    *,
    client_id: str = "",
    client_secret: str = "",
    scope: str = "",
    port: int = 0,
    timeout: float = 300.0,
) -> None:
    """`visit` is given the URL for the user's browser. Raises `UserError` or `TransportError`."""
    if not server.url:
        raise UserError(f"{server.name} is a stdio server: it takes credentials from its `env`")
    _checked(server.url, server)
    challenge = _challenge(server)
    protected = _protected_resource(server, challenge.get("resource_metadata"))
    metadata = _authorization_server(server, protected)
    resource = protected.get("resource") or _base(server.url) + urlsplit(server.url).path.rstrip("/")
    usual = challenge.get("scope") or " ".join(map(str, items(protected.get("scopes_supported"))))
    tokens = Tokens(server)
    scope = scope or tokens.scope_to_ask(usual)
    verifier, state = secrets.token_urlsafe(48), secrets.token_urlsafe(24)
    with _Callback(port, state) as callback:
        redirect = f"http://127.0.0.1:{callback.server_port}/callback"
        client = {"client_id": client_id, "client_secret": client_secret}
        client = client if client_id else _register(server, metadata, redirect)
        query = {
            "response_type": "code",
            "client_id": client["client_id"],
            "redirect_uri": redirect,
            "state": state,
            "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(
                b"="
            ),
            "code_challenge_method": "S256",
            "resource": resource,
        } | ({"scope": scope} if scope else {})
        endpoint = metadata["authorization_endpoint"]
        visit(endpoint + ("&" if "?" in endpoint else "?") + urlencode(query))
        answer = callback.wait(timeout)
    promised = metadata.get("authorization_response_iss_parameter_supported")
    if ("iss" in answer or promised) and answer.get("iss") != metadata["issuer"]:  # RFC 9207
        raise UserError("the answer did not come from the authorization server that was asked")
    if "code" not in answer:
        raise UserError(f"the login was refused: {refusal(400, answer)}")
    methods = client.get("token_endpoint_auth_method") or metadata.get(
        "token_endpoint_auth_methods_supported"
    )
    registration = {
        "client_id": client["client_id"],
        "client_secret": client.get("client_secret"),
        "secret_in_body": bool(methods) and "client_secret_basic" not in items(methods),
        "token_endpoint": metadata["token_endpoint"],
        "resource": resource,
        "scope": scope,
    }
    tokens.redeem(
        registration,
        grant_type="authorization_code",
        code=answer["code"],
        redirect_uri=redirect,
        code_verifier=verifier,
    )
    tokens.forget_demand()


def _challenge(server: Server) -> dict[str, str]:
    """The parameters of `WWW-Authenticate`, for a request without a token."""
    headers = {name: value for name, value in server.headers.items() if name.lower() != "authorization"}
    try:
        with suppress(RpcError), Client(HttpTransport(server.url, headers=headers)).open() as client:
            client.request("tools/list")  # some servers let anyone open a session
    except HttpError as error:
        return challenge_parameters(error.challenge)
    return {}


def _protected_resource(server: Server, named: str | None) -> dict[str, Any]:
    """RFC 9728. Empty for a server of 2025-03-26, which is its own authorization server."""
    base, path = _base(server.url), urlsplit(server.url).path.rstrip("/")
    document = next(
        _documents(server, *([named] if named else [base + _RESOURCE + path, base + _RESOURCE])), {}
    )
    if resource := document.get("resource"):
        # Otherwise one server could collect the tokens meant for another.
        within = f"{path}/".startswith(urlsplit(_checked(resource, server)).path.rstrip("/") + "/")
        if origin(resource) != origin(server.url) or not within:
            raise UserError(f"{server.name} asks for a token for another server, {public_url(resource)}")
    return document


def _authorization_server(server: Server, protected: dict[str, Any]) -> dict[str, Any]:
    """RFC 8414, or OpenID discovery."""
    named = items(protected.get("authorization_servers"))
    issuer = _checked(named[0] if named else _base(server.url), server).rstrip("/")
    base, path = _base(issuer), urlsplit(issuer).path
    metadata = next(_documents(server, base + _OAUTH + path, base + _OPENID + path, issuer + _OPENID), None)
    if metadata is None and not named:
        ends = {"authorization": "authorize", "token": "token", "registration": "register"}
        return {"issuer": issuer} | {f"{key}_endpoint": f"{base}/{end}" for key, end in ends.items()}
    claimed = str(member(metadata, "issuer")).rstrip("/")
    # 2025-03-26 has the metadata at the root, wherever on that host its issuer lives.
    if metadata is None or not (claimed == issuer or (not named and claimed.startswith(f"{issuer}/"))):
        raise UserError(f"{public_url(issuer)} publishes no metadata in its own name")
    if "S256" not in items(metadata.get("code_challenge_methods_supported")):
        raise UserError(f"{public_url(issuer)} does not support PKCE with S256")
    for key in ("authorization_endpoint", "token_endpoint"):
        _checked(metadata.get(key), server)
    return metadata


def _documents(server: Server, *urls: str) -> Iterator[dict[str, Any]]:
    for url in dict.fromkeys(urls):
        status, document = fetch(_checked(url, server))
        if status == 200 and document:
            yield document


def _register(server: Server, metadata: dict[str, Any], redirect: str) -> dict[str, Any]:
    """RFC 7591."""
    advice = "register a client there and give --client-id and --port"
    if not metadata.get("registration_endpoint"):
        raise UserError(f"the authorization server does not register clients; {advice}")
    client = {
        "client_name": "mcptaint",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    endpoint = _checked(metadata["registration_endpoint"], server)
    status, answer = fetch(endpoint, encode(client), {"Content-Type": "application/json"})
    if status >= 300 or not isinstance(answer.get("client_id"), str):
        raise UserError(
            f"could not register with the authorization server ({refusal(status, answer)}); {advice}"
        )
    return answer


def _checked(url: Any, server: Server) -> str:
    with suppress(ValueError):
        if isinstance(url, str) and url.isprintable():
            secure = origin(url)[0] == "https"
            if is_loopback(server.url) if is_loopback(url) else secure:
                return url
    raise UserError(
        f"a login needs HTTPS and a host other than this one, unlike {public_url(str(url))[:200]}"
    )


def _base(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


class _Callback(ThreadingHTTPServer):
    """Takes the browser's redirect. A request without the right `state` is turned away and ends nothing."""

    timeout = 0.05

    def __init__(self, port: int, state: str) -> None:
        super().__init__(("127.0.0.1", port), _Page)
        self.state = state
        self.answer: dict[str, str] | None = None

    def wait(self, seconds: float) -> dict[str, str]:
        deadline = time.monotonic() + seconds
        while self.answer is None:
            if time.monotonic() > deadline:
                raise UserError(f"no login within {seconds:g} s")
            self.handle_request()
        return self.answer


class _Page(BaseHTTPRequestHandler):
    server: _Callback

    def do_GET(self) -> None:
        answer = dict(parse_qsl(self.path.partition("?")[2]))
        expected = hmac.compare_digest(answer.get("state", "").encode(), self.server.state.encode())
        with suppress(OSError):
            self.send_response(200 if expected else 400)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(
                b"You can close this page and go back to the terminal." if expected else b"Not this login."
            )
        if expected:
            self.server.answer = answer

    def log_message(self, format: str, *args: Any) -> None:
        """The request line holds the code."""
