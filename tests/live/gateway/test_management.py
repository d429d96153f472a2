import json
import os
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live.gateway.rig import TOKEN
from servers import command, plain

from mcptaint.cli import main
from mcptaint.config import jsonc
from mcptaint.live.gateway import clients, config
from mcptaint.live.gateway.exposure import review

PLAIN = {"command": sys.executable, "args": command()[1:]}
COMMANDS = (
    "serve list status tools add remove enable disable allow-tool deny-tool profile set-profile remove-profile "
    "doctor allow-once accept login logout sync prune"
).split()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_subcommand_has_an_example(cli, name):
    assert f"examples:\n  mcptaint gateway {name}" in cli(name, "--help")[1]


def test_mcpockets_file_is_found_and_its_profile_applied(temporary_home):
    (temporary_home / ".mcpocket").mkdir()
    profile = {"url": "https://b.example/mcp", "headers": {"B": "3"}, "command": None}
    wiki = {"url": "https://a.example/mcp", "headers": {"A": "1", "B": "2"}, "targets": {"claude": True}}
    servers = {
        "wiki": wiki | {"profiles": {"work": profile}, "active_profile": "work"},
        "off": {"command": "x", "active_profile": None, "gateway": {"enabled": False}},
    }
    (temporary_home / ".mcpocket/config.json").write_text(json.dumps({"version": 1, "servers": servers}))
    off, wiki = config.load().servers.values()
    assert (wiki.url, wiki.headers, off.enabled) == (profile["url"], {"A": "1", "B": "3"}, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"servers": {,}', "config.json:2: not valid JSON"),
        ('{"version": 2}', "needs a newer mcptaint"),
        ('{"servers": {}, "servers": {}}', "repeats a key"),
        ('{"mcpServers": {}}', 'under "servers"'),
        ('{"servers": {"a__b": {"command": "x"}}}', "cannot be empty or hold __"),
        ('{"servers": {"a": {}}}', 'needs a "command" or a "url"'),
        ('{"servers": {"a": {"url": "ftp://a.example"}}}', "http:// or https://"),
        ('{"servers": {"a": {"command": "x", "enabled": "false"}}}', "true or false"),
        ('{"servers": {"a": {"command": "x", "gateway": {"deny_tools": "a__x"}}}}', "a list of strings"),
        ('{"servers": {"a": {"command": "x", "active_profile": "p"}}}', "not among"),
    ],
)
def test_a_bad_file_names_its_fault(cli, path, text, cause):
    path.write_text(text)
    code, said = cli("list")
    assert (code, cause in said) == (2, True), said


@pytest.mark.parametrize(
    ("hints", "allow", "deny", "verdict"),
    [
        ({"readOnlyHint": True}, True, True, (False, "denylist")),
        ({"destructiveHint": True}, True, False, (True, "allowlist")),
        ({"destructiveHint": True, "readOnlyHint": True}, False, False, (False, "destructive")),
        ({"readOnly": True}, False, False, (True, "read-only")),
        (None, False, False, (False, "unknown-risk")),
    ],
)
def test_the_first_reason_that_applies_decides(hints, allow, deny, verdict):
    server = config.Server(
        "a", allow_tools=frozenset(["a__t"] * allow), deny_tools=frozenset(["a__t"] * deny)
    )
    tool = {"name": "t", "inputSchema": {"type": "object"}, "annotations": hints}
    assert review(server, [tool], {})["t"][1:3] == verdict


def test_status_and_tools_report_each_server_without_credentials(cli, configure):
    with plain.serve_http(token="right") as locked:
        complaint = "import os, sys; sys.exit('bad key ' + os.environ['API_KEY'])"
        configure(
            good=PLAIN | {"args": [*PLAIN["args"], "--token", TOKEN]},
            locked={
                "url": f"{locked.url}?key=query-secret",
                "headers": {"Authorization": "Bearer header-secret"},
            },
            broken={"command": sys.executable, "args": ["-c", complaint], "env": {"API_KEY": "env-secret"}},
            off=PLAIN | {"enabled": False},
        )
        status, tools, listed, doctor = (cli(name)[1] for name in ("status", "tools", "list", "doctor"))
    assert [line.split()[0] for line in status.splitlines()] == ["FAIL", "OK", "AUTH", "OFF"]
    assert ("9/11 tools" in status, "bad key ***" in status) == (True, True)
    rows = [line.split() for line in tools.splitlines()]
    assert ["ALLOW", "good__echo", "read-only"] in rows
    assert ["HIDE", "good__die", "unknown-risk"] in rows
    assert not any(secret in status + tools + listed + doctor for secret in ("-secret", TOKEN))


def test_an_edit_keeps_all_else_and_is_backed_up(cli, path):
    before = '\ufeff{\r\n\t// mine\r\n\t"servers": {\r\n\t\t"a": {"command": "x", "own": 1.50}, /* é */\r\n\t},\r\n}'
    path.write_bytes(before.encode())
    for edit in (("allow-tool", "a__t"), ("deny-tool", "a__t"), ("disable", "a")):
        assert cli(*edit)[0] == 0
    server, after = config.load(path).servers["a"], path.read_bytes().decode()
    assert (server.allow_tools, server.deny_tools, server.enabled) == (set(), {"a__t"}, False)
    assert all(kept in after for kept in ("\ufeff", "// mine", "/* é */", '"own": 1.50'))
    assert after.count("\n") == after.count("\r\n")
    assert "Nothing to change" in cli("disable", "a")[1]
    first, _, _ = sorted(path.parent.glob("config.*.bak"))
    assert first.read_bytes() == before.encode()


