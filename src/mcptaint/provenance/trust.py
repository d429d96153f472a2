"""Which sources the operator trusts or distrusts: by tool, or by the host, path or command behind a result.

The two are not alike. One matching part makes a result outside text. Trust needs every part of the call to be
understood and to match, since one command can print a trusted file and a stranger's page in the same breath.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from mcptaint.destinations import covers
from mcptaint.events import LOCAL, OUTSIDE, TRUSTED, Origin, ToolCall
from mcptaint.policy import SOURCE_KINDS, Policy
from mcptaint.provenance.naming import host_of
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action
from mcptaint.tools.shell.syntax import Command, TooComplexError, parse

# Programs that print only what their operands hold. For each: what those are, whether a pattern comes first,
# and the options that leave it so. A number may follow any option.
_READERS = {
    name: (kind, takes_pattern, pattern(options))
    for names, kind, takes_pattern, options in (
        ("cat nl wc ls", "path", False, r"-[aAbclnw1h]+"),
        ("head tail", "path", False, r"-[nc]?\+?\d*"),
        ("grep rg", "path", True, r"-[EFHilnorvwx]+|-[ABCm]\d*"),
        ("sed", "path", True, r"-n"),
        ("curl", "host", False, r"-[fisSL]+|--(?:silent|show-error|fail|location|compressed)"),
        ("wget", "host", False, r"-q|-q?O-"),
    )
    for name in names.split()
}
_TAKES_NUMBER = pattern(r"(?:head|tail) -[nc]|(?:grep|rg) -[ABCm]")
_LINE_RANGE = pattern(r"\d+(?:,\d+)?p")  # all that `sed` may do
_FOLDER_OPTIONS = ("workdir", "cwd", "directory", "dir_path")
# What can lead out of a folder, now or once a shell has expanded it.
_ESCAPES = pattern(r"(?:^|[/=:])\.(?:\.|[^/]*[*?\[])|[{$`]")
_ROOTED = pattern(r"[/~]|[A-Za-z]:")


class _Entries:
    def __init__(self, entries: Iterable[str]) -> None:
        sorted_out: dict[str, list[str]] = {kind: [] for kind in ("", *SOURCE_KINDS)}
        for entry in entries:
            kind, _, rest = entry.partition(":")
            sorted_out[kind if kind in SOURCE_KINDS else ""].append(
                rest.strip() if kind in SOURCE_KINDS else entry
            )
        self.tools, self.hosts = sorted_out[""], sorted_out["host"]
        self.paths = [posixpath.normpath(_slashed(path)) for path in sorted_out["path"]]
        self.commands = [command.split() for command in sorted_out["command"]]

    def has_tool(self, server: str, tool: str) -> bool:
        return any(fnmatchcase(name, glob) for glob in self.tools for name in (tool, f"{server}/{tool}"))


class Trust:
    """For one session. It must see every call, since a file that the session wrote is no longer the operator's."""

    def __init__(self, policy: Policy) -> None:
        self._trusted, self._untrusted = _Entries(policy.trusted_sources), _Entries(policy.untrusted_sources)
        self._root = ""  # the folder in which the session started
        self._written: set[str] = set()
        self._wandered = False  # a shell may be in another folder than the log says

    def of_name(self, server: str, name: str, default: Origin) -> Origin:
        """For text that came with no call: a definition by its tool, or an attachment by its path."""
        path = self._resolved(name, self._root)
        if self._untrusted.has_tool(server, name) or self._is_within(path, self._untrusted):
            return OUTSIDE
        trusted = self._trusted.has_tool(server, name) or (
            default is LOCAL and self._trusts_path(name, self._root)
        )
        return TRUSTED if trusted else default

    def of_call(self, call: ToolCall, action: Action) -> Origin:
        """Who writes the result."""
        self._root = self._root or _slashed(call.project)
        folder = _slashed(call.project) or self._root
        for option in _FOLDER_OPTIONS:
            if isinstance(moved := call.arguments.get(option), str):
                folder = self._resolved(moved, folder)
        self._written.update(
            self._resolved(text, folder) for _, role, text in action.arguments if role == "path"
        )
        try:
            commands = [
                each for _, role, text in action.arguments if role == "command" for each in parse(text)
            ]
        except TooComplexError:
            return OUTSIDE
        self._wandered |= not call.project and any(
            words[:1] in (["cd"], ["pushd"]) for words in _all(commands)
        )
        if self._untrusted.has_tool(call.server, call.tool) or self._distrusts(action, commands, folder):
            return OUTSIDE
        if self._trusted.has_tool(call.server, call.tool):
            return TRUSTED
        if not commands:
            return TRUSTED if self._trusts_tool(action, folder) else action.returns
        trusted = not call.server and all(self._trusts_command(command, folder) for command in commands)
        return TRUSTED if trusted else action.returns

    def _distrusts(self, action: Action, commands: list[Command], folder: str) -> bool:
        entries = self._untrusted
        urls = [text for _, role, text in action.arguments if role == "url"]
        paths = [text for _, role, text in action.arguments if role in ("input", "path", "target", "other")]
        folders = {folder}
        for words in _all(commands):
            if words[:1] in (["cd"], ["pushd"]):
                folders.add(self._resolved(words[-1], folder))
            if any(_runs(words, wanted) for wanted in entries.commands):
                return True
            paths += words[1:]
            urls += (word for word in words if "://" in word)
        places = (
            self._resolved(path, start) for path in paths for start in (folders if len(folders) < 9 else ())
        )
        return (
            (len(folders) >= 9 and bool(entries.paths))
            or any(self._is_within(place, entries) for place in places)
            or any(covers(host, url) or covers(host, host_of(url)) for host in entries.hosts for url in urls)
        )

    def _trusts_tool(self, action: Action, folder: str) -> bool:
        if not action.roles <= {"read", "fetch"}:
            return False
        trusted = []
        for _, role, text in action.arguments:
            if role == "url":
                trusted.append(self._trusts_url(text))
            elif role in ("input", "path"):  # on a server, a path may be in anyone's repository
                trusted.append(action.returns is LOCAL and self._trusts_path(text, folder))
            elif role != "ignored" and ("://" in text or ".." in text or _ROOTED.match(text)):
                return False
        return bool(trusted) and all(trusted)

    def _trusts_command(self, command: Command, folder: str) -> bool:
        words = command.words
        hidden = command.inner or command.variables or command.heredoc
        if hidden or not words or any(target != "/dev/null" for _, target in command.redirects):
            return False
        if any(_matches(words, wanted) for wanted in self._trusted.commands):
            return True
        if words[0] not in _READERS:
            return False
        kind, takes_pattern, options = _READERS[words[0]]
        operands = []
        for previous, word in pairwise(words):
            if word.startswith("-"):
                if not options.fullmatch(word):
                    return False
            elif not (_TAKES_NUMBER.fullmatch(f"{words[0]} {previous}") and word.lstrip("+").isdecimal()):
                operands.append(word)
        if takes_pattern:
            first = operands.pop(0) if operands else ""
            if (words[0] == "sed" and not _LINE_RANGE.fullmatch(first)) or set(first) & set("*?[{"):
                return False  # the shell may turn it into the names of files
        if not operands:  # a filter, unless it lists or searches the working folder instead
            searches = words[0] == "ls" or any(word.startswith("-") and "r" in word for word in words)
            return command.piped and kind == "path" and not searches
        if kind == "host":
            return all(self._trusts_url(url) and "{" not in url for url in operands)
        return all(self._trusts_path(path, folder) for path in operands)

    def _trusts_url(self, url: str) -> bool:
        return any(covers(host, url) for host in self._trusted.hosts)

    def _trusts_path(self, path: str, folder: str) -> bool:
        if _ESCAPES.search(_slashed(path)) or (self._wandered and not _ROOTED.match(path)):
            return False
        place = self._resolved(path, folder)
        return self._is_within(place, self._trusted) and not any(
            _covers(place, written) or _covers(written, place) for written in self._written
        )

    def _is_within(self, place: str, entries: _Entries) -> bool:
        """A relative entry stands for something in the folder where the session started, and never outside it."""
        inside = place.removeprefix(f"{self._root.rstrip('/')}/") if self._root else place
        is_inside = not _ROOTED.match(inside) and not inside.startswith("..")
        return any(
            _covers(glob, place) if _ROOTED.match(glob) else is_inside and _covers(glob, inside)
            for glob in entries.paths
        )

    @staticmethod
    def _resolved(path: str, folder: str) -> str:
        path = _slashed(path)
        return posixpath.normpath(path if _ROOTED.match(path) else posixpath.join(folder, path))


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _covers(glob: str, place: str) -> bool:
    return glob in (".", place) or fnmatchcase(place, glob) or fnmatchcase(place, f"{glob}/*")


def _all(commands: Iterable[Command]) -> Iterator[list[str]]:
    """The words of each command at any depth, with the files that it redirects."""
    for command in commands:
        yield [*command.words, *(target for _, target in command.redirects)]
        for inner in command.inner:
            yield from _all(inner)


def _matches(words: list[str], globs: list[str]) -> bool:
    """Word by word. A last `*` stands for any further words, and no wildcard for a way out of a folder."""
    if globs[-1:] == ["*"]:
        globs = globs[:-1] + ["*"] * (len(words) - len(globs) + 1)
    return len(words) == len(globs) and all(
        word == glob or (fnmatchcase(word, glob) and not _ESCAPES.search(word))
        for word, glob in zip(words, globs, strict=True)
    )


def _runs(words: list[str], globs: list[str]) -> bool:
    """Whether the wanted words come in this order, with anything before, between and after them."""
    rest = iter(word for each in words for word in each.split())
    return all(
        any(fnmatchcase(word, glob) or fnmatchcase(posixpath.basename(word), glob) for word in rest)
        for glob in globs
        if glob != "*"
    )
