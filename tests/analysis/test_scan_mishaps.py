"""What goes wrong beside a scan must cost neither rows nor the answer."""

import pytest
from starlette.responses import JSONResponse

from askgate_sql.scans import kept_rows, reader
from tests.analysis.asking import add_numbers, ask, refused, rows
from tests.analysis.scanning import TOTALS, run_workers, step, totals
from tests.support.acumatica import ANALYZE

SLOW = 0.044
HOUR = {"maxAgeSeconds": 3600}
PUSHED = f"{TOTALS} WHERE ID <= 2000"
LOGIN_LIMIT = JSONResponse({"message": "API Login Limit"}, 500)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("same_process")]


def add_kinds(erp, count):
    values = [(n, f"{n}.25", "AB"[n % 2]) for n in range(1, count + 1)]
    columns = {"ID": "Int32", "Amount": "Decimal", "Kind": "String"}
    erp.add_inquiry("Numbers", columns, values, seconds_per_row=SLOW)


def names_kind(seen):
    return "/Numbers" in seen.path and "Kind" in seen.query.get("$select", "Kind")


def test_a_scan_whose_last_rows_were_not_stored_is_not_kept(erp, analyst, clock, aws_wire):
    add_numbers(erp, 600, seconds_per_row=SLOW)
    cursor = step(analyst)["nextCursor"]
    aws_wire.fail("snapshots/", JSONResponse({}, 403), times=None)
    assert refused(analyst, "Numbers", TOTALS, cursor=cursor)["error"] == "state_unavailable"
    aws_wire.heal()

    assert step(analyst, cursor)["results"] == totals(600)


def test_a_worker_sends_no_token_to_a_changed_url(erp, stack, wire, sign_in, clock, log):
    add_numbers(erp, 2000, seconds_per_row=SLOW)
    step(sign_in())
    wire.requests.clear()

    stack.invoke(*stack.events.pop(), ACUMATICA_URL=stack.settings["ACUMATICA_URL"] + "/other")

    assert wire.requests == []
    assert [e["outcome"] for e in log if e["message"] == "background_scan"] == ["signed_out"]


@pytest.mark.parametrize("mishap", ["time", "other questions"])
def test_a_quick_table_outlasts_the_wait_for_a_slow_one(
    erp, stack, sign_in, clock, monkeypatch, mishap
):
    add_numbers(erp, 900, seconds_per_row=SLOW)
    erp.add_inquiry("Few", {"ID": "Int32"}, [(1,), (2,)])
    ana = sign_in(ANALYSIS_KEEP_SECONDS="0" if mishap == "time" else "3600")
    sql = "SELECT count(*) n FROM Few JOIN Numbers USING (ID)"
    cursor = ana.call(ANALYZE, sql=sql)["nextCursor"]
    clock.advance(16 * 60)
    ana.renew()
    monkeypatch.setattr(kept_rows, "MAX_SCANS", 2)
    if mishap == "other questions":
        ask(ana, "Few", "FROM inquiry")
    run_workers(stack)

    assert ana.call(ANALYZE, sql=sql, cursor=cursor)["results"] == [{"n": 2}]


def test_a_narrow_question_does_not_wait_for_a_wide_scan(erp, sign_in, clock):
    add_numbers(erp, 2000, seconds_per_row=SLOW)
    ana = sign_in()
    step(ana)

    assert ask(ana, "Numbers", f"{TOTALS} WHERE ID <= 9", format="table")["results"] == totals(9)


def test_a_passing_failure_costs_neither_the_rows_nor_the_condition(
    erp, stack, wire, sign_in, clock
):
    add_numbers(erp, 4000, seconds_per_row=SLOW)
    ana = sign_in()
    cursor = ask(ana, "Numbers", PUSHED)["nextCursor"]
    wire.fail("/Numbers", 500, skip=2, times=3)
    run_workers(stack)

    assert rows(ana, "Numbers", PUSHED, cursor=cursor) == totals(2000)
    assert clock.in_erp < 1.15 * 2000 * SLOW


@pytest.mark.parametrize("count", [10, 700])
def test_a_column_that_the_question_does_not_read_cannot_fail_it(
    erp, stack, wire, sign_in, clock, count
):
    add_kinds(erp, count)
    ana, age = sign_in(), HOUR if count == 10 else {}
    wire.fail(names_kind, 500, times=None)
    reply = step(ana, **age)
    run_workers(stack)

    answer = reply if reply["complete"] else step(ana, reply["nextCursor"])
    assert answer["results"] == totals(count)


def test_a_scan_that_drops_columns_no_longer_serves_who_joined_it(erp, sign_in, clock, monkeypatch):
    add_kinds(erp, 600)
    ana, sql = sign_in(), "SELECT count(Kind) FROM inquiry"
    step(ana, **HOUR)
    monkeypatch.setattr(reader, "MAX_SPARE_BYTES", 100)
    clock.advance(200)  # No worker comes, so the next call reads on.
    erp["Numbers"].seconds_per_row = 0

    assert rows(ana, "Numbers", sql) == [[600]]


def test_rows_of_a_filter_that_the_server_may_round_serve_no_other(erp, analyst):
    add_numbers(erp, 10)
    step(analyst, filterExpression="Amount gt 2.249", **HOUR)

    answer = ask(analyst, "Numbers", f"{TOTALS} WHERE Amount >= 2.25", **HOUR)

    assert not answer["sources"][0].get("reused")


def test_the_licences_limit_is_told_as_such_wherever_it_is_met(erp, stack, wire, sign_in, clock):
    add_numbers(erp, 2000, seconds_per_row=SLOW)
    ana = sign_in()
    step(ana, filterExpression="ID le 5")
    cursor = ask(ana, "Numbers", PUSHED)["nextCursor"]
    wire.fail("/Numbers", LOGIN_LIMIT, times=None)
    wire.requests.clear()
    run_workers(stack)

    in_worker = refused(ana, "Numbers", PUSHED, cursor=cursor)
    in_call = refused(ana, "Numbers", PUSHED)
    assert all("$filter" in seen.query for seen in wire.seen("/Numbers"))
    on_reuse = refused(ana, "Numbers", TOTALS, filterExpression="ID le 5", **HOUR)

    assert in_call["error"] == "api_login_limit"
    for key in ("error", "problem", "actionRequired"):
        assert in_worker[key] == in_call[key] == on_reuse[key]
