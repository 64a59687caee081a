"""The tools, through the real handlers."""

import csv
import io
import json
from decimal import Decimal
from urllib.parse import unquote_plus

import pytest

from tests.metrics.conftest import LIST, QUERY, add_shop
from tests.support.acumatica import ANALYZE, DESCRIBE
from tests.support.downloads import download
from tests.support.files import assert_snapshot


def asked_of(wire, inquiry):
    return [unquote_plus(str(seen.query)) for seen in wire.requests if seen.path.endswith(inquiry)]


def codes(answer):
    return [warning["code"] for warning in answer.get("warnings", ())]


def metric_tools(client):
    return [tool for tool in client.tools() if "metrics" in tool["name"]]


def test_the_snapshot_of_the_tools_is_small_and_they_need_a_metric(asker, connect, toolsets):
    tools = metric_tools(asker)
    assert_snapshot("acumatica_metrics", tools)
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2500

    (toolsets / "models/shop.yaml").write_text(
        "system: acumatica\ndatasets: [{name: a, source: A}]"
    )
    assert not metric_tools(asker)
    assert asker.refusal(QUERY, metrics="paid")["error"] == "unknown_tool"
    assert not metric_tools(connect())


def test_a_faulty_model_answers_nothing(asker, toolsets):
    (toolsets / "models/more.yaml").write_text("system: acumatica\nmetrics: [{name: paid}]")

    for refusal in (asker.refusal(LIST), asker.refusal(ANALYZE, sql="FROM Payments")):
        assert refusal["error"] == "misconfigured"
        assert "models/more.yaml: line 2" in refusal["faults"][0]


def test_every_listed_dimension_is_one_that_the_metric_reaches(asker):
    (unpaid,) = asker.call(LIST, search="ORDERS payments unpaid")["results"][:1]
    (moved,) = asker.call(LIST, search="moved")["results"]

    assert unpaid["expression"] == "ordered - paid"
    assert unpaid["takes"] == ["dates"]
    assert asker.call(QUERY, metrics="unpaid", dimensions=",".join(unpaid["dimensions"]))["results"]
    assert {"sender.State", "receiver.State"} <= set(moved["dimensions"])
    assert "paid" in asker.call(LIST, search="nothing like it")["availableMetrics"]


def test_a_request_reads_only_its_columns_and_its_time_and_keeps_them(asker, wire):
    question = {"metrics": "ordered", "dimensions": "branch", "dates": "2026-Q1"}
    answer = asker.call(QUERY, **question, compare="previous_year")
    (sent,) = asked_of(wire, "Orders")

    assert "$select=Seq,Nbr,Branch,Status,Date,Total&" in sent
    assert "Date ge 2026-01-01" in sent
    assert "Date lt 2025-04-01" in sent
    assert not asked_of(wire, "Customers")
    assert answer["comparedWith"] == "2025-01-01..2025-03-31"
    assert answer["totals"] == [
        {"ordered": Decimal("355.30"), "ordered_prior": 40, "ordered_change": Decimal("315.30")}
    ]
    assert answer["definitions"]["ordered"]["rows"]["orders"]["filter"] == "Status <> 'Canceled'"

    by_period = asker.call(QUERY, metrics="ordered", periods="2025-13")
    assert "contains(Period,'2025')" in asked_of(wire, "Orders")[-1]
    assert (by_period["results"], by_period["rowsScanned"]) == ([{"ordered": 60}], 2)


def test_editing_the_model_keeps_the_rows(asker, toolsets):
    asker.call(QUERY, metrics="paid", maxAgeSeconds=3600)
    (toolsets / "models/more.yaml").write_text(
        "system: acumatica\n"
        "datasets: [{name: p, source: Payments, fields: [{name: Amount, role: none}]}]\n"
        "metrics: [{name: largest, expression: MAX(Amount)}]"
    )

    largest = asker.call(QUERY, metrics="largest", maxAgeSeconds=3600)
    in_sql = asker.call(ANALYZE, sql="SELECT count(*) FROM Payments", maxAgeSeconds=3600)

    assert largest["results"] == [{"largest": 90}]
    assert largest["sources"][0]["reused"]
    assert in_sql["sources"][0]["reused"]


def test_a_filters_mistakes_are_named(asker):
    wrong = "branch = 'EAAST' OR (size = 'larg' AND Customer = 'C3')"
    answer = asker.call(QUERY, metrics="order_count", filter=wrong, dates="2026")
    problems = " ".join(warning["problem"] for warning in answer["warnings"])

    # C3 has an order, if not in 2026.
    assert codes(answer) == ["absent_value"] * 2
    assert "'EAST'" in problems
    assert "the filter's value 'larg'" in problems
    assert asker.refusal(QUERY, metrics="paid", filter="Amount > 'x'")["error"] == "invalid_filter"


