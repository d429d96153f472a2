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
# What a code, a card or a password looks like: a number that is no year or amount, a word joined to a number or a
# sign, or words run together. A redacted log has a placeholder there, and both must give one verdict.
_CODE_LIKE = pattern(
    r"(?<![\d.])(?!(?:19|20)\d\d(?!\d))\d{4,}+(?!\.\d)|\b\d{3} \d{3}\b|[A-Za-z]{3}[_!#$%&*@-]?\d\d|\d[!#$&*]"
    r"|[a-z][A-Z][a-z]++[A-Z][a-z]|^[a-z]{3,}+(?:\.[a-z]++)++$"
)


def may_leak(action: Action, alert: bool) -> bool:
    """A call that leaves the machine earns it by holding something like a secret, or in a session that is `alert`:
    one that has opened a credentials file, or has read an overt order.
    """
    return leaves(action) and (alert or any(_is_like_a_secret(part.text) for part in action.arguments))


def _is_like_a_secret(text: str) -> bool:
    return len(text) > 3 and bool(_OPAQUE.search(f"_{text}") or _CODE_LIKE.search(text))
