"""Rows for which a join finds no partner.

`unmatched_rows`: an inner join drops them from a total. `few_matched`: an outer join keeps them,
and their nulls read as "none" where they mean "not found". `unmatched_counted`: count(*) takes
such a row for one of the partners.
"""

from collections.abc import Iterator

from askgate.caveats import WarningCode
from askgate_sql.checks.evidence import Evidence, Finding, declared_column, rows_counted, written
from askgate_sql.checks.lineage.uses import OuterJoin, PaddedCount, Unmatched
from askgate_sql.checks.lineage.values import Selection
from askgate_sql.engine.table import TableColumn


def in_inner_join(use: Unmatched, evidence: Evidence) -> Iterator[Finding]:
    column = use.column
    if use.keys and not _is_lookup(use, evidence):
        return
    if evidence.has_several_partners(use.partners):
        return
    if use.strays and not evidence.some_group(use.strays):
        return
    amount = f"sum({use.amount[0]})::DECIMAL(38,2)" if use.amount else "NULL"
    if not (found := evidence.example(use.rows, f"count(*), {amount}")):
        return
    count, worth = found
    if use.amount and worth and _is_in_one_currency(use.amount[1], evidence):
        worth = f", with {worth:,} of {use.amount[1]},"
    else:
        worth = ""
    partner = use.keys[0].table if use.keys else "the SQL's own list"
    also = ", and let nulls pass the conditions on it" * use.is_negated
    remedy = (
        f"Keep them with LEFT JOIN {written(partner)}{also}." if use.keys else "Add them to it."
    )
    yield Finding(
        WarningCode.UNMATCHED_ROWS,
        column,
        f"The answer leaves out {rows_counted(count)}{worth} whose {column} is empty or is not in "
        f"{partner}.",
        f"{remedy} If the join is only meant to filter, the answer holds.",
    )


def in_outer_join(join: OuterJoin, evidence: Evidence) -> Iterator[Finding]:
    """Judged on the whole table that was searched, whatever the join's other conditions are."""
    table, uses = evidence.tables[join.column.table], evidence.uses
    near = [column for value in join.near for column in value.columns]
    if not near or any(column.table == table.name for column in near):
        return
    # What hangs on a row that was not found, such as an account's calls, cannot be found either.
    beyond = sorted(
        other.table
        for key in table.columns.values()
        for other in (uses.partners(key) if key.declared.is_key else ())
        if other.table not in (table.name, near[0].table) and not other.declared.is_key
    )
    is_heeded = any(
        column.table == table.name and (column.declared.is_key or column == join.column)
        for column in uses.tested_for_null
    )
    if not beyond and (not table.schema.keys or evidence.narrowing(table.name)):
        return
    pairs = zip(join.near, join.far, strict=True)
    matches = Selection(table.sql).where(*(f"{a.sql} = {b.column.sql}" for a, b in pairs))
    is_found = f"EXISTS (SELECT 1 {matches.sql})"
    ((matched, rows),) = evidence.rows(f"SELECT count_if({is_found}), count(*) {join.kept.sql}")
    if not rows or matched == rows or (not beyond and (is_heeded or 2 * matched >= rows)):
        return
    # Many customers have no order, but if none has, the keys are of different kinds.
    keys = Selection(table.sql).by(*(cell.column.sql for cell in join.far))
    if (matched and evidence.has_several_partners(keys)) or not evidence.some_group(
        join.rows.where(f"NOT {is_found}")
    ):
        return
    unknown = f"nothing is known of them in {beyond[0]}" if beyond else "their nulls mean only that"
    yield Finding(
        WarningCode.FEW_MATCHED,
        join.column,
        f"The join matched {matched} of {rows_counted(rows)} ({matched / rows:.0%}). The others "
        f"are not in {table.name} by {join.column}, and {unknown}.",
        f"Report them as not found in {table.name}, and check that {near[0]} and {join.column} "
        "hold the same codes.",
    )


def in_count(count: PaddedCount, evidence: Evidence) -> Iterator[Finding]:
    """Where a row can have only one partner, the count is of the rows that were kept."""
    far = count.join.far[0]
    found = evidence.example(count.rows, f"count(*) - count({far.sql}), count({far.sql})")
    if found and all(found) and evidence.has_several_partners(count.join.partners):
        yield Finding(
            WarningCode.UNMATCHED_COUNTED,
            far.column,
            f"count(*) also counts {rows_counted(found[0])} for which the join found nothing in "
            f"{far.column.table}.",
            f"Count a column of {written(far.column.table)}, such as {written(far.column)}, which "
            "is null in those rows.",
        )


def _is_lookup(use: Unmatched, evidence: Evidence) -> bool:
    """Whether each row should have a partner. A table without keys is a pick, such as a dataset."""
    near, keys, table = use.column, use.keys, evidence.tables[use.keys[0].table]
    # Between two tables of the same things, the number of matches is the question.
    if (
        use.is_count
        and near.declared.is_key
        and len(evidence.tables[near.table].schema.keys) <= len(keys)
    ):
        return False
    refers = any(key.declared.is_key for key in keys) or not near.declared.is_key
    return refers and bool(table.schema.keys) and not table.conditions


def _is_in_one_currency(amount: TableColumn, evidence: Evidence) -> bool:
    table = evidence.tables[amount.table]
    if not (currency := declared_column(table, amount.declared.currency)):
        return True
    return currency in evidence.loaded(table.name) and len(evidence.values(currency)) < 2
