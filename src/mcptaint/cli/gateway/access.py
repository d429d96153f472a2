"""The `gateway` subcommands that grant something: to a call, a changed server, a login or a client."""

from __future__ import annotations

import argparse
import os

from mcptaint.cli import asking, complain
from mcptaint.cli.durations import duration
from mcptaint.cli.gateway.subcommands import Subcommands, chosen_servers
from mcptaint.detect.definitions.changes import diff
from mcptaint.errors import UserError
from mcptaint.live.client.transport import TransportError, background
from mcptaint.live.gateway import clients, config
from mcptaint.live.gateway.calls import approvals
from mcptaint.live.gateway.config import Server, Settings
from mcptaint.live.gateway.credentials import masked
from mcptaint.live.gateway.inventory import known_tools, probe
from mcptaint.live.gateway.pinning import Change, PinStore
from mcptaint.live.gateway.tokens import Tokens
from mcptaint.text.terminal import count, safe, safe_lines

_SECRET = "MCPTAINT_CLIENT_SECRET"


def configure(commands: Subcommands) -> None:
    add = commands.add
    option = add("allow-once", _allow_once, "", "3fa9c2d1").add_argument
    option("id", nargs="?", metavar="ID", help="from the refusal (default: the latest blocked call)")

    option = commands.add_connecting("accept", _accept).add_argument
    option("--yes", action="store_true", help="print each change and accept it without asking")

    option = add("login", _login, "wiki", "wiki --client-id my-app --port 8976", server=True).add_argument
    option(
        "--client-id",
        default="",
        metavar="ID",
        help=f"of a client that you registered; its secret in ${_SECRET}",
    )
    option("--port", type=int, default=0, help="for the callback on 127.0.0.1 (default: any free one)")
    option("--scope", default="", help="default: what the server asks for")
    option("--no-browser", action="store_true", help="only print the address")
    option(
        "--timeout", type=duration, default=300.0, metavar="TIME", help="for the whole login (default: 5m)"
    )
    add("logout", _logout, "wiki", server=True)

    option = add("sync", _sync, "--dry-run", "--to claude,cursor").add_argument
    option("--to", metavar="CLIENT,...", help=f"of {', '.join(clients.CLIENTS)} (default: those installed)")
    option("--dry-run", action="store_true", help="only show what would be written")
    option("--gateway", action="store_true", help=argparse.SUPPRESS)  # mcpocket's spelling


def _allow_once(args: argparse.Namespace) -> int:
    """Let one blocked call through, the next time it is made."""
    return asking.allow_once(approvals(), args.id)


def _accept(args: argparse.Namespace) -> int:
    """Review changed definitions and launch commands."""
    settings = config.load(args.config)
    store, verdicts = PinStore(settings.path), list[bool]()
    for server in chosen_servers(settings, args.name):
        if launch := store.launch_change(server):
            verdicts.append(_review(store, server, launch, args.yes))
        # A server may have shown its change to a running gateway only, so what that saw comes first.
        if not store.pending(server.name):
            status = probe(settings, server, args.timeout)
            if status.state in ("FAIL", "AUTH"):
                complain(f"{server.name} was not checked: {status.detail}")
        changes = store.pending(server.name)
        verdicts += [_review(store, server, change, args.yes) for change in changes]
        _warn_of_poison(settings, server, changes)
    print(
        f"Accepted {sum(verdicts)} of {count(len(verdicts), 'change')}."
        if verdicts
        else "Nothing has changed."
    )
    if not (all(verdicts) or asking.is_terminal()):
        complain("to accept, run this in a terminal or add --yes")
    return 0 if all(verdicts) else 1


def _review(store: PinStore, server: Server, change: Change, yes: bool) -> bool:
    subject = f"{server.name}: " + (
        "launch command" if change.name is None else change.name or "instructions"
    )
    print(safe(subject), safe_lines(masked(diff(change.old, change.new), server)), sep="\n")
    if accepted := yes or asking.confirm("Accept this change?"):
        store.approve(server, change)
    print()
    return accepted


def _warn_of_poison(settings: Settings, server: Server, changes: list[Change]) -> None:
    names = {server.exposed(change.name) for change in changes if change.name}
    for tool in (names and known_tools(settings, server)) or ():
        if tool.name in names and "MCPS004" in tool.reason:
            complain(f"{tool.name} stays hidden whether accepted or not: {tool.reason}")


def _login(args: argparse.Namespace) -> int:
    """Sign in to an HTTP server with OAuth."""
    import webbrowser

    from mcptaint.live.gateway.login import login

    def visit(url: str) -> None:
        print(f"Open this address to sign in:\n{safe(url)}", flush=True)
        if not args.no_browser:
            background(webbrowser.open, url)  # a text browser does not return until it is closed

    server = config.load(args.config).server(args.name)
    if not 0 <= args.port < 65536:
        raise UserError("--port must be from 0 to 65535")
    try:
        login(
            server,
            visit,
            client_id=args.client_id,
            client_secret=os.environ.get(_SECRET, ""),
            scope=args.scope,
            port=args.port,
            timeout=args.timeout,
        )
    except TransportError as error:
        raise UserError(masked(str(error), server)) from None
    print(safe(f"Signed in to {server.name}."))
    return 0


def _logout(args: argparse.Namespace) -> int:
    """Forget a server's tokens."""
    Tokens(config.load(args.config).server(args.name)).forget()
    print(safe(f"Forgot the tokens of {args.name}."))
    return 0


def _sync(args: argparse.Namespace) -> int:
    """Add the gateway to your MCP clients' settings."""
    settings = config.load(args.config)
    done = [_sync_one(name, settings, args.dry_run) for name in clients.chosen(args.to)]
    return 0 if all(done) else 2


def _sync_one(name: str, settings: Settings, dry_run: bool) -> bool:
    plan = clients.plan(name, settings.path)
    path, obstacle = plan.edit.path, plan.obstacle
    if obstacle or not plan.edit.changed:
        outcome = f"{path} is up to date"
    elif dry_run:
        outcome = f"would write to {path}\n{plan.snippet}"
    else:
        try:
            plan.edit.save()
            outcome = f"wrote {path}; restart the client"
        except UserError as error:
            obstacle = str(error)
    if obstacle:
        outcome = f"left {path} as it is: {obstacle}\nAdd this to it by hand:\n{plan.snippet}"
    print(safe_lines(f"{name}: {outcome}"))
    if plan.others:
        print(safe(f"{name}: still reaches {', '.join(plan.others)} without the gateway"))
    return not obstacle
