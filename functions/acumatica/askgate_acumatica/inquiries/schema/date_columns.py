"""Telling dates from date-times on 2025 R2, which declares both as Edm.DateTimeOffset.

The design's field and the column's name decide, and never the rows.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC

from askgate.odata.dates import compare_with_date
from askgate.odata.literals import Literal
from askgate.odata.tree import Comparison, Condition, Field, Leaf, rewritten
from askgate.odata.types import Kind
from askgate.odata.values import Form, Value
from askgate_acumatica.inquiries.schema.columns import InquiryColumn, words_in

_OF_A_TIME = {"time", "datetime", "timestamp", "utc"}
_OF_AN_EVENT = {"created", "modified", "updated", "changed", "login", "logon"}
_OF_A_DAY = {"date", "day", "due", "birthday", "birthdate"}
# Their fields are called dates, as in CRActivity.startDate, and hold times.
_TIMED_TABLES = re.compile("activity|email|crcase|trace|audit", re.IGNORECASE)


def with_true_kind(column: InquiryColumn) -> InquiryColumn:
    if column.kind is not Kind.DATETIME:
        return column
    design, name = column.design, set(words_in(column.name))
    stored = design if design and not design.is_formula else None
    field = set(words_in(stored.field)) if stored else set()
    telling = field if field & (_OF_A_DAY | _OF_AN_EVENT) else name
    if (field | name) & _OF_A_TIME or telling & _OF_AN_EVENT:
        return column
    if telling & _OF_A_DAY and not (stored and _TIMED_TABLES.search(stored.table)):
        return replace(column, kind=Kind.DATE, declared_as_time=True)
    return replace(column, may_be_date=True)


def as_declared(condition: Condition, names: Collection[str]) -> Condition:
    """The condition with the dates of these columns as whole UTC days, as their type asks."""

    def declared(leaf: Leaf) -> Condition:
        match leaf:
            case Comparison(field, operator, Literal(Kind.DATE, day)) if field.column in names:
                dated = Field(field.column, Kind.DATETIME)
                return compare_with_date(dated, operator, Value(Form.BARE, day, 0), UTC)
        return leaf

    return rewritten(condition, declared)
