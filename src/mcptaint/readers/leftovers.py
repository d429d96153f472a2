"""The one test for unread input: does what a reader left over have the shape of a call or a result?

A leftover that repeats a call which was read is a copy. Anything of no such shape is bookkeeping, and passes.
"""

from __future__ import annotations

import json
from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple

from mcptaint.events import Event, ToolCall, ToolResult
from mcptaint.protocol.messages import member
from mcptaint.readers import shapes
from mcptaint.readers.base import Record
from mcptaint.readers.blocks import from_json, name_of
from mcptaint.readers.shapes import CALL, IMAGINED, keys_among, label_of
from mcptaint.readers.skips import Skip
from mcptaint.text.patterns import pattern

CONVERT = "upgrade mcptaint, or convert the log to the native format"

_SHOWABLE = pattern(r"[A-Za-z_$@][A-Za-z_.-]{0,39}")  # a key that cannot be a secret or a sentence
_ID_IN_TEXT = pattern(r"""(?:["']id["']: ?|call_id["']?[:=] ?)["']([\w-]+)""")
_HERMES = pattern(r'<tool_call>\s*\{\s*"\w+":\s*["{]\w')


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
        self._path, self._line = path, line
        self._read = {id(value) for value in read if value} if read else ()
        self._object(node, (key,) if key else (), None)

    def _object(self, node: Record, trail: tuple[str, ...], call_id: Any) -> None:
        if self._read and id(node) in self._read:
            return
        keys = keys_among(tuple(node))
        label = label_of(trail[-1]) if trail else ""
        if keys.kind and type(kind := node[keys.kind]) is str and label != CALL:
            label = label_of(kind[:60]) or label
        call_id = node.get(keys.call_id or "id", call_id)
        if keys.tool and not keys.arguments:  # the arguments may stand one level below the tool's name
            node = node | next(
                (inner for inner in self._objects_in(node) if keys_among(tuple(inner)).arguments), {}
            )
            keys = keys_among(tuple(node))
        known = len(self.suspects)
        may_have_shape = keys.arguments or keys.output or keys.loose_arguments
        if may_have_shape and (keys.tool or not self._wraps_read(node)):
            if shapes.is_call(node, keys, label, self._in_log):
                tool = next((node[key] for key in (keys.tool, keys.name) if type(node.get(key)) is str), "")
                self._suspect(
                    (*trail, keys.arguments), True, call_id, tool, from_json(node.get(keys.arguments))
                )
            if shapes.is_result(node, keys, label):
                self._suspect((*trail, keys.output), False, call_id)
            if len(self.suspects) > known:
                return
        for key, value in node.items():
            if type(value) is str:
                if "{" in value and label_of(key) != IMAGINED:
                    self._text(value, (*trail, key), call_id)
            elif type(value) is dict:
                if value and label_of(key) != IMAGINED:
                    self._object(value, (*trail, key), call_id)
            elif type(value) is list and value and label_of(key) != IMAGINED:
                self._list(value, (*trail, key), call_id)
        if label == CALL and len(self.suspects) == known:
            # It says that it is a call, so whatever object it holds may be the arguments.
            inner = next(filter(shapes.has_text, self._objects_in(node)), None)
            if inner and (self._in_log or shapes.is_identifier(node.get(keys.tool))):
                self._suspect(trail, True, inner.get(keys_among(tuple(inner)).call_id, call_id))

    def _objects_in(self, node: Record) -> list[Record]:
        return [value for value in node.values() if type(value) is dict and id(value) not in self._read]

    def _wraps_read(self, node: Record, depth: int = 3) -> bool:
        """A logger's own record of an exchange may well have a name, an input and an output."""
        return bool(self._read) and any(
            id(value) in self._read or (type(value) is dict and depth and self._wraps_read(value, depth - 1))
            for value in node.values()
        )

    def _list(self, values: Any, trail: tuple[str, ...], call_id: Any) -> None:
        if id(values) in self._read:
            return
        is_pair = len(values) == 2 and type(values[1]) is dict and shapes.is_identifier(values[0])
        if is_pair and label_of(trail[-1]) == CALL:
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
        elif (text.startswith(("{", "[{", "content=")) and shapes.holds_call(text)) or (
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
