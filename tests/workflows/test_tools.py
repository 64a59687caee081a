"""The four tools through the real handler."""

import re
import subprocess
import sys

import pytest
import yaml

from askgate_sandbox.dataverse.definitions import guid
from tests.dataverse.conftest import on_both_servers, on_xrmverse
from tests.support.downloads import download
from tests.support.files import PROJECT, assert_snapshot
from tests.workflows.support import action, rule, sample_row, workflow

ID = "4e48949d-b385-5afb-b319-e2a2547028c8"
NAME = "Welcome call"


def welcome(subject="Call", **keys):
    step = {"create": {"entity": "task", "set": {"subject": subject}}}
    return workflow(step, **{"name": NAME, "trigger": {"create": True}, **keys})


def write(client, document, **arguments):
    return client.call("apply_workflow", yaml=document, dryRun=False, **arguments)


def messages(refusal):
    return " ".join(error["message"] for error in refusal["errors"])


def test_the_tools_schemas_are_as_reviewed(dataverse):
    tools = [tool for tool in dataverse.admin.tools() if "workflow" in tool["name"]]
    assert_snapshot("dataverse_workflows", tools)


def test_declaring_the_tools_loads_neither_yaml_nor_the_compiler():
    code = "import sys, askgate_dataverse.authoring.workflows.tools; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = re.findall(r"(?<!\S)(yaml|defusedxml|\S+\.authoring\.workflows\.\S+)", loaded.stdout)
    assert heavy == ["askgate_dataverse.authoring.workflows.tools"]


@on_both_servers
def test_a_workflow_is_tried_applied_activated_listed_and_exported(dataverse):
    pia, table = dataverse.client("pia"), dataverse.org.tables["workflow"]
    created = {"id": ID, "name": NAME, "action": "created", "state": "draft"}
    created |= {"stateChanged": False, "assumedShapes": [], "errors": []}
    assert pia.call("apply_workflow", yaml=welcome()) == created
    assert not table.rows
    assert write(pia, welcome()) == created
    summary = {"id": ID, "name": NAME, "kind": "workflow", "entity": "account"}
    summary |= {"mode": "background", "state": "activated", "unsupportedSteps": 0}
    assert pia.call("set_workflow_state", nameOrId=NAME, activated=True) == summary
    assert pia.call("list_workflows", kind="WORKFLOW", entity="Account") == {"workflows": [summary]}
    assert pia.call("list_workflows", kind="businessrule") == {"workflows": []}
    text = pia.call("export_workflow", nameOrId=NAME)["text"]
    assert yaml.safe_load(text) == yaml.safe_load(welcome(id=ID))
    stored = pia.call("export_workflow", nameOrId=f"{{{ID.upper()}}}", format="XAML")
    assert stored == {"format": "xaml", "text": table.rows[ID]["xaml"]}
    assert write(pia, text) == created | {"action": "unchanged", "state": "activated"}
    assert write(pia, welcome("Visit")) == created | {"action": "updated", "state": "activated"}
    assert "Visit" in pia.call("export_workflow", nameOrId=ID)["text"]
    assert pia.call("set_workflow_state", nameOrId=ID, activated=False)["state"] == "draft"


def test_asking_for_what_is_already_so_writes_nothing(dataverse):
    arguments = {"solution": "acmecore", "activate": True}
    assert write(dataverse.admin, welcome(), **arguments)["stateChanged"]
    assert dataverse.org.tables["workflow"].rows[ID]["introducedversion"] == "1.2.0.0"
    dataverse.wire.requests.clear()
    again = write(dataverse.admin, welcome(), **arguments)
    dataverse.admin.call("set_workflow_state", nameOrId=NAME, activated=True)
    assert (again["action"], again["stateChanged"], dataverse.writes()) == ("unchanged", False, [])


def test_joining_a_solution_leaves_the_process_unchanged(dataverse):
    write(dataverse.admin, welcome())
    dataverse.wire.requests.clear()
    assert write(dataverse.admin, welcome(), solution="AcmeCore")["action"] == "unchanged"
    assert [one.path.rpartition("/")[2] for one in dataverse.writes()] == ["AddSolutionComponent"]


