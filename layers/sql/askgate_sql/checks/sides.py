"""`sides_not_netted`: debits and credits that are added, or of which a total takes only one."""

from collections.abc import Iterator, Mapping

from askgate.caveats import WarningCode
from askgate_sql.checks.evidence import Evidence, Finding, written
from askgate_sql.checks.lineage.uses import Operation, Total, Uses
from askgate_sql.checks.lineage.values import Selection, Term, Trait
from askgate_sql.checks.net_income import RESULTS, account_kind
from askgate_sql.engine.table import Table, TableColumn


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> Iterator[TableColumn]:
    return (other for total in uses.of(Total) for _, other in _sides(total, tables))


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    for term, other in _sides(total, evidence.tables):
        column, problem = term.lead.column, ""
        if _is_added_to(other, term, total, evidence):
            problem = f"{min(column, other)} and {max(column, other)} are added with one sign."
        elif _lacks(other, term, total, evidence):
            problem = f"Income or expenses are totalled by {column} alone, and have {other} too."
        if problem:
            remedy = f"Take one from the other, as in sum({written(column)} - {written(other)})."
            yield Finding(WarningCode.SIDES_NOT_NETTED, min(column, other), problem, remedy)


def _sides(total: Total, tables: Mapping[str, Table]) -> Iterator[tuple[Term, TableColumn]]:
    """Each debit or credit in a sum, with the column of the other side."""
    for term in total.value.terms if total.operation in (Operation.SUM, Operation.ADDITION) else ():
        column = term.lead.column
        if not term.divisors and (
            other := tables[column.table].column_for(column.declared.offset_by)
        ):
            yield term, other


def _is_added_to(other: TableColumn, term: Term, total: Total, evidence: Evidence) -> bool:
    """One account's debits and another's credits may well be added, as both raise a balance."""
    rows = Selection(total.rows.source, total.rows.conditions)
    return any(
        evidence.some_group(rows.where(each.counts(), f"{each.weight} * {term.weight} > 0"))
        for each in total.value.terms
        if each.lead.column == other and each.steering == term.steering
    )


def _lacks(other: TableColumn, term: Term, total: Total, evidence: Evidence) -> bool:
    """Whether a total of only income or expenses has rows whose other side no total takes."""
    kind = account_kind(evidence.tables[other.table])
    taking = [
        (each.rows, part.weight)
        for each in evidence.uses.of(Total)
        for part in each.value.terms
        if part.lead.column == other and Trait.TOTALLED not in part.traits
    ]
    is_elsewhere = any(rows.source != total.rows.source for rows, _ in taking)
    if not kind or is_elsewhere or Trait.TOTALLED in term.traits:
        return False
    rows, label = total.rows.where(f"{term.weight} <> 0").with_column(kind, term.lead.row)
    rows, amount = rows.with_column(other, term.lead.row)
    taken = (" AND ".join([*each.conditions, f"{weight} <> 0"]) for each, weight in taking)
    is_left_out = " AND ".join([f"{amount} <> 0", *(f"({test}) IS NOT TRUE" for test in taken)])
    return evidence.some_group(rows, f"bool_and({label} IN {RESULTS}) AND bool_or({is_left_out})")
