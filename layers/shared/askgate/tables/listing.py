"""A page of any source's rows, with a cursor that resumes at the cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from askgate.advice import TOTALS_BY_SQL
from askgate.caveats import Caveat
from askgate.codes import Code
from askgate.context import Context
from askgate.cursors import open_cursor
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.paging import Continuation, Page
from askgate.state.crypto import digest
from askgate.state.rate_limit import RateLimited
from askgate.tables.batches import ROWS_MAY_HAVE_MOVED, filter_ignored
from askgate.tables.offsets import TRUSTED_PAGE
from askgate.tables.source import Batch, TableSource
from askgate.upstream import UpstreamTimeout

# Where a server ignores the filter, the matching rows may be far apart.
_SEARCHING_PAGE = 5_000
_MOST_SPARSE_READS = 6
_SHARE_FOR_READING = 0.85
# What begins a position among rows that askgate has sorted, and none of a source's own.
SORTED_HERE = b"sorted "


class ListPosition(NamedTuple):
    """Where a cursor resumes. The server's count holds only while it has obeyed the filter."""

    rows_shown: int = 0
    after: bytes | None = None
    count_holds: bool = True


@dataclass(frozen=True)
class Listing:
    """One call's part of a list. `question` tells the list from every other."""

    context: Context[Any]
    source: TableSource
    question: object
    start: ListPosition

    @classmethod
    def open(
        cls, context: Context[Any], source: TableSource, order: object, cursor: str | None
    ) -> Self:
        question = ("listing", source.identity, order)
        start = open_cursor(context, question, cursor, ListPosition) if cursor else ListPosition()
        return cls(context, source, question, start)

    async def page(
        self,
        found: Batch,
        rows: Sequence[Mapping[str, Any]],
        warnings: Sequence[Caveat],
        table_columns: Sequence[str] | None,
        **facts: object,
    ) -> Page:
        """`rows` are the first of `found`, as they are to be shown."""
        context, before, position_after = self.context, self.start.rows_shown, found.position_after
        assert position_after is not None
        has_more = found.next is not None or found.row_count > len(rows)
        count_holds = self.start.count_holds and not found.left_out
        is_empty = not (rows or has_more or self.start.after)
        warnings = [*warnings, ROWS_MAY_HAVE_MOVED] if found.may_have_moved else warnings
        facts |= {
            "warnings": [*warnings, *([filter_ignored(found.left_out)] if found.left_out else [])],
            "recordsBefore": before,
            "note": await self.source.why_empty(context.deadline) if is_empty else None,
        }
        total = {"totalCount": found.total} if found.total is not None and count_holds else {}

        def explain_cut(count: int) -> dict[str, object]:
            is_certain = count < found.row_count
            advice = (
                f"There {'are' if is_certain else 'may be'} more rows, so do not total or count "
                "these as if they were all. To go on, repeat the call with nextCursor as `cursor`."
            )
            action = context.advise(advice, TOTALS_BY_SQL)
            return {"mayBeComplete": not is_certain, "actionRequired": action}

        return Page(
            rows,
            has_more,
            facts={**self.source.scope(), **total, **{k: v for k, v in facts.items() if v}},
            explain_cut=explain_cut,
            continuation=Continuation(
                self.question, lambda n: ListPosition(before + n, position_after(n), count_holds)
            ),
            table_columns=table_columns,
        )


async def read_rows(
    source: TableSource,
    names: Sequence[str],
    after: bytes | None,
    limit: int,
    deadline: Deadline,
    *,
    may_stop: bool = True,
) -> Batch:
    """More than `limit` rows if there are as many, as one batch that can be cut after any row.

    The source's batches must have `position_after`. If it `may_stop`, a long search for matching
    rows ends with what it has found, and a `next`.
    """
    deadline = deadline.share(_SHARE_FOR_READING) if may_stop else deadline
    batches = [await source.read(names, after, limit + 1, deadline)]
    while (position := batches[-1].next) is not None:
        missing = limit + 1 - sum(batch.row_count for batch in batches)
        sparse = sum(batch.left_out > 0 or batch.row_count < TRUSTED_PAGE / 2 for batch in batches)
        if missing <= 0 or (may_stop and sparse >= _MOST_SPARSE_READS):
            break
        is_searching = batches[-1].left_out or batches[-1].passed_over
        size = max(missing, _SEARCHING_PAGE) if is_searching else missing
        try:
            batches.append(await source.read(names, position, size, deadline))
        except (RateLimited, UpstreamTimeout):
            if may_stop:
                break
            raise
    return _joined(batches)


def sorted_rest(
    whole: Batch, rows: Sequence[Mapping[str, Any]], keys: Sequence[str], start: ListPosition
) -> Batch:
    """The rows from `start` on, of a list that each call reads `whole` and sorts into `rows`."""

    def position_after(count: int) -> bytes:
        given = [[row[key] for key in keys] for row in rows[: start.rows_shown + count]]
        return SORTED_HERE + digest(given)[:16].encode()

    if start.after and (whole.next is not None or position_after(0) != start.after):
        raise Refusal(
            Code.ROWS_CHANGED,
            "The order of the rows has changed, so this page would skip or repeat some.",
            "Start again without a cursor.",
        )
    rest = rows[start.rows_shown :]
    columns = {name: [row[name] for row in rest] for name in whole.columns}
    return replace(whole, columns=columns, row_count=len(rest), position_after=position_after)


def records(batch: Batch) -> list[dict[str, Any]]:
    rows = zip(*batch.columns.values(), strict=True) if batch.columns else [()] * batch.row_count
    return [dict(zip(batch.columns, row, strict=True)) for row in rows]


def _joined(batches: Sequence[Batch]) -> Batch:
    found, last = sum(batch.row_count for batch in batches), batches[-1]

    def position_after(count: int) -> bytes:
        if count == found and last.next is not None:
            return last.next
        for batch in batches:
            if count <= batch.row_count:
                break
            count -= batch.row_count
        assert batch.position_after is not None
        return batch.position_after(count)

    return Batch(
        {name: [v for batch in batches for v in batch.columns[name]] for name in last.columns},
        found,
        last.next,
        last.total,
        {name for batch in batches for name in batch.redacted},
        sum(batch.left_out for batch in batches),
        position_after,
        may_have_moved=last.may_have_moved,
    )
