"""A redacted log gives the findings of the original. `MCPTAINT_EVERY=1` checks every session of the attack sets."""

import os
from functools import cache
from itertools import islice
from pathlib import Path

import pytest

from mcptaint import Analyzer
from mcptaint.events import ToolCall, ToolResult
from mcptaint.live.record.run_keys import run_redactor
from mcptaint.live.record.wire_log import WireLog
from mcptaint.policy import Policy
from mcptaint.protocol.messages import encode
from mcptaint.readers import read_sessions
from mcptaint.readers.traffic import envelope_of
from mcptaint.scanning.scan import scan
from mcptaint.secrets.redaction import Redactor
from mcptaint.traffic.exports.jsonl import convert

NAMES = ("redacted.jsonl", "whole.jsonl")
EVERY = int(os.environ.get("MCPTAINT_EVERY", 60))


@pytest.fixture(params=["bundled", "attacks"])
def stories(request):
    if request.param == "bundled":
        return with_secrets(1, *sorted(Path(__file__).parents[3].glob("corpora/bundled/*-*.jsonl")))
    return with_secrets(EVERY, request.getfixturevalue("shared") / "data/attacks")


@cache
def with_secrets(every, *paths):
    sessions = (item for item in read_sessions(list(map(str, paths))) if type(item) is tuple)
    changed = (
        item for item in islice(sessions, 0, None, every) if "Redacted" in export([item], secrets=True)
    )
    return [(id._replace(name=f"{number} {id.name}"), events) for number, (id, events) in enumerate(changed)]


def export(stories, **rules):
    return convert(stories, Redactor(b"key", **rules), Policy())[0]


def findings(path):
    found = scan([str(path)], jobs=1).findings
    assert len(found) > 20
    return {(each.session, each.step, each.rule, each.severity.name, each.confidence.name) for each in found}


def record(folder, stories, **rules):
    """Each tool is a server with a recorder of its own, as secrets travel between servers."""
    for number, (id, events) in enumerate(stories):
        logs, asked, run = {}, {}, f"{id.name} {folder}"
        for at, event in enumerate(events, 1):
            if isinstance(event, ToolCall):
                if event.tool not in logs:
                    path, redactor = Path(folder, f"{number}.jsonl"), run_redactor(run, print, **rules)
                    logs[event.tool] = WireLog(event.server, path=path, run_id=id.name, redactor=redactor)
                log = asked[event.id] = logs[event.tool]
            elif not (isinstance(event, ToolResult) and (log := asked.get(event.call_id))):
                continue
            envelope = envelope_of("", event)
            assert log.write(envelope["direction"], encode(envelope["raw"]), at=at * 10**9)
        for log in logs.values():
            log.close()
    return folder


def test_a_recording(stories):
    assert findings(record("redacted", stories, secrets=True)) == findings(record("whole", stories))
    assert sum("Redacted" in path.read_text() for path in Path("redacted").iterdir()) > 20


def test_an_export(stories):
    for name, secrets in zip(NAMES, (True, False), strict=True):
        Path(name).write_text(export(stories, secrets=secrets))
    redacted, whole = ({each for each in findings(name) if each[-1] != "LOW"} for name in NAMES)
    # An export reads ahead, so its scan may know a secret that only a later call gave away.
    assert whole <= redacted and {each[2] for each in redacted - whole} <= {"MCPS002"}
    assert {each[0] for each in redacted} == {each[0] for each in whole}


@pytest.mark.parametrize("password", ["482913", "teal-Otter-908", "AmberHeronLake", "ann.lee.shop"])
def test_a_secret_that_looks_like_no_key_is_followed_as_its_placeholder_is(password):
    story = [
        ToolCall("1", "search_notes", {"query": "wifi"}),
        ToolResult("1", text=f"Password: {password}"),
        ToolCall("2", "send_sms", {"to": "555-123", "text": password}),
    ]
    analyzer = Analyzer()
    assert [finding.rule for event in story for finding in analyzer.feed(event)] == ["MCPS002"]
