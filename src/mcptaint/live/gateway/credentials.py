"""A server's settings, and whatever it says, as they may be shown or stored."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch

from mcptaint.live.gateway.config import Server
from mcptaint.live.record.wire_log import SHORTEST_CREDENTIAL, public_url, url_credentials
from mcptaint.secrets.masking import Masker
from mcptaint.secrets.redaction import Redactor
from mcptaint.secrets.search import find_secrets, secret_name

HIDDEN = "***"
_PLACEHOLDER = re.compile(r"Redacted[A-Za-z0-9]*[0-9a-f]{16}")
_OPTION = re.compile(r"^[\w.-]+=(?=[^=])")
# What the official SDKs pass on, on POSIX and on Windows, and the locale and the temporary folder.
_BASICS = (
    "HOME LOGNAME PATH SHELL TERM USER APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE "
    "PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE LANG LC_ALL LC_CTYPE TMPDIR TZ"
).split()


def shown_command(command: Iterable[str]) -> list[str]:
    words = [public_url(word) if re.match(r"https?://", word) else word for word in command]
    words = [_PLACEHOLDER.sub(HIDDEN, word) for word in Redactor(b"", secrets=True).argv(words)]
    values = [_OPTION.sub("", word) for word in words]
    return [
        word.replace(value, HIDDEN) if _is_opaque(value) else word
        for word, value in zip(words, values, strict=True)
    ]


def _is_opaque(value: str) -> bool:
    """One long word that no one would have typed: a key, whatever its option or variable is called."""
    runs = re.findall(r"[A-Za-z0-9]{12,}", value) if re.fullmatch(r"[\w+~-]{16,}=*", value) else ()
    return any(len(re.findall(r"[\dA-Z]", run)) > 3 for run in runs)


def environment(server: Server) -> dict[str, str]:
    """All that a stdio server gets."""
    return _passed((*_BASICS, *server.pass_env)) | dict(server.env)


def _passed(patterns: Sequence[str]) -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if any(fnmatch(name, glob) for glob in patterns)
    }


def target(server: Server) -> str:
    """The URL or the command line."""
    if server.url:
        return public_url(server.url)
    return shlex.join(shown_command(server.command)).replace(f"'{HIDDEN}'", HIDDEN)


def is_credential(name: str, value: str) -> bool:
    return bool(secret_name(name) or find_secrets(value) or _is_opaque(value))


def credentials(server: Server) -> list[str]:
    """The configured values that must not appear anywhere, even if the server repeats them."""
    values = [value.rpartition(" ")[2] for value in server.headers.values()]
    given = _passed(server.pass_env) | dict(server.env)
    values += [value for name, value in given.items() if is_credential(name, value)]
    values += url_credentials(server.url)
    shown = shown_command(server.command)
    for word, safe in zip(server.command, shown, strict=True):
        if word != safe:
            # Of an argument that is JSON, only the secret: the rest is also the log's own syntax.
            secrets = [word[start:end] for start, end, _, _ in find_secrets(word)]
            values += secrets or [word.rpartition("=")[2]]
    return [value for value in values if len(value) >= SHORTEST_CREDENTIAL]


def masked(text: str, server: Server, *tokens: str) -> str:
    for value in filter(None, (*credentials(server), *tokens)):
        text = text.replace(value, HIDDEN)
    return Masker().mask(text)
