import pytest

from askgate_sandbox.dataverse import audit
from askgate_sandbox.dataverse.definitions import column, guid, lookup
from askgate_sandbox.dataverse.organization import Reference
from tests.dataverse.conftest import fetch, on_both_servers

MIA = guid("Mia Holt")
SECRETS = ("1984", "71000", "74000", "74,000", "71,000", "Band Nine", "7741-PRIVATE")
LINK = (
    '<link-entity name="contact" from="contactid" to="primarycontactid" alias="{}">{}</link-entity>'
)


@pytest.fixture(autouse=True)
def _more_secrets(dataverse):
    """A masked choice, and a lookup whose label is a masked column of another table."""
    org = dataverse.org
    org.add_table("acme_Traveller", primary_name="acme_PassportNumber")
    org.tables["contact"].add(
        column("acme_Wage", "Picklist", options={9: "Band Nine"}),
        lookup("acme_TravellerId", "acme_traveller"),
        column("acme_TravellerIdName", AttributeOf="acme_travellerid"),
    )
    traveller = org.insert("acme_traveller", acme_passportnumber="7741-PRIVATE")
    mia = Reference("contact", MIA)
    audit.change(org, org.users["ana"], mia, acme_wage=9, acme_travellerid=traveller)


def assert_discreet(client, tool, **arguments):
    text, refused = client.text(tool, **arguments)
    assert not refused, text
    assert "[REDACTED]" in text
    assert "maskedColumns" in text
    # With the quote or colon before it, since digits also occur in ids.
    assert [s for s in SECRETS if any(mark + s in text for mark in ':"$/ ')] == [], arguments


def test_a_masked_column_is_listed_and_has_neither_value_nor_label(dataverse):
    query = "contacts?$select=firstname,annualincome,acme_wage&$top=1"
    result = dataverse.admin.call("query", odata=query)
    assert result["maskedColumns"] == ["acme_wage", "annualincome"]
    assert result["records"] == [
        {
            "firstname": "Mia",
            "annualincome": "[REDACTED]",
            "acme_wage": "[REDACTED]",
            "contactid": MIA,
        }
    ]


def test_no_shape_of_query_gets_a_masked_value_out(dataverse):
    dataverse.restart(REDACT_SKIP="harmless")
    for query in (
        {"odata": "contacts"},
        {"odata": "contacts?$select=_acme_travellerid_value"},
        {"odata": "contacts?$select=firstname&$expand=acme_TravellerId"},
        {"odata": "accounts?$expand=primarycontactid($select=birthdate,acme_wage)"},
        {"odata": "accounts?$expand=contact_customer_accounts"},
        {"odata": "audits"},
        {"fetchXml": fetch("contact", "<all-attributes/>")},
        {"fetchXml": fetch("contact", '<attribute name="acme_travellerid" alias="t"/>')},
        {"fetchXml": fetch("account", LINK.format("c", '<attribute name="birthdate"/>'))},
        {"fetchXml": fetch("account", LINK.format("harmless", "<all-attributes/>"))},
    ):
        assert_discreet(dataverse.admin, "query", **query)


@on_both_servers
def test_no_audit_entry_gets_a_masked_value_out(dataverse):
    assert_discreet(dataverse.admin, "get_audit_history", table="contact", id=MIA)
    refusal = dataverse.admin.refusal(
        "get_audit_history", table="contact", id=MIA, column="AnnualIncome"
    )
    assert refusal["error"] == "masked_column"


def test_a_masked_column_decides_nothing_in_odata(dataverse):
    for options in (
        "$filter=annualincome gt 70000",
        "$filter=%61nnualincome gt 70000",
        "$filter=firstname eq 'it''s' or parentcustomerid_contact/birthdate lt 1990-01-01",
        "$filter=Microsoft.Dynamics.CRM.LastXYears(PropertyName='birthdate',PropertyValue=40)",
        """$filter=firstname in ["'"] or annualincome gt 1 or firstname in ["'"]""",
        "$filter=contact_customer_contacts/any(c:c/annualincome gt 1)",
        "$filter=contains(changedata,'71000')",
        "$orderby=firstname,birthdate desc",
        "$orderby=_acme_travellerid_value",
        "$apply=aggregate(annualincome with max as most)",
        "$apply=groupby((acme_wage))",
        "$expand=contact_customer_contacts($select=firstname;$filter=annualincome gt 1)",
        "$expand=contact_customer_contacts($orderby=birthdate;$select=firstname)",
    ):
        refusal = dataverse.admin.refusal("query", odata=f"contacts?{options}")
        assert refusal["error"] == "masked_column", options
    for options in (
        "$filter=@a gt 1&@a=annualincome",
        "$filter=%2561nnualincome gt 1",
        "$filter=Microsoft.Dynamics.CRM.Today(PropertyName='%2562irthdate')",
        r"$filter=firstname in ['\''] or annualincome gt 1 or firstname in ['\'']",
        "$compute=annualincome as x",
    ):
        refusal = dataverse.admin.refusal("query", odata=f"contacts?{options}")
        assert refusal["error"] == "invalid_arguments", options
    assert not dataverse.wire.seen("/contacts")


def test_a_masked_column_decides_nothing_in_fetchxml(dataverse):
    def condition(attributes):
        return f'<filter><condition operator="gt" {attributes}/></filter>'

    for inside, options, error in (
        (condition('attribute="annualincome" value="1"'), "", "masked_column"),
        (condition('attribute="createdon" valueof="c.birthdate"'), "", "masked_column"),
        (condition('attribute="acme_wagename" value="B"'), "", "masked_column"),
        ('<attribute name="acme_travelleridname"/>', "", "masked_column"),
        ('<order attribute="acme_travellerid"/>', "", "masked_column"),
        ('<order attribute="birthdate"/>', "", "masked_column"),
        ('<attribute name="annualincome" alias="x"/>', "", "masked_column"),
        ('<attribute name="birthdate"/>', 'distinct="true"', "masked_column"),
        ('<attribute name="annualincome" alias="x" aggregate="max"/>', "", "masked_column"),
        ('<link-entity name="account" from="revenue" to="annualincome"/>', "", "masked_column"),
        ('<Attribute name="annualincome" alias="x"/>', "", "invalid_arguments"),
        ('<attribute xmlns="urn:x" name="annualincome" alias="x"/>', "", "invalid_arguments"),
    ):
        refusal = dataverse.admin.refusal("query", fetchXml=fetch("contact", inside, options))
        assert refusal["error"] == error, inside
    assert not dataverse.wire.seen("/contacts")


def test_a_masked_word_inside_a_text_is_only_text(dataverse):
    result = dataverse.admin.call("query", odata="accounts?$filter=name eq 'salary @ 5%'")
    assert result["records"] == []


def test_a_lookup_with_a_harmless_name_can_be_sorted_by(dataverse):
    result = dataverse.admin.call("query", odata="contacts?$orderby=_parentcustomerid_value")
    assert result["records"][0]["_parentcustomerid_value@label"] == "Alder Mills"


def test_the_operator_can_mask_and_unmask(dataverse):
    dataverse.restart(REDACT_PATTERNS="revenue", REDACT_SKIP="birthdate")
    query = "accounts?$select=revenue&$top=1&$expand=primarycontactid($select=birthdate)"
    (record,) = dataverse.admin.call("query", odata=query)["records"]
    assert record["revenue"] == "[REDACTED]"
    assert record["primarycontactid"]["birthdate"] == "1984-06-02"