def test_a_designers_workflow_is_exported_without_metadata_and_left_alone_by_its_export(dataverse):
    row = sample_row("workflow-stop") | {"primaryentity": "account"}
    dataverse.org.insert("workflow", **row | {"triggeronupdateattributelist": "revenue,name"})
    text = dataverse.admin.call("export_workflow", nameOrId=row["name"])["text"]
    assert not dataverse.wire.seen("EntityDefinitions")
    reordered = text.replace("[revenue, name]", "[name, revenue]")
    assert reordered != text
    assert write(dataverse.admin, reordered)["action"] == "unchanged"
    assert not dataverse.writes()


def test_a_process_without_a_yaml_form_is_counted_refused_and_given_as_xaml(dataverse):
    row = sample_row("workflow-wait-timeout")
    row["xaml"] = row["xaml"].replace(">NotIn<", ">Today<").replace('Minutes="1"', 'Minutes="x"')
    dataverse.org.insert("workflow", **row)
    dataverse.org.insert("workflow", name="Flow", type=1, category=5, primaryentity="none")
    [listed] = dataverse.admin.call("list_workflows")["workflows"]
    refusal = dataverse.admin.refusal("export_workflow", nameOrId=row["name"])
    assert (refusal["error"], len(refusal["reasons"])) == ("no_yaml_form", 2)
    assert listed["unsupportedSteps"] == 2
    stored = dataverse.admin.call("export_workflow", nameOrId=row["name"], format="xaml")
    assert stored["text"] == row["xaml"]
    flow = dataverse.admin.refusal("export_workflow", nameOrId="Flow")
    assert flow["reasons"] == ["It is a cloud flow."]
    flow = dataverse.admin.refusal("set_workflow_state", nameOrId="Flow", activated=True)
    assert flow["error"] == "unsupported_process"


@on_both_servers
def test_an_export_that_no_client_would_take_is_a_file(dataverse, stack):
    row = {"name": "Long", "type": 1, "category": 0, "mode": 0, "primaryentity": "account"}
    xaml = f"<Activity>{'é' * 1_200_000}</Activity>"
    dataverse.org.insert("workflow", **row, xaml=xaml)

    result = dataverse.admin.call("export_workflow", nameOrId="Long", format="xaml")

    assert set(result) == {"format", "textUrl", "warnings"}
    assert download(stack, result["textUrl"]).text == xaml


@on_xrmverse
def test_the_reasons_of_xrmverse_are_passed_on(dataverse):
    row = {"name": "Old", "type": 1, "category": 0, "mode": 0, "primaryentity": "account"}
    dataverse.org.insert("workflow", **row, xrmverse_unsupportedsteps="a template")
    refusal = dataverse.admin.refusal("export_workflow", nameOrId="Old")
    assert refusal["error"] == "no_yaml_form"
    assert "a template" in refusal["reasons"][0]


@on_both_servers
def test_a_name_is_exact_and_a_shared_one_lists_its_ids(dataverse):
    admin, odd = dataverse.admin, "../A/B & O'Neil? 100%"
    ids = [write(admin, welcome(name=odd, entity=table))["id"] for table in ("account", "contact")]
    refusal = admin.refusal("export_workflow", nameOrId=odd)
    assert (refusal["error"], refusal["ids"]) == ("ambiguous_name", sorted(ids))
    refusal = admin.refusal("set_workflow_state", nameOrId=odd.lower(), activated=True)
    assert (refusal["error"], refusal["similarNames"]) == ("not_found", [odd])
    assert admin.refusal("export_workflow", nameOrId=ID)["serverCode"] == "0x80040217"


@on_both_servers
def test_all_errors_come_at_once_and_nothing_is_written(dataverse):
    document = "kind: workflow\nname: X\nentity: acount\nmode: background\nsteps:\n  - crate: {}\n"
    refusal = dataverse.admin.refusal("apply_workflow", yaml=document, dryRun=False)
    assert (refusal["error"], refusal["action"]) == ("invalid_document", "unchanged")
    places = [{"line": 3, "column": 9}, {"line": 6, "column": 5}]
    assert [error["at"] for error in refusal["errors"]] == places
    assert not dataverse.org.tables["workflow"].rows


