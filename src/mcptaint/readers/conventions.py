"""What a span's attributes mean, in the GenAI conventions, OpenInference, and the older forms still in use."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

from mcptaint.protocol.content import to_json
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import arguments_of, from_json, name_of, text_of
from mcptaint.readers.spans import Span, first, unflattened

_HIDDEN = "__REDACTED__"  # OpenInference's mark for content that was not recorded
_ADK = "gcp.vertex.agent."
_MAX_REPR = 100_000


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


def is_about_agents(span: Span) -> bool:
    return any(key.startswith(("gen_ai.", "openinference.", "llm.", "mcp.", _ADK)) for key in span.attributes)


def conversation_of(span: Span) -> str:
    return name_of(first(span.attributes, "gen_ai.conversation.id", "session.id"))


def tool_use(span: Span) -> ToolUse | None:
    found = span.attributes
    over_mcp = found.get("mcp.method.name") == "tools/call"
    if not over_mcp and found.get("gen_ai.operation.name") != "execute_tool" and kind_of(span) != "TOOL":
        return None
    name = name_of(first(found, "gen_ai.tool.name", "tool.name")) or span.name.rpartition(" ")[2]
    if name.startswith("(merged"):  # Google ADK's summary of parallel calls
        return None
    events = dict(span.events)
    arguments = first(
        found, "gen_ai.tool.call.arguments", "input.value", _ADK + "tool_call_args", "tool_arguments"
    )
    result = first(found, "gen_ai.tool.call.result", "output.value", "tool_response")
    if arguments is None:
        arguments = events.get("gen_ai.tool.message", {}).get("content")
    if result is None and found.get(_ADK + "tool_response") != "{}":
        result = found.get(_ADK + "tool_response", events.get("gen_ai.choice", {}).get("message"))
    if result is None and span.failed:
        result = events.get("exception", {}).get("exception.message")
    return ToolUse(
        name_of(first(found, "gen_ai.tool.call.id", "tool.id", "tool_call.id")),
        name or "tool",
        name_of(found.get("server.address") or "mcp") if over_mcp else "",
        None if arguments in (None, _HIDDEN) else _arguments(arguments),
        None if result in (None, _HIDDEN) else text_of(from_json(result)),
    )


def _arguments(value: Any) -> dict[str, Any]:
    value = from_json(value)
    if type(value) is str and value.startswith("{'") and len(value) < _MAX_REPR:
        from ast import literal_eval

        # LangChain records a Python dict's repr.
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = from_json(to_json(literal_eval(value)))
    arguments = arguments_of(value)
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
    messages = _messages(span, "gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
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
    messages = _messages(span, "gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
    if not messages and (content := _adk(span, "llm_response").get("content")):
        return [content]
    for name, fields in () if messages else span.events:
        if name == "gen_ai.choice":
            message = from_json(fields.get("message"))
            messages.append(
                {"role": "assistant", **(message if type(message) is dict else {"content": message})}
            )
    return messages


def _adk(span: Span, key: str) -> Record:
    value = from_json(span.attributes.get(_ADK + key))
    return value if type(value) is dict else {}


def _messages(span: Span, current: str, openinference: str, older: str) -> list[Record]:
    if recorded := span.attributes.get(current):
        messages = from_json(recorded)
        if type(messages) is not list:
            raise ValueError("the exporter cut the messages short")
        return messages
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
