"""From a request to its branches: which aggregates run on which rows, grouped by what."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from askgate.arguments import invalid_arguments
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.tables.schema import Schema
from askgate_sql.metrics.aggregates import (
    Aggregate,
    Formula,
    aggregates_in,
    formula_of,
    is_additive,
)
from askgate_sql.metrics.dimensions import Grouping, shown, unused
from askgate_sql.metrics.expressions import Name
from askgate_sql.metrics.model import Dataset, Model, Path, nearest
from askgate_sql.metrics.request import MetricRequest, invalid_filter, picked_names, unit_of
from askgate_sql.metrics.resolve import Measure, Resolved, Resolver, comparing_periods, with_fields
from askgate_sql.metrics.shapes import Branch, Dimension, Plan, metric_columns
from askgate_sql.metrics.times import UNITS, Axis
from askgate_sql.metrics.timing import read_time, refuse_time_as_field, refuse_unfit_time


def plan_for(model: Model, request: MetricRequest, schemas: Mapping[str, Schema]) -> Plan:
    """Raises SchemaNeeded for the first dataset that it reaches and that `schemas` lacks."""
    return _Planner(model, request, schemas).plan()


class _Planner:
    def __init__(self, model: Model, request: MetricRequest, schemas: Mapping[str, Schema]) -> None:
        self._model, self._request = model, request
        metrics = [model.metric(str(name)) for name in request.metric_names()]
        self._formulas = {metric.name: formula_of(model, metric) for metric in metrics}
        self._aggregates = aggregates_in(*(formula.tree for formula in self._formulas.values()))
        self._resolvers = {each: Resolver(model, schemas, each) for each in model.datasets.values()}
        self._asked = request.dimension_names()
        self._condition = request.condition()
        self._time = read_time(request, self._aggregates)
        units = filter(None, map(unit_of, self._asked))
        self._axes = {UNITS[unit] for unit in units} | ({self._time.axis} if self._time else set())
        # A calendar's figures, such as a number of days, hold alike for every group.
        facts = [each for each in self._aggregates if not model.is_calendar(each.dataset)]
        self._facts = facts or self._aggregates

    def plan(self) -> Plan:
        request = self._request
        self._refuse_unfit_time()
        if request.drill:
            _refuse_unfit_drill(self._formulas, request)
        columns = [
            c for name in self._formulas for c in metric_columns(name, bool(request.compare))
        ]
        if len(set(map(str.lower, columns))) < len(columns):
            raise invalid_arguments("A metric has the name of another's comparison. Ask apart.")
        measures = {each: self._resolvers[each.dataset].measure(each) for each in self._aggregates}
        grouping = Grouping(self._resolvers, self._facts)
        for name in self._asked:
            grouping.ask_for(name)
        grouping.split(measures)
        for name in picked_names(self._condition):
            with suppress(Refusal):  # The filter is refused later, with better advice.
                grouping.pick_by(name, is_shown=request.drill)
        grouping.name_apart(columns)
        branches = self._branches(grouping, measures)
        columns += [each.name for each in grouping.dimensions]
        details: dict[str, str] = {}
        for branch in branches if request.drill else ():
            self._add_details(branch, columns, details)
        calendars = self._calendars(branches)
        readings = [*branches, *calendars.values()]
        for branch in readings:
            self._add_joins(branch)
            if branch.balance or (self._facts != self._aggregates and not branch.is_calendar):
                refuse_time_as_field(branch, self._resolvers[branch.dataset])
        return Plan(
            self._formulas,
            grouping.dimensions,
            branches,
            calendars,
            grouping.currency,
            _table_names(readings),
            self._time,
            bool(request.compare),
            request.drill,
            _order(request, grouping.dimensions, [*columns, *details.values()]),
            request.top_n,
        )

    def _refuse_unfit_time(self) -> None:
        if len(self._axes) > 1 and self._request.compare == "previous_period":
            raise invalid_arguments(
                "previous_period needs time by dates alone, or by periods alone."
            )
        for aggregate in self._aggregates:
            refuse_unfit_time(aggregate, self._time, self._axes)
            if aggregate not in self._facts and not self._time:
                metric = aggregate.metric.name
                raise invalid_arguments(f"{metric} depends on the time asked for. Give periods.")

    def _branches(self, grouping: Grouping, measures: Mapping[Aggregate, Measure]) -> list[Branch]:
        branches: dict[object, Branch] = {}
        for aggregate, measure in measures.items():
            dataset, values = aggregate.dataset, grouping.values.get(aggregate, {})
            alike = (dataset, aggregate.balance, aggregate.restarts_yearly, *values.items())
            if alike not in branches:
                restarts = aggregate.restarts_yearly
                tree = self._resolvers[dataset].defined(restarts).tree if restarts else None
                branch = Branch(dataset, aggregate.balance, tree, values)
                branch.is_calendar = aggregate not in self._facts
                branches[alike] = self._with_rows(branch, self._axes)
            branches[alike].measures[aggregate] = measure
            branches[alike].splits |= grouping.splits.get(aggregate, set())
        return list(branches.values())

    def _with_rows(self, branch: Branch, axes: set[Axis]) -> Branch:
        dataset, resolver = branch.dataset, self._resolvers[branch.dataset]
        keys = map(resolver.defined, dataset.primary_key)
        branch.key = {key.name: key.tree for key in keys}
        branch.filter = resolver.defined(dataset.filter).tree if dataset.filter else None
        if self._condition and not branch.is_calendar:
            fields = {name: self._filtered(resolver, name) for name in self._condition.find(Name)}
            periods = {name: f.tree for name, f in fields.items() if resolver.is_period(f)}
            branch.condition = with_fields(comparing_periods(self._condition, periods), fields)
        used = [axis for axis in dataset.times if branch.balance or axis in axes]
        branch.raw_times = {axis: resolver.defined(dataset.times[axis]).tree for axis in used}
        branch.times = {axis: resolver.time(axis) for axis in used}
        branch.series = [key for key in branch.key.values() if key not in branch.raw_times.values()]
        in_key = [axis for axis in used if branch.raw_times[axis] in branch.key.values()]
        first = [self._time.axis] if self._time else sorted(axes)
        branch.axis = next(iter([*first, *in_key, *used]), None)
        return branch

    def _filtered(self, resolver: Resolver, name: Name) -> Resolved:
        try:
            return resolver.asked(name)
        except Refusal as refusal:
            if refusal.code != Code.UNKNOWN_COLUMN:
                raise
            if unit_of(name):
                raise invalid_filter(f"{name} is not a field. Use dates or periods.") from None
            if str(name).lower() in self._model.metrics:
                problem = f"{name} is a metric, and a filter picks rows. Use orderBy and topN."
                raise invalid_filter(problem) from None
            raise

    def _calendars(self, branches: Sequence[Branch]) -> dict[str, Branch]:
        names = {b.dataset.calendar for b in branches if b.balance == "carried"}
        return {
            name: self._with_rows(
                Branch(self._model.datasets[name], None, None, {}, True), {"period"}
            )
            for name in sorted(filter(None, names))
            if "period" in map(unit_of, self._asked)
        }

    def _add_details(self, branch: Branch, columns: Sequence[str], named: dict[str, str]) -> None:
        """What says which row it is. `named` keeps a column's name the same in every branch."""
        dataset, resolver = branch.dataset, self._resolvers[branch.dataset]
        fields = list(map(resolver.defined, (*dataset.primary_key, *dataset.times.values())))
        for listed in dataset.fields.values():
            with suppress(Refusal):  # A masked field is left out.
                fields.append(resolver.field(Name((listed.name,))))
        asked = (tree for dimension, tree in branch.values.items() if dimension.is_asked)
        seen = {*asked, *(branch.values[split] for split in branch.splits)}
        for field in (*fields, *(each.currency for each in fields if each.currency)):
            if (tree := shown(resolver, field)) not in seen:
                seen.add(tree)
                taken = {name.lower() for name in (*columns, *named.values(), "dataset")}
                name = named.setdefault(field.name.lower(), unused(field.name, taken))
                branch.details[name] = tree

    def _add_joins(self, branch: Branch) -> None:
        paths: list[Path] = [c.path[:n] for c in branch.cells for n in range(1, len(c.path) + 1)]
        branch.joins = list(map(self._resolvers[branch.dataset].join, dict.fromkeys(paths)))


