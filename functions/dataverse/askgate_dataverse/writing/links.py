"""Linking and unlinking two existing rows through a relationship."""

from askgate.arguments import Arguments, invalid_arguments
from askgate.auth.dataverse_access import API_PATH
from askgate.errors import Refusal, Unauthenticated
from askgate.tools import Hints, Tool
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply
from askgate_dataverse.api.metadata import NAME, Guid, LogicalName, table_path
from askgate_dataverse.api.privacy import refuse_masked
from askgate_dataverse.api.relationships import Relationship, read_relationships
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.system import Call
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.writing.roles import refuse_granting_link
from askgate_dataverse.writing.stored_rows import not_read_back

_ALREADY_LINKED = "0x80040237"
_MAX_NAMES_SHOWN = 50


class LinkArguments(Arguments):
    table: LogicalName
    id: Guid
    relationship: str
    related_id: Guid
    unlink: bool | None = None


async def link_records(context: Call, given: LinkArguments) -> Json:
    api = WebApi(context)
    owner, owner_id = await TableAddress.read(api, given.table), given.id
    way = await _relationship(api, given.table, given.relationship)
    members, member_id = await TableAddress.read(api, way.table), given.related_id
    if way.kind == "N:1":
        # Rows are added to the collection, which is on the other side.
        owner, owner_id, members, member_id = members, member_id, owner, owner_id
        way = await _relationship(api, owner.name, way.name)
    if not NAME.fullmatch(way.navigation or ""):
        raise unexpected_reply("the relationship's navigation property")
    lookup = way.column and f"_{way.column}_value"
    refuse_masked(context.platform.masker, filter(None, [lookup]), "link rows")
    if not given.unlink:
        await refuse_granting_link(api, way.intersect, (owner, owner_id), (members, member_id))
    # Dataverse unlinks an id that names no row without a word.
    _, member = await together(
        api.get(owner.row(owner_id), {"$select": owner.key}),
        api.get(members.row(member_id), {"$select": lookup or members.key}),
    )
    parent = member.get(lookup) if lookup else None
    path = f"{owner.row(owner_id)}/{way.navigation}"
    if given.unlink:
        # The request would empty the lookup whichever row it points to.
        if lookup and parent != owner_id:
            return await _not_linked(api, members, way, parent)
        await api.delete(f"{path}({member_id})/$ref")
    elif parent != owner_id:
        url = context.system.settings.dataverse_url + API_PATH + members.row(member_id)
        try:
            await api.post(f"{path}/$ref", {"@odata.id": url})
        except ServerRefusal as refusal:
            if lookup or refusal.server_code != _ALREADY_LINKED:
                raise
    result = await _read_back(api, way, owner_id, members, member_id, asked=not given.unlink)
    has_moved = result["linked"] and parent not in (None, owner_id)
    return result | ({"unlinkedFrom": parent} if has_moved else {})


async def _read_back(
    api: WebApi,
    way: Relationship,
    owner_id: str,
    members: TableAddress,
    member_id: str,
    *,
    asked: bool,
) -> Json:
    try:
        if way.intersect:
            pairs, (own, other) = await TableAddress.read(api, way.intersect), way.pair_columns
            where = f"{own} eq {owner_id} and {other} eq {member_id}"
            found = bool(await api.rows(pairs.entity_set, own, where))
        else:
            lookup = f"_{way.column}_value"
            member = await api.get(members.row(member_id), {"$select": lookup})
            if members.key not in member:
                raise unexpected_reply("the row")
            found = member.get(lookup) == owner_id
    except (Refusal, Unauthenticated):
        return {"linked": asked, "warnings": [not_read_back("the link")]}
    if found == asked:
        return {"linked": found}
    return {
        "linked": found,
        "notSaved": [{"field": way.name, "asked": asked, "found": found}],
        "actionRequired": "Dataverse reported success, but the link is as it was. Tell the user.",
    }


async def _not_linked(
    api: WebApi, members: TableAddress, way: Relationship, parent: str | None
) -> Json:
    if parent is None:
        path = f"{table_path(members.name)}/Attributes(LogicalName='{way.column}')"
        if (await api.get(path)).get("IsSecured"):
            raise invalid_arguments(
                f"{way.column} is secured and reads as empty, so it is not known whether "
                "these rows are linked. Clear it with update_record."
            )
    return {"linked": False, "note": "The rows were not linked, and nothing was changed."}


async def _relationship(api: WebApi, table: str, name: str) -> Relationship:
    """It goes by its schema name, or by its navigation property from `table`."""
    relationships = await read_relationships(api, table)
    wanted = name.strip().lower()
    found = [one for one in relationships if (one.navigation or "").lower() == wanted]
    found = found or [one for one in relationships if one.name.lower() == wanted]
    if found:
        # One from the table to itself comes twice, and its schema name means the collection.
        return min(found, key=lambda one: one.kind == "N:1")
    # A table has hundreds, most of them the system's. Those that share a word come first.
    words = set(wanted.split("_")) - {table}
    names = sorted({one.name for one in relationships})
    names.sort(key=lambda one: not any(word in one.lower() for word in words))
    refusal = invalid_arguments(f"relationship: {table} has none named '{name}'.")
    refusal.details |= {"relationships": names[:_MAX_NAMES_SHOWN], "relationshipCount": len(names)}
    raise refusal


LINK_RECORDS = Tool(
    "link_records",
    "Link or unlink two records through an N:N or 1:N relationship from describe_table.",
    Hints(destructive=True, idempotent=True),
    LinkArguments,
    link_records,
)
