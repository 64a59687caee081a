"""Where Acumatica does not keep its books as askgate reads them, no figure is given."""

from datetime import date
from decimal import Decimal

import pytest

from askgate_sandbox.history import SMALL, chart
from tests.books.asking import BANK, LAST_MONTH, TINY, buckets, column, journal

pytestmark = pytest.mark.usefixtures("same_process")
SLOW = pytest.mark.slow


@pytest.fixture
def erp_company():
    return TINY


def of(erp, code, test=lambda row: True):
    (number,) = (row["AccountID"] for row in erp.dac["Account"].rows if row["AccountCD"] == code)
    return lambda row: row["AccountID"] == number and test(row)


def is_type(code, field="DocType"):
    return lambda row: row[field] == code


def negated(name):
    return {name: lambda row: -row[name]}


def early(row):
    """A balance in the year's first period that the next row does not take up."""
    still = {"FinPtdDebit": 0, "FinPtdCredit": 0, "FinBegBalance": 9, "FinYtdBalance": 9}
    return {**row, **still, "FinPeriodID": "202501"}


def credit_balances_are_negative(erp):
    erp.dac["GLHistory"].update(of(erp, chart.CAPITAL), **negated("FinYtdBalance"))


def income_is_typed_as_expense(erp):
    erp.dac["Account"].update(of(erp, chart.SALES), Type="E")


def an_opening_balance_is_wrong(erp):
    first = of(erp, chart.CAPITAL)
    erp.dac["GLHistory"].edit(lambda rows: [*rows, *(early(r) for r in rows if first(r))])


def a_quiet_account_loses_its_row(erp):
    erp.dac["GLHistory"].delete(of(erp, chart.LEASE_DEPOSITS))


def a_new_year_has_no_retained_earnings(erp):
    erp.dac["GLHistory"].delete(of(erp, chart.RETAINED_EARNINGS))


def net_income_runs_on_over_the_year_end(erp):
    later = of(erp, chart.NET_INCOME, lambda row: row["FinPeriodID"] > "2026")
    carried = {
        name: lambda r, name=name: r[name] + 500 for name in ("FinBegBalance", "FinYtdBalance")
    }
    erp.dac["GLHistory"].update(later, **carried)


def two_accounts_that_offset_are_hidden(erp):
    erp.dac.serves_preferences = True
    erp.users["ana"].hidden_accounts |= {chart.WAGES, BANK}


def a_credit_memo_is_stored_negative(erp):
    erp.dac["ARRegister"].update(is_type("CRM"), **negated("OrigDocAmt"), **negated("DocBal"))


def a_void_is_stored_positive(erp):
    erp.dac["ARAdjust"].update(is_type("RPM", "AdjgDocType"), **negated("AdjAmt"))


def a_void_takes_its_payments_period(erp):
    erp.dac["ARAdjust"].update(is_type("RPM", "AdjgDocType"), AdjgFinPeriodID="202603")
    erp.dac["ARRegister"].update(is_type("RPM"), FinPeriodID="202603")


def a_void_leaves_the_invoice_closed(erp):
    erp.dac["ARRegister"].update(is_type("INV"), ClosedFinPeriodID="202603", DocBal=0)


