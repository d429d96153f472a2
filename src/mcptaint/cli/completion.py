"""`mcptaint completion SHELL`: what the parsers accept, written as a script for that shell."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from importlib import import_module

from mcptaint.cli import COMMANDS
from mcptaint.cli.completion_scripts import SCRIPTS, Command, Option, Values
from mcptaint.hook import AGENTS
from mcptaint.rules import DEFAULT_RULES

_FILES = re.compile(r"\b(?:FILE|PATH|LOG|CORPUS|DIR|FOLDER|CMD|COMMAND)S?\b")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=tuple(SCRIPTS), metavar="SHELL", help=", ".join(SCRIPTS))
    parser.epilog = """\
examples:
  eval "$(mcptaint completion bash)"     in this shell only; the same for zsh
  mcptaint completion fish | source

To keep it, save the script in a folder that your shell reads, and again after an upgrade:
  mcptaint completion bash > ~/.local/share/bash-completion/completions/mcptaint
  mcptaint completion zsh > ~/.zfunc/_mcptaint     with fpath+=(~/.zfunc) before compinit
  mcptaint completion fish > ~/.config/fish/completions/mcptaint.fish"""


def run(args: argparse.Namespace) -> int:
    print("\n".join(SCRIPTS[args.shell](list(_commands("mcptaint", _whole_parser())))))
    return 0


def _whole_parser() -> argparse.ArgumentParser:
    """Every command under one parser. A run builds only the parser of its own command."""
    root = argparse.ArgumentParser()
    root.add_argument("-V", "--version", action="store_true", help="print the version")
    commands = root.add_subparsers()
    for name, summary in COMMANDS.items():
        import_module(f"mcptaint.cli.{name}").configure(commands.add_parser(name, help=summary))
    commands.add_parser("help", help="show the options of a command").add_argument("name", choices=COMMANDS)
    return root


def _commands(path: str, parser: argparse.ArgumentParser) -> Iterator[Command]:
    """This command and all below it. argparse has no public way to list what a parser accepts."""
    options, positionals = [], []
    subcommands: dict[str, str] = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            subcommands = {each.dest: _summary(each) for each in action._choices_actions}
            for name in subcommands:
                yield from _commands(f"{path} {name}", action.choices[name])
        elif action.help == argparse.SUPPRESS:
            continue
        elif action.option_strings:
            values = None if action.nargs == 0 else _values(path, action)
            options.append(Option(action.option_strings, _summary(action), values))
        else:
            positionals.append(_values(path, action))
    words = [word for values in positionals for word in values.words]
    yield Command(path, options, Values(words, any(values.files for values in positionals)), subcommands)


def _values(path: str, action: argparse.Action) -> Values:
    if action.dest in ("select", "ignore") or (path, action.dest) == ("mcptaint rules", "id"):
        return Values([rule.id for rule in DEFAULT_RULES], files=False)
    if action.dest == "agents":  # before Python 3.12, a list that may be empty cannot have `choices`
        return Values(list(AGENTS), files=False)
    if action.choices:
        return Values([str(choice) for choice in action.choices], files=False)
    return Values([], files=bool(_FILES.search(str(action.metavar or action.dest.upper()))))


def _summary(action: argparse.Action) -> str:
    """The help up to its first aside, since a menu has little room."""
    text = " ".join((action.help or "").split()).replace("%%", "%")
    return re.split(r"(?:^| )\(|; ", text)[0]
