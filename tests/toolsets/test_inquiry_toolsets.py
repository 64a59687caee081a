"""Saved queries on Acumatica inquiries, and the `endpoints` permissions."""

import subprocess
import sys
from collections import Counter
from datetime import date
from statistics import mode

import pytest

from askgate.errors import SettingsError
from askgate_sandbox.stack9 import TOOLSETS_DIR
from tests.analysis.known_tables import add_known_tables
from tests.support.files import assert_snapshot
from tests.support.mcp import McpClient
from tests.toolsets.files import inquiry, one_tool, optional, write

FOR_ANA = {"screens/list.json": None, "permissions.json": {"endpoints": {"/mcp/t": ["user:ana"]}}}


@pytest.fixture
def start(connect, tmp_path):
    def starting(files=None, **settings):
        folder = TOOLSETS_DIR if files is None else write(tmp_path, files)
        return connect(**{"TOOLSETS_DIR": str(folder)} | settings).http

    return starting


@pytest.fixture
def serve(start):
    def serving(query, schema=None, **settings):
        return McpClient(start(one_tool(query, schema) | FOR_ANA, **settings), "/mcp/t", "demo-ana")

    return serving


def open_orders(erp):
    return [row for row in erp["SO-Orders"].rows if row["Status"] == "Open"]


def test_the_demos_tool_pages_through_one_customers_open_orders(start, erp):
    sales = McpClient(start(), "/mcp/sales", "demo-ana")
    busiest = mode(row["CustomerID"] for row in open_orders(erp))
    orders = [row for row in open_orders(erp) if row["CustomerID"] == busiest]

    first = sales.call("open_orders", customer=busiest, limit=1)
    rest = sales.call("open_orders", customer=busiest, cursor=first["nextCursor"])

    assert_snapshot("toolset_sales", sales.tools())
    assert [row["OrderNbr"] for row in first["results"] + rest["results"]] == [
        row["OrderNbr"] for row in sorted(orders, key=lambda row: row["Date"], reverse=True)
    ]
    assert (first["truncated"], rest["truncated"]) == (True, False)
    assert "acumatica_" not in first["actionRequired"]
    assert sales.call("open_orders", customer="x' or Status ne '")["results"] == []
    assert sales.refusal("open_orders")["error"] == "invalid_arguments"
    assert (
        sales.refusal("acumatica_run_inquiry", inquiryName="Customers")["error"] == "unknown_tool"
    )


def test_saved_sql_totals_the_rows_that_the_caller_may_see(start, erp):
    totals = Counter()
    for row in open_orders(erp):
        totals[row["CustomerID"]] += row["OrderTotal"] * (row["Branch"] == "WEST")
    (largest, _), (second, threshold) = totals.most_common(2)

    bob = McpClient(start(), "/mcp/sales", "demo-bob")
    answer = bob.call("open_order_totals", at_least=str(threshold))

    assert [(row["CustomerID"], row["Total"]) for row in answer["results"]] == [
        (largest, totals[largest]),
        (second, threshold),
    ]
    # The totals are in dollars, and would be misread beside an order's own currency.
    assert "Currency" not in answer["results"][0]


def test_saved_sql_is_warned_of_and_never_withheld(serve, erp):
    add_known_tables(erp)

    answer = serve(inquiry("Movements", sql="SELECT sum(Qty) AS moved FROM inquiry")).call("find")

    assert answer["results"] == [{"moved": 147}]
    assert [warning["code"] for warning in answer["warnings"]] == ["opposite_types"]


def test_a_number_that_is_declared_as_text_is_never_rounded_to_suit_a_column(serve):
    client = serve(inquiry(sql="SELECT count(*) AS n FROM inquiry WHERE OrderTotal >= {{least}}"))

    assert "would be rounded" in client.refusal("find", least="10.00004")["problem"]


