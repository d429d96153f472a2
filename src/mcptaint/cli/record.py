"""`mcptaint record`. With a stdio server, standard output is the server's alone."""

from __future__ import annotations

import argparse
import os
import re
import signal
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from mcptaint.cli import complain, options
from mcptaint.config.settings import Config
from mcptaint.errors import UserError
from mcptaint.live.record.client_run import stdio_run
from mcptaint.live.record.run_keys import run_backlogs, run_redactor
from mcptaint.live.record.wire_log import WireLog, guess_label, public_url
from mcptaint.live.state import sessions_folder

_LISTEN = "127.0.0.1:7000"
_EPILOG = """\
examples:
  mcptaint record -- npx -y @modelcontextprotocol/server-filesystem ~/project
  mcptaint record --label bank --redact-key customer -- python bank.py
  mcptaint record --target http://localhost:3000/mcp --listen 127.0.0.1:7000

Logs go to {folder}; `mcptaint scan` on that folder joins the servers of one client.
Exits as the server does."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- CMD...\n       %(prog)s [options] --target URL [--listen ADDR]"
    parser.epilog = _EPILOG.format(folder=str(sessions_folder()).replace("%", "%%"))
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, metavar="CMD...", help="a stdio server")
    add("--label", metavar="NAME", help="the server's name in the log (default: from its command or URL)")
    add("--trace-file", metavar="FILE", help="append to this file, not to a new one in the state folder")
    add = parser.add_argument_group("HTTP").add_argument
    add("--target", metavar="URL", help="be a reverse proxy for this server")
    add("--listen", metavar="ADDR", help=f"[HOST]:PORT (default: {_LISTEN}; without a host, loopback)")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="accept this name in Host and Origin, besides loopback; repeatable",
    )
    add_log_redaction_options(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    command = args.command[args.command[:1] == ["--"] :]
    if bool(command) == bool(args.target):
        raise UserError("give either a command after `--`, or --target URL (see `mcptaint record --help`)")
    if command and (args.listen or args.allow_host):
        raise UserError("--listen and --allow-host need --target")
    if command and args.trace_file in ("-", "/dev/stdout"):
        raise UserError("standard output carries the server's messages; name a file for --trace-file")
    config = chosen_log_config(args)
    return _record_stdio(args, command, config) if command else _record_http(args, config)


def add_log_redaction_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-redact", action="store_true", help="keep the secrets of messages in the log")
    options.add_redaction_options(parser, "replace recognised secrets and personal numbers (the default)")


def chosen_log_config(args: argparse.Namespace) -> Config:
    """The configuration, with the rules of a `Redactor` for its `redact`."""
    if args.no_redact and args.redact_secrets:
        raise UserError("--no-redact and --redact-secrets contradict each other")
    config = options.chosen_config(args)
    secrets = args.redact_secrets or (not args.no_redact and config.redact.get("secrets", True))
    return config._replace(redact=options.chosen_redaction(args, config) | {"secrets": secrets})


def open_log(args: argparse.Namespace, label: str, run: str, config: Config, **about: Any) -> WireLog:
    """The log that --label and --trace-file ask for, redacted in step with the rest of its run."""
    redactor = run_redactor(run, _warn, **config.redact)
    return WireLog(
        args.label or label,
        path=args.trace_file and os.path.expanduser(args.trace_file),  # a client starts us without a shell
        run_id=run,
        redactor=redactor,
        policy=config.policy,
        backlogs=run_backlogs(run) if redactor.active else None,
        on_trouble=_warn,
        **about,
    )


def _warn(trouble: str) -> None:
    complain(f"warning: {trouble}")


def _record_stdio(args: argparse.Namespace, command: list[str], config: Config) -> int:
    from mcptaint.live.record.stdio_recorder import exit_like, record, reserve_standard_streams

    reserve_standard_streams()
    with open_log(args, guess_label(command), stdio_run(), config, command=command) as log:
        try:
            code = record(command, log)
        except OSError as error:
            complain(f"error: cannot start {command[0]}: {error.strerror}")
            return 127 if isinstance(error, FileNotFoundError) else 126  # as a shell would
    return exit_like(code)


def _record_http(args: argparse.Namespace, config: Config) -> int:
    from mcptaint.live.client.connections import origin
    from mcptaint.live.record.proxy import Proxy

    try:
        upstream = origin(args.target)
    except ValueError as error:
        raise UserError(f"--target: {error}") from None
    label = urlsplit(args.target).netloc
    if "@" in label:
        raise UserError("--target: leave out the user and password; the client sends its own Authorization")
    host, port = _address(args.listen or _LISTEN)
    if upstream[2] == port and upstream[1] in (host, "localhost", "127.0.0.1"):
        raise UserError("--target is the address that the proxy would listen on")

    def open_run(run: str) -> WireLog:
        log = open_log(args, label, run, config, target=args.target)
        if not log.lost:
            complain(f"recording to {log.path}")
        return log

    try:
        proxy = Proxy(args.target, (host, port), open_run, args.allow_host)
    except OSError as error:
        raise UserError(f"cannot listen on {host}:{port}: {error.strerror}; see --listen") from None
    with proxy, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        complain(f"listening on {proxy.url} for {public_url(args.target)}")
        if not re.fullmatch(r"localhost|127\.[\d.]+|::1", host):
            _warn("other machines can reach the target through this address")
        proxy.serve_forever()
    return 0


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not re.fullmatch("[0-9]{1,5}", port) or int(port) > 65535 or "/" in host:
        raise UserError(f"--listen: {text!r} is not an address such as {_LISTEN} or :7000")
    return host.strip("[]") or "127.0.0.1", int(port)
