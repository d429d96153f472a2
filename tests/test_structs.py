from __future__ import annotations

import dataclasses
import pickle
import typing

import pytest

from mcptaint import ToolCall, UserMessage
from mcptaint.events import AssistantMessage
from mcptaint.patterns import wide_pattern
from mcptaint.structs import NamedTuple


class Point(NamedTuple):
    """A place."""

    x: int
    y: int = 2

    @property
    def total(self):
        return self.x + self.y


def test_a_named_tuple_is_what_typing_would_make():
    point = Point(1)
    assert (point, point.total, point._replace(y=0)) == ((1, 2), 3, (1, 0))
    assert (repr(point), Point.__doc__) == ("Point(x=1, y=2)", "A place.")
    assert typing.get_type_hints(Point) == {"x": int, "y": int}
    assert type(pickle.loads(pickle.dumps(point))) is Point
    assert not hasattr(point, "__dict__")


def test_a_field_without_a_default_cannot_follow_one_with():
    with pytest.raises(TypeError):

        class Wrong(NamedTuple):
            x: int = 1
            y: int


def test_events_compare_and_print_as_dataclasses_do():
    call = ToolCall("1", "send", {"to": "ann"})
    assert call == dataclasses.replace(call) != dataclasses.replace(call, line=2)
    assert UserMessage("hi") != AssistantMessage("hi")
    assert repr(UserMessage("hi")) == "UserMessage(text='hi', path='', line=0)"
    assert not hasattr(call, "__dict__")


@pytest.mark.parametrize(
    ("text", "first"), [("ab\\c", "ab"), ("ab。c", "ab"), ("aéあc", "aé"), ("a u3", "a u3")]
)
def test_a_wide_pattern_matches_alike_in_any_script(text, first):
    assert wide_pattern(r"[^\\\u3040-\u9fff。]+")(text).match(text)[0] == first
