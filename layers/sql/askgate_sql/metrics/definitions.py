"""Definitions as results show them."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from askgate.tables.schema import Role
from askgate_sql.metrics.aggregates import Formula, formula_of
from askgate_sql.metrics.expressions import Group, Name
from askgate_sql.metrics.model import Dataset, Field, Metric, Model
from askgate_sql.metrics.times import UNITS

_AMOUNTS = (Role.MONEY, Role.QUANTITY, Role.PERCENTAGE, Role.EXCHANGE_RATE)


def definitions(formulas: Iterable[Formula]) -> dict[str, dict[str, Any]]:
    """Of these metrics and of those that they use, each with the rows that it counts."""
    found: dict[str, dict[str, Any]] = {}
    for formula in formulas:
        for metric in formula.metrics:
            own = dict.fromkeys(a.dataset for a in formula.aggregates if a.metric is metric)
            found.setdefault(metric.name, _definition(metric, own))
    return found


def formulas_on(model: Model, datasets: Collection[Dataset]) -> list[Formula]:
    """Those of the metrics that aggregate any of these datasets."""
    formulas = (formula_of(model, metric) for metric in model.metrics.values())
    return [formula for formula in formulas if any(each in datasets for each in formula.datasets)]


def listed(model: Model, metric: Metric) -> dict[str, Any]:
    """A metric, with all that a request can ask of it."""
    formula = formula_of(model, metric)
    facts = [each for each in formula.datasets if not model.is_calendar(each)] or formula.datasets
    axes = [axis for axis in ("date", "period") if all(axis in d.times for d in formula.datasets)]
    is_current = any(dataset.is_current for dataset in formula.datasets)
    units = [unit for unit, axis in UNITS.items() if axis in axes]
    return {
        "name": metric.name,
        **_definition(metric, formula.datasets),
        "dimensions": [*_dimensions(model, facts), *units],
        "takes": [] if is_current else [f"{axis}s" for axis in axes],
    }


def described(dataset: Dataset) -> dict[str, Any]:
    fields = {each.name: each.description for each in dataset.fields.values() if each.description}
    return _filled(source=dataset.source, description=dataset.description, fields=fields)


def _definition(metric: Metric, datasets: Iterable[Dataset]) -> dict[str, Any]:
    used = {name.parts[-1].lower() for name in metric.expression.tree.find(Name)}
    rows = {
        dataset.name: _filled(
            filter=dataset.filter and dataset.filter.text,
            fields={
                each.name: each.expression.text
                for key, each in dataset.fields.items()
                if key in used and key != each.expression.text.lower()
            },
            asOf="now" * dataset.is_current,
            **{str(axis): each.text for axis, each in dataset.times.items()},
        )
        for dataset in datasets
    }
    return _filled(
        expression=metric.expression.text,
        description=metric.description,
        balance=metric.balance,
        restartsYearly=metric.restarts_yearly and metric.restarts_yearly.text,
        splitBy=[each.text for each in metric.split_by],
        rows={name: rule for name, rule in rows.items() if rule},
    )


def _filled(**keys: object) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}


def _dimensions(model: Model, homes: list[Dataset]) -> Iterator[str]:
    """The listed fields that all of these datasets reach, each by a name that works."""
    first, *others = homes
    for dataset in model.reached(first):
        paths = model.paths(first, [dataset.name])
        ways = [[step.name for step in path] for path in paths] if paths[1:] else [[dataset.name]]
        for key, field in dataset.fields.items():
            if _is_amount(model, dataset, field):
                continue
            names = (Name((*way, field.name)) for way in ways)
            reached = [str(name) for name in names if _all_reach(model, others, name)]
            is_common = dataset is first and all(key in home.fields for home in others)
            yield from reached or [field.name] * is_common


def _all_reach(model: Model, homes: Iterable[Dataset], name: Name) -> bool:
    return all(len(model.paths(home, name.parts[:-1])) == 1 for home in homes)


def _is_amount(model: Model, dataset: Dataset, field: Field) -> bool:
    name = (dataset.name.lower(), field.name.lower())
    calls = (call for each in model.metrics.values() for call in each.expression.tree.find(Group))
    sums = (call for call in calls if call.function in ("sum", "avg", "median"))
    totalled = (leaf for call in sums for leaf in call.value_leaves(Name))
    is_totalled = any(tuple(map(str.lower, leaf.parts[-2:])) == name for leaf in totalled)
    return is_totalled or bool(field.currency) or field.role in _AMOUNTS