def _refuse_unfit_drill(formulas: Mapping[str, Formula], request: MetricRequest) -> None:
    if len(formulas) > 1 or request.compare:
        raise invalid_arguments("drill takes one metric, and no compare.")
    ((name, formula),) = formulas.items()
    if not is_additive(formula.tree):
        parts = [metric.name for metric in formula.metrics[1:]]
        raise Refusal(
            Code.INVALID_ARGUMENTS,
            f"No column of rows adds up to {name}, since it is not made of sums and counts alone.",
            f"Drill into {' or '.join(parts) or 'a sum or a count'} with the same filter.",
        )


def _table_names(branches: Sequence[Branch]) -> dict[str, str]:
    """Datasets of one source share a table, which is then read once."""
    datasets: list[Dataset] = [branch.dataset for branch in branches]
    datasets += [join.dataset for branch in branches for join in branch.joins]
    first: dict[str, str] = {}
    return {d.name: first.setdefault(str(d.source).lower(), d.name) for d in datasets}


def _order(
    request: MetricRequest, dimensions: Sequence[Dimension], columns: Sequence[str]
) -> list[tuple[str, bool]]:
    """The top rows are those of the first metric, unless the request says otherwise."""
    unasked = {each.name for each in dimensions if not each.is_asked}
    names = {column.lower(): column for column in columns if column not in unasked}
    known = {each.label.lower(): each.name for each in dimensions if each.is_asked} | names
    order = []
    for name, descends in request.order():
        if (column := known.get(str(name).lower())) is None:
            problem = f"The answer has no column {name}.{nearest(str(name), [*names.values()])}"
            raise Refusal(Code.INVALID_ORDER, problem, f"Sort by {', '.join(names.values())}.")
        order.append((column, descends))
    return order or ([(columns[0], True)] if request.top_n else [])
