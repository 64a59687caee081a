"""What an aggregate or a window function does with its rows, and what its result is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from askgate.tables.schema import Meaning
from askgate_sql.checks.lineage import lookups, moments
from askgate_sql.checks.lineage.conditions import Conditions
from askgate_sql.checks.lineage.expressions import Evaluator
from askgate_sql.checks.lineage.relations import ROW_NUMBER, Relation
from askgate_sql.checks.lineage.uses import (
    Gap,
    Operation,
    Ordering,
    PaddedCount,
    Total,
    Use,
    Uses,
    Weeks,
)
from askgate_sql.checks.lineage.values import Cell, Selection, Trait, Value, columns_in, keys_of
from askgate_sql.engine.plan import NUMBERS, Aggregate, Expression, conjuncts
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import TableColumn

_OPERATIONS = {
    **dict.fromkeys(("sum", "fsum", "kahan_sum", "sumkahan"), Operation.SUM),
    **dict.fromkeys(("avg", "mean", "favg", "decimal_average"), Operation.AVERAGE),
    **dict.fromkeys(
        (
            *("median", "quantile", "quantile_cont", "quantile_disc", "mad"),
            *("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"),
        ),
        Operation.QUANTILE,
    ),
    **dict.fromkeys(("count", "count_star", "count_if", "countif"), Operation.COUNT),
}
# Which operand decides the pick, and the function that takes something else from the same row.
_EXTREMES = {
    "min": (0, "arg_min_null"),
    "max": (0, "arg_max_null"),
    **dict.fromkeys(("arg_min", "argmin", "min_by"), (1, "arg_min_null")),
    **dict.fromkeys(("arg_max", "argmax", "max_by"), (1, "arg_max_null")),
}
_PICKS = {
    *_EXTREMES,
    *("any_value", "first", "last", "arbitrary", "mode"),
    *("first_value", "last_value", "nth_value", "lag", "lead"),
}
_TAKE_A_ROW = {"arg_max", "argmax", "max_by", "first", "last", "row_number", "rank", "dense_rank"}


def uses_of(
    call: Aggregate,
    groups: Sequence[Value],
    source: Relation,
    uses: Uses,
    statuses: Sequence[TableColumn],
) -> Iterator[Use]:
    """`statuses` are the tables' columns with labels, which may matter even to count(*)."""
    reader, source = Conditions(source, uses), replace(source, pending=())
    for condition in conjuncts([call.filter]):
        source = reader.filtered(source, condition)
    operation, is_test = _OPERATIONS.get(call.name), call.name in ("count_if", "countif")
    for operand in call.operands:
        source = source.noting(list(reader.uses_in(operand, is_test=is_test or bool(operation))))
    deciding = [call.operands[_EXTREMES[call.name][0]]] if call.name in _EXTREMES else []
    for orders in (deciding, call.orders):
        found = orderings(orders, groups, reader.value, picks=True)
        source = source.noting([replace(o, takes_row=call.name in _TAKE_A_ROW) for o in found])
    yield from source.settled()

    if operation is None:
        return
    value = reader.value(call.operands[0]) if call.operands else Value("1", is_constant=True)
    rows = source.rows.by(*keys_of(groups))
    if is_test:
        rows, value = rows.where(value.sql or "TRUE"), Value("1", value.columns)
    uses.group_by([value] if call.is_distinct else [])
    yield from _omissions(call, value, groups, source)
    columns = [term.lead.column for term in value.terms]
    if operation is Operation.SUM and value.members:
        columns += sorted(value.columns)
    if operation is Operation.COUNT:
        tables = {table for table, _ in source.readings}
        columns = [cell.column for cell in sorted(value.cells)]
        columns += (
            c for c in statuses if c.table in tables and c.declared.labelled(Meaning.INACTIVE)
        )
        named = source.filtered_columns | columns_in(groups)
        columns += sorted(c for c in named if c.declared.identified_by)
    elif value.lost:
        yield Gap(min(value.lost), rows, source.gap or "a function or a type")
    has_gap = source.gap or (None if all(group.sql for group in groups) else "a grouping")
    if columns and has_gap:
        yield Gap(columns[0], rows, has_gap)
    elif columns and value.sql:
        filtered_columns = source.filtered_columns | columns_in([*groups, value])
        yield Total(
            columns[0],
            rows,
            value,
            operation,
            call.is_distinct,
            source.is_joined,
            source.readings,
            filtered_columns,
            source.wanted,
            tuple(lookups.looked_up(value, source)),
        )


