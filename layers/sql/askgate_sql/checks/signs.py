"""`opposite_types`: a total that gives invoices and credit memos, say, signs that do not fit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from askgate.caveats import WarningCode
from askgate.tables.schema import Basis, Meaning, Role
from askgate_sql.checks import net_income
from askgate_sql.checks.evidence import Evidence, Finding, entries, in_list, several, shown, written
from askgate_sql.checks.labelled import Labelled, by_column, labels_held
from askgate_sql.checks.lineage.uses import Operation, Total
from askgate_sql.checks.lineage.values import Selection, Term
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import TableColumn

_EFFECTS = {Meaning.INCREASE: 1, Meaning.DECREASE: -1}


class _Type(NamedTuple):
    """One document type in a total, with the signs of its weights and of its stored amounts."""

    label: str
    used: int
    stored: int
    has_both_signs: bool


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    for _, column, terms in by_column(total, Role.DOCUMENT_TYPE, evidence):
        signed = [(each, column, row) for term, _, row in terms if (each := _signed(term, column))]
        if signed:
            found = list(_judged(total, column, signed, evidence))
            yield from found or _unknown_types(total, column, signed, evidence)


def _unknown_types(
    total: Total, column: TableColumn, terms: Sequence[Labelled], evidence: Evidence
) -> Iterator[Finding]:
    """An amount that is known to lack its sign, under labels of another language, for example."""
    amount, known = terms[0][0].lead.column, {label.lower() for label, _ in column.declared.labels}
    if not _is_known(amount, column) or any(term.steering for term, _, _ in terms):
        return
    unknown = [label for label in evidence.values(column) if label.lower() not in known]
    seen = f"list_sort(list(DISTINCT label) FILTER (label IN {in_list(unknown)}))"
    having = f"{several(['label'])} AND len({seen}) > 0"
    if unknown and (found := evidence.example(entries(total.rows, terms), seen, having)):
        yield Finding(
            WarningCode.NOT_CHECKED,
            amount,
            f"{amount} is totalled across {column}, and askgate does not know which sign "
            f"{shown(found[0], 'or')} must have.",
            f"GROUP BY {written(column)}, and find out which sign each type has here.",
        )


def _signed(term: Term, column: TableColumn) -> Term | None:
    """The term as the one amount that this type may sign. Its other factors give only a sign."""
    cell = next((each for each in term.factors if each.column.declared.signed_by), term.lead)
    amount = cell.column.declared
    signed_by = amount.signed_by if cell.column.table == column.table else None
    if amount.ignores_type or signed_by not in (None, column.declared.name):
        return None
    others = [each for each in term.factors if each != cell]
    return replace(
        term,
        factors=(cell,),
        weight=f"({' * '.join([term.weight, *(f'sign({each.sql})' for each in others)])})",
        steering=term.steering | {each.column for each in others},
    )


def _judged(
    total: Total, column: TableColumn, terms: Sequence[Labelled], evidence: Evidence
) -> Iterator[Finding]:
    amount = terms[0][0].lead.column
    steering = frozenset().union(*(term.steering for term, _, _ in terms))
    if total.operation is Operation.ADDITION and steering != {column}:
        return  # It compares one total with another.
    effects = {
        label: effect
        for meaning, effect in _EFFECTS.items()
        for label in labels_held(column, meaning, evidence)
    }
    if len(effects) < 2:
        return
    counted = entries(total.rows, terms)
    types = _types(counted, evidence)
    known = [each for each in types if each.label.lower() in effects]
    # What the SQL or the table has signed is not second-guessed.
    if not column.declared.is_certain and (column in steering or any(t.stored < 0 for t in known)):
        return
    due = _due_signs(known, effects, column)
    # One year less another gives each type both signs, which says nothing of the type.
    telling = [each for each in known if not (each.has_both_signs and steering - {column})]
    fits = {each.label: each.used * due[each.label] for each in telling}
    if not _clash(counted, fits, evidence):
        return
    guessed = {label.lower() for label in column.declared.guessed_labels}
    sure = {label: fit for label, fit in fits.items() if label.lower() not in guessed}
    is_proven = _is_known(amount, column) and _clash(counted, sure, evidence)
    rising, lowering = ([t.label for t in known if effects[t.label.lower()] == e] for e in (1, -1))
    verb = "must count" if is_proven else "may have to count"
    effect = f"{shown(lowering)} {verb} against {shown(rising)}"
    if not (lowering and rising):
        effect = f"{shown([*lowering, *rising])} {verb} alike"
    remedy = f"GROUP BY {written(column)}, and find out which sign each type has here."
    if is_proven:
        advice = "Keep only the types that the question is about"
        # Signs mend neither an average, nor a total in which an account repeats the year's result.
        if len(sure) == len(types) and not (total.is_average or net_income.may_repeat(sure)):
            advice = _formula(total, amount, column, due, fits)
        remedy = f"{advice}, or GROUP BY {written(column)}."
    yield Finding(
        WarningCode.OPPOSITE_TYPES,
        amount,
        f"{amount} is totalled across {column} with signs that do not fit: {effect}.",
        remedy,
        # The average size of a document is a fair question.
        proven=is_proven and not total.is_average,
    )


def _types(counted: Selection, evidence: Evidence) -> list[_Type]:
    found = evidence.rows(
        "SELECT coalesce(min(label), ''), sign(sum(sign(weight))), sign(sum(amount)), "
        f"min(weight) < 0 AND max(weight) > 0 {counted.sql} GROUP BY label ORDER BY 1"
    )
    return [_Type(*row) for row in found]


def _due_signs(
    types: Sequence[_Type], effects: Mapping[str, int], column: TableColumn
) -> dict[str, int]:
    """The sign by which each type's stored amounts must be multiplied."""
    reversals = {label.lower() for label in column.declared.labelled(Meaning.REVERSAL)}
    # A table may store the signs, and a voided payment usually has one of its own.
    is_signed = all(each.stored == effects[each.label.lower()] for each in types)
    is_plain = all(each.stored > 0 for each in types if each.label.lower() not in reversals)
    due = {
        each.label: effects[each.label.lower()] * (-1 if each.stored < 0 and counts else 1)
        for each in types
        for counts in [is_signed or (is_plain and each.label.lower() in reversals)]
    }
    # The table lists first the type that a net total is about, such as payments before refunds.
    order = [label.lower() for label, _ in column.declared.labels]
    first = min(due, key=lambda label: order.index(label.lower()), default="")
    return {label: sign * effects[first.lower()] for label, sign in due.items()}


