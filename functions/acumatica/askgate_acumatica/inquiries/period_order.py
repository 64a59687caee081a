"""orderBy on fiscal periods, which Acumatica may sort as text with the month first."""

from collections.abc import Iterable, Sequence
from typing import Any

from askgate.deadline import Deadline
from askgate.odata.periods import year_first
from askgate.tables.listing import SORTED_HERE, ListPosition, read_rows, records, sorted_rest
from askgate.tables.schema import Role, Schema
from askgate.tables.source import Batch
from askgate_acumatica.inquiries.source import InquirySource

MOST_SORTED = 10_000


def periods_among(schema: Schema, names: Iterable[str]) -> list[str]:
    periods = {column.name for column in schema.columns if column.role is Role.PERIOD}
    return [name for name in names if name in periods]


async def read_by_period(
    source: InquirySource, names: Sequence[str], start: ListPosition, deadline: Deadline
) -> Batch | None:
    """All the rows from `start` on. None if the first page found too many to sort."""
    if start.after and not start.after.startswith(SORTED_HERE):
        return None
    whole = await read_rows(source, names, None, MOST_SORTED, deadline)
    if not start.after and (whole.next is not None or whole.row_count > MOST_SORTED):
        return None
    keys = [name for name in source.schema.keys if name in names] or names
    return sorted_rest(whole, _in_order(records(whole), source), keys, start)


def _in_order(rows: list[dict[str, Any]], source: InquirySource) -> list[dict[str, Any]]:
    """Other columns keep the order that Acumatica gave them, since its collation is not known."""
    order = source.sorted_by or {}
    periods = periods_among(source.schema, order)
    arrivals: dict[tuple[str, ...], int] = {}

    def ranks(row: dict[str, Any]) -> list[int]:
        found: list[int] = []
        values: tuple[str, ...] = ()
        for name, descends in order.items():
            values = (*values, str(row[name]).casefold())
            if name in periods:
                found.append(int(year_first(row[name] or "") or 0) * (-1 if descends else 1))
            else:
                found.append(arrivals.setdefault(values, len(arrivals)))
        return found

    return sorted(rows, key=ranks)
