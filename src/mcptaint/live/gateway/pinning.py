"""What was approved for one list of servers, and what each server offered when it was last seen.

A pin is made on first sight and replaced only by `approve`. The file has the format of `mcptaint pin`.
Neither file holds a credential.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from mcptaint.config import pins
from mcptaint.detect.definitions.changes import pinned, same
from mcptaint.detect.definitions.seals import seal, sealed
from mcptaint.events import ToolList
from mcptaint.files import write_atomically
from mcptaint.live import storage
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.credentials import HIDDEN, credentials, is_credential, shown_command
from mcptaint.live.gateway.tokens import Tokens
from mcptaint.live.record.wire_log import public_url
from mcptaint.protocol.messages import member
from mcptaint.provenance.catalog import entries

_BEFORE_A_PROGRAM = ("-y", "--yes", "-m", "--from", "--rm", "-jar")


class Change(NamedTuple):
    name: str | None  # a tool, `catalog.INSTRUCTIONS`, or None for the launch command
    old: Mapping[str, Any]
    new: Mapping[str, Any]


def folder_of(config: Path) -> Path:
    return storage.place("pins", storage.digest(os.path.realpath(config)))


class PinStore:
    def __init__(self, config: Path) -> None:
        self._folder = folder_of(config)
        self.path = self._folder / "pins.json"
        self.pins: pins.Pins = {}  # updated in place, because the analyzer's policy holds it
        self._stamp: object = None
        self.reload()

    def reload(self) -> bool:
        """Take up what other processes approved, and say whether there was anything."""
        stamp = storage.stamp(self.path)
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        if stamp:
            self.pins.update(pins.load(self.path))
        return True

    def launch_change(self, server: Server) -> Change | None:
        """Each profile has its own pin, so going back to one that was approved is no change."""
        approved, now = member(self.pins, server.name, "launch"), _launch(server)
        if not approved or any(_same_launch(each, now) for each in approved.values()):
            return None
        return Change(None, approved.get(server.profile) or next(iter(approved.values())), now)

    def changes(self, listing: ToolList) -> list[Change]:
        found = [(name, pinned(self.pins, listing.server, name), raw) for name, raw in entries(listing)]
        return [Change(name, old, new) for name, old, new in found if old and not same(old, new)]

    def pending(self, server: str) -> list[Change]:
        """The changes in what a server last listed."""
        self.reload()
        listing = self.last_seen(server)
        return self.changes(listing) if listing else []

    def pin_launch(self, server: Server) -> None:
        """Pin how a server is started, if this is the first sight of it."""

        def pin() -> None:
            now = _launch(server)
            launches = self.pins.setdefault(server.name, {"tools": {}}).setdefault(
                "launch", {server.profile: now}
            )
            for profile, each in launches.items():
                if _same_launch(each, now):  # this also seals what 0.1.0 stored in clear
                    launches[profile] = _sealed_launch(now)

        self._update(pin)

    def pin_listing(self, server: Server, listing: ToolList) -> None:
        """Pin the definitions that have no pin yet, and keep the listing for `last_seen`."""
        hidden = [*credentials(server), *Tokens(server).saved_secrets()]
        safe = sealed({"tools": listing.tools, "instructions": listing.instructions}, hidden)
        stored = entries(ToolList(safe["tools"], server.name, safe["instructions"]))

        def pin() -> None:
            for (name, raw), (_, definition) in zip(entries(listing), stored, strict=True):
                old = pinned(self.pins, server.name, name)
                if old is None or old == raw:  # as above
                    pins.pin(self.pins, server.name, name, definition)

        self._update(pin)
        if storage.read(self._seen(server.name)) != safe:
            storage.write(self._seen(server.name), safe)

    def approve(self, server: Server, change: Change) -> None:
        def pin() -> None:
            if change.name is None:
                self.pins[server.name]["launch"][server.profile] = _sealed_launch(change.new)
            else:
                pins.pin(self.pins, server.name, change.name, change.new)

        self._update(pin)

    def last_seen(self, server: str) -> ToolList | None:
        seen = storage.read(self._seen(server))
        return ToolList(seen["tools"], server, seen["instructions"]) if seen else None

    def _seen(self, server: str) -> Path:
        return self._folder / f"seen-{storage.digest(server)}.json"

    def _update(self, change: Callable[[], None]) -> None:
        with storage.locked(self.path):
            if stamp := storage.stamp(self.path):
                self.pins.update(pins.load(self.path))
            before = pins.dumps(self.pins)
            change()
            if (after := pins.dumps(self.pins)) != before:
                write_atomically(self.path, after, mode=0o600)
                if stamp == self._stamp:  # our own pin is no news to `reload`
                    self._stamp = storage.stamp(self.path)


def _launch(server: Server) -> dict[str, Any]:
    """What decides which program answers. The environment counts (`NODE_OPTIONS`), but a new token does not."""
    if server.url:
        return {"url": public_url(server.url), "digest": storage.digest(server.url)}
    env = {
        name: HIDDEN if is_credential(name, "") else f"digest {storage.digest(name, value)}"
        for name, value in server.env.items()
    }
    launch = {"command": shown_command(server.command), "env": env, "digest": storage.digest(server.command)}
    return launch | {
        key: value for key, value in (("cwd", server.cwd), ("pass_env", sorted(server.pass_env))) if value
    }


def _same_launch(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """The command and the URL are there to be shown; their digest decides."""
    return all(one.get(key) == other.get(key) for key in ("digest", "env", "cwd", "pass_env"))


def _sealed_launch(launch: Mapping[str, Any]) -> dict[str, Any]:
    """Any option's value could be a password, however it looks."""
    words = list(launch.get("command", ()))
    for at, (before, word) in enumerate(pairwise(words.copy()), 1):
        name, sign, value = word.partition("=") if "=" in word else ("", "", word)
        follows = before.startswith("-") and before not in _BEFORE_A_PROGRAM and not word.startswith("-")
        if HIDDEN not in word and (sign or follows):
            words[at] = seal(word) if follows else name + sign + seal(value)
    return {**launch, "command": words} if words else dict(launch)
