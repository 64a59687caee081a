"""The faults of a model that show without its tables, and what is left of it without some."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from askgate.codes import Code
from askgate.errors import Refusal
from askgate_sql.metrics.aggregates import FUNCTIONS, Aggregate, formula_of
from askgate_sql.metrics.expressions import ExpressionError, Group, Name, Node, parse
from askgate_sql.metrics.files import ModelFile
from askgate_sql.metrics.model import Check, Dataset, Expression, Metric, Model, Where, nearest
from askgate_sql.metrics.times import UNITS, read_dates, read_periods

# Stands for an expression whose fault has been reported.
UNREAD = Node()

Fault = tuple[Where, str]


def faults_of(model: Model) -> Iterator[Fault]:
    known = [dataset.name for dataset in model.datasets.values()]
    named = [(r.where, end) for r in model.relationships.values() for end in (r.many, r.one)]
    named += [(dataset.where, dataset.calendar or "") for dataset in model.datasets.values()]
    for where, name in named:
        if name and name not in model.datasets:
            yield where, f"There is no dataset named {name}.{nearest(name, known)}"
    # Whatever leans on a broken relationship would only repeat its fault.
    joined = _with_datasets(model, model.datasets)
    is_joined = len(joined.relationships) == len(model.relationships)
    for where, test in _tests(joined):
        if (fault := _fault(test)) and (is_joined or not fault[1]):
            yield where, fault[0]


def without(model: Model, absent: Collection[str]) -> Model:
    """The model without these datasets, nor what cannot do without them."""
    left = _with_datasets(model, model.datasets.keys() - set(absent))
    for name, dataset in left.datasets.items():
        fields = {
            key: each
            for key, each in dataset.fields.items()
            if not _fault(partial(_test_rows, left, dataset, each.expression))
        }
        left.datasets[name] = replace(dataset, fields=fields)
    broken = {
        name
        for name, dataset in left.datasets.items()
        if dataset.calendar not in (None, *left.datasets)
        or any(_fault(partial(_test_rows, left, dataset, each)) for each in _essentials(dataset))
    }
    if broken:
        return without(left, broken)
    metrics = {
        name: metric
        for name, metric in left.metrics.items()
        if not _fault(partial(_test_metric, left, metric))
    }
    checks = {name: c for name, c in left.checks.items() if c.metric.lower() in metrics}
    return replace(left, metrics=metrics, checks=checks)


def turned_on(model: Model, files: Collection[ModelFile]) -> Model:
    """The model without the definitions of files that are off, nor what cannot do without them."""
    off = {file.name for file in files if file.is_off}
    absent = [name for name, dataset in model.datasets.items() if dataset.where.file in off]
    if not absent:
        return model
    metrics = {n: m for n, m in model.metrics.items() if m.where.file not in off}
    steps = {n: step for n, step in model.relationships.items() if step.where.file not in off}
    return without(replace(model, metrics=metrics, relationships=steps), absent)


def row_expressions(dataset: Dataset) -> Iterator[Expression]:
    """All that a dataset computes from one row."""
    yield from _essentials(dataset)
    for each in dataset.fields.values():
        yield from filter(None, (each.expression, each.key, each.currency))


def _essentials(dataset: Dataset) -> list[Expression]:
    return [*dataset.primary_key, *filter(None, [dataset.filter]), *dataset.times.values()]


def _with_datasets(model: Model, names: Collection[str]) -> Model:
    return replace(
        model,
        datasets={name: each for name, each in model.datasets.items() if name in names},
        relationships={
            name: each
            for name, each in model.relationships.items()
            if each.many in names and each.one in names
        },
    )


def _fault(test: Callable[[], object]) -> tuple[str, bool] | None:
    """The message, and whether it is about a missing path."""
    try:
        test()
    except ExpressionError as error:
        return str(error), False
    except Refusal as refusal:
        advice = f" {refusal.action}" if refusal.code == Code.AMBIGUOUS_PATH else ""
        return refusal.problem + advice, refusal.code == Code.NO_PATH
    return None


def _tests(model: Model) -> Iterator[tuple[Where, Callable[[], object]]]:
    for dataset in model.datasets.values():
        yield dataset.where, partial(_test_calendar, model, dataset)
        for expression in row_expressions(dataset):
            yield expression.where, partial(_test_rows, model, dataset, expression)
    for metric in model.metrics.values():
        if not _uses_a_faulty_metric(model, metric):
            yield metric.where, partial(_test_metric, model, metric)
        if metric.drills_to:
            yield metric.where, partial(model.metric, metric.drills_to)
    for check in model.checks.values():
        yield check.where, partial(_test_check, model, check)


def _uses_a_faulty_metric(model: Model, metric: Metric) -> bool:
    """Then the fault is reported there. In a circle, each metric reports it."""
    if metric.expression.tree is UNREAD:
        return True
    names = (str(name).lower() for name in metric.expression.tree.find(Name))
    used = (model.metrics[name] for name in names if name in model.metrics)
    faults = (_fault(partial(_test_metric, model, each)) for each in used)
    return any(fault and "circle" not in fault[0] for fault in faults)


def _test_calendar(model: Model, dataset: Dataset) -> None:
    calendar = model.datasets.get(dataset.calendar or "")
    if calendar and "period" not in calendar.times:
        raise ExpressionError(f"The calendar {calendar.name} needs a `period`.")


def _test_rows(model: Model, dataset: Dataset, expression: Expression) -> None:
    for node in expression.tree.find(Node):
        if isinstance(node, Group) and node.function in FUNCTIONS:
            raise ExpressionError(f"{node.function} is an aggregate, which only a metric can have.")
        if isinstance(node, Name):
            model.path(dataset, node)


def _test_metric(model: Model, metric: Metric) -> None:
    if metric.name.lower() in UNITS:
        raise ExpressionError(f"{metric.name} is a unit of time. Give the metric another name.")
    for aggregate in formula_of(model, metric).aggregates:
        for expression in (*aggregate.split_by, *filter(None, [aggregate.restarts_yearly])):
            _test_rows(model, aggregate.dataset, expression)
        if not all(isinstance(each.tree, Name) for each in aggregate.split_by):
            raise ExpressionError("split_by must list fields, such as ledgers.Code.")
        if aggregate.balance:
            _test_balance(aggregate)


def _test_balance(aggregate: Aggregate) -> None:
    dataset = aggregate.dataset
    if not dataset.times:
        raise ExpressionError(f"A balance needs a `date` or a `period` on {dataset.name}.")
    key = {_spelling(dataset, each.tree) for each in dataset.primary_key}
    times = {_spelling(dataset, each.tree) for each in dataset.times.values()}
    if aggregate.balance == "carried" and not key & times:
        raise ExpressionError(
            f"A carried balance needs a primary_key on {dataset.name} that has its date or period, "
            "beside the columns that say whose balance it is."
        )


def _spelling(dataset: Dataset, tree: Node) -> object:
    """The same for a column and for a field that only renames it."""
    listed = dataset.fields.get(tree.parts[-1].lower()) if isinstance(tree, Name) else None
    tree = listed.expression.tree if listed else tree
    return tree.parts[-1].lower() if isinstance(tree, Name) else tree


def _test_check(model: Model, check: Check) -> None:
    if check.metric:
        model.metric(check.metric)
    if check.filter:
        parse(check.filter)
    if check.dates:
        read_dates(check.dates)
    if check.periods:
        read_periods(check.periods)
