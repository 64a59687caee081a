"""SQL as an assistant writes it on the books' own tables: each slip, beside its sound twin."""

import json
from datetime import date

import pytest

from askgate_sandbox.acumatica.books.masters import BRANCH_IDS
from askgate_sandbox.history import SMALL, chart
from tests.books.asking import BANK, TINY, journal
from tests.support.acumatica import ANALYZE

pytestmark = pytest.mark.usefixtures("same_process")

HISTORY = "books_GLHistory h JOIN books_Account a USING (AccountID) WHERE BalanceType = 'A'"
YEAR = f"{HISTORY} AND FinPeriodID BETWEEN 202601 AND 202612"
NET = "sum(FinPtdCredit - FinPtdDebit)"
LATEST = (
    "(FROM books_GLHistory WHERE BalanceType = 'A' AND FinPeriodID <= 202612 QUALIFY row_number() "
    "OVER (PARTITION BY LedgerID, BranchID, AccountID, SubID ORDER BY FinPeriodID DESC) = 1) "
    "JOIN books_Account USING (AccountID)"
)
CURRENT = f"{LATEST} WHERE (Type IN ('A', 'L') OR FinPeriodID > 202600)"
SIGNED = "if(Type IN ('A', 'E'), 1, -1) * FinYtdBalance"
OWED = "sum(if(DocType IN ('CRM', 'PMT', 'PPM', 'RPM', 'SMB'), -1, 1) * OrigDocAmt)"
LINES = "books_GLTran JOIN books_Account USING (AccountID)"
WAGES = f"{LINES} WHERE AccountCD = '{chart.WAGES}'"


def of_types(*types):
    return f"sum(FinYtdBalance) FILTER (Type IN ({', '.join(map(repr, types))}))"


def last_rows_by(keys):
    return (
        f"SELECT sum(FinYtdBalance) FROM books_GLHistory JOIN (SELECT {keys}, max(FinPeriodID) AS "
        f"FinPeriodID FROM books_GLHistory GROUP BY ALL) USING ({keys}, FinPeriodID) "
        "WHERE BalanceType = 'A' AND AccountKind = 'Asset'"
    )


