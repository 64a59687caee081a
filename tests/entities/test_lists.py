from datetime import date
from decimal import Decimal

import pytest
from starlette.responses import JSONResponse

from askgate_acumatica.entities.reading import listing
from askgate_sandbox.acumatica.entities import Entity, Field
from tests.analysis.asking import PROVABLE
from tests.analysis.scanning import run_workers
from tests.entities.conftest import CONTRACTS, LIST, OPEN
from tests.support.acumatica import ANALYZE, small_company

pytestmark = pytest.mark.usefixtures("same_process")


def listed(client, entity, where=None, **arguments):
    return client.call(LIST, entityName=entity, filterExpression=where, **arguments)


def column(result, name):
    return [row[name] for row in result["results"]]


def every_page(client, entity, where=None, **arguments):
    pages = [listed(client, entity, where, **arguments)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(listed(client, entity, where, **arguments, cursor=cursor))
    return {"results": [row for page in pages for row in page["results"]], "pages": pages}


def orders_since(erp, day):
    return [order for order in erp.entities["SalesOrder"].rows if order["Date"].date() >= day]


def warnings(result):
    return [warning["code"] for warning in result.get("warnings", ())]


def sql(client, text, **tables):
    tables = {name: {"entityName": t} if isinstance(t, str) else t for name, t in tables.items()}
    return client.call(ANALYZE, sql=text, tables=tables, accept=PROVABLE)


FILTERS = {
    "substringof('marina',CustomerName) eq true": lambda c: "Marina" in c["CustomerName"],
    "not contains(CustomerName,'MARINA')": lambda c: "Marina" not in c["CustomerName"],
    "tolower(CustomerName) eq 'o''brien marine'": lambda c: c["CustomerID"] == "C00007",
    "CreditLimit gt 400000 and Status eq 'active'": (
        lambda c: c["CreditLimit"] > 400_000 and c["Status"] == "Active"
    ),
    "Status ne 'Active' or CustomerClass in ('YARD')": (
        lambda c: c["Status"] != "Active" or c["CustomerClass"] == "YARD"
    ),
    "Email eq ''": lambda c: not c["Email"],
    "Email ne '' and not (tolower(Email) eq '')": lambda c: c["Email"],
    "Email ne ''": lambda c: c["Email"],
    "Email ne 'accounts@c00001.example'": lambda c: c["CustomerID"] != "C00001",
    "maincontact.address.state eq 'FL' and MainContact/Email ne null": (
        lambda c: c["State"] == "FL" and c["Email"]
    ),
    "BAccount.UsrHomePort eq 'Kodiak'": lambda c: c["City"] == "Kodiak",
    "length(CustomerName) lt 14": lambda c: len(c["CustomerName"]) < 14,
}


def test_filters_give_the_rows_that_the_company_has(either, erp):
    for where, matches in FILTERS.items():
        result = listed(either, "Customer", where, selectFields="CustomerID", topN=200)

        expected = [row["CustomerID"] for row in erp["Customers"].rows if matches(row)]
        assert expected, where
        assert (column(result, "CustomerID"), warnings(result)) == (expected, []), where


@pytest.mark.parametrize(
    ("contract", "sent"),
    [
        (
            "contract 4",
            "substringof('C0',CustomerID) and OrderTotal gt 10M and Status eq 'Open' and "
            "Date ge datetimeoffset'2026-12-01T00:00:00Z'",
        ),
        (
            "contract 5",
            "contains(CustomerID,'C0') and OrderTotal gt 10 and Date ge 2026-12-01T00:00:00Z",
        ),
    ],
)
def test_a_filter_is_sent_in_the_endpoints_dialect_and_no_zone_shifts_a_date(
    client, erp, wire, contract, sent
):
    ana = client(ACUMATICA_ENDPOINT_VERSION=CONTRACTS[contract], TIME_ZONE="America/Los_Angeles")
    where = (
        "contains(CustomerID,'C0') and OrderTotal > 10 and Status = 'Open' and Date >= 2026-12-01"
    )

    result = listed(ana, "SalesOrder", where)

    expected = [o for o in orders_since(erp, date(2026, 12, 1)) if o["Status"] == "Open"]
    assert column(result, "OrderNbr") == [order["OrderNbr"] for order in expected]
    assert {request.query["$filter"] for request in wire.seen("Order?")} == {sent}


def test_in_contract_5_a_drop_down_is_found_by_its_label_or_its_id(client, wire):
    ana = client(ACUMATICA_ENDPOINT_VERSION=CONTRACTS["contract 5"])
    spellings = ("Status eq 'Inactive'", "Status eq 'I'", "Status.id eq 'I'")

    results = [
        listed(ana, "Customer", where, selectFields="Status")["results"] for where in spellings
    ]

    assert results[0] == results[1] == results[2]
    assert {(row["Status"], row["Status.id"]) for row in results[0]} == {("Inactive", "I")}
    assert wire.requests[-1].query["$filter"] == "Status eq 'I'"


@small_company
def test_filters_that_acumatica_drops_fails_on_or_misses_still_give_the_right_rows(either, erp):
    invoices, orders = erp.entities["Invoice"].rows, erp.entities["PurchaseOrder"].rows

    due = listed(either, "Invoice", "DueDate lt 2024-11-01", selectFields="DueDate", topN=500)
    large = listed(either, "Invoice", "Balance gt 500 and Date ge 2026-10-01", topN=500)
    either_way = listed(either, "Invoice", "DueDate lt 2024-11-01 or Amount lt 0", topN=500)
    bought = listed(either, "PurchaseOrder", "contains(VendorID,'v00003')", topN=500)

    days = [row["DueDate"].date() for row in invoices if row["DueDate"]]
    assert due["recordsReturned"] == sum(day < date(2024, 11, 1) for day in days) > 0
    assert column(either_way, "id") == column(due, "id")
    assert warnings(due) == ["filter_ignored"]
    assert (
        large["recordsReturned"]
        == sum(row["Balance"] > 500 and row["Date"].date() >= date(2026, 10, 1) for row in invoices)
        > 0
    )
    assert bought["recordsReturned"] == sum(order["VendorID"] == "V00003" for order in orders) > 0


def test_an_empty_answer_from_an_entity_that_misses_matches_is_checked(ana, wire):
    wire.fail("VendorID eq", JSONResponse([]))

    assert listed(ana, "PurchaseOrder", "VendorID eq 'V00003'")["results"]


def test_order_by_is_honoured_across_pages(either, erp, wire):
    result = every_page(
        either, "Customer", orderBy="creditlimit DESC", selectFields="Status", topN=70
    )

    ranked = sorted(erp["Customers"].rows, key=lambda row: -row["CreditLimit"])
    assert column(result, "CustomerID") == [row["CustomerID"] for row in ranked]
    assert result["pages"][0]["totalCount"] == 120
    assert wire.seen("orderby") == []


def test_the_latest_orders_come_with_their_lines(ana, erp):
    where = "Date ge 2026-12-01"

    result = listed(ana, "SalesOrder", where, orderBy="LastModified desc", topN=2, expand="Details")

    latest = sorted(
        orders_since(erp, date(2026, 12, 1)), key=lambda o: o["LastModified"], reverse=True
    )[:2]
    assert [sum(line["Amount"] for line in lines) for lines in column(result, "Details")] == [
        order["OrderTotal"] for order in latest
    ]


def test_order_by_is_refused_past_its_limit_and_when_the_order_has_changed(ana, erp, monkeypatch):
    arguments = {"entityName": "Customer", "orderBy": "CreditLimit", "topN": 5}
    cursor = ana.call(LIST, **arguments)["nextCursor"]
    erp.entities["Customer"].update(
        lambda row: row["CustomerID"] == "C00099", CreditLimit=Decimal(1)
    )

    assert ana.refusal(LIST, **arguments, cursor=cursor)["error"] == "rows_changed"
    monkeypatch.setattr(listing, "MOST_SORTED", 120)
    assert ana.call(LIST, **arguments)["totalCount"] == 120
    monkeypatch.setattr(listing, "MOST_SORTED", 119)
    assert ana.refusal(LIST, **arguments)["error"] == "too_many_rows"


def test_pages_that_are_cut_by_size_capped_or_in_another_order_lose_nothing(client, erp):
    erp.entities.order, erp.entities.page_cap = "arbitrary", 50

    result = every_page(client(MAX_RESULT_CHARS="12000"), "Customer", "not (Status eq 'Inactive')")

    active = [row["CustomerID"] for row in erp["Customers"].rows if row["Status"] == "Active"]
    assert sorted(column(result, "CustomerID")) == active
    assert len(result["pages"]) > 2


def test_a_list_goes_on_after_records_shift(ana, erp):
    codes = column(listed(ana, "Customer", topN=8), "CustomerID")
    cursor = listed(ana, "Customer", topN=5)["nextCursor"]
    erp.entities["Customer"].delete(lambda row: row["CustomerID"] in (codes[1], codes[4]))

    assert column(listed(ana, "Customer", topN=3, cursor=cursor), "CustomerID") == codes[5:]


def test_a_search_that_is_cut_short_says_that_there_may_be_more(client, erp, advance):
    ana, erp.entities.page_cap = client(ACUMATICA_MAX_PER_MINUTE="2"), 50
    where = "tolower(CustomerID) eq 'c00120'"

    first = listed(ana, "Customer", where)
    advance(60)
    rest = listed(ana, "Customer", where, cursor=first["nextCursor"])

    assert (first["results"], first["truncated"], first["mayBeComplete"]) == ([], True, True)
    assert (column(rest, "CustomerID"), rest["truncated"]) == (["C00120"], False)


def test_details_are_never_empty_because_they_were_listed(either, wire):
    orders = listed(either, "SalesOrder", expand="Details", topN=3)
    lists = len(wire.seen("/SalesOrder?")), len(wire.seen("/SalesOrder/"))
    customers = listed(either, "Customer", expand="Contacts", selectFields="CustomerName")

    assert all(column(orders, "Details"))
    assert lists == (1, 1)  # The list, and $adHocSchema.
    assert all(column(customers, "Contacts"))
    assert (customers["recordsReturned"], customers["truncated"]) == (10, True)


def test_fields_that_cannot_be_listed_are_declared_or_read_singly(either):
    vendors = listed(either, "Vendor")
    asked = listed(either, "Vendor", selectFields="RemittanceAddressOverride", format="table")
    rules = listed(either, "Customer", expand="CreditVerificationRules", topN=2)

    assert (vendors["recordsReturned"], warnings(vendors)) == (8, ["fields_left_out"])
    assert asked["columns"] == ["id", "RemittanceAddressOverride", "VendorID"]
    assert asked["results"][0][1:] == [False, "V00001"]
    assert [each["CreditDaysPastDue"] for each in column(rules, "CreditVerificationRules")] == [
        30,
        30,
    ]


UNANSWERABLE = [
    ({"filterExpression": "startswith(TaxRegistrationID,'00-1')"}, "masked_column"),
    ({"orderBy": "MainContact/DateOfBirth"}, "masked_column"),
    ({"filterExpression": "Attributes/Value eq '1'"}, "invalid_arguments"),
    ({"filterExpression": "Balance gt 1"}, "invalid_filter"),
    ({"selectFields": "Phone1"}, "unknown_column"),
    ({"orderBy": "Attributes"}, "invalid_arguments"),
    ({"orderBy": "Nothing desc"}, "unknown_column"),
    ({"expand": "Status"}, "invalid_arguments"),
]


def test_what_cannot_be_answered_is_refused_before_it_is_sent(ana, wire):
    for arguments, code in UNANSWERABLE:
        assert ana.refusal(LIST, entityName="Customer", **arguments)["error"] == code, arguments
    assert wire.seen("Customer?") == []


@pytest.mark.exhaustive
def test_a_heavy_entity_times_out_as_a_failure(ana):
    listed(ana, "Customer", topN=1)
    ana.container.seconds = 0.7

    assert ana.refusal(LIST, entityName="Shipment", topN=1)["error"] == "upstream_timeout"


def test_sql_totals_records_and_lines_and_joins_them_to_an_inquiry(either, erp):
    recent = [
        o
        for o in orders_since(erp, date(2026, 12, 1))
        if (o["OrderType"], o["CurrencyID"]) == ("SO", "USD")
    ]
    where = "Date ge 2026-12-01 and OrderType eq 'SO' and CurrencyID eq 'USD'"
    lines = {"entityName": "salesorder.details", "filterExpression": where}
    text = (
        "SELECT sum(l.Amount) AS total, count(DISTINCT OrderNbr) AS orders, "
        '(SELECT count(LastCost) FROM items) AS costs FROM l JOIN "Customers" USING (CustomerID)'
    )

    answer = sql(either, text, l=lines, items="StockItem")

    total = sum(order["OrderTotal"] for order in recent)
    costs = sum(item.get("LastCost") is not None for item in erp.entities["StockItem"].rows)
    assert answer["results"] == [{"total": total, "orders": len(recent), "costs": costs}]
    assert answer["complete"]


def test_sql_warns_of_a_records_total_that_is_summed_over_its_lines(ana):
    where = "Date ge 2026-12-15 and OrderType eq 'SO' and CurrencyID eq 'USD'"
    lines = {"entityName": "SalesOrder/Details", "filterExpression": where}

    (warning,) = sql(ana, "SELECT sum(OrderTotal) FROM l", l=lines)["warnings"]

    assert warning["column"].endswith("OrderTotal")


@small_company
def test_sql_warns_that_the_entity_invoice_does_not_name_its_currency(ana):
    answer = sql(ana, "SELECT Type, Status, sum(Amount) FROM i GROUP BY ALL", i="Invoice")
    assert warnings(answer) == ["currency_unknown"]


@small_company
def test_in_sql_a_lines_reference_is_never_taken_for_its_records(ana, erp):
    invoices = erp.entities["Invoice"]
    paid = {"ReferenceNbr": Field(), "AmountPaid": Field("Decimal")}
    invoices.entity.details["Applications"] = Entity("Application", paid)
    first = max(row["ReferenceNbr"] for row in invoices.rows)
    lines = [{"ReferenceNbr": "PAY1", "AmountPaid": 5}]
    invoices.update(lambda row: row["ReferenceNbr"] == first, Applications=lines)
    tables = {"a": {"entityName": "Invoice/Applications"}}
    text = (
        f"""SELECT "Applications/ReferenceNbr" r FROM a WHERE "Invoice/ReferenceNbr" = '{first}'"""
    )

    refusal = ana.refusal(ANALYZE, sql="SELECT ReferenceNbr FROM a", tables=tables)

    assert "Applications/ReferenceNbr" in str(refusal)
    assert sql(ana, text, **tables)["results"] == [{"r": "PAY1"}]


def test_records_without_lines_are_read_in_full_pages(client, erp, wire, clock):
    clock.hold()
    details = {"Members": Entity("Member", {"Name": Field()})}
    teams = erp.entities.add(Entity("Team", {"Nbr": Field("Int")}, keys=("Nbr",), details=details))
    teams.insert(*({"Nbr": n} for n in range(1, 600)), {"Nbr": 600, "Members": [{"Name": "Al"}]})

    answer = sql(client(ACUMATICA_ENTITY_KEYS="Team=Nbr"), "SELECT Name FROM m", m="Team/Members")

    assert answer["results"] == [{"Name": "Al"}]
    assert len(wire.seen("/Team?")) <= 6


def test_a_time_stamp_that_is_declared_as_text_sorts_by_time(ana, erp):
    where = "Date eq 2025-12-30 or Date eq 2026-01-06"
    lines = {"entityName": "SalesOrder/Details", "filterExpression": where}

    answer = sql(ana, "SELECT max(LastModifiedDate) AS latest FROM l", l=lines)

    assert answer["results"] == [{"latest": "2026-01-06T19:57:08Z"}]


def test_sql_reads_linked_and_custom_fields_and_sees_no_masked_value(ana, erp):
    customers = {"entityName": "Customer", "expand": "MainContact/Address"}
    text = 'SELECT count(*) AS n FROM c WHERE "MainContact/Address/City" = "BAccount.UsrHomePort"'

    values = sql(
        ana, "SELECT DISTINCT reverse(Value) AS v FROM a ORDER BY 1", a="Customer/Attributes"
    )

    assert sql(ana, text, c=customers)["results"] == [{"n": 120}]
    assert set(column(values, "v")) == {"21", "[REDACTED]"[::-1]}


def test_sql_never_counts_lines_that_a_list_withholds_as_none(ana):
    tables = {"c": {"entityName": "Customer/Contacts"}}
    few = {**tables["c"], "filterExpression": "CustomerID in ('C00001','C00002')"}

    refusal = ana.refusal(ANALYZE, sql="SELECT count(*) FROM c", tables=tables)

    assert refusal["error"] == "unlistable_fields"
    assert sql(ana, "SELECT count(*) AS n FROM c", c=few)["results"] == [{"n": 2}]


@pytest.mark.parametrize("having_lines", ["C00002", "C00119"])
def test_withheld_lines_are_not_none_because_the_sampled_records_have_none(ana, erp, having_lines):
    erp.entities.page_cap = 58  # The last page is short enough to be read singly.
    erp.entities["Customer"].update(lambda c: c["CustomerID"] != having_lines, Contacts=[])
    tables = {"c": {"entityName": "Customer/Contacts"}}

    refusal = ana.refusal(ANALYZE, sql="SELECT count(*) FROM c", tables=tables)

    assert refusal["error"] == "unlistable_fields"


def test_no_lines_is_an_answer_where_lists_give_those_of_other_records(ana, erp):
    erp.entities["Customer"].update(lambda c: c["CustomerID"] > "C00001", Attributes=[])
    lines = {"entityName": "Customer/Attributes", "filterExpression": "CustomerID gt 'C00001'"}

    assert sql(ana, "SELECT count(*) AS n FROM a", a=lines)["results"] == [{"n": 0}]


def test_sql_says_when_it_saw_masks_in_place_of_attributes(ana):
    filtered = {"entityName": "Customer/Attributes", "filterExpression": "Value eq '00431877'"}

    distinct = sql(ana, "SELECT count(DISTINCT Value) FROM a", a="Customer/Attributes")
    counted = sql(ana, "SELECT count(*) FROM a", a=filtered)

    assert warnings(distinct)[0] == warnings(counted)[0] == "masked_values"


def test_a_field_that_cannot_be_listed_does_not_spoil_kept_rows(ana):
    tables = {"v": {"entityName": "Vendor"}}

    answer = ana.call(ANALYZE, sql="SELECT count(Terms) n FROM v", tables=tables, maxAgeSeconds=60)

    assert answer["results"] == [{"n": 8}]


def test_in_sql_no_time_zone_shifts_a_date(client, erp):
    ana = client(TIME_ZONE="America/Los_Angeles")
    text = "SELECT Date::DATE AS day, count(*) AS n FROM o WHERE Date = '2026-12-01' GROUP BY 1"

    placed = sum(order["Date"].day == 1 for order in orders_since(erp, date(2026, 12, 1)))
    assert sql(ana, text, o="SalesOrder")["results"] == [{"day": "2026-12-01", "n": placed}]


@small_company
def test_a_slow_scan_of_an_entity_is_finished_by_the_worker(erp, stack, sign_in, clock):
    erp.entities.page_cap, erp.entities["Invoice"].entity.list_seconds = 120, 9
    ana = sign_in(**OPEN)
    question = {"sql": "SELECT count(*) AS n FROM i", "tables": {"i": {"entityName": "Invoice"}}}

    progress = ana.call(ANALYZE, **question)
    run_workers(stack)

    assert progress["inBackground"]
    answer = ana.call(ANALYZE, **question, cursor=progress["nextCursor"])
    assert answer["results"] == [{"n": len(erp.entities["Invoice"].rows)}]
