"""`mixed_currencies`: amounts in several currencies, added, ranked or held against one number.

`currency_unknown`: they may be, since no column names their currency.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from askgate.caveats import WarningCode
from askgate.odata.literals import text_literal
from askgate.tables.schema import Role
from askgate_sql.checks.evidence import (
    Evidence,
    Finding,
    Unchecked,
    declared_column,
    entries,
    several,
    shown,
    written,
)
from askgate_sql.checks.labelled import Labelled
from askgate_sql.checks.lineage.uses import Limit, Operation, Ordering, Total, Uses
from askgate_sql.checks.lineage.values import Selection, Term, Trait, Value
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import Table, TableColumn

_RANGES = ("<", "<=", ">", ">=")
# Zero, or a tolerance for rounding, is much the same in any currency.
_NEGLIGIBLE = 1


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> Iterator[TableColumn]:
    for use in uses.found:
        if isinstance(use, Total | Ordering | Limit):
            for term, currency, _ in _mixable(use, uses, tables):
                yield from (term.lead.column, currency)
    for total in uses.of(Total):
        for term in _unnamed(total):
            table = tables[term.lead.column.table]
            yield from filter(None, [table.column_for(term.lead.column.declared.in_base)])
            yield from (currency for _, currency, _ in _priced_by_join(total, term, tables))


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    priced = _mixable(total, evidence.uses, evidence.tables)
    if mixed := mixed_labels(total.rows, priced, evidence):
        found = _finding(priced, mixed, "adds", "GROUP BY {}", evidence)
        yield replace(found, proven=all(map(_is_known, priced)))
    # Beside an amount in the base currency, grouping does not help: only one currency is the base.
    for term in (term for term in total.value.terms if priced and _is_in_base(term)):
        rows = replace(total.rows, groups=()).where(term.counts())
        if mixed := mixed_labels(rows, priced, evidence):
            found = _finding(priced, mixed, f"combines with {term.lead.column}", "", evidence)
            is_known = term.lead.column.declared.is_certain and all(map(_is_known, priced))
            yield replace(found, proven=is_known)
    # A currency that is worked out from another table is null where that table's row is withheld.
    for term, currency, row in (each for each in priced if each[1].declared.calculated):
        lacking = f"SELECT 1 FROM {quoted(currency.table)} WHERE {currency.sql} IS NULL LIMIT 1"
        counted = entries(total.rows, [(term, currency, row)])
        having = "count(*) > 1 AND bool_or(label IS NULL)"
        if evidence.rows(lacking) and evidence.some_group(counted, having):
            raise Unchecked(f"{currency} could not be read", "Find out the rows' currencies.")


def without_currency(total: Total, evidence: Evidence) -> Iterator[Finding]:
    for term in _unnamed(total):
        amount, rows = term.lead.column, total.rows.where(term.counts())
        if priced := _priced_by_join(total, term, evidence.tables):
            if mixed := mixed_labels(total.rows, priced, evidence):
                yield _finding(priced, mixed, "adds", "GROUP BY {}", evidence)
            continue
        having, remedy = "count(*) > 1", "Tell the user, unless the company has only one currency."
        if in_base := evidence.tables[amount.table].column_for(amount.declared.in_base):
            rows, base = rows.with_column(in_base, term.lead.row)
            having += f" AND bool_or({base} <> {term.lead.sql})"
            remedy = f"Use {written(in_base)}, which is in the base currency."
        if evidence.some_group(rows, having):
            yield Finding(
                WarningCode.CURRENCY_UNKNOWN,
                amount,
                f"{amount} is in each document's own currency, and the table does not say which "
                "that is, so the total may add several.",
                remedy,
            )


def _unnamed(total: Total) -> list[Term]:
    """The terms in a currency that their table does not name, unless they may be converted."""
    return [
        term
        for term in total.value.terms
        if total.is_of_rows and term.lead.column.declared.currency_unknown
        if not term.divisors and Trait.RATED not in term.traits
        if all(cell.column.declared.role is not Role.EXCHANGE_RATE for cell in term.factors)
    ]


def _priced_by_join(total: Total, term: Term, tables: Mapping[str, Table]) -> list[Labelled]:
    """Lines take their currency from a table that they are joined with."""
    return [
        (term, column, row)
        for table, row in total.readings
        for column in tables[table].columns.values()
        if table != term.lead.column.table and column.declared.role is Role.CURRENCY
    ][:1]


def _is_known(priced: Labelled) -> bool:
    """A factor of unknown meaning may be a rate of exchange."""
    term, currency, _ = priced
    others = (cell.column.declared.role for cell in term.cells if cell != term.lead)
    is_plain = all(role in (Role.QUANTITY, Role.PERCENTAGE) for role in others)
    return is_plain and term.lead.column.declared.is_certain and currency.declared.is_certain


def in_ordering(ordering: Ordering, evidence: Evidence) -> Iterator[Finding]:
    priced = _mixable(ordering, evidence.uses, evidence.tables)
    # A list with one line for each currency is sorted for the eye alone.
    having = "TRUE" if ordering.picks else f"count(*) > count(DISTINCT label) * {len(priced)}"
    if mixed := mixed_labels(ordering.rows, priced, evidence, having):
        yield _finding(priced, mixed, "ranks", "GROUP BY or PARTITION BY {}", evidence)


def in_limit(limit: Limit, evidence: Evidence) -> Iterator[Finding]:
    uses, tables = evidence.uses, evidence.tables
    priced = _mixable(limit, uses, tables)
    if not priced:
        return
    currency, bound = priced[0][1], limit.bound
    if currency in bound.columns or (bound.is_listed and currency in uses.looked_up):
        return
    if other := _priced(bound, uses, tables):
        mixed = mixed_labels(limit.rows.by("row_number() OVER ()"), [*priced, *other], evidence)
    else:
        rows = limit.rows.where(f"abs(TRY_CAST({bound.sql} AS DOUBLE)) > {_NEGLIGIBLE}")
        mixed = mixed_labels(rows, priced, evidence) or _mixed_if_hidden(rows, priced, evidence)
    if mixed:
        apart = "" if any(map(_is_in_base, bound.terms)) else "give each {} its own bound"
        yield _finding(priced, mixed, "compares", apart, evidence)


def _mixable(
    use: Total | Ordering | Limit, uses: Uses, tables: Mapping[str, Table]
) -> list[Labelled]:
    if isinstance(use, Total):
        can_mix = use.operation is not Operation.COUNT
    elif isinstance(use, Ordering):
        can_mix = not use.breaks_ties
    else:
        can_mix = use.operator in _RANGES and not use.bound.is_zero
    return _priced(use.value, uses, tables) if can_mix else []


def _is_in_base(term: Term) -> bool:
    lead = term.lead.column.declared
    return lead.role is Role.MONEY and not lead.currency and not term.divisors


def _priced(value: Value, uses: Uses, tables: Mapping[str, Table]) -> list[Labelled]:
    """The terms that are in a currency, unless they are converted by a rate or are ratios."""
    found = []
    for term in value.terms:
        roles = {cell.column.declared.role for cell in term.cells}
        is_ratio = any(cell.column.declared.role is Role.MONEY for cell in term.divisors)
        for cell in () if Role.EXCHANGE_RATE in roles or is_ratio else term.factors:
            currency = declared_column(tables[cell.column.table], cell.column.declared.currency)
            looked_up = {each.table for each in uses.partners(currency)} if currency else set()
            others = {each.column.table for each in term.cells} - {cell.column.table}
            if currency and not looked_up & others:
                found.append((term, currency, cell.row))
                break
    return found


def mixed_labels(
    rows: Selection,
    priced: Sequence[Labelled],
    evidence: Evidence,
    having: str = "TRUE",
    prelude: str = "",
) -> list[str]:
    """The currencies, or the units, of the group that has most of them, if that is several."""
    seen = {value.lower() for _, currency, _ in priced for value in evidence.values(currency)}
    if len(seen) < 2 and not prelude:
        return []
    counted = entries(rows, priced).where("label <> ''")
    # Where the SQL converts, two currencies are mixed only if they get the same rate.
    if any(Trait.RATED in t.traits or currency in t.steering for t, currency, _ in priced):
        counted = counted.by("abs(weight)")
    found = evidence.rows(
        f"{prelude} SELECT list(DISTINCT label) AS labels {counted.sql} {counted.grouping} "
        f"HAVING {several(['label'])} AND {having} ORDER BY len(labels) DESC LIMIT 1"
    )
    return sorted(found[0][0]) if found else []


def _mixed_if_hidden(rows: Selection, priced: Sequence[Labelled], evidence: Evidence) -> list[str]:
    """The comparison may have kept from the scan the rows in other currencies that it fails."""
    amount, currency = priced[0][0].lead.column, priced[0][1]
    name = currency.declared.name
    if evidence.is_narrowed_by(currency) or not evidence.is_narrowed_by(amount):
        return []
    unseen = [f"{name} ne {text_literal(value)}" for value in evidence.values(currency)]
    if len(unseen) > 1:
        return []
    hidden = evidence.hidden_rows(amount, unseen).added_to(evidence.tables[amount.table])
    return mixed_labels(rows, priced, evidence, prelude=f"WITH {hidden}")


def _finding(
    priced: Sequence[Labelled], mixed: Sequence[str], verb: str, apart: str, evidence: Evidence
) -> Finding:
    """`apart` says how to keep the currencies apart, if that would help."""
    column, currency = priced[0][0].lead.column, written(priced[0][1])
    in_base = evidence.tables[column.table].column_for(column.declared.in_base)
    is_alone = {term.lead.column for term, _, _ in priced} == {column}
    base = f"{written(in_base)}, which is" if in_base and is_alone else "an amount"
    return Finding(
        WarningCode.MIXED_CURRENCIES,
        column,
        f"{column} is in {shown(mixed)}, which the SQL {verb} as if they were one currency.",
        f"Use {base} in the base currency, or {apart.format(currency) or 'convert it by a rate'}.",
    )