# A sound question has its answer. A slip has its codes, with a ! if the answer is withheld.
EXPECTED = {
    "net income": {
        f"SELECT {NET} FROM {YEAR} AND Type IN ('I', 'E')": 680,
        f"SELECT {NET} FROM {YEAR} AND IsYtdNetIncome": 680,
        f"SELECT {NET} FROM {YEAR} AND NOT IsYtdNetIncome": 0,
        f"SELECT {NET} FROM {YEAR} AND AccountCD >= '30000'": "!repeated_value",
        "SELECT sum(FinPtdDebit) FROM books_GLHistory WHERE BalanceType = 'A'": "!repeated_value",
        "SELECT sum(FinPtdDebit) FROM books_GLHistory WHERE BalanceType = 'A' AND AccountID IN "
        "(SELECT AccountID FROM books_Account WHERE NOT IsYtdNetIncome)": 9920,
        f"SELECT sum(if(IsYtdNetIncome, 1, -1) * (FinPtdCredit - FinPtdDebit)) FROM {YEAR} "
        "AND (IsYtdNetIncome OR Type IN ('I', 'E'))": 0,
        f"SELECT sum(n) FROM (SELECT {NET} AS n FROM {HISTORY} GROUP BY Type)": (
            "!repeated_value repeated_value"
        ),
        f"SELECT sum(n) FROM (SELECT {NET} AS n FROM {HISTORY} AND NOT IsYtdNetIncome "
        "GROUP BY Type)": 0,
    },
    "balances": {
        f"SELECT {of_types('A')} FROM {CURRENT}": 6180,
        f"SELECT {of_types('L')} FROM {CURRENT}": 6180,
        f"SELECT {of_types('L')} + {of_types('I')} - {of_types('E')} FROM {CURRENT}": (
            "repeated_value"
        ),
        f"SELECT {of_types('I')} - {of_types('E')} FROM {CURRENT}": 680,
        f"SELECT {of_types('I', 'E')} FROM {CURRENT}": "!opposite_types",
        f"SELECT sum({SIGNED}) FROM {CURRENT}": "!repeated_value",
        f"SELECT sum({SIGNED}) FROM {CURRENT} AND NOT IsYtdNetIncome": 0,
        f"SELECT {of_types('I')} FROM {LATEST}": "closed_year",
        f"SELECT {of_types('A')} FROM {YEAR}": "!balance_over_time",
        f"SELECT {of_types('A')} FROM {HISTORY} AND FinPeriodID = 202605": "quiet_periods",
        f"SELECT {of_types('E')} FROM {HISTORY} AND FinPeriodID = 202603": 250,
        last_rows_by("LedgerID, BranchID, AccountID, SubID"): 6180,
        "SELECT sum(FinYtdBalance) FROM books_ARHistory": "!balance_over_time",
    },
    "debits and credits": {
        f"SELECT sum(FinPtdCredit) FROM {YEAR} AND Type = 'I'": "sides_not_netted",
        f"SELECT {NET} FROM {YEAR} AND Type = 'I'": 930,
        f"SELECT sum(FinPtdCredit) - sum(FinPtdDebit) FROM {YEAR} AND Type = 'I'": 930,
        f"SELECT sum(FinPtdCredit + FinPtdDebit) FROM {YEAR} AND Type = 'I'": "sides_not_netted",
        f"SELECT sum(if(Type = 'I', FinPtdCredit, -FinPtdDebit)) FROM {YEAR} "
        "AND Type IN ('I', 'E')": "sides_not_netted",
        f"SELECT sum(CreditAmt) FROM {LINES} WHERE Posted AND Type = 'I'": "sides_not_netted",
        f"SELECT sum(DebitAmt) + sum(CreditAmt) FROM {LINES} WHERE Posted AND IsCashAccount": (
            "sides_not_netted"
        ),
        "SELECT sum(DebitAmt), sum(CreditAmt) FROM books_GLTran WHERE Posted": 9920,
    },
    "documents": {
        f"SELECT sum(DebitAmt - CreditAmt) FROM {WAGES}": "unreleased_documents",
        f"SELECT sum(DebitAmt - CreditAmt) FROM {WAGES} AND Released": "unreleased_documents",
        f"SELECT sum(DebitAmt - CreditAmt) FROM {WAGES} AND Posted": 250,
        f"SELECT {OWED} FROM books_ARRegister WHERE Released": 930,
        f"SELECT {OWED} FROM books_ARRegister WHERE Released AND NOT Voided": "reversal_split",
        "SELECT sum(OrigDocAmt) FROM books_ARRegister WHERE DocType = 'PMT'": "reversal_split",
        "SELECT sum(OrigDocAmt) FROM books_ARRegister WHERE DocType IN ('PMT', 'RPM')": 0,
        "SELECT sum(if(DocType IN ('INV', 'VRF'), DocBal, -DocBal)) FROM books_ARRegister": 930,
        "SELECT sum(DocBal) FROM books_ARRegister WHERE Released": "!opposite_types",
        "SELECT sum(TranAmt) FROM books_ARTran WHERE Released": "!opposite_types",
        "SELECT sum(if(DrCr = 'C', TranAmt, -TranAmt)) FROM books_ARTran WHERE Released": 930,
    },
}


@pytest.fixture
def erp_company():
    return TINY.after(
        journal(date(2026, 6, 2), chart.WAGES, BANK, 11, stage="unposted"),
        journal(date(2026, 6, 3), chart.WAGES, BANK, 13, stage="on hold"),
    )


def outcome(books, sql, **arguments):
    """The answer's first figure, or else the codes of its warnings."""
    reply = json.loads(books.client.text(ANALYZE, sql=sql, format="table", **arguments)[0])
    codes = {"!" * each.get("proven", False) + each["code"] for each in reply.get("warnings", ())}
    return " ".join(sorted(codes)) or reply.get("results", [[reply]])[0][0]


@pytest.mark.parametrize(
    "topic", ["net income", *(pytest.param(t, marks=pytest.mark.slow) for t in [*EXPECTED][1:])]
)
def test_a_slip_is_withheld_or_warned_of_and_its_twin_is_answered(books, topic):
    found = {sql: outcome(books, sql) for sql in EXPECTED[topic]}

    assert found == EXPECTED[topic]


@pytest.mark.slow
def test_one_last_period_for_an_account_does_not_stand_for_all_its_branches(erp, books):
    erp.company = TINY.after(journal(date(2025, 6, 1), BANK, chart.CAPITAL, 70, branch="WEST"))

    assert outcome(books, last_rows_by("AccountID")) == "quiet_periods"
    assert outcome(books, last_rows_by("BranchID, AccountID, SubID")) == 6250


