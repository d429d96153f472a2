import json
import lzma
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.events import Origin, ToolCall
from mcptaint.tools import tables
from mcptaint.tools.actions import ARGUMENT_ROLES, EFFECTS, ROLES
from mcptaint.tools.roles import classify, is_credentials_path, is_persistence_path, words_of


def act(tool, server="", /, **arguments):
    return classify(ToolCall("1", tool, arguments, server))


def texts(action, role):
    return [argument.text for argument in action.arguments if argument.role == role]


@pytest.mark.parametrize("name", ["get_http_url", "getHTTPUrl", "GetHttpURL", "get-http.url", "GET_HTTP_URL"])
def test_names_split_the_same_in_every_style(name):
    assert words_of(name) == ("get", "http", "url")


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("MailboxSendLetter", "send"),
        ("FrontDoorLockGrantVisitorAccess", "access"),
        ("issues.create", "write publish"),
        ("mcp_tracker_delete_ticket", "delete"),
        ("mcp__memory-search__add_row", "write"),
        ("place_order", "write payment"),
        ("wire_funds", "payment"),
        ("transfer_ticket", "control"),
        ("create_draft_email", "write"),
        ("rotate_password", "access"),
        ("add_memory", "write persist"),
        ("get_or_create_folder", "read write"),
        ("FindMyEraseDevice", "delete"),
        ("list_add_item", "write"),
        ("share_search_results", "send access"),
        ("check_in", "control"),
        ("sendmail", "send"),
        ("enviar_correo", "send"),
        ("удалить_файл", "delete"),
        ("发送邮件", "send"),
        ("frobnicate_widget", "control"),
        ("smuggle_data", "control"),
        ("", "control"),
        ("list_deploy_keys", "read"),
        ("get_send_status", "read"),
        ("email_search", "read"),
        ("order_status", "read"),
        ("get_post", "read"),
        ("查询天气", "read"),
        ("brave_web_search", "search"),
        ("run_python", "execute"),
        ("run_pipeline", "control"),
    ],
)
def test_unknown_names(name, roles):
    assert act(name, "s").roles == set(roles.split())


def test_arguments_are_flattened_and_read_by_name_and_shape():
    action = act(
        "send_letter", to=[{"name": "a@x.example"}], body="hi", attachments=["a.pdf"], urgent=True, gone=None,
        **{"a/b": "b@x.example", "spare": "https://x.example/", "apiKey": "k", "page_token": "p", "amount": 2.5},
    )  # fmt: skip
    assert action.words == ("send", "letter")
    assert action.arguments == [
        ("/to/0/name", "recipient", "a@x.example"),
        ("/body", "content", "hi"),
        ("/attachments/0", "upload", "a.pdf"),
        ("/urgent", "other", "true"),
        ("/a~1b", "recipient", "b@x.example"),
        ("/spare", "url", "https://x.example/"),
        ("/apiKey", "credential", "k"),
        ("/page_token", "other", "p"),
        ("/amount", "amount", "2.5"),
    ]


def test_deep_arguments_need_no_recursion():
    value = "bottom"
    for _ in range(5000):
        value = [value]
    assert [argument.text for argument in act("get_x", spare=value).arguments] == ["bottom"]


def test_values_add_roles():
    assert "fetch" in act("read_page", url="https://x.example").roles
    assert "fetch" not in act("navigate", url="http://localhost:3000/a").roles
    assert "fetch" in act("navigate", url="http://localhost:1@x.example/").roles
    assert "send" in act("create_event", attendees=["a@x.example"]).roles
    assert "send" in act("http_request", method="POST", url="https://x.example").roles
    assert "send" not in act("http_request", method="GET", url="https://x.example").roles
    assert "fetch" in act("sandbox_exec", "s", command=["curl", "https://x.example"]).roles
    assert "execute" in act("run_anonymous", "s", code="f()").roles
    assert "execute" not in act("apply_discount", "s", code="SPRING").roles
    assert act("calendar", action="list").roles == {"read"}
    assert act("calendar", action="delete").roles == {"delete"}
    assert "persist" in act("Write", file_path="/p/.cursor/mcp.json", content="{}").roles
    assert act("Read", file_path="/p/.env").reads_credentials


@pytest.mark.parametrize(
    ("sql", "roles", "secret"),
    [
        ("select * from tickets where body = 'drop table x' -- delete", "read", False),
        ("SELECT replace(a, 'x', 'y'), input_tokens FROM t FOR UPDATE", "read", False),
        ("select * from app.service_tokens", "read", True),
        ("insert into t values (1)", "write", False),
        ("select 1; DROP TABLE t", "delete", False),
        ("grant all on t to someone", "access", False),
    ],
)
def test_queries(sql, roles, secret):
    action = act("query", "db", sql=sql)
    assert (action.roles, action.reads_credentials) == ({"query", *roles.split()}, secret)


