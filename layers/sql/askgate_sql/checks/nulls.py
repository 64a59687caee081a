"""A null that takes other values with it, or that a test sorts to one side without a word.

The codes are `null_in_sum`, `null_in_not_in`, `null_dropped` and `null_in_else`.
"""

from collections.abc import Iterator
from dataclasses import replace

from askgate.caveats import WarningCode
from askgate.tables.schema import Role
from askgate_sql.checks.evidence import Evidence, Finding, rows_counted, written
from askgate_sql.checks.lineage.uses import (
    Exclusion,
    Limit,
    Operation,
    Ordering,
    Total,
    UnknownTest,
)
from askgate_sql.checks.lineage.values import Cell, Term, Trait
from askgate_sql.engine.table import TableColumn

_FOR_TOTALS = "Put each total in coalesce(..., 0)."


def in_product(use: Total | Limit | Ordering, evidence: Evidence) -> Iterator[Finding]:
    """A missing cost or rate is not 0, so no formula can mend it."""
    is_total = isinstance(use, Total) and use.is_of_rows
    if not (is_total or isinstance(use, Limit) or (isinstance(use, Ordering) and use.picks)):
        return
    lost = replace(use.rows, groups=()).where(f"{use.value.sql} IS NULL")
    for term in (term for term in use.value.terms if is_total or not term.divisors):
        for column, name, tests in _null_operands(term):
            if found := evidence.example(lost.where(*tests), "count(*)"):
                yield Finding(
                    WarningCode.NULL_IN_SUM,
                    column,
                    f"Where {name} is null the whole product or quotient is, which leaves out "
                    f"{rows_counted(found[0])}.",
                    "Supply the missing values, or say how many rows the answer leaves out.",
                )


def _null_operands(term: Term) -> Iterator[tuple[TableColumn, str, list[str]]]:
    """Each operand with its name, and tests for the rows that would count but for its null."""
    for cell in dict.fromkeys(term.cells):
        others = [factor for factor in term.factors if factor != cell]
        # A missing percentage is none, and so is a missing numerator.
        if others and cell.column.declared.role is not Role.PERCENTAGE:
            rest = replace(term, factors=tuple(others), weight=f"coalesce({term.weight}, 1)")
            tests = [f"{cell.sql} IS NULL", rest.counts()]
            # What an outer join did not find did not happen, unless it is a price or a rate.
            is_there = [] if _is_price(cell, others) else [f"{cell.row} IS NOT NULL"]
            yield cell.column, cell.column.name, [*tests, *is_there]
    if term.steering or Trait.RATED in term.traits:
        tests = [f"{term.weight} IS NULL", replace(term, weight="1").counts()]
        yield term.lead.column, f"the factor of {term.lead.column}", tests


def _is_price(cell: Cell, others: list[Cell]) -> bool:
    role, roles = cell.column.declared.role, {other.column.declared.role for other in others}
    is_converted = roles & {Role.PERCENTAGE, Role.EXCHANGE_RATE}
    return role is Role.EXCHANGE_RATE or (role is Role.MONEY and not is_converted)


def in_addition(use: Total | Limit | Ordering, evidence: Evidence) -> Iterator[Finding]:
    terms = _addends(use)
    cells = {cell: Trait.TOTALLED in term.traits for term in terms for cell in term.factors}
    lost = replace(use.rows, groups=()).where(f"{use.value.sql} IS NULL")
    for term in terms:
        for other in sorted(cells.keys() - term.factors):
            # One look for any null spares one for each pair of terms.
            if not evidence.some_group(lost):
                return
            nulls = lost.where(term.counts(), f"{other.sql} IS NULL")
            if found := evidence.example(nulls, "count(*)"):
                name = f"a total of {other.column}" if cells[other] else other.column
                yield Finding(
                    WarningCode.NULL_IN_SUM,
                    other.column,
                    f"Where {name} is null the whole expression is, so its other parts are lost "
                    f"too, in {rows_counted(found[0])}.",
                    _FOR_TOTALS if cells[other] else f"Write coalesce({written(other.column)}, 0).",
                )


def _addends(use: Total | Limit | Ordering) -> list[Term]:
    """The terms of a sum in which a null stands for 0."""
    terms = use.value.terms
    if isinstance(use, Total) and use.operation is not Operation.ADDITION:
        return terms if use.is_of_rows else []
    if isinstance(use, Ordering) and not use.picks:
        return []
    # A change from a period that does not exist is rightly null, and so is a rate of growth.
    is_change = len({t.lead.column for t in terms}) == 1 and not any(t.steering for t in terms)
    return [] if is_change or any(term.divisors for term in terms) else terms


def in_exclusion(exclusion: Exclusion, evidence: Evidence) -> Iterator[Finding]:
    column = exclusion.column
    if evidence.some_group(exclusion.rows.where(f"{exclusion.value.sql} IS NULL")):
        yield Finding(
            WarningCode.NULL_IN_NOT_IN,
            column,
            f"{column} is null in the subquery of NOT IN, so no row passes it.",
            f"Add {written(column)} IS NOT NULL to the subquery, or use NOT EXISTS.",
        )


def in_test(test: UnknownTest, evidence: Evidence) -> Iterator[Finding]:
    if test.in_filter:
        yield from _in_filter(test, evidence)
    elif found := evidence.example(test.rows, "count(*)"):
        name, nulls = written(test.column), f"{test.column} is null in {rows_counted(found[0])}"
        if test.is_negation:
            keep = f"Write (... OR {name} IS NULL) to keep them, or add {name} IS NOT NULL."
            what, remedy = (f"A total of {nulls}", _FOR_TOTALS) if test.is_total else (nulls, keep)
            problem = f"{what}, and a null fails a negated condition too."
            yield Finding(WarningCode.NULL_DROPPED, test.column, problem, remedy)
        else:
            yield Finding(
                WarningCode.NULL_IN_ELSE,
                test.column,
                f"{nulls}, and a null passes no WHEN, so the ELSE takes it.",
                f"Set them apart first: CASE WHEN {name} IS NULL THEN ...",
            )


def _in_filter(test: UnknownTest, evidence: Evidence) -> Iterator[Finding]:
    """Some servers keep the nulls, as OData says, and some drop them, as SQL does."""
    column, name = test.column, test.column.declared.name
    if column.declared.is_key or evidence.some_group(test.rows):
        return
    pushed = (f"({each})" for each in evidence.tables[column.table].conditions)
    sample = evidence.hidden_rows(column, [f"{name} eq null", *pushed], [column])
    ((count,),) = evidence.rows(f"SELECT count(*) FROM {sample.source} WHERE {column.sql} IS NULL")
    if count:
        yield Finding(
            WarningCode.NULL_DROPPED,
            column,
            f"{column} is null in {'' if sample.is_all else 'at least '}{rows_counted(count)}, "
            "which the filter's negation dropped too.",
            f"In the filter, write (... or {name} eq null) to keep them, or add {name} ne null.",
        )
