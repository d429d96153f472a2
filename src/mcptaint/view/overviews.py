"""Pages about a whole session or the whole program: capabilities, tools, origins, unread input and help."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from mcptaint.protocol.content import as_text
from mcptaint.readers.skips import Caveat
from mcptaint.reports.report import pieces, place
from mcptaint.traffic.exports.sessions import percentile
from mcptaint.view.analysis import Origin
from mcptaint.view.inspector import SHOWN, Inspector, pretty
from mcptaint.view.pages import Column, Document, Screen, Table, fact, heading
from mcptaint.view.session import SessionRows
from mcptaint.view.stream import show_in_stream
from mcptaint.view.text import Line, duration

HELP = {
    "Moving": {
        "j k, up down": "one row",
        "ctrl-f ctrl-b": "one page (also space, PgDn and PgUp)",
        "g G": "to the top, to the bottom",
        "enter": "open the row; in the inspector, show the message in its stream",
        "esc, q": "clear the filter, else go back; q quits from the list of sessions",
        "[ ]": "previous or next session",
        "/": "filter a table, or search a page",
        "1-9, 0": "sort by that column, again to reverse; 0 restores the order",
    },
    "Findings": {
        "n N": "next or previous finding (!! blocks, ! does not)",
        "o": "jump from a call to the result that its arguments came from",
        "a": "analyse a session that is too large to be analysed unasked",
    },
    "Messages and sessions": {
        "x": "from a request to its response, and back",
        "y": "copy the message, masked, through the terminal (OSC 52)",
        "r": "replay the request; it shows the command and asks first",
        "c": "capabilities",
        "s": "calls, errors and latency by tool",
        "e": "export the session as HTML",
        "p": "pause, or go on",
        "f": "follow new messages",
        "ctrl-d": "delete a recording, after asking",
    },
    "Anywhere": {
        "w": "the gateway's servers, tools and decisions",
        "!": "what could not be read",
        ":": "export TYPE [FILE], sessions, gateway, help, quit, or a session's name",
        "?": "this page",
        "ctrl-l": "draw the screen again",
        "ctrl-c": "quit",
    },
    "Filter terms of a stream (all must hold, and -term negates)": {
        'word, "two words"': "anywhere in the message",
        "tool: method:": "part of the name",
        "id: task:": "a request's id, a task's id",
        "dir:": "c2s, s2c",
        "kind:": "req, resp, notify, stderr, invalid, http, decision, user, assistant, system, content, tools",
        "status:": "ok, error, pending, warn, bad, mismatch, cancel, late, blocked, or an HTTP code",
        "finding:": "any, blocking, or a rule's id or name",
    },
}


def help_page(screen: Screen) -> Document:
    lines: list[Line] = []
    for title, keys in HELP.items():
        lines += heading(title) + [[(f"  {key:<19}", "cyan"), (text, "")] for key, text in keys.items()]
    return Document(screen, "help", lines[1:])


def unread_page(screen: Screen) -> Document:
    name, lines = screen.library.name, []
    for skip in screen.library.skips:
        label, style = ("warning", "yellow") if isinstance(skip, Caveat) else ("not read", "red")
        lines.append(
            [(f"{label:<10}", style), (f"{place(name(skip.path), skip.line)}: {name(skip.reason)}", "")]
        )
    return Document(screen, "unread input", lines or [[("Everything was read.", "")]])


class Capabilities(Document):
    session: SessionRows

    def __init__(self, screen: Screen, session: SessionRows) -> None:
        super().__init__(screen, "capabilities")
        self.session, self._secrets = session, screen.library.runs[session].secrets

    def state(self) -> object:
        return self._secrets.shared.passes, len(self.session.traffic.capabilities)

    def lines(self) -> Sequence[Line]:
        session, secrets, name = self.session, self._secrets, self.screen.library.name
        said, about = secrets.json(session.traffic.capabilities, SHOWN), session.traffic.about
        facts = {
            "session": name(session.id),
            "run": name(session.run),
            "log": name(session.path),
            "command": shlex.join(secrets.command(session)),
            "folder": secrets.text(as_text(about.get("cwd"))),
            "target": secrets.text(as_text(about.get("target"))),
            "revision": as_text(said.get("protocol_version")),
        }
        lines = [fact(label, text) for label, text in facts.items() if text]
        for side in ("server", "client"):
            if info := said.get(f"{side}_info"):
                words = [info.get("name"), info.get("version")] if isinstance(info, dict) else [info]
                lines.append(fact(side, " ".join(map(as_text, words))))
        titles = {
            "server": "The server offers",
            "client": "The client offers",
            "instructions": "Instructions",
        }
        shown = [
            line
            for key, title in titles.items()
            if said.get(key)
            for line in (*heading(title), *pretty(said[key]))
        ]
        return lines + (shown or [[], [("This log holds no capabilities.", "dim")]])


class ToolSummary(Table[str]):
    session: SessionRows
    title, hints = "tools", "enter show its calls  1-9 sort  / filter  esc back"
    empty = ("No tool was called.",)

    def __init__(self, screen: Screen, session: SessionRows) -> None:
        self.session, tools = session, session.tools

        def count(title: str, field: str, needs: int) -> Column:
            return Column(
                title,
                12 if needs else 7,
                lambda it: f"{getattr(tools[it], field):,}",
                lambda it: getattr(tools[it], field),
                needs,
                True,
            )

        def latency(title: str, rank: int, needs: int) -> Column:
            def value(tool: str) -> float | None:
                return percentile(tools[tool].durations, rank)

            return Column(title, 8, lambda it: duration(value(it)), lambda it: value(it) or -1, needs, True)

        columns = [
            Column("TOOL", 0, screen.library.name),
            *(count("CALLS", "calls", 0), count("ERRORS", "errors", 0)),
            *(latency("P50", 50, 55), latency("P95", 95, 40), latency("MAX", 100, 65)),
            count("RESULT BYTES", "bytes", 78),
        ]
        super().__init__(screen, columns)

    def source(self) -> Sequence[str]:
        return sorted(self.session.tools, key=lambda tool: -self.session.tools[tool].calls)

    def open(self, item: str) -> None:
        show_in_stream(self.screen, self.session).search(f'tool:"{item}"')


class Origins(Table[Origin]):
    """A choice, where a call's values came from several places."""

    title, hints = "origins", "enter jump  esc back"

    def __init__(self, screen: Screen, origins: Sequence[Origin]) -> None:
        self._origins, self.session, name = origins, origins[0].session, screen.library.name
        mask = screen.library.runs[self.session].secrets.text
        columns = [
            Column("ARGUMENT", 16, lambda it: mask(it.argument)),
            Column("VALUE", 0, lambda it: (mask(pieces(it.span)[1]), "yellow")),
            Column("CAME FROM", 0, lambda it: name(it.span.label)),
            Column("LINE", 7, lambda it: str(it.span.line), lambda it: it.span.step, 50, True),
        ]
        super().__init__(screen, columns)

    def source(self) -> Sequence[Origin]:
        return self._origins

    def open(self, item: Origin) -> None:
        show_origin(self.screen, item)


def show_origin(screen: Screen, origin: Origin) -> None:
    page, mask = (
        Inspector(screen, origin.session, origin.row),
        screen.library.runs[origin.session].secrets.text,
    )
    page.point_at(mask(pieces(origin.span)[1]))
    screen.push(page)
    screen.say(f"{mask(origin.argument)} came from here ({screen.library.name(origin.span.label)}).")
