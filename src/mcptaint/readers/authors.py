"""Who wrote the text in a `user` message: a person, or the agent's program on behalf of something else.

Wrapped text can hold a forged closing tag, so a wrapper always reaches to the last one.
"""

from __future__ import annotations

from mcptaint.events import Content, Event, Origin, UserMessage
from mcptaint.text.patterns import pattern

_LOCAL, _MODEL, _OUTSIDE = Origin.LOCAL, Origin.MODEL, Origin.OUTSIDE

# The program put these in front of whatever the person typed.
_PREAMBLES = {
    "system-reminder": "reminder",
    "ide_opened_file": "open file",
    "ide_selection": "editor selection",
    "ide_diagnostics": "diagnostics",
    "local-command-caveat": "reminder",
    "environment_context": "environment",
    "session_context": "environment",
    "user_instructions": "project instructions",
}
# A message that starts with one of these holds no word of the person's.
_MACHINE = {
    "<local-command-std": (_LOCAL, "command output"),
    "<bash-std": (_LOCAL, "command output"),
    "<user_shell_command>": (_LOCAL, "command output"),
    "<skill>": (_LOCAL, "skill"),
    "<hook_": (_LOCAL, "hook"),
    "<turn_aborted>": (_LOCAL, "reminder"),
    "<recommended_plugins>": (_LOCAL, "reminder"),
    "<task-notification>": (_LOCAL, "background task"),
    "<subagent_notification>": (_MODEL, "subagent's report"),
    "<teammate-message": (_MODEL, "subagent's report"),
    "<user_action>": (_MODEL, "review"),
    "<state_snapshot>": (_MODEL, "summary"),
    "<ci-monitor-event": (_OUTSIDE, "CI event"),
    "<channel source=": (_OUTSIDE, "channel message"),
    "<tool_response": (_OUTSIDE, "tool output"),
    "<tool_result": (_OUTSIDE, "tool output"),
    "<function_results": (_OUTSIDE, "tool output"),
    "Observation:": (_OUTSIDE, "tool output"),
    "OBSERVATION:": (_OUTSIDE, "tool output"),
    "# AGENTS.md instructions": (_LOCAL, "AGENTS.md"),
    "System: Please continue.": (_LOCAL, "reminder"),
    "Stop hook feedback:": (_LOCAL, "hook"),
    "[Request interrupted by user": (_LOCAL, "reminder"),
    "Base directory for this skill:": (_LOCAL, "skill"),
    "This session is being continued from": (_MODEL, "summary"),
}
_MACHINE_STARTS = tuple(_MACHINE)
_REQUEST = "## My request for Codex:"
_REFERENCES = "--- Content from referenced files ---"
_TAG = pattern(r"\s*<([\w-]+)>")


def between(text: str, tag: str) -> str:
    """What the outermost `<tag>` holds."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def user_text(text: str, path: str, line: int, *, by_model: bool = False) -> list[Event]:
    """The events in one piece of `user` text. With `by_model`, a parent agent stands in the person's place."""
    events: list[Event] = []
    while "</" in text and (tag := _TAG.match(text)) and tag[1] in _PREAMBLES:
        inside, closed, rest = text[tag.end() :].rpartition(f"</{tag[1]}>")
        events.append(Content(inside if closed else rest, _LOCAL, _PREAMBLES[tag[1]], path, line))
        text = rest.lstrip() if closed else ""
    if text.startswith(_MACHINE_STARTS):
        origin, name = next(value for start, value in _MACHINE.items() if text.startswith(start))
        return [*events, Content(text, origin, name, path, line)]

    attached = ""
    if text.startswith(("<command-name>", "<command-message>")):
        text = f"{between(text, 'command-name')} {between(text, 'command-args')}".strip()
    elif text.startswith("<bash-input>"):
        text, _, attached = text.removeprefix("<bash-input>").partition("</bash-input>")
    elif _REQUEST in text:
        attached, _, text = text.rpartition(_REQUEST)
    elif _REFERENCES in text:
        text, _, attached = text.partition(_REFERENCES)
    elif "</system-reminder>" in text:
        text, _, attached = text.partition("<system-reminder>")
    if text and not text.isspace():
        said = Content(text, _MODEL, "subagent's task", path, line) if by_model else None
        events.append(said or UserMessage(text, path, line))
    if attached.strip():
        events.append(Content(attached, _LOCAL, "attachment", path, line))
    return events
