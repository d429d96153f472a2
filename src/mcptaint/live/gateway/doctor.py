"""Checks of a set-up. They start nothing and change nothing."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcptaint.config import jsonc
from mcptaint.errors import UserError
from mcptaint.files import read_text
from mcptaint.live.gateway import clients, config
from mcptaint.live.gateway.config import Server, Settings
from mcptaint.live.gateway.credentials import credentials
from mcptaint.live.gateway.editing import backups
from mcptaint.live.gateway.inventory import LAUNCH_CHANGED, load_policy
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.live.state import state_folder
from mcptaint.protocol.messages import member
from mcptaint.text.terminal import count
from mcptaint.tools.hosts import is_loopback

OK, WARN, FAIL = "OK", "WARN", "FAIL"


class Check(NamedTuple):
    state: str
    subject: str
    detail: str


def examine(path: str | None) -> Iterator[Check]:
    program = shutil.which("mcptaint")
    yield Check(
        OK if program else WARN, "PATH", program or "mcptaint is not on it; `sync` writes a full path"
    )
    folder = state_folder()
    writable = os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK)
    yield Check(OK if writable else FAIL, "state", f"{folder}{'' if writable else ' cannot be written'}")
    try:
        settings = config.load(path)
        yield from _configuration(settings)
    except UserError as error:
        yield Check(FAIL, "config", str(error))
        return
    for client in clients.CLIENTS:
        yield _client(client, settings.path)


def _configuration(settings: Settings) -> Iterator[Check]:
    path, servers = settings
    if not servers:
        yield Check(WARN, "config", f"{path} {config.NO_SERVERS}")
        return
    yield Check(OK, "config", f"{path}: {count(len(servers), 'server')}")
    if os.name != "nt" and path.stat().st_mode & 0o077 and any(map(credentials, servers.values())):
        yield Check(WARN, "config", f"holds credentials that other users can read: chmod 600 {path}")
    for backup in sorted(backups(path)):
        with suppress(UserError, ValueError):
            if any(map(credentials, config.in_every_profile(read_text(backup), backup))):
                yield Check(WARN, "backup", f"{backup} holds credentials; delete it")
    yield Check(OK, "policy", load_policy(settings).path or "the defaults")
    store, document = PinStore(path), jsonc.loads(read_text(path), path)
    for name, server in servers.items():
        keys = set(member(document, "servers", name, "gateway") or ()) - config.GATEWAY_KEYS
        problems = [(WARN, f'unknown key "{key}" under "gateway"') for key in sorted(keys)]
        problems += _server(server, store) if server.enabled else []
        for state, detail in problems or [(OK, "configured" if server.enabled else "disabled")]:
            yield Check(state, name, detail)


def _server(server: Server, store: PinStore) -> Iterator[tuple[str, str]]:
    if server.cwd and not os.path.isdir(server.cwd):
        yield FAIL, f"its working folder {server.cwd} does not exist"
    for program in server.command[:1]:
        path = os.path.join(server.cwd, program) if os.path.dirname(program) else program
        if not shutil.which(path, path=server.env.get("PATH")):
            yield FAIL, f"{program} was not found"
    if server.url.startswith("http:") and not is_loopback(server.url):
        yield WARN, "its traffic is not encrypted"
    if store.launch_change(server):
        yield WARN, LAUNCH_CHANGED
    listing = store.last_seen(server.name)
    if changes := store.pending(server.name):
        yield WARN, f"{count(len(changes), 'changed definition')}: review with `mcptaint gateway accept`"
    for tool in sorted(server.allow_tools | server.deny_tools):
        if config.SEPARATOR not in tool and tool != "*":
            yield WARN, f"{tool} should be written {server.qualified(tool)}"
        elif listing and not any(server.is_named(str(each.get("name")), [tool]) for each in listing.tools):
            yield WARN, f"{tool} is in its policy, but not among its tools"


def _client(client: str, path: Path) -> Check:
    if not clients.is_installed(client):
        return Check(OK, client, "not installed")
    plan, file = clients.plan(client, path), clients.settings_file(client)
    if plan.obstacle:
        return Check(FAIL, client, f"{file}: {plan.obstacle.removeprefix(f'{file}:').lstrip()}")
    if plan.edit.changed:
        return Check(WARN, client, f"does not start this gateway: run `mcptaint gateway sync --to {client}`")
    if plan.others:
        return Check(WARN, client, f"also reaches {', '.join(plan.others)} without the gateway")
    return Check(OK, client, str(file))
