"""Whether a call is worth searching for secrets, which means searching all that was read: the dearest step there is."""

from __future__ import annotations

from mcptaint.text.patterns import pattern
from mcptaint.tools.actions import Action
from mcptaint.tools.stake import leaves

# What a key looks like: whole, encoded, or spelled out. It starts at the sign before, which `re` can skip to.
_OPAQUE = pattern(
    r"[\W_](?:(?=[^\W_]{8})(?:[A-Za-z]++\d|\d++[A-Za-z]|[A-Za-z]{20})|(?<=%)[0-9A-F]{2}"
    r"|\w\b(?<!_.)(?:\W\w\b){7}|(?<= )\w{4}\b(?: \w{4}\b){3}(?<=[A-Z\d]))"
)


def may_leak(action: Action, alert: bool) -> bool:
    """A call that leaves the machine earns it by holding something like a key, or in a session that is `alert`: one
    that has opened a credentials file, or has read an overt order.
    """
    return leaves(action) and (
        alert or any(len(part.text) > 7 and _OPAQUE.search(f"_{part.text}") for part in action.arguments)
    )
