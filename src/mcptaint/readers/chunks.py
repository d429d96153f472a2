"""A streamed answer, put together again: the chunks of OpenAI's chat API, or the events of Anthropic's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from mcptaint.readers.base import Record

_EVENTS = ("message_start", "content_block_start", "content_block_delta")
PIECES = ("choices", "content_block", "delta")  # the keys of a chunk that are put together
_CHUNK_KEYS = frozenset((*PIECES, *"id object created model usage system_fingerprint type index".split()))
_DELTA_KEYS = frozenset(("role", "content", "tool_calls", "function_call"))


def is_chunk(value: Any) -> bool:
    if type(value) is not dict:
        return False
    if type(choices := value.get("choices")) is list:
        return (
            "delta" in choices[0]
            if choices and type(choices[0]) is dict
            else "chunk" in str(value.get("object"))
        )
    return value.get("type") in _EVENTS and not value.keys().isdisjoint(("message", "index"))


class _Reply:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.calls: dict[
            object, tuple[Record, list[str]]
        ] = {}  # by index: the call, and its arguments so far
        self.other: list[Record] = []

    def add_to_call(self, index: object, id: Any, name: Any, arguments: Any) -> None:
        if index not in self.calls or (id and self.calls[index][0]["id"] not in (None, id)):
            if index in self.calls:  # some servers give every call the same index
                self.calls[object()] = self.calls.pop(index)
            self.calls[index] = {"id": None, "name": None}, []
        call, pieces = self.calls[index]
        call["id"], call["name"] = call["id"] or id, call["name"] or name
        pieces.append(arguments or "")

    def message(self) -> Record:
        calls = [call | {"arguments": "".join(pieces)} for call, pieces in self.calls.values()]
        return {"role": "assistant", "content": "".join(self.texts), "tool_calls": calls, "delta": self.other}


def assemble(chunks: Iterable[Record]) -> Record:
    """The response body that the chunks spell. What is not understood stays in it, to be left over."""
    replies: dict[object, _Reply] = {}
    other = []
    for chunk in chunks:
        if not chunk.keys() <= _CHUNK_KEYS:
            other.append({key: value for key, value in chunk.items() if key not in _CHUNK_KEYS})
        for choice in chunk.get("choices") or ():
            index, delta = choice.get("index"), choice.get("delta") or {}
            reply = replies.get(index) or replies.setdefault(index, _Reply())
            if text := delta.get("content"):
                reply.texts.append(text)
            for piece in delta.get("tool_calls") or ():
                function = piece.get("function") or {}
                reply.add_to_call(
                    piece.get("index"), piece.get("id"), function.get("name"), function.get("arguments")
                )
            if function := delta.get("function_call"):
                reply.add_to_call(None, None, function.get("name"), function.get("arguments"))
            if not delta.keys() <= _DELTA_KEYS:
                reply.other.append({key: value for key, value in delta.items() if key not in _DELTA_KEYS})
        if block := chunk.get("content_block") or chunk.get("delta"):
            reply = replies.get(0) or replies.setdefault(0, _Reply())
            if "partial_json" in block or (block.get("type") == "tool_use" and not block.get("input")):
                reply.add_to_call(
                    chunk["index"], block.get("id"), block.get("name"), block.get("partial_json")
                )
            elif "text" in block:
                reply.texts.append(block["text"])
            else:
                reply.other.append(block)
    return {"choices": [{"message": reply.message()} for reply in replies.values()], "chunks": other}
