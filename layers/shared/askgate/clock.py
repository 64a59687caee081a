"""The one clock that askgate reads and waits on. Tests replace `source`, to skip the waits."""

import asyncio
import time


class SystemClock:
    def now(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def block(self, seconds: float) -> None:
        time.sleep(seconds)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


source = SystemClock()


def now() -> float:
    return source.now()


def monotonic() -> float:
    return source.monotonic()


def block(seconds: float) -> None:
    source.block(seconds)


async def sleep(seconds: float) -> None:
    await source.sleep(seconds)
