"""Finding a place among sorted rows again, after rows have come and gone.

The server's collation is unknown, so a place is known by its neighbours and not by its key.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import groupby, islice, pairwise
from typing import Any

import msgspec

from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal
from askgate.names import folded

Row = Mapping[str, Any]


@dataclass(frozen=True)
class SortOrder:
    """The columns that rows are sorted by. Rows that tie in them form a run, in any order."""

    columns: Sequence[str]

    def key(self, row: Row) -> list[object]:
        """A server may take texts for equal that differ in case, accents or padding."""
        values = map(row.get, self.columns)
        return [folded(value).rstrip() if isinstance(value, str) else value for value in values]

    def mark(self, row: Row) -> bytes:
        return _hashed([row.get(name) for name in self.columns])

    def loose_mark(self, row: Row) -> bytes:
        return _hashed(("run", self.key(row)))

    def marks(self, rows: Sequence[Row], most: int) -> list[bytes]:
        """One for each of the first runs. It is exact if it can be, since a server may tell texts
        apart that `key` does not, and put other rows between them.
        """
        runs = (list(run) for _, run in islice(groupby(rows, self.key), most))
        return [
            self.mark(run[0]) if len(set(map(self.mark, run))) == 1 else self.loose_mark(run[0])
            for run in runs
        ]

    def is_sorted(self, rows: Sequence[Row]) -> bool:
        """Up or down. False too where the server's collation differs from Python's."""
        keys = list(map(self.key, rows))
        try:
            return sorted(keys) in (keys, keys[::-1])
        except TypeError:
            return False

    def run_start(self, rows: Sequence[Row], index: int) -> int:
        while 0 < index < len(rows) and self.key(rows[index - 1]) == self.key(rows[index]):
            index -= 1
        return max(index, 0)

    def run_end(self, rows: Sequence[Row], index: int) -> int:
        end = min(index + 1, len(rows))
        while end < len(rows) and self.key(rows[end]) == self.key(rows[index]):
            end += 1
        return end


class Landmarks(msgspec.Struct, frozen=True, array_like=True):
    """The marks of the runs just before a place and just after it, in order and without a gap."""

    before: list[bytes] = []
    after: list[bytes] = []

    def find(
        self, order: SortOrder, rows: Sequence[Row], expected: int, *, is_first: bool, is_last: bool
    ) -> int | None:
        """The place's index, if these rows prove it. They may be the table's first or last."""
        if not self.before:
            return 0
        place = len(self.before)
        is_there = expected > 0 and self._ranks(order, rows[expected - 1 : expected]) == [place - 1]
        if is_there and order.run_end(rows, expected - 1) == expected:
            return expected
        ranks = self._ranks(order, rows)
        seen = [(n, index) for index, n in enumerate(ranks) if n is not None]
        if seen != sorted(seen):
            raise rows_changed()
        # A server that shuffles its rows shows single marks anywhere, but hardly two neighbours.
        has_pair = any(a is not None and b == a + 1 for a, b in pairwise(ranks))
        if not has_pair and not (is_first and ranks[:1] == [place]):
            return None
        behind = [(n, index) for n, index in seen if n < place]
        if ahead := seen[len(behind) :]:
            # Rows between the two sides are new, so they need not be read.
            nearest, index = ahead[0]
            start = order.run_start(rows, index)
            return start if behind or is_first or (nearest == place and start > 0) else None
        nearest, index = behind[-1]
        return order.run_end(rows, index) if nearest == place - 1 or is_last else None

    def are_in_order(self, order: SortOrder, rows: Sequence[Row]) -> bool:
        """Whether two or more of the marks are among these rows, and all in their own order."""
        seen = [n for n in self._ranks(order, rows) if n is not None]
        return len(set(seen)) > 1 and seen == sorted(seen)

    def _ranks(self, order: SortOrder, rows: Sequence[Row]) -> list[int | None]:
        """Each row's place among the marks, if it has one."""
        ranks = {mark: n for n, mark in enumerate([*self.before, *self.after])}
        return [ranks.get(order.mark(row), ranks.get(order.loose_mark(row))) for row in rows]


def _hashed(key: object) -> bytes:
    return blake2b(repr(key).encode(), digest_size=6).digest()


def rows_changed() -> Refusal:
    return Refusal(
        Code.ROWS_CHANGED,
        "So many rows were added, removed or moved while they were being read that some would be "
        f"missed or repeated. {NOT_AN_EMPTY_RESULT}",
        "Start again without a cursor. If it recurs, filter out the rows that are still changing, "
        "such as today's. If none are, tell the administrator that the system may not keep its "
        "rows in order.",
    )
