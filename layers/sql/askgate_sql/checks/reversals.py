"""`reversal_split`: a void document without the document that reverses it, or the other way round.

Together they come to nothing, so a total may keep both or drop both. Few tables link the two, so
they are matched by their amount.
"""

from collections.abc import Iterator
from typing import NamedTuple

from askgate.caveats import WarningCode
from askgate.odata.literals import text_literal
from askgate.odata.tree import columns_of
from askgate.odata.types import Kind
from askgate.tables.schema import Meaning, Role
from askgate_sql.checks.evidence import Evidence, Finding, Unchecked, in_list, rows_counted, shown
from askgate_sql.checks.labelled import by_column, labels_held
from askgate_sql.checks.lineage.uses import Total
from askgate_sql.checks.lineage.values import Selection, is_dated
from askgate_sql.engine.quoting import literal
from askgate_sql.engine.table import TableColumn

_COUNT_BOTH = "Count each one's reversal too, if it has one, as the books do"


class Voids(NamedTuple):
    """Void rows that nothing in a total offsets. `can_drop` says that they may simply go."""

    code: WarningCode
    can_drop: bool
    advice: str = _COUNT_BOTH


def judged(
    total: Total, amount: TableColumn, status: TableColumn, evidence: Evidence
) -> Voids | None:
    """None if the total's void rows are rightly there."""
    kind = _reversing_type(amount, status, evidence)
    counted = _counted(amount, status, evidence)
    ((unmatched, matched, reversals),) = evidence.rows(
        f"WITH few AS MATERIALIZED (FROM ({counted}) WHERE is_void OR is_reversal) SELECT "
        "count(*) FILTER (is_void AND NOT is_matched), count(*) FILTER (is_void AND is_matched), "
        "count(*) FILTER (is_reversal) FROM (SELECT *, "
        "size IN (SELECT size FROM few WHERE is_reversal) AS is_matched FROM few)"
    )
    if not unmatched:
        return None
    if kind is None:
        return Voids(WarningCode.VOID_DOCUMENTS, not matched)
    reversing = kind.declared.labelled(Meaning.REVERSAL)
    is_asked_for = any((kind, label.lower()) in total.wanted for label in reversing)
    if kind in total.filtered_columns and not (reversals or is_asked_for):
        # A type's code, such as RPM, only repeats its label.
        named = [label for label in reversing if not label.isupper()] or reversing
        advice = f"{_COUNT_BOTH}: its {kind} is {shown(named, 'or')}. Keep such rows"
        return Voids(WarningCode.REVERSAL_SPLIT, False, advice)
    # A reversal has a date of its own, and the books show each of the two in its period. So
    # neither may be dropped from a total that covers only a part of the time.
    table = evidence.tables[kind.table]
    filtered = filter(None, map(table.column_for, columns_of(evidence.filters.get(table.name))))
    if any(map(is_dated, (*total.filtered_columns, *filtered))):
        return None
    ((types,),) = evidence.rows(f"SELECT count(DISTINCT type) FROM ({counted})")
    return Voids(WarningCode.VOID_DOCUMENTS, types == 1)


def without_originals(
    total: Total, amount: TableColumn, status: TableColumn, evidence: Evidence
) -> Iterator[Finding]:
    labels = status.declared.labelled(Meaning.VOID)
    # A reversal is applied at once, so it has no open balance.
    if not labels or status not in total.filtered_columns or amount.declared.is_current:
        return
    kind = _reversing_type(amount, status, evidence)
    if kind is None or amount.table != status.table:
        return
    if not labels_held(kind, Meaning.REVERSAL, evidence):
        return
    counted = _counted(amount, status, evidence)
    # A total of reversals alone is meant.
    if not evidence.some_group(Selection(f"({counted})"), "min(is_reversal) < max(is_reversal)"):
        return
    if not (dropped := _dropped(total, amount, status, evidence)):
        return
    ((count, seen),) = evidence.rows(
        f"WITH counted AS MATERIALIZED ({counted}) "
        "SELECT count(*), list_sort(list(DISTINCT type)) FROM counted WHERE is_reversal "
        f"AND size IN ({dropped}) AND size NOT IN (SELECT size FROM counted WHERE is_void)"
    )
    if count:
        yield Finding(
            WarningCode.REVERSAL_SPLIT,
            amount,
            f"The condition on {status} drops voided or cancelled documents, but keeps "
            f"{rows_counted(count)} of {shown(seen, 'or')} with the same amount. These probably "
            "reverse them, so the amount is taken off twice.",
            f"Let the voided and cancelled documents pass the condition on {status}.",
        )


