"""The gateway's servers, their tools, and its decisions. Nothing here starts a server.

The policy is read from and written to the gateway's own file; the figures come from the open recordings.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mcptaint.errors import UserError
from mcptaint.live.gateway import config, credentials, editing, inventory
from mcptaint.live.gateway.exposure import Tool
from mcptaint.protocol.content import as_text
from mcptaint.protocol.messages import items, member
from mcptaint.secrets.masking import Masker
from mcptaint.traffic.exports.sessions import percentile
from mcptaint.view.inspector import SHOWN, pretty
from mcptaint.view.pages import Column, Document, Question, Screen, Table, fact
from mcptaint.view.read_ahead import ReadAhead
from mcptaint.view.session import SessionRows
from mcptaint.view.stream import show_in_stream
from mcptaint.view.text import Line, Piece, clock, duration

WINDOW = 300.0  # seconds that latency and errors cover; the rate covers the last minute
_RELOAD = 2.0
_BY_POLICY = ("denylist", "allowlist", "destructive", "read-only", "unknown-risk")


class Figures(NamedTuple):
    rate: int
    p95: float | None
    errors: int


def figures(sessions: Sequence[SessionRows], now: float, tool: str | None = None) -> Figures:
    """Of tool calls. One that the gateway stopped counts as a call, but is not the server's time or error."""
    rate = errors = 0
    durations = []
    for session in sessions:
        for row in reversed(range(len(session))):
            shape, age = session.shapes[row], now - session.times[row]
            if age > WINDOW:
                break
            if shape.kind == "request" and shape.tool and tool in (None, shape.tool):
                rate += age <= 60
                if (taken := session.duration(row)) is not None:
                    errors += session.status(row) == "error"
                    durations.append(taken)
    return Figures(rate, percentile(durations, 95), errors)


class Gateway:
    """What the pages share. It is read again every few seconds, as other programs change it too."""

    def __init__(self, screen: Screen, path: str | None) -> None:
        self._screen, self._path = screen, path
        self.settings = config.load(path)
        self._tools: dict[str, list[Tool] | None] = {}
        self._figures: dict[tuple[str, str | None], Figures] = {}
        self._loaded = time.monotonic()

    def reload(self, now: bool = False) -> None:
        if now or time.monotonic() > self._loaded + _RELOAD:
            self._tools, self._figures, self._loaded = {}, {}, time.monotonic()
            try:
                self.settings = config.load(self._path)
            except UserError as error:  # perhaps someone is editing it
                self._screen.say(str(error), "red")

    def sessions(self, server: str | None = None) -> list[SessionRows]:
        mine = (each for each in self._screen.library.runs if each.run.startswith("gateway-"))
        return [each for each in mine if server in (None, each.label)]

    def tools(self, server: str) -> list[Tool] | None:
        if server not in self._tools:
            try:
                self._tools[server] = inventory.known_tools(self.settings, self.settings.server(server))
            except UserError as error:
                self._tools[server] = None
                self._screen.say(str(error), "red")
        return self._tools[server]

    def columns(self, subject: Callable[[str], tuple[str, str | None]]) -> list[Column]:
        def of(item: str) -> Figures:
            if (key := subject(item)) not in self._figures:
                self._figures[key] = figures(self.sessions(key[0]), time.time(), key[1])
            return self._figures[key]

        def errors(item: str) -> Piece:
            return f"{of(item).errors:,}", "red" if of(item).errors else "dim"

        return [
            Column("/MIN", 6, lambda it: f"{of(it).rate:,}", lambda it: of(it).rate, 50, True),
            Column("P95", 8, lambda it: duration(of(it).p95), lambda it: of(it).p95 or -1, 60, True),
            Column("ERRORS", 7, errors, lambda it: of(it).errors, 70, True),
        ]

    def edit(self, change: Callable[[config.Settings], bool], done: str) -> None:
        changed = change(self.settings)
        self.reload(now=True)
        self._screen.say(
            f"{done}; a running gateway picks this up by itself." if changed else "It is so already."
        )


class Servers(Table[str]):
    title = "gateway"
    hints = "enter tools  d decisions  t on/off  P profile  esc back"

    def __init__(self, screen: Screen, path: str | None) -> None:
        self._gateway = gateway = Gateway(screen, path)
        columns = [
            Column("SERVER", 16, str),
            Column("STATE", 6, lambda it: ("on", "green") if self._server(it).enabled else ("off", "dim")),
            Column("TOOLS", 7, self._exposed, None, 0, True),
            *gateway.columns(lambda name: (name, None)),
            Column(
                "BLOCKED",
                8,
                lambda it: (f"{self._blocked(it):,}", "red" if self._blocked(it) else "dim"),
                self._blocked,
                40,
                True,
            ),
            Column("PROFILE", 10, lambda it: self._server(it).profile, None, 78),
            Column("TARGET", 0, lambda it: (credentials.target(self._server(it)), "dim"), None, 95),
        ]
        super().__init__(screen, columns)
        self.empty = (
            f"No servers in {gateway.settings.path}.",
            "`mcptaint gateway --help` says how to add one.",
        )

    def source(self) -> Sequence[str]:
        self._gateway.reload()
        return list(self._gateway.settings.servers)

    def open(self, item: str) -> None:
        self.screen.push(Tools(self.screen, self._gateway, item))

    def press(self, key: str) -> bool:
        name, edit = self.current, self._gateway.edit
        if key == "d":
            self.screen.push(Decisions(self.screen, self._gateway))
        elif key == "t" and name:
            on = not self._server(name).enabled
            edit(
                lambda settings: editing.set_enabled(settings, name, on), f"{name} is {'on' if on else 'off'}"
            )
        elif key == "P" and name:
            server = self._server(name)
            if not server.profiles:
                raise UserError(f"{name} has no profiles.")
            choices = ["", *server.profiles, ""]
            profile = choices[choices.index(server.profile) + 1]
            done = f"{name} uses {f'the profile {profile}' if profile else 'no profile'}"
            edit(lambda settings: editing.use_profile(settings, name, profile), done)
        else:
            return super().press(key)
        return True

    def _server(self, name: str) -> config.Server:
        return self._gateway.settings.server(name)

    def _exposed(self, name: str) -> str:
        tools = self._gateway.tools(name)
        return "?" if tools is None else f"{sum(tool.exposed for tool in tools)}/{len(tools)}"

    def _blocked(self, name: str) -> int:
        sessions = self._gateway.sessions(name)
        return sum(each.shapes[row].method == "blocked" for each in sessions for row in each.decisions)


