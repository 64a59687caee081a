"""Updating an activated process takes several requests, and any of them may fail."""

import pytest
from starlette.responses import JSONResponse

from tests.support.downloads import download
from tests.workflows.test_tools import ID, NAME, welcome, write


def is_write(request):
    return request.method != "GET"


def error(code, status=400):
    return JSONResponse({"error": {"code": code, "message": "Refused."}}, status)


@pytest.fixture
def row(dataverse):
    write(dataverse.admin, welcome(), activate=True)
    return dataverse.org.tables["workflow"].rows[ID]


def update(dataverse):
    document = welcome("Visit", description="New", onDemand=True)
    arguments = {"yaml": document, "dryRun": False, "solution": "AcmeCore"}
    return dataverse.admin.refusal("apply_workflow", **arguments)


@pytest.mark.parametrize("fault", [error("0x80040216"), "lost"], ids=["refused", "reply lost"])
@pytest.mark.parametrize("done", range(4), ids=["deactivate", "update", "activate", "join"])
def test_the_old_version_is_back_and_running_whichever_request_fails(dataverse, row, done, fault):
    before = dict(row)
    dataverse.wire.fail(is_write, fault, skip=done)
    refusal = update(dataverse)
    assert row == before
    assert (refusal["action"], refusal["state"]) == ("unchanged", "activated")
    is_untouched = done == 0 and fault != "lost"
    assert ("Nothing was written" if is_untouched else "back in place") in refusal["problem"]


def test_microsofts_refusal_of_written_xaml_is_explained(dataverse, row):
    dataverse.wire.fail(lambda request: b"xaml" in request.body, error("0x80045040"))
    refusal = update(dataverse)
    assert (refusal["error"], refusal["serverCode"]) == ("xaml_refused", "0x80045040")
    assert "does not support workflow XAML written by code" in refusal["problem"]
    assert row["statecode"] == 1


@pytest.mark.parametrize("fault", [503, 401])
def test_when_undoing_fails_too_the_caller_is_warned_and_gets_the_old_version(
    dataverse, row, fault
):
    previous = dataverse.admin.call("export_workflow", nameOrId=NAME)["text"]
    dataverse.wire.fail(is_write, fault, skip=2, times=None)
    refusal = update(dataverse)
    assert (refusal["error"], refusal["outcomeUnknown"]) == ("apply_incomplete", True)
    assert "MAY BE DEACTIVATED" in refusal["problem"]
    assert (refusal["previousYaml"], row["statecode"]) == (previous, 0)


def test_an_old_version_that_a_refusal_cannot_hold_is_not_cut(dataverse, row, stack):
    previous = row["xaml"] = f"<Activity>{'x' * 60_000}</Activity>"
    dataverse.wire.fail(is_write, 503, skip=2, times=None)
    assert download(stack, update(dataverse)["previousXamlUrl"]).text == previous


def test_a_process_that_the_caller_cannot_read_is_not_revealed(dataverse, row):
    dataverse.wire.fail(f"workflows({ID})", error("0x80048306", 403))
    refusal = dataverse.admin.refusal("apply_workflow", yaml=welcome(id=ID, name="Mine"))
    assert (refusal["name"], refusal["state"]) == ("Mine", "draft")
    assert "cannot be read or changed by you" in refusal["problem"]
