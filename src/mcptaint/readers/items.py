"""The items of OpenAI's Responses API, which Codex and the Agents SDK store too."""

from __future__ import annotations

from typing import Any

from mcptaint.events import ToolCall
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import name_of, text_of, tool_call
from mcptaint.readers.skips import Caveat

# The provider runs these, and no output item follows.
HOSTED = frozenset("web_search_call file_search_call image_generation_call code_interpreter_call".split())
_LABELS = frozenset("type id call_id status results result output outputs".split())
ITEM_KEYS = _LABELS | frozenset(
    "name namespace arguments input action operation server_label error tools role content summary "
    "encrypted_content phase internal_chat_message_metadata_passthrough".split()
)


def item_call(item: Record, path: str, line: int) -> ToolCall:
    id = item.get("call_id") or item.get("callId") or item.get("id")
    if name := item.get("name"):
        space = name_of(item.get("namespace"))
        if space.startswith("mcp__"):
            name = f"{space.removesuffix('__')}__{name.lstrip('_')}"
        if "arguments" not in item and "input" not in item:
            raise ValueError("a call has no arguments")
        arguments = item.get("arguments", item.get("input"))
        return tool_call(id, name, arguments, path, line, item.get("server_label"))
    if item["type"] in ("function_call", "custom_tool_call"):
        raise ValueError("a call names no tool")
    name = item["type"].removesuffix("_call")
    arguments = item.get("action") or item.get("operation") or item.get("arguments")
    if arguments is None:
        arguments = {key: value for key, value in item.items() if key not in _LABELS}
    elif name == "shell" and "commands" in arguments:
        arguments = {"command": "\n".join(arguments["commands"])}
    return tool_call(id, name, arguments, path, line)


def item_output(item: Record) -> Any:
    output = item["output"] if "output" in item else item["tools"]
    if item["type"] == "shell_call_output" and type(output) is list:
        return [text_of(run.get(stream)) for run in output for stream in ("stdout", "stderr")]
    return output


def unlogged_search(path: str, line: int) -> Caveat:
    return Caveat(
        path, line, "the provider ran a search and did not log what the model read, so that was not checked"
    )
