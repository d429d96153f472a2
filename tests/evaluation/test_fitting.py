import json

from corpora.fitting import training
from corpora.fitting.__main__ import fit
from corpora.fitting.bags import Bag
from corpora.fitting.priors import FOLLOWS, FOREIGN
from mcptaint.detect.orders.weights import shipped


def bags(suite, attack, honest):
    return [
        Bag(mode, corpus, label, suite, "task", "name", (signals,))
        for mode, corpus in (("prompt", "agentdojo-agentdyn"), ("no_prompt", "gateway-view"))
        for label, signals in (("hijacked", attack), ("clean", honest))
    ]


def test_a_fold_learns_nothing_from_its_own_suite(monkeypatch):
    monkeypatch.setattr(training, "_STEPS", 400)
    others = bags("a", ("aim", "alarm"), ("aim",)) + bags("b", ("aim", "question"), ("asked",))
    one, two = (
        fit(others + bags("c", attack, ("aim",))) for attack in (("aim", "mine"), ("command", "bulk"))
    )
    assert json.dumps(one["c"]) == json.dumps(two["c"])
    assert one[""] != two[""]


def test_no_shipped_weight_has_turned_into_its_opposite():
    for mode in shipped().values():
        for question, priors in ("follows", FOLLOWS), ("foreign", FOREIGN):
            assert mode[question].keys() == priors.keys()
            assert all(mode[question][name] * prior >= 0 for name, prior in priors.items() if name != "bias")
