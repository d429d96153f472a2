import pytest

from mcptaint.config import jsonc
from mcptaint.config.edits import Edit
from mcptaint.errors import UserError

BEFORE = '{\n  "env": {"API_TOKEN": "q8Zr2LxV0mN4tB7yK1pW"},\n  "hooks": [\n    {"a": 1.50} // mine\n  ]\n}\n'


def test_an_element_is_appended_once_and_removed_with_all_else_kept(tmp_path):
    (path := tmp_path / "settings.json").write_text(BEFORE)
    edit = Edit.of(path).put(("hooks", 1), {"b": 2})
    assert ('+      "b": 2' in edit.diff(), "q8Zr" in edit.diff(), path.read_text()) == (True, False, BEFORE)
    edit.save()
    assert Edit.of(path).document["hooks"] == [{"a": 1.5}, {"b": 2}]
    assert not Edit.of(path).put(("hooks", 1), {"b": 2}).changed
    assert Edit.of(path).put(("hooks", 1), jsonc.REMOVE).new.split() == BEFORE.split()


def test_what_is_missing_is_made(tmp_path):
    Edit.of(path := tmp_path / "new" / "settings.json").put(("hooks", "Stop", 0, "b"), 2).save()
    assert Edit.of(path).document == {"hooks": {"Stop": [{"b": 2}]}}


def test_another_programs_change_is_not_overwritten(tmp_path):
    edit = Edit.of(path := tmp_path / "settings.json").put(("a",), 1)
    path.write_text("{}")
    with pytest.raises(UserError, match="another program"):
        edit.save()
    assert path.read_text() == "{}"
