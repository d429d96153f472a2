"""Writing a wire log. Trouble with the log never raises, and never goes unmarked.

Each envelope is one unbuffered append, so a killed process loses nothing that it logged and several
processes can share a file. The first line promises a last one, so a log that was cut off shows it.
Only the fields in `_FIELDS` are written, so no header can slip in.
"""

from __future__ import annotations

import os
import re
import select
import stat
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from mcptaint.events import ToolResult
from mcptaint.live.record.backlog import Backlogs
from mcptaint.live.state import make_private, sessions_folder
from mcptaint.policy import Policy
from mcptaint.protocol import envelope
from mcptaint.protocol.framing import Truncated
from mcptaint.protocol.messages import encode, member, parse
from mcptaint.secrets.redaction import Redactor
from mcptaint.traffic.read_ahead import CredentialFiles, loose_events

SHORTEST_CREDENTIAL = 6  # a shorter value is a setting, such as `json`
_FIELDS = frozenset(
    "mcp_method mcp_name mcp_protocol_version mcp_param_headers batch conn_id exchange status "
    "auth_challenge transport_headers undelivered abandoned truncated gateway".split()
)
_LAUNCHERS = (
    r"(?:python|pypy)[\d.]*|py|node|npx|bunx?|deno|uvx?|pipx|p?npm|dlx|docker|java|env|run|exec|(?:ba)?sh"
)
# After any other option comes its value, which may be a secret.
_SWITCHES = "-y --yes -m -u -i -q --quiet --no --no-install --offline --rm -jar".split()
_GENERIC = ("", ".", "..", "index", "main", "server", "dist", "build", "src", "bin")
_KEY_IN_PATH = r"(?<=[^/]/)(?=[^/]*\d)[\w=~%+-]{20,}(?=/|$)"
_BINARY = getattr(os, "O_BINARY", 0)
_NO_WAIT = getattr(os, "O_NONBLOCK", 0)  # a named pipe that no one reads must not hold up the traffic


def public_url(url: str) -> str:
    """A URL without the parts that carry credentials: user, password, query and key-like path segments."""
    url = re.sub(r"(?<=://)[^/]*@", "", re.split(r"[?#]", url)[0])
    return re.sub(_KEY_IN_PATH, "***", url)


def url_credentials(url: str) -> list[str]:
    """What `public_url` hides, as written and decoded. An error page often quotes the address asked for."""
    parts = urlsplit(url)
    values = [parts.password or "", *(pair.partition("=")[2] for pair in parts.query.split("&"))]
    values += re.findall(_KEY_IN_PATH, f"host{parts.path}")
    return list(dict.fromkeys(form for value in values if value for form in (value, unquote(value))))


def guess_label(command: Sequence[str]) -> str:
    """A name for a stdio server: its package, script or folder rather than whatever launches it."""
    for before, word in zip(("", *command), command, strict=False):
        if word.startswith("-") or "=" in word or (before.startswith("-") and before not in _SWITCHES):
            continue
        for part in reversed(re.split(r"[/\\]", word)):
            name = re.sub(r"(?<=.)@.*|\.(?:py|[cm]?[jt]s|exe|cmd|jar)$", "", part)
            if re.fullmatch(_LAUNCHERS, name):
                break
            if name not in _GENERIC:
                return name
        else:
            break  # that was the server; its own arguments may be secrets too
    return "server"


def _show_writing(fd: int) -> None:
    """Hold a lock until the file is closed, by which a reader tells a log that goes on from one that was cut off."""
    if sys.platform != "win32":  # there, an open file shows by itself
        import fcntl

        with suppress(OSError):
            fcntl.flock(fd, fcntl.LOCK_SH)


