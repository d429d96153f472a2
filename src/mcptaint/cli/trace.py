"""`mcptaint trace`."""

from __future__ import annotations

import argparse
import sys

from mcptaint.analyzer import Analyzer
from mcptaint.cli import options
from mcptaint.cli.output import write
from mcptaint.cli.reading import Reading
from mcptaint.errors import UserError
from mcptaint.findings import Span
from mcptaint.reports.json import VERSION, dumps, span_object
from mcptaint.reports.report import printable
from mcptaint.reports.text import plain, span_lines
from mcptaint.text.terminal import count, defuse, paint, wants_colour

_EPILOG = """\
The value is followed through changes of case, spacing and encoding. Secrets stay masked.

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
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.value.strip():
        raise UserError("the value to trace is empty")
    config = options.chosen_config(args)
    reading = Reading(args, config)
    traces: list[tuple[str, list[Span]]] = []
    for session, events in reading:
        analyzer = Analyzer(rules=(), policy=config.policy, session=session.name)
        for event in events:
            analyzer.feed(event)
        if spans := analyzer.trace(args.value):
            shown = [printable(span, reading.name) for span in spans]
            traces.append((reading.name(analyzer.mask(session.name)), shown))
    if args.format == "json":
        document = {
            "version": VERSION,
            "sessions": [{"session": name, "spans": list(map(span_object, spans))} for name, spans in traces],
            "skipped": [skip._asdict() for skip in reading.skipped],
        }
        write(dumps(document, depth=4))
    else:
        write(_text(traces, reading.sessions), for_people=True)
    return 2 if reading.failed else 0 if traces else 1


def _text(traces: list[tuple[str, list[Span]]], sessions: int) -> str:
    style = paint if wants_colour(sys.stdout) else plain
    lines = []
    for name, spans in traces:
        lines += [
            style(f"session {name}", "bold"),
            *(line for span in spans for line in span_lines(span, style)),
            "",
        ]
    # The value itself is not repeated: it may be a secret.
    reached = len(
        {
            (number, span.step)
            for number, (_, spans) in enumerate(traces)
            for span in spans
            if span.role == "sink"
        }
    )
    found = f"Found in {len(traces):,} of {count(sessions, 'session')}; it reached {count(reached, 'call')}."
    lines.append(found if traces else f"Not found in {count(sessions, 'session')}.")
    return defuse("\n".join(lines)) + "\n"
