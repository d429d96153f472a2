import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIND_DATA = "from mcptaint.corpora.sources import DATA; print(DATA / 'bundled' / 'labels.jsonl')"


def labels_found_from(folder, elsewhere):
    """With no installed copy in sight."""
    command = [sys.executable, "-S", "-c", FIND_DATA]
    env = {**os.environ, "PYTHONPATH": str(folder)}
    return Path(subprocess.check_output(command, cwd=elsewhere, env=env, text=True).strip())


def files_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in files}


def test_a_checkout_finds_the_corpora_without_being_installed(tmp_path):
    assert labels_found_from(ROOT / "src", tmp_path).samefile(ROOT / "corpora/bundled/labels.jsonl")


def test_the_wheel_has_every_file_of_the_package_and_the_corpora(tmp_path, monkeypatch):
    backend = pytest.importorskip("hatchling.build")
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / backend.build_wheel(str(tmp_path))) as wheel:
        wheel.extractall(tmp_path / "site")
    data = {f"corpora/data/{name}" for name in files_under(ROOT / "corpora") if not name.endswith(".py")}
    assert files_under(tmp_path / "site/mcptaint") == files_under(ROOT / "src/mcptaint") | data
    found = labels_found_from(tmp_path / "site", tmp_path)
    assert found.samefile(tmp_path / "site/mcptaint/corpora/data/bundled/labels.jsonl")
