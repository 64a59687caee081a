"""The solutions that hold a process, and the prefix that they give an action's message."""

from askgate.odata.literals import text_literal
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.authoring.workflows.symbols.categories import CATEGORIES

_PROCESS_COMPONENT = 29
_DEFAULT = "Default"
# Every process is in these, whatever other solution holds it.
_EVERYTHING = (_DEFAULT, "Active")
_COLUMNS = "solutionid,uniquename,version,ismanaged,_publisherid_value"


async def named(api: WebApi, name: str) -> Json | None:
    found = await api.rows("solutions", _COLUMNS, f"uniquename eq {text_literal(name)}")
    return found[0] if found else None


async def holding(api: WebApi, process_id: str) -> list[str]:
    """The ids of the solutions."""
    where = f"objectid eq {process_id} and componenttype eq {_PROCESS_COMPONENT}"
    components = await api.rows("solutioncomponents", "_solutionid_value", where)
    return [row["_solutionid_value"] for row in components]


async def add(api: WebApi, process_id: str, solution: Json) -> None:
    component = {
        "ComponentId": process_id,
        "ComponentType": _PROCESS_COMPONENT,
        "SolutionUniqueName": solution["uniquename"],
        "AddRequiredComponents": False,
    }
    await api.post("AddSolutionComponent", component)


async def prefix(api: WebApi, solution: Json | None) -> str:
    if not (solution := solution or await named(api, _DEFAULT)):
        raise unexpected_reply("the Default solution")
    path = f"publishers({solution['_publisherid_value']})"
    return str((await api.get(path, {"$select": "customizationprefix"}))["customizationprefix"])


async def message_of(api: WebApi, row: Json) -> str:
    """An action's row holds its message without the prefix."""
    if row["category"] != CATEGORIES["action"]:
        return ""
    if message_id := row.get("_sdkmessageid_value"):
        return str((await api.get(f"sdkmessages({message_id})", {"$select": "name"}))["name"])
    for solution_id in sorted(await holding(api, row["workflowid"])):
        solution = await api.get(f"solutions({solution_id})", {"$select": _COLUMNS})
        if solution["uniquename"] not in _EVERYTHING:
            return f"{await prefix(api, solution)}_{row['uniquename']}"
    return f"{await prefix(api, None)}_{row['uniquename']}"
