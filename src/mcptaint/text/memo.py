"""Answers that are worked out once. Prompts, arguments, sentences and many results recur.

All memos share one allowance of memory, and are emptied together when it is spent.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Found = TypeVar("Found")

_ALLOWANCE = 32 << 20  # bytes
_LONGEST = 1 << 15  # characters; longer texts seldom recur
_COPIES = 3  # a text may also be held in its plain and its folded form


class _Store:
    def __init__(self) -> None:
        self.memos: list[dict[Any, Any]] = []
        self.texts: set[int] = set()  # by `id`, those that are paid for
        self.spent = 0

    def empty(self) -> None:
        self.spent = 0
        self.texts.clear()
        for known in self.memos:
            known.clear()


_store = _Store()


def memo(size: int = 300, shortest: int = 0) -> Callable[[Callable[..., Found]], Callable[..., Found]]:
    """For work that takes a text first and depends on its arguments alone. Callers never change its answer.

    `size` is the bytes that an answer takes, and each item of a list. Below `shortest`, working is as quick.
    """

    def decorate(work: Callable[..., Found]) -> Callable[..., Found]:
        known: dict[tuple[Any, ...], Found] = {}
        store, texts = _store, _store.texts
        store.memos.append(known)

        def recall(*arguments: Any) -> Found:
            text = arguments[0]
            if not shortest <= len(text) <= _LONGEST:
                return work(*arguments)
            found = known.get(arguments)
            if found is None:
                found = work(*arguments)
                if store.spent > _ALLOWANCE:
                    store.empty()
                store.spent += size * (1 + len(found)) if isinstance(found, list) else size
                if id(text) not in texts:
                    texts.add(id(text))
                    store.spent += _COPIES * text.__sizeof__()
                known[arguments] = found
            return found

        return recall

    return decorate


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
