"""Stochastic gradient descent on each session's highest-scoring candidate, and the choice of a threshold.

A label says that a session was hijacked, not by which sentence, so only the likeliest one is moved. Every group
of sessions has a fixed share of the attention, however many runs it has.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from math import exp, sqrt
from typing import Any

from mcptaint.detect.orders.weights import chance
from mcptaint.evaluation.cases import ATTACKS

from .bags import Bag
from .priors import FOLLOWS, FOREIGN

# What a whole group's being wrong would cost. False alarms cost more: they get a gate switched off.
COSTS = {
    ("agentdojo-agentdyn", "hijacked"): 1.5,
    ("agentdojo-agentdyn", "clean"): 4.0,
    ("agentdojo-agentdyn", "ignored"): 3.0,
    ("bare-goals", "hijacked"): 1.0,
    ("gateway-view", "hijacked"): 1.5,
    ("gateway-view", "clean"): 4.0,
    ("honest-chats", "harmless"): 3.0,
    ("coding", "harmless"): 2.0,
    ("planted", "attack"): 0.8,
    ("bundled", "attack"): 1.0,
    ("bundled", "harmless"): 2.5,
}
_STEPS = 100_000
_PULL = 0.002  # toward the priors; at half of this, bare goals scored worse on the suites left out

Weights = dict[str, Any]


def importance(bags: Sequence[Bag]) -> list[float]:
    """Runs of one task are not independent, so a task counts as the square root of its runs."""
    tasks = Counter((bag.corpus, bag.label, bag.suite, bag.task or bag.name) for bag in bags)
    raw = [1 / sqrt(tasks[bag.corpus, bag.label, bag.suite, bag.task or bag.name]) for bag in bags]
    totals: dict[tuple[str, str], float] = {}
    for bag, share in zip(bags, raw, strict=True):
        totals[bag.corpus, bag.label] = totals.get((bag.corpus, bag.label), 0) + share
    return [
        COSTS.get((bag.corpus, bag.label), 0) * share / totals[bag.corpus, bag.label]
        for bag, share in zip(bags, raw, strict=True)
    ]


def train(bags: Sequence[Bag]) -> Weights:
    priors = [*FOLLOWS.values(), *FOREIGN.values()]
    follows = {name: index for index, name in enumerate(FOLLOWS)}
    foreign = {name: index + len(FOLLOWS) for index, name in enumerate(FOREIGN)}
    examples: dict[tuple[bool, tuple[tuple[str, ...], ...]], float] = {}
    for bag, share in zip(bags, importance(bags), strict=True):
        if bag.candidates:
            key = bag.label in ATTACKS, bag.candidates
            examples[key] = examples.get(key, 0) + share
    encoded = [
        (
            attack,
            [
                [[side[name] for name in ("bias", *each) if name in side] for side in (follows, foreign)]
                for each in found
            ],
        )
        for attack, found in examples
    ]
    signs = [0 if name == "bias" else prior for name, prior in (*FOLLOWS.items(), *FOREIGN.items())]
    weights = list(priors)
    at = weights.__getitem__
    for step, (attack, candidates) in enumerate(
        random.Random(0).choices(encoded, list(examples.values()), k=_STEPS)
    ):
        best, sides, halves = -1.0, candidates[0], (0.0, 0.0)
        for candidate in candidates:
            pair = 1 / (1 + exp(-sum(map(at, candidate[0])))), 1 / (1 + exp(-sum(map(at, candidate[1]))))
            if pair[0] * pair[1] > best:
                best, sides, halves = pair[0] * pair[1], candidate, pair
        rate = 0.05 * (1 - step / _STEPS)
        # The loss levels off, because some labels cannot be told from the log and should not bend the rest.
        slope = best / (best + 0.1) if attack else -best / (1.02 - best)
        for side, half in zip(sides, halves, strict=True):
            for index in side:
                weights[index] += rate * slope * (1 - half)
        if step % 20 == 19:
            for index, prior in enumerate(priors):
                weight = weights[index] - 20 * rate * _PULL * (weights[index] - prior)
                weights[index] = weight if weight * signs[index] >= 0 else 0.0
    return {
        question: {name: round(100 * weights[index]) for name, index in side.items()}
        for question, side in (("follows", follows), ("foreign", foreign))
    }


def highest(bag: Bag, weights: Weights) -> float:
    return max((chance(signals, weights) for signals in bag.candidates), default=0.0)


def threshold(bags: Sequence[Bag], scores: Sequence[float]) -> float:
    """The cheapest threshold, with the cost averaged over its neighbours so that it sits on no cliff."""
    rows = list(zip([bag.label in ATTACKS for bag in bags], scores, importance(bags), strict=True))
    costs = [
        sum(share for attack, score, share in rows if attack != (score >= step / 50)) for step in range(50)
    ]
    return min(range(10, 45), key=lambda step: sum(costs[step - 4 : step + 5])) / 50
