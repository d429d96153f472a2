"""mcpsnoop's filter terms, and the rows that they choose. All terms must hold; `-` in front negates one."""

from __future__ import annotations

import json
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from mcptaint.errors import UserError, suggestion
from mcptaint.policy import Policy
from mcptaint.protocol.content import as_text
from mcptaint.protocol.messages import member
from mcptaint.protocol.revisions import META, task_id
from mcptaint.text.patterns import pattern
from mcptaint.view.session import DECISION, SessionRows

Test: TypeAlias = Callable[[SessionRows, int, Any], bool]  # the last is the row's payload, for a slow term

_TERM = pattern(r'(-(?=[^\s-]))?(?:([a-z]+):)?(?:"([^"]*)"?|(\S+))')
_DIRECTIONS = {"c2s": "c2s", "client": "c2s", "->": "c2s", "s2c": "s2c", "server": "s2c", "<-": "s2c"}
_KINDS = {
    "req": "request",
    "call": "request",
    "resp": "response",
    "result": "response",
    "notify": "notification",
    "http": "transport",
    **{kind: kind for kind in "request response notification stderr invalid transport".split()},
    **{kind: kind for kind in ("user", "assistant", "system", "content", "tools", DECISION)},
}
_STATUSES = {
    "err": ("error",),
    "bad": ("invalid",),
    "late": ("late_result",),
    **dict.fromkeys(("cancel", "cancelled"), ("call_cancelled", "cancelled")),
    **{
        name: (name,) for name in "ok error pending warn invalid streaming superseded refused blocked".split()
    },
}
_STEP_ROWS = 50


class Term(NamedTuple):
    test: Test
    negated: bool
    slow: bool  # it reads the payload


def parse(text: str, policy: Policy) -> list[Term]:
    """The quickest terms first. Raises `UserError` for a value that no row could have."""
    terms = []
    for minus, name, quoted, bare in _TERM.findall(text.lower()):
        test = _test(name, quoted or bare, policy)
        slow = test is None or name in ("id", "task")
        terms.append(Term(test or _contains(f"{name}:" * bool(name) + (quoted or bare)), bool(minus), slow))
    return sorted(terms, key=lambda term: term.slow)


def _test(name: str, value: str, policy: Policy) -> Test | None:
    def chosen(choices: dict[str, Any]) -> Any:
        if value not in choices:
            raise UserError(f"no such {name} as {value!r}; {suggestion(value, choices)}")
        return choices[value]

    match name:
        case "tool":
            return lambda session, row, _: value in session.shapes[row].tool.lower()
        case "method":
            return lambda session, row, _: value in session.shapes[row].method.lower()
        case "dir":
            direction = chosen(_DIRECTIONS)
            return lambda session, row, _: bool(session.shapes[row].direction == direction)
        case "kind":
            kind = chosen(_KINDS)
            return lambda session, row, _: bool(session.shapes[row].kind == kind)
        case "status" if value.isdecimal():
            return lambda session, row, _: str(session.shapes[row].http) == value
        case "status" if value == "mismatch":
            return lambda session, row, _: "header differs" in session.shapes[row].problem
        case "status":
            wanted = chosen(_STATUSES)
            return lambda session, row, _: (
                session.status(row) in wanted or session.shapes[row].signal in wanted
            )
        case "id":
            return lambda _, __, payload: as_text(member(payload, "id")).lower() == value
        case "task":
            return lambda _, __, payload: any(value in as_text(id).lower() for id in _tasks(payload))
        case "finding":
            return lambda session, row, _: any(
                policy.blocks(found)
                if value == "blocking"
                else value == "any" or value in f"{found.rule} {found.name}".lower()
                for found in session.findings.get(row, ())
            )
    return None


def _tasks(message: Any) -> Iterator[Any]:
    for body in member(message, "params"), member(message, "result"):
        yield from (
            task_id(body),
            member(body, "taskId"),
            member(body, "_meta", META + "related-task", "taskId"),
        )


def _contains(words: str) -> Test:
    escaped = json.dumps(words, ensure_ascii=False)[1:-1]

    def test(session: SessionRows, row: int, payload: Any) -> bool:
        shape, text = session.shapes[row], as_text(payload).lower()
        return words in f"{shape.method} {shape.tool}".lower() or words in text or escaped in text

    return test


class Selection:
    """The rows that pass, found a few at a time and kept up to date as rows are added and amended."""

    def __init__(self, session: SessionRows, terms: Sequence[Term]) -> None:
        self._session, self._terms = session, terms
        self.rows: list[int] = []
        self.tested = 0
        self._amended = len(session.amended)

    def step(self, deadline: float) -> bool:
        session = self._session
        stale = {row for row in session.amended[self._amended :] if row < self.tested}
        self._amended = len(session.amended)
        passing = set(self._passing(sorted(stale)))
        for row in stale:
            at = bisect_left(self.rows, row)
            self.rows[at : at + (self.rows[at : at + 1] == [row])] = [row] * (row in passing)
        worked = bool(stale)
        while self.tested < len(session) and not (worked and time.monotonic() > deadline):
            rows = range(self.tested, min(self.tested + _STEP_ROWS, len(session)))
            self.rows += self._passing(rows)
            self.tested, worked = rows.stop, True
        return worked

    def _passing(self, rows: Sequence[int]) -> Sequence[int]:
        session = self._session
        for term in self._terms:
            envelopes = session.envelopes(rows) if term.slow else [{}] * len(rows)
            rows = [
                row
                for row, envelope in zip(rows, envelopes, strict=True)
                if term.test(session, row, session.payload(row, envelope) if term.slow else None)
                != term.negated
            ]
        return rows
