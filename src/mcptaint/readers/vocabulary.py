"""The names under which APIs and frameworks keep the same few things. To read another, add its names here.

Where several keys can stand for one thing, the first that an object has counts.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from mcptaint.events import Origin

SYSTEM, USER, ASSISTANT, TOOL, OUTSIDER = "system", "user", "assistant", "tool", "outsider"
CALL, RESULT, TEXT, THOUGHT = "call", "result", "text", "thought"
HOSTED_CALL = "hosted call"  # the provider runs it, and may keep the result to itself


def _table(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


# In lower case, and without LangChain's "Message" at the end. Any other role is an outsider's.
_ROLES = _table(
    system="system developer",
    user="user human request",
    assistant="assistant model ai agent gpt gemini chatbot response tool-call",
    tool="tool function toolresult tool_result tool-response observation ipython environment",
)
# Messages that no person, model or tool wrote: the key of their text, whose it is, and what.
NOTES = {
    "bashExecution": ("output", Origin.LOCAL, "command output"),
    "shell": ("output", Origin.LOCAL, "command output"),
    "synthetic": ("text", Origin.LOCAL, "reminder"),
    "relayed": ("text", Origin.OUTSIDE, "agent message"),
    "custom": ("content", Origin.LOCAL, "extension"),
    "custom_message": ("content", Origin.LOCAL, "extension"),
    **dict.fromkeys(
        ("compaction", "compactionSummary", "branch_summary", "branchSummary"),
        ("summary", Origin.MODEL, "summary"),
    ),
}
_PARTS = _table(
    text="text input_text output_text user-prompt",
    system="system-prompt",
    thought="thinking redacted_thinking reasoning",
    call="toolCall tool dynamic-tool tool-invocation toolRequest",
    result="toolResult tool-return builtin-tool-return tool-error retry-prompt function_call_result",
) | dict.fromkeys(("server_tool_use", "server_tool_call", "builtin-tool-call"), HOSTED_CALL)
# Keys that hold the call or the result itself.
WRAPPERS = _table(
    call="function custom toolUse functionCall function_call toolInvocation state",
    result="toolResult functionResponse function_response",
)
CALL_LISTS = (
    "tool_calls",
    "toolCalls",
    "toolInvocations",
    "toolRequests",
    "function_call",
    "invalid_tool_calls",
)
FAILED = frozenset("error failed output-error tool-error retry-prompt error-text error-json".split())
DENIED = frozenset("denied rejected cancelled output-denied execution-denied".split())
# A session's name, where a record gives one.
SESSION_KEYS = ("session_id", "conversation_id", "thread_id", "session")

_ROLE = ("role", "from", "type", "kind")
_CONTENT = ("parts", "content", "value", "text", "message", "model_output")
_INNER = ("kwargs", "message", "info", "data")
_TIME = ("timestamp", "createdAt", "created_at", "time")
_ID = "tool_call_id toolCallId tool_use_id toolUseId callID call_id callId tool_id tool.id id".split()
_TOOL = "mcpToolName name toolName tool_name tool tool.name action".split()
_SERVER = "mcpServerName server_name server_label".split()
_ARGUMENTS = "arguments input args parameters tool.args action_input tool_input".split()
_OUTPUT = "content response result output".split()
_ERROR = "error errorText".split()
_STATUS = "status state outcome".split()
_FLAGS = "is_error isError success".split()
PART_LABELS = (
    "type part_kind index cache_control sessionID messageID title toolTitle intentionSummary turnId lc"
).split()
_LABELS = (*PART_LABELS, *"id parentId parentID name model usage usage_metadata tokens stopReason".split())
# What a tool keeps for the screen beside its result. The model does not see it.
_DISPLAY = "details artifact metadata resultDisplay toolTelemetry".split()
_PROVIDER = "providerMetadata callProviderMetadata providerOptions provider_details".split()


@lru_cache(256)
def speaker_of(role: str) -> str:
    """Empty for a role that is not known."""
    return _ROLES.get(role.lower().removesuffix("chunk").removesuffix("message"), "")


@lru_cache(256)
def meaning_of(kind: str) -> str:
    """What a part of this type is. Empty for a type that is not known."""
    if kind in _PARTS:
        return _PARTS[kind]
    if kind.endswith(("tool_result", "tool_call_response", "tool-result")):
        return RESULT
    if kind.endswith(("tool_use", "tool_call", "tool-call")):
        return CALL
    return (
        CALL if kind.startswith("tool-") and not kind.startswith("tool-approval") else ""
    )  # Vercel: the name


class MessageKeys(NamedTuple):
    roles: tuple[str, ...]
    contents: tuple[str, ...]
    inner: tuple[str, ...]  # may hold the message itself
    calls: tuple[str, ...]
    time: str
    used: frozenset[str]
    has_more: bool


class ToolKeys(NamedTuple):
    """Of a call, a result, or both in one."""

    wrappers: tuple[str, ...]
    id: str
    tool: str
    server: str
    arguments: str
    output: str
    error: str
    status: str
    flag: str
    time: str
    used: frozenset[str]
    has_more: bool


@lru_cache(256)
def message_keys(keys: tuple[str, ...]) -> MessageKeys:
    roles, contents, inner, calls, times = (
        tuple(name for name in names if name in keys)
        for names in (_ROLE, _CONTENT, _INNER, CALL_LISTS, _TIME)
    )
    used = frozenset((*roles, *contents, *calls, *times, *_LABELS))
    return MessageKeys(
        roles, contents, inner, calls, times[0] if times else "", used, not used.issuperset(keys)
    )


@lru_cache(256)
def tool_keys(keys: tuple[str, ...]) -> ToolKeys:
    groups = _ID, _TOOL, _SERVER, _ARGUMENTS, _OUTPUT, _ERROR, _STATUS, _FLAGS, _TIME
    id, tool, server, arguments, output, error, status, flag, time = found = [
        next((name for name in names if name in keys), "") for names in groups
    ]
    used = frozenset((*found, *_ID, *_TOOL, *_LABELS, *_DISPLAY, *_PROVIDER, "role"))
    wrappers = tuple(key for key in keys if key in WRAPPERS)
    return ToolKeys(
        wrappers,
        id,
        tool,
        server,
        arguments,
        output,
        error,
        status,
        flag,
        time,
        used,
        not used.issuperset(keys),
    )
