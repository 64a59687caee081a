"""What a model says of a table that SQL reads by its own name."""

import re
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from askgate.caveats import Caveat, WarningCode
from askgate.errors import Refusal
from askgate.odata.types import Kind
from askgate.tables.schema import Basis, Column, Role, Schema
from askgate.tables.source import TableSource, TableSpec
from askgate_sql.metrics.aggregates import Formula
from askgate_sql.metrics.definitions import formulas_on
from askgate_sql.metrics.expressions import Name
from askgate_sql.metrics.model import Dataset, Expression, Field, Model
from askgate_sql.metrics.resolve import Cell, Resolver, SchemaNeeded, cells_in, renames

# These say that a condition is wrong, which it would be in a metric's filter too.
_NOT_OF_TOTALS = (WarningCode.ABSENT_VALUE, WarningCode.NOT_CHECKED, WarningCode.MASKED_VALUES)


def datasets_of(model: Model, table: TableSpec) -> list[Dataset]:
    """Those on the same table, whatever their filters and parameters are."""
    naming = {key: _bare(value) for key, value in table.items() if key != "parameters"}

    def is_same(spec: str | Mapping[str, object]) -> bool:
        if isinstance(spec, str):
            return list(naming.values()) == [_bare(spec)] and not naming.keys() & {"entityName"}
        return all(_bare(spec.get(key, "")) == value for key, value in naming.items())

    return [dataset for dataset in model.datasets.values() if is_same(dataset.source)]


def declared_schema(model: Model, source: TableSource) -> Schema:
    """The operator's word replaces what askgate knew or guessed."""
    columns = {column.name: column for column in source.schema.columns}
    for dataset in datasets_of(model, source.spec):
        if not dataset.where.is_shipped:
            _Declarer(model, dataset, source.schema, columns).declare()
    return Schema(tuple(columns.values()))


def metrics_for(model: Model, source: TableSource, warning: Caveat) -> list[str]:
    """Those that total the warning's column, or else use it to pick or to split their rows."""
    if not warning.column or warning.code in _NOT_OF_TOTALS:
        return []
    datasets = datasets_of(model, source.spec)
    schemas = dict.fromkeys((dataset.name for dataset in datasets), source.schema)
    totals, others = [], []
    for formula in formulas_on(model, datasets):
        values, rest = _columns_used(model, schemas, formula)
        totals += [formula.metrics[0].name] * (warning.column in values)
        others += [formula.metrics[0].name] * (warning.column in rest)
    return totals or others


def _columns_used(
    model: Model, schemas: Mapping[str, Schema], formula: Formula
) -> tuple[set[str], set[str]]:
    values, rest = set[str](), set[str]()
    for aggregate in (each for each in formula.aggregates if each.dataset.name in schemas):
        resolver = Resolver(model, schemas, dataset := aggregate.dataset)
        for name in aggregate.call.value_leaves(Name):
            with suppress(Refusal, SchemaNeeded):
                tree = resolver.field(name).tree
                values |= {cell.name for cell in tree.value_leaves(Cell)}
                rest |= {cell.name for cell in cells_in(tree)}
        for expression in filter(None, (dataset.filter, *aggregate.split_by)):
            with suppress(Refusal, SchemaNeeded):
                rest |= {cell.name for cell in cells_in(resolver.defined(expression).tree)}
    return values, rest


def _bare(name: object) -> str:
    """A title, as in SO-Orders, and its name in a URL are the same table."""
    return re.sub(r"[\s-]", "", str(name)).casefold()


class _Declarer:
    def __init__(
        self, model: Model, dataset: Dataset, schema: Schema, columns: dict[str, Column]
    ) -> None:
        self._dataset, self._columns = dataset, columns
        self._resolver = Resolver(model, {dataset.name: schema}, dataset)

    def declare(self) -> None:
        dataset = self._dataset
        keys = list(map(self._column_of, dataset.primary_key))
        # The key of some of a table's rows need not be the whole table's.
        is_whole = isinstance(dataset.source, str) or not any("filter" in k for k in dataset.source)
        if keys and None not in keys and is_whole:
            for name in self._columns:
                self._change(name, is_key=name in keys)
        if period := self._column_of(dataset.times.get("period")):
            self._change(period, role=Role.PERIOD, basis=Basis.DECLARED)
        for name, column in self._columns.items():
            if dataset.is_current and column.kind is Kind.DECIMAL:
                self._change(name, is_current=True)
            for field in (each for each in dataset.fields.values() if renames(each, name)):
                self._declare_field(name, field)

    def _declare_field(self, name: str, field: Field) -> None:
        declared = Basis.DECLARED
        if field.ends_role:
            column = self._columns[name]
            unmeant = {"role": None, "currency": None, "labels": (), "signed_by": None}
            self._change(name, **unmeant, currency_unknown=False, balance_at=None, tells=None)
            self._change(name, basis=declared, grains=column.grains * column.grain_is_declared)
        if field.role:
            self._change(name, role=field.role, basis=declared)
        if field.labels:
            self._change(name, labels=field.labels, guessed_labels=(), basis=declared)
            if self._columns[name].role not in (Role.DOCUMENT_TYPE, Role.STATUS):
                is_type = any(means in ("increase", "decrease") for _, means in field.labels)
                self._change(name, role=Role.DOCUMENT_TYPE if is_type else Role.STATUS)
        if (currency := self._column_of(field.currency)) or field.ends_currency:
            money = {"role": Role.MONEY, "basis": declared} if currency else {}
            self._change(name, currency=currency, currency_unknown=False, **money)
        if currency:
            self._change(currency, role=Role.CURRENCY, basis=declared)
        if key := self._column_of(field.key):
            self._change(name, identified_by=key, basis=declared)

    def _column_of(self, expression: Expression | None) -> str | None:
        """The table's own column that it names, if it is no formula."""
        with suppress(Refusal, SchemaNeeded):
            tree = expression and self._resolver.defined(expression).tree
            return tree.name if isinstance(tree, Cell) and not tree.path else None
        return None

    def _change(self, name: str, **changes: object) -> None:
        self._columns[name] = replace(self._columns[name], **changes)
