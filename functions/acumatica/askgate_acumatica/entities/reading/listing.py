"""A page of an entity's records, in Acumatica's order or in the caller's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from askgate.advice import NARROW_FILTER, Remedy
from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal
from askgate.paging import Page
from askgate.tables.listing import Listing, ListPosition, read_rows, records, sorted_rest
from askgate.tables.source import Batch
from askgate_acumatica.arguments import terms
from askgate_acumatica.entities.arguments import ListArguments
from askgate_acumatica.entities.lookup import with_keys
from askgate_acumatica.entities.reading.conditions import read_filter
from askgate_acumatica.entities.reading.ordering import in_order, read_order
from askgate_acumatica.entities.reading.reader import (
    MOST_READ_SINGLY,
    RECORD,
    Unlistable,
    empty_details,
)
from askgate_acumatica.entities.reading.source import EntitySource
from askgate_acumatica.entities.reading.tables import open_layout
from askgate_acumatica.entities.shapes import PlainRecord, Shape, requested
from askgate_acumatica.system import AcumaticaContext

MOST_SORTED = 10_000


async def list_records(context: AcumaticaContext, arguments: ListArguments) -> Page:
    layout = await open_layout(context, arguments.entity_name)
    entity = layout.entity
    if layout.detail:
        raise invalid_arguments(f"List {entity.name} with expand, or read {layout.name} with SQL.")
    shape = requested(entity.root, arguments.select_fields, arguments.expand, custom=False)
    layout, condition = read_filter(context, layout, arguments.filter_expression)
    layout, order = read_order(layout, arguments.order_by)
    masker = context.platform.masker.within(entity.name)
    masker.refuse_use(order, "sort")
    source = EntitySource(context, layout, condition)
    listing = Listing.open(context, source, order, arguments.cursor)

    finder = _RecordFinder(source, with_keys(entity, shape), order, listing.start)
    limit = min(arguments.top_n, context.system.settings.acumatica_max_records)
    found, shown = await finder.read(limit, may_leave_out=not terms(arguments.select_fields))
    columns = list(dict.fromkeys(name for record in shown for name in record))
    is_table = arguments.format == "table"
    page = await listing.page(found, shown, finder.warnings, columns if is_table else None)
    return replace(page, masker=masker)


@dataclass
class _RecordFinder:
    """One call's reads. What a list will not give is read record by record, a few at a time."""

    source: EntitySource
    shape: Shape
    order: Mapping[str, bool]
    start: ListPosition
    warnings: list[Caveat] = field(default_factory=list)

    async def read(self, limit: int, *, may_leave_out: bool) -> tuple[Batch, list[PlainRecord]]:
        reader, shape, deadline = self.source.reader, self.shape, self.source.context.deadline
        has_details = any(each.level.is_detail for each in shape.shapes())
        # To sort, every match is read, and most of their lines would be read for nothing.
        found = None if self.order and has_details else await self._listed(limit, may_leave_out)
        if found is not None:
            listed = found.columns[RECORD][:limit]
            if not await reader.withholds(shape, listed, deadline):
                empty = empty_details(shape, listed)
                self.warnings += map(_perhaps_withheld, empty if len(listed) > 3 else ())
                return found, listed
        limit = min(limit, MOST_READ_SINGLY)
        found = found or await self._find(Shape(shape.level), limit)
        return found, await reader.singly(shape, found.columns[RECORD][:limit], deadline)

    async def _listed(self, limit: int, may_leave_out: bool) -> Batch | None:
        try:
            return await self._find(self.shape, limit)
        except Unlistable as refusal:
            fields, own = list(refusal.fields), self.shape.fields
        if not (may_leave_out and fields and all(name in own for name in fields)):
            return None
        kept = {name: each for name, each in own.items() if each.stored_name not in fields}
        self.shape.fields = kept
        self.warnings.append(_left_out(fields))
        return await self._listed(limit, may_leave_out)

    async def _find(self, shown: Shape, limit: int) -> Batch:
        source, deadline = replace(self.source, shown=shown), self.source.context.deadline
        if not self.order:
            return await read_rows(source, [RECORD], self.start.after, limit, deadline)
        keys = source.layout.record_keys
        names = [RECORD, *keys, *self.order]
        found = await read_rows(source, names, None, MOST_SORTED, deadline, may_stop=False)
        if found.row_count > MOST_SORTED:
            raise Refusal(
                Code.TOO_MANY_ROWS,
                f"Acumatica cannot sort, so orderBy reads every match, and more than "
                f"{MOST_SORTED:,} records match. {NOT_AN_EMPTY_RESULT}",
                [NARROW_FILTER, Remedy("ORDER BY in the SQL of {sql_tool} takes more.")],
            )
        rows = in_order(records(found), self.order, source.schema, keys)
        return replace(sorted_rest(found, rows, keys, self.start), total=len(rows))


def _left_out(fields: Sequence[str]) -> Caveat:
    return Caveat(
        WarningCode.FIELDS_LEFT_OUT,
        f"Acumatica cannot list {', '.join(fields)}, so the records lack them.",
        "Name them in selectFields, which then reads a few records at a time.",
    )


def _perhaps_withheld(path: Sequence[str]) -> Caveat:
    return Caveat(
        WarningCode.DETAILS_UNPROVEN,
        f"No record here has {'/'.join(path)}, nor have three that were read singly. "
        "Acumatica leaves some details out of every list.",
        "Before saying that a record has none, read it with acumatica_get_record.",
    )
