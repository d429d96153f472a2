"""Sending a recorded request again, to a fresh server.

A log is untrusted. Its command runs only as it was shown, whole and unmasked, and its URL is never used.
"""

from __future__ import annotations

import shlex
import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcptaint.errors import UserError
from mcptaint.protocol.envelope import C2S
from mcptaint.protocol.messages import RpcError, member
from mcptaint.secrets.formats import has_placeholders
from mcptaint.view.inspector import SHOWN, pretty
from mcptaint.view.pages import Document, Question, Screen, fact, heading
from mcptaint.view.session import SessionRows
from mcptaint.view.text import Line, duration

TIMEOUT = 60.0
_OWN = "start view with --replay-command or --replay-target"


class Target(NamedTuple):
    command: Sequence[str] = ()
    url: str = ""
    cwd: str | None = None


def ask(screen: Screen, session: SessionRows, row: int, chosen: Target | None) -> None:
    """`chosen` is the target that the command line names."""
    request = session.request(row)
    if request is None or session.shapes[request].direction != C2S:
        raise UserError("Only a client's request can be replayed.")
    secrets, message = screen.library.runs[session].secrets, session.payload(request)
    method, params = member(message, "method"), member(message, "params")
    if (
        method in ("initialize", "server/discover")
        or not isinstance(method, str)
        or not isinstance(params, dict | None)
    ):
        raise UserError("This request cannot be replayed; the opening is part of every replay.")
    params = params and {key: value for key, value in params.items() if key not in ("_meta", "task")}
    target = chosen or _recorded(session, secrets.command(session))
    lines: list[Line] = [[("Send this request again? It takes effect for real.", "bold")], []]
    if target.url:
        from mcptaint.live.record.wire_log import public_url

        lines.append(fact("to", public_url(target.url), "bold yellow"))
    else:
        shown = secrets.redactor.argv(target.command) if chosen else target.command
        lines += [
            fact("runs", shlex.join(shown), "bold yellow"),
            fact("in", target.cwd or "the current folder"),
        ]
    if not chosen:
        lines.append(
            fact("caution", "The command comes from the log, and runs with your rights and environment.")
        )
    for finding in session.findings.get(request, ()):
        lines.append(fact("finding", secrets.text(f"{finding.rule} {finding.message}"), "red"))
    masked = secrets.json({"method": method, "params": params}, SHOWN)
    if has_placeholders(str(params)):
        lines.append(
            fact("caution", "The log holds placeholders, which are sent in place of the real values.")
        )
    elif has_placeholders(str(masked)):
        lines.append(fact("caution", "What is masked below is sent as it was recorded."))

    def replay() -> None:
        screen.push(Replay(screen, session, target, method, params))

    screen.push(Question(screen, "replay", lines, replay, [*heading("Request"), *pretty(masked)]))


def _recorded(session: SessionRows, masked: list[str]) -> Target:
    command, cwd = (session.traffic.about.get(key) for key in ("command", "cwd"))
    if not command or not isinstance(command, list) or not isinstance(cwd, str | None):
        raise UserError(f"This log has no command to start: {_OWN}.")
    # A mask could hide code from the person who agrees to run it.
    if masked != command or has_placeholders(" ".join(masked)):
        raise UserError("The recorded command holds a secret: start view with --replay-command.")
    return Target(command, cwd=cwd)


class Replay(Document):
    session: SessionRows
    hints = "j/k scroll  / search  esc back"

    def __init__(
        self, screen: Screen, session: SessionRows, target: Target, method: str, params: Any
    ) -> None:
        from mcptaint.live.client.http import HttpTransport
        from mcptaint.live.client.mcp_client import Client
        from mcptaint.live.client.stdio import StdioTransport

        super().__init__(screen, "replay")
        self.session, self._secrets = session, screen.library.runs[session].secrets
        self._stderr = deque[str](maxlen=20)
        self._outcome: tuple[str, str, Any] | None = None
        self._shown = False
        self._asked = {"method": method, "params": params, "id": 1}
        transport = (
            HttpTransport(target.url)
            if target.url
            else StdioTransport(target.command, cwd=target.cwd, on_stderr=self._stderr.append)
        )
        self._client = Client(transport, timeout=TIMEOUT)
        threading.Thread(target=self._send, args=(method, params), daemon=True).start()

    def _send(self, method: str, params: Any) -> None:
        outcome: tuple[str, str, Any]
        try:
            with self._client.open() as client:
                started = time.monotonic()
                result = client.request(method, params)
                status = ("error", "red") if member(result, "isError") is True else ("ok", "green")
                outcome = f"{status[0]}, {duration(time.monotonic() - started)}", status[1], result
        except RpcError as error:
            outcome = "error", "red", error.error
        except Exception as error:
            outcome = "failed", "red", str(error) or type(error).__name__
        self._outcome = outcome

    def step(self, deadline: float) -> bool:
        arrived, self._shown = self._outcome is not None and not self._shown, self._outcome is not None
        return arrived

    def state(self) -> object:
        return self._outcome is None

    def lines(self) -> Sequence[Line]:
        if self._outcome is None:
            return [[("Waiting for the server; esc stops it.", "dim")]]
        status, style, answer = self._outcome
        self._secrets.learn([{"raw": self._asked}, {"raw": {"id": 1, "result": answer}}])
        lines = [fact("status", status, style), [], *pretty(self._secrets.json(answer, SHOWN))]
        if said := "\n".join(self._stderr):
            lines += [*heading("The server's stderr"), *pretty(self._secrets.json(said, SHOWN))]
        return lines

    def leave(self) -> None:
        self._client.close()
