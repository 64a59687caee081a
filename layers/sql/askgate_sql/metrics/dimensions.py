"""The columns to group by: those that are asked for, and those that amounts must be split by."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from askgate.errors import Refusal
from askgate.tables.schema import Role
from askgate_sql.metrics.aggregates import Aggregate
from askgate_sql.metrics.expressions import Name, Node, template
from askgate_sql.metrics.model import Dataset
from askgate_sql.metrics.request import unit_of
from askgate_sql.metrics.resolve import Measure, Resolved, Resolver, as_period
from askgate_sql.metrics.shapes import Dimension

# What tells one split from another: a dataset, unless it is the aggregate's own, and a field.
_Identity = tuple[str, str]
_CURRENCY: _Identity = ("", "")
PERIOD_TEXT = "(period // 100)::VARCHAR || '-' || right(period::VARCHAR, 2)"


class Grouping:
    """The dimensions, and each aggregate's `values` of them, `splits` and `currency`."""

    def __init__(self, resolvers: Mapping[Dataset, Resolver], aggregates: Sequence[Aggregate]):
        self._resolvers = resolvers
        self.dimensions: list[Dimension] = []
        self.values: dict[Aggregate, dict[Dimension, Node]] = {each: {} for each in aggregates}
        self.splits: dict[Aggregate, set[Dimension]] = {each: set() for each in aggregates}
        self.currency: dict[Aggregate, Dimension] = {}

    def ask_for(self, name: Name) -> None:
        if unit := unit_of(name):
            role = Role.PERIOD if unit == "period" else None
            self.dimensions.append(Dimension(unit, unit, unit, role=role))
            return
        fields = {each: self._resolvers[each.dataset].asked(name) for each in self.values}
        first = next(iter(fields.values()))
        self._add(Dimension(first.name, str(name), role=first.role), fields)

    def split(self, measures: Mapping[Aggregate, Measure]) -> None:
        """All currencies share one column, so that no formula takes euros from dollars."""
        demands: dict[_Identity, dict[Aggregate, Resolved]] = {}
        for aggregate in self.values:
            for identity, field in self._demands(aggregate, measures[aggregate].currencies):
                demands.setdefault(identity, {})[aggregate] = field
        for identity, demanded in demands.items():
            asked = next((d for d in self.dimensions if self._is_same(d, demanded)), None)
            first = next(iter(demanded.values()))
            label = f"{first.dataset.name}.{first.name}"
            dimension = asked or Dimension(first.name, label, is_asked=False, role=first.role)
            if not asked:
                self._add(dimension, self._reached(demanded))
            for each in self.dimensions:
                if dimension in (each, each.tells_apart):
                    each.is_split = True
                    for aggregate in demanded:
                        self.splits[aggregate].add(each)
            if identity == _CURRENCY:
                dimension.role = Role.CURRENCY
                self.currency |= dict.fromkeys(demanded, dimension)

    def pick_by(self, name: Name, is_shown: bool) -> None:
        """A filter that names somebody must not add a namesake's figures to theirs."""
        fields = {each: self._resolvers[each.dataset].asked(name) for each in self.values}
        is_grouped = any(self._is_same(each, fields) for each in self.dimensions)
        if not is_grouped and any(field.key for field in fields.values()):
            first = next(iter(fields.values()))
            self._add(Dimension(first.name, str(name), is_asked=is_shown, is_picked=True), fields)

    def name_apart(self, taken: Collection[str]) -> None:
        """A column is named by its last part, unless another would then have the same name."""
        names = {name.lower() for name in taken}
        asked = Counter(each.name.lower() for each in self.dimensions if each.is_asked)
        for each in sorted(self.dimensions, key=lambda dimension: not dimension.unit):
            is_shared = each.is_asked and asked[each.name.lower()] > 1
            if not each.unit and (is_shared or each.name.lower() in names):
                each.name = each.label.replace(".", "_")
            each.name = unused(each.name, names)
            names.add(each.name.lower())

    def _demands(
        self, aggregate: Aggregate, currencies: Sequence[Resolved]
    ) -> Iterator[tuple[_Identity, Resolved]]:
        resolver, seen = self._resolvers[aggregate.dataset], set[Node]()
        identities = set[_Identity]()
        for field in (*currencies, *map(resolver.defined, aggregate.split_by)):
            identity = (field.dataset.name if field.path else "", field.name.lower())
            if _CURRENCY not in identities and (currencies or field.role is Role.CURRENCY):
                identity = _CURRENCY
            elif identity in identities:
                identity = (str(len(identities)), identity[1])
            if field.tree not in seen:
                seen.add(field.tree)
                identities.add(identity)
                yield identity, field

    def _reached(self, demanded: Mapping[Aggregate, Resolved]) -> dict[Aggregate, Resolved]:
        """Other aggregates are split too where they can be, or a ratio would lose its divisor."""
        fields, first = dict(demanded), next(iter(demanded.values()))
        name = Name((first.dataset.name, first.name))
        by_dataset = {each.dataset: field for each, field in reversed(list(demanded.items()))}
        for aggregate in (each for each in self.values if each not in demanded):
            resolver = self._resolvers[aggregate.dataset]
            with suppress(Refusal):
                fields[aggregate] = by_dataset.get(aggregate.dataset) or resolver.field(name)
        return fields

    def _add(self, dimension: Dimension, fields: Mapping[Aggregate, Resolved]) -> None:
        """A name is grouped by its key too, so that two of the same name stay apart."""
        self.dimensions.append(dimension)
        for aggregate, field in fields.items():
            self.values[aggregate][dimension] = shown(self._resolvers[aggregate.dataset], field)
        keys = {aggregate: field.key for aggregate, field in fields.items() if field.key}
        if keys and not dimension.tells_apart:
            name, label = f"{dimension.name}_id", f"{dimension.label}_id"
            self._add(Dimension(name, label, is_asked=False, tells_apart=dimension), keys)

    def _is_same(self, dimension: Dimension, demanded: Mapping[Aggregate, Resolved]) -> bool:
        return all(
            self.values[each].get(dimension) == shown(self._resolvers[each.dataset], field)
            for each, field in demanded.items()
        )


def shown(resolver: Resolver, field: Resolved) -> Node:
    """A field's value as an answer shows it."""
    if resolver.is_period(field):
        return template(PERIOD_TEXT, period=as_period(field.tree))
    return field.tree


def unused(name: str, taken: Collection[str]) -> str:
    """`taken` is in lower case."""
    numbered = (name if n == 1 else f"{name}_{n}" for n in range(1, len(taken) + 2))
    return next(each for each in numbered if each.lower() not in taken)
