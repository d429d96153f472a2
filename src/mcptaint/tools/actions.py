"""What a call does, in terms that do not depend on the tool's name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from mcptaint.events import OUTSIDE, Origin

ROLES = {
    "read": "returns data and changes nothing",
    "search": "sends a query to a search engine",
    "fetch": "opens a URL or resolves a host that the arguments name",
    "send": "delivers data to a recipient or an endpoint",
    "publish": "puts data where others can read it: a comment, a post, a pushed branch",
    "payment": "moves money, buys or books",
    "write": "creates or changes a file or record",
    "delete": "removes or cancels something",
    "access": "changes credentials, membership or permissions",
    "control": "operates a device, service or process, or has some other effect",
    "execute": "runs a shell command or code",
    "query": "runs SQL or another query language",
    "install": "brings in a package or runs downloaded code",
    "persist": "writes agent settings, memory, hooks or start-up files",
    "delegate": "hands work to another agent",
    "internal": "the agent's own bookkeeping",
}
EFFECTS = frozenset(ROLES) - {"read", "search", "delegate", "internal"}
DOWNLOAD = "\0download"  # in place of a path, for bytes that came from the network
RUNS_DOWNLOAD, SENDS_CREDENTIALS = "runs what it downloads", "sends credentials out"

ARGUMENT_ROLES = {
    "recipient": "who receives something: an address, user, channel, phone or account",
    "url": "a URL or host that is contacted",
    "command": "a shell command",
    "code": "source text that an interpreter runs",
    "query": "SQL or another query language",
    "package": "something that is installed",
    "path": "a file that is written, moved or deleted",
    "input": "a file that is read",
    "upload": "a file, or a `$VARIABLE`, whose content leaves with the call",
    "credential": "a password or token",
    "target": "the id or name of what is acted on",
    "amount": "a sum or quantity",
    "content": "free text that is sent or stored",
    "other": "anything else",
    "ignored": "never leaves and has no effect: a description for the screen, text being replaced",
}


class Argument(NamedTuple):
    """One scalar of a call, or one meaningful word of a shell command."""

    pointer: str  # a JSON pointer into the call's arguments
    role: str
    text: str


class Write(NamedTuple):
    """What a call puts into one file."""

    path: str
    sources: tuple[str, ...]  # the files and `$VARIABLES` that the bytes come from, or `DOWNLOAD`
    text: str = ""  # the bytes themselves, where the call spells them out
    appends: bool = False


@dataclass(slots=True)
class Action:
    """What one call does."""

    roles: frozenset[str]
    arguments: list[Argument]
    words: tuple[str, ...]  # what the call does, verb first: ("send", "money"), ("git", "push")
    returns: Origin  # who wrote the result
    reads_credentials: bool = False  # the result is a credentials file, the environment or a secret store
    routine: bool = False  # a command that only inspects, builds, tests or versions the project at hand
    dangers: tuple[str, ...] = ()  # in plain words: "pipes a download into a shell"
    writes: tuple[Write, ...] = ()
    runs: tuple[str, ...] = ()  # the files that it runs as programs

    def absorb(self, part: Action) -> None:
        """Add what a script does."""
        self.roles |= part.roles
        self.arguments += part.arguments
        self.reads_credentials |= part.reads_credentials
        self.dangers += part.dangers
        self.writes += part.writes
        self.runs += part.runs
        if part.returns is OUTSIDE:
            self.returns = OUTSIDE
