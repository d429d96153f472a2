"""The one test for unread input: does what a reader left over have the shape of a call or a result?

Shapes are told from the words in keys, however they are spelt, so no format is known here. A leftover that
repeats a call which was read is a copy. Anything else is bookkeeping, and passes.
"""

from __future__ import annotations

import json
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from mcptaint.events import Event, ToolCall, ToolResult
from mcptaint.protocol.messages import member
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import from_json, name_of
from mcptaint.readers.skips import Skip
from mcptaint.text.patterns import pattern

CONVERT = "upgrade mcptaint, or convert the log to the native format"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TOOL = _set("tool function fn func mcp")
_CALL = _set("call calls invocation invocations")
_CALL_OF_TOOL = _set("use uses request requests execution dispatch")  # a call only after a word for a tool
_OF_A_CALL = _set("tool function mcp call use")  # before "id". A model or an API has calls too
_RESULT = _set("result results output response return")
_NAME = _set("name action op operation command call skill")
_ARGUMENTS = _set("arguments args input inputs params parameters kwargs argv")
_LOOSE_ARGUMENTS = _set("command cmd url query code payload body with")  # only beside the name of a tool
_OUTPUT = _RESULT | _set("content text stdout observation observations returned")
_SPELLINGS = _set("json str string raw delta preview value")  # as in `arguments_json`
_ASIDE = _set("hook progress partial permission approval")  # about a call, but not what the model read
_SETUP = _set("model llm config settings provider agent run task experiment dataset metric server plugin")
_IMAGINED = _set("example examples expected truth golden schema")
_KINDS = ("type", "role", "kind", "event", "part_kind")

_WORD = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDENTIFIER = pattern(r"[A-Za-z_][\w.:/-]{0,127}")
_SHOWABLE = pattern(r"[A-Za-z_$@][A-Za-z_.-]{0,39}")
_ID_IN_TEXT = pattern(r"""(?:["']id["']: ?|call_id["']?[:=] ?)["']([\w-]+)""")
_HERMES = pattern(r'<tool_call>\s*\{\s*"\w+":\s*["{]\w')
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


class _Keys(NamedTuple):
    """The key that stands for each thing in an object, or None."""

    tool: Any  # says that it names a tool
    name: Any  # names something
    arguments: Any
    loose_arguments: Any
    call_id: Any
    output: Any
    kind: Any
    aside: bool


def _words(key: str) -> list[str]:
    words = [word.lower() for word in _WORD.findall(key[-60:])] or [""]
    return words[:-1] if len(words) > 1 and words[-1] in _SPELLINGS else words


def _field(key: str) -> str:
    *before, last = words = _words(key)
    if key in _KINDS:
        return "kind"
    if not _ASIDE.isdisjoint(words[:1]) and last != "mode":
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
def _keys(keys: tuple[str, ...]) -> _Keys:
    found = {_field(key): key for key in reversed(keys)}
    if "command" in keys and "arguments" in found:
        found.setdefault("name", "command")
    tool, name, arguments, loose, id, output, kind = (found.get(field) for field in _Keys._fields[:-1])
    return _Keys(tool, name, arguments, loose, id, output, kind, "aside" in found)


@lru_cache(1024)
def _label(text: str) -> str:
    """What a key or a `type` announces: call, result, tool, aside, imagined, or nothing."""
    *before, last = words = _words(text)
    of_tool = not (_TOOL | _CALL).isdisjoint(before)
    if not _IMAGINED.isdisjoint(words):
        return "imagined"
    if (
        text[:1].isupper() and len(words) > 3
    ):  # the name of a type or an operation, in a description of an API
        return ""
    if not _ASIDE.isdisjoint(words) or (last in _SETUP and not of_tool):
        return "aside"
    if (last in _CALL and (of_tool or not before)) or (last in _CALL_OF_TOOL and of_tool):
        return "call"
    if last in _RESULT and of_tool:
        return "result"
    return "tool" if words[0] in _TOOL else ""


def _is_identifier(value: Any) -> bool:
    return type(value) is str and _IDENTIFIER.fullmatch(value) is not None


def _is_id(value: Any) -> bool:
    return type(value) in (str, int) and value != ""


def _has_text(value: Any) -> bool:
    if type(value) is dict or type(value) is list:
        return any(map(_has_text, value.values() if type(value) is dict else value))
    return type(value) is str and bool(value)


def _is_definition(node: Record, keys: _Keys) -> bool:
    arguments = node.get(keys.arguments)
    if type(arguments) is dict and arguments.get("type") == "object" and "properties" in arguments:
        return True
    unused = not keys.call_id and not keys.output and keys.arguments != "arguments"
    return unused and keys.arguments != "input" and "description" in node


