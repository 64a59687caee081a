"""OData v4 literals, and the form in which the database compares values."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

_DAY = r"\d{4}-\d\d-\d\d"
_FORMS: dict[str, tuple[str, Callable[[str], object]]] = {
    "String": (r"'(?:[^']|'')*'", lambda text: text[1:-1].replace("''", "'")),
    "Guid": (r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}", str.lower),
    "DateTimeOffset": (
        rf"{_DAY}T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)",
        datetime.fromisoformat,
    ),
    "Date": (_DAY, date.fromisoformat),
    "Int32": (r"-?\d+", int),
    "Decimal": (r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?", Decimal),
    "Boolean": ("true|false", "true".__eq__),
    "Null": ("null", lambda _: None),
}
_FAMILIES = {
    **dict.fromkeys(("Int16", "Int32", "Int64", "Decimal"), "number"),
    **dict.fromkeys(("Date", "DateTimeOffset"), "time"),
}


def read_literal(text: str) -> tuple[str, Any] | None:
    """The type and value of a well-formed literal."""
    for edm_type, (pattern, read) in _FORMS.items():
        if re.fullmatch(pattern, text, re.ASCII):
            try:
                return edm_type, read(text)
            except ValueError:
                return None
    return None


def compatible(one: str, other: str) -> bool:
    return "Null" in (one, other) or _FAMILIES.get(one, one) == _FAMILIES.get(other, other)


def comparable(value: Any) -> Any:
    """Text ignores letter case and trailing spaces, and a day is its midnight in UTC."""
    if type(value) is str:
        return value.rstrip(" ").lower()
    if type(value) is date:
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    return value
