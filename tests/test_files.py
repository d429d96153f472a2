import os

import pytest

from mcptaint.errors import UserError
from mcptaint.files import write_atomically

posix = pytest.mark.skipif(os.name != "posix", reason="links and modes")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    target = tmp_path / "new/report"
    write_atomically(target, "old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(target, "new")
    assert [path.read_text() for path in target.parent.iterdir()] == ["old"]


@posix
def test_a_link_and_a_private_mode_survive(tmp_path):
    target, link = tmp_path / "report", tmp_path / "link"
    write_atomically(target, "old", mode=0o600)
    link.symlink_to(target)
    write_atomically(link, "new")
    assert (target.read_text(), target.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)
    with pytest.raises(UserError, match="over the input"):
        write_atomically(link, "lost", inputs=[target])
