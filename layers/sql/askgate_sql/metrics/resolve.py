"""From names to the columns of tables, as a row of one dataset reaches them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import takewhile

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.periods import year_first
from askgate.odata.types import Kind
from askgate.tables.schema import Column, Role, Schema
from askgate_sql.metrics.aggregates import Aggregate
from askgate_sql.metrics.expressions import MAX_LEVELS, Group, Name, Node, Value, Word, template
from askgate_sql.metrics.model import Dataset, Expression, Field, Model, Path, Where, nearest
from askgate_sql.metrics.times import MOST_PERIODS, Axis

# Fields of fields can double at each step.
_MOST_NODES = 5_000
_COMPARING = [Word(each) for each in ("=", "<>", "!=", "<", "<=", ">", ">=", "IN", "BETWEEN")]
_PERIOD = f"""CASE WHEN n BETWEEN 190000 AND 209999 AND n % 100 <= {MOST_PERIODS} THEN n
    WHEN n < 190000 AND n % 10000 BETWEEN 1900 AND 2099 THEN n % 10000 * 100 + n // 10000 END"""


class SchemaNeeded(Exception):
    """The request reaches a dataset whose table is not open yet."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset


@dataclass(frozen=True)
class Cell(Node):
    """A column of the row that `path` leads to."""

    path: Path
    name: str
    column: Column = field(compare=False)


@dataclass(frozen=True)
class Resolved:
    """A field, with cells for its leaves. `key` and `currency` are those of a listed `Field`."""

    name: str
    dataset: Dataset
    path: Path
    tree: Node
    role: Role | None = None
    key: "Resolved | None" = None
    currency: "Resolved | None" = None
    # It is in each row's own currency, which no column names.
    lacks_currency: bool = False


@dataclass(frozen=True)
class Measure:
    """An aggregate, with cells in place of its names."""

    call: Group
    is_money: bool = False
    currencies: Sequence[Resolved] = ()
    lacks_currency: bool = False


@dataclass(frozen=True)
class Join:
    """`many` equals `one`, pair by pair."""

    path: Path
    dataset: Dataset
    many: tuple[Node, ...]
    one: tuple[Node, ...]

    @property
    def witness(self) -> Cell:
        """A cell that is null where no row matches."""
        return cells_in(*self.one)[0]


def cells_in(*trees: Node | None) -> list[Cell]:
    return list(dict.fromkeys(cell for tree in trees if tree for cell in tree.find(Cell)))


def as_period(tree: Node) -> Node:
    """The number YYYYPP, from either order. It is null for what is no period."""
    return template(_PERIOD, n=template("try_cast(translate(x::VARCHAR, '-', '') AS INT)", x=tree))


def comparing_periods(node: Node, periods: Mapping[Name, Node]) -> Node:
    """Where one of these fields is compared with periods, both sides become numbers in order."""
    if not isinstance(node, Group) or not periods:
        return node
    items = [comparing_periods(item, periods) for item in node.items]
    for place, name in enumerate(items):
        if not isinstance(name, Name) or name not in periods:
            continue
        words = takewhile(lambda item: isinstance(item, Word), items[place + 1 :])
        operator = [item for item in words if item != Word("NOT")]
        start = place + 1 + len(operator) + (items[place + 1 : place + 2] == [Word("NOT")])
        end = start + (3 if operator == [Word("BETWEEN")] else 1)
        numbers = [item.rewritten(_as_period_number) for item in items[start:end]]
        leaves = (leaf for item in numbers for leaf in item.value_leaves(Node))
        is_plain = all(isinstance(leaf, Word) or _is_period_number(leaf) for leaf in leaves)
        if len(operator) == 1 and operator[0] in _COMPARING and is_plain:
            items[place], items[start:end] = as_period(periods[name]), numbers
    return replace(node, items=tuple(items))


def _as_period_number(node: Node) -> Node | None:
    period = isinstance(node, Value) and year_first(str(node.value))
    return Value(Decimal(period)) if period else None


def _is_period_number(node: Node) -> bool:
    return isinstance(node, Value) and _as_period_number(node) == node


@contextmanager
def _defined_at(where: Where) -> Iterator[None]:
    """Within, a wrong name is the model's fault and not the caller's."""
    try:
        yield
    except Refusal as refusal:
        if "definition" in refusal.details:
            raise
        raise Refusal(
            Code.MASKED_COLUMN if refusal.code == Code.MASKED_COLUMN else Code.MISCONFIGURED,
            f"The definition in {where} cannot be used. {refusal.problem}",
            "Tell the user. Only the administrator can correct the model.",
            definition=str(where),
        ) from None


class Resolver:
    """Names as the rows of `home` see them. `schemas` are keyed by datasets' names."""

    def __init__(self, model: Model, schemas: Mapping[str, Schema], home: Dataset) -> None:
        self._model, self._schemas, self.home = model, schemas, home
        self._open: list[tuple[Path, Field]] = []

    def schema(self, dataset: Dataset) -> Schema:
        if dataset.name not in self._schemas:
            raise SchemaNeeded(dataset)
        return self._schemas[dataset.name]

    def asked(self, name: Name) -> Resolved:
        """A request's name. A bare one is the dataset's own, or else a field listed on the way."""
        bare = str(name).lower()
        if len(name.parts) > 1 or bare in self.home.fields or self._column(self.home, bare):
            return self.field(name)
        owners = [each for each in self._model.reached(self.home) if bare in each.fields]
        if len(owners) > 1:
            ways = [f"{owner.name}.{name}" for owner in owners]
            problem = f"{self.home.name} reaches several fields named {name}."
            raise Refusal(Code.AMBIGUOUS_PATH, problem, f"Write {' or '.join(ways)}.", paths=ways)
        # A field that is out of reach is refused for that, and not as unknown.
        owners = owners or [d for d in self._model.datasets.values() if bare in d.fields]
        return self.field(Name((owners[0].name, *name.parts)) if owners else name)

    def field(self, name: Name, at: Path = (), *, column_first: bool = False) -> Resolved:
        """Inside its own dataset, a bare name means a column before a field that is called so."""
        path = (*at, *self._model.path(self._model.end(self.home, at), name))
        dataset, last = self._model.end(self.home, path), name.parts[-1].lower()
        column, listed = self._column(dataset, last), dataset.fields.get(last)
        is_own = listed is not None and (path, listed) in self._open
        if listed and not is_own and not (column and column_first and len(name.parts) == 1):
            found = self._listed(listed, dataset, path)
            return found if path == at else self._null_without_match(found)
        if column is None:
            known = [*(f.name for f in dataset.fields.values() if (path, f) not in self._open)]
            known += [each.name for each in self.schema(dataset).unmasked]
            raise Refusal(
                Code.UNKNOWN_COLUMN,
                f"{dataset.name} has no field {name.parts[-1]}.{nearest(name.parts[-1], known)}",
                "Use one of availableFields, after its dataset and a dot.",
                availableFields=known,
            )
        return self._plain(column, dataset, path)

    def defined(self, expression: Expression, at: Path = ()) -> Resolved:
        """An expression of the model, for the row at a path. It has the currency of its amounts."""
        with _defined_at(expression.where):
            if isinstance(expression.tree, Name):
                return self.field(expression.tree, at, column_first=True)
            names = expression.tree.find(Name)
            fields = {name: self.field(name, at, column_first=True) for name in names}
            tree = with_fields(expression.tree, fields)
            if len(tree.find(Node)) > _MOST_NODES:
                raise Refusal(Code.MISCONFIGURED, "Its fields make it too long.", "")
        currencies, lacks = _currencies(expression.tree, fields)
        dataset, currency = self._model.end(self.home, at), next(iter(currencies), None)
        return Resolved(expression.text, dataset, at, tree, currency=currency, lacks_currency=lacks)

    def measure(self, aggregate: Aggregate) -> Measure:
        call = aggregate.call
        with _defined_at(aggregate.metric.where):
            fields = {name: self.field(name) for name in call.find(Name)}
        resolved = with_fields(call, fields)
        assert isinstance(resolved, Group)
        if aggregate.is_count:
            return Measure(resolved)
        is_money = any(fields[name].role is Role.MONEY for name in call.value_leaves(Name))
        return Measure(resolved, is_money, *_currencies(call, fields))

    def time(self, axis: Axis) -> Node:
        raw = self.defined(self.home.times[axis]).tree
        if axis == "period":
            return as_period(raw)
        is_date = isinstance(raw, Cell) and raw.column.kind is Kind.DATE
        return raw if is_date else template("x::DATE", x=raw)

    def is_period(self, resolved: Resolved) -> bool:
        period = resolved.dataset.times.get("period")
        return period is not None and self.defined(period, resolved.path).tree == resolved.tree

    def join(self, path: Path) -> Join:
        step = path[-1]
        many = tuple(self._local(each, path[:-1]) for each in step.from_columns)
        one = tuple(self._local(each, path) for each in step.to_columns)
        return Join(path, self._model.end(self.home, path), many, one)

    def _local(self, expression: Expression, path: Path) -> Node:
        tree = self.defined(expression, path).tree
        with _defined_at(expression.where):
            if {cell.path for cell in cells_in(tree)} != {path}:
                raise Refusal(Code.MISCONFIGURED, "A join's column must be its dataset's own.", "")
        return tree

    def _column(self, dataset: Dataset, name: str) -> Column | None:
        return next((c for c in self.schema(dataset).columns if c.name.lower() == name), None)

    def _plain(self, column: Column, dataset: Dataset, path: Path) -> Resolved:
        if column.masked:
            raise Refusal(
                Code.MASKED_COLUMN,
                f"{dataset.name}.{column.name} is masked.",
                "Ask without it. Only the administrator can unmask a column.",
                maskedColumns=[column.name],
            )
        plain = Resolved(column.name, dataset, path, Cell(path, column.name, column), column.role)
        # What a field declares of a column also holds where the column is used by its own name.
        listed = next((f for f in dataset.fields.values() if renames(f, column.name)), None)
        if listed and (path, listed) not in self._open:
            return replace(self._listed(listed, dataset, path), name=column.name)
        is_declared = listed and (listed.currency or listed.ends_currency or listed.ends_role)
        currency = None if is_declared else self._column(dataset, (column.currency or "").lower())
        if currency:  # Where a currency is a lookup, its name is shown.
            named = (c for c in self.schema(dataset).unmasked if c.identified_by == currency.name)
            plain = replace(plain, currency=self._plain(next(named, currency), dataset, path))
        key = self._column(dataset, (column.identified_by or "").lower())
        if key and not key.masked and column.is_certain:
            plain = replace(plain, key=Resolved(key.name, dataset, path, Cell(path, key.name, key)))
        return replace(plain, lacks_currency=column.currency_unknown and not is_declared)

    def _listed(self, listed: Field, dataset: Dataset, path: Path) -> Resolved:
        if len(self._open) > MAX_LEVELS:
            problem = f"Fields may use other fields {MAX_LEVELS} levels deep at most."
            raise Refusal(Code.MISCONFIGURED, problem, "")
        self._open.append((path, listed))
        try:
            inner = self.defined(listed.expression, path)
            key = self.defined(listed.key, path) if listed.key else inner.key
            currency = self.defined(listed.currency, path) if listed.currency else inner.currency
        finally:
            self._open.pop()
        return Resolved(
            listed.name,
            dataset,
            path,
            inner.tree,
            None if listed.ends_role else listed.role or (currency and Role.MONEY) or inner.role,
            key,
            None if listed.ends_currency else currency,
            inner.lacks_currency and not (currency or listed.ends_currency),
        )

    def _null_without_match(self, found: Resolved) -> Resolved:
        """A formula might make a value of nulls, and so hide the row in an ordinary group."""
        if isinstance(found.tree, Cell):
            return found
        parts = {"witness": self.join(found.path).witness, "value": found.tree}
        return replace(
            found, tree=template("CASE WHEN witness IS NOT NULL THEN value END", **parts)
        )


def renames(listed: Field, column: str) -> bool:
    tree = listed.expression.tree
    return isinstance(tree, Name) and str(tree).lower() == column.lower()


def with_fields(tree: Node, fields: Mapping[Name, Resolved]) -> Node:
    return tree.rewritten(lambda node: fields[node].tree if isinstance(node, Name) else None)


def _currencies(tree: Node, fields: Mapping[Name, Resolved]) -> tuple[list[Resolved], bool]:
    """Those of a value's amounts, and whether one lacks its own. An exchange rate ends them all."""
    amounts = [fields[name] for name in tree.value_leaves(Name)]
    if any(each.role is Role.EXCHANGE_RATE for each in amounts):
        return [], False
    named = {each.currency.tree: each.currency for each in amounts if each.currency}
    return list(named.values()), any(each.lacks_currency for each in amounts)