def test_an_edit_that_would_lose_a_comment_is_refused(cli, path):
    path.write_text(before := '{"servers": {"a": {"command": "x", "gateway": {"allow_tools": [/* why */]}}}}')
    code, said = cli("allow-tool", "a__t")
    assert (code, 'allow_tools to ["a__t"]' in said, path.read_text()) == (2, True, before)


def test_servers_and_profiles_are_added_chosen_and_removed(cli, path):
    assert cli("add", "a", "-e", "A=1", "--", "run", "--flag")[0] == 0
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    cli("set-profile", "a", "test", "-e", "B=2", "-e", "C=3", "--", "other")
    cli("set-profile", "a", "test", "--unset", "C")
    assert "did you mean 'test'" in cli("profile", "a", "tset")[1]
    cli("profile", "a", "test")
    server = config.load(path).servers["a"]
    assert (server.command, server.env, cli("profile", "a")[1]) == (
        ("other",),
        {"A": "1", "B": "2"},
        "*  test\n",
    )
    cli("remove-profile", "a", "test")
    assert config.load(path).servers["a"].command == ("run", "--flag")
    cli("remove", "a")
    cli("add", "b", "--", "run", "--", "inner")
    assert [server.command for server in config.load(path).servers.values()] == [("run", "--", "inner")]


_KEYS = st.sampled_from(["a", "b", "//", '"', "é"])
_VALUES = st.recursive(
    st.integers() | _KEYS, lambda inner: st.lists(inner) | st.dictionaries(_KEYS, inner), max_leaves=6
)


@given(st.dictionaries(_KEYS, _VALUES), _KEYS, _VALUES | st.just(jsonc.REMOVE), st.sampled_from([None, 2]))
def test_put_changes_one_member_and_keeps_comments(document, key, value, indent):
    text = "/* top */{ // first\n" + json.dumps(document, indent=indent)[1:-1] + " // last\n}"
    edited = jsonc.put(text, [key], value)
    assert jsonc.loads(edited, "") == {
        k: v for k, v in (document | {key: value}).items() if v is not jsonc.REMOVE
    }
    assert all(comment in edited for comment in ("/* top */", "// first", "// last"))


SETTINGS = {
    "claude": '{"theme": "dark", "mcpServers": {"old": {"command": "x"}}}',
    "codex": '# mine\nmodel = "m"\n\n[mcp_servers.old]\ncommand = "x" # why\n',
    "opencode": '{\n  // mine\n  "mcp": {"servers": {"old": {"type": "local", "command": ["x"]},},},\n}\n',
    "cursor": "",
}


def write_settings(client, text):
    (file := clients.settings_file(client)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_sync_adds_one_entry_to_each_client_and_keeps_the_rest(cli, configure, path):
    configure(a=PLAIN)
    files = {client: write_settings(client, text) for client, text in SETTINGS.items()}
    assert cli("sync", "--dry-run")[1].count("would write") == 4
    assert {client: file.read_text() for client, file in files.items()} == SETTINGS
    code, said = cli("sync", "--gateway", "--to", "claude,codex,opencode,cursor")
    assert (code, said.count("still reaches old")) == (0, 3)
    for client, file in files.items():
        letters = iter(file.read_text())
        assert all(letter in letters for letter in SETTINGS[client])
    assert tomllib.loads(files["codex"].read_text())["mcp_servers"]["mcptaint"]["args"][-1] == str(path)
    assert "mcptaint" in jsonc.loads(files["opencode"].read_text(), "")["mcp"]["servers"]
    assert cli("sync")[1].count("up to date") == 4
    assert "without the gateway" in cli("doctor")[1]


def test_sync_updates_its_entry_and_keeps_added_options(cli, path):
    entry = (
        '[mcp_servers.mcptaint]\ncommand = "old" # why\nargs = ["serve", "--monitor"]\ncwd = "."\n[other]\n'
    )
    file = write_settings("codex", entry)
    assert cli("sync", "--to", "codex")[0] == 0
    now = tomllib.loads(file.read_text())["mcp_servers"]["mcptaint"]
    assert (now["args"][-2:], now["cwd"], "# why" in file.read_text()) == (
        [str(path), "--monitor"],
        ".",
        True,
    )


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("codex", 'mcp_servers = {old = {command = "x"}}'),
        ("codex", "[broken"),
        ("claude", '{"mcpServers": []}'),
    ],
)
def test_sync_refuses_what_it_cannot_keep_and_prints_what_to_paste(cli, client, text):
    file = write_settings(client, text)
    code, said = cli("sync", "--to", client)
    assert (code, "by hand" in said, '"gateway", "serve"' in said, file.read_text()) == (2, True, True, text)


def test_doctor_notices_what_would_silently_not_work(cli, configure):
    configure(a={"command": "mcptaint-test-missing", "gateway": {"deny_tool": [], "allow_tools": ["x"]}})
    code, said = cli("doctor")
    assert code == 1
    assert all(
        words in said for words in ("was not found", 'unknown key "deny_tool"', "should be written a__x")
    )


def test_the_working_folders_configuration_cannot_switch_the_gateway_off(tmp_path, monkeypatch, capsys):
    (tmp_path / "mcptaint.toml").write_text('fail-on = "never"')
    monkeypatch.chdir(tmp_path)
    main(["gateway", "add", "a", "--", "x"])
    main(["gateway", "doctor"])
    assert "the defaults" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("server", "code"),
    [
        (PLAIN, 0),
        ({"command": "mcptaint-test-missing", "enabled": False}, 0),
        ({"command": "mcptaint-test-missing"}, 1),
        (PLAIN | {"cwd": "missing"}, 1),
    ],
)
def test_status_and_doctor_fail_when_something_is_broken(cli, configure, server, code):
    configure(a=server)
    assert (cli("status")[0], cli("doctor")[0]) == (code, code)
