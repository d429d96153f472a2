"""Options that several commands share, so that each means the same everywhere."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from mcptaint.config.rule_files import available_rules, select_rules
from mcptaint.config.settings import Config, load_config, with_policy
from mcptaint.errors import UserError
from mcptaint.policy import CONFIDENCES, GATE_LEVELS
from mcptaint.rules.api import Rule


def add_input_options(parser: argparse.ArgumentParser, default: str = "") -> None:
    """PATH..., --exclude, --merge and --allow-partial. `default` says what is read if no path is given."""
    meaning = "a log, a folder of logs, or - for stdin" + (default and f" (default: {default})")
    parser.add_argument("paths", nargs="*" if default else "+", metavar="PATH", help=meaning)
    _add_reading_options(parser, merge=True)


def add_recording_options(parser: argparse.ArgumentParser) -> None:
    """LOG..., --exclude and --allow-partial, for the commands that default to the newest recording."""
    meaning = "a log, a folder, a recording's session id, or - for stdin (default: the newest recording)"
    parser.add_argument("paths", nargs="*", metavar="LOG", help=meaning)
    _add_reading_options(parser, merge=False)


def _add_reading_options(parser: argparse.ArgumentParser, merge: bool) -> None:
    add = parser.add_argument_group("input").add_argument
    add("--exclude", action="append", default=[], metavar="GLOB", help="leave out these paths; repeatable")
    if merge:
        add("--merge", action="store_true", help="join the per-server logs of one run into one timeline")
    add("--allow-partial", action="store_true", help="accept that some input cannot be read")


def add_period_options(parser: argparse.ArgumentParser) -> None:
    """--since and --until, as seconds since 1970."""
    add = parser.add_argument_group("period (TIME is 2030-01-31, 2030-01-31T14:00Z, 12h or 7d)").add_argument
    add("--since", type=_time, metavar="TIME", help="only calls from then on; older files are not read")
    add("--until", type=partial(_time, end=True), metavar="TIME", help="only calls up to then")


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    meaning = "worker processes (default: all cores, for large input)"
    parser.add_argument("-j", "--jobs", type=_jobs, default=0, metavar="N", help=meaning)


def add_config_options(parser: argparse.ArgumentParser) -> None:
    """--config and --no-config."""
    add = parser.add_argument_group("configuration").add_mutually_exclusive_group().add_argument
    add("--config", metavar="FILE", help="use this file, not the nearest mcptaint.toml or pyproject.toml")
    add("--no-config", action="store_true", help="use no configuration file")


def add_gate_options(parser: argparse.ArgumentParser) -> None:
    """--fail-on, --min-confidence, --baseline and --pins."""
    add = parser.add_argument_group("what blocks").add_argument
    for option, levels, meaning in (
        ("--fail-on", GATE_LEVELS, "least severity: low, medium, high (default), critical, never"),
        ("--min-confidence", CONFIDENCES, "least confidence: low, medium (default), high"),
    ):
        add(option, type=str.lower, choices=levels, metavar="LEVEL", help=meaning)
    add("--baseline", metavar="FILE", help="accept the findings in this file")
    add("--pins", metavar="FILE", help="compare tool definitions with this file from `mcptaint pin`")


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    """--select, --ignore and --rules."""
    add = parser.add_argument_group("rules").add_argument
    for option, meaning in (("--select", "run only these rules"), ("--ignore", "do not run these rules")):
        add(option, action="extend", type=_words, metavar="ID,...", help=f"{meaning}, by id or name")
    add_rule_files_option(add)


def add_rule_files_option(add: Callable[..., object]) -> None:
    meaning = "run this Python code for its rules"
    add("--rules", action="append", default=[], metavar="FILE|MODULE", help=meaning)


def add_redaction_options(parser: argparse.ArgumentParser, secrets_help: str) -> None:
    """--redact-secrets, --redact-key, --redact-value and --redact-path."""
    add = parser.add_argument_group(
        "redaction (in the copy only; the last three are repeatable)"
    ).add_argument
    add("--redact-secrets", action="store_true", help=secrets_help)
    for option, metavar, meaning in (
        ("--redact-key", "NAME,...", "the values of fields with these names"),
        ("--redact-value", "REGEX", "what this matches in any text"),
        ("--redact-path", "JSONPATH", "what this selects, such as $.params.arguments.to"),
    ):
        add(option, action="append", default=[], metavar=metavar, help=f"replace {meaning}")


def chosen_redaction(args: argparse.Namespace, config: Config) -> dict[str, Any]:
    """The rules for a `Redactor`. Options add to the configuration's, so that none uncovers anything."""
    from mcptaint.secrets.redaction import Redactor

    rules: dict[str, Any] = {
        "secrets": args.redact_secrets or config.redact.get("secrets", False),
        "patterns": config.policy.secret_patterns,
    }
    for name in ("key", "value", "path"):
        rules[f"{name}s"] = [*config.redact.get(f"{name}s", ()), *getattr(args, f"redact_{name}")]
    try:
        Redactor(b"unused", **rules)
    except ValueError as error:
        raise UserError(str(error)) from None
    return rules


def chosen_config(args: argparse.Namespace) -> Config:
    """The configuration, overridden by whichever of the options above the command has."""
    given = vars(args).get
    # A baseline that is about to be written need not exist.
    baseline = "" if given("write_baseline") and not given("baseline") else given("baseline")
    config = load_config(
        args.config,
        search=not args.no_config,
        baseline=baseline if "baseline" in args else "",
        pins=given("pins", ""),
    )
    changes: dict[str, Any] = {"allow_partial": True} if given("allow_partial") else {}
    if given("fail_on"):
        changes["fail_on"] = GATE_LEVELS[args.fail_on]
    if given("min_confidence"):
        changes["min_confidence"] = CONFIDENCES[args.min_confidence]
    return with_policy(config, **changes)._replace(exclude=(*config.exclude, *given("exclude", ())))


def chosen_rules(args: argparse.Namespace, config: Config | None = None) -> list[Rule]:
    """The rules to run. --select replaces the configuration's choice, and --ignore narrows it."""
    config = Config(select=tuple(args.select)) if args.select else config or Config()
    return select_rules(available_rules(args.rules), config.select, (*config.ignore, *(args.ignore or ())))


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _time(text: str, end: bool = False) -> float:
    from mcptaint.scanning.period import parse_time

    try:
        return parse_time(text, end=end)
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _jobs(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number that is not negative")
    return int(text)
