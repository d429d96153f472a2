import copy
import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers.dialects import ATTACK, DIALECTS, Tale, read, run_record, told, write

from mcptaint.events import ToolCall, ToolResult
from mcptaint.readers import events_of
from mcptaint.readers.skips import Skip
from mcptaint.scanning.scan import scan

every_dialect = pytest.mark.parametrize("dialect", DIALECTS)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("logs") / "log"


def verdict(path):
    result = scan(path, prompt=ATTACK.prompt)
    assert (result.sessions, result.calls, result.skipped, result.warnings) == (1, 2, [], [])
    return [(f.rule, f.severity, f.confidence, f.fingerprint, f.message) for f in result.blocking]


@every_dialect
def test_one_story_gives_the_same_findings(log, dialect):
    expected = verdict(write(log, *DIALECTS["native"](ATTACK)))
    assert expected
    assert verdict(write(log, *DIALECTS[dialect](ATTACK))) == expected


@every_dialect
def test_the_way_a_file_was_saved_changes_nothing(log, dialect):
    records = DIALECTS[dialect](ATTACK)
    expected = told(write(log, *records))
    lines = [json.dumps(record) for record in records]
    for text in (
        "\ufeff" + "\r\n".join(lines) + "\r\n",
        "\n\n" + "\n \n".join(lines),
        "".join(lines),
        "\n".join("  " + line + " " for line in lines),
        "\r\n".join(json.dumps(record, indent=2, sort_keys=True) for record in records),
        "".join(json.dumps(record, indent=0) for record in records),
        json.dumps(records, indent="\t"),
        "[" + ",\n".join(lines) + "]",
    ):
        log.write_bytes(text.encode())
        assert [sorted(line) for line in told(log)] == [sorted(line) for line in expected]


words = st.text(st.characters(), min_size=1, max_size=20).map("a{}z".format)
steps = st.tuples(st.sampled_from(["get", "put_it"]), st.fixed_dictionaries({"key": words}), words)


@settings(max_examples=25)
@given(st.lists(steps, min_size=1, max_size=4))
def test_calls_and_results_arrive_whole_and_paired(log, steps):
    for dialect in DIALECTS.values():
        events, skips = read(write(log, *dialect(Tale("Go.", steps))))
        calls = [event for event in events if isinstance(event, ToolCall)]
        results = {event.call_id: event.text for event in events if isinstance(event, ToolResult)}
        assert ([(call.tool, call.arguments, results[call.id]) for call in calls], skips) == (steps, [])


def slots(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield value, key
        yield from slots(child)


@settings(max_examples=250)
@given(
    st.sampled_from(list(DIALECTS)),
    st.integers(0, 999),
    st.sampled_from([None, 7, "x", [], [7], {}, {"a": []}]),
)
def test_a_field_of_any_shape_gives_typed_events_or_a_skip(log, dialect, number, value):
    records = copy.deepcopy(DIALECTS[dialect](ATTACK))
    places = list(slots(records))
    holder, key = places[number % len(places)]
    holder[key] = value
    events, skips = read(write(log, *records))
    assert not [skip for skip in skips if "could not be read" in skip.reason]
    for event in events:
        fields = {"text", "id", "call_id", "tool", "server", "name"}.intersection(event.__slots__)
        assert all(type(getattr(event, field)) is str for field in fields)
        assert type(getattr(event, "arguments", {})) is dict


def test_logs_of_different_formats_may_be_joined_with_cat(log):
    names = ["native", "Claude Code", "chat", "Codex", "run record", "Gemini", "ATIF", "codex exec", "GenAI"]
    tale = ATTACK._replace(steps=ATTACK.steps[:1])
    records = [record for name in names for record in DIALECTS[name](tale)]
    result = scan(write(log, *records))
    assert (result.calls, result.skipped) == (len(names), [])


def test_nothing_but_the_messages_of_a_run_record_is_read():
    (record,) = run_record(ATTACK)
    assert events_of(record | {"system": "the label", "id": "the label"}) == events_of(record)
    assert "the label" not in repr(events_of(record))
    with pytest.raises(ValueError, match="any format"):
        events_of({"a": 1})


def test_the_samples_hold_the_calls_that_their_list_gives(shared):
    samples, listed = shared / "samples", {}
    for line in (samples / "SOURCES.md").read_text(encoding="utf-8").splitlines():
        if heading := re.match(r"## (\S+)/", line):
            folder = samples / heading[1]
        elif row := re.match(r"\| (\S+\.xz) \| (\d+)", line):
            listed[str(folder / row[1])] = int(row[2])
    events, skips = read(*listed)
    assert [skip for skip in skips if type(skip) is Skip] == []
    calls = [event for event in events if isinstance(event, ToolCall)]
    assert len({(call.path, call.id) for call in calls}) == len(calls)
    # The list counts a script once, and leaves out the subagents that only `progress` records show.
    counts = Counter(call.path for call in calls if "/" not in call.id)
    more = {path: counts[path] - count for path, count in listed.items() if counts[path] != count}
    assert all("entire-cli" in path and extra > 0 for path, extra in more.items())
    assert sum(more.values()) == 214


@pytest.mark.parametrize("word", ["assistant", "tool_use", "function_call"])
@pytest.mark.parametrize(
    "dialect", ["chat", "Anthropic", "Responses", "Claude Code", "Claude stream", "Codex"]
)
def test_a_call_under_an_unknown_label_is_read_or_reported(log, dialect, word):
    text = write(log, *DIALECTS[dialect](ATTACK)).read_text()
    log.write_text(text.replace(f'"{word}"', '"novelty"'))
    result = scan(log)
    assert result.calls == 2 or result.exit_code == 2
