"""The one exception for mistakes that the person running mcptaint can put right."""

from __future__ import annotations

from collections.abc import Iterable


class UserError(ValueError):
    """Bad usage or bad input. The command line prints the message alone and exits with 2."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of an error message about a mistyped `word`: the nearest choice, or else all of them."""
    from difflib import get_close_matches

    known = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), known, n=1):
        return f"did you mean {known[close[0]]!r}?"
    return f"expected one of: {', '.join(known.values())}"
