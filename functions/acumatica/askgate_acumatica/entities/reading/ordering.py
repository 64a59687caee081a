"""orderBy, which Acumatica ignores, and so askgate applies."""

from collections.abc import Mapping, Sequence
from typing import Any

from askgate import names
from askgate.arguments import invalid_arguments
from askgate.odata.periods import year_first
from askgate.odata.types import Kind
from askgate.tables.schema import Column, Role, Schema
from askgate_acumatica.arguments import order_terms
from askgate_acumatica.entities.reading.layout import Layout
from askgate_acumatica.entities.values import moment


def read_order(layout: Layout, text: str | None) -> tuple[Layout, dict[str, bool]]:
    """Each column to sort by, and whether it descends. The layout gains the links that it needs."""
    order: dict[str, bool] = {}
    for name, descends in order_terms(text):
        if not (found := names.matches(name, layout.places)):
            layout = layout.with_link(name, "orderBy")
            levels, field = layout.entity.root.walk(name, "orderBy")
            path = "/".join([*(level.path[-1] for level in levels), field.name if field else ""])
            found = names.matches(path, layout.places)
        if not found:
            raise invalid_arguments(f"orderBy cannot sort by {name}.")
        order.setdefault(found[0], descends)
    return layout, order


def in_order(
    rows: list[dict[str, Any]], order: Mapping[str, bool], schema: Schema, keys: Sequence[str]
) -> list[dict[str, Any]]:
    """Ties go by the keys. Text ignores case, and empty values come last in either direction."""
    ties = {key: False for key in keys if key not in order}
    columns = {column.name: column for column in schema.columns}
    for name, descends in reversed({**order, **ties}.items()):
        keyed = [(_comparable(row[name], columns[name]), row) for row in rows]
        filled = sorted(
            (k for k in keyed if k[0] is not None), key=lambda k: k[0], reverse=descends
        )
        rows = [row for _, row in filled] + [row for key, row in keyed if key is None]
    return rows


def _comparable(value: Any, column: Column) -> Any:
    kind = column.kind
    if value is None or value == "":
        return None
    if kind in (Kind.DATE, Kind.DATETIME):
        return moment(value)
    if column.role is Role.PERIOD:
        value = year_first(str(value)) or value
    is_number = kind in (Kind.DECIMAL, Kind.INTEGER, Kind.BOOLEAN)
    return value if is_number else str(value).casefold()
