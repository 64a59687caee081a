"""Who gets the books, what is read for them, and the forms that a statement takes."""

import json
import subprocess
import sys

import pytest

from askgate_sandbox.history import SMALL, chart
from tests.books.asking import BANK, METRICS, STATEMENT, TINY, column
from tests.support.acumatica import ANALYZE
from tests.support.files import assert_snapshot
from tests.support.mcp import McpClient
from tests.support.sign_in import access_token

SLOW = pytest.mark.slow


@pytest.fixture
def erp_company():
    return TINY


def test_the_tool_and_the_prompts_are_a_snapshot(books):
    (tool,) = (each for each in books.client.tools() if each["name"] == STATEMENT)
    prompts = books.client.request("prompts/list")["prompts"]

    assert len(json.dumps(tool, separators=(",", ":"))) <= 1500
    assert_snapshot("acumatica_books", {"tool": tool, "prompts": prompts})


def test_nothing_of_the_books_exists_by_default(ana, wire):
    assert not {STATEMENT, METRICS} & {tool["name"] for tool in ana.tools()}
    tables = json.dumps({"t": {"booksTable": "GLHistory"}})
    assert ana.refusal(ANALYZE, sql="FROM t", tables=tables)["error"] == "not_exposed"
    assert "error" in ana.post("prompts/list").json()
    assert not wire.seen("/dac/")


def test_a_part_opens_only_its_own_tables_columns_metrics_and_prompts(open_books, wire):
    books = open_books(ACUMATICA_BOOKS=" Payables ")
    client = books.client

    for table in ("books_GLHistory", "books_SOOrder"):
        assert client.refusal(ANALYZE, sql=f"FROM {table}")["error"] == "not_exposed"
    assert (
        client.refusal(ANALYZE, sql="SELECT DocDesc FROM books_APRegister")["error"]
        == "invalid_sql"
    )
    assert books.refusal("ar_aging")["error"] == "not_exposed"
    assert client.refusal(METRICS, metrics="revenue")["error"] == "unknown_metric"
    assert client.request("prompts/list")["prompts"] == []
    assert not wire.seen("/dac/")


def test_a_token_from_before_the_books_does_not_read_them(stack, erp, wire):
    stack.settings = erp.settings()
    token = access_token(stack.start("OauthFunction").http(), "/mcp", "ana")
    client = McpClient(stack.start("AcumaticaFunction", ACUMATICA_BOOKS="*").http(), "/mcp", token)

    assert not {STATEMENT, METRICS} & {tool["name"] for tool in client.tools()}
    assert client.refusal(STATEMENT, statement="trial_balance")["error"] == "access_denied"
    assert client.refusal(ANALYZE, sql="FROM books_GLHistory")["error"] == "access_denied"
    assert not wire.seen("/dac/")


def test_a_prompt_takes_the_users_words_as_text(books):
    asked = {"name": "month_end_close", "arguments": {"period": " {branch}\n08 "}}

    (message,) = books.client.request("prompts/get", asked)["messages"]

    assert message["content"]["text"].startswith("Help me close {branch} 08, for all branches.")
    assert "error" in books.client.post("prompts/get", {"name": "none"}).json()


def test_an_income_statement_reads_only_its_periods_with_archived_rows(books, wire):
    answer = books("income_statement", "2026-02..2026-03", format="dataset")
    tables = json.dumps({"t": {"dataset": answer["dataset"]}})

    rows = books.client.call(ANALYZE, sql="SELECT account, amount FROM t", tables=tables)

    assert column(rows, "amount") == {chart.SALES: 930, chart.WAGES: 250}
    assert (answer["dates"], answer["periodsOpen"]) == ("2026-05-01..2026-06-30", False)
    request = wire.seen("FinBegBalance")[-1]
    assert request.query["$filter"] == (
        "FinPeriodID le '202603' and FinPeriodID ge '202602' and BalanceType eq 'A'"
    )
    assert request.headers["PX-ApiArchive"] == "SHOW"
    assert len(wire.seen("/dac/")) <= 12


@pytest.mark.parametrize(
    ("statement", "arguments", "said"),
    [
        ("balance_sheet", {"date": "2026-05-31"}, "Only an aging"),
        ("ar_aging", {"date": "2026-05"}, "one day"),
        ("ar_aging", {"by": "subaccount"}, "can go by"),
        ("trial_balance", {"compare": "budget"}, "Only income_statement"),
        *(
            pytest.param(*case, marks=SLOW)
            for case in (
                ("trial_balance", {"periods": "2026-14"}, "has no 2026-14"),
                ("trial_balance", {"periods": "2026", "branch": "east, north"}, "no branch NORTH"),
                ("balance_sheet", {"periods": "2026", "ledger": "budget"}, "cannot be made of"),
            )
        ),
    ],
)
def test_a_request_that_cannot_be_met_says_why(books, statement, arguments, said):
    refusal = books.refusal(statement, **arguments)

    assert (refusal["error"], said in refusal["problem"]) == ("invalid_arguments", True)


