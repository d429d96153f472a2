"""What can be done with the session and the row under the cursor, on whichever page."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from threading import Thread

from mcptaint.errors import UserError, suggestion
from mcptaint.events import Event
from mcptaint.files import same_file, write_atomically
from mcptaint.live.state import make_private, sessions_folder, state_folder
from mcptaint.readers import SessionId
from mcptaint.readers.skips import Caveat
from mcptaint.text.terminal import count
from mcptaint.traffic.exports import TYPES, export_traffic
from mcptaint.traffic.exports.jsonl import convert
from mcptaint.view import replay
from mcptaint.view.inspector import Inspector
from mcptaint.view.overviews import Origins, show_origin
from mcptaint.view.pages import Question, Screen, fact
from mcptaint.view.session import SessionRows
from mcptaint.view.stream import show_in_stream
from mcptaint.view.timeline import Timeline

COPY_LIMIT = 750_000  # bytes; tmux and several terminals drop a sequence of more than 1 MiB
_EXPORTING = "Exporting; esc cancels."


def _masked(screen: Screen, session: SessionRows, row: int) -> Iterator[None]:
    while not screen.library.runs[session].secrets.is_ready(session, row):
        screen.say("Looking for secrets first; esc cancels.")
        yield


def copy(screen: Screen, session: SessionRows, row: int) -> Iterator[None]:
    yield from _masked(screen, session, row)
    payload = screen.library.runs[session].secrets.json(session.payload(row), sys.maxsize)
    text = payload if isinstance(payload, str) else json.dumps(payload, indent=2, ensure_ascii=False)
    # Pasted into a shell, a control character could end the paste and run what follows.
    text = "".join(
        char if char.isprintable() or char in "\n\t" else json.dumps(char)[1:-1]
        for char in text[: COPY_LIMIT + 1]
    )
    text = text.replace("\x7f", "\\u007f")
    if len(text.encode()) > COPY_LIMIT:
        raise UserError("This message is too large for a terminal's clipboard; e exports the session.")
    screen.clipboard = text
    screen.say(f"Sent {count(len(text), 'character')} to the terminal's clipboard, with secrets masked.")


def origin(screen: Screen, session: SessionRows, row: int) -> Iterator[None]:
    run, request = screen.library.runs[session], session.request(row)
    if row not in session.findings and request is None:
        raise UserError("Origins are those of a call's arguments; move to a call first.")
    row = row if request is None else request
    while run.too_large or (origins := run.analysis.origins(session, row)) is None:
        if run.too_large:
            raise UserError("This session is too large to be analysed unasked; a analyses it.")
        screen.say("Tracing the arguments; esc cancels.")
        yield
    yield from _masked(screen, session, row)
    screen.say("" if origins else "No value of this message was seen earlier in the session.")
    if len({(each.session, each.row) for each in origins}) > 1:
        screen.push(Origins(screen, origins))
    elif origins:
        show_origin(screen, origins[0])


def pair(screen: Screen, session: SessionRows, row: int) -> Iterator[None]:
    if (other := session.partner(row)) is None:
        raise UserError("This message has no other half in the log.")
    if isinstance(screen.page, Inspector):
        screen.back()
        screen.push(Inspector(screen, session, other))
    else:
        show_in_stream(screen, session, other)
    yield from ()


def ask_replay(
    screen: Screen, session: SessionRows, row: int, target: replay.Target | None
) -> Iterator[None]:
    yield from _masked(screen, session, row)
    screen.say("")
    replay.ask(screen, session, row, target)


def analyse(screen: Screen, session: SessionRows) -> None:
    run = screen.library.runs[session]
    screen.say(
        "Analysing; this keeps the session's text in memory."
        if run.too_large
        else "This session is analysed unasked."
    )
    screen.library.force(run)


def delete(screen: Screen, session: SessionRows) -> None:
    library = screen.library
    source = library.sources[session.path]
    if not same_file(os.path.dirname(os.path.abspath(session.file)), sessions_folder()):
        raise UserError("Only recordings in the state folder are deleted from here.")

    def agreed() -> None:
        os.unlink(session.file)
        library.remove(source)
        screen.say(f"Deleted {library.name(session.path)}")

    names = ", ".join(library.name(each.name) for each in source.sessions)
    lines = [[("Delete this recording for good?", "bold")], [], fact("file", library.name(session.path))]
    lines += [
        fact("holds", names),
        fact("caution", "A recorder that is still running loses all that follows too."),
    ]
    screen.push(Question(screen, "delete", lines, agreed))


def save(screen: Screen, session: SessionRows, type: str = "html", path: str = "") -> Iterator[None]:
    """Export a session, or as `jsonl` its whole run, which is what scans to the same findings."""
    if type not in TYPES:
        raise UserError(f"No type of export is called {type!r}; {suggestion(type, TYPES)}")
    library, run = screen.library, screen.library.runs[session]
    if not (path := os.path.expanduser(path)):
        name = re.sub(r"[^\w.-]+", "-", library.name(session.name), flags=re.ASCII).strip(".-")[-60:]
        stem = (
            make_private(state_folder() / "exports") / f"{name or 'session'}-{time.strftime('%Y%m%d-%H%M%S')}"
        )
        path = f"{stem}{TYPES[type]}"
    if os.path.lexists(path):
        raise UserError(f"{path} exists; choose another name.")
    while not library.is_searched:
        screen.say(_EXPORTING)
        yield
    screen.say(_EXPORTING)
    sessions = list(run.sessions) if type == "jsonl" else [session]
    skips = {skip: None for each in sessions for skip in library.sources[each.path].skips}
    redactor, policy = run.secrets.redactor, library.config.policy
    if type == "jsonl":
        timeline, events = Timeline(sessions, skips), list[Event]()
        while taken := timeline.advance():
            events += [event for _, _, event in taken[2]]
            yield
        identity = SessionId(session.run or session.id, session.path, 0)
        task = _in_background(lambda: convert([(identity, events), *skips], redactor, policy)[0])
    else:
        entries = [(session.path, 0, session.opening)] if session.opening else []
        rows = [row for row in range(len(session)) if not session.shapes[row].part]
        for row, envelope in zip(rows, session.envelopes(rows), strict=True):
            if not envelope:
                raise UserError("The log has been changed or deleted since it was opened.")
            entries.append((session.path, session.lines[row], envelope))
            yield
        task = _in_background(lambda: export_traffic([*entries, *skips], type, redactor, policy).text)
    while not task.done():
        yield
    if (text := task.result()) is None:
        raise UserError("This session holds nothing to export.")
    write_atomically(path, text, mode=0o600)
    partial = any(not isinstance(skip, Caveat) for skip in skips)
    screen.say(f"Exported{' what was readable' * partial} to {path}")


def _in_background(work: Callable[[], str | None]) -> Future[str | None]:
    """On a daemon thread, unlike an executor's, so that quitting does not wait for it."""
    future: Future[str | None] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
