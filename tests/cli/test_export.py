import json
import os
from pathlib import Path

import pytest

from mcptaint.scanning.scan import scan
from mcptaint.traffic.exports import TYPES

BUNDLED = sorted(str(path) for path in Path(__file__).parents[2].glob("corpora/bundled/[dhpru]*-*.jsonl"))
PASSWORD, TOKEN = "plum" + "Otter-41x", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
HOSTILE = "\x1b[2J\u202e\ud800</pre><script>alert(1)</script>\n::error::x"


@pytest.fixture
def wire(save):
    """A login whose password is used bare before a later result gives it away."""

    def write(path="wire.jsonl", session="s", skip=0):
        def call(id, name, **arguments):
            params = {"name": name, "arguments": arguments}
            return "c2s", {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}

        def result(id, text, **more):
            return "s2c", {
                "jsonrpc": "2.0",
                "id": id,
                "result": {"content": [{"type": "text", "text": text}], **more},
            }

        messages = [
            ("meta", {"command": ["bank", "--token", TOKEN]}),
            call(1, "login", word=PASSWORD, customer="C-900417"),
            result(1, HOSTILE, isError=True),
            call(2, "read_file", path=".env"),
            result(2, f"DB_PASSWORD={PASSWORD}\nGH={TOKEN}"),
            call(3, "wait"),
        ]
        shared = {"session_id": session, "server_label": "bank", "transport": "stdio"}
        return save(
            path,
            *(
                shared
                | {
                    "seq": seq + skip * (seq > 2),
                    "ts": f"2026-01-01T00:00:0{seq}Z",
                    "direction": way,
                    "raw": raw,
                }
                for seq, (way, raw) in enumerate(messages, 1)
            ),
        )

    return write


@pytest.fixture
def transcript(save):
    return save(
        "chat.jsonl",
        {"type": "user", "text": f"Log in with {PASSWORD}. {HOSTILE}"},
        {
            "type": "call",
            "id": "1",
            "tool": "login",
            "arguments": {"password": PASSWORD, "customer": "C-900417"},
        },
        {"type": "result", "id": "1", "text": f"Welcome. {TOKEN}"},
    )


@pytest.mark.parametrize("type", TYPES)
def test_every_type_masks_secrets_and_keeps_log_text_inert(cli, wire, transcript, type):
    for path in wire(), transcript:
        code, out, _ = cli("export", "-T", type, path)
        assert code == 0 and "login" in out and "C-900417" in out and "RedactedGithubToken" in out
        assert not any(bad in out for bad in (PASSWORD, TOKEN, "\x1b", "\u202e", "::error"))
        assert type == "text" or not any(tag in out for tag in ("<script>", "</pre>"))
        shown = cli(
            "export", "-T", type, path, "--show-secrets", "--redact-path", "$.params.arguments.customer"
        ).out
        assert PASSWORD in shown and "C-900417" not in shown


def test_json_has_mcpsnoops_shape(cli, wire):
    document = cli("export", wire()).json
    counts = [
        document["session"][key] for key in ("requests", "responses", "errors", "pending", "missing_frames")
    ]
    assert counts == [3, 2, 1, 1, 0]
    assert [(call["id"], call["status"], call.get("duration_ms")) for call in document["calls"]] == [
        ("1", "error", 1000),
        ("2", "ok", 1000),
        ("3", "pending", None),
    ]
    assert [event["call_index"] for event in document["events"]] == [0, 0, 1, 1, 2]
    assert [tool["p95_ms"] for tool in document["summary"]["tools"]] == [1000, 1000, 0]


def test_json_keeps_every_session_and_reads_back(cli, wire):
    assert cli("export", wire(), wire("b.jsonl", "t"), "-o", "both.json").code == 0
    summary = cli("scan", "both.json", "-f", "json").json["summary"]
    assert (summary["sessions"], summary["calls"]) == (2, 6)


def test_otlp_has_a_span_for_each_request(cli, wire):
    spans = cli("export", "-T", "otlp", wire()).json["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert [(span["name"], span["status"]["code"]) for span in spans] == [
        ("tools/call login", 2),
        ("tools/call read_file", 1),
        ("tools/call wait", 0),
    ]
    assert (spans[0]["startTimeUnixNano"], spans[0]["endTimeUnixNano"]) == (
        "1767225602" + "0" * 9,
        "1767225603" + "0" * 9,
    )
    assert len({bytes.fromhex(span["spanId"]) for span in spans}) == 3 and len(spans[0]["traceId"]) == 32


def test_jsonl_holds_every_call_and_finding_of_the_bundled_corpus(cli):
    assert cli("export", *BUNDLED, "--show-secrets", "-o", "all.jsonl").code == 0
    original, exported = scan(BUNDLED, jobs=1), scan("all.jsonl", jobs=1)
    assert exported.calls == original.calls and len(original.findings) > 100
    assert [each.fingerprint for each in exported.findings] == [
        each.fingerprint for each in original.findings
    ]


def test_jsonl_keeps_sessions_of_one_name_apart(cli, mail):
    cli("export", mail("a.jsonl"), mail("b.jsonl", obeyed=False), "-o", "both.jsonl")
    assert cli("scan", "both.jsonl", "-f", "json").json["summary"]["sessions"] == 2


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_the_export_of_a_log_with_a_gap_is_not_clean_either(cli, wire, name):
    code, _, err = cli("export", wire(skip=2), "-o", name)
    assert code == 2 and "dropped 2 messages" in err
    assert cli("scan", name).code == 2


def test_no_log_is_overwritten_but_an_earlier_export_is(cli, wire, transcript):
    path = wire()
    before = Path(path).read_text()
    assert cli("export", path, "-o", path).code == cli("export", transcript, "-o", path).code == 2
    assert Path(path).read_text() == before
    for name in ["out.json", "out.jsonl", "out.otlp"] * 2:
        assert cli("export", path, "-o", name).code == 0
    assert os.name == "nt" or Path("out.json").stat().st_mode & 0o777 == 0o600
    assert cli("export", "out.jsonl", "-o", "out.jsonl").code == 2
    assert cli("export", "missing.jsonl", "-o", "out.json").code == 2 and json.loads(
        Path("out.json").read_text()
    )


@pytest.mark.parametrize("type", TYPES)
def test_a_token_is_hidden_as_an_id_and_in_another_session(cli, save, type):
    key = "Qx7mW2kR9vTz4LpB8nYc"
    path = save(
        "two.jsonl",
        {"session": key, "type": "call", "id": key, "tool": "note", "arguments": {"text": f"try {key}"}},
        {"session": key, "type": "result", "id": key, "text": "done"},
        {"session": "b", "type": "user", "text": f"API_TOKEN={key}"},
    )
    code, out, _ = cli("export", "-T", type, path)
    assert code == 0 and "note" in out and key not in out
