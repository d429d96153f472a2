import bz2
import gzip
import io
import json
import lzma
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers.dialects import ATTACK, chat, native, read, stream, told, transcript, write

from mcptaint.readers import logs, records
from mcptaint.readers.records import Records
from mcptaint.readers.skips import Skip
from mcptaint.scanning.scan import scan

LINES = [json.dumps(record).encode() + b"\n" for record in native(ATTACK)]
LOG = b"".join(LINES)
ZSTD = b"\x28\xb5\x2f\xfd\x20"


@pytest.fixture
def scanned(tmp_path):
    def scanned(data, name="log"):
        (tmp_path / name).write_bytes(data)
        return scan(tmp_path / name)

    return scanned


def places(skips):
    return [(os.path.basename(skip.path), skip.line) for skip in skips]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_known_by_content(scanned, monkeypatch, pack):
    assert scanned(pack(LOG)).exit_code == 1
    cut = scanned(pack(LOG)[:-3])
    assert ("cut off" in cut.skipped[0].reason, cut.calls) == (True, 2)
    assert "damaged" in scanned(pack(LOG)[:12] + b"\xff" * 9999).skipped[0].reason
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(LOG))))
    assert scan("-").blocking[0].spans[0].path == "<stdin>"
    assert not sys.stdin.closed


def test_zstd_is_read_or_the_command_is_given(tmp_path):
    (tmp_path / "a.zst").write_bytes(ZSTD)
    if sys.version_info < (3, 14):
        assert "zstd -dc" in scan(tmp_path).skipped[0].reason
    else:
        (tmp_path / "a.zst").write_bytes(pytest.importorskip("compression.zstd").compress(LOG))
        assert scan(tmp_path).exit_code == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type": "user", "text": "a', "not valid JSON"),
        (b'{"type": "user", "text": ', "cut off"),
        (b'{"tools": [', "cut off"),
        (b'tail of a line"}, "id": 7}', "not valid JSON"),
        (b'{"type": "user", "text": "caf\xe9"}', "UTF-8"),
        (b"[" * 200_000, "nested"),
        (b'{"n": ' + b"1" * 5000 + b"}", "digits"),
        (b"17", "not a JSON object"),
        (b'{"session": "s", "type": "call"}', '"tool"'),
        (b'{"session": "s", "type": "result", "id": "1", "output": "x"}', '"text"'),
        (b'{"session": "s", "type": "tool_call", "tool": "x"}', "unknown type"),
        (b'{"session": "s", "type": "user", "text": "", "version": 2}', "newer version"),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("before", [0, 2, 5, 6])
def test_a_broken_line_is_reported_and_the_rest_is_scanned(scanned, line, cause, before):
    result = scanned(b"".join([*LINES[:before], line, b"\n", *LINES[before:]]))
    assert places(result.skipped) == [("log", before + 1)]
    assert cause in result.skipped[0].reason
    assert (result.exit_code, result.calls, bool(result.blocking)) == (2, 2, True)


def test_a_line_of_text_among_records_is_a_fault_unless_the_file_is_a_console_s_output(scanned):
    noise = b"npm WARN deprecated\n"
    assert places(scanned(LINES[0] + noise + b"".join(LINES[1:])).skipped) == [("log", 2)]
    assert scanned(noise + LINES[0] + noise + b"".join(LINES[1:])).exit_code == 1


def test_lines_keep_their_numbers_after_a_cut_line_and_a_blank_one(tmp_path):
    (tmp_path / "log").write_bytes(b'{"a": [\n\n' + LOG)
    assert [event.line for event in read(tmp_path / "log")[0]] == [3, 4, 5, 6, 7, 8]


def test_half_a_last_line_is_a_warning_unless_it_held_a_session(scanned):
    result = scanned(LOG + '{"type": "user", "text": "é'.encode()[:-1])
    assert (result.exit_code, places(result.warnings)) == (1, [("log", 7)])
    line = json.dumps(chat(ATTACK)[0]).encode()
    result = scanned(line + b"\n" + line[:50])
    assert (result.exit_code, places(result.skipped)) == (2, [("log", 2)])


def test_an_array_that_was_cut_off_is_read_as_far_as_it_goes(scanned):
    result = scanned(json.dumps(stream(ATTACK), indent=2).encode()[:-40])
    assert (result.exit_code, result.calls, bool(result.blocking)) == (2, 2, True)


def test_events_in_an_indented_document_have_their_own_lines(tmp_path):
    text = json.dumps(chat(ATTACK)[0], indent=1)
    (tmp_path / "log").write_text(text)
    starts = [number for number, line in enumerate(text.split("\n"), 1) if line == "  {"]
    assert [event.line for event in read(tmp_path / "log")[0]] == starts


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named_as_the_cause(tmp_path, encoding):
    (tmp_path / "log.txt").write_bytes(LOG.decode().encode(encoding))
    assert "UTF-16" in scan(tmp_path).skipped[0].reason


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "log").write_bytes('{"type": "user", "text": "a\u2028b\x85c \\ud800"}\n'.encode())
    assert told(tmp_path / "log") == ["user: a\u2028b\x85c \ud800"]


def test_an_unknown_type_of_event_is_a_warning(scanned):
    result = scanned(LOG + b'{"session": "s", "type": "usage", "tokens": 7}\n')
    assert (result.exit_code, places(result.warnings)) == (1, [("log", 7)])


