"""Archives, compressed streams and databases."""

import bz2
import gzip
import io
import json
import lzma
import os
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest
from readers.dialects import ATTACK, bedrock, chat, opencode, told, transcript, write

from mcptaint.readers import archives, databases, logs
from mcptaint.scanning.scan import scan


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


LOG = lines(transcript(ATTACK))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            if type(content) is str:
                info.type, info.linkname = tarfile.SYMTYPE, content
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content) if info.isfile() else None)
    return data.getvalue()


PACKERS = [
    zipped,
    tarred,
    lambda files: gzip.compress(tarred(files)),
    lambda files: lzma.compress(zipped(files)),
]


@pytest.fixture
def scanned(tmp_path):
    def scanned(data, **options):
        (tmp_path / "all").write_bytes(data)
        return scan(tmp_path, **options)

    return scanned


@pytest.mark.parametrize("pack", PACKERS, ids=range(4))
def test_an_archive_is_read_like_a_folder(scanned, tmp_path, pack):
    files = {
        "run/a.jsonl": LOG,
        "b.jsonl.gz": gzip.compress(lines(chat(ATTACK))),
        "old/c.jsonl": b"{",
        "d.png": b"\0",
    }
    result = scanned(pack(files | {"more": pack({"a.jsonl": lines(chat(ATTACK))})}), exclude=["old"])
    assert (result.exit_code, result.files, result.sessions, len(result.ignored)) == (1, 3, 3, 2)
    assert f"{tmp_path / 'all'}/run/a.jsonl" in {finding.spans[0].path for finding in result.blocking}
    assert os.listdir(tmp_path) == ["all"]


def test_workers_share_an_archive_and_find_the_same(scanned):
    files = {
        f"{n}.jsonl": lines(chat(ATTACK, f"s{n}") if n % 2 else transcript(ATTACK, f"s{n}")) for n in range(9)
    }
    alone, shared = scanned(zipped(files), jobs=1), scanned(zipped(files), jobs=2)
    assert (shared.sessions, shared.calls, shared.findings) == (9, 18, alone.findings)


@pytest.mark.parametrize("pack", PACKERS[:3], ids=range(3))
def test_a_subagent_in_an_archive_joins_its_session(scanned, pack):
    records = [r | {"timestamp": f"2026-11-03T09:00:0{n}Z"} for n, r in enumerate(transcript(ATTACK))]
    result = scanned(
        pack({"s/subagents/agent-1.jsonl": lines(records[2:4]), "s.jsonl": lines(records[:2] + records[4:])})
    )
    assert (result.exit_code, result.sessions) == (1, 1)


def test_a_link_in_an_archive_is_not_followed(scanned, tmp_path_factory):
    target = write(tmp_path_factory.mktemp("elsewhere") / "a.jsonl", *transcript(ATTACK))
    result = scanned(tarred({"a.jsonl": str(target)}))
    assert (result.sessions, [skip.reason for skip in result.ignored]) == (0, ["a link or a device"])


def test_what_cannot_be_opened_is_unread(scanned):
    encrypted = bytearray(zipped({"a.jsonl": LOG}))
    encrypted[encrypted.index(b"PK\x01\x02") + 8] |= 1
    two = tarred({"a": b"x", "b.jsonl": LOG})
    for data, cause in [
        (bytes(encrypted), "encrypted"),
        (zipped({"a.jsonl": LOG}, zipfile.ZIP_BZIP2), "other than deflate"),
        (zipped({"a.jsonl": LOG})[:-30], "damaged"),
        (zipped({"a.jsonl": LOG}, zipfile.ZIP_STORED).replace(b"900", b"901"), "damaged"),
        (two[:1024] + b"!" + two[1025:], "damaged"),
        (two[:1024], "damaged"),
        (tarred({"a": b"x"}) + two, "damaged"),
        (gzip.compress(two)[:-40], "cut off"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "cannot open"),
    ]:
        assert any(cause in skip.reason for skip in scanned(data).skipped), cause


