"""An audit as text, JSON, CSV or HTML. Its rows come masked, and each format keeps their text inert."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from mcptaint import __version__
from mcptaint.audit.destinations import Chooser
from mcptaint.audit.sections import EXPOSED, LEAKED, SECTIONS, UNLIKELY, Row
from mcptaint.findings import Outcome
from mcptaint.reports.json import dumps
from mcptaint.reports.page import tables
from mcptaint.reports.report import Report
from mcptaint.reports.text import Style, closing, plain
from mcptaint.text.patterns import pattern
from mcptaint.text.terminal import count, defuse, paint, safe, visible

VERSION = 1
FORMATS = {"text": ".txt", "json": ".json", "csv": ".csv", "html": ".html"}  # with the endings of their files

# What the text shows without --verbose: rows of a section, entries of a list, and characters of a line.
_ROWS, _ENTRIES, _WIDTH = {"destinations": 20, "exposure": 5}, 3, 200
_ANSWERS = 10  # entries of what an attack did, or of where a secret went
_DESTINATIONS = ("destination", "sent", "read", "refused", "sessions", "chosen_by")
# On the page, these are too long for a column and stand under their row.
_DETAILS = ("text", "actions", "rules", "files_sent", "named_in", "project", "at", "last")
# A spreadsheet computes a cell that starts so, and in many countries also splits a line at each semicolon.
_FORMULA = pattern(r"""(^|;)(?=[\s"]*+[-=+@＝＋－＠])""")


class Audit:
    """`only` names the sections to show, and `found` says where the logs were looked for."""

    def __init__(self, report: Report, only: Sequence[str] = (), found: Sequence[str] = ()) -> None:
        self.report, self.found = report, [report.name(line) for line in found]
        self._all = {name: section.rows(report) for name, section in SECTIONS.items()}
        self.sections = {name: rows for name, rows in self._all.items() if name in only or not only}
        self.exit_code = 2 if report.exit_code == 2 else 0
        self.skipped, self.colour = report.skipped, False

    @property
    def summary(self) -> dict[str, int]:
        result, rows = self.report.result, self._all
        statuses = Counter(row["status"] for row in rows["secrets"])
        return {
            "files": result.files,
            "sessions": result.sessions,
            "calls": result.calls,
            "old_files": result.old_files,
            "attacks": len(rows["attacks"]),
            "attacks_that_ran": sum(row["outcome"] == str(Outcome.RAN) for row in rows["attacks"]),
            "chains": len(rows["chains"]),
            "secrets_to_rotate": statuses[LEAKED] + statuses[EXPOSED],
            "secrets_leaked": statuses[LEAKED],
            "destinations": len(rows["destinations"]),
            "destinations_sent_to": sum(bool(row["sent"]) for row in rows["destinations"]),
            "changed_tools": sum(bool(row["changed_at"]) for row in rows["tools"]),
            "exposed_sessions": len(rows["exposure"]),
            "exit_code": self.exit_code,
        }

    @property
    def verdict(self) -> str:
        """The answers in one line."""
        if self.report.result.is_empty:
            return "ERROR: no session was read"
        total = self.summary
        found = (
            f"{count(total['attacks'], 'attack')} ({total['attacks_that_ran']:,} ran), "
            f"{count(total['secrets_to_rotate'], 'secret')} to rotate ({total['secrets_leaked']:,} leaked), "
            f"{count(total['destinations'], 'destination')} ({total['destinations_sent_to']:,} sent to)"
        )
        return f"ERROR: some input was not read; in the rest, {found}" if self.exit_code else found


def render(audit: Audit, format: str) -> str:
    return {"text": _text, "json": _json, "csv": _csv, "html": _html}[format](audit)


def _coverage(audit: Audit, style: Style = plain) -> list[str]:
    """What was and was not read, as a scan says it."""
    return [*audit.found, *closing(audit.report, style)][:-1]


def _json(audit: Audit) -> str:
    report = audit.report
    document = {
        "version": VERSION,
        "mcptaint": __version__,
        "summary": audit.summary,
        "found": audit.found,
        **audit.sections,
        **{
            name: [skip._asdict() for skip in getattr(report, name)]
            for name in ("skipped", "warnings", "ignored")
        },
    }
    return dumps(document, depth=2)


def _csv(audit: Audit) -> str:
    """One table, in which each section fills its own columns."""
    rows = [{"section": name, **row} for name, section in audit.sections.items() for row in section]
    rows += [
        {"section": "not read", "at": f"{skip.path}:{skip.line}", "text": skip.reason}
        for skip in audit.report.skipped
    ]
    file = io.StringIO()
    columns = dict.fromkeys(["section", *(column for row in rows for column in row)])
    writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow({
            column: value if type(value) is int else _FORMULA.sub(r"\1'", safe(" | ".join(_lines(value))))
            for column, value in row.items()
        })  # fmt: skip
    return file.getvalue()


def _html(audit: Audit) -> str:
    shown = []
    for name, rows in audit.sections.items():
        title, about, _ = SECTIONS[name]
        shown.append(_page_table(title, about, [row for row in rows if row.get("status") != UNLIKELY]))
    if unlikely := [row for row in audit.sections.get("secrets", ()) if row["status"] == UNLIKELY]:
        shown.append(_page_table("Unlikely secrets", "Rotate only those that you know to be real.", unlikely))
    total = audit.summary
    tone = "alert" if audit.exit_code or total["attacks"] or total["secrets_leaked"] else ""
    return tables.tables_page(audit.verdict, shown, _coverage(audit), tone)


def _page_table(title: str, about: str, rows: list[Row]) -> tables.Table:
    columns = [column for row in rows[:1] for column in row if column not in _DETAILS]
    shown = [
        tables.Row(
            [row[column] if type(row[column]) is int else _lines(row[column]) or "" for column in columns],
            _tone(row),
            "\n".join(
                f"{_heading(key)}: {visible(line)}" for key in _DETAILS for line in _lines(row.get(key))
            ),
        )
        for row in rows
    ]
    return tables.Table(title, list(map(_heading, columns)), shown, [about])


def _tone(row: Row) -> tables.Tone:
    if "attack" in row or row.get("status") == LEAKED:
        return "warning" if row.get("outcome") == str(Outcome.REFUSED) else "alert"
    planted = row.get("sent") and Chooser.OUTSIDE in row["chosen_by"]
    return "warning" if planted or row.get("status") == EXPOSED or row.get("changed_at") else ""


def _heading(column: str) -> str:
    return column.replace("_", " ").capitalize()


def _lines(value: Any) -> list[str]:
    """A field in words."""
    if isinstance(value, list):
        return [line for each in value for line in _lines(each)]
    if isinstance(value, dict):
        why = "its own service" if value["own_service"] else f"chosen by {value['chosen_by']}"
        return [f"{value['destination']} ({value['outcome']}; {why})"]
    return [] if value in (None, "") else [str(value)]


def _text(audit: Audit) -> str:
    style: Style = paint if audit.colour else plain
    verbose, blocks = audit.report.verbose, []
    for name, rows in audit.sections.items():
        title, total = SECTIONS[name].title, len(rows)
        shown = rows if verbose else rows[: _ROWS.get(name)]
        rest = ""
        if name == "secrets":
            total = sum(row["status"] != UNLIKELY for row in rows)
            shown, rest = (
                rows if verbose else rows[:total],
                ", which are probably examples or expire by themselves",
            )
        if name == "tools":
            lines = _table(rows if verbose else _by_server(rows), style)
        elif name == "destinations" and not verbose:
            lines = _table([{column: row[column] for column in _DESTINATIONS} for row in shown], style)
        else:
            lines = _records(shown, 3 if name in ("attacks", "secrets") else 1, verbose, style)
        blocks.append([style(f"{title}: {total or 'none'}", "bold underline"), *lines])
        if more := len(rows) - len(shown):
            blocks[-1].append(style(f"  --verbose lists {more:,} more{rest}.", "dim"))
    tone = "bold red" if audit.exit_code or audit.summary["attacks"] else "bold"
    blocks.append([*_coverage(audit, style), style(audit.verdict, tone)])
    return defuse("\n\n".join("\n".join(block) for block in blocks)) + "\n"


def _records(rows: list[Row], leading: int, verbose: bool, style: Style) -> Iterator[str]:
    """Each row as a headline of its first fields, and a line for each of the others."""
    for row in rows:
        fields = [
            (_heading(column).lower(), list(map(visible, _lines(value)))) for column, value in row.items()
        ]
        headline = "  ".join(line for _, lines in fields[:leading] for line in lines)
        yield "  " + style(headline, {"alert": "bold red", "warning": "bold yellow", "": "bold"}[_tone(row)])
        for label, lines in fields[leading:]:
            most = _ANSWERS if label in ("actions", "went to", "rotate", "destinations") else _ENTRIES
            if not verbose and lines[most:]:
                lines = [*lines[:most], f"and {len(lines) - most:,} more"]
            for number, line in enumerate(lines):
                cut = (
                    line
                    if verbose or len(line) <= _WIDTH
                    else f"{line[: _WIDTH // 2]}...{line[-_WIDTH // 2 :]}"
                )
                yield f"    {style(('' if number else label).ljust(13), 'dim')}{cut}"


def _by_server(rows: list[Row]) -> list[Row]:
    servers: dict[str, list[Row]] = {}
    for row in rows:
        servers.setdefault(row["server"], []).append(row)
    return [
        {
            "server": server or "(none)",
            "tools_called": sum(bool(row["calls"]) for row in tools),
            "calls": sum(row["calls"] for row in tools),
            "changed": [row["tool"] for row in tools if row["changed_at"]],
        }
        for server, tools in servers.items()
    ]


def _table(rows: list[Row], style: Style) -> Iterator[str]:
    """No cell is cut: a host's end says whose it is. Sessions are counted."""
    if not rows:
        return
    cells = [[_heading(column).lower() for column in rows[0]]]
    for row in rows:
        values = (len(value) if column == "sessions" else value for column, value in row.items())
        cells.append([visible(", ".join(_lines(value))) for value in values])
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    heading, *lines = ("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
    yield from (style(heading, "dim"), *lines)
