"""Reading in key order, several ranges at once, and checking each against the server's count.

A page asks for the keys after the last one read, so changes to other rows cannot shift it.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from itertools import repeat
from math import ceil
from typing import Any
from uuid import UUID

from askgate import clock
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.upstream import UpstreamTimeout
from askgate_dataverse.api.faults import ServerRefusal, Throttled, unexpected_reply, wait_after
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.tables.reading.ranges import KeyRange, RangesPosition, Stage
from askgate_dataverse.tables.reading.requests import Count, RowRequests, RowsPage, rows_changed

_SECONDS_FOR_A_PAGE = 3
_SHARE_FOR_A_SURVEY = 0.1
# No key follows this one in any order, so a server that finds a row has ignored the condition.
_GREATEST_KEY = UUID(int=2**128 - 1)


async def start_ranges(source: RowRequests, limit: int) -> tuple[list[Json], RangesPosition] | None:
    """The first page. None if the server refuses or ignores the key order that later ones need."""
    at, key = RangesPosition([whole := KeyRange()], int(clock.now())), source.table.key
    size = min(limit, at.page)
    can_spread = source.table.can_order_by("createdon")
    # Only later pages need the survey. It goes with the first if there is room for its requests,
    # under a short deadline so that it cannot hold up a table that has only one page.
    hurried = replace(source, api=source.api.within(_SHARE_FOR_A_SURVEY))
    early = _survey(hurried, with_ends=can_spread)
    early = early if source.lanes >= 2 + len(early) else []
    page, count, *found = await source.at_once(partial(source.page, size), source.count, *early)
    while _is_too_large(page) and size > 1:
        size = at.page = ceil(size / 5)
        (page,) = await source.at_once(partial(source.page, size))
    _raise_refusal(page, count)
    at.whole, at.can_count, whole.expected = count.rows, count.is_offered, count.rows
    rows = _take(at, whole, page, size, key)
    if at.is_finished:
        return rows, at

    pages_left = source.lanes if at.whole is None else ceil((at.whole - at.rows) / at.page)
    parts = min(source.lanes, pages_left) if can_spread and whole.is_open else 1
    if not found or any(isinstance(each, UpstreamTimeout) for each in found):
        found = await source.at_once(*_survey(source, with_ends=parts > 1))
    beyond, *ends = found
    if isinstance(beyond, ServerRefusal | str):
        return None
    _raise_refusal(beyond, *filter(_is_throttled, ends))
    if parts > 1 and all(isinstance(end, int) for end in ends) and ends[0] <= ends[1]:
        at.spread(ends[0], ends[1], parts)
    return rows, at


async def read_ranges(
    source: RowRequests, at: RangesPosition, limit: int
) -> tuple[list[Json], RangesPosition]:
    """One round of requests. One that fails is made again in the next, unless all fail.

    A 429 is noted in the position, so that whoever goes on from there waits for it.
    """
    await _wait_until(at.not_before, source)
    lanes, key = min(source.lanes, at.lanes or source.lanes), source.table.key
    due = at.next_round(lanes, limit)
    outcomes = await source.at_once(
        *(partial(_count, source, at, each) for each in due.to_count),
        *(partial(source.page, due.size, *each.unread(key)) for each in due.to_read),
    )
    if any(map(_is_too_large, outcomes)) and due.size > 1:
        at.page = ceil(due.size / 5)
    elif all(isinstance(each, Refusal) and not _is_throttled(each) for each in outcomes):
        _raise_refusal(*outcomes)
    rows: list[Json] = []
    for each, outcome in zip([*due.to_count, *due.to_read], outcomes, strict=True):
        if isinstance(outcome, Count):
            at.note_count(each, outcome.rows)
        elif isinstance(outcome, RowsPage):
            rows += _take(at, each, outcome, due.size, key)
        elif _is_throttled(outcome):
            at.not_before = max(at.not_before, clock.now() + wait_after(outcome))
            at.lanes = max(1, lanes // 2)
    return rows, at


def _survey(source: RowRequests, *, with_ends: bool) -> list[Callable[[], Awaitable[Any]]]:
    """Asks for a key that cannot exist, and when the oldest and the newest row were made."""
    key = source.table.key
    return [
        partial(source.first, key, "asc", f"{key} gt {_GREATEST_KEY}"),
        *(partial(source.created, end) for end in ("asc", "desc") if with_ends),
    ]


def _take(at: RangesPosition, span: KeyRange, page: RowsPage, size: int, key: str) -> list[Json]:
    rows, has_more = page.rows[:size], bool(page.token) or len(page.rows) > size
    keys = set(map(dict.get, rows, repeat(key)))
    if len(keys) < len(rows) or (span.last and str(span.last) in keys):
        raise rows_changed()
    if has_more and not rows:
        raise unexpected_reply("rows on a page that leads to more")
    if has_more and len(rows) < size:
        at.page = len(rows)
    at.note_page(span, len(rows), _key_of(rows[-1], key) if rows else span.last, has_more)
    return rows


async def _count(source: RowRequests, at: RangesPosition, span: KeyRange) -> Count:
    where = span.counted(source.table.key)
    if span.stage is Stage.DISPUTED:
        return await source.count_unchanged(at.started_at, *where)
    return await source.count(*where) if at.can_count else Count(None)


async def _wait_until(moment: float, source: RowRequests) -> None:
    if (seconds := moment - clock.now()) <= 0:
        return
    if seconds + _SECONDS_FOR_A_PAGE > source.api.time.remaining:
        raise Throttled(ceil(seconds))
    await clock.sleep(seconds)


def _key_of(row: Json, key: str) -> UUID:
    try:
        return UUID(str(row.get(key)))
    except ValueError:
        raise unexpected_reply("a key for each row") from None


def _is_too_large(outcome: Any) -> bool:
    return isinstance(outcome, Refusal) and outcome.code == Code.UPSTREAM_REPLY_TOO_LARGE


def _is_throttled(outcome: Any) -> bool:
    return isinstance(outcome, Refusal) and outcome.code == Code.UPSTREAM_THROTTLED


def _raise_refusal(*outcomes: Any) -> None:
    for outcome in outcomes:
        if isinstance(outcome, Refusal):
            raise outcome
