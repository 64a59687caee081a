"""Dataverse's tables, as sources of rows for SQL."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from operator import contains
from zoneinfo import ZoneInfo

import msgspec

from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.masking import REDACTED
from askgate.odata.filters import printed
from askgate.odata.literals import text_literal
from askgate.odata.tree import Condition, columns_of
from askgate.state.crypto import digest
from askgate.tables.batches import to_batch, with_value_rules
from askgate.tables.deciding import sendable
from askgate.tables.offsets import Span
from askgate.tables.schema import Schema
from askgate.tables.source import Batch, TableSpec
from askgate_dataverse.api.faults import Throttled, wait_after
from askgate_dataverse.api.metadata import as_logical_name
from askgate_dataverse.api.presentation import LOOKUP_TABLE
from askgate_dataverse.api.privacy import has_masked_name, learn_name_columns
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, rows_in
from askgate_dataverse.system import Call
from askgate_dataverse.tables.caveats import caveats
from askgate_dataverse.tables.definition import TableDefinition, WireColumn
from askgate_dataverse.tables.filters import drops_no_row, for_dataverse, read_filter
from askgate_dataverse.tables.reading.key_ranges import read_ranges, start_ranges
from askgate_dataverse.tables.reading.linked_pages import LinkPosition, read_linked
from askgate_dataverse.tables.reading.ranges import RangesPosition
from askgate_dataverse.tables.reading.requests import RowRequests

_TablePosition = RangesPosition | LinkPosition
_encoder = msgspec.msgpack.Encoder(uuid_format="bytes")
_decoder = msgspec.msgpack.Decoder(_TablePosition)


@dataclass(frozen=True)
class DataverseCatalogue:
    """The tables of an environment, for one caller, whose own time zone is `user_zone`."""

    context: Call
    user_zone: ZoneInfo | None = None
    _definitions: dict[str, TableDefinition] = field(default_factory=dict)

    @property
    def zone(self) -> ZoneInfo:
        return self.user_zone or ZoneInfo(self.context.platform.settings.time_zone)

    def spec_for(self, name: str) -> TableSpec:
        return {"table": name}

    async def open(self, spec: TableSpec) -> "DataverseTable":
        name, text = spec.get("table"), spec.get("filter") or ""
        if (
            set(spec) - {"table", "filter"}
            or not isinstance(name, str)
            or not isinstance(text, str)
        ):
            raise invalid_arguments(
                'A table is {"table": "account"}, with an optional "filter" text and no other key, '
                'or else {"dataset": "ds-…"}.'
            )
        try:
            name = as_logical_name(name)
        except ValueError as error:
            raise invalid_arguments(f"A table's name {error}.") from None
        if name not in self._definitions:
            self._definitions[name] = await TableDefinition.read(WebApi(self.context), name)
        table = self._definitions[name]
        return DataverseTable(self, table, read_filter(text, table, self.zone))


@dataclass(frozen=True)
class DataverseTable:
    """The rows of one table that meet a filter, and that the caller's roles let them read."""

    catalogue: DataverseCatalogue
    table: TableDefinition
    filter: Condition | None

    @property
    def name(self) -> str:
        return self.table.name

    @cached_property
    def schema(self) -> Schema:
        return with_value_rules(self.table.schema, self.catalogue.context.platform.masker)

    @property
    def identity(self) -> str:
        # What states mean is left out, since it may be unreadable one time and not the next.
        columns = [(c.name, c.kind, c.masked, c.exempt, c.wall_clock) for c in self.schema.columns]
        url = self.catalogue.context.system.settings.dataverse_url
        return digest(url, self.name, columns, printed(self.filter))

    @property
    def spec(self) -> TableSpec:
        return {"table": self.name}

    @property
    def coverage(self) -> str:
        if self.table.type == "Virtual":
            return f"The rows that the provider of {self.name} sent, which may not be all."
        return "" if "statecode" in columns_of(self.filter) else "Inactive rows are read too."

    def scope(self) -> Mapping[str, object]:
        ran = {"filter": printed(self.filter)} if self.filter else {}
        return {"table": self.name, **ran, "timeZone": self.catalogue.zone.key}

    def caveats(self, columns: Collection[str]) -> Sequence[Caveat]:
        assumed = None if self.catalogue.user_zone else self.catalogue.zone.key
        return list(caveats(self.table, {*columns, *columns_of(self.filter)}, assumed))

    def can_filter(self, condition: Condition) -> bool:
        return drops_no_row(condition, self.table)

    def only_selects(self, condition: Condition) -> bool:
        return self.table.type != "Virtual"

    def with_filter(self, condition: Condition | None) -> "DataverseTable":
        return replace(self, filter=condition)

    async def read(
        self, columns: Sequence[str], after: bytes | None, limit: int, deadline: Deadline
    ) -> Batch:
        api = WebApi(self.catalogue.context, deadline)
        names = {*columns, *columns_of(self.filter), *(k.name for k in self.schema.filterable_keys)}
        needed = [self.table.columns[name] for name in sorted(names)]
        sent = sendable(self.filter, self.schema)
        source = RowRequests(
            api,
            self.table,
            [each.selected for each in needed],
            for_dataverse(sent, self.table, api.server) if sent else "",
            annotated=any(each.annotation for each in needed),
        )
        try:
            rows, at = await self._rows(source, _decoder.decode(after) if after else None, limit)
            redacted = await _hide_masked_names(api, rows, needed)
        except Refusal as refusal:
            if refusal.code == Code.UPSTREAM_THROTTLED:
                raise Throttled(wait_after(refusal)) from None
            raise
        _name_values(rows, needed)
        following, total = (None, None) if at.is_finished else (_encoder.encode(at), at.total)
        span = Span(rows, following, total, lambda count: b"", at.changed)
        batch = to_batch(span, self.schema, columns, self.filter)
        # A time that belongs to no zone is sent with a Z all the same.
        unzoned = {
            name: [value.removesuffix("Z") if type(value) is str else value for value in values]
            for name, values in batch.columns.items()
            if self.table.columns[name].column.wall_clock
        }
        return replace(
            batch,
            columns={**batch.columns, **unzoned},
            redacted={*batch.redacted, *redacted},
            position_after=None,
        )

    async def has_more_than(self, rows: int, deadline: Deadline) -> bool:
        """Dataverse's only count of so many rows is up to a day old, and takes no filter."""
        if self.filter:
            return False
        api, names = WebApi(self.catalogue.context, deadline), f"[{text_literal(self.name)}]"
        with suppress(Refusal):
            match await api.get("RetrieveTotalRecordCount(EntityNames=@p1)", {"@p1": names}):
                case {"EntityRecordCountCollection": {"Values": [int(count)]}}:
                    return count > rows
        return False

    async def check_access(self, deadline: Deadline) -> None:
        await self._has_rows(WebApi(self.catalogue.context, deadline))

    async def why_empty(self, deadline: Deadline) -> str | None:
        api = WebApi(self.catalogue.context, deadline)
        if self.filter and (has_rows := await if_readable(api, self._has_rows)) is not False:
            return "The table has rows, but none meets the filter." if has_rows else None
        return "The table is empty, or this user's roles let them read none of its rows."

    async def _rows(
        self, source: RowRequests, at: _TablePosition | None, limit: int
    ) -> tuple[list[Json], _TablePosition]:
        if isinstance(at, RangesPosition):
            return await read_ranges(source, at, limit)
        if at is None and self.table.type == "Standard" and self.table.can_order_by(self.table.key):
            return await start_ranges(source, limit) or await read_linked(source, None)
        return await read_linked(source, at)

    async def _has_rows(self, api: WebApi) -> bool:
        query = {"$select": self.table.key, "$top": "1"}
        return bool(rows_in(await api.get(self.table.entity_set, query)))


async def _hide_masked_names(api: WebApi, rows: list[Json], needed: list[WireColumn]) -> set[str]:
    """A lookup's name is a column of its target, where it may be masked. Gives those that were."""
    redacted = set()
    for each in needed:
        if not each.is_lookup_name:
            continue
        name_key, table_key = each.key, f"{each.selected}@{LOOKUP_TABLE}"
        tables = {row.get(table_key) for row in rows if name_key in row}
        # Where a row does not say what it points to, it may be any of the lookup's targets.
        meant = {t: [t] if t else each.attribute.get("Targets") or [""] for t in tables}
        await learn_name_columns(api, {t for targets in meant.values() for t in targets if t})
        hidden = {t for t, of in meant.items() if any(has_masked_name(api.context, o) for o in of)}
        for row in rows if hidden else ():
            if name_key in row and row.get(table_key) in hidden:
                row[name_key] = REDACTED
                redacted.add(each.column.name)
    return redacted


def _name_values(rows: list[Json], needed: list[WireColumn]) -> None:
    """Put each value under its column's name. A key that a row lacks stands for a null."""
    for each in needed:
        name, key = each.column.name, each.key
        if name != key or not all(map(contains, rows, repeat(key))):
            for row in rows:
                row[name] = row.get(key)
