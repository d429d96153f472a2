"""The wire log: one JSON object per line around each message, as mcpsnoop writes it.

The format only ever gains fields, and readers ignore those they do not know. Ours are:

- `run_id`: shared by the logs of one client run;
- `gap`: when true, traffic passed that the log does not hold;
- `end_mark`: on the opening `meta` line; it promises a closing `meta` line with `"end": true`;
- `log_version`: on the opening `meta` line; it rises only if older readers would misread a log.
"""

from __future__ import annotations

import time
from collections.abc import Hashable, Mapping
from typing import Any

from mcptaint.protocol.messages import encode

C2S, S2C, STDERR, META = "c2s", "s2c", "stderr", "meta"
LOG_VERSION = 1

# Of equal length, so that a writer can turn one into the other in place when the disk is full.
NO_GAP, GAP = b'"gap":false', b'"gap":true '


def channel(envelope: Mapping[str, Any]) -> Hashable:
    """What an HTTP request shares with its response; None on stdio."""
    value = envelope.get("exchange") or envelope.get("conn_id")
    return value if isinstance(value, int | str) else None


def timestamp(nanoseconds: int) -> str:
    """The `ts` for a reading of `time.time_ns`."""
    whole, fraction = divmod(nanoseconds, 10**9)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(whole))}.{fraction:09}Z"


class EnvelopeEncoder:
    """Lines of one session, numbered from 1. A line that is never written shows as a gap in `seq`."""

    def __init__(self, session_id: str, label: str, transport: str, run_id: str = "") -> None:
        self.seq = 0
        self._head = encode({"session_id": session_id, "server_label": label})[:-1]
        self._tail = encode({"transport": transport} | ({"run_id": run_id} if run_id else {}))[1:-1]

    def line(self, direction: str, nanoseconds: int, raw: bytes | None, fields: Mapping[str, Any]) -> bytes:
        """`raw` is spliced in as it is: it must be one valid JSON value in UTF-8, on one line."""
        self.seq += 1
        stamp = f',"seq":{self.seq},"ts":"{timestamp(nanoseconds)}","direction":"{direction}",'
        parts = [self._head, stamp.encode(), self._tail]
        if fields:
            parts += b",", encode(fields)[1:-1]
        if raw is not None:
            parts += b',"raw":', raw
        parts.append(b"}\n")
        return b"".join(parts)


class Sequence:
    """Finds the envelopes missing from one session. Lines that are merely out of order are no loss."""

    def __init__(self) -> None:
        self._next = 1
        self._late: set[int] = set()
        self._holes: list[tuple[int, int, int]] = []

    def see(self, seq: object, line: int) -> None:
        if seq == self._next:
            self._next += 1
        elif isinstance(seq, int) and seq > self._next:
            self._holes.append((self._next, seq, line))
            self._next = seq + 1
        elif isinstance(seq, int):
            self._late.add(seq)

    def gaps(self) -> list[tuple[int, int]]:
        """For each gap, the line after it and the number of envelopes missing."""
        if not self._holes:
            return []
        from bisect import bisect_left

        late = sorted(self._late)
        gaps = [
            (line, end - start - (bisect_left(late, end) - bisect_left(late, start)))
            for start, end, line in self._holes
        ]
        return [gap for gap in gaps if gap[1]]
