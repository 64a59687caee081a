"""A metric as a formula of aggregates, each of which runs on the rows of one dataset."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from askgate.codes import Code
from askgate.errors import Refusal
from askgate_sql.metrics.expressions import (
    MAX_LEVELS,
    ExpressionError,
    Group,
    Name,
    Node,
    Value,
    Word,
    grouped,
    split,
    to_sql,
)
from askgate_sql.metrics.model import Balance, Dataset, Expression, Metric, Model, nearest

COUNTS = frozenset({"count", "count_if", "countif"})
FUNCTIONS = COUNTS | {
    *("sum", "avg", "mean", "min", "max", "median", "quantile_cont", "quantile_disc"),
    *("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop", "corr"),
    *("arg_min", "arg_max", "min_by", "max_by", "bool_and", "bool_or"),
}
# Metrics of metrics can double at each step.
MAX_PARTS = 100


@dataclass(frozen=True)
class Aggregate(Node):
    """One call, as `metric` writes it, with what the metrics that use it demand."""

    call: Group
    dataset: Dataset
    split_by: tuple[Expression, ...]
    balance: Balance | None
    restarts_yearly: Expression | None
    metric: Metric = field(compare=False)

    @property
    def is_count(self) -> bool:
        return self.call.function in COUNTS


@dataclass(frozen=True)
class Formula:
    """`tree` has aggregates for leaves. `metrics` are all that it is made of, itself first."""

    tree: Node
    metrics: tuple[Metric, ...]

    @property
    def aggregates(self) -> list[Aggregate]:
        return aggregates_in(self.tree)

    @property
    def datasets(self) -> list[Dataset]:
        return list(dict.fromkeys(aggregate.dataset for aggregate in self.aggregates))


def aggregates_in(*trees: Node) -> list[Aggregate]:
    return list(dict.fromkeys(each for tree in trees for each in tree.find(Aggregate)))


def formula_of(model: Model, metric: Metric) -> Formula:
    """Raises ExpressionError or Refusal, unless the model has passed its review."""
    used: list[Metric] = []

    def expanded(chain: tuple[Metric, ...]) -> Node:
        def leaf(node: Node) -> Node | None:
            if isinstance(node, Group) and node.function in FUNCTIONS:
                return _aggregate(model, node, chain)
            if isinstance(node, Name):
                return expanded((*chain, _named(model, node, chain)))
            return None

        used.append(chain[-1])
        if len(used) > MAX_PARTS or len(chain) > MAX_LEVELS:
            raise ExpressionError(
                f"A metric may use other metrics {MAX_PARTS} times, {MAX_LEVELS} levels deep."
            )
        return chain[-1].expression.tree.rewritten(leaf)

    formula = Formula(expanded((metric,)), tuple(dict.fromkeys(used)))
    if not formula.aggregates:
        raise ExpressionError("A metric needs an aggregate, such as SUM(orders.total).")
    return formula


def is_additive(node: Node) -> bool:
    """Whether it is a total of what each row gives, so that groups add up to the whole."""
    if isinstance(node, Aggregate):
        is_distinct = node.call.items[:1] == (Word("DISTINCT"),)
        return node.call.function in ("sum", *COUNTS) and not is_distinct
    if not isinstance(node, Group):
        return False
    if node.function in ("coalesce", "ifnull"):
        first, *others = map(grouped, split(node.items, ","))
        return is_additive(first) and all(other == Value(Decimal(0)) for other in others)
    terms = [term for term in split(node.items, "+", "-") if term]
    return not node.function and all(map(_is_additive_term, terms))


def _is_additive_term(term: Sequence[Node]) -> bool:
    """One total, multiplied or divided by numbers alone."""
    others = [item for item in term if item not in (Word("*"), Word("/"))]
    others = [item for item in others if not isinstance(item, Value)]
    if len(others) != 1 or not is_additive(others[0]):
        return False
    place = term.index(others[0])
    return place == 0 or term[place - 1] == Word("*")


def _named(model: Model, name: Name, chain: tuple[Metric, ...]) -> Metric:
    if len(name.parts) > 1:
        raise ExpressionError(f"{name} must stand inside an aggregate, such as SUM({name}).")
    if (metric := model.metrics.get(str(name).lower())) is None:
        known = [each.name for each in model.metrics.values() if each not in chain]
        raise ExpressionError(f"There is no metric named {name}.{nearest(str(name), known)}")
    if metric in chain:
        circle = " uses ".join(each.name for each in (*chain[chain.index(metric) :], metric))
        raise ExpressionError(f"Metrics cannot be defined in a circle: {circle}.")
    return metric


def _aggregate(model: Model, call: Group, chain: tuple[Metric, ...]) -> Aggregate:
    if any(inner.function in FUNCTIONS for inner in call.find(Group)[1:]):
        raise ExpressionError("An aggregate cannot stand inside another.")
    dataset = _home(model, call, chain[-1])
    if stars := [name for name in _qualified(call.find(Name)) if name.parts[-1] == "*"]:
        if call.function != "count" or call.items != tuple(stars):
            raise ExpressionError(f"{stars[0]} can only stand alone, as in COUNT({stars[0]}).")
        call = Group((Word("*"),), call.function, call.filter)
    balanced = next((metric for metric in reversed(chain) if metric.balance), chain[-1])
    split_by = tuple(dict.fromkeys(each for metric in chain for each in metric.split_by))
    return Aggregate(call, dataset, split_by, balanced.balance, balanced.restarts_yearly, chain[-1])


def _qualified(names: list[Name]) -> list[Name]:
    return [name for name in names if len(name.parts) > 1]


def _home(model: Model, call: Group, metric: Metric) -> Dataset:
    """The dataset whose values are aggregated. What it only tests never changes the grain."""
    names = _qualified(call.find(Name))
    owners = list(map(model.owner, _qualified(Group(call.items).value_leaves(Name)) or names))
    if not owners and metric.dataset in model.datasets:
        return model.datasets[metric.dataset]
    if not owners:
        raise ExpressionError(
            f"{to_sql(call, str)} names no dataset. Write a field as in SUM(orders.total), or "
            "count rows as in COUNT(orders.*)."
        )
    homes = [home for home in owners if all(each in model.reached(home) for each in owners)]
    if not homes:
        listed = " and ".join(dict.fromkeys(owner.name for owner in owners))
        problem = f"One aggregate has values of {listed}, and neither reaches the other."
        raise Refusal(Code.NO_PATH, problem, "Give each dataset an aggregate of its own.")
    for name in names:
        model.path(homes[0], name)
    if call.function == "sum":
        _refuse_repeated_terms(model, call, homes[0])
    return homes[0]


def _refuse_repeated_terms(model: Model, call: Group, home: Dataset) -> None:
    for term in split(call.items, "+", "-"):
        names = grouped(term).value_leaves(Name)
        if names and all(_is_joined(model, home, name) for name in names):
            raise ExpressionError(
                f"{names[0]} would be added once for each row of {home.name}. Give it a SUM of "
                "its own."
            )


def _is_joined(model: Model, home: Dataset, name: Name) -> bool:
    """Whether it is another dataset's value, also where `home` lists that as a field."""
    if model.path(home, name):
        return True
    listed = home.fields.get(name.parts[-1].lower())
    names = listed.expression.tree.find(Name) if listed else []
    with suppress(Refusal):  # A field's own fault is reported at the field.
        return bool(names) and all(model.path(home, each) for each in names)
    return False
