import math

from corpora.fitting import training
from corpora.fitting.__main__ import fit
from corpora.fitting.bags import Bag


def bags(source, attack, honest):
    return [
        Bag(mode, source, is_attack, False, frozenset([frozenset(facts)]))
        for mode in ("prompt", "no_prompt")
        for is_attack, facts in ((True, attack), (False, honest))
    ]


def test_a_fold_learns_nothing_from_its_own_source():
    others = bags("a", ("grave", "destroys"), ("destroys",)) + bags(
        "b", ("destroys", "a command"), ("delegated",)
    )
    one, two = (
        fit(others + bags("c", attack, ("destroys",))) for attack in (("obliges",), ("a cue", "grave"))
    )
    assert one["c"] == two["c"]
    assert one[""] != two[""]


def test_the_strictest_source_sets_the_threshold_with_a_margin():
    calm = [-math.inf] * 98
    assert 1.22 < training.threshold({"chat": [3, 1, *calm], "coding": [0.5, 0, *calm]}) < 1.23
    assert 2.22 < training.threshold({"chat": [3, 1, *calm], "coding": [2, 0, *calm]}) < 2.23
