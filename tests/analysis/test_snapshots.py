"""A snapshot's file: how it is typed, grown, sealed, and gone after the call."""

import os
import tempfile
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import duckdb
import msgspec
import pytest

from askgate.errors import StateUnavailable
from askgate_sql import session
from askgate_sql.engine import open_files
from askgate_sql.engine.containment import lock_database, open_database
from askgate_sql.engine.table import stored_columns
from askgate_sql.snapshots import builder, store
from askgate_sql.snapshots.builder import Builder
from askgate_sql.snapshots.files import as_sent, attached, connect, new_file, values_of
from tests.analysis.asking import add_numbers, ask, refused, rows
from tests.analysis.engine import LIMITS, in_this_process, run, table


@pytest.mark.parametrize(
    ("kind", "parts", "sql_type", "expected"),
    [
        ("decimal", [["1.5"], [], ["2.123456"], [None, "3"]], "", None),
        ("decimal", [["0.001"], ["9" * 30]], "", None),
        ("integer", [["1"], ["2.5"], ["9" * 20]], "", None),
        (
            "date",
            [["2026-01-05"], ["2026-01-06T10:00:00"]],
            "TIMESTAMP",
            ["2026-01-05T00:00:00", "2026-01-06T10:00:00"],
        ),
    ],
)
@pytest.mark.parametrize("is_copied", [False, True])
def test_a_file_grows_by_values_of_other_types_without_a_changed_value(
    monkeypatch, is_copied, kind, parts, sql_type, expected
):
    monkeypatch.setattr(builder, "_PIECE_BYTES", 1)
    schema, _ = table({"V": kind}, [])
    with new_file() as grown, closing(Builder(schema, ["V"])) as copy:
        for values in parts:
            with closing(Builder(schema, ["V"], None if is_copied else grown)) as part:
                part.add({"V": msgspec.json.encode(values)})
                copy.append(part.finish())
        found = values_of(copy.finish() if is_copied else grown, as_sent("V", sql_type), 0, 9)

    assert found == (expected or [value and Decimal(value) for part in parts for value in part])


def test_midnights_of_any_offset_can_be_taken_for_their_dates(database):
    sent = ["2026-01-05T00:00:00-08:00", "2026-07-05T00:00:00-07:00", "2026-03-01T00:00:00+13:00"]
    tables = {"t": table({"Due": "datetime"}, [(each,) for each in sent])}

    found = run(database, "SELECT Due + 1 FROM t", tables, time_zone="Asia/Tokyo").rows

    assert found == [["2026-01-06"], ["2026-07-06"], ["2026-03-02"]]


def test_sql_that_counts_columns_finds_them_though_they_were_not_read(database):
    tables = {"t": table({"A": "string", "B": "integer", "C": "string"}, [("a", 2, "c")])}
    for sql in ("SELECT #2 FROM t", "SELECT y FROM t AS u(x, y)", "SELECT * EXCLUDE (A, C) FROM t"):
        assert run(database, sql, tables).rows == [[2]], sql


