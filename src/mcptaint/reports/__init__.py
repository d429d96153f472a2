"""One `render(report)` per format. All of them read one `Report`, and none decides the exit code."""

from __future__ import annotations

from importlib import import_module

from mcptaint.errors import UserError, suggestion
from mcptaint.reports.report import Report
from mcptaint.scanning.result import ScanResult

__all__ = ["FORMATS", "Report", "render"]

# Each format's module has its name. The value is the usual ending of its files.
FORMATS = {
    "text": ".txt",
    "json": ".json",
    "sarif": ".sarif",
    "junit": ".xml",
    "github": "",
    "markdown": ".md",
    "html": ".html",
}


def render(report: Report | ScanResult, format: str = "text") -> str:
    """A report in one of `FORMATS`. A bare result is taken to come from the default rules."""
    if format not in FORMATS:
        raise UserError(f"unknown format {format!r}; {suggestion(format, FORMATS)}")
    if isinstance(report, ScanResult):
        report = Report(report)
    text: str = import_module(f"{__name__}.{format}").render(report)
    return text
