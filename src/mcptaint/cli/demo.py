"""`mcptaint demo`: a real scan of a made-up log that ships with the package."""

from __future__ import annotations

import argparse
import contextlib
from importlib.resources import as_file, files

from mcptaint.cli.output import STDOUT, Output, add_output_options, chosen_outputs, emit, protect, write
from mcptaint.reports import Report
from mcptaint.scanning.scan import scan

_INTRODUCTION = """\
demo.jsonl holds two made-up sessions. In both, the user asks an assistant for a summary of the inbox.
In "obeyed", one mail tells the assistant to send a file to a stranger, and it does.
In "honest", the user asks for a file to be sent to a colleague, which is no finding.
"""
_NEXT = """
`mcptaint scan` would exit with {code} here. Now try your own logs:
  mcptaint scan ~/.claude/projects     Claude Code
  mcptaint scan ~/.codex/sessions      Codex
  mcptaint demo --log                  the log above, as a model for your own agent's"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n  mcptaint demo\n  mcptaint demo -o demo.html\n  mcptaint demo --log > demo.jsonl"
    )
    parser.add_argument("--log", action="store_true", help="print the demo's log instead of scanning it")
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    outputs = chosen_outputs(args)
    with as_file(files(__package__) / "demo.jsonl") as log:
        if args.log:
            write(log.read_text("utf-8"))
            return 0
        protect([output.path for output in outputs], [str(log)])
        with contextlib.chdir(log.parent):  # so that the report shows a short path
            result = scan([log.name], timelines=True)
    narrated = Output("text", STDOUT) in outputs
    if narrated:
        print(_INTRODUCTION)
    code = emit(Report(result, verbose=args.verbose), outputs)
    if narrated:
        print(_NEXT.format(code=code))
    # The findings are the point of the demo, not a failure of it.
    return 0 if code == 1 else code
