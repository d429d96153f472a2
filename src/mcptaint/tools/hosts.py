"""Tells this machine from the outside. Whatever is not plainly loopback is outside."""

from __future__ import annotations

from mcptaint.text.patterns import pattern

URL = pattern(r"""(?<![a-zA-Z])(?:https?|wss?|s?ftp)://[^\s"'<>`]+""")
# The host must end the authority: `localhost.evil.example` and `localhost:x@evil.example` are not loopback.
_LOOPBACK = pattern(
    r"(?i)(?:[a-z]{2,12}://)?(?:(?:[\w-]+\.)?localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\]|::1)"
    r"(?::(?:\d+|\$\w+|\$\{[\w:-]+\}))?(?:[/?#]|\Z)|about:blank\Z"
)
_SIGNS = ("localhost", "127.", "0.0.0.0", "::1", "about:")  # most scans need never compile the pattern


def is_loopback(url: str) -> bool:
    return any(map(url.lower().__contains__, _SIGNS)) and _LOOPBACK.match(url) is not None