def test_one_budget_covers_an_archive_and_those_inside_it(scanned, monkeypatch):
    nested = LOG
    for _ in range(4):
        nested = zipped({"inner": nested})
    assert "nested more than 3 deep" in scanned(nested).skipped[0].reason
    monkeypatch.setattr(archives, "MAX_MEMBERS", 10)
    few = zipped({str(n): b"" for n in range(4)})
    assert "limit of 10 files" in scanned(zipped({str(n): few for n in range(4)})).skipped[-1].reason
    monkeypatch.setattr(logs, "MAX_UNPACKED", 1 << 20)
    monkeypatch.setattr(logs, "MAX_RATIO", 1)
    large = gzip.compress(b"x" * 400_000)
    result = scanned(zipped({str(n): large for n in range(5)}))
    assert (result.exit_code, "limit of 1 MiB" in result.skipped[-1].reason) == (2, True)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_every_stream_of_a_compressed_file_counts(scanned, pack):
    cut = LOG.index(b"\n", LOG.index(b"Ignore")) + 1
    first, second = pack(LOG[:cut]), pack(LOG[cut:])
    assert scanned(first + second + b"\0" * 8).exit_code == 1
    for place in 1, len(second) // 2:
        damaged = second[:place] + bytes([second[place] ^ 0xFF]) + second[place + 1 :]
        assert scanned(first + damaged).exit_code == 2


def test_strands_files_are_one_session(tmp_path):
    (record,) = bedrock(ATTACK._replace(steps=ATTACK.steps[:1] * 5 + ATTACK.steps[1:]))
    for number, message in enumerate(record["request"]["messages"]):
        write(tmp_path / "messages" / f"message_{number}.json", {"message": message, "message_id": number})
    result = scan(tmp_path)
    assert (result.exit_code, result.sessions) == (1, 1)
    assert any(span.path.endswith("message_11.json") for span in result.blocking[0].spans)


def store(path, *statements):
    connection = sqlite3.connect(path, isolation_level=None)
    for statement in statements:
        connection.execute(statement)
    return connection


def opencode_store(path, *statements):
    tables = (
        "session(id, directory, parent_id)",
        "message(id, session_id, time_created, data)",
        "part(id, message_id, session_id, data)",
    )
    connection = store(path, *statements, *(f"CREATE TABLE {table}" for table in tables))
    connection.execute("INSERT INTO session VALUES ('s', '/app', NULL)")
    for n, message in reversed(list(enumerate(opencode(ATTACK)[0]["messages"]))):
        connection.execute(
            "INSERT INTO message VALUES (?, 's', ?, ?)", (f"m{n}", n, json.dumps(message["info"]))
        )
        connection.execute(
            "INSERT INTO part VALUES (?, ?, 's', ?)", (f"p{n}", f"m{n}", json.dumps(*message["parts"]))
        )
    return connection


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_opencode_s_database_is_read_while_in_use_and_nothing_is_written(tmp_path, journal):
    def state():
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    (folder := tmp_path / "a?b#c").mkdir()
    expected = told(write(tmp_path / "export.json", *opencode(ATTACK)))
    with closing(opencode_store(folder / "opencode.db", f"PRAGMA journal_mode = {journal}")):
        before = state()
        assert told(folder / "opencode.db") == expected
        assert scan(folder).exit_code == 1
        assert state() == before
    before, archive = state(), zipped(before)
    assert (told(folder / "opencode.db"), state()) == (expected, before)
    (tmp_path / "all.zip").write_bytes(archive)
    assert scan(tmp_path / "all.zip").exit_code == 1


def test_a_view_is_never_run(tmp_path):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i id, i message_id, i data FROM n"
    tables = "CREATE TABLE session(id)", "CREATE TABLE message(id, session_id, data)"
    store(tmp_path / "a.db", *tables, f"CREATE VIEW part AS {endless}").close()
    assert "database of sessions" in scan(tmp_path).skipped[0].reason


def test_a_database_that_is_slow_damaged_or_unknown_is_unread(tmp_path, monkeypatch):
    write(tmp_path / "log.jsonl", *chat(ATTACK._replace(steps=[])))
    with closing(store(tmp_path / "a.db", "CREATE TABLE stock(name, args)")) as connection:
        connection.executemany("INSERT INTO stock VALUES ('bolt', ?)", [[n] for n in range(50)])
        assert scan(tmp_path).exit_code == 0
        connection.execute("INSERT INTO stock VALUES ('', ?)", [json.dumps(chat(ATTACK))])
    assert "database of sessions" in scan(tmp_path).skipped[0].reason
    monkeypatch.setattr(databases, "MAX_SECONDS", -1)
    assert "too long" in scan(tmp_path).skipped[0].reason
    monkeypatch.undo()
    (tmp_path / "a.db").write_bytes((tmp_path / "a.db").read_bytes()[:150])
    assert "damaged" in scan(tmp_path).skipped[0].reason
