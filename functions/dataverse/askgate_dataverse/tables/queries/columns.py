"""What only their definitions tell about the columns that a query uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from askgate_dataverse.api.metadata import LOOKUP_TYPES, as_logical_name, read_table, table_path
from askgate_dataverse.api.privacy import has_masked_name, is_masked, learn_name_columns, masked_use
from askgate_dataverse.api.relationships import read_relationships
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, together
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.tables.queries.fetch_links import table_of
from askgate_dataverse.tables.queries.fetchxml import FetchQuery
from askgate_dataverse.tables.queries.model import plain_name
from askgate_dataverse.tables.queries.odata import ODataQuery

# A query's `names` are all its words that may name a column, and `deciding_names` those that do
# more than select one. `aliases` has the column behind each name that the query makes up.
Query = FetchQuery | ODataQuery

_PROPERTIES = "LogicalName,AttributeType,AttributeOf,IsSecured"
# Dataverse allows as many expansions.
_MOST_REACHED = 15


@dataclass(frozen=True)
class Columns:
    """The columns of a query's tables, by name. `keys` has the primary keys that are known.

    `table` is the main one. Every column comes of the tables `in_full`.
    """

    api: WebApi
    table: TableAddress
    by_table: dict[str, dict[str, Json]]
    keys: dict[str, str]
    in_full: set[str]

    @classmethod
    async def of(cls, api: WebApi, table: TableAddress, query: Query) -> Self:
        name = table.name
        linked = sorted(set(query.linked_tables) - {name}) if isinstance(query, FetchQuery) else []
        steps: list[Any] = [
            together(*(_columns_of(api, each) for each in (name, *linked))),
            together(*(if_readable(api, partial(_key_of, table=each)) for each in linked)),
        ]
        lists, found = await together(*steps)
        by_table = dict(zip((name, *linked), lists, strict=True))
        keys = {each: key for each, key in zip(linked, found, strict=True) if key}
        keys[name] = table.key
        if isinstance(query, FetchQuery):
            return cls(api, table, by_table, keys, query.tables_in_full)
        columns = cls(api, table, by_table, keys, {name} if query.selects_all() else set())
        if query.navigates:
            await if_readable(api, partial(columns._follow_navigations, query=query))
        return columns

    def type_of(self, table: str, name: str) -> str | None:
        return self.by_table.get(table, {}).get(name, {}).get("AttributeType")

    def can_sort_by(self, table: str, name: str) -> bool:
        masker = self.api.context.platform.masker
        return name in self.by_table.get(table, {}) and not is_masked(masker, name)

    def secured_among(self, names: Iterable[str]) -> set[str]:
        named, secured = set(map(plain_name, names)), set()
        for table, columns in self.by_table.items():
            for name in columns if table in self.in_full else named & columns.keys():
                original = columns[name].get("AttributeOf") or name.removesuffix("_base")
                if columns.get(original, {}).get("IsSecured"):
                    secured.add(original)
                elif columns[name].get("IsSecured"):
                    secured.add(name)
        return secured

    async def refuse_masked_lookup_names(self, query: Query) -> None:
        """A lookup is sorted and searched by its target's name, <lookup>name. It may be masked."""
        named, sorted_by = (
            set(map(plain_name, each)) for each in (query.names, query.sorted_or_searched)
        )
        for table, columns in self.by_table.items():
            spelled_out = {columns[name].get("AttributeOf") for name in named & columns.keys()}
            for name in sorted(columns.keys() & (sorted_by | spelled_out)):
                if await self._has_masked_names(self.api, table, name):
                    raise masked_use([f"{name}name"], "select, filter or sort")

    async def lookups_with_masked_names(self, query: FetchQuery) -> set[str]:
        """Among the columns by which rows are distinct or grouped. One in doubt counts too."""
        if not (query.is_distinct or query.is_aggregate) or query.top:
            return set()
        scopes = [query.fetch[0], *query.fetch.iter("link-entity")]
        used = [
            (table_of(scope), attribute.get("name", ""))
            for scope in scopes
            for attribute in scope.findall("attribute")
            if "aggregate" not in attribute.attrib
        ]
        checks = (partial(self._has_masked_names, table=table, name=name) for table, name in used)
        verdicts = await together(*(if_readable(self.api, check) for check in checks))
        return {
            name for (_, name), masked in zip(used, verdicts, strict=True) if masked is not False
        }

    async def _has_masked_names(self, api: WebApi, table: str, name: str) -> bool:
        targets = await self.targets(api, table, name)
        return any(has_masked_name(api.context, target) for target in targets)

    async def targets(self, api: WebApi, table: str, name: str) -> set[str]:
        """The tables that a column looks up, if it is a lookup. It learns their name columns."""
        if self.type_of(table, name) not in LOOKUP_TYPES:
            return set()
        path = f"{table_path(table)}/Attributes(LogicalName='{as_logical_name(name)}')"
        targets = set((await api.get(path)).get("Targets") or ())
        await learn_name_columns(api, targets)
        return targets

    async def _follow_navigations(self, api: WebApi, query: ODataQuery) -> None:
        unexplored = list(self.by_table)
        while unexplored and len(self.by_table) <= _MOST_REACHED:
            for way in await read_relationships(api, unexplored.pop()):
                if way.navigation not in query.names:
                    continue
                if way.table not in self.by_table:
                    self.by_table[way.table] = await _columns_of(api, way.table)
                    unexplored.append(way.table)
                if query.selects_all(way.navigation):
                    self.in_full.add(way.table)


async def _columns_of(api: WebApi, table: str) -> dict[str, Json]:
    columns = await api.rows(f"{table_path(table)}/Attributes", _PROPERTIES)
    return {column["LogicalName"]: column for column in columns}


async def _key_of(api: WebApi, table: str) -> str | None:
    return (await read_table(api, table, "PrimaryIdAttribute")).get("PrimaryIdAttribute")
