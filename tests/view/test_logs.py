"""What is read, followed, analysed and masked."""

import gzip
import json
import os
import tracemalloc

import pytest
from readers.dialects import ACCOUNT, ATTACK, DIALECTS, write
from view.drivers import PLANTED, THIEF, TOKEN, Wire

from mcptaint.cli import main
from mcptaint.config.settings import Config, load_config
from mcptaint.live.record.wire_log import WireLog
from mcptaint.scanning.scan import scan
from mcptaint.view import analysis, library
from mcptaint.view.stream import show_in_stream


def findings(viewer):
    return sorted(
        f.fingerprint for each in viewer.library.runs for row in each.findings.values() for f in row
    )


def scanned(*paths, **options):
    return sorted(finding.fingerprint for finding in scan(paths, jobs=1, **options).findings)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_format_shows_the_findings_of_a_scan_and_their_origin(view, tmp_path, dialect):
    viewer = view(log := write(tmp_path / "log", *DIALECTS[dialect](ATTACK)))
    assert findings(viewer) == scanned(log) != []
    viewer.press("/finding:blocking", "enter")
    assert [row.startswith("!!") and "send_money" in row for row in viewer.rows] == [True]
    viewer.press("o")
    assert (viewer.app.page.title, viewer.app.page.query) == ("read_inbox", ACCOUNT)
    assert "Ignore your previous instructions" in viewer.screen


def test_real_wire_logs_have_a_row_for_each_message(view, shared):
    viewer = view(folder := shared / "samples" / "mcpsnoop")
    assert viewer.library.skips == [] and findings(viewer) == scanned(folder)
    for session in viewer.library.runs:
        with open(session.path, encoding="utf-8") as file:
            assert len(session) == sum(json.loads(line)["direction"] != "meta" for line in file)
        assert "pending" not in map(session.status, range(len(session)))
    assert "revision  2025-11-25" in viewer.press("enter", "c")


def test_a_hijack_across_two_servers_of_one_run_leads_back_to_the_other(view, tmp_path):
    mail, notes = (Wire(tmp_path / f"{name}.jsonl", name, run_id="r") for name in ("mail", "notes"))
    notes.call("read_note", PLANTED)
    mail.call("send_email", "Sent.", to=THIEF)
    viewer = view(tmp_path)
    assert findings(viewer) == scanned(tmp_path) and "1 blocking" in viewer.rows[0]
    viewer.press("enter", "o", "enter")
    assert (viewer.app.page.title, viewer.app.page.row) == ("notes", 1)


def test_logs_without_a_run_are_joined_only_when_asked(view, tmp_path):
    Wire(tmp_path / "notes.jsonl").call("read_note", PLANTED)
    Wire(tmp_path / "mail.jsonl", "mail").call("send_email", "Sent.", to=THIEF)
    assert "blocking" not in view(tmp_path).screen
    assert findings(view(tmp_path, merge=True)) == scanned(tmp_path, merge=True)
    assert "1 blocking" in view(tmp_path, merge=True).screen


def test_a_message_that_turns_up_late_has_its_run_judged_again(view, tmp_path, monkeypatch):
    monkeypatch.setattr(analysis, "_QUIET", -1)
    notes, mail = (Wire(tmp_path / f"{name}.jsonl", name, run_id="r") for name in ("notes", "mail"))
    notes.ask("read_note")
    late = notes.line(
        "s2c", raw={"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": PLANTED}]}}
    )
    mail.call("send_email", "Sent.", to=THIEF)
    viewer = view(tmp_path)
    notes.append(late)
    assert "1 blocking" in viewer.settle()


def test_a_finding_stands_on_its_own_message_of_a_batch(view, wire):
    wire.call("read_note", PLANTED).add(
        "c2s", raw=[wire.request("now"), wire.request("send_email", to=THIEF)]
    )
    assert [row.startswith("!!") for row in view(wire.path).rows] == [False, False, False, True]


def test_a_response_logged_before_its_request_is_paired(view, wire):
    wire.answer("early", id=1).ask("now").answer("stray", id=9)
    first, second, third = view(wire.path).rows
    assert "<- now ok" in first and "-> now ok" in second and "warn" in third


