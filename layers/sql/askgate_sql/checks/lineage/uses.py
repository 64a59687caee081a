"""The places where a question adds, sorts or compares a table's columns, each with its rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from askgate_sql.checks.lineage.values import Cell, Selection, Value
from askgate_sql.engine.table import TableColumn


@dataclass(frozen=True)
class Use:
    """A place in the question, with the rows that reach it.

    `column` is the one that a warning names if the place cannot be checked.
    """

    column: TableColumn
    rows: Selection


class Operation(Enum):
    """How a total is made."""

    SUM = auto()
    AVERAGE = auto()
    QUANTILE = auto()
    COUNT = auto()
    # Totals that are added to one another in the answer.
    ADDITION = auto()


@dataclass(frozen=True)
class Total(Use):
    """One total of `value` for each of the rows' groups.

    `readings` are the tables whose rows these still are, each with SQL for a row's number. The
    SQL has tested or grouped them by the `filtered_columns`, and asked for the texts in `wanted`.
    `looked_up` pairs a row's number with all else that is joined to it, each part grouped by what
    the join compares. If none of those groups has several rows, the join repeats no such row.
    """

    value: Value
    operation: Operation
    is_distinct: bool = False
    is_joined: bool = False
    readings: tuple[tuple[str, str], ...] = ()
    filtered_columns: frozenset[TableColumn] = frozenset()
    wanted: frozenset[tuple[TableColumn, str]] = frozenset()
    looked_up: tuple[tuple[str, tuple[Selection, ...]], ...] = ()

    @property
    def is_average(self) -> bool:
        return self.operation in (Operation.AVERAGE, Operation.QUANTILE)

    @property
    def is_of_rows(self) -> bool:
        """Whether it takes an amount from each row."""
        return self.operation not in (Operation.COUNT, Operation.ADDITION)


@dataclass(frozen=True)
class Ordering(Use):
    """`value` decides which row of a group is the greater. If `picks`, only some are then kept.

    If it `takes_row`, the other values of the row that wins are used too.
    """

    value: Value
    picks: bool
    breaks_ties: bool = False
    takes_row: bool = False


@dataclass(frozen=True)
class Limit(Use):
    """`value` is compared with `bound`, in the SQL or else in the caller's filter.

    The rows are those for which the comparison decides, whether they pass it or not.
    """

    value: Value
    operator: str
    bound: Value
    is_bound_a_day: bool = False


@dataclass(frozen=True)
class Listing(Use):
    """Texts that a column is said to equal, or not to.

    A lookup is a table of the SQL's own, such as rates, and may well list more than the rows have.
    """

    texts: tuple[str, ...]
    is_negated: bool
    in_case: bool = False
    is_lookup: bool = False


@dataclass(frozen=True)
class PatternSearch(Use):
    """A LIKE pattern that a column is said to match, or not to."""

    pattern: str
    is_negated: bool
    in_case: bool = False


@dataclass(frozen=True)
class Grouping(Use):
    """A column whose equal values are taken for one thing, by GROUP BY, DISTINCT or a join."""


@dataclass(frozen=True)
class YearTaken(Use):
    """The first four characters of a `period`, which the SQL takes for its year."""

    period: Value


@dataclass(frozen=True)
class UnknownTest(Use):
    """A test that is null for the rows in which the column is: a negation, or else a CASE's."""

    is_negation: bool
    in_filter: bool = False
    is_total: bool = False


@dataclass(frozen=True)
class Exclusion(Use):
    """The list of a NOT IN (SELECT)."""

    value: Value


@dataclass(frozen=True)
class Weeks(Use):
    """Rows that are grouped or picked by the number of the week that `day` is in."""

    day: str
    has_calendar_year: bool


@dataclass(frozen=True)
class Unmatched(Use):
    """The rows that a total lacks because an inner join found them no partner.

    `partners` are the rows that were searched, grouped by what the join compares. `keys` are those
    columns, unless the partners are a list of the SQL's own. `amount` is SQL for a lost row's part
    of the total, with the column that it is of. If a condition on the partner `is_negated`, an
    outer join alone would not bring the rows back. `strays` are the values of one table that find
    no partner. They are quick to look for, and without them no row is lost.
    """

    partners: Selection
    keys: tuple[TableColumn, ...]
    amount: tuple[str, TableColumn] | None
    is_count: bool
    is_negated: bool
    strays: Selection | None = None


@dataclass(frozen=True)
class OuterJoin(Use):
    """An outer join, which looks for the values `near` of the rows `kept` in the cells `far`.

    `partners` are the rows that were searched, grouped by `far`.
    """

    kept: Selection
    partners: Selection
    near: tuple[Value, ...]
    far: tuple[Cell, ...]


@dataclass(frozen=True)
class PaddedCount(Use):
    """A count(*) of rows that an outer join has filled with nulls where it found no partner."""

    join: OuterJoin


@dataclass(frozen=True)
class Span(Use):
    """Totals of `amount`, or counts, over the days that pass `tests`, in groups by `keys`.

    Both are SQL over `MOMENT`, which stands for `column`.
    """

    amount: TableColumn | None
    keys: tuple[str, ...]
    tests: tuple[str, ...]


@dataclass(frozen=True)
class Shift(Use):
    """A window that takes the row `distance` places away in `order` for that many steps in time.

    Its rows are grouped by `partitions`. `tests` are as a `Span` has them.
    """

    order: tuple[Value, ...]
    partitions: tuple[Value, ...]
    tests: tuple[str, ...]
    distance: int
    is_of_totals: bool


@dataclass(frozen=True)
class Gap(Use):
    """A total that the checks cannot follow, because it passes through `shape`."""

    shape: str


UseT = TypeVar("UseT", bound=Use)


@dataclass
class Uses:
    """All that a question does with its columns.

    `matched` are the pairs of columns that it equates, and `looked_up` those that it equates with
    a list of its own. `corrected` pairs an amount with each column
    by which a part of its total is picked and subtracted from the whole.

    `tested_for_null` are the columns whose nulls it asks about. `stepped` are the dates and periods
    by which it sets one total against another. `aged` pairs a date with SQL for a fixed day that it
    is subtracted from. `answer` are the values of the answer's rows. If it `reads_clock`, a day
    that looks fixed in the plan may have been counted from today.
    """

    found: list[Use] = field(default_factory=list)
    matched: set[tuple[TableColumn, TableColumn]] = field(default_factory=set)
    looked_up: set[TableColumn] = field(default_factory=set)
    corrected: set[tuple[TableColumn, TableColumn]] = field(default_factory=set)
    tested_for_null: set[TableColumn] = field(default_factory=set)
    stepped: set[TableColumn] = field(default_factory=set)
    aged: set[tuple[TableColumn, str]] = field(default_factory=set)
    answer: list[Value] = field(default_factory=list)
    reads_clock: bool = False

    def of(self, kind: type[UseT]) -> Iterator[UseT]:
        return (use for use in self.found if isinstance(use, kind))

    def group_by(self, values: Iterable[Value]) -> None:
        self.found += (Grouping(cell.column, Selection()) for v in values if (cell := v.cell))

    def partners(self, column: TableColumn) -> set[TableColumn]:
        return {far for near, far in self.matched if near == column}
