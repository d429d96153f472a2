"""A server's settings, and whatever it says, as they may be shown or stored."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable

from mcptaint.live.gateway.config import Server
from mcptaint.live.record.wire_log import SHORTEST_CREDENTIAL, public_url, url_credentials
from mcptaint.secrets.masking import Masker
from mcptaint.secrets.redaction import Redactor
from mcptaint.secrets.search import find_secrets, secret_name

HIDDEN = "***"
_PLACEHOLDER = re.compile(r"Redacted[A-Za-z0-9]*[0-9a-f]{16}")


def shown_command(command: Iterable[str]) -> list[str]:
    words = [public_url(word) if re.match(r"https?://", word) else word for word in command]
    return [_PLACEHOLDER.sub(HIDDEN, word) for word in Redactor(b"", secrets=True).argv(words)]


def target(server: Server) -> str:
    """The URL or the command line."""
    if server.url:
        return public_url(server.url)
    return shlex.join(shown_command(server.command)).replace(f"'{HIDDEN}'", HIDDEN)


def is_credential(name: str, value: str) -> bool:
    return bool(secret_name(name) or find_secrets(value))


def credentials(server: Server) -> list[str]:
    """The configured values that must not appear anywhere, even if the server repeats them."""
    values = [value.rpartition(" ")[2] for value in server.headers.values()]
    values += [value for name, value in server.env.items() if is_credential(name, value)]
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
