"""No tool grants a security role, since text that the assistant reads could talk it into that."""

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.exactjson import walk
from askgate_dataverse.api.web_api import WebApi
from askgate_dataverse.tables.address import TableAddress

_GRANTING_TABLES = ("role", "fieldsecurityprofile")
_MEMBERSHIP = "teammembership"
# The N:N relationships of those tables, which a create or an update can bind too.
_GRANTING_KEYS = ("systemuserroles", "teamroles", "systemuserprofiles", "teamprofiles", _MEMBERSHIP)
_ACCESS_TEAM = 1


async def refuse_granting_link(
    api: WebApi, intersect: str | None, *ends: tuple[TableAddress, str]
) -> None:
    """A member has the roles of their team. Only an access team can have none."""
    for table, row_id in ends:
        if table.name in _GRANTING_TABLES:
            raise _not_granted()
        if table.name == "team" and intersect == _MEMBERSHIP:
            team = await api.get(table.row(row_id), {"$select": "teamtype"})
            if team.get("teamtype") != _ACCESS_TEAM:
                raise _not_granted()


def refuse_granting_data(data: object) -> None:
    granting = tuple(f"{name}_association" for name in _GRANTING_KEYS)
    if any(key.lower().startswith(granting) for key, _ in walk(data)):
        raise _not_granted()


def _not_granted() -> Refusal:
    return Refusal(
        Code.ACCESS_DENIED,
        "This would grant a security role or a column security profile, directly or through a "
        "team. askgate never does that.",
        "Tell the user to do it in the Power Platform admin center.",
    )
