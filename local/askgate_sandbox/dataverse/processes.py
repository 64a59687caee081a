"""Writes to Microsoft's workflow table, with its rules about state."""

from uuid import uuid4

from starlette.responses import Response

from askgate_sandbox.dataverse import authoring, records
from askgate_sandbox.dataverse.definitions import Json
from askgate_sandbox.dataverse.errors import bad_request
from askgate_sandbox.dataverse.organization import Organization, Reference, Row
from askgate_sandbox.dataverse.process_data import add_process_data
from askgate_sandbox.dataverse.process_rules import add_to_solution, change_state, solution_named
from askgate_sandbox.dataverse.process_xaml import faults_in
from askgate_sandbox.dataverse.routing import GUID, Call, Route

_ROW = rf"workflows\(({GUID})\)"


def install(org: Organization) -> list[Route]:
    add_process_data(org)
    return [
        Route("POST", "workflows", _create),
        Route("PATCH", _ROW, _update),
        Route("DELETE", _ROW, _delete),
        Route("POST", "AddSolutionComponent", _add_component),
        *authoring.ROUTES,
    ]


def _check_xaml(row: Row) -> None:
    is_background = (row.get("category"), row.get("mode")) == (0, 0)
    if faults_in(row.get("xaml") or "", is_background=is_background):
        raise bad_request(
            "This workflow cannot be created, updated or published because it was created "
            "outside the Microsoft Dynamics 365 Web application.",
            "0x80045040",
        )


def _create(call: Call) -> Response:
    call.user.require("prvCreateWorkflow")
    values = call.json()
    _check_xaml(values)
    solution = solution_named(call.org, call.headers.get("mscrm.solutionuniquename", "Default"))
    process_id = values.get("workflowid") or str(uuid4())
    created = records.create(call, "workflows", process_id)
    row = call.org.tables["workflow"].row(process_id)
    row["ownerid"] = Reference("systemuser", call.user.id)
    if row.get("category") == 3:
        publisher = call.org.tables["publisher"].row(solution["publisherid"].id)
        message = f"{publisher['customizationprefix']}_{row['uniquename']}"
        row["sdkmessageid"] = call.org.insert("sdkmessage", name=message)
    add_to_solution(call.org, solution, process_id)
    return created


def _update(call: Call, process_id: str) -> Response | None:
    call.user.require("prvWriteWorkflow")
    row, values = call.org.tables["workflow"].row(process_id), call.json()
    if "statecode" in values:
        if values not in ({"statecode": 0, "statuscode": 1}, {"statecode": 1, "statuscode": 2}):
            raise bad_request("A change of state takes statecode and statuscode alone.")
        change_state(call, row, activated=values["statecode"] == 1)
        return None
    if row["statecode"] == 1:
        raise bad_request("Cannot update a published workflow definition.", "0x80045002")
    if "xaml" in values:
        _check_xaml(row | values)
    return records.update(call, "workflows", process_id)


def _delete(call: Call, process_id: str) -> None:
    row = call.org.tables["workflow"].row(process_id)
    if row["statecode"] == 1:
        raise bad_request("Cannot delete an active workflow definition.", "0x8004500f")
    records.delete(call, "workflows", process_id)
    if message := row.get("sdkmessageid"):
        del call.org.tables["sdkmessage"].rows[message.id]
    components = call.org.tables["solutioncomponent"]
    components.rows = {
        k: one for k, one in components.rows.items() if one["objectid"] != process_id
    }


def _add_component(call: Call) -> Json:
    call.user.require("prvWriteSolution")
    request = call.json()
    call.org.tables["workflow"].row(request["ComponentId"])
    solution = solution_named(call.org, request["SolutionUniqueName"])
    add_to_solution(call.org, solution, request["ComponentId"])
    return {"id": request["ComponentId"]}
