"""Acumatica, read by the function's own code but with the operator's token."""

from askgate.deadline import Deadline
from askgate.errors import Unauthenticated, UpstreamFailure
from askgate.tables.offsets import Fetched
from askgate.upstream import Reply, Request, Upstream
from askgate_acumatica.inquiries.query import Query
from askgate_acumatica.inquiries.registry.feeds import Feed, FeedReader
from askgate_acumatica.odata import OData, Row, Source

# What the function would have for a whole call.
_STEP_SECONDS = 25


class Session:
    """Requests go one at a time and straight to Acumatica, so askgate's rate limit is not spent."""

    def __init__(self, upstream: Upstream, root: str, token: str) -> None:
        self._upstream, self._token = upstream, token
        self._odata = OData(self.send, root)

    async def send(self, request: Request, deadline: Deadline) -> Reply:
        reply = await self._upstream.send(request, deadline, self._token)
        if reply.status == 401:
            raise Unauthenticated("Acumatica no longer accepts this sign-in.")
        return reply

    async def metadata(self) -> bytes:
        return await self._odata.metadata(step_deadline())

    async def feed(self, feed: Feed) -> list[Row]:
        return await FeedReader(self._odata, step_deadline()).read(feed)

    async def has_rows(self, source: Source) -> bool:
        return bool((await self._odata.rows(source, {}, 1, step_deadline())).rows)

    async def rows(self, query: Query, top: int, skip: int = 0, count: bool = False) -> Fetched:
        """One request, in the order in which a scan reads."""
        options: dict[str, str | int] = {
            "$filter": query.filter_text,
            "$orderby": ",".join(query.inquiry.keys),
            "$skip": skip,
            "$count": "true" * count,
        }
        return await self._odata.rows(query.source, options, top, step_deadline())


def step_deadline() -> Deadline:
    return Deadline.after(_STEP_SECONDS)


def told(failure: UpstreamFailure) -> str:
    """The problem, with Acumatica's own words and without those meant for a model."""
    return f"{failure.reason} {failure.details.get('acumaticaMessage', '')}".strip()
