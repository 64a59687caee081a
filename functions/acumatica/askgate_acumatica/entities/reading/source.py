"""An entity, or one of its details, as a table. Lists and SQL both read through this."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import msgspec
from msgspec import structs

from askgate.caveats import Caveat
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.masking import REDACTED
from askgate.odata.filters import printed
from askgate.odata.tree import Condition, columns_of, conjuncts, joined, rewritten
from askgate.odata.types import Kind
from askgate.state.crypto import digest
from askgate.tables.batches import filter_saw_masks, to_batch, with_value_rules
from askgate.tables.deciding import decider, overrules_system, sendable
from askgate.tables.landmarks import SortOrder
from askgate.tables.offsets import OffsetRequests, Row, Span
from askgate.tables.pager import Pager
from askgate.tables.schema import Column, Schema
from askgate.tables.source import Batch, TableSpec
from askgate_acumatica.entities.client import EntityClient, ErrorReply
from askgate_acumatica.entities.reading import conditions
from askgate_acumatica.entities.reading.layout import Layout
from askgate_acumatica.entities.reading.reader import (
    MOST_READ_SINGLY,
    PLAIN,
    RECORD,
    RecordReader,
    Unlistable,
)
from askgate_acumatica.entities.shapes import (
    NAMED_VALUES,
    PlainRecord,
    Shape,
    lines_at,
)
from askgate_acumatica.inquiries.schema.date_columns import as_declared
from askgate_acumatica.system import AcumaticaContext

# Acumatica builds each record as its form would, so a larger page would outlast a call.
_LARGEST_PAGE = 2_500
# Where askgate applies the filter, the records that match may be far apart.
_SEARCHING_PAGE = 1_000
_RECORDS_PROBED = 100


class _EntityPosition(msgspec.Struct, frozen=True, array_like=True):
    """The pager's position under the filter of this `attempt`.

    Until a list `has_had_lines`, a record that was `passed_over` may have lines that it withheld.
    """

    attempt: int = 0
    records: bytes | None = None
    lines_per_record: float = 20
    has_had_lines: bool = False
    passed_over: bool = False


@dataclass(frozen=True)
class EntitySource:
    """The rows of one entity or detail that meet `filter`."""

    context: AcumaticaContext
    layout: Layout
    filter: Condition | None = None
    shown: Shape | None = None
    coverage = "Archived records count too."

    @property
    def name(self) -> str:
        return self.layout.name

    @cached_property
    def schema(self) -> Schema:
        masker = self.context.platform.masker.within(self.name)
        labels = self.context.system.settings.acumatica_labels
        schema = with_value_rules(self.layout.schema(masker.hides, labels), masker)
        return Schema((*schema.columns, Column(RECORD, Kind.UNKNOWN))) if self.shown else schema

    @property
    def reader(self) -> RecordReader:
        return RecordReader(EntityClient(self.context), self.layout, self.shown)

    @property
    def identity(self) -> str:
        settings = self.context.system.settings
        where = settings.entity_root, settings.acumatica_tenant
        return digest(*where, self.name, printed(self.filter), self.schema)

    @property
    def spec(self) -> TableSpec:
        links = self.layout.links
        return {"entityName": self.name, **({"expand": ",".join(links)} if links else {})}

    def scope(self) -> Mapping[str, object]:
        ran = {"filterExpression": printed(self.filter)} if self.filter else {}
        return {"entityName": self.name, **ran}

    def caveats(self, columns: Collection[str]) -> Sequence[Caveat]:
        return list(map(filter_saw_masks, self._named_values(sorted(columns_of(self.filter)))))

    def _named_values(self, columns: Sequence[str]) -> list[str]:
        places = self.layout.places
        return [n for n in columns if n in places and places[n].field.name in NAMED_VALUES]

    def can_filter(self, condition: Condition) -> bool:
        names = conditions.needed_to_decide(self.layout, condition)
        is_unmasked = names <= {column.name for column in self.schema.unmasked}
        if not is_unmasked or overrules_system(condition, self.schema):
            return False
        return conditions.can_send(self.layout, condition)

    def only_selects(self, condition: Condition) -> bool:
        return self.can_filter(condition)

    def with_filter(self, condition: Condition | None) -> EntitySource:
        return replace(self, filter=condition)

    async def has_more_than(self, rows: int, deadline: Deadline) -> bool:
        """It goes by records, since each is read whether or not it has lines."""
        sent = self._attempts[0]
        with suppress(Refusal):
            return bool((await self.reader.page(self._keys, sent, rows, 1, False, deadline)).rows)
        return False

    async def check_access(self, deadline: Deadline) -> None:
        await self.reader.page(self._keys, None, 0, 1, False, deadline)

    @property
    def _keys(self) -> Shape:
        return Layout.of(self.layout.entity).shape(self.layout.entity.key_names)

    async def why_empty(self, deadline: Deadline) -> str:
        causes = ["Acumatica leaves out the records that this user has no rights on."]
        if self.filter:
            causes[:0] = ["No record matched the filter. Drop-downs match by their labels."]
        return " ".join(causes)

    async def read(
        self, columns: Sequence[str], after: bytes | None, limit: int, deadline: Deadline
    ) -> Batch:
        at = msgspec.msgpack.decode(after, type=_EntityPosition) if after else _EntityPosition()
        attempts = self._attempts
        while True:
            may_retry = after is None and at.attempt + 1 < len(attempts)
            try:
                batch = await self._read(columns, at, attempts[at.attempt], limit, deadline)
            except ErrorReply as error:
                if not (may_retry and error.status in (400, 500) and error.message):
                    raise
            else:
                is_nothing = batch.next is None and not batch.row_count and not batch.left_out
                is_doubtful = is_nothing and self.layout.entity.name in conditions.MISSES_MATCHES
                if not (may_retry and is_doubtful):
                    return batch
            at = _EntityPosition(at.attempt + 1)

    @cached_property
    def _attempts(self) -> list[Condition | None]:
        return conditions.attempts(self.layout, sendable(self._declared_filter, self.schema))

    @cached_property
    def _declared_filter(self) -> Condition | None:
        return self.filter and as_declared(self.filter, self.layout.days)

    async def _read(
        self,
        columns: Sequence[str],
        at: _EntityPosition,
        sent: Condition | None,
        limit: int,
        deadline: Deadline,
    ) -> Batch:
        layout = self.layout
        parts = conjuncts(self._declared_filter)
        unsent = joined("and", (part for part in parts if part not in conjuncts(sent)))
        needed = {*columns, *layout.record_keys, *conditions.needed_to_decide(layout, self.filter)}
        needed |= {key.name for key in self.schema.filterable_keys}
        names = [name for name in layout.places if name in needed]
        shape = layout.shape(names)
        if self.shown and RECORD in columns:
            shape.include(self.shown)
        size = max(limit, _SEARCHING_PAGE) if unsent else limit
        if layout.detail:
            size = int(size / max(at.lines_per_record, 1)) + 1
        pager = Pager(
            OffsetRequests(
                partial(self.reader.page, shape, sent),
                self.context.system.longest_pages[f"entity {layout.entity.name}"],
            ),
            SortOrder(layout.record_keys),
            is_by_keys=True,
            cut_anywhere=self.shown is not None,
        )
        records = await pager.read(at.records, min(size, _LARGEST_PAGE), deadline)
        plain = [row[PLAIN] for row in records.rows]
        lines: list[list[PlainRecord]] = [[{}]] * len(plain)
        if layout.detail:
            ends = records.next is None
            lines, at = await self._lines(shape, plain, at, sent, ends, deadline)

        rows = self._rows(names, records.rows, lines)
        if unsent:
            with_ids = rewritten(unsent, partial(conditions.with_drop_down_id, layout))
            matches = decider(with_ids, self.schema)
            rows = [row for row in rows if matches(row[1])]

        def position(of_records: bytes) -> bytes:
            return msgspec.msgpack.encode(structs.replace(at, records=of_records))

        def position_after(count: int) -> bytes:
            """It is that of the next row to give, so no row that was passed over is read again."""
            following = rows[count][0] if count < len(rows) else len(plain)
            return position(records.position_after(following))

        given, following = [row for _, row in rows], records.next and position(records.next)
        span = Span(given, following, None, position_after, records.changed)
        batch = to_batch(span, self.schema, columns, sent)
        hidden = {name for name in self._named_values(columns) if REDACTED in batch.columns[name]}
        return replace(batch, redacted={*batch.redacted, *hidden}, may_have_moved=records.changed)

    def _rows(
        self, names: Sequence[str], records: Sequence[Row], lines: list[list[PlainRecord]]
    ) -> list[tuple[int, Row]]:
        """Each with the place of its record."""
        readers = [(name, self.layout.places[name].reader()) for name in names]
        rows: list[tuple[int, Row]] = []
        for number, (record, own) in enumerate(zip(records, lines, strict=True)):
            plain = record[PLAIN]
            for line in own:
                try:
                    row = {name: read(plain, line) for name, read in readers}
                except KeyError as missing:
                    problem = "Acumatica did not send a field, perhaps for lack of rights."
                    raise Unlistable(problem, missing.args) from None
                row[RECORD] = record[RECORD]
                rows.append((number, row))
        return rows

    async def _lines(
        self,
        shape: Shape,
        records: list[PlainRecord],
        at: _EntityPosition,
        sent: Condition | None,
        ends: bool,
        deadline: Deadline,
    ) -> tuple[list[list[PlainRecord]], _EntityPosition]:
        assert self.layout.detail is not None
        path = self.layout.detail.path
        lines = [lines_at(record, path) for record in records]
        at = structs.replace(at, lines_per_record=sum(map(len, lines)) / max(len(lines), 1))
        if any(lines):
            at = structs.replace(at, has_had_lines=True)
        elif at.has_had_lines:
            pass  # Lists do give this detail, so these records have no lines.
        elif ends and len(records) <= MOST_READ_SINGLY and not at.passed_over:
            lines = [lines_at(r, path) for r in await self.reader.singly(shape, records, deadline)]
        elif sent and not at.passed_over and await self._others_have_lines(shape, path, deadline):
            at = structs.replace(at, has_had_lines=True)
        elif not at.passed_over and await self.reader.withholds(shape, records, deadline):
            raise _only_singly(f"Acumatica leaves {path[0]} out of lists.", path)
        elif ends:
            raise _only_singly(
                f"No listed record has {path[0]}, but Acumatica leaves some details out of every "
                "list, so that does not show that there are none.",
                path,
            )
        else:
            at = structs.replace(at, passed_over=True)
        return lines, at

    async def _others_have_lines(
        self, shape: Shape, path: Sequence[str], deadline: Deadline
    ) -> bool:
        page = await self.reader.page(shape, None, 0, _RECORDS_PROBED, False, deadline)
        return any(lines_at(row[PLAIN], path) for row in page.rows)


def _only_singly(why: str, path: Sequence[str]) -> Unlistable:
    limit = f"Its lines can be read for {MOST_READ_SINGLY} records at most: filter by their keys."
    return Unlistable(f"{why} {limit}", path)
