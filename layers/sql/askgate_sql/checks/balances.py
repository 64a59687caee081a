"""Totals of balances. `balance_over_time`: an account counts once for each of its periods.

`quiet_periods`: an account does not count at all, since it has no row where nothing moved.
`balances_left_out`: one latest row stands for several, such as those of an account's branches.
`closed_year`: the latest row of an income or expense account is of an earlier year.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from askgate.caveats import WarningCode
from askgate.odata.literals import text_literal
from askgate.odata.types import Kind
from askgate.tables.schema import NET_INCOME, Role
from askgate_sql.checks.evidence import (
    Evidence,
    Finding,
    Unchecked,
    declared_column,
    require_unmasked,
    several,
    shown,
)
from askgate_sql.checks.lineage.uses import Operation, Ordering, Total, Uses
from askgate_sql.checks.lineage.values import Cell, Selection, Term, Trait, declared_columns
from askgate_sql.checks.net_income import account_kind
from askgate_sql.checks.periods import in_time
from askgate_sql.engine.quoting import literal
from askgate_sql.engine.table import Table, TableColumn


class _Balance(NamedTuple):
    """A balance in a total. Rows with the same `keys` are of one account."""

    term: Term
    period: TableColumn
    keys: list[TableColumn]


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> Iterator[TableColumn]:
    for total in uses.of(Total):
        for balance in _balances(total, tables):
            yield from (balance.period, *balance.keys)
    for ordering in uses.of(Ordering):
        for _, period in _picked(ordering, uses, tables):
            yield from _account_keys(tables[period.column.table], period.column)


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    balances = _balances(total, evidence.tables)
    # An ending balance less a beginning balance is a movement, which adds up.
    columns = {balance.term.lead.column for balance in balances}
    if len(columns) != 1 or any(
        c.declared.balance_at for c in _beside(min(columns), evidence.uses)
    ):
        return
    for balance in balances:
        term, column = balance.term, balance.term.lead.column
        require_unmasked([balance.period, *balance.keys])
        rows, period, account = _placed(total.rows.where(term.counts()), balance)
        # One period less another is a movement too.
        each_account = rows.by(account, f"sign({term.weight})")
        if found := evidence.example(
            each_account, f"min({period}), max({period})", several([period])
        ):
            yield Finding(
                WarningCode.BALANCE_OVER_TIME,
                column,
                f"{column} is a balance, and is added over several periods, such as "
                f"{shown(found)}, so the same money counts in each.",
                _take_latest_rows(balance.keys),
                proven=column.declared.is_certain and not _is_divided(column, evidence.uses),
            )
        elif column.declared.is_certain:
            yield from _closed_year(total, balance, evidence)
            if Trait.TOTALLED not in term.traits:
                yield from _quiet_periods(total, balance, evidence)


def in_ordering(ordering: Ordering, evidence: Evidence) -> Iterator[Finding]:
    for balance, period in _picked(ordering, evidence.uses, evidence.tables):
        keys = _account_keys(evidence.tables[balance.table], period.column)
        require_unmasked(keys)
        rows, amount = ordering.rows.with_column(balance, period.row)
        mixed = []
        for key in keys:
            with_key, sql = rows.with_column(key, period.row)
            if evidence.some_group(with_key.where(f"{amount} <> 0"), several([sql])):
                mixed.append(str(key))
        if mixed:
            yield Finding(
                WarningCode.BALANCES_LEFT_OUT,
                balance,
                f"{balance} is taken from the latest row of a group, but each "
                f"{', '.join(mixed)} in that group has a balance of its own.",
                _take_latest_rows(keys),
            )


def _picked(
    ordering: Ordering, uses: Uses, tables: Mapping[str, Table]
) -> Iterator[tuple[TableColumn, Cell]]:
    """The answer's balances whose period decides which row is taken, each with that period."""
    if not ordering.takes_row or ordering.breaks_ties or ordering.value.totalled:
        return
    for balance in sorted({column for value in uses.answer for column in value.columns}):
        period = declared_column(tables[balance.table], balance.declared.balance_at)
        yield from ((balance, cell) for cell in ordering.value.cells if cell.column == period)


def _balances(total: Total, tables: Mapping[str, Table]) -> list[_Balance]:
    found = []
    for term in total.value.terms if total.operation is Operation.SUM else ():
        table = tables[term.lead.column.table]
        period = declared_column(table, term.lead.column.declared.balance_at)
        if period and Trait.AVERAGED not in term.traits:
            found.append(_Balance(term, period, _account_keys(table, period)))
    return found


def _account_keys(table: Table, period: TableColumn) -> list[TableColumn]:
    """A table whose keys leave out the period tells its accounts apart only by their texts."""
    columns = declared_columns(table)
    others = [c for c in columns if c != period and c.declared.role is not Role.PERIOD]
    if any(c.declared.is_key for c in columns if c not in others):
        return [c for c in others if c.declared.is_key]
    texts = (c for c in others if c.declared.kind in (Kind.STRING, Kind.GUID))
    return [c for c in texts if not (c.declared.is_key or c.declared.masked)]


def _take_latest_rows(keys: Sequence[TableColumn]) -> str:
    return (
        "History has no row for a period in which nothing moved, so take the latest row of each "
        f"{', '.join(map(str, keys)) or 'account'} up to the period that is wanted, and total "
        "those. Income and expenses start anew each year."
    )


