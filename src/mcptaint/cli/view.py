"""`mcptaint view`."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
import sys
from contextlib import closing

from mcptaint.cli import complain, options
from mcptaint.cli.reading import tell
from mcptaint.errors import UserError
from mcptaint.live.state import find_log, sessions_folder
from mcptaint.view import loop
from mcptaint.view.app import App
from mcptaint.view.console import Console, Ended, require_terminal
from mcptaint.view.library import Library
from mcptaint.view.replay import Target

_EPILOG = """\
Without a LOG it shows the recordings of `record` and `gateway`, and new ones as they start.
Press ? for the keys.

examples:
  mcptaint view
  mcptaint view transcript.jsonl
  mcptaint view --merge files.jsonl mail.jsonl
  mcptaint view --gateway
  ssh -n HOST tail -n +1 -F run.jsonl | mcptaint view -"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [LOG...]"
    parser.epilog = _EPILOG
    add = parser.add_argument
    add("paths", nargs="*", metavar="LOG", help="a log, a folder, a recording's session id, or - for stdin")
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these paths; repeatable")
    add("--merge", action="store_true", help="analyse all wire logs as one timeline")
    add(
        "--history-limit",
        type=int,
        default=100,
        metavar="N",
        help="earlier recordings to load (default: 100)",
    )
    add("--gateway", action="store_true", help="start on the page of the gateway's servers")
    add("--gateway-config", metavar="FILE", help="the gateway's list of servers, if not the usual one")
    add = parser.add_argument_group("replay").add_mutually_exclusive_group().add_argument
    add(
        "--replay-command",
        metavar="COMMAND",
        help="replay to this stdio server, not the one that the log names",
    )
    add("--replay-target", metavar="URL", help="replay to this HTTP server")
    options.add_gate_options(parser)
    options.add_rule_options(parser)
    options.add_redaction_options(parser, "mask recognised secrets and personal numbers (always on)")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.history_limit < 0:
        raise UserError("--history-limit cannot be negative")
    config = options.chosen_config(args)
    config = config._replace(redact=options.chosen_redaction(args, config))
    rules, target = options.chosen_rules(args, config), _target(args)
    paths = [find_log(name) for name in args.paths]
    if "-" in paths and os.isatty(0):
        raise UserError("- stands for a log on standard input, but nothing is piped in")
    require_terminal()
    folder = "" if paths else str(sessions_folder())
    try:
        # The console comes first, so that no signal leaves a temporary file behind.
        with Console() as console:
            library = Library(
                paths, folder=folder, history=args.history_limit, config=config, rules=rules, merge=args.merge
            )
            with closing(App(library, target, args.gateway_config)) as app:
                if args.gateway:
                    app.show_gateway()
                elif paths and not library.await_session(complain):
                    for skip in library.skips:
                        tell(skip, library.name)
                    raise UserError("no session was read")
                loop.run(app, console)
    except Ended as end:
        return 0 if end.number == signal.SIGINT else 128 + end.number
    return 0


def _target(args: argparse.Namespace) -> Target | None:
    try:
        if args.replay_target:
            from mcptaint.live.client.connections import origin

            origin(args.replay_target)
            return Target(url=args.replay_target)
        words = shlex.split(args.replay_command or "", posix=sys.platform != "win32")
    except ValueError as error:
        raise UserError(f"--replay-{'target' if args.replay_target else 'command'}: {error}") from None
    return Target([word.strip('"') if sys.platform == "win32" else word for word in words]) if words else None
