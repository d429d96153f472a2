"""What a span's attributes mean, in the GenAI conventions, OpenInference, and the older forms still in use."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from mcptaint.readers.base import Record
from mcptaint.readers.blocks import arguments_of, from_json, from_python, name_of, text_of
from mcptaint.readers.spans import Span, first, unflattened
from mcptaint.text.patterns import pattern

_HIDDEN = "__REDACTED__"  # OpenInference's mark for content that was not recorded
_ADK = "gcp.vertex.agent."
_PREFIXES = ("gen_ai.", "openinference.", "llm.", "mcp.", "ai.", "traceloop.", _ADK)
# Each thing under the names that producers give it: the conventions', OpenInference's, then those of others.
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments", "input.value", _ADK + "tool_call_args", "tool_arguments", "gen_ai.tool.args",
    "ai.toolCall.args", "ai.toolCall.input", "traceloop.entity.input",
)  # fmt: skip
_RESULT = (
    "gen_ai.tool.call.result", "output.value", "tool_response", "gen_ai.output", "ai.toolCall.result",
    "ai.toolCall.output", "traceloop.entity.output",
)  # fmt: skip
INPUTS = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "ai.prompt.messages")
_OUTPUTS = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
_READ = (
    *INPUTS,
    *_OUTPUTS,
    "gen_ai.output",
    "ai.response.t",
    "gen_ai.tool.definitions",
    "llm.tools",
    "retrieval.",
    _ADK,
)
_LABELS = (
    "gen_ai.operation.", "gen_ai.request.", "gen_ai.response.", "gen_ai.usage.", "gen_ai.provider.", "gen_ai.system",
    "gen_ai.tool.server", "openinference.span.kind", "llm.token_count.", "llm.model_name",
)  # fmt: skip
_MESSAGE_EVENT = pattern(r"gen_ai\.(?:\w+\.message|choice)")
_CONTENT_KEY = pattern(
    r"(?i)[\w.]{0,60}?(?:input|output|arg|param|result|respon|prompt|complet|message|content)[a-z_.]{0,20}"
)
_NO_CONTENT = pattern(r"(?i)token|usage|model|type|reason|[._]id$|exception|schema")


class ToolUse(NamedTuple):
    id: str
    name: str
    server: str
    arguments: dict[str, Any] | None  # None where they were not recorded
    result: str | None


def kind_of(span: Span) -> str:
    return name_of(span.attributes.get("openinference.span.kind")).upper()


def is_agent(span: Span) -> bool:
    return (
        kind_of(span) in ("AGENT", "CHAIN") or span.attributes.get("gen_ai.operation.name") == "invoke_agent"
    )


class _Keys(NamedTuple):
    """Which of a span's attributes hold what. Spans of one kind share their keys, so this is worked out once."""

    about_agents: bool
    has_inputs: bool
    is_bare: bool  # it has none of the attributes that lead into a model's turn or come out of a retriever
    tool: tuple[str, ...]
    call_id: tuple[str, ...]
    arguments: tuple[str, ...]
    result: tuple[str, ...]
    unused: tuple[str, ...]
    unused_by_tool: tuple[str, ...]


@lru_cache(256)
def _keys(keys: tuple[str, ...]) -> _Keys:
    def has(*prefixes: str) -> bool:
        return any(key.startswith(prefixes) for key in keys)

    sent = ("input.value", "output.value") if has(*INPUTS) else ()  # the same messages, as they were sent
    unused = tuple(key for key in keys if not key.startswith((*_READ, *_LABELS, *sent)))
    tool, id, arguments, result = (
        tuple(key for key in names if key in keys) for names in (_TOOL_NAME, _CALL_ID, _ARGUMENTS, _RESULT)
    )
    by_tool = tuple(key for key in unused if key not in (*tool, *id, *arguments, *result, "tool.parameters"))
    is_bare = not has(
        *INPUTS, "gen_ai.system_instructions", "gen_ai.tool.definitions", "llm.tools", "retrieval.", _ADK
    )
    return _Keys(has(*_PREFIXES), has(*INPUTS), is_bare, tool, id, arguments, result, unused, by_tool)


def keys_of(span: Span) -> _Keys:
    return _keys(tuple(span.attributes))


def is_about_agents(span: Span) -> bool:
    return keys_of(span).about_agents or (span.is_log and span.name.startswith("gen_ai."))


def unused(span: Span) -> Record:
    """The attributes and events that nothing here reads."""
    keys = keys_of(span)
    if not keys.unused and not span.events:
        return {}
    rest = {key: span.attributes[key] for key in (keys.unused_by_tool if is_tool(span) else keys.unused)}
    events = [fields for name, fields in span.events if not _MESSAGE_EVENT.fullmatch(name)]
    return rest | {"events": events} if events else rest


def content_elsewhere(span: Span) -> str:
    """An attribute that seems to hold what was said or done, under a name that is not known."""
    rest = unused(span)
    for fields in rest, *rest.pop("events", ()):
        for key, value in fields.items():
            has_text = type(value) in (str, dict, list) and len(value) > 0 and value != _HIDDEN
            if has_text and _CONTENT_KEY.fullmatch(key) and not _NO_CONTENT.search(key):
                return str(key)
    return ""


def conversation_of(span: Span) -> str:
    return name_of(first(span.attributes, "gen_ai.conversation.id", "session.id"))


