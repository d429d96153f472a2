"""`mcptaint call`: one request to an MCP server, with mcpsnag's flags, output and exit codes.

Standard output holds only the answer, as JSON that no terminal acts on. Everything else goes to standard
error, with credentials masked.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import urlsplit

from mcptaint.cli import options
from mcptaint.cli.durations import duration
from mcptaint.cli.record import add_log_redaction_options, chosen_log_config, open_log
from mcptaint.errors import UserError
from mcptaint.files import read_text
from mcptaint.live.client.http import HttpTransport
from mcptaint.live.client.mcp_client import Client
from mcptaint.live.client.raw import send_raw
from mcptaint.live.client.stdio import StdioTransport
from mcptaint.live.client.transport import Transport, TransportError
from mcptaint.live.record.client_run import chosen_run, lone_run
from mcptaint.live.record.wire_log import (
    SHORTEST_CREDENTIAL,
    WireLog,
    guess_label,
    public_url,
    url_credentials,
)
from mcptaint.protocol.envelope import C2S, STDERR
from mcptaint.protocol.messages import Message, RpcError, kind, member, parse_strict
from mcptaint.protocol.revisions import LEGACY, LISTS, MODERN, is_header_name, is_legacy_method
from mcptaint.secrets.redaction import Redactor
from mcptaint.text.terminal import defuse, safe

_NO_LIMIT = 7 * 86400.0  # for `--timeout 0`; sockets and locks refuse infinity
# Any other header of the user's may be a credential, whatever it is called.
_PUBLIC_HEADER = re.compile(
    r"(?i)accept.*|content-.*|user-agent|host|origin|mcp-(?!session).*|www-authenticate|allow|vary|date|server"
    r"|cache-control|connection|keep-alive|transfer-encoding|retry-after|access-control-.*|last-event-id"
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s URL -d JSON [options]\n       %(prog)s -d JSON [options] -- CMD..."
    add = parser.add_argument
    add(
        "server",
        nargs="*",
        metavar="URL | -- CMD...",
        help="an HTTP server, or the command of a stdio server",
    )
    add("-d", "--data", metavar="JSON", help='the request: {"method": ..., "params": ...}, or @FILE')
    add("-H", "--header", action="append", default=[], metavar="'K: V'", help="an HTTP header; repeatable")
    add("--raw", action="store_true", help="send the data as it is, with no opening")
    add("--session", metavar="ID", help="use this open HTTP session")
    add("--init-only", action="store_true", help="open a session, print its id and leave it open")
    add(
        "--protocol",
        choices=LEGACY + MODERN,
        metavar="DATE",
        help="the revision of MCP (default: the newest)",
    )
    add("-c", "--compact", action="store_true", help="print JSON on one line")
    add("--no-stream", action="store_true", help="do not print notifications")
    add("-v", "--verbose", action="store_true", help="show headers and messages, with credentials masked")
    add("--timeout", type=duration, default=30.0, metavar="30s", help="the limit for each request")
    add("--record", action="store_true", help="write a wire log to the state folder")
    add("--trace-file", metavar="PATH", help="append the wire log to this file")
    add("--label", metavar="NAME", help="the server's name in the log")
    add_log_redaction_options(parser)
    options.add_config_options(parser)
    parser.epilog = """examples:
  mcptaint call http://localhost:3000/mcp -d '{"method": "tools/list"}'
  mcptaint call -d '{"method": "tools/call", "params": {"name": "now"}}' -- python server.py

