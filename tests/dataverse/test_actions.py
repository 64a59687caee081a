import json

import pytest
from botocore.exceptions import EndpointConnectionError
from starlette.responses import JSONResponse

from askgate.errors import SettingsError
from askgate.state import aws
from askgate_sandbox.dataverse.definitions import guid
from tests.dataverse.conftest import on_both_servers
from tests.support.downloads import download
from tests.support.files import assert_snapshot

LISTED = "WinOpportunity, LoseOpportunity, acme_CloseMonth, acme_ScoreAccount"
OPTIONAL = {"run_action", "update_records", "link_records"}
SCORE = {
    "name": "acme_ScoreAccount",
    "table": "account",
    "id": guid("Cedar Foods"),
    "parameters": {"Peer": {"table": "account", "id": guid("Alder Mills")}, "Since": "2026-01-01"},
}


@pytest.fixture
def listed(dataverse):
    dataverse.restart(DATAVERSE_ACTIONS=LISTED, DATAVERSE_BULK_WRITES="true")
    return dataverse


def names(client):
    return {tool["name"] for tool in client.tools()}


def winning(opportunity):
    close = {
        "subject": "Confidential",
        "opportunityid@odata.bind": f"/opportunities({opportunity})",
    }
    return {"name": "WinOpportunity", "parameters": {"Status": 3, "OpportunityClose": close}}


def test_an_upgrade_adds_no_tool_that_writes_and_read_only_mode_hides_them(dataverse):
    assert not names(dataverse.admin) & OPTIONAL
    assert dataverse.admin.refusal("run_action", name="WinOpportunity")["error"] == "unknown_tool"

    settings = {"DATAVERSE_ACTIONS": LISTED, "DATAVERSE_BULK_WRITES": "true"}
    dataverse.restart(**settings, DATAVERSE_READ_ONLY="true")
    assert not names(dataverse.admin) & OPTIONAL
    assert {dataverse.admin.refusal(tool)["error"] for tool in OPTIONAL} == {"read_only"}


def test_with_everything_on_the_list_of_tools_is_under_16000_characters(dataverse):
    many = ", ".join(f"acme_Action{number}" for number in range(100))
    dataverse.restart(DATAVERSE_ACTIONS=many, DATAVERSE_BULK_WRITES="true")
    # The metric tools have a limit of their own.
    tools = [tool for tool in dataverse.admin.tools() if not tool["name"].endswith("_metrics")]
    assert {tool["name"] for tool in tools} > OPTIONAL
    assert len(json.dumps({"tools": tools}, separators=(",", ":"))) < 16_000


def test_the_tools_for_everyday_work_are_declared_as_reviewed(listed):
    wanted = {*OPTIONAL, "search_records", "who_am_i"}
    assert_snapshot("dataverse_everyday", [t for t in listed.admin.tools() if t["name"] in wanted])


def test_an_opportunity_is_closed_as_won_once(listed, log):
    opportunity = listed.org.insert("opportunity", name="New kiln").id
    row = listed.org.tables["opportunity"].rows[opportunity]
    assert (
        listed.guest.refusal("run_action", **winning(opportunity))["error"] == "privilege_missing"
    )

    before = {name: row.get(name) for name in ("statecode", "statuscode")}

    (old,) = listed.admin.call("run_action", **winning(opportunity))["oldValues"]

    assert old["row"] == f"opportunities({opportunity})"
    assert before.items() <= old["data"].items()
    assert {"name", "modifiedon", "versionnumber"}.isdisjoint(old["data"])
    assert (row["statecode"], row["statuscode"]) == (1, 3)
    (activity,) = listed.org.tables["opportunityclose"].rows.values()
    assert activity["opportunityid"].id == opportunity
    assert "already closed" in listed.admin.refusal("run_action", **winning(opportunity))["problem"]
    assert listed.admin.refusal("run_action", **winning(guid("none")))["error"] == "not_found"
    assert not listed.wire.seen("WinOpportunity(")
    assert "Confidential" not in json.dumps(log)


def test_an_action_whose_reply_is_lost_is_not_sent_again(listed):
    listed.wire.fail("WinOpportunity", "lost")
    arguments = winning(listed.org.insert("opportunity", name="New kiln").id)
    refusal = listed.admin.refusal("run_action", **arguments)
    assert (refusal["outcomeUnknown"], refusal["oldValues"][0]["data"]["statecode"]) == (True, 0)
    assert len(listed.wire.seen("WinOpportunity")) == 1


