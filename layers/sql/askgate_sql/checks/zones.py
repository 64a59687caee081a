"""`time_zone_unknown`: times of day that are cut into days or months, in a zone nobody named."""

import re
from collections.abc import Iterable, Iterator, Mapping

from askgate.caveats import Caveat, WarningCode
from askgate.odata.literals import Literal
from askgate.odata.tree import Condition, leaves
from askgate_sql.checks.evidence import Finding, written
from askgate_sql.engine.answer.provenance import Provenance
from askgate_sql.engine.messages import TableShape
from askgate_sql.engine.plan import (
    COMPARISONS,
    ZONED,
    Call,
    Cast,
    Expression,
    PlanStep,
    is_call,
    text_constant,
)
from askgate_sql.engine.statement import Statement
from askgate_sql.engine.table import Table, TableColumn

_CALENDAR = re.compile(
    r"(iso)?(year|dow)|quarter|month(name)?|(year)?week(day|ofyear)?|day(name|of\w+)?|hour"
    r"|last_day|strftime|time_bucket|date_?(trunc|part|diff)"
)
_ELAPSED = re.compile(r"epoch|(micro|milli)?seconds?|minutes?", re.IGNORECASE)
_COMPARING = (*COMPARISONS, "BETWEEN", "IN", "NOT IN")
_OFFSET = re.compile(r"\d:\d\d[\d:.]*\s*([+-]\d|[a-z])", re.IGNORECASE)
_CLOCK = {"current_date", "today", "localtimestamp", "localtime", "current_localtimestamp"}
_MICROSECONDS_A_DAY = 86_400_000_000


def cut_times(
    root: PlanStep, tables: Mapping[str, Table], shapes: Mapping[str, TableShape]
) -> list[TableColumn]:
    """The date-time columns that the SQL or a filter cuts into days, months or hours."""
    cut = {
        column
        for expression, origins in Provenance(root, tables).operands.items()
        for operand, origin in zip(expression.operands, origins, strict=True)
        if _is_instant(operand) and _cuts(expression)
        for column in origin.columns
    }
    for name, table in tables.items():
        cut.update(filter(None, map(table.column_for, _cut_at_midnight(shapes[name].filter))))
    return sorted(each for each in cut if tables[each.table].types[each.name] == "TIMESTAMPTZ")


def reads_clock(statement: Statement) -> bool:
    """Whether the SQL asks what day it is."""
    called = {part.function for part in statement.tree.parts()}
    return bool(_CLOCK & (called | statement.names()))


def unknown_zone(cut: Iterable[TableColumn], tables: Mapping[str, Table]) -> Iterator[Caveat]:
    for column in cut:
        table = tables[column.table]
        # A column of UTC midnights holds dates, which are the same in every zone.
        has_time = f"bool_or(epoch_us({column.sql}) % {_MICROSECONDS_A_DAY} <> 0)"
        if table.one(f"SELECT {has_time} FROM {table.sql}")[0]:
            yield Finding(
                WarningCode.TIME_ZONE_UNKNOWN,
                column,
                f"{column} has times of day, and the company's time zone is not set, so they "
                "are cut into days and months at midnight UTC.",
                f"Ask the user for the zone, and write ({written(column)} AT TIME ZONE '...') in "
                "its place, or give a filter's times an offset. The administrator can set "
                "TIME_ZONE for everybody.",
                proven=True,
            ).caveat(len(tables) > 1)


def _cut_at_midnight(condition: Condition | None) -> Iterator[str]:
    """A filter's dates have become instants by now, and without a zone they are UTC midnights."""
    for leaf in leaves(condition):
        if isinstance(leaf.operand, Literal) and leaf.operand.text.endswith("T00:00:00Z"):
            yield leaf.field.column


def _is_instant(expression: Expression) -> bool:
    return expression.type.name == ZONED


def _cuts(expression: Expression) -> bool:
    """Whether this does to an instant something that depends on the default zone."""
    if isinstance(expression, Cast):
        return expression.type.name != ZONED
    if is_call(expression, *_COMPARING):
        return any(map(_is_local_time, expression.operands))
    if not isinstance(expression, Call) or not _CALENDAR.fullmatch(expression.name):
        return False
    part = text_constant(expression.operands[0]) or ""
    is_hours_apart = expression.name.endswith("diff") and part.lower().startswith("hour")
    return not (_ELAPSED.fullmatch(part) or is_hours_apart)


def _is_local_time(bound: Expression) -> bool:
    """Whether an instant is made from a date or a time that names no zone."""
    if is_call(bound, "timezone") or not _is_instant(bound):
        return False
    if isinstance(bound, Cast) and not _is_instant(source := bound.operands[0]):
        return not _OFFSET.search(text_constant(source) or "")
    return is_call(bound, "date_trunc", "datetrunc") or any(map(_is_local_time, bound.operands))
