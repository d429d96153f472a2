"""The program without its terminal: key names go in, lines come out, and `work` does the rest in slices."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from mcptaint.errors import UserError
from mcptaint.readers.skips import Caveat
from mcptaint.view import actions
from mcptaint.view.inspector import Inspector
from mcptaint.view.keys import PASTE
from mcptaint.view.library import Library
from mcptaint.view.overviews import Capabilities, ToolSummary, help_page, unread_page
from mcptaint.view.pages import Screen
from mcptaint.view.replay import Target
from mcptaint.view.session import SessionRows
from mcptaint.view.stream import Sessions, show_in_stream
from mcptaint.view.text import Line, inert, spread, wrap

SLICE = 0.02  # seconds for each kind of work between two looks at the keyboard
_SESSION_KEYS = ("c", "s", "e", "a", "ctrl-d", "[", "]")


class App(Screen):
    def __init__(
        self, library: Library, replay_target: Target | None = None, gateway_config: str | None = None
    ) -> None:
        super().__init__(library)
        self.gateway_config = gateway_config
        self.sessions = Sessions(self)
        self.push(self.sessions)
        self.running = True
        self._on_row: dict[str, Callable[[Screen, SessionRows, int], Iterator[None]]] = {
            "y": actions.copy,
            "o": actions.origin,
            "x": actions.pair,
            "r": partial(actions.ask_replay, target=replay_target),
        }
        self._prompt = self._typed = ""
        self._job: Iterator[None] | None = None
        self._opened = bool(library.folder)
        self._started = time.monotonic()

    @property
    def waiting(self) -> bool:
        return self._job is not None

    def show_gateway(self) -> None:
        from mcptaint.view.gateway import Servers

        shown = [depth for depth, page in enumerate(self.pages, 1) if isinstance(page, Servers)]
        self._opened = True
        if shown:
            self.back(shown[0])
        else:
            self.push(Servers(self, self.gateway_config))

    def work(self) -> bool:
        """Whether there was anything to do."""
        library = self.library
        worked = library.read(time.monotonic() + 2 * SLICE)
        self._drop_what_is_gone()
        if not self._opened and library.runs and (library.loaded or time.monotonic() > self._started + 0.3):
            self._opened = True
            if len(library.runs) == len(library.sources) == 1 and not self.touched:
                show_in_stream(self, next(iter(library.runs)))
        # The list shows no payload, so the run under its cursor need not come first.
        focus = self.page.session if self.page is not self.sessions or self._job else None
        worked |= library.search(time.monotonic() + SLICE, focus)
        worked |= self.page.step(time.monotonic() + SLICE)
        worked |= library.analyse(time.monotonic() + SLICE, focus)
        if self._job:
            with self._reporting():
                self._advance(self._job)
            return True
        return worked

    def press(self, key: str) -> None:
        self.touched, self._message = True, []
        with self._reporting():
            if key == "ctrl-c":
                self.running = False
            elif self._prompt:
                self._type(key)
            elif self._job:
                self._job = None if key in ("esc", "q") else self._job
            else:
                self.page.refresh()
                if not self.page.press(key):
                    self._anywhere(key)

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.library.may_be_shown:
            return [[(" mcptaint: reading", "dim")], *[[]] * (height - 1)]
        self._drop_what_is_gone()
        foot = self._foot(width)[: max(height // 3, 1)]
        room = max(height - 1 - len(foot), 0)
        body = self.page.draw(width, room)[:room]
        foot = foot if self._message or self._prompt else self._foot(width)
        return [self._head(width), *body, *[[]] * (room - len(body)), *foot][-height:]

    def close(self) -> None:
        self._job = None
        self.back(1)
        self.library.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self._job = None
            self.say(
                f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error), "red"
            )

    def _start(self, job: Iterator[None]) -> None:
        self._job = job
        self._advance(job)

    def _advance(self, job: Iterator[None]) -> None:
        deadline = time.monotonic() + SLICE / 4
        for _ in job:
            if time.monotonic() > deadline:
                return
        self._job = None

    def _drop_what_is_gone(self) -> None:
        for depth, page in enumerate(self.pages):
            if page.session is not None and page.session not in self.library.runs:
                self._job = None
                self.back(depth)
                self.sessions.refresh()
                return

    def _anywhere(self, key: str) -> None:
        page, session = self.page, self.page.session
        if key in ("esc", "q"):
            if page.query and page.esc_clears:
                page.search("")
            else:
                self.running = key != "q" or page is not self.sessions
                self.back()
        elif key in ("/", ":"):
            self._prompt, self._typed = key, page.query if key == "/" and page.esc_clears else ""
        elif key in ("?", "!"):
            shown = help_page(self) if key == "?" else unread_page(self)
            self.back() if page.title == shown.title and page.session is None else self.push(shown)
        elif key == "enter" and isinstance(page, Inspector):
            show_in_stream(self, page.session, page.row)
        elif key == "p":
            self.library.paused = not self.library.paused
        elif key == "w":
            self.show_gateway()
        elif key in self._on_row:
            if session is None or page.row is None:
                raise UserError("That key works on a message; open a session first.")
            self._start(self._on_row[key](self, session, page.row))
        elif key in _SESSION_KEYS and session is not None:
            self._on_session(key, session)

    def _on_session(self, key: str, session: SessionRows) -> None:
        if key in ("c", "s"):
            kind = Capabilities if key == "c" else ToolSummary
            self.back() if isinstance(self.page, kind) else self.push(kind(self, session))
        elif key == "e":
            self._start(actions.save(self, session))
        elif key == "a":
            actions.analyse(self, session)
        elif key == "ctrl-d":
            actions.delete(self, session)
        else:
            self.sessions.refresh()
            if session in self.sessions.items:
                self.sessions.cursor = self.sessions.items.index(session)
            self.sessions.move(1 if key == "]" else -1)
            self.back(1)
            self.sessions.press("enter")

    def _type(self, key: str) -> None:
        if key == "enter":
            if self._prompt == "/":
                self.page.search(self._typed.strip())  # a mistake leaves the text there to be mended
            prompt, self._prompt = self._prompt, ""
            if prompt == ":":
                self._command(*self._typed.split(None, 2) or [""])
        elif key == "esc":
            self._prompt = ""
        elif key == "backspace":
            self._typed = self._typed[:-1]
        elif key in ("ctrl-u", "ctrl-w"):
            self._typed = self._typed.rstrip().rpartition(" ")[0] if key == "ctrl-w" else ""
        elif len(key) == 1 or key.startswith(PASTE):
            self._typed += key.removeprefix(PASTE).replace("\r", " ").replace("\n", " ")[:2000]

    def _command(self, name: str, *rest: str) -> None:
        if name in ("q", "quit"):
            self.running = False
        elif name == "sessions":
            self.back(1)
        elif name in ("gateway", "help"):
            self._anywhere("w" if name == "gateway" else "?")
        elif name == "export":
            if self.page.session is None:
                raise UserError("Choose a session to export first.")
            self._start(actions.save(self, self.page.session, *rest))
        elif name:
            words = " ".join((name, *rest)).lower()
            found = [each for each in self.sessions.source() if words in f"{each.label} {each.id}".lower()]
            if not found:
                raise UserError(f"No command or session is called {name!r}; ? lists the commands.")
            self.back(1)
            show_in_stream(self, found[0])

    def _head(self, width: int) -> Line:
        titles = [self.library.name(page.title) for page in self.pages]
        trail = " > ".join(["mcptaint", *titles][-3 if width >= 100 else -2 :])
        line = spread(
            [(f" {trail}", "bold")],
            [(f"  {text}", style) for text, style in self._notices()] + [(" ", "")],
            width,
        )
        return [(text, f"reverse {style}".strip()) for text, style in line]

    def _notices(self) -> Line:
        library, session = self.library, self.page.session
        notices: Line = [("PAUSED", "bold yellow")] * library.paused
        if (progress := library.progress) is not None:
            notices.append((f"reading {progress:.0%}", ""))
        if session is not None and self.page is not self.sessions:
            run = library.runs[session]
            if run.secrets.progress < 0.99:
                notices.append((f"masking {run.secrets.progress:.0%}", ""))
            if run.too_large and not run.analysis.has_judged(session):
                notices.append(("not analysed (a)", "yellow"))
            elif run.analysis.progress < 0.99 and library.loaded:
                notices.append((f"analysing {run.analysis.progress:.0%}", ""))
        if skips := library.skips:
            unread = sum(not isinstance(skip, Caveat) for skip in skips)
            notices.append((f"{unread:,} not read (!)", "bold red") if unread else ("warning (!)", "yellow"))
        if any(
            source.pipe and source.pipe.ended.is_set() and source.is_followed
            for source in library.sources.values()
        ):
            notices.append(("input ended", ""))
        return notices

    def _foot(self, width: int) -> list[Line]:
        page = self.page
        message = list(wrap(self._message, width)) if self._message else []
        if self._prompt:
            typed = inert(self._typed)[-max(width // (1 if self._typed.isascii() else 2) - 2, 1) :]
            return [[(self._prompt + typed, ""), (" ", "reverse")], *message]
        left = (f"/{page.query}", "cyan") if page.query and page.esc_clears else (page.hints, "dim")
        return message or [spread([left], [(f"  {page.position()}", "")], width)]
