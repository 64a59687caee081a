"""The lists, negations and comparisons in the caller's own filter on a table."""

from collections.abc import Iterator

from askgate.odata.literals import NULL, Literal
from askgate.odata.tree import Comparison, Condition, Junction, Not, TextSearch, columns_of
from askgate.odata.types import Kind
from askgate_sql.checks.lineage.uses import Limit, Listing, UnknownTest, Use
from askgate_sql.checks.lineage.values import Selection, Value
from askgate_sql.engine.table import Table

_RANGES = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_KEEP_THE_TEXT = {"tolower", "toupper", "trim"}


def uses_in_filter(table: Table, condition: Condition | None) -> Iterator[Use]:
    rows = Selection(table.sql)
    # Where the filter also says what a column must be, it has settled that column's nulls.
    settled = {
        leaf.field.column
        for leaf, is_negated in _signed(condition, False)
        if not is_negated or leaf.operand == NULL
    }
    for leaf, is_negated in _signed(condition, False):
        column, operand = table.column_for(leaf.field.column), leaf.operand
        if not column or not isinstance(operand, Literal) or operand.text in ("", "0", "null"):
            continue
        value = Value.of_column(column, table.sql)
        if is_negated and column.declared.name not in settled:
            unknown = rows.where(f"{value.sql} IS NULL")
            yield UnknownTest(column, unknown, is_negation=True, in_filter=True)
        if not isinstance(leaf, Comparison) or not set(leaf.field.functions) <= _KEEP_THE_TEXT:
            continue
        if leaf.operator in ("eq", "ne") and operand.kind is Kind.STRING:
            yield Listing(column, rows, (operand.text,), is_negated)
        currency = column.declared.currency
        if leaf.operator in _RANGES and currency and currency not in columns_of(condition):
            bound = Value(f"({operand.text})", is_constant=True)
            yield Limit(column, rows, value, _RANGES[leaf.operator], bound)


def _signed(
    condition: Condition | None, is_negated: bool
) -> Iterator[tuple[Comparison | TextSearch, bool]]:
    if isinstance(condition, Not):
        yield from _signed(condition.condition, not is_negated)
    elif isinstance(condition, Junction):
        for part in condition.conditions:
            yield from _signed(part, is_negated)
    elif condition:
        is_unequal = isinstance(condition, Comparison) and condition.operator == "ne"
        yield condition, is_negated != is_unequal
