"""The pieces that all formats share: content blocks, arguments, tool names and definitions.

Nothing that a model could read is dropped here. Only binary and encrypted payloads are.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from mcptaint.events import Event, ToolCall, ToolList
from mcptaint.protocol.content import block_text, field_text, to_json

_MEDIA = frozenset("image image_url input_image input_audio audio input_file file blob base64".split())
_PAYLOADS = frozenset("data blob url image_url input_audio file_data file source content".split())
_OPAQUE = frozenset(
    "encrypted_content encrypted_index encrypted_stdout inlineData inline_data bytes cachePoint".split()
)
_LABELS = frozenset("type mimeType mime_type media_type modality detail cache_control".split())
_TEXT_EXTRAS = _LABELS | {"text", "content", "annotations", "logprobs", "citations"}
_MCP_RESULT = frozenset("content structuredContent structured_content isError is_error _meta meta".split())

_MAX_REPR = 100_000

_scan = json.JSONDecoder(strict=False).scan_once  # type: ignore[attr-defined]


def from_json(value: Any) -> Any:
    """The object or array that a string spells, or the value as it is."""
    if type(value) is str and (text := value.strip())[:1] in ("{", "["):
        try:
            parsed, end = _scan(text, 0)
        except (ValueError, StopIteration, RecursionError):
            return value
        if end == len(text):
            return parsed
    return value


def from_python(value: Any) -> Any:
    """Like `from_json`, but the string may also be Python's `repr`, as some frameworks log it."""
    value = from_json(value)
    if type(value) is str and value.startswith(("{'", "[{'")) and len(value) < _MAX_REPR:
        from ast import literal_eval

        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return from_json(to_json(literal_eval(value)))
    return value


def text_of(content: Any) -> str:
    """The text of a string, of MCP's or a model's content blocks, or of any other JSON value."""
    if type(content) is str:
        return content
    if content is None:
        return ""
    if type(content) is list:
        only = content[0] if len(content) == 1 else None
        if type(only) is dict and (
            (len(only) == 2 and only.get("type") == "text") or only.keys() == {"text"}
        ):  # by far the commonest list
            text = only.get("text", only.get("content"))
            if type(text) is str:
                return text
        if all(type(block) is str or _is_block(block) for block in content):
            return "\n".join(filter(None, map(_block_text, content)))
    elif type(content) is dict:
        if type(content.get("content")) is list and content.keys() <= _MCP_RESULT:
            text = text_of(content["content"])
            structured = content.get("structuredContent") or content.get("structured_content")
            if structured and from_json(text) != structured:
                text = f"{text}\n{to_json(structured)}".lstrip("\n")
            notes = field_text("_meta", content.get("_meta") or content.get("meta"))
            return f"{text}\n{notes}" if notes else text
        if _is_block(content):
            return _block_text(content)
    return to_json(content)


def _is_block(value: Any) -> bool:
    if type(value) is not dict:
        return False
    kind = value.get("type")
    if type(kind) is not str:
        return len(value) == 1 and ("text" in value or "json" in value or value.keys() <= _OPAQUE)
    return kind in _MEDIA or kind.endswith(("text", "_result", "document", "resource", "_link", "_reference"))


def _block_text(block: Any) -> str:
    if type(block) is str:
        return block
    if len(block) == 1 and "json" in block:
        return text_of(block["json"])
    text = block.get("text", block.get("content"))
    kind = block.get("type", "text")
    if type(text) is str and kind.endswith("text") and block.keys() <= _TEXT_EXTRAS:
        return text
    if kind == "text" and "text" in block and ("_meta" in block or "meta" in block):
        return block_text(block)
    if kind == "document" and type(source := block.get("source")) is dict and source.get("type") == "text":
        return text_of(source.get("data"))
    if kind == "resource" and type(resource := block.get("resource")) is dict:
        return block_text(block) or text_of(resource.get("uri"))
    if kind == "web_fetch_result":
        return f"{text_of(block.get('url'))}\n{text_of(text)}"
    rest = _readable(block)
    return "" if rest.keys() <= _LABELS else to_json(rest)


def _readable(value: Any) -> Any:
    if type(value) is list:
        return [_readable(item) for item in value]
    if type(value) is not dict:
        return value
    media = str(value.get("type")) in _MEDIA
    return {
        key: _readable(item)
        for key, item in value.items()
        if key not in _OPAQUE and not (media and key in _PAYLOADS and _is_binary(item))
    }


def _is_binary(value: Any) -> bool:
    # A tool's own record may well have `"type": "file"`, and prose under `content`.
    if type(value) is dict:
        return all(map(_is_binary, value.values()))
    return type(value) is not list and " " not in str(value)


def arguments_of(value: Any) -> dict[str, Any]:
    """Arguments as a mapping. Free text, and JSON that the model got wrong, are kept under `input`."""
    if type(value) is dict:
        return value
    if value is None or value == "" or value == "{}":
        return {}
    value = from_json(value)
    return value if type(value) is dict else {"input": value}


def name_of(value: Any) -> str:
    """An id or a name, which some logs give as a number or leave out."""
    return value if type(value) is str else "" if value is None else str(value)


def tool_call(id: Any, name: Any, arguments: Any, path: str, line: int, server: Any = "") -> ToolCall:
    """A call, with a client's `mcp__server__` prefix taken off the tool's name."""
    if type(name) is not str or not name:
        raise ValueError("a call names no tool")
    if not server and name.startswith("mcp__"):
        server, _, tool = name[5:].partition("__")
        server, name = (server, tool) if tool else ("", name)
    id = id if type(id) is str else name_of(id)
    return ToolCall(id, name, arguments_of(arguments), name_of(server) if server else "", path, line)


def time_of(value: Any) -> str | float:
    if type(value) is dict:
        value = value.get("start") or value.get("created")
    return value if type(value) in (str, int, float) else ""


def stamp(events: Sequence[Event], time: Any, agent: Any = "", project: Any = "") -> Sequence[Event]:
    """Tell the calls among these when, by what and where they were made, unless they know."""
    for event in events:
        if type(event) is ToolCall:
            event.time = event.time or time_of(time)
            event.agent, event.project = event.agent or name_of(agent), event.project or name_of(project)
    return events


def tool_lists(tools: Any, path: str, line: int, server: str = "") -> list[Event]:
    return [ToolList(found, server or name, "", path, line) for name, found in definitions_of(tools).items()]


def definitions_of(tools: Any) -> dict[str, list[dict[str, Any]]]:
    """A model API's tool definitions in MCP's shape, by server. Hosted tools have none to give."""
    servers: dict[str, list[dict[str, Any]]] = {}
    for tool in tools if type(tools) is list else ():
        if type(tool) is not dict:
            continue
        if nested := tool.get("function_declarations") or tool.get("functionDeclarations"):
            for server, found in definitions_of(nested).items():
                servers.setdefault(server, []).extend(found)
            continue
        if type(spec := tool.get("toolSpec")) is dict:  # Bedrock
            tool = spec | {"inputSchema": spec.get("inputSchema", {}).get("json")}
        tool = tool["function"] if type(tool.get("function")) is dict else tool
        if type(tool.get("name")) is not str or not tool["name"]:
            continue
        named = tool_call("", tool["name"], None, "", 0)
        definition = {"name": named.tool}
        for key, value in tool.items():
            if key in ("parameters", "input_schema", "parameters_json_schema"):
                definition["inputSchema"] = value
            elif key not in ("name", "type", "strict", "cache_control", "defer_loading"):
                definition[key] = value
        servers.setdefault(named.server, []).append(definition)
    return servers
