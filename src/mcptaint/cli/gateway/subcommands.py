"""What the `gateway` subcommands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from mcptaint.cli import complain
from mcptaint.cli.durations import duration
from mcptaint.live.gateway.config import NO_SERVERS, Server, Settings

_CONFIG = "the list of servers (default: gateway.json in the state folder, else mcpocket's config.json)"


class Subcommands:
    def __init__(self, parser: argparse.ArgumentParser, *examples: str) -> None:
        parser.epilog = _examples(*examples)
        parser.add_argument("--config", metavar="PATH", help=_CONFIG)
        self._formatter = parser.formatter_class
        self._parsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(
        self, name: str, run: Callable[..., int], *examples: str, server: bool = False, summary: str = ""
    ) -> argparse.ArgumentParser:
        """The summary is by default the docstring of `run`. With `server`, the first argument names one."""
        summary = summary or run.__doc__ or ""
        command = self._parsers.add_parser(
            name,
            help=summary[:1].lower() + summary[1:-1],
            description=summary,
            epilog=_examples(*(f"{name} {example}".rstrip() for example in examples or [""])),
            formatter_class=self._formatter,
            allow_abbrev=False,
        )
        command.add_argument("--config", metavar="PATH", default=argparse.SUPPRESS, help=_CONFIG)
        if server:
            command.add_argument("name", metavar="SERVER")
        command.set_defaults(run=run, parser=command)
        return command

    def add_connecting(self, name: str, run: Callable[..., int]) -> argparse.ArgumentParser:
        """One that connects to a server, or to all."""
        command = self.add(name, run, "", "files")
        command.add_argument("name", nargs="?", metavar="SERVER", help="default: all")
        command.add_argument(
            "--timeout", type=duration, default=30.0, metavar="TIME", help="per request (default: 30s)"
        )
        return command


def chosen_servers(settings: Settings, name: str | None = None) -> list[Server]:
    if not settings.servers:
        complain(f"{settings.path} {NO_SERVERS}")
    return [settings.server(name)] if name else list(settings.servers.values())


def _examples(*lines: str) -> str:
    return "examples:\n" + "\n".join(f"  mcptaint gateway {line}" for line in lines)
