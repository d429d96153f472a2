"""The command line. Only the chosen command's module is imported, and no failure ends as a pass.

A command is a module of this package with `configure(parser)` and `run(args) -> int`.
"""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from mcptaint import __version__
from mcptaint.errors import UserError, suggestion
from mcptaint.hook import AGENTS
from mcptaint.text.terminal import safe, safe_lines

COMMANDS = {
    "scan": "analyse session logs and report what blocks",
    "audit": "list what agents sent where, the secrets to rotate, and the attacks, across many sessions",
    "demo": "scan a small built-in session, for a first look",
    "rules": "list the rules, or explain one",
    "trace": "show where a value came from and which calls it reached",
    "pin": "write the tool definitions in logs to a file for review",
    "record": "log the traffic of an MCP server, over stdio or HTTP",
    "check": "gate on the protocol health of recorded MCP traffic",
    "export": "convert a log to JSON, HTML, text, OTLP or the native format, with secrets masked",
    "view": "browse a log or live traffic in the terminal, with findings marked",
    "call": "send one request to an MCP server",
    "gateway": "put many MCP servers behind one, and block hijacked calls",
    "hook": "block hijacked calls inside Claude Code, Codex, Gemini CLI, Copilot CLI or Cursor",
    "eval": "measure precision, recall and false alarms on labelled sessions",
    "completion": "print the completion script for bash, zsh or fish",
}

_LONG_LIVED = ("record", "gateway", "view")

FAILED = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    if sys.stderr is None:  # closed by the shell; `print` would then fall back to standard output
        sys.stderr = io.StringIO()
    if sys.stdout is None:
        complain("error: standard output is closed")
        return FAILED
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = _run(words := list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        if argv is None and _is_agents_event(words):
            os._exit(code)  # the agent waits, and an orderly end of Python adds 4% to its wait
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("MCPTAINT_DEBUG"):
            import traceback

            print(safe_lines(traceback.format_exc()), file=sys.stderr)
        if not isinstance(error, BrokenPipeError):
            complain(f"error: {_describe(error)}")
        _abandon_output()
        return FAILED
    return code


def complain(message: str) -> None:
    """Say something on standard error, where it never mixes with a report."""
    with suppress(OSError):
        print(f"mcptaint: {safe(message)}", file=sys.stderr)


def _run(argv: list[str]) -> int:
    name, *rest = argv or [""]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("--version", "-V"):
        print(f"mcptaint {__version__}")
        return 0
    if name in ("", "help", "--help", "-h"):
        print(_overview(), file=sys.stdout if name else sys.stderr)
        return 0 if name else FAILED
    if name not in COMMANDS:
        hint = f"to scan it, run `mcptaint scan {name}`" if os.path.exists(name) else None
        raise UserError(f"unknown command {name!r}; {hint or suggestion(name, COMMANDS)}")
    if name not in _LONG_LIVED:
        _collect_rarely()
    if _is_agents_event([name, *rest]):
        from mcptaint.hook import entry

        return entry.main(rest)

    from mcptaint.cli.parsing import parse

    command = import_module(f"{__name__}.{name}")
    args = parse(name, COMMANDS[name], command.configure, rest)
    try:
        return 0 if args is None else int(command.run(args))
    except SystemExit:  # a user's rule must not choose the exit code
        if name in _LONG_LIVED:  # the gateway ends this way on a signal
            raise
        raise UserError("a rule tried to end the program, so the scan did not finish") from None


def _is_agents_event(argv: list[str]) -> bool:
    return (
        len(argv) > 1
        and argv[0] == "hook"
        and argv[1] in AGENTS
        and "--help" not in argv
        and "-h" not in argv
    )


def _collect_rarely() -> None:
    """Reading logs makes many objects and few cycles. Rarer rounds than this saved no time and kept 40 MB more."""
    gc.set_threshold(25_000)
    atexit.register(gc.freeze)  # spares the rounds at exit, which walk every module


def _overview() -> str:
    commands = "".join(f"  {name:<12}{summary}\n" for name, summary in COMMANDS.items())
    return (
        "usage: mcptaint COMMAND [options]\n\n"
        "Did something an AI agent read make it act, leak or execute against its user?\n\n"
        f"commands:\n{commands}\n"
        "Start with `mcptaint demo`. `mcptaint COMMAND --help` has options and examples;\n"
        "`mcptaint --version` prints the version."
    )


def _describe(error: Exception) -> str:
    from mcptaint.rules.api import RuleError

    if isinstance(error, UserError | RuleError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    # The exception's own text could quote a log, and so a secret.
    return f"unexpected {type(error).__name__}; set MCPTAINT_DEBUG=1 to see where"


def _abandon_output() -> None:
    """Drop output that cannot be written, or Python tries again at exit and changes the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
