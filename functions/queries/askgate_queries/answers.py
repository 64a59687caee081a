"""An API's reply as {data, total}. A total that cannot be known is null, never a guess."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from askgate.errors import Refusal, UpstreamFailure
from askgate.results import Rows
from askgate.toolsets.values import Value, as_text
from askgate.upstream import Reply
from askgate_queries.address import Address


@dataclass(frozen=True)
class Found:
    """`may_go_on` is for a reply with no total that gives some sign of further pages."""

    rows: list[Any]
    total: int | None = None
    may_go_on: bool = False
    is_record: bool = False


def read_rows(reply: Reply, rows_at: str = "", total_at: str = "") -> Found:
    """`rows_at` and `total_at` are dotted paths into the reply, where the template names them."""
    if reply.status == 404:
        raise Refusal(
            "not_found",
            f"{reply.system} answered HTTP 404: there is no such record, or the query's path is "
            "wrong.",
            "Check the arguments. If they are right, tell the user that it was not found.",
        )
    if reply.status in (400, 422):
        # The API's own words stay out, since they may quote a masked value or a credential.
        raise UpstreamFailure(
            f"{reply.system} rejected the query with HTTP {reply.status}.",
            "Check the arguments. If they are right, ask the administrator to check the query.",
            code="query_rejected",
        )
    if reply.status != 200:
        raise reply.unusable()
    body = reply.json()
    linked = "next" in reply.headers.get("link", "")
    if isinstance(body, list) and not rows_at:
        return Found(body, _count(reply.headers.get("x-total-count")), linked)
    if not isinstance(body, dict) or not body:
        raise reply.unusable()
    rows_at = rows_at or _envelope_key(body)
    if not rows_at:
        return Found([body], 1, is_record=True)
    rows, total = _at(body, rows_at), _count(_at(body, total_at or "total"))
    if not isinstance(rows, list) or (total_at and total is None):
        raise reply.unusable()
    if total is not None and total >= len(rows):
        return Found(rows, total)
    return Found(rows, may_go_on=linked or len(body) > 1)


def as_answer(found: Found, address: Address, values: Mapping[str, Value]) -> Rows:
    rows = found.rows
    total = found.total if found.total is not None else _evident_total(found, address, values)

    def envelope(count: int) -> dict[str, Any]:
        body: dict[str, Any] = {"total": total}
        if total is None:
            body["warnings"] = ["The API does not say how many rows match. There may be more."]
        if count < len(rows):
            remedy = f"Start again with limit {count}" if "limit" in values else "Narrow the query"
            body["truncated"] = True
            body["actionRequired"] = (
                f"Only {count} of these {len(rows)} rows fit in a result, and the next page would "
                f"skip the others. {remedy}."
            )
        return body

    return Rows(rows, envelope, key="data")


def _evident_total(found: Found, address: Address, values: Mapping[str, Value]) -> int | None:
    size, count = address.page_size(values), len(found.rows)
    page = int(as_text(values.get("page", 0)))
    if found.may_go_on or address.skips_rows(values):
        return None
    if size is None:
        return None if "page" in values else count
    # Only a page that is neither full nor past the end shows where the rows stop.
    return page * size + count if count < size and (count or not page) else None


def _count(sent: object) -> int | None:
    """Some database drivers give a count as text."""
    return int(str(sent)) if str(sent).isdecimal() else None


def _envelope_key(body: dict[str, Any]) -> str:
    """A record with a list of its own, such as a test's `results`, is told apart by its id."""
    keys = () if "id" in body else ("results", "data")
    return next((key for key in keys if isinstance(body.get(key), list)), "")


def _at(body: Any, path: str) -> Any:
    if path in body:
        return body[path]
    for step in path.split("."):
        body = body.get(step) if isinstance(body, dict) else None
    return body
