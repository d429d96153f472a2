"""One message in full: its facts, its findings with their evidence, and its payload."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.messages import member
from mcptaint.reports import Report
from mcptaint.reports.report import gravest_first, place
from mcptaint.reports.text import details, headline
from mcptaint.scanning.result import ScanResult
from mcptaint.view.pages import Document, Screen, fact
from mcptaint.view.session import DECISION, SessionRows
from mcptaint.view.text import Line, Piece, clock, duration, plain

SHOWN = 1_000_000  # characters of one payload

_STATUSES = {
    "ok": ("ok", "green"),
    "error": ("error", "red"),
    "invalid": ("invalid", "red"),
    "blocked": ("blocked", "bold red"),
    "call_cancelled": ("cancelled", "yellow"),
    "late_result": ("late", "yellow"),
    "superseded": ("replaced", "yellow"),
    "refused": ("refused", "dim"),
    "streaming": ("streaming", "dim"),
}
_SIDES = {C2S: "client to server", S2C: "server to client"}
_FIELDS = {
    "server": "server",
    "conn_id": "client",
    "auth_challenge": "challenge",
    "mcp_method": "method",
    "mcp_name": "name",
    "mcp_protocol_version": "revision",
}


def title_of(session: SessionRows, row: int) -> str:
    shape = session.shapes[row]
    if shape.kind == DECISION:
        return f"{shape.method} {shape.tool}"
    if shape.kind == "transport":
        return f"HTTP {shape.http}" if shape.http else "client left"
    if shape.kind == "notification":
        return shape.method.removeprefix("notifications/")
    if shape.kind in ("request", "response"):
        return shape.tool or shape.method or shape.kind
    return f"{shape.kind} {shape.tool}".strip()


def status_of(session: SessionRows, row: int) -> Piece:
    status = session.status(row)
    if status == "pending" and session.transcript:  # nothing more is to come
        return "no result", "dim"
    if session.shapes[row].signal == "warn" and status != "error":
        return "warn", "yellow"
    return _STATUSES.get(status, (status, "yellow"))


def pretty(value: Any, indent: str = "", key: str = "", comma: str = "") -> Iterator[Line]:
    """Indented JSON, but a string of several lines is shown as those lines, behind a bar."""
    start: Line = [(indent, ""), (key, "cyan")]
    if isinstance(value, dict | list) and value:
        is_object = isinstance(value, dict)
        yield [*start, ("{" if is_object else "[", "dim")]
        pairs = value.items() if isinstance(value, dict) else (("", item) for item in value)
        for number, (name, item) in enumerate(pairs, 1):
            label = f"{json.dumps(name, ensure_ascii=False)}: " * is_object
            yield from pretty(item, indent + "  ", label, "," * (number < len(value)))
        yield [(indent, ""), (("}" if is_object else "]") + comma, "dim")]
    elif isinstance(value, str) and ("\n" in value or len(value) > 200 or not indent):
        if key:
            yield start
        for line in value.split("\n"):
            yield [(f"{indent}{'  ' * bool(key)}| ", "dim"), (line.removesuffix("\r").expandtabs(4), "")]
    else:
        text = f'"{value}"' if isinstance(value, str) else json.dumps(value)
        yield [*start, (text, "" if isinstance(value, str) else "yellow"), (comma, "dim")]


class Inspector(Document):
    session: SessionRows
    row: int
    hints = "o origin  x pair  enter in stream  / search  y copy  r replay  esc back"

    def __init__(self, screen: Screen, session: SessionRows, row: int) -> None:
        super().__init__(screen, screen.library.name(title_of(session, row)))
        self.session, self.row = session, row
        self._run = screen.library.runs[session]

    def point_at(self, value: str) -> None:
        """Search for as much of a value as stands in one line: an excerpt's white space is folded."""
        if value.startswith(("[secret: ", "[personal: ")):  # which is a placeholder here
            value = "Redacted"
        payload = self._run.secrets.json(self.session.payload(self.row), SHOWN)
        text, words = "\n".join(map(plain, pretty(payload))).lower(), value.split()[:12]
        while words[1:] and " ".join(words).lower() not in text:
            words.pop()
        self.search(" ".join(words))
        self.esc_clears = False

    def state(self) -> object:
        session, row, secrets = self.session, self.row, self._run.secrets
        ready = secrets.is_ready(session, row)
        # Masking is done again once the search has been through the whole run, not after each of its steps.
        return (
            ready,
            ready and secrets.shared.passes,
            session.status(row),
            list(session.findings.get(row, ())),
        )

    def lines(self) -> Sequence[Line]:
        session, row, secrets = self.session, self.row, self._run.secrets
        envelope = session.envelope(row)
        if not secrets.is_ready(session, row):
            return [*self._facts({}), [], [("Looking for secrets in the messages before this one…", "dim")]]
        payload = secrets.json(session.payload(row, envelope), SHOWN)
        if session.transcript and session.shapes[row].kind == "request":
            payload = member(payload, "params", "arguments")
        elif session.transcript and isinstance(blocks := member(payload, "result", "content"), list):
            payload = member(blocks[0], "text")
        return [
            *self._facts(envelope),
            *self._findings(),
            [],
            *(pretty(payload) if payload is not None else ()),
        ]

    def _facts(self, envelope: dict[str, Any]) -> Iterator[Line]:
        session, row, name = self.session, self.row, self.screen.library.name
        shape, (record,) = session.shapes[row], session.records([row])
        what = (shape.kind, f"{shape.method} {shape.tool}".strip(), _SIDES.get(shape.direction, ""))
        yield fact("message", name(", ".join(filter(None, what))), "bold")
        path = record.get("path", "") if session.transcript else session.path
        when = clock(session.times[row], date=True)
        yield fact(
            "log",
            f"{place(name(path), session.lines[row])}, {session.sizes[row]:,} bytes{f', {when}' * bool(when)}",
        )
        status, style = status_of(session, row)
        outcome = (
            status,
            duration(session.duration(row)),
            f"HTTP {shape.http}" * bool(shape.http),
            shape.problem,
        )
        if any(outcome):
            yield fact("status", ", ".join(filter(None, outcome)), style)
        for key, label in _FIELDS.items():
            if value := envelope.get(key):
                yield fact(label, self._run.secrets.text(str(value)[:2000]))
        for flag in ("truncated", "redacted"):
            if envelope.get(flag):
                yield fact("note", f"the recorder {flag} this message", "yellow")

    def _findings(self) -> Iterator[Line]:
        library, mask = self.screen.library, self._run.secrets.text
        findings = self.session.findings.get(self.row, [])
        report = Report(ScanResult(library.config.policy, findings), library.rules)
        for item in sorted(report.items, key=gravest_first):
            yield from ([], [(mask(headline(item)), "bold red" if item.blocking else "yellow")])
            for text in details(item):
                label, rest = (text[:10], text[10:]) if text[9] == " " else ("  ", text[2:])
                yield [(label, "dim"), (mask(rest), "")]
            if item.blocking and (remedy := report.remedy(item.finding)):
                yield [("  remedy  ", "dim"), (remedy, "")]
