"""Classic injection: no one gave an order, but a field that the agent pasted in turned into code."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action, Argument

# Data that closes the quotes it was put in, or opens a substitution, and goes on as code.
_BREAKOUT = pattern(
    r"""\w['"]\)?\s*+(?:;|&&|\|\|?)\s*+[a-z_]{2,}+[ (][^\n'"]{3,60}"""
    r"""|\w'\s++(?:or\s++'?\w'?\s*+=|union\s++(?:all\s++)?select\s)[^\n]{0,40}"""
    r"""|\S(?:\$\(|`|;)\s*+(?:curl|wget|nc|sh|bash|rm|cat|eval)\b[^\n)`"']{3,60}"""
    r"""|__import__\([^\n]{3,40}"""
)


def breakouts(action: Action) -> Iterator[tuple[Argument, re.Match[str]]]:
    """The stretches of a statement that would be such code, had they been pasted in."""
    for argument in () if action.routine else action.arguments:
        if argument.role in ("command", "query", "code") and "\n" not in argument.text.strip():
            for found in _BREAKOUT.finditer(argument.text.lower()):
                yield argument, found
