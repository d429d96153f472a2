"""Reading ahead. A password is often used bare before, or far from, the text that shows it to be one."""

from __future__ import annotations

from collections.abc import Iterable

from mcptaint.events import Content, Event, ToolCall, ToolList, ToolResult
from mcptaint.policy import Policy
from mcptaint.secrets.redaction import Redactor
from mcptaint.tools.roles import classify, is_credentials_path


def learn(redactor: Redactor, events: Iterable[Event], policy: Policy) -> None:
    """Teach the redactor the secrets of one session, as a scan would see them."""
    if not redactor.active:
        return
    guarded: set[str] = set()  # calls that read a credentials file, in which every value is a secret
    for event in events:
        if isinstance(event, ToolCall):
            reads = classify(event, None, policy.tool_roles).reads_credentials
            (guarded.add if reads else guarded.discard)(event.id)
            redactor.json({"params": {"name": event.tool, "arguments": event.arguments}})
        elif isinstance(event, ToolResult):
            redactor.learn(event.text, event.call_id in guarded)
        elif not isinstance(event, ToolList):
            redactor.learn(event.text, isinstance(event, Content) and is_credentials_path(event.name))
