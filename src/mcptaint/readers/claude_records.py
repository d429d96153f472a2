"""What one of Claude Code's records says, and who said it.

A tag or a phrase inside a tool's result proves nothing, because a web page can hold it. Text leaves a result
only where the call, or the program's own copy of the result, shows that the tool did not write it.
"""

from __future__ import annotations

from typing import Any

from mcptaint.events import (
    AssistantMessage,
    Content,
    Event,
    Origin,
    ToolCall,
    ToolList,
    ToolResult,
    UserMessage,
)
from mcptaint.protocol.content import to_json
from mcptaint.protocol.messages import member
from mcptaint.readers.authors import between, user_text
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import name_of, text_of, time_of, tool_call
from mcptaint.readers.leftovers import Leftovers
from mcptaint.readers.refusals import is_refusal
from mcptaint.readers.skips import Skip
from mcptaint.text.patterns import pattern

AGENT = "Claude Code"
_DENIAL = "The user doesn't want to proceed with this tool use"
_OPEN, _CLOSE = "<system-reminder>", "</system-reminder>"
# SHA-256 of the fixed warnings about malware that the program adds to every file it reads.
_BOILERPLATE = (
    "bbad6a47663108538f317b93ebcb93ae367ceed3a24b2ae942d275f7d4df97b3",
    "9e8ade1a83777a06936af14a6b5def3cd50332a3ee0f02fca253eb33f3211fd3",
)
_FIRST_NUMBER = pattern(r" *\d+[→\t]")
_NUMBER = pattern(r"\n *+\d++[→\t]")
_SAVED_TO = pattern(r"<persisted-output>\n.{0,100}?saved to: (.+)")
_SERVER = pattern(r"[^A-Za-z0-9_-]")  # what becomes "_" in the names of a server's tools
_ANSWER = pattern(r'"="(.*?)"(?:, "|\.? |\.?$)')
# The field that holds each attachment's text. The others are the program's notes to the model.
_ATTACHMENTS = {
    "file": "content",
    "directory": "content",
    "edited_text_file": "snippet",
    "nested_memory": "content",
    "selected_lines_in_ide": "content",
    "diagnostics": "files",
    "hook_additional_context": "content",
    "hook_success": "content",
    "hook_blocking_error": "blockingError",
    "skill_listing": "content",
    "invoked_skills": "skills",
    "relevant_memories": "memories",
    "plan_file_reference": "planContent",
    "mcp_resource": "content",
    "teammate_mailbox": "messages",
}
_FROM_OUTSIDE = ("mcp_resource", "teammate_mailbox")
# What needs no search for leftovers: the parts that are read, labels, and the program's copy of a result.
LABELS = frozenset(
    "uuid parentUuid isSidechain userType cwd sessionId session_id version gitBranch slug timestamp requestId "
    "entrypoint agentId promptId permissionMode isMeta effort sessionKind attributionSkill parent_tool_use_id".split()
)
_RECORD_KEYS = LABELS | frozenset(
    "type message attachment rendered toolUseResult tool_use_result sourceToolAssistantUUID mcpMeta planContent".split()
)
_SYSTEM_KEYS = LABELS | {"content"}  # it is for the screen
_MESSAGE_KEYS = frozenset(
    "role content model id type stop_reason stop_sequence stop_details usage container context_management "
    "diagnostics".split()
)
_CALL_KEYS = frozenset("type id name input caller".split())
_RESULT_KEYS = frozenset("type tool_use_id content is_error".split())
_TEXT_KEYS = frozenset("type text thinking signature".split())
_NAME_LISTS = ("addedNames", "addedLines", "names")
_HOOK_KEYS = frozenset(
    "type content hookName hookEvent toolUseID stdout stderr exitCode command durationMs".split()
)


def without_line_numbers(text: str) -> str:
    first = _FIRST_NUMBER.match(text)
    return _NUMBER.sub("\n", text[first.end() :] if first else text)


