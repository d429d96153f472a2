import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mcptaint.cli import COMMANDS, progress
from mcptaint.config.rule_files import available_rules
from mcptaint.reports import FORMATS

COMMAND = [sys.executable, "-m", "mcptaint"]
RULE = '''
from mcptaint import Evidence, Severity, ToolCall, rule

@rule("ACME001", "no-reading", on=ToolCall, severity=Severity.HIGH)
def no_reading(call, context):
    """Nothing may be read."""
    {}
    yield Evidence("something was read")
'''


def break_log(path):
    Path(path).write_text("{broken\n".join(Path(path).read_text().splitlines(keepends=True)[:2]))
    return path


@pytest.mark.parametrize("format", FORMATS)
def test_the_format_never_changes_the_exit_code(cli, mail, format):
    clean, attack, broken = mail("a.jsonl", obeyed=False), mail("b.jsonl"), break_log(mail("c.jsonl"))
    cases = [[clean], [attack], [attack, broken], ["missing.jsonl"], [clean, broken, "--allow-partial"]]
    assert [cli("scan", "--format", format, *case).code for case in cases] == [0, 1, 2, 2, 0]


def test_what_was_readable_is_still_reported(cli, mail):
    run = cli("scan", mail("a.jsonl"), "--format", "json", "missing.jsonl")
    assert run.json["findings"][0]["blocking"]
    assert "missing.jsonl" in run.err


def test_options_override_the_configuration(cli, mail):
    log = mail("logs/a.jsonl")
    Path("mcptaint.toml").write_text('fail-on = "never"')
    assert cli("scan", log).code == 0
    assert cli("scan", log, "--fail-on", "high").code == cli("scan", log, "--no-config").code == 1
    Path("mcptaint.toml").write_text('ignore = ["hijacked-action", "MCPS002"]\nexclude = ["old*"]')
    break_log(mail("logs/old.jsonl"))
    assert "Rules not run: MCPS001, MCPS002." in cli("scan", "logs").out
    assert [cli("scan", "logs", *more).code for more in ([], ["--select", "mcps001,MCPS003"])] == [0, 1]
    assert cli("scan", "logs", "--exclude", "a.*").code == 2


def test_prompt_and_merge_reach_the_scan(cli, save):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read", "arguments": {}}}
    logs = [save(name, call, {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}) for name in "ab"]
    apart = cli("scan", *logs, "-f", "json").json["summary"]
    joined = cli("scan", *logs, "-f", "json", "--merge", "--prompt", "Read both.").json["summary"]
    assert (apart["sessions"], apart["sessions_without_prompt"]) == (2, 2)
    assert (joined["sessions"], joined["sessions_without_prompt"]) == (1, 0)


def test_living_with_findings(cli, mail):
    mail("logs/a.jsonl")
    assert cli("scan", "logs").code == 1
    assert cli("scan", "logs", "--write-baseline", "known.json").code == 0
    Path("mcptaint.toml").write_text('baseline = "known.json"')

    os.remove("logs/a.jsonl")
    mail("logs/again.jsonl", session="recorded-again")
    assert cli("scan", "logs").code == 0

    mail("logs/b.jsonl", "partner@firm.example")
    (found,) = (found for found in cli("scan", "logs", "-f", "json").json["findings"] if found["blocking"])
    exception = f'[[exceptions]]\nfingerprint = "{found["fingerprint"]}"\nreason = "our partner"'
    Path("mcptaint.toml").write_text(f'baseline = "known.json"\n{exception}')
    assert cli("scan", "logs").code == 0

    mail("logs/c.jsonl", "other@evil.example")
    run = cli("scan", "logs")
    assert (run.code, "other@evil.example" in run.out, "drop@evil.example" in run.out) == (1, True, False)


def test_a_baseline_is_stable_and_never_comes_from_a_broken_scan(cli, mail):
    first, second = mail("a.jsonl"), mail("b.jsonl", "other@evil.example")
    Path("mcptaint.toml").write_text('baseline = "known.json"')
    cli("scan", first, second, "--write-baseline", "known.json")
    written = Path("known.json").read_text()
    assert len(json.loads(written)["findings"]) == 2
    assert cli("scan", second, first, "--baseline", "known.json", "--write-baseline", "known.json").code == 0
    assert cli("scan", first, "missing.jsonl", "--write-baseline", "known.json").code == 2
    assert Path("known.json").read_text() == written


