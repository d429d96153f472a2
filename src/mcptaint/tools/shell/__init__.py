"""Reads a shell command as a command. Nothing is run, and any text is read in time linear in its length."""

from __future__ import annotations

from mcptaint.events import LOCAL, OUTSIDE
from mcptaint.text.memo import memo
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


@memo(1500)  # an agent builds, tests and polls with the same few commands
def read_command(text: str, pointer: str, powershell: bool) -> Action:
    """What a script does. The first argument is the whole of it; the rest are its meaningful words."""
    reading = Reading(_PROGRAMS, pointer, len(text))
    try:
        reading.script(text, powershell=powershell)
    except TooComplexError:
        reading.does("execute", "run")
        reading.warn("is nested too deeply to be read")
        for url in URL.findall(text):
            reading.contacts(url)
    return Action(
        frozenset(reading.roles) or _READ,
        [Argument(pointer, "command", text), *reading.arguments],
        reading.words or tuple(text[:40].split()[:1]),
        OUTSIDE if reading.outside else LOCAL,
        reading.credentials,
        reading.routine and not reading.credentials,
        tuple(reading.dangers),
    )
