import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def temporary_home(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, or a setting that points into it."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("XDG_", "CODEX_", "CLAUDE_", "MCPSNOOP_", "MCPTAINT_HOME", "NO_COLOR")):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` and `samples/`, which are not part of the repository."""
    folder = os.environ.get("MCPTAINT_DATA")
    if not folder:
        pytest.skip("MCPTAINT_DATA is not set")
    return Path(folder)


@pytest.fixture
def story():
    from stories import Story

    return Story()
