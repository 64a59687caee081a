from collections import Counter, defaultdict
from datetime import datetime
from decimal import Decimal
from json import dumps
from zoneinfo import ZoneInfo

import pytest

from askgate_sandbox.dataverse.definitions import column, guid, lookup
from tests.dataverse.conftest import on_both_servers, warned
from tests.support.files import assert_snapshot

BERLIN = ZoneInfo("Europe/Berlin")


def opportunities(dataverse):
    return list(dataverse.org.tables["opportunity"].rows.values())


def rows_of(result):
    assert result["complete"] is True
    return [tuple(row.values()) for row in result["results"]]


def filtered(text, table="opportunity"):
    return dumps({"t": {"table": table, "filter": text}})


def test_what_models_see_of_the_tool_is_as_reviewed(dataverse):
    (tool,) = (tool for tool in dataverse.admin.tools() if tool["name"] == "analyze")
    assert_snapshot("dataverse_analyze", tool)


@on_both_servers
def test_the_pipeline_by_owner_and_month_is_in_the_users_months_and_the_base_currency(dataverse):
    expected = defaultdict(Decimal)
    for row in opportunities(dataverse):
        if row["statecode"] == 0:
            month = datetime.fromisoformat(row["finaldecisiondate"]).astimezone(BERLIN).month
            owner = row["ownerid"]
            key = owner.id, dataverse.org.name_of(owner), owner.table, month
            expected[key] += row["estimatedvalue_base"]

    result = dataverse.client("greta").call(
        "analyze",
        sql="SELECT ownerid, ownerid_name, ownerid_table, month(finaldecisiondate), "
        "sum(estimatedvalue_base) FROM Opportunity WHERE statecode = 0 GROUP BY ALL",
    )

    assert {row[:4]: row[4] for row in rows_of(result)} == expected
    assert {key[3] for key in expected} == {3, 4}
    assert (result["timeZone"], warned(result)) == ("Europe/Berlin", set())
    assert dataverse.wire.seen("$filter=statecode eq 0")


def test_each_kind_of_column_keeps_its_meaning(dataverse):
    opportunities(dataverse)[0].update(
        estimatedclosedate="2026-04-01",
        finaldecisiondate="2026-03-31T22:00:00Z",
        fk_sitevisit="2026-03-31T23:30:00Z",
        estimatedvalue=Decimal("922337203685477.5807"),
        fk_channels="1,9",
        decisionmaker=True,
        statuscode=2,
        customerid=None,
    )
    sql = (
        "SELECT estimatedclosedate, finaldecisiondate::DATE, fk_sitevisit, estimatedvalue, "
        "fk_channels_label, decisionmaker, decisionmaker_label, statuscode_label, customerid_name "
        f"FROM opportunity WHERE opportunityid = '{guid('opportunity 1')}'"
    )

    (row,) = rows_of(dataverse.client("greta").call("analyze", sql=sql))

    assert row == (
        *("2026-04-01", "2026-04-01", "2026-03-31T23:30:00", Decimal("922337203685477.5807")),
        *("Partner; Trade fair", True, "Identified", "On Hold", None),
    )


def test_a_day_in_a_filter_is_the_users_unless_the_column_knows_no_zone(dataverse):
    rows, greta = opportunities(dataverse), dataverse.client("greta")
    late = next(row["fk_sitevisit"][:10] for row in rows if "T23" in row["fk_sitevisit"])
    on_that_day = sum(row["fk_sitevisit"].startswith(late) for row in rows)
    for text, count in (
        ("finaldecisiondate eq 2026-04-01", sum("03-31" in r["finaldecisiondate"] for r in rows)),
        (f"fk_sitevisit eq {late}", on_that_day),
    ):
        result = greta.call("analyze", sql="SELECT count(*) FROM t", tables=filtered(text))
        assert rows_of(result) == [(count,)], text
    sql = f"SELECT count(*) FROM opportunity WHERE fk_sitevisit::DATE = '{late}'"
    assert rows_of(greta.call("analyze", sql=sql)) == [(on_that_day,)]


def test_a_zone_that_cannot_be_read_costs_a_warning_and_not_the_answer(dataverse):
    dataverse.restart(TIME_ZONE="America/New_York")
    dataverse.wire.fail("usersettings", 403)
    sql = "SELECT max(finaldecisiondate::DATE), max(estimatedclosedate) FROM opportunity"
    result = dataverse.client("greta").call("analyze", sql=sql)
    assert (rows_of(result)[0][0], result["timeZone"]) == ("2026-04-14", "America/New_York")
    assert warned(result) == {("time_zone_assumed", "finaldecisiondate")}


def test_a_passing_failure_never_puts_another_zone_in_place_of_the_users(dataverse):
    dataverse.restart(TIME_ZONE="America/New_York")
    dataverse.wire.fail("usersettings", 500)
    sql = "SELECT max(finaldecisiondate::DATE) FROM opportunity"
    assert dataverse.client("greta").refusal("analyze", sql=sql)["error"].startswith("upstream_")


