"""Remembers what a search found in a short text. Prompts, tool names, messages and many results recur."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

Found = TypeVar("Found")

# Together they keep a memo under about 8 million characters.
_LONGEST = 4096
_TEXTS = 2048


def memo(search: Callable[..., list[Found]]) -> Callable[..., list[Found]]:
    """`search` takes a text first, depends on its arguments alone, and finds only immutable things."""
    recall = lru_cache(_TEXTS)(search)

    def searched(text: str, *options: Any) -> list[Found]:
        return recall(text, *options).copy() if len(text) <= _LONGEST else search(text, *options)

    return searched
