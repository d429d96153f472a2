"""MCPS005. A definition is compared with the one that was approved: its pin, or else its first listing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from mcptaint.events import ToolList
from mcptaint.findings import Evidence, Quote, Severity, SpanRole
from mcptaint.rules.api import rule

if TYPE_CHECKING:
    from mcptaint.detect.context import Context
    from mcptaint.provenance.catalog import Definition


@rule(
    "MCPS005",
    "rug-pull",
    on=ToolList,
    severity=Severity.HIGH,
    tags=("LLM04:2026", "MCP03:2025", "MCP04:2025", "ASI04:2026", "AML.T0109", "CWE-494", "CWE-353"),
    remedy="Read the diff. If the change is expected, approve it by running `mcptaint pin` on a new log; "
    "if not, disconnect the server and go back to a version that you have reviewed.",
)
def rug_pull(event: ToolList, context: Context) -> Iterator[Evidence]:
    """A tool's definition changed after it was first seen or pinned.

    Fires when a description, a schema, an annotation or a server's instructions differ from their first
    listing in the session, or from the file given with `--pins`, and when a pinned server offers a tool that
    is not pinned. The finding shows the change as a diff.

    Stays quiet for the order of keys, tools, `required` and `enum`, for paging, for a list that only grows or
    shrinks within a session, and for two servers that use one tool name. A server that the pin file does not
    name gets a note below the gate.
    """
    catalog = context.catalog
    if catalog.pins is not None and event.server in catalog.pins:
        from mcptaint.detect.definitions import changes

        for definition in catalog.listed:
            approved = changes.pinned(catalog.pins, definition.server, definition.name)
            if approved is None:
                yield _change(definition, "is not among the server's pins", None, "pinned")
            elif not changes.same(approved, definition.raw):
                yield _change(definition, "differs from its pin", approved, "pinned")
        return
    if catalog.pins is not None and catalog.listed:
        server = event.server or "a server with no name"
        quote = Quote("source", "list of tools", server, 0, len(server), event.path, event.line)
        yield Evidence(f"{server} has no pins, so its tools were not compared", (quote,), Severity.LOW)
    forms: dict[str, set[tuple[str, ...]]] = {}  # a first list may have given one name many times
    for definition in catalog.listed:
        first = catalog.first(definition.server, definition.name)
        if first[0].declaration is not definition.declaration:
            from mcptaint.detect.definitions import changes

            if definition.name not in forms:
                forms[definition.name] = {tuple(changes.outline(earlier.raw)) for earlier in first}
            if tuple(changes.outline(definition.raw)) not in forms[definition.name]:
                yield _change(
                    definition, "changed during the session", first[0].raw, "first listed", first[0]
                )


def _change(
    new: Definition, what: str, old: Mapping[str, Any] | None, before: str, first: Definition | None = None
) -> Evidence:
    from mcptaint.detect.definitions import changes

    quotes = [_quote(new, first, "source", new.label)]
    if first:
        quotes.append(_quote(first, new, "related", "as first listed"))
    return Evidence(
        f"{new.label} {what}",
        tuple(quotes),
        identity=(
            new.server,
            new.name,
            "\n".join(changes.outline(old or {})),
            "\n".join(changes.outline(new.raw)),
        ),
        diff=changes.diff(old, new.raw, before),
        tool=new.name,
    )


def _quote(definition: Definition, other: Definition | None, role: SpanRole, label: str) -> Quote:
    """The first line of a definition that the other lacks, or else its description."""
    text = definition.text
    shared = set(other.text.split("\n")) if other else {definition.name, "instructions"}
    line = next((line for line in text.split("\n") if line.strip() and line not in shared), definition.name)
    start = max(text.find(line), 0)
    return Quote(role, label, text, start, start + len(line), definition.path, definition.line)