def test_a_total_that_may_mislead_comes_with_a_warning(dataverse):
    for sql, warning in (
        ("sum(estimatedvalue) FROM opportunity", ("mixed_currencies", "estimatedvalue")),
        ("sum(creditlimit_base) FROM account", ("secured_column", "creditlimit_base")),
        ("sum(estimatedvalue_base) FROM opportunity", ("inactive_rows", "estimatedvalue_base")),
        ("sum(openrevenue) FROM account", ("stale_rollup", "openrevenue")),
        ("count(*) FROM opportunity WHERE fk_channels = '1'", ("several_choices", "fk_channels")),
        ("sum(fk_parcels) FROM fk_shipment", ("virtual_table", None)),
    ):
        result = dataverse.admin.call("analyze", sql=f"SELECT {sql}", accept="mixed_currencies")
        assert warning in warned(result), sql
        assert ("may not be all" in result["scope"]) == ("fk_shipment" in sql)


@pytest.mark.parametrize("server", ["microsoft", "xrmverse"])
def test_a_list_of_a_virtual_table_is_warned_of_too(dataverse):
    dataverse.org.add_table("acme_Feed", primary_name="acme_Name", TableType="Virtual")
    fetch_xml = '<fetch><entity name="acme_feed"><attribute name="acme_name"/></entity></fetch>'

    for asked in ({"odata": "acme_feeds?$top=1"}, {"fetchXml": fetch_xml}):
        assert warned(dataverse.admin.call("query", **asked)) == {("virtual_table", None)}


def test_inactive_rows_are_warned_of_unless_the_sql_sets_them_apart(dataverse):
    count = "SELECT count(*) FROM account"
    assert warned(dataverse.admin.call("analyze", sql=count)) == set()
    dataverse.org.tables["account"].row(guid("Hazel Tools")).update(statecode=1, statuscode=2)
    assert warned(dataverse.admin.call("analyze", sql=count)) == {("inactive_rows", "statecode")}
    for apart in ("WHERE statecode = 1", "GROUP BY statecode_label", "WHERE statuscode = 2"):
        assert warned(dataverse.admin.call("analyze", sql=f"{count} {apart}")) == set(), apart


def test_only_the_rows_and_secured_values_that_the_user_may_read_are_counted(dataverse):
    shared, hidden, *_ = rows = opportunities(dataverse)
    dataverse.org.users["ben"].shared_rows.add(shared["opportunityid"])
    dataverse.org.users["ben"].hidden_rows.add(hidden["opportunityid"])
    sql = "SELECT count(*), max(fk_contract_value) FROM opportunity"

    result = dataverse.seller.call("analyze", sql=sql)

    assert rows_of(result) == [(len(rows) - 1, shared["fk_contract_value"])]
    assert ("secured_column", "fk_contract_value") in warned(result)
    assert dataverse.guest.refusal("analyze", sql=sql)["error"] == "privilege_missing"


def test_tables_join_through_a_lookup_and_a_repeated_amount_is_noticed(dataverse):
    names = (dataverse.org.name_of(row["customerid"]) for row in opportunities(dataverse))
    expected = Counter(name for name in names if name != "Mia Holt")
    sql = (
        "SELECT a.name, count(*), sum(a.revenue_base) FROM account a "
        "JOIN opportunity o ON o.customerid = a.accountid GROUP BY 1"
    )
    assert dataverse.seller.refusal("analyze", sql=sql)["error"] == "misleading_total"
    result = dataverse.seller.call("analyze", sql=sql, accept="repeated_by_join")
    assert {row[0]: row[1] for row in rows_of(result)} == expected
    assert "revenue_base" in {column for _, column in warned(result)}


def test_owners_who_share_a_name_are_not_taken_for_one(dataverse):
    org = dataverse.org
    for row in opportunities(dataverse):
        org.tables[row["ownerid"].table].row(row["ownerid"].id).update(fullname="Kim Lee")
    sql = "SELECT count(*) FROM opportunity GROUP BY statecode, ownerid_name"

    assert warned(dataverse.admin.refusal("analyze", sql=sql)) == {("shared_name", "ownerid_name")}
    assert warned(dataverse.admin.call("analyze", sql=f"{sql}, ownerid")) == set()


def test_a_revised_quote_is_not_totalled_beside_its_revision_unawares(dataverse):
    org = dataverse.org
    org.add_table("Quote", column("Worth", "Decimal"))
    org.insert("quote", worth=Decimal(900), statuscode=7)
    org.insert("quote", worth=Decimal(1000))

    result = dataverse.admin.call("analyze", sql="SELECT sum(worth) FROM quote")

    assert warned(result) == {("replaced_documents", "worth")}


