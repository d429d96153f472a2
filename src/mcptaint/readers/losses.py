"""What a wire log shows that it lacks. Every command that reads envelopes asks here, so all agree."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterator

from mcptaint.protocol.envelope import LOG_VERSION, META, STDERR, Sequence
from mcptaint.readers.base import Record
from mcptaint.readers.skips import Caveat, Skip

_KILLED = "the recorder was killed before it closed this log, so its last messages may be missing"


class Losses:
    """Shown each envelope of one file, in order."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._sequences: defaultdict[object, Sequence] = defaultdict(Sequence)
        self._unended: dict[object, int] = {}  # sessions that promised an end mark, and where
        self.is_live = False  # a recorder had the file open when last asked

    def see(self, envelope: Record, line: int) -> list[Skip]:
        """What this envelope says is missing."""
        session = envelope["session_id"]
        self._sequences[session].see(envelope.get("seq"), line)
        if envelope.get("direction") == META:
            if envelope.get("end_mark"):
                self._unended[session] = line
                self.look_for_writer()
            elif envelope.get("end"):
                self._unended.pop(session, None)
        if "gap" in envelope or "truncated" in envelope or "log_version" in envelope:
            return list(marked_losses(envelope, self._path, line))
        return []

    def look_for_writer(self) -> None:
        """Ask before reading on, never after: a recorder that ends in between would seem to be killed."""
        self.is_live = _has_writer(self._path)

    def at_end(self) -> list[Skip]:
        """What is missing if the log ends here. It may be asked again once the log has grown."""
        skips = [
            Skip(self._path, line, f"{dropped(missing)} before this line (a gap in `seq`)")
            for sequence in self._sequences.values()
            for line, missing in sequence.gaps()
        ]
        if self._unended:
            kind, reason = (Caveat, "still being recorded") if self.is_live else (Skip, _KILLED)
            skips.append(kind(self._path, min(self._unended.values()), reason))
        return skips


def _has_writer(path: str) -> bool:
    """A recorder holds a shared lock on its log. Windows has none, but refuses to rename an open file."""
    if not os.path.isfile(path):
        return False
    try:
        if sys.platform == "win32":
            os.rename(path, path)
        else:
            import fcntl

            with open(path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError)
    return False


def marked_losses(envelope: Record, path: str, line: int) -> Iterator[Skip]:
    if envelope.get("log_version", LOG_VERSION) > LOG_VERSION:
        yield Skip(path, line, "written by a newer mcptaint; upgrade to read it")
    if envelope.get("gap"):
        yield Skip(path, line, "the recorder could not log all of this session's traffic")
    if envelope.get("truncated") and envelope.get("direction") != STDERR:
        yield Skip(path, line, "the recorder kept only the start of this message")


def dropped(count: int) -> str:
    return f"the recorder dropped {count:,} message{'' if count == 1 else 's'}"
