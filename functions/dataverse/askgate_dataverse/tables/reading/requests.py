"""The requests by which the rows of one filtered table are read and counted."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal
from askgate_dataverse.api.faults import AGGREGATE_LIMIT, ServerRefusal
from askgate_dataverse.api.presentation import prefer
from askgate_dataverse.api.web_api import Json, Options, WebApi, rows_in, skip_token, together
from askgate_dataverse.tables.definition import TableDefinition

# The connection pool has twenty.
_MOST_AT_ONCE = 16
MOST_COUNTED = 50_000
# The two clocks may differ, and a row is stamped before its transaction ends.
_STAMP_MARGIN_SECONDS = 5 * 60


@dataclass(frozen=True)
class RowsPage:
    """One reply's rows. `token` leads to the next, if the server says that there is one."""

    rows: list[Json]
    token: str | None


@dataclass(frozen=True)
class Count:
    """The server's own count. It gives none past its limit, or if it cannot total the table."""

    rows: int | None
    is_offered: bool = True


@dataclass(frozen=True)
class RowRequests:
    """A table's rows that meet `filter`. Each `where` is a further condition, in OData."""

    api: WebApi
    table: TableDefinition
    selected: Sequence[str]
    filter: str
    annotated: bool

    @property
    def lanes(self) -> int:
        """How many requests may run at once."""
        return min(self.api.context.system.dop_hint, _MOST_AT_ONCE)

    async def page(self, size: int, *where: str, token: str | None = None) -> RowsPage:
        key = self.table.key
        select = ",".join(dict.fromkeys([key, *self.selected]))
        is_ordered = self.table.type != "Virtual" and self.table.can_order_by(key)
        query = {
            # Where the URL might grow too long, every column is asked for instead.
            "$select": select if len(select) <= self.api.server.max_url_chars * 3 // 8 else None,
            "$filter": self._all(where),
            "$orderby": key if is_ordered else None,
            "$skiptoken": token,
        }
        plain = {"Prefer": f"odata.maxpagesize={size}"}
        reply = await self._get(query, prefer(page_size=size) if self.annotated else plain)
        return RowsPage(rows_in(reply), skip_token(reply))

    async def count(self, *where: str) -> Count:
        condition = self._all(where)
        steps = [f"filter({condition})"] * bool(condition) + ["aggregate($count as n)"]
        try:
            rows = rows_in(await self._get({"$apply": "/".join(steps)}))
        except ServerRefusal as refusal:
            return Count(None, is_offered=refusal.server_code == AGGREGATE_LIMIT)
        number = rows[0].get("n") if len(rows) == 1 else None
        return Count(number) if type(number) is int else Count(None, is_offered=False)

    async def count_unchanged(self, started_at: int, *where: str) -> Count:
        """The rows that were last written before the read began."""
        stamp = next(filter(self.table.can_order_by, ("modifiedon", "createdon")), None)
        since = instant(started_at - _STAMP_MARGIN_SECONDS)
        older = [f"({stamp} lt {since} or {stamp} eq null)"] if stamp else []
        return await self.count(*where, *older)

    async def first(self, column: str, direction: str, *where: str) -> Any:
        """The least or the greatest value of a column, or None if there is no row."""
        order = f"{column} {direction}".removesuffix(" asc")
        query = {"$select": column, "$filter": self._all(where), "$orderby": order, "$top": "1"}
        return next((row.get(column) for row in rows_in(await self._get(query))), None)

    async def created(self, direction: str) -> int | None:
        """When the oldest or the newest row was made, in seconds since 1970."""
        try:
            moment = await self.first("createdon", direction, "createdon ne null")
            return int(datetime.fromisoformat(moment).timestamp())
        except (TypeError, ValueError):
            return None

    async def at_once(self, *steps: Callable[[], Awaitable[Any]]) -> list[Any]:
        """What each step gave, or the Refusal that it raised. After a 429 no other starts."""
        free, throttled = asyncio.Semaphore(self.lanes), list[Refusal]()

        async def outcome(step: Callable[[], Awaitable[Any]]) -> Any:
            async with free:
                try:
                    return throttled[0] if throttled else await step()
                except Refusal as refusal:
                    throttled.extend([refusal] * (refusal.code == Code.UPSTREAM_THROTTLED))
                    return refusal

        return await together(*map(outcome, steps))

    async def _get(self, query: Options, headers: Json | None = None) -> Json:
        return await self.api.get(self.table.entity_set, query, headers)

    def _all(self, where: Sequence[str]) -> str | None:
        return " and ".join(filter(None, [*where, self.filter])) or None


def is_explained(read: int, before: int | None, after: int, unchanged: int | None) -> bool:
    """Whether changes can explain why the rows `read` are not as many as were counted `after`.

    No change explains the lack of a row that is `unchanged`. Rows that have gone leave no trace, so
    a surplus needs only some sign of a change since the count `before`.
    """
    return unchanged is not None and unchanged <= read and not before == after == unchanged != read


def instant(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def rows_changed() -> Refusal:
    return Refusal(
        Code.ROWS_CHANGED,
        "The rows that were read do not agree with Dataverse's own count or order, and no change "
        f"that was seen explains it. {NOT_AN_EMPTY_RESULT}",
        "Start again without a cursor. If it recurs, tell the administrator.",
    )
