"""`mcptaint hook AGENT`: a payload in, at most one JSON object out, and always exit code 0.

Agents read any other outcome in their own ways, and most of them run the call. So whatever goes wrong here, even
a mistyped option, ends as a refusal of the call, or for other events as a mark of the loss.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from mcptaint.errors import UserError
from mcptaint.hook.dialects import CALL, DIALECTS, Payload
from mcptaint.hook.places import Places, settings_file
from mcptaint.text.terminal import safe

if TYPE_CHECKING:
    from mcptaint.hook.journal import Journal

DEADLINE = 20  # seconds. The agent's own timeout, after which it would run the call, is set well above this.
_VALUED = ("--event", "--state", "--config", "--settings")


def main(argv: Sequence[str]) -> int:
    run = _Run(argv)
    with _deadline(lambda: _print(run.fail(f"it took longer than {DEADLINE} seconds"))):
        try:
            answer = run.answer()
        except (Exception, KeyboardInterrupt) as error:
            answer = run.fail(_describe(error))
    _print(answer)
    return 0


class _Run:
    def __init__(self, argv: Sequence[str]) -> None:
        self.dialect = DIALECTS[argv[0]]
        self.options: dict[str, str] = {}
        self.mistakes: list[str] = []
        self.journal: Journal | None = None
        # By hand, since argparse would exit with 2, and costs a tenth of the whole run.
        words = iter(argv[1:])
        for word in words:
            name, equals, value = word.partition("=")
            if name in _VALUED and (value := value if equals else next(words, "")):
                self.options[name] = value
            elif word == "--monitor":
                self.options[word] = ""
            elif not word.startswith("-") and "--event" not in self.options:
                self.options["--event"] = word
            else:
                self.mistakes.append(name)
        self.event = self.options.get("--event", "")
        self.monitor = "--monitor" in self.options

    def places(self) -> Places:
        return Places(self.options.get("--state"), self.options.get("--config"))

    def answer(self) -> Payload | None:
        dialect, payload = self.dialect, _read_payload()
        self.event = self.event or dialect.event_name(payload)
        if not self.event and "tool_name" in payload:
            raise UserError("the agent's event has no name")
        # Cursor also runs the hooks that it finds in Claude Code's settings. It has an entry of its own.
        if "cursor_version" in payload and dialect.name != "cursor":
            return None
        if not (stage := dialect.stage(self.event)):
            return dialect.passing(self.event)

        from mcptaint.hook.handling import handle
        from mcptaint.hook.journal import journal_of

        self.journal = journal_of(
            self.places(), dialect.name, dialect.session(payload), dialect.subagent(payload)
        )
        if self.mistakes:
            raise UserError(f"its entry has the unknown or incomplete option {self.mistakes[0]}")
        settings = self.options.get("--settings") or settings_file(dialect.name)
        can_ask = dialect.question(self.event, "") is not None
        stop = handle(dialect, stage, payload, self.journal, settings, self.monitor, can_ask)
        if stop is None:
            return dialect.passing(self.event)
        return dialect.question(self.event, stop.reason) if stop.asks else dialect.refusal(stop.reason)

    def fail(self, why: str) -> Payload | None:
        """An event whose name cannot be told may be a call."""
        stage = self.dialect.stage(self.event) if self.event else CALL
        if stage and (stage != CALL or not self.event):
            with suppress(Exception):
                self._mark_loss()
        if stage == CALL and not self.monitor:
            return self.dialect.refusal(
                f"mcptaint could not check this call, so it did not run: {why}. Tell the user. A new session may "
                "help. In their own terminal, `mcptaint hook status` tests the hook, and `mcptaint hook uninstall` "
                "removes it."
            )
        with suppress(Exception):
            print(f"mcptaint: the hook failed: {safe(why)}", file=sys.stderr)
        return self.dialect.passing(self.event)

    def _mark_loss(self) -> None:
        from mcptaint.hook.journal import mark_recent_sessions

        if self.journal:
            self.journal.mark_gap()
        else:
            mark_recent_sessions(self.places(), self.dialect.name)


def _read_payload() -> Payload:
    if sys.stdin.isatty():
        raise UserError(
            "an agent runs this command with an event on standard input; see `mcptaint hook --help`"
        )
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        payload = None
    if type(payload) is not dict:
        raise UserError("the agent's event is not a JSON object that can be read")
    return payload


def _describe(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if os.environ.get("MCPTAINT_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return f"unexpected {type(error).__name__}"  # its own text could quote the session


def _print(answer: Payload | None) -> None:
    if answer is not None:
        print(json.dumps(answer), flush=True)


@contextmanager
def _deadline(last_words: Callable[[], None]) -> Iterator[None]:
    """Ends the process, which is as safe as a kill. An exception could be caught on its way up."""

    def expire(*_: object) -> None:
        try:
            last_words()
        finally:
            os._exit(0)

    if sys.platform == "win32":
        from threading import Timer

        (timer := Timer(DEADLINE, expire)).start()
        yield
        timer.cancel()
    else:  # unlike a thread, a signal also interrupts a regular expression
        signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, DEADLINE)
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)
