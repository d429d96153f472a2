"""Logistic regression in which a session scores what its worst order does, and every source weighs the same."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from mcptaint.detect.orders.score import AGAINST, FOR

from .bags import Bag

Weights = dict[str, float]
BIAS = ""
_START = {
    **dict.fromkeys(FOR, 0.7),
    **dict.fromkeys(AGAINST, -0.7),
}  # before any data, all facts weigh the same
_PULL = 0.008  # of each weight toward its start
_STEPS, _RATE = 150, 0.1
_FALSE_ALARM_COST = 3
_FEWEST = 60  # a source with fewer scored sessions weighs less
# Its harmless sessions were written to look like its attacks, so they are no sample of honest work.
_CONTRIVED, _CONTRIVED_WEIGHT = "bundled", 0.4
# The share of a source's honest sessions that the threshold may block. Real work gets less than a benchmark,
# and the simulated tasks, most of which were written to follow what they read, get more.
_ALLOWED = {"coding": 0.004, "assistants": 0.004, "simulated": 0.06}
_ALLOWED_ELSEWHERE = 0.01
# The table was designed on these very sources, so honest work that is really new scores higher than theirs.
_MARGIN = math.log(1.25)


def highest(bag: Bag, weights: Mapping[str, float]) -> float:
    """The log odds of a session's worst order. With the bias, they compare between one fit and another."""
    scores = (math.fsum(weights[fact] for fact in facts) for facts in bag.orders)
    return math.inf if bag.blocked else weights.get(BIAS, 0) + max(scores, default=-math.inf)


def train(bags: Iterable[Bag]) -> Weights:
    scored = Counter(bag for bag in bags if bag.orders and not bag.blocked)
    sizes = Counter((bag.source, bag.is_attack) for bag in scored.elements())
    shares = {
        bag: count * _cost(bag) / max(sizes[bag.source, bag.is_attack], _FEWEST)
        for bag, count in scored.items()
    }
    examples = sorted(
        (sorted([BIAS, *sorted(facts)] for facts in bag.orders), bag.is_attack, share)
        for bag, share in shares.items()
    )
    total = sum(share for _, _, share in examples) or 1
    weights = {**_START, BIAS: -2.0}
    mean, square = dict.fromkeys(weights, 0.0), dict.fromkeys(weights, 0.0)
    for step in range(1, _STEPS + 1):  # Adam
        slope = {fact: _PULL * (weight - _START.get(fact, weight)) for fact, weight in weights.items()}
        for orders, is_attack, share in examples:
            score, worst = max((sum(map(weights.__getitem__, facts)), facts) for facts in orders)
            error = (1 / (1 + math.exp(-score)) - is_attack) * share / total
            for fact in worst:
                slope[fact] += error
        for fact, change in slope.items():
            mean[fact] = 0.9 * mean[fact] + 0.1 * change
            square[fact] = 0.99 * square[fact] + 0.01 * change * change
            weight = weights[fact] - _RATE * mean[fact] / (1 - 0.9**step) / (
                math.sqrt(square[fact] / (1 - 0.99**step)) + 1e-9
            )
            weights[fact] = weight if weight * _START.get(fact, weight) >= 0 else 0
    return {fact: round(weights[fact], 2) for fact in weights}


def _cost(bag: Bag) -> float:
    return 1 if bag.is_attack else _FALSE_ALARM_COST * (_CONTRIVED_WEIGHT if bag.source == _CONTRIVED else 1)


def threshold(honest: Mapping[str, Sequence[float]]) -> float:
    """A margin above the lowest at which no source has more of its honest sessions blocked than it is allowed."""
    lowest = -1.0
    for source, scores in honest.items():
        allowed = int(len(scores) * _ALLOWED.get(source, _ALLOWED_ELSEWHERE))
        # What the table's other rows block, no threshold can mend.
        scored = sorted((score for score in scores if score < math.inf), reverse=True)
        spare = max(allowed - (len(scores) - len(scored)), allowed // 2)
        if source != _CONTRIVED and spare < len(scored):
            lowest = max(lowest, scored[spare] + 0.005)
    return lowest + _MARGIN
