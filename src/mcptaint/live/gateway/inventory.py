"""Servers and their tools, as a gateway would see them, outside of a run. Only `probe` starts anything."""

from __future__ import annotations

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from mcptaint.config.rule_files import select_rules
from mcptaint.config.settings import Config, load_config
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.gateway.config import Server, Settings
from mcptaint.live.gateway.credentials import masked
from mcptaint.live.gateway.exposure import Tool, review
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.live.gateway.tokens import Tokens
from mcptaint.live.gateway.upstream import explain, fetch_offer, login_advice, needs_login, transport_for
from mcptaint.rules import DEFAULT_RULES

LAUNCH_CHANGED = "its launch command changed: review it with `mcptaint gateway accept`"


class Status(NamedTuple):
    state: str  # OK, AUTH, FAIL, HELD (its launch command changed) or OFF
    detail: str = ""
    seconds: float = 0.0  # to connect and list

    @property
    def is_broken(self) -> bool:
        return self.state not in ("OK", "OFF")


def load_policy(settings: Settings, path: str | None = None) -> Config:
    """The file at `path`, else `mcptaint.toml` beside the list of servers.

    Never the working folder's: a client starts the gateway inside whatever project is open, which could
    then switch it off.
    """
    beside = Path(settings.path.parent, "mcptaint.toml")
    return load_config(path or (beside if beside.exists() else None), search=False, pins="")


def known_tools(settings: Settings, server: Server) -> list[Tool] | None:
    """The tools that a server last listed, under today's policy; None if it has never been connected."""
    store = PinStore(settings.path)
    listing = store.last_seen(server.name)
    if listing is None:
        return None
    config = load_policy(settings)
    rules = select_rules(DEFAULT_RULES, config.select, config.ignore)
    flagged = Guard(rules, config.policy, store).see_tools(server, listing, pin=False)
    tools = list(review(server, listing.tools, flagged).values())
    if server.enabled and not store.launch_change(server):
        return tools
    return [
        tool._replace(exposed=False, reason="launch-changed" if server.enabled else "disabled")
        for tool in tools
    ]


def probe_all(settings: Settings, servers: list[Server], timeout: float) -> list[tuple[Server, Status]]:
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(lambda server: (server, probe(settings, server, timeout)), servers))


def probe(settings: Settings, server: Server, timeout: float = 30.0) -> Status:
    """Connect to a server, list its tools for `known_tools`, and leave. This counts as a sight of them."""
    if not server.enabled:
        return Status("OFF", "disabled")
    store, tokens, last_words = PinStore(settings.path), Tokens(server), deque[str](maxlen=1)
    if store.launch_change(server):
        return Status("HELD", LAUNCH_CHANGED)
    started = time.monotonic()
    try:
        with Client(transport_for(server, tokens, last_words.append), timeout=timeout).open() as client:
            offer = fetch_offer(client)
            seconds = time.monotonic() - started
    except Exception as error:
        said = "".join(f"; it said: {masked(line, server)[:200]}" for line in last_words)
        return Status("AUTH" if needs_login(error) else "FAIL", explain(error, server, tokens) + said)
    store.pin_launch(server)
    store.pin_listing(server, offer.tools(server.name))
    if scope := tokens.wanted_scope():
        return Status("AUTH", login_advice(server, scope))
    return Status("OK", f"MCP {client.revision}", seconds)