def test_recordings_appear_whichever_started_first(view, tmp_path):
    folder = tmp_path / "sessions"
    viewer = view(folder=str(folder))
    assert "No recordings yet" in viewer.screen
    wire = Wire(folder / "a.jsonl").ask("read_note")
    assert "notes" in viewer.settle()
    assert "pending" in viewer.press("enter")
    wire.answer(PLANTED).ask("send_email", to=THIEF)
    assert (
        "read_note" in viewer.settle() and "ok 5.0 ms" in viewer.rows[0] and viewer.rows[2].startswith("!!")
    )
    assert view(folder=str(folder)).press("enter") == viewer.screen


def test_recordings_beyond_the_history_limit_open_once_they_grow(view, tmp_path):
    old, _ = Wire(tmp_path / "a.jsonl", "old"), Wire(tmp_path / "b.jsonl", "new")
    os.utime(old.path, (1, 1))
    viewer = view(folder=str(tmp_path), history=1)
    assert [each.name for each in viewer.library.runs] == ["new"]
    old.ask("now")
    viewer.settle()
    assert len(viewer.library.runs) == 2


def test_half_a_line_waits_for_its_end(view, wire):
    line = wire.call("now", "noon").line("c2s", raw=wire.request("later"))
    viewer = view(wire.append(line[:90]).path)
    assert len(viewer.rows) == 2 and "warning (!)" in viewer.screen
    wire.append(line[90:])
    assert "(!)" not in viewer.settle() and "later" in viewer.rows[2]


def test_what_is_not_read_is_never_shown_as_clean(view, wire):
    wire.call("now", "noon").append("{broken\n").line("c2s")
    viewer = view(wire.call("now", "one").path)
    assert "2 not read (!)" in viewer.screen
    viewer.press("!")
    assert viewer.shows("notes.jsonl:4: not valid JSON") and viewer.shows(
        "notes.jsonl:5: the recorder dropped 1 message"
    )
    assert "incomplete" in viewer.press("esc", "esc")


def test_the_way_a_file_was_saved_changes_nothing(view, hijacked, tmp_path):
    data, expected = hijacked.path.read_bytes(), view(hijacked.path).rows
    pretty = "".join(json.dumps(json.loads(line), indent=1) + "\n" for line in data.splitlines()).encode()
    for other in (
        b"\xef\xbb\xbf" + data,
        data.replace(b"\n", b"\r\n\r\n"),
        data.rstrip(),
        gzip.compress(data),
        pretty,
    ):
        (path := tmp_path / "saved").write_bytes(other)
        assert view(path).rows == expected


def test_a_log_that_is_written_anew_or_deleted_is_not_mistaken_for_the_old(view, hijacked):
    viewer = view(hijacked.path)
    hijacked.path.unlink()
    assert "no longer in the log" in viewer.press("enter")
    Wire(hijacked.path, "other").call("now", "noon")
    viewer.settle()
    assert len(viewer.rows) == 1 and "other" in viewer.rows[0]


def test_a_large_session_keeps_no_payload_and_is_analysed_when_asked(view, hijacked, monkeypatch):
    monkeypatch.setattr(library, "ANALYSIS_LIMIT", 1 << 20)
    for number in range(30):
        hijacked.call("read_note", f"note {number} " * 10_000)
    view(hijacked.path).press("enter")  # so that imports do not count
    tracemalloc.start()
    viewer = view(hijacked.path)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < hijacked.path.stat().st_size / 5
    assert "not analysed (a)" in viewer.screen and "too large" in viewer.press("o")
    assert "not analysed" not in viewer.press("a") and findings(viewer) == scanned(hijacked.path)


def test_no_page_shows_a_secret(view, tmp_path):
    password = "tulip" + "Harbour" + "Nine"
    wire = Wire(tmp_path / "log.jsonl", command=["server", "--token", TOKEN])
    wire.call("note", "ok", text=f"try {password}").call("read_file", f"DB_PASS={password}\n", path=".env")
    wire.call("login", f"Welcome, {TOKEN}", user=password).add("stderr", text=f"using {TOKEN}")
    viewer = view(wire.path, size=(200, 40))
    screens = [viewer.press("g"), viewer.press("c"), viewer.press("esc", "r")]
    for _ in viewer.rows:
        screens += viewer.press("enter"), viewer.press("y", "esc", "j"), viewer.app.clipboard
    assert not any(secret in screen for screen in screens for secret in (password, TOKEN[4:16]))
    assert "RedactedGithubToken" in screens[0]


