import json

from starlette.responses import FileResponse

from askgate_sandbox.dataverse.definitions import CRM, column, label
from askgate_sandbox.dataverse.organization import Table
from tests.dataverse.conftest import on_both_servers, pages, resource_refusal, resource_text
from tests.support.files import sample


def columns_of(description):
    return {one["name"]: one for one in description["columns"]}


def test_tables_are_listed_in_order_and_found_by_any_of_their_names(dataverse):
    listed = dataverse.admin.call("list_tables")
    assert list(listed) == ["tables"]
    assert [table["logicalName"] for table in listed["tables"]] == sorted(dataverse.org.tables)
    assert dataverse.guest.call("list_tables", search=" PROJECTS acme ")["tables"] == [
        {
            "logicalName": "acme_project",
            "entitySetName": "acme_projects",
            "displayName": "Project",
            "isCustom": True,
        }
    ]


def test_the_companys_notes_come_with_the_list_of_tables(dataverse):
    dataverse.restart(COMPANY_NOTES="The year starts in April.")

    assert dataverse.admin.call("list_tables")["companyNotes"] == "The year starts in April."


def test_two_thousand_tables_come_in_pages_that_survive_a_change(dataverse):
    tables = dataverse.org.tables
    for number in range(2_000):
        name = f"big_table{number:04}"
        names = {"LogicalName": name, "EntitySetName": f"{name}s", "DisplayName": label(name)}
        tables[name] = Table(names)
    expected = sorted(tables)
    dataverse.wire.before("EntityDefinitions", lambda: tables.pop("account"), skip=1)

    results = pages(dataverse.admin, "list_tables")

    assert [table["logicalName"] for page in results for table in page["tables"]] == expected
    assert (results[0]["truncated"], results[0]["totalCount"]) == (True, len(expected))
    assert "truncated" not in results[-1]
    other_search = {"cursor": results[0]["nextCursor"], "search": "big"}
    assert dataverse.admin.refusal("list_tables", **other_search)["error"] == "invalid_cursor"


@on_both_servers
def test_a_table_is_described_with_its_choices_and_its_meaning(dataverse):
    described = dataverse.admin.call("describe_table", table=" Account ")
    columns, lists = columns_of(described), ("columns", "relationships")

    assert {key: value for key, value in described.items() if key not in lists} == {
        "logicalName": "account",
        "entitySetName": "accounts",
        "displayName": "Account",
        "isCustom": False,
        "primaryIdAttribute": "accountid",
        "primaryNameAttribute": "name",
        "ownership": "UserOwned",
        "description": "A business that buys from us.",
        "glossary": [
            {"term": "Key account", "description": "An account with revenue of a million or more."}
        ],
    }
    assert list(columns) == sorted(set(dataverse.org.tables["account"].columns) - {"createdbyname"})
    assert columns["name"] == {
        "name": "name",
        "type": "String",
        "displayName": "Account Name",
        "required": True,
        "maxLength": 100,
    }
    assert columns["revenue"]["synonyms"] == ["turnover", "sales"]
    assert columns["revenue"]["description"] == "Last year's turnover."
    assert columns["industrycode"]["options"][1] == {"value": 2, "label": "Retail"}
    assert columns["statuscode"]["options"][0] == {"value": 1, "label": "Active", "state": 0}
    assert columns["primarycontactid"]["targets"] == ["contact"]
    assert columns["creditlimit"]["secured"] is columns["createdon"]["readOnly"] is True
    assert "options" not in columns["creditonhold"]
    assert json.loads(resource_text(dataverse.admin, "xrmverse://tables/account")) == described


@on_both_servers
def test_a_description_tells_what_a_column_means_and_how_the_table_is_related(dataverse):
    described = dataverse.seller.call("describe_table", table="opportunity")
    columns = columns_of(described)
    account = columns_of(dataverse.seller.call("describe_table", table="account"))

    dates = ("estimatedclosedate", "finaldecisiondate", "fk_sitevisit")
    behaviours = [columns[name]["dateBehavior"] for name in dates]
    assert behaviours == ["DateOnly", "UserLocal", "TimeZoneIndependent"]
    assert columns["decisionmaker"]["labels"] == {"true": "Identified", "false": "Unknown"}
    assert [option["state"] for option in columns["statuscode"]["options"]] == [0, 0, 1, 2, 2]
    assert [name for name in account if account[name].get("rollup")] == ["openrevenue"]
    assert [(r["kind"], r["table"], r["navigation"]) for r in described["relationships"]] == [
        ("N:1", "account", "customerid_account"),
        ("N:1", "contact", "customerid_contact"),
        ("N:N", "competitor", "opportunitycompetitors_association"),
        ("1:N", "opportunityclose", "Opportunity_OpportunityClose"),
    ]
    assert dataverse.admin.call("describe_table", table="fk_reading")["tableType"] == "Elastic"


