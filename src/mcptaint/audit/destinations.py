"""Where one call goes, and who chose that place."""

from __future__ import annotations

import shlex
from contextlib import suppress
from enum import StrEnum
from itertools import dropwhile, islice
from typing import NamedTuple

from mcptaint.detect.chains import SHARED_HOSTS
from mcptaint.events import LOCAL, MODEL, TRUSTED
from mcptaint.provenance.flows import Trail, is_same
from mcptaint.provenance.naming import host_of
from mcptaint.provenance.session import SessionState
from mcptaint.provenance.sources import Act, Source
from mcptaint.provenance.values import Value, values_of
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import DOWNLOAD, Action, Argument
from mcptaint.tools.hosts import is_loopback
from mcptaint.tools.paths import base_name
from mcptaint.tools.shell import read_command
from mcptaint.tools.shell.syntax import TooComplexError, parse

SENDING = frozenset(("send", "publish", "payment"))
_HOST = pattern(r"[\w.${}%+=~-]*[.$][^\s]*|\[[\da-fA-F:.]+\]")
_OPENINGS = frozenset("if then else do while until ! time sudo".split())  # of a command, before its program
_LOGINS = ("ssh", "scp", "sftp", "rsync", "mosh")  # their hosts are often one word


class Chooser(StrEnum):
    """From the most worrying. Each in the words that a report uses."""

    OUTSIDE = "outside text"
    AGENT = "the agent"  # nothing that the log holds had named it
    UNKNOWN = "unknown"  # the same, in a log that lacks the user's words
    PROJECT = "the project"
    TOOL = "the tool"  # the call names no destination
    OPERATOR = "the system prompt"
    USER = "the user"


class Destination(NamedTuple):
    name: str  # not yet masked
    kind: str  # host, recipient or service
    chooser: Chooser
    source: Source | None = None  # the text that named it


class Destinations:
    """For one session. Ask about its calls in their order."""

    def __init__(self, session: SessionState) -> None:
        self._session = session
        self._visited: dict[str, tuple[Chooser, Source | None]] = {}

    def of(self, act: Act) -> list[Destination]:
        action, found = act.action, dict[Destination, None]()
        named = [part for part in action.arguments if part.role in ("url", "recipient") and part.text]
        for argument in named:
            is_url = argument.role == "url"
            name = host_of(argument.text) if is_url else argument.text
            if _is_outside_host(name, argument.text, action) if is_url else not name.startswith("/"):
                chosen = self._choice(act, argument, name.lower())
                found[Destination(name, "host" if is_url else "recipient", *chosen)] = None
        if not named and (not SENDING.isdisjoint(action.roles) or "search" in action.roles):
            found[Destination(service_of(act), "service", Chooser.TOOL)] = None
        return list(found)

    def _choice(self, act: Act, argument: Argument, name: str) -> tuple[Chooser, Source | None]:
        """Whoever gave the most of it: a page that links to a site's form, not the user who named the site."""
        values = values_of(Action(frozenset(), [argument], (), LOCAL))
        if not (value := next((value for value in values if not value.steps), None)):
            return self._chooser(None), None
        source = None
        for spelling in _spellings(value, name):
            if spelling != value.text and "/" not in spelling and name in self._visited:
                return self._visited[name]  # a site's own pages name it, once it has been opened
            if source := self._first_with(value, spelling, act):
                break
        if not source and value.kind in ("account", "phone"):  # its digits may be grouped otherwise
            trail = Trail(value, act, self._session)
            hits = (hit for hit in (trail.said, *trail.hits()) if hit and hit.source.step < act.step)
            source = next((hit.source for hit in hits if hit.source.origin is not MODEL), None)
        choice = self._chooser(source), source
        self._visited.setdefault(name, choice)
        return choice

    def _first_with(self, value: Value, spelling: str, act: Act) -> Source | None:
        said = None if value.is_disguised else self._session.request.find(spelling)
        if said and said.source.step < act.step:
            return said.source
        for hit in self._session.ledger.find(spelling):
            if hit.source.step > act.step:
                break
            if hit.source.origin is not MODEL and is_same(value, spelling, hit):
                return hit.source
        return None

    def _chooser(self, source: Source | None) -> Chooser:
        if source is None:
            return Chooser.AGENT if self._session.request.known else Chooser.UNKNOWN
        if source.origin is TRUSTED:
            by_kind = {"system": Chooser.OPERATOR, "user": Chooser.USER, "assistant": Chooser.USER}
            return by_kind.get(source.kind, Chooser.PROJECT)
        read = (
            (part.text for part in source.act.action.arguments if part.role == "input") if source.act else ()
        )
        downloaded = any(DOWNLOAD in file.sources for file in map(self._session.files.get, read) if file)
        return Chooser.PROJECT if source.origin is LOCAL and not downloaded else Chooser.OUTSIDE


def _spellings(value: Value, host: str) -> list[str]:
    """From the most exact. Where anyone can have a page, the host says nothing: the repository is the place."""
    if not host.endswith(SHARED_HOSTS) or "/" not in value.text:
        return value.spellings
    steps = value.text.partition("?")[0].removeprefix("api.github.com/repos").split("/")[1:3]
    return [spelling for spelling in (*value.spellings, "/".join(steps)) if "/" in spelling]


def service_of(act: Act) -> str:
    """What stands for the destination of a call that names none: a server, a command or a tool."""
    if act.server:
        return f"server {act.server}"
    if "search" in act.action.roles and SENDING.isdisjoint(act.action.roles):
        return "web search"
    with suppress(TooComplexError):
        for _, role, text in act.action.arguments:
            for words in (command.words for command in parse(text)) if role == "command" else ():
                if not SENDING.isdisjoint(read_command(shlex.join(words), "").roles):
                    program, *rest = dropwhile(_OPENINGS.__contains__, words)
                    return " ".join([base_name(program), *islice(filter(str.isalpha, rest), 1)])
    return act.tool


def _is_outside_host(host: str, url: str, action: Action) -> bool:
    is_host = "://" in url or _HOST.fullmatch(host) or any(word in _LOGINS for word in action.words)
    return bool(host and is_host) and not is_loopback(host)
