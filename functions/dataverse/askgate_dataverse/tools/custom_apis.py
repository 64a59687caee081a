"""The environment's own actions and functions."""

from collections import defaultdict

from pydantic import Field

from askgate.results import Result
from askgate.tools import READ_ONLY, Tool
from askgate_dataverse.api.metadata import as_guid
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.system import Call
from askgate_dataverse.tools.listing import ListArguments, listed

_API_COLUMNS = (
    "customapiid,uniquename,name,displayname,description,bindingtype,boundentitylogicalname,"
    "isfunction,isprivate,_plugintypeid_value"
)
_OWNER = "_customapiid_value"
_MEMBER_COLUMNS = "uniquename,type,logicalentityname"
_BINDINGS = {1: "entity", 2: "collection"}
_TYPES = (
    *("Boolean", "DateTime", "Decimal", "Entity", "EntityCollection", "EntityReference", "Float"),
    *("Integer", "Money", "Picklist", "String", "StringArray", "Guid"),
)
_MAX_IDS_IN_A_FILTER = 20


class CustomApiArguments(ListArguments):
    name: str | None = Field(default=None, description="Only the API with this unique name.")


async def list_custom_apis(context: Call, arguments: CustomApiArguments) -> Result:
    api = WebApi(context)
    wanted = (arguments.name or "").strip().casefold()
    rows = [
        row
        for row in await api.rows("customapis", _API_COLUMNS)
        if wanted in ("", row["uniquename"].casefold())
        and arguments.finds(*map(row.get, ("uniquename", "name", "displayname", "description")))
    ]
    ids = {row["customapiid"] for row in rows}
    type_ids = {row["_plugintypeid_value"] for row in rows if row.get("_plugintypeid_value")}
    # Read apart from the APIs: under $expand, a missing privilege would look like no plug-in.
    types, parameters, properties = await together(
        _related(api, "plugintypes", "typename", "plugintypeid", type_ids),
        _related(api, "customapirequestparameters", f"{_MEMBER_COLUMNS},isoptional", _OWNER, ids),
        _related(api, "customapiresponseproperties", _MEMBER_COLUMNS, _OWNER, ids),
    )
    type_names = {key: found[0].get("typename") for key, found in types.items()}
    entries = [
        {
            "uniqueName": row["uniquename"],
            "name": row.get("name"),
            "displayName": row.get("displayname"),
            "description": row.get("description"),
            "binding": _binding(row),
            "kind": "function" if row.get("isfunction") else "action",
            "private": bool(row.get("isprivate")),
            "pluginType": type_names.get(row.get("_plugintypeid_value", "")),
            "parameters": _members(parameters[row["customapiid"]], with_optional=True),
            "properties": _members(properties[row["customapiid"]], with_optional=False),
        }
        for row in rows
    ]
    return listed(context, arguments, "customApis", entries, _by_unique_name)


async def _related(
    api: WebApi, entity_set: str, columns: str, key: str, ids: set[str]
) -> dict[str, list[Json]]:
    """Rows by `key`. For many ids the table is read whole, so that no URL grows with them."""
    query = {"$select": f"{key},{columns}"}
    if not ids:
        query["$top"] = "1"  # Nothing is needed but the server's verdict on the privilege.
    elif len(ids) <= _MAX_IDS_IN_A_FILTER:
        query["$filter"] = " or ".join(f"{key} eq {as_guid(one)}" for one in sorted(ids))
    grouped = defaultdict(list)
    for row in await api.get_all(entity_set, query):
        grouped[row.get(key, "")].append(row)
    return grouped


def _binding(row: Json) -> str:
    kind = _BINDINGS.get(row.get("bindingtype", 0))
    return f"{kind}:{row.get('boundentitylogicalname')}" if kind else "global"


def _members(rows: list[Json], *, with_optional: bool) -> list[Json]:
    members = [
        {
            "uniqueName": row["uniquename"],
            "type": _TYPES[row["type"]] if row["type"] in range(len(_TYPES)) else str(row["type"]),
            **({"optional": bool(row.get("isoptional"))} if with_optional else {}),
            "table": row.get("logicalentityname"),
        }
        for row in rows
    ]
    return sorted(members, key=_by_unique_name)


def _by_unique_name(entry: Json) -> tuple[str, ...]:
    return entry["uniqueName"].casefold(), entry["uniqueName"]


LIST_CUSTOM_APIS = Tool(
    name="list_custom_apis",
    description="List the custom APIs (actions and functions) with their binding, plug-in type, "
    "parameters and response properties. It does not call them.",
    hints=READ_ONLY,
    arguments=CustomApiArguments,
    run=list_custom_apis,
)
