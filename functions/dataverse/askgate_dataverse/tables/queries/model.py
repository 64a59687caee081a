"""What a checked query offers, in either language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from askgate.arguments import invalid_arguments
from askgate.caveats import WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.state.crypto import digest
from askgate_dataverse.api.metadata import CRM
from askgate_dataverse.api.web_api import Json

MAX_ROWS = 500
DEFAULT_PAGE_SIZE = 50
# The most rows that the server counts, or puts on a page.
SERVER_LIMIT = 5_000
COUNT_STOPPED = f"{CRM}totalrecordcountlimitexceeded"
MORE = f"{CRM}morerecords"
CURRENCY = "transactioncurrencyid"


@dataclass(frozen=True)
class PageRequest:
    """A page of the server's. Its size never changes within a query, or rows would be lost.

    `anchor` identifies the row before it. `as_written` is set once the server has turned down the
    additions that make paging safe.
    """

    size: int
    number: int = 1
    token: str | None = None
    anchor: str = ""
    as_written: bool = False


@dataclass(frozen=True)
class ServerPage:
    """A page's rows, what identifies each, and the page that follows it.

    `doubts` are the codes and problems of warnings about rows that paging may lose.
    """

    rows: list[Json]
    identities: list[Any]
    following: PageRequest | None
    doubts: Sequence[tuple[WarningCode, str]] = ()


@dataclass(frozen=True)
class Total:
    """One aggregate of a query. `table` is None where a navigation property hides it.

    `currencies` holds the options of a query with a row for each currency that it covers. It is
    empty if there is no such query.
    """

    function: str
    table: str | None
    column: str
    is_repeated: bool
    currencies: Mapping[str, str]


def fingerprint(identities: Sequence[Any]) -> str:
    return digest(identities)[:16]


def rows_moved() -> Refusal:
    return Refusal(
        Code.ROWS_CHANGED,
        "Rows were added, removed or moved since the last page, so going on would skip or "
        "repeat some.",
        "Start again without pagingCookie, and read all pages before you change any row. Fewer "
        "columns or a smaller pageSize may also avoid this.",
    )


def row_limit(name: str, text: str | None) -> int | None:
    if text is None:
        return None
    digits = text.strip()
    if not (digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= MAX_ROWS):
        raise invalid_arguments(
            f"{name} must be a number from 1 to {MAX_ROWS}. For more rows, leave it out and "
            "follow pagingCookie."
        )
    return int(digits)


def plain_name(name: str) -> str:
    """A logical name, from such forms as alias.column and _lookup_value."""
    column = name.lower().replace("_x002e_", ".").rpartition(".")[2]
    return column[1:].removesuffix("_value") if column.startswith("_") else column
