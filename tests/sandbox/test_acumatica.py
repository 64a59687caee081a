import asyncio
import json
from collections import Counter
from decimal import Decimal
from xml.etree.ElementTree import fromstring

import httpx
import pytest

from askgate_sandbox.acumatica import AcumaticaSandbox, Column
from tests.support.files import sample

ORIGIN = "http://erp.test"
BY_DATE = "SOOrdersbyDate_WithParameters"


@pytest.fixture
def erp():
    return AcumaticaSandbox(ORIGIN)


def send(erp, method, url, user="ana", **options):
    request = httpx.Request(
        method,
        httpx.URL(url).copy_merge_params(options) if options else url,
        headers={"Authorization": f"Bearer demo-{user}"},
    )

    async def exchange():
        response = await httpx.ASGITransport(erp.app).handle_async_request(request)
        await response.aread()
        return response

    return asyncio.run(exchange())


def get(erp, resource, user="ana", **options):
    options = {f"${name}": value for name, value in options.items()}
    return send(erp, "GET", f"{erp.root}/{resource}", user, **options)


def rows(erp, resource, user="ana", **options):
    return get(erp, resource, user, **options).json(parse_float=Decimal)["value"]


def declared(document, tag, name):
    """Each element of that name, as the tags and attributes of all that it holds."""
    found = fromstring(document).iterfind(f".//{{*}}{tag}[@Name='{name}']")
    return [[(part.tag, part.attrib) for part in element.iter()] for element in found]


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        ("EntitySet", "DB-StorageDetails"),
        ("Function", "DB-StorageDetails"),
        ("FunctionImport", "DBStorageDetails_WithParameters"),
    ],
)
def test_metadata_declares_an_inquiry_as_acumaticas_documentation_does(erp, tag, name):
    (documented,) = declared(sample("acumatica/metadata-fragment.xml").read_bytes(), tag, name)
    assert declared(get(erp, "$metadata").content, tag, name) == [documented]


def test_keys_lead_then_active_rows_follow_then_keys_outside_the_grid(erp):
    design = [
        Column("Margin", caption="Margin %"),
        Column("Old", active=False),
        Column("Margin"),
        Column("Lost", quirk="dropped"),
        Column("Days", caption="30 Days", quirk="hoisted"),
        Column("Nbr", key=2),
        Column("Type", key=1),
        Column("Nbr", key=3, in_grid=False),
    ]
    erp.add_inquiry("Odd", design, [{}])
    expected = ["Type", "Nbr", "_30Days", "Margin", "Margin_2", "Nbr_2"]
    assert list(rows(erp, "Odd")[0]) == expected


def test_punctuation_in_titles_collides_disappears_or_makes_an_inquiry_unreachable(erp):
    assert len(declared(get(erp, "$metadata").content, "EntityType", "ARAPSummary")) == 2
    listed = {entry["name"] for entry in rows(erp, "")}
    assert {"AP-Bills  Adjustments", "AR-AP Summary", "PR-Payroll"} <= listed
    assert "AR/AP Summary" not in listed
    assert get(erp, "AR%2FAP Summary").status_code == 404


