"""Reading sorted rows in pages, so that each lasting row comes once and the end is proven.

A server may cap a page without a word, and order rows that tie differently each time. So a page's
last run of ties is held back until a later row closes it. Each page begins a few rows early, and
its landmarks show where the unread rows now begin. Where keys allow, a bookmark replaces $skip.

A server that keeps no steady order looks like a table in use. So a read that saw a shift ends only
after a request or two more, which test whether the rows are sorted.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import msgspec

from askgate import exactjson
from askgate.advice import NARROW_FILTER, AdministratorTask
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal, UpstreamFailure
from askgate.state.crypto import digest
from askgate.tables.bookmarks import Bookmark, KeyFilter
from askgate.tables.landmarks import Landmarks, Row, SortOrder, rows_changed
from askgate.tables.offsets import (
    TRUSTED_PAGE,
    Fetch,
    OffsetPage,
    OffsetRequests,
    ServerFacts,
    Span,
)

_LONGEST_RUN_OF_TIES = 50_000
_MOST_PAGES_FOR_ONE_RUN = 10
# On each side of a position. A listing has fewer, since its cursor costs the assistant tokens.
_LANDMARKS, _LANDMARKS_IN_A_CURSOR = 32, 3
_FIRST_MARKS = 8
_SEARCHING_PAGE, _MOST_SEARCHING_PAGES = 250, 12
_MOST_FAILED_BOOKMARKS = 3
# How a server may turn down a bookmark's filter. If the cause is another, $skip meets it too.
_RETRY_WITHOUT_BOOKMARK = (
    *(Code.INVALID_FILTER, Code.PARAMETERIZED_INQUIRY_FAILED, Code.UPSTREAM_UNAVAILABLE),
    *(Code.UPSTREAM_BAD_REPLY, Code.UPSTREAM_REPLY_TOO_LARGE),
)


class _PagerPosition(ServerFacts):
    """A run of ties began at `offset` when it was last seen, between its `landmarks`.

    `taken` of its rows have been given, and if any have, `run` is a digest of them all. It is known
    to have `run_length` rows or more. `first_marks` joins those of the read's first rows.
    """

    offset: int = 0
    landmarks: Landmarks = Landmarks()
    bookmark: Bookmark | None = None
    taken: int = 0
    run: str = ""
    run_length: int = 0
    first_marks: bytes = b""
    # 1 if the last bookmark worked. Below 0, it counts consecutive failures.
    bookmark_trust: int = 0
    was_shifted: bool = False
    # How many rows were seen to arrive before the position.
    arrivals: int = 0


@dataclass(frozen=True)
class Pager:
    """A reader of the rows that `requests` bring. Those that tie in `order` may swap places.

    `order` names the columns that the server sorts by or, where it takes no order, the keys. Unless
    it `is_by_keys`, an edit could move a row across the position, so any shift is refused. With
    `cut_anywhere`, `Span.position_after` may be given any count, which costs some work on each row.
    Where the server takes an order, `fetch_reversed` asks for the same rows in the opposite one.
    """

    requests: OffsetRequests
    order: SortOrder
    is_by_keys: bool = False
    key_filter: KeyFilter | None = None
    cut_anywhere: bool = False
    fetch_reversed: Fetch | None = None

    async def read(self, after: bytes | None, limit: int, deadline: Deadline) -> Span:
        """At least one row, unless the rows have ended. Only one uncut run may exceed `limit`."""
        at = msgspec.msgpack.decode(after, type=_PagerPosition) if after else _PagerPosition()
        room_for_ties = at.run_length + TRUSTED_PAGE if at.run_length > 1 else 0
        # Rows beyond the limit serve as landmarks, of which a working bookmark needs few.
        beyond = 2 if at.bookmark_trust > 0 else min(2 + limit // 20, self._most_landmarks)
        wanted = limit + room_for_ties + beyond
        found = await self._from_bookmark(at, wanted, deadline)
        rows, closed = found or await self._from_offset(at, wanted, deadline)
        first_rows = rows[: min(_FIRST_MARKS, self._most_landmarks)]
        at.first_marks = at.first_marks or b"".join(map(self.order.mark, first_rows))
        end = min(closed, at.taken + limit)
        if self.cut_anywhere:
            # A run that is cut must have the same order on both sides of the cut.
            runs = groupby(rows[:closed], self.order.key)
            rows[:closed] = [row for _, run in runs for row in _in_fixed_order(list(run))]
        else:
            end = self.order.run_start(rows, end) or self.order.run_end(rows, 0)
        if at.taken and digest(rows[: self.order.run_end(rows, 0)])[:16] != at.run:
            raise rows_changed()
        if end == len(rows) and at.was_shifted:
            await self._require_steady_order(at, rows, deadline)
        is_far_in = 0 < end < len(rows) and at.offset + end > 2 * limit
        if self.key_filter and is_far_in and at.bookmark_trust > -_MOST_FAILED_BOOKMARKS:
            at.bookmark = self.key_filter.bookmark(rows[(end - 1) // 2 : end])

        def position_after(count: int) -> bytes:
            return msgspec.msgpack.encode(self._position(at, rows, at.taken + count))

        following = position_after(end - at.taken) if end < len(rows) else None
        return Span(rows[at.taken : end], following, at.total, position_after, at.changed)

    async def _from_bookmark(
        self, at: _PagerPosition, wanted: int, deadline: Deadline
    ) -> tuple[list[Row], int] | None:
        """As `_from_offset`, but None if the bookmark fails, or its rows have ended."""
        keys, bookmark, at.bookmark = self.key_filter, at.bookmark, None
        # The end costs a further request, which a short skip is not worth.
        if not (keys and bookmark and at.offset > 2 * wanted):
            return None
        rows: Sequence[Row] = ()
        try:
            top = min(bookmark.rows + wanted, at.ceiling or bookmark.rows + wanted)
            rows = await keys.fetch(keys.condition(bookmark), top, deadline)
        except Refusal as refusal:
            if refusal.code not in _RETRY_WITHOUT_BOOKMARK:
                raise
        start, is_proven = None, at.bookmark_trust > 0
        if rows and keys.was_obeyed(bookmark, rows):
            start = at.landmarks.find(
                self.order, rows, bookmark.rows, is_first=False, is_last=False
            )
            if start is None and is_proven and keys.has_gone(bookmark, rows[0]):
                start = 0
        if start is None:
            at.bookmark_trust = min(at.bookmark_trust, 0) - 1
            return None
        at.bookmark_trust = 1
        if start < bookmark.rows:
            at.changed = at.was_shifted = True
        closed = self.order.run_start(rows, len(rows) - 1) - start
        return (list(rows[start:]), closed) if closed > 0 else None

    async def _from_offset(
        self, at: _PagerPosition, wanted: int, deadline: Deadline
    ) -> tuple[list[Row], int]:
        """The rows from the position on, and how many of them lie in runs that have ended."""
        for _ in range(_MOST_SEARCHING_PAGES):
            page = await self._page_at_position(at, wanted, deadline)
            rows = page.rows[at.offset - page.skip :]
            # A server that sorts nothing may begin anywhere, and come round to its first row again.
            has_come_round = map(at.first_marks.startswith, map(self.order.mark, rows))
            if at.changed and at.landmarks.before and any(has_come_round):
                raise rows_changed()
            if page.is_last:
                return rows, len(rows)
            if closed := self.order.run_start(rows, len(rows) - 1):
                return rows, closed
            if at.offset - page.skip > _overlap(at):
                continue  # The position has moved to the end of the page.
            if page.is_short:
                with suppress(_Shifted):
                    return await self._close_run(at, page, deadline)
            elif wanted >= (at.ceiling or _LONGEST_RUN_OF_TIES):
                raise _not_distinct()
            else:
                wanted = min(max(wanted * 10, TRUSTED_PAGE), _LONGEST_RUN_OF_TIES)
        raise rows_changed()

    async def _page_at_position(
        self, at: _PagerPosition, wanted: int, deadline: Deadline
    ) -> OffsetPage:
        """Search outwards from `at.offset`, to each side in turn, and correct it."""
        overlap = _overlap(at)
        skip = low = high = at.offset - overlap
        top, may_follow = overlap + wanted, True
        for _ in range(_MOST_SEARCHING_PAGES):
            page = await self.requests.page(at, skip, top, self.cut_anywhere, deadline)
            start = at.landmarks.find(
                self.order, page.rows, at.offset - skip, is_first=not skip, is_last=page.is_last
            )
            if start is not None and skip + start == at.offset:
                return page
            # If more rows seem to have come than were read, they may have wrapped round instead.
            if not self.is_by_keys or (start and skip + start > 2 * at.offset + TRUSTED_PAGE):
                break
            if start is not None:
                at.arrivals += max(skip + start - at.offset, 0)
                at.offset, at.changed, at.was_shifted = skip + start, True, True
                return page
            # Pages overlap by a quarter, since rows go on shifting during the search.
            top, may_follow = max(top, _SEARCHING_PAGE), may_follow and not page.is_last
            high = max(high, skip + len(page.rows) * 3 // 4)
            if low and (skip > low or not may_follow or skip == at.offset - overlap):
                skip = low = max(0, low - max(1, min(top, at.longest) * 3 // 4))
            elif may_follow:
                skip = high
            else:
                break
        raise rows_changed()

    async def _close_run(
        self, at: _PagerPosition, first: OffsetPage, deadline: Deadline
    ) -> tuple[list[Row], int]:
        """Read on from a short page that holds one run at most, until that or the table ends."""
        order, rows, start = self.order, first.rows, at.offset - first.skip
        top = max(len(rows), 2)
        for _ in range(_MOST_PAGES_FOR_ONE_RUN):
            reached = first.skip + len(rows)
            page = await self.requests.reply(max(reached - 1, 0), top, True, deadline)
            if list(map(order.key, page.rows[:1])) != list(map(order.key, rows[-1:])):
                raise _Shifted
            if len(page.rows) < 2:
                if page.total and page.total > reached:
                    raise _withheld(page.total, reached)
                at.total = at.total and reached
                return rows[start:], len(rows) - start
            seam, rows = len(rows), [*rows, *page.rows[1:]]
            # A run that spans pages is whole if each of its places held a different row.
            if (end := order.run_end(rows, start)) > seam > start:
                different = set(map(exactjson.dumps, rows[start:end]))
                if page.rows[0] != rows[seam - 1] or len(different) < end - start:
                    break
            if end < len(rows):
                return rows[start:], order.run_start(rows, len(rows) - 1) - start
        raise _not_distinct()

    async def _require_steady_order(
        self, at: _PagerPosition, last_rows: Sequence[Row], deadline: Deadline
    ) -> None:
        """Refuse unless the shifts came from rows that were added or removed, and not moved."""
        order, facts = self.order, ServerFacts(ceiling=at.ceiling)
        if self.fetch_reversed:
            # A server that obeys the order now begins with the last rows, backwards.
            requests = OffsetRequests(self.fetch_reversed)
            top = _SEARCHING_PAGE + len(last_rows) - order.run_start(last_rows, len(last_rows) - 1)
            rows = (await requests.page(facts, 0, top, False, deadline)).rows
            end = Landmarks(at.landmarks.before, order.marks(last_rows, len(last_rows)))
            if not end.are_in_order(order, rows[::-1]):
                raise rows_changed()
        elif at.arrivals:
            # Rows that keep sliding may have come full circle for one request, but not for two.
            for _ in range(2):
                await self._require_steady_start(at, last_rows, deadline)

    async def _require_steady_start(
        self, at: _PagerPosition, last_rows: Sequence[Row], deadline: Deadline
    ) -> None:
        """Rows that now stand before the first ones are new only if their keys belong there."""
        order, facts = self.order, ServerFacts(ceiling=at.ceiling)
        top = _SEARCHING_PAGE + at.arrivals
        rows = (await self.requests.page(facts, 0, top, False, deadline)).rows
        places = (n for n, row in enumerate(rows) if order.mark(row) in at.first_marks)
        # First rows that are not within twice the arrivals have gone, and were not pushed on.
        first = next(places, 2 * at.arrivals)
        # Rows that slid in from the end may fit before the first, but not before the last one.
        ends = [*rows[: first + _FIRST_MARKS], *last_rows[-1:]]
        if first and not (first < len(rows) and last_rows and order.is_sorted(ends)):
            raise rows_changed()

    def _position(self, at: _PagerPosition, rows: Sequence[Row], index: int) -> _PagerPosition:
        """Just before `rows[index]`."""
        order, most = self.order, self._most_landmarks
        start = order.run_start(rows, index)
        run = rows[start : order.run_end(rows, start)]
        before = [*at.landmarks.before, *reversed(order.marks(rows[:start][::-1], most))]
        return msgspec.structs.replace(
            at,
            offset=at.offset + start,
            landmarks=Landmarks(before[-most:], order.marks(rows[start:], most)),
            taken=index - start,
            run=digest(run)[:16] if index > start else "",
            run_length=len(run),
        )

    @property
    def _most_landmarks(self) -> int:
        return _LANDMARKS_IN_A_CURSOR if self.cut_anywhere else _LANDMARKS


class _Shifted(Exception):
    """Rows have moved between two pages that were to be joined."""


def _overlap(at: _PagerPosition) -> int:
    """How many rows early a page begins. It stays well below any cap that the read has met."""
    return min(at.offset, 1 + at.longest // 50, _LANDMARKS)


def _in_fixed_order(run: list[Row]) -> list[Row]:
    return sorted(run, key=exactjson.dumps) if len(run) > 1 else run


def _withheld(counted: int, sent: int) -> Refusal:
    return UpstreamFailure(
        f"The system counts {counted:,} rows, but sends only {sent:,}.",
        [NARROW_FILTER, "If it recurs, tell the administrator."],
        code=Code.UPSTREAM_BAD_REPLY,
    )


def _not_distinct() -> Refusal:
    return Refusal(
        Code.ROWS_NOT_DISTINCT,
        "More rows are alike in their keys than one page holds, so they cannot be read in pages. "
        + NOT_AN_EMPTY_RESULT,
        [NARROW_FILTER, AdministratorTask("Check the table's keys.")],
    )
