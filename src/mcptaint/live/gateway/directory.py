"""What the client is offered, and which server each name belongs to.

A resource keeps its URI, because results link to it. One that two servers list is offered as
`mcptaint://SERVER/URI`. A URI is never tried on several servers: it could carry data.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from mcptaint.live.client.transport import Abort
from mcptaint.live.gateway.config import Server
from mcptaint.live.gateway.exposure import Tool, review
from mcptaint.live.gateway.guard import Guard
from mcptaint.live.gateway.upstream import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Offer, Upstream
from mcptaint.protocol.messages import items, member
from mcptaint.protocol.revisions import LISTS
from mcptaint.provenance.catalog import INSTRUCTIONS

_SCHEME = "mcptaint://"
_ADDRESS = {PROMPTS: "name", RESOURCES: "uri", TEMPLATES: "uriTemplate"}


@dataclass
class ServerEntry:
    """One enabled server. It has no `upstream` while its launch command awaits approval."""

    server: Server
    upstream: Upstream | None
    offer: Offer | None = None
    flagged: dict[str, str] = field(default_factory=dict)
    tools: dict[str, Tool] = field(default_factory=dict)
    lists: dict[str, list[dict[str, Any]]] = field(
        default_factory=dict
    )  # but for tools; as they may be shown
    links: set[str] = field(default_factory=set)  # resources that its results named
    watched: dict[str, str] = field(default_factory=dict)  # subscribed URIs, and the client's names for them
    unwatch: Abort | None = None  # ends the modern subscription to them
    stderr_lines: int = 0  # lines of stderr recorded

    def take(self, offer: Offer | None, guard: Guard, again: bool = False) -> None:
        """Judge what is new in an offer, or with `again` its tools in any case."""
        before, self.offer = self.offer, offer
        if offer is None:
            self.tools, self.lists, self.unwatch = {}, {}, None
            return
        listing = offer.tools(self.server.name)
        if again or not before or before.tools(self.server.name) != listing:
            self.flagged = guard.see_tools(self.server, listing)
        self.tools = review(self.server, listing.tools, self.flagged)
        for method, key in _ADDRESS.items():
            if not before or before.lists[method] != offer.lists[method]:
                sound = [i for i in offer.lists[method] if type(i.get(key)) is type(i.get("name")) is str]
                objection = sound and guard.see_answer(self.server, method, {LISTS[method]: sound})
                if objection:
                    guard.decide(self.server, "hidden", method, objection)
                self.lists[method] = [] if objection and not guard.monitor else sound

    def own_name(self, tool: str) -> str:
        """The server's name for what follows the prefix in an exposed name."""
        if tool in self.tools:
            return tool
        exposed = self.server.exposed(tool)
        return next((name for name, each in self.tools.items() if each.name == exposed), tool)

    def offers(self, capability: str) -> bool:
        return member(self.offer and self.offer.opening, "capabilities", capability) is not None

    def note_links(self, result: Any) -> None:
        for block in items(member(result, "content")):
            if isinstance(uri := member(block, "uri") or member(block, "resource", "uri"), str):
                self.links.add(uri)

    def addresses(self, method: str) -> Iterator[str]:
        return (item[_ADDRESS[method]] for item in self.lists.get(method, ()))


class Directory(dict[str, ServerEntry]):
    """The entries, by server name."""

    def listing(self, method: str, modern: bool = True) -> list[dict[str, Any]]:
        entries = [self[name] for name in sorted(self)]
        if method == TOOLS:
            return [
                _shown(tool, modern) for entry in entries for tool in entry.tools.values() if tool.exposed
            ]
        key = _ADDRESS[method]
        claims = Counter(address for entry in entries for address in set(entry.addresses(method)))
        listed = []
        for entry in entries:
            for item in entry.lists.get(method, ()):
                listed.append(item | {"name": entry.server.qualified(item["name"])})
                if method != PROMPTS and (claims[item[key]] > 1 or item[key].startswith(_SCHEME)):
                    listed[-1][key] = f"{_SCHEME}{quote(entry.server.name, '')}/{item[key]}"
        return listed

    def instructions(self) -> str:
        return "\n\n".join(
            f"# {name} (its tools are named {entry.server.prefix}__*)\n{text}"
            for name, entry in sorted(self.items())
            if entry.offer
            and INSTRUCTIONS not in entry.flagged
            and (text := entry.offer.tools(name).instructions)
        )

    def owner(self, uri: str) -> tuple[ServerEntry, str] | None:
        """The one server that a URI belongs to, and the URI as that server knows it."""
        if uri.startswith(_SCHEME):
            name, _, inner = uri.removeprefix(_SCHEME).partition("/")
            return (self[unquote(name)], inner) if unquote(name) in self else None
        serving = [entry for entry in self.values() if entry.offers("resources")]
        for owners in (
            [e for e in serving if uri in e.addresses(RESOURCES) or uri in e.addresses(TEMPLATES)],
            [e for e in serving if any(_fits(uri, template) for template in e.addresses(TEMPLATES))],
            [e for e in serving if uri in e.links],
            serving,
        ):
            if owners:
                return (owners[0], uri) if len(owners) == 1 else None
        return None


def _fits(uri: str, template: str) -> bool:
    fixed = template.partition("{")[0]
    return bool(fixed) and uri.startswith(fixed)


def _shown(tool: Tool, modern: bool) -> dict[str, Any]:
    shown = {**tool.definition, "name": tool.name}
    shown.pop("execution", None)  # tasks are not offered
    if not modern and member(shown, "outputSchema", "type") != "object":
        shown.pop("outputSchema", None)
    return shown