def test_a_masked_value_is_in_no_column_label_or_lookup_name(dataverse):
    org = dataverse.org
    org.add_table("acme_Traveller", primary_name="acme_PassportNumber")
    org.tables["contact"].add(
        column("acme_Wage", "Picklist", options={9: "Band Nine"}),
        lookup("acme_TravellerId", "acme_traveller"),
    )
    traveller = org.insert("acme_traveller", acme_passportnumber="7741-PRIVATE")
    org.tables["contact"].row(guid("Mia Holt")).update(acme_wage=9, acme_travellerid=traveller)

    result = dataverse.admin.call("analyze", sql="SELECT * FROM contact WHERE firstname = 'mia'")

    (row,) = result["results"]
    assert (row["acme_travellerid_name"], row["lastname"]) == ("[REDACTED]", "Holt")
    assert {"acme_wage", "acme_wage_label", "birthdate"} <= set(result["maskedColumns"]) - set(row)
    for arguments in (
        {"sql": "SELECT max(acme_wage_label) FROM contact"},
        {"sql": "SELECT count(*) FROM t", "tables": filtered("annualincome gt 1", "contact")},
    ):
        assert dataverse.admin.refusal("analyze", **arguments)["error"] == "masked_column"
    assert not dataverse.wire.seen("annualincome")


def test_a_pattern_masks_a_column_by_any_name_that_a_result_shows(dataverse):
    dataverse.restart(REDACT_PATTERNS="_customerid_value, ownerid_name, statuscode_label")
    for name in ("customerid", "customerid_name", "ownerid_name", "statuscode_label"):
        refusal = dataverse.admin.refusal("analyze", sql=f"SELECT {name} AS x FROM opportunity")
        assert refusal["error"] == "masked_column", name


def test_an_amount_is_not_taken_for_the_base_currency_by_its_name_alone(dataverse):
    dataverse.org.tables["opportunity"].add(
        column("acme_Tax", "Decimal"),
        column("acme_Tax_Base", "Money"),
        column("acme_Tax_Base_Base", "Money", IsBaseCurrency=True),
    )
    for row in opportunities(dataverse):
        row["acme_tax_base"] = Decimal(10)
    result = dataverse.admin.refusal("analyze", sql="SELECT sum(acme_tax_base) FROM opportunity")
    assert ("mixed_currencies", "acme_tax_base") in warned(result)


@pytest.mark.parametrize("ne_keeps_nulls", [True, False])
def test_a_filter_means_the_same_however_the_server_takes_nulls_and_wildcards(
    dataverse, ne_keeps_nulls
):
    dataverse.org.ne_keeps_nulls = ne_keeps_nulls
    rows = opportunities(dataverse)
    rows[0]["name"], rows[1]["name"] = "50% off [new]", "50 or so off n"
    chances = [row["closeprobability"] for row in rows]
    for text, count in (
        ("closeprobability ne 50", sum(chance != 50 for chance in chances)),
        ("not (closeprobability gt 25)", sum((chance or 0) <= 25 for chance in chances)),
        ("contains(name, '50% off [new]')", 1),
        (f"ownerid in ('{guid('ben')}')", sum(r["ownerid"].id == guid("ben") for r in rows)),
    ):
        result = dataverse.admin.call(
            "analyze", sql="SELECT count(*) FROM t", tables=filtered(text)
        )
        assert rows_of(result) == [(count,)], text
        assert ("filter_ignored", None) not in warned(result)


def test_a_table_or_filter_that_cannot_be_is_refused_with_its_cause(dataverse):
    for tables, error, cause in (
        (filtered("statecode_label eq 'Open'"), "invalid_filter", "by statecode"),
        (filtered("tolower(name) eq 'x'"), "invalid_filter", "no tolower"),
        (filtered("fk_channels eq '1'"), "invalid_filter", "several choices"),
        (filtered("", "opportunities"), "unknown_table", "opportunities"),
        (filtered("", "a')/x"), "invalid_arguments", "logical name"),
        (dumps({"t": {"table": "account", "$filter": "x"}}), "invalid_arguments", "no other key"),
    ):
        refusal = dataverse.admin.refusal("analyze", sql="SELECT 1 FROM t", tables=tables)
        assert (refusal["error"], cause in refusal["problem"]) == (error, True), tables
    assert not dataverse.wire.seen("/opportunities")


def test_a_follow_up_uses_kept_rows_until_the_user_loses_the_table(dataverse):
    seller, kept = dataverse.seller, {"maxAgeSeconds": 600}
    seller.call("analyze", sql="SELECT count(*) FROM opportunity", **kept)
    dataverse.wire.requests.clear()
    sql = "SELECT count(DISTINCT ownerid_name) FROM opportunity"

    result = seller.call("analyze", sql=sql, **kept)

    assert (rows_of(result), result["sources"][0]["reused"]) == ([(4,)], True)
    asked = dataverse.wire.seen("/opportunities")
    assert asked
    assert all("opportunityid%20eq" in seen.target for seen in asked)
    dataverse.org.users["ben"].privileges.remove("prvReadOpportunity")
    assert seller.refusal("analyze", sql=sql, **kept)["error"] == "privilege_missing"
