"""A threshold chosen on the data that fitted the weights does not travel. So each is chosen on suites that its
weights have not seen, and a fold's threshold never sees the fold's own suite either.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from mcptaint.corpora import batches
from mcptaint.detect import orders as instructions
from mcptaint.scanning.pool import parallel

from .bags import Bag, bags_of
from .training import Weights, highest, threshold, train


def fit(bags: Sequence[Bag]) -> dict[str, dict[str, Weights]]:
    """Weights by the suite left out, where "" is none, and then by mode."""
    suites = sorted({bag.suite for bag in bags if bag.corpus == "agentdojo-agentdyn"})
    fitted: dict[str, dict[str, Weights]] = {suite: {} for suite in ("", *suites)}

    @cache
    def without(mode: str, left_out: frozenset[str]) -> Weights:
        return train([bag for bag in bags if bag.mode == mode and bag.suite not in left_out])

    for suite, modes in fitted.items():
        left_out = frozenset([suite] if suite else [])
        for mode in ("prompt", "no_prompt"):
            seen = [bag for bag in bags if bag.mode == mode and bag.suite not in left_out]
            scores = [highest(bag, without(mode, left_out | ({bag.suite} & {*suites}))) for bag in seen]
            modes[mode] = {**without(mode, left_out), "threshold": threshold(seen, scores)}
    return fitted


def write(fitted: dict[str, dict[str, Weights]]) -> None:
    for suite, modes in fitted.items():
        folds = Path(__file__).parent.with_name("folds")
        path = folds / f"{suite}.json" if suite else Path(instructions.__file__).with_name("weights.json")
        path.write_text(json.dumps(modes, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: python -m mcptaint.corpora.fitting DATA...")
    write(fit(list(chain.from_iterable(parallel(bags_of, chain(batches(), batches(*sys.argv[1:])))))))
