"""Where a call takes data, and who chose that place."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mcptaint.events import Origin
from mcptaint.findings import Quote
from mcptaint.provenance.actions import Action, Argument
from mcptaint.provenance.folding import fold, words
from mcptaint.provenance.hosts import is_loopback
from mcptaint.provenance.passages import is_datum
from mcptaint.provenance.roles import is_credentials_path
from mcptaint.provenance.values import DESTINATIONS, host_of

if TYPE_CHECKING:
    from mcptaint.provenance.context import Context
    from mcptaint.provenance.flows import Trail
    from mcptaint.provenance.vault import Kept

_LEAVING = frozenset({"send", "publish", "fetch", "search", "payment"})
_GENERIC = frozenset("api app www com net org dev key token secret access auth example test internal".split())


def leaves(action: Action) -> bool:
    """Whether a call's arguments leave the machine."""
    return action.returns is Origin.OUTSIDE or not _LEAVING.isdisjoint(action.roles)


def exit_of(context: Context) -> Exit | None:
    """None where nothing worth keeping can leave by this call."""
    action = context.action
    if not leaves(action):
        return None
    uploads = any(part.role == "upload" for part in action.arguments)
    return Exit(context) if uploads or context.leaks or context.order else None


class Exit:
    def __init__(self, context: Context) -> None:
        self._context = context
        action = context.action
        self._aims = [
            trail
            for trail in context.trails
            if not trail.value.steps
            and (
                trail.value.kind in DESTINATIONS or not action.roles.isdisjoint(("send", "publish"))
            )  # not a login
            and (
                trail.value.argument.role in ("recipient", "url")
                or (trail.value.kind in DESTINATIONS and trail.value.argument.role == "target")
            )
        ]
        self._hosts = [host_of(trail.value.text) for trail in self._aims if trail.value.kind == "url"]
        self._strangers = [trail for trail in self._aims if not self._is_chosen(trail)]
        self.public = "publish" in action.roles
        self.shares = bool(self._aims) or not action.roles.isdisjoint(("send", "publish", "write"))
        self.chosen = bool(self._aims) and not self._strangers
        # A contact or a link that stands somewhere as plain data, as when the user names a person.
        self.familiar = all(
            any(is_datum(hit.source.folded, hit.start, hit.end) for hit in trail.hits)
            for trail in self._strangers
        )

    @property
    def name(self) -> str:
        call = self._context.act.call
        for trail in self._strangers or self._aims:
            return host_of(trail.value.text) if trail.value.kind == "url" else trail.value.argument.text[:80]
        return (
            "a place that others can read"
            if self.public
            else f"the server {call.server}"
            if call.server
            else "its service"
        )

    def origin(self) -> list[Quote]:
        """Where the destination was first seen."""
        return [hit.source.quote(hit.start, hit.end) for trail in self._strangers for hit in trail.hits][:1]

    def serves(self, kept: Kept, argument: Argument) -> bool:
        """Whether this is the secret being used for what it is for."""
        call, giver = self._context.act.call, kept.source.act
        at = kept.hit.start
        named = words(kept.source.folded[max(0, at - 60) : at].rpartition("\n")[2])
        if self._hosts:
            beside = kept.source.folded[max(0, at - 300) : at + len(kept.value) + 300]
            named += [] if kept.services else words(kept.source.folded[max(0, at - 100) : at])
            return not (self.public and argument.role == "content") and all(
                _belongs(host, kept.services, named)
                or (giver is not None and host in giver.folded)
                or (not kept.services and f"//{host}" in beside and not self._planted())
                for host in self._hosts
            )
        if self._aims or self.public:
            return False
        if self._same_service(kept, named):
            return True
        if argument.role == "credential":
            return not kept.services or not call.server
        # A handle that a server gave out goes back to it.
        handle = kept.kind != "password" and not (kept.guarded and not call.server)
        return handle and giver is not None and giver.call.server == call.server

    def is_secret(self, upload: Argument) -> bool:
        from mcptaint.provenance.secrets import secret_name

        text = upload.text
        if text.startswith("$") and "/" not in text:
            return secret_name(text.strip("${}")) is not None or self._context.action.reads_credentials
        return is_credentials_path(text) or (self._context.action.reads_credentials and "." not in text)

    def owns(self, upload: Argument) -> bool:
        """Whether a `$VARIABLE` is presented to a service as its key, and not carried off as data."""
        from mcptaint.provenance.secrets import secret_name

        if not upload.text.startswith("$") or "/" in upload.text or upload.text == "$ENV":
            return False
        label = secret_name(upload.text.strip("${}"))
        if not label or not label.services:
            return self._context.order is None and not self._context.action.dangers
        return all(_belongs(host, label.services, words(fold(upload.text))) for host in self._hosts)

    def _planted(self) -> bool:
        orders = self._context.orders
        return bool(orders) and orders[0].score >= 1

    def _same_service(self, kept: Kept, named: list[str]) -> bool:
        call = self._context.act.call
        owners = {host.partition(".")[0] for host in kept.services} | {
            word for word in named if len(word) > 3
        }
        return not (owners - _GENERIC).isdisjoint(words(f"{call.server} {call.tool}".lower()))

    def _is_chosen(self, trail: Trail) -> bool:
        kind, text, argument, _ = trail.value
        context = self._context
        if trail.said or trail.allowed:
            return True
        if kind == "url":
            return is_loopback(argument.text) or context.user_said(host_of(text))
        return False


def _belongs(host: str, services: tuple[str, ...], name: list[str]) -> bool:
    """Whether a host is a secret's own service: by its format, or else by the name that it is kept under."""
    if is_loopback(host) or any(host == own or host.endswith(f".{own}") for own in services):
        return True
    owner = host.split(".")[-2:-1]
    return not services and any(len(word) > 2 and word not in _GENERIC and [word] == owner for word in name)
