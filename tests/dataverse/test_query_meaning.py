"""Dates, counts and totals that are right as Dataverse sends them, and mislead."""

from decimal import Decimal

import pytest

from askgate_sandbox.dataverse.definitions import guid
from askgate_sandbox.dataverse.organization import Reference
from tests.dataverse.conftest import fetch, on_both_servers

DATES = "estimatedclosedate,finaldecisiondate,fk_sitevisit"
FIRST_DEAL = f"opportunities?$select={DATES}&$top=1"
TO_CONTACTS = (
    '<link-entity name="contact" from="parentcustomerid" to="accountid" {}>{}</link-entity>'
)
TO_ACCOUNT = '<link-entity name="account" from="accountid" to="parentcustomerid">{}</link-entity>'


@pytest.fixture
def greta(dataverse):
    dataverse.org.tables["opportunity"].row(guid("opportunity 1")).update(
        estimatedclosedate="2026-04-01",
        finaldecisiondate="2026-03-31T22:00:00Z",
        fk_sitevisit="2026-03-31T23:30:00Z",
        customerid=Reference("account", guid("Alder Mills")),
    )
    return dataverse.client("greta")


def total(function, name, more=""):
    return f'<attribute name="{name}" alias="{function}{name}" aggregate="{function}" {more}/>'


def totals(table, inside):
    return {"fetchXml": fetch(table, inside, 'aggregate="true"')}


@on_both_servers
def test_a_date_comes_as_the_user_sees_it_too(greta, server):
    result = greta.call("query", odata=FIRST_DEAL)
    day = {"estimatedclosedate": "2026-04-01"}
    if server == "xrmverse":
        day = {
            "estimatedclosedate": "2026-04-01T00:00:00Z",
            "estimatedclosedate@local": "2026-04-01",
        }
    assert result["timeZone"] == "Europe/Berlin"
    assert result["records"][0] == {
        "opportunityid": guid("opportunity 1"),
        **day,
        "finaldecisiondate": "2026-03-31T22:00:00Z",
        "finaldecisiondate@local": "2026-04-01T00:00:00+02:00",
        "fk_sitevisit": "2026-03-31T23:30:00Z",
        "fk_sitevisit@local": "2026-03-31T23:30:00",
    }


def test_so_does_one_that_is_renamed_linked_or_expanded(greta):
    condition = f'attribute="opportunityid" operator="eq" value="{guid("opportunity 1")}"'
    only = f"<filter><condition {condition}/></filter>"
    link = '<link-entity name="opportunity" from="customerid" to="accountid" alias="o">'
    attributes = '<attribute name="finaldecisiondate" alias="Day"/><attribute name="fk_sitevisit"/>'
    query = fetch("account", f'<attribute name="name"/>{link}{attributes}{only}</link-entity>')
    (linked,) = greta.call("query", fetchXml=query)["records"]
    query = f"accounts?$select=name&$top=1&$expand=opportunity_customer_accounts($select={DATES})"
    expanded = greta.call("query", odata=query)["records"][0]["opportunity_customer_accounts"][0]

    assert linked["Day@local"] == expanded["finaldecisiondate@local"] == "2026-04-01T00:00:00+02:00"
    assert linked["o.fk_sitevisit@local"] == "2026-03-31T23:30:00"


@pytest.mark.parametrize("unreadable", ["usersettings", "DateTimeAttributeMetadata"])
def test_without_the_zone_or_the_behaviour_the_servers_label_is_shown(dataverse, greta, unreadable):
    dataverse.wire.fail(unreadable, 403)
    (record,) = greta.call("query", odata=FIRST_DEAL)["records"]
    assert record["finaldecisiondate@label"] == "4/1/2026"


