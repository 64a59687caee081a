import errno
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from starlette.responses import JSONResponse

from askgate_sql.scans import background, reader, worker
from askgate_sql.scans.kept_rows import KeptRows
from askgate_sql.snapshots.store import StoredFile
from tests.analysis.asking import add_numbers, ask, refused
from tests.analysis.scanning import TOTALS, run_workers, step, totals
from tests.support.acumatica import ANALYZE, CLEAR, RUN

SLOW = 0.044

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("same_process")]


class Killed(BaseException):
    """Nothing catches this, as nothing outlives Lambda's SIGKILL."""


@pytest.fixture
def waiting(erp, sign_in, clock):
    """A client, and the cursor of its scan of 2,000 slow rows, whose worker has yet to start."""
    add_numbers(erp, 2000, seconds_per_row=SLOW)
    ana = sign_in()
    return ana, step(ana)["nextCursor"]


def failure(client, cursor):
    return refused(client, "Numbers", TOTALS, cursor=cursor)


def test_a_scan_outlasts_a_worker_and_a_token_with_no_further_call(
    erp, stack, sign_in, clock, log, monkeypatch
):
    # A worker stops two leases before its end, which is here after 100 seconds.
    monkeypatch.setattr(worker, "_LEASE_SECONDS", 400)
    erp.identity.token_seconds = 400
    add_numbers(erp, 4000, seconds_per_row=SLOW)
    ana = sign_in(ACUMATICA_GI_COUNT="true")

    progress = step(ana)
    clock.advance(300)
    invocations = run_workers(stack)
    ana.renew()
    answer = step(ana, progress["nextCursor"])

    assert (progress["complete"], progress["inBackground"]) == (False, True)
    assert progress["rowsPerSecond"] == pytest.approx(1 / SLOW, rel=0.1)
    assert progress["estimatedSecondsLeft"] == pytest.approx(
        (4000 - progress["rowsScanned"]) * SLOW, rel=0.1
    )
    assert "maxAgeSeconds" in progress["actionRequired"]
    assert answer["results"] == totals(4000)
    assert invocations == 2
    assert clock.in_erp < 1.15 * 4000 * SLOW
    assert [(e["user"], e["outcome"]) for e in log if e["message"] == "background_scan"] == [
        ("ana", "ok")
    ]


def test_a_worker_fetches_a_scans_file_once_for_all_its_turns(stack, waiting, monkeypatch):
    fetched, download = [], StoredFile.download
    monkeypatch.setattr(StoredFile, "download", lambda *each: fetched.append(download(*each)))

    run_workers(stack)

    assert len(fetched) == 1
    assert step(*waiting)["results"] == totals(2000)


