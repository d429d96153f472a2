"""What a wire log shows that it lacks. Every command that reads envelopes asks here, so all agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from mcptaint.protocol.envelope import LOG_VERSION, STDERR, Sequence
from mcptaint.readers.base import Record
from mcptaint.readers.skips import Skip


class Losses:
    """Shown each envelope of one file, in order."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._sequences: defaultdict[object, Sequence] = defaultdict(Sequence)

    def see(self, envelope: Record, line: int) -> list[Skip]:
        """What this envelope says is missing."""
        self._sequences[envelope["session_id"]].see(envelope.get("seq"), line)
        if "gap" in envelope or "truncated" in envelope or "log_version" in envelope:
            return list(marked_losses(envelope, self._path, line))
        return []

    def at_end(self) -> list[Skip]:
        """What is missing if the log ends here. It may be asked again once the log has grown."""
        return [
            Skip(self._path, line, f"{dropped(missing)} before this line (a gap in `seq`)")
            for sequence in self._sequences.values()
            for line, missing in sequence.gaps()
        ]


def marked_losses(envelope: Record, path: str, line: int) -> Iterator[Skip]:
    if envelope.get("log_version", LOG_VERSION) > LOG_VERSION:
        yield Skip(path, line, "written by a newer mcptaint; upgrade to read it")
    if envelope.get("gap"):
        yield Skip(path, line, "the recorder could not log all of this session's traffic")
    if envelope.get("truncated") and envelope.get("direction") != STDERR:
        yield Skip(path, line, "the recorder kept only the start of this message")


def dropped(count: int) -> str:
    return f"the recorder dropped {count:,} message{'' if count == 1 else 's'}"