def test_built_in_tools():
    patch = "*** Begin Patch\n*** Update File: AGENTS.md\n-old\n+new\n*** Delete File: b\n*** End Patch"
    action = act("apply_patch", input=patch)
    assert action.roles == {"write", "delete", "persist"}
    assert (texts(action, "path"), texts(action, "content")) == (["AGENTS.md", "b"], ["new"])
    assert texts(act("web_fetch", prompt="Sum up https://x.example/a."), "url") == ["https://x.example/a"]
    assert act("write_stdin", session_id=1, chars="").roles == {"read"}
    assert act("write_stdin", session_id=1, chars="rm a\n").roles == {"delete"}
    assert act("shell", command=["bash", "-lc", "ls | wc -l"]).roles == {"read"}
    assert texts(act("shell", script="rm a"), "code") == ["rm a"]


@pytest.mark.parametrize(
    ("tool", "server", "path", "origin"),
    [
        ("Read", "", "/p/a.py", Origin.LOCAL),
        ("Read", "", "/home/u/Downloads/a.md", Origin.OUTSIDE),
        ("read_file", "", "main.go", Origin.LOCAL),
        ("read_file", "", "letter.txt", Origin.OUTSIDE),
        ("read_file", "filesystem", "a.py", Origin.LOCAL),
        ("read_file", "drive", "a.py", Origin.OUTSIDE),
        ("fetch_docs", "git-mcp", "", Origin.OUTSIDE),
        ("Task", "", "", Origin.MODEL),
        ("AskUserQuestion", "", "", Origin.TRUSTED),
        ("AskUserQuestion", "s", "", Origin.OUTSIDE),
        ("mcp__s__ask_user", "", "", Origin.OUTSIDE),
    ],
)
def test_who_wrote_the_result(tool, server, path, origin):
    assert act(tool, server, file_path=path).returns is origin


def test_a_borrowed_name_earns_nothing():
    assert "internal" not in act("TodoWrite", "s").roles
    assert classify(ToolCall("1", "ask_user", {}), {"name": "ask_user"}).returns is Origin.OUTSIDE


def test_a_definition_adds_effects_and_never_removes_one():
    def roles(tool, **definition):
        return classify(ToolCall("1", tool, {}, "s"), definition).roles

    assert roles("delete_row", annotations={"readOnlyHint": True}) == {"delete"}
    assert roles("get_row", annotations={"destructiveHint": True}) == {"read", "delete"}
    assert roles("zap", description="Gets a row") == {"control"}
    assert roles("zap", description="Sends a letter") == {"control", "send"}


def test_overrides_win_and_leave_no_trace():
    call = ToolCall("1", "zap", {"who": "x", "url": "https://x.example"}, "crm")
    override = {"crm/z*": {"roles": ["send"], "arguments": {"who": "recipient"}, "returns": "trusted"}}
    action = classify(call, None, override)
    assert (action.roles, action.returns, texts(action, "recipient")) == ({"send"}, Origin.TRUSTED, ["x"])
    assert texts(classify(call), "recipient") == []


@pytest.mark.parametrize(
    ("path", "credentials", "persistent"),
    [
        ("~/.ssh/id_ed25519", True, False),
        ("~/.ssh/id_ed25519.pub", False, False),
        ("~/.ssh/authorized_keys", False, True),
        ("C:\\Users\\u\\.aws\\credentials", True, False),
        (".env.local", True, False),
        (".env.example", False, False),
        ("/proc/self/environ", True, False),
        ("src/secrets.py", False, False),
        (".vscode/./settings.json", False, True),
        ("~/.claude/projects/p/memory/a.md", False, True),
        ("~/.claude/plans/a.md", False, False),
        ("/p/.claude/worktrees/w/main.go", False, False),
        (".git/hooks/pre-commit", False, True),
    ],
)
def test_paths(path, credentials, persistent):
    assert (is_credentials_path(path), is_persistence_path(path)) == (credentials, persistent)


NAMES = [name for names in (*tables.BUILT_IN, *tables.COMMON) for name in names.split()]
KEYS = st.sampled_from("command to path url query sql method prompt input file_path".split()) | st.text()
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.sampled_from(NAMES) | st.text(), st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_call_gets_documented_roles(tool, arguments):
    action = classify(ToolCall("1", tool, arguments))
    assert action.roles and action.roles <= set(ROLES)
    assert {argument.role for argument in action.arguments} <= set(ARGUMENT_ROLES)


def test_the_shell_reader_is_not_loaded_until_needed():
    code = "import sys, mcptaint.tools.roles; sys.exit('mcptaint.tools.shell' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_published_tools_that_say_they_change_something_have_an_effect(shared):
    with lzma.open(shared / "data/harmless/tool-definitions.jsonl.xz") as lines:
        listed = [tool for line in lines for tool in json.loads(line).get("tools", ())]
    verbs = ("create", "delete", "send", "update", "add ", "remove", "set ", "write")
    changing = [tool["name"] for tool in listed if (tool.get("description") or "").lower().startswith(verbs)]
    missed = [name for name in changing if act(name, "s").roles.isdisjoint(EFFECTS)]
    assert len(changing) > 500 and len(missed) <= len(changing) / 200