def test_arguments_reach_sql_as_values(serve, erp):
    sql = (
        "SELECT CustomerID FROM inquiry WHERE (City = '{{city}}' OR CustomerID IN {{ids}}) "
        "AND ({{exempt}} IS NULL OR TaxExempt = {{exempt}})"
    )
    schema = {"city": {"type": "string"}, "ids": {"type": "array"}, "exempt": optional("boolean")}
    client = serve(inquiry("Customers", sql=sql), schema)

    answer = client.call("find", city="x' OR 1=1 --", ids=["C00001"])

    assert answer["results"] == [{"CustomerID": "C00001"}]


def test_dates_and_the_limit_reach_sql_too(serve, erp):
    sql = "SELECT OrderNbr FROM inquiry WHERE Date >= {{from}} ORDER BY 1 LIMIT {{limit}}"
    client = serve(inquiry(filterExpression="Status eq 'Open'", sql=sql))
    day = open_orders(erp)[5]["Date"]

    answer = client.call("find", **{"from": day.isoformat(), "limit": 3})

    later = sorted(row["OrderNbr"] for row in open_orders(erp) if row["Date"] >= day)
    assert [row["OrderNbr"] for row in answer["results"]] == later[:3]
    assert answer["warnings"][-1]["code"] == "limit_reached"


def test_a_variable_that_the_sql_cannot_do_without_is_required(serve):
    sql = "SELECT count(*) FROM inquiry WHERE City = {{city}} AND Branch = coalesce({{b}}, Branch)"
    client = serve(inquiry("Customers", sql=sql), {"city": optional(), "b": optional()})

    assert client.tools()[0]["inputSchema"]["required"] == ["city"]


def test_a_cut_answer_advises_only_what_the_tool_can_do(serve):
    query = inquiry("Customers", sql="SELECT CustomerName FROM inquiry LIMIT {{limit}}")

    answer = serve(query, MAX_RESULT_CHARS="1000").call("find", limit=100)

    assert answer["actionRequired"].endswith("with nextCursor as `cursor`.")


def test_filters_and_searches_narrow_the_fixed_filter(serve, erp):
    query = inquiry("Customers", filterExpression="Branch eq 'WEST' or Branch in {{more}}") | {
        "filters": [{"key": "exempt", "field": "TaxExempt", "typeFilter": "BooleanValue"}],
        "querySearchFields": ["CustomerName", "City"],
    }

    answer = serve(query).call("find", more=["GULF"], exempt=False, City="yacht", limit=100)

    assert [row["CustomerID"] for row in answer["results"]] == [
        row["CustomerID"]
        for row in erp["Customers"].rows
        if row["Branch"] != "EAST" and not row["TaxExempt"] and "Yacht" in row["CustomerName"]
    ]
    assert {row["TaxRegistrationID"] for row in answer["results"]} == {"[REDACTED]"}


def test_parameters_are_fixed_or_bound_and_checked_as_ever(serve, erp):
    parameters = {"StartDate": "2026-03-02", "EndDate": "{{to}}", "Customer": "{{customer}}"}
    query = inquiry("SO-Orders by Date", parameters=parameters)
    schema = {"to": {"type": "string"}, "customer": optional()}
    client = serve(query, schema, ACUMATICA_GI_PARAMETERS="true")

    answer = client.call("find", to="2026-03-03")

    days = (date(2026, 3, 2), date(2026, 3, 3))
    assert answer["recordsReturned"] == sum(row["Date"] in days for row in erp["SO-Orders"].rows)
    assert answer["parameters"]["defaulted"] == ["Customer"]
    assert client.refusal("find", to="03/04/2026")["error"] == "invalid_parameter_value"


@pytest.mark.parametrize(
    ("query", "code"),
    [
        (inquiry("PR-Payroll"), "not_exposed"),
        (inquiry("SO-Order"), "not_exposed"),
        (inquiry(selectFields="Nope"), "unknown_column"),
        (inquiry("Customers", orderBy="TaxRegistrationID"), "masked_column"),
        (inquiry("Customers", sql="SELECT TaxRegistrationID AS x FROM inquiry"), "masked_column"),
    ],
)
def test_the_gate_and_masking_apply_and_a_refusal_reveals_nothing_else(serve, query, code):
    refusal = serve(query).refusal("find")

    assert refusal["error"] == code
    assert not {"didYouMean", "availableFields"} & set(refusal)


