import json

import yaml
from starlette.responses import Response

from askgate_sandbox.dataverse import DataverseSandbox
from askgate_sandbox.dataverse.definitions import CRM, column, lookup
from tests.dataverse.conftest import on_both_servers, on_xrmverse, resource_refusal, resource_text
from tests.dataverse.schemas import EVERYTHING, apply, plan
from tests.support.files import sample

ACME = "xrmverse://schema?publisher=acme"


@on_both_servers
def test_only_an_administrator_reads_the_schema(dataverse):
    refusal = resource_refusal(dataverse.seller, "xrmverse://schema?publisher=not-even-a-prefix")
    assert (refusal["error"], refusal["serverCode"]) == ("privilege_missing", "0x80040220")


def test_the_schema_is_canonical_yaml(dataverse):
    [contents] = dataverse.admin.request("resources/read", {"uri": ACME})["contents"]
    assert contents["mimeType"] == "text/yaml"
    assert contents["text"] == (
        "publisher: acme\n"
        "tables:\n"
        "  - name: acme_project\n"
        "    schemaName: acme_Project\n"
        "    label: Project\n"
        "    pluralLabel: Projects\n"
        "    primaryName: {name: acme_name, schemaName: acme_Name, label: acme_Name, "
        "maxLength: 100}\n"
        "    columns:\n"
        "      - {name: acme_budget, type: money, schemaName: acme_Budget, label: Budget}\n"
        "      - {name: acme_customerid, type: lookup, schemaName: acme_CustomerId, "
        "label: acme_CustomerId, target: account}\n"
        "      - name: acme_regions\n"
        "        type: choices\n"
        "        schemaName: acme_Regions\n"
        "        label: Regions\n"
        "        options:\n"
        "          - {value: 1, label: North}\n"
        "          - {value: 2, label: South}\n"
    )


def test_the_schema_plans_nothing_here_and_rebuilds_itself_elsewhere(dataverse):
    apply(dataverse, EVERYTHING)
    text = resource_text(dataverse.admin, ACME)
    assert plan(dataverse, text) == {
        "changes": [],
        "extras": [],
        "rejections": [],
        "applied": False,
    }

    elsewhere = DataverseSandbox(dataverse.sandbox.origin)
    dataverse.wire.app = elsewhere.app
    assert len(apply(dataverse, text)["changes"]) == 23
    assert resource_text(dataverse.admin, ACME) == text


def test_the_publisher_is_the_default_one_unless_named(dataverse):
    assert resource_text(dataverse.admin, "xrmverse://schema") == "publisher: new\n"
    assert resource_text(dataverse.admin, "xrmverse://schema?publisher=NEW") == "publisher: new\n"
    for given, error in {"zeta": "unknown_publisher", "a%27b": "invalid_arguments"}.items():
        uri = f"xrmverse://schema?publisher={given}"
        assert resource_refusal(dataverse.admin, uri)["error"] == error


def test_every_component_without_a_yaml_form_is_named(dataverse):
    dataverse.org.tables["acme_project"].add(
        column("acme_Ratio", "Double"),
        lookup("acme_Regarding", "account", "systemuser"),
        column("acme_Total", "Money", SourceType=3, FormulaDefinition="1"),
    )
    dataverse.org.add_table("acme_Feed", primary_name="acme_Name", TableType="Virtual")
    dataverse.org.choices["acme_flag"] = {"Name": "acme_flag", "OptionSetType": "Boolean"}
    refusal = resource_refusal(dataverse.admin, ACME)
    assert refusal["error"] == "no_yaml_form"
    assert sorted(text.partition(":")[0] for text in refusal["components"]) == [
        "acme_feed",
        "acme_flag",
        *(f"acme_project.acme_{name}" for name in ("ratio", "regarding", "total")),
    ]


def test_a_many_to_many_goes_under_the_publishers_table_or_is_said_to_be_left_out(dataverse):
    for name, second in {"acme_Account_Project": "acme_project", "acme_Peers": "contact"}.items():
        dataverse.org.relationships[name] = {
            "@odata.type": f"#{CRM}ManyToManyRelationshipMetadata",
            "SchemaName": name,
            "Entity1LogicalName": "account",
            "Entity2LogicalName": second,
        }
    text = resource_text(dataverse.admin, ACME)
    [table] = yaml.safe_load(text)["tables"]
    assert table["manyToMany"] == [{"name": "acme_account_project", "with": "account"}]
    assert text.startswith("# Not shown, since it joins others' tables: many-to-many acme_peers\n")
    result = plan(dataverse, text)
    assert (result["changes"], result["rejections"]) == ([], [])


def test_real_metadata_gives_its_images_and_files_and_nothing_generated(dataverse):
    recorded = sample("dataverse/json/metadata-custom-table.json").read_text(encoding="utf-8-sig")
    [real] = json.loads(recorded)["EntityMetadata"]
    dataverse.org.insert("publisher", uniquename="cdsify", customizationprefix="cdsify")
    table = dataverse.org.add_table(real["SchemaName"], primary_name="cdsify_Name")
    table.add(*real["Attributes"])
    uri = "xrmverse://schema?publisher=cdsify"
    assert resource_refusal(dataverse.admin, uri)["components"] == [
        "cdsify_integrationtest.cdsify_bigint: the format has no type for BigInt"
    ]

    del table.columns["cdsify_bigint"]
    text = resource_text(dataverse.admin, uri)
    assert [(c["name"], c["type"]) for c in yaml.safe_load(text)["tables"][0]["columns"]] == [
        ("cdsify_file1", "file"),
        ("cdsify_image1", "image"),
        ("cdsify_primaryimage", "image"),
    ]
    assert plan(dataverse, text) == {
        "changes": [],
        "extras": [],
        "rejections": [],
        "applied": False,
    }


@on_xrmverse
def test_xrmverse_writes_its_own_schema(dataverse):
    own = Response("publisher: new\n", media_type="text/yaml")
    dataverse.wire.fail("/admin/schema?publisher=new", own)
    assert resource_text(dataverse.admin, "xrmverse://schema") == "publisher: new\n"
    dataverse.wire.fail("/admin/schema?publisher=acme", "html")
    assert resource_refusal(dataverse.admin, ACME)["error"] == "upstream_bad_reply"