def _is_call(node: Record, keys: _Keys, label: str, in_log: bool) -> bool:
    """Outside a log, settings and fixtures abound in names with arguments, so it takes more to convince."""
    arguments = from_json(node.get(keys.arguments))
    has_tool, has_name = _is_identifier(node.get(keys.tool)), _is_identifier(node.get(keys.name))
    given = _has_text(arguments) or _has_text(node.get(keys.loose_arguments))
    answered, has_id = _has_text(node.get(keys.output)), _is_id(node.get(keys.call_id))
    if _is_definition(node, keys):
        return False
    is_particular = in_log or has_tool or has_id or "id" in node or (has_name and type(arguments) is dict)
    if label == "call" and is_particular and (given or type(arguments) is dict):
        return True
    if has_id and keys.arguments and given:
        return True
    if has_tool:
        return type(arguments) is dict or (given and (in_log or answered))
    if label == "aside" or keys.aside:
        return False
    if keys.arguments == "arguments" and label == "tool" and type(node["arguments"]) is str:
        return given
    if has_name and type(arguments) is dict and (arguments or keys.arguments == "arguments"):
        if (
            keys.arguments != "args" and keys.output == "output"
        ):  # a description of an API has an object there
            answered &= type(node.get(keys.output)) is not dict
        answered |= keys.name == "action" and "timestamp" in node  # it happened
        return in_log or answered or keys.arguments in ("arguments", "action_input") or label == "tool"
    return in_log and answered and keys.loose_arguments in ("command", "cmd") and given


def _is_result(node: Record, keys: _Keys, label: str) -> bool:
    if label == "aside" or keys.aside or not _has_text(node.get(keys.output)):
        return False
    parts = node[keys.output]
    if not keys.call_id and type(parts) is list and type(parts[0]) is dict and _keys(tuple(parts[0])).call_id:
        return False  # each part names its own call
    return _is_id(node.get(keys.call_id)) or label == "result" or node.get("role") == "tool"


class _Suspect(NamedTuple):
    skip: Skip
    is_call: bool
    id: str
    tool: str
    arguments: Any


