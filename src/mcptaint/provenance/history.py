"""Looking back over a session, for reports: its steps, and the travels of one value."""

from __future__ import annotations

from collections.abc import Iterator

from mcptaint.events import AssistantMessage, Content, SystemMessage, ToolCall, ToolList, ToolResult
from mcptaint.findings import Quote
from mcptaint.provenance.flows import sink_quote
from mcptaint.provenance.ledger import first_match
from mcptaint.provenance.session import Session
from mcptaint.provenance.sources import Act
from mcptaint.provenance.text.encodings import decodings
from mcptaint.provenance.text.folding import fold
from mcptaint.provenance.values import squeezed


def steps(session: Session) -> Iterator[tuple[str, str, str]]:
    """The kind, label and text of each event."""
    acts = iter(session.acts)
    tools: dict[str, str] = {}
    for event in session.events:
        if isinstance(event, ToolCall):
            tools[event.id] = f"{event.server}/{event.tool}" if event.server else event.tool
            yield "call", tools[event.id], sink_quote(next(acts), None).text
        elif isinstance(event, ToolResult):
            yield "result", tools.get(event.call_id, event.tool), event.text
        elif isinstance(event, ToolList):
            yield "tools", event.server, ", ".join(str(tool.get("name")) for tool in event.tools)
        elif isinstance(event, Content):
            yield "content", event.name, event.text
        elif isinstance(event, AssistantMessage):
            yield "assistant", "", event.text
        else:
            yield "system" if isinstance(event, SystemMessage) else "user", "", event.text


def appearances(session: Session, value: str) -> list[Quote]:
    """Each source that holds a value, then each call that does."""
    needle = fold(value).strip()
    quotes = [
        source.quote(hit.start, hit.end)
        for source in session.sources
        if not (source.act and needle in source.act.folded) and (hit := first_match(needle, source))
    ]
    return quotes + [quote for act in session.acts if (quote := _arrival(act, value, needle))]


def _arrival(act: Act, value: str, needle: str) -> Quote | None:
    for argument in act.action.arguments:
        text = argument.text
        if needle in fold(text) or (len(squeezed(needle)) > 8 and squeezed(needle) in squeezed(fold(text))):
            return sink_quote(act, argument, value)
        for decoded in decodings(text):
            if needle in fold(decoded.text):
                return sink_quote(act, argument, text[decoded.start : decoded.end])
    return None
