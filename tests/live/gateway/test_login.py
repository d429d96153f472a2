import os
import sys
import urllib.request
import webbrowser

import pytest
from live.gateway.rig import text
from servers import authorization

from mcptaint.live import storage
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.stdio import StdioTransport


@pytest.fixture
def auth(configure, monkeypatch):
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    monkeypatch.setattr(webbrowser, "open", lambda url: browser.open(url).close())
    with authorization.serve() as state:
        configure(wiki={"url": state.url, "headers": {"authorization": "Bearer stale"}})
        yield state


def test_login_refresh_and_logout(auth, cli, path):
    assert cli("status")[1].startswith("AUTH")
    code, said = cli("login", "wiki")
    assert code == 0, said
    (file,) = storage.place("tokens").iterdir()
    assert os.name == "nt" or (file.stat().st_mode | file.parent.stat().st_mode) & 0o077 == 0
    assert auth.token not in said + path.read_text()
    for _ in range(2):  # the second time needs the refresh token that replaced the first
        assert cli("status")[1].startswith("OK")
        auth.token = "revoked"
    assert cli("status")[1].startswith("OK")
    assert auth.grants == ["authorization_code", "refresh_token", "refresh_token"]
    cli("logout", "wiki")
    assert cli("status")[1].startswith("AUTH")


def test_a_token_is_not_sent_to_another_url(auth, cli, configure):
    cli("login", "wiki")
    configure(wiki={"url": f"{auth.url}/other"})
    assert cli("status")[1].startswith("AUTH")


@pytest.mark.parametrize(
    ("document", "change", "cause"),
    [
        ("metadata", {"code_challenge_methods_supported": ["plain"]}, "PKCE"),
        ("metadata", {"issuer": "https://other.example"}, "in its own name"),
        ("metadata", {"authorization_endpoint": "javascript:0"}, "needs HTTPS"),
        ("metadata", {"registration_endpoint": None}, "--client-id"),
        ("protected", {"resource": "https://other.example/mcp"}, "another server"),
        ("answer", {"iss": "https://other.example"}, "did not come from"),
        ("answer", {"code": "", "error": "access_denied"}, "access_denied"),
    ],
)
def test_a_login_that_cannot_be_trusted_gets_no_token(auth, cli, document, change, cause):
    getattr(auth, document).update(change)
    code, said = cli("login", "wiki", "--timeout", "5s")
    assert (code, cause in said, auth.grants) == (2, True, []), said


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_callback_with_the_wrong_state_is_ignored(auth, cli):
    auth.answer["state"] = "forged"
    assert "no login within" in cli("login", "wiki", "--timeout", "300ms")[1]
    assert auth.grants == []


def test_a_demand_for_more_scope_is_named_and_the_next_login_asks_for_it(auth, cli, path):
    cli("login", "wiki")
    auth.needs["tools/call"] = "wiki:write"
    serve = [sys.executable, "-m", "mcptaint", "gateway", "serve", "--config", str(path)]
    with Client(StdioTransport(serve)).open() as client:
        call = {"name": "wiki__echo", "arguments": {"text": "in"}}
        advice = "needs a login for the scope wiki:write: run `mcptaint gateway login wiki`"
        assert advice in text(client.request("tools/call", call))
        assert cli("status") == (1, f"AUTH  wiki  {advice}\n")
        assert (cli("login", "wiki")[0], auth.scope, cli("status")[0]) == (0, "notes wiki:write", 0)
        assert text(client.request("tools/call", call)) == "in"


def test_a_removed_servers_login_goes_with_it(auth, cli):
    cli("login", "wiki")
    cli("disable", "wiki")
    assert list(storage.place("tokens").iterdir())
    cli("remove", "wiki")
    assert not list(storage.place("tokens").iterdir())
