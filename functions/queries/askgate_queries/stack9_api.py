"""The connector to Stack9's data API, which is called with the caller's own token."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from askgate import exactjson
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.paging import Page
from askgate.toolsets.connector import Call, Plan, SavedQuery, Use
from askgate.toolsets.signature import MAX_LIMIT
from askgate.toolsets.tokens import Variables
from askgate.upstream import Reply, Request
from askgate_queries.address import Address, HttpTemplate, read_address
from askgate_queries.answers import Found, as_answer, read_rows
from askgate_queries.body import fill, read_body
from askgate_queries.criteria import (
    DELETED,
    in_one_order,
    named_keys,
    narrowed,
    without_deleted_rows,
)
from askgate_queries.masked_matches import Sought, sought_numbers, without_masked_matches
from askgate_queries.system import Queries, QueriesContext, misconfigured


def plan_stack9_query(query: SavedQuery) -> Plan[Queries] | None:
    place = query.template.place
    if not (template := query.template.read_as(HttpTemplate)):
        return None
    variables, uses = Variables(), list[Use]()
    address = read_address(template, place, variables, uses)
    if template.method == "get":
        if template.has_body:
            (place / "bodyParams").fault("A GET has no body, so these criteria would not apply.")
        return Plan(partial(_get, address), variables, False, address.entity, uses)
    if template.method != "post" or list(filter(None, address.segments))[1:] != ["search"]:
        (place / "method").fault(
            f"{template.method.upper()} {template.path} may write. A tool can only use a GET, or "
            "a POST to /ENTITY/search."
        )
        return None
    body = read_body(template.body_params, place / "bodyParams", variables, uses)
    if body is None:
        return None
    if not any(each.field == DELETED for each in query.file.filters):
        body = without_deleted_rows(body)
    if "page" in variables:
        body = in_one_order(body)
    return Plan(_SearchRequest(address, body), variables, True, address.entity, uses)


async def _get(address: Address, context: QueriesContext, call: Call) -> Page:
    reply = await _send(context, Request("GET", _url(context, address, call)))
    return as_answer(read_rows(reply, address, unpaged=True), address, call.variables)


@dataclass(frozen=True)
class _SearchRequest:
    address: Address
    body: dict[str, Any]

    async def __call__(self, context: QueriesContext, call: Call) -> Page:
        sought = sought_numbers(call, self.body, context.platform.masker)
        found = await self._whole_then_page(context, call, sought) if sought else None
        found = found or await self._search(context, call, sought)
        return as_answer(found, self.address, call.variables)

    async def _whole_then_page(
        self, context: QueriesContext, call: Call, sought: list[Sought]
    ) -> Found | None:
        """A short page would tell that a row was left out. None if there are too many to fetch."""
        first = replace(call, variables={**call.variables, "page": 0, "limit": MAX_LIMIT})
        found = await self._search(context, first, sought)
        if found.total is None:
            return None
        size = self.address.page_size(call.variables) or found.total
        start = size * cast(int, call.variables.get("page", 0))
        return replace(found, rows=found.rows[start : start + size])

    async def _search(self, context: QueriesContext, call: Call, sought: list[Sought]) -> Found:
        checked = [field for _, fields in sought for field in fields]
        body = narrowed(fill(self.body, call.variables), call, checked)
        request = Request(
            "POST",
            _url(context, self.address, call),
            {"Content-Type": "application/json"},
            exactjson.dumps(body).encode(),
            idempotent=True,
        )
        reply = await _send(context, request)
        found = read_rows(reply, self.address, unpaged=True)
        if found.is_record or not all(isinstance(row, dict) for row in found.rows):
            raise reply.unusable()
        found = without_masked_matches(found, sought, context.platform.masker)
        # A relation that was joined only to filter by it is not the template's to show.
        if joined := named_keys(body) - named_keys(self.body):
            rows = [{key: row[key] for key in row if key not in joined} for row in found.rows]
            found = replace(found, rows=rows)
        return found


def _url(context: QueriesContext, address: Address, call: Call) -> str:
    if (root := context.system.settings.stack9_url) is None:
        raise misconfigured("This tool reads from Stack9, but STACK9_URL is not set.")
    return address.url(root, call.variables, context.platform.masker)


async def _send(context: QueriesContext, request: Request) -> Reply:
    reply = await context.system.stack9.send_as_caller(context, request)
    if reply.status == 403:
        raise Refusal(
            Code.ACCESS_DENIED,
            "Authorization error: Stack9 does not let this user read these records.",
            "Tell the user that they lack access, and to ask the administrator.",
        )
    return reply
