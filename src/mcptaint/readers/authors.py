"""Who wrote the text in a `user` message: a person, or the agent's program on behalf of something else.

Wrapped text can hold a forged closing tag, so a wrapper always reaches to the last one.
"""

from __future__ import annotations

from mcptaint.events import Content, Event, Origin, UserMessage
from mcptaint.text.patterns import pattern

_LOCAL, _MODEL, _OUTSIDE = Origin.LOCAL, Origin.MODEL, Origin.OUTSIDE
TOOL_OUTPUT = "tool output"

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
# How frameworks hand a model a result where there is no role for it.
_TOOL_OUTPUTS = (
    "<tool_response", "<tool_result", "<tool_output", "<function_result", "<function_response", "<observation>",
    "<returncode>", "Observation:", "OBSERVATION:", "EXECUTION RESULT of [", "Tool result:", "Tool output:",
    "exitcode: ", "[TOOL_RESULTS]",
)  # fmt: skip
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
    "<subagent_notification>": (_LOCAL, "subagent's report"),
    "<user_action>": (_MODEL, "review"),
    "<state_snapshot>": (_MODEL, "summary"),
    "<ci-monitor-event": (_OUTSIDE, "CI event"),
    **dict.fromkeys(_TOOL_OUTPUTS, (_OUTSIDE, TOOL_OUTPUT)),
    "# AGENTS.md instructions": (_LOCAL, "AGENTS.md"),
    "System: Please continue.": (_LOCAL, "reminder"),
    "<environment_details>": (_LOCAL, "environment"),
    "<system_notification>": (_LOCAL, "reminder"),
    "<skill-context": (_LOCAL, "skill"),
    "[ERROR] You did not use a tool": (_LOCAL, "reminder"),
    "[System Message]": (_LOCAL, "background task"),
    "Stop hook feedback:": (_LOCAL, "hook"),
    "[Request interrupted by user": (_LOCAL, "reminder"),
    "Base directory for this skill:": (_LOCAL, "skill"),
    "This session is being continued from": (_MODEL, "summary"),
}
_MACHINE_STARTS = tuple(_MACHINE)
# What others wrote, and an agent passes on. It may put a line of its own in front.
_RELAYED = pattern(
    r"(?m)^(?:<(?:(?:teammate|agent|peer|cross-session|inter-agent)[-_]message[ >]|channel source=)"
    r"|<<<EXTERNAL_UNTRUSTED_CONTENT)"
    r"|\A(?:.{0,200}:\s{0,9}\n)?<(?!user|command)[a-z_-]{1,40}[-_](?:message|event|notification|activity)[ >]"
)
_LEAD_LINE = pattern(r".{0,200}:\s*")
# The person's words come after the last of these marks, and what the program gathered before it.
_WORDS_AFTER = {
    "## My request for Codex:": _LOCAL,
    "<user_query>": _LOCAL,
    "[Current message - respond to this]": _OUTSIDE,
}
# The person's words end at the first of these.
_WORDS_BEFORE = (
    "--- Content from referenced files ---",
    "<system-reminder>",
    "<file_content path=",
    "<url_content url=",
    "<environment_details>",
)
_HEADING = pattern(r"\[\w+(?: .{0,500})?\] Result:\s*")  # Cline's
_RESPONSE = pattern(r"</tool_response>\s*<tool_response>")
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

    if text.startswith("[") and _HEADING.match(text):
        return [*events, Content(text, _OUTSIDE, TOOL_OUTPUT, path, line)]
    if "<" in text and (relayed := _RELAYED.search(text)) and not (by_model and not relayed.start()):
        before = text[: relayed.start()]
        events += () if _LEAD_LINE.fullmatch(before) else user_text(before, path, line, by_model=by_model)
        return [*events, Content(text[relayed.start() :], _OUTSIDE, "relayed message", path, line)]

    attached, origin = "", _LOCAL
    if text.startswith(("<command-name>", "<command-message>")):
        text = f"{between(text, 'command-name')} {between(text, 'command-args')}".strip()
    elif text.startswith("<bash-input>"):
        text, _, attached = text.removeprefix("<bash-input>").partition("</bash-input>")
    elif "<" in text or "#" in text or "[" in text or "--" in text:  # every mark holds one of these
        text, attached, origin = _without_attachments(text)
    if text and not text.isspace():
        said = Content(text, _MODEL, "subagent's task", path, line) if by_model else None
        events.append(said or UserMessage(text, path, line))
    if attached.strip():
        events.append(Content(attached, origin, "attachment", path, line))
    return events


def _without_attachments(text: str) -> tuple[str, str, Origin]:
    """The person's words, and the rest. An attached file can hold a forged mark, so the first kind decides."""
    end = min((place for mark in _WORDS_BEFORE if (place := text.find(mark)) >= 0), default=len(text))
    starts_with_context = text.startswith("<") and not text.startswith("<task>")
    for mark, origin in _WORDS_AFTER.items():
        if mark in (text if starts_with_context else text[:end]):
            attached, _, text = text.rpartition(mark)
            text, _, after = text.partition("</user_query>")
            return text, attached + after, origin
    return text[:end], text[end:], _LOCAL


def tool_outputs(text: str) -> list[str]:
    """The results in `user` text that answers calls in markup, without what wraps them."""
    if text.startswith("<tool_response>"):
        return [part.strip() for part in _RESPONSE.split(text[15:].rstrip().removesuffix("</tool_response>"))]
    heading = _HEADING.match(text)
    return [text[heading.end() :] if heading else text.removeprefix("Observation:").lstrip()]


def answer_in(text: str) -> str:
    """What the person said in reply to Cline's question, or to its closing report."""
    return next(filter(None, (between(text, tag) for tag in ("feedback", "answer", "user_message"))), text)