class Tools(Table[str]):
    hints = "a allow  d deny  enter definition  / filter  esc back"
    empty = ("Its tools are not known yet. `mcptaint gateway status` connects to it and lists them.",)

    def __init__(self, screen: Screen, gateway: Gateway, server: str) -> None:
        self.title, self._gateway, self._server = server, gateway, server
        self._tools: dict[str, Tool] = {}
        columns = [
            Column("TOOL", 24, screen.library.name),
            Column(
                "POLICY", 7, lambda it: ("ALLOW", "green") if self._tools[it].exposed else ("HIDE", "yellow")
            ),
            Column(
                "WHY", 21, lambda it: (why := self._tools[it].reason, "" if why in _BY_POLICY else "bold red")
            ),
            *(column._replace(needs=78) for column in gateway.columns(lambda name: (server, name))),
            Column("DESCRIPTION", 0, self._description, None, 95),
        ]
        super().__init__(screen, columns)

    def source(self) -> Sequence[str]:
        self._gateway.reload()
        self._tools = {tool.definition["name"]: tool for tool in self._gateway.tools(self._server) or ()}
        return list(self._tools)

    def open(self, item: str) -> None:
        self.screen.push(Document(self.screen, self.screen.library.name(item), self._definition(item)))

    def press(self, key: str) -> bool:
        if key not in ("a", "d") or self.current is None:
            return super().press(key)
        tool, allowed = self._tools[self.current], key == "a"
        name = self.screen.library.name(tool.name)

        def change() -> None:
            done = f"{name} is {'allowed' if allowed else 'denied'}"
            self._gateway.edit(lambda settings: editing.set_tool(settings, tool.name, allowed), done)

        if not allowed:
            change()
            return True
        lines: list[Line] = [[(f"Let the agent call {name}?", "bold")], [], fact("now", tool.reason)]
        if tool.reason not in _BY_POLICY:
            lines.append(
                fact("caution", "It stays hidden for that reason, which allowing does not lift.", "yellow")
            )
        self.screen.push(Question(self.screen, "allow", lines, change, [[], *self._definition(self.current)]))
        return True

    def _description(self, name: str) -> Piece:
        text = as_text(self._tools[name].definition.get("description"))
        return Masker().excerpt(text, 0, 0, 300)[0], "dim"

    def _definition(self, name: str) -> list[Line]:
        return list(
            pretty(ReadAhead((), self.screen.library.secrets).json(dict(self._tools[name].definition), SHOWN))
        )


class Decisions(Table[tuple[SessionRows, int]]):
    title, hints = "decisions", "enter show in its stream  / filter  esc back"
    empty = ("The gateway has stopped or hidden nothing in the open recordings.",)

    def __init__(self, screen: Screen, gateway: Gateway) -> None:
        self._gateway, name = gateway, screen.library.name
        self._reasons: dict[tuple[SessionRows, int], str] = {}
        columns = [
            Column("TIME", 19, lambda it: (clock(it[0].times[it[1]], date=True), "dim"), None, 78),
            Column("DECISION", 17, lambda it: (it[0].shapes[it[1]].method, "bold yellow")),
            Column(
                "TOOL", 22, lambda it: name(f"{it[0].label}__{it[0].shapes[it[1]].tool}".removesuffix("__"))
            ),
            Column("WHY", 0, self._why),
        ]
        super().__init__(screen, columns)

    def source(self) -> Sequence[tuple[SessionRows, int]]:
        places = [(session, row) for session in self._gateway.sessions() for row in session.decisions]
        return sorted(places, key=lambda it: it[0].times[it[1]], reverse=True)

    def open(self, item: tuple[SessionRows, int]) -> None:
        show_in_stream(self.screen, *item)

    def _why(self, item: tuple[SessionRows, int]) -> str:
        if item not in self._reasons:  # a log that only claims to be the gateway's may not be masked
            decision = item[0].payload(item[1])
            reason = as_text(member(decision, "reason"))
            rules = [as_text(member(found, "rule")) for found in items(member(decision, "findings"))]
            self._reasons[item] = Masker().mask(
                " ".join([*(rule for rule in rules if rule not in reason), reason])
            )
        return self._reasons[item]
