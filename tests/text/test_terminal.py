from hypothesis import given
from hypothesis import strategies as st

from mcptaint.findings import Span
from mcptaint.reports.report import pieces, printable
from mcptaint.text.terminal import safe

hostile = st.lists(
    st.sampled_from([*":#[ \n\r\x1b\x9b\u202e\u2028\ud800a", "::", "##", "error", "vso"]), max_size=12
).map("".join)


@given(hostile)
def test_safe_text_is_one_inert_line(text):
    line = safe(text)
    assert line.isprintable()
    assert not line.lstrip().startswith("::")
    assert not any(command in line for command in ("::error", "##[", "##vso["))
    assert safe(line) == line


def test_ordinary_text_is_unchanged():
    for text in ("std::vector", "http://[::1]/", "## Title", "Grüße 你好 مرحبا", r"C:\logs"):
        assert safe(text) == text


@given(hostile, hostile)
def test_the_mark_stays_on_the_value(before, after):
    span = Span("sink", "", 0, "", f"{before}VALUE{after}", (len(before), len(before) + 5))
    assert pieces(printable(span))[1] == "VALUE"
