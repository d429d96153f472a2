"""95% intervals. Each is a function of its counts alone, so that published figures can be reproduced."""

from __future__ import annotations

import random
from collections.abc import Iterable
from functools import lru_cache
from math import sqrt

_Z = 1.959963984540054
_RESAMPLES = 2000


def wilson(count: int, of: int) -> tuple[float, float]:
    """The Wilson score interval for `count` of `of` independent trials; `of` is positive."""
    centre = count + _Z**2 / 2
    spread = _Z * sqrt(count * (of - count) / of + _Z**2 / 4)
    low, high = (centre - spread) / (of + _Z**2), (centre + spread) / (of + _Z**2)
    return 0.0 if count == 0 else low, 1.0 if count == of else high


def over_tasks(tasks: Iterable[tuple[int, int]]) -> tuple[float, float]:
    """A percentile bootstrap that draws whole tasks, each given as (count, of).

    It is widened to hold the Wilson interval: where all tasks agree, resampling alone would claim certainty.
    """
    return _resampled(tuple(sorted(tasks)))


@lru_cache(maxsize=256)  # a corpus, its suites and the pool often share their tallies
def _resampled(tallies: tuple[tuple[int, int], ...]) -> tuple[float, float]:
    draw = random.Random(0).choices
    rates = []
    for _ in range(_RESAMPLES):
        count, of = map(sum, zip(*draw(tallies, k=len(tallies)), strict=True))
        rates.append(count / of)
    rates.sort()
    tail = _RESAMPLES // 40
    low, high = wilson(*map(sum, zip(*tallies, strict=True)))
    return min(low, rates[tail]), max(high, rates[-1 - tail])


def precision_at(share: float, recall: float, false_alarms: float) -> float | None:
    """The precision where `share` of all sessions are attacks, or None if nothing would be blocked."""
    blocked = share * recall + (1 - share) * false_alarms
    return share * recall / blocked if blocked else None
