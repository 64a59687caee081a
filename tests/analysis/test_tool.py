import csv
import io
import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from askgate_acumatica.tools import analyze as tool
from askgate_sql.request import parameter_names
from askgate_sql.tool import analyze
from tests.analysis.asking import add_numbers, ask, refused, rows
from tests.support.acumatica import ANALYZE
from tests.support.downloads import download
from tests.support.files import assert_snapshot

COUNT = "SELECT count(*) FROM inquiry"


def test_the_tool_is_listed_briefly_and_matches_its_snapshot(ana):
    (listed,) = [entry for entry in ana.tools() if entry["name"] == ANALYZE]
    assert len(json.dumps(listed, separators=(",", ":"))) <= 2700
    assert_snapshot("acumatica_analyze_inquiry", listed)


def test_duckdb_is_not_imported_before_the_first_question():
    modules = "askgate_acumatica.tools.analyze, askgate_sql.tool"
    code = f"import sys, {modules}; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_ranking_covers_the_callers_rows_states_its_scope_and_fetches_little(erp, wire, connect):
    sql = "SELECT CustomerID, sum(OrderTotal) total FROM inquiry GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
    answer = ask(connect("bob"), "so-orders", sql, filterExpression="date >= '2026-01-01'")

    orders = [o for o in erp["SO-Orders"].rows if o["Branch"] == "WEST" and o["Date"].year == 2026]
    totals = Counter()
    for order in orders:
        totals[order["CustomerID"]] += order["OrderTotal"]
    days = [order["Date"].isoformat() for order in orders]
    assert [source["rowsScanned"] for source in answer.pop("sources")] == [len(orders)]
    assert answer == {
        "results": [{"CustomerID": name, "total": total} for name, total in totals.most_common(5)],
        "recordsReturned": 5,
        "truncated": False,
        "inquiryName": "SO-Orders",
        "filterExpression": "Date ge 2026-01-01",
        "complete": True,
        "rowsScanned": len(orders),
        "dateRanges": {"Date": {"from": min(days), "to": max(days)}},
        "kinds": ["label", "money desc"],
    }
    selected = {request.query["$select"] for request in wire.seen("/SO-Orders")[-1:]}
    assert selected == {"OrderType,OrderNbr,Status,Date,CustomerID,OrderTotal"}


def test_the_gate_and_parameter_checks_apply_and_defaults_are_stated(analyst):
    assert refused(analyst, "PR-Payroll", COUNT)["queryRan"] is False
    assert refused(analyst, "SO-Orders by Date", COUNT, parameters="{}")["missing"]
    answer = ask(analyst, "DB-StorageDetails", COUNT, parameters="{}")
    assert answer["parameters"]["defaulted"] == ["Warehouse"]


def test_no_rows_is_an_answer_with_a_hint_about_labels(analyst):
    sql = "SELECT count(*) n, sum(OrderTotal) / 2 half, max(CreatedOn) + 1 AS next FROM inquiry"
    answer = ask(analyst, "SO-Orders", sql, filterExpression="Status eq 'N'")
    assert answer["results"] == [{"n": 0, "half": None, "next": None}]
    assert (answer["rowsScanned"], answer.get("dateRanges")) == (0, None)
    assert "label" in answer["note"]


def test_a_label_that_no_row_has_is_pointed_out_with_the_real_ones(erp, analyst):
    erp.add_inquiry("T", {"ID": "Int32", "Status": "String"}, [(1, "Open"), (2, "Canceled")])

    def note(condition):
        return ask(analyst, "T", f"SELECT count(*) FROM inquiry WHERE {condition}").get("note")

    hint = "No row read has Status 'Cancelled'. Its labels are 'Canceled', 'Open'."
    for condition in ("= 'Cancelled'", "<> 'Cancelled'", "NOT IN ('open', 'Cancelled')"):
        assert note(f"Status {condition}") == hint
    assert note("Status IN ('OPEN', 'canceled') AND Status <> '' AND ID <> '3'") is None


def test_labels_from_the_first_rows_of_a_large_table_are_called_a_sample(erp, analyst):
    rows = [*((n, "Completed") for n in range(1_001)), (1_001, "Open")]
    erp.add_inquiry("T", {"ID": "Int32", "Status": "String"}, rows)

    sql = "SELECT count(*) FROM inquiry WHERE Status = 'Pending'"
    note = ask(analyst, "T", sql, filterExpression="ID lt 5")["note"]

    assert note.endswith("A sample of its rows has 'Completed', and there may be other labels.")


def test_a_slip_costs_no_scan_and_gets_the_real_names(analyst, wire):
    refusal = refused(analyst, "SO-Orders", "SELECT sum(Total) FROM inquiry")
    assert "OrderTotal" in refusal["availableFields"]
    for sql in [
        "SELECT TOP 5 * FROM inquiry",
        "SELECT * FROM orders",
        "SELECT sum(Status) FROM inquiry",
        "SELECT * FROM inquiry WHERE Date > '03/04/2026'",
        "SELECT * FROM inquiry WHERE Status = $status",
        "SELECT CreatedOn AT TIME ZONE 'Eastern' FROM inquiry",
        "SELECT 1",
        f"SELECT {'(' * 2000}1{')' * 2000} FROM inquiry",
    ]:
        assert refused(analyst, "SO-Orders", sql)["error"] == "invalid_sql", sql
    assert not wire.seen("/SO-Orders")


