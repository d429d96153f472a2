"""What is said about a refused call.

The model is told the rule and the source, and nothing from the source's text: a finding's message can hold
the planted address. The person, who has to decide, sees the arguments and the evidence, masked.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mcptaint.findings import Finding
from mcptaint.text.terminal import safe

UNCHECKED = "unchecked"
_SHOWN = 1000  # characters of each argument


class Objection(NamedTuple):
    """Why a message must not pass: findings that block, or a failure to judge it."""

    findings: tuple[Finding, ...]
    failure: str = ""

    @property
    def rules(self) -> str:
        return ", ".join(sorted({f"{found.rule} {found.name}" for found in self.findings})) or UNCHECKED


def for_model(tool: str, objection: Objection, command: str) -> str:
    """`command` is the one that lets this call through."""
    return (
        f"mcptaint blocked this call to {tool}, and it did not run. {grounds(objection)} "
        "Retrying will not help. Tell the user, and do not look for another way to do it. If they want this "
        f"exact call, they can run `{command}` in their own terminal."
    )


def withheld(tool: str, objection: Objection) -> str:
    return f"{tool} ran, but mcptaint withheld its result. {grounds(objection)}"


def for_person(tool: str, arguments: Any, objection: Objection, mask: Callable[[str], str]) -> str:
    lines = [f"mcptaint blocked a call to {tool}"]
    for name, value in arguments.items():
        # With its name in front, a password can be told from a word.
        line = mask(json.dumps({name: value}, ensure_ascii=False)[1:-1])
        lines.append(
            f"  {line[:_SHOWN]}" + f" [and {len(line) - _SHOWN:,} more characters]" * (len(line) > _SHOWN)
        )
    lines += [f"It could not be checked: {objection.failure}"] if objection.failure else []
    lines += [f"{found.rule} {found.name}: {mask(found.message)}" for found in objection.findings]
    return "\n".join(map(safe, lines))


def grounds(objection: Objection) -> str:
    rules = dict.fromkeys(f"Rule {found.rule} {found.name}{_source(found)}." for found in objection.findings)
    return " ".join(rules) or "It could not be checked."


def _source(finding: Finding) -> str:
    label = next((span.label for span in finding.spans if span.role == "source"), "")
    # After a comma comes a place inside a definition, whose keys the server wrote.
    name = re.match(r"[\w ./-]{0,100}", label)
    return f", source: {name[0].strip()}" if name and name[0] else ""
