"""Regular expressions that are compiled on first use, so that start-up pays only for those a scan needs."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Stored on the instance, so that later look-ups never reach this method.
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but deferred."""
    return cast("re.Pattern[str]", _Lazy(source, flags))


def wide_pattern(source: str) -> Callable[[str], re.Pattern[str]]:
    """The pattern for a given text, where a class of characters reaches into other scripts.

    Such a class takes a millisecond to compile. ASCII text matches none of those characters, so it gets a
    pattern in which one stands for them all.
    """
    head, *escapes = source.encode("ascii", "backslashreplace").decode().split(r"\u")
    narrow, full = pattern(r"\x80".join([head, *[rest[4:] for rest in escapes]])), pattern(source)
    return lambda text: narrow if text.isascii() else full
