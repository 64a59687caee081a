"""Figures that do not add up: `percentage`, `average_of_averages` and `distinct_counts_added`."""

from collections.abc import Iterator

from askgate.caveats import WarningCode
from askgate.tables.schema import Role
from askgate_sql.checks.evidence import Evidence, Finding, several, written
from askgate_sql.checks.lineage.uses import Operation, Total


def of_percentages(total: Total, evidence: Evidence) -> Iterator[Finding]:
    """A sum or a plain average of percentages, or of ratios of two amounts."""
    for term in total.value.terms if total.operation in (Operation.SUM, Operation.AVERAGE) else ():
        columns = [cell.column for cell in term.cells]
        roles = {column.declared.role for column in columns}
        is_stored = not term.divisors and roles == {Role.PERCENTAGE}
        is_ratio = len(term.factors) == len(term.divisors) == 1 and roles == {Role.MONEY}
        if not (is_stored or (is_ratio and total.is_average and columns[0] != columns[1])):
            continue
        # The average of equal percentages is right.
        having = several([f"round({total.value.sql}, 4)"]) if total.is_average else "count(*) > 1"
        rows, lead = total.rows.where(term.counts(zeros_too=total.is_average)), term.lead.column
        ends = ", ".join(f"round({end}({total.value.sql}), 4)::DOUBLE" for end in ("min", "max"))
        if found := evidence.example(rows, ends, having):
            what = " / ".join(map(str, columns)) if is_ratio else lead
            right = (
                " / ".join(f"sum({written(column)})" for column in columns)
                if is_ratio
                else "the parts, by the amounts that they are of"
            )
            yield Finding(
                WarningCode.PERCENTAGE,
                lead,
                f"{what} is a percentage, here from {found[0]:g} to {found[1]:g}. Its sum means "
                "nothing, and its average ignores size.",
                f"Divide one total by another: {right}.",
            )


def of_subtotals(total: Total, evidence: Evidence) -> Iterator[Finding]:
    value, column = total.value, total.column
    if total.operation is Operation.AVERAGE and value.size:
        sizes = f"min(coalesce({value.size}, 1)), max({value.size})"
        is_uneven = f"max({value.size}) > min(coalesce({value.size}, 1))"
        if found := evidence.example(total.rows, sizes, is_uneven):
            yield Finding(
                WarningCode.AVERAGE_OF_AVERAGES,
                column,
                f"Averages of {column} are averaged, so a group of {found[0]} weighs as much as "
                f"one of {found[1]}.",
                "Average the rows themselves. If each group should count alike, the answer holds.",
            )
    if total.operation is Operation.SUM and value.members:
        added, distinct = (
            f"sum(len({value.members}))",
            f"list_unique(flatten(list({value.members})))",
        )
        if found := evidence.example(total.rows, f"{added}, {distinct}", f"{added} > {distinct}"):
            yield Finding(
                WarningCode.DISTINCT_COUNTS_ADDED,
                column,
                f"Distinct counts of {column} are added, and some values are in several groups, so "
                f"{found[1]} count as {found[0]}.",
                "Count the distinct values of all the rows at once.",
            )