def is_tool(span: Span) -> bool:
    found = span.attributes
    return (
        found.get("gen_ai.operation.name") == "execute_tool"
        or found.get("mcp.method.name") == "tools/call"
        or kind_of(span) == "TOOL"
        or found.get("traceloop.span.kind") == "tool"
        or "ai.toolCall.name" in found
        or "tool_arguments" in found
    )


def tool_use(span: Span) -> ToolUse | None:
    if not is_tool(span):
        return None
    found, keys = span.attributes, keys_of(span)
    over_mcp = found.get("mcp.method.name") == "tools/call"
    name = name_of(first(found, *keys.tool)) or span.name.rpartition(" ")[2]
    if name.startswith("(merged"):  # Google ADK's summary of parallel calls
        return None
    events = dict(span.events)
    arguments, result = first(found, *keys.arguments), first(found, *keys.result)
    if arguments is None:
        arguments = events.get("gen_ai.tool.message", {}).get("content")
    if result is None and found.get(_ADK + "tool_response") != "{}":
        result = found.get(_ADK + "tool_response", events.get("gen_ai.choice", {}).get("message"))
    if result is None and span.failed:
        result = events.get("exception", {}).get("exception.message")
    return ToolUse(
        name_of(first(found, *keys.call_id)),
        name or "tool",
        name_of((found.get("server.address") or "mcp") if over_mcp else found.get("gen_ai.tool.server")),
        None if arguments in (None, _HIDDEN) else _arguments(arguments),
        None if result in (None, _HIDDEN) else text_of(from_json(result)),
    )


def _arguments(value: Any) -> dict[str, Any]:
    arguments = arguments_of(from_python(value))
    if type(arguments.get("kwargs")) is dict and arguments.get("args") == []:
        return dict(arguments["kwargs"])
    return arguments


def definitions(span: Span) -> list[Any]:
    found = span.attributes
    listed = from_json(found.get("gen_ai.tool.definitions")) or _adk(span, "llm_request").get(
        "config", {}
    ).get("tools")
    schemas = [entry.get("tool", {}).get("json_schema") for entry in unflattened(found, "llm.tools")]
    return [from_json(tool) for tool in (listed if type(listed) is list else schemas)]


def documents(span: Span) -> list[str]:
    """What a retriever found."""
    entries = unflattened(span.attributes, "retrieval.documents")
    return [text_of(entry.get("document", {}).get("content")) for entry in entries]


def inputs(span: Span) -> list[Record]:
    """What a model was sent, as messages of the model APIs."""
    request = _adk(span, "llm_request")
    system = span.attributes.get("gen_ai.system_instructions") or request.get("config", {}).get(
        "system_instruction"
    )
    messages = _messages(span, INPUTS)
    for name, fields in () if messages else span.events:
        if name.startswith("gen_ai.") and name.endswith(".message"):
            message = {"role": name.split(".")[1], "content": from_json(fields.get("content"))}
            calls = from_json(fields.get("tool_calls"))
            messages.append(
                message | ({"tool_call_id": fields["id"]} if "id" in fields else {"tool_calls": calls})
            )
    opening = [{"role": "system", "content": text_of(from_json(system))}] if system else []
    return opening + (messages or request.get("contents", []))


def outputs(span: Span) -> list[Record]:
    """What a model answered."""
    messages = _messages(span, _OUTPUTS) or _bare_reply(span)
    if not messages and (content := _adk(span, "llm_response").get("content")):
        return [content]
    for name, fields in () if messages else span.events:
        if name == "gen_ai.choice":
            message = from_json(fields.get("message"))
            messages.append(
                {"role": "assistant", **(message if type(message) is dict else {"content": message})}
            )
    return messages


def _bare_reply(span: Span) -> list[Record]:
    """any-agent and Vercel's SDK record the text, or the list of calls, with no message around it."""
    text = first(span.attributes, "gen_ai.output", "ai.response.text")
    calls = from_json(span.attributes.get("ai.response.toolCalls"))
    if type(listed := from_json(text)) is list and all(
        type(call) is dict and "tool.name" in call for call in listed
    ):
        text, calls = None, listed
    return [{"role": "assistant", "content": text, "tool_calls": calls}] if text or calls else []


def _adk(span: Span, key: str) -> Record:
    value = from_json(span.attributes.get(_ADK + key))
    return value if type(value) is dict else {}


def _messages(span: Span, keys: tuple[str, ...]) -> list[Record]:
    """They stand in one attribute as JSON, or in many that are numbered."""
    current, openinference, older, *others = keys
    if recorded := first(span.attributes, current, *others):
        messages = from_json(recorded)
        if type(messages) is not list:
            raise ValueError("the exporter cut the messages short")
        return list(messages)
    found = []
    for entry in unflattened(span.attributes, openinference) or unflattened(span.attributes, older):
        message = {"role": "assistant", **entry.get("message", entry)}
        if parts := message.get("contents"):
            message["content"] = text_of([part["message_content"].get("text", "") for part in parts])
        if message.get("content") == _HIDDEN:
            continue
        message["tool_calls"] = [call.get("tool_call", call) for call in message.get("tool_calls", ())]
        if "function_call_name" in message:
            arguments = message.get("function_call_arguments_json")
            message["function_call"] = {"name": message["function_call_name"], "arguments": arguments}
        if message["role"] == "tool-call":  # smolagents shows the model its own calls as text
            message["role"] = "assistant"
        found.append(message)
    return found