@on_both_servers
def test_a_secured_column_is_warned_of_however_it_is_reached(dataverse):
    for query, column in (
        ({"odata": "opportunities?$select=fk_contract_value&$top=1"}, "fk_contract_value"),
        ({"odata": "accounts?$select=creditlimit_base"}, "creditlimit"),
        ({"odata": "accounts"}, "creditlimit"),
        ({"odata": "contacts?$select=lastname&$expand=parentcustomerid_account"}, "creditlimit"),
        ({"fetchXml": fetch("account", "<all-attributes/>")}, "creditlimit"),
        ({"fetchXml": fetch("contact", TO_ACCOUNT.format("<all-attributes/>"))}, "creditlimit"),
    ):
        (warning,) = dataverse.seller.call("query", **query)["warnings"]
        assert warning["problem"].startswith(f"Secured: {column}."), query


def test_relationships_that_cannot_be_read_do_not_cost_the_rows(dataverse):
    query = "contacts?$select=lastname&$expand=parentcustomerid_account($select=name)"
    assert "warnings" not in dataverse.seller.call("query", odata=query)
    dataverse.wire.fail("Relationships", 403, times=None)
    assert len(dataverse.seller.call("query", odata=query)["records"]) == 3


def test_a_count_that_stopped_at_500_is_told_from_500_rows(dataverse):
    for _ in range(500 - 7):
        dataverse.org.insert("account")
    counted = 'count="1" returntotalrecordcount="true"'
    for query in (
        {"odata": "fk_readings?$count=true"},
        {"fetchXml": fetch("fk_reading", "", counted)},
    ):
        result = dataverse.admin.call("query", **query)
        assert (result["totalCountAtLeast"], "totalCount" in result) == (500, False)
        assert "analyze" in result["note"]
    assert dataverse.admin.call("query", odata="accounts?$count=true")["totalCount"] == 500


def test_a_total_that_is_not_what_was_meant_points_to_sql(dataverse):
    def applied(entity_set, aggregate, before=""):
        return {"odata": f"{entity_set}?$apply={before}aggregate({aggregate} as x)"}

    of_open = "filter(statecode eq 0)/"
    in_euros = f"filter(_transactioncurrencyid_value eq {guid('EUR')})/"
    by_currency = '<attribute name="transactioncurrencyid" alias="currency" groupby="true"/>'
    for query, doubt in (
        (totals("account", total("sum", "revenue") + TO_CONTACTS.format("", "")), "several times"),
        (totals("contact", TO_ACCOUNT.format(total("sum", "revenue"))), "several times"),
        (totals("opportunity", total("avg", "closeprobability")), "lost its fraction"),
        (totals("opportunity", total("sum", "estimatedvalue")), "Use estimatedvalue_base"),
        (totals("opportunity", total("sum", "estimatedvalue") + by_currency), "foreign currency"),
        (applied("opportunities", "estimatedvalue with sum", in_euros), "foreign currency"),
        (applied("contacts", "parentcustomerid_account/revenue_base with sum"), "several times"),
        (applied("opportunities", "closeprobability with average"), "lost its fraction"),
        (applied("opportunities", "estimatedvalue with max", of_open), "foreign currency"),
    ):
        (warning,) = dataverse.admin.call("query", **query)["warnings"]
        assert (doubt in warning["problem"], "use analyze." in warning["remedy"]) == (True, True), (
            query
        )


def test_a_sound_total_has_no_warning(dataverse):
    in_dollars = f"filter(_transactioncurrencyid_value eq {guid('USD')})"
    having_contacts = total("sum", "revenue") + TO_CONTACTS.format('link-type="exists"', "")
    for query in (
        totals("opportunity", total("sum", "estimatedvalue_base")),
        {"odata": f"opportunities?$apply={in_dollars}/aggregate(estimatedvalue with sum as x)"},
        totals(
            "account", total("max", "revenue") + TO_CONTACTS.format("", total("count", "contactid"))
        ),
        totals("account", having_contacts),
    ):
        result = dataverse.admin.call("query", **query)
        assert "warnings" not in result, query
    assert result["records"][0]["sumrevenue"] == Decimal("1250000.10")


def test_a_total_past_the_servers_limit_points_to_sql(dataverse):
    dataverse.org.aggregate_limit = 100
    refusal = dataverse.admin.refusal("query", **totals("opportunity", total("count", "name")))
    assert (refusal["serverCode"], "Use analyze" in refusal["actionRequired"]) == (
        "0x8004e023",
        True,
    )
