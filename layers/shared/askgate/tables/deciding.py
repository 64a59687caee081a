"""The parts of a filter that askgate decides itself, since no system can be trusted with them.

A system may take the signs in a search for wildcards, and may compare fiscal periods as text. It
also sees the values that askgate masks, so its verdict would give them away. It is therefore sent
a filter that loses no row, and the rows that come are judged as the caller will see them.
"""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from askgate.masking import REDACTED, mask_text
from askgate.names import folded
from askgate.odata.collation import LIKE_SIGNS
from askgate.odata.literals import NULL, Literal
from askgate.odata.matching import matcher
from askgate.odata.periods import year_first
from askgate.odata.tree import (
    Comparison,
    Condition,
    Field,
    Junction,
    Leaf,
    Not,
    TextSearch,
    joined,
    leaves,
)
from askgate.odata.types import Kind
from askgate.tables.schema import Column, Role, Schema

Test = Callable[[Mapping[str, Any]], bool]
_Columns = Mapping[str, Column]

_ORDERS = ("gt", "ge", "lt", "le")
# As wildcards, % and _ only find more. These two can also keep a text from finding itself.
_OPENING_SIGNS = re.compile(r"[\[\\]")
_FEWEST_MASKED_DIGITS = 9
_SEARCHES: dict[str, Callable[[list[str], str], bool]] = {
    "contains": lambda pieces, sought: any(sought in piece for piece in pieces),
    "startswith": lambda pieces, sought: pieces[0].startswith(sought),
    "endswith": lambda pieces, sought: pieces[-1].endswith(sought),
}


def masked_value(column: Column, value: Any) -> Any:
    if type(value) is not str or column.exempt:
        return value
    return mask_text(value, is_code=column.is_code)


def sendable(condition: Condition | None, schema: Schema) -> Condition | None:
    """A filter that every matching row meets, on any system. None takes in all rows."""
    return condition and _widened(condition, _by_name(schema), negated=False)


def overrules_system(condition: Condition | None, schema: Schema) -> bool:
    """Whether the system may send rows that do not match, even where nothing is masked."""
    columns = _by_name(schema)
    return sendable(condition, schema) != condition or any(
        _has_signs(leaf) or _orders_periods(leaf, columns) for leaf in leaves(condition)
    )


def is_ours(condition: Condition | None, schema: Schema) -> bool:
    """Whether askgate has the last word on some rows, so that the system's count may not be shown.

    It depends on the filter alone, or it would tell whether a masked value had matched.
    """
    columns = _by_name(schema)
    probes = (_may_probe(leaf, columns) for leaf in leaves(condition))
    return any(probes) or overrules_system(condition, schema)


def decider(condition: Condition, schema: Schema, *, certain: bool = False) -> Test:
    """As the systems' default collation would: text ignores case. Masked parts match nothing.

    With `certain`, a condition on which a system might disagree counts as not met.
    """
    return _test(condition, _by_name(schema), False, certain)


def _by_name(schema: Schema) -> _Columns:
    return {column.name: column for column in schema.columns}


def _has_signs(leaf: Leaf) -> bool:
    return isinstance(leaf, TextSearch) and bool(LIKE_SIGNS.search(leaf.operand.text))


def _is_order(leaf: Leaf) -> bool:
    return isinstance(leaf, Comparison) and leaf.operator in _ORDERS


def _orders_periods(leaf: Leaf, columns: _Columns) -> bool:
    def is_period(side: Field | Literal) -> bool:
        if side.kind is not Kind.STRING:
            return False
        if isinstance(side, Field):
            return columns[side.column].role is Role.PERIOD
        return year_first(side.text) is not None

    return _is_order(leaf) and is_period(leaf.field) and is_period(leaf.operand)


def _may_probe(leaf: Leaf, columns: _Columns) -> bool:
    """Whether the system's verdict could tell some digits of a masked value."""
    column, value = columns[leaf.field.column], leaf.operand
    if column.exempt or column.kind is not Kind.STRING or value == NULL:
        return False
    if column.named_by:
        return True
    if not isinstance(value, Literal) or value.kind is not Kind.STRING:
        return False
    is_partial = isinstance(leaf, TextSearch) or _is_order(leaf)
    return sum(map(str.isdigit, value.text)) >= (1 if is_partial else _FEWEST_MASKED_DIGITS)


