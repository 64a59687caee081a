"""An API's reply as {data, total}. A total that cannot be known is null, never a guess."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal, UpstreamFailure
from askgate.paging import Page, PageKeys
from askgate.toolsets.tokens import TOKEN
from askgate.toolsets.values import Value
from askgate.upstream import Reply
from askgate_queries.address import Address
from askgate_queries.system import misconfigured

# An API may lower a limit to a maximum of its own, and say nothing.
_COMMON_MAXIMUMS = (20, 25, 30, *range(50, 10_001, 50))
_TELLS_OF_MORE = re.compile("more|next|cursor|continu", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    """The rows that a reply holds.

    `may_go_on` is for a reply with no total that gives some sign of further pages. An API that is
    `unpaged` is known to send every row, or as many as the request asks for.
    """

    rows: list[Any]
    total: int | None = None
    may_go_on: bool = False
    is_record: bool = False
    unpaged: bool = False


def read_rows(
    reply: Reply, address: Address, rows_at: str = "", total_at: str = "", *, unpaged: bool
) -> Found:
    """`rows_at` and `total_at` are dotted paths into the reply, where the template names them."""
    if reply.status != 200:
        raise _failure(reply, address)
    body = reply.json()
    linked, counted = "next" in reply.headers.get("link", ""), reply.headers.get("x-total-count")
    if isinstance(body, list) and not rows_at:
        return _listed(body, _count(counted), linked, unpaged)
    if not isinstance(body, dict) or not body:
        raise reply.unusable()
    rows_at = rows_at or _envelope_key(body)
    if not rows_at:
        # Either one record, or a page of them under a key that the template does not name.
        may_be_page = "id" not in body and _holds_rows(body)
        return Found([body], None if may_be_page else 1, may_be_page, is_record=True)
    rows = _at(body, rows_at)
    total = _count(_at(body, total_at) if total_at else body.get("total", counted))
    if not isinstance(rows, list) or (total_at and total is None):
        raise reply.unusable()
    tells_of_more = any(value and _TELLS_OF_MORE.search(key) for key, value in body.items())
    may_go_on = linked or tells_of_more or (len(body) > 1 and not unpaged)
    return _listed(rows, total, may_go_on, unpaged)


def _listed(rows: list[Any], total: int | None, may_go_on: bool, unpaged: bool) -> Found:
    if total is not None and total < len(rows):
        return Found(rows, may_go_on=True)
    return Found(rows, total, may_go_on, unpaged=unpaged)


def _failure(reply: Reply, address: Address) -> Refusal:
    if reply.status == 404 and not any(map(TOKEN.search, address.segments)):
        return misconfigured(
            f"{reply.system} answered HTTP 404, so the connector's URL or the query's path may be "
            f"wrong. {NOT_AN_EMPTY_RESULT}"
        )
    if reply.status == 404:
        return Refusal(
            Code.NOT_FOUND,
            f"{reply.system} answered HTTP 404: there is no such record, or the query's path is "
            "wrong.",
            "Check the arguments. If they are right, tell the user that it was not found.",
        )
    if reply.status in (400, 422):
        # The API's own words stay out, since they may quote a masked value or a credential.
        return UpstreamFailure(
            f"{reply.system} rejected the query with HTTP {reply.status}.",
            "Check the arguments. If they are right, ask the administrator to check the query.",
            code=Code.QUERY_REJECTED,
        )
    return reply.unusable()


def as_answer(found: Found, address: Address, values: Mapping[str, Value]) -> Page:
    rows = found.rows
    total = found.total if found.total is not None else _evident_total(found, address, values)

    def explain_cut(count: int) -> dict[str, Any]:
        remedy = f"Start again with limit {count}" if "limit" in values else "Narrow the query"
        return {
            "actionRequired": f"Only {count} of these {len(rows)} rows fit in a result, and the "
            f"next page would skip the others. {remedy}."
        }

    facts: dict[str, Any] = {"total": total}
    if total is None:
        facts["warnings"] = [
            Caveat(
                WarningCode.TOTAL_UNKNOWN,
                "The number of matching rows is not known. There may be more.",
                "Do not count or total these rows as if they were all.",
            )
        ]
    return Page(
        rows, facts=facts, explain_cut=explain_cut, keys=PageKeys("data", count=None, terse=True)
    )


def _evident_total(found: Found, address: Address, values: Mapping[str, Value]) -> int | None:
    """Only a first page shows it, since an API may count its pages from 1."""
    size, count = address.page_size(values), len(found.rows)
    # Most APIs page by default, and may send fewer rows than were asked for without a word.
    if found.may_go_on or address.skips_rows(values) or (count and not found.unpaged):
        return None
    if size is None:
        return count if "page" not in values else None
    return count if count < size and count not in _COMMON_MAXIMUMS else None


def _count(sent: object) -> int | None:
    """Some database drivers give a count as text."""
    return int(str(sent)) if str(sent).isdecimal() else None


def _envelope_key(body: dict[str, Any]) -> str:
    """A record with a list of its own, such as a test's `results`, is told apart by its id."""
    keys = () if "id" in body else ("results", "data")
    return next((key for key in keys if isinstance(body.get(key), list)), "")


def _holds_rows(node: Any) -> bool:
    if isinstance(node, dict):
        return any(map(_holds_rows, node.values()))
    return isinstance(node, list) and all(isinstance(row, dict) for row in node)


def _at(body: Any, path: str) -> Any:
    if path in body:
        return body[path]
    for step in path.split("."):
        body = body.get(step) if isinstance(body, dict) else None
    return body
