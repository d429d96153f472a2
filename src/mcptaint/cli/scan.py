"""`mcptaint scan`."""

from __future__ import annotations

import argparse
import sys
import time

from mcptaint.cli import complain, options
from mcptaint.cli.output import add_output_options, chosen_outputs, emit, protect
from mcptaint.config import baseline
from mcptaint.errors import UserError
from mcptaint.reports import Report
from mcptaint.rules import DEFAULT_RULES
from mcptaint.scanning.result import ScanResult
from mcptaint.scanning.scan import scan
from mcptaint.text.terminal import count

_EPILOG = """\
exit codes:
  0  nothing blocks
  1  a finding blocks
  2  bad usage, no session was read, or some input could not be read

examples:
  mcptaint scan ~/.claude/projects ~/.codex/sessions
  mcptaint scan logs/ -o report.html -o results.sarif
  mcptaint scan logs/ --write-baseline mcptaint-baseline.json
  mcptaint scan logs/ --baseline mcptaint-baseline.json
  mcptaint scan --merge --prompt "Pay this month's bill" files.jsonl bank.jsonl"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PATH..."
    parser.epilog = _EPILOG
    options.add_input_options(parser)
    parser.add_argument("--prompt", metavar="TEXT", help="the user's request, for logs that hold none")
    meaning = "worker processes (default: all cores, for large input)"
    parser.add_argument("-j", "--jobs", type=int, default=0, metavar="N", help=meaning)
    parser.add_argument("--write-baseline", metavar="FILE", help="accept what blocks now, and save that here")
    add_output_options(parser)
    options.add_gate_options(parser)
    options.add_rule_options(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.jobs < 0:
        raise UserError("--jobs cannot be negative")
    outputs = chosen_outputs(args)
    config = options.chosen_config(args)
    rules = options.chosen_rules(args, config)
    targets = [output.path for output in outputs]
    inputs = [config.path, config.pins, *args.rules]
    protect(targets, args.paths, [*inputs, config.baseline])
    if args.write_baseline is not None:
        baseline.check_target(args.write_baseline)
        protect([args.write_baseline], args.paths, [*inputs, *targets])

    progress = _Progress()
    try:
        result = scan(
            args.paths,
            rules=rules,
            policy=config.policy,
            prompt=args.prompt,
            merge=args.merge,
            exclude=config.exclude,
            jobs=args.jobs,
            timelines=any(output.format == "html" for output in outputs),
            progress=progress.show,
        )
    except SystemExit:
        raise UserError("a rule tried to end the program, so the scan did not finish") from None
    finally:
        progress.clear()
    if args.write_baseline:
        _accept(result, args.write_baseline)
    left_out = [rule.id for rule in DEFAULT_RULES if rule not in rules]
    return emit(Report(result, rules, left_out=left_out, verbose=args.verbose), outputs)


def _accept(result: ScanResult, path: str) -> None:
    if result.exit_code == 2:
        complain(f"{path} was not written, because the scan is incomplete")
    else:
        result.policy = baseline.accept(result.findings, result.policy, path)
        complain(f"wrote {count(len(result.policy.baseline), 'fingerprint')} to {path}")


class _Progress:
    """Silent for short scans. Then one changing line on a terminal, and a line now and then in a CI log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (1 if self._terminal else 15)
        self._width = 0

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + (0.2 if self._terminal else 15)
        line = f"scanned {done / 1e6:,.0f} MB" + (
            f" of {total / 1e6:,.0f} ({done / total:.0%})" if total else ""
        )
        if self._terminal:
            self._width = max(self._width, len(line))
            print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
        else:
            complain(line)

    def clear(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
