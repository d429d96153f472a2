"""`mcptaint export`."""

from __future__ import annotations

import argparse
import os

from mcptaint.cli import complain, options
from mcptaint.cli.output import STDOUT, protect, write
from mcptaint.cli.reading import tell
from mcptaint.errors import UserError
from mcptaint.files import write_atomically
from mcptaint.live.state import find_log
from mcptaint.reports.report import namer
from mcptaint.secrets.redaction import Redactor
from mcptaint.traffic.exports import TYPES, export, is_export

_EPILOG = """\
types:
  json   sessions, calls and messages, in the shape of mcpsnoop's export
  html   one page that needs no script and no network
  text   the messages in order, with status and duration
  otlp   OTLP/JSON, one span for each request
  jsonl  the native format, which scans to the same findings

examples:
  mcptaint export -T html -o session.html
  mcptaint export -T jsonl transcript.jsonl -o for-the-bug-report.jsonl

Exits with 0, or with 2 for bad usage or input that could not be read."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [LOG...]"
    parser.epilog = _EPILOG
    options.add_recording_options(parser)
    add = parser.add_argument
    add(
        "-T",
        "--format",
        choices=TYPES,
        metavar="TYPE",
        help="see below (default: by the file's ending, else json)",
    )
    add("-o", "--output", default=STDOUT, metavar="FILE", help="write here, not to standard output")
    add("--merge", action="store_true", help="for jsonl: join the per-server logs into one timeline")
    add("--show-secrets", action="store_true", help="do not mask secrets; the options below still apply")
    options.add_redaction_options(parser, "replace recognised secrets and personal numbers (the default)")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.show_secrets and args.redact_secrets:
        raise UserError("--show-secrets and --redact-secrets contradict each other")
    config = options.chosen_config(args)
    endings = {ending: name for name, ending in TYPES.items()}
    format = args.format or endings.get(os.path.splitext(args.output)[1].lower(), "json")
    paths = [find_log(name) for name in args.paths or [None]]
    protect([args.output], paths, [config.path], replaces=is_export)
    rules = options.chosen_redaction(args, config)
    rules["secrets"] = not args.show_secrets
    text, skips = export(paths, format, Redactor(os.urandom(32), **rules), config, merge=args.merge)
    name = namer(config.policy)
    unread = [skip for skip in skips if tell(skip, name)]
    if text is None:
        complain("no session was read")
    elif args.output == STDOUT:
        write(text, for_people=format == "text")
    else:
        write_atomically(args.output, text, mode=0o600)
    return 2 if text is None or (unread and not config.policy.allow_partial) else 0
