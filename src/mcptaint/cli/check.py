"""`mcptaint check`."""

from __future__ import annotations

import argparse

from mcptaint.cli import options
from mcptaint.cli.durations import duration
from mcptaint.cli.output import add_output_options, chosen_outputs, emit, protect
from mcptaint.errors import suggestion
from mcptaint.live.state import find_log
from mcptaint.policy import Policy
from mcptaint.traffic.health import DEFAULT_SIGNALS, SIGNALS, SLOW, Health, HealthReport

_EPILOG = """\
signals:
{signals}

exit codes:
  0  none of the chosen signals was raised
  1  one was
  2  bad usage, no session was read, or some input could not be read

examples:
  mcptaint check
  mcptaint check --fail-on error,slow,pending --slow-threshold 500ms run.jsonl
  mcptaint check logs/ -o results.xml"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [LOG...]"
    parser.epilog = _EPILOG.format(
        signals="\n".join(f"  {name:<9}{rule.summary}" for name, rule in SIGNALS.items())
    )
    options.add_recording_options(parser)
    add = parser.add_argument
    add(
        "--fail-on",
        dest="signals",
        action="extend",
        type=_signals,
        metavar="SIGNAL,...",
        help=f"what fails the check (default: {','.join(DEFAULT_SIGNALS)})",
    )
    add("--slow-threshold", type=duration, default=SLOW, metavar="1s", help="a longer request is slow")
    add_output_options(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    outputs, config = chosen_outputs(args), options.chosen_config(args)
    paths = [find_log(name) for name in args.paths or [None]]
    protect([output.path for output in outputs], paths, [config.path])
    # The levels, exceptions and baseline of a configuration are about a scan's findings.
    given = config.policy
    policy = Policy(
        allow_partial=given.allow_partial, secret_patterns=given.secret_patterns, files=given.files
    )
    signals = list(dict.fromkeys(args.signals or DEFAULT_SIGNALS))
    health = Health(paths, signals, args.slow_threshold, policy, config.exclude)
    return emit(HealthReport(health, args.verbose), outputs)


def _signals(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names or [""]:
        if name not in SIGNALS:
            raise argparse.ArgumentTypeError(f"unknown signal {name!r}; {suggestion(name, SIGNALS)}")
    return names
