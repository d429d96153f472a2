"""GitHub Actions annotations. Each line that starts with `::` is ours; log text never starts a command."""

from __future__ import annotations

from mcptaint.findings import Severity
from mcptaint.reports.report import Report, escaped, gravest_first
from mcptaint.reports.text import skip_line, standalone
from mcptaint.text.terminal import defuse

_MAX_MESSAGE = 4096  # the runner's limit
_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_PROPERTY = {**_MESSAGE, ":": "%3A", ",": "%2C"}


def render(report: Report) -> str:
    # A step shows only the first ten of each level, so the order is by importance.
    unread = "error" if report.exit_code == 2 else "warning"
    lines = [_command(unread, "not read", skip_line(skip), skip.path, skip.line) for skip in report.skipped]
    if report.exit_code == 2 and not report.skipped:
        lines.append(_command("error", "nothing was checked", report.verdict))
    lines += [_command("warning", "configuration", notice) for notice in report.notices]
    for item in sorted(report.blocking + report.notes, key=gravest_first):
        finding = item.finding
        level = "error" if item.blocking else "warning" if finding.severity > Severity.LOW else "notice"
        message = "\n".join([finding.message, *standalone(item, report)])
        lines.append(_command(level, f"{finding.rule} {finding.name}", message, item.path, item.line))
    lines += [_command("warning", "input", skip_line(skip), skip.path, skip.line) for skip in report.warnings]
    return "\n".join([*lines, *map(defuse, report.scope()), report.verdict]) + "\n"


def _command(level: str, title: str, message: str, path: str = "", line: int = 0) -> str:
    properties = {"file": path.replace("\\", "/"), "line": line, "title": f"mcptaint {title}"}
    written = ",".join(
        f"{key}={escaped(str(value), _PROPERTY)}" for key, value in properties.items() if value
    )
    return f"::{level} {written}::{escaped(defuse(message)[:_MAX_MESSAGE], _MESSAGE)}"
