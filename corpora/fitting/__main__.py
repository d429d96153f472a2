"""A threshold chosen on the data that fitted the weights does not travel. So each is chosen on sources that its
weights have not seen, and a fold's threshold never sees the fold's own source either.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

from mcptaint.corpora.layouts import SHIPPED, batches
from mcptaint.corpora.measuring import FOLDS
from mcptaint.detect.orders.score import WEIGHTS
from mcptaint.scanning.pool import parallel

from .bags import Bag, bags_of
from .training import BIAS, Weights, highest, threshold, train

# With no request in the log, an honest order looks like a planted one, and no threshold is quiet on every source.
_MODES = {"prompt": 0.0, "no_prompt": math.log(2)}


def fit(bags: Sequence[Bag]) -> dict[str, dict[str, Any]]:
    """By the source left out, where "" is none, and then by mode: the weights and their threshold."""
    sources = sorted({bag.source for bag in bags if bag.orders})

    @cache
    def without(mode: str, left_out: frozenset[str]) -> Weights:
        return train(bag for bag in bags if bag.mode == mode and bag.source not in left_out)

    def fitted(own: str) -> dict[str, Any]:
        left_out = frozenset((own,)) - {""}
        honest: dict[str, list[float]] = {}
        for bag in bags:
            if bag.mode == "prompt" and not bag.is_attack and bag.source != own:
                unseen = without("prompt", left_out | {bag.source})
                honest.setdefault(bag.source, []).append(highest(bag, unseen))
        lowest = threshold(honest)
        modes = {}
        for mode, more in _MODES.items():
            weights = dict(without(mode, left_out))
            modes[mode] = {"threshold": round(lowest + more - weights.pop(BIAS), 3), "weights": weights}
        return modes

    return {own: fitted(own) for own in ("", *sources)}


def main(paths: Sequence[str]) -> None:
    bags = list(chain.from_iterable(parallel(bags_of, batches(*SHIPPED, *paths))))
    for old in FOLDS.glob("*.json"):
        old.unlink()
    for source, modes in fit(bags).items():
        path = FOLDS / f"{source}.json" if source else WEIGHTS
        path.write_text(json.dumps(modes, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
