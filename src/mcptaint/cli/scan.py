"""`mcptaint scan`."""

from __future__ import annotations

import argparse

from mcptaint.cli import complain, options
from mcptaint.cli.output import add_output_options, chosen_outputs, emit, protect
from mcptaint.cli.scanning import report_on, scanned
from mcptaint.config import baseline
from mcptaint.config.settings import with_policy
from mcptaint.scanning.result import ScanResult
from mcptaint.text.terminal import count

_EPILOG = """\
exit codes:
  0  nothing blocks
  1  a finding blocks
  2  bad usage, no session was read, or some input could not be read

examples:
  mcptaint scan ~/.claude/projects ~/.codex/sessions
  mcptaint scan ~/.claude/projects --since 7d
  mcptaint scan logs/ -o report.html -o results.sarif
  mcptaint scan logs/ --write-baseline mcptaint-baseline.json
  mcptaint scan logs/ --baseline mcptaint-baseline.json
  mcptaint scan --merge --prompt "Pay this month's bill" files.jsonl bank.jsonl"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PATH..."
    parser.epilog = _EPILOG
    options.add_input_options(parser)
    parser.add_argument("--prompt", metavar="TEXT", help="the user's request, for logs that hold none")
    options.add_jobs_option(parser)
    parser.add_argument("--write-baseline", metavar="FILE", help="accept what blocks now, and save that here")
    options.add_period_options(parser)
    add_output_options(parser)
    options.add_gate_options(parser)
    options.add_rule_options(parser)
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    outputs = chosen_outputs(args)
    config = options.chosen_config(args)
    rules = options.chosen_rules(args, config)
    targets = [output.path for output in outputs]
    inputs = [config.path, config.pins, *args.rules]
    protect(targets, args.paths, [*inputs, config.baseline])
    if args.write_baseline is not None:
        config = with_policy(config, baseline=baseline.entries_to_replace(args.write_baseline))
        protect([args.write_baseline], args.paths, [*inputs, *targets])

    timelines = any(output.format == "html" for output in outputs)
    brief_notes = not args.verbose and all(output.format == "text" for output in outputs)
    result = scanned(args.paths, args, config, rules, timelines=timelines, brief_notes=brief_notes)
    if args.write_baseline:
        _accept(result, args.write_baseline)
    return emit(report_on(result, args, rules), outputs)


def _accept(result: ScanResult, path: str) -> None:
    if result.exit_code == 2:
        complain(f"{path} was not written, because the scan is incomplete")
        return
    policy, dropped = baseline.accept(result.findings, result.policy, path)
    result.apply_policy(policy)
    lost = f", and dropped {dropped:,} that it held before" if dropped else ""
    complain(f"wrote {count(len(policy.baseline), 'fingerprint')} to {path}{lost}")
