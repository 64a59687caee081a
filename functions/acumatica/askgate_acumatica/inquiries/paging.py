"""A query's rows as a page of a result, with a cursor that resumes at the cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from askgate.advice import Remedy
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.masking import REDACTED, refuse_masked_use
from askgate.odata.matching import verdicts
from askgate.odata.tree import Comparison, Field
from askgate.odata.types import Kind
from askgate.paging import Page
from askgate.tables.listing import Listing, read_rows, records
from askgate.tables.source import Batch
from askgate_acumatica.arguments import order_terms, terms
from askgate_acumatica.inquiries.catalogue import naming_inquiry
from askgate_acumatica.inquiries.filtering.absent_values import absent_values, listed_values
from askgate_acumatica.inquiries.period_order import MOST_SORTED, periods_among, read_by_period
from askgate_acumatica.inquiries.query import Query, calculated_among, stored_columns
from askgate_acumatica.inquiries.source import InquirySource
from askgate_acumatica.system import AcumaticaContext

_ORDER_IGNORED = Caveat(
    WarningCode.ORDER_IGNORED,
    "Acumatica did not sort the rows as asked, so these are not the first by orderBy.",
    "Do not rank by these rows. Tell the administrator.",
)


@dataclass(frozen=True)
class Window:
    """Which of a query's rows and columns to show. The texts are comma-separated lists."""

    top: int
    select: str | None = None
    order_by: str | None = None
    cursor: str | None = None
    as_table: bool = False


async def read_window(context: AcumaticaContext, query: Query, window: Window) -> Page:
    inquiry, deadline = query.inquiry, context.deadline
    with naming_inquiry(inquiry.name):
        selected = dict.fromkeys(inquiry.resolve(terms(window.select), "selectFields"))
        order = _sorted_by(InquirySource(context, query), window.order_by)
        source = InquirySource(context, query, order)
        listing = Listing.open(context, source, order, window.cursor)

    shown = list(selected or source.schema.kinds)
    needed = {*shown, *order, *(listed.column for listed in listed_values(query.filter))}
    if periods := periods_among(source.schema, order):
        needed.update(inquiry.keys)
    names = [column.name for column in source.schema.unmasked if column.name in needed]
    limit = min(window.top, context.system.settings.acumatica_max_records)
    by_period = await read_by_period(source, names, listing.start, deadline) if periods else None
    batch = by_period or await read_rows(source, names, listing.start.after, limit, deadline)

    warnings = [*source.caveats(()), *map(_unsorted_periods, () if by_period else periods)]
    if order and _is_unsorted(batch, source.schema.kinds, *next(iter(order.items()))):
        warnings.append(_ORDER_IGNORED)
    if not window.cursor and batch.next is None and 0 < batch.row_count <= limit:
        warnings += await absent_values(query.filter, batch.columns, source.probe(deadline))
    page = await listing.page(
        batch,
        shown_rows(batch, shown)[:limit],
        warnings,
        shown if window.as_table else None,
        maskedColumns=masked_among(batch, shown),
    )
    # The source has masked the rows, knowing the inquiry's design.
    return replace(page, business_data=False)


def shown_rows(batch: Batch, names: Sequence[str]) -> list[dict[str, Any]]:
    """A masked column is never read, but keeps its place."""
    masked = [REDACTED] * batch.row_count
    return records(replace(batch, columns={n: batch.columns.get(n, masked) for n in names}))


def masked_among(batch: Batch, names: Sequence[str]) -> list[str]:
    masked = (name for name in names if name in batch.redacted or name not in batch.columns)
    return sorted(masked) if batch.row_count else []


def _unsorted_periods(name: str) -> Caveat:
    return Caveat(
        WarningCode.PERIOD_ORDER,
        f"More than {MOST_SORTED:,} rows would have to be read, so Acumatica sorted them. "
        f"It may sort {name} as text with the month first, which mixes the years.",
        "Do not rank by these rows. Filter more narrowly, or sort by a date.",
        column=name,
    )


def _is_unsorted(batch: Batch, kinds: Mapping[str, Kind], name: str, descends: bool) -> bool:
    """Texts are not judged, since labels and periods sort by what is stored."""
    kind, values = kinds[name], batch.columns[name]
    misplaced = Comparison(Field("this", kind), "lt" if descends else "gt", Field("next", kind))
    pairs = {"this": values[:-1], "next": values[1:]}
    return kind is not Kind.STRING and True in verdicts(misplaced, pairs, len(pairs["next"]))


def _sorted_by(source: InquirySource, order_by: str | None) -> dict[str, bool]:
    context, inquiry = source.context, source.query.inquiry
    order: dict[str, bool] = {}
    for spelling, descends in order_terms(order_by):
        (name,) = inquiry.resolve([spelling], "orderBy")
        order.setdefault(name, descends)
    hidden = (column.name for column in source.schema.columns if column.masked or column.named_by)
    refuse_masked_use(order.keys() & hidden, "sort")
    if calculated := calculated_among(inquiry, order):
        raise Refusal(
            Code.INVALID_ORDER,
            f"Acumatica cannot sort by a calculated column: {', '.join(calculated)}.",
            [
                "Sort by the stored columns in sortableFields.",
                Remedy("ORDER BY in the SQL of {sql_tool} takes any column."),
            ],
            calculatedColumns=calculated,
            sortableFields=stored_columns(context, inquiry),
        )
    return order