def test_past_a_limit_reading_stops(scanned, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD", 1 << 20)
    monkeypatch.setattr(records, "MAX_BARREN", 500)
    monkeypatch.setattr(records, "MAX_LINES", 5000)
    monkeypatch.setattr(logs, "MAX_FAULTS", 50)
    monkeypatch.setattr(logs, "MAX_UNPACKED", 0)
    for data, cause in [
        (LOG + b"a" * (2 << 20), "longer than the limit of 1 MiB"),
        (LOG + b"[\n" + (b" " * 999 + b"1,\n") * 2000, "larger than the limit of 1 MiB"),
        (LOG + b"\n" * 9999, "hold no record"),
        (LOG + b"[\n" + b"\n" * 9999, "5,000 lines"),
        (LOG + b"{}\n" * 99, "more than 50 faults"),
        (bz2.compress(LOG + (b"{}" + b" " * 99_999 + b"\n") * 9), "unpacks to more"),
    ]:
        result = scanned(data)
        assert (result.exit_code, result.calls) == (2, 2)
        assert cause in result.skipped[-1].reason


def test_a_result_waits_for_its_call_but_never_past_another(tmp_path):
    def log(*events):
        fields = {"call": {"tool": "t"}, "result": {"text": ""}}
        return write(
            tmp_path / "log",
            *({"type": kind, "id": id, **fields[kind]} for kind, id in map(str.split, events)),
        )

    def order(path):
        return [" ".join(line.split()[:2]) for line in told(path)]

    assert order(log("result 1", "result 2", "call 1", "call 2")) == [
        "call 1",
        "result 1",
        "call 2",
        "result 2",
    ]
    assert order(log("result 9", "call 1", "result 8")) == ["result 9", "call 1", "result 8"]
    assert order(log("call 1", "call 1", "result 1", "result 1")) == [
        "call 1",
        "call 1#2",
        "result 1#2",
        "result 1",
    ]


def test_a_folder_lists_every_file_that_it_does_not_read(tmp_path):
    write(tmp_path / "deep" / "log.dat", *transcript(ATTACK))
    write(tmp_path / "history.jsonl", {"session_id": "s", "ts": 1, "text": "hi"})
    write(tmp_path / "package.json", {"name": "x", "messages": ["hello"]})
    write(tmp_path / "old" / "a.jsonl", {"a": 1})
    write(tmp_path / "empty.jsonl")
    (tmp_path / "README.md").write_bytes(b"An example:\n" + LOG)
    (tmp_path / "tsconfig.json").write_text('{\n // a comment\n "a": 1\n}\n')
    result = scan([tmp_path, tmp_path / "deep" / "log.dat"], exclude=["old"])
    assert (result.exit_code, result.files, result.formats) == (1, 1, {"Claude Code": 1})
    assert len(result.ignored) == 6

    write(tmp_path / "rows.json", {"a": 1}, {"tool": "send", "args": {"to": "x"}})
    (tmp_path / "cut.json").write_text(json.dumps(chat(ATTACK)[0], indent=1)[:200])
    result = scan(tmp_path)
    assert [name for name, _ in places(result.skipped)] == ["cut.json", "rows.json"]
    assert places(result.warnings) == [("a.jsonl", 0)]


def test_a_named_file_is_never_ignored(tmp_path, scanned):
    for data in (b"", b"hello", b'{"a": 1}'):
        assert len(scanned(data).skipped) == 1
    assert scan(tmp_path / "missing").skipped[0].reason
    assert scan([]).exit_code == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_links_are_followed_once_and_pipes_are_not_opened(tmp_path):
    write(tmp_path / "elsewhere" / "a.jsonl", *native(ATTACK))
    (folder := tmp_path / "logs").mkdir()
    (folder / "link").symlink_to(tmp_path / "elsewhere")
    (folder / "ring").symlink_to(folder)
    os.mkfifo(folder / "pipe.jsonl")
    result = scan(folder)
    assert (result.files, result.exit_code, places(result.ignored)) == (1, 1, [("pipe.jsonl", 0)])


values = st.recursive(
    st.none() | st.integers() | st.text('{}[]",\n\\ a'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('{}"\n', max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)
documents = st.tuples(
    st.fixed_dictionaries({"v": values}), st.sampled_from([None, 0, 2]), st.text(" \r\n", max_size=2)
)


@given(st.lists(documents, max_size=6))
def test_any_layout_gives_the_same_records_on_the_right_lines(documents):
    text, expected = "", []
    for record, indent, gap in documents:
        expected.append((text.count("\n") + 1, record))
        text += json.dumps(record, indent=indent) + gap
    assert list(Records(io.BytesIO(text.encode()), "", 1 << 30)) == expected


@given(st.integers(0, len(LOG) - 1), st.binary(max_size=3), st.integers(1, 40))
def test_damage_to_one_line_loses_no_other(start, noise, length):
    end = min(start + length, LOG.index(b"\n", start))
    found = list(Records(io.BytesIO(LOG[:start] + noise + LOG[end:]), "", 1 << 30))
    whole = [item[1] for item in found if not isinstance(item, Skip)]
    assert sum(record in whole for record in native(ATTACK)) >= len(LINES) - 1
