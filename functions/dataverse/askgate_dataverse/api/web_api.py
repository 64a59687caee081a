"""The Dataverse Web API, as the caller.

A path is relative to the API's root or, if it starts with a slash, to the organization's URL. It
comes from our code and from validated names, and never from a link in a reply.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from askgate import clock, exactjson
from askgate.auth.dataverse_access import API_PATH, ODATA_HEADERS
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate.odata.literals import text_literal
from askgate.upstream import Reply, Request
from askgate_dataverse.api.faults import failure_of, unexpected_reply, unknown_outcome
from askgate_dataverse.servers import Server
from askgate_dataverse.system import Call

Json = dict[str, Any]
Texts = Mapping[str, str]
# An option whose value is None is not sent.
Options = Mapping[str, str | None]
T = TypeVar("T")

_MAX_WAITS = 2
# A write that starts with less time than this would only end with its outcome unknown.
_SECONDS_FOR_A_WRITE = 2
_SECONDS_FOR_AN_EXTRA = 4
_ENTITY_ID = re.compile(r"\(([0-9a-fA-F-]{36})\)$")


@dataclass(frozen=True)
class Written:
    """`id` is that of a created row or definition. `body` is empty after a 204."""

    id: str | None
    body: Json


@dataclass(frozen=True)
class WebApi:
    """`deadline` replaces the call's own, and `headers` go with every request."""

    context: Call
    deadline: Deadline | None = None
    headers: Texts = field(default_factory=dict)

    @property
    def server(self) -> Server:
        return self.context.system.server

    @property
    def time(self) -> Deadline:
        return self.deadline or self.context.deadline

    def within(self, share: float) -> Self:
        """The same API, whose requests get only this share of the time that is left."""
        return replace(self, deadline=self.time.share(share))

    async def get(
        self, path: str, query: Options | None = None, headers: Texts | None = None
    ) -> Json:
        return _object_in(await self.send("GET", path, query=query, headers=headers))

    async def get_all(
        self, path: str, query: Options | None = None, headers: Texts | None = None
    ) -> list[Json]:
        """Every row of a collection, however many pages it has."""
        page = await self.get(path, query, headers)
        rows = rows_in(page)
        while token := skip_token(page):
            page = await self.get(path, {**(query or {}), "$skiptoken": token}, headers)
            rows += rows_in(page)
        return rows

    async def rows(self, path: str, select: str, where: str | None = None) -> list[Json]:
        return await self.get_all(path, {"$select": select, "$filter": where})

    async def ask(self, action: str, body: Json) -> Json:
        """Run an action that changes nothing, and so may be repeated."""
        content = exactjson.dumps(body).encode()
        return _object_in(await self.send("POST", action, content=content, reads=True))

    async def post_yaml(self, path: str, text: str, query: Options, *, dry_run: bool) -> Reply:
        """To one of xrmverse's own routes."""
        query = {"dryRun": str(dry_run).lower(), **query}
        headers = {"Content-Type": "text/yaml; charset=utf-8"}
        return await self.send("POST", path, query, text.encode(), headers, reads=dry_run)

    async def post(self, path: str, body: Json, *, headers: Texts | None = None) -> Written:
        return await self._write("POST", path, body, headers)

    async def patch(self, path: str, body: Json, *, headers: Texts | None = None) -> Written:
        # Without If-Match, both servers create a row that does not exist.
        return await self._write("PATCH", path, body, {"If-Match": "*", **(headers or {})})

    async def put(self, path: str, body: Json, *, headers: Texts | None = None) -> Written:
        return await self._write("PUT", path, body, headers)

    async def delete(self, path: str, *, headers: Texts | None = None) -> Written:
        return _written(await self.send("DELETE", path, headers=headers))

    async def send(
        self,
        method: str,
        path: str,
        query: Options | None = None,
        content: bytes | None = None,
        headers: Texts | None = None,
        *,
        reads: bool = False,
    ) -> Reply:
        """Return a successful reply, whatever its body. Any other is raised as a refusal."""
        all_headers = {
            **ODATA_HEADERS,
            # Keeps a cache from answering a read. On a write it would change the meaning.
            **({"If-None-Match": "null"} if method == "GET" else {}),
            **({} if content is None else {"Content-Type": "application/json"}),
            **self.headers,
            **(headers or {}),
        }
        request = Request(method, self._url(path, query), all_headers, content, idempotent=reads)
        upstream, deadline = self.context.system.upstream, self.time
        reply = await upstream.send_as_caller(self.context, request, deadline)
        # Reads have had their retries. A throttled write was not executed, so it may wait too.
        for _ in range(_MAX_WAITS if request.is_write else 0):
            pause = 1 if reply.retry_after is None else reply.retry_after
            if reply.status != 429 or pause + _SECONDS_FOR_A_WRITE > deadline.remaining:
                break
            await clock.sleep(pause)
            reply = await upstream.send_as_caller(self.context, request, deadline)
        self.context.system.note_dop_hint(reply.headers.get("x-ms-dop-hint", ""))
        if reply.status >= 300:
            raise failure_of(reply, write=request.is_write)
        return reply

    async def _write(self, method: str, path: str, body: Json, headers: Texts | None) -> Written:
        content = exactjson.dumps(body).encode()
        return _written(await self.send(method, path, content=content, headers=headers))

    def _url(self, path: str, query: Options | None) -> str:
        rooted = path if path.startswith("/") else API_PATH + path
        url = self.context.system.settings.dataverse_url + rooted
        if sent := {name: value for name, value in (query or {}).items() if value is not None}:
            url += "?" + urlencode(sent, safe="$@,()'", quote_via=quote)
        if len(url) > self.server.max_url_chars:
            # Its length would tell how many rows a condition matches in a masked part.
            raise Refusal(
                Code.QUERY_TOO_LONG,
                f"The request's URL would be longer than the {self.server.max_url_chars:,} "
                "characters that Dataverse accepts.",
                "Shorten the query, or split it into several.",
            )
        return url