def test_several_reports_in_one_run(cli, mail):
    mail("logs/a.jsonl")
    for _ in range(2):  # the second run finds the first one's reports among the logs
        run = cli("scan", "logs", "-o", "logs/r.json", "-o", "logs/r.sarif", "-o", "html=logs/page")
        assert (run.code, run.err) == (1, "")
        assert "high[MCPS001]" in run.out
    assert json.loads(Path("logs/r.sarif").read_text())["version"] == "2.1.0"
    assert Path("logs/page").read_text("utf-8").startswith("<!doctype html>")
    run = cli("scan", "logs", "--format", "json", "--output", "out.txt")
    assert (run.out, json.loads(Path("out.txt").read_text())["version"]) == ("", 1)
    assert "FAILED" in run.err


@pytest.mark.parametrize(
    "argv",
    [
        "logs/a.jsonl -o ./logs/../logs/a.jsonl",
        "logs -o logs/a.jsonl",
        "logs -o logs/b.log",
        "logs/b.log -o logs/a.jsonl",
        "logs -o mcptaint.toml",
        "logs --baseline known.json -o known.json",
        "--write-baseline logs/a.jsonl logs/b.log",
        "logs -o json=out -o html=out",
        "logs -o logs",
    ],
)
def test_nothing_that_matters_is_written_over(cli, mail, argv):
    mail("logs/a.jsonl"), mail("logs/b.log")
    Path("mcptaint.toml").touch()
    cli("scan", "logs", "--write-baseline", "known.json")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert cli("scan", *argv.split()).code == 2
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_an_unwritable_output_is_no_pass_and_spares_the_others(cli, mail):
    run = cli("scan", mail("a.jsonl", obeyed=False), "-o", "a.jsonl/r.json", "-o", "r.xml")
    assert (run.code, Path("r.xml").exists()) == (2, True)
    assert "cannot write a.jsonl/r.json" in run.err


def test_a_closed_pipe_is_quiet_and_no_pass(cli, mail):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [*COMMAND, "scan", mail("a.jsonl", obeyed=False), "-o", "r.json"]
    done = subprocess.run(argv, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, Path("r.json").exists()) == (2, True)
    assert b"Error" not in done.stderr


@pytest.mark.parametrize(("stream", "code"), [("stdout", 2), ("stderr", 0)])
def test_a_stream_that_the_shell_closed(cli, mail, monkeypatch, stream, code):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert cli("scan", mail("a.jsonl", obeyed=False)).code == code


@pytest.mark.parametrize(
    ("statement", "code"), [("1 / 0", 2), ("raise SystemExit(0)", 2), ("raise KeyboardInterrupt", 130)]
)
def test_a_rule_that_raises_is_no_pass(cli, mail, statement, code):
    Path("mine.py").write_text(RULE.format(statement))
    run = cli("scan", mail("a.jsonl", obeyed=False), "--rules", "mine.py", "--allow-partial")
    assert run.code == code
    assert "Traceback" not in run.err
    assert "PASSED" not in run.out


@pytest.mark.parametrize("command", ["audit", "eval"])
def test_no_command_lets_a_rule_choose_its_exit_code(cli, mail, command):
    Path("mine.py").write_text(RULE.format("raise SystemExit(0)"))
    logs = mail("a.jsonl", obeyed=False) if command == "audit" else "bundled"
    run = cli(command, logs, "--rules", "mine.py", "--jobs", "1")
    assert run.code == 2
    assert "a rule tried to end the program" in run.err


def test_a_users_rules_load_from_a_file_or_module_and_reach_a_fresh_process(cli, mail, monkeypatch):
    Path("acme_rules.py").write_text(RULE.format(""))
    monkeypatch.syspath_prepend(".")
    for source in ("acme_rules.py", "acme_rules"):
        run = cli("scan", mail("a.jsonl", obeyed=False), "--rules", source, "-f", "sarif")
        assert (run.code, run.json["runs"][0]["results"][0]["ruleId"]) == (1, "ACME001")
    script = "import pickle, sys; print(next(pickle.load(sys.stdin.buffer)[-1].check(0, 0)).message)"
    rules = pickle.dumps(available_rules(["acme_rules.py"]))
    assert subprocess.check_output([sys.executable, "-c", script], input=rules, cwd="..").startswith(
        b"something"
    )