def _reversing_type(
    amount: TableColumn, status: TableColumn, evidence: Evidence
) -> TableColumn | None:
    """The type beside this status, if its table has documents that reverse others."""
    columns = evidence.tables[status.table].columns.values()
    types = [each for each in columns if each.declared.labelled(Meaning.REVERSAL)]
    return min(types, key=lambda c: c.declared.name != amount.declared.signed_by, default=None)


def _means(sql: str, column: TableColumn, meaning: Meaning) -> str:
    listed = in_list(label.lower() for label in column.declared.labelled(meaning))
    return f"coalesce(lower({sql}::VARCHAR) IN {listed}, FALSE)"


def _counted(amount: TableColumn, status: TableColumn, evidence: Evidence) -> str:
    """The rows of all the totals of this amount, since invoices and memos may have one each."""
    kind = _reversing_type(amount, status, evidence)
    parts = []
    for total in (each for each in evidence.uses.of(Total) if each.is_of_rows):
        found = by_column(total, Role.STATUS, evidence)
        for term, _, row in (
            t for *pair, terms in found if pair == [amount, status] for t in terms
        ):
            rows, state = total.rows.where(term.counts(zeros_too=True)).with_column(status, row)
            rows, label = rows.with_column(kind, row) if kind else (rows, literal(""))
            is_void = _means(state, status, Meaning.VOID)
            is_typed = _means(label, kind, Meaning.REVERSAL) if kind else "FALSE"
            # A voided payment may itself be flagged as voided, and is then negative.
            is_reversal = (
                f"CASE WHEN {is_void} THEN {is_typed} AND {term.lead.sql} < 0 "
                f"ELSE {is_typed} OR {term.lead.sql} < 0 END"
            )
            parts.append(
                f"SELECT abs({term.lead.sql}) AS size, {label} AS type, {is_reversal} AS "
                f"is_reversal, {is_void} AND NOT ({is_reversal}) AS is_void {rows.sql}"
            )
    if not parts:
        raise Unchecked("its rows could not be matched with their reversals")
    return " UNION ALL ".join(dict.fromkeys(parts))


def _dropped(
    total: Total, amount: TableColumn, status: TableColumn, evidence: Evidence
) -> str | None:
    """SQL for the amounts of the void rows that a condition on the status keeps out."""
    name, labels = status.declared.name, status.declared.labelled(Meaning.VOID)
    if evidence.is_narrowed_by(status) and not labels_held(status, Meaning.VOID, evidence):
        is_text = status.declared.kind is Kind.STRING
        tests = (f"{name} eq {text_literal(each) if is_text else each}" for each in labels)
        sample = evidence.hidden_rows(status, [" or ".join(tests)], [amount, status])
        is_void = _means(status.sql, status, Meaning.VOID)
        return f"SELECT abs({amount.sql}) FROM {sample.source} WHERE {is_void}"
    cell = next(term.lead for term in total.value.terms if term.lead.column == amount)
    rows, state = Selection(total.rows.source).with_column(status, cell.row)
    if tested := [condition for condition in total.rows.conditions if state in condition]:
        failed = rows.where(
            _means(state, status, Meaning.VOID), f"({' AND '.join(tested)}) IS NOT TRUE"
        )
        return f"SELECT abs({cell.sql}) {failed.sql}"
    return None