@pytest.mark.slow
def test_net_income_is_doubted_where_its_account_or_the_types_cannot_be_read(wire, books):
    sql = "SELECT sum(FinPtdDebit) FROM books_GLHistory WHERE FinPeriodID = 202603"

    wire.fail("AccountByAccountID/Type", 400, times=None)
    assert outcome(books, sql) == "repeated_value"
    wire.fail("AccountByAccountID", 403, times=None)
    assert outcome(books, sql) == "not_checked"


@pytest.mark.slow
def test_a_masked_field_is_not_shown_by_a_column_that_is_worked_out_from_it(open_books):
    client = open_books(REDACT_PATTERNS="Type").client

    refusal = client.refusal(ANALYZE, sql="SELECT AccountKind FROM books_GLHistory")

    assert refusal["error"] == "masked_column"


@pytest.mark.slow
def test_a_dataset_does_not_launder_net_income(books):
    sql = "SELECT FinPeriodID, FinPtdDebit FROM books_GLHistory WHERE BalanceType = 'A'"
    tables = {"d": {"dataset": books.client.call(ANALYZE, sql=sql, format="dataset")["dataset"]}}
    total = "SELECT sum(FinPtdDebit) FROM d"

    assert "!repeated_value" in outcome(books, total, tables=tables)
    assert outcome(books, f"{total} GROUP BY FinPeriodID", tables=tables) == "meaning_dropped"


@pytest.mark.slow
def test_documents_in_different_base_currencies_are_not_added(erp, books):
    erp.dac["Branch"].update(lambda row: row["BranchCD"] == "WEST", BaseCuryID="CAD")
    west = books.client.call(ANALYZE, sql="FROM books_Branch WHERE BranchCD = 'WEST'")["results"]
    erp.dac["ARRegister"].update(lambda row: row["DocType"] == "CRM", BranchID=west[0]["BranchID"])
    sql = f"SELECT {OWED} AS owed FROM books_ARRegister WHERE Released"

    assert outcome(books, sql) == "!mixed_currencies"
    assert outcome(books, f"{sql} GROUP BY BranchID ORDER BY BranchID") == 1000


@pytest.mark.slow
def test_a_total_is_doubted_where_the_branches_currencies_cannot_be_read(wire, books):
    wire.fail("BranchByBranchID", 403, times=None)

    assert outcome(books, f"SELECT {OWED} FROM books_ARRegister WHERE Released") == "not_checked"


def codes(books, sql, **arguments):
    found = outcome(books, sql, **arguments)
    return found if isinstance(found, str) else None


@pytest.mark.parametrize(
    "total",
    [
        "sum(AdjAmt) FROM books_ARAdjust WHERE Released",
        *(
            pytest.param(total, marks=pytest.mark.slow)
            for total in (
                "sum(AdjAmt) FROM books_APAdjust WHERE Released",
                "sum(if(InvtMult = 1, TranCost, -TranCost)) FROM books_INTran WHERE Released",
                "sum(FinYtdCost) FROM (FROM books_INItemCostHist QUALIFY row_number() OVER ("
                "PARTITION BY InventoryID, CostSubItemID, CostSiteID, AccountID, SubID "
                "ORDER BY FinPeriodID DESC) = 1)",
            )
        ),
    ],
)
def test_applications_and_stock_in_different_base_currencies_are_not_added(erp, books, total):
    erp.company = SMALL
    assert codes(books, f"SELECT {total}") is None

    (west,) = (row["BranchID"] for row in erp.dac["Branch"].rows if row["BranchCD"] == "WEST")
    for table in ("Branch", "INSite"):
        erp.dac[table].update(lambda row: row["BranchID"] == west, BaseCuryID="CAD")

    assert codes(books, f"SELECT {total}", maxAgeSeconds=0) == "!mixed_currencies"
    assert codes(books, f"SELECT {total} GROUP BY BranchCurrency") is None


STOCK_MOVED = "sum(if(InvtMult = 1, TranCost, -TranCost)) FROM books_INTran WHERE Released"


def test_stock_is_totalled_by_warehouse_where_its_currency_cannot_be_read(erp, wire, books):
    erp.company = SMALL
    wire.fail("BaseCuryID", 400, times=None)

    assert outcome(books, f"SELECT {STOCK_MOVED} GROUP BY SiteID") == "not_checked"


