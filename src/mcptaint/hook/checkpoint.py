"""An analyzer as it was at some line of a long journal, so that a call is judged without filing all of it again.

It is only a cache. One that is stale or cannot be loaded is passed over, and loading one can build nothing but the
analyzer's own objects, which do no I/O.
"""

from __future__ import annotations

import io
import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from mcptaint.analyzer import Analyzer
from mcptaint.files import write_atomically
from mcptaint.hook.journal import Journal
from mcptaint.protocol.encryption import decrypt_bytes, encrypt_bytes

# Writing one costs a fifth of what filing the same text does. These keep both parts small.
MIN_TAIL = 200_000  # bytes of the journal since the last checkpoint,
_TAIL_SHARE = 1 / 16  # and their share of the whole
_ROOMS = ("analyzer", "detect", "provenance", "tools", "secrets", "text", "findings", "events")
_CONTAINERS = {
    "builtins": ("list", "dict", "set", "int"),
    "collections": ("Counter", "defaultdict", "deque"),
    "array": ("array", "_array_reconstructor"),
}


class Checkpoint(NamedTuple):
    analyzer: Analyzer
    size: int = 0  # of the part of the journal that it has filed
    lines: int = 0


def load(journal: Journal, policy_id: str, fresh: Analyzer) -> Checkpoint:
    """The saved one, with the policy and the rules of `fresh`, or else `fresh` itself."""
    with suppress(Exception), open(journal.part("checkpoint"), "rb") as stream:
        unpickler = _Unpickler(io.BytesIO(decrypt_bytes(journal.key, stream.read())))
        unpickler.shared = _shared(fresh)
        stamp, size, lines = unpickler.load()
        if stamp == _stamp(journal, policy_id, fresh, size):
            return Checkpoint(unpickler.load(), size, lines)
    return Checkpoint(fresh)


def is_due(last: Checkpoint, journal: Journal) -> bool:
    return journal.size - last.size >= max(MIN_TAIL, journal.size * _TAIL_SHARE)


def save(journal: Journal, policy_id: str, analyzer: Analyzer, lines: int) -> None:
    """For an analyzer that has filed the whole journal."""
    pickler = pickle.Pickler(data := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    numbers = {id(each): number for number, each in enumerate(_shared(analyzer))}
    pickler.dispatch_table = dict.fromkeys(
        map(type, _shared(analyzer)), lambda each: (_Given, (numbers[id(each)],))
    )
    with suppress(Exception):
        pickler.dump((_stamp(journal, policy_id, analyzer, journal.size), journal.size, lines))
        pickler.dump(analyzer)
        write_atomically(journal.part("checkpoint"), encrypt_bytes(journal.key, data.getvalue()), mode=0o600)


def _shared(analyzer: Analyzer) -> list[Any]:
    """What is not saved, but supplied by the process that loads."""
    return [analyzer.policy, *analyzer.rules]


class _Given:
    """Stands in a pickle for one of those, by its number."""


class _Unpickler(pickle.Unpickler):
    shared: Sequence[Any]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _Given.__name__):
            return self.shared.__getitem__
        package, _, rest = module.partition(".")
        if name in _CONTAINERS.get(module, ()):
            return super().find_class(module, name)
        if package == "mcptaint" and rest.partition(".")[0] in _ROOMS:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of an analyzer")


def _stamp(journal: Journal, policy_id: str, analyzer: Analyzer, size: int) -> tuple[Any, ...]:
    """Differs for other code, other rules, another policy, or a journal that was started again."""
    package = os.path.dirname(os.path.dirname(__file__))
    sources = (
        os.path.join(folder, name)
        for folder, _, names in os.walk(package)
        for name in names
        if name.endswith(".py")
    )
    code = sys.version, sum(os.stat(path).st_mtime_ns for path in sources)
    with open(journal.path, "rb") as stream:
        stream.seek(start := max(0, size - 64))
        return code, [rule.id for rule in analyzer.rules], policy_id, stream.read(size - start)
