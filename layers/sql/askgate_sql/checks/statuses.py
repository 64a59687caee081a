"""Totals that include rows which do not count, by what the source says their labels mean.

`void_documents`, `unreleased_documents`, `replaced_documents`, `inactive_rows` and `unlike_types`.
`prereleased_left_out` is the reverse: the total lacks rows that count although they are unreleased.
"""

from collections.abc import Iterator, Mapping, Sequence

from askgate.caveats import WarningCode
from askgate.odata.types import Kind
from askgate.tables.schema import Meaning, Role
from askgate_sql.checks import labelled, reversals
from askgate_sql.checks.evidence import (
    Evidence,
    Finding,
    declared_column,
    entries,
    in_list,
    require_unmasked,
    several,
    shown,
    written,
)
from askgate_sql.checks.labelled import Labelled, by_column, labels_held
from askgate_sql.checks.lineage.uses import Operation, Total, Uses
from askgate_sql.checks.lineage.values import Term, declared_columns
from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.engine.table import Table, TableColumn

_SET_ASIDE = {
    Meaning.VOID: (WarningCode.VOID_DOCUMENTS, "voided or cancelled rows"),
    Meaning.DRAFT: (WarningCode.UNRELEASED_DOCUMENTS, "unreleased or deleted rows"),
    Meaning.REPLACED: (WarningCode.REPLACED_DOCUMENTS, "rows that later copies replaced"),
    Meaning.INACTIVE: (WarningCode.INACTIVE_ROWS, "inactive rows"),
    Meaning.UNLIKE: (WarningCode.UNLIKE_TYPES, "documents of another kind than the rest"),
}


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> Iterator[TableColumn]:
    for total in uses.of(Total):
        for term in total.value.terms if total.is_of_rows else ():
            yield from _numbers(term, tables)
    for column in labelled.columns_needed(uses, tables):
        yield from _prereleasing(column, tables)


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    for role in (Role.STATUS, Role.DOCUMENT_TYPE):
        for amount, column, terms in by_column(total, role, evidence):
            is_amount = amount.declared.kind is Kind.DECIMAL and total.is_of_rows
            for meaning in _SET_ASIDE if is_amount else [Meaning.INACTIVE]:
                yield from _set_aside(total, terms, meaning, evidence)
            if is_amount and role is Role.STATUS:
                yield from reversals.without_originals(total, amount, column, evidence)
                yield from _without_prereleased(total, terms, evidence)


def _set_aside(
    total: Total, terms: Sequence[Labelled], meaning: Meaning, evidence: Evidence
) -> Iterator[Finding]:
    amount, column = terms[0][0].lead.column, terms[0][1]
    labels = [
        label
        for label in labels_held(column, meaning, evidence)
        if (column, label) not in total.wanted
    ]
    if not labels or _is_wanted_otherwise(total, column, meaning):
        return
    is_aside = f"coalesce(lower(label) IN {in_list(labels)}, FALSE)"
    kept, flags = total.rows, _prereleasing(column, evidence.tables)
    if flags:
        require_unmasked(flags)
        kept, is_prereleased = kept.with_column(flags[0], terms[0][2])
        kept, is_void = kept.with_column(flags[1], terms[0][2])
        kept = kept.where(f"({is_prereleased} AND NOT {is_void}) IS NOT TRUE")
    counted = entries(kept, terms, zeros_too=total.operation is not Operation.SUM)
    # Where the SQL looks at the status, a group of only such rows is meant.
    is_filtered = any(_tells(each, column) for each in total.filtered_columns)
    if meaning is Meaning.UNLIKE:
        # So is a group of one type. But a flag marks rows that pass for others of their type.
        is_filtered = column.declared.kind is not Kind.BOOLEAN or column in total.filtered_columns
    having = f"bool_or({is_aside})" + is_filtered * f" AND {several([is_aside])}"
    if not evidence.some_group(counted, having):
        return
    (code, rows), can_drop = _SET_ASIDE[meaning], column.declared.is_certain
    advice = "Find out whether they should count"
    if meaning is Meaning.VOID:
        if not (voids := reversals.judged(total, amount, column, evidence)):
            return
        code, can_drop = voids.code, can_drop and voids.can_drop
        advice = voids.advice
    ((count, seen),) = evidence.rows(
        f"SELECT count(*), list_sort(list(DISTINCT label)) {counted.where(is_aside).sql}"
    )
    if code is WarningCode.REVERSAL_SPLIT:
        rows += " without the documents that reverse them"
    condition = _booked(column, *flags) if flags else _without(column, seen)
    advice = f"Add WHERE {condition}" if can_drop else advice
    yield Finding(
        code,
        amount,
        f"The total includes {rows}: {count} with {column} {shown(seen, 'or')}.",
        f"{advice}, or GROUP BY {written(column)}.",
    )