def _clash(counted: Selection, fits: Mapping[str, int], evidence: Evidence) -> bool:
    """Whether one group has a type with its due sign, and another type with the opposite."""
    sides = [[label for label in fits if fits[label] == sign] for sign in (1, -1)]
    both = " AND ".join(f"bool_or(label IN {in_list(side)})" for side in sides)
    return all(sides) and evidence.some_group(counted, both)


def _is_known(amount: TableColumn, column: TableColumn) -> bool:
    is_declared = amount.declared.basis is column.declared.basis is Basis.DECLARED
    is_its_type = is_declared or amount.declared.signed_by == column.declared.name
    return column.declared.is_certain and amount.table == column.table and is_its_type


def _formula(
    total: Total,
    amount: TableColumn,
    column: TableColumn,
    due: Mapping[str, int],
    fits: Mapping[str, int],
) -> str:
    name = written(amount)
    wrong = f"{written(column)} IN {in_list(label for label in fits if fits[label] < 0)}"
    signed = f"CASE WHEN {wrong} THEN -{name} ELSE {name} END"
    if total.value.cell:
        return f"Total {signed}"
    if all(sign > 0 for sign in due.values()):
        return f"{name} has its signs already, so do not change them"
    if f"{quoted('abs')}(" in str(total.value.sql):
        return "Do not total absolute values, which lose whatever sign they were given"
    return f"Put {signed} in the place of {name} in the total"
