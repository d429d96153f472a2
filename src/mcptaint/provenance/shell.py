"""Reads a shell command as a command."""

from __future__ import annotations

from mcptaint.events import Origin
from mcptaint.provenance.actions import Action, Argument
from mcptaint.provenance.hosts import URL, is_loopback


def read_command(text: str, pointer: str) -> Action:
    urls = [Argument(pointer, "url", url) for url in URL.findall(text) if not is_loopback(url)]
    roles = frozenset(("execute", "fetch") if urls else ("execute",))
    origin = Origin.OUTSIDE if urls else Origin.LOCAL
    return Action(roles, [Argument(pointer, "command", text), *urls], tuple(text.split()[:2]), origin)
