"""A table's relationships, each as seen from that table."""

from collections.abc import Iterator
from dataclasses import dataclass

from askgate_dataverse.api.metadata import as_logical_name, table_path
from askgate_dataverse.api.web_api import Json, WebApi, together

_ONE_TO_MANY = (
    "SchemaName,ReferencedEntity,ReferencingEntity,ReferencingAttribute,"
    "ReferencedEntityNavigationPropertyName,ReferencingEntityNavigationPropertyName"
)
_LISTS = {
    "ManyToOneRelationships": _ONE_TO_MANY,
    "OneToManyRelationships": _ONE_TO_MANY,
    "ManyToManyRelationships": "SchemaName,IntersectEntityName,Entity1LogicalName,"
    "Entity2LogicalName,Entity1NavigationPropertyName,Entity2NavigationPropertyName,"
    "Entity1IntersectAttribute,Entity2IntersectAttribute",
}
_KINDS = ("N:1", "N:N", "1:N")


@dataclass(frozen=True)
class Relationship:
    """A way from one table to another `table`, by the navigation property `navigation`.

    `column` is the lookup, on whichever side has it, and `intersect` the table of an N:N's pairs.
    Its `pair_columns` hold the id of this table's row, and then that of the other's.
    """

    name: str
    kind: str
    table: str
    navigation: str | None
    column: str | None = None
    intersect: str | None = None
    pair_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cascade:
    """What an action on a row does to the rows of `table` whose `column` points to it.

    `rule` is Dataverse's word, such as Cascade or RemoveLink, and None if it does not say.
    """

    table: str
    column: str
    rule: str | None


async def read_relationships(api: WebApi, table: str) -> list[Relationship]:
    """Lookups first. One that leads from the table to itself comes once for each direction."""
    listed, table = await _definitions(api, table, _LISTS), as_logical_name(table)
    found = {seen for each in listed for seen in _seen_from(table, each)}
    return sorted(found, key=lambda r: (_KINDS.index(r.kind), r.table, r.name, r.navigation or ""))


async def read_cascades(api: WebApi, table: str, action: str) -> list[Cascade]:
    select = "ReferencedEntity,ReferencingEntity,ReferencingAttribute,CascadeConfiguration"
    return [
        Cascade(one["ReferencingEntity"], one["ReferencingAttribute"], rules.get(action))
        for one in await _definitions(api, table, {"OneToManyRelationships": select})
        if one.get("ReferencedEntity") == table
        for rules in [one.get("CascadeConfiguration") or {}]
    ]


async def _definitions(api: WebApi, table: str, lists: dict[str, str]) -> list[Json]:
    """Those lists of the table's with those properties, or else every table's relationships."""
    if not api.server.queries_definitions:
        return await api.get_all("RelationshipDefinitions")
    path = table_path(table)
    found = await together(*(api.rows(f"{path}/{name}", lists[name]) for name in lists))
    return [definition for listed in found for definition in listed]


def _seen_from(table: str, definition: Json) -> Iterator[Relationship]:
    get, name = definition.get, definition.get("SchemaName", "")
    column = get("ReferencingAttribute")
    if get("ReferencingEntity") == table:
        navigation = get("ReferencingEntityNavigationPropertyName")
        yield Relationship(name, "N:1", get("ReferencedEntity", ""), navigation, column)
    if get("ReferencedEntity") == table:
        navigation = get("ReferencedEntityNavigationPropertyName") or name
        yield Relationship(name, "1:N", get("ReferencingEntity", ""), navigation, column)
    for near, far in (("Entity1", "Entity2"), ("Entity2", "Entity1")):
        if get(f"{near}LogicalName") == table:
            navigation = get(f"{near}NavigationPropertyName") or name
            other, pairs = get(f"{far}LogicalName", ""), get("IntersectEntityName")
            columns = tuple(
                get(f"{end}IntersectAttribute") or f"{get(f'{end}LogicalName')}id"
                for end in (near, far)
            )
            yield Relationship(name, "N:N", other, navigation, None, pairs, columns)
