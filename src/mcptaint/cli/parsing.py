"""A command's parser. It raises where argparse would print and exit."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from mcptaint.errors import UserError, suggestion


class _HelpShown(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see `{self.prog} --help`)")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise _HelpShown


def parse(
    name: str, summary: str, configure: Callable[[argparse.ArgumentParser], None], words: list[str]
) -> argparse.Namespace | None:
    """None if the words asked for help, which has then been printed."""
    parser = _Parser(
        f"mcptaint {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=30, width=100),
        allow_abbrev=False,  # an option added later would break the scripts that abbreviate
    )
    configure(parser)
    try:
        args, unknown = parser.parse_known_args(words)
    except _HelpShown:
        return None
    if not unknown:
        return args
    if unknown[0].startswith("--"):
        option, parser = unknown[0].partition("=")[0], getattr(args, "parser", parser)  # a subcommand's
        parser.error(f"unknown option {option}; {suggestion(option, parser._option_string_actions)}")
    # Paths may stand on both sides of an option.
    return parser.parse_intermixed_args(words) if "paths" in args else parser.parse_args(words)
