"""The conditions that Acumatica can be trusted with when the caller did not ask it to filter."""

import re

from askgate.odata.literals import NULL, TRUE, Literal
from askgate.odata.tree import (
    Comparison,
    Condition,
    Leaf,
    TextSearch,
    columns_of,
    leaves,
    signed_leaves,
)
from askgate.odata.types import Kind
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.schema.columns import InquiryColumn, words_in

# IIS takes 2,048 characters of query string by default, and encoding lengthens a filter.
_LONGEST = 900
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_CODE_ENDINGS = {"cd", "id", "nbr"}
# A literal may be rounded to its column's scale, which is seldom below this.
_DECIMAL_PLACES = 2


def drops_no_row(inquiry: Inquiry, condition: Condition) -> bool:
    """Whether each row of the unfiltered inquiry that meets the condition is sure to come."""
    columns = {column.name: column for column in inquiry.columns}
    is_short = len(str(condition)) <= _LONGEST
    are_safe = (_is_safe(leaf, columns, negated) for leaf, negated in signed_leaves(condition))
    return is_short and only_selects(inquiry, condition) and all(are_safe)


def only_selects(inquiry: Inquiry, condition: Condition) -> bool:
    """Whether the filter picks among the rows of the unfiltered inquiry, and makes no others."""
    aggregates = any(column.design and column.design.aggregate for column in inquiry.columns)
    # A filter acts before Select Top, and before a grouping that the feed does not describe.
    if inquiry.select_top or (aggregates and inquiry.group_by is None):
        return False
    # A column without a design row may be a formula, or a key whose filter brings other rows.
    stored = {c.name for c in inquiry.columns if c.design and not (c.calculated or c.approximate)}
    return columns_of(condition) <= stored and not any(map(_orders_text, leaves(condition)))


def _orders_text(leaf: Leaf) -> bool:
    """A period is stored with its year first, and so has another order than its text."""
    is_order = isinstance(leaf, Comparison) and leaf.operator not in ("eq", "ne")
    return is_order and leaf.field.kind is Kind.STRING


def _is_safe(condition: Leaf, columns: dict[str, InquiryColumn], negated: bool) -> bool:
    column, value = columns[condition.field.column], condition.operand
    if column.design is None or not isinstance(value, Literal):
        return False
    if isinstance(condition, TextSearch):
        field = column.design.field
        # A period is shown as 122026 and stored as 202612. Both have its year, but only one has 22.
        is_year = "period" in words_in(field) and bool(_YEAR.fullmatch(value.text))
        return condition.function == "contains" and not negated and (_is_code(field) or is_year)
    is_equality = condition.operator == ("ne" if negated else "eq")
    match column.kind:
        case Kind.DATE | Kind.DATETIME:
            return not condition.field.functions
        case Kind.DECIMAL | Kind.INTEGER:
            places = _DECIMAL_PLACES if column.kind is Kind.DECIMAL else 0
            return value == NULL or len(value.text.partition(".")[2].rstrip("0")) <= places
        case Kind.BOOLEAN:
            return is_equality and value == TRUE
        case Kind.GUID:
            return is_equality and value != NULL
        case Kind.STRING:
            is_text = value.kind is Kind.STRING and bool(value.text.strip())
            return is_equality and is_text and _is_code(column.design.field)
    return False


def _is_code(field: str) -> bool:
    """Other texts may be a drop-down's labels. A period is stored with its year first."""
    words = words_in(field)
    return bool(words) and words[-1] in _CODE_ENDINGS and "period" not in words
