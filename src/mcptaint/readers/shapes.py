"""What has the shape of a tool call or of its result.

It is told from the words in keys, however they are spelt, so no format is known here.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from mcptaint.readers.base import Record
from mcptaint.readers.blocks import from_json
from mcptaint.text.patterns import pattern

# What a key, or the value of a `type`, announces of the object.
CALL, RESULT, TOOL = "call", "result", "tool"
ASIDE = "aside"  # it may be about a call, but is not what the model said or read
SETUP = "setup"  # a thing that has a name and parameters without being called
IMAGINED = "imagined"  # an example, or what a test expects


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TOOL = _set("tool function fn func mcp")
_CALL = _set("call calls invocation invocations")
_CALL_OF_TOOL = _set("use uses request requests execution dispatch")  # a call only after a word for a tool
_OF_A_CALL = _set("tool function mcp call use")  # before "id". A model or an API has calls too
_RESULT = _set("result results output response return")
_NAME = _set("name action op operation command call skill")
_ARGUMENTS = _set("arguments args input inputs params parameters kwargs argv")
_LOOSE_ARGUMENTS = _set("command cmd url query code payload body with")
_OUTPUT = _RESULT | _set("content text stdout observation observations returned")
_SPELLINGS = _set("json str string raw delta preview value")  # as in `arguments_json`
_ASIDE = _set("hook progress partial permission approval")
_SETUP = _set("model llm config settings provider agent run task experiment dataset metric server plugin")
_IMAGINED = _set("example examples expected truth golden schema")
_KINDS = ("type", "role", "kind", "event", "part_kind")

_WORD = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDENTIFIER = pattern(r"[A-Za-z_][\w.:/-]{0,127}")
# The same shapes in text that cannot be parsed. A quote may be Python's, or doubled as in CSV.
_IN_TEXT = pattern(
    r"""(?ix)Q(?:type|part_kind|role|method)Q:\s*Q(?:[\w.-]{0,30}?
        (?:tool[_./-]?(?:use|s/call|call|result|return|exec)|_call|command_execution)|callQ|toolQ)
    |Q(?:tool_?(?:calls?|use|result|requests|invocations)|function_?(?:call|response))Q:\s*[\[{]\s*(?:[{"']|\Z)
    |tool_calls=\[\{
    |Q(?:tool_?)?call_?idQ:\s*Q\w
    |Q(?:tool|tool_?name)Q:\s*Q[\w.-]{1,99}Q,\s*Q(?:args|arguments|input|params|parameters)Q:
    |QnameQ:\s*Q[\w.-]{1,99}Q,\s*QargumentsQ:\s*["'{]
    |(?:(?:calling|invoking)\ tool|tool[_ ]call\b|action\ input:|invoking:\ `)[^{\n]{0,100}\{\s*["']
    """.replace("Q", "[\"']{1,2}")
)


def holds_call(text: str) -> bool:
    """For half a line, a broken one, or a line of text."""
    return _IN_TEXT.search(text) is not None


class Keys(NamedTuple):
    """The key that stands for each thing in an object, or None."""

    tool: Any  # says that it names a tool
    name: Any  # names something
    arguments: Any
    loose_arguments: Any  # only beside a sure sign of a call
    call_id: Any
    output: Any
    kind: Any
    aside: Any


def _words(key: str) -> list[str]:
    words = [word.lower() for word in _WORD.findall(key[-60:])] or [""]
    return words[:-1] if len(words) > 1 and words[-1] in _SPELLINGS else words


def _field(key: str) -> str:
    *before, last = words = _words(key)
    if key in _KINDS:
        return "kind"
    if words[0] in _ASIDE and last != "mode":
        return "aside"
    if (last in _TOOL and not before) or (last == "name" and not _TOOL.isdisjoint(before)):
        return "tool"
    if last == "id":
        return "call_id" if before and _OF_A_CALL.issuperset(before) else ""
    if last in _ARGUMENTS:
        return "arguments"
    if last in _OUTPUT:
        return "output"
    return "loose_arguments" if key.lower() in _LOOSE_ARGUMENTS else "name" if key.lower() in _NAME else ""


@lru_cache(1024)
def keys_among(keys: tuple[str, ...]) -> Keys:
    found = {_field(key): key for key in reversed(keys)}
    if "command" in keys and "arguments" in found:
        found.setdefault("name", "command")
    return Keys(*map(found.get, Keys._fields))


@lru_cache(1024)
def label_of(text: str) -> str:
    *before, last = words = _words(text)
    of_tool = not (_TOOL | _CALL).isdisjoint(before)
    is_type_name = text[:1].isupper() and len(words) > 3  # as in a description of an API
    if not _IMAGINED.isdisjoint(words):
        return IMAGINED
    if is_type_name:
        return ""
    if not _ASIDE.isdisjoint(words):
        return ASIDE
    if (last in _CALL and (of_tool or not before)) or (last in _CALL_OF_TOOL and of_tool):
        return CALL
    if last in _RESULT and of_tool:
        return RESULT
    return TOOL if words[0] in _TOOL else SETUP if last in _SETUP else ""


def is_identifier(value: Any) -> bool:
    return type(value) is str and _IDENTIFIER.fullmatch(value) is not None


def _is_id(value: Any) -> bool:
    return type(value) in (str, int) and value != ""


def has_text(value: Any) -> bool:
    if type(value) is dict or type(value) is list:
        return any(map(has_text, value.values() if type(value) is dict else value))
    return type(value) is str and bool(value)


def _is_definition(node: Record, keys: Keys) -> bool:
    arguments = node.get(keys.arguments)
    if type(arguments) is dict and arguments.get("type") == "object" and "properties" in arguments:
        return True
    is_used = keys.call_id or keys.output or keys.arguments in ("arguments", "input")
    return "description" in node and not is_used


def is_call(node: Record, keys: Keys, label: str, in_log: bool) -> bool:
    """Outside a log, settings and fixtures abound in names with arguments, so it takes more to convince."""
    if _is_definition(node, keys):
        return False
    arguments, output = from_json(node.get(keys.arguments)), node.get(keys.output)
    is_mapping = type(arguments) is dict
    is_given = has_text(arguments) or has_text(node.get(keys.loose_arguments))
    has_tool, has_id = is_identifier(node.get(keys.tool)), _is_id(node.get(keys.call_id))
    has_name = is_mapping and is_identifier(node.get(keys.name))
    # It says that it is a call, names a tool, or has a call's id.
    if (
        label == CALL
        and (is_given or is_mapping)
        and (in_log or has_tool or has_id or has_name or "id" in node)
    ):
        return True
    if has_id and keys.arguments and is_given:
        return True
    if has_tool:
        return is_mapping or (is_given and (in_log or has_text(output)))
    # The model APIs' and MCP's own spelling, whole or as a piece of a stream.
    if keys.arguments == "arguments" and (
        has_name or (label == TOOL and type(arguments) is str and is_given)
    ):
        return True
    if label == ASIDE or keys.aside or (label == SETUP and keys.arguments not in ("input", "args")):
        return False
    # Any name with arguments, if something shows that it ran. In a description of an API, `output` is an object.
    if has_name and arguments:
        is_answered = has_text(output) and not (keys.output == "output" and type(output) is dict)
        is_action = keys.name == "action" and (keys.arguments == "action_input" or "timestamp" in node)
        return in_log or is_answered or is_action or label == TOOL
    return in_log and keys.loose_arguments in ("command", "cmd") and is_given and has_text(output)


def is_result(node: Record, keys: Keys, label: str) -> bool:
    output = node.get(keys.output)
    if label == ASIDE or keys.aside or not has_text(output):
        return False
    if _is_id(node.get(keys.call_id)):
        return True
    first = output[0] if type(output) is list else None
    parts_name_their_calls = type(first) is dict and keys_among(tuple(first)).call_id
    return not parts_name_their_calls and (label == RESULT or node.get("role") == "tool")