def _placed(rows: Selection, balance: _Balance) -> tuple[Selection, str, str]:
    """The rows, with SQL for their period and for their account."""
    rows, period = rows.with_column(balance.period, balance.term.lead.row)
    rows, account = rows.with_identity(balance.keys, balance.term.lead.row)
    return rows, period, account


def _beside(column: TableColumn, uses: Uses) -> set[TableColumn]:
    """The other amounts in the answer's figures that this one goes into."""
    figures = (value.amounts for value in uses.answer if column in value.amounts)
    return set().union(*figures) - {column}


def _is_divided(column: TableColumn, uses: Uses) -> bool:
    """A sum that is divided by its number of periods is an average balance."""
    terms = (term for value in uses.answer for term in value.terms)
    return any(term.lead.column == column and "/" in term.weight for term in terms)


def _restarts(rows: Selection, cell: Cell, evidence: Evidence) -> tuple[Selection, str]:
    """The rows, with a test that this balance starts anew in each year."""
    if not (kind := account_kind(evidence.tables[cell.column.table])):
        return rows, "FALSE"
    rows, label = rows.with_column(kind, cell.row)
    return rows, f"coalesce({label} IN ('Income', 'Expense', {literal(NET_INCOME)}), FALSE)"


def _closed_year(total: Total, balance: _Balance, evidence: Evidence) -> Iterator[Finding]:
    """Where the total has one row for each account, all of them stand for the same time."""
    term = balance.term
    rows, period, account = _placed(replace(total.rows, groups=()), balance)
    rows, restarts = _restarts(rows.where(f"{term.weight} <> 0"), term.lead, evidence)
    year = f"left({in_time(period)}, 4)"
    earliest = f"min({year}) FILTER ({restarts} AND {term.counts()})"
    is_carried = f"{earliest} < max({year}) AND count(*) = count(DISTINCT {account})"
    if restarts != "FALSE" and (found := evidence.example(rows, earliest, is_carried)):
        yield Finding(
            WarningCode.CLOSED_YEAR,
            term.lead.column,
            f"{term.lead.column} of income, expenses or net income is carried on from "
            f"{found[0]}, although those start at zero in each year.",
            "Take those accounts' rows only from the year that is wanted.",
        )


def _quiet_periods(total: Total, balance: _Balance, evidence: Evidence) -> Iterator[Finding]:
    cell = balance.term.lead
    rows, period, account = _placed(total.rows, balance)
    if rows.source != total.rows.source or balance.period not in total.filtered_columns:
        return
    # The period that is asked for may have no row at all.
    asked = {text for column, text in total.wanted if column == balance.period}
    held = evidence.rows(
        f"SELECT DISTINCT {in_time(period)}, {period}::VARCHAR {rows.sql} ORDER BY 1"
    )
    wanted = [value for _, value in held if value] or sorted(asked)
    weight, counted = balance.term.weight, "SELECT NULL WHERE FALSE"
    is_steered = balance.period in balance.term.steering
    if not wanted or (is_steered and len(wanted) > 1):
        return
    if len(wanted) > 1 and period not in rows.groups:
        # The SQL has picked a row for each of some accounts, and may have passed others over.
        wanted, counted = wanted[-1:], f"SELECT {account} {rows.sql}"
    any_period = replace(rows, conditions=tuple(c for c in rows.conditions if period not in c))
    any_period, restarts = _restarts(any_period, cell, evidence)
    earlier_rows, is_all = _with_earlier_rows(balance.period, wanted, evidence)
    ((count,),) = evidence.rows(
        f"WITH {earlier_rows} history AS (SELECT {account} AS account, {in_time(period)} AS "
        f"period, {cell.sql} * {1 if is_steered else weight} AS amount, {restarts} AS restarts "
        f"{any_period.sql}), wanted AS (SELECT {in_time('text')} AS period "
        f"FROM unnest([{', '.join(map(literal, wanted))}]) periods(text)) "
        "SELECT count(DISTINCT account) FROM (SELECT account FROM history JOIN wanted "
        "ON history.period <= wanted.period "
        "AND NOT (restarts AND left(history.period, 4) < left(wanted.period, 4)) "
        f"WHERE account NOT IN ({counted}) GROUP BY account, wanted.period "
        "HAVING max(history.period) < wanted.period AND arg_max(amount, history.period) <> 0)"
    )
    if count:
        yield Finding(
            WarningCode.QUIET_PERIODS,
            cell.column,
            f"{cell.column} is totalled by its {balance.period}, which leaves out the accounts "
            f"that had a balance before and have no row in that period: at least {count}.",
            _take_latest_rows(balance.keys),
        )
    elif not is_all:
        raise Unchecked("not all rows of other periods could be read, for accounts that were quiet")


def _with_earlier_rows(
    period: TableColumn, wanted: Sequence[str], evidence: Evidence
) -> tuple[str, bool]:
    """A CTE that adds the rows that a condition on the period kept from the scan, and if all."""
    name, kind = period.declared.name, period.declared.kind
    if not evidence.is_narrowed_by(period) or kind not in (Kind.STRING, Kind.INTEGER):
        return "", True
    tests = (f"{name} ne {text_literal(each) if kind is Kind.STRING else each}" for each in wanted)
    sample = evidence.hidden_rows(period, tests)
    return f"{sample.added_to(evidence.tables[period.table])},", sample.is_all