def test_an_actions_old_values_are_masked_and_an_unread_row_is_named(listed):
    mia, gone = guid("Mia Holt"), guid("none")
    row = listed.org.tables["contact"].rows[mia]
    row |= {"lastname": "Holt", "annualincome": 1}
    listed.wire.before("acme_CloseMonth", lambda: row.update(lastname="Berg", annualincome=2))
    listed.wire.fail("acme_CloseMonth", JSONResponse({}))
    rows = {name: {"table": "contact", "id": one} for name, one in (("A", mia), ("B", gone))}

    result = listed.admin.call("run_action", name="acme_CloseMonth", parameters=rows)

    (old,), (warning,) = result["oldValues"], result["warnings"]
    assert (old["data"]["lastname"], old["data"]["annualincome"]) == ("Holt", "[REDACTED]")
    assert (warning["code"], gone in warning["problem"]) == ("old_values_unknown", True)


def test_only_a_listed_name_is_run(listed):
    for name in ("PublishAllXml", "accounts", "WinOpportunity/../accounts", "?"):
        assert listed.admin.refusal("run_action", name=name)["allowed"] == LISTED.split(", ")
    assert not listed.writes()


def test_a_reply_is_masked_also_inside_json_text(listed):
    result = listed.admin.call("run_action", name=" ACME_closemonth ")
    approver = result["reply"]["Approver"]
    assert (approver["fullname"], approver["annualincome"]) == ("Mia Holt", "[REDACTED]")
    assert json.loads(result["reply"]["Report"]) == {"closed": True, "bankAccount": "[REDACTED]"}
    assert {"annualincome", "bankAccount"} <= set(result["maskedColumns"])


def test_a_reply_that_is_too_long_is_a_masked_file(listed, stack):
    reply = {"Log": "x" * 200_000, "Note": "SSN 219-09-9999", "bankAccount": "12345678"}
    listed.wire.fail("acme_CloseMonth", JSONResponse(reply))

    result = listed.admin.call("run_action", name="acme_CloseMonth")

    assert (result["ran"], "reply" in result) == ("acme_CloseMonth", False)
    masked = reply | {"Note": "SSN [REDACTED]", "bankAccount": "[REDACTED]"}
    assert download(stack, result["replyUrl"]).json() == masked


def test_a_file_that_cannot_be_stored_does_not_hide_that_the_action_ran(listed, monkeypatch):
    def fail(**request):
        raise EndpointConnectionError(endpoint_url="S3")

    monkeypatch.setattr(aws.s3(), "put_object", fail)
    listed.wire.fail("acme_CloseMonth", JSONResponse({"Log": "x" * 200_000}))
    result = listed.admin.call("run_action", name="acme_CloseMonth")
    assert (result["ran"], set(result)) == ("acme_CloseMonth", {"ran", "warnings"})
    assert "could not be stored" in result["warnings"][0]["remedy"]


@on_both_servers
def test_a_bound_function_is_called_with_its_parameters(listed):
    assert listed.seller.call("run_action", **SCORE)["reply"] == {"Score": 176}
    unbound = listed.seller.refusal("run_action", name="acme_ScoreAccount")
    assert "whether it is bound" in unbound["actionRequired"]


def test_a_function_is_found_whichever_code_turns_down_its_post(listed):
    error = {"code": "0x8006088a", "message": "Resource not found for the segment."}
    listed.wire.fail(lambda seen: seen.method == "POST", JSONResponse({"error": error}, 404))
    assert listed.seller.call("run_action", **SCORE)["reply"] == {"Score": 176}


def test_a_read_only_server_keeps_what_is_listed_as_a_function_and_never_posts(dataverse):
    listing = "WinOpportunity, acme_ScoreAccount(), acme_CloseMonth()"
    dataverse.restart(DATAVERSE_ACTIONS=listing, DATAVERSE_READ_ONLY="true")
    assert dataverse.admin.call("run_action", **SCORE)["reply"] == {"Score": 176}
    assert "allowed" in dataverse.admin.refusal("run_action", name="WinOpportunity")
    assert dataverse.admin.refusal("run_action", name="acme_CloseMonth")["error"] == "not_found"
    assert not dataverse.writes()


@pytest.mark.parametrize("entry", ["accounts/$ref", "Win Opportunity", "*"])
def test_a_listed_entry_must_be_a_name(dataverse, entry):
    with pytest.raises(SettingsError, match="DATAVERSE_ACTIONS"):
        dataverse.restart(DATAVERSE_ACTIONS=entry)