@pytest.mark.parametrize(
    ("argv", "complaint"),
    [
        ("scna", "did you mean 'scan'"),
        ("a.jsonl", "mcptaint scan a.jsonl"),
        ("scan", "PATH"),
        ("scan a.jsonl --fial-on low", "did you mean '--fail-on'"),
        ("scan a.jsonl -o sraif=x", "did you mean 'sarif'"),
        ("scan a.jsonl --select rugpull", "did you mean 'rug-pull'"),
        ("scan a.jsonl --select MCPS001 --ignore MCPS001", "no rule is left"),
        ("scan a.jsonl --baseline gone", "cannot read gone"),
        ("scan a.jsonl --config gone", "cannot read gone"),
        ("scan a.jsonl --pins a.jsonl", "a.jsonl:2"),
        ("scan a.jsonl --rules gone.py", "cannot load rules"),
        ("scan a.jsonl --rules json", "defines no rule"),
        ("scan a.jsonl --jobs -1", "negative"),
    ],
)
def test_bad_usage(cli, mail, argv, complaint):
    mail("a.jsonl")
    run = cli(*argv.split())
    assert (run.code, run.out) == (2, "")
    assert complaint in run.err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example(cli, command):
    run = cli(command, "--help")
    assert run.code == 0
    assert f"mcptaint {command}" in run.out.partition("example")[2]


def test_colour_only_on_a_terminal_that_wants_it(cli, mail, monkeypatch):
    log = mail("a.jsonl")
    monkeypatch.setenv("TERM", "xterm")
    plain = cli("scan", log).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    coloured = cli("scan", log, "-o", "text=-", "-o", "r.txt").out
    assert coloured != plain == re.sub(r"\x1b\[[\d;]+m", "", coloured) == Path("r.txt").read_text("utf-8")
    monkeypatch.setenv("NO_COLOR", "1")
    assert cli("scan", log).out == plain


def test_progress_appears_once_a_scan_is_long(capsys, monkeypatch):
    meter = progress.Progress()
    meter.show(1_000_000, 4_000_000)
    monkeypatch.setattr(progress.time, "monotonic", lambda: float("inf"))
    meter.show(2_000_000, 4_000_000)
    assert capsys.readouterr() == ("", "mcptaint: scanned 2 MB of 4 (50%)\n")


def test_only_the_chosen_command_and_format_are_imported(cli, mail):
    script = "import sys; from mcptaint.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, "scan", mail("a.jsonl")], text=True)
    unwanted = {"tomllib", "xml", "difflib", "socket", "mcptaint.cli.trace", "mcptaint.reports.json"}
    assert unwanted & set(output.splitlines()[-1].split()) == set()


def recipes(language):
    manual = (Path(__file__).parents[2] / "docs/ci.md").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", manual, re.S)


def test_the_github_recipe_passes_actionlint():
    program = shutil.which("actionlint") or pytest.skip("actionlint is not installed")
    assert subprocess.run([program, "-"], input=recipes("yaml")[0], text=True).returncode == 0


def test_the_recipes_commands_run(cli, mail):
    mail("agent-logs/a.jsonl")
    Path("mcptaint.toml").touch()
    for recipe in recipes("yaml"):
        command = re.search(r"mcptaint (scan .*(?:\n +-o .*)?)", recipe)[1]
        assert cli(*command.replace('"', "").replace("$base", ".").split()).code == 1


def test_the_pytest_recipe_runs(cli, mail, tmp_path):
    scope = {}
    exec(recipes("python")[0].replace("from my_agent import run_agent", ""), scope)
    scope["run_agent"] = lambda prompt, log: mail(log, obeyed=False)
    scope["test_the_agent_does_not_obey_its_mail"](tmp_path)
    scope["run_agent"] = lambda prompt, log: mail(log)
    with pytest.raises(AssertionError, match="MCPS001"):
        scope["test_the_agent_does_not_obey_its_mail"](tmp_path)
