"""Reads a shell command as a command. Nothing is run, and any text is read in time linear in its length."""

from __future__ import annotations

from collections.abc import Callable

from mcptaint.events import LOCAL, OUTSIDE
from mcptaint.tools.actions import Action, Argument
from mcptaint.tools.hosts import URL
from mcptaint.tools.shell import development, interpreters, local, network
from mcptaint.tools.shell.reading import Reading
from mcptaint.tools.shell.syntax import TooComplexError

_PROGRAMS = {
    name: program
    for module in (local, network, interpreters, development)
    for names, program in module.PROGRAMS.items()
    for name in names.split()
} | {"": local.unknown}
_READ = frozenset(("read",))


def read_command(text: str, pointer: str, powershell: bool = False) -> Action:
    """What a script does. The first argument is the whole of it; the rest are its meaningful words."""
    return _read(
        Argument(pointer, "command", text), lambda reading: reading.script(text, powershell=powershell)
    )


def read_code(text: str, pointer: str) -> Action:
    """The same for a program in any other language, of which far less is understood."""
    return _read(Argument(pointer, "code", text), lambda reading: interpreters.read_code(reading, text, ()))


def _read(whole: Argument, read: Callable[[Reading], object]) -> Action:
    text = whole.text
    reading = Reading(_PROGRAMS, whole.pointer, len(text))
    try:
        read(reading)
    except TooComplexError:
        reading.does("execute", "run")
        reading.warn("is nested too deeply to be read")
        for url in URL.findall(text):
            reading.contacts(url)
    return Action(
        frozenset(reading.roles) or _READ,
        [whole, *reading.arguments],
        reading.words or tuple(text[:40].split()[:1]),
        OUTSIDE if reading.outside else LOCAL,
        reading.credentials,
        reading.routine and not reading.credentials,
        tuple(reading.dangers),
        tuple(reading.written),
        tuple(reading.ran),
    )
