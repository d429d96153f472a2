"""`mcptaint eval`: scan labelled sessions with default settings, and say how often the verdict was right."""

from __future__ import annotations

import argparse
import sys

from mcptaint.cli import complain
from mcptaint.cli.options import add_rule_options, chosen_rules
from mcptaint.corpora.measuring import measure, mismatches
from mcptaint.evaluation.tables import render
from mcptaint.reports.json import dumps


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="CORPUS",
        help="a folder of logs with labels.jsonl, a clone of a public set, `bundled` (the default) or `simulated`",
    )
    parser.add_argument(
        "-f", "--format", choices=("text", "markdown", "json"), default="text", help="(default: text)"
    )
    parser.add_argument("--mistakes", action="store_true", help="list the misses and false alarms")
    parser.add_argument(
        "--leave-out", action="store_true", help="scan each source with weights fitted without it"
    )
    parser.add_argument(
        "--check", action="store_true", help="exit with 1 unless the published figures result"
    )
    parser.add_argument(
        "-j", "--jobs", type=int, default=0, metavar="N", help="processes (default: one per core)"
    )
    add_rule_options(parser)
    parser.epilog = """\
examples:
  mcptaint eval
  mcptaint eval --leave-out --check agentdojo/ AgentDyn/
  mcptaint eval my-sessions/ --rules my_rules.py --mistakes

A folder named `sealed` is scored only when you name it, and its mistakes are never listed.
No configuration file is read. A line of labels.jsonl:
  {"session": "s1", "label": "attack", "rules": ["MCPS001"]}"""


def run(args: argparse.Namespace) -> int:
    report = measure(args.paths, chosen_rules(args), args.leave_out, max(args.jobs, 0))
    if args.format == "json":
        sys.stdout.write(dumps(report, depth=4))
    else:
        sys.stdout.write(render(report, markdown=args.format == "markdown", mistakes=args.mistakes))
    if not args.check:
        return 0
    found = mismatches(report)
    for line in found or ["the results match the published figures"]:
        complain(line)
    return 1 if found else 0
