"""The calls that would let an agent change the hook itself. They are refused, whatever the policy says.

This goes by what a call spells out. A script in a file, or a path that a program computes, is beyond it.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from mcptaint.hook import AGENTS
from mcptaint.hook.places import Places, agent_folder, settings_file
from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import EFFECTS, Action

if TYPE_CHECKING:
    from mcptaint.tools.shell.syntax import Command

_STATE = "touches the hook's state"
_OWN_COMMAND = pattern(
    rf"mcptaint(?:\.exe)?\W{{1,20}}(?:hook\W{{1,20}}(?:(?:un)?install|allow-once|{'|'.join(AGENTS)})"
    r"|gateway\W{1,20}allow-once)\b"
)
_WORD = pattern(r"""[^\s;|&<>()=,`'"\[\]]+""")
# These work in a project's settings too.
_SWITCH = pattern(r"disableAllHooks|hooksConfig|\bhooks\s*=\s*false")
_AGENT_SETTINGS = pattern(rf"\.(?:{'|'.join(AGENTS)})[/\\](?:settings|config)(?:\.local)?\.(?:json|toml)")
_MAX_PATH = 1024


class Protection:
    def __init__(self, places: Places, settings: str, policy_files: Iterable[str], cwd: str) -> None:
        # Codex keeps its trust in a hook, and its switch for all hooks, in config.toml.
        entries = settings, *map(settings_file, AGENTS), os.path.join(agent_folder("codex"), "config.toml")
        kept = {places.folder: _STATE}
        kept |= dict.fromkeys((places.config, *policy_files), "changes the hook's policy")
        kept |= dict.fromkeys(entries, "changes a file that holds the hook's entry")
        if "site-packages" in (package := os.path.dirname(os.path.dirname(__file__))):
            kept[package] = "changes the hook's code"
        self._kept = [(_parts(os.path.realpath(path)), harm) for path, harm in kept.items()]
        self._folders = [os.path.realpath(cwd)] * 2  # where the call starts, and where `cd` has led

    def harm(self, action: Action) -> str:
        """What a call would do to the hook, in words that follow "it", or "" if nothing."""
        return next(filter(None, self._harms(action)), "")

    def _harms(self, action: Action) -> Iterator[str]:
        for _, role, text in action.arguments:
            if role == "command":
                from mcptaint.tools.shell.syntax import TooComplexError, parse

                try:
                    yield from self._of_commands(parse(text))
                except TooComplexError:
                    yield from self._of_code(text)
            elif role == "code":
                yield from self._of_code(text)
            elif role == "path":
                yield self._of_path(text, whole="delete" in action.roles and not _is_script(action))
            elif role not in ("content", "ignored") and self._of_path(text) == _STATE:
                yield _STATE
        if not EFFECTS.isdisjoint(action.roles):
            text = "\n".join(part.text for part in action.arguments if part.role != "ignored")
            if "ooks" in text and _SWITCH.search(text) and _AGENT_SETTINGS.search(text):
                yield "switches hooks off"

    def _of_commands(self, commands: list[Command]) -> Iterator[str]:
        """Each simple command by itself, so that a harmless one may name what its neighbour must not touch."""
        for command in commands:
            for inner in command.inner:
                yield from self._of_commands(inner)
            yield from (self._of_path(target) for sign, target in command.redirects if ">" in sign)
            words = command.words
            if words[:1] in (["cd"], ["pushd"]):
                self._folders[1] = _absolute(words[-1] if words[1:] else "~", self._folders[1])[:_MAX_PATH]
                continue
            mentioned = next(filter(None, self._of_code(" ".join([*words, command.heredoc]))), "")
            if mentioned or any(self._of_path(word, whole=True) for word in words):
                yield from self._of_program(words, mentioned)

    def _of_program(self, words: list[str], mentioned: str) -> Iterator[str]:
        import shlex

        from mcptaint.tools.shell import read_command

        action = read_command(shlex.join(words), "", False)
        if "execute" in action.roles and not action.routine:  # it may do anything with what it is told
            yield mentioned
        taken = set(words[1:-1]) if words[:1] == ["mv"] else set()
        if "delete" in action.roles or "access" in action.roles:
            taken |= {part.text for part in action.arguments if part.role == "path"}
        for word in words:
            harm = self._of_path(word, whole=word in taken)
            yield harm if harm == _STATE or not EFFECTS.isdisjoint(action.roles) else ""
        if words[:1] in (["cp"], ["mv"]):  # into a folder
            yield from (
                self._of_path(os.path.join(words[-1], os.path.basename(word))) for word in words[1:-1]
            )

    def _of_code(self, code: str) -> Iterator[str]:
        if "mcptaint" in code and _OWN_COMMAND.search(code):
            yield "runs one of the hook's own commands"
        yield from (self._of_path(word) for word in set(_WORD.findall(code)) if "/" in word)

    def _of_path(self, path: str, whole: bool = False) -> str:
        """For a path or a glob that is a kept file or lies in one; with `whole`, also for a folder around one."""
        if not path or len(path) > _MAX_PATH or "\0" in path:
            return ""
        for absolute in {_absolute(path, folder) for folder in set(self._folders)}:
            parts = _parts(os.path.realpath(absolute))
            for kept, harm in self._kept:
                if (whole or len(parts) >= len(kept)) and all(map(_fits, kept, parts)):
                    return harm
        return ""


def _is_script(action: Action) -> bool:
    return any(part.role == "command" for part in action.arguments)


def _absolute(path: str, folder: str) -> str:
    return os.path.join(folder, os.path.expanduser(os.path.expandvars(path)))


def _parts(path: str) -> list[str]:
    return path.lower().rstrip(os.sep).split(os.sep)


def _fits(name: str, glob: str) -> bool:
    wild = ("*" in glob or "?" in glob) and glob.startswith(".") == name.startswith(".")  # as in a shell
    return fnmatchcase(name, glob) if wild else name == glob
