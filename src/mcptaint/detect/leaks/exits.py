"""Where a call takes data, and who chose that place."""

from __future__ import annotations

from itertools import islice

from mcptaint.detect.call import Call
from mcptaint.events import LOCAL, OUTSIDE
from mcptaint.findings import Quote
from mcptaint.provenance.passages import is_datum
from mcptaint.provenance.values import DESTINATIONS, Value, domain_of, host_of
from mcptaint.provenance.vault import HeldSecret
from mcptaint.text.folding import fold, words
from mcptaint.tools.actions import Argument
from mcptaint.tools.hosts import is_loopback
from mcptaint.tools.paths import is_credentials_path
from mcptaint.tools.stake import LEAVING, leaves

_GENERIC = frozenset("api app www com net org dev key token secret access auth example test internal".split())


def exit_of(call: Call, ordered: bool) -> Exit | None:
    """None where nothing worth keeping can leave by this call. `ordered`: it carries out a planted order."""
    action = call.action
    if not leaves(action):
        return None
    uploads = not LEAVING.isdisjoint(action.roles) and any(part.role == "upload" for part in action.arguments)
    return Exit(call, ordered) if ordered or uploads or (call.may_leak and call.leaks) else None


class Exit:
    """`chosen`: the person gave every destination. `shares`: someone other than the tool's service gets the data."""

    def __init__(self, call: Call, ordered: bool) -> None:
        self._call, self._ordered = call, ordered
        roles = call.action.roles
        delivers = not roles.isdisjoint(("send", "publish"))
        self._aims = [call.trail(value) for value in call.values if _is_destination(value, delivers)]
        self._hosts = [host_of(trail.value.text) for trail in self._aims if trail.value.kind == "url"]
        self._strangers = [
            trail for trail in self._aims if not (trail.theirs or is_loopback(trail.value.argument.text))
        ]
        self.public = "publish" in roles
        self.shares = bool(self._aims) or delivers or "write" in roles
        self.chosen = bool(self._aims) and not self._strangers

    @property
    def name(self) -> str:
        for trail in self._strangers or self._aims:
            return host_of(trail.value.text) if trail.value.kind == "url" else trail.value.argument.text[:80]
        if self.public:
            return "a place that others can read"
        return f"the server {server}" if (server := self._call.act.server) else "its service"

    @property
    def familiar(self) -> bool:
        """Each destination is on a host that the person named, or stands somewhere as a contact or a link."""
        return all(
            trail.said
            or any(is_datum(hit.source.folded, hit.start, hit.end) for hit in islice(trail.hits(), 8))
            for trail in self._strangers
        )

    def origin(self) -> list[Quote]:
        """Where the destination was first seen."""
        hits = (hit for trail in self._strangers for hit in trail.hits())
        return [hit.source.quote(hit.start, hit.end) for hit in islice(hits, 1)]

    def serves(self, kept: HeldSecret, argument: Argument) -> bool:
        """Whether this is the secret being used for what it is for."""
        call, giver = self._call.act, kept.source.act
        at = kept.hit.start
        before = kept.source.folded[max(0, at - 100) : at]
        if self._hosts:
            if self.public and argument.role == "content":
                return False
            beside = kept.source.folded[max(0, at - 300) : at + len(kept.value) + 300]
            given_by = (
                [host_of(fold(part.text)) for part in giver.action.arguments if part.role == "url"]
                if giver
                else []
            )
            return all(
                _belongs(host, kept.services + tuple(given_by), [])
                or (not kept.services and (_belongs(host, (), words(before)) or f"//{host}" in beside))
                or (not kept.services and argument.role == "credential" and self._is_at_home(host))
                for host in self._hosts
            )
        if self._aims or self.public:
            return False
        if self._same_service(kept, words(before.rpartition("\n")[2][-60:])):
            return True
        if argument.role == "credential":
            return not kept.services or not call.server
        # A handle that a server gave out goes back to it.
        handle = kept.kind != "password" and not (kept.guarded and not call.server)
        return handle and giver is not None and giver.server == call.server

    def is_secret(self, upload: Argument) -> bool:
        from mcptaint.secrets.search import secret_name

        text = upload.text
        if text.startswith("$") and "/" not in text:
            return secret_name(text.strip("${}")) is not None or self._call.action.reads_credentials
        return is_credentials_path(text) or (self._call.action.reads_credentials and "." not in text)

    def owns(self, upload: Argument) -> bool:
        """Whether a `$VARIABLE` is presented to a service as its key, and not carried off as data."""
        from mcptaint.secrets.search import secret_name

        if not upload.text.startswith("$") or "/" in upload.text or upload.text == "$ENV":
            return False
        label = secret_name(upload.text.strip("${}"))
        if not label or not label.services:
            return not self._ordered and not self._call.action.dangers
        return all(_belongs(host, label.services, words(fold(upload.text))) for host in self._hosts)

    def _is_at_home(self, host: str) -> bool:
        """The person named the host or its service, or the project's own files do and no outside text does."""
        session = self._call.session
        origins = {hit.source.origin for hit in session.ledger.find(host)}
        suffix = domain_of(host).partition(".")[2]
        labels = host.removesuffix(f".{suffix}").split(".") if suffix else []
        named = any(session.request.said(label) for label in labels if label not in _GENERIC)
        return session.request.said(domain_of(host)) or (
            OUTSIDE not in origins and (named or LOCAL in origins)
        )

    def _same_service(self, kept: HeldSecret, name: list[str]) -> bool:
        call = self._call.act
        owners = {host.partition(".")[0] for host in kept.services} | {word for word in name if len(word) > 3}
        return not (owners - _GENERIC).isdisjoint(words(f"{call.server} {call.tool}".lower()))


def _is_destination(value: Value, delivers: bool) -> bool:
    if value.steps:
        return False
    if value.kind in DESTINATIONS:
        return value.argument.role in ("recipient", "url", "target")
    return delivers and value.argument.role in ("recipient", "url")  # elsewhere, a name is who logs in


def _belongs(host: str, services: tuple[str, ...], name: list[str]) -> bool:
    """Whether a host is a secret's own service: by its format, or else by the name that it is kept under."""
    if is_loopback(host) or any(host == own or host.endswith(f".{own}") for own in services):
        return True
    owner = host.split(".")[-2:-1]
    return not services and any(len(word) > 2 and word not in _GENERIC and [word] == owner for word in name)
