"""Lookups, which the Web API sets through navigation properties and not through columns."""

from typing import Any, NamedTuple

from askgate.arguments import invalid_arguments
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import as_guid, as_logical_name, column_type, entity_set
from askgate_dataverse.api.relationships import Relationship, read_relationships
from askgate_dataverse.api.web_api import Json, WebApi, if_readable

BIND = "@odata.bind"


class RowReference(NamedTuple):
    """A row as a caller names it: {"table": …, "id": …}."""

    table: str
    id: str


def is_reference(value: Any) -> bool:
    return isinstance(value, dict) and set(value) == {"table", "id"}


def as_reference(where: str, value: Json) -> RowReference:
    try:
        return RowReference(as_logical_name(str(value["table"])), as_guid(str(value["id"])))
    except ValueError as error:
        raise invalid_arguments(f"{where}: its table or id {error}.") from None


def column_meant(key: str) -> str:
    """A key without what the Web API adds to a lookup's name."""
    plain = key.lower().removesuffix(BIND)
    return plain[1 : -len("_value")] if plain[:1] == "_" and plain.endswith("_value") else plain


async def lookups_of(api: WebApi, table: str) -> list[Relationship]:
    """Empty if the relationships cannot be read."""
    found = await if_readable(api, lambda api: read_relationships(api, table))
    return [one for one in found or () if one.kind == "N:1" and one.navigation]


async def binding(
    api: WebApi, key: str, column: Json, lookups: list[Relationship], row: RowReference | None
) -> tuple[str, str | None]:
    """The key and value that point the lookup given as `key` to `row`, or clear it."""
    name, targets = column["LogicalName"], column.get("Targets")
    if row and targets and row.table not in targets:
        raise invalid_arguments(f"data: {name} points to {', '.join(targets)}, not to {row.table}.")
    own = [one for one in lookups if one.column == name]
    # An owner's one relationship leads to the table `owner`, for users and teams alike.
    fitting = [one for one in own if not row or one.table in (row.table, "owner")]
    if row is None:
        return f"{fitting[0].navigation if fitting else key}{BIND}", None
    navigation = fitting[0].navigation if fitting else _default_navigation(column, row.table)
    return f"{navigation}{BIND}", f"/{await entity_set(api, row.table)}({row.id})"


def _default_navigation(column: Json, target: str) -> str:
    """The name that Dataverse gives by default. If it is wrong, the server refuses the write."""
    name: str = column["SchemaName" if column.get("IsCustomAttribute") else "LogicalName"]
    has_one_each = len(column.get("Targets") or ()) > 1 and column_type(column) != "Owner"
    return f"{name}_{target}" if has_one_each else name


async def explain_lookups(api: WebApi, table: str, data: Json, refusal: ServerRefusal) -> None:
    """The server's message about a misnamed lookup does not say what the name should be."""
    if keys := _corrections(await lookups_of(api, table), data):
        refusal.details["lookupKeys"] = keys
        refusal.advice = (
            'Set a lookup by its column, as {"table": "account", "id": "GUID"}. Or use '
            'the key in lookupKeys, in its letter case, and a value like "/accounts(GUID)".',
        )


def _corrections(lookups: list[Relationship], data: Json) -> dict[str, list[str]]:
    """For each key that means a lookup and is misspelled, the keys that would work."""
    corrections = {}
    for key in data:
        right = {
            f"{lookup.navigation}{BIND}"
            for lookup in lookups
            if column_meant(key) in (lookup.column, str(lookup.navigation).lower())
        }
        if right and key not in right:
            corrections[key] = sorted(right)
    return corrections