@on_both_servers
def test_a_document_past_a_limit_is_refused_without_a_request(dataverse):
    dataverse.admin.tools()
    dataverse.wire.requests.clear()
    for document, message in {
        "name: " + "x" * 2**20: "1 MiB",
        "[" * 65 + "]" * 65: "64 levels",
        "a: &x 1\nb: *x": "aliases",
        welcome() + "name: Other\n": "Duplicate key",
    }.items():
        assert message in messages(dataverse.admin.refusal("apply_workflow", yaml=document))
        assert message == "Duplicate key" or not dataverse.wire.requests


@on_both_servers
def test_the_servers_privileges_decide(dataverse):
    def missing(login, tool, **arguments):
        refusal = dataverse.client(login).refusal(tool, **arguments)
        assert refusal["error"] == "privilege_missing"
        return re.search(r"prv\w+", refusal["problem"])[0]

    write(dataverse.admin, welcome())
    state = {"nameOrId": NAME, "activated": True}
    assert missing("ben", "list_workflows") == "prvReadWorkflow"
    assert missing("ben", "export_workflow", nameOrId=NAME) == "prvReadWorkflow"
    assert missing("ben", "apply_workflow", yaml=welcome()) == "prvReadWorkflow"
    assert missing("ben", "set_workflow_state", **state) == "prvReadWorkflow"
    assert missing("pia", "set_workflow_state", **state) == "prvActOnBehalfOfAnotherUser"
    document = rule("clearValue: {field: name}")
    arguments = {"yaml": document, "dryRun": False, "activate": True}
    assert missing("pia", "apply_workflow", **arguments) == "prvActivateBusinessRule"
    assert list(dataverse.org.tables["workflow"].rows) == [ID]


def test_a_document_cannot_take_over_or_reshape_another_process(dataverse):
    def refused(document, **arguments):
        return messages(dataverse.admin.refusal("apply_workflow", yaml=document, **arguments))

    write(dataverse.admin, welcome(), activate=True)
    [copy] = set(dataverse.org.tables["workflow"].rows) - {ID}
    assert f"id: {ID}" in refused(welcome(id=guid("other")))
    assert "entity account, which cannot change" in refused(welcome(id=ID, entity="contact"))
    assert "kind workflow, which cannot change" in refused(action(id=ID))
    assert "an activation's" in refused(welcome(id=copy))
    assert "needs a trigger" in refused(welcome(trigger=None))
    assert "is managed" in refused(welcome(), solution="FieldKit")
    assert "no solution 'Nope'" in refused(welcome(), solution="Nope")


def test_an_actions_message_has_the_prefix_of_its_solution(dataverse):
    admin, document = dataverse.admin, action(message="acme_Approve")
    assert "has 'new'" in messages(admin.refusal("apply_workflow", yaml=document))
    created = write(admin, document, solution="AcmeCore")
    assert write(admin, document)["action"] == "unchanged"
    refusal = admin.refusal("apply_workflow", yaml=action(message="acme_Reject"))
    assert "message acme_Approve, which cannot change" in messages(refusal)
    del dataverse.org.tables["workflow"].rows[created["id"]]["sdkmessageid"]
    assert "message: acme_Approve\n" in admin.call("export_workflow", nameOrId="Test")["text"]


def test_children_messages_and_lookups_are_looked_up_as_the_caller(dataverse):
    admin, mia = dataverse.admin, guid("Mia Holt")
    write(admin, workflow(name="Child", childProcess=True))
    total = "{name: Total, direction: output, type: money}"
    write(admin, action(name="Add up", entity="none", message="new_AddUp", arguments=[total]))
    values = {
        "primarycontactid": {"lookup": "contact", "id": mia},
        "revenue": {"output": "Total", "of": "action1"},
        "numberofemployees": {"output": "Score", "of": "action2"},
    }
    peer = "target: primary, inputs: {Peer: {record: primary}}"
    document = workflow(
        "startChild: {workflow: Child}",
        "performAction: {id: action1, message: new_AddUp}",
        f"performAction: {{id: action2, message: acme_ScoreAccount, {peer}}}",
        "performAction: {message: AddToQueue, target: primary}",
        {"update": {"record": "primary", "set": values}},
    )
    assert "performAction:inferredTypes" in write(admin, document)["assumedShapes"]
    expected = yaml.safe_load(document)["steps"]
    expected[-1]["update"]["set"]["primarycontactid"]["name"] = "Mia Holt"
    text = admin.call("export_workflow", nameOrId="Test")["text"]
    assert yaml.safe_load(text)["steps"] == expected
    dataverse.org.users["pia"].privileges.remove("prvReadContact")
    document = workflow(
        {"update": {"record": "primary", "set": {"primarycontactid": values["primarycontactid"]}}}
    )
    refusal = dataverse.client("pia").refusal("apply_workflow", yaml=document)
    assert messages(refusal) == "There is no contact with this id that you can read."


