"""Reading one page after another by the server's own links, where keys cannot be filtered by.

A link goes on after its page's last row, so changes to other rows cannot shift it.
"""

import msgspec

from askgate import clock
from askgate.codes import Code
from askgate.errors import UpstreamFailure
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.tables.queries.model import SERVER_LIMIT
from askgate_dataverse.tables.reading.requests import (
    MOST_COUNTED,
    RowRequests,
    RowsPage,
    is_explained,
    rows_changed,
)


class LinkPosition(msgspec.Struct, array_like=True, tag=0):
    """The server's next page, whose size must not change. `total` was counted before the first."""

    started_at: int
    size: int = SERVER_LIMIT
    token: str | None = None
    rows: int = 0
    total: int | None = None
    changed: bool = False

    @property
    def is_finished(self) -> bool:
        return self.token is None


async def read_linked(
    source: RowRequests, at: LinkPosition | None
) -> tuple[list[Json], LinkPosition]:
    is_counted = source.table.type != "Virtual"
    if at is None:
        at = LinkPosition(int(clock.now()))
        at.total = (await source.count()).rows if is_counted else None
    page = await _page(source, at)
    at.token, at.rows = page.token, at.rows + len(page.rows)
    if at.is_finished and is_counted and at.rows != at.total:
        await _check_count(source, at)
    return page.rows, at


async def _check_count(source: RowRequests, at: LinkPosition) -> None:
    count = await source.count()
    if count.rows is None:
        # A refusal to count so many shows that there are more than the limit.
        if count.is_offered and at.rows <= MOST_COUNTED:
            raise rows_changed()
        return
    if count.rows != at.rows:
        unchanged = await source.count_unchanged(at.started_at)
        if not is_explained(at.rows, at.total, count.rows, unchanged.rows):
            raise rows_changed()
    at.changed = True


async def _page(source: RowRequests, at: LinkPosition) -> RowsPage:
    while True:
        try:
            return await source.page(at.size, token=at.token)
        except UpstreamFailure as failure:
            if failure.code != Code.UPSTREAM_REPLY_TOO_LARGE or at.rows or at.size < 5:
                raise
            at.size //= 5
