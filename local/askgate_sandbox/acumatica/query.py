"""Which rows a request reads, in what order, and how they are written."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec

from askgate_sandbox.acumatica.design import Column, Release, Row, identifier
from askgate_sandbox.acumatica.errors import Rejection, SilentFailure, UnknownProperty
from askgate_sandbox.acumatica.filters import compile_filter
from askgate_sandbox.acumatica.inquiry import Inquiry
from askgate_sandbox.acumatica.literals import comparable

Restriction = Callable[[Row], bool]

_OPTIONS = ("$filter", "$select", "$orderby", "$top", "$skip", "$count", "$format")


@dataclass(frozen=True)
class Query:
    """`arguments` is None when the plain entity set is read."""

    inquiry: Inquiry
    options: Mapping[str, str]
    arguments: Mapping[str, Any] | None
    restriction: Restriction | None
    release: Release

    def __post_init__(self) -> None:
        for name in self.options:
            if name.startswith("$") and name not in _OPTIONS:
                raise Rejection(f"The query parameter '{name}' is not supported.", 400)

    def number(self, option: str) -> int | None:
        text = self.options.get(option)
        if text is not None and not text.isdecimal():
            raise Rejection(f"Invalid value '{text}' for {option} query option found.", 400)
        return None if text is None else int(text)

    def selected(self) -> Mapping[str, Column]:
        properties = self.inquiry.properties
        if self.options.get("$select", "*") == "*":
            return properties
        chosen = {self._property(name.strip()) for name in self.options["$select"].split(",")}
        return {name: column for name, column in properties.items() if column in chosen}

    def rows(self, turn: int, drift: int = 0) -> Sequence[Row]:
        """Whatever $orderby leaves open changes with `turn`, as it may between two SQL queries.

        With a `drift`, $orderby is ignored, and each turn begins so many rows further on.
        """
        inquiry, table = self.inquiry, self.inquiry.table()
        order = self._order()
        arguments = None if self.arguments is None else tuple(self.arguments.items())
        design = (inquiry.columns, inquiry.where, inquiry.empty_unless_bound, inquiry.grouping)
        asked = (self.options.get("$filter"), arguments, self.restriction)
        scope = (design, asked, repr(inquiry.stray_rows), inquiry.select_top, self.release)
        rows = table.view(scope, lambda: self._matching(table.rows)[: inquiry.select_top or None])
        if drift or not order:
            start = turn * (drift or 7) % len(rows) if rows else 0
            return [*rows[start:], *rows[:start]]
        flipped = turn % 2 == 1
        return table.view(
            (scope, tuple(order.items()), flipped),
            lambda: _sorted(rows[::-1] if flipped else rows, order),
        )

    def _matching(self, rows: Sequence[Row]) -> Sequence[Row]:
        inquiry = self.inquiry
        if (text := self.options.get("$filter")) is not None:
            condition = compile_filter(text, inquiry.properties, self._type_name, self.release)
            if any(map(inquiry.is_calculated, condition.columns)):
                raise SilentFailure("A formula or an aggregate cannot be filtered by.")
            if not all(column.in_grid for column in condition.columns):
                rows = [*rows, *inquiry.stray_rows]
            rows = list(filter(condition.matches, rows))
        if self.arguments is None and inquiry.empty_unless_bound:
            return ()
        if self.arguments is not None and inquiry.where:
            rows = [row for row in rows if inquiry.where(row, self.arguments)]
        return list(filter(self.restriction, rows)) if self.restriction else rows

    def _order(self) -> dict[Column, bool]:
        """The columns to sort by, each with whether it descends."""
        text = self.options.get("$orderby")
        order: dict[Column, bool] = {}
        for term in () if text is None else text.split(","):
            if not (parsed := re.fullmatch(r"\s*(\w+)(?:\s+(asc|desc))?\s*", term)):
                raise Rejection(f"Syntax error at position {str(text).find(term)} in '{text}'.")
            column = self._property(parsed[1])
            if column.field.startswith("="):
                raise SilentFailure("A formula cannot be sorted by.")
            order.setdefault(column, parsed[2] == "desc")
        return order

    def _property(self, name: str) -> Column:
        if name not in self.inquiry.properties:
            raise UnknownProperty(name, self._type_name)
        return self.inquiry.properties[name]

    @property
    def _type_name(self) -> str:
        return f"GenericInquiry.{identifier(self.inquiry.title)}"


def written(rows: Sequence[Row], columns: Mapping[str, Column], release: Release) -> list[object]:
    """The rows as msgspec structs. Going column by column is several times faster than dicts."""
    cells = [_cells(rows, column, release) for column in columns.values()]
    return list(map(_row_type(tuple(columns)), *cells))


def _cells(rows: Sequence[Row], column: Column, release: Release) -> list[Any]:
    name, width = column.name, column.width
    values = [row.get(name) for row in rows]
    if width:
        return [value and value.ljust(width) for value in values]
    if column.type == "Date" and release == "25R2":
        return list(map(comparable, values))
    return values


@lru_cache(maxsize=256)
def _row_type(names: tuple[str, ...]) -> type[msgspec.Struct]:
    attributes = {f"column{place}": name for place, name in enumerate(names)}
    return msgspec.defstruct("WireRow", list(attributes), rename=attributes, gc=False)


def _sorted(rows: Sequence[Row], order: Mapping[Column, bool]) -> list[Row]:
    """Each row gets one whole number, whose digits are the ranks of its values."""
    places = [0] * len(rows)
    for column, descending in order.items():
        values, form_of = [row.get(column.name) for row in rows], column.stored_as or column.collate
        forms = {value: form_of(value) for value in set(values) - {None}}
        rank_of_form = {form: rank for rank, form in enumerate(sorted(set(forms.values())), 1)}
        sign, base = -1 if descending else 1, len(rank_of_form) + 2
        ranks = {value: sign * rank_of_form[form] for value, form in forms.items()}
        ranks[None] = sign * (base - 1) if column.nulls_last else 0
        places = [place * base + ranks[value] for place, value in zip(places, values, strict=True)]
    return [rows[index] for index in sorted(range(len(rows)), key=places.__getitem__)]
