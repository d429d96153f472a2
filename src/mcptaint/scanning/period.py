"""The stretch of time whose calls a scan judges. What has no time is always inside it."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from mcptaint.errors import UserError
from mcptaint.events import ToolCall, seconds
from mcptaint.findings import in_utc
from mcptaint.readers.files import Log

if TYPE_CHECKING:
    from datetime import datetime

_FIXED_TIMES = 3654 * 86400  # 1980-01-03
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


class Period(NamedTuple):
    """Its ends are seconds since 1970, and both are inside it."""

    since: float = -inf
    until: float = inf

    def holds(self, call: ToolCall) -> bool:
        moment = seconds(call.time) if call.time else None
        return moment is None or self.since <= moment <= self.until

    def follows(self, log: Log) -> bool:
        """Whether a log was last written before this began, so that none of its calls can be inside."""
        with suppress(OSError):  # reading it will say what is wrong
            # Build tools give files a fixed time, at the latest the first that a zip archive can hold.
            return bool(log.size) and _FIXED_TIMES < max(map(os.path.getmtime, log.paths)) < self.since
        return False

    def __str__(self) -> str:
        ends = (("from", self.since), ("until", self.until))
        return " ".join(f"{word} {in_utc(end)}" for word, end in ends if abs(end) != inf)


ALWAYS = Period()


def period_between(since: datetime | float | None, until: datetime | float | None) -> Period:
    if since is None and until is None:
        return ALWAYS
    start, end = (
        default if time is None else time if isinstance(time, int | float) else time.timestamp()
        for time, default in zip((since, until), ALWAYS, strict=True)
    )
    if start > end:
        raise UserError("the period is empty: `since` is later than `until`")
    return Period(start, end)


def parse_time(text: str, *, end: bool = False) -> float:
    """A date or time, local unless it says otherwise, or an age such as `7d`. With `end`, a date is its last moment."""
    from datetime import date, datetime

    text = text.strip()
    with suppress(ValueError, OverflowError, OSError):
        if text[:-1].isdecimal() and text[-1] in _UNITS:
            return max(time.time() - int(text[:-1]) * _UNITS[text[-1]], 0)
        with suppress(ValueError):
            day = date.fromisoformat(text)
            return datetime.combine(day, datetime.max.time() if end else datetime.min.time()).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    raise UserError(f"{text!r} is no time; write 2030-01-31, 2030-01-31T14:00Z, or an age such as 12h or 7d")
