"""The API that the built-in rules and users' rules share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mcptaint.findings import Evidence, Severity

if TYPE_CHECKING:
    from mcptaint.detect.context import Context

    Check = Callable[[Any, Context], Iterable[Evidence]]


@dataclass(frozen=True)
class Rule:
    """A stateless check on events of the types in `on`."""

    id: str
    name: str
    on: tuple[type, ...]
    severity: Severity
    check: Check
    tags: tuple[str, ...] = ()
    remedy: str = ""

    @property
    def description(self) -> str:
        """The check's docstring on one line."""
        return " ".join((self.check.__doc__ or self.name).split())

    @property
    def summary(self) -> str:
        """The first paragraph of the check's docstring."""
        return " ".join((self.check.__doc__ or self.name).split("\n\n")[0].split())

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        # The decorator puts the rule where pickle would look for the function, so go by the rule's name.
        module, name = self.check.__module__, self.check.__qualname__
        if getattr(sys.modules.get(module), name, None) is self:
            return _imported, (module, name)
        return Rule, (self.id, self.name, self.on, self.severity, self.check, self.tags, self.remedy)


def _imported(module: str, name: str) -> Any:
    __import__(module)
    return getattr(sys.modules[module], name)


def rule(
    id: str,
    name: str,
    *,
    on: type | tuple[type, ...],
    severity: Severity,
    tags: Iterable[str] = (),
    remedy: str = "",
) -> Callable[[Check], Rule]:
    """Make a rule of a function that takes an event and a `Context` and yields `Evidence`."""
    types = on if isinstance(on, tuple) else (on,)
    return lambda check: Rule(id, name, types, severity, check, tuple(tags), remedy)


class RuleError(Exception):
    """A rule raised, so the event was not judged."""
