"""An edit to a settings file that someone else also writes. It is atomic, and all else in the file stays."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.config import jsonc
from mcptaint.errors import UserError
from mcptaint.files import read_text, write_atomically


class Edit(NamedTuple):
    """Nothing is written before `save`. Every method raises `UserError` for a file that it cannot handle."""

    path: Path
    old: str
    new: str

    @classmethod
    def of(cls, path: Path) -> Edit:
        """No change yet. A missing file counts as empty."""
        text = read_text(path, missing_ok=True)
        return cls(path, text, text)

    @property
    def changed(self) -> bool:
        return self.new != self.old

    @property
    def document(self) -> dict[str, Any]:
        return jsonc.loads(self.new, self.path)

    def put(self, keys: Sequence[str | int], value: Any) -> Edit:
        """As `jsonc.put`. A value that is already there changes nothing, so an edit can be repeated."""
        before, edit = self.document, self._replace(new=jsonc.put(self.new, keys, value))
        return self if edit.document == before else edit

    def diff(self) -> str:
        """The changed lines alone, masked, since the others may hold credentials."""
        from difflib import unified_diff

        from mcptaint.secrets.masking import Masker

        old, new, name = self.old.splitlines(), self.new.splitlines(), str(self.path)
        return Masker().mask("\n".join(unified_diff(old, new, name, name, n=0, lineterm="")))

    def save(self) -> None:
        if read_text(self.path, missing_ok=True) != self.old:
            raise UserError(f"{self.path} was changed by another program just now; try again")
        if self.changed:
            marked = self.path.exists() and self.path.read_bytes().startswith(codecs.BOM_UTF8)
            write_atomically(self.path, "\ufeff" * marked + self.new, mode=0o600)