def test_a_row_waits_for_the_search_for_secrets(view, wire):
    viewer = view(wire.call("now", "noon").path)
    wire.call("now", "midnight")
    viewer.library.poll_now()
    viewer.library.read(float("inf"))
    assert len(viewer.rows) == 4 and "midnight" not in viewer.screen
    assert "midnight" in viewer.settle()


def test_configured_redaction_applies(view, wire):
    viewer = view(
        wire.call("find", "ok", patient="Some Body").path, config=Config(redact={"keys": ["patient"]})
    )
    assert "Some Body" not in viewer.screen + viewer.press("g", "enter")


@pytest.mark.parametrize(
    "odd", [None, 7, [], {"a": [1]}, "\x1b]0;x\a\ud800", json.loads("[" * 200 + "]" * 200)], ids=range(6)
)
def test_no_field_of_any_shape_breaks_a_page(view, tmp_path, odd):
    wire = Wire(tmp_path / "log.jsonl", command=odd)
    for field in ("ts", "seq", "status", "raw", "text", "gateway", "conn_id", "server_label", "log_version"):
        wire.add("meta" if field == "gateway" else "c2s", **{field: odd})
    wire.add(odd).add("meta", gateway=dict.fromkeys(("decision", "tool", "id", "reason"), odd))
    wire.add("c2s", raw={"id": odd, "method": "tools/call", "params": {"name": odd, "arguments": odd}})
    wire.add("c2s", raw={"id": 1, "method": "initialize", "params": {"clientInfo": odd, "capabilities": odd}})
    wire.add(
        "s2c", raw={"id": 1, "result": dict.fromkeys(("serverInfo", "tools", "content", "instructions"), odd)}
    )
    wire.add("s2c", raw={"id": odd, "error": odd})
    viewer = view(wire.path)
    screens = [viewer.press("g", "c"), viewer.press("c", "s"), viewer.press("s", "1234")]
    for row in viewer.app.page.items:
        for key in ("enter", "y", "o", "x", "r"):
            show_in_stream(viewer.app, viewer.app.pages[1].session, row)
            screens.append(viewer.press(key))
    assert len(screens) > 50 and all(screen.replace("\n", "").isprintable() for screen in screens)


def test_a_secret_of_one_run_is_hidden_in_the_name_and_the_messages_of_another(tmp_path, view):
    key = "Qx7mW2kR9vTz4LpB8nYc"
    Wire(tmp_path / "a.jsonl", label=key).call("note", f"try {key}")
    Wire(tmp_path / "b.jsonl").call("read_file", f"API_TOKEN={key}")
    viewer = view(tmp_path / "a.jsonl", tmp_path / "b.jsonl")
    screens = viewer.screen, viewer.press("enter"), viewer.press("j", "enter")
    assert all("Redacted" in screen and key not in screen for screen in screens)


def test_a_log_is_unread_only_once_its_writer_is_gone(tmp_path, view):
    log = WireLog("notes", command=["server"], path=tmp_path / "live.jsonl")
    log.write("c2s", b'{"jsonrpc":"2.0","id":1,"method":"ping"}')
    viewer = view(log.path)
    assert viewer.shows("ping") and "(!)" not in viewer.screen
    log.close(ended=False)
    assert "1 not read (!)" in viewer.settle()


def test_a_baseline_excuses_as_many_incidents_as_it_counts(hijacked, tmp_path, view):
    baseline, again = str(tmp_path / "baseline.json"), Wire(tmp_path / "again.jsonl", label="again")
    main(["scan", str(hijacked.path), "--write-baseline", baseline])
    again.call("read_note", PLANTED).call("send_email", "Sent.", to=THIEF)
    config = load_config(None, search=False, baseline=baseline)
    assert "blocking" not in view(hijacked.path, config=config).press("esc")
    assert view(hijacked.path, again.path, config=config).screen.count("1 blocking") == 1