@pytest.mark.parametrize(
    ("release", "day"), [("26R2", "2026-01-31"), ("25R2", "2026-01-31T00:00:00Z")]
)
def test_values_keep_their_padding_and_digits_and_the_release_decides_dates_and_counts(
    release, day
):
    erp = AcumaticaSandbox(ORIGIN, path="", release=release)
    design = [Column("Code", key=1, width=4), Column("Sum", "Decimal"), Column("Day", "Date")]
    erp.add_inquiry("One", design, [("A", "12345678901234567.10", "2026-01-31")])
    reply = get(erp, "One", count="true")
    assert f'[{{"Code":"A   ","Sum":12345678901234567.10,"Day":"{day}"}}]' in reply.text
    assert ("@odata.count" in reply.json()) == (release == "26R2")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("Name eq 'o''brien  '", [1]),
        ("Name ne 'Quay'", [1, 3]),
        ("Name eq null", [3]),
        ("not contains(Name,'BRI')", [2]),
        ("Sum gt -1.5 and Sum lt 2", [1]),
        ("ID eq 3 or ID eq 2 and length(Name) eq 7", [3]),
        ("At ge 2026-07-31T20:00:00-04:00", [2]),
        ("At lt 2026-08-01 and endswith(tolower(Name),'n') eq true", [1]),
    ],
)
def test_a_filter_selects_the_rows_it_describes(erp, condition, expected):
    erp.add_inquiry(
        "Few",
        {"ID": "Int32", "Name": "String", "Sum": "Decimal", "At": "DateTimeOffset"},
        [(1, "O'Brien", 1, "2026-07-31T23:59:59Z"), (2, "Quay", 2, "2026-08-01T00:00:00Z"), (3,)],
    )
    assert [row["ID"] for row in rows(erp, "Few", filter=condition, orderby="ID")] == expected


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("substringof('a',VendorName)", "unknown function with name 'substringof'"),
        ("status eq 'Active'", "property named 'status' on type 'GenericInquiry.Vendors'"),
        ("Terms gt datetimeoffset'2024-01-01'", "literal 'datetimeoffset'2024-01-01'' at '9'"),
        ("Terms gt 1.5", "'Edm.String' and 'Edm.Decimal' for operator kind 'GreaterThan'"),
        ("Balance gt 0", "virtual field"),
        ("Terms = '30D'", "Syntax error at position 6"),
        ("Terms eq", "Syntax error at position 8"),
        ("(" * 200, "recursion limit"),
    ],
)
def test_a_mistake_in_a_filter_is_a_500_in_acumaticas_words(erp, condition, message):
    reply = get(erp, "Vendors", filter=condition)
    assert reply.status_code == 500
    assert message in reply.json()["exceptionMessage"]


@pytest.mark.parametrize(
    ("title", "options"),
    [
        ("SO-Orders", {"filter": "Margin ne 0"}),
        ("SO-Orders", {"orderby": "Margin desc"}),
        ("SO-Sales by Customer", {"filter": "TotalSales gt 0"}),
        ("Customers", {"filter": "(startswith(City,'A')) or startswith(City,'B')"}),
    ],
)
def test_what_the_database_cannot_do_is_a_200_without_a_body(erp, title, options):
    reply = get(erp, title, **options)
    assert (reply.status_code, reply.content) == (200, b"")


def test_a_drop_down_matches_its_label_and_not_its_code(erp):
    assert rows(erp, "AP-Bills  Adjustments", filter="Type eq 'Bill'")
    assert not rows(erp, "AP-Bills  Adjustments", filter="Type eq 'BIL'")


def test_a_filter_on_an_appended_key_finds_a_row_that_is_otherwise_absent(erp):
    everything = rows(erp, "DB-StorageDetails")
    assert len(rows(erp, "DB-StorageDetails", filter="Subitem eq '0'")) == len(everything) + 1


@pytest.mark.parametrize(
    ("resource", "warehouses"),
    [
        ("DBStorageDetails_WithParameters(Warehouse=@p1)?%40p1='retail'", {"RETAIL"}),
        ("DBStorageDetails_WithParameters(Warehouse=@p1)?@p1=''", set()),
        ("DBStorageDetails_WithParameters(Warehose=@p1)?@p1='RETAIL'", {"MAIN"}),
        ("DBStorageDetails_WithParameters()", {"MAIN"}),
        ("DB-StorageDetails", {"MAIN", "RETAIL", "WHOLESALE"}),
    ],
)
def test_a_parameter_that_is_not_bound_raises_no_error(erp, resource, warehouses):
    assert {row["Warehouse"].strip() for row in rows(erp, resource)} == warehouses


def test_a_call_needs_its_required_parameters_and_no_colon_in_its_path(erp):
    day = rows(erp, f"{BY_DATE}(StartDate=@a,EndDate=@a)?@a=2026-03-02")
    assert {row["Date"] for row in day} == {"2026-03-02"}
    assert get(erp, f"{BY_DATE}(StartDate=@a)?@a=2026-03-02").status_code == 404
    assert "dangerous Request.Path" in get(erp, f"{BY_DATE}(StartDate=2026-03-02T00:00Z)").text


