"""`mcptaint gateway`: its subcommands, and `serve` and `prune` themselves."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import TypeAlias

from mcptaint.cli import complain, gateway_access, gateway_servers
from mcptaint.cli.durations import duration
from mcptaint.cli.options import add_rule_options, chosen_rules
from mcptaint.errors import UserError
from mcptaint.live.gateway import config, recording
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.inventory import load_policy
from mcptaint.live.gateway.pinning import PinStore
from mcptaint.live.gateway.router import CALL_TIMEOUT, Router
from mcptaint.live.gateway.serving import serve
from mcptaint.text.terminal import count, safe

Run: TypeAlias = Callable[[argparse.Namespace], int]
# Takes a subcommand's name, function and examples. The function's docstring is the summary.
AddCommand: TypeAlias = Callable[..., argparse.ArgumentParser]

_CONFIG = "the list of servers (default: gateway.json in the state folder, else mcpocket's config.json)"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _examples(
        "add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes",
        "tools",
        "allow-tool files__write_file",
        "sync --to claude",
    )
    parser.add_argument("--config", metavar="PATH", help=_CONFIG)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, run: Run, *examples: str) -> argparse.ArgumentParser:
        summary = (run.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(
            name,
            help=summary[:1].lower() + summary[1:-1],
            description=summary,
            epilog=_examples(*(f"{name} {example}".rstrip() for example in examples or [""])),
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        command.add_argument("--config", metavar="PATH", default=argparse.SUPPRESS, help=_CONFIG)
        command.set_defaults(run=run, parser=command)
        return command

    serving = add("serve", _serve, "", "--config ~/.mcpocket/config.json --monitor")
    option = serving.add_argument
    option("--monitor", action="store_true", help="report findings, but block and hide nothing for them")
    option("--policy", metavar="FILE", help="default: mcptaint.toml beside the list of servers")
    option("--timeout", type=duration, default=CALL_TIMEOUT, metavar="TIME", help="for a call (default: 5m)")
    option("--no-record", action="store_true", help="keep no recording")
    _add_limits(serving)
    add_rule_options(serving)
    gateway_servers.configure(add)
    gateway_access.configure(add)
    pruning = add("prune", _prune, "--older-than 7d --dry-run", "--max-size 50MB")
    _add_limits(pruning)
    pruning.add_argument("--dry-run", action="store_true", help="only say what would be deleted")


def run(args: argparse.Namespace) -> int:
    command: Run = args.run
    return command(args)


def _serve(args: argparse.Namespace) -> int:
    """Be one stdio MCP server in front of all the others."""
    settings = config.load(args.config)
    chosen = load_policy(settings, args.policy)
    if not settings.servers:
        complain(f"{settings.path} has no servers; add one with `mcptaint gateway add`")

    def make_router(write: Callable[[bytes], None]) -> Router:
        log = None
        if not args.no_record:
            redactor = recording.new_redactor(chosen.redact, chosen.policy.secret_patterns)
            log = recording.Recording(redactor, complain, args.max_size, args.max_age)
        rules, store = chosen_rules(args, chosen), PinStore(settings.path)
        guard = Guard(rules, chosen.policy, store, recording=log, monitor=args.monitor, warn=complain)
        mode = "monitoring" if args.monitor else "guarding"
        enabled = sum(server.enabled for server in settings.servers.values())
        complain(f"{mode} {count(enabled, 'server')}" + (f"; recording to {log.path}" if log else ""))
        return Router(settings, guard, write, timeout=args.timeout)

    if not args.timeout:
        raise UserError("--timeout must be more than zero")
    serve(make_router)
    return 0


def _prune(args: argparse.Namespace) -> int:
    """Delete the gateway's old recordings."""
    deleted = recording.prune(args.max_age, args.max_size, args.dry_run)
    for path, _ in deleted:
        print(safe(str(path)))
    size = sum(size for _, size in deleted) / 1e6
    print(
        f"{'Would delete' if args.dry_run else 'Deleted'} {count(len(deleted), 'recording')}, {size:,.1f} MB."
    )
    return 0


def _add_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("recordings").add_argument
    add("--max-size", type=_size, default=recording.MAX_SIZE, metavar="SIZE", help="of all (default: 500MB)")
    add(
        "--older-than",
        "--max-age",
        dest="max_age",
        type=duration,
        default=recording.MAX_AGE,
        metavar="TIME",
        help="delete those that are older (default: 30d)",
    )


def _size(text: str) -> int:
    if not (size := re.fullmatch(r"(?i)(\d{1,12}(?:\.\d+)?) ?([kmg]?)b?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 500MB or 2GB")
    return int(float(size[1]) * 1000 ** ("", "k", "m", "g").index(size[2].lower()))


def _examples(*lines: str) -> str:
    return "examples:\n" + "\n".join(f"  mcptaint gateway {line}" for line in lines)
