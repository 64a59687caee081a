"""Arguments that several tools share."""

import re
from typing import Annotated, Any

from pydantic import Field

from askgate import exactjson
from askgate.arguments import Arguments

_ORDER_TERM = re.compile(r"(.*?)(?:\s+(?:asc|ascending|(desc|descending)))?", re.I | re.S)

InquiryName = Annotated[
    str, Field(max_length=200, description="A name from acumatica_list_generic_inquiries.")
]
FilterExpression = Annotated[
    str | None,
    Field(
        description="OData v4, such as: Status eq 'Open' and Date ge 2026-01-01 and "
        "contains(Name,'Bay'). Drop-downs match by label. A bare date is the company's day."
    ),
]
Parameters = Annotated[
    str | None,
    Field(
        max_length=2000,
        description='Only for an inquiry with parameters: a JSON object, such as {"Site":"MAIN"}. '
        "{} runs it at its defaults.",
    ),
]
Cursor = Annotated[
    str | None,
    Field(description="nextCursor from the last result. Repeat the other arguments."),
]


class InquirySpec(Arguments):
    """An inquiry as an entry of `tables`."""

    inquiry_name: InquiryName
    filter_expression: FilterExpression = None
    parameters: Parameters = None


def json_or_none(text: str) -> Any:
    try:
        return exactjson.loads_input(text)
    except ValueError:
        return None


def terms(text: str | None) -> list[str]:
    return [term.strip() for term in (text or "").split(",") if term.strip()]


def order_terms(text: str | None) -> list[tuple[str, bool]]:
    """Each name in orderBy, and whether it descends."""
    return [(t[1], bool(t[2])) for t in map(_ORDER_TERM.fullmatch, terms(text)) if t]