class WireLog:
    """One session's log. Safe to use from any thread; `write` is a `transport.Tap`.

    Give `command` for a stdio server or `target` for an HTTP one. `on_trouble` hears of the first failure.
    The `policy` says which tools read credentials.
    With `backlogs`, a line waits until the run's other recorders have redacted all that came before it.
    """

    def __init__(
        self,
        label: str,
        *,
        command: Sequence[str] | None = None,
        target: str | None = None,
        path: str | os.PathLike[str] | None = None,
        run_id: str = "",
        redactor: Redactor | None = None,
        policy: Policy | None = None,
        backlogs: Backlogs | None = None,
        on_trouble: Callable[[str], None] | None = None,
    ) -> None:
        name = re.sub(r"[^\w.-]+", "-", label, flags=re.ASCII).strip(".-")[:60] or "server"
        self.session_id = f"{name}-{os.getpid()}-{os.urandom(6).hex()}"
        self.path = Path(path or f"{self.session_id}.jsonl")
        self.size = 0  # bytes written
        self.lost = 0  # envelopes not written
        self._encoder = envelope.EnvelopeEncoder(
            self.session_id, label, "http" if target else "stdio", run_id
        )
        self.backlogs, self._label = backlogs, label
        self._credential_files = CredentialFiles(policy or Policy())
        self._redactor, self._on_trouble = redactor, on_trouble
        self._always = Redactor(os.urandom(32), secrets=True)  # for the command line and stderr
        self._logged_ids: dict[tuple[str, str], str] = {}  # of open requests, by direction and real id
        self._withheld: dict[bytes, bytes] = {}
        self._lock = threading.RLock()
        self._fd: int | None = None
        self._mark: tuple[int, int] | None = None  # a descriptor that can overwrite, and where `gap` stands
        self._torn = self._marked = False
        try:
            if not path:
                self.path = make_private(sessions_folder()) / self.path
            self._open(command, target)
        except Exception as error:
            self._lose(error)

    def write(
        self, direction: str, data: bytes = b"", value: Any = None, /, *, at: int = 0, **fields: Any
    ) -> bool:
        """Log a message, a line of stderr, or (without `data`) a bare HTTP status, and say if it is in the file.

        `value` is `data` parsed, if the caller has it. `at` is an earlier reading of `time.time_ns`.
        """
        at = at or time.time_ns()
        if self.backlogs:
            self.backlogs.wait(at)
        with self._lock:
            try:
                if self._fd is not None:
                    self._append(self._fd, self._line(direction, data, value, at, fields))
                    return True
            except Exception as error:
                self._lose(error)
            return False

    def withhold(self, credential: str) -> None:
        """Keep the value of a header out of the log even where a server echoes it."""
        secret = credential.rpartition(" ")[2]  # what follows `Bearer`
        if len(secret) >= SHORTEST_CREDENTIAL and secret.isascii():
            with self._lock:
                self._withheld[secret.encode()] = self._always.json({"secret": secret})["secret"].encode()

    def mark_gap(self) -> None:
        """Record that traffic passed which the log does not hold, so that no scan calls it clean."""
        with self._lock:
            if self._marked or self._fd is None:
                return
            with suppress(OSError):
                if self._mark:  # overwriting needs no free space
                    os.lseek(*self._mark, os.SEEK_SET)
                    os.write(self._mark[0], envelope.GAP)
                    self._marked = True
                    return
            with suppress(OSError):
                self._append(self._fd, self._encoder.line(envelope.META, time.time_ns(), None, {"gap": True}))
                self._marked = True

    def close(self, *, ended: bool = True) -> None:
        """Without `ended` the log gets no last line, and so reads as cut off."""
        with self._lock:
            if self.lost:
                self.mark_gap()
            if ended and self._fd is not None:
                with suppress(OSError):
                    self._append(
                        self._fd, self._encoder.line(envelope.META, time.time_ns(), None, {"end": True})
                    )
            for fd in filter(None, (self._fd, self._mark and self._mark[0])):
                with suppress(OSError):
                    os.close(fd)
            self._fd = self._mark = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, command: Sequence[str] | None, target: str | None) -> None:
        make_private(self.path.parent)
        self._fd = fd = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY | _NO_WAIT, 0o600)
        status = os.fstat(fd)
        if regular := stat.S_ISREG(status.st_mode):
            _show_writing(fd)
            if self._redactor:
                self._redactor.writes_to(self.path)
            with suppress(OSError):
                os.chmod(self.path, 0o600)
            with suppress(OSError), self.path.open("rb") as earlier:
                earlier.seek(-1, os.SEEK_END)
                self._torn = earlier.read(1) != b"\n"
        fields = {"log_version": envelope.LOG_VERSION, "gap": False, "end_mark": True}
        line = self._encoder.line(envelope.META, time.time_ns(), encode(self._about(command, target)), fields)
        self._append(fd, line)
        if regular:
            place = os.lseek(fd, 0, os.SEEK_CUR) - len(line) + line.index(envelope.NO_GAP)
            self._mark = os.open(self.path, os.O_WRONLY | _BINARY), place

    def _about(self, command: Sequence[str] | None, target: str | None) -> dict[str, Any]:
        if target:
            return {"command": None, "target": self._always.text(public_url(target))}
        argv = self._redactor.argv(command or ()) if self._redactor else command or ()
        self._always.learn(" ".join(command or ()))
        return {"command": self._always.argv(argv), "cwd": os.getcwd()}

    def _line(self, direction: str, data: bytes, value: Any, at: int, given: Mapping[str, Any]) -> bytes:
        fields = {key: item for key, item in given.items() if item and key in _FIELDS}
        if isinstance(data, Truncated):
            fields["truncated"] = True
        refused = fields.get("status", 0) >= 400
        for credential, placeholder in self._withheld.items():
            # A short value is also an ordinary word, and replacing it would damage ordinary messages.
            if (refused or len(credential) >= 12) and credential in data:
                data, value, fields["redacted"] = data.replace(credential, placeholder), None, True
            if challenge := fields.get("auth_challenge"):
                fields["auth_challenge"] = challenge.replace(credential.decode(), placeholder.decode())
        if value is None and data and direction != envelope.STDERR and "truncated" not in fields:
            with suppress(ValueError):
                value = parse(data)
        if value is None and data:
            fields["text"] = data.decode(errors="replace").removesuffix("\n").removesuffix("\r")
        if self._redactor and self._redactor.active:
            # These headers repeat arguments under other names, where rules by key or path would miss them.
            fields.pop("mcp_param_headers", None)
            if (hidden := self._redacted(self._redactor, direction, value)) != value:
                data, fields["redacted"] = encode(hidden), True
            for key in fields.keys() & {"text", "mcp_name"}:
                if (text := self._redactor.text(fields[key])) != fields[key]:
                    fields[key], fields["redacted"] = text, True
        if direction == envelope.STDERR and data:  # where servers print their arguments and environment
            fields["text"] = self._always.text(fields["text"])
        # In valid JSON a line end can only be white space.
        raw = None if value is None else data.replace(b"\n", b"").replace(b"\r", b"")
        return self._encoder.line(direction, at, raw, fields)

    def _redacted(self, redactor: Redactor, direction: str, message: Any) -> Any:
        for event in loose_events([{"raw": message, "server": self._label}]):
            if self._credential_files.holds(event) and isinstance(event, ToolResult):
                redactor.learn(event.text, credentials_file=True)
        hidden = redactor.json(message)
        # An id may turn out to be a secret between a request and its response, and the two must still pair.
        if isinstance(id := member(message, "id"), str):
            if "method" in message:
                self._logged_ids[direction, id] = hidden["id"]
            else:
                asker = envelope.C2S if direction == envelope.S2C else envelope.S2C
                return hidden | {"id": self._logged_ids.pop((asker, id), hidden["id"])}
        return hidden

    def _append(self, fd: int, line: bytes) -> None:
        rest = memoryview(b"\n" + line if self._torn else line)
        while rest:
            try:
                written = os.write(fd, rest)
            except BlockingIOError:
                if select.select([], [fd], [], 0 if self.lost else 1)[1]:
                    continue
                raise
            self.size += written
            rest = rest[written:]
            self._torn = bool(rest)

    def _lose(self, error: Exception) -> None:
        self.lost += 1
        self.mark_gap()
        if self.lost == 1 and self._on_trouble:
            reason = error.strerror if isinstance(error, OSError) else type(error).__name__
            with suppress(Exception):
                self._on_trouble(f"{self.path}: {reason}; the recording is incomplete")
