"""Which rows a question may take from another: never stale ones unasked, and each read once."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import msgspec
import pytest

from askgate.state.crypto import digest
from askgate_sql.scans import page_sizer, reader
from askgate_sql.scans.kept_rows import KeptRows
from askgate_sql.scans.supply import Supply
from askgate_sql.session import Session
from askgate_sql.snapshots import datasets
from tests.analysis.asking import add_numbers, ask, refused, rows
from tests.analysis.scanning import TOTALS, run_workers, step, totals
from tests.support.acumatica import ANALYZE, CLEAR, LIST

HOUR = {"maxAgeSeconds": 3600}


def was_reused(answer):
    return answer["sources"][0].get("reused", False)


def test_no_age_joins_a_running_scan_only_within_moments(erp, stack, sign_in, clock, same_process):
    numbers = add_numbers(erp, 600, seconds_per_row=0.044)
    ana = sign_in()
    step(ana)
    numbers.insert((0, "0.25"))
    clock.advance(60)

    anew, patient = step(ana)["nextCursor"], step(ana, **HOUR)["nextCursor"]
    run_workers(stack)

    assert step(ana, anew)["results"] == [[601, 601, totals(600)[0][2]]]
    assert was_reused(step(ana, patient))


@pytest.mark.parametrize("still_seen", [0, 120, 200])
def test_kept_rows_that_the_user_no_longer_sees_are_read_anew(erp, analyst, still_seen):
    numbers = add_numbers(erp, 240)
    step(analyst, **HOUR)
    assert was_reused(step(analyst, **HOUR))

    numbers.delete(lambda row: row["ID"] > still_seen)

    assert rows(analyst, "Numbers", "SELECT count(*) FROM inquiry", **HOUR) == [[still_seen]]


@pytest.mark.parametrize("lost", [0, 1])
def test_the_loss_of_every_other_row_is_noticed(erp, analyst, lost):
    numbers = add_numbers(erp, 240)
    step(analyst, **HOUR)

    numbers.delete(lambda row: row["ID"] % 2 == lost)

    assert rows(analyst, "Numbers", "SELECT count(*) FROM inquiry", **HOUR) == [[120]]


def test_a_running_scan_of_rows_that_the_user_no_longer_sees_is_not_joined(
    erp, stack, sign_in, clock, same_process
):
    numbers = add_numbers(erp, 600, seconds_per_row=0.044)
    ana = sign_in()
    assert step(ana, **HOUR)["stoppedBy"] == "deadline"
    numbers.delete(lambda row: row["ID"] > 10)
    clock.advance(60)

    assert step(ana, **HOUR)["results"] == totals(10)


def test_tables_of_different_ages_are_warned_of_until_they_are_read_together(erp, analyst, advance):
    add_numbers(erp, 3)
    erp.add_inquiry("Few", {"ID": "Int32"}, [(1,)])
    step(analyst, **HOUR)
    advance(600)

    def warned(**age):
        answer = analyst.call(ANALYZE, sql="FROM Few JOIN Numbers USING (ID)", **age)
        return [(each["code"], each["table"]) for each in answer.get("warnings", ())]

    assert warned(**HOUR) == warned(**HOUR) == [("different_ages", "Numbers")]
    assert warned() == warned(**HOUR) == []


def test_questions_that_are_asked_at_once_share_one_read(erp, wire, connect, monkeypatch):
    add_numbers(erp, 37)
    first = connect()
    first.call(LIST)
    clients, waiting, all_have_come = [first, connect(), connect()], set(), Event()
    choose = Supply._choose

    def counted(supply, *arguments):
        waiting.add(supply)
        if len(waiting) == len(clients):
            all_have_come.set()
        return choose(supply, *arguments)

    monkeypatch.setattr(Supply, "_choose", counted)
    wire.before("/Numbers", lambda: all_have_come.wait(20))
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(step, clients))

    assert [answer["results"] for answer in answers] == [totals(37)] * 3
    # The two that waited each check their right to the table.
    assert sorted(int(seen.query["$top"]) > 1 for seen in wire.seen("/Numbers")) == [0, 0, 1]


def test_rows_that_were_being_read_when_kept_rows_ended_are_not_kept(erp, wire, connect, analyst):
    add_numbers(erp, 10)
    other = connect()
    analyst.call(LIST)

    def clear():
        with ThreadPoolExecutor() as thread:
            thread.submit(other.call, CLEAR).result()

    wire.before("/Numbers", clear)

    assert step(analyst, **HOUR)["results"] == totals(10)
    assert not was_reused(step(analyst, **HOUR))


def test_a_manifest_of_an_earlier_release_is_dropped_and_not_misread(erp, analyst, monkeypatch):
    add_numbers(erp, 10)
    read, old = KeptRows._read, [{"id": "1", "key": b"k" * 32, "chunks": ["a"], "rows": 9}]

    def after_the_earlier_release(kept):
        monkeypatch.setattr(KeptRows, "_read", read)
        packed = zlib.compress(msgspec.msgpack.encode(old))
        kept.platform.cache.put(kept.key, kept.platform.sealer.seal(packed, kept.key), 3600)
        return read(kept)

    monkeypatch.setattr(KeptRows, "_read", after_the_earlier_release)

    assert step(analyst, **HOUR)["results"] == totals(10)
    assert was_reused(step(analyst, **HOUR))


def test_an_earlier_releases_cursor_and_dataset_are_refused_and_not_misread(
    erp, connect, same_process, monkeypatch
):
    """They are made under the names that the release gave them."""
    add_numbers(erp, 200)
    ana, question = connect(MAX_RESULT_CHARS="1500"), Session._question.func
    with monkeypatch.context() as earlier:
        earlier.setattr(Session, "_question", property(lambda s: ("analysis", *question(s)[1:])))
        earlier.setattr(datasets, "_item_key", lambda handle: f"datasets/{digest('name', handle)}")
        cursor = ask(ana, "Numbers", "FROM inquiry")["nextCursor"]
        tables = {"t": {"dataset": ask(ana, "Numbers", TOTALS, format="dataset")["dataset"]}}

    assert refused(ana, "Numbers", "FROM inquiry", cursor=cursor)["error"] == "invalid_cursor"
    assert ana.refusal(ANALYZE, sql="FROM t", tables=tables)["error"] == "unknown_dataset"


def test_a_table_past_the_limit_is_refused_after_one_probe(erp, wire, analyst, monkeypatch):
    add_numbers(erp, 601)
    monkeypatch.setattr(reader, "MAX_ROWS", 600)

    assert refused(analyst, "Numbers", TOTALS)["error"] == "too_many_rows"
    assert [seen.query.get("$skip") for seen in wire.seen("/Numbers")] == [None, "600"]


def test_a_page_whose_rows_have_grown_is_asked_for_again_but_smaller(erp, analyst, monkeypatch):
    monkeypatch.setattr(page_sizer, "_PAGE_BYTES_PER_MEGABYTE", 30)
    notes = [(n, "x" * (2000 if n > 300 else 1)) for n in range(1, 501)]
    erp.add_inquiry("T", {"ID": "Int32", "Note": "String"}, notes)

    answer = ask(analyst, "T", "SELECT sum(length(Note)) AS n FROM inquiry")

    assert answer["results"] == [{"n": 400_300}]
