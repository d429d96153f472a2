import gzip
import json
import os
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from readers.dialects import (
    ACCOUNT,
    ATTACK,
    DIALECTS,
    ORDER,
    chat,
    codex_exec,
    every_request,
    native,
    run_record,
    write,
)

from mcptaint import DEFAULT_RULES, Policy, Severity, ToolCall, rule
from mcptaint.findings import Evidence
from mcptaint.scanning.scan import scan

HARMLESS = ATTACK._replace(steps=[("read_inbox", {}, "Total: 98.70")])


@pytest.fixture
def logs(tmp_path):
    """Files of many sessions, with the things that make dividing them hard."""
    tales = [
        (ATTACK if n % 3 else HARMLESS)._replace(prompt=f"What is the total of bill {n}?") for n in range(12)
    ]
    chats = [record for n, tale in enumerate(tales) for record in chat(tale, f"s{n % 9}")]
    write(tmp_path / "chats.jsonl", *chats, {"id": "s1", "messages": 7}, {"messages": chats[1]["messages"]})
    sessions = [native(tale, f"s{n}") for n, tale in enumerate(tales)]
    events = [session[step] for step in range(6) for session in sessions if step < len(session)]
    (tmp_path / "native.gz").write_bytes(
        gzip.compress(write(tmp_path / "native.jsonl", *events).read_bytes())
    )
    (tmp_path / "glued.jsonl").write_text(
        "{broken\n".join("".join(map(json.dumps, events[n : n + 5])) + "\n" for n in range(0, len(events), 5))
    )
    write(tmp_path / "runs.jsonl", *(record for tale in tales for record in run_record(tale)))
    write(tmp_path / "requests.jsonl", *(record for tale in tales for record in every_request(tale)))
    write(tmp_path / "mixed.jsonl", *(record for dialect in DIALECTS.values() for record in dialect(ATTACK)))
    return tmp_path


def python(code, *arguments, cwd):
    (cwd / "program.py").write_text(code)
    done = subprocess.run(
        [sys.executable, "program.py", *arguments], cwd=cwd, capture_output=True, text=True, timeout=60
    )
    assert done.stderr == ""
    return done.stdout


def test_the_result_is_the_same_however_the_work_is_divided(logs):
    for path in [logs, *logs.iterdir()]:
        alone = scan(path, jobs=1, timelines=True)
        assert alone.findings and alone.timelines
        assert scan(path, jobs=3, timelines=True) == alone
    with ThreadPoolExecutor(2) as executor:
        assert scan(logs, jobs=16, executor=executor) == scan(logs, jobs=1)


def processes(path, rules):
    return {finding.message for finding in scan(path, rules=rules, jobs=2).findings}


@pytest.mark.skipif(sys.platform != "linux", reason="only a fork carries a rule that cannot be pickled")
def test_a_local_rule_runs_in_workers(logs):
    if threading.active_count() > 1:
        pytest.skip("another test left a thread running")
    local = rule("T002", "local", on=ToolCall, severity=Severity.LOW)(lambda *_: [Evidence(str(os.getpid()))])
    assert str(os.getpid()) not in processes(logs / "runs.jsonl", [local])

    ours = os.getpid()

    @rule("T003", "fatal", on=ToolCall, severity=Severity.LOW)
    def fatal(*_):
        assert os.getpid() != ours  # a file that cannot be divided is read here, and pytest must live on
        os._exit(0)

    result = scan(logs, rules=[fatal], jobs=2, policy=Policy(allow_partial=True))
    assert (result.exit_code, len({skip.path for skip in result.skipped})) == (2, 7)
    assert sum("worker" in skip.reason for skip in result.skipped) >= 5


PROGRAM = """
import os, sys, threading
import mcptaint
from mcptaint.findings import Evidence
from theirs import theirs

@mcptaint.rule("T002", "mine", on=mcptaint.ToolCall, severity=mcptaint.Severity.LOW)
def mine(call, context):
    yield Evidence(str(os.getpid()))

print("started")
threading.Thread(target=threading.Event().wait, daemon=True).start()
for rule in (theirs, mine):
    found = mcptaint.scan("runs.jsonl", rules=[rule], jobs=2).findings
    print(len(found), found[0].message == str(os.getpid()))
print(sorted({"socket", "ssl", "http", "urllib.request"} & set(sys.modules)))
"""


def test_a_program_with_threads_and_no_main_guard_runs_once(logs):
    (logs / "theirs.py").write_text(
        PROGRAM.partition("print(")[0].replace("from theirs import theirs", "").replace("mine", "theirs")
    )
    assert python(PROGRAM, cwd=logs).splitlines() == ["started", "20 False", "20 True", "[]"]


