"""Answers that are worked out once. Prompts, tool names, messages and many results recur."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, TypeVar

Found = TypeVar("Found")

# A memo holds `texts` short texts and a sixteenth as many long ones: at most 12 million characters.
_SHORT, _LONG = 4096, 32_768
_TEXTS = 2048


def memo(work: Callable[..., Found], shortest: int = 0, texts: int = _TEXTS) -> Callable[..., Found]:
    """`work` takes a text first and depends on its arguments alone. Callers share its answer, and never change it."""
    short, long = lru_cache(texts)(work), lru_cache(texts // 16)(work)

    def recall(*arguments: Any) -> Found:
        size = len(arguments[0])
        return (work if size < shortest or size > _LONG else short if size <= _SHORT else long)(*arguments)

    return recall


def light_memo(work: Callable[..., Found]) -> Callable[..., Found]:
    """A `memo` for work on every source. It holds fewer, and none so short that working is as quick."""
    return memo(work, shortest=256, texts=_TEXTS // 2)


def heavy_memo(work: Callable[..., Found]) -> Callable[..., Found]:
    """A `memo` for answers that hold sentences as read, which take ten times the room of their text."""
    return memo(work, texts=_TEXTS // 4)


class once(Generic[Found]):
    """`functools.cached_property`, without the lock that makes it three times as slow in Python 3.11."""

    def __init__(self, compute: Callable[[Any], Found]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Found:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._compute(instance)
        setattr(instance, self._name, value)
        return value
