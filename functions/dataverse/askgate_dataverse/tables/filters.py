"""Filters in askgate's one language, checked against a table and printed for Dataverse."""

from datetime import UTC, tzinfo

from askgate.advice import CONDITION_IN_SQL
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.filters import parse_filter
from askgate.odata.literals import NULL, Literal
from askgate.odata.tree import (
    Comparison,
    Condition,
    Field,
    Junction,
    Not,
    TextSearch,
    columns_of,
    leaves,
)
from askgate.odata.types import Kind
from askgate_dataverse.api.metadata import column_type
from askgate_dataverse.api.privacy import masked_use
from askgate_dataverse.api.web_api import search_literal
from askgate_dataverse.servers import Server
from askgate_dataverse.tables.definition import TableDefinition

_OPPOSITES = {"eq": "ne", "ne": "eq", "gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}
# Dataverse allows 500 in a query, and each may be sent with a second one for nulls.
_MOST_CONDITIONS = 200


def read_filter(text: str, table: TableDefinition, zone: tzinfo) -> Condition | None:
    """A bare date is a day in `zone`, unless its column knows no zone."""
    zoned, plain = (parse_filter(text, table.schema.kinds, zone=each) for each in (zone, UTC))
    if zoned is None or plain is None:
        return None
    if masked := sorted(name for name in columns_of(zoned) if table.columns[name].column.masked):
        raise masked_use(masked, "filter")
    for leaf in leaves(zoned):
        if problem := _why_unsendable(leaf, table):
            raise Refusal(Code.INVALID_FILTER, problem, CONDITION_IN_SQL, filterExpression=text)
    return _with_wall_clocks(zoned, plain, table)


def drops_no_row(condition: Condition, table: TableDefinition) -> bool:
    """Whether each row that meets the condition in SQL is sure to come."""
    tests = list(leaves(condition))
    if table.type == "Virtual" or len(tests) > _MOST_CONDITIONS:
        return False
    return all(_is_judged_alike(leaf, table) for leaf in tests)


def for_dataverse(
    condition: Condition, table: TableDefinition, server: Server, negated: bool = False
) -> str:
    """No source says how Dataverse takes a null under ne or not, so each case is spelled out."""
    if isinstance(condition, Not):
        return for_dataverse(condition.condition, table, server, not negated)
    if isinstance(condition, Junction):
        word = " and " if (condition.word == "and") != negated else " or "
        parts = (for_dataverse(part, table, server, negated) for part in condition.conditions)
        return f"({word.join(parts)})"
    name, operand = table.columns[condition.field.column].selected, condition.operand
    if isinstance(condition, TextSearch):
        text = search_literal(condition.operand.text, server)
        test, takes_nulls = f"{'not ' * negated}{condition.function}({name},{text})", negated
    else:
        operator = _OPPOSITES[condition.operator] if negated else condition.operator
        other = table.columns[operand.column].selected if isinstance(operand, Field) else operand
        test = f"{name} {operator} {other}"
        takes_nulls = operand != NULL and (condition.operator == "ne") != negated
    return f"({test} or {name} eq null)" if takes_nulls else test


def _why_unsendable(leaf: Comparison | TextSearch, table: TableDefinition) -> str | None:
    for field in (side for side in (leaf.field, leaf.operand) if isinstance(side, Field)):
        found = table.columns[field.column]
        if found.annotation:
            return f"Dataverse can filter by {found.attribute['LogicalName']}, but not by {field}."
        if field.functions:
            return f"Dataverse has no {field.functions[0]}(). Its comparisons ignore case anyway."
        if column_type(found.attribute) == "MultiSelectPicklist" and leaf.operand != NULL:
            return f"{field} holds several choices, and a filter can only compare it with null."
    return None


def _is_judged_alike(leaf: Comparison | TextSearch, table: TableDefinition) -> bool:
    found = table.columns.get(leaf.field.column)
    if found is None or not isinstance(leaf.operand, Literal) or _why_unsendable(leaf, table):
        return False
    column = found.column
    if column.masked or column.approximate or found.is_secured:
        return False
    if column.kind is Kind.GUID:
        return isinstance(leaf, Comparison) and leaf.operator in ("eq", "ne")
    # SQL sees text trimmed, and the server does not.
    return column.kind is not Kind.STRING


def _with_wall_clocks(zoned: Condition, plain: Condition, table: TableDefinition) -> Condition:
    """Two readings of one filter, which differ only in their instants, made one."""
    if isinstance(zoned, Not) and isinstance(plain, Not):
        return Not(_with_wall_clocks(zoned.condition, plain.condition, table))
    if isinstance(zoned, Junction) and isinstance(plain, Junction):
        pairs = zip(zoned.conditions, plain.conditions, strict=True)
        return Junction(zoned.word, tuple(_with_wall_clocks(*pair, table) for pair in pairs))
    assert isinstance(zoned, Comparison | TextSearch)
    return plain if table.columns[zoned.field.column].column.wall_clock else zoned