@SLOW
def test_base_currencies_are_never_added(erp, books):
    canadian = {"LedgerID": 99, "BaseCuryID": "CAD"}
    erp.dac["Ledger"].insert({**canadian, "LedgerCD": "CANADA", "BalanceType": "A"})
    erp.dac["Branch"].update(lambda row: row["BranchCD"] == "WEST", **canadian)

    refusal = books.refusal("balance_sheet", "2026-05")

    assert refusal["branchesByCurrency"] == {"USD": "EAST, GULF", "CAD": "WEST"}
    assert books("balance_sheet", "2026-05", branch="EAST,GULF")["currency"] == "USD"


@SLOW
def test_a_missing_right_is_named_and_costs_only_what_needs_it(erp, books):
    erp.users["ana"].denied_tables |= {"GLHistory"}

    refusal, aging = books.refusal("trial_balance", "2026-05"), books("ar_aging", "2026-05")

    assert refusal["error"] == "access_denied"
    assert "PX_Objects_GL_GLHistory" in refusal["problem"]
    assert aging["totals"]["balance"] == 930
    assert [warning["code"] for warning in aging["warnings"]] == ["not_checked"]


@SLOW
def test_a_cursor_goes_on_without_the_ledger_that_the_user_cannot_read(erp, open_books):
    erp.company = SMALL
    erp.users["ana"].denied_tables |= {"GLHistory"}
    books = open_books(MAX_RESULT_CHARS="6000")

    answer = books("ar_aging", "2026-05", by="document")

    assert answer["recordsBefore"]
    assert sum(row["balance"] for row in answer["results"]) == answer["totals"]["balance"]


@SLOW
def test_a_balance_warns_where_net_income_cannot_be_found(wire, books):
    wire.fail("AccountByAccountID/Type", 400, times=None)

    answer = books.metrics("account_balance", "2027-01")

    assert "not_checked" in [warning["code"] for warning in answer["warnings"]]


@SLOW
def test_starting_with_the_books_on_imports_none_of_them():
    program = (
        "import sys; from askgate_acumatica import app; from askgate_acumatica.tools import "
        "statement; sys.exit('askgate_acumatica.books' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@SLOW
def test_an_id_is_read_as_a_field_where_its_navigation_fails(erp, wire, books):
    erp.dac.ids_as_navigations = False
    wire.fail("BranchByBranchID", 400, times=None)

    for _ in range(2):
        assert books("ar_aging", date="2026-08-31", branch="EAST")["totals"]["balance"] == 930
    assert len(wire.seen("BranchByBranchID")) == 1


@SLOW
@pytest.mark.parametrize("form", ["csv", "xlsx", "dataset"])
def test_a_reconciliation_becomes_a_file_or_a_dataset(books, form):
    answer = books("reconciliation", "2026-05", format=form, compare="previous_year")

    assert (answer["rowCount"], answer["columns"][-1]) == (1, "causes")


@SLOW
@pytest.mark.parametrize(("by", "value"), [("class", "CASHASSET"), ("subaccount", chart.NO_SUB)])
def test_lines_go_by_class_or_subaccount(books, by, value):
    rows = books("trial_balance", "2026-05", by=by)["results"]

    assert [(r[by], r["ending"]) for r in rows if r["account"] == BANK] == [(value, 4950)]


@SLOW
def test_a_masked_name_is_hidden_and_a_masked_amount_refuses(open_books):
    books = open_books(REDACT_PATTERNS="AcctName,FinPtdDebit")

    assert books("ar_aging", date="2026-08-31")["results"][0]["name"] == "[REDACTED]"
    assert books.refusal("trial_balance", "2026-05")["error"] == "masked_column"


@SLOW
def test_sql_on_one_period_of_a_history_is_told_of_quiet_accounts(books):
    sql = "SELECT sum(FinYtdBalance) FROM books_GLHistory WHERE FinPeriodID = 202605"

    answer = books.client.call(ANALYZE, sql=sql)

    assert "quiet_periods" in [warning["code"] for warning in answer["warnings"]]


@SLOW
def test_a_missing_budget_is_not_a_budget_of_nothing(books):
    (warning,) = books("income_statement", "2025", compare="budget")["warnings"]

    assert "has no budget" in warning["problem"]


def test_an_agings_date_is_read_as_any_other_date_is(books):
    assert (
        books("ar_aging", date=" 2026/8/31 ")["totals"]
        == books("ar_aging", date="2026-08-31")["totals"]
    )
