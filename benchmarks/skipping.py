"""How many rows a server must skip to page a ledger, with bookmarks and by $skip alone."""

import asyncio

from askgate.deadline import Deadline
from askgate.odata.tree import leaves
from askgate.odata.types import Kind
from askgate.tables.bookmarks import KeyFilter
from askgate.tables.landmarks import SortOrder
from askgate.tables.offsets import Fetched, OffsetRequests
from askgate.tables.pager import Pager
from benchmarks.report import Figure

ROWS, PAGE, LINES, MOST_GROWTH = 1_000_000, 50_000, 10, 11
MODULES = ("AP", "AR", "CA", "GL")
KEYS = {"Module": Kind.STRING, "BatchNbr": Kind.STRING, "LineNbr": Kind.INTEGER}


def measure(rig):
    small, large = (_skipped(rows, by_keys=True) for rows in (ROWS, 10 * ROWS))
    plain = _skipped(10 * ROWS, by_keys=False)
    return [
        _figure("Sum of `$skip` in a ledger of ten million, against no key filters", large, plain),
        _figure("The same, against a ledger of one million", large, small, MOST_GROWTH),
    ]


def _figure(measure, ours, baseline, at_most=None):
    ratio = round(ours / baseline, 2)
    target, met = (f"≤ {at_most}x", ratio <= at_most) if at_most else ("", None)
    return Figure(measure, f"{ours:,}", f"{baseline:,}", f"{ratio:.2f}x", target, met)


def _skipped(rows, *, by_keys):
    ledger = _Ledger(rows)
    keys = KeyFilter(KEYS, ["BatchNbr", "LineNbr"], ledger.matching) if by_keys else None
    requests = OffsetRequests(ledger.from_offset)
    pager = Pager(requests, SortOrder([*KEYS]), is_by_keys=True, key_filter=keys)

    async def read():
        count, after = 0, b""
        while after is not None:
            span = await pager.read(after, PAGE, Deadline.after(60))
            assert span.rows[0]["Place"] == count
            count, after = count + len(span.rows), span.next
        return count

    assert asyncio.run(read()) == rows
    return ledger.skipped


class _Ledger:
    """Four modules of equal size. Rows are made when they are asked for."""

    def __init__(self, rows):
        self.rows, self.per_module, self.skipped = rows, rows // len(MODULES), 0

    async def from_offset(self, skip, top, count, deadline):
        self.skipped += skip
        return Fetched(self._between(skip, min(skip + top, self.rows)))

    async def matching(self, condition, top, deadline):
        module, batch = (leaf.operand.text for leaf in leaves(condition))
        first = MODULES.index(module) * self.per_module
        start = first + int(batch) * LINES
        return self._between(start, min(start + top, first + self.per_module))

    def _between(self, start, end):
        return [
            {
                "Module": MODULES[place // self.per_module],
                "BatchNbr": f"{place % self.per_module // LINES:06}",
                "LineNbr": place % LINES,
                "Place": place,
            }
            for place in range(start, end)
        ]
