"""The manual against itself and the program."""

import re
from pathlib import Path

import pytest

from mcptaint.cli import COMMANDS, main
from mcptaint.tools.actions import ARGUMENT_ROLES, ROLES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "LIMITATIONS.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def helps(capsys):
    """The help of each command and subcommand."""

    def ask(command):
        assert main([*command.split(), "--help"]) == 0
        return capsys.readouterr().out

    listed = re.findall(r"(?m)^    ([a-z-]+)  ", ask("gateway"))
    assert "allow-once" in listed
    return {command: ask(command) for command in (*COMMANDS, *(f"gateway {name}" for name in listed))}


def test_every_help_has_an_example(helps):
    assert [
        name for name, text in helps.items() if f"mcptaint {name}" not in text.partition("examples:")[2]
    ] == []


def test_the_manual_names_only_options_that_exist(helps):
    options = set(re.findall(r"--[a-z-]+", "".join(helps.values())))
    named = {option for page in PAGES for option in re.findall(r"`(--[a-z-]*[a-z])[` ]", prose(page))}
    assert named - options <= {"--megabytes"}  # that of the benchmarks


@pages
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_the_readme_leads_to_every_page():
    readme = prose(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_roles_page_explains_each_role():
    assert re.findall(r"(?m)^\| `(\w+)` \|", prose(ROOT / "docs/roles.md")) == [*ROLES, *ARGUMENT_ROLES]


def test_the_tests_that_limitations_names_exist():
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", prose(ROOT / "LIMITATIONS.md"))
    assert named and [name for name in named if f"def {name}(" not in sources] == []


def test_the_readmes_finding_is_a_part_of_the_demos(capsys):
    main(["demo"])
    demo = capsys.readouterr().out
    [shown] = re.findall(r"(?s)```text\n(.*?)```", PAGES[0].read_text("utf-8"))
    assert [line for line in shown.splitlines() if line.strip(' ".') not in demo] == []
