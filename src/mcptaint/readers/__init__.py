"""Logs of any format, as events. Every quirk of a format ends in this package.

These names load on first use, so that the hook pays only for the one reader that it needs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

__all__ = ["SessionId", "events_of", "read_events", "read_sessions"]

if TYPE_CHECKING:
    from mcptaint.readers.api import events_of, read_events, read_sessions
    from mcptaint.readers.sessions import SessionId
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__("mcptaint.readers.api", fromlist=[name]), name)
