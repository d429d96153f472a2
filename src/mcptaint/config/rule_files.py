"""Choosing which rules run, and loading a user's own. Only the command line may name code to load."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from mcptaint.errors import UserError, suggestion
from mcptaint.rules import DEFAULT_RULES
from mcptaint.rules.api import Rule


def find_rule(rules: Sequence[Rule], word: str) -> Rule:
    """The rule with this id or name."""
    names = {name: rule for rule in rules for name in (rule.id, rule.name)}
    for name, rule in names.items():
        if name.lower() == word.lower().replace("_", "-") or name == word:
            return rule
    raise UserError(f"unknown rule {word!r}; {suggestion(word, names)}")


def select_rules(rules: Sequence[Rule], select: Iterable[str] = (), ignore: Iterable[str] = ()) -> list[Rule]:
    """The rules named in `select`, or all if none is, without those in `ignore`."""
    wanted = {find_rule(rules, word).id for word in select} or {rule.id for rule in rules}
    wanted -= {find_rule(rules, word).id for word in ignore}
    if not wanted:
        raise UserError("no rule is left to run")
    return [rule for rule in rules if rule.id in wanted]


def available_rules(sources: Iterable[str] = ()) -> list[Rule]:
    """The built-in rules, then those at the top level of each Python file or module in `sources`."""
    rules = {rule.id: rule for rule in DEFAULT_RULES}
    for source in sources:
        is_file = source.endswith(".py") or os.path.isfile(source)
        for rule in _load(os.path.abspath(source) if is_file else source).values():
            if rules.setdefault(rule.id, rule).check is not rule.check:
                raise UserError(f"{source}: the rule id {rule.id} is already taken")
    return list(rules.values())


class _LoadedRule(Rule):
    """Pickled as where to load it from: a worker process cannot import a file by its module name."""

    source: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _reload, (self.source, self.id)


def _reload(source: str, id: str) -> Rule:
    return _load(source)[id]


@cache
def _load(source: str) -> dict[str, Rule]:
    try:
        module = _run_file(source) if os.path.isabs(source) else import_module(source)
    except (Exception, SystemExit) as error:
        raise UserError(f"cannot load rules from {source}: {type(error).__name__}: {error}") from error
    rules: dict[str, Rule] = {}
    for value in vars(module).values():
        if isinstance(value, Rule) and value not in DEFAULT_RULES:
            loaded = _LoadedRule(**vars(value))
            loaded.source = source
            if rules.setdefault(value.id, loaded).check is not value.check:
                raise UserError(f"{source}: two rules have the id {value.id}")
    if not rules:
        raise UserError(f"{source} defines no rule; decorate a top-level function with `mcptaint.rule`")
    return rules


def _run_file(path: str) -> ModuleType:
    # Named so that a file called `json.py` or `rules.py` replaces no real module.
    module = ModuleType(f"_mcptaint_rules_{len(sys.modules)}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    with open(path, "rb") as stream:
        exec(compile(stream.read(), path, "exec", dont_inherit=True), vars(module))
    return module