def test_a_long_list_says_that_it_was_cut_and_reads_only_the_xaml_that_it_shows(dataverse):
    write(dataverse.admin, welcome())
    row = dataverse.org.tables["workflow"].rows.pop(ID)
    for number in range(80):
        name = f"Call {79 - number:02}"
        dataverse.org.insert("workflow", **row | {"workflowid": guid(name), "name": name})
    dataverse.org.max_page_size = 30
    dataverse.restart(MAX_RESULT_CHARS="2000")
    result = dataverse.admin.call("list_workflows")
    names = [one["name"] for one in result["workflows"]]
    assert names == [f"Call {number:02}" for number in range(max(len(names), 5))]
    assert (result["truncated"], result["total"]) == (True, 80)
    assert len(dataverse.wire.seen("workflowid,xaml")) == 1


def test_the_examples_in_the_docs_are_applied_activated_and_exported(dataverse):
    page = (PROJECT / "docs" / "dataverse-authoring.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", page.split("## Workflows\n")[1], re.DOTALL)
    assert len(examples) == 5
    for example in examples:
        created = write(dataverse.admin, example, activate=True)
        assert (created["action"], created["state"]) == ("created", "activated")
        text = dataverse.admin.call("export_workflow", nameOrId=created["id"])["text"]
        assert write(dataverse.admin, text)["action"] == "unchanged"


@pytest.mark.parametrize("fault", ["html", "empty"])
@on_xrmverse
def test_a_reply_that_is_not_a_process_is_a_failure(dataverse, fault):
    write(dataverse.admin, welcome())
    dataverse.wire.fail("/authoring/", fault, times=None)
    assert dataverse.admin.refusal("export_workflow", nameOrId=ID)["error"] == "upstream_bad_reply"
    assert dataverse.admin.refusal("list_workflows")["error"] == "upstream_bad_reply"
    assert dataverse.admin.refusal("apply_workflow", yaml=welcome(), dryRun=False)["outcomeUnknown"]


def following(lookup, **path):
    subject = {"field": "name", "related": lookup, **path}
    return workflow(
        {"update": {"record": "primary", "set": {"acme_name": subject}}}, entity="acme_project"
    )


def test_a_custom_lookup_to_several_tables_is_exported_with_the_one_it_follows(dataverse):
    columns = dataverse.org.tables["acme_project"].columns
    columns["acme_customerid"]["Targets"] = ["account", "contact"]
    refusal = dataverse.admin.refusal("apply_workflow", yaml=following("acme_customerid"))
    assert "Add entity with one of them: account, contact" in messages(refusal)

    document = following("acme_customerid", entity="account")
    write(dataverse.admin, document)
    text = dataverse.admin.call("export_workflow", nameOrId="Test")["text"]
    assert yaml.safe_load(text)["steps"] == yaml.safe_load(document)["steps"]
    assert write(dataverse.admin, text)["action"] == "unchanged"


def test_a_lookup_to_one_table_is_exported_with_it_only_if_metadata_cannot_be_read(dataverse):
    write(dataverse.admin, following("acme_customerid"))
    assert "entity: account" not in dataverse.admin.call("export_workflow", nameOrId="Test")["text"]

    dataverse.wire.fail("Attributes", "html")
    text = dataverse.admin.call("export_workflow", nameOrId="Test")["text"]
    assert "related: acme_customerid, entity: account" in text
    assert write(dataverse.admin, text)["action"] == "unchanged"
