"""A log in another form. Text is redacted once, on the way in, so no form can forget to.

Each form but `jsonl` is a module with `render(sessions)`. An export of input that was not read in full says so.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from mcptaint.config.settings import Config
from mcptaint.policy import Policy
from mcptaint.readers import read_sessions
from mcptaint.readers.files import Paths
from mcptaint.readers.skips import Skip
from mcptaint.readers.traffic import read_traffic
from mcptaint.secrets.redaction import Redactor
from mcptaint.traffic.exports.jsonl import convert
from mcptaint.traffic.exports.sessions import load

# The value is the usual ending of a form's files.
TYPES = {"json": ".json", "html": ".html", "text": ".txt", "otlp": ".otlp", "jsonl": ".jsonl"}
_OPENINGS = (b'{"type": "export"', b'{\n  "generated_at"', b'{"resourceSpans"')


class Export(NamedTuple):
    text: str | None  # None if no session was read
    skips: list[Skip]


def export(
    paths: Paths, type: str, redactor: Redactor, config: Config | None = None, *, merge: bool = False
) -> Export:
    """`type` is one of `TYPES`. To mask secrets, pass `Redactor(os.urandom(32), secrets=True)`."""
    config = config or Config()
    if type == "jsonl":
        sessions = read_sessions(paths, merge=merge, exclude=config.exclude)
        return Export(*convert(sessions, redactor, config.policy))
    return export_traffic(read_traffic(paths, exclude=config.exclude), type, redactor, config.policy)


def export_traffic(traffic: Iterable[object], type: str, redactor: Redactor, policy: Policy) -> Export:
    """Any type but `jsonl`, from some or all of what `read_traffic` yields."""
    sessions, skips = load(traffic, redactor, policy)
    return Export(import_module(f"{__name__}.{type}").render(sessions) if sessions else None, skips)


def is_export(path: str) -> bool:
    """Whether a file is an earlier export, which reads as a log but may be written again."""
    with suppress(OSError), open(path, "rb") as file:
        head = file.read(400)
        return head.startswith(_OPENINGS) and b'"mcptaint"' in head
    return False
