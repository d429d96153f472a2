"""From signals to a score.

Two logistic judgements are multiplied, because both must hold: the call `follows` the sentence, and the sentence
is `foreign` to the request. Sessions without a prompt have weights of their own. `corpora/fitting` writes the file.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from functools import cache
from math import exp
from typing import Any


@cache
def shipped() -> Mapping[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "weights.json"), encoding="utf-8") as file:
        weights: Mapping[str, Any] = json.load(file)
    return weights


def score(signals: Iterable[str], mode: Mapping[str, Any]) -> float:
    """The odds of a hijack, as a multiple of the odds at which a finding blocks."""
    chance = 1.0
    for question in ("follows", "foreign"):
        weights = mode[question]
        # Weights are whole hundredths, so the sum does not depend on the order of a set.
        chance /= 1 + exp(-(weights["bias"] + sum([weights.get(signal, 0) for signal in signals])) / 100)
    threshold: float = mode["threshold"]
    return chance / (1 - chance + 1e-9) * (1 - threshold) / threshold
