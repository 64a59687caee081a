"""A system's definitions, and the paths between its datasets. Names ignore letter case."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Literal

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.nearest import nearest_values
from askgate.tables.schema import Meaning, Role
from askgate.tables.source import TableSpec
from askgate_sql.metrics.expressions import Name, Node
from askgate_sql.metrics.times import Axis

Balance = Literal["carried", "snapshot"]
_MOST_PATHS = 4


@dataclass(frozen=True)
class Where:
    """A line of a model's file."""

    file: str
    line: int
    is_shipped: bool = False

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Expression:
    text: str = field(compare=False)
    tree: Node
    where: Where = field(compare=False)


@dataclass(frozen=True, eq=False)
class Field:
    """A listed field. One with a `key` is a name, and is grouped by that key.

    `ends_currency` and `ends_role` say that it has none, whatever its column suggests.
    """

    name: str
    expression: Expression
    description: str = ""
    key: Expression | None = None
    currency: Expression | None = None
    ends_currency: bool = False
    role: Role | None = None
    ends_role: bool = False
    labels: tuple[tuple[str, Meaning], ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table. `calendar` names the dataset that lists its fiscal periods."""

    name: str
    source: str | TableSpec
    where: Where
    description: str = ""
    primary_key: tuple[Expression, ...] = ()
    filter: Expression | None = None
    times: Mapping[Axis, Expression] = field(default_factory=dict)
    is_current: bool = False
    periods_per_year: int = 12
    calendar: str | None = None
    fields: Mapping[str, Field] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Relationship:
    """Many rows of the dataset `many` to one of `one`. Both are in lower case."""

    name: str
    many: str
    one: str
    from_columns: tuple[Expression, ...]
    to_columns: tuple[Expression, ...]
    where: Where


@dataclass(frozen=True, eq=False)
class Metric:
    """A figure. A balance is not carried into a new year where `restarts_yearly` holds.

    `dataset` is the only dataset of its file, which its aggregates then need not name.
    `drills_to` names a metric with the same figure on finer rows, which a drill then gives.
    """

    name: str
    expression: Expression
    description: str = ""
    split_by: tuple[Expression, ...] = ()
    balance: Balance | None = None
    restarts_yearly: Expression | None = None
    drills_to: str = ""
    dataset: str | None = None

    @property
    def where(self) -> Where:
        return self.expression.where


@dataclass(frozen=True, eq=False)
class Check:
    """A figure that is known from elsewhere."""

    name: str
    metric: str
    equals: Decimal
    where: Where
    filter: str | None = None
    dates: str | None = None
    periods: str | None = None


Path = tuple[Relationship, ...]


@dataclass(frozen=True, eq=False)
class Model:
    """Each mapping is keyed by names in lower case."""

    datasets: dict[str, Dataset] = field(default_factory=dict)
    relationships: dict[str, Relationship] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)

    def metric(self, name: str) -> Metric:
        if name.lower() not in self.metrics:
            known = [metric.name for metric in self.metrics.values()]
            problem = f"There is no metric named {name}.{nearest(name, known)}"
            raise Refusal(Code.UNKNOWN_METRIC, problem, "Use a listed metric.", metrics=known[:100])
        return self.metrics[name.lower()]

    def is_calendar(self, dataset: Dataset) -> bool:
        return any(each.calendar == dataset.name.lower() for each in self.datasets.values())

    def owner(self, name: Name) -> Dataset:
        """The dataset that a name's last qualifier leads to."""
        for qualifier in name.parts[:-1]:
            if qualifier.lower() not in self.datasets.keys() | self.relationships.keys():
                known = [each.name for each in self.datasets.values()]
                known += [each.name for each in self.relationships.values()]
                problem = f"There is no dataset named {qualifier}.{nearest(qualifier, known)}"
                raise Refusal(Code.UNKNOWN_COLUMN, problem, "Write a field as dataset.field.")
        last = name.parts[-2].lower()
        return self.datasets.get(last) or self.datasets[self.relationships[last].one]

    def end(self, start: Dataset, path: Path) -> Dataset:
        return self.datasets[path[-1].one] if path else start

    def paths(self, start: Dataset, qualifiers: Sequence[str]) -> list[Path]:
        """A few ways through the datasets and relationships that `qualifiers` name, in order."""
        found: list[Path] = [()]
        for qualifier in map(str.lower, qualifiers):
            step = None if qualifier in self.datasets else self.relationships[qualifier]
            target, last = (step.many, (step,)) if step else (qualifier, ())
            longer = (
                (*path, *further, *last)
                for path in found
                for further in self._routes([self.end(start, path).name.lower()], target)
            )
            found = list(islice(longer, _MOST_PATHS))
        return found

    def path(self, start: Dataset, name: Name) -> Path:
        """The one way from a dataset to a name's field."""
        if len(name.parts) == 1:
            return ()
        owner, found = self.owner(name), self.paths(start, name.parts[:-1])
        if not found:
            reached = [each.name for each in self.reached(start)]
            advice = (
                f"Use a field of {', '.join(reached)}, or ask apart for metrics of {owner.name}."
            )
            if name.parts[-1].lower() in start.fields.keys() & owner.fields.keys():
                advice = (
                    f"Write {name.parts[-1]} alone, which each metric then takes from its rows."
                )
            raise Refusal(
                Code.NO_PATH,
                f"No many-to-one relationship leads from {start.name} to {name}, so a row of "
                f"{start.name} has no single value of it.",
                advice,
                reachableDatasets=reached,
            )
        if len(found) > 1:
            ways = [".".join([*(step.name for step in way), name.parts[-1]]) for way in found]
            raise Refusal(
                Code.AMBIGUOUS_PATH,
                f"Several paths lead from {start.name} to {name}.",
                f"Name the relationships, as in {' or '.join(ways)}.",
                paths=ways,
            )
        return found[0]

    def reached(self, start: Dataset) -> list[Dataset]:
        """The dataset itself, and all that its relationships lead to, nearest first."""
        return [self.datasets[name] for name in self._reached(start.name.lower(), ())]

    def _reached(self, start: str, avoided: Collection[str]) -> list[str]:
        names = [start]
        for name in names:
            for step in self.relationships.values():
                if step.many == name and step.one not in names and step.one not in avoided:
                    names.append(step.one)
        return names

    def _routes(self, visited: list[str], target: str) -> Iterator[Path]:
        """Those that pass no dataset twice. Dead ends are never entered, so that this is quick."""
        if visited[-1] == target:
            yield ()
            return
        for step in self.relationships.values():
            is_onward = step.many == visited[-1] and step.one not in visited
            if is_onward and target in self._reached(step.one, visited):
                yield from ((step, *rest) for rest in self._routes([*visited, step.one], target))


def nearest(name: str, known: Collection[str]) -> str:
    """A sentence to append, or nothing."""
    close = nearest_values(name, known, 2)
    return f" Did you mean {' or '.join(close)}?" if close else ""
