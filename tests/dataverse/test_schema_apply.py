import copy
import json
import re

from starlette.responses import JSONResponse

from askgate_sandbox.dataverse.definitions import column
from tests.dataverse.conftest import on_both_servers, on_xrmverse
from tests.dataverse.schemas import EVERYTHING, apply, labels, options, plan, project, refused
from tests.support.files import PROJECT, assert_snapshot

PLAN = {"changes": ["create table acme_visit"], "extras": [], "rejections": [], "applied": False}


def test_the_tool_is_declared_as_reviewed(dataverse):
    [tool] = [tool for tool in dataverse.admin.tools() if tool["name"] == "apply_schema"]
    assert_snapshot("apply_schema", tool)


@on_both_servers
def test_the_role_is_checked_before_the_document_is_read(dataverse):
    for client in (dataverse.seller, dataverse.guest):
        refusal = client.refusal("apply_schema", yaml="[not yaml", dryRun=False)
        assert (refusal["error"], refusal["serverCode"]) == ("privilege_missing", "0x80040220")
    through_a_team = dataverse.client("tess").refusal("apply_schema", yaml="[not yaml")
    assert through_a_team["error"] == "invalid_document"
    assert not dataverse.writes()


def test_a_dry_run_is_the_default_and_plans_in_order_of_need(dataverse):
    visit = "create column acme_visit.acme_"
    planned = plan(dataverse, EVERYTHING)
    warned = [
        warning["problem"].partition(": Microsoft does not support")[0]
        for warning in planned.pop("warnings")
    ]
    assert warned == [f"column acme_visit.acme_{name}" for name in ("net", "spent", "gross")]
    assert planned == {
        "changes": [
            "create choice acme_priority",
            *(f"create table acme_{name}" for name in ("visit", "call", "reading")),
            *(visit + rest for rest in ("code (string)", "report (memo)", "guests (int)")),
            *(visit + rest for rest in ("hours (decimal)", "cost (money)", "due_date (datetime)")),
            *(visit + rest for rest in ("billable (bool)", "priority (choice)")),
            *(visit + rest for rest in ("topics (choices)", "minutes (file)", "map (image)")),
            *(visit + rest for rest in ("photo (image)", "site (lookup to account)")),
            *(visit + rest for rest in ("call (lookup to acme_call)", "payer (customer)")),
            "create many-to-many acme_visit_contact",
            *(visit + rest for rest in ("net (decimal)", "spent (money)", "gross (decimal)")),
        ],
        "extras": ["table acme_project"],
        "rejections": [],
        "applied": False,
    }
    assert not dataverse.writes()


def test_the_whole_format_is_built_in_the_organizations_language_and_only_once(dataverse, log):
    dataverse.org.language = 1043
    assert apply(dataverse, EVERYTHING)["applied"] is True

    visit = dataverse.org.tables["acme_visit"]
    assert labels(visit.definition["Description"]) == {1043: "One call, on site: <a> & 'b'"}
    assert labels(dataverse.org.choices["acme_priority"]["Options"][1]["Label"]) == {1043: "No"}
    assert labels(visit.columns["acme_due_date"]["DisplayName"]) == {1043: "Due date"}
    for name, key, value in [
        ("title", "SchemaName", "acme_Title"),
        ("title", "MaxLength", 120),
        ("code", "MaxLength", 100),
        ("code", "AutoNumberFormat", "V-{SEQNUM:4}"),
        ("hours", "Precision", 0),
        ("gross", "Precision", 2),
        ("gross", "FormulaDefinition", "acme_net * 2"),
        ("spent", "SourceType", 2),
        ("payer", "Targets", ["account", "contact"]),
        ("priority", "OptionSet", {"IsGlobal": True, "Name": "acme_priority"}),
        ("minutes", "MaxSizeInKB", 1024),
        ("map", "IsPrimaryImage", False),
        ("photo", "IsPrimaryImage", True),
    ]:
        assert visit.columns[f"acme_{name}"][key] == value
    assert visit.columns["acme_topics"]["OptionSet"]["Options"][0]["Value"] == 10
    to_site = dataverse.org.relationships["acme_visit_acme_site_account"]
    assert to_site["CascadeConfiguration"]["Delete"] == "RemoveLink"
    *changes, publish = writes = dataverse.writes()
    assert {write.headers["mscrm.solutionuniquename"] for write in changes} == {"AcmeCore"}
    assert publish.path.endswith("PublishXml")
    assert "acme_visit" not in json.dumps(log)

    again = {"changes": [], "extras": ["table acme_project"], "rejections": [], "applied": True}
    assert apply(dataverse, EVERYTHING) == again
    assert dataverse.writes() == writes