Exits with 0 for a result, 1 for an error from the server or no answer, 2 for an unknown option."""


def run(args: argparse.Namespace) -> int:
    console = _Console(args)
    try:
        with ExitStack() as stack:
            return _call(args, console, stack)
    except RpcError as error:
        console.answer(error.error)
    except (TransportError, UserError) as error:
        console.say(f"error: {error}")
    return 1


def _call(args: argparse.Namespace, console: _Console, stack: ExitStack) -> int:
    if not args.server:
        raise UserError("give a server's URL, or its command after `--` (see `mcptaint call --help`)")
    if args.data is None and not args.init_only:
        raise UserError("""give the request with -d, such as -d '{"method": "tools/list"}'""")
    args.timeout = min(args.timeout or _NO_LIMIT, _NO_LIMIT)
    text = args.data or ""
    data = os.fsencode(text) if not text.startswith("@") else read_text(text[1:]).encode()
    raw = args.raw and not args.init_only
    method, params = ("initialize", None) if raw or args.init_only else _request(data)
    transport = _transport(args, console, stack)
    stack.callback(transport.close)
    if raw:
        if isinstance(transport, HttpTransport):
            transport.keep_session = True
        transport.revision = args.protocol
        return max(map(console.show, send_raw(transport, data, args.timeout)), default=0)

    client = Client(
        transport,
        timeout=args.timeout,
        on_notification=console.notification,
        on_unreadable=lambda reason: console.say(f"warning: the server sent something that is {reason}"),
    )
    stack.callback(client.close)
    if args.session or (method == "initialize" and not args.init_only):
        client.resume(args.protocol)
    else:
        client.open(args.protocol, prefer_legacy=is_legacy_method(method))
    if args.init_only:
        if isinstance(transport, HttpTransport):
            transport.keep_session = True
        console.answer({"sessionId": getattr(transport, "session_id", None) or ""})
    elif method.startswith("notifications/"):
        client.notify(method, params, confirm=True)
    elif method in LISTS and member(params, "cursor") is None:
        console.answer(client.list_all(method, params))
    else:
        if method == "tools/call" and client.modern and transport.is_http:
            with suppress(RpcError):  # only the list says which arguments belong in headers
                client.list_all("tools/list")
        console.answer(client.request(method, params))
    return 0


def _request(data: bytes) -> tuple[str, dict[str, Any] | None]:
    try:
        request = parse_strict(data)
    except ValueError as error:
        raise UserError(f"-d is not valid JSON: {error}") from None
    method, params = member(request, "method"), member(request, "params")
    if not method or not isinstance(method, str) or not isinstance(params, dict | None):
        raise UserError('-d needs a "method", and "params" must be an object; --raw sends anything')
    return method, params


def _transport(args: argparse.Namespace, console: _Console, stack: ExitStack) -> Transport:
    first, headers = args.server[0], _headers(args.header, console)
    transport: Transport
    if "://" not in first and not re.match(r"[\w.-]+:\d+(/|$)", first):
        if args.session or headers:
            raise UserError("--session and -H are for HTTP servers")
        url, label, credentials = None, guess_label(args.server), []
        console.redactor.learn(" ".join(args.server))
        transport = StdioTransport(args.server, on_stderr=lambda line: console.say(f"server: {line}"))
    elif len(args.server) > 1:
        raise UserError("give one URL, or a command after `--`")
    else:
        url, trace = first, console.trace if args.verbose else None
        try:
            transport = HttpTransport(
                url, headers=headers, session_id=args.session, timeout=args.timeout, trace=trace
            )
        except ValueError as error:
            raise UserError(f"bad URL: {error}") from None
        label = urlsplit(url).netloc.rpartition("@")[2]
        credentials = [value for name, value in headers.items() if not _PUBLIC_HEADER.fullmatch(name)]
        credentials += [value for value in url_credentials(url) if len(value) >= SHORTEST_CREDENTIAL]
        console.credentials = [value.rpartition(" ")[2] for value in credentials]
    if args.record or args.trace_file:
        config = chosen_log_config(args)
        console.log = log = open_log(
            args, label, chosen_run() or lone_run(), config, command=args.server, target=url
        )
        stack.enter_context(log)
        for credential in credentials:
            log.withhold(credential)
        if not args.trace_file and not log.lost:
            print(safe(f"recording to {log.path}"), file=sys.stderr)
    transport.tap = console.tap
    return transport


def _headers(lines: list[str], console: _Console) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(lines, 1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if colon and is_header_name(name) and value.isprintable():
            headers[name] = os.fsencode(value).decode("latin-1")  # so that its bytes go out as typed
        else:
            console.say(f"warning: header {number} is not of the form 'Name: value' and was skipped")
    return headers


class _Console:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self.redactor = Redactor(os.urandom(32), secrets=True)
        self.credentials: list[str] = []
        self.log: WireLog | None = None

    def answer(self, value: Any) -> None:
        print(_inert_json(value, self._args.compact), flush=True)

    def notification(self, message: Message) -> None:
        if not self._args.no_stream:
            self.say(json.dumps(message, ensure_ascii=False, separators=(",", ":")))

    def show(self, message: Message) -> int:
        """Print any message; returns the exit code that it calls for."""
        if kind(message) != "response":
            self.notification(message)
            return 0
        failed = message.get("error") is not None
        self.answer(message.get("error" if failed else "result"))
        return int(failed)

    def say(self, text: str) -> None:
        for credential in self.credentials:
            if len(credential) >= 4:
                text = text.replace(credential, "***")
        with suppress(OSError):
            sys.stderr.write(safe(self.redactor.text(text)) + "\n")  # one write, as threads share it

    def trace(self, line: str) -> None:
        name, colon, _ = line[2:].partition(": ")
        if colon and name.lower() != "location" and not _PUBLIC_HEADER.fullmatch(name):
            line = f"{line[:2]}{name}: ***"
        self.say(re.sub(r"\S*(?:://|\?)\S*", lambda url: public_url(url[0]), line))

    def tap(self, direction: str, data: bytes = b"", value: Any = None, /, **fields: Any) -> None:
        if self.log:
            self.log.write(direction, data, value, **fields)
        if self._args.verbose and data and direction != STDERR:
            text = data.decode(errors="replace")
            if value is not None:
                text = json.dumps(self.redactor.json(value), ensure_ascii=False, separators=(",", ":"))
            self.say(f"{'>' if direction == C2S else '<'} {text}")


def _inert_json(value: Any, compact: bool) -> str:
    """The same value to a JSON parser, with all that a terminal or a CI runner could act on escaped."""
    utf8 = (sys.stdout.encoding or "").lower().startswith("utf")
    layout: dict[str, Any] = {"separators": (",", ":")} if compact else {"indent": 2}
    text = json.dumps(value, ensure_ascii=not utf8, **layout)
    hidden = {char for char in set(text) if not char.isprintable()} - {"\n"}
    if hidden:
        text = text.translate({ord(char): json.dumps(char)[1:-1] for char in hidden} | {0x7F: r"\u007f"})
    return defuse(text, colon=r"\u003a", hash=r"\u0023")
