"""Where reports go. No report replaces an input or another report, and a failed write is never a pass."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from mcptaint.cli import complain
from mcptaint.errors import UserError, suggestion
from mcptaint.files import same_file, write_atomically
from mcptaint.readers import read_events
from mcptaint.readers.files import find_logs
from mcptaint.readers.skips import Skip
from mcptaint.reports import FORMATS, render
from mcptaint.reports.report import place
from mcptaint.text.terminal import wants_colour

STDOUT = "-"


class Output(NamedTuple):
    format: str
    path: str


class _Answer(Protocol):
    """A scan's report, or an audit."""

    colour: bool
    exit_code: int
    skipped: list[Skip]

    @property
    def verdict(self) -> str: ...


def add_output_options(
    parser: argparse.ArgumentParser,
    formats: Mapping[str, str] = FORMATS,
    verbose: str = "show notes, excused findings and ignored files in full",
) -> argparse._ArgumentGroup:
    """--format, --output and --verbose. `formats` gives the ending of each format's files."""
    group = parser.add_argument_group("reports")
    add = group.add_argument
    add("-f", "--format", choices=formats, metavar="FORMAT", help=f"{', '.join(formats)} (default: text)")
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="[FORMAT=]FILE",
        help="write a report to a file; repeatable. Without FORMAT=, --format or the file's ending decides",
    )
    add("-v", "--verbose", action="store_true", help=verbose)
    return group


def chosen_outputs(args: argparse.Namespace, formats: Mapping[str, str] = FORMATS) -> list[Output]:
    """The reports to write. That of --format goes to standard output, unless a file was named for it."""
    outputs = [_output(text, args.format, formats) for text in args.output]
    main = args.format or "text"
    if all(output.format != main and output.path != STDOUT for output in outputs):
        outputs.append(Output(main, STDOUT))
    return outputs


def _output(text: str, default: str | None, formats: Mapping[str, str]) -> Output:
    format, named, path = text.partition("=")
    if not (named and format.isalpha()):
        endings = {ending: format for format, ending in formats.items() if ending}
        return Output(default or endings.get(os.path.splitext(text)[1].lower(), "text"), text)
    if format not in formats:
        raise UserError(f"unknown format {format!r} in --output; {suggestion(format, formats)}")
    return Output(format, path)


def protect(
    targets: Sequence[str],
    logs: Iterable[str] = (),
    others: Iterable[str] = (),
    replaces: Callable[[str], bool] = lambda _: False,
) -> None:
    """Refuse, before any work, targets that are folders, each other, `others` or among the `logs`.

    Any other log is refused too, unless `replaces` knows it for an earlier output.
    """
    logs, others = list(logs), [path for path in others if path]
    files = [target for target in targets if target != STDOUT]
    for number, target in enumerate(files):
        if not target or os.path.isdir(target) or target.endswith(("/", os.sep)):
            raise UserError(f"cannot write {target!r}: name a file")
        if any(same_file(target, other) for other in files[:number]):
            raise UserError(f"two outputs would be written to {target}")
        if any(same_file(target, other) for other in others):
            raise UserError(f"refusing to write over the input {target}")
        if _is_input(target, logs, replaces):
            raise UserError(f"refusing to write over the log {target}")


def _is_input(target: str, logs: list[str], replaces: Callable[[str], bool]) -> bool:
    if any(same_file(target, log) for log in logs if log != STDOUT):
        return True
    if not os.path.isfile(target):
        return False
    if STDOUT in logs and _is_stdin(target):
        return True
    if ".jsonl" in target and any(
        same_file(target, path) for log in find_logs(logs)[0] for path in log.paths
    ):
        return True
    # Other files go by content: the last run's report may lie among the logs, and `-o logs/*` names a log.
    return not replaces(target) and any(not isinstance(item, Skip) for item in read_events([target]))


def _is_stdin(target: str) -> bool:
    try:
        return os.path.samestat(os.stat(target), os.fstat(sys.stdin.fileno()))
    except (OSError, ValueError):
        return False


def emit(report: _Answer, outputs: Sequence[Output], render: Callable[[Any, str], str] = render) -> int:
    """Write every report that can be written, and return the exit code."""
    code = report.exit_code
    # Files come first, so that they exist even if the reader of standard output has left.
    for format, path in sorted(outputs, key=lambda output: output.path == STDOUT):
        report.colour = path == STDOUT and wants_colour(sys.stdout)
        try:
            write(render(report, format), path, for_people=format == "text")
        except UserError as error:
            complain(f"error: {error}")
            code = 2
    printed = {output.format for output in outputs if output.path == STDOUT}
    if "text" not in printed and (report.exit_code == 2 or not printed):
        for skip in report.skipped[:5]:
            complain(f"not read: {place(skip.path, skip.line)}: {skip.reason}")
        if code == report.exit_code:
            complain(report.verdict)
    return code


def write(text: str, path: str = STDOUT, *, for_people: bool = False) -> None:
    """Text for people is in the terminal's encoding; all else is UTF-8, wherever it goes."""
    if path != STDOUT:
        write_atomically(path, text)
    elif not hasattr(sys.stdout, "buffer"):
        sys.stdout.write(text)
    else:
        sys.stdout.flush()
        data = memoryview(text.encode(sys.stdout.encoding if for_people else "utf-8", "backslashreplace"))
        while data:  # a pipe that closes midway shows as a short write, and only then as an error
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.flush()
