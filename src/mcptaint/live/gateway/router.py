"""Requests to servers. It has no socket or pipe of its own: lines come in by `receive` and leave by `write`.

One lock orders everything that the analyzer sees. Nothing waits for a server while holding it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Any

from mcptaint.errors import UserError
from mcptaint.live import storage
from mcptaint.live.client.transport import Transport, background
from mcptaint.live.gateway import config
from mcptaint.live.gateway.calls import Call, Calls
from mcptaint.live.gateway.config import Server, Settings
from mcptaint.live.gateway.directory import Directory, ServerEntry
from mcptaint.live.gateway.downstream import LOG_LEVELS, ClientRequest, Downstream
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.inventory import LAUNCH_CHANGED
from mcptaint.live.gateway.upstream import OFFERED_LISTS, RESOURCES, Offer, Upstream, transport_for
from mcptaint.live.refusals import Objection
from mcptaint.protocol.envelope import S2C, STDERR
from mcptaint.protocol.messages import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    Message,
    items,
    member,
    notification,
)
from mcptaint.protocol.revisions import DISCOVER, LISTS

CALL_TIMEOUT = 300.0
# The parameters that are judged and forwarded. Any other is dropped.
_FORWARDED = {
    "tools/call": ("name", "arguments"),
    "prompts/get": ("name", "arguments"),
    "resources/read": ("uri",),
    "completion/complete": ("ref", "argument", "context"),
}
_LOGGED = "notifications/message"
_UPDATED = "notifications/resources/updated"
_STDERR_LINES = 10_000  # lines of a server's stderr that are recorded


class Router:
    def __init__(
        self,
        settings: Settings,
        guard: Guard,
        write: Callable[[bytes], None],
        *,
        timeout: float = CALL_TIMEOUT,
        connect: Callable[..., Transport] = transport_for,
    ) -> None:
        self._settings, self._guard, self._connect = settings, guard, connect
        self._stamp = storage.stamp(settings.path)
        self._lock = threading.RLock()
        self._directory = Directory()
        self._downstream = Downstream(write, guard.warn)
        self._calls = Calls(guard, self._downstream, self._lock, timeout)
        self._shown: dict[str, Any] = {}  # the lists as the client last had them
        self._closed = False
        with self._lock:
            self._apply()

    def receive(self, line: bytes) -> None:
        with self._lock:
            self.reload()
            for asked in self._downstream.read(line):
                self._attempt(asked, self._route)

    def reload(self) -> None:
        """Take up edits to the list of servers, and approvals. A file that is broken changes nothing."""
        with self._lock:
            edited = (stamp := storage.stamp(self._settings.path)) != self._stamp
            self._stamp = stamp
            try:
                if edited and stamp:  # some editors first remove or empty the file
                    self._settings = config.load(self._settings.path)
                if (self._guard.store.reload() or edited) and not self._closed:
                    self._apply()
            except (UserError, OSError) as error:
                self._guard.warn(f"keeping the earlier settings: {error}")

    def hang_up(self) -> bool:
        """The client has no more to say. Returns whether all its requests have been answered."""
        with self._lock:
            self._downstream.hang_up()
            return not self._downstream.open

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._calls.close()
            stopping = [
                background(entry.upstream.stop) for entry in self._directory.values() if entry.upstream
            ]
            if self._guard.recording:  # first, because a client soon kills a server that lingers
                self._guard.recording.close()
        for thread in stopping:
            thread.join()

    def offered(self, upstream: Upstream, offer: Offer | None) -> None:
        with self._lock:
            if entry := self._entry(upstream):
                fresh = entry.offer is None
                entry.take(offer, self._guard)
                if offer is None:
                    self._guard.warn(f"{entry.server.name} is unavailable: {upstream.trouble}")
                elif fresh:
                    self._ask_for_logs(entry)
                    self._watch(entry, entry.watched)
                self._announce()

    def notified(self, upstream: Upstream, message: Message) -> bool:
        with self._lock:
            entry, params = self._entry(upstream), message.get("params")
            if entry and message["method"] == "notifications/progress":
                return self._calls.progressed(entry, params)
            if entry and message["method"] == _LOGGED and self._downstream.wants_log(member(params, "level")):
                self._log(entry, params)
            uri = member(params, "uri")
            if entry and message["method"] == _UPDATED and isinstance(uri, str) and uri in entry.watched:
                self._downstream.announce(_UPDATED, {"uri": entry.watched[uri]})
            return False

    def said(self, upstream: Upstream, line: str) -> None:
        with self._lock:
            if (
                (entry := self._entry(upstream))
                and self._guard.recording
                and entry.stderr_lines < _STDERR_LINES
            ):
                entry.stderr_lines += 1
                self._guard.recording.add(entry.server, STDERR, line[:4000])

    def is_working(self, upstream: Upstream) -> bool:
        with self._lock:
            return any(call.entry.upstream is upstream for call in self._calls.running.values())

    def _entry(self, upstream: Upstream) -> ServerEntry | None:
        entry = self._directory.get(upstream.server.name)
        return entry if entry and entry.upstream is upstream and not self._closed else None

    def _apply(self) -> None:
        """Make the running servers those of the settings."""
        wanted = {name: server for name, server in self._settings.servers.items() if server.enabled}
        for name, entry in list(self._directory.items()):
            if not (entry.upstream and name in wanted and wanted[name].connects_like(entry.server)):
                del self._directory[name]
                if entry.upstream:
                    background(entry.upstream.stop)
        for name, server in wanted.items():
            if kept := self._directory.get(name):
                kept.server = server
                kept.take(kept.offer, self._guard, again=bool(kept.flagged))
            else:
                self._start(server)
        self._announce()

    def _start(self, server: Server) -> None:
        entry = self._directory[server.name] = ServerEntry(server, None)
        if self._guard.may_start(server):
            entry.upstream = Upstream(server, self, self._connect)
            if self._guard.recording:
                entry.upstream.tokens.on_use = self._guard.recording.withhold
            entry.upstream.start()

    def _announce(self) -> None:
        changed = [
            method for method, shown in self._shown.items() if shown != self._directory.listing(method)
        ]
        for method in changed:
            self._shown[method] = self._directory.listing(method)
        for kind in dict.fromkeys(method.partition("/")[0] for method in changed):
            self._downstream.announce(f"notifications/{kind}/list_changed", {})

    def _attempt(self, asked: ClientRequest, step: Callable[[ClientRequest], None]) -> None:
        try:
            step(asked)
        except Exception as error:  # nothing has been forwarded: that is each step's last act
            self._guard.warn(f"a request failed with {type(error).__name__}")
            asked.fail(INTERNAL_ERROR, f"mcptaint could not handle this request ({type(error).__name__})")

    def _after(
        self, entries: Iterable[ServerEntry], asked: ClientRequest, step: Callable[[ClientRequest], None]
    ) -> None:
        """Take a step once these servers have listed what they offer, or have had their time."""
        upstreams = [entry.upstream for entry in entries if entry.upstream]
        for upstream in upstreams:
            upstream.refresh()

        def wait() -> None:
            for upstream in upstreams:
                upstream.settle()
            with self._lock:
                if not asked.done:
                    self._attempt(asked, step)

        background(wait)

    def _route(self, asked: ClientRequest) -> None:
        method, everyone = asked.method, self._directory.values()
        if method in _FORWARDED:
            self._forward(asked, patient=True)
        elif method in OFFERED_LISTS:
            self._after(everyone, asked, self._list)
        elif method in ("initialize", DISCOVER):
            self._after(
                everyone, asked, lambda _: self._downstream.greet(asked, self._directory.instructions())
            )
        elif method == "subscriptions/listen" and asked.modern:
            self._downstream.subscribe(asked)
            for uri in items(member(asked.params, "notifications", "resourceSubscriptions")):
                self._subscribe(uri, True)
        elif method in ("resources/subscribe", "resources/unsubscribe"):
            if self._subscribe(asked.params.get("uri"), method == "resources/subscribe"):
                asked.answer({})
            else:
                asked.fail(asked.unknown_code, "Unknown resource")
        elif method == "logging/setLevel" and not asked.modern:
            self._set_level(asked)
        elif method == "ping":
            asked.answer({})
        else:
            asked.fail(METHOD_NOT_FOUND, "Method not found")

    def _set_level(self, asked: ClientRequest) -> None:
        if asked.params.get("level") not in LOG_LEVELS:
            return asked.fail(INVALID_PARAMS, "Unknown level")
        self._downstream.log_level = asked.params["level"]
        for entry in self._directory.values():
            self._ask_for_logs(entry)
        return asked.answer({})

    def _ask_for_logs(self, entry: ServerEntry) -> None:
        """A modern server is told the level with each call."""
        client, level = entry.upstream and entry.upstream.client, self._downstream.log_level
        if client and level and not client.modern and entry.offers("logging"):
            client.send("logging/setLevel", {"level": level}, lambda _: None)

    def _log(self, entry: ServerEntry, params: Any) -> None:
        shown = {"level": params["level"], "logger": entry.server.name, "data": params.get("data")}
        if not self._guard.see(entry.server, S2C, notification(_LOGGED, shown)) or self._guard.monitor:
            self._downstream.notify(_LOGGED, shown)

    def _list(self, asked: ClientRequest) -> None:
        if asked.params.get("cursor"):  # every page of every server is in the one answer
            asked.fail(INVALID_PARAMS, "Invalid cursor")
        else:
            self._shown[asked.method] = self._directory.listing(asked.method)
            asked.answer({LISTS[asked.method]: self._directory.listing(asked.method, asked.modern)})

    def _forward(self, asked: ClientRequest, patient: bool = False) -> None:
        params = {
            key: asked.params[key] for key in _FORWARDED[asked.method] if asked.params.get(key) is not None
        }
        if not isinstance(params.get("arguments", {}), dict):
            return asked.fail(INVALID_PARAMS, "arguments must be an object")
        entry, params = self._address(params)
        client = entry and entry.offer and entry.upstream and entry.upstream.client
        tool = entry.tools.get(params.get("name", "")) if entry else None
        if patient and not (client and (tool or asked.method != "tools/call")):
            return self._after([entry] if entry else self._directory.values(), asked, self._forward)
        if not entry:
            return asked.fail(asked.unknown_code, "No server of this gateway offers that")
        name = entry.server.name
        if not client:
            trouble = entry.upstream.trouble if entry.upstream else LAUNCH_CHANGED
            self._guard.see_answer(entry.server, "gateway/unavailable", trouble)  # it may quote the server
            return asked.refuse(f"{name} is unavailable: {trouble}")
        if asked.method == "tools/call" and not tool:
            return asked.fail(INVALID_PARAMS, f"{name} has no such tool")
        if asked.method == "tools/call" and tool and not tool.exposed:
            self._guard.decide(
                entry.server, "refused", params["name"], Objection((), tool.reason), enforced=True
            )
            return asked.fail(
                INTERNAL_ERROR, f"{tool.name} is hidden by the gateway's policy ({tool.reason})"
            )
        return self._calls.make(
            Call(asked, entry, params, lambda _: self._attempt(asked, self._forward)), client
        )

    def _address(self, params: dict[str, Any]) -> tuple[ServerEntry | None, dict[str, Any]]:
        """The server that a request is for, and the parameters with that server's own names."""
        if isinstance(params.get("ref"), dict):
            entry, ref = self._address(params["ref"])
            return entry, params | {"ref": ref}
        if isinstance(params.get("name"), str):
            server, name = self._settings.split(params["name"])
            entry = self._directory.get(server)
            return entry, params | {"name": entry.own_name(name) if entry else name}
        if isinstance(params.get("uri"), str) and (owner := self._directory.owner(params["uri"])):
            return owner[0], params | {"uri": owner[1]}
        return None, params

    def _subscribe(self, uri: Any, wanted: bool) -> bool:
        """A subscription is not judged, so its URI has to be one that the server itself gave out."""
        entry, own = (isinstance(uri, str) and self._directory.owner(uri)) or (None, "")
        if not entry or not (own in entry.links or own in entry.addresses(RESOURCES)):
            return False
        if wanted:
            entry.watched[own] = uri
        else:
            entry.watched.pop(own, None)
        self._watch(entry, [own])
        return True

    def _watch(self, entry: ServerEntry, uris: Iterable[str]) -> None:
        client = entry.upstream and entry.upstream.client
        if client and client.modern:
            if entry.unwatch:
                entry.unwatch()
            entry.unwatch = client.listen(tuple(entry.watched)) if entry.watched else None
        elif client:
            for uri in uris:
                method = "resources/subscribe" if uri in entry.watched else "resources/unsubscribe"
                client.send(method, {"uri": uri}, lambda _: None)