def test_rows_that_do_not_fit_on_a_workers_disk_are_too_many(stack, waiting, monkeypatch):
    def without_room(stored, file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(StoredFile, "download", without_room)

    run_workers(stack)

    assert failure(*waiting)["error"] == "too_many_rows"


def test_many_turns_of_few_rows_do_not_bloat_the_file(stack, waiting, monkeypatch):
    sizes, upload = [], StoredFile.upload

    def measured(stored, file, **options):
        sizes.append(file.seek(0, os.SEEK_END))
        upload(stored, file, **options)

    monkeypatch.setattr(StoredFile, "upload", measured)
    monkeypatch.setattr(reader, "_SLACK_BYTES", 400_000)

    run_workers(stack)

    assert step(*waiting)["results"] == totals(2000)
    assert len(sizes) > 3
    assert max(sizes) < 600_000


def test_a_background_scan_serves_follow_ups_on_other_columns(erp, wire, stack, sign_in, clock):
    rows = [(n, f"{n}.25", "AB"[n % 2], "9.00") for n in range(1, 701)]
    columns = {"ID": "Int32", "Amount": "Decimal", "Kind": "String", "Salary": "Decimal"}
    erp.add_inquiry("Numbers", columns, rows, seconds_per_row=SLOW)
    ana = sign_in()
    cursor = step(ana, maxAgeSeconds=600)["nextCursor"]
    run_workers(stack)

    assert step(ana, cursor)["results"] == totals(700)
    follow_up = ask(ana, "Numbers", "SELECT count(DISTINCT Kind) n FROM inquiry", maxAgeSeconds=600)
    assert (follow_up["results"], follow_up["sources"][0]["reused"]) == ([{"n": 2}], True)
    assert wire.seen("Salary") == []


def test_the_cursor_waits_for_the_answer_as_long_as_the_call_may(stack, wire, waiting, clock):
    ana, cursor = waiting
    wire.requests.clear()
    before = clock.spent

    assert not step(ana, cursor)["complete"]
    assert 21 < clock.spent - before < 25
    assert wire.seen("/Numbers") == []

    clock.at(5, lambda: _beside_the_call(stack, clock))
    assert step(ana, cursor)["results"] == totals(2000)


def _beside_the_call(stack, clock):
    """The worker is another function, so its minutes are not the call's."""
    spent = clock.spent
    _in_a_thread(run_workers, stack)
    clock.spent = spent


def _in_a_thread(action, *arguments):
    with ThreadPoolExecutor() as pool:
        pool.submit(action, *arguments).result()


def test_asking_twice_and_invoking_twice_read_each_row_once(erp, stack, waiting, clock):
    ana, cursor = waiting
    second = step(ana)
    stack.events *= 2
    run_workers(stack)

    assert step(ana, cursor)["results"] == totals(2000)
    assert step(ana, second["nextCursor"])["results"] == totals(2000)
    assert clock.in_erp < 1.15 * 2000 * SLOW


def test_the_advice_after_a_scan_of_over_an_hour_does_not_start_it_again(stack, waiting, clock):
    ana, cursor = waiting
    clock.advance(3600)
    run_workers(stack)
    ana.renew()

    corrected = refused(ana, "Numbers", "SELECT max(ID) FROM inquiry", cursor=cursor)
    advised = re.search(r"\d+", step(ana, cursor)["followUp"])[0]

    assert "maxAgeSeconds" in corrected["actionRequired"]
    assert step(ana, maxAgeSeconds=advised)["results"] == totals(2000)


def test_a_second_worker_leaves_once_the_first_shows_life(stack, waiting, clock, monkeypatch):
    ana, cursor = waiting
    event, save, seen = stack.events[0], KeptRows.save, []

    def save_while_another_waits(kept, scan):
        if seen:
            return save(kept, scan)
        seen.append(clock.in_erp)
        clock.at(3, lambda: seen.append(save(kept, _worked_on(scan))))
        _in_a_thread(stack.invoke, *event)
        seen.append(clock.in_erp)
        return True

    monkeypatch.setattr(KeptRows, "save", save_while_another_waits)
    run_workers(stack)

    assert seen[0] == seen[2]
    assert step(ana, cursor)["results"] == totals(2000)


def _worked_on(scan):
    scan.job.worked_at = time.time()
    return scan


@pytest.mark.parametrize("retried", [True, False])
def test_a_killed_worker_is_followed_by_a_retry_or_by_the_next_call(
    stack, waiting, clock, monkeypatch, retried
):
    ana, cursor = waiting
    event, save, saves = stack.events.pop(), KeptRows.save, []

    def die_at_the_second(kept, scan):
        if saves:
            raise Killed
        saves.append(save(kept, scan))

    with monkeypatch.context() as dying:
        dying.setattr(KeptRows, "save", die_at_the_second)
        dying.setattr(worker.Lease, "release", lambda lease: None)
        with pytest.raises(Killed):
            stack.invoke(*event)
    if retried:
        stack.invoke(*event)
    else:
        clock.advance(200)
        assert step(ana, cursor)["inBackground"]
        run_workers(stack)

    assert step(ana, cursor)["results"] == totals(2000)
    assert clock.in_erp < 2000 * SLOW + 45


@pytest.mark.parametrize("how", ["revoke", "clear"])
def test_a_scan_stops_when_it_is_no_longer_wanted(stack, wire, waiting, clock, log, how):
    ana, _ = waiting
    end = {
        "revoke": lambda: ana.oauth.post("/revoke", token=ana.token),
        "clear": lambda: ana.call(CLEAR),
    }
    wire.before("/Numbers", end[how], skip=1)
    wire.requests.clear()

    run_workers(stack)

    assert len(wire.seen("/Numbers")) == 2


def test_a_scan_leaves_half_of_the_rate_limit_to_its_user(erp, stack, wire, sign_in, clock):
    add_numbers(erp, 2000)
    erp.page_size = 100
    ana = sign_in(ACUMATICA_MAX_PER_MINUTE="8")
    cursor, found = step(ana)["nextCursor"], []

    def ask_three_times():
        found.extend(ana.call(RUN, inquiryName="Numbers", topN=1)["results"] for _ in range(3))

    clock.advance(60)
    wire.before("/Numbers", ask_three_times, skip=2)
    run_workers(stack)
    clock.advance(60)

    assert len(found) == 3
    assert clock.spent > 4 * 60
    assert step(ana, cursor)["results"] == totals(2000)


def test_the_tables_of_a_join_are_read_in_turns_by_one_worker(erp, stack, sign_in, clock):
    add_numbers(erp, 900, seconds_per_row=SLOW)
    tables = {
        name: {"inquiryName": "Numbers", "filterExpression": text}
        for name, text in {"a": "ID le 800", "b": "ID gt 100"}.items()
    }
    question = {"sql": "SELECT count(*) n FROM a JOIN b USING (ID)", "tables": tables}
    ana = sign_in()
    cursor = ana.call(ANALYZE, **question)["nextCursor"]

    assert run_workers(stack) == 1
    assert ana.call(ANALYZE, **question, cursor=cursor)["results"] == [{"n": 700}]


def test_a_passing_failure_is_tried_again_and_a_lasting_one_is_told(erp, stack, wire, waiting):
    ana, cursor = waiting
    wire.fail("/Numbers", 500, skip=2, times=3)
    run_workers(stack)
    assert step(ana, cursor)["results"] == totals(2000)

    cursor = step(ana)["nextCursor"]
    wire.fail("/Numbers", 500, skip=2, times=None)
    run_workers(stack)
    assert failure(ana, cursor)["error"] == "upstream_unavailable"


def test_failures_that_outlast_a_worker_still_end_the_scan(erp, stack, wire, sign_in, clock):
    def hangs(seen):
        if is_read := seen.path.endswith("/Numbers"):
            clock.advance(85)
        return is_read

    add_numbers(erp, 900, seconds_per_row=SLOW)
    tables = {
        name: {"inquiryName": "Numbers", "filterExpression": f"ID ne {n}"}
        for n, name in enumerate("abcd")
    }
    sql = "SELECT count(*) n FROM a JOIN b USING (ID) JOIN c USING (ID) JOIN d USING (ID)"
    question = {"sql": sql, "tables": tables}
    ana = sign_in()
    cursor = ana.call(ANALYZE, **question)["nextCursor"]
    wire.fail(hangs, 500, times=None)

    assert 1 < run_workers(stack) <= 4
    assert ana.refusal(ANALYZE, **question, cursor=cursor)["error"].startswith("upstream_")


def test_rows_that_shift_in_the_background_are_read_once_and_it_is_told(erp, stack, wire, waiting):
    ana, cursor = waiting
    wire.before("/Numbers", lambda: erp["Numbers"].delete(lambda row: row["ID"] == 1), skip=5)
    run_workers(stack)

    answer = step(ana, cursor)
    (source,) = answer["sources"]
    assert (answer["results"], source["changedDuringRead"]) == (totals(2000), True)
    span = datetime.fromisoformat(source["readUntil"]) - datetime.fromisoformat(source["readAt"])
    assert span.seconds > 2000 * SLOW


def test_the_worker_passes_the_gate_and_the_users_rights(erp, stack, wire, waiting):
    ana, cursor = waiting
    wire.before("/Numbers", lambda: erp.users["ana"].denied.add("Numbers"), skip=2)
    run_workers(stack)

    assert failure(ana, cursor)["error"] == "access_denied"


def test_a_user_has_a_limit_of_scans_and_each_a_limit_of_time(stack, waiting, monkeypatch):
    ana, cursor = waiting
    monkeypatch.setattr(background, "MAX_SCANS_PER_USER", 1)
    monkeypatch.setattr(worker, "MAX_SECONDS", 40)

    other = refused(ana, "Numbers", TOTALS, filterExpression="ID gt 1")
    run_workers(stack)

    assert other["error"] == "too_many_scans"
    too_long = failure(ana, cursor)
    assert too_long["error"] == "scan_too_long"
    assert "filterExpression" in too_long["actionRequired"]


def test_without_a_worker_the_cursor_reads_on(erp, stack, sign_in, clock, aws_wire):
    add_numbers(erp, 600, seconds_per_row=SLOW)
    ana = sign_in()
    aws_wire.fail("/invocations", JSONResponse({}, 429), times=None)

    progress = step(ana)

    assert not progress["inBackground"]
    assert step(ana, progress["nextCursor"])["results"] == totals(600)


def test_neither_the_event_nor_bearer_mode_holds_a_token(erp, stack, connect, waiting):
    assert [json.dumps(sorted(event)) for _, event in stack.events] == ['["owner"]']
    stack.events.clear()

    assert not step(connect())["inBackground"]
    assert stack.events == []
