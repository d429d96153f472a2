import re
from datetime import date
from pathlib import Path

import pytest

from mcptaint.config.baseline import read_baseline
from mcptaint.config.schema import _KEYS
from mcptaint.config.settings import load_config
from mcptaint.errors import UserError
from mcptaint.findings import Severity

MANUAL = (Path(__file__).parents[2] / "docs/configuration.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def configured(text, name="mcptaint.toml"):
    Path(name).write_bytes(text.encode())
    return load_config()


def test_the_manuals_example_loads():
    config = configured(re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])
    assert config.path == "mcptaint.toml"
    assert config.ignore == ("rug-pull",)
    assert config.redact == {"secrets": True, "keys": ("customer_id",)}
    assert config.policy.exceptions[0].expires == date(2030, 12, 31)
    assert config.policy.tool_roles["crm/dispatch"]["arguments"] == {"dest": "recipient", "*": "content"}
    assert config.policy.allows_destination("ana@company.example")


def test_the_manual_has_every_key():
    assert [word for word in _KEYS if f"`{word}`" not in MANUAL] == []


def test_a_file_saved_on_windows_with_underscores():
    assert configured('\ufefffail_on = "LOW"\r\n').policy.fail_on is Severity.LOW


def test_utf_16_is_named_as_the_cause():
    Path("mcptaint.toml").write_text('fail-on = "low"', "utf-16")
    with pytest.raises(UserError, match="UTF-16"):
        load_config()


@pytest.mark.parametrize("header", ["[tool.mcptaint]\n", '[ tool."mcptaint" ]\n', "[tool]\nmcptaint."])
def test_pyproject_counts_unless_there_is_a_file_of_our_own(header):
    assert configured(f'{header}fail-on = "low"', "pyproject.toml").policy.fail_on is Severity.LOW
    assert configured("").policy.fail_on is Severity.HIGH


def test_a_pyproject_without_our_table_is_an_error_only_when_named():
    assert configured('[project]\ndependencies = ["mcptaint"]', "pyproject.toml").path == ""
    with pytest.raises(UserError, match=r"no \[tool.mcptaint\]"):
        load_config("pyproject.toml")


def test_parents_are_searched_only_inside_a_repository(tmp_path, monkeypatch):
    (tmp_path / "project/deep").mkdir(parents=True)
    (tmp_path / "project/.git").mkdir()
    (tmp_path / "mcptaint.toml").write_text('fail-on = "never"')
    monkeypatch.chdir("project/deep")
    assert load_config().path == ""
    (tmp_path / "project/mcptaint.toml").write_text('baseline = "b.json"')
    (tmp_path / "project/b.json").write_text(
        '{"kind": "mcptaint-baseline", "version": 1, "findings": [{"fingerprint": "f00d"}]}'
    )
    assert load_config().policy.baseline == (("f00d", None, ()),)
    assert load_config(baseline="").policy.baseline == ()
    assert load_config(search=False).path == ""


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('fial-on = "low"', "did you mean 'fail-on'"),
        ('fail-on = "hihg"', "did you mean 'high'"),
        ("fail-on = low", "line 1"),
        ('fail-on = "low"\nfail_on = "never"', "twice"),
        ('allow-partial = "no"', "true or false"),
        ('exclude = "a"', "must be a list"),
        ('rules = ["mine.py"]', "--rules"),
        ("version = 2\nnovelty = 1", "needs a newer mcptaint"),
        ('secret-patterns = ["("]', r"secret-patterns\[1\] is not a regular expression"),
        ('secret-patterns = ["a*"]', "matches empty text"),
        ('allowed-destinations = ["*good.example"]', "works only as"),
        ('allowed-destinations = ["https://good.example/*"]', "works only as"),
        ('allowed-destinations = ["@good.example"]', r"write \*@good.example"),
        ('[[exceptions]]\nrule = "MCPS001"', "needs a reason"),
        ('[[exceptions]]\nreason = "x"', "would excuse everything"),
        ('[[exceptions]]\nreason = "x"\nfingerprint = ""', "not empty"),
        ('[[exceptions]]\nreason = "x"\nrule = "a"\nexpiry = 2030-01-01', "did you mean 'expires'"),
        ('[[exceptions]]\nreason = "x"\nrule = "a"\nexpires = "soon"', "must be a date"),
        ('[[exceptions]]\nreason = "x"\nrule = "a"\nfail-on = "low"', "top-level key"),
        ('[tool-roles.x]\nroles = ["sned"]', "did you mean 'send'"),
        ('[tool-roles.x]\narguments = {to = "recipent"}', "did you mean 'recipient'"),
        ('[redact]\nkey = ["a"]', "did you mean 'keys'"),
        ('[redact]\npaths = ["$["]', r"redact.paths\[1\]"),
        ('fail-on = "low"\n[tool.mcptaint]', r"belongs under \[tool.mcptaint\]"),
    ],
)
def test_mistakes_are_named(text, complaint):
    with pytest.raises(UserError, match=f"mcptaint.toml: .*{complaint}"):
        configured(text)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"kind": "mcptaint-baseline", "version": 3}', "needs a newer mcptaint"),
        ('{"kind": "mcptaint-baseline", "version": 1, "findings": [3]}', "finding 1 has no fingerprint"),
        ('{"version": 1, "findings": []}', "not a baseline"),
        ("{\n<<<<<<<", "line 2"),
    ],
)
def test_a_bad_baseline_is_refused(text, complaint):
    Path("b.json").write_text(text)
    with pytest.raises(UserError, match=complaint):
        read_baseline("b.json")