def test_a_file_of_many_blocks_comes_back_whole_or_not_at_all(stack, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_BYTES", 10)
    blocks, content = {}, os.urandom(205)
    stored = store.StoredFile(SimpleNamespace(put=blocks.__setitem__, get=blocks.get), b"k" * 32)
    with new_file() as original, new_file() as copy:
        original.write(content)
        stored.upload(original, b"heading")
        assert (stored.download(copy), copy.seek(0), copy.read()) == (b"heading", 0, content)

        first, second = sorted(blocks)[1:3]
        blocks[first], blocks[second] = blocks[second], blocks[first]
        with pytest.raises(StateUnavailable):
            stored.download(copy)


def test_a_file_that_an_earlier_release_stored_opens_whole(stack, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_BYTES", 5)
    blocks = {}
    stored = store.StoredFile(SimpleNamespace(put=blocks.__setitem__, get=blocks.get), b"k" * 32)
    stored._put(0, msgspec.msgpack.encode((8, b"heading", b"first")))
    stored._put(5, b"end")
    with new_file() as copy:
        assert (stored.download(copy), copy.seek(0), copy.read()) == (b"heading", 0, b"firstend")


def test_a_file_that_has_grown_sends_only_the_blocks_that_changed(stack, monkeypatch):
    monkeypatch.setattr(store, "BLOCK_BYTES", 10)
    blocks, sent, earlier = {}, [], b""
    bucket = SimpleNamespace(put=blocks.__setitem__, get=blocks.get)
    with new_file() as file:
        for place, piece in ((0, os.urandom(205)), (205, os.urandom(20)), (51, b"edited")):
            file.seek(place)
            file.write(piece)
            stored = store.StoredFile(bucket, key := store.new_key())
            stored.upload(file, grown_from=earlier)
            sent, earlier = [*sent, len(blocks) - sum(sent)], key
            with new_file() as copy:
                stored.download(copy)
                assert (copy.seek(0), copy.read()) == (file.seek(0), file.read())

    assert sent == [21, 4, 2]


@pytest.mark.parametrize(
    ("later", "offset"), [("2026-03-01T00:00:00Z", 60), ("2026-03-01T09:00:00Z", None)]
)
def test_a_file_that_grows_remembers_whether_all_were_midnights(later, offset):
    schema, _ = table({"Due": "datetime"}, [])
    with new_file() as file, closing(connect()) as database:
        for value in ("2026-01-05T00:00:00+01:00", later, "2026-04-01T00:00:00Z"):
            with closing(Builder(schema, ["Due"], file)) as part:
                part.add({"Due": msgspec.json.encode([value])})
                part.finish()
        with attached(database, file) as catalog:
            assert stored_columns(database, catalog)["Due"].midnight_offset == offset


def test_the_way_to_snapshots_leads_to_no_other_file(database, tmp_path):
    (private := tmp_path / "private.txt").write_text("hidden")
    with private.open() as held:
        for path in (open_files.path_of(held.fileno()), f"{open_files.folder()}/../../..{private}"):
            with pytest.raises(duckdb.PermissionException):
                database.execute(f"FROM read_text('{path}')")


@pytest.mark.skipif(not Path("/proc").exists(), reason="it needs Linux")
def test_no_rows_stay_on_the_disk_after_a_call(erp, connect, tmp_path, monkeypatch):
    add_numbers(erp, 300)
    ana = connect(MAX_RESULT_CHARS="1500")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    cursor = ask(ana, "Numbers", "FROM inquiry", maxAgeSeconds=60)["nextCursor"]
    ask(ana, "Numbers", "FROM inquiry", cursor=cursor)
    ask(ana, "Numbers", "FROM inquiry", format="dataset", filterExpression="ID gt 5")
    refused(ana, "Numbers", "SELECT 1 / (ID - 9) FROM inquiry", maxAgeSeconds=60)

    held = []
    for descriptor in open_files.folder().iterdir():
        with suppress(FileNotFoundError):
            held.append(descriptor.readlink())
    assert [path for path in (*held, *tmp_path.iterdir()) if tmp_path in path.parents] == []


def test_files_that_need_names_serve_as_well_and_go_with_the_call(
    erp, connect, tmp_path, monkeypatch
):
    """As on macOS."""
    path_of = open_files.path_of
    monkeypatch.setattr(open_files, "NAMED_IN", tmp_path / "snapshots")
    monkeypatch.setattr(open_files, "path_of", lambda each: path_of(each).resolve(strict=True))
    add_numbers(erp, 30)
    ana, sql = connect(), "SELECT count(*) FROM inquiry"

    with open_database() as database:
        lock_database(database, LIMITS)
        monkeypatch.setattr(session, "running_engine", lambda: in_this_process(database))
        assert rows(ana, "Numbers", sql, maxAgeSeconds=60) == [[30]]
        assert rows(ana, "Numbers", sql, maxAgeSeconds=60, filterExpression="ID gt 5") == [[25]]

    assert list(open_files.folder().iterdir()) == []


def test_a_value_that_cannot_be_typed_fails_only_the_questions_that_read_it(erp, analyst):
    columns = {"ID": "Int32", "Huge": "Decimal"}
    erp.add_inquiry("T", columns, [(1, "1" + "0" * 45), (2, "1")])

    assert rows(analyst, "T", "SELECT sum(ID) FROM inquiry", maxAgeSeconds=60) == [[3]]
    assert refused(analyst, "T", "SELECT max(Huge) FROM inquiry")["error"] == "unusable_value"