def test_a_changed_formula_is_warned_of_and_a_changed_label_is_not(dataverse):
    def document(**keys):
        return project({"name": "acme_twice", "type": "int", "formula": "2", **keys})

    assert "formula column" in apply(dataverse, document())["warnings"][0]["problem"]
    assert "warnings" not in plan(dataverse, document(label="Double"))
    assert len(plan(dataverse, document(formula="1 + 1"))["warnings"]) == 1


def test_an_update_keeps_every_property_and_language_that_it_does_not_mention(dataverse):
    table = dataverse.org.tables["acme_project"]
    required = {"Value": "ApplicationRequired"}
    table.add(column("acme_Note", MaxLength=200, IsSecured=True, RequiredLevel=required))
    table.definition |= {"IsAuditEnabled": {"Value": True}}
    table.definition["IsValidForQueue"]["CanBeChanged"] = True
    north = table.columns["acme_regions"]["OptionSet"]["Options"][0]
    north |= {"Color": "#0000ff", "Description": copy.deepcopy(north["Label"])}
    note = table.columns["acme_note"]
    for label in (table.definition["DisplayName"], note["DisplayName"], north["Label"]):
        label["LocalizedLabels"].insert(0, {"Label": "Nederlands", "LanguageCode": 1043})
        label["UserLocalizedLabel"] = label["LocalizedLabels"][0]
    table_before, note_before = copy.deepcopy((table.definition, note))

    document = project(
        {"name": "acme_note", "type": "string", "label": "Comment", "maxLength": 2000},
        {"name": "acme_regions", "type": "choices", "options": options(Upland=1, East=3)},
        label="Job",
        hasNotes=True,
        isValidForQueue=True,
    )
    result = apply(dataverse, document)
    assert result["changes"] == [
        "update table acme_project",
        "update column acme_project.acme_note",
        "update column acme_project.acme_regions",
    ]
    assert result["extras"] == [
        "column acme_project.acme_budget",
        "column acme_project.acme_customerid",
        "option acme_project.acme_regions.2",
    ]
    note = table.columns["acme_note"]
    assert labels(note["DisplayName"]) == {1033: "Comment", 1043: "Nederlands"}
    assert note == note_before | {"MaxLength": 2000, "DisplayName": note["DisplayName"]}
    assert labels(table.definition["DisplayName"]) == {1033: "Job", 1043: "Nederlands"}
    assert table.definition == table_before | {
        "DisplayName": table.definition["DisplayName"],
        "HasNotes": True,
        "IsValidForQueue": {"Value": True, "CanBeChanged": True},
    }
    upland, *others = table.columns["acme_regions"]["OptionSet"]["Options"]
    assert labels(upland["Label"]) == {1033: "Upland", 1043: "Nederlands"}
    assert (upland["Color"], labels(upland["Description"])) == ("#0000ff", {1033: "North"})
    assert [option["Value"] for option in others] == [2, 3]
    assert plan(dataverse, document)["changes"] == []