def _omissions(
    call: Aggregate, value: Value, groups: Sequence[Value], source: Relation
) -> Iterator[Use]:
    """The places where a total may lack rows, or count one that stands for none."""
    if source.gap or not value.sql:
        return
    operation = _OPERATIONS[call.name]
    is_count = operation is Operation.COUNT
    if call.name not in ("count_if", "countif"):
        yield from lookups.unmatched(value, source, is_count)
        if is_count or operation is Operation.SUM:
            yield from moments.spans(value, groups, source, is_count)
    for join in source.outer_joins if is_count and not call.operands else ():
        yield PaddedCount(join.column, source.rows, join)


def orderings(
    orders: Sequence[Expression], groups: Sequence[Value], evaluate: Evaluator, picks: bool
) -> Iterator[Ordering]:
    earlier, breaks_ties = list(groups), False
    for order in orders:
        value = evaluate(order)
        if not value.sql:
            return
        if value.columns:
            rows = Selection().by(*keys_of(earlier))
            column = value.terms[0].lead.column if value.terms else min(value.columns)
            yield Ordering(column, rows, value, picks, breaks_ties)
        if order.type.name in NUMBERS and value.totalled and not value.cells:
            return  # After a total, a later key only breaks ties.
        breaks_ties = (
            breaks_ties or bool(value.terms) or order.type.name.startswith(("DATE", "TIME"))
        )
        earlier.append(value)


def weeks(groups: Sequence[Value], source: Relation) -> Iterator[Weeks]:
    """A condition that picks one week or year counts like a group."""
    keys = [*groups, *(test.picked for test in source.tests if test.picked)]
    has_year = any(key.has_calendar_year for key in keys)
    for week in (key.week for key in keys if key.week):
        yield Weeks(week.column, source.rows.by(*keys_of(groups)), week.day, has_year)


def grouped(call: Aggregate, evaluate: Evaluator) -> Value:
    """An aggregate's result, in SQL that goes with a GROUP BY."""
    result, value = _result(call, evaluate)
    kept = evaluate(call.filter) if call.filter else Value("TRUE")
    if call.is_group_key:
        return first_of(value)
    if result.sql and call.operands:
        result = _with_makeup(result, call, str(evaluate(call.operands[0]).sql), str(kept.sql))
    if value is None or not result.sql:
        return result
    if call.name in _PICKS:
        pick = "first({})"
        if call.name in _EXTREMES:
            place, function = _EXTREMES[call.name]
            deciding = str(evaluate(call.operands[place]).sql).replace("{", "{{").replace("}", "}}")
            pick = f"{function}({{}}, {deciding})"
        picked = value.exported(
            lambda sql: (
                str(result.sql) if sql == value.sql else f"{pick.format(sql)} FILTER ({kept.sql})"
            )
        )
        return replace(picked, totalled=True, texts=(), dated=None)
    terms = []
    for term in value.terms:
        among = f"FILTER ({kept.sql} AND {term.counts()})"
        taken = term.exported(lambda sql, among=among: f"first({sql}) {among}")  # type: ignore[misc]
        steering, traits = term.steering | kept.columns, term.traits | _trait(call)
        instance = (ROW_NUMBER,)
        terms.append(
            replace(taken, instance=instance, steering=steering, traits=traits, merged=None)
        )
    return replace(result, addends=tuple(terms))