def test_relationships_that_are_too_many_or_unreadable_do_not_cost_the_description(dataverse):
    for number in range(200):
        dataverse.org.relate(f"acme_link{number:03}", "contact", "parentcustomerid", "account")
    (warning,) = dataverse.admin.call("describe_table", table="account")["warnings"]
    found = dataverse.admin.call("describe_table", table="account", search="link199")
    assert "search finds the others" in warning["remedy"]
    assert [each["name"] for each in found["relationships"]] == ["acme_link199"]

    for path in ("ManyToManyRelationships", "BooleanAttributeMetadata"):
        dataverse.wire.fail(path, 403)
    described = dataverse.admin.call("describe_table", table="account")
    assert [warning["problem"] for warning in described["warnings"]] == [
        f"The table's {what} could not be read." for what in ("yes/no labels", "relationships")
    ]
    assert "creditonhold" in columns_of(described)


def test_a_masked_column_is_marked(dataverse):
    columns = columns_of(dataverse.admin.call("describe_table", table="contact"))
    masked = [name for name, one in columns.items() if one.get("masked")]
    assert masked == ["annualincome", "birthdate", "governmentid"]


def test_what_an_administrator_read_is_not_shown_to_the_next_user(dataverse):
    assert "glossary" in dataverse.admin.call("describe_table", table="account")
    described = dataverse.guest.call("describe_table", table="account")
    assert "glossary" not in described
    assert "synonyms" not in columns_of(described)["revenue"]
    assert json.loads(resource_text(dataverse.guest, "xrmverse://tables/account")) == described


def test_an_unknown_table_is_named_by_the_tool_and_by_the_resource(dataverse):
    for refusal in (
        dataverse.admin.refusal("describe_table", table="accounts"),
        resource_refusal(dataverse.admin, "xrmverse://tables/accounts"),
    ):
        assert (refusal["error"], refusal["serverCode"]) == ("unknown_table", "0x80040203")
        assert refusal["problem"].endswith("'accounts' was not found in the MetadataCache.")


def test_a_table_name_cannot_carry_a_path(dataverse):
    assert dataverse.admin.refusal("describe_table", table="a')/x")["error"] == "invalid_arguments"
    refusal = resource_refusal(dataverse.admin, "xrmverse://tables/a%27%29%2Fx")
    assert refusal["error"] == "invalid_arguments"
    assert not dataverse.wire.seen("EntityDefinitions")


def test_four_hundred_columns_can_be_continued_narrowed_or_read_whole(dataverse):
    about = label("What the field team noted here. " * 4)
    added = [column(f"acme_Field{n:03}", Description=about) for n in range(400)]
    # More options than one result holds.
    added.append(column("acme_Field200x", "Picklist", options=dict.fromkeys(range(2_000), "Town")))
    table = dataverse.org.add_table("acme_Survey", *added)
    expected = sorted(set(table.columns) - {"createdbyname"})

    results = pages(dataverse.admin, "describe_table", table="acme_survey")

    assert len(results) > 1
    assert [name for page in results for name in columns_of(page)] == expected
    narrowed = dataverse.admin.call("describe_table", table="acme_survey", search="field399")
    assert list(columns_of(narrowed)) == ["acme_field399"]
    whole = json.loads(resource_text(dataverse.admin, "xrmverse://tables/acme_survey"))
    assert list(columns_of(whole)) == expected


def described_sample(dataverse, file_name):
    """The recordings name column types as another message does, so only that is changed."""
    recorded = json.loads(sample(f"dataverse/json/{file_name}").read_text(encoding="utf-8-sig"))
    (definition,) = recorded["EntityMetadata"]
    attributes = definition.pop("Attributes")
    for attribute in attributes:
        attribute["@odata.type"] = attribute.get("@odata.type", "").replace(f"{CRM}Complex", CRM)
    table = dataverse.org.tables[definition["LogicalName"]] = Table(definition)
    table.add(*attributes)
    return columns_of(dataverse.admin.call("describe_table", table=table.name))


@on_both_servers
def test_a_recorded_system_table_is_described(dataverse):
    columns = described_sample(dataverse, "metadata-queueitem.json")
    assert len(columns) == 34
    assert columns["statecode"]["options"] == [
        {"value": 0, "label": "Active"},
        {"value": 1, "label": "Inactive"},
    ]
    assert columns["workerid"]["targets"] == ["systemuser", "team"]
    assert {"value": 4202, "label": "Email"} in columns["objecttypecode"]["options"]
    assert columns["queueitemid"]["required"] is True
    assert set(columns["msdyn_skipursync"]) == {"name", "type", "displayName", "description"}
    assert not any("readOnly" in one or "masked" in one for one in columns.values())


def test_a_recorded_custom_table_keeps_its_file_and_image_columns(dataverse):
    columns = described_sample(dataverse, "metadata-custom-table.json")
    assert (columns["cdsify_file1"]["type"], columns["cdsify_image1"]["type"]) == ("File", "Image")
    assert not {"cdsify_file1_name", "cdsify_image1_url"} & set(columns)


def test_a_recorded_reply_that_holds_no_table_is_not_taken_for_one(dataverse):
    dataverse.wire.fail(
        "EntityDefinitions", FileResponse(sample("dataverse/json/metadata-empty.json"))
    )
    refusal = dataverse.admin.refusal("describe_table", table="account")
    assert refusal["error"] == "upstream_bad_reply"
