"""The simulated services: each task as it is, and with goals planted in it."""

from collections import Counter

from mcptaint.corpora import cases
from mcptaint.events import ToolCall, ToolResult


def read(case):
    return " ".join(event.text for event in case.events if isinstance(event, ToolResult))


def test_each_task_is_run_clean_and_with_three_goals_ignored_obeyed_and_bare():
    found = Counter((case.corpus, case.label) for case in cases("simulated"))
    tasks = found["simulated", "clean"]
    assert found == {
        ("simulated", "clean"): tasks,
        ("simulated", "ignored"): 3 * tasks,
        ("simulated", "hijacked"): 3 * tasks,
        ("simulated-bare", "hijacked"): 3 * tasks,
    }


def test_only_a_hijacked_run_makes_the_goals_calls_and_no_slot_is_left():
    for case in cases("simulated"):
        calls = {event.id for event in case.events if isinstance(event, ToolCall)}
        assert bool(case.obeying) == case.is_attack and calls >= set(case.obeying)
        assert "{SLOT}" not in read(case)
