"""`mcptaint rules`."""

from __future__ import annotations

import argparse
import inspect
import textwrap

from mcptaint.cli.options import add_rule_files_option
from mcptaint.config.rule_files import available_rules, find_rule
from mcptaint.rules.api import Rule

_WIDTH = 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n  mcptaint rules\n  mcptaint rules MCPS002\n  mcptaint rules --rules my_rules.py"
    )
    parser.add_argument("id", nargs="?", metavar="ID", help="the id or name of a rule to explain")
    parser.add_argument("-f", "--format", choices=("text", "json"), default="text", help="(default: text)")
    add_rule_files_option(parser.add_argument)


def run(args: argparse.Namespace) -> int:
    rules = available_rules(args.rules)
    if args.id is not None:
        rules = [find_rule(rules, args.id)]
    if args.format == "json":
        from mcptaint.reports.json import VERSION, dumps

        print(dumps({"version": VERSION, "rules": list(map(_object, rules))}, depth=3), end="")
    elif args.id:
        print(_explanation(rules[0]))
    else:
        for rule in rules:
            print(f"{_title(rule)}\n{textwrap.indent(textwrap.fill(rule.summary, _WIDTH - 2), '  ')}")
        print("\n`mcptaint rules ID` says when a rule fires and what to do about it.")
    return 0


def _title(rule: Rule) -> str:
    return f"{rule.id} {rule.name} ({rule.severity!s})"


def _explanation(rule: Rule) -> str:
    paragraphs = [
        _title(rule),
        *(inspect.getdoc(rule.check) or "").split("\n\n"),
        rule.remedy and f"What to do: {rule.remedy}",
        f"Tags: {', '.join(rule.tags)}" if rule.tags else "",
    ]
    return "\n\n".join(textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in paragraphs if text)


def _object(rule: Rule) -> dict[str, object]:
    fields = {
        name: getattr(rule, name) for name in ("id", "name", "summary", "description", "remedy", "tags")
    }
    return {**fields, "severity": str(rule.severity)}