BREAKS = [
    pytest.param(income_is_typed_as_expense, "income_statement", "2026", "Each acc", marks=SLOW),
    (a_quiet_account_loses_its_row, "balance_sheet", "2026-05", "Assets equal liabilities"),
    *(
        pytest.param(*case, marks=SLOW)
        for case in (
            (credit_balances_are_negative, "trial_balance", "2026-05", "Debit balances equal"),
            (an_opening_balance_is_wrong, "trial_balance", "2025-01..2026-05", "At the beginning"),
            (a_new_year_has_no_retained_earnings, "balance_sheet", "2026-01", "Assets equal"),
            (net_income_runs_on_over_the_year_end, "balance_sheet", "2026-05", "Net income equals"),
            (a_quiet_account_loses_its_row, "reconciliation", "2026-05", "Debit balances equal"),
            (two_accounts_that_offset_are_hidden, "income_statement", "2026", "Net income equals"),
            (a_credit_memo_is_stored_negative, "ar_aging", "2026-04", "subledger's history"),
            (a_credit_memo_is_stored_negative, "ar_aging", "2026-07-31", "subledger's history"),
            (a_void_is_stored_positive, "ar_aging", "2026-05", "subledger's history"),
            (a_void_leaves_the_invoice_closed, "ar_aging", "2026-05", "subledger's history"),
            (a_void_leaves_the_invoice_closed, "ar_aging", "2026-08-31", "open balances"),
        )
    ),
    (a_void_takes_its_payments_period, "ar_aging", "2026-04", "subledger's history"),
]


@pytest.mark.parametrize(("break_rule", "statement", "time", "test"), BREAKS)
def test_a_broken_rule_withholds_the_figures(erp, books, break_rule, statement, time, test):
    break_rule(erp)

    refusal = books.refusal(statement, **{"date" if len(time) == 10 else "periods": time})

    assert (refusal["error"], refusal["warnings"][0]["code"]) == ("misleading_total", "tie_out")
    assert [t for t in refusal["tieOuts"] if test in t["name"] and not t["agrees"]]
    assert not {"results", "totals"} & refusal.keys()


@SLOW
def test_the_same_books_unbroken_tie_out(books):
    sheet = books("balance_sheet", "2026-01", compare="previous_period")
    aging = books("ar_aging", "2026-04..2026-05", by="period")

    assert column(sheet, "amount") == {
        BANK: 5200,
        chart.LEASE_DEPOSITS: 300,
        chart.CAPITAL: 5000,
        chart.RETAINED_EARNINGS: 500,
    }
    assert column(sheet, "change") == {chart.RETAINED_EARNINGS: 500, chart.NET_INCOME: -500}
    # The invoice is paid in July, and 88 days late at the end of August, once that is voided.
    assert [(r["period"], r["current"], r["days61To90"]) for r in aging["results"]] == [
        ("2026-04", -70, 0),
        ("2026-05", -70, 1000),
    ]
    assert aging["totals"]["balance"] == 930
    assert all(each["agrees"] for each in sheet["tieOuts"] + aging["tieOuts"])


@SLOW
def test_accepting_gives_the_figures_marked(erp, books):
    a_quiet_account_loses_its_row(erp)

    answer = books("balance_sheet", "2026-05", accept="tie_out")

    assert answer["totals"]["liabilities"] - answer["totals"]["assets"] == 300
    assert [warning["code"] for warning in answer["warnings"]] == ["tie_out"]


@SLOW
def test_a_posting_between_two_tables_is_met_by_reading_again(erp, wire, books):
    erp.dac["ARHistory"].update(lambda row: True, FinYtdBalance=1)
    wire.before("ARRegister", lambda: erp.dac["ARHistory"].edit(lambda rows: right), skip=1)
    right = type(erp)(erp.url, company=TINY).dac["ARHistory"].rows

    answer = books("ar_aging", "2026-05", by="document")

    assert column(answer, "balance", "docType") == {"INV": 1000, "CRM": -70}
    assert len(wire.seen("ARHistory")) == 2


@SLOW
def test_an_unknown_type_is_refused_until_the_operator_declares_it(erp, open_books, tmp_path):
    erp.dac["ARRegister"].update(is_type("CRM"), DocType="XYZ")
    refusal = open_books().refusal("ar_aging", "2026-05", accept="tie_out")
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "signs.yaml").write_text(
        """
        system: acumatica
        datasets:
          - name: ar_documents
            fields:
              - name: sign
                expression: CASE DocType WHEN 'INV' THEN 1 WHEN 'XYZ' THEN -1 WHEN 'PMT' THEN -1
                  WHEN 'RPM' THEN -1 END
        """
    )

    answer = open_books(TOOLSETS_DIR=str(tmp_path))("ar_aging", "2026-05")

    assert (refusal["error"], refusal["documentTypes"]) == ("unknown_document_type", ["XYZ"])
    assert sorted(buckets(answer).values()) == [-70, 1000]


