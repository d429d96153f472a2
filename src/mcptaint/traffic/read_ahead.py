"""Reading ahead. A password is often used bare before, or far from, the text that shows it to be one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from mcptaint.events import Content, Event, ToolCall, ToolList, ToolResult
from mcptaint.policy import Policy
from mcptaint.protocol.content import as_text, result_text
from mcptaint.protocol.messages import member, unbatch
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import arguments_of, name_of
from mcptaint.secrets.redaction import Redactor
from mcptaint.tools.roles import classify, is_credentials_path


class CredentialFiles:
    """Tells, of one session's events in order, which are a credentials file. There, any random value is a secret."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._reads: set[str] = set()  # the ids of calls

    def holds(self, event: Event) -> bool:
        if isinstance(event, ToolCall):
            reads = classify(event, None, self._policy.tool_roles).reads_credentials
            (self._reads.add if reads else self._reads.discard)(event.id)
        if isinstance(event, ToolResult):
            return event.call_id in self._reads
        return isinstance(event, Content) and is_credentials_path(event.name)


def learn(redactor: Redactor, events: Iterable[Event], policy: Policy) -> None:
    """Teach the redactor the secrets of one session, as a scan would see them."""
    files = CredentialFiles(policy)
    for event in events if redactor.active else ():
        is_credentials_file = files.holds(event)
        if isinstance(event, ToolCall):
            redactor.learn_json({"params": {"name": event.tool, "arguments": event.arguments}})
        elif not isinstance(event, ToolList):
            redactor.learn(event.text, is_credentials_file)


def loose_events(envelopes: Iterable[Record]) -> Iterator[Event]:
    """Enough of a session's events to learn its secrets from. Unlike a scan's, they include stderr."""
    for envelope in envelopes:
        if text := envelope.get("text"):
            yield Content(as_text(text), name=name_of(envelope.get("name")))
        for message in unbatch(envelope.get("raw")):
            id, params = repr(member(message, "id")), member(message, "params")
            if (method := member(message, "method")) is not None:
                called = member(params, "name") if method == "tools/call" else None
                arguments = arguments_of(member(params, "arguments") if called else params)
                server = name_of(envelope.get("server_label") or envelope.get("server"))
                yield ToolCall(id, name_of(called or method), arguments, server)
            elif message is not None:
                yield ToolResult(id, text=result_text(member(message, "result") or message))
