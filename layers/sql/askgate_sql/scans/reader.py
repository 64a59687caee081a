"""Moving a scan on, page by page. A call and a worker both read through this."""

import asyncio
import gc
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import msgspec
from msgspec.structs import replace

from askgate import clock
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.odata.filters import reparse
from askgate.state.bucket import Bucket
from askgate.tables.source import Batch, TableSource
from askgate.upstream import MAX_REPLY_BYTES, reply_limit
from askgate_sql.scans.page_sizer import SMALLEST_PAGE, largest_page_bytes
from askgate_sql.scans.scan import Scan, ScanPlan
from askgate_sql.scans.spot_check import KeySample
from askgate_sql.snapshots.builder import Builder
from askgate_sql.snapshots.files import new_file, too_much
from askgate_sql.snapshots.snapshot import Tally
from askgate_sql.snapshots.store import StoredFile, new_key

MAX_ROWS = 20_000_000
MAX_BYTES = 2_000_000_000
# Columns that only follow-ups may need can take this much, or as much as the question's own.
MAX_SPARE_BYTES = 200_000_000
# How a system may turn down a condition or a column that it cannot work out.
RETRY_WITH_SIMPLER_REQUEST = (
    *(Code.INVALID_FILTER, Code.REJECTED, Code.QUERY_TOO_LONG, Code.PARAMETERIZED_INQUIRY_FAILED),
    *(Code.UPSTREAM_BAD_REPLY, Code.UPSTREAM_UNAVAILABLE),
)
_RETRY_WITH_FEWER_COLUMNS = (Code.UNLISTABLE_FIELDS, Code.UNUSABLE_VALUE)
# Rows may grow, so a page may be larger than planned. Beyond this it is asked for again, smaller.
_OVERSIZE = 3
_SLACK_BYTES = 1_000_000