def _with_makeup(result: Value, call: Aggregate, operand: str, kept: str) -> Value:
    """What a later total of these totals would have to know. DuckDB computes it only if asked."""
    operation, among = _OPERATIONS.get(call.name), f"FILTER ({kept} AND {operand} IS NOT NULL)"
    if operation is Operation.COUNT and call.is_distinct:
        return replace(result, members=f"list(DISTINCT hash({operand})) {among}")
    if operation is Operation.AVERAGE:
        is_unequal = f"min({operand}) {among} < max({operand}) {among}"
        return replace(result, size=f"CASE WHEN {is_unequal} THEN count(*) {among} END")
    return result


def windowed(call: Aggregate, evaluate: Evaluator) -> Value:
    """A window function's result. The current row stands for those that went into it."""
    result, value = _result(call, evaluate)
    partitions = [evaluate(partition).sql for partition in call.partitions]
    order = order_by(call.orders, call.directions, evaluate)
    offsets = [evaluate(offset).sql for offset in call.offsets]
    if None in (result.sql, order, call.frame, *partitions, *offsets):
        sql = None
    else:
        partition = f"PARTITION BY {', '.join(map(str, partitions))}" if partitions else ""
        sql = f"{result.sql} OVER ({partition} {order} {str(call.frame).format(*offsets)})"
    if value is None:
        return replace(result, sql=sql)
    traits = Trait.NONE if call.name in _PICKS else _trait(call)
    terms = tuple(replace(term, traits=term.traits | traits, merged=None) for term in value.terms)
    # What lag() leaves null is no row's own null.
    is_same = sql and value.cell and call.name in ("min", "max")
    cells = [Cell(c.column, c.row, str(sql)) for c in value.cells] if is_same else []
    return replace(result, sql=sql, addends=terms, cells=frozenset(cells))


def first_of(value: Value | None) -> Value:
    """A value that a group's rows share."""
    return value.exported(lambda sql: f"first({sql})") if value else Value()


def order_by(
    orders: Sequence[Expression], directions: Sequence[str], evaluate: Evaluator
) -> str | None:
    keys = [(evaluate(order), way) for order, way in zip(orders, directions, strict=True)]
    if not all(value.sql for value, _ in keys):
        return None
    listed = ", ".join(f"{value.sql} {way}" for value, way in keys if not value.is_constant)
    return listed and f"ORDER BY {listed}"


def _trait(call: Aggregate) -> Trait:
    is_sum = _OPERATIONS[call.name] is Operation.SUM
    return Trait.TOTALLED if is_sum else Trait.TOTALLED | Trait.AVERAGED


def _result(call: Aggregate, evaluate: Evaluator) -> tuple[Value, Value | None]:
    """The call without any OVER, and the operand whose terms go on in it, if there is one."""
    operands = list(map(evaluate, call.operands))
    kept = evaluate(call.filter).sql if call.filter else "TRUE"
    order = order_by(call.orders, call.directions, evaluate) if call.frame == "" else ""
    sql = None
    if kept and order is not None and all(operand.sql for operand in operands):
        arguments = ", ".join(str(operand.sql) for operand in operands)
        nulls = " IGNORE NULLS" if call.ignores_nulls else ""
        sql = f"{quoted(call.name)}({'DISTINCT ' * call.is_distinct}{arguments} {order}{nulls})"
        sql += f" FILTER ({kept})" if call.filter else ""
    result = Value(sql, columns_in(operands), totalled=True)
    operation = _OPERATIONS.get(call.name)
    if not operands or operation is Operation.COUNT or call.type.name == "BOOLEAN":
        return result, None
    is_plain = call.type.name != "LIST" and (sql or call.frame != "")
    if is_plain and (operation or call.name in _PICKS):
        return replace(result, lost=operands[0].lost), operands[0]
    return replace(result, lost=operands[0].amounts), None