def test_masked_columns_are_neither_fetched_nor_usable(analyst, wire):
    answer = ask(analyst, "Vendors", "SELECT * FROM inquiry")
    assert answer["maskedColumns"] == ["BankAccountNbr"]
    assert "BankAccountNbr" not in answer["results"][0]
    assert "maskedColumns" not in ask(analyst, "Vendors", COUNT)
    refusal = refused(analyst, "Vendors", f"{COUNT} WHERE bankaccountnbr LIKE '1%'")
    assert (refusal["error"], refusal["maskedColumns"]) == ("masked_column", ["BankAccountNbr"])
    assert all("Bank" not in request.target for request in wire.seen("/Vendors"))


def test_a_masked_key_is_not_fetched_either(erp, analyst, wire):
    people = [(f"id{n}", n % 7) for n in range(600)]
    erp.add_inquiry("People", {"TaxID": "String", "Grade": "Int32"}, people)
    total = sum(grade for _, grade in people)
    assert rows(analyst, "People", "SELECT count(*), sum(Grade) FROM inquiry") == [[600, total]]
    assert all("TaxID" not in request.target for request in wire.seen("/People"))


def test_a_sensitive_value_cannot_be_respelled_and_an_alias_masks_nothing(erp, analyst):
    erp.add_inquiry("Notes", {"ID": "Int32", "Note": "String"}, [(7, "SSN\n123-45-6789")])
    answer = ask(analyst, "Notes", "SELECT replace(Note, '-', '') n, ID AS wages FROM inquiry")
    assert answer["results"] == [{"n": "SSN\n[REDACTED]", "wages": 7}]
    assert [warning["code"] for warning in answer["warnings"]] == ["masked_values"]


def test_a_long_answer_is_paged_without_scanning_again(erp, wire, connect, same_process):
    add_numbers(erp, 150)
    client, sql = connect(MAX_RESULT_CHARS="2000"), "SELECT * FROM inquiry ORDER BY ID DESC"
    pages = [ask(client, "Numbers", sql)]
    erp["Numbers"].delete(lambda row: True)
    wire.requests.clear()
    while pages[-1]["truncated"]:
        pages.append(ask(client, "Numbers", sql, cursor=pages[-1]["nextCursor"]))

    assert [row["ID"] for page in pages for row in page["results"]] == list(range(150, 0, -1))
    assert {(page["rowCount"], page["rowsScanned"]) for page in pages} == {(150, 150)}
    # Each later page asks for one row, to check the user's rights.
    assert [seen.query["$top"] for seen in wire.seen("/Numbers")] == ["1"] * len(pages[1:])


def test_csv_is_the_whole_answer_and_keeps_formulas_as_text(stack, erp, connect, same_process):
    texts = ["=1+1", "+49 30", "-x", "@SUM(A1)", 'Bay, "Ltd"\nÉ', *["plain"] * 200]
    columns = {"ID": "Int32", "Text": "String", "Amount": "Decimal"}
    erp.add_inquiry("T", columns, [(n, text, "-0.00000010") for n, text in enumerate(texts)])
    sql = 'SELECT Text AS "=Text", Amount FROM inquiry ORDER BY ID'

    answer = ask(connect(MAX_RESULT_CHARS="2000"), "T", sql, format="CSV")

    assert (answer["rowCount"], answer["rowsScanned"], answer["expiresInSeconds"]) == (
        205,
        205,
        900,
    )
    content = download(stack, answer["downloadUrl"]).content
    assert content.startswith("\ufeff'=Text,Amount\r\n".encode())
    _, *lines = csv.reader(io.StringIO(content.decode(), newline=""))
    assert [text for text, _ in lines] == [f"'{text}" for text in texts[:4]] + texts[4:]
    assert {amount for _, amount in lines} == {"-0.00000010"}


def test_a_saved_tools_arguments_are_values_and_never_sql(erp, analyst, monkeypatch):
    erp.add_inquiry(
        "T",
        {"ID": "Int32", "Name": "String", "Amount": "Decimal", "Day": "Date"},
        [(1, "O'Brien", "1.10", "2026-01-02"), (2, "Bay", "1.09", "2026-01-02")],
    )
    sql = (
        "SELECT ID, round(Amount / $parts, 1) FROM inquiry WHERE ($Name IS NULL OR Name = $name) "
        "AND Amount > $least AND Day >= $from AND ID IN $ids LIMIT $parts"
    )
    given = {"least": Decimal("1.095"), "from": date(2026, 1, 2), "ids": [1, 2], "parts": 2, "x": 0}

    async def with_arguments(context, catalogue, request, guide):
        named = {name.lower(): value for name, value in given.items()}
        return await analyze(context, catalogue, replace(request, arguments=named))

    monkeypatch.setattr(tool.sql_tool, "analyze", with_arguments)
    found = [[1, Decimal("0.6")]]
    for given["Name"], expected in [("o'brien", found), (None, found), ("x' OR '1'='1", [])]:
        assert rows(analyst, "T", sql) == expected


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ("SELECT $a, $B_1+$a", {"a", "b_1"}),
        ("SELECT '$a''$b', \"$c\", a$d, $e -- $f\n/* $g */", {"e"}),
        (r"SELECT $$ $a $$, $x$ $b $x$, e'\'$c', $d", {"d"}),
    ],
)
def test_parameter_names_skip_strings_names_and_comments(sql, names):
    assert parameter_names(sql) == names
