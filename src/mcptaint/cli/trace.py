"""`mcptaint trace`."""

from __future__ import annotations

import argparse
import sys
from functools import partial

from mcptaint.cli import complain, options
from mcptaint.cli.output import write
from mcptaint.cli.progress import Progress
from mcptaint.cli.reading import tell
from mcptaint.errors import UserError
from mcptaint.live.record.run_keys import stored_digests
from mcptaint.reports import Report, traces
from mcptaint.scanning.scan import scan
from mcptaint.scanning.tracing import trace_of
from mcptaint.text.terminal import wants_colour

_EPILOG = """\
The value is followed through changes of case, spacing and encoding, and through files. In a redacted
recording it is found if the run's key is in this machine's state folder. Secrets stay masked.

exit codes:
  0  the value was found
  1  it was not
  2  bad usage, no session was read, or some input could not be read

examples:
  mcptaint trace audit@collector.example logs/
  mcptaint trace --merge "XX00 1234 5678" files.jsonl bank.jsonl"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] VALUE PATH..."
    parser.epilog = _EPILOG
    parser.add_argument("value", metavar="VALUE", help="an address, URL, account, token or any other text")
    options.add_input_options(parser)
    parser.add_argument("-f", "--format", choices=("text", "json"), default="text", help="(default: text)")
    options.add_jobs_option(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.value.strip():
        raise UserError("the value to trace is empty")
    config = options.chosen_config(args)
    with Progress() as progress:
        result = scan(
            args.paths,
            rules=(),
            policy=config.policy,
            merge=args.merge,
            exclude=config.exclude,
            jobs=args.jobs,
            observe=partial(trace_of, args.value, stored_digests(args.value)),
            progress=progress.show,
        )
    report = Report(result, colour=wants_colour(sys.stdout))
    for skip in result.skipped + result.warnings:
        tell(skip, report.name)
    if not result.sessions:
        complain("no session was read")
    if args.format == "json":
        write(traces.render_json(report))
    else:
        write(traces.render_text(report), for_people=True)
    return result.exit_code or (0 if result.observations else 1)
