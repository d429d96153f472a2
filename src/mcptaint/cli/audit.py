"""`mcptaint audit`."""

from __future__ import annotations

import argparse
from functools import partial

from mcptaint.audit.formats import FORMATS, Audit, render
from mcptaint.audit.sections import SECTIONS
from mcptaint.audit.session import session_of
from mcptaint.cli import options
from mcptaint.cli.output import add_output_options, chosen_outputs, emit, protect
from mcptaint.cli.scanning import report_on, scanned
from mcptaint.cli.usual_logs import usual_logs
from mcptaint.scanning.period import period_between

_EPILOG = """\
exit codes:
  0  everything was read, whatever was found; `scan` is the gate
  2  bad usage, no session was read, or some input could not be read

examples:
  mcptaint audit
  mcptaint audit --since 7d -o audit.html
  mcptaint audit logs/ --only secrets -o rotate.csv"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [PATH...]"
    parser.epilog = _EPILOG
    options.add_input_options(parser, default="the logs of your agents, hooks and recordings")
    parser.add_argument("--prompt", metavar="TEXT", help="the user's request, for logs that hold none")
    options.add_jobs_option(parser)
    options.add_period_options(parser)
    reports = add_output_options(parser, FORMATS, verbose="show every row and field in the text")
    meaning = f"show this section alone; repeatable: {', '.join(SECTIONS)}"
    reports.add_argument(
        "--only", action="append", default=[], choices=SECTIONS, metavar="SECTION", help=meaning
    )
    options.add_gate_options(parser)
    options.add_rule_options(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    outputs = chosen_outputs(args, FORMATS)
    config = options.chosen_config(args)
    rules = options.chosen_rules(args, config)
    paths, found = (args.paths, []) if args.paths else usual_logs()
    protect(
        [output.path for output in outputs], paths, [config.path, config.pins, config.baseline, *args.rules]
    )
    observe = partial(session_of, period_between(args.since, args.until))
    result = scanned(paths, args, config, rules, brief_notes=True, observe=observe)
    audit = Audit(report_on(result, args, rules), args.only, found)
    return emit(audit, outputs, render)