class ScanReader:
    """Reads for one scan, whose file grows with each page.

    `file` is a copy of what the scan has stored, if one is at hand. The reader closes it.
    """

    def __init__(
        self, bucket: Bucket, table: TableSource, scan: Scan, file: IO[bytes] | None = None
    ) -> None:
        self._bucket, self._table, self._file = bucket, table, file
        self._builder: Builder | None = None
        self._grown_from = b""
        self.scan = scan
        self.pages_read = 0

    async def resume(self) -> None:
        """Fetch the rows that were read before. Call it before the first page."""
        if (key := self.scan.tally.key) and not self._file:
            with ExitStack() as on_failure:
                file = on_failure.enter_context(new_file())
                await asyncio.to_thread(StoredFile(self._bucket, key).download, file)
                on_failure.pop_all()
            self._file = file

    async def read_page(self, size: int, deadline: Deadline, planned_seconds: float) -> None:
        # A page's many objects form no cycle, and looking for one would add a sixth to its time.
        gc.disable()
        try:
            with self._recovering(size):
                await self._read_page(size, deadline, planned_seconds)
        finally:
            gc.enable()

    async def whole(self) -> IO[bytes] | None:
        """The file with every row that was read. None if the scan had to start over."""
        with self._recovering():
            if self._builder:
                await self._builder.run(self._builder.finish)
                assert self._builder.rows == self.scan.tally.rows
        return self._file

    async def store(self) -> None:
        """After this the scan names all that was read, and may be saved."""
        if self._builder and (file := await self.whole()):
            stored = StoredFile(self._bucket, key := new_key())
            await asyncio.to_thread(stored.upload, file, grown_from=self._grown_from)
            self.scan.tally.key = key

    def give_up_file(self) -> IO[bytes] | None:
        """After `store`, its copy of the file, for a later reader."""
        file, self._file = self._file, None
        return file

    def ask_for_less(self, refusal: Refusal) -> bool:
        """Start over without something that askgate added, if that may be the cause."""
        plan = self.scan.plan
        is_pushed, is_widened = plan.filter != plan.own_filter, plan.columns != plan.needed
        if refusal.code not in RETRY_WITH_SIMPLER_REQUEST or not (is_pushed or is_widened):
            return False
        # Conditions that have brought a page are the less likely cause.
        if is_widened and (self.scan.tally.after or not is_pushed):
            self._start_over(replace(plan, columns=plan.needed))
        else:
            self._start_over(replace(plan, filter=plan.own_filter))
        return True

    def close(self) -> None:
        if self._builder:
            self._builder.close()
        if self._file:
            self._file.close()
        self._builder, self._file, self._grown_from = None, None, b""

    async def _read_page(self, size: int, deadline: Deadline, planned_seconds: float) -> None:
        scan, plan, tally = self.scan, self.scan.plan, self.scan.tally
        source = self._table.with_filter(reparse(plan.filter, self._table.schema.kinds))
        is_first, before = tally.after is None, deadline.remaining
        if is_first:
            tally.started_at = clock.now()
        batch = await source.read(plan.columns, tally.after, size, deadline)
        seconds = before - deadline.remaining
        # A system that ignores the filter counts the rows that do not match too.
        total = None if tally.left_out or batch.left_out else batch.total
        is_in_doubt = is_first and batch.next and total is None and not batch.left_out
        if max(tally.rows + batch.row_count, total or 0) > MAX_ROWS or (
            is_in_doubt and await source.has_more_than(MAX_ROWS, deadline)
        ):
            raise too_much(f"More than {MAX_ROWS:,} rows match")
        if scan.keep_seconds:
            scan.keys.observe(batch, source.schema.filterable_keys, tally.rows)
        self.pages_read += 1
        await self._take(batch, seconds, planned_seconds)

    async def _take(self, batch: Batch, seconds: float, planned_seconds: float) -> None:
        plan, tally = self.scan.plan, self.scan.tally
        arrays = {name: msgspec.json.encode(batch.columns[name]) for name in plan.columns}
        size_bytes = sum(map(len, arrays.values()))
        tally.after, tally.has_ended, tally.read_until = batch.next, not batch.next, clock.now()
        tally.total = tally.total if batch.total is None else batch.total
        tally.rows += batch.row_count
        tally.left_out += batch.left_out
        tally.redacted.update(batch.redacted)
        tally.changed |= batch.changed
        tally.may_have_moved |= batch.may_have_moved
        tally.size_bytes += size_bytes
        tally.seconds += seconds
        if sent := batch.row_count + batch.left_out:
            names = sum(len(name) + len('"":') for name in plan.columns)
            row_bytes = names + size_bytes // max(batch.row_count, 1)
            self.scan.sizer.observe(sent, sent * row_bytes, seconds, planned_seconds)
        spare_share = 1 - sum(len(arrays[name]) for name in plan.needed) / size_bytes
        expected_bytes = tally.size_bytes * max((tally.total or 0) / max(tally.rows, 1), 1)
        is_too_wide = spare_share > 0.5 and spare_share * expected_bytes > MAX_SPARE_BYTES
        if is_too_wide or (spare_share and expected_bytes > MAX_BYTES):
            self._start_over(replace(plan, columns=plan.needed))
        elif tally.size_bytes > MAX_BYTES:
            raise too_much(f"The columns that the SQL reads hold more than {MAX_BYTES:,} bytes")
        else:
            builder = self._builder or await self._start_builder()
            # The page is typed while the next one is fetched.
            await builder.start(builder.add, arrays)

    async def _start_builder(self) -> Builder:
        """Each turn takes whole blocks, so after many of few rows the file is written anew."""
        tally, file = self.scan.tally, self._file or new_file()
        is_sparse = file.seek(0, os.SEEK_END) > 2 * tally.size_bytes + _SLACK_BYTES
        self._file = new_file() if is_sparse else file
        self._grown_from, tally.key = tally.key, b""
        self._builder = Builder(self._table.schema, self.scan.plan.columns, self._file)
        if is_sparse:
            with file:
                await self._builder.run(self._builder.append, file)
        return self._builder

    @contextmanager
    def _recovering(self, page_size: int = 0) -> Iterator[None]:
        """Where a smaller or simpler request may pass, the scan is set up for that."""
        scan, plan = self.scan, self.scan.plan
        limited = reply_limit.set(min(_OVERSIZE * largest_page_bytes(), MAX_REPLY_BYTES))
        try:
            yield
        except Refusal as refusal:
            if refusal.code == Code.UPSTREAM_REPLY_TOO_LARGE and page_size > SMALLEST_PAGE:
                scan.sizer.observe_too_large(page_size)
            elif refusal.code == Code.ROWS_CHANGED and not scan.has_lost_its_place:
                scan.has_lost_its_place = True
                self._start_over(plan)
            elif refusal.code in _RETRY_WITH_FEWER_COLUMNS and plan.columns != plan.needed:
                self._start_over(replace(plan, columns=plan.needed))
            # Once a page has come, a failure is more likely to pass than to be the request's fault.
            elif scan.tally.after or not self.ask_for_less(refusal):
                raise
        finally:
            reply_limit.reset(limited)

    def _start_over(self, plan: ScanPlan) -> None:
        """Rows of two passes are never mixed, so nothing that was read is kept."""
        self.close()
        self.scan.plan, self.scan.tally, self.scan.keys = plan, Tally(), KeySample()