def _prereleasing(released: TableColumn, tables: Mapping[str, Table]) -> list[TableColumn]:
    """The flags of pre-released and of void rows, if this status has both beside it."""
    table = tables[released.table]
    flag = declared_column(table, released.declared.prereleased_by)
    voids = [c for c in declared_columns(table) if c.declared.labelled(Meaning.VOID) == ["true"]]
    return [flag, voids[0]] if flag and voids else []


def _booked(released: TableColumn, flag: TableColumn, void: TableColumn) -> str:
    return f"({written(released)} OR ({written(flag)} AND NOT {written(void)}))"


def _without_prereleased(
    total: Total, terms: Sequence[Labelled], evidence: Evidence
) -> Iterator[Finding]:
    """The total lacks such rows if it would take in more once they were released."""
    amount, released = terms[0][0].lead.column, terms[0][1]
    flags, table = _prereleasing(released, evidence.tables), evidence.tables[released.table]
    is_tested = released in total.filtered_columns or evidence.is_narrowed_by(released)
    if not (flags and is_tested) or flags[0] in total.filtered_columns:
        return
    require_unmasked(flags)
    flag, void = flags
    is_due = f"coalesce(NOT {released.sql} AND {flag.sql} AND NOT {void.sql}, FALSE)"
    due = f"SELECT *, rowid FROM main.{table.sql} WHERE {is_due}"
    if evidence.is_narrowed_by(released):
        values = {released: "false", flag: "true", void: "false"}
        tests = [f"{column.declared.name} eq {value}" for column, value in values.items()]
        due = f"SELECT *, -1 - rowid AS rowid FROM {evidence.hidden_rows(released, tests).source}"
    if not evidence.rows(f"{due} LIMIT 1"):
        return
    count = f"SELECT count(*) {entries(total.rows, terms).sql}"
    if evidence.rows(count) < evidence.rows(
        f"WITH {table.sql} AS (SELECT *, rowid FROM main.{table.sql} WHERE NOT {is_due} UNION ALL "
        f"BY NAME SELECT * REPLACE (TRUE AS {quoted(released.name)}) FROM ({due})) {count}"
    ):
        yield Finding(
            WarningCode.PRERELEASED_LEFT_OUT,
            amount,
            f"The condition on {released} leaves out pre-released bills, which are in the books.",
            f"Put {_booked(released, flag, void)} in its place.",
        )


def _tells(other: TableColumn, column: TableColumn) -> bool:
    """Whether `other` is this status, or tells it too. One flag says nothing of another."""
    is_status = other.declared.tells or other.declared.role is Role.STATUS
    are_flags = other.declared.kind is column.declared.kind is Kind.BOOLEAN
    return other == column or (other.table == column.table and bool(is_status) and not are_flags)


def _is_wanted_otherwise(total: Total, column: TableColumn, meaning: Meaning) -> bool:
    """Whoever asks for the status On Hold wants the rows whose Released is false."""
    return any(
        other != column and other.table == column.table and text == label.lower()
        for other, text in total.wanted
        for label in other.declared.labelled(meaning)
    )


def _without(column: TableColumn, labels: Sequence[str]) -> str:
    if column.declared.kind is Kind.BOOLEAN:
        return f"{written(column)} IS NOT {labels[0].upper()}"
    return " AND ".join(f"{written(column)} IS DISTINCT FROM {literal(each)}" for each in labels)


def with_copies(total: Total, evidence: Evidence) -> Iterator[Finding]:
    """An invoice beside the installments that replaced it."""
    for term in total.value.terms if total.operation is Operation.SUM else ():
        if not (numbers := _numbers(term, evidence.tables)):
            continue
        rows, own = total.rows.where(term.counts()).with_column(numbers[0], term.lead.row)
        rows, replaced = rows.with_column(numbers[1], term.lead.row)
        both = f"list_has_any(list({own}), list({replaced}) FILTER ({replaced} <> ''))"
        if evidence.values(numbers[1]) and evidence.some_group(rows, both):
            yield Finding(
                WarningCode.REPLACED_DOCUMENTS,
                term.lead.column,
                f"The total includes documents together with others that name them in "
                f"{numbers[1]}, and are probably their installments.",
                "Count either such a document or its installments, and not both.",
            )


def _numbers(term: Term, tables: Mapping[str, Table]) -> list[TableColumn]:
    """A document's own number and that of the one it replaces, if its table has both."""
    columns = tables[term.lead.column.table].columns.values()
    by_role = {each.declared.role: each for each in reversed(columns)}
    roles = (Role.DOCUMENT_NUMBER, Role.REPLACED_NUMBER)
    return [by_role[role] for role in roles] if by_role.keys() >= set(roles) else []