class Leftovers:
    """What was left over of one session, or with `in_log` false, of a file in no known format."""

    __slots__ = ("_in_log", "_line", "_path", "_read", "suspects")

    def __init__(self, in_log: bool = True) -> None:
        self._in_log = in_log
        self._read: Container[int] = ()
        self.suspects: list[_Suspect] = []

    def add(
        self,
        node: Record,
        path: str,
        line: int,
        used: frozenset[str] = frozenset(),
        key: str = "",
        read: Iterable[object] = (),
    ) -> None:
        """All of an object but the keys that were `used`, and the values anywhere in it that were `read`.

        `key` says where the object stands in its record.
        """
        if used:
            if node.keys() <= used:
                return
            node = {name: value for name, value in node.items() if name not in used}
        self._path, self._line, self._read = (
            path,
            line,
            {id(value) for value in read if value} if read else (),
        )
        self._object(node, (key,) if key else (), None)

    def _object(self, node: Record, trail: tuple[str, ...], call_id: Any) -> None:
        if self._read and id(node) in self._read:
            return
        keys = _keys(tuple(node))
        label = _label(trail[-1]) if trail else ""
        if keys.kind and type(kind := node[keys.kind]) is str and label != "call":
            label = _label(kind[:60]) or label
        call_id = node.get(keys.call_id or "id", call_id)
        if keys.tool and not keys.arguments:  # the arguments may stand one level below the tool's name
            inner = (value for value in node.values() if type(value) is dict and id(value) not in self._read)
            if below := next((value for value in inner if _keys(tuple(value)).arguments), None):
                keys = _keys(tuple(node := node | below))
        if (keys.arguments or keys.output or keys.loose_arguments) and (
            keys.tool or not self._wraps_read(node)
        ):
            if _is_call(node, keys, label, self._in_log):
                tool, arguments = (
                    name_of(node.get(keys.tool or keys.name)),
                    from_json(node.get(keys.arguments)),
                )
                self._suspect((*trail, keys.arguments), True, call_id, tool, arguments)
                return
            if _is_result(node, keys, label):
                self._suspect((*trail, keys.output), False, call_id)
                return
        known = len(self.suspects)
        for key, value in node.items():
            if type(value) is str:
                if "{" in value and _label(key) != "imagined":
                    self._text(value, (*trail, key), call_id)
            elif type(value) is dict:
                if value and _label(key) != "imagined":
                    self._object(value, (*trail, key), call_id)
            elif type(value) is list and value and _label(key) != "imagined":
                self._list(value, (*trail, key), call_id)
        if (
            label == "call"
            and len(self.suspects) == known
            and (self._in_log or _is_identifier(node.get(keys.tool)))
        ):
            # It says that it is a call, so whatever object it holds may be the arguments.
            for key, value in node.items():
                if type(value) is dict and _has_text(value) and id(value) not in self._read:
                    self._suspect((*trail, key), True, value.get(_keys(tuple(value)).call_id, call_id))
                    break

    def _wraps_read(self, node: Record, depth: int = 3) -> bool:
        """A logger's own record of an exchange may well have a name, an input and an output."""
        return bool(self._read) and any(
            id(value) in self._read or (type(value) is dict and depth and self._wraps_read(value, depth - 1))
            for value in node.values()
        )

    def _list(self, values: Any, trail: tuple[str, ...], call_id: Any) -> None:
        if id(values) in self._read:
            return
        is_pair = len(values) == 2 and type(values[1]) is dict and _is_identifier(values[0])
        if is_pair and _label(trail[-1]) == "call":
            self._suspect(trail, True, call_id, *values)
            return
        if values and all(type(pair) is dict and pair.keys() == {"key", "value"} for pair in values):
            # An object, as protocol buffers spell it.
            values = [{str(p["key"]): member(p["value"], "stringValue") or p["value"] for p in values}]
        for value in values:
            if type(value) is dict:
                self._object(value, trail, call_id)
            elif type(value) is list:
                self._list(value, trail, call_id)
            elif type(value) is str and "{" in value:
                self._text(value, trail, call_id)

    def _text(self, text: str, trail: tuple[str, ...], call_id: Any) -> None:
        """Loggers put JSON into strings, and event streams too."""
        if id(text) in self._read:
            return
        if (parsed := from_json(text)) is not text:
            self._list([parsed], trail, call_id)
        elif text.startswith(("data:", "event:")):
            self._list([line[5:] for line in text.split("\n") if line.startswith("data:")], trail, call_id)
        elif (text.startswith(("{", "[{", "content=")) and holds_call(text)) or (
            "_call>" in text and _HERMES.search(text)
        ):
            self._suspect(trail, True, (_ID_IN_TEXT.findall(text) or [call_id])[-1])

    def _suspect(
        self, trail: tuple[str, ...], is_call: bool, call_id: Any, tool: str = "", arguments: Any = None
    ) -> None:
        key = ".".join(key if _SHOWABLE.fullmatch(key) else "*" for key in trail[-4:] if key)
        what = "a tool call" if is_call else "a tool's result"
        reason = f"{f'`{key}`' if key else 'this record'} holds {what} that was not read; {CONVERT}"
        self.suspects.append(
            _Suspect(Skip(self._path, self._line, reason), is_call, name_of(call_id), tool, arguments)
        )

    def forget_copies(self, calls: Iterable[ToolCall], answered: Container[str]) -> None:
        """Drop what repeats one of the `calls` that were read, or the result for one of the ids `answered`."""
        tools: dict[str, set[str]] = {}  # by id, and by arguments
        for call in calls:
            for mark in call.id, _spelt(call.arguments):
                tools.setdefault(mark, set()).add(_letters(call.tool))

        def is_copy(suspect: _Suspect) -> bool:
            if not suspect.is_call:
                return suspect.id in answered
            name = _letters(suspect.tool)
            read = tools.get(suspect.id, set()) | tools.get(_spelt(suspect.arguments), set())
            return any(name.endswith(tool) or tool.endswith(name) for tool in read)

        self.suspects = [suspect for suspect in self.suspects if not is_copy(suspect)]

    def unread(self, calls: Iterable[ToolCall] = (), answered: Container[str] = ()) -> list[Skip]:
        """Ask at the end of the session, since a copy may come before what it repeats."""
        if not self.suspects:
            return []
        self.forget_copies(calls, answered)
        skips, self.suspects = list(dict.fromkeys(suspect.skip for suspect in self.suspects)), []
        return skips


def calls_and_answers(events: Sequence[Event]) -> tuple[list[ToolCall], set[str]]:
    """What `Leftovers` asks to be told of a session."""
    calls = [event for event in events if type(event) is ToolCall]
    return calls, {event.call_id for event in events if type(event) is ToolResult}


def shapes_in(record: Record, path: str = "", line: int = 0, *, in_log: bool = True) -> list[Skip]:
    """The calls and results in a record of which nothing was read."""
    leftovers = Leftovers(in_log)
    leftovers.add(record, path, line)
    return leftovers.unread()


def _spelt(arguments: Any) -> str:
    return json.dumps(arguments, sort_keys=True, default=str)


def _letters(tool: str) -> str:
    """A copy may spell a tool with its server in front, or in another case."""
    return "".join(filter(str.isalnum, tool.lower()))
