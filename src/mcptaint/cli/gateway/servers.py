"""The `gateway` subcommands that show and edit the list of servers."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from mcptaint.cli import complain
from mcptaint.cli.gateway.subcommands import Subcommands, chosen_servers
from mcptaint.config import jsonc
from mcptaint.errors import UserError, suggestion
from mcptaint.live.gateway import config, doctor, editing
from mcptaint.live.gateway.config import Settings
from mcptaint.live.gateway.credentials import HIDDEN, target
from mcptaint.live.gateway.exposure import named_by
from mcptaint.live.gateway.inventory import known_tools, probe_all
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.text.terminal import safe


def configure(commands: Subcommands) -> None:
    commands.add("list", _list)
    commands.add_connecting("status", _status)
    commands.add_connecting("tools", _tools)
    add = partial(commands.add, server=True)
    files = "files -- npx -y @modelcontextprotocol/server-filesystem ~/notes"
    _add_fields(add("add", _add, files, "wiki --url https://wiki.example/mcp"))
    add("remove", _remove, "files")
    add("enable", partial(_switch, True), "files", summary="Switch a server on.")
    add("disable", partial(_switch, False), "files", summary="Switch a server off.")
    for name, summary in ("allow", "Expose a tool that is not marked read-only."), ("deny", "Hide a tool."):
        command = commands.add(
            f"{name}-tool", partial(_set_tools, name == "allow"), "files__write_file", summary=summary
        )
        command.add_argument("tools", nargs="+", metavar="SERVER__TOOL")
    option = add("profile", _profile, "wiki", "wiki staging", "wiki --none").add_argument
    option("profile", nargs="?", metavar="PROFILE", help="the one to use; without it, list them")
    option("--none", action="store_true", help="use no profile")
    changing = add("set-profile", _set_profile, "wiki staging --url https://staging.wiki.example/mcp")
    changing.add_argument("profile", metavar="PROFILE")
    _add_fields(changing)
    changing.add_argument(
        "--unset", action="append", default=[], metavar="NAME", help="drop a header or variable"
    )
    add("remove-profile", _remove_profile, "wiki staging").add_argument("profile", metavar="PROFILE")
    commands.add("doctor", _doctor)


def _add_fields(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    # "*" would match nothing wherever an option stands before the command, and "+" drops a `--` inside it.
    add("command", nargs=argparse.PARSER, metavar="-- COMMAND", help="starts a stdio server").required = False
    add("--url", help="an HTTP server's address")
    add("-H", "--header", action="append", default=[], metavar="'NAME: VALUE'", help="repeatable")
    add("-e", "--env", action="append", default=[], metavar="NAME=VALUE", help="repeatable")
    add("--pass-env", action="append", metavar="NAME", help="pass on a variable of the gateway's; repeatable")
    add("--cwd", type=os.path.abspath, metavar="FOLDER", help="the server's working folder")


def _fields(args: argparse.Namespace) -> dict[str, Any]:
    if args.url and args.command:
        raise UserError("give --url or a command, not both")
    fields: dict[str, Any] = {
        key: getattr(args, key) for key in ("url", "cwd", "pass_env") if getattr(args, key)
    }
    if args.command:
        command, *arguments = args.command[args.command[0] == "--" :]
        fields |= {"command": command, "args": arguments}
    for key, given, sign in (("headers", args.header, ":"), ("env", args.env, "=")):
        for name, found, value in (pair.partition(sign) for pair in given):
            if not (found and name.strip()):
                raise UserError(f"write each of the {key} as NAME{sign}VALUE")
            fields.setdefault(key, {})[name.strip()] = value.strip() if key == "headers" else value
    return fields


def _list(args: argparse.Namespace) -> int:
    """Show the servers, without connecting."""
    rows = []
    for server in chosen_servers(config.load(args.config)):
        rows.append((server.name, "enabled" if server.enabled else "disabled", target(server)))
        details: dict[str, Sequence[str]] = {
            "headers": [f"{name}: {HIDDEN}" for name in server.headers],
            "env": [f"{name}={HIDDEN}" for name in server.env],
            "pass_env": server.pass_env,
            "cwd": [server.cwd] if server.cwd else [],
            "profiles": [name + " (active)" * (name == server.profile) for name in server.profiles],
            "allow": sorted(server.allow_tools),
            "deny": sorted(server.deny_tools),
        }
        rows += [("", key, ", ".join(values)) for key, values in details.items() if values]
    _table(rows)
    return 0


def _status(args: argparse.Namespace) -> int:
    """Connect to each server and say how it is."""
    settings, rows = config.load(args.config), []
    probed = probe_all(settings, chosen_servers(settings, args.name), args.timeout)
    for server, (state, detail, seconds) in probed:
        if state == "OK":
            tools = known_tools(settings, server) or []
            detail = (
                f"{sum(tool.exposed for tool in tools)}/{len(tools)} tools, {seconds * 1000:.0f} ms, {detail}"
            )
        rows.append((state, server.name, detail))
    _table(rows)
    return int(any(status.is_broken for _, status in probed))


def _tools(args: argparse.Namespace) -> int:
    """Connect, and show which tools the client gets and why."""
    settings, rows = config.load(args.config), []
    for server, status in probe_all(settings, chosen_servers(settings, args.name), args.timeout):
        if status.state == "OK":
            tools = known_tools(settings, server) or []
            rows += [("ALLOW" if tool.exposed else "HIDE", tool.name, tool.reason) for tool in tools]
        else:
            rows.append((status.state, server.name, status.detail))
    _table(rows)
    return 0


def _add(args: argparse.Namespace) -> int:
    """Add a server."""
    if not (args.url or args.command):
        raise UserError("give --url URL, or the server's command after --")
    settings = config.load(args.config)
    return _edited(settings, editing.add_server(settings, args.name, _fields(args)), f"Added {args.name}")


def _remove(args: argparse.Namespace) -> int:
    """Remove a server."""
    settings = config.load(args.config)
    _edited(settings, editing.remove_server(settings, args.name), f"Removed {args.name}")
    print(safe(f"The earlier list, without its credentials, is in {max(editing.backups(settings.path))}"))
    return 0


def _switch(on: bool, args: argparse.Namespace) -> int:
    settings = config.load(args.config)
    changed = editing.set_enabled(settings, args.name, on)
    return _edited(settings, changed, f"{'Enabled' if on else 'Disabled'} {args.name}")


def _set_tools(allowed: bool, args: argparse.Namespace) -> int:
    settings = config.load(args.config)
    for pattern in args.tools:
        for server, name in editing.servers_named(settings, pattern).items():
            changed = editing.set_tool(settings, name, allowed)
            _edited(settings, changed, f"{'Allowed' if allowed else 'Denied'} {name}")
            now = config.load(settings.path).server(server)
            tools = known_tools(settings, now) or []
            named = named_by(name, now, tools)
            if tools and not named:
                hint = suggestion(name, [tool.name for tool in tools])
                complain(f"{name} was not among the server's tools when it was last seen; {hint}")
            for tool in named:
                if allowed and not tool.exposed:
                    complain(f"{tool.name} stays hidden: {tool.reason}")
    return 0


def _profile(args: argparse.Namespace) -> int:
    """List a server's profiles, or choose one."""
    settings = config.load(args.config)
    server = settings.server(args.name)
    if not (args.profile or args.none):
        _table([("*" if name == server.profile else " ", name) for name in server.profiles])
        if not server.profiles:
            complain(f"{server.name} has no profiles; make one with `mcptaint gateway set-profile`")
        return 0
    profile = "" if args.none else args.profile
    changed = editing.use_profile(settings, server.name, profile)
    return _edited(settings, changed, f"Chose {profile or 'no profile'} for {server.name}")


