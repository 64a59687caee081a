"""The scans that one call reads itself, for as long as its time allows."""

import asyncio
from contextlib import ExitStack, closing
from typing import IO, Any

from askgate.context import Context
from askgate.deadline import Deadline
from askgate.state.rate_limit import RateLimited
from askgate.tables.source import TableSource, TableSpec
from askgate.upstream import UpstreamTimeout
from askgate_sql.scans import background
from askgate_sql.scans.kept_rows import KeptRows, Manifest
from askgate_sql.scans.page_sizer import SMALLEST_PAGE
from askgate_sql.scans.reader import ScanReader
from askgate_sql.scans.scan import Scan

# The most that an answer waits for its rows to be kept, and the least time left to try it in.
_KEEPING_SECONDS = 2


class CallReads:
    """It holds each scan from `read` until it is saved, handed over or released by `close`."""

    def __init__(
        self, context: Context[Any], kept: KeptRows, files: ExitStack, deadline: Deadline
    ) -> None:
        self._context, self._kept, self._files, self._deadline = context, kept, files, deadline
        self._saving: dict[str, asyncio.Task[None]] = {}
        self._specs: dict[str, TableSpec] = {}
        self.readers: dict[str, ScanReader] = {}
        self.wait_seconds = 0

    async def read(self, table: TableSource, scan: Scan) -> IO[bytes] | None:
        """The snapshot's file, or None if the scan needs more time."""
        reader = self.readers[scan.id] = ScanReader(self._context.platform.bucket, table, scan)
        self._files.enter_context(closing(reader))
        self._specs[scan.id] = table.spec
        try:
            file = await self._read(reader)
        except RateLimited as limited:
            if not any(each.scan.tally.rows for each in self.readers.values()):
                raise
            file, self.wait_seconds = None, limited.wait_seconds
        if file and scan.keep_seconds:
            self._start_saving(reader)  # Beside the SQL, and in time for those who wait for it.
        return file

    async def suspend(self) -> bool:
        """Save every scan. Returns whether a worker now has those that are unfinished."""
        await asyncio.gather(*map(self._start_saving, self.readers.values()))
        left = {
            key: self._specs[key]
            for key, reader in self.readers.items()
            if reader.scan.is_running and background.can_hand_over(self._context, reader.scan)
        }
        return bool(left) and background.hand_over(self._context, self._kept, left)

    async def close(self) -> None:
        """A save that fails or takes too long is given up, and so is the hold on its scan."""
        seconds = min(_KEEPING_SECONDS, self._context.deadline.remaining - _KEEPING_SECONDS)
        if saves := self._saving.values():
            for late in (await asyncio.wait(saves, timeout=max(seconds, 0)))[1]:
                late.cancel()
            await asyncio.gather(*saves, return_exceptions=True)
        if held := [reader.scan for reader in self.readers.values() if reader.scan.held_until]:
            self._kept.change(lambda manifest: _release(manifest, held))

    async def _read(self, reader: ScanReader) -> IO[bytes] | None:
        if not (self._goes_on(reader) and await self._resume(reader)):
            return None
        while self._goes_on(reader) and await self._read_page(reader):
            if reader.scan.tally.has_ended and (file := await reader.whole()):
                return file
        return None

    async def _resume(self, reader: ScanReader) -> bool:
        try:
            async with asyncio.timeout(self._deadline.remaining):
                await reader.resume()
        except TimeoutError:
            if not (self._pages_read or background.can_hand_over(self._context, reader.scan)):
                raise  # It had the whole call, so another would end the same way.
            return False
        return True

    def _goes_on(self, reader: ScanReader) -> bool:
        seconds = self._deadline.remaining
        if self.wait_seconds or not self._pages_read:
            return bool(seconds) and not self.wait_seconds
        is_hopeless = (reader.scan.seconds_left or 0) > 2 * seconds
        if (
            is_hopeless
            and reader.pages_read > 1
            and background.can_hand_over(self._context, reader.scan)
        ):
            return False
        return reader.scan.sizer.has_time(seconds)

    async def _read_page(self, reader: ScanReader) -> bool:
        size = reader.scan.sizer.page_size(self._deadline.remaining)
        try:
            await reader.read_page(size, self._deadline, self._deadline.remaining)
        except UpstreamTimeout:
            # A later page had only the rest of the call, so its timeout proves little.
            if not self._pages_read:
                if size <= SMALLEST_PAGE:
                    raise
                reader.scan.sizer.observe_timeout(size)
            return False
        return True

    @property
    def _pages_read(self) -> int:
        return sum(reader.pages_read for reader in self.readers.values())

    def _start_saving(self, reader: ScanReader) -> "asyncio.Task[None]":
        if reader.scan.id not in self._saving:
            self._saving[reader.scan.id] = asyncio.create_task(self._save(reader))
        return self._saving[reader.scan.id]

    async def _save(self, reader: ScanReader) -> None:
        await reader.store()
        # A scan that the worker is to have stays held until then, or a waiting call would take it.
        if reader.scan.is_finished or not background.can_hand_over(self._context, reader.scan):
            reader.scan.held_until = 0
        self._kept.save(reader.scan)


def _release(manifest: Manifest, scans: list[Scan]) -> None:
    for scan in scans:
        if (stored := manifest.get(scan.id)) and stored.version == scan.version:
            stored.held_until = 0