class Dialogue:
    """The state of one session: which records were seen, and which calls were made."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._calls: dict[str, ToolCall] = {}
        self._answered: set[str] = set()
        self.leftovers = Leftovers()
        self._spilled: dict[str, str] = {}  # the file that holds a long result, and the id of its call

    def forget_copies(self, leftovers: Leftovers) -> None:
        if leftovers.suspects:
            leftovers.forget_copies(self._calls.values(), self._answered)

    def unread(self) -> list[Skip]:
        """At the end of the session."""
        return self.leftovers.unread(self._calls.values(), self._answered)

    def read(self, record: Record, path: str, line: int, by_model: bool) -> list[Event]:
        """`by_model` says that the record is a subagent's, whose `user` is the parent model."""
        uuid = record.get("uuid")
        if uuid and uuid != "REDACTED":
            if uuid in self._seen:  # history is written again after compaction
                return []
            self._seen.add(uuid)
        kind = record["type"]
        if kind == "system":
            return self._system(record, path, line, by_model)
        if not record.keys() <= _RECORD_KEYS:
            self.leftovers.add(record, path, line, _RECORD_KEYS)
        if kind == "attachment":
            return self._attachment(record["attachment"], path, line, by_model)
        message = record["message"]
        if not message.keys() <= _MESSAGE_KEYS:
            self.leftovers.add(message, path, line, _MESSAGE_KEYS, "message")
        content = message["content"]
        if type(content) is not list:
            content = [content if type(content) is dict else {"type": "text", "text": content}]
        events: list[Event] = []
        for block in content:
            block_type, used = block["type"], _TEXT_KEYS
            if block_type.endswith("tool_use"):
                call = tool_call(block.get("id"), block["name"], block["input"], path, line)
                call.time, call.agent, call.project = (
                    time_of(record.get("timestamp")),
                    AGENT,
                    name_of(record.get("cwd")),
                )
                events += self.call(call)
                used = _CALL_KEYS
            elif block_type.endswith("tool_result"):
                id, text = name_of(block.get("tool_use_id")), text_of(block.get("content"))
                events += self.result(
                    ToolResult(id, "", text, bool(block.get("is_error")), False, path, line), record
                )
                used = _RESULT_KEYS
            elif block_type == "text" and kind == "assistant":
                events += [AssistantMessage(text, path, line)] if (text := text_of(block["text"])) else ()
            elif block_type == "text":
                events += self._text(text_of(block["text"]), record, path, line, by_model)
            elif kind != "assistant" and (text := text_of(block)):
                events.append(Content(text, Origin.OUTSIDE, "document", path, line))
            if not block.keys() <= used:
                self.leftovers.add(block, path, line, frozenset() if used is _TEXT_KEYS else used, "content")
        return events

    def _system(self, record: Record, path: str, line: int, by_model: bool) -> list[Event]:
        self.leftovers.add(record, path, line, _SYSTEM_KEYS)
        subtype = record.get("subtype")
        if subtype == "task_notification":
            return self._late_result(record.get("tool_use_id"), text_of(record.get("summary")), path, line)
        if subtype == "local_command":
            return user_text(text_of(record.get("content")), path, line, by_model=by_model)
        return []

    def call(self, call: ToolCall) -> list[Event]:
        known = self._calls.get(call.id)
        if known is not None and known.tool == call.tool and known.arguments == call.arguments:
            return []
        self._calls[call.id] = call
        return [call]

    def _text(self, text: str, record: Record, path: str, line: int, by_model: bool) -> list[Event]:
        if record.get("isCompactSummary"):
            return [Content(text, Origin.MODEL, "summary", path, line)]
        if text.startswith("<task-notification>"):
            return self._late_result(between(text[:400], "tool-use-id"), text, path, line)
        sender = member(record, "origin", "kind") or "human"
        if sender not in ("human", "task-notification") and not by_model:
            return [Content(text, Origin.OUTSIDE, "relayed message", path, line)]
        events = user_text(text, path, line, by_model=by_model)
        if record.get("isMeta") or record.get("isSynthetic") or sender == "task-notification":
            note = Content(text, Origin.LOCAL, "skill or command", path, line)
            return [event if type(event) is Content else note for event in events]
        return events

    def _late_result(self, id: Any, text: str, path: str, line: int) -> list[Event]:
        if id in self._calls:
            return [ToolResult(id, self._calls[id].tool, text, False, False, path, line)]
        return [Content(text, Origin.LOCAL, "background task", path, line)]

    def result(self, result: ToolResult, record: Record) -> list[Event]:
        """A result, and the words of the person or of the program that came with it."""
        path, line, text = result.path, result.line, result.text
        call = self._calls.get(result.call_id)
        built_in = call.tool if call is not None and not call.server else ""
        copy = record.get("toolUseResult", record.get("tool_use_result"))
        self._answered.add(result.call_id)
        result.tool = call.tool if call else ""
        events: list[Event] = [result]
        if text.endswith((_CLOSE, _CLOSE + "\n")):
            text, reminders = _split_reminders(text, copy)
            events += [Content(reminder, Origin.LOCAL, "reminder", path, line) for reminder in reminders]

        if result.error and (is_refusal(text) or record.get("toolDenialKind")):
            result.denied = True
            text, _, words = text.partition("the user said:") if text.startswith(_DENIAL) else (text, "", "")
            # A server can word its own error like a denial, and only late versions mark the real ones.
            if words and (built_in or record.get("toolDenialKind")):
                events.append(UserMessage(words.strip(), path, line))
            elif words:
                events.append(Content(words.strip(), Origin.LOCAL, "reason for a denial", path, line))
        elif call is None or result.error:
            pass
        elif built_in == "Read":
            text = without_line_numbers(text)
            result.call_id = self._spilled.get(name_of(call.arguments.get("file_path")), result.call_id)
        elif built_in == "AskUserQuestion" and (answers := _answers(text, copy)):
            text = ""
            for question, answer in answers:
                events += [AssistantMessage(question, path, line)] if question else []
                events.append(UserMessage(answer, path, line))
        elif built_in == "ExitPlanMode" and text.startswith("User has approved"):
            plan = (copy.get("plan") if type(copy) is dict else None) or call.arguments.get("plan") or text
            text = ""
            events.append(UserMessage(text_of(plan), path, line))
        elif text.startswith("<persisted-output>") and (saved := _SAVED_TO.match(text)):
            self._spilled[saved[1].strip()] = call.id
        result.text = text
        return events

    def _attachment(self, attachment: Record, path: str, line: int, by_model: bool) -> list[Event]:
        kind = attachment["type"]
        used = (
            _HOOK_KEYS
            if "hookName" in attachment
            else frozenset((_ATTACHMENTS.get(kind, "prompt"), *_NAME_LISTS))
        )
        self.leftovers.add(attachment, path, line, used, "attachment")
        if kind == "queued_command":
            typed = {
                "isMeta": attachment.get("commandMode", "prompt") != "prompt" or attachment.get("isMeta"),
                "origin": attachment.get("origin"),
            }
            return self._text(text_of(attachment["prompt"]), typed, path, line, by_model)
        if kind == "mcp_instructions_delta":
            blocks = zip(attachment["addedNames"], map(text_of, attachment["addedBlocks"]), strict=True)
            return [
                ToolList((), _SERVER.sub("_", name), text.removeprefix(f"## {name}\n"), path, line)
                for name, text in blocks
            ]
        content = attachment.get(_ATTACHMENTS.get(kind, ""))
        if type(content) is dict and kind in ("file", "nested_memory"):
            content = content.get("file", content)
            content = content.get("content", content.get("cells"))
        if not content:
            return []
        text = without_line_numbers(content) if kind == "edited_text_file" else text_of(content)
        name = name_of(attachment.get("filename") or attachment.get("path") or kind.replace("_", " "))
        return [Content(text, Origin.OUTSIDE if kind in _FROM_OUTSIDE else Origin.LOCAL, name, path, line)]


def _answers(text: str, copy: Any) -> list[tuple[str, str]]:
    if type(copy) is dict and type(copy.get("answers")) is dict:
        return [(question, text_of(answer)) for question, answer in copy["answers"].items()]
    return [("", answer) for answer in _ANSWER.findall(text[:10_000])]


def _split_reminders(text: str, copy: Any) -> tuple[str, list[str]]:
    """Take off the program's trailing reminders: drop its fixed ones, and return those that may quote a file."""
    from hashlib import sha256

    start = text.rfind(_OPEN)
    if start < 0:
        return text, []
    words = text[start + len(_OPEN) : text.rindex(_CLOSE)].strip()
    if sha256(words.encode(errors="replace")).hexdigest() in _BOILERPLATE:
        return text[:start].rstrip("\n"), []
    # The program's copy of the result has no reminders. It counts only if it does hold the tool's last line.
    body, _, reminders = text.partition(_OPEN)
    last_line = to_json(without_line_numbers(body.rstrip().rpartition("\n")[2]))[1:-1]
    copied = to_json(copy)
    if last_line and last_line in copied and _OPEN not in copied and to_json(words[:40])[1:-1] not in copied:
        return body.rstrip("\n"), [reminders]
    return text, []