def _widened(condition: Condition, columns: _Columns, negated: bool) -> Condition | None:
    if isinstance(condition, Not):
        inner = _widened(condition.condition, columns, not negated)
        return inner and Not(inner)
    if isinstance(condition, Junction):
        all_must_hold = (condition.word == "and") != negated
        parts = [
            part
            if condition.word == "and" and not negated and _ends_a_year(part, condition, columns)
            else _widened(part, columns, negated)
            for part in condition.conditions
        ]
        return joined(condition.word, parts) if all_must_hold or None not in parts else None
    if _orders_periods(condition, columns):
        return None if negated else _from_start_of_year(condition)
    if isinstance(condition, TextSearch) and _has_signs(condition):
        return None if negated else _without_opening_signs(condition)
    excludes = negated != (isinstance(condition, Comparison) and condition.operator == "ne")
    # A row that the system held back could not be judged here, and its absence would tell.
    is_telling = excludes and not _is_order(condition) and _may_probe(condition, columns)
    return None if is_telling else condition


def _month_first_bound(part: Condition, operators: tuple[str, str]) -> str | None:
    match part:
        case Comparison(_, sign, Literal(Kind.STRING, text)) if sign in operators:
            return text if year_first(text) == text[2:] + text[:2] else None
    return None


def _from_start_of_year(leaf: Leaf) -> Condition | None:
    """Every later period passes this bound, whether it is compared as a period or as text."""
    bound = _month_first_bound(leaf, ("ge", "gt"))
    return Comparison(leaf.field, "ge", Literal(Kind.STRING, f"01{bound[2:]}")) if bound else None


def _ends_a_year(part: Condition, whole: Junction, columns: _Columns) -> bool:
    """Within one year, text has the order of periods."""
    upper = _month_first_bound(part, ("le", "lt"))
    if not (upper and isinstance(part, Comparison) and _orders_periods(part, columns)):
        return False
    bounds = (c for c in whole.conditions if isinstance(c, Comparison) and c.field == part.field)
    return any((_month_first_bound(each, ("ge", "gt")) or "")[2:] == upper[2:] for each in bounds)


def _without_opening_signs(search: TextSearch) -> Condition | None:
    pieces = _OPENING_SIGNS.split(search.operand.text)
    if len(pieces) == 1:
        return search
    longest = max(pieces, key=len)
    return TextSearch("contains", search.field, Literal(Kind.STRING, longest)) if longest else None


def _test(condition: Condition, columns: _Columns, negated: bool, certain: bool) -> Test:
    if isinstance(condition, Not):
        return _test(condition.condition, columns, not negated, certain)
    if isinstance(condition, Junction):
        tests = [_test(part, columns, negated, certain) for part in condition.conditions]
        combine = all if (condition.word == "and") != negated else any
        return lambda row: combine(test(row) for test in tests)
    on_any_system = matcher(Not(condition) if negated else condition)
    if isinstance(condition, Comparison) and condition.operator == "ne":
        condition, negated = replace(condition, operator="eq"), not negated
    leaf, of_periods = condition, _orders_periods(condition, columns)
    is_text = columns[leaf.field.column].kind is Kind.STRING
    is_disputed = "length" in leaf.field.functions or (_is_order(leaf) and not of_periods)
    holds = matcher(leaf)

    def test(row: Mapping[str, Any]) -> bool:
        if certain and (is_disputed or not is_text or row[leaf.field.column] in (None, "")):
            return on_any_system(row) is True
        if not is_text:
            return (holds(row) is True) != negated
        left, right = (_side(side, row, columns) for side in (leaf.field, leaf.operand))
        verdict = _of_texts(leaf, left, right, of_periods)
        return verdict is not None and verdict != negated

    return test


def _side(side: Field | Literal, row: Mapping[str, Any], columns: _Columns) -> Any:
    if isinstance(side, Literal):
        return Decimal(side.text) if side.kind is Kind.DECIMAL else side.text
    value = masked_value(columns[side.column], row[side.column])
    if value is None or columns[side.column].kind is not Kind.STRING:
        return value
    return len(str(value)) if "length" in side.functions else str(value)


def _of_texts(leaf: Leaf, left: Any, right: Any, of_periods: bool) -> bool | None:
    """None if only a masked part could decide."""
    if leaf.operand == NULL:
        return left in (None, "")
    if of_periods:
        left, right = (side and year_first(side) for side in (left, right))
    if left is None or right is None:
        return False
    if isinstance(leaf, TextSearch):
        pieces = [piece.casefold() for piece in left.split(REDACTED)]
        return _SEARCHES[leaf.function](pieces, right.casefold())
    compare = getattr(operator, leaf.operator)
    if not isinstance(left, str):
        return bool(compare(left, right))
    clear, mask, _ = left.partition(REDACTED)
    if isinstance(leaf.operand, Field) and (mask or REDACTED in right):
        return None
    if mask and leaf.operator == "eq":
        return False
    if mask and _letters(right).startswith(_letters(clear)):
        return None
    return bool(compare(clear.casefold(), right.rstrip().casefold()))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))
