"""A limit on each user's upstream requests per clock minute, shared by all containers."""

import math
from dataclasses import dataclass

from askgate import clock
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.state.crypto import digest
from askgate.state.store import Table


class RateLimited(Refusal):
    """A refusal because the user's requests for this minute are spent."""

    def __init__(self, limit: int, wait_seconds: int) -> None:
        cause = f"This user has made the {limit} upstream requests that a minute allows."
        super().__init__(
            Code.RATE_LIMITED,
            cause,
            f"Wait {wait_seconds} seconds, then repeat the call.",
            limit="per_minute",
            limitValue=limit,
            retryAfterSeconds=wait_seconds,
            cause=cause,
        )
        self.wait_seconds = wait_seconds


@dataclass(frozen=True)
class RateLimit:
    """The count of each user's requests to one upstream in a minute."""

    table: Table
    upstream: str
    per_minute: int

    def spend(self, user: str) -> None:
        minute, second = divmod(clock.now(), 60)
        key = f"rate#{digest(self.upstream, user)}#{int(minute)}"
        if not self.table.count(key, self.per_minute, lifetime=120):
            raise RateLimited(self.per_minute, math.ceil(60 - second))
