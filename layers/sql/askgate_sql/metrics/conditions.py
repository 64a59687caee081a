"""Warnings about the conditions that an assistant or the operator wrote, and askgate did not."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from askgate.caveats import Caveat, WarningCode
from askgate.odata.types import Kind
from askgate_sql.engine.quoting import literal
from askgate_sql.guide import AttachedRows
from askgate_sql.metrics.expressions import Group, Node, Value, Word, split
from askgate_sql.metrics.model import nearest
from askgate_sql.metrics.render import Renderer
from askgate_sql.metrics.resolve import Cell, cells_in
from askgate_sql.metrics.rows import Rows, where

_LISTING = (Word("="), Word("<>"), Word("!="), Word("IN"))
_NEGATING = {Word("<>"), Word("!="), Word("NOT")}
_MOST_VALUES = 1_000
_AS_STORED = (
    "Write the value as it is stored. To see the values, ask with the field as a dimension."
)
_KEEP_NULLS = (
    "Tell the user that the figure lacks such rows. In the model, the administrator can add "
    "OR ... IS NULL to the condition to count them, or AND ... IS NOT NULL to leave them out."
)


async def condition_warnings(renderer: Renderer, attached: AttachedRows) -> list[Caveat]:
    found: list[Caveat] = []
    for rows in {each.branch.dataset: each for each in renderer.rows.values()}.values():
        found += await _in_request(rows, attached)
    # The request's filter may have a negation of its own, which the model is not to blame for.
    told = {each.column for each in found if each.code == WarningCode.NULL_DROPPED}
    for rows in renderer.rows.values():
        found += [each for each in await _in_model(rows, attached) if each.column not in told]
    return list(dict.fromkeys(found))


async def _in_request(rows: Rows, attached: AttachedRows) -> list[Caveat]:
    if (condition := rows.branch.condition) is None:
        return []
    sql = f"SELECT 1 FROM {rows.joined()} WHERE {rows.on_tables(rows.bound(condition))}"
    found = [
        replace(warning, remedy=_AS_STORED) if warning.code == WarningCode.ABSENT_VALUE else warning
        for warning in await attached.judge(sql)
    ]
    for field, values in _listings(condition):
        found += await _absent(rows, field, values, attached)
    return found


async def _in_model(rows: Rows, attached: AttachedRows) -> list[Caveat]:
    """`Status <> 'Canceled'` also drops the rows without a status, which is seldom meant."""
    branch = rows.branch
    calls = [m.call for a, m in branch.measures.items() if not a.metric.where.is_shipped]
    own = [*calls, None if branch.dataset.where.is_shipped else branch.filter]
    cells = cells_in(*(item for tree in own if tree for test in _negations(tree) for item in test))
    nulls = " OR ".join(f"{rows.on_tables(cell)} IS NULL" for cell in cells)
    # The checks may send requests upstream, so they run only where there is a null to judge.
    any_null = f"SELECT 1 FROM {rows.joined()} WHERE {nulls} LIMIT 1"
    if not cells or not await attached.select(any_null, is_plain=True):
        return []
    conditions = (branch.filter, branch.condition and rows.bound(branch.condition))
    tests = [rows.on_tables(each) for each in conditions if each]
    # Rows without a match have a warning of their own.
    paths = {cell.path for cell in cells_in(branch.filter)}
    tests += [f"{rows.on_tables(j.witness)} IS NOT NULL" for j in branch.joins if j.path in paths]
    sql = f"SELECT {', '.join(map(rows.on_tables, calls)) or 1} FROM {rows.joined()}{where(tests)}"
    dropped = (each for each in await attached.judge(sql) if each.code == WarningCode.NULL_DROPPED)
    return [replace(warning, remedy=_KEEP_NULLS) for warning in dropped]


def _negations(tree: Node) -> Iterator[list[Node]]:
    """The tests that are negated, without IS NOT, which can judge a null."""
    for group in tree.find(Group):
        tests = split(group.items, "AND", "OR", "WHEN", "THEN", "ELSE")
        yield from (test for test in tests if _NEGATING & {*test} and Word("IS") not in test)


def _listings(condition: Node) -> Iterator[tuple[Node, list[Value]]]:
    """Fields that are compared with listed values, but for stored text, which the checks judge."""
    groups = (group for group in condition.find(Group) if not group.function)
    for test in (run for group in groups for run in split(group.items, "AND", "OR")):
        field, *rest = [item for item in test if item != Word("NOT")] or [Node()]
        is_text = isinstance(field, Cell) and field.column.kind is Kind.STRING
        is_amount = any(cell.column.kind is Kind.DECIMAL for cell in cells_in(field))
        if len(rest) != 2 or rest[0] not in _LISTING or is_text:
            continue
        listed = rest[1].items if isinstance(rest[1], Group) and not rest[1].function else rest[1:]
        values = [each for each in listed if isinstance(each, Value)]
        if cells_in(field) and (
            values := [v for v in values if isinstance(v.value, str) or not is_amount]
        ):
            yield field, values


async def _absent(
    rows: Rows, field: Node, values: Sequence[Value], attached: AttachedRows
) -> list[Caveat]:
    sql, source = rows.on_tables(field), rows.joined()
    tests = (f"bool_or({sql} = {rows.on_tables(rows.bound(value))})" for value in values)
    (present,) = await attached.select(f"SELECT [{', '.join(tests)}] AS found FROM {source}")
    absent = [each.value for each, is_in in zip(values, present["found"], strict=True) if not is_in]
    if not absent:
        return []
    distinct = f"SELECT DISTINCT ({sql})::VARCHAR AS text FROM {source} LIMIT {_MOST_VALUES}"
    known = [row["text"] for row in await attached.select(distinct) if row["text"]]
    problem = f"No row that was read has the filter's value {' or '.join(map(literal, absent))}."
    return [Caveat(WarningCode.ABSENT_VALUE, problem + nearest(str(absent[0]), known), _AS_STORED)]
