"""One request by $skip and $top, and whether its reply proves that the rows have ended."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

import msgspec

from askgate import clock
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import UpstreamFailure
from askgate.tables.landmarks import Row as Row

# No server caps its pages below this.
TRUSTED_PAGE = 50
_SMALLEST_PAGE = 3  # The row before, a row to give, and the row that closes its run.
_LATELY_SECONDS = 5 * 60


@dataclass(frozen=True)
class Fetched:
    """The reply to one request. `total` is the server's count, and `more` its offer of more."""

    rows: Sequence[Row]
    total: int | None = None
    more: bool = False


# Takes skip, top, whether a count would be of use, and the deadline.
Fetch = Callable[[int, int, bool, Deadline], Awaitable[Fetched]]


@dataclass(frozen=True)
class Span:
    """Some rows in order. The other fields are as in `Batch`."""

    rows: Sequence[Row]
    next: bytes | None
    total: int | None
    position_after: Callable[[int], bytes]
    changed: bool = False


@dataclass
class LongestPage:
    """The longest page that one table has lately sent in full. A shorter one was not capped."""

    _rows: int = 0
    _sent_at: float = 0

    @property
    def rows(self) -> int:
        return self._rows if clock.now() - self._sent_at < _LATELY_SECONDS else 0

    def note(self, rows: int) -> None:
        if rows >= self.rows:
            self._rows, self._sent_at = rows, clock.now()


class ServerFacts(msgspec.Struct, array_like=True):
    """What one read has learned. No request asks for more rows than the `ceiling`."""

    changed: bool = False
    total: int | None = None
    longest: int = 0
    longest_in_full: int = 0
    ceiling: int | None = None


@dataclass(frozen=True)
class OffsetPage:
    """The rows from `skip` on. Only one that `is_short` of what was asked for may be the last."""

    rows: list[Row]
    skip: int
    is_short: bool
    is_last: bool


@dataclass(frozen=True)
class OffsetRequests:
    """The requests for one table's rows. A page below `trusted_page` is taken to be uncapped."""

    fetch: Fetch
    longest: LongestPage = field(default_factory=LongestPage)
    trusted_page: int = TRUSTED_PAGE

    async def page(
        self, at: ServerFacts, skip: int, top: int, count: bool, deadline: Deadline
    ) -> OffsetPage:
        # An earlier count may be out of date, so only a page's own proves that it is the last.
        may_end = at.total is not None and (at.changed or skip + top > at.total)
        while True:
            top = min(top, at.ceiling or top)
            try:
                page = await self.reply(skip, top, count or may_end or not skip, deadline)
                break
            except UpstreamFailure as failure:
                if failure.code != Code.UPSTREAM_REPLY_TOO_LARGE or top <= _SMALLEST_PAGE:
                    raise
                at.ceiling = max(top // 5, _SMALLEST_PAGE)
        length, reached = len(page.rows), skip + len(page.rows)
        # A short page may have been capped by size or time, so that the next one is shorter still.
        in_full = length if length == top or page.more else 0
        self.longest.note(in_full)
        at.longest, at.longest_in_full = max(at.longest, length), max(at.longest_in_full, in_full)
        at.changed |= None not in (at.total, page.total) and at.total != page.total
        at.total = at.total if page.total is None else page.total
        if length and (at.total or 0) < reached:
            at.total = None
        if at.total is None:
            is_last = self._is_uncapped(at, length)
        else:
            is_last = page.total is not None and at.total <= reached
        return OffsetPage(
            list(page.rows), skip, length < top, is_last and not in_full and not page.more
        )

    async def reply(self, skip: int, top: int, count: bool, deadline: Deadline) -> Fetched:
        page = await self.fetch(skip, top, count, deadline)
        if not page.more or len(page.rows) > 1:
            return Fetched(page.rows[:top], page.total, page.more)
        # Some servers offer more after every row, the last one too.
        beyond = await self.fetch(skip + len(page.rows), 1, False, deadline)
        if beyond.rows or beyond.more:
            problem = "The system sends too few rows at a time for them to be read safely."
            raise UpstreamFailure(problem, code=Code.UPSTREAM_BAD_REPLY)
        return Fetched(page.rows, page.total)

    def _is_uncapped(self, at: ServerFacts, length: int) -> bool:
        # A cap may be newer than the longer page, and caps are round numbers.
        is_round = length > 2 and (length % TRUSTED_PAGE == 0 or length.bit_count() == 1)
        had_longer = length < max(at.longest_in_full, self.longest.rows) and not is_round
        return length < max(self.trusted_page, 1) or had_longer
