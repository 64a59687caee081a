import zlib

import pytest

from askgate_cli.gateway import aws
from askgate_sandbox.acumatica import Column
from askgate_sql.engine.messages import Run
from askgate_sql.engine.process import Engine, OutOfTime
from askgate_sql.scans import page_sizer, reader
from tests.analysis.asking import add_numbers, refused, rows
from tests.analysis.scanning import TOTALS, step, totals
from tests.support.acumatica import LIST

pytestmark = pytest.mark.usefixtures("same_process")


@pytest.fixture
def cut(erp, connect, advance):
    """A client, and its scan of 1,000 rows that the rate limit has cut short."""
    add_numbers(erp, 1000)
    erp.page_size = 200
    client = connect(ACUMATICA_MAX_PER_MINUTE="4")
    progress = step(client)
    advance(60)
    return client, progress


def test_every_row_is_read_once_wherever_the_pages_end(erp, analyst):
    numbers = add_numbers(erp, 501)
    everything = list(numbers.rows)
    for erp.page_size, count in [(None, n) for n in (1, 100, 249, 250, 251)] + [
        (50, 50),
        (99, 501),
    ]:
        numbers.set_rows(everything[:count])
        assert rows(analyst, "Numbers", TOTALS) == totals(count)


def test_rows_with_equal_keys_are_read_once_too(erp, analyst):
    columns = [Column("Batch", "Int32", key=1), Column("ID", "Int32"), Column("Amount", "Decimal")]
    batches = [(n // 300 if n < 600 else n // 7, n, f"{n}.25") for n in range(1, 901)]
    erp.add_inquiry("Numbers", columns, batches)
    assert rows(analyst, "Numbers", TOTALS) == totals(900)
    erp.page_size = 100
    assert refused(analyst, "Numbers", TOTALS)["error"] == "rows_not_distinct"


def test_rows_that_keep_shifting_are_read_once_without_starting_over(erp, wire, analyst):
    numbers = add_numbers(erp, 300)
    erp.page_size = 100
    analyst.call(LIST)
    for number in range(5):
        wire.before("$skip", lambda n=number: numbers.insert((-n, "5.00")), skip=number)

    assert rows(analyst, "Numbers", TOTALS) == totals(300)
    starts = wire.seen(lambda seen: "/Numbers" in seen.path and "$skip" not in seen.query)
    assert [seen.query["$orderby"] for seen in starts] == ["ID", "ID desc"]


def test_a_page_that_fails_gives_no_partial_answer(erp, wire, analyst):
    add_numbers(erp, 300)
    for fault in (500, 403, "empty", "html", "cut_off"):
        wire.fail("$skip", fault)
        assert not {"results", "nextCursor"} & set(refused(analyst, "Numbers", TOTALS)), fault


def test_too_many_rows_are_refused(erp, wire, connect, monkeypatch):
    add_numbers(erp, 601)
    monkeypatch.setattr(reader, "MAX_ROWS", 600)
    assert (
        refused(connect(ACUMATICA_GI_COUNT="true"), "Numbers", TOTALS)["error"] == "too_many_rows"
    )
    assert len(wire.seen("/Numbers")) == 1
    assert "filterExpression" in refused(connect(), "Numbers", TOTALS)["actionRequired"]
    assert rows(connect(), "Numbers", TOTALS, filterExpression="ID le 600") == totals(600)


def test_a_slow_inquiry_is_read_in_pages_that_fit_each_call(erp, analyst, clock):
    add_numbers(erp, 1000, seconds_per_row=0.044)
    replies = [{}]
    while not replies[-1].get("complete"):
        before = clock.spent
        replies.append(step(analyst, replies[-1].get("nextCursor")))
        assert clock.spent - before < 20

    assert replies[-1]["results"] == totals(1000)
    assert [reply["complete"] for reply in replies[1:]] == [False, False, True]


def test_a_fast_inquiry_of_a_million_rows_fits_the_default_rate_limit():
    speed, sizes, seconds_left = page_sizer.PageSizer(), [], 20
    while sum(sizes) < 1_000_000:
        sizes.append(speed.page_size(seconds_left))
        seconds = 0.05 + sizes[-1] / 100_000
        speed.observe(sizes[-1], sizes[-1] * 150, seconds, seconds_left)
        seconds_left -= seconds
    assert len(sizes) < 30


def test_sql_that_runs_out_of_time_after_a_long_scan_gets_a_call_of_its_own(
    erp, wire, analyst, clock, monkeypatch
):
    add_numbers(erp, 240, seconds_per_row=0.044)
    ask_engine = Engine.ask

    async def needing_15_seconds(engine, request, kind, limit, *rows):
        if isinstance(request, Run) and limit.remaining < 15:
            raise OutOfTime
        return await ask_engine(engine, request, kind, limit, *rows)

    monkeypatch.setattr(Engine, "ask", needing_15_seconds)
    progress = step(analyst)

    assert (progress["complete"], progress["rowsScanned"]) == (False, 240)
    assert step(analyst, progress["nextCursor"])["results"] == totals(240)
    assert [seen.query["$top"] for seen in wire.seen("/Numbers")][-1] == "1"  # The check of rights.


def test_a_page_that_outlasts_the_call_is_asked_for_again_but_smaller(erp, wire, analyst):
    add_numbers(erp, 300)
    step(analyst)
    wire.requests.clear()
    wire.fail("/Numbers", "timeout")
    analyst.container.seconds = 2
    progress = step(analyst)
    analyst.container.seconds = 29

    assert step(analyst, progress["nextCursor"])["results"] == totals(300)
    assert [request.query["$top"] for request in wire.seen("/Numbers")[:2]] == ["264", "54"]


def test_the_rate_limit_gives_progress_and_a_cursor_that_can_be_used_twice(cut, advance):
    client, progress = cut
    assert not progress["complete"]
    assert 0 < progress["rowsScanned"] < 1000
    assert progress["retryAfterSeconds"] > 0
    assert "results" not in progress
    assert step(client, progress["nextCursor"])["results"] == totals(1000)
    advance(60)
    assert step(client, progress["nextCursor"])["results"] == totals(1000)


def test_stored_rows_are_encrypted_and_changed_ones_are_refused(stack, request):
    s3, bucket = aws.client("s3"), stack.refs["PrivateBucket"]

    def stored():
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix="snapshots/")
        return set(pages.search("Contents[].Key")) - {None}

    of_other_tests = stored()
    client, progress = request.getfixturevalue("cut")
    for key in stored() - of_other_tests:
        sealed = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
        # A database file is mostly padding, so only its ciphertext cannot be compressed.
        assert len(zlib.compress(sealed)) >= len(sealed)
        s3.put_object(Bucket=bucket, Key=key, Body=sealed[:-1] + bytes([sealed[-1] ^ 1]))
    refusal = refused(client, "Numbers", TOTALS, cursor=progress["nextCursor"])
    assert refusal["error"] == "state_unavailable"


def test_a_cursor_serves_one_user_and_question_while_its_rows_are_kept(erp, connect, cut, advance):
    client, progress = cut

    def error(client, sql=TOTALS, **more):
        return refused(client, "Numbers", sql, cursor=progress["nextCursor"], **more)["error"]

    assert error(connect("bob", beside=client)) == "invalid_cursor"
    assert error(client, "SELECT sum(ID) FROM inquiry") == "invalid_cursor"
    assert error(client, filterExpression="ID gt 5") == "invalid_cursor"
    advance(50 * 60)
    assert step(client, progress["nextCursor"])["results"] == totals(1000)
    advance(61 * 60)
    assert error(client) == "cursor_expired"


def test_a_background_page_is_short_unless_the_cost_is_that_of_the_request_itself():
    def seconds_of_pages(fixed, per_row):
        sizer, taken = page_sizer.PageSizer(), []
        for _ in range(12):
            size = sizer.page_size(planned := sizer.background_seconds)
            taken.append((size, fixed + size * per_row))
            sizer.observe(size, size * 100, taken[-1][1], planned)
        return taken

    assert all(7 < seconds < 9 for _, seconds in seconds_of_pages(0.2, 0.044)[1:])
    assert seconds_of_pages(10, 0.0001)[-1][0] > 10_000
