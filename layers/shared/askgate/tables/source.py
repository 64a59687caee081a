"""The seam between a system's rows and all that lists, sums or keeps them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from askgate.caveats import Caveat
from askgate.deadline import Deadline
from askgate.odata.tree import Condition
from askgate.tables.schema import Schema

# Plain JSON that names some rows, such as {"inquiryName": ..., "filterExpression": ...}.
TableSpec = Mapping[str, Any]


@dataclass(frozen=True)
class Batch:
    """Some rows, as a list of values for each column. Text is trimmed and masked.

    `next` is None only when the end is proven, and may follow a batch without rows. `total` is the
    system's own count, if it gave one. `redacted` names the columns in which values were masked.
    `left_out` counts the rows that the system sent although they do not match the filter.
    `passed_over` counts those that fail a condition which askgate decides. It is never shown.
    `position_after` gives the position after so many rows, where the source can resume at any row.
    `keys_of` gives one row's values of `Schema.filterable_keys`, whichever columns were asked for.
    `changed` says that rows were seen to come or go since the read began. Each row that lasted is
    still read once, and False does not prove that nothing changed. The exception is a system that
    takes no order, where rows that seem to come or go `may_have_moved` instead.
    """

    columns: Mapping[str, list[Any]]
    row_count: int
    next: bytes | None
    total: int | None = None
    redacted: Collection[str] = field(default_factory=frozenset)
    left_out: int = 0
    position_after: Callable[[int], bytes] | None = None
    changed: bool = False
    passed_over: int = 0
    keys_of: Callable[[int], Sequence[Any]] | None = None
    may_have_moved: bool = False


class TableSource(Protocol):
    """Rows of one system, already admitted, filtered and bound for one caller."""

    @property
    def name(self) -> str: ...

    @property
    def schema(self) -> Schema: ...

    @property
    def filter(self) -> Condition | None: ...

    @property
    def identity(self) -> str:
        """Equal exactly when the same rows and schema are meant."""

    @property
    def spec(self) -> TableSpec:
        """What the catalogue opens this table by, without its filter."""

    @property
    def coverage(self) -> str:
        """What a whole read covers, if that is not simply every matching row that the user sees."""

    def scope(self) -> Mapping[str, object]:
        """The result keys that say what runs."""

    def caveats(self, columns: Collection[str]) -> Sequence[Caveat]:
        """What anybody who reads these columns must know, whatever the rows are."""

    def can_filter(self, condition: Condition) -> bool:
        """Whether the system may be sent this, and then drops no row that meets it."""

    def only_selects(self, condition: Condition) -> bool:
        """Whether a read with this filter gives just the unfiltered rows that meet it."""

    def with_filter(self, condition: Condition | None) -> "TableSource":
        """The same table with this filter in place of its own."""

    async def read(
        self, columns: Sequence[str], after: bytes | None, limit: int, deadline: Deadline
    ) -> Batch:
        """The next rows, from the start or after an earlier `Batch.next`.

        A row that lasts throughout the read comes exactly once, and no row comes twice, unless a
        batch says that rows `may_have_moved`. `limit` is a target: rows that came together, such as
        ties or a record's lines, are never parted.

        A position may be used again, later and in another process, with the same `columns`. It is
        short, and whoever hands it to a caller must seal it. No column may be a masked one.
        """

    async def has_more_than(self, rows: int, deadline: Deadline) -> bool:
        """Whether a whole read is sure to give more. It costs one small request at most."""

    async def check_access(self, deadline: Deadline) -> None:
        """Refuse if the caller may no longer read the table. It costs one small request."""

    async def why_empty(self, deadline: Deadline) -> str | None:
        """A note for a read that found no row. It costs one small request at most."""


class Catalogue(Protocol):
    """A family's tables, as one caller may see them."""

    def spec_for(self, name: str) -> TableSpec:
        """What a bare table name in SQL stands for."""

    async def open(self, spec: TableSpec) -> TableSource:
        """Applies the gate each time, and refuses a spec with keys that it does not know."""
