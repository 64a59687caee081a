"""`period_order`: fiscal periods with the month first, sorted or compared across years."""

from collections.abc import Iterator

from askgate.caveats import WarningCode
from askgate.tables.schema import Role
from askgate_sql.checks.evidence import Evidence, Finding, several, shown, written
from askgate_sql.checks.lineage.uses import Limit, Ordering, YearTaken
from askgate_sql.checks.lineage.values import Value

# As a number, a period has lost its leading zero. Some tables give YYYYMM, which sorts well.
_MONTH_FIRST = r"(0?[1-9]|1[0-3])[-/. ]?(19|20)\d\d"
_YEAR_FIRST = r"(19|20)\d\d[-/. ]?(0[1-9]|1[0-3])"


def in_ordering(ordering: Ordering, evidence: Evidence) -> Iterator[Finding]:
    if _is_period(value := ordering.value):
        rows = ordering.rows.where(_is_month_first(value))
        first, last = (f"arg_{end}({value.sql}, {in_time(value.sql)})" for end in ("min", "max"))
        year = f"right({value.sql}::VARCHAR, 4)"
        if found := evidence.example(rows, f"{first}, {last}", several([year])):
            yield _finding(ordering, f"It runs from {shown(found[:1])} to {shown(found[1:])}.")


def in_limit(limit: Limit, evidence: Evidence) -> Iterator[Finding]:
    value, bound, operator = limit.value, limit.bound, limit.operator
    is_equality = operator in ("=", "<>")
    # A period that is plainly listed is judged as any other value.
    if not _is_period(value) or (is_equality and value.cell and bound.is_constant):
        return
    unlike = limit.rows.where(f"({_is_unlike(value, bound)} OR {_is_unlike(bound, value)})")
    if found := evidence.example(unlike, f"min({value.sql}), min({bound.sql})"):
        problem = f"{limit.column} is compared in two forms, month first and year first: "
        yield Finding(
            WarningCode.PERIOD_ORDER, limit.column, f"{problem}{shown(found)}.", _remedy(limit)
        )
    if is_equality:
        return
    as_written = f"({value.sql} {operator} {bound.sql})"
    as_meant = f"({in_time(value.sql)} {operator} {in_time(bound.sql)})"
    rows = limit.rows.where(*map(_is_month_first, (value, bound)), f"{as_written} <> {as_meant}")
    if found := evidence.example(rows, f"min({value.sql})"):
        yield _finding(limit, f"{shown(found)} is on the wrong side of the comparison.")


def in_year(taken: YearTaken, evidence: Evidence) -> Iterator[Finding]:
    column, period = taken.column, taken.period
    if found := evidence.example(taken.rows.where(_is_month_first(period)), f"min({period.sql})"):
        problem = f"{column} has the month first, as in {shown(found)}, so it starts with no year."
        yield Finding(
            WarningCode.PERIOD_ORDER, column, problem, f"The year is right({written(column)}, 4)."
        )


def _finding(use: Ordering | Limit, seen: str) -> Finding:
    problem = f"{use.column} has the month first, so 122025 comes after 012026. {seen}"
    return Finding(WarningCode.PERIOD_ORDER, use.column, problem, _remedy(use))


def _remedy(use: Ordering | Limit) -> str:
    year_first = "right({0}, 4) || left({0}, 2)".format(written(use.column))
    if isinstance(use, Ordering):
        return f"Sort by {year_first}."
    return f"Put the year first on both sides, as in {year_first} {use.operator} '202601'."


def _is_period(value: Value) -> bool:
    return [column.declared.role for column in value.columns] == [Role.PERIOD] and not (
        value.totalled and not value.cells
    )


def _is_month_first(period: Value) -> str:
    return f"regexp_full_match({period.sql}::VARCHAR, '{_MONTH_FIRST}')"


def _is_unlike(month_first: Value, year_first: Value) -> str:
    is_year_first = f"regexp_full_match({year_first.sql}::VARCHAR, '{_YEAR_FIRST}')"
    return f"({_is_month_first(month_first)} AND {is_year_first})"


def in_time(period: str | None) -> str:
    """SQL for a period with its year first, which sorts as time does. Other text stays as it is."""
    text = f"{period}::VARCHAR"
    month = f"lpad(regexp_extract({text}, '{_MONTH_FIRST}', 1), 2, '0')"
    return f"if(regexp_full_match({text}, '{_MONTH_FIRST}'), right({text}, 4) || {month}, {text})"
