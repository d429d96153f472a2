"""Calls and sources as a person would name them: by URL, path, command or recipient. Nothing here is masked."""

from __future__ import annotations

from mcptaint.provenance.sources import Act, Source
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Argument

# Roles of arguments, from the one that says most about a call. The others follow in the call's own order.
_TELLING = "command code query url recipient input upload path package target amount".split()
_RANKS = {role: rank for rank, role in enumerate(_TELLING)}
SCRIPTS = ("command", "code", "query")
_HOST = pattern(r"(?i)(?:[a-z][a-z0-9+.-]*+://)?(?:[^/\\?#\s]*@)?(\[[^\]]*\]|\$\{[^}]*\}|[^/\\?#:\s]++)")


def arguments_of(act: Act) -> list[Argument]:
    """A call's arguments, the most telling first. A command stands for its words."""
    whole: list[Argument] = []
    scripts: set[str] = set()
    for argument in act.action.arguments:
        if argument.text and argument.role != "ignored" and argument.pointer not in scripts:
            whole.append(argument)
            if argument.role in SCRIPTS:
                scripts.add(argument.pointer)
    return sorted(whole, key=lambda argument: _RANKS.get(argument.role, len(_RANKS)))


def subject_of(source: Source) -> str:
    """The URL, path or command that a result came from, or else what its call asked for."""
    for pointer, role, text in arguments_of(source.act) if source.act else ():
        if role in (*SCRIPTS, "url", "input", "path"):
            return text
        if role != "credential":
            return f"{pointer[1:]}={text}"
    return ""


def destinations_of(act: Act) -> list[str]:
    """The recipients and hosts that a call names."""
    named = [
        host_of(text) if role == "url" else text
        for _, role, text in act.action.arguments
        if role in ("recipient", "url")
    ]
    return [name for name in dict.fromkeys(named) if name]


def host_of(url: str) -> str:
    """The host as a browser reads it, in the URL's own case: a name that carries encoded data can still be masked."""
    found = _HOST.match(url.strip())
    return found[1] if found else ""
