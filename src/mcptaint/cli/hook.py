"""`mcptaint hook`: what a person runs. An agent's `hook AGENT` goes from `main` straight to `hook.entry`."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

from mcptaint.cli import FAILED, asking, complain
from mcptaint.config.edits import Edit
from mcptaint.errors import UserError, suggestion
from mcptaint.hook import AGENTS, installing, status
from mcptaint.hook.dialects import DIALECTS
from mcptaint.hook.places import Places, settings_file
from mcptaint.hook.session import user_config
from mcptaint.live.approvals import Approvals
from mcptaint.text.terminal import safe, safe_lines

_OPTIONS = {
    "--state": ("DIR", "the state folder (default: $MCPTAINT_HOME, else the platform's usual place)"),
    "--config": ("FILE", "the policy (default: mcptaint.toml in the state folder, if there is one)"),
    "--monitor": ("", "only record, and stop nothing"),
    "--dry-run": ("", "only show the changes"),
    "--event": ("NAME", "the event's name, where the payload has none"),
    "--settings": ("FILE", "the file that holds this entry"),
}
_EXAMPLES = {
    "install": "claude codex --config ~/policy.toml --dry-run",
    "uninstall": "cursor",
    "status": "codex",
    "allow-once": "3fa9c2d1",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _examples(
        "install", "install claude --monitor --state ~/mcptaint", "status", "allow-once"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, summary: str, *options: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        command.epilog = _examples(name, f"{name} {_EXAMPLES.get(name, '--state ~/mcptaint --monitor')}")
        command.set_defaults(parser=command)
        for option in options:
            metavar, meaning = _OPTIONS[option]
            if metavar:
                command.add_argument(option, metavar=metavar, help=meaning)
            else:
                command.add_argument(option, action="store_true", help=meaning)
        return command

    for command, act in (
        (add("install", "add the hook to your agents' settings", *list(_OPTIONS)[:4]), _install),
        (add("uninstall", "take it out again", "--dry-run"), _uninstall),
        (add("status", "test it, and say what stands in its way"), _status),
    ):
        meaning = f"of {', '.join(AGENTS)} (default: those that are present)"
        command.add_argument("agents", nargs="*", metavar="AGENT", help=meaning)
        command.set_defaults(run=act)
    allowing = add("allow-once", "let one blocked call through, the next time it is made", "--state")
    allowing.add_argument("id", nargs="?", metavar="ID", help="from the refusal (default: the latest call)")
    allowing.set_defaults(run=_allow_once)
    for agent in AGENTS:
        summary = f"what {DIALECTS[agent].title} runs, with an event on standard input"
        add(agent, summary, "--event", "--state", "--config", "--settings", "--monitor")


def _examples(*lines: str) -> str:
    return "examples:\n" + "\n".join(f"  mcptaint hook {line}" for line in lines)


def run(args: argparse.Namespace) -> int:
    return int(args.run(args))


def _install(args: argparse.Namespace) -> int:
    places = Places(args.state, args.config)
    user_config(places)  # a broken one would refuse every call

    def install(agent: str) -> str:
        edit = installing.install(agent, places, args.monitor)
        if not edit.changed:
            return f"{edit.path} is up to date"
        if args.dry_run:
            return f"would change {edit.path}\n{edit.diff()}"
        edit.save()
        then = "start Codex and trust the hook with /hooks" if agent == "codex" else "restart the agent"
        return f"installed in {edit.path}; {then}"

    return _for_each(_chosen(args.agents), install)


def _uninstall(args: argparse.Namespace) -> int:
    def uninstall(agent: str) -> str:
        edit = installing.uninstall(agent)
        if not edit.changed:
            return "not installed"
        if args.dry_run:
            return f"would change {edit.path}\n{edit.diff()}"
        edit.save()
        if installing.is_leftover(agent, edit):
            edit.path.unlink()
        return f"removed from {edit.path}"

    return _for_each(_chosen(args.agents), uninstall)


def _status(args: argparse.Namespace) -> int:
    """Exits with 1 if the hook is installed nowhere, not for an agent that was named, or something is in its way."""
    working: list[bool] = []
    journals: dict[str, None] = {}

    def check(agent: str) -> str:
        entries = list(installing.entries(Edit.of(Path(settings_file(agent))).document))
        if not entries:
            working.extend([False] * bool(args.agents))
            return f"not installed; run `mcptaint hook install {agent}`"
        journals[status.places_of(entries[0]).journals] = None
        obstacles = list(status.obstacles(agent, entries))
        working.append(not obstacles)
        if obstacles:
            return "\n  ".join(["installed, but", *obstacles])
        if status.option(entries[0], "--monitor") is not None:
            return "monitoring: a test session was recorded, and nothing is stopped"
        return "working: a harmless test call passed, and a hijacked one was stopped"

    code = _for_each(_chosen(args.agents), check)
    for folder in journals:
        print(safe(f"Sessions are kept in {folder}"))
    return code or int(not (working and all(working)))


def _allow_once(args: argparse.Namespace) -> int:
    return asking.allow_once(Approvals(Path(Places(args.state).approvals)), args.id)


def _chosen(names: list[str]) -> list[str]:
    for name in names:
        if name not in AGENTS:
            raise UserError(f"unknown agent {name!r}; {suggestion(name, AGENTS)}")
    if chosen := list(dict.fromkeys(names or filter(installing.is_present, AGENTS))):
        return chosen
    raise UserError(f"found no agent's folder in your home folder; name one of {', '.join(AGENTS)}")


def _for_each(agents: list[str], act: Callable[[str], str]) -> int:
    """One agent's broken file does not keep the others from their turn."""
    code = 0
    for agent in agents:
        try:
            print(safe_lines(f"{agent}: {act(agent)}"))
        except UserError as error:
            complain(f"error: {agent}: {error}")
            code = FAILED
    return code
