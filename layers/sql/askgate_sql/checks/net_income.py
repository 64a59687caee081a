"""`repeated_value`, in a ledger that keeps the year's net income in a liability account.

That account repeats every posting to income and expenses. Where its type marks it, the rows prove
that it counts twice. Elsewhere it is told by its amount, which makes this a doubt.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from askgate.caveats import WarningCode
from askgate.odata.types import Kind
from askgate.tables.schema import NET_INCOME, Role
from askgate_sql.checks.evidence import Evidence, Finding, Unchecked, entries, shown, written
from askgate_sql.checks.labelled import Labelled, by_column
from askgate_sql.checks.lineage.uses import Operation, Total, Uses
from askgate_sql.checks.lineage.values import Trait
from askgate_sql.engine.quoting import literal
from askgate_sql.engine.table import Table, TableColumn

RESULTS = "('Income', 'Expense')"
_IS_MARKED = f"label = {literal(NET_INCOME)}"
_COUNT_ONCE = "Leave out either that account, or the income and expenses."


def may_repeat(account_types: Iterable[str]) -> bool:
    types = {label.lower() for label in account_types}
    return bool(types & {"liability", NET_INCOME.lower()} and types & {"income", "expense"})


def account_kind(table: Table) -> TableColumn | None:
    """The column with each account's type, if that marks the net income account too."""
    return next((c for c in table.columns.values() if NET_INCOME in dict(c.declared.labels)), None)


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> Iterator[TableColumn]:
    for total in uses.of(Total):
        for term in total.value.terms:
            yield from _account_keys(total, tables[term.lead.column.table])


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    for amount, column, terms in by_column(total, Role.DOCUMENT_TYPE, evidence):
        if total.is_average or column.table != amount.table:
            continue
        is_marking, types = NET_INCOME in dict(column.declared.labels), evidence.values(column)
        if is_marking and NET_INCOME in types:
            yield from _by_mark(total, terms, evidence)
        elif may_repeat(types):
            yield from _by_amount(total, terms, evidence)
        if is_marking and evidence.some_group(
            entries(total.rows, terms), "count(*) > greatest(count(label), 1)"
        ):
            raise Unchecked(f"the {column} of some accounts could not be read")


def _by_mark(total: Total, terms: Sequence[Labelled], evidence: Evidence) -> Iterator[Finding]:
    term, column, _ = terms[0]
    amount = term.lead.column
    # An expense's balance lowers net income. To take one side from the other is a fair test.
    side = "if(label = 'Expense', -1, 1)" if amount.declared.signed_by else "1"
    counted = entries(total.rows, terms).by(f"sign(weight) * {side}")
    # In a total of totals, one account stands for each inner group.
    is_in_doubt = any(Trait.TOTALLED in each.traits for each, _, _ in terms)
    is_in_doubt = is_in_doubt and _is_among_liabilities(amount, evidence)
    has_it = f"{_IS_MARKED} OR label = 'Liability'" if is_in_doubt else _IS_MARKED
    if evidence.some_group(counted, f"bool_or({has_it}) AND bool_or(label IN {RESULTS})"):
        yield Finding(
            WarningCode.REPEATED_VALUE,
            amount,
            f"The total of {amount} has income or expenses together with the liability account "
            f"{NET_INCOME}, which repeats them.",
            f"{_COUNT_ONCE} Its {written(column)} is {literal(NET_INCOME)}.",
            proven=not is_in_doubt,
        )


def _is_among_liabilities(amount: TableColumn, evidence: Evidence) -> bool:
    """Whether any total of the question has that account in one group with other liabilities."""
    is_mixed = f"bool_or({_IS_MARKED}) AND bool_or(label = 'Liability')"
    return any(
        evidence.some_group(entries(total.rows, terms), is_mixed)
        for total in evidence.uses.of(Total)
        for column, _, terms in by_column(total, Role.DOCUMENT_TYPE, evidence)
        if column == amount and not any(Trait.TOTALLED in term.traits for term, _, _ in terms)
    )


def _by_amount(total: Total, terms: Sequence[Labelled], evidence: Evidence) -> Iterator[Finding]:
    lead = terms[0][0].lead
    for key in _account_keys(total, evidence.tables[lead.column.table]):
        rows, account = total.rows.with_column(key, lead.row)
        counted = entries(rows.by(account), terms)
        *groups, own = counted.groups
        held, income, expense = (
            f"coalesce(sum(amount) FILTER (label = '{label}'), 0)"
            for label in ("Liability", "Income", "Expense")
        )
        # It has the same debits and credits as they do, and their difference as its balance.
        found = evidence.rows(
            f"SELECT {own} FROM (SELECT {own}, {held} AS held, sum({income}) OVER total AS i, "
            f"sum({expense}) OVER total AS e {counted.sql} {counted.grouping} "
            f"WINDOW total AS (PARTITION BY {', '.join(groups) or 'NULL'})) "
            "WHERE abs(held) >= 0.01 AND least(abs(held - i - e), abs(held - i + e)) < 0.005"
        )
        if found:
            yield Finding(
                WarningCode.REPEATED_VALUE,
                lead.column,
                f"{key} {shown(min(found))} has the same {lead.column} as income and expenses "
                "together. It is probably the year's net income, which then counts twice.",
                _COUNT_ONCE,
            )
            return


def _account_keys(total: Total, table: Table) -> list[TableColumn]:
    """The columns that may name the account, in a sum over a table that has account types."""
    columns = table.columns.values()
    is_of_accounts = any(may_repeat(label for label, _ in c.declared.labels) for c in columns)
    if total.operation is not Operation.SUM or not is_of_accounts:
        return []
    keys = [c for c in columns if c.declared.is_key and c.declared.role is None]
    return [c for c in keys if c.declared.kind is Kind.STRING or c.name == "AccountID"]
