"""A question's snapshots: from kept rows, from another's scan, by reading, or not yet."""

import asyncio
import secrets
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

from askgate import clock
from askgate.codes import Code
from askgate.context import Context
from askgate.errors import Refusal, StateUnavailable
from askgate.odata.tree import joined
from askgate.upstream import UpstreamTimeout
from askgate_sql.named_tables import naming_table
from askgate_sql.scans import background
from askgate_sql.scans.call_reads import CallReads
from askgate_sql.scans.kept_rows import KeptRows, Manifest, keep_together, put
from askgate_sql.scans.reader import RETRY_WITH_SIMPLER_REQUEST
from askgate_sql.scans.scan import Scan
from askgate_sql.scans.table_request import MOMENTS_SECONDS, TableRequest
from askgate_sql.settings import sql_settings
from askgate_sql.snapshots.builder import Builder
from askgate_sql.snapshots.files import new_file
from askgate_sql.snapshots.snapshot import Snapshot
from askgate_sql.snapshots.store import StoredFile

# Of the time that is left. SQL that the rest is too short for gets a call of its own.
_READING_SHARE, _WAITING_SHARE = 0.8, 0.92
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0
_PROCESS = secrets.token_hex(8)

# What a cursor holds of each table: its scan's id, and whether another question began that scan.
ScanIds = dict[str, tuple[str, bool]]


@dataclass(frozen=True)
class Progress:
    """How far the scans of a question are that has no answer yet."""

    scans: list[Scan]
    ids: ScanIds
    in_background: bool
    wait_seconds: int


