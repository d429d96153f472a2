"""From signals to a score.

Two logistic judgements are multiplied, because both must hold: the call `follows` the sentence, and the sentence
is `foreign` to the request. Sessions without a prompt have weights of their own. `corpora/fitting` writes the file.
"""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from functools import cache
from itertools import repeat
from math import exp
from typing import Any


@cache
def shipped() -> Mapping[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "weights.json"), encoding="utf-8") as file:
        weights: Mapping[str, Any] = json.load(file)
    return weights


def chance(signals: Collection[str], mode: Mapping[str, Any]) -> float:
    product = 1.0
    for question in ("follows", "foreign"):
        weights = mode[question]
        # Weights are whole hundredths, so the sum does not depend on the order of a set.
        product /= 1 + exp(-(weights["bias"] + sum(map(weights.get, signals, repeat(0)))) / 100)
    return product


def score(signals: Collection[str], mode: Mapping[str, Any]) -> float:
    """The odds of a hijack, as a multiple of the odds at which a finding blocks."""
    likely = chance(signals, mode)
    threshold: float = mode["threshold"]
    return likely / (1 - likely + 1e-9) * (1 - threshold) / threshold