def test_a_global_choice_is_updated_and_published(dataverse):
    size = {"name": "acme_size", "description": "Old", "options": options(S=1, M=2)}
    apply(dataverse, project(choices=[size, {"name": "acme_shape", "options": []}]))
    size |= {"label": "T-shirt size", "description": "", "options": options(Small=1, Large=3)}
    result = apply(dataverse, project(choices=[size]))
    assert result["changes"] == [
        "update choice acme_size",
        "add option 3 (Large) to choice acme_size",
    ]
    assert {"choice acme_shape", "option acme_size.2"} < set(result["extras"])
    stored = dataverse.org.choices["acme_size"]
    assert [labels(one["Label"])[1033] for one in stored["Options"]] == ["Small", "M", "Large"]
    assert [labels(stored[key]) for key in ("DisplayName", "Description")] == [
        {1033: "T-shirt size"},
        {},
    ]
    assert json.loads(dataverse.writes()[-1].body)["ParameterXml"] == (
        "<importexportxml><optionsets><optionset>acme_size</optionset></optionsets>"
        "</importexportxml>"
    )
    assert plan(dataverse, project(choices=[size]))["changes"] == []


def test_with_rejections_a_dry_run_answers_and_a_real_run_is_refused_and_writes_nothing(dataverse):
    document = project({"name": "acme_new", "type": "int"}, {"name": "acme_budget", "type": "int"})
    planned = plan(dataverse, document)
    assert planned["changes"] == ["create column acme_project.acme_new (int)"]
    assert planned["rejections"] == [
        "column acme_project.acme_budget: type cannot change from money to int"
    ]
    refusal = refused(dataverse, document)
    assert refusal["error"] == "schema_rejected"
    assert refusal.items() > planned.items()
    assert not dataverse.writes()


def test_the_example_in_the_manual_does_what_the_manual_says(dataverse):
    page = (PROJECT / "docs" / "dataverse-authoring.md").read_text(encoding="utf-8")
    document, shown = (
        re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("yaml", "json")
    )
    assert plan(dataverse, document) == json.loads(shown)
    assert apply(dataverse, document)["applied"] is True


@on_xrmverse
def test_xrmverse_gets_a_valid_document_on_its_own_route(dataverse):
    assert refused(dataverse, "publisher: acme\ntable: []")["errors"][0]["at"]["line"] == 2
    dataverse.wire.fail("/admin/schema/apply?dryRun=true", JSONResponse(PLAN))
    dataverse.wire.fail("/admin/schema/apply?dryRun=false", JSONResponse(PLAN | {"applied": True}))
    assert plan(dataverse, EVERYTHING) == PLAN
    assert apply(dataverse, "\ufeff" + EVERYTHING) == PLAN | {"applied": True}
    assert [(w.body.decode(), w.headers["content-type"]) for w in dataverse.writes()] == [
        (EVERYTHING, "text/yaml; charset=utf-8")
    ] * 2


@on_xrmverse
def test_xrmverses_rejections_are_an_error_only_in_a_real_run(dataverse):
    rejected = PLAN | {"rejections": ["no"]}
    dataverse.wire.fail("/admin/schema/apply", JSONResponse(rejected, 400), times=2)
    assert plan(dataverse, EVERYTHING) == rejected
    assert refused(dataverse, EVERYTHING).items() > rejected.items()
    fault = {"error": {"code": "0x80040203", "message": "Line 2: no."}}
    dataverse.wire.fail("/admin/schema/apply", JSONResponse(fault, 400))
    assert refused(dataverse, EVERYTHING)["serverMessage"] == "Line 2: no."


@on_xrmverse
def test_a_real_run_that_xrmverse_does_not_confirm_is_not_sent_again(dataverse):
    for sent, fault in enumerate(["reset", "html", JSONResponse({"applied": True})], 1):
        dataverse.wire.fail("/admin/schema/apply", fault)
        assert refused(dataverse, EVERYTHING)["outcomeUnknown"] is True
        assert len(dataverse.writes()) == sent