@pytest.mark.parametrize(
    ("only", "expression", "total", "warned"),
    [
        ("Status <> 'Canceled'", "SUM(Total)", "365.30", ["null_dropped"]),
        ("Status NOT IN ('Canceled')", "SUM(Total)", "365.30", ["null_dropped"]),
        ("DocTotal <> 900", "SUM(Total)", "365.30", ["null_dropped"]),
        ("NOT (Status = 'Canceled')", "SUM(Total)", "365.30", ["null_dropped"]),
        ("TRUE", "SUM(Total) FILTER (WHERE Status <> 'Canceled')", "365.30", ["null_dropped"]),
        ("TRUE", "SUM(CASE WHEN Status <> 'Canceled' THEN Total END)", "365.30", ["null_dropped"]),
        ("Status <> 'Canceled' OR Status IS NULL", "SUM(Total)", "465.30", []),
        ("Status <> 'Canceled' AND Status IS NOT NULL", "SUM(Total)", "365.30", []),
        ("Status = 'Open'", "SUM(Total)", "365.30", []),
    ],
)
def test_a_definition_whose_negation_drops_nulls_says_so(
    asker, erp, toolsets, only, expression, total, warned
):
    erp["Orders"].update(lambda row: row["Nbr"] in ("O6", "O7"), Status=None, DocTotal=None)
    (toolsets / "models/shop.yaml").write_text(
        "system: acumatica\n"
        f'datasets: [{{name: orders, source: Orders, filter: "{only}"}}]\n'
        f'metrics: [{{name: ordered, expression: "{expression}"}}]'
    )

    answer = asker.call(QUERY, metrics="ordered")

    assert (answer["results"], codes(answer)) == ([{"ordered": Decimal(total)}], warned)
    assert all("null in 2 rows" in each["problem"] for each in answer.get("warnings", ()))


def test_only_nulls_that_the_request_would_count_are_blamed_on_the_model(asker, erp):
    erp["Lines"].insert({"Seq": 9, "Nbr": "O9", "Line": 1, "Qty": 1, "Price": 1})
    assert codes(asker.call(QUERY, metrics="sold")) == ["unmatched_rows"]

    erp["Orders"].update(lambda row: row["Nbr"] == "O6", Status=None)
    assert codes(asker.call(QUERY, metrics="sold")) == ["unmatched_rows", "null_dropped"]
    assert codes(asker.call(QUERY, metrics="ordered", filter="size = 'large'")) == []
    assert codes(asker.call(QUERY, metrics="ordered", drill=True)) == ["null_dropped"]


def test_an_answer_can_be_a_file_or_a_dataset_that_keeps_its_currency(asker, stack):
    question = {"metrics": "doc_ordered", "dimensions": "year"}
    file = asker.call(QUERY, **question, format="csv")
    tables = {"t": {"dataset": asker.call(QUERY, **question, format="dataset")["dataset"]}}

    rows = list(
        csv.reader(io.StringIO(download(stack, file["downloadUrl"]).content.decode("utf-8-sig")))
    )
    refusal = asker.refusal(ANALYZE, sql="SELECT sum(doc_ordered) FROM t", tables=tables)

    assert rows[:2] == [["year", "Currency", "doc_ordered"], ["2025", "USD", "100.00"]]
    assert file["splitBy"] == ["Currency"]
    assert (refusal["error"], codes(refusal)) == ("misleading_total", ["mixed_currencies"])


def test_a_long_answer_comes_in_pages_and_sources_pass_their_gate(
    erp, connect, toolsets, same_process
):
    add_shop(erp)
    payments = [(n, f"P{n}", "C1", "USD", "2026-01-01", "1", "1") for n in range(300)]
    erp["Payments"].set_rows(payments)
    erp["Customers"].tagged = False
    client = connect(TOOLSETS_DIR=str(toolsets), MAX_RESULT_CHARS="10000")

    pages = [client.call(QUERY, metrics="paid", drill=True)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(client.call(QUERY, metrics="paid", drill=True, cursor=cursor))
    refusal = client.refusal(QUERY, metrics="paid", dimensions="customers.State")

    assert len(pages) > 1
    assert sum(row["paid"] for page in pages for row in page["results"]) == 300
    assert (refusal["error"], refusal["table"]) == ("not_exposed", "customers")


def test_the_model_teaches_sql(asker, toolsets):
    total = "SELECT sum(DocTotal) FROM Orders"
    (warning,) = (w for w in asker.refusal(ANALYZE, sql=total)["warnings"] if w.get("proven"))
    assert warning["code"] == "mixed_currencies"
    assert f"{QUERY} for the defined metric doc_ordered" in warning["remedy"]
    assert asker.call(DESCRIBE, inquiryName="Orders")["metrics"]["ordered"]["expression"]

    (toolsets / "models/shop.yaml").write_text(
        "system: acumatica\n"
        "datasets:\n"
        "  - name: orders\n"
        "    source: orders\n"
        "    fields:\n"
        "      - {name: DocTotal, role: none}\n"
        "      - {name: Branch, labels: {decrease: NORTH, increase: [WEST, EAST]}}\n"
    )
    assert "mixed_currencies" not in codes(asker.call(ANALYZE, sql=total, accept="opposite_types"))
    signed = asker.call(ANALYZE, sql="SELECT sum(Total) FROM Orders WHERE Currency = 'USD'")
    assert "opposite_types" in codes(signed)


@pytest.mark.parametrize("further", ["", "{name: twice, expression: revenue * 2}"])
def test_books_that_are_off_add_no_metric_and_spoil_none(asker, toolsets, further):
    (toolsets / "models/shop.yaml").write_text(
        "system: acumatica\n"
        "datasets: [{name: payments, source: Payments}]\n"
        "metrics: [{name: net_sales, expression: SUM(Amount)},\n"
        f"  {{name: gross_margin, expression: net_sales * 0.3}}, {further}]"
    )
    assert [each["name"] for each in asker.call(LIST)["results"]] == ["net_sales", "gross_margin"]
