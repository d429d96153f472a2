"""One server's OAuth tokens. They belong to its URL and profile, and are never sent for another."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping
from http.client import HTTPException
from typing import Any
from urllib.parse import quote_plus, urlencode

from mcptaint.errors import UserError
from mcptaint.live import storage
from mcptaint.live.client.connections import Connections, Exchange, basic_authorization, describe
from mcptaint.live.client.transport import TransportError
from mcptaint.live.gateway.config import Server
from mcptaint.live.record.wire_log import public_url
from mcptaint.protocol.messages import parse

_PARAMETER = re.compile(r'\b(\w+)=(?:"([^"]*)"|([^\s,]+))')
_TIMEOUT = 20.0
_MAX_ANSWER = 1 << 20


class Tokens:
    def __init__(self, server: Server) -> None:
        self.path = storage.place("tokens", f"{storage.digest(server.name, server.profile, server.url)}.json")
        self._demand = self.path.with_suffix(".scope")
        self.used: list[str] = []  # the access tokens handed out, to be kept out of all output
        self.on_use: Callable[[str], None] = lambda _: None

    def authorization(self) -> str | None:
        """The value for the `Authorization` header, if the user has logged in."""
        saved = storage.read(self.path)
        if not saved:
            return None
        header = self._use(saved)
        expired = saved.get("expires_at") and saved["expires_at"] < time.time()
        return (self.refresh() if expired else None) or header

    def saved_secrets(self) -> list[str]:
        saved = storage.read(self.path)
        return [saved[key] for key in ("access_token", "refresh_token", "client_secret") if saved.get(key)]

    def wanted_scope(self) -> str:
        """What the server has demanded since the last login."""
        return str(storage.read(self._demand).get("scope", ""))

    def scope_to_ask(self, usual: str) -> str:
        """A login replaces the token, so one for more scope asks for the earlier scope too."""
        scopes = f"{usual} {storage.read(self.path).get('scope', '')} {self.wanted_scope()}"
        return " ".join(dict.fromkeys(scopes.split()))

    def forget_demand(self) -> None:
        self._demand.unlink(missing_ok=True)

    def forget(self) -> None:
        self.path.unlink(missing_ok=True)
        self.forget_demand()

    def authorize(self, status: int, challenge: str) -> str | None:
        """A new value for the header after a 401 or a 403, or None if that takes a new login."""
        if status == 401:
            return self.refresh()
        saved = storage.read(self.path)
        if saved and saved["access_token"] not in self.used[-1:]:  # the user has logged in again
            return self._use(saved)
        if scope := missing_scope(challenge):
            scopes = dict.fromkeys(f"{self.wanted_scope()} {scope}".split())
            storage.write(self._demand, {"scope": " ".join(scopes)})
        return None

    def refresh(self) -> str | None:
        with storage.locked(self.path):
            saved = storage.read(self.path)
            # A refresh token may work only once, and another gateway may have spent it.
            if saved and saved["access_token"] not in self.used[-1:]:
                return self._use(saved)
            if not saved.get("refresh_token"):
                return None
            try:
                return self.redeem(saved, grant_type="refresh_token", refresh_token=saved["refresh_token"])
            except UserError:
                return None

    def redeem(self, registration: Mapping[str, Any], **grant: str) -> str:
        """Exchange a grant at the token endpoint, and save the tokens with the registration."""
        form = grant | {"client_id": registration["client_id"], "resource": registration["resource"]}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if secret := registration.get("client_secret"):
            if registration.get("secret_in_body"):
                form["client_secret"] = secret
            else:
                headers["Authorization"] = basic_authorization(
                    quote_plus(form["client_id"]), quote_plus(secret)
                )
        status, answer = fetch(registration["token_endpoint"], urlencode(form).encode(), headers)
        token, lifetime = answer.get("access_token"), answer.get("expires_in")
        if status != 200 or not (isinstance(token, str) and token.isascii() and token.isprintable()):
            raise UserError(f"the authorization server gave no token: {refusal(status, answer)}")
        saved = {
            **registration,
            "access_token": token,
            "refresh_token": answer.get("refresh_token") or registration.get("refresh_token"),
            "expires_at": time.time() + lifetime if isinstance(lifetime, int | float) else None,
        }
        storage.write(self.path, saved)
        return self._use(saved)

    def _use(self, saved: Mapping[str, Any]) -> str:
        self.used.append(saved["access_token"])
        self.on_use(saved["access_token"])
        return f"Bearer {saved['access_token']}"


def challenge_parameters(challenge: str) -> dict[str, str]:
    """Those of a `WWW-Authenticate` header."""
    return {found[1]: found[2] or found[3] or "" for found in _PARAMETER.finditer(challenge)}


def missing_scope(challenge: str) -> str:
    """2025-11-25, "Scope Challenge Handling"."""
    given = challenge_parameters(challenge)
    return given.get("scope", "") if given.get("error") == "insufficient_scope" else ""


def fetch(url: str, body: bytes | None = None, headers: Mapping[str, str] = {}) -> tuple[int, dict[str, Any]]:
    """GET, or POST `body`. Returns the status and the JSON object, which is empty if there was none."""
    connections = Connections(url, _TIMEOUT)
    exchange, data = Exchange(connections), b""
    try:
        sent = {"Accept": "application/json", "User-Agent": "mcptaint", **headers}
        status = exchange.request("GET" if body is None else "POST", url, sent, body, _TIMEOUT).status
        for chunk in exchange.chunks():
            if len(data := data + chunk) > _MAX_ANSWER:
                break
    except (OSError, HTTPException) as error:
        raise TransportError(f"{public_url(url)}: {describe(error)}") from None
    finally:
        exchange.release()
        connections.close()
    try:
        answer = parse(data)
    except ValueError:
        answer = None
    return status, answer if isinstance(answer, dict) else {}


def refusal(status: int, answer: Mapping[str, Any]) -> str:
    """The error's code alone: its description may repeat a token."""
    return str(answer.get("error") or f"HTTP {status}")[:60]
