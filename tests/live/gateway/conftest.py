import json

import pytest
from live.gateway.rig import Rig

from mcptaint.cli import asking, main


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.json"


@pytest.fixture
def rig(path):
    made = []

    def make(servers, **options):
        made.append(Rig(path, servers, **options))
        return made[-1]

    yield make
    for each in made:
        each.router.close()


@pytest.fixture
def configure(path):
    return lambda **servers: path.write_text(json.dumps({"version": 1, "servers": servers}, indent=2))


@pytest.fixture
def cli(path, capsys):
    """Runs a subcommand, and returns its exit code and all that it printed."""

    def run(*arguments):
        code = main(["gateway", "--config", str(path), *arguments])
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def person(monkeypatch):
    """Puts someone at the terminal, who always gives this answer."""

    def answers(word):
        monkeypatch.setattr(asking, "is_terminal", lambda: True)
        monkeypatch.setattr("builtins.input", lambda _: word)

    return answers
