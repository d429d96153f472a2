"""What the keys do."""

import json
import stat
import sys

import pytest
from servers import command, eventually, plain
from view.drivers import PLANTED, THIEF, TOKEN, Wire

from mcptaint.live.state import sessions_folder, state_folder
from mcptaint.scanning.scan import scan
from mcptaint.view.replay import Target
from mcptaint.view.text import width


@pytest.fixture
def busy(hijacked):
    hijacked.ask("fetch", url="two words").answer("no", error=True).add("stderr", text="warming up")
    hijacked.add("s2c", text="not json").ask("slow")
    hijacked.add(
        "c2s", raw={"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 5}}
    )
    hijacked.ask("build").add("s2c", raw={"jsonrpc": "2.0", "id": 6, "result": {"task": {"taskId": "T7"}}})
    return hijacked.add("s2c", transport="http", status=401)


@pytest.mark.parametrize(
    ("terms", "rows"),
    [
        ("tool:NOTE", [0, 1, 2, 3]),
        ("tool:note dir:s2c", [1, 3]),
        ("kind:req -tool:note status:ok", [4]),
        ("method:cancel", [11]),
        ("id:3", [4, 5]),
        ("task:t7", [13]),
        ("kind:stderr", [8]),
        ("kind:notify", [11]),
        ("status:error", [6, 7, 14]),
        ("status:bad", [9]),
        ("status:cancel", [10, 11]),
        ("status:pending", [12, 13]),
        ("status:401", [14]),
        ("collector.example", [3, 4]),
        ('"two words"', [6]),
        ("finding:blocking", [4]),
        ("finding:mcps005", []),
    ],
)
def test_filter_terms(view, busy, terms, rows):
    viewer = view(busy.path)
    viewer.press("/", f"paste:{terms}", "enter")
    assert list(viewer.app.page.items) == rows
    assert len(viewer.press("esc") and viewer.rows) == 15


def test_a_mistaken_filter_is_explained_and_can_be_mended(view, busy):
    viewer = view(busy.path)
    assert "did you mean 'error'?" in viewer.press("/status:erorr", "enter")
    viewer.press("ctrl-w", "kind:stderr", "enter")
    assert len(viewer.rows) == 1


def test_a_filter_keeps_up_with_calls_that_end(view, wire):
    viewer = view(wire.ask("one").ask("two").path)
    viewer.press("/status:pending", "enter")
    wire.answer("done", id=1).ask("three")
    viewer.settle()
    assert [row.split()[2] for row in viewer.rows] == ["two", "three"]


def test_sorting_by_a_column_and_back(view, wire):
    viewer = view(wire.ask("slow").call("quick", "ok").answer("ok", id=1).path)
    order = viewer.rows
    assert "TOOKv" in viewer.press("4") and "slow ok 15.0 ms" in viewer.rows[0]
    assert "TOOK^" in viewer.press("4") and "quick ok 5.0 ms" in viewer.rows[0]
    viewer.press("0")
    assert viewer.rows == order


def test_follow_keeps_to_the_end_and_pause_holds_everything(view, wire):
    viewer = view(wire.call("now", "noon").path)
    wire.call("now", "one")
    assert "follow  4/4" in viewer.settle()
    viewer.press("k")
    wire.call("now", "two")
    assert "follow" not in viewer.settle() and "3/6" in viewer.screen
    viewer.press("fp")
    wire.call("now", "three")
    assert "PAUSED" in viewer.settle() and "6/6" in viewer.screen
    assert "8/8" in viewer.press("p")


def test_the_inspector_shows_evidence_and_moves_between_the_halves(view, hijacked):
    viewer = view(hijacked.path, size=(100, 50))
    viewer.press("G", "N", "enter")
    assert (
        viewer.shows("[MCPS001] hijacked-action")
        and viewer.shows(f'"to": "{THIEF}"')
        and viewer.shows("remedy")
    )
    assert '"text": "Sent."' in viewer.press("x")
    assert "1 found" in viewer.press("/sent", "enter")


def test_values_from_several_results_offer_a_choice(view, wire):
    wire.call("find_user", "ann@corp.example").call("find_file", "/srv/reports/q3-final.pdf")
    viewer = view(wire.ask("send_email", to="ann@corp.example", attachment="/srv/reports/q3-final.pdf").path)
    viewer.press("G", "o")
    assert sorted(row.split()[0] for row in viewer.rows) == ["/attachment", "/to"]
    viewer.press("/attach", "enter", "enter")
    assert viewer.app.page.title == "find_file"
    assert "No value" in viewer.press(":notes", "enter", "g", "o")


def test_the_tool_summary_leads_to_a_tool_s_calls(view, busy):
    viewer = view(busy.path)
    viewer.press("s", "3")
    assert viewer.rows[0].startswith("fetch 1 1 5.0 ms")
    viewer.press("enter")
    assert list(viewer.app.page.items) == [6, 7]


@pytest.mark.parametrize("size", [(1, 1), (10, 3), (40, 8), (80, 24), (250, 70)])
def test_every_page_fits_any_terminal(view, hijacked, size):
    viewer = view(hijacked.call("漢字" * 20, "😀 한국어 " * 90).path, size=size)
    for key in (
        "G",
        "enter",
        "c",
        "s",
        "?",
        "!",
        "r",
        "w",
        ":notes",
        "enter",
        "g",
        "r",
        "n",
        "/漢字",
        "esc",
        "q",
    ):
        rows = viewer.press(key).split("\n")
        assert len(rows) == size[1] and max(map(width, rows)) <= size[0]


def test_what_is_copied_cannot_act_when_pasted(view, wire):
    viewer = view(wire.add("stderr", text="a\x1b[201~\x9b\u202e\x7fb").call("now", "\u202e漢").path)
    viewer.press("g", "y")
    assert viewer.app.clipboard == r"a\u001b[201~\u009b\u202e\u007fb"
    viewer.press("G", "y")
    assert json.loads(viewer.app.clipboard)["result"]["content"][0]["text"] == "\u202e漢"


def test_export_writes_the_one_session_masked_and_overwrites_nothing(view, hijacked, tmp_path):
    hijacked.call("env", TOKEN)
    Wire(hijacked.path, "other").call("now", "elsewhere")
    viewer = view(hijacked.path)
    assert "Exported to" in viewer.press("enter", "e")
    (page,) = (state_folder() / "exports").iterdir()
    text = page.read_text(encoding="utf-8")
    assert "send_email" in text and TOKEN not in text and "elsewhere" not in text
    assert sys.platform == "win32" or stat.S_IMODE(page.stat().st_mode) == 0o600
    viewer.press(":", f"paste:export jsonl {tmp_path / 'out.jsonl'}", "enter")
    assert [f.rule for f in scan([tmp_path / "out.jsonl"]).blocking] == [
        f.rule for f in scan([hijacked.path]).blocking
    ]
    viewer.press(":", f"paste:export text {hijacked.path}", "enter")
    assert viewer.shows("exists; choose another name")


def test_only_a_recording_is_deleted_and_only_after_a_yes(view, wire):
    assert "Only recordings" in view(wire.path).press("ctrl-d")
    recording = Wire(sessions_folder() / "notes-1.jsonl").path
    viewer = view(folder=str(sessions_folder()))
    viewer.press("enter", "ctrl-d", "n")
    assert recording.exists()
    assert "No recordings yet" in viewer.press("ctrl-d", "y") and not recording.exists()


def marking(path):
    return [sys.executable, "-c", f"open({str(path)!r}, 'w')"]


def test_replay_shows_the_command_and_sends_the_request_to_a_fresh_server(view, tmp_path):
    viewer = view(Wire(tmp_path / "log.jsonl", command=command()).call("echo", "then", text="again").path)
    viewer.press("r")
    assert viewer.shows(command()[1]) and viewer.shows("comes from the log")
    viewer.press("y")
    assert eventually(lambda: "status    ok" in viewer.settle()) and '"text": "again"' in viewer.screen


def test_nothing_runs_without_a_yes_to_all_of_the_command(view, tmp_path):
    ran = tmp_path / "ran"
    viewer = view(Wire(tmp_path / "log.jsonl", command=[*marking(ran), " " * 9000, "last"]).ask("echo").path)
    for key in "ry":  # typed ahead, before anything was drawn
        viewer.app.press(key)
    assert "read on" in viewer.press("y", "paste:y", "G", "y", "enter") and viewer.app.page.title == "replay"
    viewer.press("n")
    assert not ran.exists()
    assert "y yes" in viewer.press("r    ")
    viewer.press("y")
    assert eventually(ran.exists) and eventually(lambda: "failed" in viewer.settle())


def test_a_command_that_masking_would_disguise_is_not_offered(view, tmp_path):
    wire = Wire(tmp_path / "log.jsonl", command=[*marking(tmp_path / "ran"), "--password", "x1-y2-z3-w4"])
    assert "holds a secret" in view(wire.ask("echo").path).press("r")


def test_http_replay_goes_only_where_the_user_said(view, wire):
    with plain.serve_http("both") as server:
        wire.path.write_text("")
        wire.seq = 0
        wire.add("meta", raw={"command": None, "target": server.url}).ask("echo", text="again")
        assert "--replay-target" in view(wire.path).press("r", "y", "r") and not server.requests
        viewer = view(wire.path, replay_target=Target(url=server.url))
        viewer.press("r", "y")
        assert eventually(lambda: '"text": "again"' in viewer.settle())


def test_a_flagged_call_is_named_before_it_is_replayed(view, wire):
    viewer = view(wire.call("read_note", PLANTED).ask("send_email", to=THIEF).path)
    assert "finding   MCPS001" in viewer.press("r")