class Supply:
    """One call's source of snapshots. `max_age` is None for a tool that never reuses rows.

    `resumed` is what the call's cursor holds. The snapshots' files are closed with `files`.
    """

    def __init__(
        self, context: Context[Any], files: ExitStack, max_age: int | None, resumed: ScanIds
    ) -> None:
        self._context, self._files, self._resumed = context, files, resumed
        self._max_age, self._asked_at = max_age or 0, clock.now()
        self._kept = KeptRows(context.platform, context.kept_rows_key)
        self._reads = CallReads(context, self._kept, files, context.deadline.share(_READING_SHARE))
        self._waiting = context.deadline.share(_WAITING_SHARE)
        # One file at a time, so that memory does not grow with the number of tables.
        self._downloads = ThreadPoolExecutor(1)
        files.callback(self._downloads.shutdown, wait=False, cancel_futures=True)
        self._has_waited = False
        self._ids = dict(resumed)
        self.scans: dict[str, Scan] = {}
        self.keep_seconds = 0 if max_age is None else sql_settings(context).analysis_keep_seconds

    @property
    def was_busy(self) -> bool:
        """Whether this call spent time on something that the next one would not have to."""
        return self._has_waited or bool(self._reads.readers)

    @property
    def seconds_read(self) -> float:
        """What the finished scans took that were this question's own, or the worker's."""
        own = (scan for name, scan in self.scans.items() if scan.job or not self._ids[name][1])
        return sum(scan.tally.seconds for scan in own if scan.tally.has_ended)

    async def ensure(self, needs: Mapping[str, TableRequest]) -> dict[str, Snapshot] | Progress:
        manifest = self._kept.manifest() if self._max_age else {}
        # Kept rows are fetched while the later tables are checked.
        fetching, snapshots = {}, {}
        for name, need in needs.items():
            with naming_table(name):
                if (scan := await self._reuse(name, need, manifest)) and scan.is_finished:
                    fetching[name] = self._start_download(scan)
        for name, need in needs.items():
            with naming_table(name):
                download = fetching.get(name)
                kept = download and await self._kept_rows(name, need, download)
                if snapshot := kept or await self._scan(name, need):
                    snapshots[name] = snapshot
        return snapshots if len(snapshots) == len(needs) else await self.suspend()

    async def suspend(self) -> Progress:
        """Save all that was read, and have the worker go on with what is left."""
        is_handed_over, scans = await self._reads.suspend(), list(self.scans.values())
        if len(ids := {scan.id for scan in scans}) > 1:
            self._kept.change(lambda manifest: keep_together(manifest, ids))
        in_background = is_handed_over or any(scan.is_in_background for scan in scans)
        return Progress(scans, self._ids, in_background, self._reads.wait_seconds)

    async def close(self, *, answered: bool) -> None:
        """Keep what follow-ups can use. That may fail without costing the answer."""
        own = (scan for name, scan in self.scans.items() if not self._ids[name][1])
        spent = [scan.id for scan in own if answered and not scan.keep_seconds]
        with suppress(StateUnavailable):
            await self._reads.close()
            if spent:
                self._kept.drop(spent)

    async def _reuse(self, name: str, need: TableRequest, manifest: Manifest) -> Scan | None:
        """Another question's scan that will do. If it is still running, `_scan` waits for it."""
        if name in self._resumed:
            return None
        scan = need.kept_scan(manifest, self._max_age, self.keep_seconds)
        scan = scan or need.running_scan(manifest, self._max_age)
        if scan is None or not await self._is_still_visible(need, scan):
            return None
        self.scans[name], self._ids[name] = scan, (scan.id, True)
        return scan

    async def _kept_rows(
        self, name: str, need: TableRequest, download: Future[IO[bytes]]
    ) -> Snapshot | None:
        if not (snapshot := await self._snapshot(name, need, await asyncio.wrap_future(download))):
            del self.scans[name], self._ids[name]
        return snapshot

    async def _is_still_visible(self, need: TableRequest, scan: Scan) -> bool:
        """By a spread of its keys, or else by the system's count. In doubt it is read anew."""
        tally, deadline = scan.tally, self._context.deadline.share(_READING_SHARE)
        if scan.is_running and (not tally.rows or clock.now() - tally.started_at < MOMENTS_SECONDS):
            return True
        try:
            if scan.keys.conditions:
                return await scan.keys.is_visible(need.source, deadline)
            source = need.source.with_filter(need.filter_of(scan))
            batch = await source.read(need.columns, None, 1, deadline)
        except Refusal as refusal:
            if refusal.code not in (*RETRY_WITH_SIMPLER_REQUEST, Code.ROWS_NOT_DISTINCT):
                raise
            return False
        count = batch.total if batch.next else batch.row_count
        return count is not None and count == (tally.rows if tally.has_ended else tally.total)

    async def _scan(self, name: str, need: TableRequest) -> Snapshot | None:
        """Read the table, or wait for whoever does. None if the time is up first."""
        pause = _FIRST_PAUSE
        while True:
            scan, is_reused, is_ours = self._kept.change(partial(self._choose, name, need))
            self.scans[name], self._ids[name] = scan, (scan.id, is_reused)
            if scan.refusal:
                raise scan.refusal.refusal()
            if scan.is_finished:
                file = await self._fetch(need, scan)
                return await self._snapshot(name, need, file) if file else None
            if is_ours:
                file = await self._reads.read(need.source, scan)
                # Another question's scan may have fallen back to its own columns meanwhile.
                if not file or need.is_served_by(scan):
                    return await self._snapshot(name, need, file) if file else None
                del self._ids[name]
            # A first call says at once that the answer will take a while.
            elif (scan.job and not self._resumed) or pause > self._waiting.remaining:
                return None
            else:
                self._has_waited = True
                await clock.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _choose(self, name: str, need: TableRequest, manifest: Manifest) -> tuple[Scan, bool, bool]:
        """A scan, whether it is another question's, and whether this call now holds it."""
        scan_id, is_reused = self._ids.get(name, ("", True))
        scan = manifest.get(scan_id)
        if scan is None and scan_id and name in self._resumed:
            problem = "The rows that this cursor waits for have expired, or a write has ended them."
            raise Refusal(Code.CURSOR_EXPIRED, problem, "Start again without a cursor.")
        if scan is None or not (scan.refusal or need.is_served_by(scan)):
            # An older one is joined only after `_kept_rows` has checked its rows.
            scan, is_reused = need.running_scan(manifest, min(self._max_age, MOMENTS_SECONDS)), True
        # Two tables of one question may be alike, and a call must not wait for itself.
        if scan is None or scan.id in self._reads.readers:
            plan = need.plan(all_columns=bool(self._max_age and self.keep_seconds))
            scan, is_reused = Scan(plan, self.keep_seconds, self._asked_at), False
        # A container serves one call at a time, so its own hold is one that it failed to release.
        container = f"{_PROCESS}{id(self._context.platform)}"
        is_abandoned = scan.is_held and scan.holder == container
        if not scan.is_running or (background.is_being_read(scan, manifest) and not is_abandoned):
            return scan, is_reused, False
        background.take_back(self._context, scan)
        scan.holder, scan.held_until = container, clock.now() + self._context.deadline.remaining
        put(manifest, scan)
        return manifest[scan.id], is_reused, True

    async def _fetch(self, need: TableRequest, scan: Scan) -> IO[bytes] | None:
        """Refuses if the user may no longer read it. None if too little time is left for that."""
        deadline = self._context.deadline.share(_READING_SHARE)
        try:
            await need.source.check_access(deadline)
            async with asyncio.timeout(deadline.remaining):
                return await asyncio.wrap_future(self._start_download(scan))
        except (UpstreamTimeout, TimeoutError):
            if not self.was_busy:
                raise
            return None

    def _start_download(self, scan: Scan) -> Future[IO[bytes]]:
        file = self._files.enter_context(new_file())
        stored = StoredFile(self._context.platform.bucket, scan.tally.key)

        def download() -> IO[bytes]:
            stored.download(file)
            return file

        return self._downloads.submit(download)

    async def _snapshot(self, name: str, need: TableRequest, file: IO[bytes]) -> Snapshot | None:
        """None if the scan is wider, and only the system could tell which rows are meant."""
        scan, (_, is_reused) = self.scans[name], self._ids[name]
        applied, tally = need.filter_of(scan), scan.tally
        whole = Snapshot(
            file, scan.plan.columns, tally.rows, tally, applied, is_reused, scan.asked_at
        )
        if not (residual := need.residual(applied)):
            return whole
        builder = self._files.enter_context(closing(Builder(need.source.schema, need.columns)))
        if not await builder.run(builder.append, file, residual):
            return None
        file, applied = await builder.run(builder.finish), joined("and", [applied, residual])
        return replace(whole, file=file, columns=need.columns, rows=builder.rows, filter=applied)