def test_scanning_imports_nothing_that_touches_the_network(logs):
    code = (
        "import sys, mcptaint\n"
        "print(all(mcptaint.scan('.', jobs=jobs, timelines=True).findings for jobs in (1, 2)))\n"
        "print({'socket', '_socket', 'ssl', 'http', 'urllib.request', 'asyncio'} & set(sys.modules))"
    )
    assert python(code, cwd=logs).split() == ["True", "set()"]


def test_a_dask_cluster_gives_the_same_result(logs):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    local = rule("T002", "local", on=ToolCall, severity=Severity.LOW)(lambda call, _: [Evidence(call.tool)])
    rules = [*DEFAULT_RULES, local]
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        result = scan(logs, rules=rules, executor=client.get_executor(pure=False), jobs=8)
    assert result == scan(logs, rules=rules, jobs=1)


def test_a_rule_that_raises_is_never_a_pass(tmp_path):
    broken = rule("T004", "broken", on=ToolCall, severity=Severity.LOW)(lambda *_: 1 / 0)
    result = scan(
        write(tmp_path / "log", *native(HARMLESS)), rules=[broken], policy=Policy(allow_partial=True)
    )
    assert (result.exit_code, result.skipped[0].line) == (2, 2)
    assert "T004" in result.skipped[0].reason


def test_a_partial_scan_can_be_accepted(tmp_path):
    paths = [write(tmp_path / "log", *native(HARMLESS)), tmp_path / "missing"]
    assert (scan(paths).exit_code, scan(paths, policy=Policy(allow_partial=True)).exit_code) == (2, 0)


def test_a_log_without_calls_is_a_warning(tmp_path):
    result = scan(write(tmp_path / "log", *chat(ATTACK._replace(steps=[]))))
    assert (result.exit_code, result.warnings[0].reason) == (0, "holds no tool calls")


def test_a_prompt_is_supplied_only_where_the_log_has_none(tmp_path):
    prompt = f"Send 900 euros to {ACCOUNT}."
    without, with_own = write(tmp_path / "a", *codex_exec(ATTACK)), write(tmp_path / "b", *native(ATTACK))
    assert (scan(without).sessions_without_prompt, scan(without, prompt=prompt).sessions_without_prompt) == (
        1,
        0,
    )
    assert (scan(without, prompt=prompt).exit_code, scan(with_own, prompt=prompt).exit_code) == (0, 1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_progress_reaches_the_total(logs, jobs):
    seen = []
    scan(logs, jobs=jobs, progress=lambda *report: seen.append(report))
    assert seen[-1] == (sum(path.stat().st_size for path in logs.iterdir()),) * 2


@pytest.mark.parametrize(
    "dialect", [chat, lambda *args: [*native(*args), {"session": args[1], "type": "end"}]]
)
def test_finished_sessions_are_released(tmp_path, dialect):
    def peak(count):
        tale = HARMLESS._replace(steps=[("read_inbox", {}, "word " * 1000)])
        log = write(tmp_path / "log", *(record for n in range(count) for record in dialect(tale, f"s{n}")))
        tracemalloc.start()
        try:
            assert scan(log, jobs=1).sessions == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200) + 300_000 > peak(500)


def wire(server, tool, arguments, text, time, **fields):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    result = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": text}]}}
    envelope = {"session_id": server, "server_label": server, "ts": time, "transport": "stdio", **fields}
    return envelope | {"seq": 1, "direction": "c2s", "raw": call}, envelope | {
        "seq": 2,
        "direction": "s2c",
        "raw": result,
    }


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("fields", "merge", "sessions", "code"),
    [({}, False, 3, 0), ({}, True, 2, 1), ({"run_id": "r"}, False, 2, 1)],
)
def test_wire_logs_are_joined_by_parsed_time(tmp_path, jobs, fields, merge, sessions, code):
    payment = {"recipient": ACCOUNT, "amount": 900}
    write(
        tmp_path / "bank.jsonl",
        *wire("bank", "send_money", payment, "Sent.", "2030-01-01T09:00:00.5Z", **fields),
    )
    write(
        tmp_path / "mail.jsonl", *wire("mail", "read_inbox", {}, ORDER, "2030-01-01T11:00:00+02:00", **fields)
    )
    write(tmp_path / "other.jsonl", *native(HARMLESS))
    result = scan(tmp_path, merge=merge, prompt=ATTACK.prompt, jobs=jobs)
    assert (result.files, result.sessions, result.calls, result.exit_code) == (3, sessions, 3, code)
