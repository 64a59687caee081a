"""A metric's formula as SQL: over aggregates that are worked out, or over one row."""

from collections.abc import Mapping
from decimal import Decimal

from askgate.odata.types import Kind
from askgate_sql.metrics.aggregates import Aggregate, aggregates_in, is_additive
from askgate_sql.metrics.expressions import (
    Group,
    Name,
    Node,
    Value,
    Word,
    grouped,
    split,
    template,
    to_sql,
)
from askgate_sql.metrics.resolve import Cell, Measure

# The column that holds each aggregate's value, for one side of a comparison.
_Side = Mapping[Node, str]


def figures(formula: Node, places: Mapping[Aggregate, int]) -> list[str]:
    """The metric, its prior and its change. What has rows on one side only changes by all of it."""
    now: _Side = {each: f'"#now{place}"' for each, place in places.items()}
    prior: _Side = {each: f'"#prior{place}"' for each, place in places.items()}
    both = [_formula(formula, now), _formula(formula, prior)]
    if not is_additive(formula):
        return [*both, " - ".join(both)]
    difference = f"{_zeroed(formula, now)} - {_zeroed(formula, prior)}"
    return [*both, _if_any(formula, difference, now, prior)]


def row_share(formula: Node, measures: Mapping[Aggregate, Measure]) -> tuple[Node, Node]:
    """What a row adds to an additive formula, and a test for whether it is one of its rows."""
    shares = {aggregate: _share(aggregate, measure) for aggregate, measure in measures.items()}

    def zeroed(node: Node) -> Node | None:
        if not isinstance(node, Aggregate):
            return None
        return template("coalesce(x, 0)", x=shares[node]) if node in shares else Value(Decimal(0))

    adds = _any([template("x IS NOT NULL", x=share) for share in shares.values()])
    lost = filter(None, (lost_amount(each, measure) for each, measure in measures.items()))
    total = template("CASE WHEN adds THEN total END", adds=adds, total=formula.rewritten(zeroed))
    return total, _any([adds, *lost])


def money_power(node: Node, measures: Mapping[Aggregate, Measure]) -> int:
    """1 for an amount, also one that is divided by a count, and 0 for a ratio of two amounts."""
    if isinstance(node, Aggregate):
        return int(measures[node].is_money)
    if not isinstance(node, Group):
        return 0
    # A result of a CASE, the first argument of a call, and the first term of a sum.
    items = (
        split(split(node.items, "THEN")[-1], "ELSE")[0] if node.function == "case" else node.items
    )
    term = next((run for run in split(items, "+", "-", ",") if aggregates_in(*run)), [])
    signs = (-1 if before == Word("/") else 1 for before in (None, *term))
    return sum(sign * money_power(item, measures) for sign, item in zip(signs, term, strict=False))


def _any(tests: list[Node]) -> Node:
    return grouped([item for test in tests for item in (Word("OR"), test)][1:])


def lost_amount(aggregate: Aggregate, measure: Measure) -> Node | None:
    """A test for a row that would count if its amount were not null."""
    if aggregate.is_count or (argument := _first_argument(measure.call)) is None:
        return None
    test = template("(x) IS NULL", x=argument)
    if any(group.function in ("case", "if") for group in argument.find(Group)):
        # A CASE also gives null on purpose, for the rows that it leaves out.
        filled = _with_amounts_filled(argument)
        test = template("test AND (filled) IS NOT NULL", test=test, filled=filled)
    only = measure.call.filter
    return template("test AND (only)", test=test, only=only) if only else test


def _with_amounts_filled(node: Node) -> Node:
    amounts: dict[Node, Node] = {
        leaf: template("coalesce(x, 1)", x=leaf)
        for leaf in node.value_leaves(Cell)
        if leaf.column.kind in (Kind.DECIMAL, Kind.INTEGER)
    }
    return node.rewritten(amounts.get)


def _first_argument(call: Group) -> Node | None:
    items = [item for item in split(call.items, ",", "ORDER BY")[0] if item != Word("DISTINCT")]
    return grouped(items) if items and items != [Word("*")] else None


def _share(aggregate: Aggregate, measure: Measure) -> Node:
    """What one row adds to a sum or a count, or null if it is not among its rows."""
    call, one = measure.call, Value(Decimal(1))
    share = _first_argument(call) or one
    if aggregate.is_count:
        test = "(x) IS NOT NULL" if call.function == "count" else "x"
        share = template(f"CASE WHEN {test} THEN 1 END", x=share)
    if call.filter:
        return template("CASE WHEN only THEN share END", only=call.filter, share=share)
    return share


def _formula(tree: Node, side: _Side) -> str:
    """A count over no rows is 0, and a sum is null.

    Among totals that are added or subtracted, one without rows is 0, unless all are without.
    Otherwise a branch that had no returns would have no net sales.
    """

    def written(node: Node) -> Node | None:
        if isinstance(node, Aggregate):
            return Name((_zeroed(node, side) if node.is_count else side[node],))
        is_sum = isinstance(node, Group) and not node.function and len(aggregates_in(node)) > 1
        if is_sum and is_additive(node):
            return Name((_if_any(node, _zeroed(node, side), side),))
        return None

    return to_sql(tree.rewritten(written), str)


def _zeroed(tree: Node, side: _Side) -> str:
    return to_sql(tree, lambda aggregate: f"coalesce({side[aggregate]}, 0)")


def _if_any(tree: Node, sql: str, *sides: _Side) -> str:
    """`sql`, or null where the additive `tree` has neither rows nor a part that is never null."""
    aggregates = aggregates_in(tree)
    if any(each.is_count for each in aggregates) or any(g.function for g in tree.find(Group)):
        return sql
    tests = (f"{side[each]} IS NOT NULL" for each in aggregates for side in sides)
    return f"CASE WHEN {' OR '.join(tests)} THEN {sql} END"
