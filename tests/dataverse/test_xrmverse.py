"""Where xrmverse takes a request otherwise than Microsoft does, and would not say so."""

from collections import Counter

import pytest

from askgate_sandbox.dataverse.definitions import column, guid
from tests.dataverse.conftest import fetch, pages, warned
from tests.dataverse.test_bulk_update import previewed
from tests.dataverse.test_nothing_unseen import BEN, TO_ANA, Fleet
from tests.dataverse.test_query_meaning import total, totals
from tests.dataverse.test_query_paging import NAME, OPEN, TO_ACCOUNT, records


@pytest.fixture
def server():
    return "xrmverse"


@pytest.fixture
def deals(dataverse):
    return list(dataverse.org.tables["opportunity"].rows.values())


def test_no_row_is_said_to_follow_a_new_owner(dataverse):
    fleet = Fleet(dataverse.org)
    result = dataverse.admin.call("update_record", **fleet.tern, data=TO_ANA)
    assert (result["saved"], "alsoReassigned" in result) == (True, False)
    assert {row["ownerid"] for row in fleet.rows("voyage").values()} == {BEN}


def test_long_names_do_not_make_a_url_too_long(dataverse):
    name = "acme_maintenancecontractrenewalreminder"
    long = [column(f"acme_{'Detail' * 7}{number}") for number in range(200)]
    dataverse.org.add_table(name, *long)
    ids = [dataverse.org.insert(name).id for _ in range(100)]
    dataverse.restart(DATAVERSE_BULK_WRITES="true")
    ana = dataverse.admin

    assert ana.call("update_records", **previewed(ana, name, {"name": "Due"}, ids=ids))["complete"]
    assert len(ana.call("analyze", sql=f"SELECT * FROM {name} LIMIT 1")["results"]) == 1


def test_a_day_that_comes_with_a_time_is_a_day_in_sql(dataverse, deals):
    sql = "SELECT estimatedclosedate d, count(*) n FROM opportunity "
    sql += "WHERE d >= '2026-03-15' GROUP BY d"
    result = dataverse.client("greta").call("analyze", sql=sql)
    days = [day for row in deals if (day := row.get("estimatedclosedate") or "") >= "2026-03-15"]
    assert days
    assert {row["d"]: row["n"] for row in result["results"]} == Counter(days)


def test_an_order_on_a_linked_table_is_kept_or_refused(dataverse):
    order = '<order attribute="name" descending="true"/>'
    query = fetch("opportunity", NAME + TO_ACCOUNT.format(NAME + order))
    found = records(pages(dataverse.admin, "query", fetchXml=query, pageSize=100))
    names = [record["account1.name"] for record in found]
    assert names == sorted(names, key=str.casefold, reverse=True)

    named = order.replace("<order", '<order entityname="account1"')
    query = fetch("opportunity", NAME + named + TO_ACCOUNT.format(NAME))
    assert "entityname" in dataverse.admin.refusal("query", fetchXml=query)["problem"]


def test_pages_that_shift_under_an_order_are_refused_or_warned_of(dataverse, deals):
    query = {
        "fetchXml": fetch("opportunity", f'{NAME}<order attribute="name"/>{OPEN}', 'count="5"')
    }
    first = dataverse.admin.call("query", **query)
    next(row for row in deals if row["name"] == first["records"][0]["name"])["statecode"] = 1
    refusal = dataverse.admin.refusal("query", **query, pagingCookie=first["pagingCookie"])
    assert refusal["error"] == "rows_changed"

    for order, warnings in (("name", {("unstable_pages", None)}), ("opportunityid", set())):
        result = dataverse.admin.call("query", odata=f"opportunities?$select=name&$orderby={order}")
        assert warned(result) == warnings


def test_a_total_is_warned_of_for_what_this_server_does(dataverse):
    def asked(inside):
        return dataverse.admin.call("query", **totals("opportunity", inside))

    (warning,) = asked(total("sum", "estimatedvalue"))["warnings"]
    assert "without converting" in warning["problem"]
    assert "warnings" not in asked(total("avg", "closeprobability"))
    by_month = '<attribute name="finaldecisiondate" alias="m" groupby="true" dategrouping="month"/>'
    assert warned(asked(by_month + total("count", "name"))) == {("time_zone_assumed", None)}


def test_a_lookup_that_was_emptied_is_read_back(dataverse):
    mia = {"table": "contact", "id": guid("Mia Holt")}
    result = dataverse.admin.call("update_record", **mia, data={"parentcustomerid": None})
    assert (result["saved"], "warnings" in result) == (True, False)