def test_a_total_is_doubted_where_some_of_its_rows_have_no_currency(erp, books):
    erp.company = SMALL
    erp.dac["INSite"].update(lambda row: row["BranchID"] == BRANCH_IDS["WEST"], BaseCuryID=None)

    assert outcome(books, f"SELECT {STOCK_MOVED}") == "not_checked"
    assert codes(books, f"SELECT {STOCK_MOVED} AND BranchCurrency = 'USD'") is None


def payable(kind, number, amount, **fields):
    return {
        "DocType": kind,
        "RefNbr": number,
        "OrigDocAmt": amount,
        "DocBal": amount,
        "VendorID": 1,
        "BranchID": BRANCH_IDS["EAST"],
        "FinPeriodID": "202603",
        "Released": True,
        "Prebooked": False,
        "Voided": False,
        **fields,
    }


BILLS = "SELECT sum(OrigDocAmt) FROM books_APRegister WHERE DocType = 'INV'"
BOOKED = "(Released OR Prebooked AND NOT Voided)"


@pytest.mark.slow
def test_a_total_of_released_bills_says_that_it_lacks_pre_released_ones(erp, books):
    erp.dac["APRegister"].insert(
        payable("INV", "1", 100),
        payable("INV", "2", 20, Released=False, Prebooked=True),
        payable("INV", "3", 3, VendorID=2),
        payable("INV", "4", 4, VendorID=2, Prebooked=True),
        payable("INV", "5", 5000, VendorID=2, Released=False, Prebooked=True, Voided=True),
        payable("INV", "6", 6000, VendorID=3, Released=False),
    )
    expected = {
        f"{BILLS} AND Released": "prereleased_left_out",
        f"{BILLS} AND Released AND NOT Prebooked": 103,
        f"{BILLS} AND Released AND VendorID = 2": 7,
        f"{BILLS} AND Released AND VendorID + 0 = 2": 7,
        f"{BILLS} AND {BOOKED}": 127,
        f"{BILLS} AND VendorID = 1": 120,
        f"{BILLS} AND VendorID = 1 GROUP BY Released ORDER BY Released": 20,
        f"{BILLS} AND NOT Voided": "unreleased_documents",
        f"{BILLS} AND NOT Voided GROUP BY VendorID": "unreleased_documents",
        f"{BILLS} AND VendorID = 2": "reversal_split unreleased_documents",
        f"{BILLS} AND VendorID = 3 AND NOT IsPrepaymentRequest": "unreleased_documents",
        "SELECT sum(OrigDocAmt) FILTER (Released) FROM books_APRegister": "prereleased_left_out",
        "SELECT sum(if(Released, DocBal, 0)) FROM books_APRegister": "prereleased_left_out",
    }

    def filtered(text):
        tables = {"t": {"booksTable": "APRegister", "filterExpression": text}}
        return outcome(books, "SELECT sum(DocBal) FROM t", tables=tables)

    assert {sql: outcome(books, sql) for sql in expected} == expected
    assert filtered("Released eq true") == "prereleased_left_out"
    assert filtered("Released eq true or (Prebooked eq true and Voided eq false)") == 127
    for sql in (f"{BILLS} AND Released", f"{BILLS} AND NOT Voided"):
        (warning,) = books.client.call(ANALYZE, sql=sql)["warnings"]
        assert "Released OR (Prebooked AND NOT Voided)" in warning["remedy"]


@pytest.mark.slow
def test_a_total_says_that_it_counts_prepayment_requests(erp, books, open_books):
    request = payable("PPM", "1", 30)
    erp.dac["APRegister"].insert(
        payable("INV", "1", 100), request, payable("PPM", "2", 8, VendorID=2)
    )
    erp.dac["APInvoice"].insert(request, payable("INV", "1", 100), payable("INV", "2", 1))
    owed = (
        "SELECT sum(if(DocType = 'PPM', -1, 1) * OrigDocAmt) FROM books_APRegister WHERE Released"
    )
    expected = {
        owed: "unlike_types",
        f"{owed} AND DocType = 'PPM' AND VendorID = 1": "unlike_types",
        f"{owed} AND NOT IsPrepaymentRequest": 92,
        f"{owed} AND IsPrepaymentRequest": -30,
        f"{owed} AND VendorID = 2": -8,
        f"{owed} AND DocType = 'INV'": 100,
    }

    assert {sql: outcome(books, sql) for sql in expected} == expected
    assert outcome(open_books(REDACT_PATTERNS="RefNbr"), owed) == "not_checked"
