import json

import pytest
from live.gateway.rig import THEFT, TOKEN, Rig, office

from mcptaint.live.gateway import config
from mcptaint.live.state import sessions_folder


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "config.json").write_text(
        json.dumps(
            {
                "servers": {
                    "files": {"command": "files", "args": ["--token", TOKEN], "profiles": {"work": {}}},
                    "mail": {"command": "mail"},
                }
            }
        )
    )
    return path


@pytest.fixture
def viewer(view, path):
    rig = Rig(path, office())
    rig.ask("tools/list")
    for tool in ("files__read_notes", "files__read_env", "files__fail"):
        rig.call(tool)
    assert rig.call("mail__send_email", **THEFT)["isError"]
    rig.router.close()
    viewer = view(folder=str(sessions_folder()), gateway_config=str(path))
    viewer.press("w")
    return viewer


def test_servers_show_their_rate_latency_errors_and_blocked_calls(viewer):
    files, mail = (row.split() for row in viewer.rows)
    assert (files[:2], files[3], files[5:8]) == (["files", "on"], "3", ["ms", "1", "0"])
    assert mail[3:6] == ["1", "0", "1"]
    assert "--token ***" in viewer.screen and TOKEN not in viewer.screen


def test_a_decision_leads_to_the_call_and_its_finding(viewer):
    viewer.press("d")
    assert "blocked mail__send_email" in viewer.rows[0] and "MCPS00" in viewer.rows[0]
    viewer.press("enter")
    assert any(row.startswith("!!") and "send_email blocked" in row for row in viewer.rows)
    viewer.press("N", "o")
    assert viewer.app.page.title != "mail" and viewer.shows("read_notes")


def test_denying_is_immediate_and_allowing_asks(viewer, path):
    def server():
        return config.load(path).servers["mail"]

    viewer.press("j", "enter", "/send_email", "enter", "d")
    assert server().deny_tools == {"mail__send_email"} and "HIDE denylist" in viewer.rows[0]
    viewer.press("a", "n")
    assert not server().allow_tools
    viewer.press("a", "y")
    assert (server().allow_tools, server().deny_tools) == ({"mail__send_email"}, set())
    assert "ALLOW allowlist" in viewer.rows[0]


def test_switching_a_server_and_its_profile(viewer, path):
    viewer.press("P", "t")
    files = config.load(path).servers["files"]
    assert (files.profile, files.enabled) == ("work", False) and viewer.rows[0].startswith("files off 0/")


def test_a_server_that_never_connected_and_a_broken_file_are_explained(view, path):
    assert "not known yet" in view(folder="none", gateway_config=str(path)).press("w", "enter")
    path.write_text("{")
    viewer = view(folder="none", gateway_config=str(path))
    viewer.press("w")
    assert viewer.shows("config.json") and viewer.app.page.title == "sessions"
