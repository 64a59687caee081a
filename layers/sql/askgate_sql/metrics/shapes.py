"""What a plan is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from askgate.tables.schema import Role
from askgate_sql.metrics.aggregates import Aggregate, Formula
from askgate_sql.metrics.expressions import Node
from askgate_sql.metrics.model import Balance, Dataset
from askgate_sql.metrics.resolve import Cell, Join, Measure, cells_in
from askgate_sql.metrics.times import Axis, Time


@dataclass(eq=False)
class Dimension:
    """A column to group by. One with a `unit` is time, and `label` is its name in full.

    No amount is added across one that `is_split`. Unless it `is_asked` too, it is shown only where
    the rows have several values of it. One that `tells_apart` the bearers of a name is shown only
    where two have the same name. A name that `is_picked` by the filter is then split, with its key.
    """

    name: str
    label: str
    unit: str | None = None
    is_asked: bool = True
    is_split: bool = False
    is_picked: bool = False
    role: Role | None = None
    tells_apart: "Dimension | None" = None


@dataclass(eq=False)
class Branch:
    """Aggregates that run on the same rows of one dataset.

    `values` lacks time, and the splits that the dataset does not reach. `splits` are those that
    its own aggregates demand. `filter` is the dataset's, and `condition` the request's. `times`
    has each axis that is used, and `series` says whose balance a row is.
    """

    dataset: Dataset
    balance: Balance | None
    restarts: Node | None
    values: dict[Dimension, Node]
    is_calendar: bool = False
    measures: dict[Aggregate, Measure] = field(default_factory=dict)
    splits: set[Dimension] = field(default_factory=set)
    filter: Node | None = None
    condition: Node | None = None
    axis: Axis | None = None
    times: dict[Axis, Node] = field(default_factory=dict)
    raw_times: dict[Axis, Node] = field(default_factory=dict)
    key: dict[str, Node] = field(default_factory=dict)
    series: Sequence[Node] = ()
    details: dict[str, Node] = field(default_factory=dict)
    joins: Sequence[Join] = ()

    @property
    def cells(self) -> list[Cell]:
        return cells_in(
            *self.key.values(),
            *self.values.values(),
            *(measure.call for measure in self.measures.values()),
            *self.details.values(),
            *self.raw_times.values(),
            *(self.filter, self.condition, self.restarts),
            *(join.witness for join in self.joins),
        )


@dataclass(frozen=True)
class Plan:
    """`formulas` are keyed by their metrics' names, and `tables` gives each dataset's name in SQL.

    `order` has columns of the answer, each with whether it descends. `calendars` has a branch
    for each dataset that lists the periods of a carried balance, and `currencies` the dimension
    that says which currency an aggregate is in.
    """

    formulas: Mapping[str, Formula]
    dimensions: Sequence[Dimension]
    branches: Sequence[Branch]
    calendars: Mapping[str, Branch]
    currencies: Mapping[Aggregate, Dimension]
    tables: Mapping[str, str]
    time: Time | None
    is_compared: bool
    is_drill: bool
    order: Sequence[tuple[str, bool]]
    top_n: int | None

    @property
    def units(self) -> list[str]:
        return [dimension.unit for dimension in self.dimensions if dimension.unit]

    @property
    def readings(self) -> list[Branch]:
        return [*self.branches, *self.calendars.values()]

    @property
    def facts(self) -> list[Branch]:
        return [branch for branch in self.branches if not branch.is_calendar]

    @property
    def measures(self) -> dict[Aggregate, Measure]:
        return {a: measure for branch in self.branches for a, measure in branch.measures.items()}

    def columns_of(self, metric: str) -> list[str]:
        return metric_columns(metric, self.is_compared)


def metric_columns(metric: str, is_compared: bool) -> list[str]:
    return [metric, f"{metric}_prior", f"{metric}_change"] if is_compared else [metric]
