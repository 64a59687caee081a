"""What both servers do when a process changes state or joins a solution."""

from askgate_sandbox.dataverse.errors import bad_request, not_found
from askgate_sandbox.dataverse.organization import Organization, Reference, Row
from askgate_sandbox.dataverse.routing import Call

_STARTERS = ("triggeroncreate", "triggerondelete", "triggeronupdateattributelist")


def check_state_change(call: Call, row: Row, *, activated: bool) -> None:
    if row["type"] != 1:
        raise bad_request("Only a workflow definition can change its state.", "0x80045003")
    if row.get("ownerid") != ("systemuser", call.user.id):
        call.user.require("prvActOnBehalfOfAnotherUser")
    if row["category"] == 2:
        call.user.require("prvActivateBusinessRule")
    elif row["category"] == 3 or row.get("mode") == 1:
        call.user.require("prvActivateSynchronousWorkflow")
    can_start = any(row.get(name) for name in (*_STARTERS, "ondemand", "subprocess"))
    if activated and row["category"] == 0 and not can_start:
        message = "Automatic workflow cannot be published without activation parameters."
        raise bad_request(message, "0x80045018")


def change_state(call: Call, row: Row, *, activated: bool) -> None:
    """Activation leaves a copy of type 2 under the same name."""
    check_state_change(call, row, activated=activated)
    row.update(statecode=int(activated), statuscode=int(activated) + 1)
    table, definition = call.org.tables["workflow"], Reference("workflow", row["workflowid"])
    table.rows = {
        k: one for k, one in table.rows.items() if one.get("parentworkflowid") != definition
    }
    if activated:
        copied = {name: value for name, value in row.items() if name != "workflowid"}
        call.org.insert("workflow", **copied | {"type": 2, "parentworkflowid": definition})


def solution_named(org: Organization, name: str) -> Row:
    for solution in org.tables["solution"].rows.values():
        if solution["uniquename"].lower() == name.lower():
            if solution["ismanaged"]:
                raise bad_request(f"The solution {name} is managed.")
            return solution
    raise not_found(f"There is no solution with the unique name {name}.")


def add_to_solution(org: Organization, solution: Row, process_id: str) -> None:
    member = {"objectid": process_id, "solutionid": Reference("solution", solution["solutionid"])}
    if not any(
        member.items() <= one.items() for one in org.tables["solutioncomponent"].rows.values()
    ):
        org.insert("solutioncomponent", componenttype=29, **member)
