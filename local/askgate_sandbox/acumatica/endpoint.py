"""The OData endpoint for Generic Inquiries, as a signed-in user meets it."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, Protocol
from urllib.parse import quote, urlencode

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from askgate_sandbox.acumatica.calls import bind
from askgate_sandbox.acumatica.design import Release
from askgate_sandbox.acumatica.errors import DangerousPath, NotFound, Rejection
from askgate_sandbox.acumatica.inquiry import Inquiry
from askgate_sandbox.acumatica.metadata import import_name, metadata_document
from askgate_sandbox.acumatica.query import Query, written
from askgate_sandbox.acumatica.users import User
from askgate_sandbox.history import Company

_AS_NUMBERS = msgspec.json.Encoder(decimal_format="number")
_AS_TEXT = msgspec.json.Encoder()


class Instance(Protocol):
    """What the endpoint reads anew for each request."""

    tenant: str
    root: str
    release: Release
    company: Company
    inquiries: dict[str, Inquiry]
    page_size: int | None
    page_cap: int | None
    drift: int
    ignored_options: set[str]
    counts: bool
    decimals_as_text: bool
    sleep: Callable[[float], Awaitable[object]]


class Endpoint:
    def __init__(self, erp: Instance) -> None:
        self._erp = erp
        self._reads: Counter[str] = Counter()
        self._sessions: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def answer(self, request: Request, user: User) -> Response:
        erp, path = self._erp, request.path_params["path"]
        if ":" in path:
            raise DangerousPath(":")
        root = f"t/{erp.tenant}/api/odata/gi/"
        if not f"{path}/".startswith(root):
            raise NotFound
        inquiries = list(erp.inquiries.values())
        match path[len(root) :]:
            case "":
                names = filter(None, (inquiry.entity_set for inquiry in inquiries))
                sets = [{"name": name, "kind": "EntitySet", "url": quote(name)} for name in names]
                return self._json({"@odata.context": f"{erp.root}/$metadata", "value": sets})
            case "$metadata":
                document = metadata_document(inquiries, erp.release)
                return Response(document, media_type="application/xml")
            case resource:
                query = self._query(resource, dict(request.query_params), user)
                # A session serves one request at a time, even one that its caller has given up on.
                async with self._sessions[request.headers["authorization"]]:
                    return self._json(await self._collection(resource, query))

    def _query(self, resource: str, options: dict[str, str], user: User) -> Query:
        call = re.fullmatch(r"(\w+_WithParameters)\((.*)\)", resource, re.DOTALL)
        inquiry = self._find(call[1] if call else resource, called=bool(call))
        if inquiry.title in user.denied:
            raise Rejection("You have insufficient rights to access the object.", 403)
        release, ignored = self._erp.release, self._erp.ignored_options
        options = {name: value for name, value in options.items() if name not in ignored}
        today = self._erp.company.today
        arguments = bind(inquiry.parameters, call[2], options, release, today) if call else None
        return Query(inquiry, options, arguments, user.restrictions.get(inquiry.title), release)

    def _find(self, name: str, *, called: bool) -> Inquiry:
        for inquiry in list(self._erp.inquiries.values()):
            if not inquiry.entity_set or (called and not inquiry.parameters):
                continue
            if name == (import_name(inquiry) if called else inquiry.entity_set):
                return inquiry
        raise NotFound

    async def _collection(self, resource: str, query: Query) -> dict[str, Any]:
        erp, inquiry = self._erp, query.inquiry
        columns, skip, top = query.selected(), query.number("$skip") or 0, query.number("$top")
        rows = query.rows(self._reads[inquiry.title], erp.drift)
        self._reads[inquiry.title] += 1
        wanted = rows[skip : None if top is None else skip + top]
        page = wanted[: erp.page_size]
        has_link, page = len(page) < len(wanted), page[: erp.page_cap]
        if inquiry.seconds_per_row:
            await erp.sleep(inquiry.seconds_per_row * len(page))

        context = f"{erp.root}/$metadata#{quote(inquiry.entity_set or '')}"
        body: dict[str, Any] = {"@odata.context": context}
        if erp.counts and query.options.get("$count") == "true":
            body["@odata.count"] = len(rows)
        body["value"] = written(page, columns, erp.release)
        if has_link:
            rest = {**query.options, "$skip": skip + len(page)}
            if top is not None:
                rest["$top"] = top - len(page)
            options = urlencode(rest, safe="$@,", quote_via=quote)
            body["@odata.nextLink"] = f"{erp.root}/{quote(resource, safe='()=@,')}?{options}"
        return body

    def _json(self, body: dict[str, Any]) -> Response:
        return Response(
            (_AS_TEXT if self._erp.decimals_as_text else _AS_NUMBERS).encode(body),
            headers={"OData-Version": "4.0"},
            media_type="application/json; odata.metadata=minimal",
        )
