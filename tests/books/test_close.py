"""A close under default settings: the limit on requests, kept rows and the background worker."""

from datetime import date

import pytest

from askgate_sandbox.history import chart
from tests.analysis.scanning import run_workers
from tests.books.asking import STATEMENT, TINY, Books, journal

pytestmark = [pytest.mark.exhaustive, pytest.mark.usefixtures("same_process", "clock")]
# As the prompt asks for them.
CLOSE = {
    "trial_balance": None,
    "income_statement": "budget",
    "balance_sheet": "previous_period",
    **dict.fromkeys(("ar_aging", "ap_aging", "reconciliation")),
}


@pytest.fixture
def erp_company():
    return TINY.after(journal(date(2026, 7, 9), chart.BAD_DEBTS, chart.RECEIVABLES, 12))


def test_a_close_waits_out_the_limit_and_reads_each_table_once(connect, wire, clock):
    books = Books(connect("ana", ACUMATICA_BOOKS="*"))

    answers = [
        books(name, "2026-05", compare=compare, maxAgeSeconds=3600)
        for name, compare in CLOSE.items()
    ]

    assert [answer["statement"] for answer in answers] == list(CLOSE)
    assert clock.spent > 0
    read = [s["name"] for a in answers for s in a["sources"] if not s.get("reused")]
    assert sorted(read) == sorted(set(read))
    assert ["were kept" in answer["basis"] for answer in answers[:2]] == [False, True]


def test_a_first_reconciliation_takes_twelve_requests_and_waits_for_its_causes(
    connect, wire, clock
):
    books = Books(connect("ana", ACUMATICA_BOOKS="*", ACUMATICA_MAX_PER_MINUTE="11"))

    (row,) = books("reconciliation", "2026-05")["results"]

    assert [cause["cause"] for cause in row["causes"]] == ["Posted outside the subledger"]
    # Eleven were spent when only the journal was left. After the wait, nothing had to be found.
    assert len(wire.seen("/dac/")) == 11 + 10


def test_a_worker_reads_on_where_the_limit_stopped_a_statement(stack, wire, sign_in, clock):
    ana = sign_in(ACUMATICA_BOOKS="*", ACUMATICA_MAX_PER_MINUTE="6")
    asked = {"statement": "balance_sheet", "periods": "2026-05"}

    progress = ana.call(STATEMENT, **asked)
    run_workers(stack)
    by_worker = wire.seen("IsAdjustment")
    clock.advance(60)
    answer = ana.call(STATEMENT, **asked, cursor=progress["nextCursor"])

    assert (progress["complete"], progress["inBackground"]) == (False, True)
    assert by_worker == wire.seen("IsAdjustment") != []
    assert answer["totals"] == {"assets": 6168, "liabilities": 6168}
