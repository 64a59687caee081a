"""A close makes more requests than a minute allows, so a statement waits for the next minute."""

from collections.abc import Awaitable, Callable

from askgate import clock
from askgate.deadline import Deadline
from askgate.results import Result
from askgate.state.rate_limit import RateLimited

# The cursor of a statement that has yet to begin.
_FROM_THE_START = "start"
# Of the call's time. With less than the rest, reading would not get far.
_WAITING_SHARE, _SHARE_BEFORE_READING = 0.9, 0.3


async def within_rate_limit(
    make: Callable[[str | None], Awaitable[Result]], cursor: str | None, deadline: Deadline
) -> Result:
    """The call itself waits, because an assistant that is told to wait cannot."""
    may_begin = deadline.share(_SHARE_BEFORE_READING)
    while True:
        try:
            return await make(None if cursor == _FROM_THE_START else cursor)
        except RateLimited as limited:
            await clock.sleep(min(limited.wait_seconds, deadline.remaining * _WAITING_SHARE))
        if not may_begin.remaining:
            return {
                "complete": False,
                "stoppedBy": "rate_limit",
                "nextCursor": cursor or _FROM_THE_START,
                "actionRequired": "There is no answer yet, since this user's requests for the "
                "minute were spent. Repeat the call now, with nextCursor as `cursor`.",
            }
