"""Calls that a model writes into its text, where no API takes them out.

Markup counts only where it stands outside code, and is whole: a reply may well talk about it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from mcptaint.readers.blocks import from_python
from mcptaint.readers.leftovers import shapes_in
from mcptaint.readers.vocabulary import tool_keys
from mcptaint.text.patterns import pattern

Written: TypeAlias = tuple[Any, Any, Any]  # an id if there is one, a tool and its arguments

# Cline's and Roo Code's tools. Each is a tag, with a tag for each argument inside it.
_CLINE = (
    "execute_command read_file write_to_file replace_in_file apply_diff insert_content search_and_replace "
    "search_files list_files list_code_definition_names codebase_search browser_action use_mcp_tool "
    "access_mcp_resource web_fetch web_search new_task new_rule switch_mode update_todo_list condense "
    "summarize_task ask_followup_question attempt_completion plan_mode_respond"
)
_CODE = pattern(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_FUNCTION = pattern(r'<(?:function=|(?:\w+:)?invoke name=")([\w.:-]+)"?>')
_PARAMETER = pattern(r'(?s)<(?:\w+:)?parameter(?:=| name=")([\w.-]+)"?>(.*?)(?:</(?:\w+:)?parameter>|\Z)')
_NAME = pattern(r'"(?:name|action)":\s*"([\w.:-]+)"')
_ELEMENT = pattern(r"(?s)<(\w+)>(.*?)(?:</\1>|\Z)")


def _json(_: str, body: str) -> Iterator[Written]:
    if tagged := _FUNCTION.match(body):
        yield from _parameters(tagged[1], body[tagged.end() :].removesuffix("</function>").strip())
        return
    parsed = from_python(body)
    if parsed is body and (named := _NAME.search(body)):  # the model got it wrong, or was cut off
        yield None, named[1], body
        return
    for call in parsed if type(parsed) is list else [parsed]:
        function = call.get("function", call)
        keys = tool_keys(tuple(function))
        if type(function[keys.tool]) is not str or not function[keys.tool]:
            raise ValueError("a call names no tool")
        yield call.get("id"), function[keys.tool], function[keys.arguments] if len(function) > 1 else None


def _parameters(tool: str, body: str) -> Iterator[Written]:
    yield None, tool, {name: value.strip() for name, value in _PARAMETER.findall(body)} or body


def _elements(tool: str, body: str) -> Iterator[Written]:
    yield None, tool, {name: value.strip() for name, value in _ELEMENT.findall(body)}


def _as_it_is(tool: str, body: str) -> Iterator[Written]:
    yield None, tool, body


class _Markup(NamedTuple):
    opening: str  # a pattern; its one group is the tool's name, if that stands there
    closing: str = ""  # `{}` stands for that name
    calls: Callable[[str, str], Iterator[Written]] | None = (
        None  # None where the markup is known but not read
    )


_MARKUPS = (
    _Markup(r"<tool_call>()(?=\s*(?:\{|\[|<function=))", "</tool_call>", _json),  # Hermes, Qwen
    _Markup(r"Calling tools:(?<![^\n]Calling tools:)()(?=\n\[)", "\0", _json),  # smolagents
    _Markup(r"<function=([\w.:-]+)>(?=\s*[{<])", "</function>", _parameters),  # Llama, OpenHands
    _Markup(r'<invoke name="([\w.:-]+)">', "</invoke>", _parameters),
    _Markup(r"Action:(?<![^\n]Action:) *([\w.-]+) *\n+Action Input:", "\nObservation:", _as_it_is),  # ReAct
    _Markup(
        r'Action:(?<![^\n]Action:)()\s*+(?:```(?:json)?\s*+)?(?=\{\s*"(?:action|name)": *"[\w.-]+")',
        "```",
        _json,
    ),
    _Markup(rf"<({_CLINE.replace(' ', '|')})>(?=\s*<\w+>)", "</{}>", _elements),
    _Markup(r"\[TOOL_CALLS\]() ?[\[\w]+[\[{]"),  # Mistral
    _Markup(r"<\|(?:python_tag|tool_calls?_(?:begin|start))\|>()[\w{\[]"),  # Llama, Kimi
    _Markup("\u2581call\u2581begin()"),  # DeepSeek
    _Markup(r"=functions\.(?<=to=functions\.)()\w"),  # gpt-oss
    _Markup(r"<\w+:invoke name=()"),
    _Markup(
        r"<(?:\w+:)?(?:tool_?(?:calls?|use|code)|function_?calls?)(?: [^<>]{0,99})?>()"
        r"(?=\s*+[\w.-]*+\s*+[{(\[<])(?!\s*<(?:invoke|function=|/))"
    ),
)
# Each starts with a plain character, which lets the search skip ahead.
_OPENING = pattern("|".join(markup.opening for markup in _MARKUPS))


def may_hold_call(text: str) -> bool:
    """Far cheaper than `calls_in`, and false for nearly all text."""
    if "{" in text:
        return (
            "Action" in text or text.startswith(("{", "[{", "Calling")) or "<" in text or "TOOL_CALLS" in text
        )
    return "<" in text or "Action Input:" in text


def calls_in(text: str) -> tuple[str, list[Written]]:
    """A model's text without its calls, and the calls. Raises one of `MALFORMED` if one cannot be read."""
    if text.startswith(("{", "[{")) and shapes_in({"text": text}, in_log=False):
        return "", list(_json("", text))
    said: list[str] = []
    calls: list[Written] = []
    start = position = 0
    code = _CODE.search(text) if "`" in text else None
    while found := _OPENING.search(text, position):
        while code and code.end() <= found.start():
            code = _CODE.search(text, code.end())
        if code and code.start() < found.start():
            position = code.end()
            continue
        number = found.lastindex or 0
        markup, tool = _MARKUPS[number - 1], found[number]
        if markup.calls is None:
            raise ValueError("a call in markup that is not read")
        closing = markup.closing.format(tool)
        end = text.find(closing, found.end())
        end = len(text) if end < 0 else end
        calls += markup.calls(tool, text[found.end() : end].strip())
        said.append(text[start : found.start()])
        start = position = end + len(closing)
        if code and code.start() < position:
            code = _CODE.search(text, position)
    return ("".join([*said, text[start:]]).strip() if calls else text), calls
