"""`mcptaint gateway`: its subcommands, and `serve` and `prune` themselves."""

from __future__ import annotations

import argparse
import re
import sys
from contextlib import redirect_stdout

from mcptaint.cli import complain
from mcptaint.cli.durations import duration
from mcptaint.cli.gateway import access, servers
from mcptaint.cli.gateway.subcommands import Subcommands, chosen_servers
from mcptaint.cli.options import add_rule_options, chosen_rules
from mcptaint.errors import UserError
from mcptaint.live.gateway import config, pruning
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.inventory import load_policy
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.live.gateway.recording import Recording, current_run
from mcptaint.live.gateway.router import CALL_TIMEOUT
from mcptaint.live.gateway.serving import serve
from mcptaint.text.terminal import count, safe


def configure(parser: argparse.ArgumentParser) -> None:
    commands = Subcommands(
        parser,
        "add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes",
        "tools",
        "allow-tool files__write_file",
        "sync --to claude",
    )
    serving = commands.add("serve", _serve, "", "--config ~/.mcpocket/config.json --monitor")
    option = serving.add_argument
    option("--monitor", action="store_true", help="report findings, but block and hide nothing for them")
    option("--policy", metavar="FILE", help="default: mcptaint.toml beside the list of servers")
    option("--timeout", type=duration, default=CALL_TIMEOUT, metavar="TIME", help="for a call (default: 5m)")
    option("--no-record", action="store_true", help="keep no recording")
    _add_limits(serving)
    add_rule_options(serving)
    servers.configure(commands)
    access.configure(commands)
    command = commands.add("prune", _prune, "--older-than 7d --dry-run", "--max-size 50MB")
    _add_limits(command)
    command.add_argument("--blocked", action="store_true", help="also those that hold a blocked call")
    command.add_argument("--dry-run", action="store_true", help="only say what would be deleted")


def run(args: argparse.Namespace) -> int:
    return int(args.run(args))


def _serve(args: argparse.Namespace) -> int:
    """Be one stdio MCP server in front of all the others."""
    settings = config.load(args.config)
    chosen = load_policy(settings, args.policy)
    enabled = sum(server.enabled for server in chosen_servers(settings))
    if not args.timeout:
        raise UserError("--timeout must be more than zero")
    log = None
    if not args.no_record:
        log = Recording(current_run(settings.path), chosen, complain, args.max_size, args.older_than)
    with redirect_stdout(sys.stderr):  # a user's rule may print
        rules = chosen_rules(args, chosen)
    guard = Guard(
        rules, chosen.policy, PinStore(settings.path), recording=log, monitor=args.monitor, warn=complain
    )
    mode = "monitoring" if args.monitor else "guarding"
    complain(f"{mode} {count(enabled, 'server')}" + (f"; recording to {log.path}" if log else ""))
    serve(settings, guard, args.timeout)
    return 0


def _prune(args: argparse.Namespace) -> int:
    """Delete the gateway's old recordings."""
    deleted, kept = pruning.prune(args.older_than, args.max_size, blocked=args.blocked, dry_run=args.dry_run)
    for file in deleted:
        print(safe(str(file.path)))
    if kept:
        print(f"Keeping {count(len(kept), 'recording')} with blocked calls; --blocked deletes those too.")
    size = sum(file.size for file in deleted) / 1e6
    print(
        f"{'Would delete' if args.dry_run else 'Deleted'} {count(len(deleted), 'recording')}, {size:,.1f} MB."
    )
    return 0


def _add_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("recordings").add_argument
    add("--max-size", type=_size, default=pruning.MAX_SIZE, metavar="SIZE", help="of all (default: 500MB)")
    meaning = "delete those that are older (default: 30d)"
    add("--older-than", "--max-age", type=duration, default=pruning.MAX_AGE, metavar="TIME", help=meaning)


def _size(text: str) -> int:
    if not (size := re.fullmatch(r"(?i)(\d{1,12}(?:\.\d+)?) ?([kmg]?)b?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 500MB or 2GB")
    return int(float(size[1]) * 1000 ** ("", "k", "m", "g").index(size[2].lower()))
