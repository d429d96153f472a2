import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcptaint.view.keys import Keys
from mcptaint.view.text import fit, inert, plain, render, width, wrap

texts = st.text(st.characters() | st.sampled_from("ab 漢字\x1b\u202e\u0301\ufe0f\x9b😀\n"), max_size=80)


@given(texts, st.integers(0, 30))
def test_a_cell_is_exactly_as_wide_as_asked(text, room):
    assert width(fit(text, room)) == room


@given(texts, st.integers(2, 30))
def test_wrapping_loses_nothing_and_overflows_nowhere(text, room):
    rows = [plain(row) for row in wrap([(text, "")], room)]
    assert "".join(rows) == inert(text)
    assert all(width(row) <= room for row in rows)


@given(texts, st.integers(0, 30))
def test_only_styles_reach_the_terminal(text, room):
    shown = re.sub(r"\x1b\[(1|0)m", "", render([(text, "bold"), (text, "")], room))
    assert shown.isprintable() and width(shown) <= room


def test_what_would_act_or_hide_is_spelled_out():
    assert inert("a\x1b[2J\u202eb\ufe0f\u3164") == r"a\x1b[2J\u202eb\ufe0f\u3164"
    assert inert("e" + "\u0301" * 4) == "e" + "\u0301" * 3 + r"\u0301"
    assert (fit("漢字漢", 4), fit("é漢", 4)) == ("漢… ", "é漢 ")


def test_without_colour_the_cursor_still_shows():
    assert render([("a", "reverse red"), ("b", "red")], 9, colour=False) == "\x1b[7ma\x1b[0mb"


@pytest.mark.parametrize("size", [1, 2, 100])
def test_keys_are_the_same_however_they_are_split(size):
    data, keys = (
        "j\x1b[A\x1bOB\x1b[6~\x1b[1;5H漢\x06\r\x7f\x1b[200~ry\n\x1b[201~\x1b[99z\x1b".encode(),
        Keys(),
    )
    names = [name for at in range(0, len(data), size) for name in keys.feed(data[at : at + size])]
    assert names + keys.feed(b"") == [
        *("j", "up", "down", "page-down", "home", "漢", "ctrl-f", "enter", "backspace", "paste:ry\n", "esc")
    ]
