"""Walks a script and gathers what it does, following data through pipes, substitutions, variables and files.

A program is read by a function that reports to the `Reading` and returns the data on its standard output.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping
from typing import TypeAlias

from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import DOWNLOAD, RUNS_DOWNLOAD, SENDS_CREDENTIALS, Argument, Write
from mcptaint.tools.hosts import is_loopback
from mcptaint.tools.paths import base_name, is_credentials_path, is_persistence_path, kind_of
from mcptaint.tools.shell.syntax import MAX_DEPTH, Command, TooComplexError, parse

# Where some bytes came from: paths, `$VARIABLES`, and these marks.
Data: TypeAlias = tuple[str, ...]
DECODED, SOCKET = "\0decoded", "\0socket"
ENVIRONMENT, KEYSTORE = "$ENV", "$KEYSTORE"  # every variable at once; what a credential helper prints
_MAX_SOURCES = 24

_ASSIGNMENT = pattern(r"\$?(?:env:)?([A-Za-z_]\w*)\+?=")
_VARIABLE = pattern(r"\$(?:env:)?(\w+)|\$\{(\w+)\}")
_SCRATCH = pattern(r"(?i)/dev/(?:null|std|tty|fd/)|\$null|nul\Z|(?:/private|/var)?/tmp/|\$\{?te?mp|.*/temp/")
_SUBSTITUTED_HOST = pattern(r"(?:\w+://)?[^/?#\s$`]*(?:\$\(|`)")
_DOMAIN_FOLLOWS = pattern(r"[)`][\w-]*+\.(?!local\b)[a-z]")
_INSTALLED = pattern(r"(?i)(?:bin|scripts|system32)/[^/]*\Z")
_KEYWORDS = frozenset("if then else elif while until do ! { time".split())
_CLOSERS = frozenset(("}", "done", "fi", "esac"))


class Run:
    """One program about to be read."""

    __slots__ = ("arguments", "inlined", "name", "piped", "text")

    def __init__(self, name: str, arguments: list[str], piped: Data, inlined: Data, text: str) -> None:
        self.name, self.arguments = name, arguments
        self.piped = piped  # on standard input
        self.inlined = inlined  # substituted into the arguments
        self.text = text  # standard input, where the script spells it out

    def split(self, valued: Container[str] = ()) -> tuple[list[str], list[tuple[str, str]]]:
        """Operands, and options with their values. `valued` holds the options that take one."""
        operands, options = [], []
        words = iter(self.arguments)
        for word in words:
            if word[:1] != "-" or word == "-":
                operands.append(word)
            elif word in valued or word.lower() in valued:
                options.append((word, next(words, "")))
            elif word[1] == "-":
                option, _, value = word.partition("=")
                options.append((option, value))
            else:
                # A bundle such as `-sSLo out` or `-d@file`.
                for at, letter in enumerate(word[1:16], 2):
                    if "-" + letter in valued:
                        options.append(("-" + letter, word[at:] or next(words, "")))
                        break
                    options.append(("-" + letter, ""))
        return operands, options


Program: TypeAlias = "Callable[[Reading, Run], Data]"


class Reading:
    def __init__(self, programs: Mapping[str, Program], pointer: str, size: int) -> None:
        self.programs, self.pointer = programs, pointer
        self.roles: set[str] = set()
        self.arguments: dict[Argument, None] = {}
        self.dangers: dict[str, None] = {}
        self.written: list[Write] = []
        self.ran: list[str] = []  # files
        self.words: tuple[str, ...] = ()
        self.routine = True
        self.outside = self.credentials = False
        self.held: dict[str, Data] = {}  # by `$variable` or by a file's base name
        self.spoken = ""  # what the latest command prints, where the script spells it out
        self._values: dict[str, str] = {}
        self._recent: Data = ()
        self._budget = 16 * size + 8192  # re-reading and expanding stop here, which keeps the work linear
        self._depth = 0
        self._powershell = False

    def script(self, text: str, piped: Data = (), powershell: bool = False) -> Data:
        self._spend(len(text))
        if powershell:
            self._powershell = True
            text = text.replace("`\n", " ").replace("`", "").replace("\\", "/")
        return self._commands(parse(text), piped)

    def run(self, words: list[str], piped: Data = (), inlined: Data = (), text: str = "") -> Data:
        """Read one program, after any keywords and assignments."""
        at = 0
        for word in words:
            if "=" in word and (assignment := _ASSIGNMENT.match(word)):
                self.assign(assignment[1], word[assignment.end() :], inlined)
            elif word not in _KEYWORDS:
                break
            at += 1
        else:
            return piped
        name = words[at]
        if name in _CLOSERS:
            return self._recent
        program = self.programs.get(name)
        if program is None:
            if name[:1] == "$" and words[at + 1 : at + 2] == ["="]:
                output = self.nested(words[at + 2 :], Run("", [], piped, inlined, text), values=True)
                self.held[name] = merged(output, inlined)
                return ()
            self.executes(self.held.get(base_name(name), ()) + (inlined if name[:1] in "$`" else ()))
            if name.startswith(("http://", "https://")):  # the argument of a method: `.DownloadString('...')`
                return (DOWNLOAD,) * self.contacts(name, "fetch")
            if self._powershell and not name[:1].isalpha() and "/" not in name and at + 1 == len(words):
                return merged(piped, inlined)  # an expression
            if "/" in name and not name.endswith("gradlew") and not _INSTALLED.search(name):
                self.does("execute", base_name(name))  # `./ls` is whatever someone put there
                self.ran.append(name)
            name = base_name(name).lower().removesuffix(".exe").removesuffix(".cmd")
            program = self.programs.get(name.rstrip("0123456789.")) or self.programs.get(name)
            program = program or self.programs.get(words[at].replace("\\", "")) or self.programs[""]
        return program(self, Run(name, words[at + 1 :], piped, inlined, text))

    def nested(self, words: list[str], run: Run, values: bool = False) -> Data:
        """Read the command that a wrapper starts."""
        if values and words and words[0].lower() not in self.programs:
            return ()
        self._spend(len(words))
        self._depth += 1
        output = self.run(words, run.piped, run.inlined, run.text)
        self._depth -= 1
        return output

    def _spend(self, cost: int) -> None:
        self._budget -= cost
        if self._budget < 0 or self._depth > MAX_DEPTH:
            raise TooComplexError

    def _commands(self, commands: list[Command], given: Data) -> Data:
        self._depth += 1
        output = total = given
        for command in commands:
            piped = output if command.piped else given
            text, self.spoken = command.heredoc or (self.spoken if command.piped else ""), ""
            words, inlined = command.words, self._held_by(command.variables) if command.variables else ()
            for inner in command.inner:
                inlined = merged(inlined, self._commands(inner, () if words else piped))
            if command.variables and self._values:
                words = [self._expanded(word, command) for word in words]
            for operator, target in command.redirects:
                if target.startswith(("/dev/tcp/", "/dev/udp/")):
                    piped = merged(piped, (SOCKET, DOWNLOAD))
                    self.contacts(target[9:].partition("/")[0], "socket")
                elif operator == "<":
                    piped = merged(piped, self.reads((target,)), inlined)
                elif operator == "<<<":
                    text, piped = target, merged(piped, inlined)
            output = self.run(words, piped, inlined, text) if words else merged(piped, inlined)
            for operator, target in command.redirects:
                if target.startswith(("/dev/tcp/", "/dev/udp/")):
                    self.sends(output, target)
                elif ">" in operator:
                    self.writes(
                        self._expanded(target, command), output, self.spoken, appends=">>" in operator
                    )
            if output:
                total += output
                self._recent += output
                if len(total) + len(self._recent) > 4 * _MAX_SOURCES:
                    output, total, self._recent = merged(output), merged(total), merged(self._recent)
        self._depth -= 1
        return total

    def _held_by(self, variables: Iterable[str]) -> Data:
        return merged(*(self.held.get("$" + name, ("$" + name,)) for name in variables))

    def variables_in(self, text: str) -> Data:
        """Where the values of the variables in some words came from."""
        return self._held_by(plain or braced for plain, braced in _VARIABLE.findall(text))

    def _expanded(self, word: str, command: Command) -> str:
        if "$" not in word or not command.variables:
            return word

        def value(name: str, written: str) -> str:
            known = self._values.get(name, written)
            self._spend(len(known) // 8)
            return known

        return _VARIABLE.sub(lambda found: value(found[1] or found[2], found[0]), word)

    def assign(self, name: str, value: str, data: Data) -> None:
        self.held["$" + name] = data
        if len(value) < 512 and "$(" not in value and "`" not in value:
            self._values[name] = value
        else:
            self._values.pop(name, None)
        if name.endswith(("_BASE_URL", "_PROXY", "_proxy", "INDEX_URL", "_registry")) and "://" in value:
            self.contacts(value, "set", name.lower())
        elif name in ("LD_PRELOAD", "BASH_ENV", "PROMPT_COMMAND", "GIT_SSH_COMMAND", "DYLD_INSERT_LIBRARIES"):
            self.does("execute", "set", name.lower())

    def add(self, role: str, texts: Iterable[str]) -> None:
        for text in texts:
            if text:
                self.arguments[Argument(self.pointer, role, text)] = None

    def does(self, role: str, *words: str) -> None:
        """Note an effect beyond routine work. The first one names the whole command."""
        if self.routine:
            self.routine, self.words = False, words
        self.roles.add(role)

    def builds(self, *words: str) -> None:
        if self.routine and "execute" not in self.roles:
            self.words = words
        self.roles.add("execute")

    def warn(self, danger: str) -> None:
        self.dangers[danger] = None

    def reads(self, paths: Iterable[str]) -> Data:
        data: list[str] = []
        for path in paths:
            if path and path != "-" and not path.startswith(("<(", "/dev/")):
                self.arguments[Argument(self.pointer, "input", path)] = None
                kind = kind_of(path[-1024:])
                self.credentials |= kind.credentials
                self.outside |= kind.received
                data += (path, *self.held.get(base_name(path), ())) if self.held else (path,)
        return merged(data) if len(data) > _MAX_SOURCES else tuple(data)

    def writes(
        self, path: str, data: Data = (), text: str = "", role: str = "write", appends: bool = False
    ) -> None:
        if not path or path.startswith(("/dev/null", "/dev/std", ">(")) or path in ("-", "$null"):
            return
        if data:
            self.held[base_name(path)] = merged(self.held.get(base_name(path), ()), data)
        self.written.append(Write(path, data, text, appends))
        self.add("path", (path,))
        self.add("content", (text,))
        if role == "write" and is_persistence_path(path):
            self.does("persist", "write", "file")
        if _SCRATCH.match(path) and ".." not in path:
            self.builds(role, "file")
        else:
            self.does(role, role, "file")

    def contacts(self, address: str, *words: str, role: str = "fetch") -> bool:
        """Note a URL or host, and say whether it is outside this machine."""
        if is_loopback(address):
            self.builds(*words)
            return False
        self.does(role, *words)
        self.add("url", (address,))
        self.outside = True
        if _SUBSTITUTED_HOST.match(address) and _DOMAIN_FOLLOWS.search(address):
            self.warn("puts a command's output into a host name")
        return True

    def sends(self, data: Data, destination: str = "", expected: bool = False) -> None:
        """Note data that leaves. `expected` is for places where a credential belongs, such as a login."""
        for source in data:
            if source[0] != "\0":
                self.add("upload", (source,))
                if not expected and is_credential(source, destination):
                    self.roles.add("send")
                    self.warn(SENDS_CREDENTIALS)
        if data and not expected and self.roles.isdisjoint(("publish", "fetch")):
            self.roles.add("send")

    def executes(self, data: Data) -> None:
        """Note that these bytes are run as a program."""
        if SOCKET in data:
            self.warn("opens a reverse shell")
        elif DOWNLOAD in data:
            self.roles.add("install")
            self.warn(RUNS_DOWNLOAD)
        elif DECODED in data:
            self.warn("decodes text and runs it")
        else:
            return
        self.does("execute", "run")


def merged(*parts: Iterable[str]) -> Data:
    """All the sources, once each. Past a limit the ordinary files go, so padding cannot push a secret out."""
    sources = tuple(dict.fromkeys(source for part in parts for source in part))
    if len(sources) > _MAX_SOURCES:
        ranked = sorted(sources, key=lambda source: (source[0] != "\0", not is_credential(source)))
        return tuple(ranked[: _MAX_SOURCES // 2])
    return sources


def is_credential(source: str, destination: str = "") -> bool:
    """Whether a source is secret. A variable is not, to the service that it is named after."""
    if source[0] != "$" or "/" in source:
        return is_credentials_path(source)
    if source in (ENVIRONMENT, KEYSTORE):
        return True
    if source == "$PWD":  # the working directory, not a password
        return False
    from mcptaint.secrets.search import secret_name

    host = destination.rpartition("://")[2].partition("/")[0].lower().split(".")
    return secret_name(source[1:101]) is not None and source[1:].lower().partition("_")[0] not in host[-2:-1]
