"""Which part of a filter Acumatica can be trusted with. askgate decides the rest."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from askgate.context import Context
from askgate.odata.filters import parse_filter
from askgate.odata.literals import NULL, Literal
from askgate.odata.tree import (
    Comparison,
    Condition,
    Field,
    Junction,
    Leaf,
    Not,
    TextSearch,
    columns_of,
    conjuncts,
    joined,
    leaves,
    rewritten,
)
from askgate.odata.types import Kind
from askgate_acumatica.entities.reading.layout import ID, Layout, Place

# A filter on anything but their keys is reported to find nothing, although records match.
MISSES_MATCHES = ("PurchaseOrder", "Shipment", "PhysicalInventoryCount")
# A condition on these is dropped, which inside an `or` may lose records without a trace.
_DROPPED = {"Invoice": "DueDate"}
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_PATH = re.compile(r"[^\W\d]\w*(?:[./][^\W\d]\w*)+")


def read_filter(
    context: Context[Any], layout: Layout, text: str | None
) -> tuple[Layout, Condition | None]:
    """The layout gains the linked entities that the filter names."""
    nested = {name.casefold() for name in layout.entity.root.nested}
    columns = {name.casefold() for name in layout.places}
    for path in _PATH.findall(_QUOTED.sub("", text or "")):
        spelled = path.casefold().replace(".", "/")
        if spelled.partition("/")[0] in nested and spelled not in columns:
            layout = layout.with_link(path, "filterExpression")
    condition = parse_filter(text or "", layout.kinds, zone=context.platform.settings.zone)
    context.platform.masker.within(layout.name).refuse_use(columns_of(condition), "filter")
    return layout, condition and rewritten(condition, _with_empty_as_null)


def _with_empty_as_null(leaf: Leaf) -> Condition:
    """Acumatica keeps an empty text as null, which '' would not find."""
    match leaf:
        case Comparison(field, "eq" | "ne" as word, Literal(Kind.STRING, "")):
            null = Comparison(Field(field.column, field.kind), word, NULL)
            return Junction("or" if word == "eq" else "and", (leaf, null))
    return leaf


def can_send(layout: Layout, condition: Condition) -> bool:
    if isinstance(condition, Junction):
        paths = {layout.places[column].path for column in columns_of(condition)}
        if condition.word == "or" and _DROPPED.get(layout.entity.name) in paths:
            return False
        return all(can_send(layout, part) for part in condition.conditions)
    if isinstance(condition, Not) or condition.field.functions:
        return False
    place = layout.places[condition.field.column]
    field = place.field
    if isinstance(condition.operand, Field) or place.is_of_line or field is ID:
        return False
    if field.type.endswith("MultiSelect") or (field.custom and place.levels):
        return False
    if field.is_drop_down and not field.is_id:
        return False  # Contract 5 filters by the ID, and no schema says which a label has.
    is_unreliable = isinstance(condition, TextSearch) and layout.entity.name in MISSES_MATCHES
    return not is_unreliable or condition.field.column in layout.record_keys


def attempts(layout: Layout, condition: Condition | None) -> list[Condition | None]:
    """What to send, and what to send instead if Acumatica fails on it."""
    sendable = [part for part in conjuncts(condition) if can_send(layout, part)]
    numberless = [p for p in sendable if all(x.field.kind is not Kind.DECIMAL for x in leaves(p))]
    on_keys = [part for part in numberless if columns_of(part) <= set(layout.record_keys)]
    return list(dict.fromkeys(joined("and", parts) for parts in (sendable, numberless, on_keys)))


def for_sending(layout: Layout, condition: Condition | None) -> str:
    respelled = condition and rewritten(condition, partial(_respelled, layout))
    return layout.entity.in_dialect(respelled)


def _respelled(layout: Layout, leaf: Leaf) -> Condition:
    column = leaf.field.column
    leaf = replace(leaf, field=replace(leaf.field, column=_spelled(layout.places[column])))
    is_exclusion = isinstance(leaf, Comparison) and leaf.operator == "ne" and leaf.operand != NULL
    if is_exclusion and column not in layout.record_keys:
        # SQL Server would drop the records in which the field is empty.
        return Junction("or", (leaf, Comparison(leaf.field, "eq", NULL)))
    return leaf


def _spelled(place: Place) -> str:
    field = place.field
    if field.custom:
        return f"cf.{field.type}(f='{field.stored_name}')"
    return "/".join((*place.steps, field.stored_name))


def needed_to_decide(layout: Layout, condition: Condition | None) -> set[str]:
    names = columns_of(condition)
    return {*names, *({f"{name}.id" for name in names} & layout.places.keys())}


def with_drop_down_id(layout: Layout, leaf: Leaf) -> Condition:
    """Whoever knows contract 5 writes a drop-down's ID, and must not get no rows for it."""
    match leaf:
        case Comparison(field, "eq" | "ne" as word, Literal(Kind.STRING)):
            if (twin := f"{field.column}.id") in layout.places:
                by_id = replace(leaf, field=replace(field, column=twin))
                return Junction("or" if word == "eq" else "and", (leaf, by_id))
    return leaf
