"""Process definitions in Microsoft's workflow table."""

from collections.abc import Mapping, Sequence
from typing import Any

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.literals import text_literal
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import guid_in
from askgate_dataverse.api.web_api import Json, WebApi

# Activation makes a copy of the same name, of type 2.
DEFINITION = 1
SUMMARY_COLUMNS = "workflowid,name,category,primaryentity,mode,statecode"

_ROW_MISSING = "0x80040217"


def is_activated(row: Mapping[str, Any]) -> bool:
    return row.get("statecode") == 1


async def read_row(api: WebApi, process_id: str) -> Json | None:
    try:
        return await api.get(f"workflows({process_id})")
    except ServerRefusal as refusal:
        if refusal.status == 404:
            return None
        raise


async def definitions(api: WebApi, *filters: str, select: str = SUMMARY_COLUMNS) -> list[Json]:
    where = " and ".join([f"type eq {DEFINITION}", *filters])
    return await api.rows("workflows", select, where)


async def named(api: WebApi, name: str, select: str = SUMMARY_COLUMNS) -> list[Json]:
    """Dataverse ignores letter case and accents in a filter, and a name here is exact."""
    found = await definitions(api, f"name eq {text_literal(name)}", select=select)
    return [row for row in found if row["name"] == name]


async def find(api: WebApi, name_or_id: str) -> Json:
    """The whole row of one definition, of any category."""
    if not (process_id := guid_in(name_or_id)):
        names = {name_or_id, name_or_id.strip()}
        alike = " or ".join(f"name eq {text_literal(name)}" for name in sorted(names))
        found = await definitions(api, f"({alike})")
        process_id = only_id(name_or_id, [(row["workflowid"], row["name"]) for row in found])
    row = await read_row(api, process_id)
    if not row or row.get("type") != DEFINITION:
        raise _not_found(name_or_id, [])
    return row


def only_id(name: str, candidates: Sequence[tuple[str, str]]) -> str:
    """Of ids with their names, the one whose name this is."""
    ids = sorted(one for one, its_name in candidates if its_name == name)
    ids = ids or sorted(one for one, its_name in candidates if its_name == name.strip())
    if len(ids) > 1:
        raise Refusal(
            Code.AMBIGUOUS_NAME,
            f"{len(ids)} processes are named '{name}': {', '.join(ids)}.",
            "Call again with the id of the one that you mean. list_workflows tells them apart.",
            ids=ids,
        )
    if not ids:
        wanted = name.strip().casefold()
        raise _not_found(name, [one for _, one in candidates if one.casefold() == wanted])
    return ids[0]


def _not_found(name_or_id: str, similar: list[str]) -> Refusal:
    return Refusal(
        Code.NOT_FOUND,
        f"No process definition that you can read has the name or id '{name_or_id}'.",
        "Take the exact name or the id from list_workflows.",
        serverCode=_ROW_MISSING,
        ran=False,
        **({"similarNames": sorted(set(similar))} if similar else {}),
    )


async def set_state(api: WebApi, process_id: str, activated: bool) -> None:
    # Dataverse refuses a change of state that comes with any other column.
    state = {"statecode": 1, "statuscode": 2} if activated else {"statecode": 0, "statuscode": 1}
    await api.patch(f"workflows({process_id})", state)
