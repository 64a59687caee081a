"""The function that finishes scans which outlast their call.

One worker at a time serves a user, and takes that user's scans in turns. So however many there
are, the user's own calls wait behind one short request at most.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import IO, Any, Generic

from askgate import clock, exactjson
from askgate.advice import NARROW_FILTER
from askgate.auth.delegation import ENDED, caller_for
from askgate.auth.records import SignInRef, grant_id
from askgate.codes import Cause, Code, cause_of
from askgate.context import Caller, Context, SystemT
from askgate.deadline import Deadline
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal, StateUnavailable, Unauthenticated
from askgate.state import functions
from askgate.state.lease import Lease
from askgate.state.platform import Platform
from askgate.state.rate_limit import RateLimited
from askgate.tables.source import Catalogue
from askgate.telemetry import metrics, tracing
from askgate.telemetry.logs import log_fault, logger, new_trace_id
from askgate.telemetry.metrics import Metric
from askgate.upstream import UpstreamTimeout
from askgate_sql.scans.background import running_jobs
from askgate_sql.scans.kept_rows import KeptRows
from askgate_sql.scans.page_sizer import SMALLEST_PAGE
from askgate_sql.scans.reader import ScanReader
from askgate_sql.scans.scan import MAX_SECONDS, Scan, StoredRefusal
from askgate_sql.snapshots.files import refusing

# A turn ends with the first page that ends after this, and is then saved. So each call that waits
# for the scan has some progress to show.
_TURN_SECONDS = 12
_PAGE_TIMEOUT_SECONDS = 90
# Longer than a turn, and than a pause.
_LEASE_SECONDS = 120
_LEASE_POLL_SECONDS = 2
# The pauses after failures in a row. One more failure ends the scan.
_PAUSES = (2, 10, 30, 60)


@dataclass(frozen=True)
class ScanWorker(Generic[SystemT]):
    """A family's worker. Its `system` should leave part of the rate limit unused.

    `upstream` identifies that system, as it does for the family's `SignInAuthenticator`.
    """

    family: str
    upstream: str
    platform: Platform
    system: SystemT
    catalogue: Callable[[Context[SystemT]], Catalogue]

    def handler(self) -> Callable[[Mapping[str, str], Any], None]:
        tracing.recorder()
        loop = asyncio.new_event_loop()

        def handle(event: Mapping[str, str], lambda_context: Any) -> None:
            invocation = Deadline.after(lambda_context.get_remaining_time_in_millis() / 1000)
            kept = KeptRows(self.platform, event["owner"])
            try:
                has_more = loop.run_until_complete(self._serve(kept, invocation))
                if has_more:
                    functions.start(lambda_context.function_name, event)
            finally:
                self._flush()

        return handle

    async def _serve(self, kept: KeptRows, invocation: Deadline) -> bool:
        """Returns whether work is left for another invocation."""
        lease = await _lease_unless_served(kept)
        # Each scan's stored file by its key, so that its next turn need not fetch it.
        at_hand: dict[bytes, IO[bytes]] = {}
        try:
            while lease and (scans := running_jobs(kept.manifest())):
                if invocation.remaining < 2 * _LEASE_SECONDS:
                    return True
                for key in at_hand.keys() - {scan.tally.key for scan in scans}:
                    at_hand.pop(key).close()
                with closing(_Turn(self, _next_in_turn(scans), at_hand, new_trace_id())) as turn:
                    pause = await self._take_turn(kept, turn)
                self._flush()
                lease = lease.extended(_LEASE_SECONDS + pause)
                await clock.sleep(pause)
            return False
        finally:
            for file in at_hand.values():
                file.close()
            if lease:
                lease.release()

    async def _take_turn(self, kept: KeptRows, turn: "_Turn[SystemT]") -> float:
        """Returns the seconds to wait before the next one."""
        scan = turn.scan
        assert scan.job is not None
        job, trace_id, rows_before, pause = scan.job, turn.trace_id, scan.tally.rows, 0
        try:
            with refusing():
                await turn.read()
        except RateLimited as limited:
            pause = limited.wait_seconds
        except Unauthenticated:
            kept.drop([scan.id])
            turn.report("signed_out")
            return 0
        except Refusal as refusal:
            job.failures = 1 + (job.failures if scan.tally.rows == rows_before else 0)
            may_pass = cause_of(refusal.code) in (Cause.UPSTREAM, Cause.ASKGATE)
            if may_pass and job.failures <= len(_PAUSES):
                pause = _PAUSES[job.failures - 1]
            elif turn.reader and turn.reader.ask_for_less(refusal):
                job.failures = 0
            else:
                scan.refusal = StoredRefusal.of(refusal)
        except Exception as error:
            log_fault(error, trace_id)
            problem = f"askgate met a fault of its own. {NOT_AN_EMPTY_RESULT}"
            advice = "Give the administrator the trace id."
            fault = Refusal(Code.SERVER_FAULT, problem, advice, traceId=trace_id)
            scan.refusal = StoredRefusal.of(fault)
        else:
            job.failures = 0
        # If the stack's own storage fails here, so does the invocation, and Lambda repeats it.
        await turn.store()
        job.worked_at = clock.now()
        metrics.record(Metric.BACKGROUND_ROWS, max(0, scan.tally.rows - rows_before))
        if kept.save(scan) and not scan.is_running:
            turn.report(scan.refusal.code if scan.refusal else "ok")
        return pause

    def _flush(self) -> None:
        metrics.flush(self.platform.settings.stack_name, self.family)


@dataclass
class _Turn(Generic[SystemT]):
    """A few pages of one scan. It passes the gate anew, and each page checks the sign-in."""

    worker: ScanWorker[SystemT]
    scan: Scan
    at_hand: dict[bytes, IO[bytes]]
    trace_id: str
    caller: Caller | None = None
    reader: ScanReader | None = None

    async def read(self) -> None:
        scan, turn = self.scan, Deadline.after(_TURN_SECONDS)
        if clock.now() - scan.asked_at > MAX_SECONDS:
            problem = f"The rows could not be read within {MAX_SECONDS // 3600} hours."
            raise Refusal(Code.SCAN_TOO_LONG, f"{problem} {NOT_AN_EMPTY_RESULT}", NARROW_FILTER)
        assert scan.job is not None
        context = await self._context(Deadline.after(_TURN_SECONDS + _PAGE_TIMEOUT_SECONDS))
        table = await self.worker.catalogue(context).open(exactjson.loads(scan.job.spec_json))
        if table.identity != scan.plan.table:
            problem = f"The table's columns changed while it was being read. {NOT_AN_EMPTY_RESULT}"
            raise Refusal(Code.ROWS_CHANGED, problem, "Start again without a cursor.")
        file = self.at_hand.pop(scan.tally.key, None)
        reader = self.reader = ScanReader(self.worker.platform.bucket, table, scan, file)
        await reader.resume()
        while True:
            await self._read_page(reader, context.deadline)
            if scan.tally.has_ended or not turn.remaining:
                return
            context.caller = await self._sign_in(context.deadline)

    async def store(self) -> None:
        try:
            if self.reader and not self.scan.refusal:
                await self.reader.store()
                if file := self.reader.give_up_file():
                    self.at_hand[self.scan.tally.key] = file
        except StateUnavailable:
            raise
        except Refusal as refusal:  # The last page could not be typed.
            self.scan.refusal = StoredRefusal.of(refusal)

    def close(self) -> None:
        if self.reader:
            self.reader.close()

    def report(self, outcome: str) -> None:
        metrics.record(Metric.BACKGROUND_SCANS)
        if outcome not in ("ok", "signed_out"):
            metrics.record(Metric.BACKGROUND_SCAN_FAILURES)
        logger.info(
            "background_scan",
            family=self.worker.family,
            endpoint=self.scan.plan.endpoint,
            user=self.caller and self.caller.user,
            outcome=outcome,
            row_count=self.scan.tally.rows,
            duration_ms=round((clock.now() - self.scan.asked_at) * 1000),
            trace_id=self.trace_id,
        )

    async def _read_page(self, reader: ScanReader, deadline: Deadline) -> None:
        sizer = self.scan.sizer
        size = sizer.page_size(planned := sizer.background_seconds)
        try:
            await reader.read_page(size, deadline, planned)
        except UpstreamTimeout:
            if size > SMALLEST_PAGE:
                sizer.observe_timeout(size)
            raise

    async def _sign_in(self, deadline: Deadline, rejected: Caller | None = None) -> Caller:
        assert self.scan.job is not None
        worker, sign_in = self.worker, self.scan.job.sign_in
        self.caller = await caller_for(worker.platform, sign_in, deadline, rejected)
        # After a change of the system's URL, the token is another system's and must not be sent.
        expected = grant_id(worker.family, worker.upstream, self.caller.user)
        if SignInRef.parse(sign_in).grant_id != expected:
            raise Unauthenticated(ENDED)
        return self.caller

    async def _context(self, deadline: Deadline) -> Context[SystemT]:
        return Context(
            system=self.worker.system,
            platform=self.worker.platform,
            family=self.worker.family,
            path=self.scan.plan.endpoint,
            caller=await self._sign_in(deadline),
            deadline=deadline,
            trace_id=self.trace_id,
            recover=lambda rejected: self._sign_in(deadline, rejected),
        )


def _next_in_turn(scans: list[Scan]) -> Scan:
    """A question's tables share their failures, or each would wait out a hung system by itself."""
    scan = min(scans, key=lambda each: each.saved_at)
    assert scan.job is not None
    together = (each.job for each in scans if each is scan or each.id in scan.joined_with)
    scan.job.failures = max(job.failures for job in together if job)
    return scan


async def _lease_unless_served(kept: KeptRows) -> Lease | None:
    """The holder may have been killed, so this one leaves only once it has seen a sign of life.

    After each save a holder looks for work again, and so finds the scan that this event is about.
    """
    came_at = clock.now()
    while not (lease := Lease.take(kept.platform.cache, f"{kept.key}#lease", _LEASE_SECONDS)):
        scans = running_jobs(kept.manifest())
        if not scans or any(scan.job and scan.job.worked_at > came_at for scan in scans):
            return None
        await clock.sleep(_LEASE_POLL_SECONDS)
    return lease