@SLOW
def test_a_difference_is_traced_as_far_as_the_journal_explains_it(erp, books):
    erp.post(journal(date(2026, 7, 9), chart.BAD_DEBTS, chart.RECEIVABLES, "12.50"))
    erp.dac["ARHistory"].update(lambda row: True, FinYtdDeposits=3)

    answer = books("reconciliation", "2026-05")

    (row,) = answer["results"]
    assert (row["subledgerBalance"], row["ledgerBalance"]) == (927, Decimal("917.5"))
    assert [(c["cause"], c["amount"], c["period"]) for c in row["causes"]] == [
        ("Posted outside the subledger", Decimal("-12.5"), "2026-04"),
        ("Unexplained", 3, None),
    ]
    assert [t["difference"] for t in answer["tieOuts"] if not t["agrees"]] == [row["difference"]]


@SLOW
def test_a_branch_that_balances_only_with_the_others_is_a_finding(erp, books):
    (west,) = (row["BranchID"] for row in erp.dac["Branch"].rows if row["BranchCD"] == "WEST")
    erp.dac["GLHistory"].update(of(erp, chart.LEASE_DEPOSITS), BranchID=west)

    answer = books("balance_sheet", "2026-05", branch="EAST")

    assert [t["difference"] for t in answer["tieOuts"] if t.get("finding")] == [300]


@SLOW
@pytest.mark.parametrize("is_named", [False, True])
def test_net_income_is_found_without_the_history(erp, wire, open_books, is_named):
    erp.dac.serves_preferences = not is_named
    books = open_books(ACUMATICA_NET_INCOME_ACCOUNT=chart.NET_INCOME * is_named)

    assert books("income_statement", "2026")["totals"]["netIncome"] == 680
    assert len(wire.seen("GLHistory")) == 1


@SLOW
def test_a_named_branch_lacks_the_rows_of_one_that_is_not_listed(erp, books):
    erp.post(journal(date(2026, 6, 2), chart.RENT, chart.BANK_OF["WEST"], 77, branch="WEST"))
    erp.dac["Branch"].delete(lambda row: row["BranchCD"] != "EAST")

    answer = books("income_statement", "2026", branch="EAST")

    assert (answer["branches"], answer["totals"]["netIncome"]) == ("EAST", 680)
    assert "Any subaccount that this user may not see" in answer["basis"]


@SLOW
def test_bills_without_their_due_dates_are_not_given_as_current(erp, books):
    erp.company = SMALL
    erp.dac["APInvoice"].delete(is_type("INV"))

    refusal = books.refusal("ap_aging", LAST_MONTH)

    assert [t["name"] for t in refusal["tieOuts"] if not t["agrees"] and not t.get("finding")] == [
        "Each open bill is in the table of due dates"
    ]


@SLOW
def test_an_aging_says_when_its_day_is_still_to_come(books):
    assert "still to come" in books("ar_aging", date="2999-01-01")["basis"]


@SLOW
def test_a_third_decimal_is_kept_where_only_some_columns_have_one(erp, books):
    for _ in range(2):
        erp.post(journal(date(2026, 7, 9), chart.RENT, BANK, "0.005"))
    erp.post(journal(date(2026, 7, 9), chart.WAGES, chart.RENT, "0.004"))

    answer = books("trial_balance", "2026-04")

    assert column(answer, "ending")[chart.RENT] == Decimal("0.006")
    assert answer["totals"] == {"debit": Decimal("0.014"), "credit": Decimal("0.014")}
