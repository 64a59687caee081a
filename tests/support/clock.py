"""The clock that tests put in askgate's place, so that a wait of minutes is over at once."""

import asyncio
from contextlib import contextmanager
from time import monotonic, time
from unittest.mock import patch

import time_machine

from askgate import clock


class Clock(clock.SystemClock):
    """Waits pass at once and are counted in `spent`. Work takes real time, unless `hold` is called.

    It moves the wall clock too, because moto, the sandbox and the JWT library must agree with it.
    """

    def __init__(self, wall):
        self._wall, self._planned, self._held_at = wall, [], None
        self.spent = self.in_erp = 0

    def monotonic(self):
        return (self._held_at or monotonic()) + self.spent

    def block(self, seconds):
        self.advance(seconds)

    async def sleep(self, seconds):
        self.advance(seconds)
        await asyncio.sleep(0)

    async def work(self, seconds):
        """The sandbox's slowness, which `in_erp` counts."""
        self.in_erp += seconds
        self.advance(seconds)

    def advance(self, seconds):
        self.spent += seconds
        self._wall.shift(seconds)
        for planned in [each for each in self._planned if each[0] <= self.spent]:
            self._planned.remove(planned)
            planned[1]()

    def at(self, seconds_from_now, action):
        self._planned.append((self.spent + seconds_from_now, action))

    def hold(self):
        """From now on work uses up no deadline, so a busy machine changes no outcome."""
        self._held_at = monotonic()

    def set_back(self, moment):
        """Only the wall clock can go back."""
        self._wall.shift(moment - time())


@contextmanager
def simulated_time():
    """It starts at the beginning of a minute, as a rate limit's count does."""
    with (
        time_machine.travel(time() // 60 * 60 + 60) as wall,
        patch.object(clock, "source", Clock(wall)) as simulated,
    ):
        yield simulated