def _set_profile(args: argparse.Namespace) -> int:
    """Make or change a profile."""
    settings, fields = config.load(args.config), _fields(args)
    for name in args.unset:
        for key in ("headers", "env"):
            fields.setdefault(key, {})[name] = jsonc.REMOVE
    changed = editing.set_profile(settings, args.name, args.profile, fields)
    return _edited(settings, changed, f"Saved the profile {args.profile} of {args.name}")


def _remove_profile(args: argparse.Namespace) -> int:
    """Remove a profile."""
    settings = config.load(args.config)
    changed = editing.remove_profile(settings, args.name, args.profile)
    return _edited(settings, changed, f"Removed the profile {args.profile} of {args.name}")


def _doctor(args: argparse.Namespace) -> int:
    """Check the set-up, without connecting."""
    _table(checks := list(doctor.examine(args.config)))
    return int(any(check.state == doctor.FAIL for check in checks))


def _edited(before: Settings, changed: bool, what: str) -> int:
    print(safe(f"{what} in {before.path}" if changed else f"Nothing to change in {before.path}"))
    store = PinStore(before.path)
    for name, server in config.load(before.path).servers.items():
        if server != before.servers.get(name) and store.launch_change(server):
            complain(
                f"{name} now starts differently, and stays hidden until `mcptaint gateway accept {name}`"
            )
    return 0


def _table(rows: Iterable[Sequence[str]]) -> None:
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 50) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
