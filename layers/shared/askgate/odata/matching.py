"""Whether a row meets a filter, as far as that is the same on every server.

True means that it matches on any server, and False that it matches on none. None means that the
server's collation or its logic of nulls decides. Values are as a `Batch` holds them.
"""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from askgate.odata import collation
from askgate.odata.literals import NULL, Literal
from askgate.odata.tree import (
    Comparison,
    Condition,
    Field,
    Junction,
    Leaf,
    Not,
    TextSearch,
    columns_of,
)
from askgate.odata.types import Kind

Verdict = bool | None

# In this order `and` is the least of its parts, and `or` the greatest.
_VERDICTS = (False, None, True)
_RANKS = {verdict: rank for rank, verdict in enumerate(_VERDICTS)}
_OPERATORS = {name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")}
_COMPARABLE: dict[Kind, set[type]] = {
    Kind.BOOLEAN: {bool},
    Kind.DECIMAL: {int, Decimal},
    Kind.INTEGER: {int, Decimal},
}
_FINER_THAN_MICROSECONDS = re.compile(r"\.\d{6}0*[1-9]")
_WIDEST_OFFSET = timedelta(hours=14)


def matcher(condition: Condition | None) -> Callable[[Mapping[str, object]], Verdict]:
    """For single rows. `verdicts` is much faster for many."""
    names = columns_of(condition)
    return lambda row: verdicts(condition, {name: [row[name]] for name in names}, 1)[0]


def verdicts(
    condition: Condition | None, columns: Mapping[str, Sequence[Any]], row_count: int
) -> list[Verdict]:
    """One for each row. Each distinct value of a column is judged once."""
    if condition is None:
        return [True] * row_count
    return list(map(_VERDICTS.__getitem__, _ranks(condition, columns, negated=False)))


def _ranks(condition: Condition, columns: Mapping[str, Sequence[Any]], negated: bool) -> list[int]:
    """`not` is carried down to the leaves, since it does not turn a null's failure into a match."""
    if isinstance(condition, Not):
        return _ranks(condition.condition, columns, not negated)
    if isinstance(condition, Junction):
        combine = min if (condition.word == "and") != negated else max
        parts = [_ranks(part, columns, negated) for part in condition.conditions]
        return list(map(combine, *parts))
    values, other = columns[condition.field.column], condition.operand
    if isinstance(other, Field):
        pairs = zip(values, columns[other.column], strict=True)
        return [_RANKS[_judge(condition, left, right, negated)] for left, right in pairs]
    literal = _value_of(other)
    try:
        ranks = {value: _RANKS[_judge(condition, value, literal, negated)] for value in set(values)}
    except TypeError:  # A cell holds a list or an object.
        return [_RANKS[None]] * len(values)
    return list(map(ranks.__getitem__, values))


def _value_of(literal: Literal) -> object:
    if literal == NULL:
        return None
    if literal.kind in (Kind.DECIMAL, Kind.INTEGER):
        return Decimal(literal.text)
    return literal.text == "true" if literal.kind is Kind.BOOLEAN else literal.text


def _judge(leaf: Leaf, left: Any, right: Any, negated: bool) -> Verdict:
    if right is None and isinstance(leaf, Comparison) and leaf.operand == NULL:
        verdict = None if left == "" else (left is None) == (leaf.operator == "eq")
    elif left is None or right is None:
        return _with_null(leaf, right if left is None else left, negated)
    elif "length" in leaf.field.functions:
        return None  # The padding is gone.
    elif leaf.field.kind is Kind.STRING:
        verdict = _of_texts(leaf, left, right)
    else:
        assert isinstance(leaf, Comparison)
        verdict = _of_values(leaf, left, right)
    return verdict if verdict is None else verdict != negated


def _with_null(leaf: Leaf, other: object, negated: bool) -> Verdict:
    """Where OData says that a null matches, SQL says that it does not."""
    may_pass_for_null = other is None or other is False or other == ""
    matches_in_odata = isinstance(leaf, Comparison) and leaf.operator == "ne"
    return None if may_pass_for_null or matches_in_odata != negated else False


def _of_texts(leaf: Leaf, left: object, right: object) -> Verdict:
    if not isinstance(left, str) or not isinstance(right, str):
        return None
    if collation.is_altered(left) or collation.is_altered(right):
        return None
    left = _cased(leaf.field, left)
    if isinstance(leaf, TextSearch):
        return collation.found(leaf.function, left, right)
    if isinstance(leaf.operand, Field):
        right = _cased(leaf.operand, right)
    if leaf.operator in ("eq", "ne"):
        equal = collation.equal(left, right)
        return equal if equal is None else equal == (leaf.operator == "eq")
    return _OPERATORS[leaf.operator](left, right) if collation.sort_alike(left, right) else None


def _cased(field: Field, text: str) -> str:
    for function in field.functions:
        text = text.lower() if function == "tolower" else text.upper()
    return text


def _of_values(leaf: Comparison, left: Any, right: Any) -> Verdict:
    kind, compare = leaf.field.kind, _OPERATORS[leaf.operator]
    if isinstance(leaf.operand, Field) and leaf.operand.functions:
        return None
    if kind in (Kind.DATE, Kind.DATETIME):
        if kind is Kind.DATE:  # It may come with a time, which does not move it to another day.
            left, right = str(left)[:10], str(right)[:10]
        moments = _moments(left, right)
        return compare(*moments) if moments else None
    types = {type(left), type(right)}
    if kind is Kind.GUID and types == {str} and leaf.operator in ("eq", "ne"):
        return bool(compare(left.lower(), right.lower()))
    return compare(left, right) if types <= _COMPARABLE.get(kind, set()) else None


def _moments(left: Any, right: Any) -> tuple[datetime, datetime] | None:
    """None if they cannot be read, or if a missing zone or a lost digit could turn the order."""
    try:
        first, second = datetime.fromisoformat(left), datetime.fromisoformat(right)
    except (TypeError, ValueError):
        return None
    if first.tzinfo and second.tzinfo:
        is_close = first == second and _FINER_THAN_MICROSECONDS.search(left + right)
        return None if is_close else (first, second)
    one_lacks_zone = any(
        not moment.tzinfo and len(text) > len("2026-01-01")
        for moment, text in ((first, left), (second, right))
    )
    first, second = (moment.replace(tzinfo=moment.tzinfo or UTC) for moment in (first, second))
    return None if one_lacks_zone and abs(first - second) <= _WIDEST_OFFSET else (first, second)