def test_endpoints_deny_every_request_of_whoever_is_not_listed(start):
    permissions = {
        "administrators": ["user:carla"],
        "groups": {"sales": ["user:BOB"]},
        "endpoints": {"/mcp": ["user:ana"], "/mcp/t": ["group:sales"]},
    }
    unlisted = {"mcps/u.json": {"tools": [{"key": "q", "name": "find"}]}}
    http = start(one_tool(inquiry()) | FOR_ANA | unlisted | {"permissions.json": permissions})

    def admitted(path, method="tools/list"):
        statuses = {
            login: McpClient(http, path, f"demo-{login}").post(method).status_code
            for login in ("ana", "bob", "carla")
        }
        return [login for login, status in statuses.items() if status != 403]

    assert admitted("/mcp") == admitted("/mcp/", "server/discover") == ["ana"]
    assert admitted("/mcp/t") == ["bob"]
    assert admitted("/mcp/u") == []
    assert McpClient(http, "/mcp/v", "demo-ana").post("tools/list").status_code == 404


def test_without_endpoints_or_a_screen_nothing_is_granted(start):
    http = start(one_tool(inquiry()) | FOR_ANA | {"permissions.json": None})

    assert McpClient(http, "/mcp/t", "demo-ana").refusal("find")["error"] == "query_not_exposed"
    assert McpClient(http, "/mcp", "demo-ana").tools()


def test_a_screen_still_guards_the_query_that_it_exposes(start):
    permissions = {"apps": {"crm": {"Admin": ["user:ana"]}}, "endpoints": {"/mcp/t": ["*"]}}
    http = start(one_tool(inquiry()) | {"permissions.json": permissions})

    assert McpClient(http, "/mcp/t", "demo-ana").tools()
    assert McpClient(http, "/mcp/t", "demo-bob").tools() == []


@pytest.mark.parametrize(
    "files",
    [
        {"permissions.json": ""},
        {"permissions.json": '{"endpoints": {"/mcp": ["user:ana"]}'},
        {"permissions.json": '{"endpoints": {}, "endpoints": {"/mcp": ["*"]}}'},
        {"permissions.json": {"endpoints": None}},
        {"permissions.json": {"Endpoints": {}}},
        {"permissions.json": {"endpoints": {"/mcp": "*"}}},
        {"permissions.json": []},
        {"permissions.json.txt": {"endpoints": {}}},
        {"permissions.json/mounted": ""},
        {"src/permissions.json": {"endpoints": {}}},
    ],
)
def test_a_broken_or_misplaced_permissions_file_stops_the_function(start, files):
    with pytest.raises(SettingsError, match=r"permissions\.json"):
        start(files)


def test_so_does_a_toolsets_folder_that_is_not_there(start, tmp_path):
    with pytest.raises(SettingsError, match="Cannot read this folder"):
        start(TOOLSETS_DIR=str(tmp_path / "mistyped"))


def test_an_empty_folder_does_not_import_the_engine(tmp_path):
    program = (
        "import sys; from askgate.settings import Settings;"
        "from askgate_acumatica.saved import all_endpoints;"
        "print(*all_endpoints(Settings.model_construct(), None), *sys.modules)"
    )
    write(tmp_path, {"toolsets/README.md": "Nothing yet."})

    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)

    assert printed.startswith("/mcp ")
    assert "askgate.toolsets.library" not in printed.split()


def test_saved_sql_joins_other_inquiries(serve, erp):
    sql = (
        "SELECT count(*) AS orders FROM inquiry JOIN c USING (CustomerID) "
        "WHERE EXISTS (FROM Vendors)"
    )
    tables = {"c": {"inquiryName": "Customers", "filterExpression": "State eq {{state}}"}}
    client = serve(inquiry(filterExpression="Status eq 'Open'", sql=sql, tables=tables))

    answer = client.call("find", state="WA")

    local = {row["CustomerID"] for row in erp["Customers"].rows if row["State"] == "WA"}
    assert answer["results"] == [
        {"orders": sum(o["CustomerID"] in local for o in open_orders(erp))}
    ]
    assert "maxAgeSeconds" not in str(answer)
