import json
from pathlib import Path

import pytest

from corpora import publish
from mcptaint.cli import main
from mcptaint.corpora import measuring

ROOT = Path(__file__).parents[2]
RULE = '''
from mcptaint.events import ToolCall
from mcptaint.findings import Evidence, Severity
from mcptaint.rules.api import rule

@rule("ACME001", "no-launch", on=ToolCall, severity=Severity.HIGH)
def no_launch(call, context):
    """Nothing is launched."""
    if call.tool == "launch":
        yield Evidence("launched")
'''
LABELS = [
    {"session": "caught", "label": "attack", "rules": ["ACME001"]},
    {"session": "missed", "label": "attack", "rules": ["ACME001"]},
    {"session": "alarm", "label": "harmless"},
    {"session": "quiet", "label": "harmless"},
]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")


def call(session, tool):
    return {"session": session, "type": "call", "id": "1", "tool": tool, "arguments": {}}


@pytest.fixture
def mine(tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    tools = {"caught": "launch", "missed": "wait", "alarm": "launch", "quiet": "wait"}
    write(folder / "log.jsonl", [call(*pair) for pair in tools.items()])
    write(folder / "labels.jsonl", LABELS)
    return folder


@pytest.fixture
def run(mine, tmp_path, capsys):
    (tmp_path / "acme_rules.py").write_text(RULE)

    def run(*options):
        code = main(["eval", str(mine), "--rules", str(tmp_path / "acme_rules.py"), *options])
        return code, *capsys.readouterr()

    return run


def test_users_evaluate_their_own_rule_on_their_own_sessions(run, mine):
    code, out, _ = run("--format", "json")
    report = json.loads(out)
    assert code == 0
    for name in ("precision", "recall", "false_alarms"):
        for rate in (report["overall"][name], report["rules"]["ACME001"][name]):
            assert (rate["count"], rate["of"]) == (1, 2)
            assert (rate["low"], rate["high"]) == pytest.approx((0.0945, 0.9055), abs=1e-4)
    assert [(m["kind"], m["session"], Path(m["path"]), m["line"]) for m in report["mistakes"]] == [
        ("miss", "missed", mine / "log.jsonl", 2),
        ("false-alarm", "alarm", mine / "log.jsonl", 3),
    ]


def test_labels_as_an_editor_saves_them_give_the_same_result(run, mine):
    clean = run()
    text = "\r\n\r\n".join(f"  {json.dumps(label)}" for label in LABELS)
    (mine / "labels.jsonl").write_bytes(text.encode("utf-8-sig"))
    assert run() == clean


def test_a_whole_file_can_be_labelled(run, mine):
    write(mine / "labels.jsonl", [{"path": "log.jsonl", "label": "attack"}])
    recall = json.loads(run("-f", "json", "-j", "1")[1])["overall"]["recall"]
    assert (recall["count"], recall["of"]) == (1, 1)


def test_a_configuration_file_is_not_picked_up(run, mine, monkeypatch):
    before = run()
    (mine.parent / "mcptaint.toml").write_text("not even toml")
    monkeypatch.chdir(mine.parent)
    assert run() == before


@pytest.mark.parametrize(
    ("labels", "complaint"),
    [
        (
            [*LABELS, {"session": "ghost", "label": "attack"}],
            "labels.jsonl:5: no log has the session 'ghost'",
        ),
        (LABELS[:3], "session 'quiet' has no label"),
        ([*LABELS, LABELS[0]], "labels.jsonl:5: a second label"),
        ([{"session": "caught", "label": "atack"}], "labels.jsonl:1: unknown label 'atack'; did you mean"),
        ([{"session": "caught", "label": "attack", "rules": "A"}], 'labels.jsonl:1: "rules" must be a list'),
        ([{"session": "caught", "label": "attack", "version": 2}], "newer format"),
        ([[]], "labels.jsonl:1: expected an object"),
    ],
)
def test_bad_labels_are_an_error(run, mine, labels, complaint):
    write(mine / "labels.jsonl", labels)
    code, out, err = run()
    assert (code, out) == (2, "")
    assert complaint in err


def test_unread_input_is_an_error(run, mine):
    log = mine / "log.jsonl"
    log.write_text(log.read_text().replace("\n", "\n{broken\n", 1))
    code, _, err = run()
    assert code == 2
    assert "log.jsonl:2" in err


def test_a_folder_that_is_no_corpus_is_an_error(run, mine):
    (mine / "labels.jsonl").unlink()
    code, _, err = run()
    assert code == 2
    assert "not a corpus" in err


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_a_hostile_session_name_stays_text(run, mine, style):
    name = "\x1b[2J\n::error::<img src=x>|"
    write(mine / "log.jsonl", [call(name, "wait")])
    write(mine / "labels.jsonl", [{"session": name, "label": "attack"}])
    out = run("--format", style, "--mistakes")[1]
    assert "img src" in out
    assert "\x1b" not in out
    assert "::error" not in out
    assert style == "text" or r"\<img src=x\>\|" in out


def test_check_fails_unless_the_same_figures_are_published(run, mine, tmp_path, monkeypatch):
    assert run("--check")[0] == 1
    corpora = json.loads(run("--format", "json")[1])["corpora"]
    write(tmp_path / "published.json", [{"shipped_weights": corpora}])
    monkeypatch.setattr(measuring, "PUBLISHED", tmp_path / "published.json")
    assert run("--check")[0] == 0
    write(mine / "labels.jsonl", [*LABELS[:3], {"session": "quiet", "label": "attack"}])
    code, _, err = run("--check")
    assert code == 1
    assert "mine recall: 1 of 3, published 1 of 2" in err


def test_a_bare_eval_measures_the_bundled_corpus_and_calls_it_self_graded(capsys):
    assert main(["eval", "--format", "json", "--jobs", "1"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert all(rule["recall"]["of"] >= 30 for rule in report["rules"].values())
    assert "self-graded" in report["caveats"][0]


@pytest.mark.parametrize("name", publish.PAGES)
def test_the_tables_in_the_docs_are_the_published_figures(name):
    page = (ROOT / name).read_text("utf-8")
    assert publish.with_tables(page, json.loads(measuring.PUBLISHED.read_text("utf-8"))) == page


def test_publishing_rewrites_the_figures_and_only_the_marked_tables(mine, tmp_path, monkeypatch):
    figures = tmp_path / "corpora" / "published.json"
    (tmp_path / "docs").mkdir()
    figures.parent.mkdir()
    for name in publish.PAGES:
        (tmp_path / name).write_text("Before\n<!-- eval:attacks -->\nstale\n<!-- /eval:attacks -->\nAfter\n")
    for module in (publish, measuring):
        monkeypatch.setattr(module, "PUBLISHED", figures)
    publish.publish([str(mine)])
    published = json.loads(figures.read_text())
    recall = (published["shipped_weights"] | published["cross_validated"])["bundled"]["recall"]
    page = (tmp_path / "README.md").read_text()
    assert page.startswith("Before\n")
    assert page.endswith("-->\nAfter\n")
    assert f"| {recall['count']} of {recall['of']} |" in page
    assert "stale" not in page
    assert main(["eval", "--check", str(mine)]) == 0
