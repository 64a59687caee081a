"""The keys of a result that say what it covers, or how far its scans have come."""

from collections.abc import Collection
from datetime import UTC, datetime
from math import ceil
from typing import Any

from askgate import clock
from askgate.advice import Remedy
from askgate.context import Context
from askgate_sql.answer import Answer, Source
from askgate_sql.scans.scan import Scan
from askgate_sql.scans.supply import Progress

_HOUR = 3600
# The end of a shorter read says nothing that its start does not.
_LONG_READ_SECONDS = 60


def answer_facts(answer: Answer) -> dict[str, Any]:
    completeness = answer.completeness
    where_any = {
        "dateRanges": completeness.date_ranges,
        "scope": " ".join(dict.fromkeys(filter(None, (each.coverage for each in answer.sources)))),
        "warnings": answer.warnings,
        "approximateColumns": completeness.approximate_columns,
        "nullCounts": completeness.null_counts,
        "maskedColumns": completeness.masked_columns,
        "note": completeness.note,
    }
    return {
        **answer.facts,
        "complete": True,
        "rowsScanned": sum(source.rows for source in answer.sources),
        "sources": list(map(_source, answer.sources)),
        **{key: value for key, value in where_any.items() if value},
    }


def progress_facts(
    context: Context[Any], progress: Progress, cursor: str, is_kept: bool
) -> dict[str, Any]:
    scans = progress.scans
    running = [scan for scan in scans if scan.is_running]
    totals = [scan.tally.rows if scan.tally.has_ended else scan.tally.total for scan in scans]
    estimates = [scan.seconds_left for scan in running]
    wait_seconds = 0 if progress.in_background else progress.wait_seconds
    if progress.in_background:
        how = "The rows are being read in the background. To wait for the answer, repeat"
    else:
        how = f"Wait {wait_seconds} seconds, then repeat" if wait_seconds else "Repeat"
    speeds = (scan.sizer.rows_per_second for scan in running or scans)
    where_known = {
        "rowsToScan": None if None in totals else sum(filter(None, totals)),
        "estimatedSecondsLeft": None if None in estimates else ceil(sum(filter(None, estimates))),
        "retryAfterSeconds": wait_seconds or None,
    }
    return {
        "complete": False,
        "rowsScanned": sum(scan.tally.rows for scan in scans),
        "rowsPerSecond": round(next(filter(None, speeds), 0)),
        **{key: value for key, value in where_known.items() if value is not None},
        "stoppedBy": "rate_limit" if progress.wait_seconds else "deadline",
        "inBackground": progress.in_background,
        "nextCursor": cursor,
        "actionRequired": context.advise(
            f"There is no answer yet. {how} the call with nextCursor as `cursor`.",
            Remedy("A narrower {filter} would be quicker."),
            *([use_kept_rows(scans)] if is_kept else []),
        ),
    }


def use_kept_rows(scans: Collection[Scan]) -> Remedy:
    # Rows are as old as their scan's first page, and a scan may take more than an hour.
    age = clock.now() - min(scan.tally.started_at for scan in scans)
    return Remedy(
        "These rows were slow to read and are kept, so pass {max_age}, such as "
        f"{(round(age / _HOUR) + 1) * _HOUR}, with a corrected or further question."
    )


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(int(timestamp), UTC)


def _source(source: Source) -> dict[str, object]:
    is_long = source.read_until - source.read_at >= _LONG_READ_SECONDS
    where_any = {
        "readUntil": is_long and moment(source.read_until),
        "reused": source.reused,
        "changedDuringRead": source.changed,
    }
    return {
        "name": source.name,
        **{key: value for key, value in source.scope.items() if value != source.name},
        "rowsScanned": source.rows,
        "readAt": moment(source.read_at),
        **{key: value for key, value in where_any.items() if value},
    }