def where_any(**values: Any) -> Json:
    """Optional keys, without those that have nothing to say."""
    return {key: value for key, value in values.items() if value}


def rows_in(page: Json) -> list[Json]:
    rows = page.get("value")
    if not isinstance(rows, list) or set(map(type, rows)) - {dict}:
        raise unexpected_reply("a list of rows")
    return rows


def skip_token(page: Json) -> str | None:
    """Where the next page starts. The link itself is not followed, since it names a host."""
    link = page.get("@odata.nextLink")
    if not link:
        return None
    tokens = parse_qs(urlsplit(link).query.replace("+", "%2B")).get("$skiptoken")
    if not tokens:
        raise unexpected_reply("a $skiptoken in its link to the next page")
    return tokens[0]


def search_literal(text: str, server: Server) -> str:
    """For contains, startswith and endswith to look for this very text."""
    return text_literal(without_wildcards(text) if server.takes_wildcards else text)


def without_wildcards(text: str) -> str:
    """The LIKE pattern that matches only this text."""
    return re.sub(r"[%_\[]", r"[\g<0>]", text)


async def together(*steps: Coroutine[Any, Any, T]) -> list[T]:
    """Run requests at once. When one fails, the others do not outlive the call."""
    tasks = [asyncio.create_task(step) for step in steps]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def if_readable(api: WebApi, read: Callable[[WebApi], Awaitable[T]]) -> T | None:
    """Read something that a call can do without. A refusal or a slow reply gives None."""
    deadline = Deadline.after(min(_SECONDS_FOR_AN_EXTRA, api.time.remaining / 3))
    try:
        return await read(replace(api, deadline=deadline))
    except Refusal:
        return None


def _object_in(reply: Reply) -> Json:
    body = reply.json()
    if not isinstance(body, dict):
        raise reply.unusable()
    return body


def _written(reply: Reply) -> Written:
    try:
        body = {} if reply.status == 204 else _object_in(reply)
    except UpstreamFailure:
        raise unknown_outcome(reply) from None
    created = _ENTITY_ID.search(reply.headers.get("odata-entityid", ""))
    return Written(created[1].lower() if created else None, body)