@pytest.mark.parametrize(
    ("options", "is_stable"),
    [({}, False), ({"orderby": "Branch"}, False), ({"orderby": "CustomerID,AddressID"}, True)],
)
def test_only_an_order_by_every_key_is_the_same_twice(erp, options, is_stable):
    assert (rows(erp, "Customers", **options) == rows(erp, "Customers", **options)) == is_stable


def test_sorting_ignores_case_and_takes_null_as_least(erp):
    given = [(1, "a"), (2, None), (3, "B"), (4, "A")]
    erp.add_inquiry("Few", {"ID": "Int32", "Name": "String"}, given)
    assert [row["ID"] for row in rows(erp, "Few", orderby="Name desc,ID")] == [3, 1, 4, 2]


def test_next_links_lead_through_the_rows_asked_for_and_each_row_costs_time(erp):
    waits = []

    async def record(seconds):
        waits.append(seconds)

    erp.page_size, erp.sleep, erp["Customers"].seconds_per_row = 2, record, 10
    body = get(erp, "Customers", orderby="CustomerID", select="AddressID", skip=1, top=5).json()
    found = body["value"]
    while link := body.get("@odata.nextLink"):
        body = send(erp, "GET", link).json()
        found += body["value"]
    assert found == [{"AddressID": number} for number in range(5002, 5007)]
    assert waits == [20, 20, 10]


def test_users_differ_in_what_they_may_read(erp):
    assert {row["Branch"].strip() for row in rows(erp, "Customers", "bob")} == {"WEST"}
    for user, title in [("bob", "Vendors"), ("carla", "MCPGIs"), ("dave", "MCPAccess")]:
        assert (get(erp, title, user).status_code, get(erp, title).status_code) == (403, 200)
    assert get(erp, "no such thing", "stranger").status_code == 401


def test_replies_set_a_cookie_and_logging_out_ends_the_session(erp):
    assert "ASP.NET_SessionId=" in get(erp, "MCPAccess").headers["set-cookie"]
    assert send(erp, "POST", f"{erp.url}/entity/auth/logout").status_code == 204
    assert get(erp, "MCPAccess").status_code == 401


def test_the_feeds_follow_edits_and_come_in_an_older_kind(erp):
    assert "PR-Payroll" not in json.dumps(rows(erp, "MCPGIs"))
    erp.untag()
    erp.tag("PR-Payroll")
    erp.rename_inquiry("PR-Payroll", "Staff")
    erp["Staff"].change_column("HiredOn", caption="Start Date")
    erp["Staff"].remove_column("AnnualSalary")
    assert [row["Name"] for row in rows(erp, "MCPGIs")] == ["Staff"]
    captions = [row["Caption"] for row in rows(erp, "MCPGIFields", orderby="SortOrder")]
    assert captions == ["EmployeeID", "EmployeeName", "Start Date"]
    assert list(rows(erp, "Staff")[0]) == ["EmployeeID", "EmployeeName", "StartDate"]
    erp.install_feeds(layout=False, aggregates=False)
    assert not {"SortOrder", "IsActive", "AggregateFunction"} & set(rows(erp, "MCPGIFields")[0])


def test_changed_rows_show_at_once_and_in_no_other_sandbox(erp):
    before = rows(erp, "Vendors", orderby="VendorID")
    erp["Vendors"].delete(lambda row: row["VendorID"] == "V00001")
    assert rows(erp, "Vendors", orderby="VendorID") == before[1:]
    assert rows(AcumaticaSandbox(ORIGIN), "Vendors", orderby="VendorID") == before


def test_a_hundred_thousand_lines_add_up_to_their_orders(erp):
    lines, totals = erp["SO-Sales Lines"].rows, Counter()
    for line in lines:
        totals[line["OrderNbr"]] += line["Amount"]
    assert len(lines) == 100_000
    assert totals == {order["OrderNbr"]: order["OrderTotal"] for order in erp["SO-Orders"].rows}
