"""The list of sessions, and the stream of one session's messages."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from mcptaint.protocol.content import as_text, error_text, result_text
from mcptaint.protocol.envelope import C2S, S2C
from mcptaint.protocol.messages import member
from mcptaint.view import filters
from mcptaint.view.inspector import Inspector, status_of, title_of
from mcptaint.view.pages import Column, Screen, Table
from mcptaint.view.session import DECISION, SessionRows
from mcptaint.view.text import Line, Piece, clock, duration

_ARROWS = {C2S: ("->", "cyan"), S2C: ("<-", "green")}
_PREVIEW = 1500  # characters that are masked for one row
_ACTIVE = 10.0  # seconds for which a session counts as active after a message
_RESORT = 20_000  # rows, past which a sorted stream is sorted again only now and then


class Sessions(Table[SessionRows]):
    title = "sessions"
    hints = "enter open  / filter  1-9 sort  e export  w gateway  ? help  q quit"

    def __init__(self, screen: Screen) -> None:
        library, name = screen.library, screen.library.name
        super().__init__(
            screen,
            [
                Column("", 1, lambda it: ("*" * (it.live and time.time() - _last(it) < _ACTIVE), "green")),
                Column("SESSION", 0, lambda it: name(it.name)),
                Column("LAST MESSAGE", 19, lambda it: clock(_last(it), date=True), _last, 70),
                Column("MESSAGES", 9, lambda it: f"{len(it):,}", len, 90, True),
                Column("CALLS", 7, lambda it: f"{it.tool_calls:,}", lambda it: it.tool_calls, 40, True),
                Column("ERRORS", 7, lambda it: _number(it.errors, "red"), lambda it: it.errors, 50, True),
                Column("FINDINGS", 12, self._findings, self._counts, 0, True),
                Column(
                    "LOG",
                    0,
                    lambda it: (name(it.path.replace("\\", "/").rpartition("/")[2]), "dim"),
                    None,
                    110,
                ),
            ],
        )
        if library.folder:
            self.empty = (
                f"No recordings yet in {library.folder}; new ones appear here as they start.",
                "",
                "To record a server, put `mcptaint record --` in front of its command in your client.",
                "To look at a log that you have, run `mcptaint view PATH`.",
            )

    def source(self) -> Sequence[SessionRows]:
        sessions = list(self.screen.library.runs)
        if self.screen.library.folder:  # by their start, so that busy sessions do not swap places
            sessions.sort(key=lambda it: it.times[0] if it.times else float("inf"), reverse=True)
        return sessions

    def refresh(self) -> None:
        on_top = not self.cursor and not self.screen.touched
        super().refresh()
        self.cursor = 0 if on_top else self.cursor
        self.session = self.current

    def move(self, distance: int) -> None:
        super().move(distance)
        self.session = self.current

    def open(self, item: SessionRows) -> None:
        self.screen.push(Stream(self.screen, item))

    def _counts(self, session: SessionRows) -> tuple[int, int]:
        """Calls that block, and calls with other findings."""
        blocks = self.screen.library.config.policy.blocks
        blocking = sum(any(map(blocks, findings)) for findings in session.findings.values())
        return blocking, len(session.findings) - blocking

    def _findings(self, session: SessionRows) -> Piece:
        run, (blocking, notes) = self.screen.library.runs[session], self._counts(session)
        if blocking:
            return f"{blocking:,} blocking", "bold red"
        if not run.analysis.has_judged(session):
            return "not analysed" if run.too_large else "…", "dim"
        source = self.screen.library.sources.get(session.path)
        if run.analysis.is_incomplete or (source and source.is_incomplete):
            return "incomplete", "yellow"
        return (f"{notes:,} note{'s' * (notes > 1)}", "yellow") if notes else ("none", "dim")


def _last(session: SessionRows) -> float:
    return session.times[-1] if session.times else 0.0


def _number(number: int, style: str) -> Piece:
    return f"{number:,}", style if number else "dim"


class Stream(Table[int]):
    session: SessionRows
    hints = "enter inspect  / filter  n finding  o origin  r replay  ? help  esc back"

    def __init__(self, screen: Screen, session: SessionRows) -> None:
        self.session, self.title = session, screen.library.name(session.name)
        self._run = screen.library.runs[session]
        timed = session.live or bool(_last(session))
        first = Column("TIME", 12, lambda row: (clock(session.times[row]), "dim"), int, 70)
        if not timed:
            first = Column("LINE", 6, lambda row: (str(session.lines[row]), "dim"), int, 60)
        columns = [
            Column("", 2, self._mark),
            first,
            Column("", 2, lambda row: _ARROWS.get(session.shapes[row].direction, "")),
            Column("MESSAGE", 30, self._title, lambda row: title_of(session, row), 110),
            Column("MESSAGE", 20, self._title, lambda row: title_of(session, row)),
            Column("STATUS", 9, lambda row: status_of(session, row), session.status, 40),
            Column("TOOK", 8, self._took, lambda row: session.duration(row) or -1, 55, True),
            Column("DETAIL", 0, self._detail, session.sizes.__getitem__, 62),
        ]
        self._layouts = [
            [c for c in columns if c.width != other and (timed or c.title != "TOOK")] for other in (30, 20)
        ]
        super().__init__(screen, self._layouts[0])
        self.follow = session.live and time.time() - _last(session) < 600
        self._selection: filters.Selection | None = None
        self._previews: dict[int, str] = {}
        self._masked_at = -1
        self._asked: object = None
        self._state: object = None
        self._listed_at = 0.0

    def chosen(self) -> Sequence[int]:
        return self._selection.rows[:] if self._selection else range(len(self.session))

    def refresh(self) -> None:
        selection, session = self._selection, self.session
        asked = self.order, self.descending, selection
        state = len(session), len(session.amended), selection and selection.tested
        recent = self.order and len(self.items) > _RESORT and time.monotonic() < self._listed_at + 3
        if asked != self._asked or (state != self._state and not recent):
            super().refresh()
            self._asked, self._state, self._listed_at = asked, state, time.monotonic()
        super().move(len(self.items) if self.follow else 0)
        self.row = self.current

    def move(self, distance: int) -> None:
        super().move(distance)
        self.follow &= distance >= 0
        self.row = self.current

    def go_to(self, row: int) -> None:
        self.follow = False
        self._asked = None
        self.refresh()
        if row not in self.items:
            self.search("")
        self.cursor, self.row = self.items.index(row), row

    def search(self, query: str) -> None:
        terms = filters.parse(query, self.screen.library.config.policy)
        self._selection = filters.Selection(self.session, terms) if terms else None
        self.step(time.monotonic() + 0.05)
        super().search(query)

    def sort(self, column: Column | None) -> None:
        self.follow = False
        super().sort(column)

    def step(self, deadline: float) -> bool:
        return self._selection is not None and self._selection.step(deadline)

    def open(self, item: int) -> None:
        self.screen.push(Inspector(self.screen, self.session, item))

    def press(self, key: str) -> bool:
        if key == "f":
            self.follow = not self.follow
            self.order = None if self.follow else self.order
        elif key in ("n", "N"):
            self._to_finding(backward=key == "N")
        else:
            return super().press(key)
        return True

    def position(self) -> str:
        selection, total = self._selection, len(self.session)
        searching = (
            f"filtering {selection.tested / total:.0%}  " if selection and selection.tested < total else ""
        )
        return searching + "follow  " * self.follow + super().position() + f" of {total:,}" * bool(selection)

    def draw(self, width: int, height: int) -> list[Line]:
        self.columns = self._layouts[width >= 110]
        if self._masked_at != self._run.secrets.shared.version or len(self._previews) > 2000:
            self._masked_at, self._previews = self._run.secrets.shared.version, {}
        return super().draw(width, height)

    def _to_finding(self, backward: bool) -> None:
        self.refresh()
        places = [index for index, row in enumerate(self.items) if row in self.session.findings]
        if not places:
            judged = self._run.analysis.has_judged(self.session)
            self.screen.say(
                "No finding among these rows."
                if judged
                else "No finding so far: the analysis is not complete."
            )
            return
        ahead = [at for at in places if (at < self.cursor if backward else at > self.cursor)] or places
        self.go_to(self.items[ahead[-1 if backward else 0]])

    def _mark(self, row: int) -> Piece:
        findings = self.session.findings.get(row, ())
        blocking = any(map(self.screen.library.config.policy.blocks, findings))
        return ("!!", "bold red") if blocking else ("!" * bool(findings), "yellow")

    def _title(self, row: int) -> Piece:
        kind = self.session.shapes[row].kind
        style = {"request": "bold", "user": "bold blue", DECISION: "bold yellow", "response": ""}.get(
            kind, "dim"
        )
        return self.screen.library.name(title_of(self.session, row)), style

    def _took(self, row: int) -> Piece:
        return duration(self.session.duration(row)), "" if self.session.request(row) == row else "dim"

    def _detail(self, row: int) -> Piece:
        if not self._run.secrets.is_ready(self.session, row):
            return "…", "dim"
        if row not in self._previews:
            gist = as_text(_gist(self._run.secrets.json(_names(self.session.payload(row)), _PREVIEW)))
            self._previews[row] = " ".join(gist.split())
        if rules := " ".join(dict.fromkeys(found.rule for found in self.session.findings.get(row, ()))):
            return f"{rules} {self._previews[row]}", self._mark(row)[1]
        return self._previews[row], ""


def show_in_stream(screen: Screen, session: SessionRows, row: int | None = None) -> Stream:
    streams = [page for page in screen.pages if isinstance(page, Stream) and page.session is session]
    if streams:
        screen.back(screen.pages.index(stream := streams[-1]) + 1)
    else:
        screen.push(stream := Stream(screen, session))
    if row is not None:
        stream.go_to(row)
    return stream


def _names(message: Any) -> Any:
    """A list of tools as their names, since the first definition alone would fill a row."""
    tools = member(message, "result", "tools") or member(message, "tools")
    return (
        ", ".join(as_text(member(tool, "name")) for tool in tools)
        if type(tools) is list and tools
        else message
    )


def _gist(message: Any) -> Any:
    """What the other columns have not said."""
    if not isinstance(message, dict):
        return message
    if "decision" in message:
        return message.get("reason")
    if isinstance(params := message.get("params"), dict):
        rest = {key: value for key, value in params.items() if key != "_meta"}
        return (params.get("arguments") if message.get("method") == "tools/call" else rest) or ""
    if message.get("error") is not None:
        return error_text(message["error"])
    body = message.get("result", message)
    if "result" in message:
        return result_text(body) if member(body, "content") or member(body, "contents") else body
    return "" if "method" in message else message
