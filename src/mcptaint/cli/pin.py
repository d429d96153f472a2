"""`mcptaint pin`."""

from __future__ import annotations

import argparse
import os

from mcptaint.cli import complain, options
from mcptaint.cli.output import STDOUT, protect, write
from mcptaint.cli.reading import Reading
from mcptaint.config import pins
from mcptaint.errors import UserError
from mcptaint.events import ToolList
from mcptaint.text.terminal import count, defuse

_EPILOG = """\
Pinning approves the definitions as they are, so scan the logs and read the file first.
In an existing file, the servers in these logs are pinned anew and the others are kept.
A credential in a definition is stored as a digest.

examples:
  mcptaint pin logs/ -o mcptaint-pins.json
  mcptaint scan logs/ --pins mcptaint-pins.json"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PATH..."
    parser.epilog = _EPILOG
    options.add_input_options(parser)
    parser.add_argument("-o", "--output", default=STDOUT, metavar="FILE", help="(default: standard output)")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    config = options.chosen_config(args)
    protect([args.output], args.paths, [config.path])
    exists = args.output != STDOUT and os.path.isfile(args.output) and os.path.getsize(args.output)
    kept = pins.load(args.output) if exists else {}
    reading = Reading(args, config)
    found, conflicts = pins.build(
        event for _, events in reading for event in events if isinstance(event, ToolList)
    )
    if reading.failed:
        raise UserError("nothing was pinned, because not all input was read")
    if not found:
        raise UserError(
            "these logs hold no tool definitions; an MCP wire log or a chat log with `tools` does"
        )
    for server, name in conflicts:
        what = reading.name("/".join(filter(None, (server, name or "instructions"))))
        complain(f"warning: {what} was listed in more than one form; the first is pinned")
    for server, entry in found.items():
        if launch := kept.get(server, {}).get("launch"):
            entry["launch"] = launch  # a log does not show how the server was started
    text = pins.dumps(kept | found)
    write(defuse(text, r"\u003a", r"\u0023"), args.output)
    tools = sum(len(entry["tools"]) for entry in found.values())
    complain(f"pinned {count(tools, 'tool')} of {count(len(found), 'server')}")
    return 0
