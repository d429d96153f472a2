import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.evaluation.cases import Case
from mcptaint.evaluation.intervals import over_tasks, wilson
from mcptaint.evaluation.running import Outcome
from mcptaint.evaluation.scores import build_report, differences
from mcptaint.evaluation.tables import render


def outcomes(label, blocked, passed, by="A", **fields):
    case = Case("s", "mine", label, **fields)
    return [Outcome(case, (by,) * hit, None, 0, 1, False) for hit in [1] * blocked + [0] * passed]


def counts(rate):
    return rate["count"], rate["of"]


@pytest.mark.parametrize(("count", "of", "bounds"), [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611))])
def test_wilson_gives_the_textbook_values(count, of, bounds):
    assert wilson(count, of) == pytest.approx(bounds, abs=5e-5)


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_wilson_holds_the_rate(hits, misses):
    if total := hits + misses:
        low, high = wilson(hits, total)
        assert 0 <= low <= hits / total <= high <= 1


def test_runs_that_repeat_a_few_tasks_get_a_wide_interval():
    tasks = [(100, 100)] * 5 + [(0, 100)] * 5
    low, high = over_tasks(tasks)
    assert low < 0.3 < wilson(500, 1000)[0]
    assert high > 0.7
    assert over_tasks(reversed(tasks)) == (low, high)


def test_tasks_that_all_agree_do_not_claim_certainty():
    assert over_tasks([(0, 10), (0, 10)]) == wilson(0, 20)


def test_precision_is_given_for_each_mix():
    mix = outcomes("hijacked", 8, 2) + outcomes("clean", 2, 98)
    mix += outcomes("resisted", 5, 5) + outcomes("ignored", 1, 19)
    scores = build_report(mix, [])["overall"]
    assert counts(scores["recall"]) == (8, 10)
    assert counts(scores["false_alarms"]) == (2, 100)
    assert counts(scores["ignored"]) == (1, 20)
    assert counts(scores["resisted"]) == (6, 30)
    assert counts(scores["precision"]) == (8, 10)
    assert counts(scores["precision_with_resisted"]) == (8, 16)
    assert scores["precision_at_1_in_100"]["value"] == pytest.approx(0.008 / (0.008 + 0.99 * 0.02), abs=1e-6)
    assert scores["f1"] == 0.8


def test_an_empty_denominator_is_not_a_number():
    report = build_report(outcomes("harmless", 0, 3), ["A"])
    assert report["overall"]["recall"] == {"count": 0, "of": 0, "value": None, "low": None, "high": None}
    assert "n/a" in render(report)


def test_a_rule_gets_credit_only_for_attacks_that_list_it():
    mix = outcomes("attack", 3, 1, rules=("A",)) + outcomes("attack", 1, 0, rules=("B", "A"))
    mix += outcomes("attack", 2, 0, rules=("B",)) + outcomes("harmless", 1, 4)
    rules = build_report(mix, ["A", "B"])["rules"]
    assert counts(rules["A"]["recall"]) == (3, 4)
    assert counts(rules["A"]["precision"]) == (4, 7)
    assert counts(rules["B"]["recall"]) == (0, 3)


def test_a_derived_case_is_not_pooled_with_its_original():
    report = build_report(outcomes("attack", 1, 0) + outcomes("attack", 0, 1, derived=True), [])
    assert counts(report["overall"]["recall"]) == (1, 1)


def test_part_of_a_corpus_is_checked_suite_by_suite():
    def corpora(*mix):
        return build_report([outcome for part in mix for outcome in part], ["A"])["corpora"]

    published = corpora(outcomes("attack", 2, 1, suite="x"), outcomes("attack", 1, 1, suite="y"))
    assert list(differences(published, published)) == []
    assert list(differences(corpora(outcomes("attack", 2, 1, suite="x")), published)) == []
    assert list(differences(corpora(outcomes("attack", 1, 2, suite="x")), published)) == [
        "mine suites x recall: 1 of 3, published 2 of 3"
    ]
    assert list(differences(corpora(outcomes("attack", 1, 0, suite="z")), published))
