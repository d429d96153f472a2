"""Logs as whole sessions of redacted messages: what the forms that show traffic have in common."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil
from typing import Any, NamedTuple

from mcptaint.policy import Policy
from mcptaint.protocol.content import as_text, result_text
from mcptaint.protocol.messages import member, unbatch
from mcptaint.protocol.traffic import Call, Frame, Traffic
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import name_of
from mcptaint.readers.skips import Caveat, Ignored, Skip
from mcptaint.readers.wire import TRANSCRIPT
from mcptaint.secrets.redaction import Redactor
from mcptaint.traffic.read_ahead import learn, loose_events

# The fields of an envelope that hold a peer's words and are shown. Headers that repeat arguments are not.
_SHOWN = ("text", "name", "server", "auth_challenge")
_ARROWS = {"c2s": "->", "s2c": "<-"}


class Row(NamedTuple):
    frame: Frame
    message: Any  # the envelope's `raw`, or one element of it
    envelope: Record

    @property
    def title(self) -> str:
        frame, status = self.frame, self.envelope.get("status")
        if frame.kind == "transport":
            return f"HTTP {status}" if status else "the client left"
        if frame.call and frame.kind != "notification":
            return frame.call.title
        return frame.method or name_of(self.envelope.get("name") or self.envelope.get("server"))

    @property
    def body(self) -> str:
        """The payload for people: indented JSON, without what the row's cells already say."""
        message = self.message
        if self.frame.kind in ("request", "response", "notification"):
            message = next((message[key] for key in ("params", "error", "result") if message.get(key)), None)
        if self.envelope.get("transport") == TRANSCRIPT and self.frame.kind == "response":
            return result_text(message)
        if message is None:
            return as_text(self.envelope.get("text"))
        try:
            return json.dumps(message, indent=2, ensure_ascii=False)
        except RecursionError:
            return as_text(message)

    @property
    def cells(self) -> tuple[str, str, str, str]:
        """The time of day, the kind, the title and the outcome, as people are shown them."""
        frame, call = self.frame, self.frame.call
        kind = f"{_ARROWS.get(frame.direction, '')} {frame.kind}".strip()
        title = self.title if frame.id is None else f"{self.title} #{name_of(frame.id)}".strip()
        outcome = []
        if call and (frame.kind != "request" or not call.answer_line):
            outcome.append(call.status)
            if call.duration is not None:
                outcome.append(f"{call.duration * 1000:,.1f} ms")
        if frame.problem:
            outcome.append(frame.problem)
        return name_of(frame.ts)[11:23], kind, title, ", ".join(outcome)


@dataclass
class ExportedSession:
    id: str
    label: str
    run: str
    transport: str
    traffic: Traffic = field(default_factory=Traffic)
    rows: list[Row] = field(default_factory=list)
    incomplete: bool = False

    def calls(self) -> list[tuple[Call, Any, Any]]:
        """Each call with its request and its latest answer, which may be None."""
        answers = {row.frame.call: row.message for row in self.rows if row.frame.kind == "response"}
        return [
            (frame.call, message, answers.get(frame.call))
            for frame, message, _ in self.rows
            if frame.call and frame.kind == "request"
        ]

    @property
    def facts(self) -> list[tuple[str, str]]:
        """What is known of the session as a whole, in words."""
        about, said = self.traffic.about, self.traffic.capabilities
        command = about.get("command")
        facts = {
            "server": self.label,
            "command": " ".join(map(as_text, command)) if isinstance(command, list) else "",
            "target": about.get("target"),
            "client": member(said, "client_info", "name"),
            "revision": said.get("protocol_version"),
            "run": self.run,
            "started": self.rows[0].frame.ts if self.rows else "",
            "calls": f"{self.traffic.calls:,}",
            "incomplete": "some of the log could not be read" * self.incomplete,
        }
        return [(name, as_text(value)) for name, value in facts.items() if value]


def percentile(values: Iterable[float], rank: int) -> float | None:
    """By nearest rank."""
    ordered = sorted(values)
    return ordered[ceil(len(ordered) * rank / 100) - 1] if ordered else None


def load(
    traffic: Iterable[object], redactor: Redactor, policy: Policy
) -> tuple[list[ExportedSession], list[Skip]]:
    """From what `read_traffic` yields. Its envelopes are not changed."""
    entries: dict[tuple[str, str], list[tuple[int, Record]]] = {}
    skips: list[Skip] = []
    item: Any
    for item in traffic:
        if type(item) is tuple:
            entries.setdefault((item[0], item[2]["session_id"]), []).append(item[1:])
        elif isinstance(item, Skip):
            skips.append(item)
    for envelopes in entries.values():
        learn(redactor, loose_events(envelope for _, envelope in envelopes), policy)
    sessions = [_session(envelopes, redactor) for envelopes in entries.values()]
    for session in sessions:
        session.incomplete = any(not isinstance(skip, Caveat | Ignored) for skip in skips)
    return sessions, skips


def _session(envelopes: list[tuple[int, Record]], redactor: Redactor) -> ExportedSession:
    first = envelopes[0][1]
    names = (name_of(first.get(key)) for key in ("session_id", "server_label", "run_id", "transport"))
    id, label, run, transport = map(redactor.text, names)
    session = ExportedSession(id, label, run, transport)
    for line, envelope in envelopes:
        raw: Any = envelope.get("raw")
        if isinstance(member(raw, "command"), list) and redactor.active:  # mcpsnoop logs it as it was
            raw = raw | {"command": redactor.argv([as_text(word) for word in raw["command"]])}
        raw = [redactor.json(each) for each in raw] if type(raw) is list else redactor.json(raw)
        envelope = envelope | {"raw": raw}
        envelope |= {key: redactor.text(as_text(envelope[key])) for key in _SHOWN if envelope.get(key)}
        frames = session.traffic.see(envelope, line)
        session.rows += (Row(*pair, envelope) for pair in zip(frames, unbatch(raw), strict=False))
    session.traffic.close()
    if transport == TRANSCRIPT:  # the rules of the wire do not bind a transcript
        for row in session.rows:
            if row.frame.signal == "warn":
                row.frame.signal = row.frame.problem = ""
    return session
