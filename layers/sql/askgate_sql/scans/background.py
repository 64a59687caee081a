"""A call's side of background scans: handing them to the worker, and knowing if it lives."""

from collections.abc import Mapping
from typing import Any

from askgate import clock, exactjson
from askgate.codes import Code
from askgate.context import Context
from askgate.errors import Refusal, StateUnavailable
from askgate.state import functions
from askgate.tables.source import TableSpec
from askgate.telemetry import metrics
from askgate.telemetry.logs import logger
from askgate_sql.engine.messages import MAX_TABLES
from askgate_sql.scans.kept_rows import KeptRows, Manifest
from askgate_sql.scans.scan import Job, Scan
from askgate_sql.settings import sql_settings

# One question may need them all.
MAX_SCANS_PER_USER = MAX_TABLES
# A worker saves a scan at least this often, even while it waits for the rate limit.
_SILENCE_SECONDS = 150
# After so many, the calls that come with the cursor read on, and wait for no further worker.
_MAX_SILENT_WORKERS = 2


def can_hand_over(context: Context[Any], scan: Scan) -> bool:
    """In bearer mode the worker would need a copy of the caller's token."""
    has_worker = bool(context.caller.sign_in and sql_settings(context).worker_function)
    return has_worker and scan.silent_workers < _MAX_SILENT_WORKERS


def take_back(context: Context[Any], scan: Scan) -> None:
    """Take a scan from its worker, if it has one. Lambda may drop an event without a word."""
    if scan.job is None:
        return
    scan.silent_workers = 1 if scan.job.worked_at else scan.silent_workers + 1
    scan.job = None
    metrics.record(metrics.Metric.SILENT_WORKERS)
    logger.warning(
        "worker_silent",
        family=context.family,
        user=context.caller.user,
        row_count=scan.tally.rows,
        trace_id=context.trace_id,
    )


def running_jobs(manifest: Manifest) -> list[Scan]:
    return [scan for scan in manifest.values() if scan.is_in_background]


def is_being_read(scan: Scan, manifest: Manifest) -> bool:
    jobs = running_jobs(manifest) if scan.job else []
    silence = clock.now() - max((each.saved_at for each in jobs), default=0)
    return scan.is_held or silence < _SILENCE_SECONDS


def hand_over(context: Context[Any], kept: KeptRows, specs: Mapping[str, TableSpec]) -> bool:
    """`specs` has the tables of saved scans, by their ids.

    If the worker cannot be started, the scans are left to the calls that come with the cursor.
    """

    def assign(manifest: Manifest, sign_in: str | None) -> None:
        for scan in filter(None, map(manifest.get, specs)):
            scan.job = Job(exactjson.dumps(specs[scan.id]), sign_in) if sign_in else None
            scan.held_until = 0
        if len(running_jobs(manifest)) > MAX_SCANS_PER_USER:
            raise Refusal(
                Code.TOO_MANY_SCANS,
                f"A user may have {MAX_SCANS_PER_USER} tables read in the background at a time.",
                "Wait for an earlier question's answer, then ask again.",
            )

    kept.change(lambda manifest: assign(manifest, context.caller.sign_in))
    try:
        functions.start(sql_settings(context).worker_function, {"owner": kept.key})
    except StateUnavailable:
        kept.change(lambda manifest: assign(manifest, None))
        return False
    return True
